"""The scatter of scores, the deformation grids and the maps of asymmetry."""

from collections.abc import Mapping

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from featurex.analyses.morphospace.analysis import END
from featurex.report.artists import Artist
from featurex.report.formatting import percent
from featurex.report.groups import ALL
from featurex.report.plates import Panel, Scale, for_six_columns, plate
from featurex.report.style import BLUE, COLOURS, GREY, new_figure, short
from featurex.shape.splines import warped

_MARKERS = "os^Dv<>PX"
_ELLIPSE = 2.448  # the standard deviations that hold 95% of a normal distribution in a plane
_CELLS, _STEPS_IN_A_CELL, _MOST_DOTS = 14, 3, 3000


def axis_name(axis: int, shares: np.ndarray) -> str:
    return f"PC{axis + 1} ({percent(shares[axis])}%)"


def scatter(scores: np.ndarray, shares: np.ndarray, groups: Mapping[str, np.ndarray]) -> Figure:
    """The first of (n, 2 or 3) scores against each other one, at equal scales."""
    figure = new_figure(3.3 + 0.16 * (len(groups) // 6), "The space of shapes")
    ungrouped = np.delete(scores, np.concatenate(list(groups.values())), axis=0)
    for other, axes in enumerate(figure.subplots(1, scores.shape[1] - 1, squeeze=False)[0], 1):
        for number, (label, rows) in enumerate(groups.items()):
            points, colour = scores[rows][:, [0, other]], COLOURS[number % len(COLOURS)]
            marker = _MARKERS[(number + number // 18) % len(_MARKERS)]
            axes.plot(
                *points.T, marker, color=colour, ms=2.6, mew=0, alpha=0.6, label=short(label, 20, groups)
            )
            if label != ALL and len(points) > 2:
                variances, turn = np.linalg.eigh(np.cov(points.T))
                width, height = 2 * _ELLIPSE * np.sqrt(abs(variances))
                angle, centre = np.degrees(np.arctan2(turn[1, 0], turn[0, 0])), points.mean(axis=0)
                axes.add_patch(Ellipse(centre, width, height, angle=angle, fill=False, color=colour, lw=0.7))
                axes.plot(*centre, marker, color=colour, ms=6, mec="black", mew=0.7, zorder=3)
        if len(ungrouped):
            axes.plot(*ungrouped[:, [0, other]].T, "x", color=GREY, ms=2.6, mew=0.5, alpha=0.6, zorder=1)
        axes.set(xlabel=axis_name(0, shares), ylabel=axis_name(other, shares))
        axes.set_aspect("equal", "datalim")
        axes.locator_params(nbins=5)
    if ALL not in groups:
        lines = [line for line in axes.lines if line.get_alpha()]
        labels = [short(label, 20, groups) for label in groups] + ["No group"] * bool(len(ungrouped))
        figure.legend(lines, labels, loc="outside lower center", ncols=6, markerscale=2, handletextpad=0)
    return figure


def grids(mean: np.ndarray, ends: Mapping[str, np.ndarray], links: np.ndarray | None) -> Figure:
    """A square grid on the upright mean, as it bends to each end of each axis. In 3D, on two planes through it."""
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
    """Each is (steps, dims), in a plane through the shape's centroid."""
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
    """From each point's mean departure from symmetry, and the usual length of a subject's from that."""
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
