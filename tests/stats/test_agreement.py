from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featurex.stats.agreement import agreement, standardised

REFERENCE = Path(__file__).parents[1] / "reference"
RATINGS = pd.read_csv(REFERENCE / "ratings.csv", index_col=0).to_numpy(float)
PSYCH = pd.read_csv(REFERENCE / "ratings_agreement.csv", index_col=0)
FACES, RATERS = np.indices(RATINGS.shape)


def test_complete_ratings_match_psych():
    found = agreement(FACES.ravel(), RATERS.ravel(), RATINGS.ravel())
    assert (found.raters, found.faces, found.raters_per_face) == (8, 20, pytest.approx(8))
    for name in ("alpha", "icc", "icc_single"):
        np.testing.assert_allclose(getattr(found, name), PSYCH.loc[name], atol=1e-9)


def test_faces_with_raters_of_their_own_match_the_one_way_icc():
    found = agreement(FACES.ravel(), np.arange(RATINGS.size), RATINGS.ravel())
    np.testing.assert_allclose(
        [found.icc, found.icc_single], PSYCH.loc[["one_way", "one_way_single"]], atol=1e-9
    )
    assert np.isnan(found.alpha).all()


def test_some_ratings_are_near_psychs_mixed_model():
    seen = (FACES + RATERS + 2) % 8 >= 3
    found = agreement(FACES[seen], RATERS[seen], RATINGS[seen])
    assert found.raters_per_face == pytest.approx(5)
    assert found.icc_single[0] == pytest.approx(PSYCH.value["some_single"], abs=0.02)


@pytest.mark.parametrize("panels", [False, True])
def test_the_icc_of_means_is_their_squared_correlation_with_the_truth(panels):
    rng = np.random.default_rng(0)
    truth, leniency = rng.normal(0, 1, 3000), rng.normal(0, 1, 1200)
    faces = np.repeat(np.arange(3000), 4)
    # Four raters a face: a panel that shares no face with another, or any four.
    first = 4 * (faces // 10) if panels else np.repeat(rng.integers(0, 1197, 3000), 4)
    raters = first + np.tile(np.arange(4), 3000)
    ratings = truth[faces] + leniency[raters] + rng.normal(0, 1.5, len(faces))
    reliability = np.corrcoef(truth, ratings.reshape(-1, 4).mean(axis=1))[0, 1] ** 2
    assert agreement(faces, raters, ratings).icc[0] == pytest.approx(reliability, abs=0.04)


@pytest.mark.filterwarnings("error")
def test_perfect_agreement_and_too_few_ratings():
    np.testing.assert_allclose(agreement(FACES.ravel(), RATERS.ravel(), FACES.ravel() * 1.0).icc, 1)
    assert np.isnan(agreement(FACES[:, 0], RATERS[:, 0], RATINGS[:, 0]).icc).all()
    assert np.isnan(agreement(FACES.ravel(), RATERS.ravel(), np.ones(160)).icc).all()


def test_z_scores_within_rater():
    scores = standardised(np.array([5, 5, 5, 7, 7, 9]), np.array([1.0, 2, 3, 4, 4, 1]))
    np.testing.assert_allclose(scores, [-1, 0, 1, np.nan, np.nan, np.nan])


def test_k_is_the_harmonic_mean_of_unequal_numbers_of_raters():
    rng = np.random.default_rng(0)
    truth, counts = rng.normal(0, 1, 2000), np.tile([2, 18], 1000)
    faces = np.repeat(np.arange(2000), counts)
    ratings = truth[faces] + rng.normal(0, 2, len(faces))
    found = agreement(faces, np.arange(len(faces)), ratings)
    reliability = np.corrcoef(truth, np.bincount(faces, ratings) / counts)[0, 1] ** 2
    # The arithmetic mean, 10, would give an ICC of 0.71 where the truth is 0.47.
    assert found.icc[0] == pytest.approx(reliability, abs=0.05)
    assert found.raters_per_face == pytest.approx(3.6)
