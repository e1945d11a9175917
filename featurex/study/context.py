"""What an analysis sees of a study. It notes what was read, so that outdated results can be told."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featurex.errors import InputError, check_choice, counted, listing
from featurex.formats.tables import Table, fold
from featurex.parallel import Workers
from featurex.report.groups import ALL
from featurex.shape.measures import MEASURES
from featurex.study.folder import Folder, stamp
from featurex.study.inputs.index import Index
from featurex.study.inputs.kinds import KINDS, kind_named
from featurex.study.inputs.roster import Roster
from featurex.study.sample import Sample
from featurex.study.subjects import Joined

log = logging.getLogger("featurex")
_MANY_COORDINATES = 100_000_000
_MEASURE_NAMES = {fold(name): name for name in MEASURES}


@dataclass
class Context:
    folder: Folder
    indexes: dict[str, Index]
    rosters: dict[str, Roster]
    joined: Joined
    workers: Workers
    kinds: set[str] = field(default_factory=set)
    columns: set[str] = field(default_factory=set)
    left_out: list[tuple[str, str, str]] = field(default_factory=list)  # subject, scope, reason
    source: str | None = None  # the kind of input whose shapes were asked for

    def sample(self, kind: str) -> Sample:
        if kind not in self.indexes:
            raise InputError(
                f"{self.folder.path} holds no {kind}. Add them first; `featurex --help` lists the commands."
            )
        self.kinds.add(kind)
        index, used = self.indexes[kind], [row for row in self.rosters[kind].rows if row["used"]]
        if not used:
            raise InputError(
                f"No {kind_named(kind).noun} in {self.folder.path} can be used. {kind}.csv gives the reasons."
            )
        places = {entry.id: place for place, entry in enumerate(index.made)}
        ids, subjects = ([row[name] for row in used] for name in ("id", "subject"))
        rows = np.array([places[id] for id in ids])
        return Sample(self.folder.path, kind, self.folder.state["inputs"][kind], index, rows, ids, subjects)

    def shape_kinds(self) -> list[str]:
        """The study's kinds of input that have landmarks."""
        return [kind for kind in KINDS if kind in self.indexes and "landmarks" in self.indexes[kind].arrays]

    def shapes(self, source: str | None = None) -> Sample:
        """The sample for an analysis of shape."""
        if not (kinds := self.shape_kinds()):
            raise InputError(
                f"{self.folder.path} holds no landmarks. Run `featurex extract` or `featurex import` first."
            )
        if source is None and len(kinds) > 1:
            raise InputError(
                f"{self.folder.path} holds {' and '.join(kinds)}. Say which to use with --source."
            )
        check_choice("--source", source or kinds[0], kinds)
        self.source = source
        sample = self.sample(source or kinds[0])
        if (size := sample.index.arrays["landmarks"].size) > _MANY_COORDINATES:
            log.info("Working through %s coordinates, which may take a minute.", f"{size:,}")
        return sample

    def table(self, subjects: Sequence[str], flag: str, names: Sequence[str] = ()) -> Table:
        """The subject table, one row for each of these, with the measures that `names` asks for and it lacks.

        Add the columns that are read from it to `columns`.
        """
        measures = asked_measures(self.joined.table, names)
        if self.joined.table is None and measures and all(asked_measures(None, [name]) for name in names):
            table = Table("The measures", {}, [0] * len(subjects))
        else:
            table = self.joined.table_of(subjects, flag)
        for name in measures:
            if name not in self._measures:
                raise InputError(
                    f"The shapes in {self.folder.path} lack the points that {name} needs. Give {flag} a "
                    f"column of the table, or one of: {listing(self._measures)}."
                )
            cells = [self._measures[name].get(subject, "") for subject in subjects]
            table = replace(table, columns=table.columns | {name: cells})
        return table

    @cached_property
    def _measures(self) -> dict[str, dict[str, str]]:
        """Each subject's mean, as a table's cell. They are worked out afresh, so they cannot be outdated."""
        from featurex.stats.folds import subject_means
        from featurex.study.shapes.anatomy import Anatomy

        sample = self.shapes(self.source)
        subjects = sorted(set(sample.subjects))
        numbers = sample.subject_numbers(subjects)
        return {
            name: {
                subject: f"{mean:.12g}" if np.isfinite(mean) else ""
                for subject, mean in zip(subjects, subject_means(values, numbers), strict=True)
            }
            for name, values in Anatomy(sample).measures().items()
        }

    def column(self, subjects: Sequence[str], name: str, flag: str) -> tuple[Table, str]:
        table = self.table(subjects, flag, [name])
        self.columns.add(column := table.require(name, flag))
        return table, column

    def groups(self, subjects: Sequence[str], name: str | None) -> dict[str, list[str]]:
        """Each level's subjects, sorted. Those with no level are left out."""
        subjects = sorted(set(subjects))
        if name is None:
            return {ALL: subjects}
        table, column = self.column(subjects, name, "--group")
        groups: dict[str, list[str]] = {}
        for subject, level in zip(subjects, table.levels(column), strict=True):
            groups.setdefault(level, []).append(subject)
        self.leave_out(groups.pop("", []), "every group", f"no {column}")
        if not groups:
            raise InputError(f"{table.source}: column {column!r} is empty. Give --group another column.")
        return dict(sorted(groups.items(), key=lambda item: item[0].casefold()))

    def covariates(self, subjects: Sequence[str], names: Sequence[str]) -> np.ndarray:
        """(subjects, columns): numbers as they are, categories as indicators, NaN where a value is missing."""
        blocks = [np.empty((len(subjects), 0))]
        for name in names:
            table, column = self.column(subjects, name, "--covariates")
            if table.is_numeric(column):
                blocks.append(table.numbers(column)[:, None])
                continue
            cells = np.array(table.levels(column))
            levels = sorted(set(cells) - {""})
            if len(levels) > max(len(subjects) // 4, 2):
                raise InputError(
                    f"The covariate {column!r} has {len(levels)} categories for {len(subjects)} subjects. "
                    "Merge some."
                )
            blocks.append(
                np.where((cells == "")[:, None], np.nan, cells[:, None] == (levels[1:] or levels or [""]))
            )
        return np.hstack(blocks)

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

    def stamp(self, kinds: Sequence[str], columns: Sequence[str]) -> str:
        """Changes with anything that an analysis of these inputs and columns could have read."""
        inputs, subjects = [], set()
        for kind in kinds:
            pairs = (
                zip(self.indexes[kind].entries, self.rosters[kind].rows, strict=True)
                if kind in self.indexes
                else ()
            )
            used = [(entry.id, entry.key, row["subject"]) for entry, row in pairs if row["used"]]
            inputs.append(used)
            subjects |= {subject for _, _, subject in used}
        table = self.joined.table and self.table(sorted(subjects), "")
        # A new kind of input can change which shapes the measures come from.
        sources = self.shape_kinds() if asked_measures(table, columns) else []
        return stamp(
            [*inputs, *sources], [table and table.columns.get(table.find(name) or "") for name in columns]
        )


def asked_measures(table: Table | None, names: Sequence[str]) -> list[str]:
    """The measures among names such as `fwhr` or `fwhr:2`. A table's own column of that name comes first."""
    stems = (fold(name.partition(":")[0]) for name in names)
    return [
        _MEASURE_NAMES[stem] for stem in stems if stem in _MEASURE_NAMES and not (table and table.find(stem))
    ]
