"""The study's atlas: a lab's own or one built from the scans.

It is kept, so that new scans leave the others be.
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
from featurex.parallel import Workers, steady_opencv
from featurex.study.inputs.index import DAMAGE, pack, read_arrays, unpack
from featurex.study.inputs.intake import MAX_INPUT_MEGABYTES
from featurex.study.inputs.scans_recipe import ScanRecipe, read_scan
from featurex.study.inputs.sources import Source

if TYPE_CHECKING:
    from featurex.scans.atlas import Atlas
    from featurex.scans.own_atlas import Donor

MOST_DONORS = 24
MESH_FILE, _ARRAY_FILE = "atlas.ply", "arrays/atlas.npz"


@dataclass(frozen=True)
class StoredAtlas:
    """`about` has its `stamp` and `vertices`, and either a `file` and `digest` or the number of `scans` behind it."""

    arrays: dict[str, np.ndarray]
    about: dict[str, Any]

    @classmethod
    def of(cls, atlas: "Atlas", **origin: Any) -> "StoredAtlas":
        arrays = {
            "vertices": atlas.vertices,
            "triangles": atlas.triangles,
            "point_names": np.array(list(atlas.points)),
            "point_vertices": np.array(list(atlas.points.values())),
        } | ({} if atlas.mirror is None else {"mirror": atlas.mirror})
        stamp = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()[:20]
        return cls(arrays, {"stamp": stamp, "vertices": len(atlas.vertices), **origin})

    @classmethod
    def load(cls, study: Path) -> "StoredAtlas | None":
        try:
            arrays = read_arrays(study / _ARRAY_FILE)
            return cls(arrays, unpack(arrays.pop("about")))
        except DAMAGE:
            return None

    def save(self, study: Path) -> None:
        write_mesh(study / MESH_FILE, Mesh(self.arrays["vertices"], self.arrays["triangles"]))
        write_arrays(study / _ARRAY_FILE, {**self.arrays, "about": pack(self.about)})


@lru_cache(maxsize=1)
def load_atlas(study: Path, stamp: str) -> "Atlas":
    """Each process prepares an atlas once."""
    from featurex.scans.atlas import Atlas

    stored = StoredAtlas.load(study)
    if stored is None or stored.about["stamp"] != stamp:
        raise FileNotFoundError(f"{study / _ARRAY_FILE} was removed or changed meanwhile")
    arrays = stored.arrays
    points = dict(zip(arrays["point_names"].tolist(), arrays["point_vertices"].tolist(), strict=True))
    return Atlas(
        arrays["vertices"], arrays["triangles"], arrays.get("mirror"), points, built="scans" in stored.about
    )


def given_atlas(path: Path, kept: StoredAtlas | None) -> StoredAtlas:
    data = read_bytes(path, MAX_INPUT_MEGABYTES)
    digest = hashlib.sha256(data).hexdigest()
    if kept and kept.about.get("digest") == digest:
        return kept
    from featurex.scans.atlas import Atlas

    steady_opencv()
    mesh = decode_mesh(data, path, colours=True)
    try:
        return StoredAtlas.of(Atlas.of(mesh), file=str(path), digest=digest)
    except InputError as error:
        raise InputError(f"{path} cannot be the atlas. {error}") from error


def built_atlas(sources: Sequence[Source], workers: Workers) -> StoredAtlas | None:
    """From scans spread over the list, since neighbours in it are often one group. None if none will do."""
    from featurex.scans.own_atlas import build_atlas

    order = np.argsort(np.arange(len(sources)) * 0.6180339887 % 1)
    # A mistaken guide file would spoil the atlas, so those files are the last resort.
    found = [(sources[number].path, None) for number in order]
    guided = [(s.path, s.given.guides) for s in sources if isinstance(s.given.guides, np.ndarray)]
    if not (donors := _donors(found, workers) or _donors(guided, workers)):
        return None
    steady_opencv()
    try:
        return StoredAtlas.of(build_atlas(donors, workers), scans=len(donors))
    except InputError:
        return None


def _donors(tasks: Sequence[tuple[Path, np.ndarray | None]], workers: Workers) -> list["Donor"]:
    donors: list[Donor] = []
    while tasks and (wanted := MOST_DONORS - len(donors)):
        results = workers.map(
            _donor, tasks[:wanted], "Building the atlas", ScanRecipe.least_parallel, lambda _: None
        )
        donors, tasks = donors + [donor for donor in results if donor], tasks[wanted:]
    return donors


def _donor(task: tuple[Path, np.ndarray | None]) -> "Donor | None":
    from featurex.scans.own_atlas import Donor

    path, guides = task
    steady_opencv()
    try:
        return Donor.of(read_scan(path, read_bytes(path, MAX_INPUT_MEGABYTES), guides))
    except (OSError, MemoryError):
        raise
    except Exception:
        return None  # Its own row will give the cause.
