"""Correcting a scan's named points from a file."""

import shutil

import numpy as np
import pandas as pd
import pytest

from featurex import Study
from tests.scanning import named, write_face

CORNER = ("plain", "left_mouth_corner")


def outwards(table):
    """A place on the skin, a few millimetres beyond the mouth's corner."""
    return (
        table.loc[CORNER]
        + 0.1 * (table.loc[CORNER] - table.loc["plain", "upper_lip_bottom"])
        + 0.1 * (table.loc[CORNER] - table.loc["plain", "right_mouth_corner"])
    )


def test_a_scans_measures_do_not_depend_on_the_others_or_the_atlas(study, lab, tmp_path):
    among = study.measure().measures.set_index("id").loc["plain"]
    alone = Study(tmp_path / "alone", jobs=1, progress=False)
    alone.register(lab[0] / "scans/plain.ply")
    names = ["outer_eye_width", "inner_eye_width", "fissure_length", "nasal_protrusion", "nasolabial_angle"]
    assert alone.measure().measures.loc[0, names].tolist() == pytest.approx(among[names].tolist())


def test_an_edited_export_corrects_one_point_which_follows_the_mesh(lab, tmp_path, undrawn):
    scans, study = tmp_path / "scans", Study(tmp_path / "study", jobs=1, progress=False)
    write_face(scans / "plain.ply", 2)
    study.register(scans, atlas=lab[0] / "atlas.ply")
    table, fit = named(study, tmp_path / "automatic.csv"), study.landmarks().points[0]
    width, start = study.measure().measures.mouth_width.item(), table.loc[CORNER].to_numpy(copy=True)
    study.accept("plain")
    table.loc[CORNER] = goal = outwards(table).to_numpy()
    table.round(2).to_csv(tmp_path / "edited.csv")

    row = study.register(scans, corrections=tmp_path / "edited.csv").scans.iloc[0]
    assert (row.landmarks, row.review != "accepted") == ("corrected", True)
    assert study.status().results["measure"] != "current"
    assert "of 1 scan were corrected" in (study.path / "report.html").read_text(encoding="utf-8")
    assert study.measure().measures.mouth_width.item() > width + 4
    vertex = np.linalg.norm(fit - start, axis=1).argmin()
    followed = (
        (study.landmarks().points[0, vertex] - fit[vertex]) @ (goal - start) / ((goal - start) ** 2).sum()
    )
    assert followed > 0.6

    # An export from before the correction does not take it back.
    assert study.register(scans, corrections=tmp_path / "automatic.csv").scans.landmarks.item() == "corrected"

    (scans / "plain.ply").rename(scans / "renamed.ply")
    (tmp_path / "edited.csv").unlink()
    study.register(scans, rebuild_atlas=True)
    assert named(study, tmp_path / "now.csv").loc["renamed", CORNER[1]].tolist() == pytest.approx(
        goal, abs=0.01
    )
    erased = Study(shutil.copytree(study.path, tmp_path / "erased"), jobs=1, progress=False)
    erased.exclude("renamed", erase=True)
    assert not list(erased.path.glob("corrections/*"))

    # The automatic place takes the correction back.
    (tmp_path / "renamed.csv").write_text(f"name,x,y,z\nch_l,{','.join(map(str, start))}\n")
    assert study.register(scans, corrections=tmp_path / "renamed.csv").scans.landmarks.item() == "automatic"


@pytest.mark.parametrize("format", ["csv", "tps", "fcsv", "mrk.json"])
def test_an_unedited_export_corrects_nothing(lab, study, tmp_path, format, no_fitting):
    study.export(path := tmp_path / f"points.{format}", format, points="named")
    assert set(study.register(lab[0] / "scans", corrections=path).scans.landmarks) == {"automatic"}


@pytest.mark.parametrize(
    ("id", "point", "place", "cause"),
    [
        ("plain", "dimple", "nose_tip", "No point is named 'dimple'"),
        ("plain", "right cheilion", "left_mouth_corner", "other side of the face: right_mouth_corner"),
        ("plain", "Pronasale", None, "off its surface: nose_tip"),
        ("nobody", "chin", "nose_tip", "are named like a scan"),
    ],
)
def test_unusable_corrections_change_nothing(lab, study, tmp_path, command, id, point, place, cause):
    table = named(study, tmp_path / "points.csv")
    rows = {
        ("inches", "nose_root"): table.loc["inches", "glabella"] if id == "plain" else None,
        (id, point): table.loc["plain", place] if place else table.loc["plain", "nose_tip"] + 200,
    }
    lines = [",".join(map(str, [*key, *at])) for key, at in rows.items() if at is not None]
    (tmp_path / "bad.csv").write_text("\n".join(["id,point,x,y,z", *lines]))
    status, printed = command(
        "register", lab[0] / "scans", "-o", study.path, "--corrections", tmp_path / "bad.csv"
    )
    assert (status, cause in " ".join(printed.split())) == (2, True), printed
    pd.testing.assert_frame_equal(named(study, tmp_path / "after.csv"), table)
