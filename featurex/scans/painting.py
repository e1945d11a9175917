"""Pictures of a scan with all the detail of its textures, which its vertices' colours lack."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from featurex.formats.meshes.mesh import Mesh, Texture
from featurex.scans.render import Camera, drawn, height_map, render

_WHITE = (255, 255, 255)
# Colours that vary less than this, in levels of 255, are one plain colour and not a texture.
_LEAST_VARIATION = 5


def has_texture(mesh: Mesh) -> bool:
    """Tell whether a mesh's colours can show anything of a face."""
    return mesh.colours is not None and bool(mesh.colours.std(axis=0).max() > _LEAST_VARIATION)


def painted(
    mesh: Mesh, camera: Camera, shading: float, background: tuple[int, int, int] = _WHITE
) -> np.ndarray:
    """Draw a mesh as `render` does, and lay its textures over it pixel by pixel."""
    picture = render(mesh.vertices, mesh.triangles, camera, mesh.colours, shading, background, oversample=1)
    if not mesh.textures:
        return picture
    light = render(mesh.vertices, mesh.triangles, camera, (200, 200, 200), shading, oversample=1)
    nearest = height_map(mesh.vertices, mesh.triangles, camera)
    for texture in mesh.textures:
        # A vertex on a seam has several places in the image, so each triangle gets its own corners.
        corners, uv = mesh.vertices[texture.triangles.ravel()], texture.uv.reshape(-1, 2)
        heights, places = drawn(corners, np.arange(len(uv)).reshape(-1, 3), camera, np.array([uv, uv]))
        lit = cv2.multiply(_looked_up(texture.image, places), light, scale=1 / 200)
        picture = cv2.copyTo(lit, (heights > nearest - 0.01).astype(np.uint8), picture)
    return picture


def renumbered(textures: Sequence[Texture], numbers: np.ndarray) -> tuple[Texture, ...]:
    """Return the textures of a mesh whose vertices have got these new numbers, or −1 where they were dropped."""
    found = []
    for texture in textures:
        triangles = numbers[texture.triangles]
        if (kept := (triangles >= 0).all(axis=1)).any():
            found.append(replace(texture, triangles=triangles[kept], uv=texture.uv[kept]))
    return tuple(found)


def _looked_up(image: np.ndarray, uv: np.ndarray) -> np.ndarray:
    """Return an image's colours at a picture of texture coordinates, whose origin is the bottom left."""
    uv = np.nan_to_num(uv)
    uv = np.where((uv < 0) | (uv > 1), uv % 1, uv)
    height, width, _ = image.shape
    columns, rows = uv[..., 0] * width - 0.5, (1 - uv[..., 1]) * height - 0.5
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
