"""The figures that compare the groups' dimorphism side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from featurex.report.artists import Artist
from featurex.report.plates import Panel, Scale, for_six_columns, plate
from featurex.report.style import BLUE, GREY, is_for_phone, new_figure, short

_MOST_NUMBERED = 12  # groups, in the matrix of angles


def comparison(groups: pd.DataFrame, aucs: pd.DataFrame, pairs: pd.DataFrame | None) -> Figure:
    """Draw a row for each group: its distance between the sexes, its AUC, and its angles.

    `aucs` holds each group's row of the summary for the CVA score.
    """
    table = groups.merge(aucs[["group", "auc", "auc_low", "auc_high"]], on="group").sort_values("distance")
    names = [
        "distance",
        "auc",
        *["height"] * bool(table.angle_to_height.notna().any()),
        *["pairs"] * (pairs is not None),
    ]
    across = 1 if is_for_phone() else 3 if len(names) == 3 else 2
    down, places = -(-len(names) // across), np.arange(len(table))
    figure = new_figure(0.7 + down * (0.95 + 0.19 * len(table)), "Dimorphism by group")
    panels = dict(zip(names, figure.subplots(down, across, sharey=True, squeeze=False).flat, strict=True))
    for axes in panels.values():
        axes.set_yticks(places, [short(label, 20, table.group) for label in table.group])
        axes.set_ylim(-0.5, len(table) - 0.5)

    axes = panels["distance"]
    axes.hlines(places, table.distance_low, table.distance_high, color=BLUE)
    axes.plot(table.distance_corrected, places, "o", color=BLUE, markerfacecolor="white")
    axes.plot(table.distance, places, "o", color=BLUE)
    axes.set(title="How far apart the sexes are", xlabel="Procrustes distance", xlim=(0, None))
    axes.locator_params("x", nbins=5)
    keys = {"Distance corrected for noise": {"marker": "o", "color": BLUE, "markerfacecolor": "white"}}

    axes = panels["auc"]
    axes.axvline(0.5, color=GREY, linewidth=0.7, linestyle=":")
    axes.hlines(places, table.auc_low, table.auc_high, color=BLUE)
    axes.plot(table.auc, places, "o", color=BLUE, clip_on=False)
    axes.set(title="How well shape tells sex", xlabel="AUC of the CVA score", xlim=(None, 1))

    if "height" in panels:
        axes = panels["height"]
        axes.axvline(90, color=GREY, linewidth=0.7, linestyle=":")
        axes.plot(table.angle_to_height_pooled, places, "x", color=GREY)
        axes.plot(table.angle_to_height, places, "o", color=BLUE)
        axes.set(
            title="Sex against height, within the sexes",
            xlabel="Angle (°)",
            xlim=(0, 180),
            xticks=range(0, 181, 45),
        )
        keys["Angle with the sexes pooled"] = {"marker": "x", "color": GREY}
    if pairs is not None:
        _angle_matrix(panels["pairs"], table.group.tolist(), pairs)
    handles = [Line2D([], [], linestyle="", **style) for style in keys.values()]  # type: ignore[arg-type]
    figure.legend(handles, list(keys), loc="outside lower center", ncols=2, handletextpad=0)
    return figure


def _angle_matrix(axes: Axes, labels: list[str], pairs: pd.DataFrame) -> None:
    """Show the angle between each two groups' sex vectors, corrected for noise."""
    angles = np.full((len(labels), len(labels)), np.nan)
    for row in pairs.itertuples():
        first, second = labels.index(row.group), labels.index(row.other_group)
        angles[first, second] = angles[second, first] = row.angle_corrected
    places = np.arange(len(labels))
    mesh = axes.pcolormesh(places, places, angles, cmap="Blues", vmin=0, vmax=90)
    if len(labels) > _MOST_NUMBERED:
        axes.figure.colorbar(mesh, ax=axes)
    else:
        for y, x in np.argwhere(places[:, None] != places):
            colour = "white" if angles[y, x] > 55 else "black"
            text = "?" if np.isnan(angles[y, x]) else f"{angles[y, x]:.0f}"
            axes.text(x, y, text, ha="center", va="center", size=6, color=colour)
    axes.set_xticks(
        places,
        [short(label, 20, labels) for label in labels],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set(title="Angles between the groups (°),\ncorrected for noise", xlim=(len(labels) - 0.5, -0.5))


def sex_maps(changes: Mapping[str, tuple[Artist, np.ndarray]]) -> bytes:
    """Map each group's difference between the sexes on its own mean shape, with one colour scale for all."""
    lengths = {label: artist.lengths(change) for label, (artist, change) in changes.items()}
    unit = next(iter(changes.values()))[0].unit
    scale = Scale.of(lengths.values(), f"Distance between the sexes’ means ({unit})")
    panels = [
        Panel("", [label], [[for_six_columns(artist).painted(scale(lengths[label]), "Front", change)]])
        for label, (artist, change) in changes.items()
    ]
    return plate(panels, "Where the sexes differ in each group", 4 if len(panels) <= 16 else 6, [scale])
