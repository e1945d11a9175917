"""The structural descriptor: where a face's salient points lie, relative to the mean face and to each other."""

import numpy as np


def structural(points: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Compute the radii, angles and distances of a face's salient points.

    Parameters
    ----------
    points : ndarray of shape (..., k, 2)
        The points of one or more faces, aligned by their pupils as `faces.levelled` does.
    mean : ndarray of shape (k, 2)
        The mean face's points, aligned likewise.

    Returns
    -------
    ndarray of shape (..., 2k + 2k² + k(k − 1)/2)
        The radius and angle of each point from its mean, the radius and angle from each point to every
        mean point, and the distances between the points: 1134 values for the 21 salient points.

    References
    ----------
    Qin, Gao, Xu and Hu (2018). Modern physiognomy: an investigation on predicting personality traits and
    intelligence from the human face. Science China Information Sciences 61, 058105.

    Examples
    --------
    >>> from featurex.schemes import REFERENCE_SHAPE
    >>> structural(REFERENCE_SHAPE * [1.0, 1.05], REFERENCE_SHAPE).shape
    (1134,)
    """
    face, reference = points @ [1, 1j], mean @ [1, 1j]
    # Aligned pupils lie on their means, where an angle would be rounding noise.
    own = np.round(face - reference, 9) + 0
    # Angles are measured from the mean face's own directions, so that none wraps at ±π.
    between = reference - reference[:, None]
    np.fill_diagonal(between, 1)
    to_means = np.round(reference - face[..., None], 9)
    turned = (to_means * between.conj() + 0).reshape(*face.shape[:-1], -1)
    first, second = np.nonzero(~np.tri(len(reference), dtype=bool))
    pieces = (
        abs(own),
        np.angle(own),
        abs(to_means).reshape(turned.shape),
        np.angle(turned),
        abs(face[..., first] - face[..., second]),
    )
    return np.concatenate(pieces, axis=-1)
