"""The look that all figures share: a journal's full width, at 300 dots an inch."""

import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featurex.report.fonts import families

WIDTH, PHONE_WIDTH, DPI = 7.2, 3.9, 300
# Okabe and Ito's seven colours, which readers with any colour vision can tell apart, and then three of Paul Tol's.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#882255",
    "#999933",
    "#332288",
)
_MARKERS = "os^DvPX<>"
BLUE, RED = COLOURS[:2]
GREY = "#767676"
_STYLE = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1,  # Finding a title's place takes a sixth of the time of a figure of many panels.
    "figure.titlesize": 9,
    "figure.titleweight": "bold",
    "figure.labelsize": 8,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    # A dollar sign in a user's label is not mathematics.
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that a label is as wide in every format
    "svg.fonttype": "none",  # Labels stay text, which can be edited.
    "svg.hashsalt": "",
}


def new_figure(height: float, title: str = "") -> Figure:
    figure = Figure((PHONE_WIDTH if is_for_phone() else WIDTH, height), layout="constrained")
    if title:
        figure.suptitle(short(title, 45 if is_for_phone() else 90))
    return figure


def group_style(number: int) -> tuple[str, str]:
    """Return the colour and the marker of a group. The first 90 groups all get different pairs."""
    return COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]


def is_for_phone() -> bool:
    """Tell whether the chart that is being drawn is the narrow copy of one whose rows have names."""
    return bool(matplotlib.rcParams["figure.figsize"][0] == PHONE_WIDTH)


def panels(count: int, title: str, most_across: int = 5, height: float = 1.3) -> tuple[Figure, list[Axes]]:
    """Make a figure with a grid of small panels. The panels are taller if there is only one row."""
    across = min(count, most_across)
    down = math.ceil(count / across)
    figure = new_figure((2.0 if down == 1 else height * down) + 0.7, title)
    grid = figure.add_gridspec(down, max(across, 2))
    axes = [figure.add_subplot(grid[divmod(place, across)]) for place in range(count)]
    for each in axes:
        # Panels share the figure's labels, so their own empty ones need not be placed.
        each.xaxis.set_label_coords(0.5, 0)
        each.yaxis.set_label_coords(0, 0.5)
    return figure, axes


def short(label: str, most: int = 28, among: Iterable[str] = ()) -> str:
    """Shorten a label in its middle, but never so far that it looks the same as another label in `among`."""
    others = set(among) - {label}
    while len(label) > most and any(_cut(other, most) == _cut(label, most) for other in others):
        most += 1
    return _cut(label, most)


def _cut(label: str, most: int) -> str:
    end = (most - 1) // 2
    return label if len(label) <= most else f"{label[: most - 1 - end]}…{label[len(label) - end :]}"


def wrapped(label: str, width: int, among: Iterable[str] = ()) -> str:
    """Break a label over two lines, or over more if it could not be told from another in two."""
    return textwrap.fill(short(label, 2 * width, among).replace("_", " "), width)


@contextmanager
def styled(for_phone: bool = False) -> Iterator[None]:
    """Set the style in which a figure is drawn and saved."""
    own = {"font.family": families(), "figure.figsize": (PHONE_WIDTH if for_phone else WIDTH, 4)}
    with matplotlib.rc_context(_STYLE | own), warnings.catch_warnings():  # type: ignore[arg-type]
        # `render_figures` warns about missing letters once.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
