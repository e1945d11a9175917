"""The scatter of scores, the deformation grids and the maps of asymmetry."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from featurex.analyses.morphospace.allometry import Allometry
from featurex.analyses.morphospace.analysis import END
from featurex.report.artists import Artist
from featurex.report.formatting import percent
from featurex.report.groups import ALL
from featurex.report.plates import Panel, Scale, for_six_columns, plate
from featurex.report.style import BLUE, GREY, group_style, new_figure, short
from featurex.shape.splines import warped

_ELLIPSE = 2.448  # the standard deviations that hold 95% of a normal distribution in a plane
_CELLS, _STEPS_IN_A_CELL, _MOST_DOTS = 14, 3, 3000


def axis_name(axis: int, shares: np.ndarray, kind: str = "PC") -> str:
    return f"{kind}{axis + 1} ({percent(shares[axis])}%)"


def scatter(
    scores: np.ndarray,
    names: Sequence[str],
    groups: Mapping[str, np.ndarray],
    title: str,
    labels: Sequence[str] = (),
) -> Figure:
    """Plot the first of (n, 2 or 3) scores against each other one, at equal scales.

    `labels` lists all the study's groups, so that a group looks the same in every figure.
    """
    figure = new_figure(3.3 + 0.16 * (len(groups) // 6), title)
    ungrouped = np.delete(scores, np.concatenate(list(groups.values())), axis=0)
    for other, axes in enumerate(figure.subplots(1, scores.shape[1] - 1, squeeze=False)[0], 1):
        for label, (colour, marker) in _styles(groups, labels).items():
            points = scores[groups[label]][:, [0, other]]
            axes.plot(*points.T, marker, color=colour, ms=2.8, mew=0, alpha=0.6)
            if label != ALL and len(points) > 2:
                variances, turn = np.linalg.eigh(np.cov(points.T))
                width, height = 2 * _ELLIPSE * np.sqrt(abs(variances))
                angle, centre = np.degrees(np.arctan2(turn[1, 0], turn[0, 0])), points.mean(axis=0)
                axes.add_patch(Ellipse(centre, width, height, angle=angle, fill=False, color=colour, lw=0.7))
                axes.plot(*centre, marker, color=colour, ms=7.5, mec="white", mew=0.7, zorder=3)
        if len(ungrouped):
            axes.plot(*ungrouped[:, [0, other]].T, "x", color=GREY, ms=2.6, mew=0.5, alpha=0.6, zorder=1)
        axes.set(xlabel=names[0], ylabel=names[other])
        axes.set_aspect("equal", "datalim")
        axes.locator_params(nbins=5)
    _legend(figure, _styles(groups, labels), bool(len(ungrouped)))
    return figure


def histograms(
    scores: np.ndarray, name: str, groups: Mapping[str, np.ndarray], title: str, labels: Sequence[str]
) -> Figure:
    """Draw each group's distribution of one score."""
    figure = new_figure(2.6, title)
    axes, edges = figure.subplots(), np.histogram_bin_edges(scores, "sqrt").tolist()
    for label, (colour, _) in _styles(groups, labels).items():
        axes.hist(scores[groups[label]], edges, color=colour, alpha=0.55)
    axes.set(xlabel=name, ylabel="Subjects")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure, _styles(groups, labels))
    return figure


def allometry(found: Allometry, unit: str, labels: Sequence[str]) -> Figure:
    """Plot the held-out regression scores against size, with a line for each group."""
    figure = new_figure(3.5 + 0.16 * (len(found.groups) // 6), "Allometry")
    axes, styles = figure.subplots(), _styles(found.groups, labels)
    logs, scores = np.log(found.table.centroid_size.to_numpy()), found.table.held_out_score.to_numpy()
    for label, (colour, marker) in styles.items():
        x, y = logs[found.groups[label]], scores[found.groups[label]]
        axes.plot(x, y, marker, color=colour, ms=3, mew=0, alpha=0.6)
        if len(x) > 2 and np.ptp(x) > 1e-9:
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, np.polynomial.Polynomial.fit(x, y, 1)(ends), color=colour)
    axes.set(xlabel=f"Log centroid size ({unit})", ylabel="Regression score of shape")
    _legend(figure, styles)
    return figure


def _styles(groups: Mapping[str, np.ndarray], labels: Sequence[str]) -> dict[str, tuple[str, str]]:
    return {label: group_style(number) for number, label in enumerate(labels or groups) if label in groups}


def _legend(figure: Figure, styles: Mapping[str, tuple[str, str]], has_ungrouped: bool = False) -> None:
    if ALL in styles:
        return
    entries = [(short(label, 20, styles), *style) for label, style in styles.items()]
    entries += [("No group", GREY, "x")] * has_ungrouped
    handles = [
        Line2D([], [], ls="", color=colour, marker=marker, ms=5, mew=0.6) for _, colour, marker in entries
    ]
    names, columns = [name for name, _, _ in entries], math.ceil(len(entries) / math.ceil(len(entries) / 6))
    figure.legend(handles, names, loc="outside lower center", ncols=columns, handletextpad=0)


def grids(mean: np.ndarray, ends: Mapping[str, np.ndarray], links: np.ndarray | None) -> Figure:
    """Draw how a square grid on the mean shape bends towards each end of each axis. 3D shapes get two views."""
    planes = {"": [0, 1]} if mean.shape[1] == 2 else {", front": [0, 1], ", side": [2, 1]}
    figure = new_figure(0.6 + 1.7 * len(planes), "Deformation grids")
    figure.set_layout_engine("none")
    layout = {
        "left": 0.01,
        "right": 0.99,
        "bottom": 0.01,
        "top": 1 - 0.6 / figure.get_figheight(),
        "wspace": 0.03,
    }
    grid = figure.subplots(len(planes), 2 * len(ends), squeeze=False, gridspec_kw=layout)
    dots = slice(None, None, 1 + len(mean) // _MOST_DOTS)
    for row, (view, plane) in zip(grid, planes.items(), strict=True):
        lines = _grid_lines(mean, plane)
        flat, breaks = np.concatenate(lines), np.cumsum([len(line) for line in lines])[:-1]
        reach = 0.6 * np.ptp(flat, axis=0)[plane]
        low, high = flat.mean(axis=0)[plane] + np.multiply.outer([-1, 1], reach)
        all_moves = np.hsplit(warped(flat, mean, np.hstack(list(ends.values()))), len(ends))
        for pair, (name, change), moves in zip(row.reshape(-1, 2), ends.items(), all_moves, strict=True):
            for axes, sign in zip(pair, (-1, 1), strict=True):
                shape, bent = (mean + sign * change)[:, plane], (flat + sign * moves)[:, plane]
                axes.add_collection(
                    LineCollection(np.split(bent, breaks), color=GREY, lw=0.35, clip_on=False)
                )
                if links is not None:
                    axes.add_collection(LineCollection(list(shape[links]), color=BLUE, lw=0.8))
                axes.plot(*shape[dots].T, "o", color=BLUE, ms=np.clip(17 / len(mean) ** 0.5, 0.6, 2), mew=0)
                axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=1, xticks=[], yticks=[])
                axes.set_title(f"{name}\n{'−+'[sign > 0]}{END} SD{view}", size=7)
                axes.set_axis_off()
    return figure


def _grid_lines(shape: np.ndarray, plane: list[int]) -> list[np.ndarray]:
    """Return the lines of a grid in a plane through the shape's centroid. Each line is (steps, dims)."""
    spans = np.ptp(shape, axis=0)
    cell, middle = spans.max() / _CELLS, shape.mean(axis=0)
    middle[plane] = (shape.min(axis=0) + spans / 2)[plane]
    counts, lines = np.ceil(spans / cell).astype(int) + 1, []
    for along, across in (plane, plane[::-1]):
        steps = np.linspace(-0.5, 0.5, counts[along] * _STEPS_IN_A_CELL + 1) * counts[along] * cell
        for offset in (np.arange(counts[across] + 1) - counts[across] / 2) * cell:
            line = np.tile(middle, (len(steps), 1))
            line[:, along] += steps
            line[:, across] += offset
            lines.append(line)
    return lines


def asymmetry_maps(artist: Artist, directional: np.ndarray, fluctuating: np.ndarray) -> bytes:
    """Draw the maps of directional and of fluctuating asymmetry."""
    views = artist.views[:2]
    artist = for_six_columns(artist) if len(views) > 1 else artist
    as_change = np.outer(fluctuating, np.eye(directional.shape[1])[0])
    panels, scales = [], []
    for name, change, pins in (
        ("Directional", directional, directional),
        ("Fluctuating", as_change, 0 * as_change),
    ):
        lengths = artist.lengths(change)
        scales.append(scale := Scale.of([lengths], f"{name} ({artist.unit})"))
        pictures = [artist.painted(scale(lengths), view, pins) for view in views]
        panels.append(Panel(name, views if len(views) > 1 else [""], [pictures]))
    return plate(panels, "Asymmetry", 2, scales)
