"""The values and classes of traits, read from a table by a list such as `16pf,iq:75,age`."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, fold, is_number
from featurex.stats.families import count_units, families_among

if TYPE_CHECKING:
    from featurex.analyses.circumstances import Circumstances

FEWEST_SUBJECTS, SMALLEST_CLASS = 10, 5
STEN_CUT = 5.5
BY_CONSTRUCTION = "This trait was made from the faces’ shape, so the faces predict it by construction."
# fmt: off
FACTORS = {
    "A": ("warmth",), "B": ("reasoning",), "C": ("emotional stability", "stability"), "E": ("dominance",),
    "F": ("liveliness",), "G": ("rule consciousness",), "H": ("social boldness",), "I": ("sensitivity",),
    "L": ("vigilance",), "M": ("abstractedness",), "N": ("privateness",), "O": ("apprehension",),
    "Q1": ("openness to change", "openness"), "Q2": ("self reliance",), "Q3": ("perfectionism",),
    "Q4": ("tension",),
}
# Each second-order factor is (constant + Σ weight × sten) / 10.
SECOND_ORDER = {
    "adaptation_anxiety": (38, {"L": 2, "O": 3, "Q4": 4, "C": -2, "H": -2, "Q3": -2}),
    "introversion_extroversion": (-11, {"A": 2, "E": 3, "F": 4, "H": 5, "Q2": -2}),
    "impetuous_undisturbed": (77, {"C": 2, "E": 2, "F": 2, "N": 2, "A": -4, "I": -6, "M": -2}),
    "cowardice_resolution": (0, {"E": 4, "M": 3, "Q1": 4, "Q2": 4, "A": -3, "G": -2}),
}
# fmt: on
_SIXTEEN_PF = re.compile(r"16 ?pf|factor|\bsten\b")
_OTHER_SPELLINGS = {
    "introversion_extroversion": ("introversion extraversion",),
    "impetuous_undisturbed": ("impetuous action undisturbed intellect",),
}


@dataclass(frozen=True)
class Trait:
    """A trait with one value for each subject, and NaN where the value is missing.

    The high class is the subjects above `cut`, or above the median if `cut` is None.
    """

    name: str
    values: np.ndarray
    cut: float | None = None
    levels: tuple[str, ...] = ()  # the low and the high class of a two-valued trait
    inventory: str = ""  # such as 16pf, whose traits share each learner's number of dimensions
    columns: tuple[str, ...] = ()
    computed_from: tuple[str, ...] = ()  # other traits
    from_shape: bool = False  # whether it was made from the faces, which then predict it by construction
    fault: str = ""  # why its values cannot be used, in words that can be shared
    detail: str = ""  # the faulty cells, which may name people
    families: np.ndarray | None = None  # (subjects,) numbers, equal for subjects who are not independent
    circumstances: "Circumstances | None" = None  # the circumstances that its findings are checked against

    def take(self, subjects: np.ndarray, families: np.ndarray | None = None) -> "Trait":
        """Return the trait for some of the subjects, who are in these `families`."""
        circumstances = self.circumstances and self.circumstances.take(subjects)
        return replace(self, values=self.values[subjects], families=families, circumstances=circumstances)

    def rng(self, seed: int) -> np.random.Generator:
        """Return this trait's own random generator, so that its test does not depend on the other traits."""
        return np.random.default_rng([seed, zlib.crc32(self.name.casefold().encode())])

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def known_families(self) -> np.ndarray | None:
        return families_among(self.families, self.known)

    @property
    def threshold(self) -> float:
        if self.cut is not None:
            return self.cut
        median = np.nanmedian(self.values)
        # If most subjects have the top value, nobody is above the median. Those subjects are then the high class.
        below = self.values[self.values < median]
        return float(below.max() if len(below) and median == np.nanmax(self.values) else median)

    @property
    def classes(self) -> np.ndarray:
        return np.where(self.known, self.values > self.threshold, np.nan)

    @property
    def high_class(self) -> str:
        return self.levels[1] if self.levels else f"above {self.threshold:.4g}"

    @property
    def derivation(self) -> str:
        """A sentence that names the traits from which this one was computed, or an empty string."""
        parts = listing(self.computed_from)
        return f"{self.name} was computed from {parts}, so it shares their effects." if parts else ""

    def problem(self, as_classes: bool = False) -> str:
        """Return the reason why this trait cannot be analysed, or an empty string."""
        values = self.values[self.known]
        if self.fault:
            return self.fault
        if len(values) < FEWEST_SUBJECTS:
            return f"Only {counted(len(values), 'subject')} with a value; {FEWEST_SUBJECTS} are needed."
        if (units := count_units(self.known, self.families)) < FEWEST_SUBJECTS:
            return (
                f"The {len(values)} subjects with a value count as only {units} independent people or families; "
                f"{FEWEST_SUBJECTS} are needed."
            )
        if np.ptp(values) == 0:
            return "The trait is constant: every subject has the same value."
        high = values > self.threshold
        families = self.known_families
        smaller = min(count_units(high, families), count_units(~high, families))
        if (as_classes or self.levels) and smaller < SMALLEST_CLASS:
            unrelated = "" if families is None else " independent people or families"
            return (
                f"A class is too small to cross-validate: {high.sum()} of {len(values)} subjects are "
                f"{self.high_class}, and each class needs {SMALLEST_CLASS}{unrelated}."
            )
        return ""


def read_traits(table: Table, names: Sequence[str]) -> list[Trait]:
    """Read the named traits from a table.

    An unknown column raises InputError. Unusable values only set that trait's `fault`, so that the other traits can
    run.
    """
    traits: dict[str, Trait] = {}
    for name in dict.fromkeys(names):
        named = _sixteen_factors(table) if name.casefold() == "16pf" else [_named(table, name)]
        for trait in named:
            if trait.name not in traits:
                traits[trait.name] = trait
            elif trait.cut != traits[trait.name].cut:
                label = f"{trait.name}:{'median' if trait.cut is None else f'{trait.cut:g}'}"
                traits[label] = replace(trait, name=label)
    if not traits:
        raise InputError(f"`traits` is empty. Give it some of: {listing(table.columns, 40)}.")
    return list(traits.values())


def _named(table: Table, name: str) -> Trait:
    stem, _, cut = name.rpartition(":")
    if stem and not table.find(name):
        if not is_number(cut.strip()):
            raise InputError(f"The cut in `traits` {name!r} is not a number. Write it like {stem}:75.")
        return _numeric(table, table.require(stem, "traits"), float(cut))
    column = table.require(name, "traits")
    cells = table.levels(column)
    levels = sorted(
        set(cells) - {""}, key=lambda cell: (float(cell), "") if is_number(cell) else (0, cell.casefold())
    )
    if len(levels) == 2 and is_number(levels[0]) == is_number(levels[1]):
        values = np.array([levels.index(cell) if cell else np.nan for cell in cells], dtype=float)
        return Trait(column, values, 0.5, tuple(levels), columns=(column,))
    if (
        levels
        and not table.is_labelled(column)
        and not any(is_number(level.replace(",", ".")) for level in levels)
    ):
        fault = f"The column needs numbers or two categories, but has {len(levels)}."
        return _faulty(table, column, fault, f"The categories are: {listing(levels, 5)}.")
    return _numeric(table, column, None)


def _numeric(table: Table, column: str, cut: float | None) -> Trait:
    table = table.about(column)
    try:
        return Trait(column, table.numbers(column), cut, columns=(column,))
    except InputError as error:
        rows = [
            row
            for row, cell in zip(table.rows, table.values(column), strict=True)
            if cell and not is_number(cell)
        ]
        if not rows:  # Codes for missing values name nobody, so the whole message can be shared.
            return _faulty(table, column, str(error))
        return _faulty(
            table, column, f"The column needs numbers, but has text in row {listing(rows, 4)}.", str(error)
        )


def _faulty(table: Table, column: str, fault: str, detail: str = "") -> Trait:
    return Trait(column, np.full(len(table.rows), np.nan), columns=(column,), fault=fault, detail=detail)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _SIXTEEN_PF.sub("", fold(name)))


def _factor_columns(table: Table) -> dict[str, str]:
    """Find each 16PF factor's column. Other questionnaires also have an A and an openness, so none is guessed."""
    found = {}
    for letter, names in FACTORS.items():
        both = [letter + name for name in names] + [name + letter for name in names]
        spellings = (
            {_plain(name): "name" for name in names}
            | {_plain(letter): "letter"}
            | dict.fromkeys(map(_plain, both), "both")
        )
        kinds = {column: spellings[_plain(column)] for column in table.columns if _plain(column) in spellings}
        marked = {
            column: kind
            for column, kind in kinds.items()
            if kind == "both" or _SIXTEEN_PF.search(fold(column))
        }
        found[letter] = marked or kinds
    if absent := [f"{letter} ({FACTORS[letter][0]})" for letter, columns in found.items() if not columns]:
        raise InputError(
            f"`traits` 16pf needs a column for each factor, and {table.source} has none for "
            f"{listing(absent, 16)}. Name the columns by letter or by name."
        )
    complete = [
        kind for kind in ("letter", "name") if all(kind in kinds.values() for kinds in found.values())
    ]
    columns = {}
    for letter, kinds in found.items():
        candidates = [column for column, kind in kinds.items() if len(complete) != 1 or kind in complete]
        if len(candidates) > 1:
            raise InputError(
                f"{table.source}: {listing(candidates)} could each be the 16PF's {letter}. Rename all but "
                "one."
            )
        columns[letter] = candidates[0]
    return columns


def _sixteen_factors(table: Table) -> list[Trait]:
    stens = {letter: _sten(table, column) for letter, column in _factor_columns(table).items()}
    traits = list(stens.values())
    for name, (constant, weights) in SECOND_ORDER.items():
        spellings = {_plain(each) for each in (name, *_OTHER_SPELLINGS.get(name, ()))}
        if column := next((column for column in table.columns if _plain(column) in spellings), None):
            traits.append(_numeric(table, column, STEN_CUT))
            continue
        values = (
            constant + np.sum([weight * stens[letter].values for letter, weight in weights.items()], axis=0)
        ) / 10
        broken = [stens[letter].name for letter in weights if stens[letter].fault]
        fault = f"This trait is computed from {listing(broken)}, which cannot be used." if broken else ""
        parts = tuple(stens[letter].name for letter in weights)
        traits.append(Trait(name, values, STEN_CUT, computed_from=parts, fault=fault))
    return [replace(trait, inventory="16pf") for trait in traits]


def _sten(table: Table, column: str) -> Trait:
    trait = _numeric(table, column, STEN_CUT)
    outside = [
        f"row {row} holds {value:g}"
        for row, value in zip(table.about(column).rows, trait.values, strict=True)
        if abs(value - STEN_CUT) > 4.5
    ]
    if outside:
        return _faulty(
            table,
            column,
            f"Stens run from 1 to 10, but in column {column!r} {listing(outside, 4)}.",
        )
    return trait
