"""What the review page can see and change in a study.

A save writes one correction or decision and checks that one photo. The next command takes the changes in.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.inputs.photos.kind import Extraction, Photos
from featurex.inputs.photos.recipe import check_landmarks
from featurex.inputs.photos.templates import COPY
from featurex.inputs.recipe import Record
from featurex.inputs.roster import KEPT_OUT, Row
from featurex.review import fitting
from featurex.review.bookmark import Bookmark
from featurex.review.checking import Checker
from featurex.review.edits import Edit, FitRequest, agree
from featurex.review.photos import OpenPhoto
from featurex.review.template import Template
from featurex.store.decisions import Decisions
from featurex.store.documents import checksum
from featurex.store.folder import Folder
from featurex.store.index import Entry
from featurex.tracking.changes import SourceCheck
from featurex.workspace.opening import Workspace

# The face on show and the neighbours that the page loads ahead.
_OPEN_PHOTOS = 8
Json = dict[str, Any]


class BusyError(Exception):
    """The study cannot be written just now."""


class ReviewSession:
    """A face's key is the digest of its photo's pixels, so it means the same face in any session."""

    def __init__(self, workspace: Workspace) -> None:
        self.study = workspace.path
        with workspace.opened(thorough=True) as snapshot:
            if "photos" not in snapshot.indexes:
                raise InputError(f"{self.study} holds no photos to review. Run `featurex extract` first.")
            folder, collection = snapshot.folder, snapshot.folder.state.inputs["photos"]
            plan = SourceCheck(folder, Photos(), collection).plan(snapshot.subjects, workspace.workers)
            assert isinstance(plan, Extraction)
            self._recipe, self._basis = plan.recipe(folder), _basis(folder)
        self._template, self._checker = Template.of(snapshot, self._recipe), Checker(snapshot)
        self._files = {file.id: file for file in plan.files if not file.kept}

        index = snapshot.indexes["photos"]
        self._by_id = {entry.id: entry for entry in index.entries}
        self._entries: dict[str, Entry] = {}
        for row in snapshot.rosters["photos"].worst_first:
            entry = self._by_id[row["id"]]
            # Copies with the same pixels are one face, under the name of the one that is used.
            if (
                entry.contents
                and entry.id in self._files
                and not (row["copy_of"] and entry.contents[0] in self)
            ):
                self._entries[entry.contents[0]] = entry
        if not self._entries:
            raise InputError(
                f"No photo in {self.study} is in reach and can be read. photos.csv and `featurex status` give "
                "the reasons."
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
        self._open = lru_cache(_OPEN_PHOTOS)(self._read)

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def overview(self) -> Json:
        faces = [self._summaries[key] for key in self._bookmark.order]
        return {"faces": faces, "place": self._bookmark.place, "template": self._template.for_page()}

    def mark_place(self, key: str) -> None:
        with self._lock:
            self._bookmark.place = key
            self._bookmark.save(self.study)

    def face(self, key: str) -> Json:
        """Its summary, and its points in the photo's pixels: as they are, and as they would be uncorrected."""
        with self._lock:
            entry, opened, decisions = (
                self._entries[key],
                self._open(key),
                self._decisions(Folder(self.study), key),
            )
            record, failure = self._examine(key)
            row = self._checker.row(entry, record, failure, decisions)
            is_accepted = decisions.is_accepted(
                replace(entry, facts=record.facts), record.arrays.get("landmarks")
            )
            self._summaries[key] = _summary(key, row, is_accepted)
            points, automatic = self._points(record)
            return self._summaries[key] | {
                "points": _plain(points),
                "automatic": _plain(automatic),
                "fixed": self._fixed(entry),
                "pupils": None if failure else self._template.pupils(points).tolist(),
                "size": opened.photo.size,
                "found": [marks.tolist() for marks in opened.marks],
            }

    def picture(self, key: str, box: list[int]) -> bytes:
        with self._lock:
            opened = self._open(key)
        return opened.picture(*box)

    def fit(self, key: str, request: FitRequest) -> Json:
        """New points for a face. It saves nothing."""
        template, points = self._template, np.array(request.points)
        with self._lock:
            photo = self._open(key).photo
            if request.clicks:
                points = fitting.from_clicks(photo, template, np.array(request.clicks))
            elif len(points) == template.size and set(request.fixed) <= set(range(template.size)):
                points = fitting.around_fixed(photo, template, points, request.fixed)
            else:
                raise InputError(f"A fit needs three clicks, or {template.size} points.")
        return {"points": points.tolist(), "pupils": template.pupils(points).tolist()}

    def save(self, key: str, edit: Edit) -> Json:
        """An edit that comes twice, or after a later one of its sender's, is made once."""
        with self._lock:
            if edit.number > self._last_edits.get(edit.sender, 0):
                with _held(self.study) as folder:
                    self._write(folder, key, edit)
                self._last_edits[edit.sender] = edit.number
            return self.face(key)

    def _write(self, folder: Folder, key: str, edit: Edit) -> None:
        entry, decisions, corrections = (
            self._entries[key],
            self._decisions(folder, key),
            self._recipe.corrections,
        )
        record, failure = self._examine(key)
        before, automatic = self._points(record)
        points = edit.applied_to(before)
        is_automatic = agree(points, automatic).all()
        if not is_automatic:
            check_landmarks(points, self._recipe.scheme, self._open(key).photo.size)
        edit.change.check(decisions, entry, self._checker.rows[entry.id]["subject"])
        if edit.change.points and is_automatic:
            corrections.remove(entry.digests)
        elif edit.change.points:
            saved, untouched = (
                corrections.saved(entry.digests),
                set(self._fixed(entry)) - set(edit.change.points),
            )
            corrections.set(
                entry.digests,
                entry.id,
                points,
                pupils=self._template.pupils(points).tolist(),
                replaced=saved.replaced if saved else [point for point in _plain(automatic) if point],
                fixed=sorted(untouched | (set(edit.change.fixed) & set(edit.change.points))),
            )
        if edit.change.points and edit.change.accepted:
            record = self._examine(key)[0]
        row = self._checker.row(entry, record, failure, decisions) if edit.change.excluded else {}
        original = self._by_id.get(row.get("copy_of", ""))
        edit.change.decide(decisions, replace(entry, facts=record.facts), points, original)
        folder.save_decisions()

    def _fixed(self, entry: Entry) -> list[int]:
        """List the points that a new fit leaves in place."""
        return saved.fixed if (saved := self._recipe.corrections.saved(entry.digests)) else []

    def _read(self, key: str) -> OpenPhoto:
        entry = self._entries[key]
        return OpenPhoto.read(self.study, self._recipe, self._files[entry.id], entry)

    def _decisions(self, folder: Folder, key: str) -> Decisions:
        """Raises InputError if another command has taken the face away."""
        if _basis(folder) != self._basis:
            raise InputError("The study's landmarks have changed since this review began. Start it again.")
        if not folder.decisions.erased_digests.isdisjoint(self._entries[key].digests):
            raise InputError("Its subject has been erased from the study.")
        return folder.decisions

    def _examine(self, key: str) -> tuple[Record, str]:
        """The photo's points and facts as the study's files now have them, and why it fails, if it does."""
        entry, opened, record = self._entries[key], self._open(key), Record()
        self._recipe.corrections.reload(entry.digests)
        try:
            self._recipe.examine(record, opened.photo, self._files[entry.id], entry.digests, opened.largest)
        except InputError as error:
            return Record(), str(error)
        return record, ""

    def _points(self, record: Record) -> tuple[np.ndarray, np.ndarray]:
        missing = np.full((self._template.size, 2), np.nan)
        return record.arrays.get("landmarks", missing), record.arrays.get("uncorrected", missing)


def _basis(folder: Folder) -> Any:
    """Return what decides the points that the study gives its photos, apart from files and corrections."""
    if not (photos := folder.state.inputs.get("photos")):
        return None
    return photos.point_scheme.name, photos.settings["detector"], photos.models, checksum(folder / COPY)


@contextmanager
def _held(study: Path) -> Iterator[Folder]:
    with ExitStack() as stack:
        try:
            stack.enter_context((folder := Folder(study)).locked())
        except InputError as error:
            raise BusyError(error) from error
        yield folder


def _summary(key: str, row: Row, accepted: bool) -> Json:
    """The page keeps the summary with the latest `time`, in whatever order they arrive."""
    return {
        "key": key,
        "time": time.monotonic(),
        **{name: row[name] for name in ("id", "status", "reason")},
        "accepted": accepted,
        "excluded": row["review"] in KEPT_OUT,
        "corrected": row.get("landmarks") == "corrected",
    }


def _plain(points: np.ndarray) -> list[list[float] | None]:
    return [None if np.isnan(point[0]) else point for point in points.tolist()]
