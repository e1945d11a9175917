"""Points and meshes that no scan can be fitted with."""

import numpy as np
import pytest

from featurex import InputError
from featurex.formats.meshes import Mesh
from featurex.inputs.scans.correcting import _by_name
from featurex.inputs.scans.own_points import _read
from featurex.scans.cleaning import cleaned
from featurex.scans.guides import find_guides
from featurex.scans.scan import _within

TRIANGLE = np.array([[0, 1, 2]])


@pytest.mark.parametrize(
    ("labels", "points", "message"),
    [
        (["nasion"], [[1, 2]], "are 2D"),
        ([""], [[1, 2, 3]], "have no names"),
        (["nasion", "Nasion"], [[1, 2, 3]] * 2, "more than once"),
        (["nasion"], [[1, np.nan, 3]], "A coordinate of .* is missing"),
    ],
)
def test_corrections_that_are_refused(labels, points, message):
    with pytest.raises(InputError, match=message):
        _by_name((labels, np.array(points, float)), ["nasion", "chin"])


def test_an_atlas_point_needs_its_coordinates(tmp_path):
    (tmp_path / "a.csv").write_text("point,x,y,z\nmole,1,2,3\nscar,,,\ndimple,4,5,9\nwart,2,7,1\n")
    with pytest.raises(InputError, match="no coordinates for scar"):
        _read(tmp_path / "a.csv")


def test_meshes_without_a_surface():
    with pytest.raises(InputError, match="no area"):
        cleaned(Mesh(np.ones((3, 3)), TRIANGLE))
    with pytest.raises(InputError, match="No face was found"):
        find_guides(np.ones((3, 3)), TRIANGLE)
    with pytest.raises(InputError, match="not on its surface"):
        _within(Mesh(np.eye(3), TRIANGLE), np.full(3, 5), np.full(3, 9))


def test_a_scan_that_is_all_fragments_keeps_them():
    vertices = np.concatenate([np.eye(3) + np.array([2 * step, 0, 0]) for step in range(100)])
    mesh, _ = cleaned(Mesh(vertices, np.arange(300).reshape(-1, 3)))
    assert len(mesh.triangles) == 100
