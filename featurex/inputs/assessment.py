"""The outcome of an input's checks, and the check that all kinds of shape share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featurex.shape import gpa

# A shape is unusual if its distance is this many robust standard deviations above the median, and also twice the
# median.
_UNUSUAL_DEVIATIONS, _FEWEST_SHAPES = 4.5, 8


@dataclass
class Assessment:
    """The results of one input's quality checks. A severity above 1 means that a check's limit is exceeded."""

    columns: dict[str, Any] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    severity: float = 0
    fails: bool = False
    withheld: bool = False  # whether the points are so doubtful that the input is unused until accepted
    hidden: list[str] = field(default_factory=list)  # parts of the face whose points are guesses
    copy_of: int | None = None  # an earlier row with the same picture
    merit: tuple[float, ...] = ()  # among copies, the one with the highest merit is used

    def check(self, severity: float, reason: str, fails: bool = False) -> None:
        self.severity = max(self.severity, float(severity))
        if severity > 1:
            self.reasons.append(reason)
            self.fails |= fails


def check_shapes(landmarks: np.ndarray, assessments: list[Assessment], least: float = 0.02) -> None:
    """Add each shape's Procrustes distance from the sample's mean, and flag the unusual ones beyond `least`."""
    distances = gpa(landmarks).distances
    median = np.median(distances)
    limit = max(median + _UNUSUAL_DEVIATIONS * 1.4826 * np.median(abs(distances - median)), 2 * median, least)
    for distance, assessment in zip(distances.tolist(), assessments, strict=True):
        assessment.columns["procrustes_distance"] = distance
        if len(distances) >= _FEWEST_SHAPES:
            reason = (
                f"Its shape is far from the sample's mean ({distance:.3f}; {median:.3f} is typical). "
                "Check its points."
            )
            assessment.check(distance / limit, reason)
