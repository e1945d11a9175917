"""The subjects that `dimorphism` takes, and their variables."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.context import Context
from featurex.analyses.dimorphism.columns import Sex, read_heights, read_sex
from featurex.analyses.dimorphism.scoring import Cohort
from featurex.analyses.dimorphism.settings import DimorphismSettings
from featurex.errors import InputError, listing

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Subjects:
    """The subjects of the analysis, with the names of their columns as the study spells them."""

    ids: list[str]
    cohort: Cohort  # with no landmarks or families yet
    sex: Sex
    height: str | None
    age: str | None
    weight: str | None
    suspect_heights: pd.DataFrame | None


def read_subjects(context: Context, ids: list[str], settings: DimorphismSettings) -> Subjects:
    """Read the variables of the subjects who have a sex and every covariate."""
    if any(variable.from_shape for variable in context.variables.asked([settings.sex])):
        raise InputError(
            f"{settings.sex} was computed from the shapes, so shape would predict it. Give `sex` a column of a table."
        )
    sex = read_sex(*context.column(ids, settings.sex, "sex"), settings.positive)
    known = ~np.isnan(sex.values)
    context.leave_out(np.compress(~known, ids).tolist(), "dimorphism", f"no {sex.column}")
    read = (context.covariate(ids, name) for name in settings.covariates)
    covariates = {factor.label: columns for factor, columns in read}
    for name, columns in covariates.items():
        lacking = known & np.isnan(columns).any(axis=1)
        context.leave_out(np.compress(lacking, ids).tolist(), "dimorphism", f"no {name}")
        known &= ~lacking
    if not known.any():
        raise InputError("No subject has a sex and all the `covariates`. Fill in the table, or take one out.")
    ids, positive = np.compress(known, ids).tolist(), sex.values[known] == 1
    height, heights, suspect = None, None, None
    if settings.height is not None:
        height, heights, suspect = _heights(context, ids, settings.height, positive)
        if height == sex.column:
            raise InputError(f"`sex` and `height` both name {height!r}. Give each its own column.")
    age, ages = _numbers(context, ids, settings.age, "age")
    weight, weights = _numbers(context, ids, settings.weight, "weight")
    covariates = {name: columns[known] for name, columns in covariates.items()}
    cohort = Cohort(np.empty((len(ids), 0)), positive, heights, ages, None, covariates, weights)
    return Subjects(ids, cohort, sex, height, age, weight, suspect)


def _numbers(
    context: Context, ids: list[str], name: str | None, setting: str
) -> tuple[str | None, np.ndarray | None]:
    if name is None:
        return None, None
    table, column = context.column(ids, name, setting)
    if np.isnan(values := table.numbers(column)).all():
        raise InputError(f"{table.source}: column {column!r} is empty. Give `{setting}` another column.")
    return column, values


def _heights(
    context: Context, subjects: list[str], name: str, positive: np.ndarray
) -> tuple[str, np.ndarray, pd.DataFrame]:
    """Return the name of the height column, its usable values, and a table of the suspect values."""
    table, column = context.column(subjects, name, "height")
    heights = read_heights(table, column, positive)
    for chosen, reason in (
        (np.isnan(heights.recorded), f"no {column}"),
        (heights.impossible, f"an impossible {column}"),
    ):
        context.leave_out(np.compress(chosen, subjects).tolist(), "the ANOVA and allometry", reason)
    columns = {
        "subject": subjects,
        "row": table.rows,
        "height": heights.recorded,
        "z": heights.deviations,
        "used": ~heights.impossible,
    }
    suspect = pd.DataFrame(columns)[heights.suspect]
    if len(suspect):
        places = listing(f"row {row.row} holds {row.height:g}" for row in suspect.itertuples())
        log.warning("%s: check column %r for recording errors: %s.", table.source, column, places)
    return column, heights.usable, suspect
