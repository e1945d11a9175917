"""`featurex ratings`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featurex.inputs.ratings.means import mean_ratings
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.report.groups import tagged
from featurex.report.pages import render_sections
from featurex.store.outputs import sibling_tables, write_siblings


@dataclass(frozen=True)
class Ratings:
    means: pd.DataFrame  # one row a face
    reliability: pd.DataFrame  # one row for each trait and group of raters
    raters: pd.DataFrame  # one row for each trait and rater
    findings: list[str]
    files: list[Path]

    def _repr_html_(self) -> str:
        tables = (table.to_html(max_rows=10) for table in (self.reliability, self.means))
        return render_sections([(Path(), {"findings": self.findings})]) + "".join(tables)


def ratings(settings: RatingsSettings) -> Ratings:
    files = sibling_tables(settings.output, ("reliability", "raters"), [settings.ratings])
    means, reliability, raters, findings = mean_ratings(settings)
    findings += map(_sentence, reliability.to_dict("records"))
    findings += write_siblings(files, (means, reliability, raters))
    return Ratings(means, reliability, raters, findings, files)


def _share(value: float) -> str:
    """The means of many raters are nearly perfect, which 1.00 would overstate."""
    return f"{value:.4f}" if 0.995 <= value < 1 else f"{value:.2f}"


def _sentence(row: dict[str, Any]) -> str:
    estimates = [
        f"{label} {_share(row[name])} "
        f"(95% interval {_share(row[f'{name}_ci_low'])} to {_share(row[f'{name}_ci_high'])})"
        for name, label in (("alpha", "alpha"), ("icc", "ICC of the means"))
        if not np.isnan(row[name])
    ]
    reliability = ", ".join(estimates) or "no reliability, which needs three faces that differ and two raters"
    return (
        f"{tagged(row['trait'], row['group'])}: {reliability}; {row['raters_per_face']:,.0f} raters a face."
    )
