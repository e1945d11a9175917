"""The parts that the reviews of photos and of scans share.

A save writes one correction or decision and checks that one face. The next command takes the changes in.
"""

import hashlib
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES, Record
from featurex.inputs.roster import KEPT_OUT, Row
from featurex.inputs.snapshot import Snapshot
from featurex.review.bookmark import Bookmark
from featurex.review.checking import Checker
from featurex.review.edits import Change, Edit, FitRequest
from featurex.store.decisions import Decisions
from featurex.store.folder import Folder
from featurex.store.index import Entry

# The number of faces that are kept open: the face that is shown, and the neighbours that the page loads ahead.
OPEN_FACES = 8
Json = dict[str, Any]


class BusyError(Exception):
    """An error for a study that cannot be written at the moment."""


class Session(ABC):
    """One review of a study's faces.

    A face's key is the checksum of its pixels or its mesh, so a key means the same face in every review.
    """

    def __init__(self, snapshot: Snapshot, kind: str, ids: Container[str]) -> None:
        """Start a review of the inputs of one kind that have these `ids`."""
        folder, index = snapshot.folder, snapshot.indexes[kind]
        self.study, self._kind, self._basis = folder.path, kind, self._basis_in(folder)
        self._checker = Checker(snapshot, kind)
        self._by_id = {entry.id: entry for entry in index.entries}
        self._entries: dict[str, Entry] = {}
        for row in snapshot.rosters[kind].worst_first:
            entry = self._by_id[row["id"]]
            # Copies with the same content are one face, under the name of the one that is used.
            if entry.contents and entry.id in ids and not (row["copy_of"] and entry.contents[0] in self):
                self._entries[entry.contents[0]] = entry
        if not self._entries:
            raise InputError(
                f"No {kind.removesuffix('s')} in {self.study} can be opened for review. {kind}.csv and "
                "`featurex status` give the reasons."
            )
        without_points = {key for key, entry in self._entries.items() if entry.failure}
        self._bookmark = Bookmark.resume(self.study, list(self._entries), without_points)
        self._summaries = {
            key: _summary(
                key, self._checker.rows[entry.id], folder.decisions.is_accepted(entry, index.points_of(entry))
            )
            for key, entry in self._entries.items()
        }
        self._last_edits: dict[str, int] = {}  # by sender
        # Requests come in threads, and neither the networks nor the files can serve two at once.
        self._lock = threading.RLock()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def overview(self) -> Json:
        faces = [self._summaries[key] for key in self._bookmark.order]
        return {"kind": self._kind, "faces": faces, "place": self._bookmark.place, "template": self._layout()}

    def mark_place(self, key: str) -> None:
        with self._lock:
            self._bookmark.place = key
            self._bookmark.save(self.study)

    def save(self, key: str, edit: Edit) -> Json:
        """Save an edit, unless it was saved before or its sender has already saved a later edit."""
        with self._lock:
            if edit.number > self._last_edits.get(edit.sender, 0):
                with _locked(self.study) as folder:
                    self._write(folder, key, edit)
                self._last_edits[edit.sender] = edit.number
            return self.face(key)

    @abstractmethod
    def face(self, key: str) -> Json:
        """Return a face's summary, and its points in its picture: as they are, and as they would be uncorrected."""

    @abstractmethod
    def picture(self, key: str, box: list[int]) -> bytes:
        """Return a JPEG of this part of a face's picture."""

    @abstractmethod
    def fit(self, key: str, request: FitRequest) -> Json:
        """Return new points for a face. It saves nothing."""

    @abstractmethod
    def _layout(self) -> Json:
        """Return the points' `labels`, the `lines` through the points, and the `unused` points."""

    @abstractmethod
    def _basis_in(self, folder: Folder) -> Any:
        """Return the settings that decide the inputs' points, apart from landmark files and corrections."""

    @abstractmethod
    def _write(self, folder: Folder, key: str, edit: Edit) -> None:
        """Save an edit in a study that is locked."""

    def _summarise(self, key: str, record: Record, failure: str, decisions: Decisions) -> Json:
        """Check a face's present record, and keep and return its summary."""
        entry = self._entries[key]
        row = self._checker.row(entry, record, failure, decisions)
        accepted = decisions.is_accepted(replace(entry, facts=record.facts), record.arrays.get("landmarks"))
        self._summaries[key] = _summary(key, row, accepted)
        return self._summaries[key]

    def _decide(
        self, folder: Folder, key: str, change: Change, record: Record, points: np.ndarray, failure: str = ""
    ) -> None:
        """Save the acceptance or exclusion of a face that has this record and these points."""
        entry = self._entries[key]
        row = self._checker.row(entry, record, failure, folder.decisions) if change.excluded else {}
        original = self._by_id.get(row.get("copy_of", ""))
        change.decide(folder.decisions, self._kind, replace(entry, facts=record.facts), points, original)
        folder.save_decisions()

    def _decisions(self, folder: Folder, key: str) -> Decisions:
        """Return the study's decisions. Raise InputError if another command has changed or erased the face."""
        if self._basis_in(folder) != self._basis:
            raise InputError(
                "The study's landmarks have changed since this review began. Start the review again."
            )
        if not folder.decisions.erased_digests.isdisjoint(self._entries[key].digests):
            raise InputError("The subject of this face has been erased from the study.")
        return folder.decisions


@contextmanager
def _locked(study: Path) -> Iterator[Folder]:
    with ExitStack() as stack:
        try:
            stack.enter_context((folder := Folder(study)).locked())
        except InputError as error:
            raise BusyError(error) from error
        yield folder


def read_unchanged(path: Path, entry: Entry) -> bytes:
    """Read an input's file. Raise InputError if it is not the file that the review began with."""
    data = read_bytes(path, MAX_INPUT_MEGABYTES)
    if hashlib.sha256(data).hexdigest() != entry.digest:
        raise InputError(f"{entry.file} has changed since this review began. Start the review again.")
    return data


def _summary(key: str, row: Row, accepted: bool) -> Json:
    """Summarise a face for the page, which keeps the summary with the latest `time` in any order of arrival."""
    return {
        "key": key,
        "time": time.monotonic(),
        **{name: row[name] for name in ("id", "status", "reason")},
        "accepted": accepted,
        "excluded": row["review"] in KEPT_OUT,
        "corrected": row.get("landmarks") == "corrected",
    }
