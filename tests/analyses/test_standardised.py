"""Analyses take the standardised shape of photos, say so, and treat what a photo cannot show as missing."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.faces import Photo
from featurex.schemes import FRL
from featurex.shape import gpa
from featurex.shape.measures import FEATURE_SIZES, feature_sizes, named_landmarks
from models.posed_views import Relief
from tests.released.test_stored_studies import unpacked

TURNED = ["f01", "f02", "m01", "m02"]


@pytest.fixture(scope="module")
def extracted(sample, tmp_path_factory):
    """Twenty demo faces, of which four are turned by 25°."""
    root = tmp_path_factory.mktemp("posed")
    (root / "photos").mkdir()
    for path in [*sample.glob("?0?.jpg"), *sample.glob("?10.jpg")]:
        if path.stem in TURNED:
            Image.fromarray(Relief.of(Photo.of(path)).view(25, 0)).save(root / "photos" / path.name)
        else:
            shutil.copy(path, root / "photos")
    study = Study(root / "study", jobs=1, progress=False)
    study.extract(root / "photos", subjects=sample / "subjects.csv", descriptors="none")
    return study.path


@pytest.fixture
def study(extracted, tmp_path, undrawn):
    return Study(shutil.copytree(extracted, tmp_path / "study"), jobs=1, progress=False)


def test_the_sizes_of_features_are_in_pupil_distances():
    named = {
        "pupil": (30, 0), "eye_outer": (42, 2), "eye_inner": (18, 2), "eye_top": (30, -4), "eye_bottom": (30, 2),
        "brow": (31, -16), "nose_wing": (18, 36), "mouth_corner": (24, 66), "jaw": (57, 75),
    }  # fmt: skip
    points = {
        f"{side}_{name}": (x * sign, y)
        for name, (x, y) in named.items()
        for side, sign in (("right", -1), ("left", 1))
    }
    heights = {
        "nose_root": -3, "subnasale": 42, "upper_lip_top": 57, "upper_lip_bottom": 63, "lower_lip_top": 66,
        "lower_lip_bottom": 75, "chin": 111,
    }  # fmt: skip
    points |= {name: (0, y) for name, y in heights.items()}
    lean = np.array([[0.8, 0.6], [-0.6, 0.8]])
    found = feature_sizes({name: np.array([point]) @ lean for name, point in points.items()})
    assert list(found) == list(FEATURE_SIZES)
    np.testing.assert_allclose(
        np.concatenate(list(found.values())), [0.2, 0.3, 0.6, 0.75, 0.25, 0.8, 1.9, 0.6]
    )


def test_a_turned_face_is_measured_but_has_no_asymmetry(study):
    result, photographed = study.measure(), study.measure(as_photographed=True, name="raw")
    faces, raw = (each.measures.set_index("id") for each in (result, photographed))
    assert sorted(faces.index[faces.asymmetry.isna()]) == TURNED and raw.asymmetry.notna().all()
    assert faces[list(FEATURE_SIZES)].notna().all(axis=None)
    assert sorted(raw.averageness.nsmallest(4).index) == TURNED
    assert faces.averageness[TURNED].mean() > raw.averageness[TURNED].mean() / 3
    assert (
        "There is no asymmetry for 4 photos, in which the head is turned over 8°." in result.section["notes"]
    )
    assert "were standardised" in result.section["methods"]
    assert "as photographed" in photographed.section["methods"]


def test_a_face_that_is_turned_far_has_no_averageness(study, monkeypatch):
    monkeypatch.setattr("featurex.analyses.anatomy.AVERAGENESS_TURN", 15)
    faces = study.table(per="photo").set_index("id")
    assert sorted(faces.index[faces.averageness.isna()]) == TURNED


def test_analyses_leave_out_a_missing_asymmetry_and_say_why(study):
    result = study.correlate("dominance", "asymmetry,jaw_width")
    assert result.correlations.n.tolist() == [16, 20]
    assert result.left_out.subject.tolist() == TURNED and "turned over 8°" in result.left_out.reason[0]
    assert "were standardised" in result.section["methods"]
    adjusted = study.correlate("dominance", "fwhr", covariates="asymmetry")
    assert any("no asymmetry for 4 photos" in note for note in adjusted.section["notes"])
    assert study.correlate("dominance", "asymmetry", as_photographed=True).correlations.n[0] == 20
    with pytest.raises(InputError, match="turned over 8°"):
        study.correlate("dominance", "asymmetry", where="turn > 15")


def test_the_first_axis_of_shape_is_no_longer_the_turn(study):
    turn = study.table().set_index("subject").turn
    raw, standard = (
        study.morphospace(permutations=9, as_photographed=each, name=str(each)) for each in (True, False)
    )
    before, after = (abs(each.scores.set_index("subject").pc1.corr(turn)) for each in (raw, standard))
    assert before > 0.95 and after < 0.5
    assert (raw.asymmetry.df[1], standard.asymmetry.df[1]) == (19, 15)


def test_a_pose_past_the_limit_gives_no_shape(study, monkeypatch):
    monkeypatch.setattr("featurex.analyses.standardising.MOST_TURN", 20)
    result = study.morphospace(permutations=9)
    assert len(result.scores) == 16 and result.left_out.subject.tolist() == TURNED
    table = study.table().set_index("subject")
    assert sorted(table.index[table.fwhr.isna()]) == TURNED
    assert len(study.landmarks(standardised=True).ids) == 16


def test_exported_points_are_those_that_were_analysed(study, tmp_path):
    study.export(tmp_path / "standard.tps", "tps", standardised=True)
    assert "IMAGE" not in (tmp_path / "standard.tps").read_text()
    points, table = study.landmarks(standardised=True).points, study.table(per="photo")
    np.testing.assert_allclose(feature_sizes(named_landmarks(points, FRL))["jaw_width"], table.jaw_width)
    np.testing.assert_allclose(gpa(points[:, FRL.on_face]).sizes, table.centroid_size)
    assert table.attrs["codebook"]["jaw_width"]["unit"] == "pupil distances"

    imported = Study(tmp_path / "imported", jobs=1, progress=False)
    imported.import_shapes(tmp_path / "standard.tps")
    result = imported.measure()
    np.testing.assert_allclose(result.measures.jaw_width, table.jaw_width, atol=1e-3)
    assert "were not standardised" in result.section["methods"]
    with pytest.raises(InputError, match="Only photos"):
        imported.landmarks(standardised=True)


def test_a_released_study_is_standardised_without_its_photos_and_can_give_its_old_values(tmp_path, undrawn):
    with zipfile.ZipFile(Path(__file__).parents[1] / "released/lab2.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    old = pd.read_csv(io.BytesIO(files["study/measure/measures.csv"]))
    study = unpacked(files, tmp_path)
    shutil.rmtree(tmp_path / "photos")
    study.landmarks("photos")
    assert study.status().results["measure"] != "current"

    same = study.measure(source="photos", as_photographed=True).measures
    numbers = old.select_dtypes("number").columns.intersection(same.columns)
    assert {"fwhr", "asymmetry", "averageness", "centroid_size"} <= set(numbers)
    # Version 0.2.0 counted each subject in the mean from which their own averageness was taken.
    numbers = numbers.drop("averageness")
    pd.testing.assert_frame_equal(same[numbers], old[numbers], rtol=1e-9)
    assert same.averageness.corr(old.averageness) > 0.999
    new = study.measure(source="photos").measures
    assert (new.fwhr != old.fwhr).all() and new.fwhr.corr(old.fwhr) > 0.7


def test_morphospace_says_why_turned_faces_have_no_asymmetry(study, undrawn):
    notes = study.morphospace(where="turn > 15", permutations=9).section["notes"]
    assert "Asymmetry was not measured, because too few subjects have a frontal photo." in notes
