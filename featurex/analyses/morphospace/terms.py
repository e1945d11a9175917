"""The change of shape that goes with each term of a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from featurex.analyses.morphospace.model import Model
from featurex.analyses.weights import FEWEST_SHOWN, is_dominated, subjects_behind
from featurex.shape.space import ShapeSpace
from featurex.stats.families import families_among
from featurex.stats.formula import Term, term_label
from featurex.stats.scores import Design

STEP = 2  # A number's effect is given at this many standard deviations above its mean.
MOST_LEVELS = 50


@dataclass(frozen=True)
class TermShapes:
    """One term's changes from the mean shape, given all the other terms."""

    term: str
    changes: dict[str, np.ndarray]  # (points, dims) for each level, in the input's units
    shown: list[str]  # the levels that rest on enough subjects for a report that is shared
    is_slope: bool  # whether the term is one number, and so has only one change


def term_shapes(
    model: Model, space: ShapeSpace, families: np.ndarray | None, alias: Callable[[str, bool], str]
) -> Iterator[TermShapes]:
    """Yield the shapes of each term that has at most 50 levels. `alias` renames a level that names a subject."""
    count, related = int(model.known.sum()), families_among(families, model.known)
    for term in model.terms:
        name, levels = term_label(term), list(_levels(model, term, alias))
        if not 0 < len(levels) <= MOST_LEVELS:
            continue
        others = Design.of(count, *(columns for other, columns in model.columns.items() if other != name))
        weights = np.zeros((len(levels), len(model.known)))
        rows = np.array([row for _, row, _ in levels])
        weights[:, model.known] = rows @ np.linalg.pinv(others.residuals(model.columns[name]), 1e-9)
        changes = space.fit.weighted(weights * space.size)
        shown = [
            label
            for (label, _, subjects), own in zip(levels, weights[:, model.known], strict=True)
            if subjects >= FEWEST_SHOWN and not is_dominated(own, related)
        ]
        is_slope = len(term) == 1 and model.values[term[0]].dtype.kind != "U"
        yield TermShapes(
            name, dict(zip((label for label, _, _ in levels), changes, strict=True)), shown, is_slope
        )


def _levels(
    model: Model, term: Term, alias: Callable[[str, bool], str]
) -> Iterator[tuple[str, np.ndarray, int]]:
    """Yield each level's label, the values of the term's columns there, and the subjects that it rests on."""
    columns = model.columns[term_label(term)]
    categories = [model.values[factor] for factor in term if model.values[factor].dtype.kind == "U"]
    numbers = {
        factor.label: model.values[factor] for factor in term if model.values[factor].dtype.kind != "U"
    }
    steps = np.prod([(each - each.mean()) / (STEP * each.std(ddof=1)) for each in numbers.values()], axis=0)
    # One level of a pair is the negative of the other, so it would reveal the other's subjects.
    most = min([len(columns), *(subjects_behind(each) for each in (*categories, *numbers.values()))])
    for cell in product(*map(np.unique, categories)):
        inside = np.ones(len(columns), bool)
        for values, level in zip(categories, cell, strict=True):
            inside &= values == level
        if not inside.any():
            continue
        row = columns[inside][0]
        if numbers:
            row = np.linalg.lstsq(np.column_stack([np.ones(inside.sum()), steps[inside]]), columns[inside])[
                0
            ][1]
        names = [
            alias(str(level), (values == level).sum() == 1)
            for values, level in zip(categories, cell, strict=True)
        ]
        yield (
            ", ".join([*names, *(f"{name} +{STEP} SD" for name in numbers)]),
            row,
            min(int(inside.sum()), most),
        )
