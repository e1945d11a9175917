"""The review of a study's photos."""

from functools import lru_cache
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.inputs.photos.kind import Extraction, Photos
from featurex.inputs.photos.recipe import check_landmarks
from featurex.inputs.photos.templates import COPY
from featurex.inputs.recipe import Record
from featurex.review import fitting
from featurex.review.common import OPEN_FACES, Json, Session
from featurex.review.edits import Edit, FitRequest, agree
from featurex.review.photos import OpenPhoto
from featurex.review.template import Template
from featurex.store.documents import checksum
from featurex.store.folder import Folder
from featurex.store.index import Entry
from featurex.tracking.changes import SourceCheck
from featurex.workspace.opening import Workspace


class ReviewSession(Session):
    """The review of a study's photos."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace.opened(thorough=True) as snapshot:
            if "photos" not in snapshot.indexes:
                raise InputError(f"{workspace.path} holds no photos to review. Run `featurex extract` first.")
            folder, collection = snapshot.folder, snapshot.folder.state.inputs["photos"]
            plan = SourceCheck(folder, Photos(), collection).plan(snapshot.subjects, workspace.workers)
            assert isinstance(plan, Extraction)
            self._recipe = plan.recipe(folder)
            self._files = {file.id: file for file in plan.files if not file.kept}
            super().__init__(snapshot, "photos", self._files)
        self._template = Template.of(snapshot, self._recipe)
        self._open = lru_cache(OPEN_FACES)(self._read)

    def face(self, key: str) -> Json:
        """Return a face's summary, and its present and uncorrected points in the photo's pixels."""
        with self._lock:
            entry, opened, decisions = (
                self._entries[key],
                self._open(key),
                self._decisions(Folder(self.study), key),
            )
            record, failure = self._examine(key)
            summary = self._summarise(key, record, failure, decisions)
            points, automatic = self._points(record)
            return summary | {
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
        """Return new points for a face, without saving them."""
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

    def _layout(self) -> Json:
        return self._template.for_page()

    def _basis_in(self, folder: Folder) -> Any:
        if not (photos := folder.state.inputs.get("photos")):
            return None
        return photos.point_scheme.name, photos.settings["detector"], photos.models, checksum(folder / COPY)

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
        self._decide(folder, key, edit.change, record, points, failure)

    def _fixed(self, entry: Entry) -> list[int]:
        """List the points that a new fit leaves in place."""
        return saved.fixed if (saved := self._recipe.corrections.saved(entry.digests)) else []

    def _read(self, key: str) -> OpenPhoto:
        entry = self._entries[key]
        return OpenPhoto.read(self.study, self._recipe, self._files[entry.id], entry)

    def _examine(self, key: str) -> tuple[Record, str]:
        """Return the photo's record with its present corrections, and the reason why it fails, if it does."""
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


def _plain(points: np.ndarray) -> list[list[float] | None]:
    return [None if np.isnan(point[0]) else point for point in points.tolist()]
