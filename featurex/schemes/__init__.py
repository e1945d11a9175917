"""Define the point schemes, with their anatomical names, outlines and mirror pairs."""

import numpy as np

from featurex.schemes.dlib import DLIB
from featurex.schemes.frl import FRL
from featurex.schemes.mediapipe import MEDIAPIPE
from featurex.schemes.own import OwnTemplate, joined
from featurex.schemes.salient import PUPILS, REFERENCE_SHAPE, SALIENT
from featurex.schemes.scheme import Scheme

SCHEMES = {scheme.name: scheme for scheme in (FRL, MEDIAPIPE, DLIB)}
_ENOUGH_TO_TELL, _LIKE_A_FACE = 200, 0.85

__all__ = [
    "DLIB",
    "FRL",
    "MEDIAPIPE",
    "PUPILS",
    "REFERENCE_SHAPE",
    "SALIENT",
    "SCHEMES",
    "OwnTemplate",
    "Scheme",
    "scheme_for",
    "scheme_like",
    "scheme_of_size",
]


def scheme_for(name: str, own: OwnTemplate | None = None) -> Scheme:
    """Return a known scheme, joined to a lab's own template if one is given."""
    return joined(own, SCHEMES[name]) if own else SCHEMES[name]


def scheme_of_size(size: int) -> Scheme | None:
    """Return the scheme with this many points, if any. Landmark files do not say which template they follow."""
    return next((scheme for scheme in SCHEMES.values() if scheme.size == size), None)


def scheme_like(landmarks: np.ndarray) -> Scheme | None:
    """Return the scheme with this many points, if its named points are arranged like a face.

    The number of points alone could match by chance.
    """
    if (scheme := scheme_of_size(landmarks.shape[1])) is None or not len(landmarks):
        return None
    salient = scheme.points(landmarks[:_ENOUGH_TO_TELL], SALIENT)
    # Distances between points do not depend on the pose, or on which way y runs.
    found, typical = (
        np.linalg.norm(points[..., None, :, :] - points[..., None, :], axis=-1)
        for points in (salient, REFERENCE_SHAPE)
    )
    likeness = np.corrcoef(np.median(found, axis=0).ravel(), typical.ravel())[0, 1] if found.any() else 0
    return scheme if likeness > _LIKE_A_FACE else None
