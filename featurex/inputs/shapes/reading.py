"""Read one source of landmarks into an index, together with its curves and the names of its photos."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import counted, listing
from featurex.formats.files import printable
from featurex.formats.shapes import PhotoLink, read_shapes
from featurex.formats.shapes.images import Size
from featurex.formats.shapes.specimens import Say
from featurex.inputs.shapes.mirrored import TURNED
from featurex.inputs.shapes.missing import ESTIMATED, MOST_ESTIMATED
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.store.documents import DIGEST_LENGTH
from featurex.store.index import Entry, Index, compacted, pack, unpack
from featurex.store.state import Collection, Source


def read_source(
    source: Source,
    workers: Workers,
    subjects: Subjects,
    photo_size: Size | None,
    say: Say,
    estimate: bool = False,
) -> Index:
    """Read one source. With `estimate`, a specimen that lacks a few points has NaN there and does not fail."""
    path = Path(source.path)
    shapes = read_shapes(path, replace(workers, scheduler=None), subjects.has_row, photo_size, say)
    root = path if path.is_dir() else path.parent
    mesh = b"" if shapes.triangles is None else hashlib.sha256(shapes.triangles.tobytes()).digest()
    entries = []
    for id, file, points in zip(shapes.ids, shapes.files, shapes.points, strict=True):
        fault = _fault(id, points, estimate)
        facts: dict[str, Any] = {"photo": vars(shapes.photos[id])} if id in shapes.photos else {}
        if estimate and not fault and len(missing := np.flatnonzero(np.isnan(points).any(axis=1))):
            facts[ESTIMATED] = (missing + 1).tolist()
        if file.lower().endswith(".tps"):
            facts["has_scale"] = shapes.has_scale
        digest = hashlib.sha256(mesh + points.tobytes()).hexdigest()
        entries.append(
            Entry(
                id,
                printable(Path(file).relative_to(root).as_posix()),
                digest,
                # Empty specimens are all equal, so they must not count as copies of each other.
                [] if np.isnan(points).all() else [digest[:DIGEST_LENGTH]],
                key=digest,
                failure=fault,
                facts=facts,
                source=source.key,
                outcome=digest[:DIGEST_LENGTH],
            )
        )
    landmarks = compacted(shapes.points, [not entry.failure for entry in entries])
    common = {} if shapes.triangles is None else {"triangles": shapes.triangles}
    if shapes.labels:
        common["labels"] = pack(shapes.labels)
    if shapes.curves:
        common["curves"] = pack(shapes.curves)
        say(f"{path.name} has {shapes.points.shape[1]} points a specimen. {describe_curves(shapes.curves)}")
    return Index(entries, {"landmarks": landmarks}, common)


def curves_of(index: Index) -> list[list[int]]:
    return unpack(index.common["curves"]) if "curves" in index.common else []


def labels_of(index: Index) -> list[str]:
    """Return the names that the imported files give their points, if they give any."""
    return unpack(index.common["labels"]) if "labels" in index.common else []


def describe_curves(curves: list[list[int]]) -> str:
    count = len({point for curve in curves for point in curve})
    return f"The last {count:,} are semilandmarks, on {counted(len(curves), 'curve')}."


def photo_of(entry: Entry, collection: Collection) -> PhotoLink | None:
    """Return the photo that a specimen's file names, with the height that the user gave for the photos."""
    if "photo" not in entry.facts:
        return None
    photo = PhotoLink(**entry.facts["photo"])
    _, height = collection.settings.get("photo_sizes", {}).get(entry.source) or (0, 0)
    is_reversed = "y" in entry.facts.get(TURNED, "")
    return replace(photo, height=height, from_bottom=photo.from_bottom != is_reversed)


def _fault(id: str, points: np.ndarray, estimate: bool) -> str:
    is_missing = np.isnan(points).any(axis=1)
    if is_missing.all():
        return f"No points of {id!r} were placed or found. Digitise the specimen, or remove it from the file."
    is_few = is_missing.mean() <= MOST_ESTIMATED
    if is_missing.any() and not (estimate and is_few):
        return (
            f"These points of {id!r} are missing (counted from 1): {listing(np.flatnonzero(is_missing) + 1)}. "
            + (
                "Place them, or give `estimate_missing`."
                if is_few
                else "Place them, or drop them from every file."
            )
        )
    placed = points[~is_missing] if is_missing.any() else points
    return "" if (placed != placed[0]).any() else "All the specimen's points are in one place."
