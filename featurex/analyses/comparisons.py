"""One variable of a condition, compared with what the user typed."""

import operator
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featurex.analyses.conditions import Comparison, Term
from featurex.errors import InputError, did_you_mean, listing
from featurex.formats.tables import MISSING, Table, fold
from featurex.formats.tables.sexes import sexes
from featurex.inputs.subjects.matching import loose

# The three outcomes of a condition. `and` is then the minimum, `or` the maximum, and `not` is one minus.
FALSE, UNKNOWN, TRUE = 0.0, 0.5, 1.0
# This word replaces an erased subject's name in a stored condition, and matches nobody.
ERASED = "(erased)"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ANSWERS = dict.fromkeys(("1", "yes", "y", "true"), "yes") | dict.fromkeys(("0", "no", "n", "false"), "no")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Column:
    """A variable with one value for each input."""

    name: str
    table: Table
    # Whether the user typed the values, so that a number such as -99 may be a code for a missing value.
    is_typed: bool = False
    other_levels: Collection[str] = ()  # levels that are possible, although no input has them
    # If the variable names subjects or inputs: one or more lists, each with a name for each input.
    names: Sequence[Sequence[str]] = ()

    @cached_property
    def is_numeric(self) -> bool:
        return self.table.is_numeric(self.name)

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.table.numbers(self.name, check_codes=self.is_typed and not self.names)

    @cached_property
    def levels(self) -> list[str]:
        return self.table.levels(self.name)

    @cached_property
    def is_missing(self) -> np.ndarray:
        return np.array([not (cell or self.names) for cell in self.table.values(self.name)], bool)

    def outcomes(self, comparison: Comparison, other: "Column | None" = None) -> np.ndarray:
        """Return TRUE, FALSE or UNKNOWN for each input. `other` is the variable to compare with, if there is one."""
        if comparison.operator == "missing":
            return np.where(self.is_missing, TRUE, FALSE)
        unknown = self.is_missing | other.is_missing if other else self.is_missing
        if comparison.operator == "true":
            met = self._is_yes()
        elif comparison.operator != "in":
            met = self._is_in_order(comparison, other)
        elif other:
            met = self._equals(other)
        else:
            met = np.zeros(len(unknown), bool)
            for value in comparison.values:
                met |= self._checked_matches(value, comparison.is_absolute)
            if any(map(self.means_missing, comparison.values)):
                return np.where(met, TRUE, FALSE)
        return np.where(unknown, UNKNOWN, np.where(met, TRUE, FALSE))

    def matches(self, value: Term, is_absolute: bool = False) -> np.ndarray:
        """Return a mask of the inputs that have this value."""
        if self.names:
            exact = (self._names == value.text).any(axis=0)
            return exact if exact.any() else (self._loose_names == loose(value.text)).any(axis=0)
        if is_absolute or (self.is_numeric and value.number is not None):
            return self._quantities(is_absolute) == self._number(value)
        wanted, distinct = _plain(value.text), self._distinct[0].tolist()
        same = _ANSWERS if self.holds_answers else sexes({*distinct, wanted})
        found = [bool(level) and same.get(level, level) == same.get(wanted, wanted) for level in distinct]
        return np.array(found, bool)[self._distinct[1]]

    def knows(self, value: Term) -> bool:
        """Tell whether a value is one that this variable has, or is known to be able to have."""
        if self.matches(value).any() or loose(value.text) in self._other_levels:
            return True
        return self.holds_answers and _plain(value.text) in _ANSWERS

    def means_missing(self, value: Term) -> bool:
        """Tell whether a value is a word such as `NA` or `missing`, and not a level that is spelt so."""
        return value.text.lower() in {*MISSING, "missing", "none", "empty"} and not self.matches(value).any()

    @cached_property
    def holds_answers(self) -> bool:
        """Whether the variable's values are yes and no, in any spelling."""
        return not self.names and set(self._distinct[0].tolist()) - {""} <= _ANSWERS.keys()

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(list(map(_plain, self.levels)), return_inverse=True)

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array(self.names)

    @cached_property
    def _loose_names(self) -> np.ndarray:
        return np.array([list(map(loose, each)) for each in self.names])

    @cached_property
    def _other_levels(self) -> set[str]:
        return set(map(loose, self.other_levels))

    def _checked_matches(self, value: Term, is_absolute: bool) -> np.ndarray:
        """Return a mask of the inputs that have this value.

        A level that nobody has is refused, since it is probably a typing error that `!=` would hide.
        """
        if value.text == ERASED:
            return np.zeros(len(self.is_missing), bool)
        is_number = self.is_numeric and value.number is not None and not self.names
        if is_number or is_absolute or self.knows(value):
            return self.matches(value, is_absolute)
        if self.means_missing(value):
            return self.is_missing
        if self.is_numeric and not (self.names or self.holds_answers or self.table.is_labelled(self.name)):
            self._number(value)
        known = sorted({*self.levels, *self.other_levels} - {""})
        guess = did_you_mean(fold(value.text), {fold(level): level for level in known})
        raise InputError(
            f"`where` names {value.text!r}, but {self.name} has no such value.{guess} Its values are: "
            f"{listing(known, 20)}."
        )

    def _is_yes(self) -> np.ndarray:
        if not self.holds_answers:
            example = next(filter(None, self.levels), "1")
            raise InputError(
                f"`where` names {self.name} alone, but its values are not yes and no. Compare it with a value, "
                f"as in: {self.name} {'>=' if self.is_numeric else '=='} {example}."
            )
        return self.matches(Term("yes", (0, 0)))

    def _is_in_order(self, comparison: Comparison, other: "Column | None") -> np.ndarray:
        compare, value = _ORDERS[comparison.operator], comparison.values[0]
        if _DATE.fullmatch(value.text) and all(_DATE.match(level) for level in self.levels if level):
            return np.array([compare(level[: len(value.text)], value.text) for level in self.levels], bool)
        quantities = self._quantities(comparison.is_absolute)
        return compare(quantities, other._quantities(False) if other else self._number(value))

    def _equals(self, other: "Column") -> np.ndarray:
        if self.is_numeric and other.is_numeric:
            return self.numbers == other.numbers
        pairs = zip(self.levels, other.levels, strict=True)
        return np.array([_plain(own) == _plain(theirs) for own, theirs in pairs], bool)

    def _quantities(self, is_absolute: bool) -> np.ndarray:
        if not (self.is_numeric or self.is_missing.all()):
            levels = sorted(set(self.levels) - {""})
            raise InputError(
                f"`where` treats {self.name} as a number, but it holds categories: {listing(levels)}. Use ==, != "
                "or 'in'. Dates have an order only if they are written like 2025-12-31."
            )
        return abs(self.numbers) if is_absolute else self.numbers

    def _number(self, value: Term) -> float:
        if value.number is None:
            raise InputError(
                f"`where` compares {self.name}, which holds numbers, with {value.text!r}. Give a plain number such "
                "as 1.5, with no unit or arithmetic, and join comparisons with 'and' or 'or'."
            )
        return value.number


def _plain(level: str) -> str:
    return fold(level).removesuffix(".")
