"""The morphs, heat maps and mean shapes."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.dimorphism import figures
from featurex.analyses.dimorphism.analysis import DIFFERENCES, Dimorphism
from featurex.analyses.dimorphism.figures import METHOD_NAMES
from featurex.analyses.dimorphism.reported import Description, DimorphismDisplay
from featurex.analyses.dimorphism.scoring import INCLUDED, POOLED
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.errors import counted, listing
from featurex.report import plates
from featurex.report.formatting import fixed, p_is, percent
from featurex.report.groups import opened, tagged, titled
from featurex.report.section import Block, Listing
from featurex.stats.fdr import LEVEL

_DIFFERENCE_NAMES = "Sex without height, minus total", "CVA minus regression", "The same, without height"


def has_enough_to_show(found: Dimorphism) -> bool:
    """Tell whether each sex has enough subjects for its mean face to appear in the report."""
    known = slice(None) if found.height is None else ~np.isnan(found.height)
    return bool(np.bincount(found.positive[known]).min() >= FEWEST_SHOWN)


def face_blocks(
    label: str, group: DimorphismDisplay, description: Description, notes: list[str]
) -> list[Block]:
    """Return one group's pictures of faces. Add a note for each picture that the report cannot show."""
    found = group.found
    if not has_enough_to_show(found):
        notes.append(
            opened(
                label,
                f"One sex has under {FEWEST_SHOWN} subjects, so the mean faces are only in dimorphism/morphs.",
            )
        )
        return []
    if hidden := sorted(found.dominated.intersection(found.morphed)):
        notes.append(
            f"The morphs of {tagged(listing(hidden), label)} rest mostly on one or two subjects, so they "
            "are only in dimorphism/morphs."
        )
    return [
        *_morphs(label, group, description),
        *_differences(label, group, description),
        *_segments(label, group, notes),
        *_components(label, group, description),
        *_quadrants(label, group, notes),
    ]


def _morphs(label: str, group: DimorphismDisplay, description: Description) -> list[Block]:
    found = group.found
    blocks: list[Block] = []
    towards = [f"Towards {level}" for level in description.level_names]
    distance = description.morph_distance
    to_scale = f"Each morph is a Procrustes distance of {distance:g} from the mean, so it shows direction and not size."

    def add(
        name: str, title: str, caption: str, changes: Mapping[str, str], ends: Sequence[str], folded: bool
    ) -> None:
        moves = {
            words: found.changes[key] * found.exaggeration(key, distance)
            for key, words in changes.items()
            if key not in found.dominated
        }
        steps = {ends[0]: -1, "Mean": 0, ends[1]: 1}
        draw = partial(plates.morphs, group.artist, moves, steps, titled(title, label), signed=True)
        if moves:
            blocks.append(
                plates.block(f"{name}_{group.stem}", f"{caption} {to_scale} {plates.CHANGE}", draw, folded)
            )

    kinds = {INCLUDED: "Total"}
    if found.height is not None:
        kinds |= {
            kind: "Height removed" if within_sex else "Height removed by the pooled slope"
            for kind, within_sex in description.options.removals.items()
        }
    axes = {
        f"sex_{kind}": f"{words} (×{fixed(found.exaggeration(f'sex_{kind}', distance), 1)})"
        for kind, words in kinds.items()
    }
    caption = "This is the difference between the sexes’ mean shapes, multiplied by the factor that is shown."
    add("sex", "The axis between the sexes", caption, axes, towards, folded=False)
    if found.height is not None:
        p = found.tables["anova_adjusted"].set_index("term").p[description.height]
        doubt = "" if p < LEVEL else f" There is no evidence for this change ({p_is(p)}), so it may be noise."
        caption = f"This is how shape changes with height within the sexes.{doubt}"
        if not description.options.within_sex:
            caption = (
                "The change of shape with height, in both sexes pooled. Much of it may be the sex difference."
            )
        add("allometry", "Allometry", caption, {"height": ""}, ("Shorter", "Taller"), folded=True)
    for kind, rows in (
        found.tables["summary"].query(f"allometry != '{POOLED}'").groupby("allometry", sort=False)
    ):
        effects = {
            f"{row.method}_{kind}": f"{METHOD_NAMES[row.method]} ({fixed(row.angle, 0)}° from the sex axis)"
            for row in rows.itertuples()
        }
        removed = "" if kind == INCLUDED else ", height removed"
        caption = f"These shapes show what each score measures within a sex{removed}, by shape ~ sex + score."
        add(
            f"effects_{kind}",
            f"Shape effects of the scores{removed}",
            caption,
            effects,
            towards,
            bool(removed),
        )
    return blocks


def _differences(label: str, group: DimorphismDisplay, description: Description) -> list[Block]:
    found, distance = group.found, description.morph_distance
    changes = {
        words: found.changes[key] * distance
        for key, words in zip(DIFFERENCES, _DIFFERENCE_NAMES, strict=True)
        if key in found.changes and key not in found.dominated
    }
    caption = (
        f"How one morph towards {description.level_names[1]} differs from another, each a Procrustes distance of "
        f"{distance:g} from the mean. The top row adds the difference to the mean, and the row below maps it."
    )
    draw = partial(
        plates.differences, group.artist, changes, titled("Differences between the vectors", label)
    )
    return [plates.block(f"differences_{group.stem}", caption, draw, folded=True)] if changes else []


def _segments(label: str, group: DimorphismDisplay, notes: list[str]) -> list[Block]:
    if group.found.segments is None:
        notes.append(opened(label, "The shapes have too few points to divide into segments."))
        return []
    table, title = group.found.tables["segments"], titled("Where the sexes differ", label)
    draw = partial(figures.segment_maps, group.artist, group.found.segments, table.r2.to_numpy(), title)
    caption = "Regions whose points vary together, and the share of each one’s shape that sex explains."
    cells = {"Segment": table.segment, "Points": table.points, "R² (%)": table.r2.map(percent)}
    return [
        plates.block(f"segments_{group.stem}", caption, draw),
        Listing(
            "Each segment’s points, and the share of its shape that sex explains.", pd.DataFrame(cells), True
        ),
    ]


def _components(label: str, group: DimorphismDisplay, description: Description) -> list[Block]:
    found = group.found
    rows = found.tables["pcs"].query("variable == 'sex' and allometry == 'included'").sort_values("p")
    changes = {}
    for row in [row for row in rows.itertuples() if f"pc{row.pc}" not in found.dominated][:3]:
        name = f"PC{row.pc} ({percent(row.variance)}%), r = {fixed(abs(row.r))}"
        changes[name] = np.copysign(3, row.r) * found.component_changes[row.pc - 1]
    caption = (
        f"The principal components that correlate most with sex, at 3 SD towards {description.level_names[1]}. "
        "The maps show how far each place moves. A component that one or two subjects dominate is not shown."
    )
    draw = partial(plates.differences, group.artist, changes, titled("Components and sex", label))
    return [plates.block(f"components_{group.stem}", caption, draw, folded=True)] if changes else []


def _quadrants(label: str, group: DimorphismDisplay, notes: list[str]) -> list[Block]:
    changes = {
        f"Regression {'−+'[regression]}, CVA {'−+'[cva]} (n\u00a0=\u00a0{count})": change
        for (regression, cva), (count, change) in group.found.quadrants.items()
        if count >= FEWEST_SHOWN
    }
    if small := len(group.found.quadrants) - len(changes):
        notes.append(
            f"The mean shape of {tagged(counted(small, 'quadrant'), label)} with under {FEWEST_SHOWN} subjects is "
            "only in dimorphism/quadrants."
        )
    caption = (
        "The subjects are split by the signs of their two scores. The top row shows each part’s mean shape, and the "
        "maps show its distance from the mean of all subjects."
    )
    draw = partial(plates.differences, group.artist, changes, titled("Quadrants", label))
    return [plates.block(f"quadrants_{group.stem}", caption, draw)] if changes else []
