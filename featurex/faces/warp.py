"""The piecewise-affine warp of the descriptors' crops. Pictures that people see use `flow`."""

import cv2
import numpy as np

_BORDER = np.array([[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5]])


class Warp:
    """A warp that moves any image's points to one (k, 2) `target` in an image of `size` (width, height).

    A frame around the image and the target stays in place.
    """

    def __init__(self, target: np.ndarray, size: tuple[int, int]) -> None:
        low = np.minimum(target.min(axis=0), 0) - 0.3 * max(size)
        high = np.maximum(target.max(axis=0), size) + 0.3 * max(size)
        self._target = target
        nodes = np.concatenate([target, low + _BORDER * (high - low)])
        triangles = _delaunay(nodes)
        owner = np.zeros(size[::-1], np.int32)
        for index, corners in enumerate(nodes[triangles]):
            cv2.fillConvexPoly(owner, np.rint(corners * 16).astype(np.int32), (index,), shift=4)
        pixels = np.dstack([*np.meshgrid(*map(np.arange, size)), np.ones(size[::-1])])
        to_weights = np.linalg.inv(np.dstack([nodes[triangles], np.ones(triangles.shape)]))
        self._weights = np.einsum("yxi,yxij->jyx", pixels, to_weights[owner]).astype(np.float32)
        self._corners = np.ascontiguousarray(np.moveaxis(triangles[owner], 2, 0))
        self._grid = pixels[..., :2].astype(np.float32).view(np.complex64)[..., 0]

    def __call__(self, image: np.ndarray, source: np.ndarray, origin: np.ndarray | None = None) -> np.ndarray:
        """Warp an image whose points are at `source`. `origin` is where the output lies in a larger image."""
        start = np.zeros(2) if origin is None else origin
        moves = np.concatenate([source - start - self._target, np.zeros_like(_BORDER)]) + start
        # As complex numbers, x and y are gathered in one step.
        shifts = (moves @ [1, 1j]).astype(np.complex64).take(self._corners) * self._weights
        places = (self._grid + shifts.sum(axis=0))[..., None].view(np.float32)
        return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _delaunay(nodes: np.ndarray) -> np.ndarray:
    """Return the (triangles, 3) node indices of a Delaunay triangulation.

    It uses OpenCV, since importing SciPy would slow the start of every worker.
    """
    low, span = nodes.min(axis=0), np.ptp(nodes, axis=0).max()
    # A wide rectangle keeps OpenCV's own outer vertices from claiming the edges of the frame.
    division = cv2.Subdiv2D((*(low - 10 * span).astype(int).tolist(), int(21 * span), int(21 * span)))
    division.insert(nodes.tolist())
    corners = np.reshape(division.getTriangleList(), (-1, 3, 1, 2))
    return np.linalg.norm(corners - nodes, axis=3).argmin(axis=2)
