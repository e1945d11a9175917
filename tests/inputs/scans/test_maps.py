"""Maps of one person's asymmetry, and of the difference between two scans."""

import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.formats.meshes import Mesh, write_mesh
from featurex.scans.surface import vertex_normals
from tests.generated import face_mesh
from tests.scanning import ROTATION, SHIFT

CHEEK, HOLE, HEIGHT = (45, -50), (-40, -80), 5


@pytest.fixture(scope="module")
def patient(lab, tmp_path_factory):
    """One face before and after its left cheek swells. The second scan has another pose, and a hole on the right."""
    root, mesh = tmp_path_factory.mktemp("patient"), face_mesh(3)[0]
    swelling = HEIGHT * np.exp(-((mesh.vertices[:, :2] - CHEEK) ** 2).sum(axis=1) / (2 * 12**2))
    swollen = mesh.vertices + swelling[:, None] * vertex_normals(mesh.vertices, mesh.triangles)
    in_hole = np.linalg.norm(mesh.vertices[:, :2] - HOLE, axis=1) < 9
    write_mesh(root / "scans/qx7_before.ply", mesh)
    kept = mesh.triangles[~in_hole[mesh.triangles].any(axis=1)]
    write_mesh(root / "scans/qx7_after.ply", Mesh(swollen @ ROTATION + SHIFT, kept))
    shutil.copy(lab[0] / "scans/plain.ply", root / "scans/other_1.ply")
    study = Study(root / "study", jobs=1, progress=False)
    study.register(root / "scans", atlas=lab[0] / "atlas.ply", id_pattern=r"^(\w+)_")
    return study


@pytest.fixture
def study(patient, tmp_path, undrawn):
    return Study(shutil.copytree(patient.path, tmp_path / "study"), jobs=1, progress=False)


def test_a_swelling_on_the_left_shows_on_the_left_alone(study):
    result = study.measure(asymmetry_of="qx7_after", between="qx7_before,qx7_after")
    fits = study.landmarks()
    places = ((fits.points[fits.ids.index("qx7_after")] - SHIFT) @ ROTATION.T)[:, :2]
    right, from_hole = places[:, 0] < 0, np.linalg.norm(places - HOLE, axis=1)
    files = [result.folder / file for file in result.maps.file]
    asymmetry, difference = (pd.read_csv(file.with_suffix(".csv")).outward for file in files)
    for gaps in (asymmetry, difference):
        assert gaps.max() == pytest.approx(HEIGHT, abs=0.6)
        assert np.linalg.norm(places[gaps.idxmax()] - CHEEK) < 6
        assert gaps[right].max() < 0.6 and gaps[from_hole < 4].isna().all()
    assert difference[right].abs().max() < 0.6
    assert asymmetry[right].min() == pytest.approx(-HEIGHT, abs=0.6)
    assert result.maps.highest.tolist() == pytest.approx([asymmetry.max(), difference.max()])

    # The subject's left is on the right of the front view, which is the middle of the picture.
    pixels = np.asarray(Image.open(files[1])).astype(int)
    front = pixels[: len(pixels) * 3 // 4, pixels.shape[1] * 2 // 5 : pixels.shape[1] * 3 // 5]
    columns = np.nonzero(front[..., 0] - front[..., 2] > 60)[1]
    assert len(columns) > 100 and columns.min() > front.shape[1] / 2


def test_maps_stay_out_of_the_report_and_go_with_an_erasure(study):
    study.measure(between="other,qx7_before")
    study.measure(asymmetry_of="QX7_after,other", between="qx7_before,qx7_after")
    page = (study.path / "report.html").read_text(encoding="utf-8")
    assert "holds 3 maps" in page and "qx7" not in page and "image/jpeg" not in page
    study.exclude("qx7", erase=True)
    assert study.update()["measure"].maps.id.tolist() == ["other_1"]
    for path in study.path.rglob("*"):
        assert "qx7" not in path.name.lower()
        assert path.suffix not in (".csv", ".json", ".html") or b"qx7" not in path.read_bytes().lower(), path


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"between": "qx7_after"}, "takes pairs"),
        ({"between": "qx7,other"}, "has several scans"),
        ({"between": "other,other_1"}, "with itself"),
        ({"asymmetry_of": "nobody"}, "cannot be 'nobody'"),
    ],
)
def test_maps_that_cannot_be_made(study, settings, cause):
    with pytest.raises(InputError, match=cause):
        study.measure(**settings)


def test_points_without_a_surface_have_no_map(imported):
    with pytest.raises(InputError, match="map a surface"):
        imported(np.random.default_rng(0).normal(size=(3, 9, 3))).measure(asymmetry_of="all")


def test_own_measures_take_a_scans_named_points_and_vertices(study, tmp_path):
    rows = [
        "name,type,a,b",
        "lips,distance,ch_r,Left cheilion",
        "span,distance,1,200",
        "ears,distance,t_l,t_r",
    ]
    (tmp_path / "own.csv").write_text("\n".join([*rows, "share,ratio,lips,mouth_width"]))
    found, fits = study.measure(own_measures=tmp_path / "own.csv").measures, study.landmarks().points
    assert found.lips.tolist() == pytest.approx(found.mouth_width) and found.ears.isna().all()
    assert found.share.tolist() == pytest.approx([1] * 3)
    assert found.span.tolist() == pytest.approx(np.linalg.norm(fits[:, 0] - fits[:, 199], axis=1), rel=1e-4)
