"""Composite faces of a study's types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featurex.analyses.context import Context
from featurex.analyses.photo_means import aligned_mean
from featurex.analyses.taxonomy.codes import face_code, read_code
from featurex.analyses.taxonomy.parts import shown_face
from featurex.analyses.taxonomy.saved import SavedTaxonomy
from featurex.analyses.taxonomy.types import Taxonomy
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.faces.alignment import AlignedFace
from featurex.faces.frontal import MIRRORED_WHOLLY
from featurex.inputs.photos.saved_faces import SavedFace, saved_faces
from featurex.parallel import Workers
from featurex.pictures.composite import composite

# More subjects than these would not change the average.
_MOST_AVERAGED = 100
_COMMONEST = 4


@dataclass(frozen=True)
class _Group:
    faces: Sequence[SavedFace]
    subjects: Sequence[str]
    recipe: str

    @cached_property
    def average(self) -> AlignedFace:
        order = np.arange(len(self.faces))
        if self.recipe == "frontal":
            # Of each subject's photos, the one that is nearest to a neutral, frontal one.
            order = np.argsort([abs(face.yaw) / MIRRORED_WHOLLY + max(face.smile, 0) for face in self.faces])
        rows = order[np.unique(np.array(self.subjects)[order], return_index=True)[1]]
        whole = rows[[self.faces[row].is_whole for row in rows]]
        rows = whole if len(whole) >= FEWEST_SHOWN else rows
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_AVERAGED), dtype=int)]
        shape = np.mean([self.faces[row].points for row in rows], axis=0)
        pixels = aligned_mean([self.faces[row] for row in rows], np.ones(len(rows)), shape, Workers()).pixels
        return replace(self.faces[0].load(), pixels=pixels, landmarks=shape)

    def compose(self, members: Mapping[str, np.ndarray]) -> np.ndarray:
        """Make a composite from each part's (face, side) rows, which are ordered best first.

        No subject gives two parts if another subject can give one of them.
        """
        donors, used = {}, set()
        for part, places in members.items():
            face, side = next((place for place in places if self.subjects[place[0]] not in used), places[0])
            donors[part] = shown_face(self.faces[face], self.recipe), side
            used.add(self.subjects[face])
        return composite(self.average, donors)


def commonest_composites(
    taxonomy: Taxonomy, faces: Sequence[SavedFace], recipe: str
) -> dict[str, np.ndarray]:
    """Make the composite faces of the commonest types, by code."""
    group = _Group(faces, taxonomy.subjects, recipe)
    return {
        face_code(taxonomy.prefix, dict.fromkeys(taxonomy.parts, label)): group.compose(
            {part: types.members(label) for part, types in taxonomy.parts.items()}
        )
        for label in range(min(_COMMONEST, *(len(types.sizes) for types in taxonomy.parts.values())))
    }


def composite_of(context: Context, code: str, name: str | None) -> np.ndarray:
    saved = SavedTaxonomy.load(context, name)
    books = saved.portable.codebooks
    prefix, labels = read_code(
        code, {p: {part: len(books[p][part].sizes) for part in books[p]} for p in books}
    )
    sample, faces, ids = context.sample("photos", parts=()), saved_faces(context.folder), saved.ids(prefix)
    subjects = dict(zip(sample.ids, sample.subjects, strict=True))
    group = _Group([faces[id] for id in ids], [subjects[id] for id in ids], saved.portable.recipe)
    return group.compose({part: saved.members(prefix, part)[label] for part, label in labels.items()})
