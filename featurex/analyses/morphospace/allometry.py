"""Allometry: how shape changes with size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.anatomy import Anatomy
from featurex.analyses.context import Context
from featurex.analyses.morphospace.groups import GroupedShapes
from featurex.analyses.morphospace.model import SIZE, Model
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.stats.scores import Design


@dataclass(frozen=True)
class Allometry:
    """The regression of shape on log centroid size, with one slope for all the groups."""

    table: pd.DataFrame  # a row for each subject
    groups: dict[str, np.ndarray]  # each group's rows in the table
    slope: np.ndarray  # (components,)
    r2: float  # the share of the variance within the groups


def read_sizes(
    context: Context, anatomy: Anatomy, subjects: list[str], measured: np.ndarray, model: Model | None
) -> np.ndarray | None:
    """Return the subjects' centroid sizes, from the table if it has them, or None if they mean nothing."""
    table = context.snapshot.joined.table
    if table and (column := table.find(SIZE)) and table.is_numeric(column):
        own, column = context.column(subjects, SIZE, "model")
        return own.numbers(column)
    # The size of a face in a photo depends on the camera, so it is used only if the model asks for it.
    if not anatomy.has_size or (anatomy.sample.kind == "photos" and not (model and model.terms_with([SIZE]))):
        return None
    context.note_columns([SIZE], are_compared=False)
    return measured


def study_allometry(
    shapes: GroupedShapes, subjects: list[str], sizes: np.ndarray, covariates: np.ndarray
) -> Allometry | None:
    """Return each subject's regression score, or None if too few subjects have sizes that vary.

    The plain score rises with size even in random data, because each subject helps to set its direction.
    The held-out score lies along the slope that the other subjects give, and has no such bias.
    """
    rows = shapes.rows[sizes[shapes.rows] > 0]
    if len(rows) < FEWEST_SHOWN:
        return None
    logs, given = np.log(sizes[rows]), np.hstack([shapes.indicators, covariates])[rows]
    reduced, full = Design.of(len(rows), given), Design.of(len(rows), given, logs)
    rest, scores = reduced.residuals(logs), shapes.scores[rows]
    if rest.std() < 1e-6 or full.freedom < 2:
        return None
    weights = rest / (rest @ rest)
    slope = weights @ scores
    without_each = slope - full.residuals(scores) * (weights * full.inflation)[:, None]
    # The covariates are removed from the plotted shapes, and the differences between the groups stay.
    slopes = np.linalg.lstsq(np.column_stack([given, logs]), scores)[0][len(shapes.groups) : -1]
    adjusted = scores - covariates[rows] @ slopes
    adjusted -= adjusted.mean(axis=0)
    numbers, labels = shapes.indicators[rows].argmax(axis=1), np.array(list(shapes.groups), object)
    table = pd.DataFrame({"subject": np.take(subjects, rows), "group": labels[numbers]}, dtype=object).assign(
        centroid_size=sizes[rows],
        regression_score=adjusted @ slope / np.linalg.norm(slope),
        held_out_score=(adjusted * without_each).sum(axis=1) / np.linalg.norm(without_each, axis=1),
    )
    groups = {labels[number]: np.flatnonzero(numbers == number) for number in np.unique(numbers)}
    return Allometry(
        table, groups, slope, float(slope @ slope * (rest @ rest) / (reduced.residuals(scores) ** 2).sum())
    )
