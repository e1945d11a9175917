"""Figures of a trait study. All but the comparison of features hold every group."""

import math
from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from featurex.analyses.traits.manuscript import learner_name
from featurex.report.groups import ALL
from featurex.report.small_multiples import Axis, Series
from featurex.report.style import BLUE, COLOURS, RED, is_for_phone, new_figure, short
from featurex.report.trait_panels import DOTS, ZERO, trait_panels

_BASELINE: dict[str, Any] = {
    "marker": "|",
    "linestyle": "",
    "color": "black",
    "markersize": 9,
    "markeredgewidth": 1.3,
    "zorder": 3,
}
_MARKERS = "os^Dv<>"
_MOST_ACROSS = 4


def correlations(winners: pd.DataFrame) -> Figure:
    """Draw the best regressors' correlations.

    `winners` has a row for each trait and group, and says whether there is `evidence` for it.
    """
    figure, cells = _forest(winners, "r", "Prediction")
    for axes, _, _ in cells:
        _r_axis(axes, winners)
    _legend(figure, "Out-of-sample r of the best regressor, and its 95% interval")
    return figure


def accuracies(winners: pd.DataFrame) -> Figure:
    figure, cells = _forest(winners, "accuracy", "Accuracy")
    for axes, rows, places in cells:
        axes.plot(rows.baseline, places, label="Baseline: always the larger class", **_BASELINE)
        axes.set_xlim(min(0.2, winners.ci_low.min()), 1)
    _legend(figure, "Accuracy of the best classifier, and its 95% interval")
    return figure


def _forest(
    winners: pd.DataFrame, measure: str, title: str
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame, np.ndarray]]]:
    """Draw a forest plot with a panel for each group or, if there are more groups than traits, for each trait.

    Gives each panel with its rows and their places.
    """
    down, apart = "trait", "group"
    if winners.group.nunique() > winners.trait.nunique():
        down, apart = apart, down
    names, count = list(dict.fromkeys(winners[down])), winners[apart].nunique()
    lines = math.ceil(count / (2 if is_for_phone() else _MOST_ACROSS))
    across = math.ceil(count / lines)
    figure = new_figure(0.7 + 0.4 * is_for_phone() + lines * (0.5 + 0.17 * len(names)), title)
    grid, cells = figure.add_gridspec(lines, across), []
    for number, (label, rows) in enumerate(winners.groupby(apart, sort=False)):
        axes, places = figure.add_subplot(grid[number]), rows[down].map(names.index).to_numpy()
        found = rows.evidence.to_numpy()
        for chosen, colour, words in (
            (~found, BLUE, "No evidence"),
            (found, RED, "Evidence, by the permutation test"),
        ):
            if chosen.any():
                axes.hlines(places[chosen], rows.ci_low[chosen], rows.ci_high[chosen], color=colour)
                axes.plot(
                    rows[measure][chosen], places[chosen], "o", color=colour, label=words, clip_on=False
                )
        _trait_axis(axes, names, labelled=number % across == 0)
        axes.locator_params("x", nbins=(3 if is_for_phone() else 10) // across + 1, steps=[1, 2, 2.5, 5, 10])
        axes.set_title(
            ""
            if label == ALL
            else short(str(label), (30 if is_for_phone() else 88) // across, winners[apart].unique())
        )
        cells.append((axes, rows, places))
    return figure, cells


def _legend(figure: Figure, title: str) -> None:
    """Add a legend that has each label of the panels once."""
    handles = {line.get_label(): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
    figure.legend(
        handles=list(handles.values()),
        loc="outside lower center",
        ncols=1 if is_for_phone() else 6,
        title=title,
    )


def feature_comparison(regressors: pd.DataFrame, classifiers: pd.DataFrame, title: str) -> Figure:
    """Draw the comparison of the feature sets.

    Each table holds the rows of the learners that win on most traits. One of the tables may be empty.
    """
    shown = {name: rows for name, rows in (("r", regressors), ("accuracy", classifiers)) if len(rows)}
    traits = list(dict.fromkeys([*regressors.trait, *classifiers.trait]))
    sets = list(dict.fromkeys([*classifiers.features, *regressors.features]))
    figure = new_figure(1.1 + 0.15 * (len(sets) // 5) + (0.13 + 0.035 * len(sets)) * len(traits), title)
    grid = figure.subplots(1, len(shown), squeeze=False)[0]
    for axes, (measure, best) in zip(grid, shown.items(), strict=True):
        for number, name in enumerate(sets):
            rows = best[best.features == name]
            places = rows.trait.map(traits.index) + 0.7 * ((number + 0.5) / len(sets) - 0.5)
            style = {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
            axes.hlines(places, rows.ci_low, rows.ci_high, color=style["color"], linewidth=0.6, alpha=0.6)
            axes.plot(rows[measure], places, linestyle="", label=name, **style)
        _trait_axis(axes, traits, labelled=axes is grid[0])
        if measure == "r":
            _r_axis(axes, best)
            axes.set_xlabel("Out-of-sample r")
        else:
            each = best.drop_duplicates("trait")
            axes.plot(each.baseline, each.trait.map(traits.index), label="Baseline", **_BASELINE)
            axes.set(xlabel="Accuracy", xlim=(min(0.2, best.ci_low.min()), 1))
    figure.legend(
        *grid[-1].get_legend_handles_labels(), loc="outside lower center", ncols=3 if is_for_phone() else 5
    )
    return figure


def accuracy_by_dimension(curves: pd.DataFrame, title: str) -> Figure:
    """Draw the accuracy at each number of dimensions. `curves` also has each row's `baseline`."""
    styles: dict[str, dict[str, Any]] = {
        learner: {"color": colour, "linewidth": 0.9, "label": learner_name(learner)}
        | ({"marker": "."} if curves.groupby("group").dimensions.nunique().min() == 1 else {})
        for learner, colour in zip(curves.learner.unique(), cycle(COLOURS))
    }
    styles["baseline"] = {"color": "black", "linestyle": "--", "linewidth": 0.7, "label": "Baseline"}

    def series(rows: pd.DataFrame) -> list[Series]:
        learners, sizes, scores = (rows[name].to_numpy() for name in ("learner", "dimensions", "score"))
        lines = [
            Series(each, sizes[learners == each], scores[learners == each])
            for each in dict.fromkeys(learners)
        ]
        return [*lines, Series("baseline", None, rows.baseline.iloc[0])]

    sizes = (curves.dimensions.min() - 0.5, curves.dimensions.max() + 0.5)
    scores = (min(curves.score.min(), 0.5) - 0.02, max(curves.score.max(), curves.baseline.max()) + 0.02)
    x, y = Axis("Number of dimensions", sizes, whole=True), Axis("Mean accuracy", scores, percent=True)
    return trait_panels(curves, series, styles, title, x, y)


def residuals(predictions: pd.DataFrame) -> Figure:
    def series(rows: pd.DataFrame) -> list[Series]:
        return [Series("zero", None, 0), Series("dots", rows.predicted, rows.value - rows.predicted)]

    x, y = Axis("Predicted, out of fold"), Axis("Observed − predicted")
    return trait_panels(predictions, series, {"zero": ZERO, "dots": DOTS}, "Residuals", x, y)


def _r_axis(axes: Axes, rows: pd.DataFrame) -> None:
    axes.axvline(0, color="black", linewidth=0.7)
    axes.set_xlim(min(-0.2, rows.ci_low.min() - 0.02), 1)
    axes.xaxis.set_major_formatter(ScalarFormatter())


def _trait_axis(axes: Axes, traits: Collection[str], labelled: bool = True) -> None:
    axes.set_yticks(
        range(len(traits) * labelled), [short(trait, among=traits) for trait in traits if labelled]
    )
    axes.hlines(
        range(len(traits)), 0, 1, "#ececec", linewidth=0.8, transform=axes.get_yaxis_transform(), zorder=0
    )
    axes.set_ylim(len(traits) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
