"""The table's sex and height, as people record them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.tables import Table, fold, is_number
from featurex.formats.tables.missing import NO_CODES, suspected_codes
from featurex.formats.tables.sexes import sexes

# The heights that people can have, in each unit.
_UNITS = {
    "metres": (0.5, 2.5),
    "feet": (2.5, 8.5),
    "inches": (30, 87),
    "centimetres": (87, 260),
    "millimetres": (500, 2600),
}
# No real sample has a gap of this ratio between one height and the next.
_GAP = 1.5
_NO_ANSWER = 999  # a common code, which is no height in millimetres
UNUSUAL_DEVIATIONS = 4


@dataclass(frozen=True)
class Sex:
    column: str
    levels: tuple[str, str]  # the one that scores negative, then the one that scores positive
    values: np.ndarray  # 0 or 1, NaN where it is missing
    chosen: bool  # by the user or by the labels' meaning, not by their order


def read_sex(table: Table, column: str, positive: str | None = None) -> Sex:
    """Read the column of sex. Spellings such as `M` and `male` are one level, which scores positive by default."""
    cells = table.levels(column)
    counts = Counter(filter(None, cells))
    known = sexes({fold(level) for level in counts}, is_sex=True)
    meanings = {level: known.get(fold(level), "") for level in counts}
    spelling: dict[str, str] = {}
    merged = {
        level: spelling.setdefault(meanings[level] or fold(level), level) for level, _ in counts.most_common()
    }
    cells = [merged.get(cell, "") for cell in cells]
    levels = [level for level, _ in Counter(filter(None, cells)).most_common()]
    if len(levels) < 2:
        raise InputError(
            f"{table.source}: column {column!r} {f'holds only {levels[0]!r}' if levels else 'is empty'} for "
            "these subjects. Give `sex` a column with two levels."
        )
    if len(levels) > 2:
        places = (
            f"{level!r} is in row "
            f"{listing(sorted(row for row, cell in zip(table.rows, cells, strict=True) if cell == level))}"
            for level in levels[2:]
        )
        raise InputError(
            f"{table.source}: column {column!r} has {len(levels)} levels, and `sex` needs two. Besides "
            f"{levels[0]!r} and {levels[1]!r}, {listing(places, 4)}. Correct those cells, or empty them to "
            "leave the subjects out."
        )
    levels.sort(key=lambda level: (0, float(level), "") if is_number(level) else (1, 0, fold(level)))
    if positive is not None:
        positive = (
            table.labels.get(column, {}).get(positive, positive) if table.is_labelled(column) else positive
        )
        meant = sexes({*known, fold(positive)}, is_sex=True).get(fold(positive))
    if positive is None:
        levels.sort(key=lambda level: ["female", "", "male"].index(meanings[level]))
    elif named := [merged[level] for level in counts if _same(level, positive) or meanings[level] == meant]:
        levels.sort(key=lambda level: level == named[0])
    else:
        raise InputError(f"`positive` cannot be {positive!r}. Column {column!r} holds {listing(levels)}.")
    values = np.array([levels.index(cell) if cell else np.nan for cell in cells], dtype=float)
    return Sex(column, (levels[0], levels[1]), values, positive is not None or any(meanings.values()))


def _same(first: str, second: str) -> bool:
    return (
        float(first) == float(second)
        if is_number(first) and is_number(second)
        else fold(first) == fold(second)
    )


@dataclass(frozen=True)
class Heights:
    recorded: np.ndarray
    deviations: np.ndarray  # from the median of the subject's sex, in robust standard deviations
    impossible: np.ndarray

    @property
    def suspect(self) -> np.ndarray:
        return self.impossible | (abs(self.deviations) > UNUSUAL_DEVIATIONS)

    @property
    def usable(self) -> np.ndarray:
        return np.where(self.impossible, np.nan, self.recorded)


def read_heights(table: Table, column: str, sex: np.ndarray) -> Heights:
    """Read the column of heights, which may be in any one unit. Raise InputError for a mix of units."""
    values = table.numbers(column, check_codes=False)  # Codes are left out below, as impossible heights.
    known = ~np.isnan(values)
    if len(np.unique(values[known])) < 2:
        raise InputError(
            f"{table.source}: column {column!r} is empty or constant. Give `height` another column."
        )
    deviations = values.copy()
    for level in np.unique(sex[known]):
        deviations[sex == level] -= np.nanmedian(values[sex == level])
    spread = 1.4826 * np.nanmedian(abs(deviations)) or np.nanstd(deviations) or 1
    is_code = np.isin(values, [] if NO_CODES in table.missing else suspected_codes(values))
    return Heights(values, deviations / spread, is_code | _impossible(table, column, values))


def _impossible(table: Table, column: str, values: np.ndarray) -> np.ndarray:
    """Mark the heights that a wide gap separates from most other heights.

    No height is marked if the heights are centred or standardised.
    """
    if 4 * (values <= 0).sum() > (values > 0).sum():
        return np.zeros(len(values), bool)
    ordered = np.sort(values[values > 0])
    usual = max(np.split(ordered, np.flatnonzero(ordered[1:] > _GAP * ordered[:-1]) + 1), key=len)
    apart = (values < usual[0]) | (values > usual[-1])
    if not (unit := _unit(np.median(usual))):
        return np.zeros(len(values), bool)
    mixed = sorted(
        (row, value)
        for row, value, odd in zip(table.rows, values, apart, strict=True)
        if odd and _unit(value) not in ("", unit) and value != _NO_ANSWER
    )
    if mixed:
        places = listing((f"row {row} holds {value:g} ({_unit(value)}?)" for row, value in mixed), 12)
        raise InputError(
            f"{table.source}: column {column!r} seems to mix units. Most heights look like {unit}, but "
            f"{places}. "
            "Give them all in one unit."
        )
    return apart


def _unit(height: float) -> str:
    return next((name for name, (low, high) in _UNITS.items() if low <= height < high), "")
