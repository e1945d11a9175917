"""Recognise missing values: words such as NA, codes that the user declares, and codes that nobody declared."""

import re
from collections.abc import Collection

import numpy as np

# In lower case. Tables and landmark files share them.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", ".", "-", "–", "—", "?"})
# Among the declared codes, it says that every other number is real.
NO_CODES = "nothing"
_CODE = re.compile(r"-?(9+[5-9]|9+\.9+|66+|77+|88+|9)|-[178]|-?1111+")
_FEWEST_OTHERS = 5


def real_levels(cells: Collection[str]) -> set[str]:
    """Return the words of `MISSING` that are real values in this column, such as `NA` beside `EU` and `AS`."""
    words = {cell for cell in cells if cell.lower() in MISSING}
    others = [cell for cell in cells if cell not in words]
    real = set()
    if 2 in map(len, others) and all(re.fullmatch(r"(?!YES)[A-Z]{2,4}", cell) for cell in others):
        real.add("NA")  # beside EU and AS
    if any(cell.istitle() and len(cell) > 1 for cell in others):
        real |= {"Nan", "Na"}  # No program spells a missing value in this way.
    if "+" in others:
        real |= {"-", "–"}
    return real & words


def suspected_codes(values: np.ndarray) -> list[float]:
    """Return the values such as -99 or 999 that lie far from the rest of a column. NaN is ignored."""
    values = values[np.isfinite(values)]
    candidates = [value for value in np.unique(values).tolist() if _CODE.fullmatch(f"{value:.12g}")]
    rest = values[~np.isin(values, candidates)]
    if len(rest) < _FEWEST_OTHERS:
        return []
    median, codes = np.median(rest), []
    # From the inside out, so that a real 88 can bridge the gap to a real 99.
    for value in sorted(candidates, key=lambda value: abs(value - median)):
        if _is_far(value, rest.min(), median, rest.max()):
            codes.append(value)
        else:
            rest = np.array([min(rest.min(), value), max(rest.max(), value)])
    return sorted(codes + _stray_zero(values[~np.isin(values, codes)]))


def _stray_zero(values: np.ndarray) -> list[float]:
    """Return [0] if zero seems to stand for a value that nobody measured, as in a column of heights."""
    rest = np.unique(values[values != 0])
    is_far = len(rest) >= _FEWEST_OTHERS and rest[0] > max(np.ptp(rest), 10)
    return [0.0] if is_far and 0 in values else []


def _is_far(value: float, low: float, median: float, high: float) -> bool:
    span, gap = high - low, max(value - high, low - value)
    if abs(value) < 10 and (span == 0 or gap <= 1):
        return False  # It is a level, as in -1, 0, 1.
    if value < 0 <= low or gap > 5 * span:
        return True
    if low >= 0 and high - median > 2 * (median - low):
        # A long right tail is judged by ratios.
        value, low, high = np.log1p([value, low, high])
        span, gap = high - low, max(value - high, low - value)
    # Codes are seldom chosen between zero and the real values, so a wider gap is needed there.
    return gap > (span if 0 < value < low else span / 2)
