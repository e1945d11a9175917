"""Whether coordinates still hold the sizes of their specimens."""

import numpy as np

from featurex.shape.procrustes import unit_size

# The middle 80% of real faces span about 10% in size. Sliding and the tangent projection leave about 1%.
_SPAN_LEFT_BY_ALIGNMENT = 0.03
_ENOUGH = 200


def has_lost_size(landmarks: np.ndarray, rows: np.ndarray) -> bool:
    """Tell whether these rows of (n, points, dims) specimens were scaled to one size, as a Procrustes fit does.

    Their sizes are then nearly equal. They also have a size of 1, or share one centroid.
    """
    shapes = landmarks[rows[:: 1 + len(rows) // _ENOUGH]].astype(np.float64)
    low, middle, high = np.quantile(np.log(unit_size(shapes)[1]), [0.1, 0.5, 0.9])
    # Points that vary on their own would move the centroid this much, and real points move it more.
    by_chance = shapes.var(axis=0).mean() / shapes.shape[1]
    is_centred = shapes.mean(axis=1).var(axis=0).mean() < by_chance / 10
    return bool(
        high - low < _SPAN_LEFT_BY_ALIGNMENT and (is_centred or abs(middle) < _SPAN_LEFT_BY_ALIGNMENT)
    )
