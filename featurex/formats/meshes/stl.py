"""Read and write STL files. STL stores separate triangles, so equal corners are joined in order of first use."""

import re
from pathlib import Path

import numpy as np

from featurex.formats.meshes.mesh import Mesh, check_count, damaged, first_equal, parse_numbers

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TITLE_BYTES, _HEADER_BYTES = 80, 84


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    # Binary files may start with "solid" too, but no text makes a count that fits the file.
    if len(data) >= _HEADER_BYTES + count * _FACET.itemsize:
        check_count(count)
        corners = np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].astype(float)
    elif b"endsolid" in data[-1000:].lower():
        rows = re.findall(rb"\n[ \t]*vertex[ \t]([^\n]*)", data, re.IGNORECASE)
        check_count(len(rows) // 3)
        corners = parse_numbers(b"\n".join(rows), data)
        if len(rows) % 3 or len(corners) != 3 * len(rows):
            raise damaged("a facet does not have three corners of three numbers")
    else:
        raise damaged("it ends before its last triangle")
    if not corners.size:
        raise damaged("it has no triangles")
    return _joined(corners.reshape(-1, 3))


def encode(mesh: Mesh) -> bytes:
    facets = np.zeros(len(mesh.triangles), _FACET)
    facets["corners"] = corners = mesh.vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    return b"featurex".ljust(_TITLE_BYTES) + len(facets).to_bytes(4, "little") + facets.tobytes()


def _joined(corners: np.ndarray) -> Mesh:
    first = first_equal(corners)
    is_first = first == np.arange(len(corners))
    return Mesh(corners[is_first], (np.cumsum(is_first, dtype=np.int32) - 1)[first].reshape(-1, 3))
