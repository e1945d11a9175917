"""The search for faces: the quick way first, then rotated, from further away and tile by tile."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featurex.faces.photo import Photo
from featurex.landmarks.detection import FAR, NEAR, detect, region_brightening
from featurex.landmarks.mesh import fit_surface
from featurex.landmarks.regions import Region
from featurex.schemes import MEDIAPIPE

# Log odds from the detector and from the mesh network. A face that passes both "certain" limits is not checked
# again.
_CERTAIN_DETECTION, _CERTAIN_PRESENCE = 1.8, 15.0
_LEAST_DETECTION, LEAST_PRESENCE = 1.0, 10.0
# In pixels. A smaller region has too few pixels to tell a face from a blot.
_SMALLEST_SIDE = 36
# A face that fills less of the frame than this may have others beside it that only the far detector sees.
_PORTRAIT_SHARE = 0.35
# The detector puts the eyes at most 0.1 of a face's side apart in a profile, and 0.22 or more at three-quarters.
_PROFILE_EYE_GAP = 0.16
# A mesh has the outer corners of its eyes at most 0.2 of its side apart, and 0.24 or more at three-quarters.
_PROFILE_EYE_SPAN = 0.22
_X_AXIS = np.array([1.0, 0.0])


@dataclass(frozen=True)
class Detection:
    """A face's (468, 2) surface, the square around it, the mesh network's log odds and the gain it needed."""

    surface: np.ndarray
    region: Region
    presence: float
    gain: float

    @property
    def is_profile(self) -> bool:
        """Whether the mesh was fitted to a head that is seen from the side, so that half of the mesh is guessed."""
        span = math.dist(*MEDIAPIPE.points(self.surface, ["right_eye_outer", "left_eye_outer"]))
        return span < _PROFILE_EYE_SPAN * self.region.side


def search(photo: Photo) -> list[Detection]:
    """Find the faces in a photo, the largest first."""
    found: list[Detection] = []
    for windows in _search_rounds(photo.size):
        candidates = [candidate for window, name in windows for candidate in detect(photo, window, name)]
        rejected: list[Region] = []
        for region, odds, _ in sorted(candidates, key=lambda candidate: -candidate.odds):
            is_found = any(region.is_at(face.region) for face in found)
            is_rejected = any(
                region.is_at(other) and 0.8 < region.side / other.side < 1.25 for other in rejected
            )
            if is_found or is_rejected or region.side < _SMALLEST_SIDE:
                continue
            if (face := _confirmed(photo, region, odds)) is None:
                rejected.append(region)
            elif not any(face.region.is_at(other.region) for other in found):
                found.append(face)
        found.sort(key=lambda face: -face.region.side)
        if found and (found[0].region.side > _PORTRAIT_SHARE * max(photo.size) or windows[0][1] == FAR):
            break
    return found


def shows_profile(photo: Photo) -> bool:
    """Tell whether a photo shows an upright head from the side. The mesh network seldom fits one."""
    regions = (each.region for name in (NEAR, FAR) for each in detect(photo, _whole(photo.size), name))
    return any(_is_profile(photo, region) for region in regions if region.side >= _SMALLEST_SIDE)


def _is_profile(photo: Photo, region: Region) -> bool:
    # The line between a profile's eyes has no direction, so the closer look is upright.
    close = detect(photo, Region(region.centre, 1.4 * region.side, _X_AXIS), NEAR)
    if close and close[0].odds >= _LEAST_DETECTION and close[0].eye_gap < _PROFILE_EYE_GAP:
        return True
    face = _confirmed(photo, region, 0)
    return face is not None and face.is_profile


def _whole(size: tuple[int, int]) -> Region:
    return Region((np.array(size) - 1) / 2, max(size), _X_AXIS)


def _search_rounds(size: tuple[int, int]) -> Iterator[list[tuple[Region, str]]]:
    """Yield the windows and detectors of each round. A round runs only if the earlier rounds were not enough."""
    whole = _whole(size)
    yield [(whole, NEAR)]
    yield [(whole, FAR)]
    turned = [whole.turned(quarters) for quarters in range(4)]
    # From further off, a face that overflows the frame has a size that the detector knows.
    yield [(window, FAR) for window in turned[1:]] + [(window.grown(1.7), NEAR) for window in turned]
    for parts, turns in ((2.5, 4), (6, 1)):
        if (side := max(size) / parts) >= 250:
            yield [(tile.turned(quarters), FAR) for tile in _tiles(size, side) for quarters in range(turns)]


def _tiles(size: tuple[int, int], side: float) -> list[Region]:
    """Return squares that cover the photo and overlap by a quarter or more."""
    across, down = (
        np.linspace(side / 2, length - side / 2, max(math.ceil((length / side - 1) / 0.75), 0) + 1)
        for length in size
    )
    return [Region(np.array([x, y]), side, _X_AXIS) for y in down for x in across]


def _confirmed(photo: Photo, region: Region, odds: float) -> Detection | None:
    """Return the face in a region, the right way up, or None unless both networks are sure of it."""
    if odds >= _CERTAIN_DETECTION:
        face = fitted(photo, region)
        if face.presence >= _CERTAIN_PRESENCE and _agree(face, region):
            return face
    # Both networks also accept a face that is upside down, but the detector scores an upright face highest.
    windows = [region.turned(quarters).grown(1.4) for quarters in range(4)]
    candidates = [candidate for window in windows for candidate in detect(photo, window, NEAR)]
    same_place = [(other, odds) for other, odds, _ in candidates if other.is_at(region)]
    close, odds = max(same_place, key=lambda candidate: candidate[1], default=(region, 0))
    if odds < _LEAST_DETECTION:
        return None
    face = fitted(photo, fitted(photo, close).region)
    return face if face.presence >= LEAST_PRESENCE and _agree(face, close) else None


def fitted(photo: Photo, region: Region) -> Detection:
    gain = region_brightening(photo, region)
    surface, presence = fit_surface(photo, region, gain)
    right, left = MEDIAPIPE.points(surface, ["right_eye_outer", "left_eye_outer"])
    return Detection(surface, Region.around(surface, right, left, 1.5), presence, gain)


def _agree(face: Detection, region: Region) -> bool:
    """Tell whether the mesh lies where the detector found the face."""
    shift = np.linalg.norm(face.region.centre - region.centre) / region.side
    return bool(
        shift < 0.12
        and 0.8 < face.region.side / region.side < 1.4
        and face.region.across @ region.across > 0.96
    )
