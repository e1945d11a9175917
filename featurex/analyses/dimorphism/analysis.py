"""The analysis of one group's dimorphism."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.dimorphism import tables
from featurex.analyses.dimorphism.groups import distance_table
from featurex.analyses.dimorphism.sampling import (
    FEWEST_PAIRS,
    angle_curve,
    balanced_folds,
    held_pairs,
    matched_pairs,
)
from featurex.analyses.dimorphism.scoring import (
    INCLUDED,
    POOLED,
    REMOVED,
    Cohort,
    Scores,
    ScoringOptions,
    allometry_versions,
    score,
    shared_count,
    slope_on,
)
from featurex.analyses.dimorphism.segments import find_segments, segment_r2
from featurex.analyses.settings import PERMUTATIONS
from featurex.analyses.weights import is_dominated
from featurex.parallel import Workers
from featurex.shape.space import ShapeSpace
from featurex.stats.discriminant import mean_difference
from featurex.stats.families import families_among
from featurex.stats.large import is_large, some_rows
from featurex.stats.scores import angle, row_weights

FEWEST_OF_A_SEX = 5
DIFFERENCES = {
    "sex_removed_less_included": (f"sex_{REMOVED}", f"sex_{INCLUDED}"),
    "cva_less_regression_included": (f"cva_{INCLUDED}", f"regression_{INCLUDED}"),
    "cva_less_regression_removed": (f"cva_{REMOVED}", f"regression_{REMOVED}"),
}
# Folds go to other processes when they repay starting them, and are small enough to copy there.
_WORTH_PROCESSES, _MOST_COPIED = 3 * 10**6, 15 * 10**6


@dataclass(frozen=True)
class Dimorphism:
    """The results for one group. Shapes and changes of shape are (points, dims), in the input's units."""

    positive: np.ndarray
    height: np.ndarray | None
    families: np.ndarray | None
    scores: Scores  # of every subject, each from a model that did not see them
    sets: np.ndarray  # each subject's set: test, training, unmatched or cross-validated
    pairs: int
    components: list[int]  # how many each fold's model kept
    variance_counts: dict[float, int]  # how many components hold each share of the variance
    tables: dict[str, pd.DataFrame]
    mean: np.ndarray
    size: float
    # `sex_ALLOMETRY` is the difference of the means, and `METHOD_ALLOMETRY` a score's slope given sex. `height` and
    # `height_pooled` are the slopes that were removed. Those of `DIFFERENCES` are between unit vectors.
    changes: dict[str, np.ndarray]
    component_changes: np.ndarray  # (components, points, dims), of one standard deviation
    dominated: frozenset[str]  # the changes, and components as `pc1`, that are one or two subjects' faces
    quadrants: dict[tuple[bool, bool], tuple[int, np.ndarray]]  # by whether regression and CVA are positive
    segments: np.ndarray | None  # each point's segment, counted from 0
    large: bool  # whether one alignment and one number of components served all folds
    reduced: bool  # as in `ShapeSpace.reduced`

    @property
    def held_out(self) -> bool:
        return "test" in self.sets

    @property
    def judged(self) -> np.ndarray:
        """The subjects on whom the scores are evaluated."""
        return np.isin(self.sets, ["test", "cross-validated"])

    @property
    def morphed(self) -> list[str]:
        """The changes that have morphs of their own."""
        return [name for name in self.changes if name not in DIFFERENCES and not name.endswith("pooled")]

    def exaggeration(self, name: str, distance: float) -> float:
        """Return the factor that makes a change as long as this Procrustes distance."""
        return distance * self.size / max(float(np.linalg.norm(self.changes[name])), 1e-12 * self.size)


def allows_hold_out(subjects: Cohort, seed: int) -> bool:
    """Tell whether a hold-out is possible. It needs enough matched pairs, and no relatives."""
    pairs = matched_pairs(subjects.positive, subjects.age, np.random.default_rng(seed))
    return subjects.families is None and len(pairs) >= FEWEST_PAIRS


def study_dimorphism(
    subjects: Cohort,
    options: ScoringOptions | None = None,
    permutations: int = PERMUTATIONS,
    names: tuple[str, str] = ("sex", "height"),
    mirror: np.ndarray | None = None,
    workers: Workers | None = None,
    space: ShapeSpace | None = None,
) -> Dimorphism:
    """Score one group's subjects, and describe how its sexes differ.

    `names` gives the ANOVA's names for sex and height. With a `mirror` order, the segments are symmetric.
    A hold-out is used only to evaluate the scores. The other results describe all subjects, in `space` if given.
    """
    options, positive, height, age = (
        options or ScoringOptions(),
        subjects.positive,
        subjects.height,
        subjects.age,
    )
    rng, families = np.random.default_rng(options.seed), subjects.families
    pairs = matched_pairs(positive, age, rng, families)
    sets = np.full(len(positive), "cross-validated", dtype=object)
    held = (
        held_pairs(len(pairs), rng) if options.hold_out and families is None else np.zeros(len(pairs), bool)
    )
    cross_validated = not held.any()
    if not cross_validated:
        sets[:], sets[pairs[held]], sets[pairs[~held]] = "unmatched", "test", "training"
    space, scored = space or ShapeSpace.of(subjects.landmarks), subjects
    if large := is_large(subjects.landmarks):
        scored = replace(subjects, landmarks=space.principal)
        options = replace(options, components=options.components or shared_count(space.fit, rng))
    scores, components, folds = _scores(scored, options, sets, rng, workers or Workers())
    judged = np.isin(sets, ["test", "cross-validated"])

    versions, slopes = allometry_versions(space.scores, subjects, options)
    directions = {"height_pooled" if name == POOLED else "height": slope for name, slope in slopes.items()}
    summary = []
    for (method, allometry), values in scores.items():
        rows, known = versions[allometry], ~np.isnan(values)
        test = judged & known
        directions[f"sex_{allometry}"] = axis = mean_difference(rows[known], positive[known])
        directions[f"{method}_{allometry}"] = effect = slope_on(rows[known], values[known], positive[known])
        found = tables.classification(
            values[test], positive[test], folds[test], cross_validated, families_among(families, test)
        )
        summary.append({"method": method, "allometry": allometry, **found, "angle": angle(effect, axis)})
    units = {name: each / (np.linalg.norm(each) or 1) for name, each in directions.items()}
    directions |= {name: units[a] - units[b] for name, (a, b) in DIFFERENCES.items() if a in units}

    leading = min(int(np.median(components)), space.scores.shape[1])
    tested = {key: values[judged] for key, values in scores.items()}
    frames = {
        "summary": pd.DataFrame(summary).assign(design="cross-validation" if cross_validated else "hold-out"),
        **tables.anova_tables(space.scores, versions, subjects, options, names, permutations),
        "comparisons": tables.comparisons(
            tested, positive[judged], cross_validated, families_among(families, judged)
        ),
        "roc": tables.roc_table(tested, positive[judged]),
        "pcs": tables.pc_table(versions, space.shares[:leading], scores, subjects, options),
        "sample_size": angle_curve(space.scores[pairs[:, 1]] - space.scores[pairs[:, 0]], rng),
        "groups": distance_table(space.scores, subjects, np.random.default_rng(options.seed)),
    }
    if height is not None:
        frames["height"] = tables.height_table(scores, subjects, height)
    some = some_rows(len(positive), space.fit.mean.size, rng) if large else np.arange(len(positive))
    if (segments := find_segments(space.fit, some, _nuisances(subjects), mirror, rng)) is not None:
        r2 = segment_r2(space.fit, positive, segments, subjects.nuisance)
        order = np.argsort(-r2)
        segments = order.argsort()[segments]
        frames["segments"] = pd.DataFrame(
            {"segment": np.arange(len(r2)) + 1, "points": np.bincount(segments), "r2": r2[order]}
        )
    weights = {name: row_weights(space.scores, direction) for name, direction in directions.items()}
    weights |= {f"pc{pc + 1}": space.scores[:, pc] for pc in range(leading)}
    return Dimorphism(
        positive=positive,
        height=height,
        families=families,
        scores=scores,
        sets=sets,
        pairs=len(pairs),
        components=components,
        variance_counts=tables.variance_counts(space.shares, space.principal.shape[1]),
        tables=frames,
        mean=space.mean,
        size=space.size,
        changes=dict(zip(directions, space.change(np.array(list(directions.values()))), strict=True)),
        component_changes=space.component_changes(leading),
        dominated=frozenset(name for name, each in weights.items() if is_dominated(each, families)),
        quadrants=_quadrants(space, scores, space.scores - versions[INCLUDED]),
        segments=segments,
        large=large,
        reduced=space.reduced,
    )


def _scores(
    subjects: Cohort, options: ScoringOptions, sets: np.ndarray, rng: np.random.Generator, workers: Workers
) -> tuple[Scores, list[int], np.ndarray]:
    """Return everybody's scores, the number of components in each model, and each subject's fold."""
    # Subjects outside a hold-out are scored by cross-validation among themselves.
    rest = np.flatnonzero(sets != "test")
    strata = 2 * subjects.positive + (0 if subjects.height is None else np.isnan(subjects.height))
    ages = None if subjects.age is None else subjects.age[rest]
    folds = balanced_folds(strata[rest], ages, rng, families_among(subjects.families, rest))
    splits = [(rest[folds != fold], rest[folds == fold]) for fold in np.unique(folds)]
    if len(rest) < len(sets):
        splits.append((np.flatnonzero(sets == "training"), np.flatnonzero(sets == "test")))
    if subjects.landmarks.size > _MOST_COPIED:
        workers = Workers(progress=workers.progress)
    worth_it = subjects.landmarks.size >= _WORTH_PROCESSES
    results = list(workers.map(partial(score, subjects, options), splits, "Scoring", worth_it=worth_it))
    order = np.concatenate([test for _, test in splits]).argsort()
    scores = {key: np.concatenate([each[key] for each, _ in results])[order] for key in results[0][0]}
    all_folds, held = np.empty(len(sets), int), sets == "test"
    # The held-out subjects get folds only for the spread of the accuracy, as in the paper's Table 2.
    all_folds[rest], all_folds[held] = (
        folds,
        balanced_folds(strata[held], None, np.random.default_rng(options.seed)),
    )
    return scores, [count for _, count in results], all_folds


def _nuisances(subjects: Cohort) -> np.ndarray:
    """Return the columns that are removed before segments are found.

    They are sex, the covariates, height, weight, age and age squared. A missing value is replaced by the mean.
    """
    columns = [subjects.positive.astype(float), subjects.nuisance]
    for values, powers in ((subjects.height, (1,)), (subjects.weight, (1,)), (subjects.age, (1, 2))):
        if values is not None:
            columns += [np.nan_to_num(values - np.nanmean(values)) ** power for power in powers]
    return np.column_stack(columns)


def _quadrants(
    space: ShapeSpace, scores: Scores, of_covariates: np.ndarray
) -> dict[tuple[bool, bool], tuple[int, np.ndarray]]:
    """Return the number of subjects in each quadrant, and how their mean shape differs from the whole mean.

    `of_covariates` is the part of each subject's PC scores that the covariates explain. It is removed.
    """
    regression, cva = scores["regression", INCLUDED] > 0, scores["cva", INCLUDED] > 0
    mean, quadrants = space.mean, {}
    for first, second in ((False, False), (True, True), (True, False), (False, True)):
        if (inside := (regression == first) & (cva == second)).any():
            change = space.fit.weighted(inside / inside.sum()) * space.size - mean
            change -= space.change(of_covariates[inside].mean(axis=0))
            quadrants[first, second] = int(inside.sum()), change
    return quadrants
