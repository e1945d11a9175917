"""Convert the answers to a questionnaire's items into numbers."""

from collections.abc import Collection

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold, is_number
from featurex.formats.tables.table import UNCALCULATED, without_label
from featurex.inputs.questionnaires.scales import Item, Key

_SHOWN = 5


def read_answers(table: Table, key: Key, columns: dict[str, str]) -> dict[str, np.ndarray]:
    """Return each item's answers as numbers, with NaN where an answer is missing."""
    numbers = {}
    faults: dict[tuple[int, str], tuple[str, Item]] = {}
    for item in (item for items in key.values() for item in items):
        column = columns[item.name]
        cells = table.values(column)
        values = {cell: _number(cell, item) for cell in set(cells)}
        numbers[item.name] = np.array([values[cell] for cell in cells])
        if UNCALCULATED in values:
            table.numbers(column)  # which names the formulas
        if wrong := {cell for cell, value in values.items() if cell and not item.low <= value <= item.high}:
            pairs = zip(table.rows, cells, strict=True)
            faults |= {(row, column): (cell, item) for row, cell in pairs if cell in wrong}
    if faults:
        places = [
            f"row {row}, column {column!r} holds {cell[:40]!r}, not a number from {item.low:g} to {item.high:g}"
            for (row, column), (cell, item) in sorted(faults.items())[:_SHOWN]
        ]
        places += [f"and {len(faults) - _SHOWN:,} more"] * (len(faults) > _SHOWN)
        remedy = _remedy(table, {cell for cell, _ in faults.values()})
        raise InputError(f"{table.source}: {'; '.join(places)}. {remedy}")
    if not any(np.isfinite(each).any() for each in numbers.values()):
        raise InputError(f"{table.source} has no answers in its item columns. Check the file.")
    return numbers


def _number(cell: str, item: Item) -> float:
    if (label := fold(cell).removesuffix(".")) in (
        labels := [fold(each).removesuffix(".") for each in item.labels]
    ):
        return item.low + labels.index(label)
    return float(number) if is_number(number := without_label(cell)) else np.nan


def _remedy(table: Table, wrong: Collection[str]) -> str:
    words = sorted(cell[:40] for cell in wrong if not is_number(cell))
    labels = (
        f"If {listing(map(repr, words), 11)} are answers, give `labels` all of them, from lowest to highest. "
    )
    return (labels if words else "Correct the answers, or give `range` if the scale has other ends. ") + (
        table.how_to_declare(sorted(wrong)) if len(wrong) < 4 else "Codes for no answer go in `missing`."
    )
