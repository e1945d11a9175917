"""One namespace for all that is known of a subject: the tables' columns, quality checks, measures and results."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from featurex.analyses import standardising
from featurex.analyses.anatomy import NO_SIZE, Anatomy, with_slid_points
from featurex.analyses.batches import BATCHES, batches_of
from featurex.analyses.measure_names import MEANINGS, unit_of
from featurex.analyses.own_measures import OWN_MEASURES, Measurer, own_meaning, own_unit, with_parts
from featurex.analyses.settings import MEASURES_REVISION
from featurex.colour.skin import COLOURS
from featurex.errors import InputError, did_you_mean, listing
from featurex.formats.tables import Table, fold
from featurex.inputs.places import folder_names
from featurex.inputs.roster import Row, is_usable
from featurex.inputs.sample import Sample
from featurex.inputs.scans.naming import measures_digest
from featurex.inputs.snapshot import Snapshot
from featurex.shape.measures import ANGLES, DISTANCES, FEATURE_SIZES, MEASURES
from featurex.stats.formula import Factor
from featurex.store.documents import json_digest
from featurex.store.state import Definition
from featurex.tracking.results import ResultTracker

Values = Mapping[str, float | str | None]
# Up to _FEW_CODES different whole numbers may be codes, and up to _COUNTED_CODES if they count from 0 or 1.
_FEW_CODES, _COUNTED_CODES = 7, 20
_TITLE_OF_CODES = re.compile(
    r"\b(site|centre|center|clinic|school|cohort|lab|batch|camera|session|wave|group|ethnicity|race|country|region|id|code)\b"
)
STATUS = "status"  # the column of photos.csv, which a condition may read
_LATER_PC = re.compile(r"pc([4-9]|\d\d+)(_.*)?")


@dataclass(frozen=True)
class Variable:
    """A variable that featurex made. Its values are computed when they are first needed."""

    name: str
    meaning: str
    values: Callable[[], Values]  # by subject or, if it has a `kind`, by the id of that kind's inputs
    kind: str | None = None
    unit: str = ""
    from_shape: bool = False  # whether it was made from the shape, which then predicts it by construction
    result: str | None = None  # the folder of the result that holds it
    # A checksum that represents values which are slow to compute and which the inputs determine.
    method: str | None = None
    why_missing: str = ""  # the reason why a photo may have no value

    def missing_note(self) -> str:
        """Say how many photos lack a value and why, or nothing if none does."""
        count = sum(value != value for value in self.values().values()) if self.why_missing else 0
        return standardising.missing_note(self.name, count, self.why_missing) if count else ""


@dataclass(frozen=True)
class Variables:
    """All the variables of a study. A table's column takes priority over any other variable of the same name."""

    tracker: ResultTracker
    source: str | None  # the kind of input whose shapes are measured
    reader: str | None = None  # the folder of the result that reads the variables, and so cannot supply any
    # The study under a condition. A subject's mean then covers only the chosen inputs.
    chosen: Snapshot | None = None
    as_photographed: bool = False  # whether photos are measured with their pose and smile
    group: Sequence[str] = ()  # the columns within whose levels averageness is taken

    @classmethod
    def of_result(
        cls, tracker: ResultTracker, settings: Mapping[str, Any], reader: str | None = None
    ) -> "Variables":
        """Return the variables as a result with these stored settings reads them."""
        as_photographed = bool(settings.get("as_photographed"))
        return cls(tracker, settings.get("source"), reader, as_photographed=as_photographed)

    @property
    def snapshot(self) -> Snapshot:
        return self.chosen or self.tracker.snapshot

    def made(self) -> Iterator[Variable]:
        """Yield the variables that featurex made, the quickest first. If a name repeats, the first one counts."""
        yield from self._checks()
        yield from self._folders()
        yield from self._measures()
        yield from self._of_results()

    def find(self, name: str) -> Variable | None:
        """Return the variable that featurex made with this name, or None if there is none or a table has the name."""
        if (table := self.snapshot.joined.table) and table.find(name):
            return None
        return next((each for each in self.made() if fold(each.name) == fold(name)), None)

    def asked(self, names: Iterable[str]) -> list[Variable]:
        """Return the variables that featurex made among names such as `fwhr` or `fwhr:2`."""
        return [found for name in names if (found := self.find(name.partition(":")[0]))]

    def table(self, subjects: Sequence[str], setting: str, names: Sequence[str]) -> Table:
        """Return a table with one row for each subject, the tables' columns and the other named variables."""
        joined, asked = self.snapshot.joined, self.asked(names)
        if joined.table is None and asked and len(asked) == len(names):
            table = study_table({}, len(subjects))
        else:
            table = joined.table_of(subjects, setting)
        for variable in asked:
            self.check_size(variable)
            cells = self.cells(variable)
            if not cells:
                raise InputError(
                    f"{self.snapshot.folder.path} lacks what {variable.name} needs. Give `{setting}` another variable."
                )
            if not any(cells.values()) and (note := variable.missing_note()):
                raise InputError(f"{note} No subject is left, so give `{setting}` another variable.")
            table = replace(
                table, columns=table.columns | {variable.name: [cells.get(s, "") for s in subjects]}
            )
        return table

    def check_size(self, variable: Variable) -> None:
        """Refuse the centroid size of coordinates that were imported without their sizes."""
        if variable.name == "centroid_size" and not Anatomy(self._samples[0]).has_size:
            raise InputError(NO_SIZE)

    def check_known(self, name: str, setting: str) -> None:
        table = self.snapshot.joined.table
        if table and not (table.find(name) or self.find(name)):
            raise self.unknown(name, setting)

    def unknown(self, name: str, setting: str) -> InputError:
        """Return the error for a name that is neither a column nor a variable."""
        table, made = self.snapshot.joined.table, list(dict.fromkeys(each.name for each in self.made()))
        known = [*(table.columns if table else ()), *made]
        guess = did_you_mean(fold(name), {fold(each): each for each in known})
        shown = listing([each for each in made if not _LATER_PC.fullmatch(each)], 60)
        later = "An analysis's scores and types can be used once it has run, and while it is up to date."
        if not table:
            return InputError(
                f"The study has no variable {name!r}, and no table of subjects.{guess} Give a table with "
                f"`subjects`, or give `{setting}` one of: {shown}. {later}"
            )
        lacks = "has" if len(self.snapshot.subjects.tables) == 1 else "have"
        return InputError(
            f"{table.source} {lacks} no column {name!r}, and the study has no such variable.{guess} Give "
            f"`{setting}` one of: {listing(table.columns, 40)}; or of: {shown}. {later}"
        )

    def of_subjects(self, variable: Variable) -> Values:
        """Return each subject's value: the mean of their inputs, or their most common type."""
        values = variable.values()
        if variable.kind is None:
            return values
        own: dict[str, list[float | str | None]] = {}
        for member in self.snapshot.members[variable.kind]:
            if member.id in values:
                own.setdefault(member.subject, []).append(values[member.id])
        return {subject: _typical(each) for subject, each in own.items()}

    def cells(self, variable: Variable) -> dict[str, str]:
        """Return each subject's value as a table would hold it."""
        return {subject: as_cell(value) for subject, value in self.of_subjects(variable).items()}

    def digest(self, name: str, kinds: Iterable[str]) -> str:
        """Return a checksum of a variable's values for the subjects of these kinds of input."""
        members, joined = self.snapshot.members, self.snapshot.joined
        subjects = sorted({member.subject for kind in kinds for member in members.get(kind, ())})
        if joined.table and fold(name) in joined.table.disputes:
            return ""
        if joined.table and (column := joined.table.find(name)):
            cells = joined.table.values(column)
            if labels := joined.table.labels.get(column):
                cells = [f"{cell} {labels.get(cell, '')}" for cell in cells]
            return json_digest([cells[joined.rows[s]] if s in joined.rows else None for s in subjects])
        if name == BATCHES:
            return json_digest(
                [(n, labels.tolist()) for n, labels in batches_of(self.snapshot, kinds, subjects)]
            )
        if name == OWN_MEASURES:
            tables = map(self.snapshot.folder.state.own_measures.get, sorted(kinds))
            return json_digest([asdict(each) for table in tables if table for each in table.definitions])
        if name == STATUS:
            return json_digest([row[STATUS] for kind in sorted(kinds) for row in self._usable_rows(kind)])
        if (variable := self.find(name)) is None:
            return ""
        return json_digest(variable.kind, variable.method or list(map(self.cells(variable).get, subjects)))

    def _usable_rows(self, kind: str) -> list[Row]:
        roster = self.snapshot.rosters.get(kind)
        return [row for row in roster.rows if is_usable(row, ())] if roster else []

    def _of_results(self) -> Iterator[Variable]:
        for run in self.tracker.readable_by(self.reader):
            read = self.tracker.analyses[run.analysis].variables
            for variable in read(self.snapshot.folder / run.folder) if read else ():
                name = f"{variable.name}_{run.name}" if run.name else variable.name
                yield replace(variable, name=name, result=run.folder)

    def _by_priority(self, kinds: Iterable[str]) -> list[str]:
        """Sort kinds of input so that the chosen `source` comes first, and then the photos."""
        return sorted(kinds, key=lambda kind: (kind != self.source, kind != "photos"))

    def _checks(self) -> Iterator[Variable]:
        rosters = self.snapshot.rosters
        for kind in self._by_priority(rosters):
            for name, check in rosters[kind].kind.checks.items():
                values = partial(_roster_column, rosters[kind].rows, name)
                yield Variable(name, check.meaning, values, kind, check.unit, check.from_shape)

    def _folders(self) -> Iterator[Variable]:
        """Yield the variable `folder`, since labs often keep each site's files in a folder, with no column for it."""
        for kind, names in self._folder_names.items():
            if len(set(names.values())) > 1:
                yield Variable("folder", "The folder that holds the file", names.copy, kind)

    @cached_property
    def _folder_names(self) -> dict[str, dict[str, str]]:
        indexes, collections = self.snapshot.indexes, self.snapshot.folder.state.inputs
        kinds = self._by_priority(indexes)
        return {kind: folder_names(indexes[kind].made, collections[kind]) for kind in kinds}

    def _measures(self) -> Iterator[Variable]:
        """Yield the measures. They are computed on demand, so `measure` need not have run."""
        kinds = self.snapshot.shape_kinds
        kind = self.source if self.source in kinds else next(iter(kinds), None)
        if kind is None:
            return
        # A new kind of input can change which shapes are measured.
        method = json_digest(MEASURES_REVISION, self.source or kinds)
        if kind == "scans":
            method = json_digest(method, self._named_points)
        meanings = {name: words[0].upper() + words[1:] for name, words in MEANINGS.items()}
        is_standardised = kind == "photos" and not self.as_photographed
        for name in MEASURES | (DISTANCES | ANGLES if kind == "scans" else FEATURE_SIZES):
            values, unit = partial(self._measure, name), unit_of(name, kind)
            meaning = meanings[name] + (", of the standardised shape" if is_standardised else "")
            why = standardising.why_missing(name) if is_standardised else ""
            # Shape is what is left without size, so a relation between the two is a real finding: allometry.
            from_shape = name != "centroid_size"
            yield Variable(name, meaning, values, kind, unit, from_shape, method=method, why_missing=why)
        yield from self._own_measures(kind, method, is_standardised)
        for name in COLOURS if "photos" in kinds else ():
            values = partial(_roster_column, self.snapshot.rosters["photos"].rows, name)
            yield Variable(name, meanings[name], values, "photos")

    @cached_property
    def _named_points(self) -> str:
        return measures_digest(self.snapshot.indexes["scans"])

    def _measure(self, name: str) -> Values:
        if name == "averageness" and self.group:
            return self._averageness_in_groups
        return self._measured.get(name, {})

    @cached_property
    def _averageness_in_groups(self) -> Values:
        return self.averageness(subjects := self._samples[1].subjects, np.empty((len(subjects), 0)))

    def averageness(self, subjects: Sequence[str], categories: np.ndarray) -> Values:
        """Return the averageness of these subjects' inputs, within each group and within their categories."""
        whole, sample = self._samples
        ungrouped, rows = replace(self, group=()), dict(zip(subjects, categories, strict=True))
        measured, levels = sorted(rows.keys() & set(sample.subjects)), []
        for name in self.group:
            ungrouped.check_known(name, "group")
            table = ungrouped.table(measured, "group", [name])
            levels.append(table.levels(table.require(name, "group")))
        groups: dict[tuple[str, ...], list[str]] = {}
        for subject, *cells in zip(measured, *levels, strict=True):
            groups.setdefault(tuple(cells), []).append(subject)
        values = dict.fromkeys(whole.ids, np.nan)
        for members in groups.values():
            own = sample.of(members)
            found = Anatomy(own).averageness(np.array([rows[subject] for subject in members]))
            values.update(zip(own.ids, found.tolist(), strict=True))
        return values

    def _own_measures(self, kind: str, method: str, is_standardised: bool) -> Iterator[Variable]:
        """Yield the measures that the lab's table defines for this kind of input."""
        if not (table := self.snapshot.folder.state.own_measures.get(kind)):
            return
        shape = ", of the standardised shape" if is_standardised else ""
        for each in table.definitions:
            yield Variable(
                each.name,
                f"The lab’s own measure: {own_meaning(each)}{shape}",
                partial(self._own_measure, each),
                kind,
                own_unit(each, kind),
                from_shape=True,
                method=json_digest(method, list(map(asdict, with_parts(each, table)))),
                why_missing=standardising.why_missing(each.name) if is_standardised else "",
            )

    def _own_measure(self, definition: Definition) -> Values:
        ids, measurer = self._measurer
        values = measurer.values(definition).tolist()
        return dict.fromkeys(ids, np.nan) | dict(zip(measurer.sample.ids, values, strict=True))

    @cached_property
    def _measurer(self) -> tuple[list[str], Measurer]:
        """The ids of the usable inputs, and what takes the lab's measures from those that can be measured."""
        whole = self.snapshot.sample(self.snapshot.shape_kind(self.source))
        table = self.snapshot.folder.state.own_measures[whole.kind]
        return whole.ids, Measurer(standardising.for_analysis(whole, self.as_photographed), table)

    def pose_methods(self, variables: Iterable[Variable]) -> str:
        """Say what was done about pose and expression, if any of these variables is a measure of shape."""
        return standardising.methods(self._samples[1]) if any(each.method for each in variables) else ""

    @cached_property
    def _samples(self) -> tuple[Sample, Sample]:
        """The usable inputs, and the usable inputs that can be measured."""
        whole = self.snapshot.sample(self.snapshot.shape_kind(self.source))
        return whole, standardising.for_analysis(with_slid_points(whole).named, self.as_photographed)

    @cached_property
    def _measured(self) -> dict[str, Values]:
        whole, sample = self._samples
        return {
            name: dict.fromkeys(whole.ids, np.nan) | dict(zip(sample.ids, values.tolist(), strict=True))
            for name, values in Anatomy(sample).measures().items()
        }


def _roster_column(rows: Sequence[Mapping], name: str) -> Values:
    return {row["id"]: row.get(name) for row in rows if not (row.get("hidden") or row.get("withheld"))}


def _typical(values: Sequence[float | str | None]) -> float | str | None:
    if words := [value for value in values if isinstance(value, str) and value]:
        return Counter(words).most_common(1)[0][0]
    numbers = [value for value in values if isinstance(value, int | float) and np.isfinite(value)]
    return sum(numbers) / len(numbers) if numbers else None


def study_table(columns: dict[str, list[str]], count: int) -> Table:
    """Make a table of `count` rows whose values come from the study itself, and not from a file."""
    return Table("The study", columns, [0] * count)


def as_cell(value: float | str | None) -> str:
    """Return a value as a table would hold it."""
    if isinstance(value, str):
        return value
    return "" if value is None or np.isnan(value) else f"{value:.12g}"


def is_coded(table: Table, column: str) -> bool:
    """Tell whether a column's numbers are codes for three or more categories, and not a continuous variable."""
    if not table.is_numeric(column):
        return False
    values = table.numbers(column)
    codes = np.unique(values[np.isfinite(values)])
    if len(codes) < 3 or (codes % 1).any():
        return False
    are_counted = codes[0] in (0, 1) and codes[-1] <= min(_COUNTED_CODES, 1.25 * len(codes))
    look_like_codes = len(codes) <= _FEW_CODES or are_counted
    are_named = bool(_TITLE_OF_CODES.search(fold(column)))
    if len(codes) > _most_categories(len(values)):
        # Numbers that hardly repeat are continuous, unless everything else says that they are codes.
        return table.is_labelled(column) or (are_named and look_like_codes)
    return table.is_labelled(column) or are_named or look_like_codes


def _most_categories(subjects: int) -> int:
    return max(subjects // 2, 2)


def design_columns(table: Table, column: str, factor: Factor | None = None) -> np.ndarray:
    """Return a covariate as (subjects, columns): numbers or indicators of categories, with NaN where it is missing.

    A `factor` such as `I(age)` or `factor(site)` says which of the two it is.
    """
    if factor and factor.is_categorical is False:
        return factor.transformed(table.numbers(column), "covariates")[:, None]
    if not (factor and factor.is_categorical) and table.is_numeric(column) and not is_coded(table, column):
        return table.numbers(column)[:, None]
    cells = np.array(table.levels(column))
    levels = sorted(set(cells) - {""})
    if len(levels) > _most_categories(len(cells)):
        raise InputError(
            f"The covariate {column!r} has {len(levels)} categories for {len(cells)} subjects. Merge some categories."
        )
    return np.where((cells == "")[:, None], np.nan, cells[:, None] == (levels[1:] or levels or [""]))
