"""The section's findings, chart and tables on the groups side by side."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from featurex.analyses.dimorphism import overview
from featurex.analyses.dimorphism.faces import has_enough_to_show
from featurex.analyses.dimorphism.reported import Description, DimorphismDisplay
from featurex.analyses.dimorphism.scoring import INCLUDED
from featurex.analyses.dimorphism.verdicts import DIRECTIONS, LENGTHS
from featurex.report import plates
from featurex.report.formatting import fixed
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing
from featurex.report.verdicts import pair_keys

_MOST_UNFOLDED, _TEST = 15, "resampling test"


def group_findings(groups: pd.DataFrame) -> list[str]:
    least, most = groups.loc[groups.distance.idxmin()], groups.loc[groups.distance.idxmax()]
    opening = "The Procrustes distance between the sexes’ means"
    if len(groups) == 1:
        interval = f"{fixed(most.distance_low, 4)}–{fixed(most.distance_high, 4)}"
        return [f"{opening} is {fixed(most.distance, 4)} (95% interval {interval})."]
    return [
        f"{opening} runs from {fixed(least.distance, 4)} ({least.group}) to {fixed(most.distance, 4)} ({most.group})."
    ]


def height_findings(groups: pd.DataFrame, height: str | None) -> list[str]:
    """Say how nearly the difference between the sexes points the way of allometry."""
    if groups.angle_to_height.isna().all():
        return []

    def span(angles: pd.Series) -> str:
        return " to ".join(dict.fromkeys(f"{fixed(each, 0)}°" for each in (angles.min(), angles.max())))

    return [
        f"The difference between the sexes lies {span(groups.angle_to_height)} from the effect of {height} within the "
        "sexes. Here 0° means that they are the same change of shape, and 90° that they are unrelated or that "
        f"{height} has no clear effect. With the sexes pooled, as in the paper, the angle is "
        f"{span(groups.angle_to_height_pooled)}, but that angle is small whenever one sex is taller."
    ]


def cva_rows(summary: pd.DataFrame) -> pd.DataFrame:
    """Return each group's row of the summary for the CVA score that keeps allometry."""
    return summary[(summary.method == "cva") & (summary.allometry == INCLUDED)].reset_index(drop=True)


def overview_blocks(
    groups: Mapping[str, DimorphismDisplay], description: Description, tables: Mapping[str, pd.DataFrame]
) -> list[Block]:
    """Return the figure that compares the groups, and the maps of where their sexes differ."""
    if len(groups) < 2:
        return []
    caption = "Each row is a group, and each line is a 95% interval."
    if description.height:
        caption += f" An angle near 90° means that the sexes’ difference is unlike the effect of {description.height}."
    if "angles" in tables:
        caption += (
            " The angles between the groups’ sex vectors are corrected for noise, and the tables test them."
            " An angle of 0° is no wider than noise would make it. An angle is unknown (? or empty) if a group’s"
            " sexes differ by no more than noise."
        )
    draw = partial(overview.comparison, tables["groups"], cva_rows(tables["summary"]), tables.get("angles"))
    blocks: list[Block] = [Figure("groups", caption, draw, named_rows=True)]
    changes = {
        label: (group.artist, group.found.changes[f"sex_{INCLUDED}"])
        for label, group in groups.items()
        if has_enough_to_show(group.found) and f"sex_{INCLUDED}" not in group.found.dominated
    }
    if len(changes) > 1:
        caption = (
            f"How far each place moves from the mean of {' to the mean of '.join(description.level_names)}."
        )
        if len(changes) < len(groups):
            caption += " A group is not shown if its map rests on too few subjects."
        blocks.append(plates.block("group_maps", caption, partial(overview.sex_maps, changes)))
    return blocks


def group_blocks(groups: pd.DataFrame, pairs: pd.DataFrame | None) -> list[Block]:
    fine, degrees = partial(fixed, digits=4), partial(fixed, digits=1)
    cells = {
        "Group": groups.group,
        "n": groups.n,
        "Distance": groups.distance.map(fine),
        "Corrected for noise": groups.distance_corrected.map(fine),
        "95% interval": groups.distance_low.map(fine) + "–" + groups.distance_high.map(fine),
    }
    if groups.angle_to_height.notna().any():
        cells["Angle to height, within the sexes (°)"] = groups.angle_to_height.map(degrees)
        cells["With the sexes pooled (°)"] = groups.angle_to_height_pooled.map(degrees)
    caption = "Procrustes distances between the sexes’ means. Noise makes them too long, most of all in a small group."
    blocks: list[Block] = [Listing(caption, pd.DataFrame(cells), folded=(groups.group == ALL).all().item())]
    if pairs is None:
        return blocks
    cells = {
        "Group": pairs.group,
        "Against": pairs.other_group,
        "Angle (°)": pairs.angle.map(degrees),
        "Corrected for noise": pairs.angle_corrected.map(degrees),
        "95% interval": pairs.angle_low.map(degrees) + "–" + pairs.angle_high.map(degrees),
    }
    caption = "Angles between the groups’ sex vectors, and tests of a difference in direction. Noise widens an angle."
    return [
        *blocks,
        Listing(
            caption, pd.DataFrame(cells), len(pairs) > _MOST_UNFOLDED, pair_keys(pairs, DIRECTIONS), _TEST
        ),
        Listing(
            "Tests of a difference in the length of the groups’ sex vectors.",
            pd.DataFrame({"Group": pairs.group, "Against": pairs.other_group}),
            len(pairs) > _MOST_UNFOLDED,
            pair_keys(pairs, LENGTHS),
            _TEST,
        ),
    ]
