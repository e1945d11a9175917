"""OBJ, PLY and STL files, with their vertex order kept.

They are parsed on NumPy, because the mesh libraries abort on damaged files, misread them or drop vertices.
"""

from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes, write_atomic
from featurex.formats.meshes import obj, ply, stl
from featurex.formats.meshes.mesh import MAX_MEGABYTES, MAX_TRIANGLES, Mesh

__all__ = ["MAX_TRIANGLES", "Mesh", "decode_mesh", "encode_mesh", "read_mesh", "write_mesh"]

_FORMATS = {".obj": obj, ".ply": ply, ".stl": stl}
_LARGEST_COORDINATE = 1e30


def read_mesh(path: Path, colours: bool = False) -> Mesh:
    """The mesh in a file. With `colours`, each vertex has one if the file or its texture gives them."""
    _suffix(path)
    if path.is_file() and path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {MAX_MEGABYTES} MB. Save it with fewer triangles.")
    return decode_mesh(read_bytes(path), path, colours)


def decode_mesh(data: bytes, path: Path, colours: bool = False) -> Mesh:
    """As `read_mesh`, from the content of the file at `path`."""
    if not data:
        raise InputError(f"{path} is empty. Copy it again, or remove it.")
    try:
        with np.errstate(all="ignore"):
            mesh = _FORMATS[_suffix(path)].decode(data, path, colours)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if bad := np.count_nonzero(~(np.abs(mesh.vertices) < _LARGEST_COORDINATE).all(axis=1)):
        raise InputError(
            f"{path} has NaN or infinite coordinates in {bad:,} of its vertices. Export it again."
        )
    return mesh


def write_mesh(path: Path, mesh: Mesh) -> None:
    write_atomic(path, encode_mesh(mesh, _suffix(path)))


def encode_mesh(mesh: Mesh, suffix: str) -> bytes:
    return _FORMATS[suffix].encode(mesh)


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path} is not named as a mesh. Use one of: {', '.join(_FORMATS)}.")
    return path.suffix.lower()
