"""Join several tables of subjects. If two disagree about a subject, the column's plain name is refused."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, fold


@dataclass(frozen=True)
class JoinedTable(Table):
    """In this table, `ratings.dominance` also names the column `dominance` of the table `ratings`."""

    aliases: dict[str, str] = field(default_factory=dict)  # the column that each such folded name stands for
    disputes: dict[str, str] = field(default_factory=dict)  # by folded name, why it is refused
    repeats: frozenset[str] = frozenset()  # the columns that only repeat a part of a joined one

    def find(self, name: str) -> str | None:
        if dispute := self.disputes.get(fold(name)):
            raise InputError(dispute)
        return super().find(name) or super().find(self.aliases.get(fold(name), name))


@dataclass(frozen=True)
class Joined:
    """This holds the joined table, with one row for each of the study's subjects that any table lists."""

    table: JoinedTable | None
    rows: dict[str, int]
    without_row: list[str]
    without_file: list[str]

    def table_of(self, subjects: Sequence[str], setting: str) -> Table:
        """Return one row for each of these subjects, empty where they have none."""
        if self.table is None:
            raise InputError(f"`{setting}` needs a table of subjects. Give one with `subjects`.")
        return self.table.take([self.rows.get(subject) for subject in subjects])


@dataclass(frozen=True)
class Column:
    """This holds one column of one table, by subject."""

    name: str
    table: str  # the table's name in the study
    source: str
    cells: dict[str, tuple[str, int]]  # with the row's number in its file
    labels: dict[str, str]
    missing: set[str]  # the subjects whose cell holds no value
    is_id: bool
    siblings: frozenset[str]  # the folded names of all its table's columns

    @classmethod
    def all_of(
        cls, table: Table, title: str, id_column: str, rows: Mapping[str, list[int]]
    ) -> Iterator["Column"]:
        """Yield a table's columns. `title` is the table's name in the study, and `rows` lists each subject's rows."""
        first, siblings = (
            {subject: each[0] for subject, each in rows.items()},
            frozenset(map(fold, table.columns)),
        )
        for name, written in table.columns.items():
            cells, values = (
                {s: (written[row], table.rows[row]) for s, row in first.items()},
                table.values(name),
            )
            missing = {subject for subject, row in first.items() if not values[row]}
            labels = table.labels.get(name, {})
            yield cls(name, title, table.source, cells, labels, missing, name == id_column, siblings)

    @property
    def full_name(self) -> str:
        return f"{self.table}.{self.name}"

    def shown(self, subject: str) -> str:
        return self.labels.get(cell := self.cells[subject][0], cell)


def join_columns(columns: Sequence[Column], source: str, subjects: Sequence[str]) -> JoinedTable:
    """Return a table with a row for each of these subjects."""
    namesakes: dict[str, list[Column]] = {}
    for column in columns:
        namesakes.setdefault(fold(column.name), []).append(column)
    joined, aliases, disputes, repeats = [], {}, {}, set[str]()
    for name, group in namesakes.items():
        if dispute := _dispute(group):
            disputes[name] = dispute
        else:
            joined.append(_merged(group))
        if len(group) == 1:
            aliases[fold(group[0].full_name)] = group[0].name
        else:
            joined += [replace(each, name=each.full_name) for each in group]
            repeats.update(() if dispute else (each.full_name for each in group))
    values, origins = {}, {}
    for column in joined:
        cells = [column.cells.get(subject, ("", 0)) for subject in subjects]
        values[column.name] = [cell for cell, _ in cells]
        origins[column.name] = column.source, [row for _, row in cells]
    labels = {column.name: column.labels for column in joined if column.labels}
    rows = origins[joined[0].name][1]
    return JoinedTable(source, values, rows, origins, labels, (), aliases, disputes, frozenset(repeats))


def _merged(group: Sequence[Column]) -> Column:
    """Return one column with the values of several that agree."""
    cells: dict[str, tuple[str, int]] = {}
    labels: dict[str, str] = {}
    for column in group:
        cells |= {s: cell for s, cell in column.cells.items() if s not in cells or s not in column.missing}
        labels |= column.labels
    return replace(group[0], source=" or ".join(each.source for each in group), cells=cells, labels=labels)


def _dispute(group: Sequence[Column]) -> str:
    """Return a message if two of these columns give one subject different values."""
    if any(column.is_id for column in group):
        return ""
    for place, one in enumerate(group):
        for other in group[place + 1 :]:
            if differing := _differing(one, other) or _emptied(one, other):
                first, is_alike = differing[0], one.source == other.source
                files = [
                    f"{each.source} ({each.table})" if is_alike else each.source for each in (one, other)
                ]
                return (
                    f"{' and '.join(files)} both have {one.name!r}, and they differ for "
                    f"{counted(len(differing), 'subject')}: {first} has {one.shown(first)!r} and "
                    f"{other.shown(first)!r}. Write one of {listing(each.full_name for each in group)} to choose, or "
                    "drop a table with `featurex forget`."
                )
    return ""


def _emptied(earlier: Column, later: Column) -> list[str]:
    """List the subjects whose value is empty in a later table that may be a corrected copy of the earlier one."""
    if not later.siblings >= earlier.siblings:
        return []
    return sorted(later.missing & (earlier.cells.keys() - earlier.missing))


def _is_rounding(one: str, other: str) -> bool:
    """Tell whether two cells hold one number, of which a CSV file kept only ten digits."""
    try:
        return "." in one and "." in other and math.isclose(float(one), float(other), rel_tol=1e-9)
    except ValueError:
        return False


def _differing(one: Column, other: Column) -> list[str]:
    """Return the subjects whose values differ in more than their spelling."""
    both = (one.cells.keys() & other.cells.keys()) - one.missing - other.missing
    unlike = sorted(subject for subject in both if one.shown(subject) != other.shown(subject))
    # A table without labels may hold the same codes.
    if not (one.labels and other.labels):
        unlike = [subject for subject in unlike if one.cells[subject][0] != other.cells[subject][0]]
    unlike = [subject for subject in unlike if not _is_rounding(one.shown(subject), other.shown(subject))]
    cells = [column.shown(subject) for column in (one, other) for subject in unlike]
    try:
        levels = Table("", {"": cells}, [0] * len(cells)).levels("")
    except InputError:  # A formula has failed.
        return unlike
    return [
        s for s, first, second in zip(unlike, levels, levels[len(unlike) :], strict=False) if first != second
    ]
