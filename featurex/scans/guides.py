"""Find guide points on a face mesh in any pose and unit, by drawing the mesh for the 2D face networks."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.faces.photo import Photo
from featurex.landmarks.detection import FAR, NEAR, detect
from featurex.landmarks.mesh import fit_surface
from featurex.landmarks.regions import Region
from featurex.scans.pose import Pose
from featurex.scans.relief import back_projected, relief
from featurex.scans.render import Camera
from featurex.scans.surface import areas, coarsened, normalised, triangle_normals, vertex_areas
from featurex.schemes import MEDIAPIPE

# The standard frame: a typical adult face in millimetres, with x to its left, y up and z forward.
_MIDLINE = {
    "nose_root": (0, 5, 15),
    "subnasale": (0, -42, 24),
    "upper_lip_top": (0, -56, 23),
    "lower_lip_bottom": (0, -74, 20),
}
_LEFT = {
    "eye_outer": (42, 0, -3),
    "eye_inner": (16, 0, 0),
    "brow_inner": (12, 17, 11),
    "nose_wing": (19, -34, 9),
    "mouth_corner": (23, -66, 9),
}
TYPICAL = (
    _MIDLINE
    | {f"left_{name}": place for name, place in _LEFT.items()}
    | {f"right_{name}": (-x, y, z) for name, (x, y, z) in _LEFT.items()}
)
_SHAPE = np.array(list(TYPICAL.values()), float)
OTHER_SIDE = [list(TYPICAL.values()).index((-x, y, z)) for x, y, z in TYPICAL.values()]
# The points that a user gives, in MeshMonk's order.
GUIDE_NAMES = ("right_eye_inner", "left_eye_inner", "nose_tip", "right_mouth_corner", "left_mouth_corner")
_NOSE_TIP = (0, -29, 36)
FRONT = Camera(np.eye(3), np.array([0.0, -25.0, 0.0]), 1.0, (256, 256))
_FACE_REGION = Region(np.array([127.5, 127.5]), 240, np.array([1.0, 0.0]))
_SEARCH_SIDE, _ROLLS = 256, 8
# A face's named points lie nearer the typical ones than this, on average, in millimetres.
_MOST_ERROR = 6.0
_SURE_CONFIDENCE = 5.0


@dataclass(frozen=True)
class Guides:
    """Named points on a mesh, and the pose that takes the mesh to the standard frame."""

    points: dict[str, np.ndarray]
    pose: Pose
    confidence: float = np.inf  # the network's log odds, less 2 for each millimetre of error

    @classmethod
    def from_points(cls, points: np.ndarray) -> "Guides":
        """Make guides from the (5, 3) points that `GUIDE_NAMES` names."""
        if (
            points.shape != (len(GUIDE_NAMES), 3)
            or not np.isfinite(points).all()
            or np.linalg.matrix_rank(points - points[0]) < 2
        ):
            raise InputError(
                "Its guide file does not hold five different 3D points. Give the right and left inner eye "
                "corners, the nose tip, and the right and left mouth corners."
            )
        typical = np.array([TYPICAL.get(name, _NOSE_TIP) for name in GUIDE_NAMES], float)
        return cls(dict(zip(GUIDE_NAMES, points, strict=True)), Pose.between(points, typical))


def face_rotation(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return the rotation with which `vertices @ rotation` faces +z with y up.

    Raise InputError if the mesh has no face.
    """
    return find_guides(vertices, triangles).pose.rotation


def find_guides(vertices: np.ndarray, triangles: np.ndarray) -> Guides:
    """Find the guide points of a mesh. Raise InputError if no view of the mesh shows a face."""
    vertices = np.asarray(vertices, float)
    poses = (
        pose
        for framing in _framings(vertices, triangles)
        for pose in _candidate_poses(vertices, triangles, *framing)
    )
    best, needed = None, _SURE_CONFIDENCE
    for pose in poses:
        guides = _guides_near(vertices, triangles, pose)
        if guides is None:
            continue
        if guides.confidence < _SURE_CONFIDENCE:
            # The networks see a poor face in one that is upside down.
            turned = _guides_near(vertices, triangles, _upside_down(guides.pose))
            guides = turned if turned and turned.confidence > guides.confidence else guides
        if best is None or guides.confidence > best.confidence:
            best = guides
        if best.confidence > needed:
            break
        # A poor reading is kept only once every side has been tried.
        needed = max(needed - 1, 0)
    if best:
        return best
    raise InputError("No face was found on it from any side. If it has one, give its points in `guides`.")


def front_part(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop the triangles that lie well before or behind the face, from a mesh in the standard frame."""
    inside = (abs(vertices - FRONT.centre) < [128, 128, 70]).all(axis=1)
    return vertices, triangles[inside[triangles.T].any(axis=0)]


def read_front(picture: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, float]:
    """Return MediaPipe's (468, 3) points and the log odds of a face, from a picture by `FRONT`."""
    found, presence = fit_surface(Photo.from_array(picture), _FACE_REGION)
    return back_projected(found, heights, FRONT), presence


def _guides_near(vertices: np.ndarray, triangles: np.ndarray, pose: Pose) -> Guides | None:
    """Find the guides of a face that `pose` takes roughly to the standard frame. Return None if there is none."""
    vertices, triangles = coarsened(vertices, triangles, 2 / pose.scale)
    for _ in range(6):
        heights, picture = relief(*front_part(pose(vertices), triangles), FRONT)
        found, presence = read_front(picture, heights)
        if presence < 0:
            return None
        named = MEDIAPIPE.points(pose.undo(found), TYPICAL)
        before = pose
        pose, error = standard_pose(named)
        if error > 2 * _MOST_ERROR:
            return None
        if abs(pose(named) - before(named)).max() < 2:
            break
    confidence = presence - 2 * error
    # A face of unusual proportions is still a face, if the networks are sure.
    if error >= _MOST_ERROR and confidence < _SURE_CONFIDENCE:
        return None
    return Guides(dict(zip(TYPICAL, named, strict=True)), pose, confidence)


def _upside_down(pose: Pose) -> Pose:
    """Turn a pose by half a circle about the middle of the `FRONT` camera's picture."""
    half_turn = np.diag([-1.0, -1.0, 1.0])
    return Pose(pose.rotation @ half_turn, pose.scale, (pose.shift - FRONT.centre) @ half_turn + FRONT.centre)


def standard_pose(named: np.ndarray) -> tuple[Pose, float]:
    """Return the pose that takes the named points to the typical points, and the mean error that remains."""
    weights = np.ones(len(named))
    for _ in range(4):
        pose = Pose.between(named, _SHAPE, weights)
        errors = np.linalg.norm(pose(named) - _SHAPE, axis=1)
        weights = 1 / (1 + (errors / 8) ** 2)
    return pose, float(errors.mean())


def _framings(vertices: np.ndarray, triangles: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Return the centres and radii of the spheres in which to look for a face.

    One sphere holds most of the surface. If most of the vertices fit in a much smaller sphere, that comes first.
    """
    weights = vertex_areas(vertices, triangles)
    if not weights.sum() > 0:
        return []
    centre, middle = np.average(vertices, axis=0, weights=weights), np.median(vertices[weights > 0], axis=0)
    reach = 1.15 * np.quantile(
        np.linalg.norm(vertices - centre, axis=1), 0.95, weights=weights, method="inverted_cdf"
    )
    # A backdrop or a far object makes the face too small to see.
    close = 1.5 * np.quantile(np.linalg.norm(vertices[weights > 0] - middle, axis=1), 0.6)
    if 0 < close < 0.6 * reach:
        return [(middle, close), (centre, reach)]
    return [(centre, reach)]


def _candidate_poses(
    vertices: np.ndarray, triangles: np.ndarray, centre: np.ndarray, reach: float
) -> Iterator[Pose]:
    """Look at a mesh from one side after another, and yield the pose of anything that looks like a face."""
    # Detail as fine as a pixel only costs time.
    vertices, triangles = coarsened(vertices, triangles, 3 * reach / _SEARCH_SIDE)
    in_view = np.linalg.norm(vertices - centre, axis=1) < 2 * reach
    triangles = triangles[in_view[triangles.T].all(axis=0)]
    if not len(triangles):
        return
    opening = triangle_normals(vertices, triangles).sum(axis=0) / (
        2 * areas(vertices, triangles).sum() + 1e-300
    )
    for rotation in _views(opening):
        camera = Camera(rotation, centre, _SEARCH_SIDE / 2 / reach, (_SEARCH_SIDE, _SEARCH_SIDE))
        heights, picture = relief(vertices, triangles, camera)
        for found in _faces(picture):
            named = MEDIAPIPE.points(back_projected(found, heights, camera), TYPICAL)
            # The inside of a mask looks like a face too, with its sides exchanged.
            pose, error = min(
                standard_pose(named), standard_pose(named[OTHER_SIDE]), key=lambda pair: pair[1]
            )
            if error < 3 * _MOST_ERROR:
                yield pose


def _views(opening: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rotations to look along: first both sides of an open surface, then 26 directions all round."""
    around = sorted(itertools.product((0, 1, -1), repeat=3), key=np.count_nonzero)[1:]
    first = [opening, -opening] if np.linalg.norm(opening) > 0.25 else []
    for towards in normalised(np.array([*first, *around], float)):
        right = normalised(np.cross([0, 1, 0] if abs(towards[1]) < 0.9 else [0, 0, 1], towards))
        yield np.column_stack([right, np.cross(towards, right), towards])


def _faces(picture: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the 2D points of the faces in a square picture, whichever way up the faces are."""
    side = len(picture)
    whole = Region(np.full(2, (side - 1) / 2), side, np.array([1.0, 0.0]))
    for step in range(_ROLLS):
        matrix = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, 360 * step / _ROLLS, 1)
        photo = Photo.from_array(cv2.warpAffine(picture, matrix, (side, side)))
        # Where the detectors see nothing, the scan may still be all face.
        candidates = detect(photo, whole, NEAR) or detect(photo, whole, FAR)
        for region in [each.region for each in candidates] or [whole]:
            found, presence = fit_surface(photo, region)
            if presence > 0:
                yield (found - matrix[:, 2]) @ matrix[:, :2]
