"""Charts of the signatures of all groups."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from featurex.report.formatting import fixed
from featurex.report.groups import tagged
from featurex.report.small_multiples import Axis, Series
from featurex.report.style import BLUE, GREY, RED, is_for_phone, new_figure, short
from featurex.report.trait_panels import DOTS, ZERO, trait_panels


def r2_curves(signatures: pd.DataFrame) -> Figure:
    """Draw R² against the number of components. Each row of the table has a `curve`."""

    def series(rows: pd.DataFrame) -> list[Series]:
        (r2,) = rows.curve
        best = [Series("best", r2.argmax() + 1, r2.max())] if r2.max() > 0 else []
        return [Series("zero", None, 0), Series("curve", np.arange(len(r2)) + 1, r2), *best]

    styles: dict[str, dict[str, Any]] = {
        "zero": ZERO,
        "curve": {"color": BLUE, "marker": ".", "markersize": 2.5},
        "best": {"color": RED, "marker": "o", "markersize": 4.5},
    }
    x, y = Axis("PLS components", whole=True), Axis("Cross-validated R²")
    return trait_panels(signatures, series, styles, "Number of components", x, y)


def predictions(signatures: pd.DataFrame) -> Figure:
    """Draw predicted against observed values. Each row of the table has `observed` and `predicted` arrays."""

    def series(rows: pd.DataFrame) -> list[Series]:
        return [Series("dots", rows.observed.iloc[0], rows.predicted.iloc[0])]

    return trait_panels(
        signatures, series, {"dots": DOTS}, "Predictions", Axis("Observed"), Axis("Predicted")
    )


def accuracies(summary: pd.DataFrame) -> Figure:
    """Draw each trait's correlation of predicted with observed values, with the cross-check beside it."""
    figure = new_figure(1.3 + 0.3 * is_for_phone() + 0.22 * len(summary), "Prediction from shape")
    axes, places = figure.subplots(), np.arange(len(summary))
    r, found = summary.r.where(summary.components > 0, 0), summary.evidence.to_numpy()
    for chosen, colour, label in ((~found, GREY, "PLS, no evidence"), (found, RED, "PLS, with evidence")):
        if chosen.any():
            axes.barh(places[chosen], r[chosen], 0.6, color=colour, label=label)
    axes.plot(
        summary.pca_r,
        places,
        "o",
        color="black",
        markerfacecolor="white",
        label="Cross-check, with no verdict",
    )
    axes.axvline(0, color="black", linewidth=0.7)
    axes.set_xlim(min(r.min(), summary.pca_r.min(), 0) - 0.05, 1)
    axes.set_yticks(
        places,
        [
            tagged(short(row.trait, 24, summary.trait), short(row.group, 16, summary.group))
            for row in summary.itertuples()
        ],
    )
    axes.set_ylim(len(summary) - 0.4, -0.6)
    axes.set_xlabel("Out-of-sample r")
    figure.legend(loc="outside lower center", ncols=1 if is_for_phone() else 3)
    return figure


def pc_correlations(pcs: pd.DataFrame) -> Figure:
    """Draw the principal components' correlations, with a row for each trait and group.

    A small group may have fewer components.
    """
    rows, pairs = pd.factorize(pd.MultiIndex.from_frame(pcs[["trait", "group"]]))
    traits = [tagged(short(trait, 24, pcs.trait), short(group, 16, pcs.group)) for trait, group in pairs]
    count = pcs.pc.max()
    partial, r = "partial_r" in pcs, np.full((len(traits), count), np.nan)
    r[rows, pcs.pc - 1] = pcs["partial_r" if partial else "r"]
    figure = new_figure(1.35 + 0.22 * len(traits), "Principal components")
    axes = figure.subplots()
    top = max(np.nanmax(abs(r)), 0.3)
    image = axes.imshow(r, cmap="RdBu_r", vmin=-top, vmax=top, aspect="auto")
    for row, column in zip(rows[pcs.evidence], pcs.pc[pcs.evidence] - 1, strict=True):
        colour = "white" if abs(r[row, column]) > 0.6 * top else "black"
        label = "•" if is_for_phone() else fixed(r[row, column]).replace("0.", ".")
        axes.text(column, row, label, ha="center", va="center", size=6.5, color=colour)
    ticks = np.arange(0, count, 3 if is_for_phone() else 1)
    axes.set_xticks(ticks, map(str, ticks + 1))
    axes.set_yticks(range(len(traits)), traits)
    axes.set_xlabel("Principal component")
    axes.spines[:].set_visible(False)
    figure.colorbar(
        image, location="bottom", shrink=0.35, aspect=30, fraction=0.5, label="Partial r" if partial else "r"
    )
    return figure
