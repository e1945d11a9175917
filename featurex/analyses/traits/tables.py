"""A whole trait study: both banks and the verdicts, for each group."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from featurex.analyses.targets import Trait
from featurex.analyses.traits.bank import Bank, cross_validate
from featurex.analyses.traits.features import FeatureSet
from featurex.analyses.traits.scoring import ClassPerformance, Performance, Row, ValuePerformance, tabulate
from featurex.analyses.traits.verdicts import Hypothesis, enough_permutations, verdict_table
from featurex.errors import InputError
from featurex.parallel import Workers
from featurex.stats.classifiers import CLASSIFIERS
from featurex.stats.folds import FOLDS, Fold, principal_scores, subject_means
from featurex.stats.large import MOST_ROWS
from featurex.stats.problem import Learner
from featurex.stats.regressors import REGRESSORS
from featurex.stats.selection import resample
from featurex.stats.uncut import UNCUT_CLASSIFIERS, UNCUT_REGRESSORS, KernelLearner

# The most principal components of a feature set that a verdict sees.
VERDICT_COMPONENTS = 100
PAPER_REPEATS, LARGE_REPEATS = 30, 3
# The folds' share of a score's error follows the number of predictions behind it. The paper has half as many.
ENOUGH_PREDICTIONS = 6000
# So many predictions repay scoring the two banks in other processes, and do not take too much memory there.
_FEWEST_SENT, _MOST_SENT = 10**6, 5 * 10**7


@dataclass(frozen=True)
class Group:
    """One group's subjects. The verdicts see `shape` as well as the banks' feature sets."""

    subjects: Sequence[str]
    traits: Sequence[Trait]
    features: Sequence[FeatureSet]
    covariates: np.ndarray  # (subjects, covariates)
    shape: FeatureSet | None = None
    families: np.ndarray | None = None  # as in each of the traits

    @property
    def is_large(self) -> bool:
        return any(len(each.subjects) > MOST_ROWS for each in self.features)

    def repeats(self, asked: int | None) -> int:
        if asked is None:
            asked = max(min(PAPER_REPEATS, math.ceil(ENOUGH_PREDICTIONS / len(self.subjects))), LARGE_REPEATS)
        return min(asked, LARGE_REPEATS) if self.is_large else asked


@dataclass(frozen=True)
class TraitStudy:
    classification: pd.DataFrame
    regression: pd.DataFrame
    best_classifiers: pd.DataFrame
    best_regressors: pd.DataFrame
    dimensions: pd.DataFrame
    predictions: pd.DataFrame
    verdicts: pd.DataFrame
    permutations: int
    large_groups: list[str]
    repeats: dict[str, int]  # by group
    uncut: list[str]  # the feature sets with no cut in dimensions, which the paper's tables leave out


@dataclass(frozen=True)
class _Task:
    name: str
    learner_column: str
    learners: Mapping[str, Learner]
    uncut_learners: Mapping[str, KernelLearner]
    scores: type[Performance]
    measures: tuple[str, ...]


_CLASSIFY = _Task(
    "classification",
    "classifier",
    CLASSIFIERS,
    UNCUT_CLASSIFIERS,
    ClassPerformance,
    ("accuracy", "ci_low", "ci_high", "baseline", "balanced_accuracy", "auc", "high_class"),
)
_REGRESS = _Task(
    "regression",
    "regressor",
    REGRESSORS,
    UNCUT_REGRESSORS,
    ValuePerformance,
    ("rmse", "baseline", "r", "ci_low", "ci_high"),
)


def trait_study(
    groups: Mapping[str, Group],
    repeats: int | None = None,
    permutations: int | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> TraitStudy:
    """Run both banks and the permutation tests.

    `repeats=0` skips the banks, and `permutations=0` the tests.
    """
    if permutations is None:
        permutations = enough_permutations(sum(len(group.traits) for group in groups.values()))
    found: dict[str, list[Row]] = {}
    hypotheses, workers = [], workers or Workers()
    for label, group in groups.items():
        usable = [trait for trait in group.traits if not trait.problem()]
        scores = _whole_sample_scores(group) if usable else {}
        if repeats != 0:
            for key, rows in _run_banks(label, group, scores, group.repeats(repeats), seed, workers):
                found.setdefault(key, []).extend({"group": label, **row} for row in rows)
        hypotheses += [
            Hypothesis(label, trait, list(scores.values()), group.covariates) for trait in group.traits
        ]

    def table(key: str, *columns: str, learner: str = "learner") -> pd.DataFrame:
        return pd.DataFrame(found.get(key), columns=["group", "trait", *columns]).rename(
            columns={"learner": learner}
        )

    def bank_table(task: _Task, key: str, *more: str) -> pd.DataFrame:
        columns = ("features", "learner", "dimensions", "n", *task.measures, "paper_mean", "paper_interval")
        return table(f"{task.name} {key}", *columns, *more, "reason", learner=task.learner_column)

    return TraitStudy(
        classification=bank_table(_CLASSIFY, "rows", "best"),
        regression=bank_table(_REGRESS, "rows", "best"),
        best_classifiers=bank_table(_CLASSIFY, "winners"),
        best_regressors=bank_table(_REGRESS, "winners"),
        dimensions=table("curves", "task", "features", "learner", "dimensions", "score"),
        predictions=table("predictions", "subject", "value", "predicted"),
        verdicts=verdict_table(hypotheses if permutations else [], permutations, seed, workers),
        permutations=permutations,
        large_groups=[label for label, group in groups.items() if group.is_large],
        repeats={label: group.repeats(repeats) for label, group in groups.items()},
        uncut=list({f.name: None for group in groups.values() for f in group.features if f.is_uncut}),
    )


def _whole_sample_scores(group: Group) -> dict[str, np.ndarray]:
    """Return each feature set's (subjects, components) scores, with those of shape first.

    No trait is used, so they serve every permutation.
    """
    scores = {}
    for each in [group.shape, *group.features]:
        if each and each.name not in scores:
            rows = len(each.subjects)
            components = principal_scores(
                each.features, Fold(np.arange(rows), np.empty((rows, 0))), VERDICT_COMPONENTS
            )
            if not components.size:
                raise InputError(
                    f"The {each.name} features are the same for every subject. Check the input files."
                )
            scores[each.name] = subject_means(components, each.subjects)
    return scores


def _run_banks(
    label: str, group: Group, scores: Mapping[str, np.ndarray], repeats: int, seed: int, workers: Workers
) -> Iterable[tuple[str, list[Row]]]:
    size = len(group.subjects)
    wanted = {
        _CLASSIFY.name: group.traits,
        _REGRESS.name: [trait for trait in group.traits if not trait.levels],
    }
    tasks = (_CLASSIFY, _REGRESS)
    running = [[t for t in wanted[task.name] if not t.problem(task is _CLASSIFY)] for task in tasks]
    targets = ([trait.classes for trait in running[0]], [trait.values for trait in running[1]])
    banks = [
        Bank(task.learners, np.reshape(values, (len(values), size)).T, task.uncut_learners)
        for task, values in zip(tasks, targets, strict=True)
    ]
    tabulated = []
    if any(running):
        most = size * (FOLDS - 1) // FOLDS - 1 - group.covariates.shape[1]
        features = [_capped(each, max(min(most, scores[each.name].shape[1]), 1)) for each in group.features]
        stored = cross_validate(
            features, banks, group.covariates, repeats, seed, workers, f"Traits, {label}", group.families
        )
        counts = resample(size, np.random.default_rng(seed), group.families)
        tabulated = replace(workers, progress=False, scheduler=None).call_each(
            [
                partial(tabulate, task.scores, traits, own, counts)
                for task, traits, own in zip(tasks, running, stored, strict=True)
            ],
            "Scoring",
            worth_it=_FEWEST_SENT < stored[0].predictions.size + stored[1].predictions.size < _MOST_SENT,
        )
    for number, task in enumerate(tasks):
        rows, winners = _refusals(task, banks[number], wanted[task.name], group.features)
        if running[number]:
            tables = tabulated[number]
            rows, winners = rows + tables.rows, winners + tables.winners
            yield "curves", [row | {"task": task.name} for row in tables.curves]
            yield (
                "predictions",
                [row | {"subject": group.subjects[row["subject"]]} for row in tables.predictions],
            )
        order = {trait.name: place for place, trait in enumerate(group.traits)}
        yield f"{task.name} rows", sorted(rows, key=lambda row: order[row["trait"]])
        yield f"{task.name} winners", sorted(winners, key=lambda row: order[row["trait"]])


def _capped(features: FeatureSet, most: int) -> FeatureSet:
    if features.is_uncut:
        return features
    return replace(
        features, dimensions=tuple(size for size in features.dimensions if size <= most) or (most,)
    )


def _refusals(
    task: _Task, bank: Bank, traits: Sequence[Trait], features: Sequence[FeatureSet]
) -> tuple[list[Row], list[Row]]:
    """Make the rows that give a reason in place of numbers, for each learner and for each trait."""
    winners: list[dict[str, Any]] = [
        {"trait": trait.name, "n": int(trait.known.sum()), "reason": reason}
        for trait in traits
        if (reason := trait.problem(task is _CLASSIFY))
    ]
    rows = [
        row | {"features": each.name, "learner": learner, "best": False}
        for row in winners
        for each in features
        for learner in bank.learners_for(each)
    ]
    return rows, winners
