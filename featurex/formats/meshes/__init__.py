"""Read OBJ, PLY, STL, VRML and glTF files, and keep the order of their vertices.

All but glTF are parsed on NumPy, because the mesh libraries abort on damaged files, misread them or drop vertices.
"""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes, write_atomic
from featurex.formats.meshes import gltf, obj, ply, stl, vrml
from featurex.formats.meshes.mesh import MAX_MEGABYTES, MAX_TRIANGLES, Mesh

__all__ = ["MAX_TRIANGLES", "Mesh", "decode_mesh", "encode_mesh", "read_mesh", "write_mesh"]

_DECODERS: dict[str, Callable[[bytes, Path, bool], Mesh]] = {
    ".obj": obj.decode,
    ".ply": ply.decode,
    ".stl": stl.decode,
    ".wrl": vrml.decode,
    ".vrml": vrml.decode,
    ".wrz": vrml.decode,
    ".glb": gltf.decode,
    ".gltf": gltf.decode,
}
_ENCODERS = {".obj": obj.encode, ".ply": ply.encode, ".stl": stl.encode}
_LARGEST_COORDINATE = 1e30


def read_mesh(path: str | Path, colours: bool = False) -> Mesh:
    """Read a triangle mesh, with its vertices in the file's order and units.

    Parameters
    ----------
    path : str or Path
        An OBJ, PLY, STL, VRML or glTF file, of up to 5 million triangles and 500 MB. Polygons and strips are
        cut into triangles, and the parts of a scene are joined.
    colours : bool, default False
        Whether to give each vertex a colour, from the file or from a texture in its folder or below.

    Returns
    -------
    Mesh
        `vertices` (n, 3), `triangles` (m, 3) counted from 0, and `colours` (n, 3) or None.

    Raises
    ------
    InputError
        If the file is damaged, cut off, too large or has no triangles.

    Examples
    --------
    >>> from pathlib import Path
    >>> from featurex.formats.meshes import read_mesh
    >>> _ = Path("square.obj").write_text("v 0 0 0\\nv 1 0 0\\nv 1 1 0\\nv 0 1 0\\nf 1 2 3 4\\n")
    >>> read_mesh("square.obj").triangles.tolist()
    [[0, 1, 2], [0, 2, 3]]
    """
    path = Path(path)
    _suffix(path, _DECODERS)
    if path.is_file() and path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {MAX_MEGABYTES} MB. Save it with fewer triangles.")
    return decode_mesh(read_bytes(path), path, colours)


def decode_mesh(data: bytes, path: Path, colours: bool = False) -> Mesh:
    """Decode a mesh as `read_mesh` does, from the bytes of the file at `path`."""
    if not data:
        raise InputError(f"{path} is empty. Copy it again, or remove it.")
    decode = _DECODERS[_suffix(path, _DECODERS)]
    try:
        with np.errstate(all="ignore"):
            mesh = decode(data, path, colours)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if bad := np.count_nonzero(~(np.abs(mesh.vertices) < _LARGEST_COORDINATE).all(axis=1)):
        raise InputError(
            f"{path} has NaN or infinite coordinates in {bad:,} of its vertices. Export it again."
        )
    return mesh


def write_mesh(path: str | Path, mesh: Mesh) -> None:
    """Write a triangle mesh. A file that is there is replaced only once the new one is whole.

    Parameters
    ----------
    path : str or Path
        Its suffix chooses the format: `.obj`, binary `.ply` or binary `.stl`. STL keeps no colours and no
        vertex order, and has single precision.
    mesh : Mesh
        `vertices` (n, 3), `triangles` (m, 3) counted from 0, and perhaps `colours` (n, 3) from 0 to 255.

    Raises
    ------
    InputError
        If the suffix is none of the three.

    Examples
    --------
    >>> import numpy as np
    >>> from featurex.formats.meshes import Mesh, read_mesh, write_mesh
    >>> red = np.array([[255, 0, 0]] * 3, np.uint8)
    >>> write_mesh("triangle.ply", Mesh(np.eye(3), np.array([[0, 1, 2]]), red))
    >>> read_mesh("triangle.ply", colours=True).colours[0].tolist()
    [255, 0, 0]
    """
    path = Path(path)
    write_atomic(path, encode_mesh(mesh, _suffix(path, _ENCODERS)))


def encode_mesh(mesh: Mesh, suffix: str) -> bytes:
    return _ENCODERS[suffix](mesh)


def _suffix(path: Path, known: Collection[str]) -> str:
    if path.suffix.lower() not in known:
        raise InputError(f"{path} is not named as a mesh. Use one of: {', '.join(known)}.")
    return path.suffix.lower()
