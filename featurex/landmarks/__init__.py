"""Face detection and landmark placement."""

from featurex.landmarks.finder import DEFAULT_DETECTOR, DETECTORS, Face, check_detector, find_face

__all__ = ["DEFAULT_DETECTOR", "DETECTORS", "Face", "check_detector", "find_face"]
