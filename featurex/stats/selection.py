"""Choosing among models by their out-of-fold merit, and scoring the choice without the winner's luck."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featurex.stats.families import effective_size, independent_units
from featurex.stats.fdr import CRITICAL_Z, TAILS

RESAMPLES = 1000


def best_dimension(merit: np.ndarray) -> np.ndarray:
    """Choose the dimension that serves all traits best, from (..., dimensions, traits) merit (Algorithm 1)."""
    top = merit.max(axis=-2, keepdims=True)
    return (merit / np.where(top > 0, top, 1)).sum(axis=-1).round(9).argmax(axis=-1)


def best_learner(merit: np.ndarray) -> int:
    """Choose the learner that wins most traits, from (learners, traits) merit (Algorithm 2).

    The mean merit breaks ties.
    """
    wins = np.isclose(merit, merit.max(axis=0), rtol=1e-9).sum(axis=1)
    return int(np.lexsort((-merit.mean(axis=1), -wins))[0])


def resample(subjects: int, rng: np.random.Generator, families: np.ndarray | None = None) -> np.ndarray:
    """Count how often each subject is drawn into each bootstrap sample, as (resamples, subjects).

    A family is drawn whole.
    """
    units = independent_units(subjects, families)
    count = units.max() + 1
    return rng.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(np.float64).take(units, axis=1)


@dataclass(frozen=True)
class Selection:
    """A choice among models, made again in each bootstrap sample (Tsamardinos, Greasidou and Borboudakis 2018).

    A subject is scored by the models that were chosen without them, so no refit is needed.
    """

    left_out: np.ndarray  # (resamples, subjects): 1.0 where a sample lacks a subject, and otherwise 0.0
    chosen: np.ndarray  # (resamples,), the model that each sample picks

    def held_out(self, statistic: np.ndarray) -> np.ndarray:
        """Average a (models, subjects) statistic, for each subject, over the choices that left that subject out."""
        return (statistic[self._picks[0]] * self._shares).sum(axis=0)

    def means(self, statistic: np.ndarray) -> np.ndarray:
        """Average a (models, subjects) statistic over each sample's left-out subjects, for the model that it chose.

        Samples that leave out no subject are skipped.
        """
        (models, picks), some = self._picks, np.flatnonzero(self._sizes)
        return (self.left_out @ statistic[models].T)[some, picks[some]] / self._sizes[some]

    def interval(self, correct: np.ndarray, families: np.ndarray | None = None) -> tuple[float, float]:
        """Return the 95% interval of the chosen model's accuracy, from (models, subjects) shares of right answers.

        It spans the accuracies on each sample's left-out subjects, and is never narrower than Wilson's
        interval, since the bootstrap sees no uncertainty in a model that is always right.
        """
        low, high = np.quantile(self.means(correct), TAILS)
        floor, ceiling = wilson(
            float(self.held_out(correct).mean()), effective_size(correct.shape[1], families)
        )
        return min(low, floor), max(high, ceiling)

    @cached_property
    def _picks(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the models that any sample picks, and the place of each sample's pick among them."""
        is_picked = np.bincount(self.chosen) > 0
        return np.flatnonzero(is_picked), (is_picked.cumsum() - 1)[self.chosen]

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self.left_out @ np.ones(self.left_out.shape[1])

    @cached_property
    def _shares(self) -> np.ndarray:
        models, picks = self._picks
        times = (picks == np.arange(len(models))[:, None]).astype(np.float64) @ self.left_out
        return times / times.sum(axis=0)


def wilson(share: float, size: float) -> tuple[float, float]:
    """Return Wilson's interval.

    SciPy's function needs a whole number of successes, and a mean over repeats is not a whole number.
    """
    centre = share + CRITICAL_Z**2 / (2 * size)
    margin = CRITICAL_Z * np.sqrt(max(share * (1 - share), 0) / size + CRITICAL_Z**2 / (4 * size**2))
    scale = 1 + CRITICAL_Z**2 / size
    return max((centre - margin) / scale, 0.0), min((centre + margin) / scale, 1.0)
