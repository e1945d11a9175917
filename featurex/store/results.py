"""The folders of results: how a new one arrives whole, and how an old one moves to `earlier`."""

import errno
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from featurex import __version__
from featurex.formats.files import move, write_atomic
from featurex.store.documents import checksum, read_json, write_json
from featurex.store.outputs import keep_beside

EARLIER, PENDING = "earlier", ".pending"
MANIFEST, MEMBERS, SECTION = "run.json", "inputs.json", "section.json"
# Raters' answers are the user's data, and stay where they are.
RECEIVED = "survey/received"


@dataclass
class Reads:
    """A digest of each thing that an analysis read, by its name."""

    inputs: dict[str, str] = field(default_factory=dict)  # by kind
    variables: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)  # by folder
    files: dict[str, str] = field(default_factory=dict)  # by path
    sources_missed: int = 0  # the photo folders that could not be read, so that aligned faces were used


@dataclass(frozen=True)
class Member:
    """An input that a result used, with the names that it had at that time."""

    kind: str
    id: str
    subject: str
    digests: list[str]
    outcome: str


@dataclass
class Manifest:
    """The description of a result, which is stored in its folder."""

    analysis: str
    name: str | None
    settings: dict[str, Any]
    revision: int
    reads: Reads
    tables: dict[str, list[str]]  # the text columns of each table
    checksums: dict[str, int | None] = field(default_factory=dict)  # of the files that featurex wrote
    version: str = __version__
    made: str = field(default_factory=lambda: datetime.now().isoformat(" ", "seconds"))
    outdated_by: list[str] = field(default_factory=list)
    # The digests by id of the inputs that were "added", "removed" or "changed".
    changed_inputs: dict[str, dict[str, str]] = field(default_factory=dict)
    moved_to: str = ""  # its folder in `earlier`, from the moment that it starts to move

    @classmethod
    def load(cls, folder: Path) -> "Manifest | None":
        return read_json(folder / MANIFEST, cls, derived=True)

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self)

    def is_whole(self, folder: Path) -> bool:
        return all(checksum(folder / name) == saved for name, saved in self.checksums.items())


def members_of(folder: Path) -> list[Member]:
    return read_json(folder / MEMBERS, list[Member], derived=True) or []


def stage(study: Path, name: str, manifest: Manifest, files: Iterable[tuple[str, bytes | str]]) -> None:
    """Write a result to a waiting folder. It is complete once its manifest is there."""
    discard_pending(study, name)
    folder = study / PENDING / name
    for file, content in files:
        data = content.encode() if isinstance(content, str) else content
        manifest.checksums[file] = zlib.crc32(data)
        write_atomic(folder / file, data)
    manifest.save(folder)


def pending(study: Path, name: str) -> Manifest | None:
    return Manifest.load(study / PENDING / name)


def discard_pending(study: Path, name: str) -> None:
    if (folder := study / PENDING / name).exists():
        (folder / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(folder)
        with suppress(OSError):
            folder.parent.rmdir()


def install(study: Path, name: str, manifest: Manifest) -> None:
    """Move a staged result into its empty folder. An interrupted move resumes where it stopped."""
    for file in (*manifest.checksums, MANIFEST):
        staged, target = study / PENDING / name / file, study / name / file
        if staged.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            keep_beside(target)
            move(staged, target)
    discard_pending(study, name)


def retire(study: Path, name: str, manifest: Manifest) -> str:
    """Move a result to `earlier` with all that the user put in its folder, and give its new place.

    Nothing moves while a file is open elsewhere: that raises PermissionError.
    """
    folder = study / name
    contents = [path for path in folder.iterdir() if path.name != MANIFEST and path != study / RECEIVED]
    for path in folder.rglob("*"):
        if path.is_file():
            check_closed(path)
    if not manifest.moved_to:
        label = f"{EARLIER}/{name}_{datetime.now():%Y-%m-%d_%H%M%S}"
        labels = (label if number == 1 else f"{label}_{number}" for number in count(1))
        manifest.moved_to = next(each for each in labels if not (study / each).exists())
    manifest.save(folder)
    target = study / manifest.moved_to
    target.mkdir(parents=True, exist_ok=True)
    for path in (*contents, folder / MANIFEST):
        keep_beside(target / path.name)
        move(path, target / path.name)
    # A program may have the folder open, or it holds the survey's answers.
    with suppress(OSError):
        folder.rmdir()
    return manifest.moved_to


def check_closed(path: Path) -> None:
    """Raise PermissionError if another program has a file open. Windows then refuses to rename the file."""
    try:
        move(path, path)
    except PermissionError as error:
        raise PermissionError(errno.EACCES, "Another program has it open. Close it", str(path)) from error


def result_folders(study: Path) -> list[Path]:
    """List the folders of all current, waiting and earlier results."""
    patterns = ("*", f"{PENDING}/*", f"{EARLIER}/*")
    return [path.parent for pattern in patterns for path in sorted(study.glob(f"{pattern}/{MANIFEST}"))]
