"""Compute scale scores and Cronbach's α from the answers to a questionnaire."""

from dataclasses import dataclass

import numpy as np

from featurex.inputs.questionnaires.settings import LEAST_ANSWERED


@dataclass(frozen=True)
class Item:
    name: str
    reversed: bool
    low: float
    high: float
    labels: tuple[str, ...] = ()  # of each answer, from the lowest


# Each scale's items.
Key = dict[str, list[Item]]

_BFI44 = {
    "extraversion": (1, -6, 11, 16, -21, 26, -31, 36),
    "agreeableness": (-2, 7, -12, 17, 22, -27, 32, -37, 42),
    "conscientiousness": (3, -8, 13, -18, -23, 28, 33, 38, -43),
    "neuroticism": (4, -9, 14, 19, -24, 29, -34, 39),
    "openness": (5, 10, 15, 20, 25, 30, -35, 40, -41, 44),
}
_BFI_LABELS = (
    "Disagree strongly",
    "Disagree a little",
    "Neither agree nor disagree",
    "Agree a little",
    "Agree strongly",
)
BFI44: Key = {
    scale: [Item(str(abs(n)), n < 0, 1, 5, _BFI_LABELS) for n in numbers] for scale, numbers in _BFI44.items()
}
_FEWEST_PEOPLE = 3


@dataclass(frozen=True)
class Reliability:
    """This holds a scale's reliability, with NaN where it cannot be computed. Arrays have one value per item."""

    n: int  # the people who answered every item
    alpha: float
    ci_low: float
    ci_high: float
    alpha_pairwise: float
    item_rest_r: np.ndarray
    alpha_if_dropped: np.ndarray


def keyed(answers: np.ndarray, items: list[Item]) -> np.ndarray:
    """Reverse the answers to the reversed items, in an array of shape (people, items)."""
    ends = np.array([item.low + item.high for item in items])
    return np.where([item.reversed for item in items], ends - answers, answers)


def scale_scores(answers: np.ndarray, least_answered: float = LEAST_ANSWERED) -> np.ndarray:
    """Return each person's mean keyed answer, or NaN if they answered less than this share of the items."""
    given = np.isfinite(answers).sum(axis=1)
    enough = (given > 0) & (given / answers.shape[1] >= least_answered)
    return np.where(enough, np.nansum(answers, axis=1) / np.maximum(given, 1), np.nan)


def reliability(answers: np.ndarray) -> Reliability:
    """Compute the reliability of keyed answers of shape (people, items).

    `alpha` and Feldt's 95% interval use complete rows. The rest use every pair of answers, as R's psych does.
    """
    from scipy.special import fdtri

    complete = answers[np.isfinite(answers).all(axis=1)]
    people, items = complete.shape
    alpha = _alpha(_covariances(complete))
    low, high = 1 - (1 - alpha) * fdtri(people - 1, (people - 1) * (items - 1), [0.975, 0.025])
    pairwise = _covariances(answers)
    variances, sums = pairwise.diagonal(), pairwise.sum(axis=1)
    rest = pairwise.sum() - 2 * sums + variances
    spread = np.where((variances > 1e-12) & (rest > 1e-12), variances * rest, np.nan)
    dropped = [_alpha(np.delete(np.delete(pairwise, item, 0), item, 1)) for item in range(items)]
    return Reliability(
        people, alpha, low, high, _alpha(pairwise), (sums - variances) / np.sqrt(spread), np.array(dropped)
    )


def _covariances(answers: np.ndarray) -> np.ndarray:
    """Compute the covariance of each pair of items, over the people who answered both."""
    given, values = np.isfinite(answers).astype(float), np.nan_to_num(answers)
    counts, sums = given.T @ given, values.T @ given
    counts[counts < _FEWEST_PEOPLE] = np.nan
    return (values.T @ values - sums * sums.T / counts) / (counts - 1)


def _alpha(covariances: np.ndarray) -> float:
    items, total = len(covariances), covariances.sum()
    return (
        float(items / (items - 1) * (1 - covariances.trace() / total))
        if items > 1 and total > 1e-12
        else np.nan
    )
