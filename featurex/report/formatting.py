"""The formatting of numbers and standard phrases as a manuscript prints them. A missing number is a dash."""

import math
from collections.abc import Sequence

from featurex.errors import listing
from featurex.stats.large import MOST_ROWS, PRINCIPAL
from featurex.stats.tall import SKETCH_COLUMNS

MISSING = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def fixed(value: float, digits: int = 2) -> str:
    return MISSING if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def interval(low: float, high: float) -> str:
    """Format an interval with "to" between its ends, since either end may be negative."""
    return MISSING if math.isnan(low) else f"{fixed(low)} to {fixed(high)}"


def percent(value: float, digits: int = 1) -> str:
    """Format a fraction as a percentage, without the % sign."""
    return fixed(100 * value, digits)


def significant(value: float) -> str:
    """Format a number with at least three significant digits and no exponent."""
    if not value or not math.isfinite(value):
        return fixed(value, 0)
    return fixed(value, max(0, 2 - math.floor(math.log10(abs(value)))))


def probability(value: float) -> str:
    if 0 < value < 0.00005:
        digit, exponent = f"{value:.0e}".split("e")
        return f"{digit} × 10{str(int(exponent)).translate(_RAISED)}"
    return fixed(value, 4 if value < 0.01 else 3)


def p_is(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {probability(p)}"


def with_and(words: Sequence[str], conjunction: str = "and") -> str:
    """Join words as in `a, b and c`."""
    return f" {conjunction} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def reduction(groups: Sequence[str]) -> str:
    """Return the methods' sentence on the groups whose shape space was reduced."""
    return (
        f"With over {MOST_ROWS:,} subjects ({listing(groups, 50)}), the shapes were first reduced to "
        f"{PRINCIPAL} randomised principal components and a {SKETCH_COLUMNS}-column random sketch of the "
        "rest."
    )
