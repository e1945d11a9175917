"""The tables of a taxonomy, and of faces that are placed in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.taxonomy.codebook import OUTLIER, Placement
from featurex.analyses.taxonomy.codes import face_code, type_code
from featurex.analyses.taxonomy.expressions import why_untyped
from featurex.analyses.taxonomy.stability import (
    Stability,
    beyond_chance,
    repeat_agreement,
    share_due_to,
    share_explained,
    sides_agreement,
)
from featurex.analyses.taxonomy.types import Taxonomy
from featurex.faces.frontal import MIRRORED_FROM
from featurex.faces.parts import PARTS, pieces_of
from featurex.inputs.photos.saved_faces import SavedFace
from featurex.pose.shape_model import NEUTRAL_SMILE


@dataclass(frozen=True)
class Circumstances:
    """The facts of each photo that are no facts of the face's parts, and so should not decide their types."""

    tones: np.ndarray  # the grey of the cheeks
    exposures: np.ndarray  # the grey of the whites of the eyes
    poses: np.ndarray  # (faces, 3): yaw, turn and pitch
    smiles: (
        np.ndarray
    )  # beyond the range of neutral faces, within which it is the shape of the person's mouth
    two_sided: np.ndarray  # whether the recipe read each side of the face without the other

    @classmethod
    def of(cls, faces: Sequence[SavedFace], greys: np.ndarray, recipe: str) -> "Circumstances":
        poses = np.array([(face.yaw, abs(face.yaw), face.pitch) for face in faces])
        two_sided = (poses[:, 1] <= MIRRORED_FROM) | (recipe != "frontal")
        smiles = np.array([max(face.smile - NEUTRAL_SMILE, 0) for face in faces])
        return cls(greys[:, 0], greys[:, 1], poses, smiles, two_sided)


@dataclass(frozen=True)
class ValidatedTaxonomy:
    """A taxonomy with the measures of how far it can be trusted."""

    taxonomy: Taxonomy
    stabilities: Mapping[str, Stability]
    circumstances: Circumstances
    expression: str | None = None  # that of the mouths which were typed, unless all were

    def tables(self) -> dict[str, pd.DataFrame]:
        taxonomy = self.taxonomy
        makers = {
            "members": self._members,
            "clusters": self._clusters,
            "variance": self._variance,
            "sweep": lambda part: vars(taxonomy.parts[part].sweep),
            "stability": lambda part: {name: [value] for name, value in self.summary(part).items()},
        }
        tables = {
            name: pd.concat(
                pd.DataFrame({"group": taxonomy.group, "part": p, **make(p)}) for p in taxonomy.parts
            )
            for name, make in makers.items()
        }
        tables["members"].insert(0, "id", tables["members"].pop("id"))
        faces = pd.DataFrame({"id": taxonomy.ids, "group": taxonomy.group, "code": taxonomy.face_codes})
        return tables | {"faces": faces}

    def summary(self, part: str) -> dict[str, Any]:
        types, found = self.taxonomy.parts[part], self.stabilities[part]
        photos, scores, labels = self.circumstances, types.placement.scores, types.placement.face_labels
        has_sides = types.labels.shape[1] == 2 and photos.two_sided.any()
        agree, chance = sides_agreement(types.labels[photos.two_sided]) if has_sides else (np.nan, np.nan)
        typed = int((labels != OUTLIER).sum())
        repeated, kept, kept_by_chance = repeat_agreement(labels, self.taxonomy.subjects)
        return {
            "types": len(types.sizes),
            "structure": found.structure,
            "jaccard": found.mean_jaccard,
            "seed_agreement": found.seed_agreement,
            "silhouette": found.silhouette,
            "subject_silhouette": found.test.silhouette,
            "null_silhouette": found.test.null_silhouettes.mean(),
            "p": found.test.p,
            "sides_agree": agree,
            "sides_agree_by_chance": chance,
            "tone_explained": share_explained(photos.tones, labels),
            "exposure_explained": share_explained(photos.exposures, labels),
            "due_to_tone": share_due_to(photos.tones, scores, types.labels),
            "due_to_exposure": share_due_to(photos.exposures, scores, types.labels),
            "turn_explained": share_explained(photos.poses[:, 1], labels),
            "smile_explained": share_explained(photos.smiles, labels),
            "due_to_pose": beyond_chance(share_due_to(photos.poses, scores, types.labels), 3, typed),
            "due_to_smile": beyond_chance(share_due_to(photos.smiles, scores, types.labels), 1, typed),
            "repeated_subjects": repeated,
            "type_kept": kept,
            "type_kept_by_chance": kept_by_chance,
            "type_kept_kappa": (kept - kept_by_chance) / (1 - kept_by_chance)
            if kept_by_chance < 1
            else np.nan,
        }

    def _variance(self, part: str) -> dict[str, Any]:
        """Return a row of the paper's Table 1: the share of the variance that the eigenfeatures explain."""
        types = self.taxonomy.parts[part]
        return {"eigenfeatures": [len(types.codebook.axes)], "variance_explained": [types.explained]}

    def _members(self, part: str) -> dict[str, Any]:
        taxonomy, placement = self.taxonomy, self.taxonomy.parts[part].placement
        labels, sides = placement.labels.ravel(), PARTS[part].sides
        return {
            "id": np.repeat(taxonomy.ids, len(sides)),
            "side": sides * len(taxonomy.ids),
            "cluster": [taxonomy.code(part, label) for label in labels],
            "distance": _distances_to(placement.distances.reshape(len(labels), -1), labels),
            "outlier": placement.outliers.ravel(),
            "reason": np.where(placement.typed, "", why_untyped(self.expression)).repeat(len(sides)).tolist(),
        }

    def _clusters(self, part: str) -> dict[str, Any]:
        taxonomy, types = self.taxonomy, self.taxonomy.parts[part]
        return {
            "cluster": [taxonomy.code(part, label) for label in range(len(types.sizes))],
            "size": types.sizes,
            "share": types.sizes / types.sizes.sum(),
            "representative": [taxonomy.ids[face] for face, _ in types.representatives],
            "side": [PARTS[part].sides[side] for _, side in types.representatives],
            "jaccard": self.stabilities[part].jaccard,
            "silhouette": self.stabilities[part].silhouettes,
        }


def assignments(prefix: str, placements: Mapping[str, Placement]) -> pd.DataFrame:
    """Make one row for each face: its code, and each part's type, second nearest type and their distances."""
    columns: dict[str, Any] = {}
    chosen = {part: placement.face_labels for part, placement in placements.items()}
    for part, placement in placements.items():
        labels, distances = chosen[part], placement.face_distances
        others = np.where(np.arange(distances.shape[1]) == labels[:, None], np.inf, distances)
        second = np.where(np.isfinite(others).any(axis=1), others.argmin(axis=1), OUTLIER)
        columns |= {
            part: [type_code(prefix, part, label) for label in labels],
            f"{part}_distance": _distances_to(distances, labels),
            f"{part}_runner_up": [type_code(prefix, part, label) for label in second],
            f"{part}_runner_up_distance": _distances_to(distances, second),
            f"{part}_remoteness": placement.remoteness.max(axis=1),
            f"{part}_far": placement.far,
        }
        for piece, side in zip(pieces_of(part), placement.labels.T, strict=True):
            columns.setdefault(piece, [type_code(prefix, part, label) for label in side])
    codes = [
        face_code(prefix, dict(zip(chosen, face, strict=True))) for face in zip(*chosen.values(), strict=True)
    ]
    return pd.DataFrame({"code": codes, **columns})


def _distances_to(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.where(labels == OUTLIER, np.nan, distances[np.arange(len(labels)), labels])
