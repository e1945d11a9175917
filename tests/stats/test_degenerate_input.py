"""Arrays on which a statistic has no value, a trivial one, or must refuse."""

import numpy as np
import pytest

import featurex
from featurex import InputError
from featurex.descriptors import gist
from featurex.shape import gpa
from featurex.stats import pls_loo
from featurex.stats.agreement import variance_components
from featurex.stats.formula import _coded
from featurex.stats.large import _reduced
from featurex.stats.pls import pls
from featurex.stats.scores import angle


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gpa(np.eye(3)[None], iterations=0), InputError, "`iterations` cannot be 0"),
        (lambda: gpa(np.eye(3)), ValueError, r"\(n, points, dims\)"),
        (lambda: gpa(np.stack([np.eye(3), np.ones((3, 3))])), ValueError, r"specimens \[1\]"),
        (lambda: pls_loo(np.eye(3), [1, 2], 1), ValueError, "X must be"),
        (lambda: gist(np.zeros((8, 16))), InputError, "square image"),
        (lambda: _coded("town", np.arange(5000).astype(str), False, 1), InputError, "term town has over"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("faces", "raters", "ratings"),
    [([0, 0, 1, 1], [0, 1, 0, 1], [4.0] * 4), ([0, 0, 1, 1, 2], [0, 1, 1, 2, 2], [1.0, 2, 4, 3, 7])],
    ids=["one answer", "no residual"],
)
def test_ratings_whose_variance_cannot_be_split(faces, raters, ratings):
    assert variance_components(*map(np.array, (faces, raters, ratings))) is None


def test_a_vector_of_no_length_has_no_angle():
    assert np.isnan(angle(np.zeros(2), np.ones(2)))


@pytest.mark.parametrize("rank", [0, 3])
def test_the_reduction_of_rows_of_low_rank_keeps_their_products(rank):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, rank)) @ rng.normal(size=(rank, 30))
    rows -= rows.mean(axis=0)
    scores = _reduced(lambda: [rows], len(rows))
    assert scores.shape == (300, rank)
    np.testing.assert_allclose(scores @ scores.T, rows @ rows.T, atol=1e-8)


def test_pls_on_one_column_is_a_line():
    x, y = np.array([[1.0], [2], [4], [7], [9]]), np.array([2.0, 1, 5, 6, 11])
    fit = pls(x, y, 3)
    assert len(fit.weights) == 1
    np.testing.assert_allclose(
        fit.scores @ fit.y_loadings + y.mean(), np.polyval(np.polyfit(x[:, 0], y, 1), x[:, 0])
    )


def test_submodules_load_on_first_use():
    assert "estimators" in dir(featurex.stats)
    assert featurex.formats.__getattr__("meshes").read_mesh.__name__ == "read_mesh"
