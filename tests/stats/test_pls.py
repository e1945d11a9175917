import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from featurex.stats import pls_loo
from featurex.stats.pls import LeaveOneOut, pls
from featurex.stats.pls_permutations import count_reaching, pls_statistics
from tests.reference import outputs


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-8, rtol=0)


@pytest.fixture(params=["pls_gasoline", "pls_pupfish"])
def data(request, case):
    reference = case(request.param)
    return reference, reference.array("X"), reference.array("y")[:, 0]


def test_left_out_predictions_match_r(data):
    reference, X, y = data
    close(pls_loo(X, y, 10), reference.array("loo_predictions"))
    folds, values = LeaveOneOut.of(X), np.vstack([y, y[reference.array("permutations") - 1]])
    r2, r = folds.accuracy(values, folds.pls_errors(values, 10))
    close(r2, [reference.json()["r2_loo"], *reference.array("permutation_loo_r2")])
    close(r, [reference.json()["loo_r"], *reference.array("permutation_loo_r")])


def test_left_out_predictions_of_generated_specimens_match_r():
    rows = outputs.table("gpa_partial")
    close(pls_loo(rows, outputs.table("specimens").age, 4), outputs.table("pls_loo"))


def test_the_fit_matches_r(data):
    reference, X, y = data
    fit = pls(X, y, 10)
    close(fit.weights.T, reference.array("loading_weights"))
    close(fit.loadings.T, reference.array("loadings"))
    close(fit.scores, reference.array("scores"))
    close(fit.y_loadings, reference.json()["y_loadings"])
    close(fit.coefficients, reference.array("coefficients")[:, -1])
    close(y.mean() + (fit.scores * fit.y_loadings).cumsum(axis=1), reference.array("fitted"))
    close(pls(X, y, 3).cplsc, reference.table("derived_cplsc_3comp").from_loadings)


def test_regression_on_components_matches_r(data):
    reference, X, y = data
    folds, expected = LeaveOneOut.of(X), reference.table("pcr_loo_predictions")
    close(y - folds.pcr_errors(y[None], 10)[0], expected.pca_refit_in_fold)
    close(y - LeaveOneOut.of(folds.scores[:, :10]).pcr_errors(y[None], 10)[0], expected.pca_on_all_rows)


@pytest.mark.parametrize("columns", [8, 90])
def test_covariates_are_removed_inside_each_fold(columns):
    rng = np.random.default_rng(1)
    covariates = rng.normal(size=(25, 2))
    X = rng.normal(size=(25, columns)) + covariates[:, :1]
    y = X[:, 0] + covariates[:, 1] + rng.normal(size=25)
    folds = LeaveOneOut.of(X, covariates)
    errors = np.column_stack([folds.pls_errors(y[None], 4)[0, :, -1], folds.pcr_errors(y[None], 4)[0]])
    for row in range(25):
        rest, both = np.arange(25) != row, np.column_stack([y, X])
        both -= LinearRegression().fit(covariates[rest], both[rest]).predict(covariates)
        models = PLSRegression(4, scale=False), make_pipeline(PCA(4), LinearRegression())
        fits = [model.fit(both[rest, 1:], both[rest, 0]).predict(both[[row], 1:])[0] for model in models]
        close(errors[row], both[row, 0] - fits)


@pytest.mark.parametrize(("count", "rank"), [(30, 3), (8, 40)])
def test_components_past_the_rank_give_least_squares(count, rank):
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(count, rank)) @ rng.normal(size=(rank, 50)), rng.normal(size=count)
    expected = []
    for row in range(count):
        rest = np.delete(X, row, axis=0)
        coefficients = np.linalg.pinv(rest - rest.mean(axis=0), rcond=1e-9) @ np.delete(y, row)
        expected.append(np.delete(y, row).mean() + (X[row] - rest.mean(axis=0)) @ coefficients)
    close(pls_loo(X, y, 12)[:, -1], expected)


def test_a_constant_response_is_predicted_and_a_missing_one_refused():
    X = np.random.default_rng(3).normal(size=(10, 4))
    close(pls_loo(X, np.full(10, 2.0), 3), 2)
    with pytest.raises(ValueError, match="missing"):
        pls_loo(X, [np.nan, *range(9)], 2)


@pytest.mark.parametrize("covariates", [0, 2])
def test_the_quick_count_of_permutations_equals_the_plain_one(covariates):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(150, 40)) * 1e-4 * 0.85 ** np.arange(40)
    folds = LeaveOneOut.of(X, rng.normal(size=(150, covariates)))
    # Effects of many sizes, so that some lie just above each statistic and some just below.
    values = 1e3 * (rng.standard_t(4, (40, 150)) + np.linspace(0, 3, 40)[:, None] * X[:, 1] / X[:, 1].std())
    plain = pls_statistics(folds, values, folds.pls_errors(values, 8))
    assert plain.min() < 0 and plain.max() > 0.8
    for observed in plain:
        assert count_reaching(folds, values, 8, observed) == (plain >= observed).sum()
