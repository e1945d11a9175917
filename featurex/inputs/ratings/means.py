"""Each face's mean ratings, how reliable they are, and who gave them."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import fold, read_variables
from featurex.formats.tables.limits import Limits
from featurex.formats.tables.variables import without_summaries
from featurex.inputs.questionnaires.keys import read_range
from featurex.inputs.ratings.checks import check_range, one_each
from featurex.inputs.ratings.layout import find_layout, long_form
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.report.groups import ALL
from featurex.stats.agreement import agreement, standardised

log = logging.getLogger("featurex")
LIMITS = Limits(megabytes=200, cells=30_000_000)
MOST_TRAITS, MOST_GROUPS = 500, 20
_FEWEST_TO_BE_CONSTANT = 3


def mean_ratings(settings: RatingsSettings) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[str]]:
    """Compute the tables of means, reliability and raters, with sentences on how the ratings were read."""
    ratings, findings = _read(settings)
    raters = _raters(ratings)
    ratings, notes = _comparable(ratings, raters, settings)
    faces = ratings.face.cat.categories
    means: dict[str, Any] = {"id": faces}
    rows = []
    for trait, group, own in _parts(ratings, settings.group):
        name = trait if group is None else f"{trait}_{group}"
        if fold(name) in map(fold, means):
            raise InputError(f"Two columns of the result would be named {name!r}. Rename that trait.")
        means[name] = own.groupby("face", observed=False).value.mean().to_numpy()
        rows.append({"trait": trait, "group": group or ALL, **_reliability(own)})
    return pd.DataFrame(means), pd.DataFrame(rows), raters, findings + notes


def _read(settings: RatingsSettings) -> tuple[pd.DataFrame, list[str]]:
    limits = read_range(settings.range)
    table = without_summaries(read_variables(settings.ratings, settings.missing, settings.encoding, LIMITS))
    layout = find_layout(table, settings)
    ratings, left_out = long_form(table, layout, settings)
    for setting, most in {"trait": MOST_TRAITS, "group": MOST_GROUPS}.items():
        if setting in ratings and (count := ratings[setting].nunique()) > most:
            raise InputError(
                f"{table.source} has {count:,} different {setting}s. Give `{setting}` a column with at most {most}."
            )
    check_range(ratings, table, limits)
    summary = (
        f"Read {counted(len(ratings), 'rating')} from {ratings.value.min():g} to {ratings.value.max():g}, of "
        f"{counted(ratings.face.nunique(), 'face')} by {counted(ratings.rater.nunique(), 'rater')}."
    )
    ratings, repeats = one_each(ratings, table.source, settings.repeated)
    layout_sentence = layout.sentence(table, table.find(settings.group or ""))
    return ratings, [summary, layout_sentence, *left_out, *repeats]


def _raters(ratings: pd.DataFrame) -> pd.DataFrame:
    values = ratings.groupby(["trait", "rater"], observed=True).value
    raters = values.agg(faces="size", mean="mean", sd="std")
    raters["constant"] = (raters.faces >= _FEWEST_TO_BE_CONSTANT) & (values.min() == values.max())
    return raters.reset_index().astype({"trait": str, "rater": str})


def _comparable(
    ratings: pd.DataFrame, raters: pd.DataFrame, settings: RatingsSettings
) -> tuple[pd.DataFrame, list[str]]:
    """The ratings to average, and sentences on how they differ from those that were given."""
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
    """Each trait's ratings by all raters, and then by each group of them."""
    if group and (without := ratings.rater[ratings.group == ""].nunique()):
        log.warning("%s with no %s: in the means of all, but of no group.", counted(without, "rater"), group)
    for trait, own in ratings.groupby("trait", observed=True):
        yield trait, None, own
        if group:
            yield from ((trait, level, part) for level, part in own.groupby("group", observed=True) if level)


def _reliability(ratings: pd.DataFrame) -> dict[str, float]:
    found = agreement(
        ratings.face.cat.codes.to_numpy(), ratings.rater.cat.codes.to_numpy(), ratings.value.to_numpy()
    )
    row: dict[str, float] = {"raters": found.raters, "faces": found.faces}
    for name in ("alpha", "icc", "icc_single"):
        row |= zip((name, f"{name}_ci_low", f"{name}_ci_high"), getattr(found, name), strict=True)
    return row | {"raters_per_face": found.raters_per_face}
