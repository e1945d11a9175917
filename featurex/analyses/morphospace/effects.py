"""The report's figures and sentences on the CVA, on allometry and on the shapes of the model's terms."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.morphospace import figures
from featurex.analyses.morphospace.allometry import Allometry
from featurex.analyses.morphospace.analysis import DRAWN_AXES, Morphospace
from featurex.analyses.morphospace.cva import FEWEST_CLASSIFIED, Cva
from featurex.analyses.morphospace.terms import STEP, TermShapes
from featurex.errors import counted, listing
from featurex.report import plates
from featurex.report.artists import Artist
from featurex.report.formatting import p_is, percent
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing
from featurex.stats.fdr import LEVEL
from featurex.stats.folds import FOLDS

_MOST_DRAWN_LEVELS, _LEVELS_IN_A_PLATE = 24, 8
_MOST_COLUMNS = 12  # of the table that counts the CVA's assignments


def cva_finding(cva: Cva) -> str:
    """Say how well the CVA tells the groups apart."""
    return (
        f"A CVA assigns {percent(cva.accuracies.mean(), 0)}% of the subjects that it did not see to their own "
        f"group, on average over {len(cva.groups)} groups. Guessing would give {percent(1 / len(cva.groups), 0)}%."
    )


def cva_blocks(cva: Cva, labels: Sequence[str]) -> list[Block]:
    """Return the plot of the canonical variates, and the table of the assignments."""
    scores, title = cva.held_out[:, :DRAWN_AXES], "Canonical variates of the groups"
    names = [figures.axis_name(axis, cva.shares, "CV") for axis in range(scores.shape[1])]
    draw = partial(figures.scatter, scores, names, cva.groups, title, labels)
    if len(names) == 1:
        draw = partial(figures.histograms, scores[:, 0], "CV1", cva.groups, title, labels)
    caption = (
        "The directions that best separate the groups. Each subject is placed by a CVA that did not see them, "
        "because a CVA separates even random groups in its own data. One unit is one standard deviation within "
        "the groups."
    )
    counts = cva.classification
    cells = pd.DataFrame(
        {"Group": counts.index, "n": counts.sum(axis=1), "Right (%)": list(map(percent, cva.accuracies))}
    )
    if len(counts) <= _MOST_COLUMNS:
        cells = cells.join(counts.add_prefix("As "))
    assigned = "The groups to which the CVA assigns the subjects that it did not see."
    return [Figure("cva", caption, draw), Listing(assigned, cells, folded=True)]


def allometry_block(allometry: Allometry, unit: str, labels: Sequence[str]) -> Block:
    """Return the plot of shape against size."""
    within = "" if ALL in allometry.groups else " within the groups"
    caption = (
        f"Each subject’s shape along the direction that goes with size{within}. That direction comes from the other "
        f"subjects, so the points do not rise unless there is allometry. Size explains {percent(allometry.r2)}% of "
        f"the variance in shape{within}, given any other terms of the model."
    )
    return Figure("allometry", caption, partial(figures.allometry, allometry, unit, labels))


def term_blocks(found: Morphospace, artist: Artist, notes: list[str]) -> Iterator[Block]:
    """Yield a plate of the shapes of each term. Add a note on the shapes that the report cannot show."""
    drawn = [each for each in found.terms if 0 < len(each.shown) <= _MOST_DRAWN_LEVELS]
    for each, stem in zip(drawn, plates.stems((each.term.rstrip(")") for each in drawn), "-"), strict=True):
        yield from _term_plates(found, each, stem, artist)
    whole = {each.term for each in drawn if len(each.shown) == len(each.changes)}
    if hidden := [each.term for each in found.terms if each.term not in whole]:
        notes.append(
            f"Some shapes of {listing(hidden)} are only in morphospace/vectors.npz, because they rest on too few "
            "subjects or are too many to draw."
        )


def _term_plates(found: Morphospace, shapes: TermShapes, stem: str, artist: Artist) -> Iterator[Block]:
    # Most effects are too small to see, so the largest is drawn as far from the mean as a typical subject lies.
    typical = found.space.size * np.sqrt(found.space.scores.var(axis=0).sum())
    largest = max(np.linalg.norm(shapes.changes[level]) for level in shapes.shown)
    multiple = max(round(typical / max(largest, 1e-6 * typical)), 1)
    changes = {level: multiple * shapes.changes[level] for level in shapes.shown}
    title = f"The shape that goes with {shapes.term}" + f" (×{multiple})" * (multiple > 1)
    caption = (
        f"How shape departs from the mean with {shapes.term}, when the model’s other terms stay the same."
    )
    caption += f" The change is multiplied by {multiple}." * (multiple > 1)
    p = found.tables["anova"].set_index("term").p[shapes.term]
    if is_doubtful := bool(p >= LEVEL):
        caption += f" There is no evidence for this term ({p_is(p)}), so the change may be noise."
    if shapes.is_slope:
        steps = {f"−{STEP} SD": -1, "Mean": 0, f"+{STEP} SD": 1}
        draw = partial(plates.morphs, artist, {"": changes[shapes.shown[0]]}, steps, title, signed=True)
        yield plates.block(f"term_{stem}", f"{caption} {plates.CHANGE}", draw, is_doubtful)
        return
    caption += " The shapes are above, and the maps below show how far each place moves."
    parts = np.array_split(shapes.shown, math.ceil(len(shapes.shown) / _LEVELS_IN_A_PLATE))
    for number, levels in enumerate(parts):
        draw = partial(
            plates.differences, artist, {level: changes[level] for level in levels.tolist()}, title
        )
        yield plates.block(
            f"term_{stem}" + f"_{number + 1}" * bool(number), caption, draw, is_doubtful or bool(number)
        )


def methods(found: Morphospace) -> Iterator[str]:
    """Yield the methods' sentences on the CVA and on allometry."""
    if found.cva:
        yield (
            f"The canonical variate analysis took the groups of {FEWEST_CLASSIFIED} or more unrelated subjects, and "
            f"the first {counted(found.cva.components, 'principal component')}. Subjects were assigned to the nearest "
            f"mean in stratified {FOLDS}-fold cross-validation."
        )
        if found.allowed_for:
            yield "Each fold removed the model’s other terms by their slopes within the groups."
    if found.allometry:
        yield (
            "Allometry was plotted as the regression score of shape on log centroid size, with each subject left out "
            "of the slope on which they were scored."
        )
