"""Repeated cross-validation of every learner, on every trait, at every number of dimensions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from featurex.analyses.traits.features import FeatureSet
from featurex.parallel import Workers
from featurex.stats.families import independent_units
from featurex.stats.folds import FOLDS, Fold, TallFeatures, assign_folds, principal_scores, subject_means
from featurex.stats.problem import Learner, Split
from featurex.stats.uncut import KernelLearner, KernelSplit

# Subjects, summed over all repeats and feature sets, below which starting processes takes longer than the work.
_WORTH_PROCESSES = 300


class Model(NamedTuple):
    features: str
    learner: str
    dimensions: int


@dataclass(frozen=True)
class Bank:
    """Learners, and their (subjects, traits) targets, NaN where a subject is left out of a trait."""

    learners: Mapping[str, Learner]
    targets: np.ndarray
    uncut_learners: Mapping[str, KernelLearner] = field(default_factory=dict)

    def learners_for(self, features: FeatureSet) -> Mapping[str, Callable[..., np.ndarray]]:
        if not features.is_uncut:
            return self.learners
        # Too many rows for a matrix of all pairs are too many for a Gaussian kernel.
        is_tall = isinstance(features.features, TallFeatures)
        return {name: each for name, each in self.uncut_learners.items() if name == "ridge" or not is_tall}


@dataclass(frozen=True)
class OutOfFold:
    """The stored predictions of one bank. A subject's prediction is the mean over their photos."""

    models: list[Model]
    predictions: np.ndarray  # (traits, models, repeats, subjects)
    folds: np.ndarray  # (repeats, subjects)


@dataclass(frozen=True)
class _Repeat:
    features: FeatureSet
    banks: Sequence[Bank]
    covariates: np.ndarray
    units: np.ndarray  # each subject's family
    folds: np.ndarray
    seed: int


def cross_validate(
    feature_sets: Sequence[FeatureSet],
    banks: Sequence[Bank],
    covariates: np.ndarray,
    repeats: int,
    seed: int,
    workers: Workers,
    label: str = "Cross-validating",
    families: np.ndarray | None = None,
) -> list[OutOfFold]:
    """Return each bank's predictions. `covariates` is (subjects, covariates), and all models share the folds."""
    rngs = [np.random.default_rng([seed, repeat]) for repeat in range(repeats)]
    folds = np.array([assign_folds(len(covariates), rng, families) for rng in rngs])
    seeds = [int(rng.integers(2**62)) for rng in rngs]
    results = []
    for bank in banks:
        models = [
            Model(f.name, learner, size)
            for f in feature_sets
            for learner in bank.learners_for(f)
            for size in f.dimensions
        ]
        results.append(
            OutOfFold(models, np.empty((bank.targets.shape[1], len(models), *folds.shape), np.float32), folds)
        )
    units = independent_units(len(covariates), families)
    tasks = [
        _Repeat(f, banks, covariates, units, *repeat)
        for f in feature_sets
        for repeat in zip(folds, seeds, strict=True)
    ]
    worth_it = len(tasks) * len(covariates) > _WORTH_PROCESSES
    for number, predictions in enumerate(workers.map(_run_repeat, tasks, label, worth_it=worth_it)):
        for result, block in zip(results, predictions, strict=True):
            rows = [model.features == tasks[number].features.name for model in result.models]
            result.predictions[:, :, number % repeats][:, rows] = block
    return results


def _run_repeat(task: _Repeat) -> list[np.ndarray]:
    """Cross-validate once, and return each bank's (traits, learners × dimensions, subjects) predictions."""
    subjects, dimensions = task.features.subjects, task.features.dimensions
    learners = [bank.learners_for(task.features).values() for bank in task.banks]
    outputs = [
        np.zeros((len(subjects), bank.targets.shape[1], len(own), len(dimensions)))
        for bank, own in zip(task.banks, learners, strict=True)
    ]
    # Traits that leave out the same subjects are fitted together.
    batches: dict[bytes, list[tuple[int, np.ndarray]]] = {}
    for number, bank in enumerate(task.banks):
        patterns, pattern_of = np.unique(~np.isnan(bank.targets.T), axis=0, return_inverse=True)
        for index, known in enumerate(patterns):
            batches.setdefault(known.tobytes(), []).append((number, np.flatnonzero(pattern_of == index)))

    for held in range(FOLDS):
        in_test = task.folds[subjects] == held
        test = np.flatnonzero(in_test)
        fold = Fold(np.flatnonzero(~in_test), task.covariates[subjects])
        split_at = _splitter(task, fold, test, task.seed + held)
        for pattern, batch in batches.items():
            train = fold.train[np.frombuffer(pattern, bool)[subjects[fold.train]]]
            split = split_at(train)
            for number, traits in batch:
                bank = task.banks[number]
                targets = bank.targets[np.ix_(subjects[train], traits)]
                predictions = np.stack([learner(split, targets) for learner in learners[number]])
                outputs[number][np.ix_(test, traits)] = predictions.transpose(2, 3, 0, 1)
    means = (subject_means(output, subjects) for output in outputs)
    return [mean.reshape(*mean.shape[:2], mean.shape[2] * mean.shape[3]).transpose(1, 2, 0) for mean in means]


def _splitter(
    task: _Repeat, fold: Fold, test: np.ndarray, seed: int
) -> Callable[[np.ndarray], Split | KernelSplit]:
    """Fit the features to a fold, and return what makes the learners' task from some of its training rows."""
    features, dimensions = task.features.features, task.features.dimensions
    units = task.units[task.features.subjects]
    if task.features.is_uncut and not isinstance(features, TallFeatures):
        kernel = features.kernel(fold)
        return lambda train: KernelSplit(kernel, Fold(train, fold.covariates), test, units[train])
    scores = principal_scores(features, fold, max(dimensions))
    # Where the training rows are all alike there is no component, and the learners need a column.
    scores = scores if scores.size else np.zeros((len(scores), 1))
    return lambda train: Split(scores[train], scores[test], dimensions, units[train], seed)
