import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from featurex import FaceFeatures, InputError, Study
from featurex.faces.features import FEATURES


@pytest.mark.parametrize(
    "settings", [{}, {"detector": "mediapipe", "pupil_distance": 70, "crop_size": 96, "levels": 2}]
)
def test_rows_are_exactly_those_that_a_study_stores(sample, tmp_path, settings):
    (folder := tmp_path / "photos").mkdir()
    small = Image.open(sample / "f01.jpg")
    large = small.resize((1301, 1301 * small.height // small.width))
    large.save(folder / "a.jpg")
    Image.open(sample / "m01.jpg").resize(large.size).save(folder / "b.png", compress_level=1)
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(folder, **settings)
    records = [np.load(study.path / f"arrays/photos/{id}.npz") for id in "abbb"]
    stored = [np.concatenate([record[name] for name in FEATURES]) for record in records]
    image = Image.open(folder / "b.png")
    rows = FaceFeatures(**settings).fit_transform(
        [folder / "a.jpg", str(folder / "b.png"), image, np.array(image)]
    )
    np.testing.assert_array_equal(rows, stored)

    step = FaceFeatures("lbp,structural", **settings).set_output(transform="pandas")
    own, table = step.transform(sorted(folder.iterdir())), study.table(per="photo", features="lbp,structural")
    pd.testing.assert_frame_equal(own, table.iloc[:, -own.shape[1] :], check_dtype=False, check_exact=True)


def test_a_pipeline_is_cross_validated_and_names_its_columns(photos):
    paths = sorted(photos.iterdir())
    pipeline = make_pipeline(FaceFeatures(["gist", "structural"]), StandardScaler(), RidgeClassifier())
    assert cross_val_score(pipeline, paths, [path.name[0] for path in paths], cv=2).mean() > 0.8

    table = pd.DataFrame({"file": paths[:2], "age": [20, 30]}, index=["x", "y"])
    rows = clone(pipeline[0]).set_output(transform="pandas").transform(table.file)
    assert list(rows.index) == ["x", "y"]
    assert list(rows.columns[[0, 511, 512, -1]]) == ["gist_0", "gist_511", "structural_0", "structural_1133"]
    both = make_column_transformer((FaceFeatures("GIST"), ["file"]), remainder="passthrough").fit_transform(
        table
    )
    np.testing.assert_array_equal(both, np.column_stack([rows.iloc[:, :512], table.age]))


def test_a_photo_without_a_face_is_named_or_is_nan(sample, tmp_path):
    Image.new("RGB", (200, 200), "grey").save(wall := tmp_path / "wall.png")
    bad = {
        r"wall\.png: No face": wall,
        r"^X\[1\]: No face": np.zeros((99, 99)),
        "gone.jpg cannot": "gone.jpg",
    }
    for message, photo in bad.items():
        with pytest.raises(InputError, match=message):
            FaceFeatures("lbp").transform([sample / "f01.jpg", photo])
    rows = FaceFeatures("lbp", errors="nan").transform([*bad.values(), sample / "f01.jpg"])
    assert np.isnan(rows[:3]).all() and np.isfinite(rows[3]).all()


def test_mistakes_are_named():
    for settings in ({"features": "hogg"}, {"features": []}, {"levels": 7}, {"errors": "skip"}):
        with pytest.raises(InputError, match=f"`{next(iter(settings))}` cannot be"):
            FaceFeatures(**settings).fit([])
    for one in ("face.jpg", np.zeros((50, 50, 3)), Image.new("L", (9, 9))):
        with pytest.raises(InputError, match="Give a list"):
            FaceFeatures("lbp").transform(one)


@pytest.mark.slow
def test_processes_give_the_same_rows(sample):
    paths = sorted(sample.glob("*.jpg"))[:24]
    np.testing.assert_array_equal(*(FaceFeatures("hog", n_jobs=jobs).transform(paths) for jobs in (1, 2)))


def test_importing_featurex_loads_no_numerical_library():
    code = "import sys, featurex; sys.exit('numpy' in sys.modules or 'FaceFeatures' not in dir(featurex))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
