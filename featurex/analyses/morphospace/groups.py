"""The disparity of each group, and the tests of how each two groups differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from featurex.analyses.checked_anova import term_check
from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.shape.comparison import (
    ReplicateError,
    compare_disparities,
    compare_means,
    disparity,
    squared_residuals,
)
from featurex.stats.confounding import Adjustment
from featurex.stats.families import families_among, independent_units
from featurex.stats.scores import Design, shuffles

FEWEST_COMPARED, MOST_GROUPS = 3, 50
# The subjects outside a pair only help to estimate the covariates' slopes, and this many are enough for that.
_MOST_OTHERS = 500


@dataclass(frozen=True)
class GroupedShapes:
    """The subjects' shapes, with all that a comparison of their groups allows for."""

    scores: np.ndarray  # (subjects, components)
    groups: Mapping[str, np.ndarray]  # the rows of each group's subjects, who all have every covariate
    covariates: np.ndarray  # (subjects, columns)
    error: ReplicateError
    families: np.ndarray | None

    @property
    def compared(self) -> dict[str, np.ndarray]:
        """The groups that are large enough to be tested."""
        return {label: rows for label, rows in self.groups.items() if len(rows) >= FEWEST_COMPARED}

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of all the subjects who are in a group."""
        return np.concatenate(list(self.groups.values()))

    @cached_property
    def indicators(self) -> np.ndarray:
        """A (subjects, groups) array with a 1 where the subject is in the group."""
        everybody = np.arange(len(self.scores))
        return np.column_stack([np.isin(everybody, rows) for rows in self.groups.values()]).astype(float)

    @cached_property
    def design(self) -> Design:
        """The fit of the groups and the covariates to `rows`."""
        return Design.of(len(self.rows), self.indicators[self.rows], self.covariates[self.rows])

    @cached_property
    def means(self) -> dict[str, np.ndarray]:
        """Each group's least-squares mean, which is its mean shape at equal values of the covariates."""
        columns = np.hstack([self.indicators, self.covariates])[self.rows]
        return dict(zip(self.groups, np.linalg.lstsq(columns, self.scores[self.rows])[0], strict=False))

    @cached_property
    def squares(self) -> np.ndarray:
        """Each subject's squared distance from the fitted shape, corrected for the subject's leverage."""
        squares = np.full(len(self.scores), np.nan)
        squares[self.rows] = squared_residuals(self.scores[self.rows], self.design)
        return squares

    @cached_property
    def disparities(self) -> dict[str, float]:
        """Each group's Procrustes variance about the fitted shapes, without the error of the subjects' means."""
        # As in geomorph, the reported variance is the plain mean of the squared residuals.
        parts = np.zeros(len(self.scores))
        parts[self.rows] = np.nan_to_num(self.squares - self.error.of_means())[self.rows] / np.maximum(
            self.design.inflation, 1
        )
        return {
            label: max(float(parts[rows].mean()), 0) if len(rows) > 1 else np.nan
            for label, rows in self.groups.items()
        }


def disparity_table(shapes: GroupedShapes) -> pd.DataFrame:
    """Return each group's disparity. It is missing for a group of one subject."""
    rows = [
        (
            label,
            len(own),
            shapes.disparities[label],
            disparity(shapes.scores[own]) if len(own) > 1 else np.nan,
        )
        for label, own in shapes.groups.items()
    ]
    return pd.DataFrame(rows, columns=["group", "n", "disparity", "disparity_unadjusted"]).astype(
        {"group": object}
    )


def distance_table(
    shapes: GroupedShapes,
    permutations: int,
    rng: np.random.Generator,
    tested: bool,
    circumstances: Circumstances,
) -> pd.DataFrame:
    """Compare the mean shapes and the disparities of each two groups.

    Only a pair's own subjects are permuted, so its tests hold however the other groups differ.
    """
    rows, of_means, of_disparities = [], [], []
    for first, second in combinations(shapes.compared, 2):
        own, other = shapes.groups[first], shapes.groups[second]
        both = np.concatenate([own, other])
        is_first = np.arange(len(both)) < len(own)
        p, disparity_p, orders = pair_tests(shapes, first, second, permutations, rng)
        distance = np.nan if np.isnan(p) else np.linalg.norm(shapes.means[first] - shapes.means[second])
        if not tested:
            p = disparity_p = np.nan
        rows.append(
            {
                "group": first,
                "other_group": second,
                "distance": distance,
                "p": p,
                "q": np.nan,
                "disparity_difference": shapes.disparities[first] - shapes.disparities[second],
                "disparity_p": disparity_p,
                "disparity_q": np.nan,
                "distance_unadjusted": np.linalg.norm(
                    shapes.scores[own].mean(axis=0) - shapes.scores[other].mean(axis=0)
                ),
            }
        )
        terms = {"covariates": shapes.covariates[both]} if shapes.covariates.size else {}
        terms["group"], recorded = is_first.astype(float), circumstances.take(both)
        of_means.append(term_check(shapes.scores[both], terms, "group", p, orders, recorded))
        of_disparities.append(_disparity_check(shapes, both, is_first, disparity_p, orders, recorded))
    table = pd.DataFrame(rows).astype({"group": object, "other_group": object})
    return with_checks(with_checks(table, of_means), of_disparities, "disparity_")


def pair_tests(
    shapes: GroupedShapes, first: str, second: str, permutations: int, rng: np.random.Generator
) -> tuple[float, float, np.ndarray]:
    """Return the p values of two groups' mean shapes and disparities, and the orders that permuted the pair."""
    both = np.concatenate([shapes.groups[first], shapes.groups[second]])
    is_first = np.arange(len(both)) < len(shapes.groups[first])
    orders = shuffles(len(both), permutations, rng, families_among(shapes.families, both))
    others = np.setdiff1d(shapes.rows, both) if shapes.covariates.size else np.empty(0, int)
    others = others[:: 1 + len(others) // _MOST_OTHERS]
    rows = np.concatenate([both, others])
    other_groups = shapes.indicators[rows][:, ~shapes.indicators[both].any(axis=0)]
    units = independent_units(len(others), families_among(shapes.families, others))
    signs = rng.choice([-1.0, 1.0], (len(orders), len(others)))[:, units]
    signs[0] = 1
    given = np.hstack([other_groups, shapes.covariates[rows]])
    of_means = compare_means(shapes.scores[rows], is_first, orders, given, signs)
    return (
        of_means,
        compare_disparities(shapes.squares[both], is_first, orders, shapes.error.take(both)),
        orders,
    )


def _disparity_check(
    shapes: GroupedShapes,
    both: np.ndarray,
    is_first: np.ndarray,
    p: float,
    orders: np.ndarray,
    circumstances: Circumstances,
) -> Check:
    """Test a difference in disparity again, without the circumstances that go with the two groups."""
    covariates = shapes.covariates[both]

    def retest(adjustment: Adjustment) -> float:
        # A group whose heads turn more, to either side, varies more. Only the signed yaw removes that.
        measured = [circumstances.measurements.get(name) for name in adjustment.names]
        signed = [np.nan_to_num(each - np.nanmean(each, axis=0)) for each in measured if each is not None]
        design = Design.of(len(both), is_first, covariates, adjustment.columns, *signed)
        squares = squared_residuals(shapes.scores[both], design)
        return compare_disparities(squares, is_first, orders, shapes.error.take(both))

    return circumstances.check(p, is_first.astype(float), covariates, retest)
