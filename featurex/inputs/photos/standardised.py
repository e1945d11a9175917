"""The standardised points of all a study's photos."""

import numpy as np

from featurex.pose.own_points import with_own_points
from featurex.schemes import Scheme
from featurex.store.index import Index


def turns_of(index: Index) -> np.ndarray:
    """Return each photo's turn, with NaN if its record has no standardised points."""
    return np.array([entry.facts.get("turn") for entry in index.made], float)


def standardised_points(index: Index, scheme: Scheme) -> np.ndarray:
    """Return the (photos, points, 2) standardised points.

    Records hold only the named points. The points of a lab's own template are computed from them.
    """
    named = index.arrays["standardised"]
    if not scheme.halves:
        return named
    landmarks, turns = index.arrays["landmarks"], turns_of(index)
    points, known = np.zeros(landmarks.shape), np.isfinite(turns)
    points[known] = with_own_points(landmarks[known], scheme.named_points(named[known]), turns[known], scheme)
    return points
