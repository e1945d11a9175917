"""A mesh as a height map, and as the grey picture in which the 2D networks look for a face."""

import cv2
import numpy as np

from featurex.scans.render import Camera, height_map


def relief(vertices: np.ndarray, triangles: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Return a mesh's height map with its gaps filled, and a grey picture of that map.

    The light comes from the camera, and hollows are dark. So the picture does not depend on which way is up, on the
    triangles' winding or on a texture.
    """
    heights = height_map(vertices, triangles, camera)
    outside = np.pad(np.isnan(heights), 1, constant_values=True).astype(np.uint8)
    cv2.floodFill(outside, None, (0, 0), 2)
    heights = filled(heights)
    smooth = cv2.GaussianBlur(heights, (0, 0), 1.4)
    down, across = np.gradient(smooth)
    hollow = (cv2.GaussianBlur(heights, (0, 0), 4) - smooth).clip(-0.5, 3)
    grey = (40 + 170 / np.sqrt(1 + down**2 + across**2)) * np.exp(-0.3 * hollow)
    return heights, np.where(outside[1:-1, 1:-1] == 2, 0, grey).astype(np.uint8)


def filled(image: np.ndarray) -> np.ndarray:
    """Replace each NaN in a float32 image by a smooth blend of the values around it."""
    known = ~np.isnan(image)
    values = np.where(known, image, np.float32(0))
    if known.all() or not known.any():
        return values
    total, share = cv2.pyrDown(values), cv2.pyrDown(known.astype(np.float32))
    coarse = filled(total / np.where(share > 0, share, np.float32("nan")))
    return np.where(known, image, cv2.pyrUp(coarse, dstsize=image.shape[::-1]))


def back_projected(pixels: np.ndarray, heights: np.ndarray, camera: Camera) -> np.ndarray:
    """Return the (n, 3) points of a height map that (n, 2) pixels show."""
    places = pixels[None].astype(np.float32)
    found = cv2.remap(
        heights, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return camera.unproject(np.column_stack([pixels, found[0]]))
