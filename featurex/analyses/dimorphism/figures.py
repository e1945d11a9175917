"""Figures of one group's dimorphism. `levels` names the negative and the positive sex."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from featurex.analyses.dimorphism.scoring import INCLUDED, POOLED, REMOVED, Scores
from featurex.report.artists import Artist
from featurex.report.formatting import fixed, p_is
from featurex.report.plates import Panel, Scale, for_six_columns, plate
from featurex.report.style import BLUE, COLOURS, GREY, RED, new_figure, short

Levels = tuple[str, str]
METHOD_NAMES = {"regression": "Regression", "cva": "CVA"}
_ALLOMETRIES = {INCLUDED: "", REMOVED: ", height removed", POOLED: ", pooled removal"}
_LINES = {INCLUDED: "-", REMOVED: "--", POOLED: ":"}
_SEXES, _METHODS = (BLUE, RED), {"regression": COLOURS[4], "cva": COLOURS[2]}
_DOTS: dict[str, Any] = {
    "marker": "o",
    "linestyle": "",
    "markersize": 2.6,
    "markeredgewidth": 0,
    "alpha": 0.7,
}


def score_name(method: str, allometry: str) -> str:
    return METHOD_NAMES[method] + _ALLOMETRIES[allometry]


def separation(
    scores: Scores, positive: np.ndarray, levels: Levels, roc: pd.DataFrame, summary: pd.DataFrame, title: str
) -> Figure:
    figure = new_figure(3.4, title)
    spread, curves = figure.subplots(1, 2, width_ratios=(1.35, 1))
    for place, values in enumerate(scores.values()):
        for side, colour in enumerate(_SEXES):
            own, at = values[(positive == side) & ~np.isnan(values)], place + 0.4 * side - 0.2
            (body,) = spread.violinplot([own], [at], widths=0.38, showextrema=False)["bodies"]
            body.set(facecolor=colour, alpha=0.55, label=None if place else short(levels[side], among=levels))
            spread.boxplot(
                own,
                positions=[at],
                widths=0.07,
                showcaps=False,
                manage_ticks=False,
                medianprops={"color": "black"},
                flierprops={"markersize": 1.5},
            )
    spread.axhline(0, color=GREY, linewidth=0.7, zorder=0)
    spread.set_xticks(range(len(scores)), [score_name(*key).replace(" ", "\n") for key in scores])
    spread.set_ylabel("Score (z)")
    spread.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0)
    for row in summary.itertuples():
        line = roc[(roc.method == row.method) & (roc.allometry == row.allometry)]
        label = f"{score_name(row.method, row.allometry)} (AUC {fixed(row.auc)})"
        curves.plot(
            line.false_positive,
            line.true_positive,
            _LINES[row.allometry],
            color=_METHODS[row.method],
            label=label,
            clip_on=False,
        )
    curves.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.7, zorder=0)
    curves.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1), aspect=1)
    figure.legend(
        *curves.get_legend_handles_labels(), loc="outside lower center", ncols=len(scores) // 2, fontsize=6.5
    )
    return figure


def against_height(
    scores: Scores,
    positive: np.ndarray,
    levels: Levels,
    height: np.ndarray,
    tests: pd.DataFrame,
    name: str,
    title: str,
) -> Figure:
    figure = new_figure(4.2, title)
    axes = figure.subplots(2, len(scores) // 2, sharex=True, sharey=True).T.ravel()
    for each, row in zip(axes, tests.itertuples(), strict=True):
        values = scores[row.method, row.allometry]
        known = ~np.isnan(values + height)
        _by_sex(each, height[known], values[known], positive[known], levels)
        for side, colour in enumerate(_SEXES):
            x, y = (array[known & (positive == side)] for array in (height, values))
            ends = np.array([x.min(), x.max()])
            each.plot(ends, y.mean() + row.slope * (ends - x.mean()), color=colour, linewidth=1.4)
        each.set_title(
            f"{score_name(row.method, row.allometry)}\npartial r = {fixed(row.partial_r)}, {p_is(row.p)}",
            size=7,
        )
        each.set(xlabel=short(name), ylabel="Score (z)")
        each.label_outer()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, markerscale=2)
    return figure


def agreement(
    scores: Scores, positive: np.ndarray, levels: Levels, curve: pd.DataFrame, title: str
) -> Figure:
    """Plot the two scores against each other, and plot the angle of the sex axis against the sample size."""
    figure = new_figure(3, title)
    both, settling = figure.subplots(1, 2)
    both.axhline(0, color=GREY, linewidth=0.7)
    both.axvline(0, color=GREY, linewidth=0.7)
    _by_sex(both, scores["regression", INCLUDED], scores["cva", INCLUDED], positive, levels)
    both.set(xlabel="Regression score (z)", ylabel="CVA score (z)")
    both.legend(loc="upper left", markerscale=2, handletextpad=0)
    settling.set_visible(bool(len(curve)))
    if len(curve):
        settling.fill_between(curve.subjects, curve.low, curve.high, alpha=0.2, linewidth=0)
        settling.plot(curve.subjects, curve.angle, ".-")
        settling.set(
            xlabel="Subjects, in matched pairs",
            ylabel="Angle to the axis of all pairs (°)",
            ylim=(0, None),
            xlim=(0, None),
        )
    return figure


def angles(summary: pd.DataFrame, title: str) -> Figure:
    """Draw each score's effect on shape as an arrow, at its angle to the axis between the sexes."""
    figure = new_figure(2.8, title)
    kinds, widest = summary.groupby("allometry", sort=False), 90 if summary.angle.max() <= 90 else 180
    grid = figure.subplots(1, len(kinds), squeeze=False, subplot_kw={"projection": "polar"})[0]
    for axes, (allometry, rows) in zip(grid, kinds, strict=True):
        axes.set(
            thetamin=0, thetamax=widest, ylim=(0, 1), yticks=[], xticks=np.radians(np.linspace(0, widest, 7))
        )
        axes.grid(color="#dddddd", linewidth=0.5)
        axes.spines["polar"].set_color("#bbbbbb")
        arrows = [("Axis between the sexes", 0, "black")]
        arrows += [
            (f"{METHOD_NAMES[row.method]}: {fixed(row.angle, 1)}°", row.angle, _METHODS[row.method])
            for row in rows.itertuples()
        ]
        for label, degrees, colour in arrows:
            style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.4, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (np.radians(degrees), 1), (0, 0), arrowprops=style, annotation_clip=False)
            axes.plot([], [], color=colour, label=label)
        name = "With allometry" if allometry == INCLUDED else _ALLOMETRIES[allometry][2:].capitalize()
        axes.legend(
            title=name,
            loc="upper center",
            bbox_to_anchor=(0.5, -0.04),
            title_fontproperties={"weight": "bold"},
        )
    return figure


def pc_bars(pcs: pd.DataFrame, variance_counts: Mapping[float, int], title: str) -> Figure:
    """Draw the components' correlations, with a line after the components that hold each share of the variance."""
    # A line far beyond the last bar would squeeze the bars. The caption still gives its place.
    lines = {share: count for share, count in variance_counts.items() if count <= 4 * pcs.pc.max()}
    kinds, variables = (list(dict.fromkeys(pcs[name])) for name in ("allometry", "variable"))
    figure = new_figure(0.8 + 1.6 * len(kinds), title)
    grid = figure.subplots(len(kinds), len(variables), sharex=True, sharey=True, squeeze=False)
    for each, ((allometry, variable), rows) in zip(
        grid.flat, pcs.groupby(["allometry", "variable"], sort=False), strict=True
    ):
        each.bar(rows.pc, abs(rows.r), color=np.where(rows.evidence, COLOURS[2], "#bbbbbb"))
        for row, (share, count) in enumerate(lines.items()):
            each.axvline(count + 0.5, color=GREY, linewidth=0.6, linestyle="--", zorder=0)
            each.text(
                count + 0.5, 0.99 - 0.08 * row, f"{share:.0%}", ha="right", va="top", size=5.5, color=GREY
            )
        name = "Sex" if variable == "sex" else f"{METHOD_NAMES[variable]} score, given sex"
        each.set(
            title=name + _ALLOMETRIES[allometry].replace(" ", "\n", 1),
            ylim=(0, 1),
            xlim=(0.3, max([pcs.pc.max(), *lines.values()]) + 0.9),
        )
        each.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    figure.supxlabel("Principal component")
    figure.supylabel("Absolute correlation")
    return figure


def segment_maps(artist: Artist, segments: np.ndarray, r2: np.ndarray, title: str) -> bytes:
    numbers = np.arange(len(r2)) + 1
    colours = ListedColormap(colormaps["Paired"]([1, 7, 3, 5, 9, 11, 0, 6, 2, 4, 8, 10][: len(r2)]))
    key = Scale(ScalarMappable(Normalize(0.5, len(r2) + 0.5), colours), "Segment", numbers.tolist())
    scale = Scale.of([100 * r2], "Variance explained (%)")
    views = artist.views if len(artist.views) > 1 else [""]
    artist = for_six_columns(artist) if len(views) > 1 else artist
    panels = [
        Panel(name, views, [[artist.painted(each[segments], view) for view in artist.views]])
        for name, each in (("Segments", key(numbers)), ("R² of sex", scale(100 * r2)))
    ]
    return plate(panels, title, 2, [key, scale])


def _by_sex(axes: Axes, x: np.ndarray, y: np.ndarray, positive: np.ndarray, levels: Levels) -> None:
    for side, colour in enumerate(_SEXES):
        axes.plot(
            x[positive == side],
            y[positive == side],
            color=colour,
            label=short(levels[side], among=levels),
            **_DOTS,
        )
