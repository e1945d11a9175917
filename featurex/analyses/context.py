"""An analysis's view of a study, which records what was read so that outdated results can be found."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from featurex.analyses import standardising
from featurex.analyses.aliases import Aliases
from featurex.analyses.anatomy import with_slid_points
from featurex.analyses.choice import Choice
from featurex.analyses.variables import Variables, design_columns, is_coded
from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table
from featurex.inputs.sample import Sample
from featurex.parallel import Workers
from featurex.report.groups import ALL
from featurex.stats.formula import Factor, parse_covariate
from featurex.store.results import Manifest, Member, Reads
from featurex.tracking.results import ResultTracker

log = logging.getLogger("featurex")
UNUSABLE = "this analysis"  # the scope of the subjects who have no input that it can use
_MANY_COORDINATES = 100_000_000


class Context:
    """The view of a study that one run of an analysis has.

    `source` is the kind of input whose shapes were asked for, and `result` is the folder of the analysis. With the
    condition `where`, `snapshot` and `variables` hold only the inputs that were chosen.
    """

    def __init__(
        self,
        tracker: ResultTracker,
        workers: Workers,
        source: str | None = None,
        result: str | None = None,
        where: str | None = None,
        as_photographed: bool = False,
        group: Sequence[str] = (),
    ) -> None:
        self.as_photographed = as_photographed
        self._unrestricted = Variables(tracker, source, result, as_photographed=as_photographed)
        self.choice = Choice(self._unrestricted, where) if where and tracker.snapshot.rosters else None
        snapshot = self.choice.snapshot if self.choice else tracker.snapshot
        self.snapshot, self.folder, self.workers = snapshot, snapshot.folder, workers
        self._tracker, self._source = tracker, source
        self.variables = replace(self._unrestricted, chosen=snapshot, group=self._group_columns(group))
        self.aliases = Aliases(snapshot.ids)
        self.left_out: list[tuple[str, str, str]] = []  # subject, scope, reason
        self.notes: list[str] = []  # for the report, on how variables were read
        # Inputs that the result depends on, although it read none of them.
        self.former_members: list[Member] = []
        self._kinds: set[str] = set()
        self.sampled: dict[str, Sequence[str] | None] = {}  # by kind, the parts of the face that are needed
        self._columns: set[str] = set()
        self._results: set[str] = set()
        self._files: set[str] = set()
        self._sources_missed = 0
        self._is_standardised = False
        self._grouping: set[str] = set()
        self._compared: dict[str, None] = {}  # the groups, traits and covariates, in the order of their use
        self.note_columns(self.choice.names if self.choice else (), are_compared=False)

    def sample(self, kind: str, parts: Sequence[str] | None = None) -> Sample:
        """Return the inputs that show these parts of the face, or by default the whole face."""
        if self.choice:
            self.choice.check_some(kind, parts)
        sample = self.snapshot.sample(kind, parts)
        if kind not in self.sampled:
            unseen = {member.subject for member in self.snapshot.members[kind]} - set(sample.subjects)
            self.leave_out(sorted(unseen), UNUSABLE, "a needed part of the face is hidden or cut off")
        self.sampled.setdefault(kind, parts)
        self._kinds.add(kind)
        return sample

    def whole_sample(self, kind: str) -> Sample | None:
        """Return every usable input of a kind, whatever the condition, or None if there is none."""
        snapshot = self._tracker.snapshot
        if not snapshot.members.get(kind):
            return None
        self._kinds.add(kind)
        return snapshot.sample(kind)

    def choice_methods(self) -> str:
        """Return the sentences that state the condition, or an empty string without one."""
        if not (choice := self.choice):
            return ""
        return " ".join(choice.methods(kind, parts) for kind, parts in self.sampled.items())

    def shapes(self) -> Sample:
        """Return the sample for an analysis of shape. Photos' shapes are standardised, unless the user declined."""
        return self.standardised(self.shapes_as_they_are())

    def standardised(self, whole: Sample) -> Sample:
        """Standardise a sample, unless the user declined. Photos whose pose is too extreme for that are left out."""
        sample = standardising.for_analysis(whole, self.as_photographed)
        self._is_standardised |= sample.is_standardised
        if count := len(whole.ids) - len(sample.ids):
            self.note(standardising.missing_note("standardised shape", count, standardising.TOO_TURNED))
            lost = sorted(set(whole.subjects) - set(sample.subjects))
            self.leave_out(lost, UNUSABLE, standardising.TOO_TURNED)
        return sample

    def shapes_as_they_are(self) -> Sample:
        """Return the sample for pictures, whose points must lie on their photos."""
        sample = self.sample(self.snapshot.shape_kind(self._source))
        if (size := sample.index.arrays["landmarks"].size) > _MANY_COORDINATES:
            log.info("Working through %s coordinates, which may take a minute.", f"{size:,}")
        return with_slid_points(sample)

    def result(self, folder: str) -> Manifest | None:
        """Return the manifest of another analysis's result, or None if that result is not current."""
        self._results.add(folder)
        return self._tracker.current(folder)

    def note_file(self, path: str) -> None:
        """Record that a file or folder was read, by its absolute path or by its path in the study."""
        self._files.add(path)

    def note_stand_ins(self) -> None:
        """Record that aligned faces replaced unavailable originals, so the result is outdated once those return."""
        self._sources_missed = self._tracker.unavailable_sources()

    def note_columns(self, names: Iterable[str], are_compared: bool = True) -> None:
        """Record the variables that were read.

        With `are_compared`, the report tests whether the faces that were left out differ from the rest in these
        variables.
        """
        for name in names:
            self._columns.add(name)
            if are_compared:
                self._compared[name] = None
            if variable := self.variables.find(name):
                self._kinds.update(filter(None, [variable.kind]))
                self._results.update(filter(None, [variable.result]))
                if note := variable.missing_note():
                    self.note(note)

    def note(self, sentence: str) -> None:
        """Tell the user something now and in the report, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)
            log.info("%s", sentence)

    def no_value(self, name: str) -> str:
        """Return the reason for leaving out a subject who lacks this variable."""
        variable = self.variables.find(name.partition(":")[0])
        return f"no value, as {variable.why_missing}" if variable and variable.missing_note() else "no value"

    def table(self, subjects: Sequence[str], setting: str, names: Sequence[str]) -> Table:
        """Return the subject table with one row for each of these subjects, and the other variables in `names`."""
        return self.variables.table(subjects, setting, names)

    def column(self, subjects: Sequence[str], name: str, setting: str) -> tuple[Table, str]:
        """Return a table of one variable, and the study's spelling of that variable."""
        self.variables.check_known(name, setting)
        table = self.table(subjects, setting, [name])
        self.note_columns([column := table.require(name, setting)], setting not in ("family", "features"))
        return table.about(column), column

    def groups(self, subjects: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
        """Return the sorted subjects in each combination of these columns' levels.

        Subjects who lack a level are left out. A group that would identify a participant gets an alias.
        """
        subjects = sorted(set(subjects))
        if not names:
            return {ALL: subjects}
        levels: dict[str, list[str]] = {subject: [] for subject in subjects}
        for name in self._group_columns(names):
            table, column = self.column(list(levels), name, "group")
            self._grouping.add(column)
            cells = dict(zip(levels, table.levels(column), strict=True))
            self.leave_out(
                [subject for subject in levels if not cells[subject]], "every group", f"no {column}"
            )
            levels = {subject: [*each, cells[subject]] for subject, each in levels.items() if cells[subject]}
            if not levels:
                raise InputError(f"{table.source}: column {column!r} is empty. Give `group` another column.")
        groups: dict[str, list[str]] = {}
        for subject, each in levels.items():
            groups.setdefault(group_label(each), []).append(subject)
        labels = sorted(groups, key=str.casefold)
        return {self.aliases.of(label, len(groups[label]) == 1): groups[label] for label in labels}

    def _group_columns(self, names: Sequence[str]) -> Sequence[str]:
        """Join the names again if they are the title of one column, which has commas in it."""
        joined, whole = self.snapshot.joined.table, ",".join(names)
        return [whole] if names and joined and joined.find(whole) else names

    def covariate(self, subjects: Sequence[str], name: str) -> tuple[Factor, np.ndarray]:
        """Return a covariate in the study's own spelling, and its (subjects, columns) with NaN where it is missing."""
        joined = self.snapshot.joined.table
        factor = Factor(name) if joined and joined.find(name) else parse_covariate(name)
        table, column = self.column(subjects, factor.variable, "covariates")
        note = (
            f"The covariate '{column}' is treated as categorical, not continuous, because its values look "
            f"like codes for categories. To treat it as continuous, write I({column})."
        )
        if not factor.function and is_coded(table, column):
            self.note(note)
        return replace(factor, variable=column), design_columns(table, column, factor)

    def covariates(self, subjects: Sequence[str], names: Sequence[str]) -> np.ndarray:
        """Return the covariates side by side, as (subjects, columns) with NaN where a value is missing."""
        return np.hstack(
            [np.empty((len(subjects), 0)), *(self.covariate(subjects, name)[1] for name in names)]
        )

    def leave_out(self, subjects: Sequence[str], scope: str, reason: str) -> None:
        if len(subjects):
            self.left_out += [(subject, scope, reason) for subject in subjects]
            log.warning(
                "%s left out of %s (%s): %s.",
                counted(len(subjects), "subject"),
                scope,
                reason,
                listing(subjects, 12),
            )

    def design(self) -> dict[str, Any]:
        """Return what `attrition` needs to know of the analysis, as JSON."""
        parts = {kind: None if each is None else list(each) for kind, each in self.sampled.items()}
        # A face that was left out has no measure or score.
        names = [name for name in self._compared if name == "folder" or not self.variables.find(name)]
        return {
            "parts": parts,
            "groups": sorted(self._grouping),
            "variables": names,
            "standardised": self._is_standardised,
        }

    def reads(self) -> Reads:
        return Reads(
            {kind: self._tracker.snapshot.input_digests[kind] for kind in sorted(self._kinds)},
            {name: self._unrestricted.digest(name, self._kinds) for name in sorted(self._columns)},
            {name: self._tracker.digest(name) for name in sorted(self._results)},
            {path: self._tracker.file_digest(path) or "" for path in sorted(self._files)},
            self._sources_missed,
        )

    def members(self) -> list[Member]:
        """Return the inputs that the result depends on, including the inputs that a condition did not choose."""
        return [
            *self.former_members,
            *(m for kind in sorted(self._kinds) for m in self._tracker.snapshot.members[kind]),
        ]


def group_label(levels: Sequence[str]) -> str:
    """Join levels into a label such as `female white`. It has no commas, since commas separate names in a list."""
    return " ".join(levels)
