"""Compute each face's mean ratings, their reliability, and a summary of each rater."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import fold
from featurex.inputs.ratings.checks import ONE_RATING
from featurex.inputs.ratings.reading import read_ratings
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.report.groups import ALL
from featurex.stats.agreement import agreement, retest, standardised
from featurex.stats.leniency import blocks, face_means

log = logging.getLogger("featurex")
BLOCK = "rating_block"
_FEWEST_TO_BE_CONSTANT = _FEWEST_TO_CORRELATE = 3


def mean_ratings(settings: RatingsSettings) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]:
    """Compute the tables of means, reliability and raters, with sentences on how the ratings were read."""
    ratings, has_raters, findings = read_ratings(settings)
    if not has_raters and (settings.standardise or settings.drop_constant):
        raise InputError("`standardise` and `drop_constant` need to know who gave each rating. Give `rater`.")
    ratings, notes = _one_each(ratings, settings.repeated)
    raters = _raters(ratings if has_raters else ratings[:0])
    if has_raters:
        ratings, changes = _comparable(ratings, raters, settings)
        notes += changes
    means: dict[str, Any] = {"id": ratings.face.cat.categories}
    rows, shift = [], 0.0
    for trait, group, own in _parts(ratings, settings.group):
        plain = own.groupby("face", observed=False).value.mean().to_numpy()
        corrected = plain.copy()
        if has_raters and not (settings.plain_means or settings.standardise):
            corrected[np.isfinite(plain)] = face_means(*_arrays(own))
        shift = max(shift, np.nanmax(abs(corrected - plain)))
        add_column(means, trait if group is None else f"{trait}_{group}", corrected)
        rows.append({"trait": trait, "group": group or ALL, **_reliability(own, has_raters)})
    if shift > 1e-9:
        notes.append(
            "Not every rater saw every face, so the means are corrected for how lenient their raters are, by at most "
            f"{shift:.2g}. This assumes that faces were assigned to raters at random: a real difference between "
            "sets of faces with few raters in common comes out too small. `plain_means` turns the correction off."
        )
    if has_raters:
        notes += _add_blocks(means, ratings)
    return pd.DataFrame(means), pd.DataFrame(rows), raters, findings + notes


def add_column(means: Any, name: str, values: Any) -> None:
    if fold(name) in map(fold, means):
        raise InputError(f"Two columns of the result would be named {name!r}. Rename that trait.")
    means[name] = values


def _arrays(ratings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return ratings.face.cat.codes.to_numpy(), ratings.rater.cat.codes.to_numpy(), ratings.value.to_numpy()


def _one_each(ratings: pd.DataFrame, repeated: str) -> tuple[pd.DataFrame, list[str]]:
    """Keep one rating for each trait, face and rater. Store the first two of any repeats as `test` and `retest`."""
    if repeated == "refuse" or not (again := ratings.duplicated(ONE_RATING)).any():
        return ratings, []
    sets = ratings.groupby(ONE_RATING, observed=True).ngroup()
    values = ratings.value.groupby(sets)
    second = ratings.value.where(values.cumcount() == 1).groupby(sets).transform("first")
    ratings = ratings.assign(test=ratings.value, retest=second, value=values.transform(repeated))
    return ratings[~again], [f"Took the {repeated} where a rater rated a face again ({again.sum():,} times)."]


def _add_blocks(means: dict[str, Any], ratings: pd.DataFrame) -> list[str]:
    """Add a column that names each face's block, for the traits whose blocks of faces share no rater."""
    found = {}
    for trait, own in ratings.groupby("trait", observed=True):
        faces, raters, _ = _arrays(own)
        if (numbers := blocks(faces, raters)).max() > 0:
            names = np.full(len(means["id"]), None)
            names[np.unique(faces)] = [f"block {number + 1}" for number in numbers]
            found[str(trait)] = names
    if not found:
        return []
    are_alike = len(found) == ratings.trait.nunique() and len(set(map(tuple, found.values()))) == 1
    columns = {BLOCK if are_alike else f"{BLOCK}_{trait}": names for trait, names in found.items()}
    for name, names in columns.items():
        add_column(means, name, names)
    return [
        "The faces fall into blocks that share no rater, so a difference between the blocks cannot be separated from a "
        f"difference between their raters. Compare faces within a block. The blocks are in {listing(columns, 4)}."
    ]


def _raters(ratings: pd.DataFrame) -> pd.DataFrame:
    values = ratings.groupby(["trait", "rater"], observed=True).value
    raters = values.agg(faces="size", mean="mean", sd="std")
    raters["constant"] = (raters.faces >= _FEWEST_TO_BE_CONSTANT) & (values.min() == values.max())
    if "retest" in ratings:
        pairs = ratings.dropna(subset="retest").groupby(["trait", "rater"], observed=True)
        correlations = pairs[["test", "retest"]].corr().xs("test", level=-1).retest
        raters["retest"] = correlations[pairs.size() >= _FEWEST_TO_CORRELATE]
    return raters.reset_index().astype({"trait": str, "rater": str})


def _comparable(
    ratings: pd.DataFrame, raters: pd.DataFrame, settings: RatingsSettings
) -> tuple[pd.DataFrame, list[str]]:
    """Standardise or drop ratings as the settings ask, and return sentences on what was changed."""
    sets = ratings.groupby(["trait", "rater"], observed=True).ngroup().to_numpy()  # as rows of `raters`
    values, notes = ratings.value.to_numpy(), []
    if settings.standardise:
        values = standardised(sets, values)
        notes.append("Each rater's ratings of a trait were turned into z scores.")
        if unvaried := len(np.unique(sets[np.isnan(values)])):
            notes.append(f"That left out {counted(unvaried, 'set')} of ratings with no spread.")
    if settings.drop_constant:
        values = np.where(raters.constant.to_numpy()[sets], np.nan, values)
    fate = (
        "Left out"
        if settings.standardise or settings.drop_constant
        else "Kept; `drop_constant` leaves them out"
    )
    notes += [
        f"{counted(len(own), 'rater')} gave one answer throughout on {trait}: {listing(own.rater)}. {fate}."
        for trait, own in raters[raters.constant].groupby("trait", sort=False)
    ]
    if np.isnan(values).all():
        raise InputError(
            "No rater's ratings vary, so none are left. Run without `standardise` and `drop_constant`."
        )
    return ratings.assign(value=values).dropna(subset="value"), notes


def _parts(ratings: pd.DataFrame, group: str | None) -> Iterator[tuple[str, str | None, pd.DataFrame]]:
    """Yield each trait's ratings by all raters, and then by each group of raters."""
    if group and (without := ratings.rater[ratings.group == ""].nunique()):
        log.warning(
            "%s with no %s: in the overall means, but in no group's.", counted(without, "rater"), group
        )
    for trait, own in ratings.groupby("trait", observed=True):
        yield trait, None, own
        if group:
            yield from ((trait, level, part) for level, part in own.groupby("group", observed=True) if level)


def _reliability(ratings: pd.DataFrame, has_raters: bool) -> dict[str, float]:
    found = agreement(*_arrays(ratings))
    row: dict[str, float] = {"raters": found.raters if has_raters else np.nan, "faces": found.faces}
    for name in ("alpha", "icc", "icc_single"):
        row |= zip((name, f"{name}_ci_low", f"{name}_ci_high"), getattr(found, name), strict=True)
    row["raters_per_face"] = found.raters_per_face
    if "retest" in ratings:
        pairs = ratings.dropna(subset="retest")
        estimate = retest(pairs.rater.cat.codes.to_numpy(), pairs.test.to_numpy(), pairs.retest.to_numpy())
        row |= zip(("retest", "retest_ci_low", "retest_ci_high"), estimate, strict=True)
        row["retest_pairs"] = len(pairs)
    return row
