"""A grid of small plots, drawn directly on the figure because Matplotlib's axes take 30 ms each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from featurex.report.formatting import fixed
from featurex.report.style import WIDTH, short

# In inches.
_LINE, _DIGIT, _TICK, _GAP = 0.125, 0.068, 0.045, 0.035
_TITLE, _AXIS_LABEL, _LEGEND = 0.28, 0.22, 0.22
_FRAME: dict[str, Any] = {"color": "black", "linewidth": 0.6}


@dataclass(frozen=True)
class Series:
    """A series of points in one of the figure's styles. Without `x`, it is a horizontal line across the plot."""

    style: str
    x: ArrayLike | None
    y: ArrayLike


@dataclass(frozen=True)
class Axis:
    """An axis of the plots. With `limits`, all plots share the limits, and only the outer plots have ticks."""

    label: str
    limits: tuple[float, float] | None = None
    whole: bool = False
    percent: bool = False

    def scale(self, values: Sequence[ArrayLike | None], most_ticks: int) -> "_Scale":
        locator = MaxNLocator(most_ticks, integer=self.whole, steps=[1, 2, 5, 10])
        low, high = self.limits or _span(np.hstack([each for each in values if each is not None]))
        ticks = np.asarray(locator.tick_values(low, high))
        shown = ticks * (100 if self.percent else 1)
        decimals = max(0, -math.floor(math.log10(shown[1] - shown[0]) + 0.01))
        labels = {
            tick: fixed(value, decimals) + "%" * self.percent
            for tick, value in zip(ticks, shown, strict=True)
            if low <= tick <= high
        }
        return _Scale(low, high, labels)


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    labels: dict[float, str]

    def share(self, values: ArrayLike) -> np.ndarray:
        return (np.asarray(values, float) - self.low) / (self.high - self.low)


def _span(values: np.ndarray) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    size = max(abs(low), abs(high))
    margin = 0.06 * (high - low if high - low > 1e-4 * size else size or 1)
    return low - margin, high + margin


def small_multiples(
    plots: Sequence[tuple[str, Sequence[Series]]],
    styles: Mapping[str, Mapping[str, Any]],
    title: str,
    x: Axis,
    y: Axis,
    across: int,
) -> Figure:
    """Draw a grid of small plots.

    Each plot has a name of one or two lines. `styles` holds arguments of `Line2D`, and the styles with a label
    appear in the legend.
    """
    across = min(across, len(plots))
    down, most_ticks = math.ceil(len(plots) / across), 3 if across > 2 else 6
    x_scales = [x.scale([each.x for each in series], most_ticks) for _, series in plots]
    y_scales = [y.scale([each.y for each in series], most_ticks + 1) for _, series in plots]
    legend = [Line2D([], [], **style) for style in styles.values() if "label" in style]

    beside = (
        _DIGIT * max(len(label) for each in y_scales for label in ["", *each.labels.values()]) + _TICK + _GAP
    )
    under, above = _TICK + _GAP + _LINE, _LINE * max(name.count("\n") + 1 for name, _ in plots) + 2 * _GAP
    gap_x, gap_y = 0.14 + beside * (not y.limits), above + _GAP + under * (not x.limits)
    left, bottom = _AXIS_LABEL + beside + _GAP, _LEGEND * bool(legend) + _AXIS_LABEL + under
    wide, tall = (WIDTH - left - 0.15 + gap_x) / across - gap_x, 1.7 if down == 1 else 0.75
    height = _TITLE + above + down * (tall + gap_y) - gap_y + bottom

    figure = Figure((WIDTH, height))
    text = partial(figure.text, transform=figure.dpi_scale_trans, ha="center", va="baseline")
    figure.suptitle(short(title, 90), y=1 - 0.07 / height)
    text((left + WIDTH) / 2, bottom - under - _LINE - _GAP, x.label, size=8)
    text(_LINE, (bottom + height - _TITLE) / 2, y.label, size=8, rotation=90, va="center")
    if legend:
        figure.legend(handles=legend, loc="lower center", ncols=len(legend), borderaxespad=0.1)

    # All the lines of one style are one artist.
    frames: list[ArrayLike] = []
    lines: dict[str, list[ArrayLike]] = {style: [] for style in styles}
    for place, ((name, series), x_scale, y_scale) in enumerate(zip(plots, x_scales, y_scales, strict=True)):
        row, column = divmod(place, across)
        x0, y0 = left + column * (wide + gap_x), bottom + (down - 1 - row) * (tall + gap_y)
        text(x0 + wide / 2, y0 + tall + 2 * _GAP, name, size=7 if "\n" in name else 8)
        frames.append([(x0, y0 + tall), (x0, y0), (x0 + wide, y0)])
        if not x.limits or place >= len(plots) - across:
            ticks = list(x_scale.labels.items())
            is_crowded = _DIGIT * len(" ".join(x_scale.labels.values())) > wide
            for tick, label in ticks[:: 1 + is_crowded]:
                at = x0 + wide * float(x_scale.share(tick))
                frames.append([(at, y0), (at, y0 - _TICK)])
                text(at, y0 - under + _GAP, label)
        if not y.limits or column == 0:
            for tick, label in y_scale.labels.items():
                at = y0 + tall * float(y_scale.share(tick))
                frames.append([(x0, at), (x0 - _TICK, at)])
                text(x0 - _TICK - _GAP, at - _GAP, label, ha="right")
        for each in series:
            along = np.array([0, 1]) if each.x is None else x_scale.share(each.x)
            points = np.broadcast_arrays(x0 + wide * along, y0 + tall * y_scale.share(each.y))
            lines[each.style].append(np.column_stack(points))
    for pieces, style in [*zip(lines.values(), styles.values(), strict=True), (frames, _FRAME)]:
        if pieces:
            joined = np.vstack([part for piece in pieces for part in (piece, [np.nan, np.nan])])
            figure.add_artist(Line2D(*joined.T, transform=figure.dpi_scale_trans, **style))
    return figure
