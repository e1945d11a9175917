"""The fitting of a face's points to three clicks, or to some points that the user has placed."""

import numpy as np

from featurex.errors import InputError
from featurex.faces.photo import Photo
from featurex.faces.transforms import similarity, transform
from featurex.landmarks.guided import bent
from featurex.review.template import Template

_LEAST_PIXELS = 4
# Fixed points determine a face's size and angle if they span at least this many pupil distances.
_LEAST_SPAN = 0.5
# A fit that misses the fixed points by more than this many pupil distances has found something else.
_MOST_MISS = 0.5


def from_clicks(photo: Photo, template: Template, clicks: np.ndarray) -> np.ndarray:
    """Fit the points to clicks on the two eyes, in either order, and then on the mouth."""
    across, down = clicks[1] - clicks[0], clicks[2] - clicks[:2].mean(axis=0)
    area = across[0] * down[1] - across[1] * down[0]
    if np.hypot(*across) < _LEAST_PIXELS or abs(area) < 0.3 * across @ across:
        raise InputError("Those three clicks do not make a face. Click one eye, the other, and the mouth.")
    start = template.on_marks(clicks if area > 0 else clicks[[1, 0, 2]])
    detected = template.detect(photo, template.pupils(start))
    return start if detected is None else detected


def around_fixed(photo: Photo, template: Template, points: np.ndarray, fixed: list[int]) -> np.ndarray:
    """Keep the fixed points, and fit the other points again.

    The detector starts from the present points, and also from where the fixed points alone would put a face. The
    better fit is warped through the fixed points. If the detector sees no face, the template's typical face is
    warped instead.
    """
    targets, starts = points[fixed], [points]
    if len(fixed) > 1 and _span(template.typical[fixed]) > _LEAST_SPAN * _size(template, template.typical):
        starts.append(transform(similarity(template.typical[fixed], targets), template.typical))
    if min(_size(template, start) for start in starts) < _LEAST_PIXELS:
        raise InputError("The points lie too close together to make a face. Undo, or mark the face again.")

    def miss(fit: np.ndarray) -> float:
        gaps = np.linalg.norm(fit[fixed] - targets, axis=1)
        return float(gaps.mean()) / _size(template, fit) if fixed else 0

    detected = (template.detect(photo, template.pupils(start)) for start in starts)
    fits = [fit for fit in detected if fit is not None and miss(fit) < _MOST_MISS]
    if not fits and len(starts) == 1:
        raise InputError("No face is seen there. Drag both pupils and the chin into place, and fit again.")
    best = min(fits, key=miss, default=starts[-1])
    result = bent(best, best[fixed], targets, _size(template, best))
    result[fixed] = targets
    return result


def _size(template: Template, points: np.ndarray) -> float:
    return _span(template.pupils(points))


def _span(points: np.ndarray) -> float:
    return float(np.hypot(*np.ptp(points, axis=0)))
