"""A print with its minutiae drawn on it."""

import cv2
import numpy as np

from featurex.descriptors.minutiae.feature import chosen_minutiae
from featurex.descriptors.minutiae.points import Minutiae
from featurex.descriptors.minutiae.spacing import around, zoomed

_SIDE = 560
_CHOSEN, _OTHER, _CENTRE = (213, 60, 0), (0, 114, 200), (0, 158, 80)


def overlay(grey: np.ndarray, minutiae: Minutiae) -> np.ndarray:
    """Draw the print's area in RGB: the chosen minutiae red, the others blue, the centre and outline green."""
    start, cut = around(grey, minutiae.outline, 2 * minutiae.period)
    zoom = _SIDE / max(cut.shape)
    cut = zoomed(cut, zoom)
    pale = np.interp(cut, np.quantile(cut[::3, ::3], [0.01, 0.99]), [120, 255]).astype(np.uint8)
    image = cv2.cvtColor(pale, cv2.COLOR_GRAY2RGB)

    def in_overlay(points: np.ndarray) -> np.ndarray:
        return np.rint((points - start + 0.5) * zoom - 0.5).astype(np.int32)

    cv2.polylines(image, [in_overlay(minutiae.outline)], True, _CENTRE, 1, cv2.LINE_AA)
    cv2.drawMarker(image, in_overlay(minutiae.centre).tolist(), _CENTRE, cv2.MARKER_CROSS, 26, 3)
    chosen = chosen_minutiae(minutiae)
    heading = np.column_stack([np.cos(minutiae.directions), np.sin(minutiae.directions)])
    for index, (point, way) in enumerate(zip(in_overlay(minutiae.points), heading, strict=True)):
        colour = _CHOSEN if index in chosen else _OTHER
        rim, tip = (np.rint(point + length * way).astype(int).tolist() for length in (7, 20))
        cv2.circle(image, point.tolist(), 7, colour, 2, cv2.LINE_AA)
        cv2.line(image, rim, tip, colour, 2, cv2.LINE_AA)
    return image
