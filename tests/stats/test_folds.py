import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

from featurex.shape import gpa
from featurex.shape.procrustes import ShapeFeatures, SparseShapeFeatures
from featurex.stats.fdr import benjamini_hochberg
from featurex.stats.folds import Fold, Gram, Joined, Standardised, principal_scores
from featurex.stats.pca import leading_eigenpairs, pca
from featurex.stats.tall import Columns, JoinedColumns, sketch

TRAIN = np.arange(5, 40)


def data(columns, seed=0):
    return np.random.default_rng(seed).normal(3, np.linspace(1, 4, columns), (40, columns))


def reduced(rows, size):
    return PCA(size, svd_solver="full").fit(rows[TRAIN]).transform(rows)


def assert_equal_up_to_sign(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-7)


@pytest.mark.parametrize("covariates", [0, 2])
def test_fold_scores_equal_scikit_learn(covariates):
    rows, fold = data(200), Fold(TRAIN, data(covariates, 1))
    left = (
        rows - LinearRegression().fit(fold.covariates[TRAIN], rows[TRAIN]).predict(fold.covariates)
        if covariates
        else rows
    )
    assert_equal_up_to_sign(principal_scores(Gram.of(rows), fold, 10), reduced(left, 10))
    standard = StandardScaler().fit(left[TRAIN]).transform(left)
    assert_equal_up_to_sign(principal_scores(Standardised(rows), fold, 10), reduced(standard, 10))


@pytest.mark.parametrize("size", [8, 85])
def test_joined_features_are_reduced_scaled_and_reduced_again(size):
    blocks = [data(100), 50 * data(60, 1)]
    parts = [reduced(block, min(size, len(TRAIN) - 1)) for block in blocks]
    expected = reduced(np.hstack([part / np.sqrt(part[TRAIN].var(axis=0).sum()) for part in parts]), 10)
    assert_equal_up_to_sign(
        principal_scores(Joined(list(map(Gram.of, blocks)), size), Fold(TRAIN, data(0)), 10), expected
    )


@pytest.mark.parametrize("dims", [2, 3])
def test_shape_features_equal_a_fit_of_the_training_shapes(dims):
    rng = np.random.default_rng(0)
    turns = np.linalg.qr(rng.normal(size=(40, dims, dims)))[0]
    turns[..., 0] *= np.linalg.det(turns)[:, None]
    shapes = (
        (rng.normal(size=(15, dims)) + rng.normal(0, 0.1, (40, 15, dims)))
        @ turns
        * rng.uniform(1, 9, (40, 1, 1))
    )
    expected = reduced(gpa(shapes[TRAIN]).align(shapes).reshape(40, -1), 10)
    assert_equal_up_to_sign(principal_scores(ShapeFeatures.of(shapes), Fold(TRAIN, data(0)), 10), expected)


@pytest.mark.parametrize("columns", [12, 300])
def test_pca_equals_scikit_learn(columns):
    rows = data(columns)
    ours, theirs = pca(rows, 6), PCA(6, svd_solver="full").fit(rows)
    assert_equal_up_to_sign(ours.transform(rows), theirs.transform(rows))
    np.testing.assert_allclose(ours.variances / ours.total_variance, theirs.explained_variance_ratio_)


def test_q_values_pass_over_missing_tests():
    np.testing.assert_allclose(benjamini_hochberg([0.01, np.nan, 0.04, 0.03]), [0.03, np.nan, 0.04, 0.04])
    assert np.isnan(benjamini_hochberg([np.nan])).all()


def test_features_of_many_rows_equal_those_from_gram_matrices():
    first, second, fold = data(20), 50 * data(12, 1), Fold(TRAIN, data(2, 2))
    tall = JoinedColumns([Columns(first), Columns(second, standardised=True)], 8)
    assert_equal_up_to_sign(
        principal_scores(tall, fold, 10),
        principal_scores(Joined([Gram.of(first), Standardised(second)], 8), fold, 10),
    )


def test_a_sketch_keeps_distances():
    rows = data(9000)
    ratios = pdist(sketch(iter(rows))) / pdist(rows)
    assert abs(ratios - 1).mean() < 0.04


@pytest.mark.parametrize("kind", ["falling", "flat", "low rank", "repeated", "zero"])
def test_the_leading_eigenpairs_of_a_large_matrix_are_lapacks(kind):
    rng = np.random.default_rng(5)
    values = {
        "falling": 0.8 ** np.arange(300),
        "flat": np.sort(rng.uniform(1, 1.1, 300))[::-1],
        "low rank": np.pad([3.0, 2, 1], (0, 297)),
        "repeated": np.repeat([3.0, 2, 1], [4, 4, 292]),
        "zero": np.zeros(300),
    }[kind]
    axes = np.linalg.qr(rng.normal(size=(300, 300)))[0]
    matrix = axes * values @ axes.T
    found, vectors = leading_eigenpairs(matrix, 20)
    np.testing.assert_allclose(found, values[values > 0][:20], rtol=1e-9)
    np.testing.assert_allclose(matrix @ vectors, vectors * found, atol=1e-9)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(found)), atol=1e-9)


def test_shapes_of_few_points_have_the_same_kernel_by_either_way():
    rng = np.random.default_rng(6)
    shapes = rng.normal(size=(6, 2)) + rng.normal(0, 0.1, (30, 6, 2))
    fold = Fold(np.arange(5, 30), rng.normal(size=(30, 1)))
    expected = ShapeFeatures.of(shapes).kernel(fold)
    np.testing.assert_allclose(SparseShapeFeatures(shapes).kernel(fold), expected, atol=1e-10)
