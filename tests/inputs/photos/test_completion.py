"""A record that lacks today's derived values gets them from what the study stores."""

import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

from benchmarks import photo_flaws as flaws
from featurex import Study
from featurex.inputs.photos import derived
from featurex.inputs.photos.recipe import PhotoRecipe
from featurex.landmarks import find_face
from featurex.store.index import Index
from featurex.store.records import read_record


def forehead(photo):
    patch = photo.face.grey[130:134, 158:162]
    return {"patch": patch, "shade": float(patch.mean()), "pixels": photo.facts["width"]}


@pytest.fixture
def few(sample, tmp_path):
    (folder := tmp_path / "few").mkdir()
    for name in ("f01", "f02", "m01"):
        shutil.copy(sample / f"{name}.jpg", folder)
    return folder


def add_derivation(monkeypatch, revision=1, function=forehead):
    others = [each for each in derived.DERIVATIONS if each.name != "forehead"]
    added = derived.Derivation("forehead", revision, function, ("patch",))
    monkeypatch.setattr(derived, "DERIVATIONS", (*others, added))
    monkeypatch.setattr(PhotoRecipe, "indexed", (*PhotoRecipe.indexed, "patch"))


def extracted(photos, path):
    study = Study(path, jobs=1, progress=False)
    study.extract(photos, descriptors="none")
    return study


@pytest.mark.parametrize("gone", [False, True])
def test_a_completed_record_equals_a_fresh_one(few, tmp_path, monkeypatch, gone):
    old = extracted(few, tmp_path / "old")
    add_derivation(monkeypatch)
    fresh = Index.load(extracted(few, tmp_path / "fresh").path, "photos")
    if gone:
        shutil.rmtree(few)
    monkeypatch.delattr("featurex.faces.photo.decode")
    old.update()

    index = Index.load(old.path, "photos")
    assert [entry.facts for entry in index.made] == [entry.facts for entry in fresh.made]
    assert index.arrays.keys() == fresh.arrays.keys() and index.arrays["patch"].std() > 0
    for name, stack in fresh.arrays.items():
        np.testing.assert_array_equal(index.arrays[name], stack, strict=True)
    saved, arrays = read_record(old.path / index.made[1].record)
    assert saved.facts["shade"] == arrays["patch"].mean() == index.arrays["patch"][1].mean()


def test_a_new_revision_replaces_the_values(few, tmp_path, monkeypatch):
    add_derivation(monkeypatch)
    study = extracted(few, tmp_path / "study")
    add_derivation(monkeypatch, 2, lambda photo: {"patch": np.ones(2), "shade": -1})
    study.update()
    index = Index.load(study.path, "photos")
    assert [entry.facts["shade"] for entry in index.made] == [-1] * 3
    np.testing.assert_array_equal(index.arrays["patch"], np.ones((3, 2)))


def test_a_completed_record_is_checked_again(few, tmp_path, monkeypatch):
    study = extracted(few, tmp_path / "study")
    shutil.rmtree(few)
    add_derivation(monkeypatch, 1, lambda photo: {"patch": np.ones(2), "steadiness": 1})
    study.update()
    assert (study.path / "photos.csv").read_text(encoding="utf-8-sig").count("blurred") == 3


def test_a_lost_aligned_face_is_named_and_spares_the_others(few, tmp_path, monkeypatch, caplog):
    study = extracted(few, tmp_path / "study")
    shutil.rmtree(few)
    (study.path / "faces/f02.jpg").write_bytes(b"no picture")
    add_derivation(monkeypatch)
    study.update()
    assert ["shade" in entry.facts for entry in Index.load(study.path, "photos").made] == [True, False, True]
    assert "The aligned face of f02 is missing or damaged" in caplog.text


def test_the_verdicts_of_an_earlier_check_are_replaced_without_the_photos(few, tmp_path, monkeypatch):
    pixels = cv2.imread(few / "f02.jpg", cv2.IMREAD_COLOR_RGB)
    shaded = flaws.with_sunglasses(pixels, find_face(pixels).landmarks, np.random.default_rng(0))
    cv2.imwrite(few / "f02.jpg", shaded[..., ::-1])
    with monkeypatch.context() as earlier:
        others = [each for each in derived.DERIVATIONS if each.name != "occlusion"]
        wrong = derived.Derivation("thresholds", 1, lambda photo: {"covered": ["mouth"]})
        earlier.setattr(derived, "DERIVATIONS", (*others, wrong))
        study = extracted(few, tmp_path / "study")
    assert not pd.read_csv(study.path / "photos.csv").used.any()
    shutil.rmtree(few)
    study.update()
    table = pd.read_csv(study.path / "photos.csv")
    assert table.hidden.fillna("").tolist() == ["", "eye", ""]
    assert table.spectacles.tolist() == [0, 1, 0]
