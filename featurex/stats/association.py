"""A permutation test of whether any of several feature sets carries information about a score."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from featurex.stats.families import block_orders, blocks_by_size, independent_units
from featurex.stats.folds import subject_means
from featurex.stats.pca import with_fixed_signs
from featurex.stats.scores import Design

# The ridge fits that the statistic looks at, by their effective degrees of freedom.
FREEDOMS = (5, 15)
POWER = 0.8
PLANTED_COMPONENTS = 10
_TRIALS = 400
_STRATUM = 12
_BATCH_VALUES = 200_000
# In a small sample, permutations can tie with the data, and only double precision shows that.
_MOST_WITH_TIES = 200


@dataclass(frozen=True)
class Association:
    """The p value of a test, and the data from which its smallest detectable effect is found."""

    p: float
    null: np.ndarray  # the statistic under each permutation
    planted: Callable[[float], np.ndarray]  # the statistic in each trial, with an effect of this size

    def detectable(self, level: float) -> float:
        """Return the smallest planted correlation that reaches p < `level` in 80% of trials, or NaN if none does."""
        # How many permutations may beat the data. The rounding keeps a p of exactly `level` out.
        allowed = math.ceil(round(level * (len(self.null) + 1), 6)) - 2
        if allowed < 0:
            return np.nan
        critical = np.sort(self.null)[::-1][allowed]
        percent = bisect_left(
            range(100), True, key=lambda size: (self.planted(size / 100) > critical).mean() >= POWER
        )
        return percent / 100 if percent < 100 else np.nan


def association(
    features: Sequence[np.ndarray],
    values: np.ndarray,
    covariates: np.ndarray,
    permutations: int,
    rng: np.random.Generator,
    families: np.ndarray | None = None,
) -> Association:
    """Test (subjects,) values against (subjects, columns) feature sets, given (subjects, covariates).

    The statistic is the share of the normal scores' variance that a ridge regression fits, standardised
    over the permutations, at its largest over the feature sets and two penalties. The residuals of the
    covariates are permuted (Freedman and Lane), whole `families` at a time. Effects are planted on the first
    feature set.
    """
    design, freedom = _design(covariates, families)
    bases = [_ridge_basis(design.residuals(rows), freedom) for rows in features]

    precision: type = np.float32 if len(values) > _MOST_WITH_TIES else np.float64
    fixed: np.ndarray = design.basis.astype(precision)
    axes: np.ndarray = np.hstack([each for each, _ in bases], dtype=precision)
    ends = np.cumsum([each.shape[1] for each, _ in bases])[:-1]

    def fits(scores: np.ndarray) -> np.ndarray:
        residuals: np.ndarray = scores.astype(precision)
        residuals -= residuals @ fixed @ fixed.T
        squares = np.split((residuals @ axes) ** 2, ends, axis=1)
        shares = [own @ shrinkage for own, (_, shrinkage) in zip(squares, bases, strict=True)]
        return np.hstack(shares) / np.maximum(np.vecdot(residuals, residuals)[:, None], 1e-12)

    normal = normal_scores(values)
    observed = design.residuals(normal)
    blocks = [np.arange(len(values))[:, None]] if families is None else blocks_by_size(families)
    if covariates.size:
        blocks = [stratum for block in blocks for stratum in _strata(block, normal - observed)]

    def permuted(count: int, rng: np.random.Generator) -> np.ndarray:
        return observed.take(block_orders(blocks, count, rng))

    batch = max(_BATCH_VALUES // len(values), 50)
    batches = (min(batch, permutations - done) for done in range(0, permutations, batch))
    shuffled = [fits(permuted(size, rng)) for size in batches]
    # The observed order is one of the permutations, which keeps the test exact.
    shares = np.concatenate([fits(observed[None]), *shuffled])
    centre, spread = shares.mean(axis=0), np.maximum(shares.std(axis=0), 1e-9)
    statistic = ((shares - centre) / spread).max(axis=1)

    trial_seed = rng.integers(2**62)

    def planted(effect: float) -> np.ndarray:
        trials = np.random.default_rng(trial_seed)
        leading = with_fixed_signs(bases[0][0][:, :PLANTED_COMPONENTS])
        signal = trials.standard_normal((_TRIALS, leading.shape[1])) @ leading.T
        signal /= np.maximum(signal.std(axis=1, keepdims=True), 1e-12)
        if families is None:
            noise = trials.standard_normal(signal.shape)
        else:
            # Relatives are as alike in this noise as in the trait.
            noise = permuted(_TRIALS, trials) / max(observed.std(), 1e-12)
        scores = effect * signal + np.sqrt(1 - effect**2) * noise
        # A planted trait takes the real one's values by rank, so the two share one null distribution.
        np.put_along_axis(scores, scores.argsort(axis=1), np.sort(observed), axis=1)
        return ((fits(scores) - centre) / spread).max(axis=1)

    return Association(float((statistic >= statistic[0] - 1e-9).mean()), statistic[1:], planted)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Convert each value's mid-rank to a normal quantile, so that no outlier decides a test."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.array([NormalDist().inv_cdf(q) for q in (counts.cumsum() - counts / 2) / len(values)])[level]


def _strata(block: np.ndarray, fitted: np.ndarray) -> list[np.ndarray]:
    """Split a block into strata of similar fitted values, within which residuals are permuted.

    Residuals vary less where the covariates almost determine a trait.
    """
    by_fit = fitted[block].mean(axis=1).round(9).argsort(kind="stable")
    return np.array_split(block[by_fit], max(len(block) // _STRATUM, 1))


def _design(covariates: np.ndarray, families: np.ndarray | None) -> tuple[Design, int]:
    """Return the design that is removed from scores and features, and the degrees of freedom that it leaves."""
    units = independent_units(len(covariates), families)
    columns = _with_curves(covariates, units.max() + 1)
    if families is None:
        design = Design.of(len(columns), columns)
        return design, design.freedom
    # With one slope between and within families, its error would leave a like trace in scores and features.
    means = subject_means(columns, units)
    return Design.of(len(columns), columns, means[units]), Design.of(len(means), means).freedom


def _with_curves(covariates: np.ndarray, units: int) -> np.ndarray:
    """Add a cubic in each covariate's ranks, because its effect on a cut or bounded score is curved."""
    graded = [column for column in covariates.T if len(np.unique(column)) > 2]
    ranks = [np.sort(column).searchsorted(column) / len(column) - 0.5 for column in graded]
    curved = np.column_stack([covariates, *(rank**power for rank in ranks for power in (1, 2, 3))])
    return curved if curved.shape[1] <= units / 4 else covariates


def _ridge_basis(rows: np.ndarray, freedom: int) -> tuple[np.ndarray, np.ndarray]:
    """Return orthonormal (subjects, components) axes, and the (components, penalties) shares that ridge fits."""
    axes, singular, _ = np.linalg.svd(rows, full_matrices=False)
    kept = singular > 1e-7 * singular.max(initial=0)
    variances = (singular[kept] / singular.max(initial=1e-300))[:, None] ** 2
    candidates = variances / (variances + np.logspace(2, -8, 300))
    # In a small sample, a fit with many degrees of freedom is near perfect for any score.
    wanted = np.minimum(FREEDOMS, min(kept.sum(), max(freedom, 1)) / 2)
    return axes[:, kept], candidates[:, abs(candidates.sum(axis=0) - wanted[:, None]).argmin(axis=1)]
