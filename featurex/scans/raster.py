"""The inner loop of drawing: triangles to pixels. The libraries that do it need a display or a GPU."""

import numpy as np
from numba import njit

from featurex.compiling import compiled


@compiled(nogil=True, error_model="numpy")
def rasterise(
    projected: np.ndarray, triangles: np.ndarray, values: np.ndarray, width: int, height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the height of the nearest surface at each pixel (−∞ for none), and its k interpolated values.

    `projected` is (n, 3) columns, rows and heights. `values` is (2, n, k), for a triangle's front and back.
    """
    heights = np.full((height, width), -np.inf, np.float32)
    image = np.zeros((height, width, values.shape[2]), np.float32)
    for number in range(len(triangles)):
        a, b, c = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        x, y, z = projected[a, 0], projected[a, 1], projected[a, 2]
        bx, by, bz = projected[b, 0] - x, projected[b, 1] - y, projected[b, 2] - z
        cx, cy, cz = projected[c, 0] - x, projected[c, 1] - y, projected[c, 2] - z
        area = bx * cy - cx * by
        if not 1e-9 < abs(area) < np.inf:
            continue
        side = int(area > 0)
        top, middle, bottom = _from_the_top(projected, a, b, c)
        for row in range(_next(projected[top, 1], height), _next(projected[bottom, 1], height)):
            # A row runs from the long edge to one of the two others.
            start, end = (top, middle) if row < projected[middle, 1] else (middle, bottom)
            one, other = _crossing(projected, top, bottom, row), _crossing(projected, start, end, row)
            for column in range(_next(min(one, other), width), _next(max(one, other), width)):
                u = ((column - x) * cy - (row - y) * cx) / area
                v = ((row - y) * bx - (column - x) * by) / area
                level = z + u * bz + v * cz
                if level > heights[row, column]:
                    heights[row, column] = level
                    for k in range(values.shape[2]):
                        image[row, column, k] = (
                            (1 - u - v) * values[side, a, k] + u * values[side, b, k] + v * values[side, c, k]
                        )
    return heights, image


@njit(error_model="numpy")
def _from_the_top(projected: np.ndarray, a: int, b: int, c: int) -> tuple[int, int, int]:
    a, b = (b, a) if projected[a, 1] > projected[b, 1] else (a, b)
    b, c = (c, b) if projected[b, 1] > projected[c, 1] else (b, c)
    return (b, a, c) if projected[a, 1] > projected[b, 1] else (a, b, c)


@njit(error_model="numpy")
def _crossing(projected: np.ndarray, top: int, bottom: int, row: int) -> float:
    """Return the column at which an edge crosses a row. Two triangles agree on it exactly, so no gap opens."""
    share = (row - projected[top, 1]) / (projected[bottom, 1] - projected[top, 1])
    return projected[top, 0] + share * (projected[bottom, 0] - projected[top, 0])


@njit(error_model="numpy")
def _next(place: float, size: int) -> int:
    """Return the first pixel at or after a place, within the picture."""
    return int(np.ceil(min(place, size))) if place > 0 else 0
