"""Compute the principal components of the mean ratings, with their loadings, the faces' scores and a figure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.stats.horn import parallel_analysis
from featurex.stats.pca import pca

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PREFIX = "rating_pc"
_FEWEST_TRAITS, _FEWEST_FACES, _SHUFFLES = 3, 10, 200
_MOST_DRAWN_TRAITS, _MOST_DRAWN_COMPONENTS, _MOST_IN_SCREE = 50, 5, 12


@dataclass(frozen=True)
class Components:
    loadings: pd.DataFrame  # traits by components: the correlation of each trait with each score
    scores: pd.DataFrame  # faces by components, with a mean of 0 and an SD of 1
    shares: np.ndarray  # of the variance, for all components and not only those that are kept
    noise: np.ndarray  # the shares that nine in ten shuffles of the traits stay under
    above_noise: int

    def table(self) -> pd.DataFrame:
        """List the loadings, with one row for each component and trait."""
        rows = [
            (name, trait, loading, self.shares[place], place < self.above_noise)
            for place, (name, own) in enumerate(self.loadings.items())
            for trait, loading in own.items()
        ]
        return pd.DataFrame(rows, columns=["component", "trait", "loading", "variance_share", "above_noise"])

    def sentences(self) -> list[str]:
        found = []
        for place, (name, own) in enumerate(self.loadings.items()):
            strongest = own[own.abs().sort_values(ascending=False).index[:3]]
            loadings = listing(f"{trait} ({loading:+.2f})" for trait, loading in strongest.items())
            doubt = "" if place < self.above_noise else " Unrelated traits could give a component as large."
            found.append(
                f"{name} holds {self.shares[place]:.0%} of the traits' variance, and loads most on {loadings}.{doubt}"
            )
        if lacking := int(self.scores.iloc[:, 0].isna().sum()):
            found.append(f"The components leave out {counted(lacking, 'face')} with no rating on some trait.")
        return found


def principal_components(means: pd.DataFrame, count: int | None) -> Components | None:
    """Analyse the correlations of (faces, traits) means. With no `count`, return None if the data are too few."""
    whole = means.dropna()
    whole = whole.loc[:, whole.std() > 0]
    if count == 0 or (count is None and (whole.shape[1] < _FEWEST_TRAITS or len(whole) < _FEWEST_FACES)):
        return None
    if count and count > min(whole.shape[1], len(whole) - 1):
        raise InputError(
            f"`components` cannot be {count}, since {counted(len(whole), 'face')} have ratings of all "
            f"{counted(means.shape[1], 'trait')}. Give a smaller number."
        )
    rows = ((whole - whole.mean()) / whole.std()).to_numpy()
    found = pca(rows)
    horn = parallel_analysis(rows, _SHUFFLES, np.random.default_rng(0), found.variances)
    kept = min(count or max(horn.retained(), 2), len(found.variances))
    axes, spreads = found.axes[:kept], np.sqrt(found.variances[:kept])
    # The trait that goes most with a component sets its direction.
    axes = axes * np.sign(axes[np.arange(kept), abs(axes).argmax(axis=1)])[:, None]
    names = [f"{PREFIX}{number}" for number in range(1, kept + 1)]
    return Components(
        pd.DataFrame(axes.T * spreads, whole.columns, names),
        pd.DataFrame(rows @ axes.T / spreads, whole.index, names).reindex(means.index),
        found.variances / found.total_variance,
        np.quantile(horn.null, 0.9, axis=0) / found.total_variance,
        horn.retained(),
    )


def figure_files(components: Components) -> dict[str, bytes]:
    """Draw the figure, and return its files by suffix."""
    from featurex.report.charts import chart_files
    from featurex.report.style import styled

    with styled():
        return chart_files(_figure(components))


def _figure(components: Components) -> "Figure":
    from featurex.report.style import BLUE, GREY, RED, new_figure, short

    loadings = components.loadings.iloc[:, :_MOST_DRAWN_COMPONENTS]
    strongest = loadings.abs().max(axis=1).nlargest(_MOST_DRAWN_TRAITS).index
    loadings = loadings.loc[strongest].sort_values(loadings.columns[0])
    height = max(0.14 * len(loadings), 0.8) + 0.6
    figure = new_figure(height + 1.9, "Principal components of the mean ratings")
    grid = figure.add_gridspec(2, 1, height_ratios=[height, 1.4])
    panels = grid[0].subgridspec(1, loadings.shape[1]).subplots(sharey=True, squeeze=False)[0]
    for panel, (name, own), share in zip(panels, loadings.items(), components.shares, strict=False):
        panel.barh(range(len(own)), own, 0.7, color=np.where(own > 0, BLUE, RED))
        panel.axvline(0, color=GREY, linewidth=0.6)
        panel.set(
            xlim=(-1.05, 1.05),
            ylim=(-0.7, len(own) - 0.3),
            xticks=[-1, 0, 1],
            xlabel="Loading",
            title=f"{name} ({share:.0%})",
        )
    panels[0].set_yticks(range(len(loadings)), [short(str(trait)) for trait in loadings.index])
    scree = figure.add_subplot(grid[1])
    numbers = np.arange(min(len(components.shares), _MOST_IN_SCREE)) + 1
    scree.plot(numbers, 100 * components.shares[numbers - 1], "o-", color=BLUE, label="These ratings")
    scree.plot(
        numbers,
        100 * components.noise[numbers - 1],
        "--",
        color=GREY,
        label="Shuffled traits (90th percentile)",
    )
    scree.set(xticks=numbers, xlabel="Component", ylabel="Variance (%)", ylim=(0, None))
    scree.legend()
    return figure
