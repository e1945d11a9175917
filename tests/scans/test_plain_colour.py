from dataclasses import replace

import numpy as np

from featurex.scans.scan import Scan
from tests.generated import face_mesh


def test_a_scan_of_one_plain_colour_has_no_texture():
    mesh, guides = face_mesh(0, 4)
    grey = np.full(mesh.vertices.shape, 192, np.uint8)
    varied = np.random.default_rng(0).integers(0, 255, grey.shape, np.uint8)
    assert Scan.of(replace(mesh, colours=grey), guides).mesh.colours is None
    assert Scan.of(replace(mesh, colours=varied), guides).mesh.colours is not None
