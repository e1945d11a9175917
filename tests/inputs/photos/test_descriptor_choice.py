"""`extract --descriptors`: what is skipped is the same when it is asked for, and a new choice redoes nothing."""

import errno
import logging
import shutil

import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study
from featurex.descriptors import TEXTURES
from featurex.faces.features import FEATURES
from featurex.inputs.photos.settings import DESCRIPTORS, PhotoSettings
from featurex.store.index import read_arrays
from tests.mishaps import correct, killed_at


def study_at(path):
    return Study(path, jobs=1, progress=False)


@pytest.fixture
def study(tmp_path):
    return study_at(tmp_path / "study")


def record(study, id="f01"):
    return read_arrays(study.path / f"arrays/photos/{id}.npz")


def stored(study, id="f01"):
    return [name for name in FEATURES if name in record(study, id)]


def times(study, *folders):
    return {path: path.stat().st_mtime_ns for name in folders for path in (study.path / name).rglob("*.*")}


def test_the_setting_takes_names_as_users_type_them():
    assert (
        DESCRIPTORS == FEATURES == PhotoSettings().descriptors == PhotoSettings(descriptors="All").descriptors
    )
    assert PhotoSettings(descriptors="LBP, hog,hog").descriptors == ("hog", "lbp")
    assert PhotoSettings(descriptors="None").descriptors == PhotoSettings(descriptors=[]).descriptors == ()
    for wrong, words in (("hug", "cannot be 'hug'"), ("none,hog", "none and some")):
        with pytest.raises(InputError, match=words):
            PhotoSettings(descriptors=wrong)


@pytest.mark.parametrize("settings", [{}, {"mean_shape": "sample", "levels": 2, "crop_size": 96}])
def test_a_table_has_the_same_values_whether_they_were_stored_or_not(photos, tmp_path, settings):
    tables = []
    for choice, expected in (("all", list(FEATURES)), ("none", [])):
        study = study_at(tmp_path / choice)
        study.extract(photos, descriptors=choice, **settings)
        study.table(output=tmp_path / f"{choice}.npz", per="photo", features=FEATURES)
        tables.append(read_arrays(tmp_path / f"{choice}.npz", FEATURES))
        assert stored(study) == expected
    for name in FEATURES:
        assert tables[0][name].std() > 0
        np.testing.assert_array_equal(tables[1][name], tables[0][name], strict=True)


def test_traits_has_the_same_result_and_a_new_choice_leaves_it_current(photos, sample, tmp_path, undrawn):
    verdicts = []
    for choice in ("all", "none"):
        study = study_at(tmp_path / choice)
        study.extract(photos, subjects=sample / "subjects.csv", descriptors=choice)
        verdicts.append(study.traits("dominance", features="structural,hog", repeats=1).verdicts)
    pd.testing.assert_frame_equal(*verdicts)
    study.extract(photos, descriptors="all")
    assert study.status().results == {"traits": "current"}


def test_a_new_choice_adds_what_is_missing_and_removes_nothing(study, photos, tmp_path, monkeypatch, caplog):
    whole = study_at(tmp_path / "whole")
    whole.extract(photos)
    study.extract(photos, descriptors="hog")
    pictures = times(study, "faces", "crops", "parts")
    monkeypatch.delattr("featurex.faces.photo.decode")
    monkeypatch.setitem(TEXTURES, "hog", None)

    with caplog.at_level(logging.WARNING):
        study.extract(photos, descriptors="sift")
    assert (stored(study), caplog.text) == (["hog", "sift"], "")
    records = times(study, "arrays/photos")
    study.extract(photos, descriptors="none")
    study.update()
    assert times(study, "arrays/photos") == records

    study.extract(photos, reset="descriptors")
    assert times(study, "faces", "crops", "parts") == pictures
    for name in FEATURES:
        np.testing.assert_array_equal(record(study)[name], record(whole)[name], strict=True)


def test_the_choice_holds_for_new_and_corrected_photos(command, study, photos, sample):
    assert command("extract", photos, "-o", study.path, "--descriptors", "gist,structural")[0] == 0
    before = record(study)["structural"]
    shutil.copy(sample / "f20.jpg", photos)
    correct(study.path, "f01")
    study.update()
    assert stored(study) == stored(study, "f20") == ["structural", "gist"]
    assert (record(study)["structural"] != before).any()


def test_descriptors_are_added_while_the_photos_are_unavailable(study, photos, sample, tmp_path):
    study.extract(photos, descriptors="none")
    photos.rename(tmp_path / "unplugged")
    study.extract(shutil.copy(sample / "f20.jpg", tmp_path), descriptors="lbp")
    assert stored(study) == stored(study, "f20") == ["lbp"]


def test_values_of_an_earlier_definition_are_never_read(study, photos, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setitem(TEXTURES, "lbp", lambda image: np.zeros(3))
        for module in ("descriptors", "kind"):
            earlier.setattr(f"featurex.inputs.photos.{module}.DEFINITIONS", 1)
        study.extract(photos)
    photos.rename(tmp_path / "unplugged")
    study.table(output=tmp_path / "lbp.npz", per="photo", features="lbp")
    assert read_arrays(tmp_path / "lbp.npz", ["lbp"])["lbp"].any(axis=1).all()
    assert record(study)["lbp"].any()


def test_a_kill_while_descriptors_are_added_loses_nothing(study, photos, monkeypatch):
    study.extract(photos, descriptors="hog")
    monkeypatch.delattr("featurex.inputs.photos.recipe.find_face")
    with killed_at(6) as died:
        study.extract(photos, descriptors="gist")
    assert died and stored(study) != stored(study, "m06")
    study.update()
    assert stored(study) == stored(study, "m06") == ["hog", "gist"]


def test_a_record_that_cannot_be_read_just_now_is_not_deleted(study, sample, monkeypatch):
    study.extract(sample / "f01.jpg")
    path = study.path / "arrays/photos/f01.npz"

    def drive_error(*arguments):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr("featurex.inputs.sample.read_arrays", drive_error)
        with pytest.raises(OSError, match="Input/output"):
            study.table(features="hog")
    assert path.exists()
    assert study.table(features="hog").hog_0.notna().all()
