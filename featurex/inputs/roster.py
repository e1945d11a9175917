"""Rosters, the tables such as photos.csv that give each input's subject and status."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from featurex.errors import counted
from featurex.inputs.assessment import Assessment
from featurex.inputs.kind import Kind
from featurex.inputs.subjects.matching import row_digest
from featurex.store.decisions import Decisions
from featurex.store.index import Entry, Index
from featurex.store.state import Collection

Row = dict[str, Any]
_LEADING = ("id", "subject", "file", "status", "reason", "used", "review", "copy_of", "severity")
KEPT_OUT = ("excluded", "undecided")  # the values of `review` that keep an input out
_UNDECIDED = (
    "This file has the name or the look of an input that you excluded, but its content is different. It "
    "stays out until you exclude it or let it in."
)


def is_usable(row: Row, parts: Iterable[str] | None = None) -> bool:
    """Tell whether an analysis of these parts of the face can use an input. None means the whole face."""
    if parts is None or row["status"] == "failed" or row["copy_of"] or row.get("withheld"):
        return row["used"]
    return set(parts).isdisjoint(row.get("hidden", "").split())


@dataclass
class _Input:
    entry: Entry
    subject: str
    assessment: Assessment
    review: str = ""  # excluded, undecided or accepted
    original: "_Input | None" = None  # among its copies and itself, the one that is used

    @property
    def merit(self) -> tuple[float, ...]:
        """The rank among copies. Copies tend to have a longer name, and fewer bytes if they were compressed again."""
        size = round(math.log(self.entry.stats[0] or 1, 1.25)) if self.entry.stats else 0
        return *self.assessment.merit, size, -len(self.entry.id)

    def row(self) -> Row:
        found, is_copy = self.assessment, self.original is not None and self.original is not self
        reasons = [] if self.review == "accepted" and not found.fails else found.reasons
        if self.review == "excluded":
            reasons = ["It was excluded by the user.", *reasons]
        elif self.review == "undecided":
            reasons = [_UNDECIDED, *reasons]
        elif self.original is self:
            reasons = ["The study holds a duplicate of this file; analyses use this copy.", *reasons]
        elif self.original:
            reasons = [
                f"It is a duplicate of {self.original.entry.id}, which analyses use instead.",
                *reasons,
            ]
        failed = found.fails or self.review in KEPT_OUT
        hidden = [] if self.review == "accepted" else found.hidden
        withheld = found.withheld and self.review != "accepted"
        return found.columns | {
            "id": self.entry.id,
            "subject": self.subject,
            "file": self.entry.file,
            "status": "failed" if failed else "flagged" if reasons else "ok",
            "reason": " ".join(reasons),
            "used": not (failed or is_copy or hidden or withheld),
            "withheld": withheld,
            "hidden": " ".join(hidden),
            "review": self.review,
            "copy_of": self.original.entry.id if self.original and is_copy else None,
            "severity": max(found.severity, 1.0) if reasons else min(found.severity, 1.0),
        }


@dataclass(frozen=True)
class Roster:
    kind: Kind
    rows: list[Row]  # one for each entry of the index

    @classmethod
    def assess(
        cls,
        kind: Kind,
        index: Index,
        collection: Collection,
        owners: Sequence[str],
        listed: Container[str],
        decisions: Decisions,
    ) -> "Roster":
        """Make the roster of one kind of input, and extend exclusions to the copies that are found.

        `listed` holds the subjects who have a row in a table.
        """
        assessments = iter(kind.assess(index, collection) if index.made else [])
        inputs = [
            _Input(e, owner, Assessment(reasons=[e.failure], fails=True) if e.failure else next(assessments))
            for e, owner in zip(index.entries, owners, strict=True)
        ]
        sets = _copies([each for each in inputs if not each.entry.failure])
        _extend_exclusions(decisions, sets)
        by_name, undecided = decisions.of_subjects(owners), decisions.undecided_digests
        theirs = {
            each.entry.id for copies in sets if any(c.subject in by_name for c in copies) for each in copies
        }
        for each, exclusions in zip(inputs, decisions.covering(index.entries), strict=True):
            if each.entry.has_any(undecided) and not exclusions:
                each.review = "undecided"
            elif exclusions or each.entry.id in theirs:
                each.review = "excluded"
            elif decisions.is_accepted(each.entry, index.points_of(each.entry)):
                each.review = "accepted"
        for copies in sets:
            _fail_name_clashes(copies)
            _choose([each for each in copies if not each.assessment.fails], listed)
        return cls(kind, [each.row() for each in inputs])

    @property
    def columns(self) -> dict[str, list[Any]]:
        return {name: [row.get(name) for row in self.rows] for name in (*_LEADING, *self.kind.columns)}

    @property
    def worst_first(self) -> list[Row]:
        """The rows, with failures first and then by severity. Inputs that the user has decided on come last."""
        return sorted(
            self.rows,
            key=lambda row: (
                row["review"] in ("excluded", "accepted"),
                row["status"] != "failed",
                -row["severity"],
            ),
        )

    @property
    def summary(self) -> str:
        statuses = Counter("excluded" if row["review"] == "excluded" else row["status"] for row in self.rows)
        named = ["ok", "flagged", "failed", *statuses.keys() & {"excluded"}]
        counts = ", ".join(f"{statuses[status]:,} {status}" for status in named)
        used = [row["subject"] for row in self.rows if row["used"]]
        partly = sum(is_usable(row, ()) for row in self.rows) - len(used)
        hidden = f" They leave out {partly:,} with a hidden or cut-off part: see `featurex accept`." * bool(
            partly
        )
        if withheld := sum(row["withheld"] and not row["review"] for row in self.rows):
            hidden += f" They leave out {withheld:,} whose points do not fit the face: see `featurex review`."
        copies = sum(bool(row["copy_of"]) for row in self.rows)
        unused = f" They leave out {counted(copies, 'duplicate')}." if copies else ""
        return (
            f"{counted(len(self.rows), self.kind.noun)}: {counts}. "
            f"Analyses can use {len(used):,} of them, which show {counted(len(set(used)), 'subject')}.{unused}{hidden}"
        )


def _copies(inputs: Sequence[_Input]) -> list[list[_Input]]:
    """Group the inputs into sets of copies. Most sets have one member."""
    first_with: dict[str, int] = {}
    sets: dict[int, list[_Input]] = {}
    heads: list[int] = []
    for row, each in enumerate(inputs):
        same = min(first_with.setdefault(digest, row) for digest in each.entry.digests)
        earlier = same if each.assessment.copy_of is None else each.assessment.copy_of
        heads.append(row if earlier == row else heads[earlier])
        sets.setdefault(heads[row], []).append(each)
    return list(sets.values())


def _extend_exclusions(decisions: Decisions, sets: Sequence[Sequence[_Input]]) -> None:
    """Extend each exclusion to the copies of its input, unless the user excluded one copy alone."""
    pairs = [(copies, each) for copies in sets if len(copies) > 1 for each in copies]
    for (copies, each), found in zip(
        pairs, decisions.covering([each.entry for _, each in pairs]), strict=True
    ):
        for exclusion in (exclusion for exclusion in found if not exclusion.original):
            exclusion.extend([digest for copy in copies for digest in copy.entry.digests])
            if exclusion.of_subject and exclusion.spelling(each.subject) == exclusion.name:
                others = {row_digest(copy.subject) for copy in copies if copy.subject != each.subject}
                exclusion.other_rows = sorted({*exclusion.other_rows, *others})


def _fail_name_clashes(copies: Sequence[_Input]) -> None:
    """Fail a file if another source has a different file of the same name, since it may show another person."""
    ids = {each.entry.id for each in copies}
    for each in copies:
        if each.entry.namesake and each.entry.namesake not in ids:
            reason = (
                f"Another of the study's folders has a different {each.entry.namesake}. Rename one of them."
            )
            each.assessment.check(2, reason, fails=True)


def _choose(copies: Sequence[_Input], listed: Container[str]) -> None:
    """Pick the copy that analyses use."""
    usable = [each for each in copies if each.review not in KEPT_OUT]
    if len(copies) < 2 or not usable:
        return
    best = max(usable, key=lambda each: each.merit)
    # The camera's file may be the better one, while only the small copy was named after its subject.
    best.subject = min(copies, key=lambda each: (each.subject not in listed, each is not best)).subject
    for each in usable if len(usable) > 1 else ():
        each.original = best


def missing_row(entry: Entry, subject: str) -> Row:
    """Return the row of an input whose file is gone."""
    reason = "Its file is gone. Its record stays in the study, and is used again if the file comes back."
    row = {"id": entry.id, "subject": subject, "file": entry.file, "status": "missing", "reason": reason}
    return row | {"used": False, "review": "", "copy_of": None}
