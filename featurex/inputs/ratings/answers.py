"""Convert saved answers, which may have labels or be words, into numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold, is_number
from featurex.formats.tables.table import without_label
from featurex.inputs.ratings.files import place

_TAG = re.compile(r"</?[a-z][^>]*>", re.IGNORECASE)
# The ends of a scale often have their label on another line than their number.
_WITH_LABEL = re.compile(
    r"([+-]?\d+)\s+[^\w]*[^\W\d]\D*|[^\W\d]\D*[\n=:–-]\s+([+-]?\d+)|[^\W\d]\D*\n([+-]?\d+)"
)


def as_answer(cell: str, labels: Sequence[str] = ()) -> str:
    """Return the number in an answer such as `7 - very much`, or else the answer itself."""
    if not labels and is_number(cell):
        return cell
    text = _TAG.sub("\n", cell).strip()
    if fold(text) in (known := [fold(label) for label in labels]):
        return str(known.index(fold(text)) + 1)
    match = _WITH_LABEL.fullmatch(text)
    return next(filter(None, match.groups())) if match else without_label(text)


def as_answers(table: Table, column: str, labels: Sequence[str] = ()) -> Table:
    """Return a table of one column, with numbers in place of labelled answers."""
    cells = table.values(column)
    numbers = {cell: as_answer(cell, labels) for cell in set(cells)}
    return replace(
        table, columns={column: [numbers[cell] for cell in cells]}, missing=() if labels else table.missing
    )


def holds_ratings(table: Table, column: str, labels: Sequence[str] = ()) -> bool:
    return as_answers(table, column, labels).is_numeric(column)


def numbers(table: Table, columns: Iterable[str], labels: Sequence[str]) -> np.ndarray:
    """Read columns of answers as a (columns, rows) array, with NaN where there is none."""
    answers = {column: as_answers(table, column, labels) for column in columns}
    words = {
        column: {cell for cell in set(own.values(column)) if cell and not is_number(cell)}
        for column, own in answers.items()
    }
    for column in filter(words.get, words):
        cells = answers[column].columns[column]
        first = next(position for position, cell in enumerate(cells) if cell in words[column])
        every = sorted(set().union(*words.values()))
        raise InputError(
            f"{table.source}: column {column!r} must hold numbers, but {place(table, first)} holds "
            f"{cells[first][:60]!r}. {how_to_label(every)} If they stand for no answer, give them to `missing`."
        )
    return np.array([own.numbers(column, check_codes=False) for column, own in answers.items()])


def how_to_label(words: Iterable[str]) -> str:
    return (
        f"If {listing((repr(word[:40]) for word in words), 11)} are answers, give `labels` every answer of the "
        "scale, from the lowest to the highest."
    )
