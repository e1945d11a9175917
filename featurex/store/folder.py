"""The study folder: its lock, and the state, decisions and indexes that a command works on."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from featurex import __version__
from featurex.errors import InputError
from featurex.formats.files import STUDY_FILE
from featurex.store.decisions import DECISIONS_FILE, Decisions
from featurex.store.documents import read_json, write_json
from featurex.store.index import Index
from featurex.store.state import FORMAT_VERSION, State

_NO_FILE_LOCKS = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP
_LEASE_SECONDS = 20.0


class Folder:
    """A study as it was when it was opened. If it needs migration, `earlier_format` holds its study.json."""

    def __init__(self, path: Path, create: bool = False) -> None:
        """Open a study. With `create`, a missing or empty folder is accepted, and nothing is written yet."""
        self.path, self._create = path, create
        self.indexes: dict[str, Index | None] = {}
        self._load()

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def _load(self) -> None:
        self.state, self.decisions = State(), Decisions()
        self.earlier_format: dict[str, Any] | None = None
        saved = self._saved_state()
        if saved and saved["format"] < FORMAT_VERSION:
            self.earlier_format = saved
        elif saved:
            self.state = read_json(self / STUDY_FILE, State) or self.state
            self.decisions = read_json(self / DECISIONS_FILE, Decisions) or self.decisions

    def _saved_state(self) -> dict[str, Any] | None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give a study folder.")
        saved: Any = read_json(self / STUDY_FILE)
        if saved is None:
            self._check_new()
        elif not isinstance(saved, dict) or not isinstance(saved.get("format"), int):
            raise InputError(f"{self / STUDY_FILE} was not written by featurex. Give another folder.")
        elif saved["format"] > FORMAT_VERSION:
            raise InputError(
                f"{self.path} was saved in study format {saved['format']}, and this featurex reads up to "
                f"{FORMAT_VERSION}. Upgrade featurex."
            )
        return saved

    def _check_new(self) -> None:
        if not self._create:
            raise InputError(
                f"{self.path} is not a study. Make one with `featurex extract`, `featurex register` or "
                "`featurex import`."
            )
        names = [path.name for path in self.path.glob("[!.]*")]
        if set(names) - {"Thumbs.db", "desktop.ini"}:
            raise InputError(
                f"{self.path} holds other files and is not a study. Choose a new or empty folder."
            )

    @property
    def is_writable(self) -> bool:
        # On Windows, only an attempt to write shows the permissions.
        try:
            os.close(os.open(self / ".lock", os.O_RDWR | os.O_CREAT))
        except OSError:
            return False
        return os.access(self.path, os.W_OK)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the study against other commands, and read it again."""
        is_new = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.is_writable:
            raise InputError(f"{self.path} is read-only. Work on a copy of it, or change its permissions.")
        try:
            lock = self._acquire_lock()
        except Timeout:
            raise InputError(f"Another command is working on {self.path}. Wait until it ends.") from None
        try:
            self.indexes.clear()
            self._load()
            yield
        finally:
            lock.release()
            # A first command that is refused leaves nothing behind.
            if not (self / STUDY_FILE).exists():
                with suppress(OSError):
                    (self / ".lock").unlink(missing_ok=True)
                    if is_new:
                        self.path.rmdir()

    def _acquire_lock(self) -> BaseFileLock:
        lock: BaseFileLock = FileLock(self / ".lock", fallback_to_soft=False)
        try:
            lock.acquire(timeout=0)
        except OSError as error:
            if error.errno not in _NO_FILE_LOCKS:
                raise
            # Many cluster drives have no file locks. The holder of a lease keeps renewing it, so waiting for
            # one term tells whether a command on another computer is still alive.
            lock = SoftFileLease(self / ".lease", lease_duration=_LEASE_SECONDS)
            lock.acquire(timeout=1.2 * _LEASE_SECONDS)
        return lock

    def save(self) -> None:
        self.state.version, self.state.location = __version__, str(self.path.resolve())
        write_json(self / STUDY_FILE, self.state)

    def save_decisions(self) -> None:
        write_json(self / DECISIONS_FILE, self.decisions)

    def index(self, kind: str) -> Index | None:
        """Return a kind's index, or None if it is missing or damaged. The records can rebuild it."""
        if kind not in self.indexes:
            self.indexes[kind] = Index.load(self.path, kind)
        return self.indexes[kind]

    def save_index(self, kind: str, index: Index) -> None:
        index.save(self.path, kind)
        self.indexes[kind] = index


def remove_files(root: Path, names: Iterable[str], prune: bool = True) -> None:
    """Delete files under a folder, and with `prune` the folders that this leaves empty."""
    root = root.resolve()
    for name in names:
        path = (root / name).resolve()
        if root not in path.parents:
            continue
        path.unlink(missing_ok=True)
        if prune:
            with suppress(OSError):
                for parent in path.relative_to(root).parents[:-1]:
                    (root / parent).rmdir()
