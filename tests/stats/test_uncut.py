import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.preprocessing import KernelCenterer

from featurex.stats.folds import Fold, Gram, Standardised, Summed
from featurex.stats.uncut import UNCUT_CLASSIFIERS, KernelSplit, kernel_ridge, ridge

TRAIN, TEST = np.arange(24), np.arange(24, 30)


def wide(seed=0):
    """Rows with more columns than there are rows, and targets from clear to pure noise."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(30, 3))
    rows = 5 + hidden @ rng.normal(size=(3, 80)) + rng.normal(size=(30, 80))
    return rows, hidden[TRAIN] + rng.normal(size=(24, 3)) * [0.2, 1, 9]


def split_of(rows, units=TRAIN, covariates=None):
    fold = Fold(TRAIN, np.empty((30, 0)) if covariates is None else covariates)
    return KernelSplit(Gram.of(rows).kernel(fold), fold, TEST, units)


def searched(rows, target, units, penalties):
    folds = list(LeaveOneGroupOut().split(TRAIN, groups=units))

    def score(model, X, y):
        return -((model.predict(X) - y) ** 2).sum()

    search = GridSearchCV(Ridge(), {"alpha": penalties}, scoring=score, cv=folds)
    return search.fit(rows[TRAIN], target).predict(rows[TEST])


@pytest.mark.parametrize("units", [TRAIN, np.repeat(np.arange(8), [1, 1, 2, 2, 3, 3, 6, 6])])
def test_ridge_equals_a_search_that_leaves_out_each_person(units):
    rows, targets = wide()
    rows[TRAIN] += rows[units]
    split, targets = split_of(rows, units), targets[units, 1:]
    expected = [searched(rows, target, units, split.penalties) for target in targets.T]
    np.testing.assert_allclose(ridge(split, targets)[0].T, expected, atol=1e-7)


def test_kernel_ridge_equals_ridge_on_scikit_learns_gaussian_kernel():
    rows, targets = wide()
    kernel = rbf_kernel(rows, gamma=0.5 / cdist(rows[TRAIN], rows[TRAIN], "sqeuclidean").mean())
    split = split_of(rows)
    expected = searched(np.linalg.cholesky(kernel), targets[:, 0], TRAIN, split.gaussian.penalties)
    np.testing.assert_allclose(kernel_ridge(split, targets)[0, :, 0], expected, atol=1e-7)


def test_the_classifier_orders_and_cuts_as_scikit_learns_does(monkeypatch):
    monkeypatch.setattr("featurex.stats.regressors.RIDGE_PENALTIES", np.array([0.5]))
    rows, targets = wide()
    split, labels = split_of(rows), (targets[:, :1] > 0.3) * 1.0
    scores = UNCUT_CLASSIFIERS["ridge"](split, labels)[0, :, 0]
    peer = RidgeClassifier(split.penalties[0]).fit(rows[TRAIN], labels[:, 0])
    # Nine of the 24 labels are high. That is 1.22 standard errors from one half, so two thirds of it count as chance.
    assert labels.sum() == 9
    expected = peer.decision_function(rows[TEST]) + (15 - 9) / 24 * 2 / 3
    np.testing.assert_allclose(np.arctanh(2 * scores - 1), expected, atol=1e-7)


@pytest.mark.parametrize(("high", "least", "most"), [(30, 0.4, 0.6), (48, 0.72, 0.8)])
def test_the_classifier_scores_its_baseline_on_noise(high, least, most):
    rng, people = np.random.default_rng(0), np.arange(60)
    rows = rng.normal(size=(60, 300))
    labels = np.column_stack([rng.permutation(60) < high for _ in range(40)])
    hits = []
    for test in people.reshape(10, 6):
        fold = Fold(train := np.setdiff1d(people, test), np.empty((60, 0)))
        split = KernelSplit(Gram.of(rows).kernel(fold), fold, test, train)
        hits.append((UNCUT_CLASSIFIERS["ridge"](split, labels[train] * 1.0)[0] > 0.5) == labels[test])
    assert least < np.mean(hits) <= most


@pytest.mark.parametrize("learner", [ridge, kernel_ridge])
def test_a_strong_covariate_does_not_change_the_penalty(learner):
    rows, targets = wide()
    age = np.random.default_rng(1).normal(size=(30, 1))
    split = split_of(rows, covariates=age)
    with_age = targets + 20 * (age[TRAIN] - age[TRAIN].mean())
    np.testing.assert_allclose(learner(split, with_age), learner(split, targets), atol=1e-7)


@pytest.mark.parametrize("learner", [ridge, kernel_ridge])
def test_rows_that_are_all_alike_predict_the_mean(learner):
    fold, targets = Fold(TRAIN, np.empty((30, 0))), wide()[1]
    kernel = Summed([Gram.of(np.full((30, 9), 0.3)), Standardised(np.full((30, 2), np.nan))]).kernel(fold)
    predictions = learner(KernelSplit(kernel, fold, TEST, TRAIN), targets)
    np.testing.assert_allclose(predictions[0], np.tile(targets.mean(axis=0), (6, 1)))


def test_summed_parts_weigh_the_same_in_any_units():
    parts = wide(0)[0], 1000 * wide(1)[0][:, :4]
    kernels = [
        KernelCenterer().fit(each[TRAIN] @ each[TRAIN].T).transform(each @ each[TRAIN].T) for each in parts
    ]
    expected = sum(24 * kernel / np.linalg.norm(kernel[TRAIN]) for kernel in kernels)
    found = Summed([Gram.of(each) for each in parts]).kernel(Fold(TRAIN, np.empty((30, 0))))
    np.testing.assert_allclose(found[:, TRAIN], expected, atol=1e-9)


def test_a_missing_value_counts_as_the_training_mean():
    rows, fold = wide()[0], Fold(TRAIN, np.empty((30, 0)))
    rows[[3, 27], 0] = np.nan
    filled = np.where(np.isnan(rows), np.nanmean(rows[TRAIN], axis=0), rows)
    np.testing.assert_allclose(fold.standardised(rows), fold.standardised(filled), atol=1e-12)
