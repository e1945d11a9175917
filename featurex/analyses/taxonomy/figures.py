"""Plots of a taxonomy."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, MultipleLocator

from featurex.analyses.taxonomy.codebook import OUTLIER
from featurex.analyses.taxonomy.stability import DISSOLVED, SLIGHT, STABLE, Stability
from featurex.analyses.taxonomy.tables import ValidatedTaxonomy
from featurex.analyses.taxonomy.types import MOST_SINGLES, PartTypes, Taxonomy
from featurex.report.groups import titled
from featurex.report.style import BLUE, GREY, RED, new_figure

_MOST_DOTS = 3000
_PALE = "#b5b5b5"


def trust(validated: ValidatedTaxonomy) -> Figure:
    taxonomy = validated.taxonomy
    figure = new_figure(5.2, titled("How far the types can be trusted", taxonomy.group))
    grid = figure.subplots(3, len(taxonomy.parts), height_ratios=(5, 3, 2.4), squeeze=False)
    for (cloud, bars, null), (part, types) in zip(grid.T, taxonomy.parts.items(), strict=True):
        found = validated.stabilities[part]
        cloud.set_title(f"{part.capitalize()}s: {found.structure}")
        _cloud(cloud, types)
        _jaccard_bars(bars, found)
        null.hist(found.test.null_silhouettes, 8, color=_PALE)
        null.axvline(found.test.silhouette, color=RED)
        null.axvline(SLIGHT, color=GREY, linewidth=0.6, linestyle=":")
        most = max(0.45, found.test.silhouette, *found.test.null_silhouettes)
        null.set(xlabel="Mean silhouette", xlim=(0, most + 0.05), yticks=[])
        null.xaxis.set_major_locator(MultipleLocator(SLIGHT))
    for axes, label in zip(
        grid[:, 0], ("Eigenfeature 2", "Bootstrap Jaccard", "Gaussian draws"), strict=True
    ):
        axes.set_ylabel(label)
    return figure


def tones(validated: ValidatedTaxonomy) -> Figure:
    taxonomy = validated.taxonomy
    figure = new_figure(2.3, titled("Skin tone by type", taxonomy.group))
    grid = figure.subplots(1, len(taxonomy.parts), sharey=True, squeeze=False)[0]
    for axes, (part, types) in zip(grid, taxonomy.parts.items(), strict=True):
        labels = types.placement.face_labels
        numbers = np.unique(labels[labels != OUTLIER])
        shown = np.flatnonzero(labels != OUTLIER)[:: len(labels) // _MOST_DOTS + 1]
        axes.plot(
            labels[shown] + 1,
            validated.circumstances.tones[shown],
            "o",
            color=BLUE,
            alpha=0.5,
            markersize=2.5,
            mew=0,
        )
        axes.plot(
            numbers + 1,
            [validated.circumstances.tones[labels == label].mean() for label in numbers],
            "_",
            color=RED,
            ms=5,
        )
        axes.set(title=f"{part.capitalize()}s", xlabel="Type", xlim=(0.3, len(types.sizes) + 0.7))
        _whole_numbers(axes)
    grid[0].set_ylabel("Grey of the cheeks (0–255)")
    return figure


def dunn_curves(taxonomy: Taxonomy) -> Figure:
    figure = new_figure(2.7, titled("Choosing the number of clusters", taxonomy.group))
    grid = figure.subplots(2, len(taxonomy.parts), sharex=True, height_ratios=(3, 1), squeeze=False)
    for (curve, bars), (part, types) in zip(grid.T, taxonomy.parts.items(), strict=True):
        k, dunn, singles, chosen = vars(types.sweep).values()
        curve.plot(k, dunn, "o-", color=BLUE, markerfacecolor="white", markeredgewidth=0.7)
        curve.plot(k[singles <= MOST_SINGLES], dunn[singles <= MOST_SINGLES], "o", color=BLUE)
        curve.plot(
            k[chosen], dunn[chosen], "o", color=RED, markerfacecolor="none", markersize=9, clip_on=False
        )
        curve.set_title(f"{part.capitalize()}s: K = {k[chosen].item()}")
        bars.vlines(k, 0, singles, _PALE, linewidth=3)
        bars.set(xlabel="K", ylim=(0, max(3, singles.max())))
        _whole_numbers(bars)
        bars.yaxis.set_major_locator(MaxNLocator(2, integer=True))
    grid[0, 0].set_ylabel("Dunn’s index")
    grid[1, 0].set_ylabel("Single")
    return figure


def _cloud(axes: Axes, types: PartTypes) -> None:
    faces = np.flatnonzero(types.placement.typed)[:: types.labels.size // _MOST_DOTS + 1]
    labels = types.labels[faces].ravel()
    points, centres = (
        np.pad(each, [(0, 0), (0, 1)])[:, :2]
        for each in (types.placement.scores[faces].reshape(len(labels), -1), types.codebook.centres)
    )
    colours = colormaps["tab20"](np.r_[0:20:2, 1:20:2])[labels % 20]
    colours[labels == OUTLIER] = 0, 0, 0, 1
    axes.scatter(points[:, 0], points[:, 1], s=np.clip(1500 / len(labels), 1.5, 9), c=colours, linewidths=0)
    for number, centre in enumerate(centres[: len(types.sizes)], 1):
        axes.text(centre[0], centre[1], str(number), size=5.5, ha="center", va="center", in_layout=False)
    axes.set(xlabel="Eigenfeature 1", xticks=[], yticks=[])


def _jaccard_bars(axes: Axes, found: Stability) -> None:
    colours = [BLUE if index >= STABLE else _PALE for index in found.jaccard]
    axes.bar(np.arange(len(colours)) + 1, found.jaccard, color=colours)
    for mark in (DISSOLVED, STABLE):
        axes.axhline(mark, color=GREY, linewidth=0.6, linestyle=":")
    axes.set(xlabel="Type", xlim=(0.3, len(colours) + 0.7), ylim=(0, 1), yticks=[0, DISSOLVED, STABLE, 1])
    _whole_numbers(axes)


def _whole_numbers(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
