"""The review of a study's scans.

The page edits points in a flat picture of three views, so a named point has a copy in each view that shows it. Each
copy also carries its depth. Undo and Reset send the depth back. A dragged point has no depth, so it lands on the
surface.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.formats.photos import encode
from featurex.inputs.recipe import Record
from featurex.inputs.scans.correcting import Points, correct, corrected_points
from featurex.inputs.scans.kind import Registering, Scans, recipe_of
from featurex.inputs.scans.naming import named_points, points_of
from featurex.inputs.scans.reading import decode_scan
from featurex.inputs.scans.recipe import plain_points
from featurex.parallel import opencv_on_one_thread
from featurex.review.common import OPEN_FACES, Json, Session, read_unchanged
from featurex.review.edits import ConflictError, Edit, FitRequest
from featurex.scans import three_views
from featurex.scans.cleaning import cleaned
from featurex.scans.ears import SIDE
from featurex.scans.guides import TYPICAL
from featurex.scans.scan import head_of
from featurex.scans.three_views import ThreeViews
from featurex.schemes.anthropometry import SCAN_POINTS, label
from featurex.store.folder import Folder
from featurex.tracking.changes import SourceCheck
from featurex.workspace.opening import Workspace

# The starting places, in the standard frame, of points that a scan lacks. The user drags them onto the scan.
_STARTING_PLACES = {
    "left_tragion": SIDE.centre,
    "right_tragion": SIDE.centre * [-1, 1, 1],
    "glabella": (0, 20, 18),
    "pogonion": (0, -97, 14),
    "chin": (0, -108, 8),
} | TYPICAL
_SAME_PIXEL = 0.01


class ScanSession(Session):
    """The review of a study's scans. A corrected scan is fitted again when it is accepted, or by the next command."""

    def __init__(self, workspace: Workspace) -> None:
        with workspace.opened(thorough=True) as snapshot:
            if "scans" not in snapshot.indexes:
                raise InputError(f"{workspace.path} holds no scans to review. Run `featurex register` first.")
            folder, collection = snapshot.folder, snapshot.folder.state.inputs["scans"]
            plan = SourceCheck(folder, Scans(), collection).plan(snapshot.subjects, workspace.workers)
            assert isinstance(plan, Registering)
            self._recipe, self._index = recipe_of(folder, collection), snapshot.indexes["scans"]
        fitted = {entry.id for entry in self._index.made if "frame" in entry.facts}
        self._files = {file.id: file for file in plan.files if not file.kept and file.id in fitted}
        super().__init__(snapshot, "scans", self._files)
        self._names = list(SCAN_POINTS | named_points(self._index, list(self._entries.values())[:1]))
        self._copies = [
            (name, view) for view in ("front", "right", "left") for name in self._names if _shows(view, name)
        ]
        self._refitted: dict[str, Record] = {}
        self._open = lru_cache(OPEN_FACES)(self._read)

    def face(self, key: str) -> Json:
        with self._lock:
            entry, decisions = self._entries[key], self._decisions(Folder(self.study), key)
            summary = self._summarise(key, self._record(key), "", decisions)
            automatic, corrected = self._automatic(key), self._corrected(key)
            # The page draws a guessed point in grey, and also a point that the scan lacks.
            unsure = {
                *entry.facts["guessed"],
                *(name for name in self._names if name not in self._found(key)),
            }
            return summary | {
                "points": self._pixels(key, automatic | corrected),
                "automatic": self._pixels(key, automatic),
                "fixed": [index for index, (name, _) in enumerate(self._copies) if name in corrected],
                "unused": [index for index, (name, _) in enumerate(self._copies) if name in unsure],
                "pupils": None,
                "size": three_views.SIZE,
                "found": [],
            }

    def picture(self, key: str, box: list[int]) -> bytes:
        with self._lock:
            views = self._open(key)
        return encode(views.picture(), ".jpg")

    def fit(self, key: str, request: FitRequest) -> Json:
        raise InputError("The points of a scan are moved one by one.")

    def _layout(self) -> Json:
        labels = [f"{self._names.index(name) + 1} {label(name)}" for name, _ in self._copies]
        return {"labels": labels, "lines": [], "unused": []}

    def _basis_in(self, folder: Folder) -> Any:
        scans = folder.state.inputs.get("scans")
        return scans and (scans.atlas, scans.settings, scans.points)

    def _write(self, folder: Folder, key: str, edit: Edit) -> None:
        entry, decisions, automatic = self._entries[key], self._decisions(folder, key), self._automatic(key)
        present = automatic | self._corrected(key)
        self._check_seen(edit, self._pixels(key, present))
        moved: Points = {}
        for index, pixel in sorted(edit.change.points.items()):
            name, view = self._copies[index]
            if name not in moved:
                moved[name] = self._dropped(key, name, view, np.array(pixel), present[name])
        edit.change.check(decisions, entry, self._checker.rows[entry.id]["subject"])
        if moved:
            correct(self._recipe.corrections, entry, moved, automatic)
        record = self._record(key, refit=bool(edit.change.accepted))
        self._decide(folder, key, edit.change, record, record.arrays["landmarks"])

    def _check_seen(self, edit: Edit, pixels: list[list[float]]) -> None:
        """Raise ConflictError if a point is not where the server last told the page that it was."""
        for index, pixel in (*edit.change.points.items(), *edit.expected.items()):
            if not 0 <= index < len(pixels) or pixel is None or len(pixel) not in (2, 3):
                raise InputError(f"A scan has no such point as {index + 1} at {pixel}.")
        # The page moves one copy of a point, and learns only from the answer that the others have followed.
        own = {self._copies[index][0] for index, pixel in edit.expected.items() if pixel and len(pixel) == 2}
        moved = {
            self._copies[index][0]
            for index, pixel in edit.expected.items()
            if pixel and len(pixel) == 3 and abs(np.subtract(pixel, pixels[index])).max() > _SAME_PIXEL
        }
        if moved - own:
            raise ConflictError.of(len(moved - own))

    def _dropped(self, key: str, name: str, view: str, pixel: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Return the place, in millimetres, of a point whose copy in one view has been put at a pixel."""
        frame = self._frame(key)
        if len(pixel) == 3:
            place = three_views.unproject(pixel, view)
        elif view != "front" and _shows("left", name) and _shows("right", name):
            # Seen from the side, the surface just inside the outline lies far from the midline.
            place = self._open(key).on_profile(pixel, view, (np.append(before, 1) @ frame)[0])
        else:
            place = self._open(key).on_surface(pixel, view)
        return _in_millimetres(place, frame)

    def _pixels(self, key: str, points: Points) -> list[list[float]]:
        frame = self._frame(key)
        return [
            three_views.project(np.append(points[name], 1) @ frame, view).tolist()
            for name, view in self._copies
        ]

    def _frame(self, key: str) -> np.ndarray:
        return np.array(self._entries[key].facts["frame"])

    def _found(self, key: str) -> Points:
        entry = self._entries[key]
        fit = self._index.arrays["landmarks"][self._index.rows[entry.id]]
        return points_of(entry, fit, self._index.common, corrected=False)

    def _automatic(self, key: str) -> Points:
        """Return a scan's uncorrected points, with a starting place for each point that the scan lacks."""
        frame = self._frame(key)
        waiting = {
            name: _in_millimetres(np.array(_STARTING_PLACES.get(name, (0, 0, 0))), frame)
            for name in self._names
        }
        return waiting | self._found(key)

    def _corrected(self, key: str) -> Points:
        entry, corrections = self._entries[key], self._recipe.corrections
        corrections.reload(entry.digests)
        return corrected_points(corrections, entry.digests, entry.facts["unit_mm"])

    def _record(self, key: str, refit: bool = False) -> Record:
        """Return a scan's record with its present corrections. The fit is sure to follow them only with `refit`."""
        entry, corrected = self._entries[key], plain_points(self._corrected(key))
        fit = self._index.arrays["landmarks"][self._index.rows[entry.id]]
        stored = Record(facts=entry.facts, arrays={"landmarks": fit})
        for record in (stored, self._refitted.get(key)):
            if record and record.facts["corrected"] == corrected:
                return record
        if not refit:
            return replace(stored, facts=entry.facts | {"corrected": corrected})
        record = Record()
        with opencv_on_one_thread():
            self._recipe.fill(record, self._files[entry.id], self._bytes(key), entry, {})
        self._refitted[key] = Record(facts=record.facts, arrays={"landmarks": record.arrays["landmarks"]})
        return self._refitted[key]

    def _read(self, key: str) -> ThreeViews:
        entry, frame = self._entries[key], self._frame(key)
        mesh = cleaned(decode_scan(self._files[entry.id].path, self._bytes(key)))[0]
        vertices = mesh.vertices * entry.facts["unit_mm"] @ frame[:3] + frame[3]
        return ThreeViews(head_of(replace(mesh, vertices=vertices)))

    def _bytes(self, key: str) -> bytes:
        entry = self._entries[key]
        return read_unchanged(self._files[entry.id].path, entry)


def _shows(view: str, name: str) -> bool:
    """Tell whether a view has a copy of a point. The cheeks hide a tragion from the front."""
    return (
        "tragion" not in name
        if view == "front"
        else not name.startswith("left_" if view == "right" else "right_")
    )


def _in_millimetres(place: np.ndarray, frame: np.ndarray) -> np.ndarray:
    return np.linalg.solve(frame[:3].T, place - frame[3])
