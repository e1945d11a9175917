"""The canonical variate analysis (CVA) of the groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.morphospace.groups import GroupedShapes
from featurex.stats.canonical import CanonicalVariates, cross_validate
from featurex.stats.families import count_units, families_among
from featurex.stats.large import PRINCIPAL
from featurex.stats.scores import Design

FEWEST_CLASSIFIED = 5
# With more components than this, the covariances within the groups are mostly noise.
_SHARE_KEPT, _SUBJECTS_A_COMPONENT = 0.95, 3


@dataclass(frozen=True)
class Cva:
    """The CVA of the groups that are large enough for it."""

    table: pd.DataFrame  # a row for each subject
    held_out: np.ndarray  # (subjects, variates) scores from folds that did not see the subject
    groups: dict[str, np.ndarray]  # each group's rows in the table
    shares: np.ndarray  # each variate's share of the variance between the groups
    directions: np.ndarray  # (variates, components): the change of shape for one unit of each variate
    components: int

    @property
    def classification(self) -> pd.DataFrame:
        """How many subjects of each group were assigned to each group."""
        counts = pd.crosstab(self.table.group, self.table.predicted)
        return counts.reindex(index=list(self.groups), columns=list(self.groups), fill_value=0)

    @property
    def accuracies(self) -> np.ndarray:
        """The share of each group's subjects who were assigned to their own group."""
        counts = self.classification.to_numpy()
        return counts.diagonal() / counts.sum(axis=1)


def study_cva(
    shapes: GroupedShapes, subjects: list[str], covariates: np.ndarray, rng: np.random.Generator
) -> Cva | None:
    """Return the CVA, or None if under two groups are large enough or the covariates determine a group."""
    groups = {
        label: rows
        for label, rows in shapes.groups.items()
        if count_units(np.isin(np.arange(len(subjects)), rows), shapes.families) >= FEWEST_CLASSIFIED
    }
    if len(groups) < 2:
        return None
    rows, labels = np.concatenate(list(groups.values())), np.array(list(groups), object)
    numbers = np.repeat(np.arange(len(groups)), [len(own) for own in groups.values()])
    covariates, scores = covariates[rows], shapes.scores[rows]
    reduced, full = (
        Design.of(len(rows), covariates),
        Design.of(len(rows), covariates, np.eye(len(groups))[numbers]),
    )
    needed = (
        np.searchsorted(np.cumsum(shapes.scores.var(axis=0)), _SHARE_KEPT * shapes.scores.var(axis=0).sum())
        + 1
    )
    count = int(
        min(max(needed, len(groups) - 1), full.freedom // _SUBJECTS_A_COMPONENT, scores.shape[1], PRINCIPAL)
    )
    if not count or reduced.freedom - full.freedom < len(groups) - 1:
        return None

    leading = scores[:, :count]
    fit = CanonicalVariates.of(leading, numbers, covariates)
    variates = fit.scores(leading, covariates)
    held_out, predicted = cross_validate(
        leading, numbers, covariates, families_among(shapes.families, rows), rng
    )
    texts = {"subject": np.take(subjects, rows), "group": labels[numbers], "predicted": labels[predicted]}
    columns = {f"cv{number}": each for number, each in enumerate(variates.T, 1)}
    columns |= {f"cv{number}_held_out": each for number, each in enumerate(held_out.T, 1)}
    return Cva(
        pd.DataFrame(texts, dtype=object).assign(**columns),
        held_out,
        {label: np.flatnonzero(numbers == number) for number, label in enumerate(groups)},
        fit.shares,
        np.linalg.lstsq(reduced.residuals(variates), scores)[0],
        count,
    )
