"""The smooth warp of averages, transforms, morphs and figures. It never folds.

A map is built from small steps, each a smooth field that takes the points nearer to where they belong. A step
that stretches little is one-to-one, and so is any chain of such steps.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from featurex.pictures.edges import Edges
from featurex.schemes import Scheme

# A field is a sum of Gaussians about each point. These are their sigmas, in pupil distances, and their variances.
_SIGMAS = np.array([1.5, 0.5, 0.17, 0.06], np.float32)
_VARIANCES = np.array([1, 0.1, 0.01, 0.001], np.float32)
# The variances of a point's error, on the same scale: on the face, and on hair, ears and neck.
_FIRM, _LOOSE = 5e-4, 2e-2
_CLEAR = 0.4  # between a pin and the face, in pupil distances
_CALM = 0.3  # the width over which a warp dies away towards a still edge, in pupil distances
_CELL = 0.04  # of the grid, in pupil distances
_MOST_STRAIN = 0.5  # of one step
_LEAST_AREA = 0.05  # of a cell in the source, as a share of its area in the result
_YIELDING = 12  # points around a cell that would be smaller
_MOST_STEPS = 40


@dataclass(frozen=True)
class Flow:
    """A map of where each pixel of a result comes from. It is stored at the nodes of a grid, and linear between."""

    nodes: np.ndarray  # (rows, columns, 2)
    cell: int  # pixels between nodes
    margin: int  # cells beyond each edge of the result
    size: tuple[int, int]

    def places(self, matrix: np.ndarray | None = None) -> np.ndarray:
        """Give each pixel's x and y in the source as (height, width, 2), after any (2, 3) map."""
        nodes = self.nodes if matrix is None else cv2.transform(self.nodes, matrix)
        (width, height), cell, skipped = self.size, self.cell, self.margin - 1
        near = nodes[skipped : skipped + height // cell + 3, skipped : skipped + width // cell + 3]
        return cv2.resize(near, None, fx=cell, fy=cell)[cell : cell + height, cell : cell + width]


def flow(
    source: np.ndarray,
    target: np.ndarray,
    scheme: Scheme,
    size: tuple[int, int],
    slack: float = 1,
    pins: np.ndarray | None = None,
    still: Edges | None = None,
) -> Flow:
    """Find the warp that takes a face's (k, 2) `source` points to `target`, in an image of `size` (width, height).

    Points that would cross, such as those of closed lips, press together instead. More `slack` gives smoother
    outlines, and misses the points by more. Any (n, 2) `pins` stay in place, unless they are near the face.
    Nothing moves on or beyond the edges `still`, however near the face they are.
    A target of NaN lets its point go where the others take it.
    """
    unit = scheme.pupil_distance(np.where(np.isnan(target), source, target))
    cell = max(1, round(_CELL * unit))
    furthest = np.nanmax(abs(source - target))
    margin = 2 + int(min(furthest, unit) / cell)
    xs, ys = (
        ((np.arange(-margin, side // cell + margin + 1) + 0.5) * cell - 0.5).astype(np.float32)
        for side in size
    )
    nodes = np.dstack(np.meshgrid(xs, ys))
    to_grid = np.array([[1, 0, -xs[0]], [0, 1, -ys[0]]]) / cell
    # Pixels are fetched, so the flow runs backwards: from the target to the source.
    goals, at, errors = _guides(source, target, scheme, slack, pins, unit)
    sigmas = _SIGMAS * np.float32(unit)
    # Pixels take their moves from the nodes around them, so those next to an edge must be still too.
    still = still.inset(cell) if still else None
    window = still.window(nodes, _CALM * unit)[..., None] if still else None
    for _ in range(_MOST_STEPS):
        freedom = still.window(at, _CALM * unit)[:, None] if still else np.ones((len(at), 1), np.float32)
        kernel = _kernel(at, sigmas) * freedom * freedom.T
        forces = np.linalg.solve(kernel + np.diag(errors), goals - at)
        field = _field(at, forces * freedom, sigmas, xs, ys)
        if window is not None:
            field *= window
        share = min(1.0, _MOST_STRAIN / max(_strain(field, cell), 1e-9))
        met = cv2.remap(
            field, cv2.transform(nodes, to_grid), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        moved = nodes + share * met
        areas = _areas(moved)
        if areas.min() < _LEAST_AREA * cell**2:
            # The step is not taken, and the points that press hardest are followed less closely.
            tightest = nodes[np.unravel_index(areas.argmin(), areas.shape)]
            errors[np.linalg.norm(at - tightest, axis=1).argsort()[:_YIELDING]] *= 10
            continue
        nodes, at = moved, at + share * kernel @ forces
        if share == 1:
            break
    return Flow(nodes, cell, margin, size)


def _guides(
    source: np.ndarray, target: np.ndarray, scheme: Scheme, slack: float, pins: np.ndarray | None, unit: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the points that steer a flow, in the source and in the target, and the variance of each one's error."""
    errors, known = np.full(len(target), _LOOSE), np.isfinite(target).all(axis=1)
    errors[scheme.on_face] = _FIRM * slack
    face = np.vstack([source[scheme.on_face], target[scheme.on_face]])
    pins = np.empty((0, 2)) if pins is None else pins
    clearance = np.linalg.norm(pins[:, None] - face, axis=2).min(axis=1)
    pins = pins[clearance > _CLEAR * unit]
    errors = np.append(errors[known], np.full(len(pins), _FIRM))
    return np.vstack([source[known], pins]), np.vstack([target[known], pins]), errors


def _gaussians(squares: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """Give the Gaussians of a matrix of squared distances, with a first axis for the sigmas."""
    exponents = squares * (-0.5 / sigmas**2)[:, None, None]
    # The floor keeps products clear of the tiny numbers on which processors are slow.
    return np.exp(np.maximum(exponents, -20, out=exponents), out=exponents)


def _bells(centres: np.ndarray, places: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """Give the (sigmas, centres, places) Gaussians along one axis."""
    return _gaussians((centres.astype(np.float32)[:, None] - places) ** 2, sigmas)


def _kernel(points: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    x, y = points.T.astype(np.float32)
    return np.tensordot(_VARIANCES, _gaussians((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2, sigmas), 1)


def _field(
    points: np.ndarray, forces: np.ndarray, sigmas: np.ndarray, xs: np.ndarray, ys: np.ndarray
) -> np.ndarray:
    """Give the (rows, columns, 2) moves of a grid. A Gaussian is separable, so this is a product of matrices."""
    down = _bells(points[:, 1], ys, sigmas).reshape(-1, len(ys))
    across = _bells(points[:, 0], xs, sigmas).reshape(-1, len(xs))
    strengths = (_VARIANCES[:, None, None] * forces).reshape(-1, 2).astype(np.float32)
    return cv2.merge([down.T @ (across * strengths[:, [axis]]) for axis in (0, 1)])


def _strain(field: np.ndarray, cell: int) -> float:
    """Bound how much the field stretches any line, by the largest Frobenius norm of its gradient."""
    squares = (field[1:, 1:] - field[1:, :-1]) ** 2 + (field[1:, 1:] - field[:-1, 1:]) ** 2
    return float(np.sqrt((squares[..., 0] + squares[..., 1]).max())) / cell


def _areas(nodes: np.ndarray) -> np.ndarray:
    """Give each cell's least Jacobian, which is at one of its corners. It is negative at a fold."""
    x, y = cv2.split(nodes)
    (x_across, y_across), (x_down, y_down) = (
        [np.diff(each, axis=axis) for each in (x, y)] for axis in (1, 0)
    )
    ends = np.s_[:-1], np.s_[1:]
    corners = [
        x_across[row] * y_down[:, column] - y_across[row] * x_down[:, column]
        for row in ends
        for column in ends
    ]
    return np.min(corners, axis=0)
