"""Deep features in a study, with a small network of random weights."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from featurex import FaceFeatures, InputError, Study
from featurex.descriptors.dinov2 import Network
from featurex.faces import align
from featurex.faces.deep import DEEP_WIDTH, deep_view
from featurex.landmarks import find_face
from featurex.store.corrections import Corrections
from featurex.store.index import Index


@pytest.fixture
def study(sample, tmp_path):
    (folder := tmp_path / "few").mkdir()
    for name in ("f01", "f02", "m01"):
        shutil.copy(sample / f"{name}.jpg", folder)
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(folder, descriptors="none")
    return study


@pytest.fixture
def passes(monkeypatch):
    """Grows by one with each picture that the network sees."""
    seen, tokens = [], Network.tokens
    monkeypatch.setattr(Network, "tokens", lambda self, pixels: seen.append(1) or tokens(self, pixels))
    return seen


def deep(study, model):
    return study.table(features="deep", deep_model=model).filter(regex=r"^deep_\d").to_numpy()


def test_they_are_computed_once_without_the_photos_and_equal_the_transformers(
    study, deep_model, passes, tmp_path
):
    step = FaceFeatures("deep_face,gist,deep", deep_model=deep_model).set_output(transform="pandas")
    expected = step.transform(sorted((tmp_path / "few").iterdir()))
    assert expected.shape == (3, 2 * DEEP_WIDTH + 512)
    shutil.rmtree(tmp_path / "few")
    passes.clear()
    deep(study, deep_model)
    study.table(features="deep,deep_face", deep_model=deep_model)
    (study.path / "arrays/photos.npz").unlink()
    table = study.table(features="deep_face,gist,deep", deep_model=tmp_path / "no such folder")
    assert len(passes) == 6
    pd.testing.assert_frame_equal(table[expected.columns], expected, atol=1e-4)


def test_all_takes_them_only_when_they_are_named(study, deep_model):
    for features, count in (("all", 0), ("deep,all", DEEP_WIDTH)):
        names = FaceFeatures(features).get_feature_names_out()
        assert sum(name.startswith("deep_") for name in names) == count
        assert list(study.table(features=features, deep_model=deep_model).columns[-len(names) :]) == list(
            names
        )


def test_new_points_outdate_them_and_an_erasure_removes_them(study, deep_model, passes):
    def stored_anywhere(row):
        return any(row[:8].tobytes() in path.read_bytes() for path in study.path.rglob("*.npz"))

    before, index = deep(study, deep_model), Index.load(study.path, "photos")
    Corrections.load(study.path, "frl").set(index.made[0].digests, "f01", index.arrays["landmarks"][0] + 3)
    after = deep(study, deep_model)
    assert len(passes) == 4
    assert (after != before).any(axis=1).tolist() == [True, False, False]
    study.exclude("f02", erase=True)
    assert [stored_anywhere(row) for row in after] == [True, False, True]


def test_missing_weights_stop_the_command_and_change_nothing(study, tmp_path, command):
    status, printed = command(
        "table", study.path, "-o", tmp_path / "t.csv", "--features", "deep", "--deep-model", tmp_path
    )
    assert status == 2 and "There is no model.safetensors" in printed and "--deep-model" in printed
    assert len(study.table()) == 3
    with pytest.raises(InputError, match="There is no model"):
        FaceFeatures("deep", deep_model=tmp_path, errors="nan").transform([tmp_path / "few/f01.jpg"])


def test_only_the_view_of_the_whole_head_shows_the_backdrop(sample):
    found = find_face(sample / "f01.jpg")
    face = align(sample / "f01.jpg", found.landmarks, found.scheme)
    pixels = face.pixels.copy()
    pixels[:60] = pixels[-30:] = pixels[:, :36] = pixels[:, -36:] = (255, 0, 0)
    for name, is_same in (("deep", False), ("deep_face", True)):
        assert np.array_equal(deep_view(face, name), deep_view(replace(face, pixels=pixels), name)) == is_same
