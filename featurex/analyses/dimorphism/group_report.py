"""The section's findings, chart and tables on the groups side by side."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure as Chart

from featurex.analyses.dimorphism.verdicts import DIRECTIONS, LENGTHS
from featurex.report.formatting import fixed
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing
from featurex.report.style import BLUE, new_figure, short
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


def group_blocks(groups: pd.DataFrame, pairs: pd.DataFrame | None) -> list[Block]:
    fine, degrees = partial(fixed, digits=4), partial(fixed, digits=1)
    cells = {
        "Group": groups.group,
        "n": groups.n,
        "Distance": groups.distance.map(fine),
        "Less noise": groups.distance_corrected.map(fine),
        "95% interval": groups.distance_low.map(fine) + "–" + groups.distance_high.map(fine),
    }
    if groups.angle_to_height.notna().any():
        cells["Angle to the pooled slope on height (°)"] = groups.angle_to_height.map(degrees)
    caption = "Procrustes distances between the sexes’ means. Noise lengthens them, most in small groups."
    blocks: list[Block] = [Listing(caption, pd.DataFrame(cells), folded=(groups.group == ALL).all().item())]
    if pairs is None:
        return blocks
    cells = {
        "Group": pairs.group,
        "Against": pairs.other_group,
        "Angle (°)": pairs.angle.map(degrees),
        "Less noise": pairs.angle_corrected.map(degrees),
        "95% interval": pairs.angle_low.map(degrees) + "–" + pairs.angle_high.map(degrees),
    }
    drawn = (
        "Each group’s distance between the sexes (filled), the same less noise (open), and the 95% interval."
    )
    caption = (
        "Angles between the groups’ sex vectors, which noise widens, and tests of a difference in direction."
    )
    return [
        Figure("groups", drawn, partial(_distances, groups), named_rows=True),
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


def _distances(groups: pd.DataFrame) -> Chart:
    figure, groups = new_figure(1 + 0.22 * len(groups), "Dimorphism by group"), groups.sort_values("distance")
    axes, places = figure.subplots(), np.arange(len(groups))
    axes.hlines(places, groups.distance_low, groups.distance_high, color=BLUE)
    axes.plot(groups.distance_corrected, places, "o", color=BLUE, markerfacecolor="white")
    axes.plot(groups.distance, places, "o", color=BLUE)
    axes.set_yticks(places, [short(label, among=groups.group) for label in groups.group])
    axes.set(xlabel="Distance between the sexes’ means", xlim=(0, None), ylim=(-0.6, len(groups) - 0.4))
    return figure
