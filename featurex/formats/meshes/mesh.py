"""Define a triangle mesh, and the steps that the mesh readers share."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from featurex.errors import InputError

MAX_TRIANGLES = 5_000_000
MAX_MEGABYTES = 500
MAX_PARTS = 10_000  # of a scene
UNCOLOURED = 128  # the grey of vertices that have no colour, where others have


@dataclass(frozen=True, eq=False)
class Texture:
    """A texture is an RGB `image`, the (k, 3) `triangles` that it covers, and the (k, 3, 2) `uv` of their corners."""

    image: np.ndarray
    triangles: np.ndarray
    uv: np.ndarray


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh has `vertices` (n, 3) float64, `triangles` (m, 3) int32 counted from 0, and RGB `colours` (n, 3) uint8.

    If the colours came from images, `textures` holds those images with all their detail.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    colours: np.ndarray | None = None
    textures: tuple[Texture, ...] = ()


def damaged(cause: str) -> InputError:
    return InputError(f"the file is cut off or damaged ({cause}). Copy or export it again.")


def check_count(number: int, noun: str = "triangles") -> None:
    if number > MAX_TRIANGLES:
        raise InputError(f"{number:,} {noun} are past the limit of {MAX_TRIANGLES:,}. Simplify the mesh.")


def triangulate(corners: np.ndarray, sizes: np.ndarray, vertex_count: int) -> np.ndarray:
    """Cut polygons into (m, 3) triangles. `corners` lists the vertices of all polygons, and `sizes` counts them."""
    if not vertex_count:
        raise damaged("it has no vertices")
    if not len(sizes):
        raise _no_triangles()
    if sizes.min() < 3:
        raise damaged(f"face {sizes.argmin() + 1:,} has fewer than three corners")
    if not (corners.min() >= 0 and corners.max() < vertex_count):
        raise damaged(f"a face uses a vertex that is not among its {vertex_count:,}")
    check_count(len(corners) - 2 * len(sizes))
    first = np.repeat(np.cumsum(sizes) - sizes, sizes - 2)
    second = np.arange(len(first)) + 2 * np.repeat(np.arange(len(sizes)), sizes - 2) + 1
    return np.column_stack([corners[first], corners[second], corners[second + 1]]).astype(np.int32)


def unstripped(indices: np.ndarray) -> np.ndarray:
    """Cut strips that are separated by -1 into (m, 3) triangles that all face the same way."""
    places = np.arange(len(indices))
    strip_starts = np.maximum.accumulate(np.where(indices == -1, places + 1, 0))
    triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
    is_odd = (places - strip_starts)[:-2] % 2 == 1
    triangles[is_odd] = triangles[is_odd][:, [1, 0, 2]]
    # Strips are also joined by repeating a vertex.
    has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return triangles[has_area & (triangles != -1).all(axis=1)]


def first_equal(vertices: np.ndarray) -> np.ndarray:
    """Return, for each of (n, 3) vertices, the number of the first vertex that lies in the same place."""
    order = np.lexsort(vertices.T)
    is_new = np.append(True, np.diff(vertices[order], axis=0).any(axis=1))
    first = np.empty(len(vertices), np.int32)
    first[order] = order[is_new][np.cumsum(is_new) - 1]
    return first


def transformed(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    """Return the mesh after a transform by a 4 × 4 matrix."""
    return replace(mesh, vertices=mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3])


def merged(parts: Iterable[Mesh]) -> Mesh:
    """Join the parts of a scene into one mesh."""
    vertices, triangles, colours = [], [], []
    textures: list[Texture] = []
    vertex_count, triangle_count, has_colours = 0, 0, False
    for part in parts:
        vertices.append(part.vertices)
        triangles.append(part.triangles + np.int32(vertex_count))
        textures += [replace(each, triangles=each.triangles + vertex_count) for each in part.textures]
        grey = np.full(part.vertices.shape, UNCOLOURED, np.uint8)
        colours.append(grey if part.colours is None else part.colours)
        has_colours |= part.colours is not None
        vertex_count += len(part.vertices)
        triangle_count += len(part.triangles)
        check_count(vertex_count, "vertices")
        check_count(triangle_count)
    if not vertices:
        raise _no_triangles()
    rgb = np.vstack(colours) if has_colours else None
    return Mesh(np.vstack(vertices), np.vstack(triangles), rgb, tuple(textures))


def _no_triangles() -> InputError:
    return InputError(
        "the file has no triangles, so it is a point cloud or is cut off. Export a surface mesh."
    )


def parse_numbers(text: bytes, file: bytes | None, dtype: type = float) -> np.ndarray:
    """Parse the numbers in `text`. If the whole `file` is given, an error names the line."""
    try:
        # Before NumPy 2.3, a word that is not a number only ends the array and warns.
        with warnings.catch_warnings(action="error"):
            return np.fromstring(text, dtype, sep=" ") if text and not text.isspace() else np.empty(0, dtype)
    except (ValueError, DeprecationWarning):
        pass
    for row in text.splitlines():
        for word in row.split():
            try:
                dtype(word)
            except ValueError:
                place = "it"
                if file is not None:
                    start = file.find(row) if row in file else file.rfind(word)
                    line = file.count(b"\n", 0, start) + 1
                    place = f"line {line}"
                raise damaged(f"{place} has {word[:20].decode('latin-1')!r} for a number") from None
    raise damaged("it has text in place of numbers")


def as_colours(values: np.ndarray) -> np.ndarray:
    """Convert values whose maximum is 1, 255 or 65,535 to 8-bit colours."""
    scale = 1.0
    if values.dtype.kind == "f" and values.max() <= 1:
        scale = 255
    elif values.max() > 256:
        scale = 255 / 65_535
    return np.clip(np.rint(np.nan_to_num(values * scale)), 0, 255).astype(np.uint8)
