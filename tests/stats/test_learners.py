import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, LinearRegression, RidgeCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from featurex.stats.classifiers import CLASSIFIERS, WIDTHS
from featurex.stats.estimators import BankClassifier, BankRegressor
from featurex.stats.problem import Split
from featurex.stats.regressors import LASSO_PENALTIES, REGRESSORS, RIDGE_PENALTIES

DIMENSIONS = (3, 10, 25)


def problem(orthogonal=False, seed=0, rows=85):
    rng = np.random.default_rng(1)
    data = rng.normal(size=(rows + 400, 25)) * np.linspace(3, 0.5, 25)
    values = data[:, :2] + data[:, 2:3] + rng.normal(0, 2.5, (len(data), 2)) + [10, 7]
    if orthogonal:
        data = PCA().fit(data[:rows]).transform(data)
    return Split(data[:rows], data[rows:], DIMENSIONS, np.arange(rows), seed), values[:rows], values[rows:]


def cases(bank, name, split, targets):
    """Our predictions for each dimension and target, with the data for scikit-learn's."""
    predictions = bank[name](split, targets.astype(float))
    for slot, size in enumerate(DIMENSIONS):
        for column in range(2):
            yield (
                predictions[slot, :, column],
                split.train[:, :size],
                targets[:, column],
                split.test[:, :size],
            )


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("knn", KNeighborsClassifier(5)),
        (
            "naive_bayes",
            make_pipeline(
                KBinsDiscretizer(10, encode="ordinal", strategy="uniform"), CategoricalNB(min_categories=10)
            ),
        ),
    ],
)
def test_classifiers_equal_scikit_learn(name, model):
    split, values, _ = problem()
    for ours, train, labels, test in cases(CLASSIFIERS, name, split, values > 10):
        np.testing.assert_allclose(ours, model.fit(train, labels).predict_proba(test)[:, 1], atol=1e-9)


def test_parzen_equals_its_definition():
    split, values, _ = problem()
    for ours, train, labels, test in cases(CLASSIFIERS, "parzen", split, values > 10):
        within, scores = cdist(train, train, "sqeuclidean"), []
        for width in WIDTHS * np.sqrt(within.mean()):
            windows = np.exp(-within / (2 * width**2)) * ~np.eye(len(train), dtype=bool)
            to_test = np.exp(-cdist(test, train, "sqeuclidean") / (2 * width**2))
            errors = ((windows @ labels > windows @ ~labels) != labels).sum()
            scores.append((errors, to_test @ labels / to_test.sum(axis=1)))
        np.testing.assert_allclose(ours, min(scores, key=lambda score: score[0])[1], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "model", "rows"),
    [
        ("tree", DecisionTreeClassifier(), 85),
        ("tree", DecisionTreeClassifier(), 300),
        ("forest", RandomForestClassifier(max_features=1), 85),
    ],
)
def test_trees_lie_within_scikit_learns_spread_between_seeds(name, model, rows):
    seeds = range(8)
    split, values, fresh = problem(rows=rows)
    labels = (values > 10).astype(float)
    ours = np.array([CLASSIFIERS[name](problem(seed=seed, rows=rows)[0], labels)[1, :, 0] for seed in seeds])
    fitted = (model.set_params(random_state=seed).fit(split.train[:, :10], labels[:, 0]) for seed in seeds)
    theirs = np.array([fit.predict_proba(split.test[:, :10])[:, 1] for fit in fitted])
    between_seeds = abs(theirs[:, None] - theirs)[~np.eye(8, dtype=bool)].mean()
    assert abs(ours[:, None] - theirs).mean() < 1.25 * between_seeds
    our_accuracy, their_accuracy = (
        ((scores > 0.5) == (fresh[:, 0] > 10)).mean(axis=1) for scores in (ours, theirs)
    )
    assert their_accuracy.min() <= our_accuracy.mean() <= their_accuracy.max()


@pytest.mark.parametrize(
    ("name", "model"), [("tree", DecisionTreeClassifier), ("forest", RandomForestClassifier)]
)
def test_trees_that_dimensions_share_use_no_column_past_their_own(name, model):
    split, *_ = problem()
    labels, truth = ((rows[:, 3:4] > 0).astype(float) for rows in (split.train, split.test))
    ours = CLASSIFIERS[name](split, labels)
    for predictions, size in zip(ours, DIMENSIONS, strict=True):
        peer = model(max_features=1 if name == "forest" else None, random_state=0)
        theirs = peer.fit(split.train[:, :size], labels[:, 0]).predict_proba(split.test[:, :size])[:, 1:]
        assert abs(predictions - truth).mean() == pytest.approx(abs(theirs - truth).mean(), abs=0.04)


def test_a_tree_leaves_equal_rows_with_different_labels_together():
    rows = np.array([[0.0, 1], [0, 1], [0, 1], [5, 2]])
    split = Split(rows, rows, (2,), np.arange(4), 0)
    shares = CLASSIFIERS["tree"](split, np.array([[0.0], [1], [1], [0]]))
    np.testing.assert_allclose(shares.ravel(), [2 / 3, 2 / 3, 2 / 3, 0])


def lasso_by_gcv(train, target, test):
    largest = abs((train - train.mean(axis=0)).T @ (target - target.mean())).max() / len(train)
    fits = [
        Lasso(share * largest * (1 + 1e-12), tol=1e-12, max_iter=10**5).fit(train, target)
        for share in LASSO_PENALTIES
    ]

    def gcv(fit):
        return ((target - fit.predict(train)) ** 2).sum() / (
            len(train) - 1 - np.count_nonzero(fit.coef_)
        ) ** 2

    return min(fits, key=gcv).predict(test)


def standardised_svr(train, target, test):
    model = SVR(gamma=1 / train.var(axis=0).sum(), tol=1e-6).fit(
        train, (target - target.mean()) / target.std()
    )
    return model.predict(test) * target.std() + target.mean()


def with_ones(rows):
    return np.column_stack([np.ones(len(rows)), rows])


PEERS = {
    "linear": lambda X, y, test: LinearRegression().fit(X, y).predict(test),
    "ridge": lambda X, y, test: (
        RidgeCV(RIDGE_PENALTIES * X.var(axis=0).mean() * len(X)).fit(X, y).predict(test)
    ),
    "lasso": lasso_by_gcv,
    "pinv": lambda X, y, test: (
        LinearRegression(fit_intercept=False).fit(with_ones(X), y).predict(with_ones(test))
    ),
    "knn": lambda X, y, test: KNeighborsRegressor(5).fit(X, y).predict(test),
    "svr": standardised_svr,
}


@pytest.mark.parametrize("orthogonal", [False, True])
@pytest.mark.parametrize("name", REGRESSORS)
def test_regressors_equal_scikit_learn(name, orthogonal):
    split, values, _ = problem(orthogonal)
    for ours, *data in cases(REGRESSORS, name, split, values):
        np.testing.assert_allclose(ours, PEERS[name](*data), atol=0.02 if name == "svr" else 1e-5)


@pytest.mark.parametrize("name", ["linear", "pinv"])
def test_least_squares_with_more_columns_than_rows(name):
    split, values, _ = problem(rows=20)
    for ours, *data in cases(REGRESSORS, name, split, values):
        np.testing.assert_allclose(ours, PEERS[name](*data), atol=1e-6)


def checks_of_double_precision(estimator):
    checks = ["check_methods_sample_order_invariance", "check_methods_subset_invariance"]
    reason = "Parzen windows are summed in single precision. The next test allows for its rounding."
    return dict.fromkeys(checks, reason) if estimator.learner == "parzen" else {}


@parametrize_with_checks(
    [*map(BankClassifier, CLASSIFIERS), *map(BankRegressor, REGRESSORS)],
    expected_failed_checks=checks_of_double_precision,
)
def test_scikit_learns_estimator_contract(estimator, check):
    check(estimator)


def test_a_parzen_prediction_does_not_depend_on_the_other_rows():
    split, values, _ = problem()
    model = BankClassifier("parzen").fit(split.train, values[:, 0] > 10)
    rows = np.arange(len(split.test))[::-2]
    expected = model.predict_proba(split.test)[rows]
    np.testing.assert_allclose(model.predict_proba(split.test[rows]), expected, atol=1e-5)


@pytest.mark.parametrize("state", [None, np.int64(3), np.random.RandomState(3)])
def test_any_random_state_gives_a_forest_that_keeps_its_answers(state):
    split, values, _ = problem()
    forest = BankClassifier("forest", random_state=state).fit(split.train, values[:, 0] > 10)
    first = forest.predict_proba(split.test)
    np.testing.assert_array_equal(forest.predict_proba(split.test), first)
    repeated = np.array_equal(forest.fit(split.train, values[:, 0] > 10).predict_proba(split.test), first)
    assert repeated == isinstance(state, np.integer)


def test_the_estimators_load_only_when_they_are_asked_for():
    code = "import sys, featurex; featurex.stats; assert 'sklearn' not in sys.modules; "
    subprocess.run([sys.executable, "-c", code + "featurex.stats.estimators.BankClassifier"], check=True)
