"""One correlation and one multiple regression, with the tests and intervals of R's `cor.test` and `lm`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from featurex.stats.correlation import partial_correlation
from featurex.stats.families import effective_size
from featurex.stats.fdr import CRITICAL_Z, TAILS
from featurex.stats.scores import Design


@dataclass(frozen=True)
class Correlation:
    r: float
    ci_low: float
    ci_high: float
    p: float


@dataclass(frozen=True)
class Regression:
    """A fitted regression.

    The arrays have a value for each predictor, and NaN for a predictor that the others determine.
    """

    beta: np.ndarray  # SDs of the outcome for one SD of the predictor
    ci_low: np.ndarray
    ci_high: np.ndarray
    p: np.ndarray
    vif: np.ndarray  # how many times the other predictors and the covariates inflate its variance
    r2: float  # of what the covariates leave of the outcome
    adjusted_r2: float
    model_p: float


def fisher_interval(r: float, subjects: float) -> tuple[float, float]:
    """Return the 95% interval of a correlation. The caller counts one subject fewer for each covariate."""
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(r) + CRITICAL_Z * np.array([-1, 1]) / np.sqrt(max(subjects - 3, 1e-9)))
    return float(low), float(high)


def correlation(
    first: np.ndarray,
    second: np.ndarray,
    covariates: np.ndarray | None = None,
    families: np.ndarray | None = None,
) -> Correlation:
    """Return Pearson's r of two (n,) variables given (n, columns) covariates, or NaN if either does not vary."""
    r, p = map(float, partial_correlation(first, second, covariates, families=families))
    return Correlation(r, *fisher_interval(r, freedom(Design.of(len(first), covariates), families) + 1), p)


def freedom(design: Design, families: np.ndarray | None) -> float:
    """Return the residuals' degrees of freedom, with subjects in families counted at their effective size."""
    count = len(design.basis)
    return design.freedom - count + effective_size(count, families)


def regression(
    outcome: np.ndarray,
    predictors: np.ndarray,
    covariates: np.ndarray | None = None,
    families: np.ndarray | None = None,
) -> Regression:
    """Fit an (n,) outcome to (n, columns) predictors and covariates by least squares."""
    count = len(outcome)
    base, full = Design.of(count, covariates), Design.of(count, covariates, predictors)
    left, total = (np.sum(design.residuals(outcome) ** 2) for design in (full, base))
    free, gained = freedom(full, families), base.freedom - full.freedom
    variance = left / free

    # A coefficient is the slope on the part of its predictor that all the others leave.
    own = np.column_stack(
        [
            Design.of(count, covariates, np.delete(predictors, place, axis=1)).residuals(predictor)
            for place, predictor in enumerate(predictors.T)
        ]
    )
    squares, spreads = (own**2).sum(axis=0), count * predictors.var(axis=0)
    squares[(squares <= 1e-12 * spreads) | (np.ptp(predictors, axis=0) == 0)] = np.nan
    scale = predictors.std(axis=0) / outcome.std()
    beta, error = scale * (outcome @ own) / squares, scale * np.sqrt(variance / squares)
    margin = stdtrit(free, TAILS[1]) * error
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stdtr(free, -abs(beta / error))
        model_p = fdtrc(gained, free, (total - left) / gained / variance)
    adjusted = 1 - variance / (total / (free + gained))
    return Regression(
        beta, beta - margin, beta + margin, p, spreads / squares, 1 - left / total, adjusted, float(model_p)
    )
