"""ROC curves, and their areas with DeLong's variance. High scores stand for the positive class."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from featurex.stats.families import count_units
from featurex.stats.fdr import CRITICAL_Z

# DeLong takes scores to be independent. Out of fold, i trains the model that scores j and j the one that scores
# i. With no true difference, each pair's term then enters the AUC twice, which doubles its variance.
_CROSS_VALIDATED_INFLATION = 2


@dataclass(frozen=True)
class AUCEstimate:
    auc: float
    variance: float
    pairs: int  # how many independent ones, of a positive and a negative subject, the sample holds
    logit: bool = False  # whether the interval is taken on that scale, which holds its level in small samples

    @property
    def interval(self) -> tuple[float, float]:
        """Return the 95% interval, limited to the range from 0 to 1."""
        if self.auc in (0, 1):
            # The variance is then 0. Below this area, so many pairs would seldom all be in order.
            least = 0.025 ** (1 / self.pairs)
            return (least, 1) if self.auc else (0, 1 - least)
        margin = CRITICAL_Z * self.variance**0.5
        if self.logit:
            odds, factor = self.auc / (1 - self.auc), np.exp(margin / (self.auc * (1 - self.auc)))
            return float(odds / (odds + factor)), float(odds / (odds + 1 / factor))
        return max(self.auc - margin, 0), min(self.auc + margin, 1)


def roc_curve(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the false and the true positive rates, from (0, 0) to (1, 1)."""
    from sklearn import metrics

    false, true, _ = metrics.roc_curve(positive, scores, drop_intermediate=False)
    return false, true


def auc(
    scores: np.ndarray,
    positive: np.ndarray,
    cross_validated: bool = False,
    families: np.ndarray | None = None,
) -> AUCEstimate:
    """Estimate the area under the ROC curve. A tie counts one half."""
    high, low = _placements(scores, positive)
    variance = _variance(high, low, positive, cross_validated, families)
    pairs = min(count_units(positive, families), count_units(~positive, families))
    return AUCEstimate(float(high.mean()), variance, pairs, logit=cross_validated)


def compare_aucs(
    first: np.ndarray,
    second: np.ndarray,
    positive: np.ndarray,
    cross_validated: bool = False,
    families: np.ndarray | None = None,
) -> tuple[float, float]:
    """Return DeLong's z and two-sided p for two scores of the same subjects."""
    first_high, first_low = _placements(first, positive)
    second_high, second_low = _placements(second, positive)
    high, low = first_high - second_high, first_low - second_low
    variance = _variance(high, low, positive, cross_validated, families)
    if not variance:
        return (np.nan, np.nan) if high.mean() else (0.0, 1.0)
    z = float(high.mean() / variance**0.5)
    return z, 2 * NormalDist().cdf(-abs(z))


def count_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Count the `others` that lie below each value. A tie counts one half."""
    ordered = np.sort(others, axis=None)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _placements(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each subject, the share of the other class that is ranked correctly against them."""
    high, low = scores[positive], scores[~positive]
    return count_below(high, low) / len(low), 1 - count_below(low, high) / len(high)


def _variance(
    high: np.ndarray,
    low: np.ndarray,
    positive: np.ndarray,
    cross_validated: bool,
    families: np.ndarray | None,
) -> float:
    """Return DeLong's variance or, with families, Obuchowski's (1997), which sums each family's placements."""
    inflation = _CROSS_VALIDATED_INFLATION if cross_validated else 1
    if families is None:
        return inflation * float(high.var(ddof=1) / len(high) + low.var(ddof=1) / len(low))
    totals = np.zeros(families.max() + 1)
    for placements, own in ((high, families[positive]), (low, families[~positive])):
        count = len(np.unique(own))
        deviations = (placements - placements.mean()) / len(placements) * np.sqrt(count / max(count - 1, 1))
        totals += np.bincount(own, deviations, len(totals))
    return inflation * float(totals @ totals)
