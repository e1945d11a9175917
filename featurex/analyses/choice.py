"""The choice of the inputs of a study that meet a condition."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from featurex.analyses.aliases import Aliases
from featurex.analyses.comparisons import ERASED, FALSE, TRUE, UNKNOWN, Column
from featurex.analyses.conditions import Comparison, Condition, Node, Term
from featurex.analyses.variables import STATUS, Variables, as_cell, study_table
from featurex.errors import InputError, counted
from featurex.formats.tables import Table, fold
from featurex.inputs.roster import Row, is_usable
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.matching import loose

# The columns of photos.csv that a condition can name, although they are not variables.
ROSTER_COLUMNS = ("id", "subject", STATUS)
_STATUSES = ("ok", "flagged", "failed")


class Choice:
    """The inputs that a condition chooses. An input is not chosen if it lacks a value that decides the condition."""

    def __init__(self, variables: Variables, where: str) -> None:
        self.condition, self._variables = Condition.parse(where), variables
        self._snapshot = variables.snapshot
        self._columns: dict[tuple[str, str], Column | None] = {}
        self._outcomes: dict[str, np.ndarray] = {}

    @cached_property
    def names(self) -> list[str]:
        """The variables that the condition reads, in the study's spelling."""
        kind = next(iter(self._snapshot.rosters))
        columns = (column for each in self.condition.comparisons for column in self._compared(each, kind))
        return list(dict.fromkeys(column.name for column in columns if column))

    @cached_property
    def kinds(self) -> list[str]:
        """The kinds of input whose own variables the condition reads. There are none if it is about subjects."""
        rosters, comparisons = self._snapshot.rosters, self.condition.comparisons
        found = {variable.kind for variable in map(self._variables.find, self.names) if variable}
        ids = {value.text for each in comparisons if fold(each.name) == "id" for value in each.values}
        for kind, roster in rosters.items():
            own = {loose(row["id"]) for row in roster.rows} - {loose(row["subject"]) for row in roster.rows}
            if not own.isdisjoint(map(loose, ids)) or (STATUS in self.names and not self._in_table(STATUS)):
                found.add(kind)
        return [kind for kind in rosters if kind in found]

    def outcomes(self, kind: str) -> np.ndarray:
        """Return TRUE, FALSE or UNKNOWN for each row of a kind's roster.

        Under a condition on photos, a scan is chosen if one of its subject's photos is.
        """
        if kind in self._outcomes:
            return self._outcomes[kind]
        if kind in self.kinds or not self.kinds:
            outcomes = self._evaluated(self.condition.tree, kind)
        else:
            best: dict[str, float] = {}
            for row, outcome in zip(self._rows(self.kinds[0]), self.outcomes(self.kinds[0]), strict=True):
                if is_usable(row, ()):
                    best[row["subject"]] = max(outcome, best.get(row["subject"], FALSE))
            outcomes = np.array([best.get(row["subject"], UNKNOWN) for row in self._rows(kind)])
        return self._outcomes.setdefault(kind, outcomes)

    def rows(self, kind: str, outcome: float = TRUE) -> list[Row]:
        """Return the rows of a kind's roster that have an outcome, whether or not they can be used."""
        return [row for row, own in zip(self._rows(kind), self.outcomes(kind), strict=True) if own == outcome]

    @cached_property
    def snapshot(self) -> Snapshot:
        """The study as if only the chosen inputs could be used."""
        rosters = {}
        for kind, roster in self._snapshot.rosters.items():
            pairs = zip(roster.rows, self.outcomes(kind), strict=True)
            rows = [
                row if outcome == TRUE else row | {"status": "failed", "used": False}
                for row, outcome in pairs
            ]
            rosters[kind] = replace(roster, rows=rows)
        return replace(self._snapshot, rosters=rosters)

    def check_some(self, kind: str, parts: Sequence[str] | None = None) -> None:
        """Raise InputError if a kind has usable inputs, and the condition chooses none of them."""
        if kind not in self._snapshot.rosters or any(is_usable(row, parts) for row in self.rows(kind)):
            return
        if usable := sum(is_usable(row, parts) for row in self._rows(kind)):
            lacking = sum(is_usable(row, parts) for row in self.rows(kind, UNKNOWN))
            noun = self._snapshot.rosters[kind].kind.noun
            raise InputError(
                f"`where` chooses none of the {counted(usable, f'usable {noun}')}: {self.condition.text}. "
                f"{f'A needed value is missing for {lacking:,} of them. ' if lacking else ''}"
                "`featurex table` shows the values."
            )

    def methods(self, kind: str, parts: Sequence[str] | None = None) -> str:
        """Return the sentence that states the condition and what it chose, without naming any participant."""
        noun = self._snapshot.rosters[kind].kind.noun
        usable, chosen, lacking = (
            [row for row in rows if is_usable(row, parts)]
            for rows in (self._rows(kind), self.rows(kind), self.rows(kind, UNKNOWN))
        )
        subjects, everybody = ({row["subject"] for row in rows} for rows in (chosen, usable))
        sentence = (
            f"The condition “{self._shareable_text(kind)}” chose {len(chosen):,} of the "
            f"{counted(len(usable), f'usable {noun}')}, from {len(subjects):,} of the "
            f"{counted(len(everybody), 'subject')}."
        )
        missing = (
            f" Of the {noun}s that were not chosen, {len(lacking):,} lacked a value that the condition needs."
        )
        return sentence + missing * bool(lacking)

    def without_erased(self, is_theirs: Callable[[str], bool]) -> str:
        """Return the condition without the ids and the levels that left the study with an erased subject."""
        kinds, gone = list(self._snapshot.rosters), {}
        for comparison in self.condition.comparisons:
            for value in comparison.values if comparison.operator == "in" else ():
                try:
                    is_gone = all(self._is_gone(comparison.name, value, kind) for kind in kinds)
                except InputError:  # The variable can no longer be read.
                    is_gone = is_theirs(value.text)
                if is_gone:
                    gone[value] = f"'{ERASED}'"
        return self.condition.with_replaced(gone)

    def _is_gone(self, name: str, value: Term, kind: str) -> bool:
        if (variable := self._variables.find(name)) and variable.name != "folder":
            return False
        column = self._required(name, kind)
        if column.knows(value) or column.means_missing(value) or self._column(value.text, kind):
            return False
        owners = {(level, row["subject"]) for level, row in zip(column.levels, self._rows(kind), strict=True)}
        levels = [level for level, _ in owners if level]
        # A number is kept, unless the column gives each subject a different number.
        return bool(column.names) or not column.is_numeric or len(set(levels)) == len(levels)

    def _shareable_text(self, kind: str) -> str:
        """Return the condition without its ids, and without the levels that belong to only one subject."""
        aliases, hidden = Aliases(self._snapshot.ids), {}
        subjects = np.array([row["subject"] for row in self._rows(kind)])
        for comparison in self.condition.comparisons:
            column, other = self._compared(comparison, kind)
            for value in () if other else comparison.values:
                if column.names:
                    hidden[value] = "[id]"
                elif comparison.operator == "in" and not (
                    column.holds_answers or column.means_missing(value)
                ):
                    owners = len(set(subjects[column.matches(value)]))
                    is_private = owners == 1 if column.is_numeric else owners <= 1
                    if column.name != STATUS and aliases.of(value.text, is_private) != value.text:
                        hidden[value] = "[unnamed]"
        return " ".join(self.condition.with_replaced(hidden).split())

    def _evaluated(self, node: Node, kind: str) -> np.ndarray:
        if isinstance(node, Comparison):
            column, other = self._compared(node, kind)
            return column.outcomes(node, other)
        outcomes = np.array([self._evaluated(operand, kind) for operand in node.operands])
        if node.operator == "not":
            return TRUE - outcomes[0]
        return outcomes.min(axis=0) if node.operator == "and" else outcomes.max(axis=0)

    def _compared(self, comparison: Comparison, kind: str) -> tuple[Column, Column | None]:
        """Return a comparison's variable, and the other one if its value is the name of a variable."""
        column, values = self._required(comparison.name, kind), comparison.values
        if len(values) != 1 or values[0].number is not None or column.knows(values[0]):
            return column, None
        return column, self._column(values[0].text, kind)

    def _required(self, name: str, kind: str) -> Column:
        if column := self._column(name, kind):
            return column
        raise self._variables.unknown(name, "where")

    def _column(self, name: str, kind: str) -> Column | None:
        if (key := (fold(name), kind)) not in self._columns:
            self._columns[key] = self._read(name, kind)
        return self._columns[key]

    def _read(self, name: str, kind: str) -> Column | None:
        rows, snapshot = self._rows(kind), self._snapshot
        ids, subjects = ([row[key] for row in rows] for key in ("id", "subject"))
        if title := self._in_table(name):
            table = snapshot.joined.table_of(subjects, "where").about(title)
            pairs = [pair for pair in zip(table.columns[title], subjects, strict=True) if pair[0]]
            if pairs and all(loose(cell) == loose(subject) for cell, subject in pairs):
                return self._id_column(table, title, [ids, subjects] if fold(name) == "id" else [subjects])
            # A level may belong to subjects who have no file yet.
            tables = [(each.table, each.table.find(name)) for each in snapshot.subjects.tables]
            others = {cell for each, own in tables if own for cell in each.values(own)} - {""}
            return Column(title, table, is_typed=True, other_levels=others)
        if (title := fold(name)) in ROSTER_COLUMNS:
            table = study_table({title: [row[title] for row in rows]}, len(rows))
            if title == STATUS:
                return Column(title, table, other_levels=_STATUSES)
            return self._id_column(table, title, [ids, subjects] if title == "id" else [subjects])
        if (variable := self._variables.find(name)) is None:
            return None
        self._variables.check_size(variable)
        if variable.kind != kind:
            values = list(map(self._variables.of_subjects(variable).get, subjects))
        elif variable.name in snapshot.rosters[kind].kind.checks:
            values = [row.get(variable.name) for row in rows]  # A face with a hidden part has checks too.
        else:
            values = list(map(variable.values().get, ids))
        return Column(variable.name, study_table({variable.name: list(map(as_cell, values))}, len(rows)))

    def _id_column(self, table: Table, title: str, names: list[list[str]]) -> Column:
        joined, rosters = self._snapshot.joined, self._snapshot.rosters.values()
        subjects = {*joined.without_file, *(row["subject"] for each in rosters for row in each.rows)}
        others = self._snapshot.ids if fold(title) == "id" else subjects
        return Column(title, table, other_levels=others, names=names)

    def _in_table(self, name: str) -> str | None:
        table = self._snapshot.joined.table
        return table.find(name) if table else None

    def _rows(self, kind: str) -> list[Row]:
        return self._snapshot.rosters[kind].rows
