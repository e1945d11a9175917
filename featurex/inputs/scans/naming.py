"""The named points of a study's fits.

They are kept apart from what a fit depends on, so that they can change with no scan fitted again.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.inputs.scans.atlas import StoredAtlas
from featurex.inputs.scans.checks import assess_fit
from featurex.parallel import opencv_on_one_thread
from featurex.shape.anchors import Anchors
from featurex.store.documents import digest_of, json_digest
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index, read_arrays

# Raise it when the same fits would give other points.
REVISION = 1


def with_names(
    folder: Folder, index: Index, atlas: StoredAtlas, own: Anchors | None, earlier: Mapping[str, np.ndarray]
) -> Index:
    """With all that the fits share: the atlas's arrays, their mean colours, and their named points.

    `own` are the lab's points, and `earlier` is what the fits shared before.
    """
    erased = folder.decisions.erased_digests
    rows = [
        row
        for row, entry in enumerate(index.made)
        if not assess_fit(entry.facts).fails and erased.isdisjoint(entry.digests)
    ]
    common = {name: array for name, array in atlas.arrays.items() if name != "vertices"}
    common |= _mean_colours(folder, [index.made[row] for row in rows])
    basis = json_digest(REVISION, atlas.origin.id, [index.made[row].outcome for row in rows])
    found = Anchors.stored(earlier, "found") if str(earlier.get("found_from")) == basis else None
    if found is None:
        fits = [index.arrays["landmarks"][row] for row in rows]
        with opencv_on_one_thread():
            found = _on_mean_face(fits, atlas, common.get("colours"))
    common |= {"found_from": np.array(basis), **found.arrays("found"), **(own.arrays("own") if own else {})}
    return replace(index, common=common)


def named_points(common: Mapping[str, np.ndarray]) -> Anchors | None:
    """From what an index's fits share. The lab's own replace those of the same name that were found."""
    found, own = Anchors.stored(common, "found"), Anchors.stored(common, "own")
    return found.with_others(own) if found and own else found


def measures_digest(index: Index) -> str:
    """Changes with the named points and the widths, which the outcome of no scan does."""
    points, widths = named_points(index.common), [entry.facts.get("widths") for entry in index.made]
    return json_digest(points and [points.names, digest_of(points.corners, points.weights)], widths)


def _mean_colours(folder: Folder, entries: Sequence[Entry]) -> dict[str, np.ndarray]:
    records = [folder / entry.record for entry in entries if entry.facts["textured"]]
    total = sum(read_arrays(record, ["colours"])["colours"] / len(records) for record in records)
    return {"colours": np.rint(total).astype(np.uint8)} if records else {}


def _on_mean_face(fits: Sequence[np.ndarray], atlas: StoredAtlas, colours: np.ndarray | None) -> Anchors:
    from featurex.scans.anatomy import anatomy
    from featurex.scans.anchoring import anchored
    from featurex.scans.mean_face import mean_face

    mesh = Mesh(atlas.arrays["vertices"], atlas.arrays["triangles"], colours)
    if fits:
        with suppress(InputError):
            mean = mean_face(fits, mesh, atlas.arrays.get("mirror"))
            return anchored(anatomy(mean), mean)
    # These may lie on the atlas's cut edge.
    rough = {name: at for name, at in atlas.points.items() if not name.endswith(("_cheek", "_jaw"))}
    return anchored({name: mesh.vertices[at] for name, at in rough.items()}, mesh)
