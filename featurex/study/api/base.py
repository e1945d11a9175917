"""What every method of a study does: lock it, bring it up to date, and save the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from featurex.errors import InputError, counted
from featurex.parallel import Workers
from featurex.study.context import Context
from featurex.study.folder import Folder
from featurex.study.inputs.index import Index
from featurex.study.inputs.kinds import kind_named
from featurex.study.options import Linking
from featurex.study.results import Result, analyse
from featurex.study.subjects import Subjects
from featurex.study.upkeep import commit, list_unmatched, open_context, settle

_TEXT_COLUMNS = ["id", "subject", "file", "status", "reason", "review", "copy_of"]


class Plan(Protocol):
    """Inputs that have been found and checked, but not yet processed."""

    @property
    def ids(self) -> list[str]: ...

    def run(self, folder: Folder, workers: Workers) -> tuple[Index, int]:
        """Gives the new index, and the number of files that were processed."""
        ...


class StudyBase:
    def __init__(
        self, path: str | Path, jobs: int | None = None, progress: bool = True, scheduler: str | None = None
    ) -> None:
        self.path = Path(path).expanduser()
        self._folder = Folder(self.path)
        self._workers = Workers(jobs, progress, scheduler)

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    def _add(self, kind: str, plan: Plan, linking: Linking) -> Result:
        subjects = Subjects.load(self._folder, linking)
        subjects.check_pattern(plan.ids)
        subjects.join(subjects.of(plan.ids))
        with self._folder.working(create=True):
            subjects.save(self._folder)
            index, processed = plan.run(self._folder, self._workers)
            context = settle(self._folder, subjects, self._workers, {kind: index})
            list_unmatched(context)
        roster = context.rosters[kind]
        failures = [
            f"{row['file']} failed: {row['reason']}" for row in roster.rows if row["status"] == "failed"
        ]
        if len(failures) > 5:
            failures[5:] = [f"{kind}.csv gives the reasons for the other {len(failures) - 5}."]
        work = (
            f"{counted(processed, kind_named(kind).noun)} processed, {len(roster.rows) - processed:,} "
            "unchanged."
        )
        return Result(self.path, [roster.summary, work, *failures], {kind: _TEXT_COLUMNS})

    def _analyse(self, name: str, settings: dict[str, Any], linking: Linking) -> Result:
        with self._settled() as context:
            stored, subjects = Subjects.load(self._folder), Subjects.load(self._folder, linking)
            subjects.warn_if_edited()
            if subjects != stored:
                context = open_context(self._folder, subjects, self._workers)
            try:
                result = analyse(context, name, settings)
            except InputError:
                # A request that is refused changes nothing.
                settle(self._folder, stored, self._workers)
                raise
            commit(context, subjects)
            if subjects != stored:
                list_unmatched(context)
            return result

    @contextmanager
    def _settled(self) -> Iterator[Context]:
        with self._folder.working():
            yield settle(self._folder, Subjects.load(self._folder), self._workers)
