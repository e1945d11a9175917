"""Refuse ratings that are out of range, were given twice, or come from different tasks."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, is_number
from featurex.formats.tables.missing import NO_CODES, suspected_codes
from featurex.formats.tables.table import as_cell
from featurex.inputs.ratings.asking import Reading, ask
from featurex.inputs.ratings.files import FILE, place
from featurex.inputs.ratings.header import plain, shape
from featurex.inputs.ratings.long_form import UNNAMED, Layout
from featurex.inputs.ratings.platforms.log import ANSWER, COLUMN, PART, RUN
from featurex.inputs.ratings.settings import RatingsSettings

MOST_TRAITS, MOST_GROUPS = 500, 20
ONE_RATING = ["trait", "face", "rater"]
_CONDITION = re.compile(r"(manipulation: |spreadsheet: )?(cond|condition|task)")
_FEWEST_TO_JUDGE, _ENOUGH_TO_FILL_A_SCALE = 20, 100


def check_range(ratings: pd.DataFrame, table: Table, limits: tuple[float, float] | None) -> None:
    """Refuse ratings outside the limits. With no limits, refuse those far from the other ratings of their trait."""
    for trait, own in ratings.groupby("trait", observed=True):
        values = own.value.to_numpy()
        if limits is None and NO_CODES in table.missing:
            continue
        low, high = limits or _scale(values, may_be_typed=ANSWER not in table.columns)
        if (outside := own[(values < low) | (values > high)]).empty:
            continue
        places = (
            f"{place(table, row.position)}, column {row.column!r} holds {row.value:g}"
            for row in outside[:5].itertuples()
        )
        span = f"outside {low:g} to {high:g}" + ("" if limits else ", where all others lie")
        raise InputError(
            f"{table.source} has {counted(len(outside), 'rating')} of {trait!r} out of range, {span}: "
            f"{'; '.join(places)}. Correct them, or give `range` the scale's real ends. "
            f"{table.how_to_declare(map(as_cell, np.unique(outside.value)[:5].tolist()))}"
        )


def _scale(values: np.ndarray, may_be_typed: bool) -> tuple[float, float]:
    """Return the lowest and highest rating, ignoring missing-value codes and typing errors far from the rest."""
    values = values[~np.isin(values, suspected_codes(values))]
    distinct = np.unique(values)
    if len(values) < _FEWEST_TO_JUDGE or not may_be_typed:
        return distinct[0], distinct[-1]
    if len(values) >= _ENOUGH_TO_FILL_A_SCALE and distinct[-2:].tolist() == [7, 9]:
        distinct = distinct[:-1]  # With no 8, it is the usual code for no answer on seven points.
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    runs = np.split(distinct, np.flatnonzero(np.diff(distinct) > max((high - low) / 2, 2)) + 1)
    usual = np.concatenate([run for run in runs if run[-1] >= low and run[0] <= high])
    return usual[0], usual[-1]


def check_counts(ratings: pd.DataFrame, table: Table) -> None:
    for setting, most in {"trait": MOST_TRAITS, "group": MOST_GROUPS}.items():
        if setting in ratings and (count := ratings[setting].nunique()) > most:
            raise InputError(
                f"{table.source} has {count:,} different {setting}s. Give `{setting}` a column with at most {most}."
            )


def check_one_task(ratings: pd.DataFrame, layout: Layout, settings: RatingsSettings) -> None:
    """Stop where different raters saw the same faces in different tasks or files, which may ask different things."""
    table = layout.table
    if settings.trait or ratings.trait.nunique() > 1:
        return
    if PART in table.columns:
        columns = [PART, *(column for column in table.columns if _CONDITION.fullmatch(plain(column)))]
    else:
        columns = [FILE] if FILE in table.columns and ratings.trait.iloc[0] == UNNAMED else []
    for column in columns:
        parts = ratings.assign(part=np.array(table.columns[column], object)[ratings.position])
        if column == settings.group or (column == FILE and parts.groupby("part").rater.nunique().max() == 1):
            continue
        shares_faces = (parts.groupby("face", observed=True).part.nunique() > 1).any()
        if shares_faces and not parts.drop_duplicates([*ONE_RATING, "part"]).duplicated(ONE_RATING).any():
            raise ask(
                f"{table.source}: the same faces were rated under {listing(map(repr, parts.part.unique()), 4)}.",
                [
                    ("If each of these asks about another trait", {"trait": column}),
                    (
                        "If they all ask about one trait",
                        {"trait": "mean_rating" if table.find(UNNAMED) else UNNAMED},
                    ),
                ],
                settings,
            )


def check_repeats(ratings: pd.DataFrame, layout: Layout, settings: RatingsSettings) -> None:
    """Stop where a rater rated a face twice, and offer the columns that tell those ratings apart."""
    if settings.repeated != "refuse" or not (again := ratings.duplicated(ONE_RATING)).any():
        return
    table, first = layout.table, ratings[again].iloc[0]
    twice = ratings[ratings.duplicated(ONE_RATING, keep=False)]
    same = twice[(twice[ONE_RATING] == first[ONE_RATING]).all(axis=1)]
    places = (
        listing((place(table, position) for position in same.position), 4)
        if same.position.is_unique
        else f"columns {listing(same.column.unique())}"
    )
    repeats = ("If the same question was asked again, as for test-retest reliability", {"repeated": "mean"})
    likely, unlikely = _other_readings(ratings, twice, layout)
    raise ask(
        f"{table.source}: rater {first.rater!r} rated face {first.face!r} twice or more on {first.trait!r} ({places}), "
        f"and there {'is' if again.sum() == 1 else 'are'} {counted(int(again.sum()), 'such repeat')}. "
        "If they are real repeats, give `repeated` mean, first or last.",
        likely[:3] or [repeats, *unlikely[:2]],
        settings,
    )


def _other_readings(
    ratings: pd.DataFrame, twice: pd.DataFrame, layout: Layout
) -> tuple[list[Reading], list[Reading]]:
    """Find the ways to read the table with no repeats. Return the likely ways and the unlikely ways."""
    table, likely, unlikely = layout.table, list[Reading](), list[Reading]()
    sets = twice.groupby(ONE_RATING, observed=True).ngroup().to_numpy()
    used = {*layout.in_rows.values(), *layout.in_titles, *table.columns.get(COLUMN, ())}
    for column in sorted(table.columns, key=lambda column: column != PART):
        if column in used:
            continue
        codes, names = pd.factorize(np.array(table.columns[column], object)[ratings.position])
        told_apart = len(np.unique(sets * len(names) + codes[twice.index])) - (sets.max() + 1)
        if 2 * told_apart <= len(twice) - (sets.max() + 1):
            continue
        sizes, shown = np.bincount(codes), listing((repr(name[:40]) for name in names), 4)
        if column in (FILE, RUN) and ratings.rater.groupby(codes).nunique().max() == 1:
            likely.append((f"If each {column} is another rater's", {"rater": column}))
        elif all(is_number(name) for name in names if name):
            if len(names) <= np.bincount(sets).max() and "" not in names and _is_crossed(ratings, codes):
                unlikely.append((f"If {column!r} ({shown}) is a code for what was rated", {"trait": column}))
        elif len(names) > MOST_TRAITS or not _is_crossed(ratings, codes):
            continue
        elif 2 * sizes.min() > sizes.max():
            order = unlikely if column != PART and _says_again(names) else likely
            order.append((f"If {column!r} ({shown}) says what was rated", {"trait": column}))
        else:
            rarest = names[sizes.argmin()]
            order = unlikely if _says_again(names) else likely
            order.append(
                (
                    f"If the trials with {rarest[:40]!r} in {column!r} are practice",
                    {"trials": (f"{column}!={rarest}",)},
                )
            )
            order.append((f"If {column!r} ({shown}) says what was rated", {"trait": column}))
    return likely, unlikely


def _is_crossed(ratings: pd.DataFrame, codes: np.ndarray) -> bool:
    """Tell whether a value of a column occurs with many faces. A trait does, and a picture's name does not."""
    faces = ratings.face.groupby(codes).nunique()
    return bool(faces.max() > 1 and faces.max() * MOST_GROUPS > len(faces))


def _says_again(names: Iterable[str]) -> bool:
    """Tell whether names suggest repeats of one task. This only decides the order of the suggested commands."""
    return len(set(map(shape, names))) == 1 or any(
        re.search("rep|retest|second|again", name.lower()) for name in names
    )
