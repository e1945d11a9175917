"""From a bank's stored predictions to its tables."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featurex.analyses.targets import Trait
from featurex.analyses.traits.bank import Model, OutOfFold
from featurex.stats.families import effective_size
from featurex.stats.fdr import TAILS
from featurex.stats.folds import FOLDS
from featurex.stats.linear import fisher_interval
from featurex.stats.roc import count_below
from featurex.stats.selection import Selection, best_dimension, best_learner

Row = dict[str, Any]
# Predictions are stored in single precision, so smaller relative differences are rounding.
_ROUNDING = np.finfo(np.float32).eps


class Performance(ABC):
    """One trait's predictions, reduced to (models, subjects) statistics of the subjects who have a value."""

    per_repeat: np.ndarray  # (models, repeats): the paper's figure

    def __init__(self, trait: Trait, predictions: np.ndarray, folds: np.ndarray) -> None:
        self.trait = trait
        self.known = trait.known
        self._reduce(predictions[..., self.known].astype(np.float64), folds[:, self.known])

    def selection(self, left_out: np.ndarray, chosen: np.ndarray) -> Selection:
        return Selection(left_out if self.known.all() else left_out[:, self.known], chosen)

    @abstractmethod
    def _reduce(self, predictions: np.ndarray, folds: np.ndarray) -> None: ...

    @abstractmethod
    def merit(self, shares: np.ndarray) -> np.ndarray:
        """Return the (samples, models) merit for (samples, subjects) weights of the subjects. Higher is better."""

    @abstractmethod
    def measures(self, selection: Selection) -> Row: ...


class ClassPerformance(Performance):
    def _reduce(self, predictions: np.ndarray, folds: np.ndarray) -> None:
        self.high = self.trait.classes[self.known] == 1
        correct = (predictions > 0.5) == self.high
        self.correct, self.per_repeat = correct.mean(axis=1), correct.mean(axis=2)
        # Only pairs within a fold are compared: across folds, a shifting class share biases the AUC.
        # Predictions lie in [0, 1], so these offsets give each fold a stretch of the line to itself.
        offsets = 2.0 * (folds + FOLDS * np.arange(len(folds))[:, None])
        high, low = offsets[:, self.high], offsets[:, ~self.high]
        lows_before, highs_through = count_below(high - 0.5, low), count_below(low + 1.5, high)
        self.pairs = 2 * (count_below(high + 1.5, low) - lows_before).sum()
        self.wins = np.empty(self.correct.shape)
        for wins, model in zip(self.wins, predictions, strict=True):
            highs, lows = high + model[:, self.high], low + model[:, ~self.high]
            wins[self.high] = (count_below(highs, lows) - lows_before).sum(axis=0)
            wins[~self.high] = (highs_through - count_below(lows, highs)).sum(axis=0)

    def merit(self, shares: np.ndarray) -> np.ndarray:
        return shares @ self.correct.T

    def measures(self, selection: Selection) -> Row:
        correct = selection.held_out(self.correct)
        low, high = selection.interval(self.correct, self.trait.known_families)
        return {
            "accuracy": correct.mean(),
            "ci_low": low,
            "ci_high": high,
            "baseline": max(self.high.mean(), 1 - self.high.mean()),
            "balanced_accuracy": (correct[self.high].mean() + correct[~self.high].mean()) / 2,
            "auc": selection.held_out(self.wins).sum() / self.pairs if self.pairs else np.nan,
            "high_class": self.trait.high_class,
        }


class ValuePerformance(Performance):
    def _reduce(self, predictions: np.ndarray, folds: np.ndarray) -> None:
        self.values = self.trait.values[self.known]
        errors = (predictions - self.values) ** 2
        self.errors, self.per_repeat = errors.mean(axis=1), np.sqrt(errors.mean(axis=2))
        self.predicted = predictions.mean(axis=1)
        rest = [(self.values.sum() - np.bincount(f, self.values)) / (len(f) - np.bincount(f)) for f in folds]
        training_means = np.array([means[f] for means, f in zip(rest, folds, strict=True)])
        self.baseline = np.sqrt(np.mean((training_means - self.values) ** 2))
        # Leaving a subject out moves the training mean away from them. That would pull a cautious model's r far
        # below its true one, so r is that of the predictions' departures from the training mean.
        departures = np.subtract(predictions, training_means, out=errors)
        departures[abs(departures) <= _ROUNDING * abs(training_means)] = 0
        self.departures, self.scatter = departures.mean(axis=1), (departures**2).mean(axis=1)
        self.evened = np.mean(list(map(_evened, departures.swapaxes(0, 1), folds)), axis=0)

    def merit(self, shares: np.ndarray) -> np.ndarray:
        return 1 / np.sqrt(shares @ self.errors.T + 1e-300)

    def measures(self, selection: Selection) -> Row:
        centred = self.values - self.values.mean()
        predicted = selection.held_out(self.departures)
        variance = selection.held_out(self.scatter).mean() - predicted.mean() ** 2
        r = (centred * predicted).mean() / np.sqrt(max(variance, 1e-300) * centred.var())
        low, high = self._interval(selection, r)
        # With a weak effect, tuning is boldest in the folds whose left-out subjects go against it, which lowers r.
        # The interval reaches up by as much as r gains when all the folds' predictions have one spread.
        evened_r = (centred * selection.held_out(self.evened)).mean() / centred.std()
        high = min(high + max(evened_r - r, 0), 1)
        return {
            "rmse": np.sqrt(selection.held_out(self.errors).mean()),
            "baseline": self.baseline,
            "r": r,
            "ci_low": low,
            "ci_high": high,
        }

    def _interval(self, selection: Selection, r: float) -> tuple[float, float]:
        """Return the interval of r over the resamples' left-out subjects, or Fisher's interval if that is wider."""
        centred, predicted = self.values - self.values.mean(), self.departures
        mean, square = (
            selection.means(np.broadcast_to(each, predicted.shape)) for each in (centred, centred**2)
        )
        mean_predicted, product, scatter = map(
            selection.means, (predicted, predicted * centred, self.scatter)
        )
        variances = (scatter - mean_predicted**2) * (square - mean**2)
        varied = variances > 1e-12 * centred.var() ** 2
        each = (product - mean * mean_predicted)[varied] / np.sqrt(variances[varied])
        low, high = np.quantile(np.append(each, r), TAILS).clip(-1, 1)
        floor, ceiling = fisher_interval(
            np.clip(r, -1, 1), effective_size(len(centred), self.trait.known_families)
        )
        return min(low, floor), max(high, ceiling)


def _evened(departures: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Scale (models, subjects) values to a root mean square of 1 within each fold."""
    members = folds[:, None] == np.arange(FOLDS)
    spreads = np.sqrt(departures**2 @ (members / np.maximum(members.sum(axis=0), 1)))
    return departures / np.where(spreads > 0, spreads, 1)[:, folds]


@dataclass(frozen=True)
class BankTables:
    rows: list[Row]  # each trait, feature set and learner, at Algorithm 1's dimension
    winners: list[Row]  # each trait's best model of all
    curves: list[Row]  # every model's uncorrected score
    predictions: list[Row]  # each subject's value beside the winning regressor's


def tabulate(
    kind: type[Performance], traits: Sequence[Trait], stored: OutOfFold, counts: np.ndarray
) -> BankTables:
    """Make a bank's tables.

    `counts` is (resamples, subjects). Every choice of a model is made again in each resample.
    """
    tables, left_out = BankTables([], [], [], []), (counts == 0).astype(np.float64)
    for inventory in dict.fromkeys(trait.inventory for trait in traits):
        pairs = zip(traits, stored.predictions, strict=True)
        scores = [
            kind(trait, values, stored.folds) for trait, values in pairs if trait.inventory == inventory
        ]
        # (1 + resamples, models, traits), where the first sample is the study itself.
        weights = np.concatenate([np.ones_like(counts[:1]), counts])
        merit = np.dstack([each.merit(_shares(weights[:, each.known])) for each in scores])
        _add_learners(tables, scores, stored.models, merit, left_out)
        for index, each in enumerate(scores):
            _add_winner(tables, each, stored.models, merit[..., index].round(12).argmax(axis=1), left_out)
    return tables


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def _add_learners(
    tables: BankTables,
    scores: list[Performance],
    models: list[Model],
    merit: np.ndarray,
    left_out: np.ndarray,
) -> None:
    grids: dict[str, dict[str, list[int]]] = {}
    for index, model in enumerate(models):
        grids.setdefault(model.features, {}).setdefault(model.learner, []).append(index)
    for learners in grids.values():
        choices = np.array([np.take(grid, best_dimension(merit[:, grid])) for grid in learners.values()])
        best = best_learner(merit[0, choices[:, 0]])
        for each in scores:
            for number, chosen in enumerate(choices):
                tables.rows.append(_row(each, models, chosen, left_out) | {"best": number == best})


def _add_winner(
    tables: BankTables, scores: Performance, models: list[Model], chosen: np.ndarray, left_out: np.ndarray
) -> None:
    name = scores.trait.name
    tables.winners.append(_row(scores, models, chosen, left_out))
    for model, figure in zip(models, scores.per_repeat.mean(axis=1), strict=True):
        tables.curves.append({"trait": name, **model._asdict(), "score": figure})
    if isinstance(scores, ValuePerformance):
        predicted = scores.selection(left_out, chosen[1:]).held_out(scores.predicted)
        for subject, value, guess in zip(np.flatnonzero(scores.known), scores.values, predicted, strict=True):
            tables.predictions.append({"trait": name, "subject": subject, "value": value, "predicted": guess})


def _row(scores: Performance, models: list[Model], chosen: np.ndarray, left_out: np.ndarray) -> Row:
    """Make one row of a table. `chosen` holds the study's own choice of model, and then each resample's choice."""
    repeats = scores.per_repeat[chosen[0]]
    return {
        "trait": scores.trait.name,
        **models[chosen[0]]._asdict(),
        "n": int(scores.known.sum()),
        **scores.measures(scores.selection(left_out, chosen[1:])),
        "paper_mean": repeats.mean(),
        "paper_interval": 1.96 * repeats.std(ddof=1) / np.sqrt(len(repeats)) if len(repeats) > 1 else np.nan,
        "reason": "",
    }
