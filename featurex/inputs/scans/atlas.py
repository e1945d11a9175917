"""The study's atlas, which is a lab's own or is built from the scans.

The study keeps its atlas, so that a new scan changes no other fit.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes, write_arrays
from featurex.formats.meshes import Mesh, decode_mesh, write_mesh
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES, InputFile
from featurex.inputs.scans.reading import LEAST_PARALLEL, decode_scan
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.store.index import DAMAGE, pack, read_arrays, unpack
from featurex.store.state import AtlasOrigin

if TYPE_CHECKING:
    from featurex.scans.atlas import Atlas
    from featurex.scans.own_atlas import RangeScan

MOST_DONORS = 24
MESH_FILE, ARRAY_FILE = "atlas.ply", "arrays/atlas.npz"


@dataclass(frozen=True)
class StoredAtlas:
    arrays: dict[str, np.ndarray]
    origin: AtlasOrigin

    @classmethod
    def of(cls, atlas: "Atlas", **origin: Any) -> "StoredAtlas":
        arrays = {
            "vertices": atlas.vertices,
            "triangles": atlas.triangles,
            "point_names": np.array(list(atlas.points)),
            "point_vertices": np.array(list(atlas.points.values())),
        } | ({} if atlas.mirror is None else {"mirror": atlas.mirror})
        atlas_id = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()[:20]
        return cls(arrays, AtlasOrigin(atlas_id, len(atlas.vertices), **origin))

    @classmethod
    def load(cls, study: Path) -> "StoredAtlas | None":
        try:
            arrays = read_arrays(study / ARRAY_FILE)
            return cls(arrays, AtlasOrigin(**unpack(arrays.pop("about"))))
        except DAMAGE:
            return None

    @property
    def points(self) -> dict[str, int]:
        return dict(
            zip(self.arrays["point_names"].tolist(), self.arrays["point_vertices"].tolist(), strict=True)
        )

    def save(self, study: Path) -> None:
        write_mesh(study / MESH_FILE, Mesh(self.arrays["vertices"], self.arrays["triangles"]))
        write_arrays(study / ARRAY_FILE, {**self.arrays, "about": pack(vars(self.origin))})


@lru_cache(maxsize=1)
def load_atlas(study: Path, atlas_id: str) -> "Atlas":
    """Load the study's atlas. Each process prepares it only once."""
    from featurex.scans.atlas import Atlas

    stored = StoredAtlas.load(study)
    if stored is None or stored.origin.id != atlas_id:
        raise FileNotFoundError(f"{study / ARRAY_FILE} was removed or changed meanwhile")
    arrays = stored.arrays
    return Atlas(
        arrays["vertices"],
        arrays["triangles"],
        arrays.get("mirror"),
        stored.points,
        built=bool(stored.origin.scans),
    )


def given_atlas(path: Path, kept: StoredAtlas | None) -> StoredAtlas:
    data = read_bytes(path, MAX_INPUT_MEGABYTES)
    digest = hashlib.sha256(data).hexdigest()
    if kept and kept.origin.digest == digest:
        return kept
    from featurex.scans.atlas import Atlas

    mesh = decode_mesh(data, path, colours=True)
    try:
        with opencv_on_one_thread():
            return StoredAtlas.of(Atlas.of(mesh), file=str(path), digest=digest)
    except InputError as error:
        raise InputError(f"{path} cannot be the atlas. {error}") from error


def built_atlas(files: Sequence[InputFile], workers: Workers) -> StoredAtlas | None:
    """Build an atlas, or return None if no scan can be used.

    The scans are taken from all over the list, because neighbours in the list often belong to one group.
    """
    from featurex.scans.own_atlas import build_atlas

    order = np.argsort(np.arange(len(files)) * 0.6180339887 % 1)
    # A mistaken guide file would spoil the atlas, so those files are the last resort.
    found = [(files[number], None) for number in order]
    guided = [(file, file.points.points) for file in files if hasattr(file.points, "points")]
    if not (range_scans := _donors(found, workers) or _donors(guided, workers)):
        return None
    try:
        with opencv_on_one_thread():
            return StoredAtlas.of(build_atlas(range_scans, workers), scans=len(range_scans))
    except InputError:
        return None


def _donors(tasks: Sequence[tuple[InputFile, np.ndarray | None]], workers: Workers) -> list["RangeScan"]:
    range_scans: list[RangeScan] = []
    while tasks and (wanted := MOST_DONORS - len(range_scans)):
        results = workers.map(_donor, tasks[:wanted], "Building the atlas", LEAST_PARALLEL, lambda _: None)
        range_scans, tasks = (
            range_scans + [range_scan for range_scan in results if range_scan],
            tasks[wanted:],
        )
    return range_scans


def _donor(task: tuple[InputFile, np.ndarray | None]) -> "RangeScan | None":
    from featurex.scans.own_atlas import RangeScan
    from featurex.scans.scan import Scan

    file, guides = task
    try:
        with opencv_on_one_thread():
            mesh = decode_scan(file.path, read_bytes(file.path, MAX_INPUT_MEGABYTES))
            return RangeScan.of(Scan.of(mesh, guides, file.scale))
    except (OSError, MemoryError):
        raise
    except Exception:
        return None  # The same error is reported in scans.csv when this scan is registered.
