"""A study's imported landmarks or meshes."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.files import printable
from featurex.formats.shapes import Shapes, read_shapes
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.schemes import REFERENCE_SHAPE, SALIENT, SCHEMES, Scheme, scheme_of_size
from featurex.study.folder import Folder
from featurex.study.inputs.index import Entry, Index, compacted
from featurex.study.inputs.kinds import Assessment, Kind, check_shapes

_PICTURE_SIDE, _MOST_DRAWN = 320, 500
_ENOUGH_TO_TELL, _LIKE_A_FACE = 200, 0.85


@dataclass(frozen=True)
class Import:
    """Shapes that have been read, and can be stored.

    They replace those of the same path or id, and join the others.
    """

    path: Path
    shapes: Shapes

    @classmethod
    def plan(cls, path: Path, workers: Workers) -> "Import":
        return cls(path, read_shapes(path, replace(workers, scheduler=None)))

    @property
    def ids(self) -> list[str]:
        return self.shapes.ids

    def run(self, folder: Folder, workers: Workers) -> tuple[Index, int]:
        shapes, entries = self.shapes, []
        root = self.path if self.path.is_dir() else self.path.parent
        mesh = b"" if shapes.triangles is None else hashlib.sha256(shapes.triangles.tobytes()).digest()
        for id, file, points in zip(shapes.ids, shapes.files, shapes.points, strict=True):
            digest = hashlib.sha256(mesh + points.tobytes()).hexdigest()
            name = printable(Path(file).relative_to(root).as_posix())
            entries.append(
                Entry(id, name, digest, digest, _fault(id, points), {"path": str(self.path.resolve())})
            )
        common = {} if shapes.triangles is None else {"triangles": shapes.triangles}
        _, size, dims = shapes.points.shape
        landmarks = compacted(shapes.points, [not entry.failure for entry in entries])
        entries, landmarks = self._with_earlier(folder, entries, landmarks)
        scheme = _scheme_of(landmarks) if shapes.triangles is None else None
        Index.path(folder.path, "shapes").unlink(missing_ok=True)
        about = {"paths": sorted({entry.facts["path"] for entry in entries}), "points": size, "dims": dims}
        folder.state["inputs"]["shapes"] = about | {"scheme": scheme and scheme.name}
        folder.save()
        index = Index(entries, {"landmarks": landmarks}, common)
        index.save(folder.path, "shapes")
        return index, len(shapes.ids)

    def _with_earlier(
        self, folder: Folder, entries: list[Entry], landmarks: np.ndarray
    ) -> tuple[list[Entry], np.ndarray]:
        path, ids = str(self.path.resolve()), set(self.ids)
        others = set(folder.state["inputs"].get("shapes", {}).get("paths", ())) - {path}
        old = Index.load(folder.path, "shapes") if others else None
        kept = {
            entry.id: entry
            for entry in (old.entries if old else ())
            if entry.facts["path"] != path and entry.id not in ids
        }
        if not (old and kept):
            return entries, landmarks
        same_mesh = np.array_equal(
            old.common.get("triangles", ()), () if self.shapes.triangles is None else self.shapes.triangles
        )
        if old.arrays["landmarks"].shape[1:] != landmarks.shape[1:] or not same_mesh:
            raise InputError(
                f"{self.path} has other points or triangles than the study's {listing(others)}. Give -o "
                "another study."
            )
        earlier = old.arrays["landmarks"][[entry.id in kept for entry in old.made]]
        return [*kept.values(), *entries], np.concatenate([earlier, landmarks])


def _scheme_of(landmarks: np.ndarray) -> Scheme | None:
    """The template with this many points, if its named ones lie as a face's do.

    A count can match by chance.
    """
    if (scheme := scheme_of_size(landmarks.shape[1])) is None or not len(landmarks):
        return None
    salient = scheme.points(landmarks[:_ENOUGH_TO_TELL], SALIENT)
    # Distances between points do not depend on the pose, or on which way y runs.
    found, typical = (
        np.linalg.norm(points[..., None, :, :] - points[..., None, :], axis=-1)
        for points in (salient, REFERENCE_SHAPE)
    )
    likeness = np.corrcoef(np.median(found, axis=0).ravel(), typical.ravel())[0, 1] if found.any() else 0
    return scheme if likeness > _LIKE_A_FACE else None


def _fault(id: str, points: np.ndarray) -> str:
    if np.isnan(points).any():
        missing = np.flatnonzero(np.isnan(points).any(axis=1))
        return (
            f"These points of {id!r} are missing (counted from 1): {listing(missing + 1)}. Place them, or "
            "drop them from every file."
        )
    return "" if (points != points[0]).any() else "All its points are in one place."


def _assess(index: Index, state: dict[str, Any]) -> list[Assessment]:
    assessments = [Assessment() for _ in index.made]
    landmarks = index.arrays["landmarks"]
    check_shapes(
        landmarks[:, SCHEMES[state["scheme"]].on_face] if state["scheme"] else landmarks, assessments
    )
    return assessments


def _picture(index: Index, state: dict[str, Any], row: int, entry: Entry) -> Picture:
    points = index.arrays["landmarks"][row][:: 1 + state["points"] // _MOST_DRAWN]
    flat = points[:, :2] * ([1, -1] if state["dims"] == 3 else 1)
    middle, span = (flat.min(axis=0) + flat.max(axis=0)) / 2, max(np.ptp(flat, axis=0).max(), 1e-12)
    drawn = ((flat - middle) / span * 0.9 + 0.5) * _PICTURE_SIDE
    return Picture(None, (_PICTURE_SIDE, _PICTURE_SIDE), drawn, SCHEMES.get(state["scheme"]))


def _methods(state: dict[str, Any]) -> str:
    return f"Shapes of {state['points']:,} points in {state['dims']}D were imported."


KIND = Kind("shape", ("procrustes_distance",), _assess, _picture, _methods)
