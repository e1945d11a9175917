"""Place the named anatomical points on one face in the standard frame.

The points come from that face's own surface and texture, so no atlas and no other scan can move them.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featurex.faces.photo import Photo
from featurex.formats.meshes import Mesh
from featurex.landmarks.mesh import fit_surface, with_eyes
from featurex.landmarks.refiner import packed_refiner
from featurex.landmarks.regions import Region
from featurex.scans.ears import tragion
from featurex.scans.front import FINE, MIDDLE, FrontView
from featurex.scans.guides import front_part
from featurex.scans.homing import HALVES, homed, learnt, relief_picture
from featurex.scans.painting import has_texture, painted
from featurex.scans.pose import FLIP_X, Pose
from featurex.scans.profile import Places, nose_wing, profile_points
from featurex.schemes import FRL
from featurex.schemes.anthropometry import SCAN_POINTS

_SIDES = {"right": -1, "left": 1}
_BACKDROP = (70, 70, 70)
_WHOLE = Region((np.array(FINE.size) - 1) / 2, FINE.size[0], np.array([1.0, 0.0]))
# A point is judged by the square that reaches this many millimetres around it. It is a guess if the surface covers
# less than the first share of that square, and it is clear of holes above the second.
_AROUND, _LEAST_COVERAGE, _CLEAR = 7, 0.8, 0.97
# A scan may have a hole for the eye itself, and may end beside a brow, so these points' squares lie to one side.
_BESIDE = {
    "eye_outer": (1, 0, 0),
    "eye_inner": (-1, 0, 0),
    "eye_top": (0, 1, 0),
    "eye_bottom": (0, -1, 0),
    "brow_outer": (-1, 0, 0),
}
# Just above a chin's point, the profile recedes by more than this for each millimetre. A cut-off chin does not.
_LEAST_RECESSION = 0.6


@dataclass(frozen=True)
class NamedPoints:
    """The points of a face by name. A point is `guessed` if the mesh has a hole there, or has ended."""

    places: Places
    guessed: frozenset[str]
    near_holes: frozenset[str]  # these are less exact

    @property
    def shown(self) -> Places:
        return {name: place for name, place in self.places.items() if name not in self.guessed}

    @property
    def clear(self) -> Places:
        return {name: place for name, place in self.places.items() if name not in self.near_holes}


def anatomy(mesh: Mesh) -> NamedPoints:
    """Place the points of `SCAN_POINTS` on a face. There is a tragion only where the mesh has an ear."""
    typical = {
        name: place * (1 if side == "left" else FLIP_X)
        for side, names in HALVES.items()
        for name, place in zip(names, learnt("typical"), strict=True)
    }
    # The guide points set the frame only roughly, and a first round of the face's own points sets it exactly.
    rough = _from_relief(FrontView.of(_front(mesh)), typical)
    steady = [name for name in typical if name.endswith(("corner", "eye_inner", "eye_outer", "subnasale"))]
    pose = Pose.between(*(np.array([each[name] for name in steady]) for each in (rough, typical)))
    mesh = replace(mesh, vertices=pose(mesh.vertices))
    view = FrontView.of(front := _front(mesh))
    places = _from_relief(view, typical)
    places |= _from_texture(front, view, places)
    places |= profile_points(front, view, places)
    for side, outwards in _SIDES.items():
        places[f"{side}_nose_wing"] = nose_wing(view, places["subnasale"], outwards)
    coverage = _coverage(view, places)
    for side, outwards in _SIDES.items():
        if (point := tragion(mesh, outwards)) is not None:
            places[f"{side}_tragion"] = point
    return NamedPoints(
        {name: pose.undo(places[name]) for name in SCAN_POINTS if name in places},
        guessed=frozenset(name for name, share in coverage.items() if share < _LEAST_COVERAGE),
        near_holes=frozenset(name for name, share in coverage.items() if share < _CLEAR),
    )


def _front(mesh: Mesh) -> Mesh:
    return replace(mesh, triangles=front_part(mesh.vertices, mesh.triangles)[1])


def _from_relief(view: FrontView, rough: Places) -> Places:
    found = homed(relief_picture(view.heights[MIDDLE]), rough, "relief")
    return {name: view.on_surface(place) for name, place in found.items()}


def _from_texture(mesh: Mesh, view: FrontView, by_relief: Places) -> Places:
    """Place the points of the eyes, brows and lips by a texture. There are none unless its colours show a face."""
    if not has_texture(mesh):
        return {}
    # A texture has finer detail than the picture, which must be averaged and not just sampled.
    twice = replace(FINE, scale=2 * FINE.scale, size=(2 * FINE.size[0], 2 * FINE.size[1]))
    picture = cv2.resize(painted(mesh, twice, 0.3, _BACKDROP), FINE.size, interpolation=cv2.INTER_AREA)
    photo = Photo.from_array(picture)
    surface, presence = fit_surface(photo, _WHOLE)
    if presence < 0:
        return {}
    landmarks = packed_refiner()(photo, with_eyes(photo, surface))
    rough = {name: FINE.unproject(np.append(FRL.point(landmarks, name), 0)) for name in FRL.names}
    found = homed(picture[MIDDLE], rough, "texture")
    for side in _SIDES:
        # A brow fades out, and only the whole face tells where it ends.
        found |= {name: rough[name] for name in (f"{side}_brow_inner", f"{side}_brow_outer")}
        # Lashes hide the outer corner from the front, and the surface errs there in other ways than the texture.
        corner = f"{side}_eye_outer"
        found[corner] = (found[corner] + by_relief[corner]) / 2
    return {name: view.on_surface(place) for name, place in found.items()}


def _coverage(view: FrontView, places: Places) -> dict[str, float]:
    """Return, for each point, the share of its surroundings in which the mesh has a surface."""
    beside = {
        f"{side}_{name}": (_AROUND + 1.5) * np.multiply(way, (outwards, 1, 1))
        for side, outwards in _SIDES.items()
        for name, way in _BESIDE.items()
    }
    beside["subnasale"] = np.array([0, -4, 0])  # The nostrils may be holes too.
    shares = {name: view.coverage(place + beside.get(name, 0), _AROUND) for name, place in places.items()}
    for side in _SIDES:
        shares[f"{side}_pupil"] = min(shares[f"{side}_eye_top"], shares[f"{side}_eye_bottom"])
    # The chin's point is near the outline of any face, so its surroundings are no test.
    above = places["chin"] + [0, 3, 0]
    is_whole = view.on_surface(above)[2] - places["chin"][2] > 3 * _LEAST_RECESSION
    shares["chin"] = view.coverage(above, 2) * is_whole
    shares["columella"] = min(shares["columella"], shares["subnasale"])
    shares["pogonion"] = min(shares["pogonion"], shares["chin"])
    return shares
