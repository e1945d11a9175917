"""The averages' part of the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featurex.analyses.average.distances import Gap
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.errors import counted
from featurex.report import plates
from featurex.report.formatting import significant
from featurex.report.section import Block, Section

_A_FIGURE, _SPELT_OUT = 10, 6
Pictures = Mapping[str, Sequence[np.ndarray]]  # each label's views


@dataclass(frozen=True)
class Transforms:
    direction: str  # in words
    faces: int  # the individual ones
    average: Pictures  # the average at each amount that may be shown
    hidden: int  # the amounts that may not
    has_colour: bool
    limits: str = ""  # the methods' sentence on what a transform of photos leaves alone


def averages_section(
    sets: Mapping[str, Pictures],
    made: int,
    spread: float | None,
    gaps: Sequence[Gap],
    transforms: Transforms | None,
    methods: str,
) -> Section:
    """Build the report's section on averages.

    `sets` holds the averages that may be shown, by their figure's title. `spread` is a typical face's distance from
    the mean shape.
    """
    blocks: list[Block] = []
    for (title, pictures), stem in zip(sets.items(), plates.stems(sets), strict=True):
        items = list(pictures.items())
        for page, start in enumerate(range(0, len(items), _A_FIGURE)):
            draw = partial(plates.gallery, dict(items[start : start + _A_FIGURE]), title)
            blocks.append(
                plates.block(
                    stem.lower() + (f"_page_{page + 1}" if page else ""),
                    f"{title}. Each is the mean of the n subjects that its label names.",
                    draw,
                )
            )
    clearest = sorted(gaps, key=lambda gap: -gap.distance / (gap.by_chance or 1))
    findings = [f"{counted(made, 'average')} made.", *map(_gap, clearest[:_SPELT_OUT])]
    if spread is not None:
        findings[0] += (
            f" A typical face lies a Procrustes distance of {significant(spread)} from the mean shape."
        )
    headlines, notes = findings[:2], []
    if len(gaps) > 1:
        headlines[1] += f" That is the clearest of {len(gaps)} comparisons."
    if gaps:
        notes.append(
            "The distances describe the averages, and test nothing. `featurex morphospace` has tests."
        )
    if hidden := made - sum(map(len, sets.values())):
        notes.append(
            f"The report leaves out {counted(hidden, 'average')} of under {FEWEST_SHOWN} "
            "subjects. The files are in average/."
        )
    methods += " Every subject had the same weight."
    if transforms:
        changed = "shape and colour" if transforms.has_colour else "shape"
        methods += f" Transforms added multiples of {transforms.direction}, in {changed}."
        methods += transforms.limits
        others = f" and {counted(transforms.faces, 'individual face')} were" if transforms.faces else " was"
        findings.append(f"The average{others} transformed along {transforms.direction}.")
        if transforms.hidden:
            notes.append(
                f"The report leaves out {counted(transforms.hidden, 'transform')} of the average, in which "
                "a few subjects weigh too much. An extreme value or a large amount can cause this. The "
                "files are in average/transforms."
            )
        if transforms.average:
            draw = partial(plates.gallery, transforms.average, "Transforms of the average")
            blocks.append(
                plates.block(
                    "transforms", f"The average face plus multiples of {transforms.direction}.", draw
                )
            )
    return Section("Averages", findings, blocks, methods, notes, headlines)


def _gap(gap: Gap) -> str:
    which = (
        f"Of {gap.among} averages, the furthest in shape, {gap.first} and {gap.second},"
        if gap.among > 2
        else f"The shapes of {gap.first} and {gap.second}"
    )
    random = (
        "the furthest two of as many random sets" if gap.among > 2 else "two random sets of as many subjects"
    )
    distance, by_chance = significant(gap.distance), significant(gap.by_chance)
    return f"{which} lie {distance} apart; {random} would lie about {by_chance} apart."
