"""The formatting of a Procrustes ANOVA as the cells of a table."""

from functools import partial

import pandas as pd

from featurex.report.formatting import MISSING, fixed, probability, significant

_COLUMNS = {
    "term": ("Term", str),
    "df": ("df", str),
    "ss": ("SS", significant),
    "r2": ("R²", partial(fixed, digits=4)),
    "f": ("F", fixed),
    "p": ("p", probability),
}


def anova_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return the cells of an ANOVA table. If its terms have verdicts, the p values are added with the verdicts."""
    shown = {
        name: each for name, each in _COLUMNS.items() if name in table and (name != "p" or "q" not in table)
    }
    cells = {title: table[name].map(show) for name, (title, show) in shown.items()}
    return pd.DataFrame(cells).replace(MISSING, "")
