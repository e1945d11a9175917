"""The named points of scans that the user corrected, and taking such corrections from a file."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.files import read_bytes
from featurex.formats.shapes.labelled import Labelled, read_labelled_specimens
from featurex.formats.tables import fold
from featurex.inputs.points import is_known, named_like
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES, InputFile
from featurex.inputs.scans.naming import named_points, points_of
from featurex.inputs.scans.reading import decode_scan
from featurex.schemes.anthropometry import SCAN_POINTS, other_side, spellings
from featurex.store.corrections import Corrections
from featurex.store.index import Entry, Index

log = logging.getLogger("featurex")
Points = dict[str, np.ndarray]  # by name, in millimetres and in the scan's own pose

# In millimetres: more than a file's rounding and less than any edit, and the most that a point may miss the surface.
_ROUNDING, _MOST_GAP = 0.06, 5


def corrected_points(corrections: Corrections, digests: Sequence[str], unit_mm: float) -> Points:
    """Return a scan's corrected points. They are saved in its own unit, so a new `scale` leaves them in place."""
    saved = corrections.saved(digests)
    return dict(zip(saved.names, unit_mm * np.array(saved.landmarks), strict=True)) if saved else {}


def correct(corrections: Corrections, entry: Entry, moved: Points, automatic: Points) -> None:
    """Save new places for some of a scan's points. A point at its automatic place is no longer corrected."""
    unit_mm = entry.facts["unit_mm"]
    points = corrected_points(corrections, entry.digests, unit_mm) | moved
    points = {name: point for name, point in points.items() if not is_at(point, automatic.get(name))}
    if points:
        corrections.set(
            entry.digests, entry.id, np.array(list(points.values())) / unit_mm, names=list(points)
        )
    else:
        corrections.remove(entry.digests)


def is_at(point: np.ndarray, place: np.ndarray | None) -> bool:
    return place is not None and bool(abs(point - place).max() < _ROUNDING)


def read_corrections(path: Path, files: Sequence[InputFile]) -> dict[str, Labelled]:
    """Read a file or folder of points, and return them by the id of the scan that they are named like."""
    specimens = read_labelled_specimens(path, is_known(files))
    matched = named_like(files, {name: name for name in specimens})
    if not matched:
        raise InputError(
            f"No points in {path} are named like a scan, such as {files[0].id!r}. Give a table with the columns "
            "id, point, x, y, z, or name each file after its scan."
        )
    if spare := [name for name in specimens if name not in matched.values()]:
        log.warning("%s holds points for scans that the study lacks: %s.", path, listing(spare))
    return {id: specimens[name] for id, name in matched.items()}


def take_corrections(
    path: Path,
    given: Mapping[str, Labelled],
    files: Sequence[InputFile],
    index: Index,
    corrections: Corrections,
) -> None:
    """Save the given points that differ from the scans' present points. If any cannot be used, save none."""
    by_id, changes, spared = {file.id: file for file in files}, [], []
    if failed := [id for id in given if id not in index.rows]:
        log.warning("These scans have no fit, so their points in %s are not used: %s.", path, listing(failed))
    order = list(named_points(index, index.made))
    for entry in (entry for entry in index.made if entry.id in given):
        fit = index.arrays["landmarks"][index.rows[entry.id]]
        present = points_of(entry, fit, index.common)
        automatic = points_of(entry, fit, index.common, corrected=False)
        try:
            points = _in_millimetres(_by_name(given[entry.id], order), fit, entry.facts["unit_mm"])
            moved = {name: point for name, point in points.items() if not is_at(point, present.get(name))}
            # Unmoved points show that this is an export, which may be older than the scan's corrections.
            is_export = len(moved) < len(points)
            if is_export and (kept := [name for name in moved if is_at(moved[name], automatic.get(name))]):
                moved = {name: point for name, point in moved.items() if name not in kept}
                spared.append(f"{entry.id} ({listing(kept, 3)})")
            if moved:
                _check_places(moved, by_id[entry.id], entry, fit)
                changes.append((entry, moved, automatic))
        except InputError as error:
            raise InputError(f"The points of {entry.id} in {path} cannot be used. {error}") from error
    for entry, moved, automatic in changes:
        correct(corrections, entry, moved, automatic)
    if spared:
        log.info("These corrections stay, although %s has their automatic places: %s.", path, listing(spared))
    if changes:
        moves = listing(f"{entry.id} ({listing(moved, 3)})" for entry, moved, _ in changes)
        log.info("Corrected the points of %s from %s: %s.", counted(len(changes), "scan"), path, moves)
    elif not spared:
        log.info("No point in %s differs from the scans' present points, so nothing was corrected.", path)


def _by_name(given: Labelled, order: Sequence[str]) -> Points:
    """Return the points under featurex's names. Unnamed points must be complete, and in the export's order."""
    labels, points = given
    if points.shape[1] != 3:
        raise InputError("The points are 2D. Give x, y and z in the scan's own coordinates.")
    if not any(labels) and len(labels) != len(order):
        raise InputError(
            f"The points have no names. Name them, or give all {len(order)} in the order that `export` prints."
        )
    known = {fold(word): name for name in SCAN_POINTS for word in spellings(name)} | {
        fold(n): n for n in order
    }
    if not any(labels):
        labels = list(order)
    if unknown := [label for label in labels if fold(label) not in known]:
        raise InputError(
            f"No point is named {listing(map(repr, unknown))}. Use the names that `export` gives the named points, "
            "or Farkas's, such as pronasale or ex_r."
        )
    names = [known[fold(label)] for label in labels]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"The file gives {listing(sorted(repeated))} more than once. Remove all but one.")
    if partly := [name for name, point in zip(names, points, strict=True) if 0 < np.isnan(point).sum() < 3]:
        raise InputError(f"A coordinate of {listing(partly)} is missing. Give x, y and z.")
    return {name: point for name, point in zip(names, points, strict=True) if np.isfinite(point).all()}


def _in_millimetres(points: Points, fit: np.ndarray, unit_mm: float) -> Points:
    """Convert points from the scan's own unit to millimetres.

    An export of scans in several units is already in millimetres, so the unit that fits the scan best is used.
    """

    def gap(factor: float) -> float:
        return sum(np.linalg.norm(fit - factor * point, axis=1).min() for point in points.values())

    factor = min((unit_mm, 1.0), key=gap)
    return {name: factor * point for name, point in points.items()}


def _check_places(moved: Points, file: InputFile, entry: Entry, fit: np.ndarray) -> None:
    """Raise InputError for points that are off the scan, or on the wrong side of the face."""
    from featurex.scans.anchoring import distances_from

    if file.kept:
        raise InputError(f"{file.path} is unavailable, and a correction needs a new fit. Connect the scan.")
    mesh, points = (
        decode_scan(file.path, read_bytes(file.path, MAX_INPUT_MEGABYTES)),
        np.array(list(moved.values())),
    )
    # The fit bridges the scan's holes, where a point may rightly lie.
    gaps = np.minimum(
        distances_from(points, entry.facts["unit_mm"] * mesh.vertices, mesh.triangles),
        np.linalg.norm(fit - points[:, None], axis=2).min(axis=1),
    )
    if off := [f"{name} ({gap:.0f} mm)" for name, gap in zip(moved, gaps, strict=True) if gap > _MOST_GAP]:
        raise InputError(
            f"These points lie off its surface: {listing(off)}. Give them in the scan's own coordinates."
        )
    frame = np.array(entry.facts["frame"])
    sides = np.where((points @ frame[:3] + frame[3])[:, 0] > 0, "left_", "right_")
    if crossed := [
        n for n, side in zip(moved, sides, strict=True) if other_side(n) != n and not n.startswith(side)
    ]:
        raise InputError(
            f"These points lie on the other side of the face: {listing(crossed)}. Name them by the subject's "
            "own right and left."
        )
