"""The report on attrition: how many faces an analysis left out, why, and whether they differ from the rest.

This is worked out whenever a section is shown, and is not stored. A new photo with no face, or a corrected value
of a subject who was left out, then changes these sentences and outdates no result.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from featurex.analyses.aliases import Aliases
from featurex.analyses.choice import Choice
from featurex.analyses.comparisons import FALSE, TRUE
from featurex.analyses.standardising import TOO_TURNED, are_too_turned
from featurex.analyses.variables import Variables, study_table
from featurex.errors import InputError, counted
from featurex.formats.tables import Table
from featurex.inputs.places import folder_names
from featurex.inputs.roster import KEPT_OUT, Row, is_usable
from featurex.inputs.snapshot import Snapshot
from featurex.report.formatting import p_is, with_and
from featurex.stats.attrition import DRAWS, category_test, holm, rank_test
from featurex.stats.fdr import LEVEL
from featurex.store.documents import json_digest
from featurex.store.index import Entry
from featurex.tracking.results import ResultTracker

# The key of a stored section that says which parts and variables its analysis used.
DESIGN = "design"
# With fewer subjects than FEWEST_COMPARED, a comparison would describe a person. A level with fewer subjects than
# FEWEST_IN_LEVEL is pooled with the other rare levels, and is never named.
FEWEST_COMPARED, FEWEST_IN_LEVEL = 3, 5
_FEW = 10  # with fewer subjects than this, only a large difference can be detected


@dataclass(frozen=True)
class _Losses:
    """The number of each subject's inputs that an analysis could have used, and the number that it left out."""

    subjects: np.ndarray
    inputs: np.ndarray
    lost: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.lost / self.inputs

    @property
    def can_be_compared(self) -> bool:
        return bool(min((self.lost > 0).sum(), (self.lost < self.inputs).sum()) >= FEWEST_COMPARED)

    def take(self, mask: np.ndarray) -> "_Losses":
        return _Losses(self.subjects[mask], self.inputs[mask], self.lost[mask])

    def rate(self) -> str:
        return f"{self.lost.sum():,} of {self.inputs.sum():,} ({self.lost.sum() / self.inputs.sum():.0%})"


@dataclass(frozen=True)
class _Difference:
    name: str
    p: float
    description: str


def with_attrition(section: dict[str, Any], tracker: ResultTracker, result: str) -> dict[str, Any]:
    """Return a result's stored section, with the sentences on the inputs that it left out."""
    if not (design := section.get(DESIGN)):
        return section
    section = dict(section)
    for kind, parts in design["parts"].items():
        noun = tracker.snapshot.rosters[kind].kind.noun
        reasons, losses = _losses(
            tracker, result, kind, parts, bool(design.get("standardised")) and kind == "photos"
        )
        if not reasons:
            section["methods"] += f" No {noun} was left out by a check or by the user."
            continue
        count = _count(reasons, losses, noun)
        if tracker.snapshot.folder.state.runs[result].settings.get("where"):
            count += f" These counts include any unusable {noun} that the condition could not judge."
        found = _differences(tracker.snapshot, kind, losses, design["groups"], design["variables"])
        verdict, differ = _verdict(found, losses, bool(design["variables"]))
        section["methods"] += f" {count} {verdict}" + _test_methods(len(found)) * bool(found)
        place = "findings" if differ else "notes"
        section[place] = [*section[place], f"{count} {verdict}"]
        if differ:
            warning = (
                f"The sample may be biased: the {counted(reasons.total(), noun)} that were left out differ from "
                f"the rest in {with_and(differ)}."
            )
            section["headlines"] = [*(section["headlines"] or section["findings"][:-1][:2]), warning]
    return section


def attrition_digest(snapshot: Snapshot) -> str:
    """Return a checksum that changes with the table's values for the subjects who have an unused input."""
    subjects = {row["subject"] for each in snapshot.rosters.values() for row in each.rows if not row["used"]}
    table = snapshot.joined.table_of(sorted(subjects), "subjects") if snapshot.joined.table else None
    return json_digest(table and (table.columns, table.labels, table.missing))


def _losses(
    tracker: ResultTracker, result: str, kind: str, parts: Sequence[str] | None, is_standardised: bool
) -> tuple[Counter[str], _Losses]:
    """Count the inputs that were left out, apart from duplicates and inputs that the condition did not choose."""
    snapshot = tracker.snapshot
    rows, settings = snapshot.rosters[kind].rows, snapshot.folder.state.runs[result].settings
    usable = np.array([is_usable(row, parts) for row in rows])
    too_turned = usable & are_too_turned(rows) & is_standardised
    usable &= ~too_turned
    counts = np.array([not row["copy_of"] for row in rows])
    if settings.get("where") and (counts & ~usable).any():
        with suppress(InputError):  # An unused subject's row may have gained a typing error.
            choice = Choice(Variables.of_result(tracker, settings, result), settings["where"])
            counts &= np.where(usable, choice.outcomes(kind) == TRUE, choice.outcomes(kind) != FALSE)
    entries = {entry.id: entry for entry in snapshot.indexes[kind].entries}
    lost = [rows[place] for place in np.flatnonzero(counts & ~usable & ~too_turned)]
    subjects, owners = np.unique(np.array([row["subject"] for row in rows])[counts], return_inverse=True)
    losses = _Losses(subjects, np.bincount(owners), np.bincount(owners, ~usable[counts]).astype(int))
    reasons = Counter(_reason(row, entries[row["id"]]) for row in lost)
    return reasons + Counter({f"in which {TOO_TURNED}": int((counts & too_turned).sum())}), losses


def _reason(row: Row, entry: Entry) -> str:
    """Return a general reason why an input was left out. The input's own reason may contain a file's name."""
    if row["review"] in KEPT_OUT:
        return "excluded by the user"
    if entry.failure:
        if "profile" in entry.failure and "colour" not in entry.failure:
            return "seen in profile"
        return "with no face found" if entry.failure.startswith("No face") else "that could not be processed"
    if row["status"] == "failed":
        return "that failed a check"
    return "with a hidden or cut-off part" if row.get("hidden") else "with doubtful landmarks"


def _count(reasons: Counter[str], losses: _Losses, noun: str) -> str:
    lost, wholly = reasons.total(), int((losses.lost == losses.inputs).sum())
    why = with_and([f"{count:,} {reason}" for reason, count in reasons.most_common()])
    sentence = (
        f"Of {counted(int(losses.inputs.sum()), noun)}, {lost:,} ({lost / losses.inputs.sum():.1%}) "
        f"{'was' if lost == 1 else 'were'} left out: {why}."
    )
    if losses.inputs.max() == 1 or not wholly:
        return sentence
    return (
        f"{sentence} That left {wholly:,} of the {counted(len(losses.subjects), 'subject')} with no {noun}."
    )


def _differences(
    snapshot: Snapshot, kind: str, losses: _Losses, groups: Sequence[str], names: Sequence[str]
) -> list[_Difference]:
    """Test each variable whose values are known without a usable face: a column of a table, or the folder."""
    found: list[_Difference] = []
    aliases, noun = Aliases(snapshot.ids), snapshot.rosters[kind].kind.noun
    for name in names if losses.can_be_compared else ():
        if (table := _table(snapshot, kind, name, losses.subjects.tolist())) is None:
            continue
        with suppress(InputError):
            known = np.array(table.values(name)) != ""
            if not (own := losses.take(known)).can_be_compared:
                continue
            if name in groups or not table.is_numeric(name) or table.is_labelled(name):
                difference = _between_levels(name, np.array(table.levels(name))[known], own, aliases, noun)
            else:
                p, is_higher = rank_test(own.shares, table.numbers(name)[known])
                difference = _Difference(
                    name, p, f"their {name} tends to be {'higher' if is_higher else 'lower'}"
                )
            found += filter(None, [difference])
    return found


def _table(snapshot: Snapshot, kind: str, name: str, subjects: Sequence[str]) -> Table | None:
    if snapshot.joined.table and name in snapshot.joined.table.columns:
        return snapshot.joined.table_of(subjects, "subjects")
    if name != "folder":
        return None
    folders = folder_names(snapshot.indexes[kind].entries, snapshot.folder.state.inputs[kind])
    own = {row["subject"]: folders.get(row["id"], "") for row in snapshot.rosters[kind].rows}
    return study_table({name: [own[subject] for subject in subjects]}, len(subjects))


def _between_levels(
    name: str, cells: np.ndarray, losses: _Losses, aliases: Aliases, noun: str
) -> _Difference | None:
    _, places, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    levels, places = np.unique(np.where(sizes[places] < FEWEST_IN_LEVEL, "", cells), return_inverse=True)
    if len(levels) < 2:
        return None
    p, excess = (
        category_test(losses.shares, places),
        np.bincount(places, losses.shares - losses.shares.mean()),
    )
    worst = int((excess / np.sqrt(np.bincount(places))).argmax())
    level, inside, rest = str(levels[worst]), losses.take(places == worst), losses.take(places != worst)
    can_be_named = level and aliases.of(level) == level and len(rest.subjects) >= FEWEST_IN_LEVEL
    if not can_be_named or (inside.lost > 0).sum() < FEWEST_COMPARED:
        return _Difference(name, p, f"the share that was left out varies with {name}")
    return _Difference(
        name,
        p,
        f"where {name} is {level}, {inside.rate()} {noun}s were left out, against {rest.rate()} of the others",
    )


def _verdict(found: Sequence[_Difference], losses: _Losses, has_variables: bool) -> tuple[str, list[str]]:
    """Return the sentences on what the tests found, and the variables that differ."""
    if not has_variables:
        return (
            "This analysis has no group or trait in which to compare the subjects who were left out with the rest.",
            [],
        )
    if not losses.can_be_compared:
        return "These subjects are too few to compare with the rest.", []
    if not found:
        return (
            "The subjects who were left out lack the values that are needed to compare them with the rest.",
            [],
        )
    adjusted = holm(np.array([each.p for each in found]))
    if differing := [(each, p) for each, p in zip(found, adjusted, strict=True) if p <= LEVEL]:
        details = "; ".join(f"{each.description} (adjusted {p_is(p)})" for each, p in differing)
        return (
            f"The subjects who were left out differ from the rest, so the analysed sample may be biased: {details}.",
            [each.name for each, _ in differing],
        )
    names = with_and([each.name for each in found]) if len(found) <= 6 else f"any of {len(found)} variables"
    caution = " With so few subjects, only a large difference would show." * bool(
        (losses.lost > 0).sum() < _FEW
    )
    least = f"{'smallest adjusted ' * (len(found) > 1)}{p_is(adjusted.min())}"
    return (
        f"The subjects who were left out were not found to differ from the rest in {names} ({least}).{caution}",
        [],
    )


def _test_methods(count: int) -> str:
    correction = f", with Holm’s correction for {count} variables" if count > 1 else ""
    return (
        " That comparison was a permutation test over subjects, of ranks for a continuous variable and of χ² "
        f"for a categorical one, with up to {DRAWS:,} permutations{correction}."
    )
