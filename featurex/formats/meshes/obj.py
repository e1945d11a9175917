"""Read and write Wavefront OBJ files."""

import re
from pathlib import Path

import numpy as np

from featurex.formats.meshes.mesh import (
    Mesh,
    Texture,
    as_colours,
    check_count,
    damaged,
    parse_numbers,
    triangulate,
)
from featurex.formats.meshes.textures import material_images, read_textures, with_textures

# Only these statements are joined, since a comment or a Windows path may end in a backslash too.
_CONTINUED = re.compile(rb"^[ \t]*(?:v|vt|f)[ \t](?:[^\n\\#]*\\[ \t]*\n)+[^\n]*", re.MULTILINE)


def decode(data: bytes, path: Path, colours: bool) -> Mesh:
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\\" in data:
        data = _CONTINUED.sub(lambda lines: _unwrapped(lines[0]), data)
    check_count(data.count(b"\nf "))
    check_count(data.count(b"\nv "), "vertices")
    values = _table(data, b"v", 3)
    corners, uv_corners, sizes = _faces(data)
    corners = _from_zero(corners, sizes, data, b"v")
    triangles = triangulate(corners, sizes, len(values))
    # OBJ has no counts and no end mark, so a cut among the faces shows only in the vertices left unused.
    ends_in_a_face = data.rpartition(b"\n")[2].startswith(b"f")
    if ends_in_a_face and np.count_nonzero(np.bincount(corners)) < 0.99 * len(values):
        raise damaged("it stops within its faces")
    mesh = Mesh(np.ascontiguousarray(values[:, :3]), triangles)
    # A texture comes first, because some programs write one plain grey as the colour of every vertex beside it.
    if colours and uv_corners.any():
        uv_corners = _from_zero(uv_corners, sizes, data, b"vt")
        if textures := _textures(data, path, triangles, uv_corners, sizes):
            return with_textures(mesh, textures)
    if colours and values.shape[1] >= 6:
        return Mesh(mesh.vertices, triangles, as_colours(values[:, 3:6]))
    return mesh


def encode(mesh: Mesh) -> bytes:
    values = mesh.vertices
    if mesh.colours is not None:
        values = np.hstack([values, (mesh.colours / 255).round(4)])
    vertices = ("v" + " %r" * values.shape[1] + "\n") * len(values) % tuple(values.ravel().tolist())
    faces = "f %d %d %d\n" * len(mesh.triangles) % tuple((mesh.triangles + 1).ravel().tolist())
    return (vertices + faces).encode()


def _unwrapped(lines: bytes) -> bytes:
    """Join a statement that spans several lines, and add empty lines so that later lines keep their numbers."""
    return lines.replace(b"\\", b" ").replace(b"\n", b" ") + b"\n" * lines.count(b"\n")


def _statement(keyword: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]*" + keyword + rb"([ \t][^\n#]*)")


def _words(data: bytes, keyword: bytes, dtype: type) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the numbers on all `keyword` lines, whether each number follows a slash, and where each line starts."""
    text = b"\n".join([b"", *_statement(keyword).findall(b"\n" + data)])
    text = text.replace(b"//", b"/0/") if dtype is int else text.replace(b",", b".")
    numbers = parse_numbers(text.replace(b"/", b" "), data, dtype)
    characters = np.frombuffer(text, np.uint8)
    gap = (characters <= ord(" ")) | (characters == ord("/"))
    before = np.flatnonzero(gap[:-1] & ~gap[1:])
    if len(before) != len(numbers):
        raise damaged(f"its {keyword.decode()} lines hold more than numbers")
    line_starts = np.searchsorted(before, np.flatnonzero(characters == ord("\n")))
    return numbers, characters[before] == ord("/"), line_starts


def _table(data: bytes, keyword: bytes, least: int) -> np.ndarray:
    """Return the columns of numbers that all `keyword` lines have."""
    numbers, _, starts = _words(data, keyword, float)
    widths = np.diff(starts, append=len(numbers))
    if len(widths) and widths.min() < least:
        line = data.count(b"\n", 0, _offsets(data, keyword)[widths.argmin()]) + 1
        raise damaged(f"line {line} has fewer than {least} numbers")
    return numbers[starts[:, None] + np.arange(widths.min() if len(widths) else least)]


def _faces(data: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each corner's vertex and texture number as written (0 for none), and each face's number of corners."""
    numbers, after_slash, starts = _words(data, b"f", int)
    corners = np.flatnonzero(~after_slash)
    has_uv = np.append(after_slash, False)[corners + 1]
    uv_corners = np.where(has_uv, numbers.take(corners + 1, mode="clip"), 0)
    return numbers[corners], uv_corners, np.diff(np.searchsorted(corners, starts), append=len(corners))


def _offsets(data: bytes, keyword: bytes) -> np.ndarray:
    return np.fromiter((match.start() for match in _statement(keyword).finditer(b"\n" + data)), int)


def _from_zero(numbers: np.ndarray, sizes: np.ndarray, data: bytes, keyword: bytes) -> np.ndarray:
    """Convert OBJ's indices to count from 0. They count from 1, or backwards from the face's line if negative."""
    if not (numbers < 0).any():
        return numbers - 1
    so_far = np.searchsorted(_offsets(data, keyword), _offsets(data, b"f"))
    return np.where(numbers < 0, numbers + np.repeat(so_far, sizes), numbers - 1)


def _textures(
    data: bytes, path: Path, triangles: np.ndarray, uv_corners: np.ndarray, sizes: np.ndarray
) -> list[Texture]:
    images = material_images(path, _statement(b"mtllib").findall(b"\n" + data))
    numbering = {image: number for number, image in enumerate(dict.fromkeys(filter(None, images.values())))}
    if not numbering:
        return []
    uv = _table(data, b"vt", 2)[:, :2].astype(np.float32)
    # Faces before the first `usemtl` take the first image. So do those of an undefined material, if it is the only one.
    first, names = next(iter(numbering)), _statement(b"usemtl").findall(b"\n" + data)
    used = [first, *(images.get(name.strip(), first if len(numbering) == 1 else None) for name in names)]
    by_face = np.searchsorted(_offsets(data, b"usemtl"), _offsets(data, b"f")) if len(set(used)) > 1 else 0
    by_run = np.array([numbering[image] if image else -1 for image in used])
    by_triangle = np.repeat(np.broadcast_to(by_run[by_face], sizes.shape), sizes - 2)
    places = uv_corners[triangulate(np.arange(len(uv_corners)), sizes, len(uv_corners))]
    by_triangle[((places < 0) | (places >= len(uv))).any(axis=1)] = -1
    return (
        read_textures(numbering, by_triangle, triangles, uv.take(places, axis=0, mode="clip"))
        if len(uv)
        else []
    )
