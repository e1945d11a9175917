"""Named points, a lab's own points, distances and units, from the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated_scans import compact
from featurex import Study
from featurex.formats.meshes import read_mesh, write_mesh
from featurex.formats.shapes import read_shapes
from featurex.scans.guides import GUIDE_NAMES
from tests.scanning import named, write_face


def test_named_points_are_exported_in_each_scans_own_coordinates(lab, study, tmp_path, command):
    table = named(study, tmp_path / "points.csv")
    units_mm = {"inches": 25.4, "plain": 1}
    # One file has one unit, and a scan's own file has the scan's.
    for id, unit_mm in units_mm.items():
        misses = np.linalg.norm(table.loc[id].loc[list(GUIDE_NAMES)] - lab[1][id] * unit_mm, axis=1)
        assert misses[:3].max() < 3.5
    together = read_shapes(tmp_path / "points.csv").points
    apart = together / np.reshape(list(units_mm.values()), (2, 1, 1))
    for format, expected in {"tps": together, "fcsv": apart, "mrk.json": apart}.items():
        path = tmp_path / format / "points.tps"
        assert command("export", study.path, "--points", "named", "--format", format, "-o", path)[0] == 0
        assert read_shapes(path).points == pytest.approx(expected)
    markup = json.loads((path / "plain.mrk.json").read_text())["markups"][0]
    assert {point["label"] for point in markup["controlPoints"]} == set(table.loc["plain"].index)


def test_a_labs_points_replace_the_automatic_ones_and_outdate_what_read_those(
    lab, study, tmp_path, no_fitting
):
    root, truth = lab
    before = study.measure().measures.set_index("id")
    own = pd.DataFrame(truth["atlas"][[2, 0, 1]], columns=list("xyz"))
    # The eyes' corners under the mouth's names cannot be taken for the automatic points.
    own.insert(0, "Name", ["Prn", "Right mouth corner", "left_mouth_corner"])
    own.to_csv(tmp_path / "own.csv", index=False)
    study.register(root / "scans", atlas_landmarks=tmp_path / "own.csv")
    assert study.status().results["measure"] != "current"
    assert np.linalg.norm(named(study, tmp_path / "points.csv").loc["plain", "Prn"] - truth["plain"][2]) < 1.5

    # They hold, even while their file is unavailable.
    (tmp_path / "own.csv").unlink()
    study.register(root / "scans")
    widths = study.measure().measures.set_index("id").mouth_width
    assert widths["inches"] == pytest.approx(
        25.4 * np.linalg.norm(truth["inches"][0] - truth["inches"][1]), abs=1.5
    )
    study.register(root / "scans", reset="atlas_landmarks")
    pd.testing.assert_frame_equal(study.measure().measures.set_index("id"), before)


def test_a_labs_points_are_named_and_their_sides_checked(lab, study, tmp_path, command, no_fitting):
    def register(names):
        own = pd.DataFrame(lab[1]["atlas"][:3], pd.Index(names, name="name"), list("xyz"))
        own.to_csv(path := tmp_path / "own.csv")
        status, printed = command("register", lab[0] / "scans", "-o", study.path, "--atlas-landmarks", path)
        return status, " ".join(printed.split())

    status, printed = register(["left_eye_inner", "right_eye_inner", "nose_tip"])
    assert (status, "other side of the face: left_eye_inner, right_eye_inner." in printed) == (2, True)
    status, printed = register(["right_eye_inner", "en_l", "prn"])
    assert (status, "replace the automatic ones: right_eye_inner." in printed) == (0, True)
    assert "your own measures can use them: en_l, prn." in printed


def test_the_sizes_of_scans_in_several_units_compare(study):
    inches, plain = np.ptp(study.landmarks().points, axis=1).max(axis=1)
    assert inches == pytest.approx(plain, rel=0.2)


def test_an_atlas_that_is_a_subjects_scan_is_not_named_in_the_report(tmp_path):
    write_face(scan := tmp_path / "scans/annabel.ply", 0, spacing=3)
    Study(tmp_path / "study", jobs=1, progress=False).register(scan.parent, atlas=scan)
    report = (tmp_path / "study/report.html").read_text(encoding="utf-8")
    assert "Scans were registered to one subject" in report and "annabel" not in report


def test_points_may_be_placed_on_the_studys_copy_of_the_atlas(lab, study, tmp_path, no_fitting):
    np.savetxt(tmp_path / "own.csv", read_mesh(study.path / "atlas.ply").vertices[[900, 1200]], delimiter=",")
    study.register(lab[0] / "scans", atlas_landmarks=tmp_path / "own.csv")
    found = named(study, tmp_path / "points.csv").loc["plain"].loc[["point_1", "point_2"]]
    assert found.to_numpy() == pytest.approx(study.landmarks().points[1, [900, 1200]], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("point,x,y,z\nfar,900,0,0\n", [], "off the atlas's surface: far"),
        ("point,x,y\na,1,2\nb,3,5\n", [], "in 2D"),
        ("name,x,y,z\nChin,1,2,3\nchin,3,4,6\n", [], "several points named chin"),
        ("point,x,y,z\na,1,2,3\n", ["--rebuild-atlas"], "yet to be built"),
        ("point,x,y,z\na,1,2,3\n", ["--unit", "in", "--scale", "2"], "Give one of them"),
    ],
)
def test_unusable_points_change_nothing(lab, study, tmp_path, command, text, flags, cause):
    (tmp_path / "own.csv").write_text(text)
    status, printed = command(
        "register", lab[0] / "scans", "-o", study.path, "--atlas-landmarks", tmp_path / "own.csv", *flags
    )
    assert (status, cause in printed) == (2, True), printed
    assert json.loads((study.path / "study.json").read_text())["inputs"]["scans"]["settings"].keys() == {
        "atlas",
        "scales",
    }


def test_a_unit_holds_and_a_scale_applies_to_the_scans_given_with_it(study, tmp_path):
    write_face(tmp_path / "more/held.ply", 4, 25.4)
    write_face(tmp_path / "more/odd.ply", 4, 170)
    table = study.register(tmp_path / "more").scans.set_index("id")
    assert (table.unit["held"], table.status["odd"]) == ("in", "failed")
    assert "at 25.4 mm a unit" in table.reason["odd"]
    result = study.register(tmp_path / "more/odd.ply", scale=170)
    assert "1 scan processed, 3 unchanged." in result.findings
    assert result.scans.unit.tolist() == ["in", "in", "170 mm", "mm"]
    measured = study.measure()
    widths = measured.measures.set_index("id").mouth_width
    assert widths["odd"] == pytest.approx(widths["held"], abs=0.2)
    assert f"Mouth width (mm): {widths.mean():.1f} (SD" in " ".join(measured.findings)


@pytest.mark.slow
def test_corners_lie_near_the_models_own_and_fwhr_ignores_the_atlass_edge(model, tmp_path, undrawn):
    rng = np.random.default_rng(7)
    faces = [model.face(rng.normal(size=len(model.modes))) for _ in range(3)]
    for number, face in enumerate(faces):
        write_mesh(tmp_path / f"scans/s{number}.ply", model.scan(face, rng, head=True, spacing=2.5))
    vertices, triangles = model.atlas.vertices, model.atlas.triangles
    narrow = compact(vertices, triangles[(abs(vertices[triangles, 0]) < 62).all(axis=1)])
    corners = {"eye_outer": 45, "eye_inner": 42, "mouth_corner": 54}
    ratios = []
    for name, atlas in (("whole", model.atlas), ("narrow", narrow)):
        write_mesh(tmp_path / f"{name}.ply", atlas)
        study = Study(tmp_path / name, jobs=1, progress=False)
        study.register(tmp_path / "scans", atlas=tmp_path / f"{name}.ply")
        table = named(study, tmp_path / f"{name}.csv")
        misses = [
            np.linalg.norm(table.loc[f"s{number}", f"left_{corner}"] - face[model.landmarks[at]])
            for number, face in enumerate(faces)
            for corner, at in corners.items()
        ]
        assert np.mean(misses) < 2
        ratios.append(study.measure().measures.fwhr.to_numpy())
    assert ratios[1] == pytest.approx(ratios[0], rel=0.02)
