"""The named points of a study's scans.

Each record holds the points that were found on its scan, and the points that the user corrected. The fit carries the
other points: a lab's own points on the atlas, and any that the scan does not show.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from featurex.formats.meshes import Mesh
from featurex.inputs.scans.atlas import StoredAtlas
from featurex.inputs.scans.checks import assess_fit
from featurex.schemes.anthropometry import SCAN_POINTS
from featurex.shape.anchors import Anchors
from featurex.store.documents import digest_of, json_digest
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index, read_arrays


def with_names(
    folder: Folder, index: Index, atlas: StoredAtlas, own: Anchors | None, earlier: Mapping[str, np.ndarray]
) -> Index:
    """Add to an index what all its fits share: the atlas's arrays, the mean colours and the carried points.

    `own` holds the lab's points, and `earlier` is what the fits shared before.
    """
    erased = folder.decisions.erased_digests
    good = [
        each for each in index.made if not assess_fit(each.facts).fails and erased.isdisjoint(each.digests)
    ]
    common = {name: array for name, array in atlas.arrays.items() if name != "vertices"}
    common |= _mean_colours(folder, good)
    # A record of an earlier release has no points of its own, and keeps those that its fit carried then.
    is_same_atlas = all(
        np.array_equal(earlier.get(name, ()), common[name]) for name in ("triangles", "point_vertices")
    )
    found = (Anchors.stored(earlier, "found") if is_same_atlas else None) or _on_atlas(atlas)
    return replace(index, common=common | found.arrays("found") | (own.arrays("own") if own else {}))


def carried_points(common: Mapping[str, np.ndarray]) -> Anchors | None:
    """Return the named places on the atlas, with which any shape of that mesh can be turned upright."""
    found, own = Anchors.stored(common, "found"), Anchors.stored(common, "own")
    return found.with_others(own) if found and own else found


def points_of(
    entry: Entry, fit: np.ndarray, common: Mapping[str, np.ndarray], corrected: bool = True
) -> dict[str, np.ndarray]:
    """Return one scan's named points, in millimetres and in its own pose.

    A corrected point comes before a lab's point on the atlas, and that comes before an automatic one.
    """
    found, own = Anchors.stored(common, "found"), Anchors.stored(common, "own")
    points = entry.facts.get("points") or (found.on(fit) if found else {})
    points = points | (own.on(fit) if own else {}) | (entry.facts.get("corrected", {}) if corrected else {})
    return {name: np.array(point, float) for name, point in points.items()}


def named_points(index: Index, entries: Sequence[Entry]) -> dict[str, np.ndarray]:
    """Return the (entries, 3) points of each name that any of these scans has, with NaN where one lacks it."""
    each = [
        points_of(entry, index.arrays["landmarks"][index.rows[entry.id]], index.common) for entry in entries
    ]
    names = dict.fromkeys(name for points in each for name in points)
    ordered = {name: None for name in SCAN_POINTS if name in names} | names
    return {name: np.array([points.get(name, [np.nan] * 3) for points in each]) for name in ordered}


def measures_digest(index: Index) -> str:
    """Return a digest of the named points and the widths. These can change while the fits stay the same."""
    anchors = carried_points(index.common)
    facts = [[entry.facts.get(name) for name in ("widths", "points", "corrected")] for entry in index.made]
    return json_digest(anchors and [anchors.names, digest_of(anchors.corners, anchors.weights)], facts)


def _mean_colours(folder: Folder, entries: Sequence[Entry]) -> dict[str, np.ndarray]:
    records = [folder / entry.record for entry in entries if entry.facts["textured"]]
    total = sum(read_arrays(record, ["colours"])["colours"] / len(records) for record in records)
    return {"colours": np.rint(total).astype(np.uint8)} if records else {}


def _on_atlas(atlas: StoredAtlas) -> Anchors:
    from featurex.scans.anatomy import anatomy
    from featurex.scans.anchoring import anchored

    mesh = Mesh(atlas.arrays["vertices"], atlas.arrays["triangles"])
    return anchored(anatomy(mesh).shown, mesh)
