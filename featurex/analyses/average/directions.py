"""The direction of a transform, as a weight for each input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.analyses.anatomy import equal_weights
from featurex.analyses.context import Context
from featurex.analyses.naming import rows_named
from featurex.analyses.selection import asked_traits
from featurex.analyses.targets import Trait
from featurex.analyses.weights import FEWEST_SHOWN, MOST_WEIGHT, is_dominated, slope_weights, subjects_behind
from featurex.errors import InputError, listing
from featurex.formats.suffixes import is_image
from featurex.formats.tables import fold
from featurex.formats.tables.sexes import sexes
from featurex.inputs.sample import Sample
from featurex.settings import Names


@dataclass(frozen=True)
class Direction:
    weights: np.ndarray  # of the inputs, and then of any outside images
    words: str
    unit: str
    fewest: int  # subjects, on its smaller side
    outside: tuple[Path, ...] = ()

    def may_show(self, sample: Sample, amount: float) -> bool:
        """Tell whether the report may show this transform of the average, because it reveals no individual's face."""
        if self.fewest < FEWEST_SHOWN:
            return False
        numbers = sample.subject_numbers(sorted(set(sample.subjects)))
        start, change = (
            np.bincount(numbers, each) for each in (equal_weights(sample.subjects), self.weights)
        )
        return not is_dominated(change) and abs(start + amount * change).max() <= MOST_WEIGHT


def weights_of(sample: Sample, subjects: Sequence[str]) -> np.ndarray:
    weights = equal_weights(sample.subjects) * np.isin(sample.subjects, subjects)
    return weights / weights.sum()


def between(context: Context, sample: Sample, averages: Mapping[str, list[str]], names: Names) -> Direction:
    """Make the direction between two faces.

    Each name is an average (whose subjects are in `averages`), an input, a subject or an outside image.
    """
    known = {fold(context.aliases.restored(name)): name for name in averages}
    # Where a table has both `M` and `male`, their average has the commoner name.
    known = {sex: known[name] for name, sex in sexes(known, is_sex=True).items()} | known
    count, weights, words = len(sample.ids), np.zeros((2, len(sample.ids) + 2)), []
    members, outside = list[set[str]](), list[Path]()
    for own, name in zip(weights, names, strict=True):
        if average := known.get(fold(name)):
            own[:count] = weights_of(sample, averages[average])
            words.append(f"the average of {average}")
        elif len(rows := rows_named(sample, name)):
            own[rows] = 1 / len(rows)
            # The report names nobody.
            words.append("one subject")
        elif is_image(name) and sample.kind == "photos":
            outside += [] if Path(name) in outside else [Path(name)]
            own[count + outside.index(Path(name))] = 1
            words.append("an outside image")
        else:
            raise InputError(
                f"`between` names no average of this command, and no usable face: {name}. Choose from "
                f"{listing(averages, 30)}, make others with `group` or `traits`, or give a subject or, for "
                "photos, an image with its template."
            )
        members.append(set(np.compress(own[:count] > 0, sample.subjects)))
    if np.array_equal(*weights):
        raise InputError("`between` needs two averages of different subjects. Name two others.")
    # Where one average lies within the other, the difference stands for the subjects who are in only one.
    fewest = min(*map(len, members), len(members[0] ^ members[1]))
    difference = (weights[1] - weights[0])[: count + len(outside)]
    return Direction(difference, "the difference from {} to {}".format(*words), "", fewest, tuple(outside))


def along(context: Context, sample: Sample, name: str, covariates: Names) -> Direction:
    subjects = sorted(set(sample.subjects))
    trait, *others = usable_traits(context, subjects, [name], "along")
    design = context.covariates(subjects, covariates)
    if others or (slopes := slope_weights(trait, design)) is None:
        raise InputError(
            f"No vector can be fitted to {name}. Give `along` one column that varies beyond any covariates."
        )
    used = trait.known & ~np.isnan(design).any(axis=1)
    context.leave_out(np.compress(~used, subjects).tolist(), "the fitted vector", "a value is missing")
    weights = slopes[sample.subject_numbers(subjects)] * equal_weights(sample.subjects) * len(subjects)
    words = (
        f"the difference from {trait.levels[0]} to {trait.levels[1]}"
        if trait.levels
        else f"the change with one SD of {trait.name}"
    )
    given = f", given {listing(covariates, 50)}" if covariates else ""
    return Direction(
        weights, words + given, "" if trait.levels else " SD", subjects_behind(trait.values[used])
    )


def usable_traits(context: Context, subjects: list[str], names: Sequence[str], setting: str) -> list[Trait]:
    traits = asked_traits(context, subjects, names, setting=setting)
    for trait in traits:
        if trait.fault:
            raise InputError(f"`{setting}` cannot use {trait.name}. {trait.fault}")
    return traits
