"""The analyses of asymmetry and of digitising error."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.anatomy import Anatomy
from featurex.analyses.weights import is_dominated
from featurex.shape.bilateral import asymmetric_parts
from featurex.shape.comparison import ReplicateError, mean_p, replicate_anova
from featurex.shape.space import ShapeSpace
from featurex.stats.folds import subject_means
from featurex.stats.large import is_reduced
from featurex.stats.scores import all_scores, shuffles
from featurex.stats.tall import sketch

_COLUMNS = ["term", "df", "ss", "f", "p"]


@dataclass(frozen=True)
class Asymmetry:
    """The sample's asymmetry. Shapes are at unit size, in the pose of the sample's mean."""

    table: pd.DataFrame
    directional: np.ndarray  # (points, dims): the subjects' mean departure from symmetry
    fluctuating: np.ndarray  # (points,): the root mean square of their departures from that
    dominated: bool  # whether one or two subjects account for most of the asymmetry


def study_asymmetry(
    anatomy: Anatomy,
    subjects: list[str],
    mean: np.ndarray,
    families: np.ndarray | None,
    permutations: int,
    rng: np.random.Generator,
) -> Asymmetry | None:
    """Split asymmetry into its directional and fluctuating parts. Return None if the points have no pairs.

    The sums of squares count the mirror images too, as geomorph's `bilat.symmetry` does.
    """
    if anatomy.mirror is None:
        return None
    owners, count = anatomy.sample.subject_numbers(subjects), len(subjects)
    parts = asymmetric_parts(anatomy.sample.shapes, anatomy.mirror, anatomy.turns, mean).reshape(
        len(owners), -1
    )
    own = subject_means(parts, owners) if len(owners) > count else parts
    directional = own.mean(axis=0, dtype=np.float64)
    units = own if families is None else subject_means(own, np.unique(families, return_inverse=True)[1])
    p = mean_p(_narrowed(units), permutations, rng)
    own = own - directional.astype(own.dtype)
    variances = np.einsum("nc,nc->c", own, own).reshape(mean.shape).sum(axis=1, dtype=np.float64) / count

    side, between = 2 * len(owners) * directional @ directional, 2 * count * variances.sum()
    rest = [("fluctuating", count - 1, between, np.nan, np.nan)]
    if len(owners) > count:
        found = replicate_anova(
            all_scores(_narrowed(parts)), owners, shuffles(len(owners), permutations, rng)
        )
        between = 2 * found.ss[0]
        rest = [
            ("fluctuating", count - 1, between, found.f, found.p),
            ("error", found.df[1], 2 * found.ss[1], np.nan, np.nan),
        ]
    first = ("directional", 1, side, side * (count - 1) / max(between, 1e-300), p)
    return Asymmetry(
        pd.DataFrame([first, *rest], columns=_COLUMNS).astype({"term": object}),
        directional.reshape(mean.shape),
        np.sqrt(variances),
        is_dominated(np.sqrt(np.einsum("nc,nc->n", own, own)), families),
    )


def _narrowed(rows: np.ndarray) -> np.ndarray:
    return sketch(rows) if is_reduced(*rows.shape) else rows


def digitising_error(
    anatomy: Anatomy, subjects: list[str], symmetric: bool | None, permutations: int, rng: np.random.Generator
) -> tuple[pd.DataFrame | None, ReplicateError]:
    """Return the ANOVA of the replicates, and each subject's error. Two subjects must have replicates."""
    names, counts = np.unique(anatomy.sample.subjects, return_counts=True)
    if len(repeated := names[counts > 1].tolist()) < 2:
        return None, ReplicateError.unknown(len(subjects))
    chosen, sample = np.isin(anatomy.sample.subjects, repeated), anatomy.sample.of(repeated)
    scores = ShapeSpace.of(anatomy.of_inputs(symmetric)[chosen]).scores
    found = replicate_anova(
        scores, sample.subject_numbers(repeated), shuffles(len(scores), permutations, rng)
    )
    rows = [
        ("subject", found.df[0], found.ss[0], found.f, found.p, found.repeatability),
        ("error", found.df[1], found.ss[1], np.nan, np.nan, np.nan),
    ]
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "repeatability"]).astype({"term": object})
    table.insert(3, "r2", table.ss / table.ss.sum())
    return table, ReplicateError.of(scores, sample.subject_numbers(subjects), len(subjects))
