"""Read meshes as specimens, and write specimens as meshes."""

from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh, encode_mesh, read_mesh
from featurex.formats.shapes.specimens import Specimen


def read(path: Path) -> list[Specimen]:
    mesh = read_mesh(path)
    return [Specimen(mesh.vertices, triangles=mesh.triangles)]


def encode(specimen: Specimen, suffix: str) -> bytes:
    if specimen.triangles is None or specimen.points.shape[1] != 3:
        raise InputError(
            f"A {suffix} file holds a 3D mesh, and these are only points. Export as tps, csv or npz."
        )
    if np.isnan(specimen.points).any():
        raise InputError(f"{specimen.name!r} has missing points, which a mesh cannot hold. Export as npz.")
    return encode_mesh(Mesh(specimen.points, specimen.triangles), suffix)
