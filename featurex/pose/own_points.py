"""The standardisation of a lab's own points, which have no names, by the named points around them."""

import numpy as np

from featurex.faces.alignment import levelled
from featurex.faces.transforms import invert, similarity, transform
from featurex.landmarks.guided import following
from featurex.pose.limits import FRONTAL_TURN, SYMMETRIC_TURN
from featurex.schemes import Scheme


def with_own_points(
    landmarks: np.ndarray, standardised: np.ndarray, turns: np.ndarray, scheme: Scheme
) -> np.ndarray:
    """Standardise a lab's own points, and put them before the (n, named points, 2) `standardised` points.

    `landmarks` holds all the points as photographed. The frontal photos show which named points lie around each of
    the lab's points, and that point then moves as those named points did. Each lab digitises the hidden side of a
    turned face in its own way, which cannot be undone. So from `SYMMETRIC_TURN` on, the lab's points are placed from
    the named points alone.
    """
    frontal = turns <= max(FRONTAL_TURN, turns.min())
    mean = np.median(levelled(landmarks[frontal], scheme), axis=0)
    own_mean, named_mean, on_face = scheme.shown_points(mean), scheme.named_points(mean), scheme.named.on_face
    weights = following(own_mean, named_mean, pupil_distance=1)

    def predicted(named: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the map from the mean's frame to these named points, and the lab's predicted points in that frame."""
        matrix = similarity(named_mean[on_face], named[on_face])
        return matrix, own_mean + weights @ (transform(invert(matrix), named) - named_mean)

    own = np.empty_like(scheme.shown_points(landmarks), float)
    for row, kept in enumerate(np.interp(turns, [FRONTAL_TURN, SYMMETRIC_TURN], [1, 0])):
        from_photo, expected = predicted(scheme.named_points(landmarks[row]))
        departure = transform(invert(from_photo), scheme.shown_points(landmarks[row])) - expected
        matrix, expected = predicted(standardised[row])
        own[row] = transform(matrix, expected + kept * departure)
    return np.concatenate([own, standardised], axis=1)
