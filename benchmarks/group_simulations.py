"""False positives and coverage of the comparisons between groups, on 72 points of simulated ICT faces.

python benchmarks/group_simulations.py [morphospace] [dimorphism] [averageness]
"""

import sys
from collections.abc import Sequence

import numpy as np
from scipy.stats import ttest_ind
from simulated_faces import FaceModel, random_mix

from featurex.analyses.morphospace.groups import GroupedShapes, pair_tests
from featurex.shape import gpa
from featurex.shape.averageness import averageness as averageness_of
from featurex.shape.comparison import ReplicateError
from featurex.stats.clustering import spread_points
from featurex.stats.effects import Effect, compare_effects, length_estimates, random_signs
from featurex.stats.fdr import LEVEL
from featurex.stats.folds import subject_means

TRIALS, PERMUTATIONS, POINTS = 1000, 199, 72


def tangent_modes() -> np.ndarray:
    """(40, 40): the change of aligned coordinates that each mode makes."""
    model = FaceModel.load()
    points = spread_points(model.mean, POINTS)
    fit = gpa(model.mean[None, points])
    modes = 100 * (fit.align(model.mean[points] + 0.01 * model.modes[:, points]) - fit.mean).reshape(40, -1)
    return np.linalg.qr(modes.T)[1].T  # the same inner products, in fewer columns


def pair_p(
    rows: np.ndarray,
    sizes: Sequence[int],
    rng: np.random.Generator,
    covariates: np.ndarray | None = None,
    error: ReplicateError | None = None,
    families: np.ndarray | None = None,
) -> np.ndarray:
    """Return the p values of the mean shapes and of the disparities, for the first two of these groups."""
    groups = dict(zip("abc", np.split(np.arange(len(rows)), np.cumsum(sizes)[:-1]), strict=False))
    covariates = np.empty((len(rows), 0)) if covariates is None else covariates
    shapes = GroupedShapes(rows, groups, covariates, error or ReplicateError.unknown(len(rows)), families)
    return np.array(pair_tests(shapes, "a", "b", PERMUTATIONS, rng)[:2])


def with_replicates(
    modes: np.ndarray, counts: np.ndarray, noise: float, rng: np.random.Generator
) -> tuple[np.ndarray, ReplicateError]:
    """Return the means of one population's subjects who have these numbers of replicates, and their error."""
    owners = np.repeat(np.arange(len(counts)), counts)
    inputs = (rng.normal(size=(len(counts), len(modes))) @ modes)[owners]
    inputs += rng.normal(0, noise * np.linalg.norm(modes) / modes.shape[1] ** 0.5, inputs.shape)
    return subject_means(inputs, owners), ReplicateError.of(inputs, owners, len(counts))


def with_ages(
    modes: np.ndarray, sizes: Sequence[int], gap: float, rng: np.random.Generator, spread: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return shapes and (subjects, 2) covariates. The first group differs from the second only by age and sex."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    age = rng.normal(gap * (group == 0), 1 + (group == 0))
    male = rng.random(len(group)) < np.where(group == 0, 0.7, 0.4)
    weights = rng.normal(size=(len(group), len(modes))) * np.where(group == 0, spread, 1)[:, None]
    weights[:, :3] += np.column_stack([age, 2 * male, 3 * (group == 2)])
    return weights @ modes, np.column_stack([age, male])


def morphospace(modes: np.ndarray, rng: np.random.Generator) -> None:
    def report(case: str, p: list[np.ndarray]) -> None:
        means, disparities = (np.array(p) <= LEVEL).mean(axis=0)
        print(f"  {case}: means {means:.1%}, disparities {disparities:.1%}", flush=True)

    print("Share of p ≤ 0.05 between two groups with one mean")
    for first, second, spread in ((5, 5, 1), (10, 100, 1), (60, 60, 1), (15, 100, 1.5)):
        scales = np.repeat([spread, 1], [first, second])[:, None]
        samples = (scales * rng.normal(size=(first + second, 40)) @ modes for _ in range(TRIALS))
        report(
            f"{first} and {second}, spreads {spread} to 1",
            [pair_p(rows, (first, second), rng) for rows in samples],
        )

    print("One population, where the first group has replicates and the second has none")
    for first, second, count, noise in ((30, 30, 4, 0.7), (30, 30, 2, 1), (10, 60, 4, 0.7), (60, 10, 3, 1)):
        counts = np.repeat([count, 1], [first, second])
        drawn = [with_replicates(modes, counts, noise, rng) for _ in range(TRIALS)]
        case = f"{first} and {second}, {count} replicates, error {noise} of the subjects' SD"
        report(f"{case}, ignored", [pair_p(rows, (first, second), rng) for rows, _ in drawn])
        report(
            f"{case}, allowed for", [pair_p(rows, (first, second), rng, error=error) for rows, error in drawn]
        )

    print("Two groups that differ only in age and sex. Any third group has a shape of its own")
    for sizes, gap, spread in (
        ((30, 30), 2, 1),
        ((8, 8), 2, 1),
        ((10, 60, 60), 2, 1),
        ((20, 20, 40), 5, 1),
        ((15, 100), 2, 1.5),
    ):
        aged = [with_ages(modes, sizes, gap, rng, spread) for _ in range(TRIALS)]
        case = f"n {sizes}, {gap} SD older, spreads {spread} to 1"
        report(f"{case}, ignored", [pair_p(rows, sizes, rng) for rows, _ in aged])
        report(f"{case}, allowed for", [pair_p(rows, sizes, rng, covariates) for rows, covariates in aged])


def averageness(modes: np.ndarray, rng: np.random.Generator) -> None:
    print("Share of p ≤ 0.05 in a t test of averageness between sexes that vary alike")
    model = FaceModel.load()
    points = spread_points(model.mean, POINTS)
    # The modes lose their change of size, which would make the larger sex vary less in shape.
    start = gpa(model.mean[None, points])
    changes = 100 * (start.align(model.mean[points] + 0.01 * model.modes[:, points]) - start.mean)
    for women, men in ((30, 10), (10, 30), (95, 5)):
        male, found = np.arange(women + men) >= women, []
        for _ in range(TRIALS):
            weights = rng.normal(size=(women + men, 40)) + np.outer(male, random_mix(rng)) * 5
            fit = gpa(start.mean + np.tensordot(weights, changes, 1))
            both = (averageness_of(fit, np.arange(women + men), given) for given in (None, male[:, None]))
            found.append([ttest_ind(each[male], each[~male]).pvalue for each in both])
        pooled, within = (np.array(found) <= LEVEL).mean(axis=0)
        print(f"  {women} women and {men} men: from one mean {pooled:.1%}, within the sexes {within:.1%}")


def dimorphism(modes: np.ndarray, rng: np.random.Generator) -> None:
    """Sex vectors lie among the first ten modes. Their lengths are in Procrustes distances."""
    print(f"Two groups' sex vectors, where a face lies {np.linalg.norm(modes):.3f} from its mean")
    for counts, lengths, degrees in (
        ((20, 20), (0.04, 0.04), 0),
        ((60, 60), (0.015, 0.015), 0),
        ((140, 140), (0.04, 0.04), 0),
        ((50, 200), (0.02, 0.05), 0),
        ((40, 40), (0.04, 0.04), 30),
        ((140, 140), (0.04, 0.04), 30),
        ((140, 140), (0.03, 0.05), 60),
    ):
        found = []
        for _ in range(TRIALS):
            plane, turn = np.linalg.qr((rng.normal(size=(2, 10)) @ modes[:10]).T)[0].T, np.radians(degrees)
            directions, effects = (plane[0], [np.cos(turn), np.sin(turn)] @ plane), []
            for count, length, direction in zip(counts, lengths, directions, strict=True):
                male = (np.arange(count) < 0.4 * count).astype(float)
                rows = rng.normal(size=(count, 40)) @ modes + np.outer(length * male, direction)
                effects.append(Effect.of(rows, male, None, random_signs(count, None, rng)))
            pair, (_, _, low, high) = compare_effects(*effects), length_estimates(effects[0])
            covered = pair["angle_low"] <= degrees <= pair["angle_high"], low <= lengths[0] <= high
            tests = pair["p"] <= LEVEL, pair["length_p"] <= LEVEL
            found.append((*tests, *covered, pair["angle"], pair["angle_corrected"]))
        rates, angles = np.mean(found, axis=0), np.nanmedian(found, axis=0)
        print(
            f"  n {counts}, lengths {lengths}, {degrees}° apart: p ≤ 0.05 for direction {rates[0]:.1%}, length "
            f"{rates[1]:.1%}; intervals hold the angle {rates[2]:.1%}, the distance {rates[3]:.1%}; median angle "
            f"{angles[4]:.0f}°, corrected {angles[5]:.0f}°"
        )


if __name__ == "__main__":
    for number, simulation in enumerate((morphospace, dimorphism, averageness)):
        if simulation.__name__ in sys.argv or len(sys.argv) == 1:
            simulation(tangent_modes(), np.random.default_rng(number))
