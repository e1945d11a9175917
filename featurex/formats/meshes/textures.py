"""Find and read the images that a scan's materials name. A scan with a lost or damaged texture has no colours."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import file_under, read_bytes
from featurex.formats.meshes.mesh import UNCOLOURED, Mesh, Texture

_STATEMENT = re.compile(
    rb"^[ \t]*(newmtl|map_Kd)[ \t]+(?:-\w+(?: +(?:[-\d.]+|on|off))+ +)*([^\r\n]+)", re.I | re.M
)


def material_images(path: Path, libraries: list[bytes]) -> dict[bytes, Path | None]:
    """Return the path of each material's image, or None if it has none, for the OBJ file at `path`."""
    images, material = dict[bytes, Path | None](), b""
    for library in filter(None, (file_beside(path, name) for name in dict.fromkeys(libraries))):
        for keyword, value in _STATEMENT.findall(read_bytes(library)):
            if keyword.lower() == b"newmtl":
                material = value.strip()
                images.setdefault(material, None)
            elif image := file_beside(library, value):
                images[material] = image
    return images


def read_image(image: Path) -> np.ndarray | None:
    """Return an image's pixels, or None if its file is damaged."""
    from featurex.formats.photos import decode

    try:
        return decode(read_bytes(image))
    except InputError:
        return None


def read_textures(
    images: Iterable[Path | None], numbers: np.ndarray, triangles: np.ndarray, uv: np.ndarray
) -> list[Texture]:
    """Read each image that covers a triangle. Each triangle has the number of its image, and (3, 2) `uv`."""
    textures = []
    for number, image in enumerate(images):
        chosen = numbers == number
        if image and chosen.any() and (pixels := read_image(image)) is not None:
            textures.append(Texture(pixels, triangles[chosen], uv[chosen]))
    return textures


def with_textures(mesh: Mesh, textures: Sequence[Texture]) -> Mesh:
    """Return the mesh with these textures, and with each vertex in the colour that they give it."""
    if not textures:
        return mesh
    colours = np.full(mesh.vertices.shape, UNCOLOURED, np.uint8)
    for texture in textures:
        corner_of_vertex = np.full(len(colours), -1)
        corner_of_vertex[texture.triangles.ravel()] = np.arange(texture.triangles.size)
        covered = corner_of_vertex >= 0
        colours[covered] = pixels_at(texture.image, texture.uv.reshape(-1, 2)[corner_of_vertex[covered]])
    return replace(mesh, colours=colours, textures=tuple(textures))


def pixels_at(pixels: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """Return the pixels at (n, 2) texture coordinates, whose origin is the bottom left."""
    height, width, _ = pixels.shape
    u, v = np.nan_to_num(np.where((uv < 0) | (uv > 1), uv % 1, uv)).T
    rows = np.minimum((1 - v) * height, height - 1).astype(int)
    columns = np.minimum(u * width, width - 1).astype(int)
    return pixels[rows, columns]


def file_beside(file: Path, written: bytes) -> Path | None:
    """Find a file that `file` names, in the same folder or below it. Scanners often write full paths of their own."""
    name = PureWindowsPath(written.strip(b' \t"').decode(errors="replace"))
    parts = (name.name,) if name.anchor or ".." in name.parts else name.parts
    return file_under(file.parent, parts)
