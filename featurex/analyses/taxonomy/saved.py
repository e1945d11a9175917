"""A study's current taxonomy, as the commands that build on it read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featurex.analyses.context import Context
from featurex.analyses.taxonomy import portable
from featurex.analyses.taxonomy.portable import Codebooks, Portable, codebook_arrays, read_codebooks
from featurex.analyses.taxonomy.types import Taxonomy
from featurex.errors import InputError, listing
from featurex.formats.files import encode_arrays
from featurex.store.index import DAMAGE, read_arrays
from featurex.store.results import Member, members_of
from featurex.store.state import result_folder

SCORES = "scores.npz"


def scores_file(taxonomies: Sequence[Taxonomy], codebooks: Codebooks) -> bytes:
    """Encode the scores and the whole codebooks. The portable file holds only what may leave the study."""
    arrays = codebook_arrays(codebooks)
    for taxonomy in taxonomies:
        arrays[f"{taxonomy.prefix}_ids"] = np.array(taxonomy.ids)
        for part, types in taxonomy.parts.items():
            arrays |= {
                f"{taxonomy.prefix}_{part}_scores": types.placement.scores,
                f"{taxonomy.prefix}_{part}_labels": types.labels,
                f"{taxonomy.prefix}_{part}_members": np.concatenate(
                    [*map(types.members, range(len(types.sizes)))]
                ),
            }
    return encode_arrays(arrays)


@dataclass(frozen=True)
class SavedTaxonomy:
    portable: Portable  # with the whole codebooks
    arrays: Mapping[str, np.ndarray]  # of `scores_file`
    inputs: Mapping[str, Member]  # by id

    @classmethod
    def load(cls, context: Context, name: str | None) -> "SavedTaxonomy":
        """Load a study's taxonomy. A result that is made from it becomes outdated when the taxonomy does."""
        folder, result = context.folder, result_folder("taxonomy", name)
        if not context.result(result):
            if result in folder.state.runs:
                raise InputError(
                    f"The {result} of {folder.path} is out of date. Run `featurex update` first."
                )
            labels = [
                run.name for run in folder.state.runs.values() if run.analysis == "taxonomy" and run.name
            ]
            others = f", or give `name` one of: {listing(labels)}" if labels else ""
            raise InputError(f"{folder.path} has no {result}. Run `featurex taxonomy` first{others}.")
        context.sample("photos", parts=())
        return cls.read(folder / result)

    @classmethod
    def read(cls, folder: Path) -> "SavedTaxonomy":
        inputs = {member.id: member for member in members_of(folder) if member.kind == "photos"}
        try:
            file, arrays = Portable.load(folder / portable.FILE), read_arrays(folder / SCORES)
            file = replace(file, codebooks=read_codebooks(arrays, file.codebooks, file.parts, file.recipe))
            return cls(file, arrays, inputs)
        except DAMAGE as error:
            raise InputError(f"A file in {folder} is damaged or missing. Run `featurex update`.") from error

    def ids(self, prefix: str) -> list[str]:
        return self.arrays[f"{prefix}_ids"].tolist()

    def members(self, prefix: str, part: str) -> list[np.ndarray]:
        """Return each type's (face, side) rows, with the nearest to its centre first."""
        ends = self.portable.codebooks[prefix][part].sizes.cumsum()
        return np.split(self.array(prefix, part, "members"), ends[:-1])

    def array(self, prefix: str, part: str, name: str) -> np.ndarray:
        return self.arrays[f"{prefix}_{part}_{name}"]
