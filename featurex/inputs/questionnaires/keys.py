"""Read scoring keys: the built-in key, and keys in the user's files."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.files import read_text
from featurex.formats.tables import Table, fold, is_number, read_table
from featurex.inputs.questionnaires.scales import BFI44, Item, Key

if TYPE_CHECKING:
    import pandas as pd

Range = tuple[float, float]
_YES = {"1", "-1", "true", "yes", "y", "r", "x", "reverse", "reversed"}
_NO = {"", "0", "false", "no", "n"}


def read_key(
    source: "str | Path | pd.DataFrame",
    answer_range: str | Range | None = None,
    labels: tuple[str, ...] = (),
    encoding: str | None = None,
) -> Key:
    """Read a scoring key, which is `bfi44`, a table, or a JSON file of scales and their items.

    A table has the columns scale, item, reversed, min, max and labels.
    """
    given = read_range(answer_range)
    if isinstance(source, str | Path) and re.sub(r"[-_ ]", "", str(source)).casefold() == "bfi44":
        low, high = given or (1, 5)
        return {
            scale: [
                _labelled(
                    Item(item.name, item.reversed, low, high),
                    labels or (item.labels if high - low == 4 else ()),
                )
                for item in items
            ]
            for scale, items in BFI44.items()
        }
    if not isinstance(source, str | Path):
        return _from_table(read_table(source), given, labels)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"`key` {source} is not a file or a built-in key. Give bfi44, or a key's file.")
    table = _json_table(path) if path.suffix.lower() == ".json" else read_table(path, encoding)
    return _from_table(table, given, labels)


def _labelled(item: Item, labels: tuple[str, ...]) -> Item:
    if labels and not len(labels) == len(set(map(fold, labels))) == item.high - item.low + 1:
        raise InputError(
            f"Item {item.name} runs from {item.low:g} to {item.high:g}, but its labels are {listing(labels, 12)}. "
            "Give `labels` one for each answer, all different."
        )
    return replace(item, labels=labels)


def read_range(given: str | Range | None) -> Range | None:
    if not isinstance(given, str):
        return None if given is None else (float(given[0]), float(given[1]))
    if not (
        match := re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)\s*(?:[-–,:]|\.\.|to)\s*(-?\d+(?:\.\d+)?)\s*", given)
    ):
        raise InputError(f"`range` cannot be {given!r}. Give the lowest and highest answer, such as 1-6.")
    return float(match[1]), float(match[2])


def _json_table(path: Path) -> Table:
    try:
        scales = json.loads(read_text(path, 1))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not JSON ({error}). Correct it, or give the key as a table.") from error
    if not (isinstance(scales, dict) and scales and all(isinstance(v, list) and v for v in scales.values())):
        raise InputError(f'{path} is not a key. Write it as {{"scale": ["item1", "-item2"]}}.')
    pairs = [(scale, str(item)) for scale, items in scales.items() for item in items]
    columns = {"scale": [scale for scale, _ in pairs], "item": [item for _, item in pairs]}
    return Table(path.name, columns, list(range(1, len(pairs) + 1)))


def _from_table(table: Table, given: Range | None, labels: tuple[str, ...]) -> Key:
    # A misspelt `reversed` must not pass for a key that reverses nothing.
    signed = any(name.startswith("-") for name in table.columns.get(table.find("item") or "", []))
    flags = table.find("reversed") or table.find("reverse")
    spare = {fold(name) for name in table.columns} - {"scale", "item", "min", "max", "labels"}
    scale_column, item_column = table.find("scale"), table.find("item")
    if not (scale_column and item_column) or (spare and not (flags or signed)):
        raise InputError(
            f"The key {table.source} has the columns {listing(table.columns)}. "
            "Name them scale, item, reversed, min and max."
        )
    lows, highs = (
        np.full(len(table.rows), given[end]) if given else _limits(table, name)
        for end, name in enumerate(("min", "max"))
    )
    key: Key = {}
    marks = table.values(flags) if flags else [""] * len(table.rows)
    rows = zip(
        table.rows,
        table.levels(scale_column),
        table.columns[item_column],
        marks,
        lows,
        highs,
        _labels(table),
        strict=True,
    )
    for row, scale, name, mark, low, high, own_labels in rows:
        place, flag = f"{table.source}, row {row}", f"{float(mark):g}" if is_number(mark) else fold(mark)
        if not (scale and name):
            raise InputError(f"{place} lacks its scale or its item. Fill both in on every row.")
        if flag not in _YES | _NO:
            raise InputError(f"{place}: reversed cannot be {mark!r}. Write yes or no.")
        if flag == "-1" and any(is_number(m) and float(m) == 1 for m in marks):
            raise InputError(f"{table.source}: reversed holds both 1 and -1. Write yes or no.")
        if not low < high:
            raise InputError(f"{place}: min and max must be the lowest and the highest answer. Correct them.")
        item = Item(name.removeprefix("-"), flag in _YES or name.startswith("-"), float(low), float(high))
        if any(fold(other.name) == fold(item.name) for other in key.setdefault(scale, [])):
            raise InputError(f"{place}: {scale} has the item {item.name} twice. Remove one.")
        key[scale].append(_labelled(item, labels or own_labels))
    return key


def _labels(table: Table) -> list[tuple[str, ...]]:
    """Return each row's labels, split at

    or ; or else at commas. Labels on a single row apply to all rows.
    """
    column = table.find("labels")
    cells = table.values(column) if column else [""] * len(table.rows)
    if len(stated := [cell for cell in cells if cell]) == 1:
        cells = stated * len(cells)
    parts = (re.split("[|;]" if re.search("[|;]", cell) else ",", cell) for cell in cells)
    return [tuple(filter(None, map(str.strip, each))) for each in parts]


def _limits(table: Table, name: str) -> np.ndarray:
    """Read the column `min` or `max`. If the column holds only one value, that value applies to all rows."""
    column = table.find(name)
    if column is None or not any(table.values(column)):
        raise InputError(
            f"The key {table.source} does not give the lowest and highest answer. "
            "Give `range`, such as `range` 1-6, or a key with the columns min and max."
        )
    values = table.numbers(column, check_codes=False)
    stated = np.unique(values[np.isfinite(values)])
    return np.full(len(values), stated[0]) if len(stated) == 1 else values
