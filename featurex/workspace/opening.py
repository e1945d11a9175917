"""Opening a study for a command: locked, migrated, and up to date with its sources."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from featurex.errors import InputError
from featurex.formats.files import STUDY_FILE
from featurex.inputs.photos.completion import completed
from featurex.inputs.registry import KINDS
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.naming import check_pattern
from featurex.inputs.subjects.settings import Linking
from featurex.parallel import Workers
from featurex.store.folder import Folder
from featurex.store.index import Index
from featurex.tracking.changes import CHANGED, SourceCheck
from featurex.tracking.own_measures import follow_own_measures, state_of
from featurex.tracking.sources import moved_with_study, relocate
from featurex.workspace.erasure import finish_erasures
from featurex.workspace.migration import migrate
from featurex.workspace.notices import open_questions, stray_decisions
from featurex.workspace.pages import publish, unmatched

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Workspace:
    path: Path
    workers: Workers
    _said: set[str] = field(default_factory=set, init=False)

    @contextmanager
    def locked(self, create: bool = False) -> Iterator[tuple[Folder, Subjects]]:
        """Lock the study, and yield it with its tables as they were last read."""
        folder = Folder(self.path, create)
        self._said.clear()
        with folder.locked():
            subjects = _loaded(folder, write=True)
            if (folder / STUDY_FILE).exists():
                subjects.save(folder)
                folder.save()
            yield folder, subjects

    @contextmanager
    def opened(self, linking: Linking | None = None, thorough: bool = False) -> Iterator[Snapshot]:
        """Lock the study, bring it up to date with its sources, and yield it.

        `thorough` also looks for damaged records and pictures. New tables or rules in `linking` are kept, unless
        the command is refused.
        """
        with self.locked() as (folder, stored):
            subjects = self.tables(stored, linking)
            changed = self.take_in(folder, subjects, KINDS, thorough)
            try:
                if subjects.is_pattern_new:
                    ids = [entry.id for index in _indexes(folder) for entry in index.entries]
                    check_pattern(ids, subjects.id_pattern)
                snapshot = self.snapshot(folder, subjects, linking)
            except InputError:
                self._take_back_pattern(folder, subjects, stored)
                raise
            is_trial = bool(linking and vars(linking.part(Linking)))
            if not is_trial:
                self.publish(snapshot)
            if changed or snapshot.subjects != stored:
                announce(snapshot)
            try:
                yield snapshot
            except InputError:
                self._take_back_pattern(folder, subjects, stored)
                with suppress(InputError):
                    self.publish(Snapshot.of(folder, stored.reread()[0]) if is_trial else snapshot)
                raise
            except PermissionError:
                self.publish(snapshot)
                raise
            self.publish(snapshot)

    def refresh(self, folder: Folder, stored: Subjects) -> Snapshot:
        """Bring a study that is locked up to date with its sources, and with any decisions that were just made."""
        folder.save_decisions()
        self.take_in(folder, subjects := self.tables(stored, None), KINDS)
        self.publish(snapshot := Snapshot.of(folder, subjects))
        return snapshot

    def read(self) -> Snapshot:
        """Open the study for a command that only reads. Changes in its sources are saved if the study is writable."""
        folder, subjects = as_saved(self.path)
        checks = [SourceCheck(folder, KINDS[kind], each) for kind, each in folder.state.inputs.items()]
        changes = [each.shows_changes or folder.index(each.kind.name) is None for each in checks]
        changes += [
            each.followed and state_of(each) == CHANGED for each in folder.state.own_measures.values()
        ]
        if any(changes) or any(each.has_changed for each in subjects.tables):
            if folder.is_writable:
                with self.opened() as snapshot:
                    return snapshot
            log.warning("%s is read-only, so it is used as it was last saved.", self.path)
            if photos := folder.index("photos"):
                collection = folder.state.inputs["photos"]
                folder.indexes["photos"] = completed(self.path, collection, photos, self.workers, save=False)
        snapshot = Snapshot.of(folder, subjects)
        self._say([*(line for each in checks for line in each.unavailable), *open_questions(snapshot)])
        return snapshot

    def tables(self, stored: Subjects, linking: Linking | None) -> Subjects:
        subjects, notices = (stored.updated(linking) if linking else stored).reread()
        self._say(notices)
        return subjects

    def take_in(
        self, folder: Folder, subjects: Subjects, kinds: Iterable[str], thorough: bool = False
    ) -> bool:
        """Process what has changed in the sources of these kinds, and tell whether anything had changed."""
        self._say(follow_own_measures(folder))
        changed = False
        # Under a new pattern, excluded subjects go by other names.
        thorough |= subjects.is_pattern_new and any(each.of_subject for each in folder.decisions.exclusions)
        for kind in (KINDS[name] for name in kinds if name in folder.state.inputs):
            check = SourceCheck(folder, kind, deepcopy(folder.state.inputs[kind.name]))
            self._say(check.unavailable)
            index = None if thorough or check.shows_changes else folder.index(kind.name)
            if index is None or kind.may_be_misnamed(index, check.collection, subjects):
                notices = check.take_in(check.plan(subjects, self.workers), subjects, self.workers)[1]
                self._say(notices)
                changed |= bool(notices)
        return changed

    def snapshot(self, folder: Folder, subjects: Subjects, linking: Linking | None = None) -> Snapshot:
        """Join the inputs and the tables. Raise InputError if the tables, or the newest one, match no file."""
        everybody = {
            s for index in _indexes(folder) for s in subjects.of([entry.id for entry in index.entries])
        }
        if linking and linking.subjects is not None:
            subjects.check_matches(everybody, subjects.tables[-1:])
            self._say(subjects.unshared_columns(everybody))
        subjects.check_matches(everybody)
        snapshot = Snapshot.of(folder, subjects)
        if linking and linking.subjects is not None and snapshot.joined.table:
            self._say(snapshot.joined.table.disputes.values())
        self._say(open_questions(snapshot))
        return snapshot

    def publish(self, snapshot: Snapshot) -> None:
        finish_erasures(snapshot, publish(snapshot))

    def _take_back_pattern(self, folder: Folder, tried: Subjects, stored: Subjects) -> None:
        """Undo a refused id pattern, so that excluded subjects get their earlier names back."""
        if tried.is_pattern_new:
            with suppress(InputError):
                self.take_in(folder, replace(stored, is_pattern_new=True), KINDS)

    def _say(self, notices: Iterable[str]) -> None:
        """Show each notice once, although a command may check the sources twice."""
        for notice in notices:
            if notice not in self._said:
                self._said.add(notice)
                log.warning("%s", notice)


def announce(snapshot: Snapshot) -> None:
    """Tell the user about the rows, files and decisions that match nothing."""
    for notice in (*unmatched(snapshot.joined, with_ids=True), *stray_decisions(snapshot)):
        log.warning("%s", notice)


def _loaded(folder: Folder, write: bool) -> Subjects:
    """Migrate the study if needed, find sources that have moved with it, and return its tables."""
    subjects = migrate(folder, write) if folder.earlier_format else Subjects.load(folder)
    if folder.state.location in ("", str(folder.path.resolve())):
        return subjects
    moved = [relocate(folder, KINDS[kind], collection) for kind, collection in folder.state.inputs.items()]
    for kind, own in folder.state.own_measures.items():
        found = replace(own, file=moved_with_study(folder, own.file))
        if any(moved) or state_of(found) != CHANGED:
            folder.state.own_measures[kind] = found
    tables = []
    for each in subjects.tables:
        beside = replace(each, file=each.file and moved_with_study(folder, each.file))
        # Where no source came along, only its content tells it from another project's table.
        tables.append(beside if any(moved) or not beside.has_changed else each)
    return replace(subjects, tables=tables)


def as_saved(path: Path) -> tuple[Folder, Subjects]:
    """Return the study and its tables as they were last read, without locking or writing anything."""
    folder = Folder(path)
    return folder, _loaded(folder, write=False)


def _indexes(folder: Folder) -> list[Index]:
    return list(filter(None, map(folder.index, folder.state.inputs)))
