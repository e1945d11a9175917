"""Permutation tests between groups, sides and replicates. Aligned shapes are given as (n, columns) rows."""

from dataclasses import dataclass

import numpy as np

from featurex.stats.folds import subject_means
from featurex.stats.scores import Design, permutation_p

_BATCH = 200


def disparity(rows: np.ndarray) -> float:
    """Return the mean squared distance from the mean shape, as geomorph's `morphol.disparity` does."""
    return float(rows.var(axis=0).sum())


def squared_residuals(rows: np.ndarray, design: Design) -> np.ndarray:
    """Return each row's squared distance from its fitted value, or NaN for a row that alone decides that value.

    The members of a small group lie nearer to their own mean, so the distances are corrected for leverage.
    """
    inflation = design.inflation
    return (design.residuals(rows) ** 2).sum(axis=1) * np.where(inflation > 0, inflation, np.nan)


def compare_means(
    rows: np.ndarray,
    is_first: np.ndarray,
    orders: np.ndarray,
    covariates: np.ndarray | None = None,
    signs: np.ndarray | None = None,
) -> float:
    """Return the p of the difference between two groups' means, or NaN if the covariates determine the groups.

    The two groups' rows come first, and are permuted by `orders`. Any further rows help to fit the covariates,
    and have their signs changed by (orders, further rows) `signs`. The observed order and signs come first.
    The difference is divided by its standard error, so the test also holds for groups of unequal size and spread.
    """
    count, design = len(is_first), Design.of(len(rows), covariates)
    contrast = design.residuals(np.append(is_first, np.zeros(len(rows) - count)))
    if contrast @ contrast < 1e-9:
        return np.nan
    residuals, variances = design.residuals(rows), np.nan_to_num(squared_residuals(rows, design))
    signs = np.empty((len(orders), 0)) if signs is None else signs
    statistics = np.empty(len(orders))
    for start in range(0, len(orders), _BATCH):
        batch = slice(start, start + _BATCH)
        drawn = design.residuals(np.hstack([contrast[orders[batch]], contrast[count:] * signs[batch]]).T).T
        statistics[batch] = ((drawn @ residuals) ** 2).sum(axis=1) / np.maximum(drawn**2 @ variances, 1e-300)
    return float(permutation_p(statistics))


@dataclass(frozen=True)
class ReplicateError:
    """How much each subject's replicates vary. The mean of few replicates keeps much of this error."""

    counts: np.ndarray  # (subjects,)
    variances: np.ndarray  # (subjects,), with NaN for a subject who has one input

    @classmethod
    def unknown(cls, subjects: int) -> "ReplicateError":
        """Describe subjects who have no replicates."""
        return cls(np.ones(subjects, int), np.full(subjects, np.nan))

    @classmethod
    def of(cls, rows: np.ndarray, owners: np.ndarray, subjects: int) -> "ReplicateError":
        """Measure the error in the replicates of some of the subjects. `owners` numbers each row's subject."""
        present, numbers, counts = np.unique(owners, return_inverse=True, return_counts=True)
        squares = ((rows - subject_means(rows, numbers)[numbers]) ** 2).sum(axis=1)
        error = cls.unknown(subjects)
        error.counts[present] = counts
        error.variances[present] = np.bincount(numbers, squares) / np.where(counts > 1, counts - 1, np.nan)
        return error

    def take(self, subjects: np.ndarray) -> "ReplicateError":
        return ReplicateError(self.counts[subjects], self.variances[subjects])

    def of_means(self) -> np.ndarray:
        """Return the error variance of each subject's mean. A subject with one input gets the others' mean error."""
        is_known = self.counts > 1
        pooled = self.variances[is_known].mean() if is_known.any() else 0
        return np.where(is_known, self.variances, pooled) / self.counts

    def in_comparison(self, is_first: np.ndarray) -> np.ndarray:
        """Return `of_means`, spread so that a test between two groups counts the uncertainty of the pooled error.

        Each subject with replicates also carries their own influence on the pooled error. The difference between
        the two groups' averages stays the same.
        """
        errors, is_known = self.of_means(), self.counts > 1
        if is_known.any():
            imbalance = is_known[~is_first].mean() - is_known[is_first].mean()
            sizes = np.where(is_first, is_first.sum(), -(~is_first).sum())[is_known]
            known = self.variances[is_known]
            errors[is_known] += imbalance * sizes * (known - known.mean()) / len(known)
        return errors


def compare_disparities(
    squares: np.ndarray, is_first: np.ndarray, orders: np.ndarray, error: ReplicateError | None = None
) -> float:
    """Return the p of the difference between two groups' disparities, from their `squared_residuals`.

    The statistic is Welch's, so the test also holds for groups of unequal size.
    """
    spreads, is_known = squares - (error.in_comparison(is_first) if error else 0), ~np.isnan(squares)
    if min(is_known[is_first].sum(), is_known[~is_first].sum()) < 2:
        return np.nan
    spreads, statistics = np.nan_to_num(spreads), np.empty(len(orders))
    for start in range(0, len(orders), _BATCH):
        drawn = is_first[orders[start : start + _BATCH]]
        members = np.stack([drawn & is_known, ~drawn & is_known])
        counts = np.maximum(members.sum(axis=2), 1)
        means = members @ spreads / counts
        errors = ((members @ spreads**2 / counts - means**2) / np.maximum(counts - 1, 1)).sum(axis=0)
        statistics[start : start + _BATCH] = (means[0] - means[1]) ** 2 / np.maximum(errors, 1e-300)
    return float(permutation_p(statistics))


def mean_p(rows: np.ndarray, permutations: int, rng: np.random.Generator) -> float:
    """Test whether the rows have a mean of zero, by changing their signs at random."""
    signs = np.vstack([np.ones(len(rows)), rng.choice([-1.0, 1.0], (permutations, len(rows)))])
    if rows.shape[1] < len(rows):
        return float(permutation_p(((signs @ rows) ** 2).sum(axis=1)))
    return float(permutation_p(((signs @ (rows @ rows.T)) * signs).sum(axis=1)))


@dataclass(frozen=True)
class Replicates:
    """A one-way ANOVA of replicates. `df` and `ss` give the part between the subjects, then the part within."""

    df: tuple[int, int]
    ss: tuple[float, float]
    p: float
    typical_count: float  # of a subject's replicates

    @property
    def f(self) -> float:
        return self.ss[0] / self.df[0] / max(self.ss[1] / self.df[1], 1e-300)

    @property
    def repeatability(self) -> float:
        """The share of one replicate's variance that is the subject's: the intraclass correlation."""
        return max((self.f - 1) / (self.f - 1 + self.typical_count), 0)


def replicate_anova(rows: np.ndarray, owners: np.ndarray, orders: np.ndarray) -> Replicates:
    """Test whether subjects differ more than their replicates do.

    `owners` numbers each row's subject from 0. `orders` permutes the rows, and the observed order comes first.
    """
    from scipy.sparse import csr_array

    rows, counts = rows - rows.mean(axis=0), np.bincount(owners)
    weights = counts[owners] ** -0.5
    between = np.array([((csr_array((weights, (owners, order))) @ rows) ** 2).sum() for order in orders])
    df = len(counts) - 1, len(rows) - len(counts)
    ss = float(between[0]), max(float((rows**2).sum() - between[0]), 0)
    return Replicates(
        df, ss, float(permutation_p(between)), (len(rows) - counts @ counts / len(rows)) / df[0]
    )
