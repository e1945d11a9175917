import numpy as np
import pytest
from scipy.spatial import Delaunay
from skimage.measure import points_in_poly

from benchmarks.simulated_scans import any_pose
from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.scans.cleaning import cleaned, outward
from featurex.scans.cloud import Cloud
from featurex.scans.mirror import find_mirror
from featurex.scans.raster import rasterise
from featurex.scans.render import Camera, height_map, render, turn
from featurex.scans.surface import border_edges, triangle_normals
from tests.generated import face_mesh


def test_a_triangle_covers_the_pixels_that_are_inside_it():
    pixels = np.argwhere(np.ones((30, 40)))[:, ::-1]
    for corners in np.random.default_rng(0).uniform(-10, 50, (30, 3, 3)):
        places = np.array([corners[:, :2]] * 2, np.float32)
        heights, image = rasterise(corners, np.array([[0, 1, 2]], np.int32), places, 40, 30)
        inside = points_in_poly(pixels, corners[:, :2])
        assert np.isfinite(heights).ravel().tolist() == inside.tolist()
        assert image.reshape(-1, 2)[inside] == pytest.approx(pixels[inside], abs=1e-3)


def test_pixels_project_back_to_the_near_side(ball):
    camera = Camera.framing(ball.vertices, turn(40, 20, 10), (120, 90))
    heights = height_map(ball.vertices, ball.triangles, camera)
    rows, columns = np.nonzero(np.isfinite(heights))
    points = camera.unproject(np.column_stack([columns, rows, heights[rows, columns]]))
    assert np.linalg.norm(points, axis=1) == pytest.approx(1, abs=0.01)
    assert (points @ camera.rotation)[:, 2].min() > -0.05
    assert len(points) == pytest.approx(np.pi * camera.scale**2, rel=0.02)


def test_a_picture_has_y_up_and_ignores_winding(ball):
    colours = np.where(ball.vertices[:, 1:2] > 0, [255, 0, 0], [0, 0, 255])
    camera = Camera.framing(ball.vertices, size=64)
    flat = render(ball.vertices, ball.triangles, camera, colours, shading=0)
    assert flat[[15, 48, 0], [32, 32, 0]].tolist() == [[255, 0, 0], [0, 0, 255], [255, 255, 255]]
    one, other = (
        render(ball.vertices, t, camera).astype(int) for t in (ball.triangles, ball.triangles[:, ::-1])
    )
    assert abs(one - other).max() <= 1
    assert one[22, 25, 0] > one[52, 40, 0] + 40


@pytest.mark.parametrize("dims", [2, 3])
def test_mirror_pairs_of_points_in_any_pose(dims):
    rng = np.random.default_rng(dims)
    half = rng.uniform([0.5, 0, 0], [5, 12, 4], (30, 3))[:, :dims]
    points = np.vstack([half, half * [-1, 1, 1][:dims]]) + rng.normal(0, 0.02, (60, dims))
    rotation = np.linalg.qr(rng.normal(size=(dims, dims)))[0]
    found = find_mirror(points @ rotation + 100)
    assert found.order.tolist() == np.roll(np.arange(60), 30).tolist()
    assert abs(found.plane.normal @ rotation[0]) > 0.999


def test_a_spare_vertex_is_not_mirrored_across_the_face():
    mesh = face_mesh(0, spacing=3)[0]  # Its grid is not centred on the midline.
    mirror = find_mirror(mesh.vertices, mesh.triangles)
    gaps = np.linalg.norm(mirror.plane.reflect(mesh.vertices)[mirror.order] - mesh.vertices, axis=1)
    assert gaps.max() < 12


def test_triangles_give_exact_pairs_on_an_asymmetric_face(shared, template):
    face = np.load(shared("data/simpop/simpop.npz"))["vertices"][0]
    rotation, shift = any_pose(np.random.default_rng(0))
    assert template.vertices[template.mirror] * [-1, 1, 1] == pytest.approx(template.vertices, abs=1e-3)
    assert (find_mirror(face @ rotation + shift, template.triangles).order == template.mirror).all()


def test_an_irregular_mesh_has_no_pairs():
    flat = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
    points = np.column_stack([flat, flat[:, 0] ** 2 + flat[:, 1] ** 3])
    assert find_mirror(points, Delaunay(flat).simplices).paired < 0.5


def test_loose_triangles_become_one_outward_surface(ball):
    rng = np.random.default_rng(0)
    mixed = np.where(rng.random((len(ball.triangles), 1)) < 0.5, ball.triangles, ball.triangles[:, ::-1])
    corners = np.vstack([(80 * ball.vertices - [0, 25, 60])[mixed].reshape(-1, 3), 200 + np.eye(3)])
    mesh, pieces = cleaned(Mesh(corners, np.arange(len(corners)).reshape(-1, 3)))
    assert len(mesh.vertices) == len(ball.vertices)
    assert not len(border_edges(mesh.triangles))
    triangles = outward(mesh.vertices, mesh.triangles, pieces)
    rays = mesh.vertices[triangles[:, 0]] + [0, 25, 60]
    assert (triangle_normals(mesh.vertices, triangles) * rays).sum(axis=1).min() > 0


def test_a_tangle_is_refused(ball):
    with pytest.raises(InputError, match="tangle"):
        cleaned(Mesh(ball.vertices, np.random.default_rng(0).integers(4000, size=(8000, 3))))


def test_matches_give_the_gap_and_see_where_the_surface_ends(ball):
    upper = ball.triangles[ball.vertices[ball.triangles, 1].min(axis=1) > 0]
    cloud = Cloud.of(Mesh(40 * ball.vertices, upper))
    heights = ball.vertices[:, 1]
    matches = cloud.match(42 * ball.vertices, ball.vertices)
    assert matches.gaps[heights > 0.3] == pytest.approx(-2, abs=0.2)
    assert matches.confidence[heights > 0.3].min() > 0.9
    assert not matches.covered[(heights < -0.15) & (heights > -0.6)].any()


@pytest.mark.parametrize("degrees", range(0, 90, 9))
def test_the_pairs_of_a_flat_template_that_is_as_wide_as_it_is_high(degrees):
    rng = np.random.default_rng(degrees)
    half = rng.uniform([0.1, -1], [1, 1], (36, 2))
    points = np.vstack([half, half * [-1, 1]])
    points = (points - points.mean(axis=0)) / points.std(axis=0) + rng.normal(0, 0.004, points.shape)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    assert (find_mirror(points @ [[cos, sin], [-sin, cos]]).order == np.roll(np.arange(72), 36)).all()
