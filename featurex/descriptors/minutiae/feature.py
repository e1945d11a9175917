"""The fingerprint feature: 16 minutiae about the core."""

import numpy as np

from featurex.descriptors.minutiae.points import Minutiae
from featurex.errors import InputError

CHOSEN = 16


def chosen_minutiae(minutiae: Minutiae) -> np.ndarray:
    """Return the indices of the 16 minutiae nearest the centre, clockwise from straight below it."""
    offsets = minutiae.points - minutiae.centre
    nearest = np.argsort(np.hypot(*offsets.T), kind="stable")[:CHOSEN]
    x, y = offsets[nearest].T
    return nearest[np.argsort(np.arctan2(x, -y), kind="stable")]


def fingerprint_feature(minutiae: Minutiae) -> np.ndarray:
    """Return the places and directions of the 16 minutiae nearest a print's core.

    Parameters
    ----------
    minutiae : Minutiae
        From `find_minutiae`.

    Returns
    -------
    ndarray of shape (48,)
        x, y and direction of each, clockwise from straight below the core. x and y are ridge periods from the
        core. The direction is in radians from straight down, so that it wraps at the fingertip, the way that
        minutiae near a core seldom point.

    Raises
    ------
    InputError
        If there are fewer than 16 minutiae.

    Examples
    --------
    >>> from featurex.descriptors.minutiae import find_minutiae
    >>> y, x = np.mgrid[:300, :300]
    >>> ends = [(-1) ** (i + j) * np.arctan2(y - 50 * i, x - 50 * j) for i in range(1, 6) for j in range(1, 6)]
    >>> fingerprint_feature(find_minutiae(0.5 + 0.5 * np.cos(2 * np.pi * x / 8 + sum(ends)))).shape
    (48,)
    """
    if len(minutiae.points) < CHOSEN:
        raise InputError(
            f"The print has too few minutiae: {len(minutiae.points)}, and the feature needs {CHOSEN}. Take a "
            "fuller or clearer print."
        )
    chosen = chosen_minutiae(minutiae)
    x, y = (minutiae.points[chosen] - minutiae.centre).T / minutiae.period
    turn = (minutiae.directions[chosen] + np.pi / 2) % (2 * np.pi) - np.pi
    return np.column_stack([x, y, turn]).ravel()
