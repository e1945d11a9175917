"""`featurex ratings`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featurex.errors import listing
from featurex.formats.files import write_atomic
from featurex.formats.tables.writing import encode_table
from featurex.inputs.ratings.components import figure_files, principal_components
from featurex.inputs.ratings.means import add_column, mean_ratings
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.report.groups import tagged
from featurex.report.pages import render_sections
from featurex.store.outputs import delivering, sibling_tables


@dataclass(frozen=True)
class Ratings:
    means: pd.DataFrame  # one row a face
    reliability: pd.DataFrame  # one row for each trait and group of raters
    raters: pd.DataFrame  # one row for each trait and rater
    components: pd.DataFrame | None  # the loadings, with one row for each component and trait
    findings: list[str]
    files: list[Path]

    def _repr_html_(self) -> str:
        tables = (table.to_html(max_rows=10) for table in (self.reliability, self.means))
        return render_sections([(Path(), {"findings": self.findings})]) + "".join(tables)


def ratings(settings: RatingsSettings) -> Ratings:
    inputs = settings.ratings if isinstance(settings.ratings, tuple) else ()
    paths = sibling_tables(settings.output, ("reliability", "raters", "components"), inputs)
    means, reliability, raters, findings = mean_ratings(settings)
    # A table that already holds means has no reliability to tell.
    is_told = reliability.raters.notna() | (reliability.raters_per_face > 1.001)
    findings += map(_sentence, reliability[is_told].to_dict("records"))
    tables = [means, reliability, raters]
    components = principal_components(means[reliability.trait.unique()], settings.components)
    if components:
        for name, scores in components.scores.items():
            add_column(means, str(name), scores)
        tables.append(components.table())
        findings += components.sentences()
    files = dict(zip(paths, tables, strict=False))
    if paths:
        figures = figure_files(components) if components else {}
        files |= {paths[-1].with_suffix(suffix): content for suffix, content in figures.items()}
        _write(files)
        findings.append(f"Wrote {listing(files)}.")
    return Ratings(means, reliability, raters, tables[3] if components else None, findings, list(files))


def _write(files: dict[Path, pd.DataFrame | bytes]) -> None:
    with delivering(next(iter(files))) as scratch:
        for path, content in files.items():
            write_atomic(
                scratch.with_name(path.name), content if isinstance(content, bytes) else encode_table(content)
            )


def _share(value: float) -> str:
    """Format a reliability. The means of many raters are nearly perfect, which 1.00 would overstate."""
    return f"{value:.4f}" if 0.995 <= value < 1 else f"{value:.2f}"


def _sentence(row: dict[str, Any]) -> str:
    has_raters = not np.isnan(row["raters"])
    labels = {
        "alpha": "alpha",
        "icc": "ICC of the means" if has_raters else "ICC(1,k)",
        "retest": "test-retest r",
    }
    estimates = [
        f"{label} {_share(row[name])} "
        f"(95% interval {_share(row[f'{name}_ci_low'])} to {_share(row[f'{name}_ci_high'])})"
        for name, label in labels.items()
        if not np.isnan(row.get(name, np.nan))
    ]
    reliability = ", ".join(estimates) or "no reliability, which needs three faces that differ and two raters"
    count = f"{row['raters_per_face']:,.0f} {'raters' if has_raters else 'ratings'}"
    return f"{tagged(row['trait'], row['group'])}: {reliability}; {count} a face."
