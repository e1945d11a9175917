"""A lab's own points on the atlas: `atlas_landmarks`."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.meshes import Mesh, read_mesh
from featurex.formats.shapes.labelled import read_labelled
from featurex.formats.tables import fold
from featurex.inputs.scans.atlas import MESH_FILE, StoredAtlas
from featurex.schemes.anthropometry import SCAN_POINTS
from featurex.shape.anchors import Anchors
from featurex.store.folder import Folder

log = logging.getLogger("featurex")
# The names that measures read, however the lab spells them.
_KNOWN = {fold(name): name for name in (*SCAN_POINTS, "right_cheek", "left_cheek", "right_jaw", "left_jaw")}
_MOST_GAP = 3  # millimetres between a point and the atlas's surface
_MOST_POINTS = 5000
_OUTWARDS = {"right": -1, "left": 1}  # along the atlas's x


def own_points(folder: Folder, path: Path, atlas: StoredAtlas | None, is_saved: bool) -> Anchors:
    """Read a lab's points, and fix them to the atlas.

    `atlas` is None if it has not been built yet. `is_saved` tells whether it is the atlas in the study's folder.
    """
    if atlas is None:
        raise InputError(
            f"The points in {path} cannot lie on an atlas that has yet to be built. Register without "
            f"`atlas_landmarks`, or with `reset` atlas_landmarks, and then place them on the study's {MESH_FILE}."
        )
    index = folder.index("scans") if is_saved else None
    kept = Anchors.stored(index.common, "own") if index else None
    needed = [path, *([Path(atlas.origin.file)] if atlas.origin.file else [])]
    in_force = folder.state.inputs["scans"].settings.get("atlas_landmarks") if index else None
    if kept and in_force == str(path) and (lost := [each for each in needed if not each.exists()]):
        log.warning("%s is unavailable, so the lab's points on the atlas stay as they were.", lost[0])
        return kept
    anchors = _placed(path, _read(path), atlas, is_saved)
    _check_sides(path, anchors.on(atlas.arrays["vertices"]))
    if not kept or kept.names != anchors.names:
        _report_names(path, anchors.names)
    return anchors


def _check_sides(path: Path, places: dict[str, np.ndarray]) -> None:
    """Refuse points on the wrong side of the face. Many labs name the sides as the viewer sees them."""
    known = [name for name in places if name in _KNOWN.values()]
    if crossed := [name for name in known if _OUTWARDS.get(name.partition("_")[0], 0) * places[name][0] < 0]:
        raise InputError(
            f"These points in {path} lie on the other side of the face: {listing(crossed)}. Name them by the "
            "subject's own right and left."
        )


def _report_names(path: Path, names: list[str]) -> None:
    """Tell the user which points replace automatic points. A point with another name, such as `ch_r`, does not."""
    known = [name for name in names if name in _KNOWN.values()]
    if known:
        log.info("These points in %s replace the automatic ones: %s.", path, listing(known, len(known)))
    if others := [name for name in names if name not in known]:
        log.info(
            "These points in %s are added. Only your own measures can use them: %s.", path, listing(others)
        )


def _read(path: Path) -> dict[str, np.ndarray]:
    labels, points = read_labelled(path)
    if points.shape[1] != 3 or not 0 < len(points) <= _MOST_POINTS:
        raise InputError(
            f"{path} holds {counted(len(points), 'point')} in {points.shape[1]}D. Give `atlas_landmarks` 1 to "
            f"{_MOST_POINTS:,} points in 3D."
        )
    names = [_KNOWN.get(fold(label), label) or f"point_{number}" for number, label in enumerate(labels, 1)]
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"{path} has several points named {listing(repeated)}. Give each its own name.")
    if unplaced := [name for name, point in zip(names, points, strict=True) if not np.isfinite(point).all()]:
        raise InputError(f"{path} has no coordinates for {listing(unplaced)}. Place or remove them.")
    return dict(zip(names, points, strict=True))


def _placed(path: Path, places: dict[str, np.ndarray], atlas: StoredAtlas, is_saved: bool) -> Anchors:
    """Fix points to the atlas. They may be in the coordinates of the lab's file or of the study's copy."""
    from featurex.scans.anchoring import anchored
    from featurex.scans.pose import Pose

    mesh, file = Mesh(atlas.arrays["vertices"], atlas.arrays["triangles"]), atlas.origin.file
    frames = [places] if is_saved else []
    if file and Path(file).exists():
        pose = Pose.between(read_mesh(Path(file)).vertices.astype(float), mesh.vertices)
        frames.insert(0, {name: pose(point) for name, point in places.items()})
    tried = []
    for points in frames:
        anchors = anchored(points, mesh)
        gaps = {name: np.linalg.norm(foot - points[name]) for name, foot in anchors.on(mesh.vertices).items()}
        tried.append((anchors, gaps))
    anchors, gaps = min(tried, key=lambda each: np.mean(list(each[1].values())))
    if off := [f"{name} ({gap:.0f} mm)" for name, gap in gaps.items() if gap > _MOST_GAP]:
        raise InputError(
            f"These points in {path} are off the atlas's surface: {listing(off)}. Place them on "
            f"{file or f'the study’s {MESH_FILE}'}, in its coordinates, or use `reset` atlas_landmarks."
        )
    return anchors
