from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from featurex.stats import leniency
from featurex.stats.leniency import blocks, face_means

LME4 = pd.read_csv(Path(__file__).parents[1] / "reference" / "leniency.csv")


@pytest.mark.parametrize("design", ["some", "blocks", "anchor"])
def test_the_means_match_lme4(design, monkeypatch):
    own = LME4[LME4.design == design]
    arrays = own.face.to_numpy(), own.rater.to_numpy(), own.rating.to_numpy(float)
    expected = own.groupby("face").face_mean.first()
    np.testing.assert_allclose(face_means(*arrays), expected, atol=1e-3)
    # Large studies take their variances from moments.
    monkeypatch.setattr(leniency, "_MOST_WORK", 0)
    np.testing.assert_allclose(face_means(*arrays), expected, atol=0.08)


@pytest.mark.parametrize("anchors", [0, 1])
def test_blocks_of_equal_faces_seldom_differ(anchors):
    rng = np.random.default_rng(0)
    faces, raters = np.indices((60, 12)).reshape(2, -1)
    seen = ((faces < 30) == (raters < 6)) | (faces < anchors)
    faces, raters, corrected, plain = faces[seen], raters[seen], 0, 0
    for _ in range(60):
        ratings = rng.normal(0, 0.6, 60)[faces] + rng.normal(0, 1, 12)[raters] + rng.normal(0, 1, len(faces))
        corrected += ttest_ind(*face_means(faces, raters, ratings).reshape(2, -1)).pvalue < 0.05
        plain += ttest_ind(*(np.bincount(faces, ratings) / np.bincount(faces)).reshape(2, -1)).pvalue < 0.05
    assert corrected <= 4 and plain > 20


def test_blocks_are_sets_of_faces_that_no_rater_joins():
    assert blocks(np.array([0, 1, 2, 3]), np.array([7, 7, 8, 8])).tolist() == [0, 0, 1, 1]
    assert blocks(np.array([0, 1, 1, 2]), np.array([7, 7, 8, 8])).tolist() == [0, 0, 0]
    assert blocks(np.array([0, 0, 1, 2]), np.arange(4)).tolist() == [0, 0, 0]
