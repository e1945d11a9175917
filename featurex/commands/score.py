"""`featurex score`."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from featurex.errors import counted, listing
from featurex.formats.tables import fold, is_number
from featurex.inputs.questionnaires.scores import Scoring, score_responses
from featurex.inputs.questionnaires.settings import ScoreSettings
from featurex.report.groups import tagged
from featurex.report.pages import render_sections
from featurex.store.outputs import sibling_tables, write_siblings

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Scores:
    scores: pd.DataFrame  # the columns that are not items, then one for each scale
    reliability: pd.DataFrame  # one row for each group and scale
    items: pd.DataFrame  # one row for each group, scale and item
    findings: list[str]
    files: list[Path]

    def _repr_html_(self) -> str:
        tables = (table.to_html(max_rows=10) for table in (self.reliability, self.scores))
        return render_sections([(Path(), {"findings": self.findings})]) + "".join(tables)


def score(settings: ScoreSettings) -> Scores:
    files = sibling_tables(settings.output, ("reliability", "items"), [settings.responses, settings.key])
    scoring = score_responses(settings)
    scores = pd.DataFrame({**scoring.other_columns, **scoring.scores})
    alphas, items = scoring.reliability, scoring.items
    first, last = (scoring.item_columns[name] for name in _ends(scoring.item_columns))
    findings = [
        f"Scored {counted(len(scores), 'row')} on {counted(len(scoring.scores), 'scale')}, "
        f"from the columns {first} to {last}.",
        *_unscored(scoring, settings.min_answered),
        *map(_alpha_sentence, alphas.to_dict("records")),
    ]
    _warn_of_negative_items(items)
    findings += write_siblings(files, (scores, alphas, items))
    variables = [name for name in scoring.other_columns if fold(name) not in ("id", "subject")]
    return Scores(_typed(scores, variables), alphas, items, findings, files)


def _ends(columns: dict[str, str]) -> tuple[str, str]:
    names = list(columns)
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    return names[0], names[-1]


def _unscored(scoring: Scoring, least_answered: float) -> list[str]:
    return [
        f"No {scale} score in row {listing(rows)}: under {least_answered:.0%} of its items were answered."
        for scale, values in scoring.scores.items()
        if len(rows := np.compress(np.isnan(values), scoring.rows))
    ]


def _alpha_sentence(row: dict) -> str:
    name = tagged(row["scale"], row["group"])
    if np.isnan(row["alpha"]):
        return f"{name}: no alpha. It needs two items, three complete rows, and scores that vary."
    return (
        f"{name}: alpha {row['alpha']:.2f} (95% interval {row['ci_low']:.2f} to {row['ci_high']:.2f}), "
        f"{row['items']} items, n = {row['n']:,}."
    )


def _warn_of_negative_items(items: pd.DataFrame) -> None:
    for (group, scale), rows in items[items.item_rest_r < 0].groupby(["group", "scale"], sort=False):
        log.warning(
            "Items that correlate negatively with the rest of %s: %s. Check the key, and that the answers "
            "were not reversed already.",
            tagged(scale, group),
            listing((f"{row.item} (r = {row.item_rest_r:.2f})" for row in rows.itertuples()), 12),
        )


def _typed(scores: pd.DataFrame, kept: list[str]) -> pd.DataFrame:
    """Columns of numbers as numbers. Codes with leading zeros stay text."""
    for name in kept:
        cells = set(scores[name]) - {""}
        if all(
            is_number(cell) and len(cell) < 16 and not (cell[0] == "0" and cell[1:2].isdigit())
            for cell in cells
        ):
            scores[name] = pd.to_numeric(scores[name])
    return scores
