"""Charts of one group's correlations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from featurex.report.formatting import fixed
from featurex.report.style import BLUE, RED, is_for_phone, new_figure, panels, short


def intervals(rows: pd.DataFrame, measure: str, title: str) -> Figure:
    figure = new_figure(1.2 + (0.3 if is_for_phone() else 0.19) * len(rows), title)
    axes, places, found = figure.subplots(), np.arange(len(rows)), rows.evidence.to_numpy()
    for chosen, colour, label in ((~found, BLUE, "No evidence"), (found, RED, "Evidence")):
        if chosen.any():
            axes.hlines(places[chosen], rows.ci_low[chosen], rows.ci_high[chosen], color=colour)
            axes.plot(rows.r[chosen], places[chosen], "o", color=colour, label=label, clip_on=False)
    axes.axvline(0, color="black", linewidth=0.7)
    gap = "\n" if is_for_phone() else " "
    axes.set_yticks(
        places,
        [
            f"{short(row.trait, among=rows.trait)}{gap}with {short(row.variable, among=rows.variable)}"
            for row in rows.itertuples()
        ],
    )
    axes.set(xlabel=f"{measure} and 95% interval", xlim=(-1, 1), ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="y", color="#ececec")
    axes.set_axisbelow(True)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def scatters(rows: pd.DataFrame, values: Sequence[np.ndarray], title: str) -> Figure:
    """Draw a scatter plot for each row. `values` holds each row's (subjects, 2) trait and variable."""
    figure, axes = panels(len(rows), title, 4, 1.7)
    for each, row, (trait, variable) in zip(axes, rows.itertuples(), map(np.transpose, values), strict=True):
        each.plot(variable, trait, "o", markersize=2.4, markeredgewidth=0, alpha=0.7)
        ends = np.array([variable.min(), variable.max()])
        line = trait.mean() + row.r * trait.std() / variable.std() * (ends - variable.mean())
        each.plot(ends, line, color=RED if row.evidence else "black", linewidth=0.9)
        each.set(
            title=f"r = {fixed(row.r)}",
            xlabel=short(row.variable, 24, rows.variable),
            ylabel=short(row.trait, 24, rows.trait),
        )
        each.xaxis.set_label_coords(0.5, -0.2)
        each.yaxis.set_label_coords(-0.22, 0.5)
        each.locator_params(nbins=4, steps=[1, 2, 4, 5, 10])
    return figure
