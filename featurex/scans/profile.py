"""The named points that the bends of a face's profile and the sides of its nose define."""

from dataclasses import replace

import numpy as np

from featurex.formats.meshes import Mesh
from featurex.scans.front import FrontView, peak
from featurex.scans.render import turn
from featurex.scans.surface import normalised

Places = dict[str, np.ndarray]

_LEFT, _UP = np.eye(3)[:2]
# The chin's point is where the profile faces this way: 55° below straight ahead.
_CHIN_FACES = np.array([0, -0.82, 0.57])
_CHIN_DEPTH = 18  # millimetres
# From the front, a nose that droops hides its own base.
_FROM_BELOW = turn(pitch=-35)
# The columella's point lies this many millimetres from subnasale.
_COLUMELLA = 8


def profile_points(mesh: Mesh, view: FrontView, seen: Places) -> Places:
    """Place the points of the midline, given the corners of the eyes, the lips and a rough subnasale."""
    between_eyes = (seen["left_eye_inner"] + seen["right_eye_inner"]) / 2 + 5 * _UP
    root = _deepest(view.line(between_eyes + 15 * _UP, between_eyes - 15 * _UP))
    # The ridge of a crooked nose lies to one side.
    ridges = np.vstack([view.line(root + x * _LEFT, seen["subnasale"] + x * _LEFT) for x in range(-6, 7)])
    tip = view.on_surface(peak(ridges, ridges[:, 2], within=1))
    mouth = seen["lower_lip_bottom"].copy()
    mouth[0] = (seen["left_mouth_corner"][0] + seen["right_mouth_corner"][0]) / 2
    below = view.line(mouth - 12 * _UP, mouth - 58 * _UP, only_surface=True)
    # The neck begins where the profile has first fallen well behind the chin.
    below = below[np.logical_and.accumulate(np.maximum.accumulate(below[:, 2]) - below[:, 2] < _CHIN_DEPTH)]
    chin = peak(below, below @ _CHIN_FACES, within=0.5) if len(below) else mouth - 30 * _UP
    # Prominence is taken from the face's own plane, so that it does not depend on how the head is tilted.
    # That plane passes a few millimetres before the chin's point, which lies underneath.
    forwards = normalised(np.cross(_LEFT, root - chin - [0, 0, 6]))
    brow, jaw = view.line(root + 6 * _UP, root + 22 * _UP), view.line((mouth + chin) / 2, chin)
    found = {
        # An upright forehead is almost flat there, so a wide part of it has a say.
        "glabella": peak(brow, brow @ forwards, within=1.2),
        "nose_root": root,
        "nose_tip": tip,
        "pogonion": peak(jaw, jaw @ forwards, within=0.4),
        "chin": chin,
    }
    return {name: view.on_surface(point) for name, point in found.items()} | _nose_base(mesh, seen, tip)


def nose_wing(view: FrontView, base: np.ndarray, outwards: int) -> np.ndarray:
    """Place alare at the widest point of the wing's side, where the surface falls most steeply to the cheek."""
    found, falls = [], []
    for up in np.arange(3, 12.1, 0.5):
        across = view.line(*(base + up * _UP + aside * outwards * _LEFT for aside in (11, 28)))
        slopes = -np.gradient(across[:, 2])
        # The middle of the steep part.
        steep = (slopes - 0.6 * slopes.max()).clip(0) + 1e-9
        found.append(np.average(across, axis=0, weights=steep))
        falls.append(slopes.max())
    sides = np.array(found)[np.array(falls) >= 0.6 * max(falls)] if max(falls) > 0 else np.array(found)
    return view.on_surface(peak(sides, sides[:, 0] * outwards, within=0.5))


def _nose_base(mesh: Mesh, seen: Places, tip: np.ndarray) -> Places:
    """Place subnasale in the bend between the nose and the lip, and the columella's point before it."""
    view = FrontView.of(replace(mesh, vertices=mesh.vertices @ _FROM_BELOW))
    rough = seen["subnasale"] @ _FROM_BELOW
    rough[0] = (tip[0] + seen["upper_lip_top"][0]) / 2
    base = view.on_surface(_deepest(view.line(rough + 8 * _UP, rough - 7 * _UP)))
    under = view.line(base, tip @ _FROM_BELOW)
    columella = peak(under, -abs(np.linalg.norm(under - base, axis=1) - _COLUMELLA), within=1)
    return {"subnasale": base @ _FROM_BELOW.T, "columella": columella @ _FROM_BELOW.T}


def _deepest(profile: np.ndarray) -> np.ndarray:
    """Return the point that lies furthest behind the straight line between a profile's ends."""
    before = profile[:, 2] - np.linspace(profile[0, 2], profile[-1, 2], len(profile))
    return peak(profile, -before, within=0.3 * np.ptp(before))
