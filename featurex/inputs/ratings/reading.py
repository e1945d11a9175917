"""Read the user's files into checked ratings, with one row for each rating."""

import re
from collections import Counter

import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, fold
from featurex.inputs.questionnaires.keys import read_range
from featurex.inputs.ratings.checks import check_counts, check_one_task, check_range, check_repeats
from featurex.inputs.ratings.files import joined, read_files
from featurex.inputs.ratings.layout import find_layout
from featurex.inputs.ratings.long_form import Layout, long_form
from featurex.inputs.ratings.platforms import qualtrics
from featurex.inputs.ratings.platforms.gorilla import GORILLA
from featurex.inputs.ratings.platforms.jspsych import JSPSYCH
from featurex.inputs.ratings.platforms.log import Platform
from featurex.inputs.ratings.platforms.psychopy import PSYCHOPY
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.inputs.ratings.trials import answer_table, trial_layout

_PLATFORMS = (GORILLA, JSPSYCH, PSYCHOPY)


def read_ratings(settings: RatingsSettings) -> tuple[pd.DataFrame, bool, list[str]]:
    """Return the ratings, whether their raters are known, and sentences on how they were read."""
    limits = read_range(settings.range)
    tables, findings = read_files(settings)
    layout = _layout(tables, settings, findings)
    ratings, left_out = long_form(layout, settings)
    check_counts(ratings, layout.table)
    check_one_task(ratings, layout, settings)
    if layout.has_raters:
        check_repeats(ratings, layout, settings)
    check_range(ratings, layout.table, limits)
    raters = (
        f" by {counted(ratings.rater.nunique(), 'rater')}" if layout.has_raters else ", with no raters named"
    )
    summary = (
        f"Read {counted(len(ratings), 'rating')} from {ratings.value.min():g} to {ratings.value.max():g}, of "
        f"{counted(ratings.face.nunique(), 'face')}{raters}."
    )
    return ratings, layout.has_raters, [summary, *layout.findings, *findings, *left_out]


def _layout(tables: list[Table], settings: RatingsSettings, findings: list[str]) -> Layout:
    platforms = [next((each for each in _PLATFORMS if each.is_export(table)), None) for table in tables]
    found = Counter(filter(None, platforms))
    if len(found) > 1:
        names = " and ".join(platform.name for platform in found)
        raise InputError(
            f"The files come from {names}, whose scales may differ. Give one program's files at a time."
        )
    platform: Platform | None = next(iter(found), None)
    # A task's folder also holds its lists of conditions and its summaries.
    if others := [table.source for table, own in zip(tables, platforms, strict=True) if own is not platform]:
        findings.append(f"Skipped {counted(len(others), 'file')} of another kind: {listing(others)}.")
    tables = [table for table, own in zip(tables, platforms, strict=True) if own is platform]
    table = joined(tables)
    if platform and (answers := answer_table(table, platform, settings)).rows:
        return trial_layout(_chosen(answers, settings.trials, findings), platform, settings)
    if platform:
        raise InputError(
            f"{table.source} is an export of {platform.name} with no answers. If your own code saved the ratings, "
            f"give `value` one of: {listing(table.columns, 40)}."
        )
    if qualtrics.is_export(table):
        table = qualtrics.without_spam(table, findings)
    else:
        for each in tables:
            _check_titles(each)
    return find_layout(_chosen(table, settings.trials, findings), settings)


def _check_titles(table: Table) -> None:
    for column, (title, *_) in table.headings.items():
        if title and title != column:
            raise InputError(f"{table.source} has two columns named {title!r}. Rename one of them.")


def _chosen(table: Table, conditions: tuple[str, ...], findings: list[str]) -> Table:
    """Keep the rows that meet `trials`. If a column has several conditions with =, a row must meet one of them."""
    if not conditions:
        return table
    asked: dict[tuple[str, bool], set[str]] = {}
    for condition in conditions:
        if not (match := re.fullmatch(r"(.+?)\s*(!?)==?\s*(.*)", condition, re.DOTALL)):
            raise InputError(
                f"`trials` cannot be {condition!r}. Give a column and a value, such as display=main."
            )
        column = table.require(match[1], "trials")
        known = dict.fromkeys(table.columns[column])
        if not (cells := {cell for cell in known if fold(cell) == fold(match[3])}):
            raise InputError(
                f"{table.source}: column {column!r} never holds {match[3]!r}, but {listing(known, 12)}."
            )
        asked.setdefault((column, not match[2]), set()).update(cells)
    kept = [
        position
        for position in range(len(table.rows))
        if all(
            (table.columns[column][position] in cells) == wanted for (column, wanted), cells in asked.items()
        )
    ]
    if not kept:
        raise InputError(f"{table.source}: no row fits all of `trials`. Give fewer conditions.")
    findings.append(f"Left out {counted(len(table.rows) - len(kept), 'row')} by `trials`.")
    return table.take(kept)
