import shutil

import pytest

from featurex import Study
from tests.scanning import write_face
from tests.scans.conftest import ball, head, model  # noqa: F401


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A scan in inches and one in millimetres, on an atlas in centimetres. Also their five points."""
    root = tmp_path_factory.mktemp("lab")
    truth = {
        "atlas": write_face(root / "atlas.ply", 0, 10, spacing=3),
        "inches": write_face(root / "scans/inches.ply", 1, 25.4),
        "plain": write_face(root / "scans/plain.ply", 2),
    }
    Study(root / "study", jobs=1, progress=False).register(
        root / "scans", atlas=root / "atlas.ply", unit="in"
    )
    return root, truth


@pytest.fixture
def study(lab, tmp_path, undrawn):
    return Study(shutil.copytree(lab[0] / "study", tmp_path / "study"), jobs=1, progress=False)


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.delattr("featurex.scans.registration.register")
