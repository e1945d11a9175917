"""The named points of one scan, against planted changes and known landmarks."""

import json
from dataclasses import replace

import numpy as np
import pytest

from featurex.formats.meshes import Mesh, read_mesh
from featurex.formats.meshes.mesh import Texture
from featurex.scans.anatomy import anatomy
from featurex.scans.cleaning import cleaned
from featurex.scans.painting import painted
from featurex.scans.render import Camera
from featurex.scans.scan import Scan
from featurex.shape.measures import distances, profile_angles
from tests.generated import face_mesh


def span(places, part):
    return np.linalg.norm(places[f"left_{part}"] - places[f"right_{part}"])


def parted(mesh, places, part, change):
    """The mesh with a pair of corners moved apart, and the skin around them."""
    right, left = (
        np.exp(-((mesh.vertices - places[f"{side}_{part}"]) ** 2).sum(axis=1) / 128)
        for side in ("right", "left")
    )
    return replace(mesh, vertices=mesh.vertices + np.outer(left - right, [change / 2, 0, 0]))


def test_a_texture_is_drawn_between_the_vertices_and_across_a_seam():
    # Two triangles of a square, each with vertices of its own and its own half of a striped image.
    vertices = np.array([[0, 0, 0], [8, 0, 0], [8, 8, 0], [0, 0, 0], [8, 8, 0], [0, 8, 0]], float)
    triangles, image = np.arange(6).reshape(2, 3), np.zeros((8, 16, 3), np.uint8)
    image[:, 0:8:2, 0] = image[:, 8::2, 2] = 200
    uv = (vertices[triangles, :2] + np.array([[0, 0], [8, 0]])[:, None]) / [16, 8]
    mesh = cleaned(Mesh(vertices, triangles, np.zeros((6, 3), np.uint8), (Texture(image, triangles, uv),)))[0]
    picture = painted(mesh, Camera(np.eye(3), np.array([4.0, 4, 0]), 1, (8, 8)), shading=0)
    assert len(mesh.vertices) == 4
    assert picture[7, 2:, 0].tolist() == picture[0, :6, 2].tolist() == [200, 0] * 3


def test_the_points_follow_a_generated_faces_own_eyes():
    mesh = Scan.of(face_mesh(1)[0]).mesh
    before = anatomy(mesh).places
    after = anatomy(parted(mesh, before, "eye_inner", 6)).places
    assert 4 < span(after, "eye_inner") - span(before, "eye_inner") < 8
    assert abs(span(after, "nose_wing") - span(before, "nose_wing")) < 1
    assert "left_tragion" not in before


def test_moved_corners_of_a_real_textured_scan_are_measured(shared):
    scan = Scan.of(read_mesh(shared("data/menpo3d_james/james.obj"), colours=True))
    marks = json.loads(shared("data/menpo3d_james/james.ljson").read_text())["groups"]["LJSON"]["landmarks"]
    before = anatomy(scan.mesh).places
    for name, number in {
        "left_eye_inner": 23,
        "left_eye_outer": 26,
        "nose_tip": 37,
        "left_mouth_corner": 54,
    }.items():
        assert np.linalg.norm(scan.pose.undo(before[name]) - marks["points"][number]) < 2.5, name
    assert "left_tragion" not in before, "hair hides its ears"
    for part, change in (("eye_outer", -8), ("eye_inner", 8), ("mouth_corner", 8)):
        after = anatomy(parted(scan.mesh, before, part, change)).places
        assert 0.75 < (span(after, part) - span(before, part)) / change < 1.25, part


def test_simulated_faces_are_not_drawn_to_the_mean(model):
    rng, rows = np.random.default_rng(5), []
    pose = Scan.of(Mesh(model.mean, model.triangles)).pose
    for _ in range(15):
        face = pose(model.face(rng.normal(size=40)))
        places, marks = anatomy(Mesh(face, model.triangles)).places, face[model.landmarks]
        lips = places["upper_lip_top"] - places["lower_lip_bottom"]
        inner = places["left_eye_inner"] - places["right_eye_inner"]
        rows.append(np.linalg.norm([marks[42] - marks[39], inner, marks[51] - marks[57], lips], axis=1))
        assert np.linalg.norm(places["left_tragion"] - face[7351]) < 3
    true_inner, inner, true_lips, lips = np.transpose(rows)
    assert np.polyfit(true_inner, inner, 1)[0] > 0.85 < np.polyfit(true_lips, lips, 1)[0]


def test_a_point_in_a_hole_or_on_a_cut_off_chin_is_a_guess():
    mesh = Scan.of(face_mesh(1)[0]).mesh
    whole = anatomy(mesh)
    lost = np.linalg.norm(mesh.vertices - whole.places["left_mouth_corner"], axis=1) < 9
    lost |= mesh.vertices[:, 1] < whole.places["lower_lip_bottom"][1] - 16
    damaged = anatomy(replace(mesh, triangles=mesh.triangles[~lost[mesh.triangles].any(axis=1)]))
    assert {"left_mouth_corner", "chin", "pogonion"} <= damaged.guessed
    assert "right_mouth_corner" not in damaged.guessed
    assert "left_mouth_corner" not in whole.guessed


@pytest.mark.parametrize(("chin", "convexity"), [(-50, 135), (0, 180), (50, 225)])
def test_the_angles_are_those_of_the_profile(chin, convexity):
    points = {
        "right_eye_outer": (-45, 40, -20),
        "left_eye_outer": (45, 40, -20),
        "right_eye_inner": (-15, 40, -20),
        "left_eye_inner": (17, 40, -20),
        "glabella": (0, 60, 0),
        "columella": (3, 0, 8),
        "subnasale": (0, 0, 0),
        "upper_lip_top": (-2, -10, -10),
        "pogonion": (4, -50, chin),
    }
    turned = {name: np.array([point], float)[:, [2, 0, 1]] for name, point in points.items()}
    assert profile_angles(turned) == pytest.approx({"nasolabial_angle": 135, "facial_convexity": convexity})
    assert distances(turned, {"jaw": 110})["fissure_length"] == pytest.approx(29)
