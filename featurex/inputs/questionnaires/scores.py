"""Check the answers to a questionnaire, and score them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, fold, read_variables
from featurex.formats.tables.variables import without_summaries
from featurex.inputs.questionnaires.answers import read_answers
from featurex.inputs.questionnaires.columns import item_columns
from featurex.inputs.questionnaires.keys import read_key
from featurex.inputs.questionnaires.scales import Key, keyed, reliability, scale_scores
from featurex.inputs.questionnaires.settings import ScoreSettings
from featurex.report.groups import ALL

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Scoring:
    rows: Sequence[int]  # each respondent's row number in the file
    item_columns: dict[str, str]  # by item
    other_columns: dict[str, list[str]]
    scores: dict[str, np.ndarray]  # by scale
    reliability: pd.DataFrame
    items: pd.DataFrame


def score_responses(settings: ScoreSettings) -> Scoring:
    """Read the key and the responses, and compute each scale's scores and reliability."""
    id_column, least_answered = settings.id_column, settings.min_answered
    scales = read_key(settings.key, settings.range, settings.labels, settings.encoding)
    table = without_summaries(read_variables(settings.responses, settings.missing, settings.encoding))
    columns = item_columns(table, scales, settings.items)
    table = _respondents(table, columns.values(), id_column)
    numbers = read_answers(table, scales, columns)
    answers = {
        scale: keyed(np.column_stack([numbers[item.name] for item in items]), items)
        for scale, items in scales.items()
    }
    kept = _other_columns(table, set(columns.values()), id_column)
    if taken := [name for name in kept if fold(name) in map(fold, scales)]:
        raise InputError(f"{table.source} already has the column {listing(taken)}. Rename it, or the scale.")
    scored = {scale: scale_scores(each, least_answered) for scale, each in answers.items()}
    alphas, items = _reliabilities(answers, scales, columns, _groups(table, settings.group))
    return Scoring(table.rows, columns, kept, scored, alphas, items)


def _respondents(table: Table, items: Iterable[str], id_column: str | None) -> Table:
    """Drop the rows that have neither an id nor an answer, such as a row of units.

    If the table has no ids, every row is kept.
    """
    if (column := _id_column(table, id_column)) is None:
        return table
    cells = zip(table.columns[column], *map(table.values, items), strict=True)
    return table.take([place for place, row in enumerate(cells) if any(row)])


def _id_column(table: Table, name: str | None) -> str | None:
    return table.require(name, "id_column") if name else table.find("id") or table.find("subject")


def _carried(table: Table, column: str) -> list[str]:
    """Return a column as it is copied to the scores. A column that may hold ids stays as it was written."""
    cells = table.columns[column]
    if table.is_labelled(column):
        return table.levels(column)
    may_be_ids = len(set(cells)) == len(cells) and not table.is_numeric(column) and not table.declared(column)
    return cells if may_be_ids else table.values(column)


def _other_columns(table: Table, items: set[str], id_column: str | None) -> dict[str, list[str]]:
    """Return the columns that are not items. The subject column is first, under a name that `--subjects` finds."""
    usual, column = _id_column(table, None), _id_column(table, id_column)
    kept = {
        name: cells if name == column else _carried(table, name)
        for name, cells in table.columns.items()
        if name not in items
    }
    if column is None:
        if not kept:
            log.warning("%s has no id column. Add one before using the scores as `subjects`.", table.source)
        return kept
    if column in items:
        raise InputError(f"{column!r} is an item. Give `id_column` the column that names the subjects.")
    rows: dict[str, list[int]] = {}
    for row, subject in zip(table.rows, kept[column], strict=True):
        rows.setdefault(subject, []).append(row)
    if nameless := rows.pop("", None):
        log.warning("%s: no %s in row %s.", table.source, column, listing(nameless))
    if repeated := [subject for subject, each in rows.items() if len(each) > 1]:
        log.warning(
            "%s has several rows of %s, and `subjects` needs one row for each.",
            table.source,
            listing(repeated),
        )
    if column == usual:
        return {column: kept[column]} | kept
    return {"id": kept[column]} | {
        f"{name}_original" if fold(name) == "id" else name: cells for name, cells in kept.items()
    }


def _groups(table: Table, name: str | None) -> dict[str, np.ndarray]:
    """Return a mask of the rows in each group."""
    if name is None:
        return {ALL: np.ones(len(table.rows), bool)}
    column = table.require(name, "group")
    cells = np.array(table.levels(column))
    levels = sorted(set(cells.tolist()) - {""}, key=str.casefold)
    if not 0 < len(levels) <= 100:
        raise InputError(
            f"{table.source}: column {column!r} has {len(levels):,} different values. "
            "Give `group` a column with 1 to 100."
        )
    if blank := int((cells == "").sum()):
        log.warning(
            "%s with no %s: scored, but left out of every group's alpha.", counted(blank, "row"), column
        )
    return {level: cells == level for level in levels}


def _reliabilities(
    answers: dict[str, np.ndarray], key: Key, columns: dict[str, str], groups: dict[str, np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    scales, items = [], []
    for group, rows in groups.items():
        for scale, members in key.items():
            found, head = reliability(answers[scale][rows]), {"group": group, "scale": scale}
            names = [columns[item.name] for item in members]
            values = {name: value for name, value in vars(found).items() if np.isscalar(value)}
            negative = "; ".join(np.compress(found.item_rest_r < 0, names))
            scales.append(head | {"items": len(members), **values, "negative_items": negative})
            items += [
                head | {"item": name, "reversed": item.reversed, "item_rest_r": r, "alpha_if_dropped": alpha}
                for name, item, r, alpha in zip(
                    names, members, found.item_rest_r, found.alpha_if_dropped, strict=True
                )
            ]
    return pd.DataFrame(scales), pd.DataFrame(items)
