"""Registration from end to end, on a face that needs no data."""

import numpy as np
import pytest

from benchmarks.simulated_scans import any_pose
from featurex.formats.meshes import Mesh
from featurex.scans.atlas import Atlas
from featurex.scans.guides import GUIDE_NAMES, TYPICAL, face_rotation
from featurex.scans.pose import Pose
from featurex.scans.registration import register
from featurex.scans.scan import Scan
from featurex.scans.widths import face_widths
from tests.generated import face_mesh


def distance(first, second):
    return np.linalg.norm(first - second, axis=1).mean()


def another_person(points):
    """A wider jaw, a higher mouth, a longer nose and one fuller cheek."""
    x, y, _ = points.T
    jaw = 0.08 * x * np.tanh(-(y + 20) / 40)
    mouth = 3 * np.exp(-(x**2 + (y + 67) ** 2) / 1200)
    nose = 5 * np.exp(-(x**2 + (y + 34) ** 2) / 400)
    return points + np.column_stack([jaw, mouth, nose + 2 * np.sin(x / 30)])


@pytest.fixture(scope="module")
def atlas():
    return Atlas.of(face_mesh(spacing=3)[0])


def test_the_atlas_names_its_points_though_some_vertices_have_no_partner(atlas):
    mesh, guides = face_mesh(spacing=3)
    assert (atlas.mirror[atlas.mirror] != np.arange(len(atlas.mirror))).any(), "some vertices are spare"
    for name, point in zip(GUIDE_NAMES, guides, strict=True):
        # This face's mouth fades out, and has no true corners.
        assert np.linalg.norm(mesh.vertices[atlas.points[name]] - point) < (7 if "mouth" in name else 4), name


@pytest.mark.parametrize("seed", [3, 6, 13])
def test_a_face_that_the_networks_first_see_upside_down_comes_out_upright(seed):
    mesh, (rotation, _) = face_mesh(seed, spacing=3)[0], any_pose(np.random.default_rng(seed))
    assert (rotation @ face_rotation(mesh.vertices @ rotation, mesh.triangles)).diagonal().min() > 0.9


def test_the_widths_come_from_the_skin_and_not_from_hair_or_a_cut_edge(ball):
    points = {name: 1.1 * np.array(place) for name, place in TYPICAL.items()}
    head, hair = (1.1 * (ball.vertices * [width, 120, 90] - [0, 20, 40]) for width in (70, 80))
    both = np.vstack([head, hair]), np.vstack([ball.triangles, ball.triangles + len(head)])
    jaw = 154 * np.sqrt(1 - (55 / 120) ** 2)
    assert face_widths(*both, points) == pytest.approx({"cheek": 154, "jaw": jaw}, abs=1)
    mask = ball.triangles[(head[ball.triangles, 2] > -30).all(axis=1)]
    assert face_widths(head, mask, points) == {}


@pytest.mark.parametrize("guided", [False, True])
def test_a_scan_in_any_pose_and_unit_is_fitted_near_the_truth(atlas, guided):
    rotation, shift = any_pose(np.random.default_rng(1))

    def posed(points):
        return another_person(points) @ rotation + shift

    mesh, guides = face_mesh(1, spacing=1.7)
    scan = Scan.of(Mesh(posed(mesh.vertices) / 10, mesh.triangles), posed(guides) / 10 if guided else None)
    fit, truth = register(scan, atlas), posed(face_mesh(1, spacing=3)[0].vertices)
    assert scan.unit == "cm"
    assert (
        distance(fit.original, truth)
        < 1.3
        < distance(Pose.between(atlas.vertices, truth)(atlas.vertices), truth)
    )
    assert fit.measures["surface_distance"] < 0.1
