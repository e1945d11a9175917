"""The banks' learners as scikit-learn estimators, for pipelines of your own."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from featurex.errors import check_choice
from featurex.stats.classifiers import CLASSIFIERS
from featurex.stats.problem import Learner, Split
from featurex.stats.regressors import REGRESSORS


class _BankLearner(BaseEstimator):
    """A learner of the banks as an estimator.

    The learners fit and predict in one pass, so `fit` only keeps the training data.
    """

    rows_: np.ndarray
    targets_: np.ndarray
    seed_: int

    def __init__(self, learner: str = "knn", random_state: int | np.random.RandomState | None = 0) -> None:
        self.learner = learner
        self.random_state = random_state

    def _prepare(self, bank: dict[str, Learner]) -> None:
        check_choice("learner", self.learner, bank)
        # The seed is drawn once, so that a fitted forest gives the same answer each time.
        drawn = check_random_state(self.random_state).randint(2**31 - 1)
        self.seed_ = int(self.random_state if isinstance(self.random_state, int | np.integer) else drawn)

    def _apply(self, bank: dict[str, Learner], X: Any) -> np.ndarray:
        check_is_fitted(self)
        test = validate_data(self, X, reset=False, dtype=np.float64)
        split = Split(self.rows_, test, (test.shape[1],), np.arange(len(self.rows_)), self.seed_)
        return bank[self.learner](split, self.targets_[:, None])[0, :, 0]


class BankClassifier(ClassifierMixin, _BankLearner):
    """A classifier of the trait bank, for two classes, as a scikit-learn estimator.

    Parameters
    ----------
    learner : {"parzen", "tree", "knn", "naive_bayes", "forest"}
    random_state : int, RandomState or None
        Seeds the trees, and the choice of 1,400 training rows that `parzen` takes in a larger sample.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> y = ["low"] * 10 + ["high"] * 10
    >>> BankClassifier("knn").fit(X, y).predict([[2.0], [17.0]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._prepare(CLASSIFIERS)
        self.rows_, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported. y has {len(self.classes_)} classes.")
        self.targets_ = labels.astype(np.float64)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        high = self._apply(CLASSIFIERS, X).astype(np.float64)
        return np.column_stack([1 - high, high])

    def predict(self, X: Any) -> np.ndarray:
        high = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[high.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class BankRegressor(RegressorMixin, _BankLearner):
    """A regressor of the trait bank, as a scikit-learn estimator. Any penalty is chosen on the training rows.

    Parameters
    ----------
    learner : {"linear", "ridge", "lasso", "pinv", "knn", "svr"}
    random_state : int, RandomState or None
        Seeds the choice of 1,400 training rows that `svr` takes in a larger sample.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> BankRegressor("linear").fit(X, 3 * X[:, 0] + 1).predict([[30.0]]).round(6).tolist()
    [91.0]
    """

    def fit(self, X: Any, y: Any) -> Self:
        self._prepare(REGRESSORS)
        self.rows_, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        self.targets_ = y.astype(np.float64)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._apply(REGRESSORS, X)
