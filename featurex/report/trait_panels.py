"""Figures with a panel for each trait and group, in which a trait's groups lie side by side."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from featurex.report.groups import ALL
from featurex.report.small_multiples import Axis, Series, small_multiples
from featurex.report.style import BLUE, GREY, short, wrapped

DOTS = {"marker": "o", "linestyle": "", "color": BLUE, "markersize": 2.3, "markeredgewidth": 0, "alpha": 0.75}
ZERO = {"color": GREY, "linewidth": 0.7}
_MOST_PANELS, _MOST_ACROSS = 48, 6


def pages(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Split the rows into pages that each fit one figure, each with a suffix for its name and caption."""
    if not len(rows):
        return []
    rows = rows.iloc[pd.factorize(rows.trait)[0].argsort(kind="stable")]
    lots = rows.groupby(rows.groupby(["trait", "group"], sort=False).ngroup().to_numpy() // _MOST_PANELS)
    return [(f" ({number + 1})" if number else "", some) for number, some in lots]


def trait_panels(
    rows: pd.DataFrame,
    series: Callable[[pd.DataFrame], Sequence[Series]],
    styles: Mapping[str, Mapping[str, Any]],
    title: str,
    x: Axis,
    y: Axis,
) -> Figure:
    """Draw a panel for each trait and group. `series` returns what a panel shows of its rows."""
    pairs, groups = rows.groupby(["trait", "group"], sort=False), rows.group.nunique()
    across = _MOST_ACROSS // groups * groups if 1 < groups <= _MOST_ACROSS else 5 if groups == 1 else 4
    letters = 100 // min(across, pairs.ngroups)

    traits, labels = rows.trait.unique(), rows.group.unique()

    def name(trait: str, group: str) -> str:
        if group == ALL:
            return wrapped(trait, letters, traits)
        return f"{short(trait, letters, traits)}\n{short(group, letters, labels)}"

    return small_multiples([(name(*key), series(own)) for key, own in pairs], styles, title, x, y, across)
