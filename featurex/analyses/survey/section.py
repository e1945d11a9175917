"""Write the survey's section of the report."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from featurex.analyses.survey.agreement import NEAR_RANKS
from featurex.analyses.survey.page import Questions, minutes
from featurex.errors import counted
from featurex.report.formatting import MISSING, fixed, percent
from featurex.report.groups import opened, tagged, titled
from featurex.report.section import Block, Figure, Listing, Section

if TYPE_CHECKING:
    import matplotlib.figure


def survey_section(
    sets: Sequence[Questions], tables: Mapping[str, pd.DataFrame], seed: int, page_seeds: Sequence[int]
) -> Section:
    """Build the section. `seed` is today's setting, and `page_seeds` are those of the pages that raters saw."""
    seeds = page_seeds if tables else [seed]
    drawn = f" (seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))})" if seeds else ""
    resampled = f" (seed {seed})" if tables else ""
    methods = (
        "Raters saw a target part between the representatives of four types, and chose the most similar. "
        "The chosen type was then shown with three more, until all had been shown. "
        "The last choice was the answer. Targets and "
        f"their order were drawn at random{drawn}. Types were ranked by the distance of their "
        "representative from the representative of the target’s type. "
        f"Intervals come from resampling raters and targets{resampled}, "
        "and are never narrower than Wilson’s. Agreement between raters is Fleiss’ κ."
    )
    if not tables:
        targets = sum(len(each["targets"]) for each in sets)
        finding = (
            f"Send the study’s survey/survey.html to raters: {counted(targets, 'target')}, about "
            f"{counted(minutes(sets), 'minute')}. Then give the files that they save to `featurex survey`, as "
            "`answers`."
        )
        headline = f"A survey of {counted(targets, 'target')} is ready, and has no answers yet."
        return Section("Survey", [finding], [], methods, headlines=[headline])
    summary, ranks = tables["summary"], tables["ranks"]
    curves = (
        "The share of answers on the expected type (0) or on one of the types closest to it. The dotted line "
        "is chance."
    )
    blocks: list[Block] = [
        Listing("Agreement of raters with the types, and with each other.", _summary_cells(summary)),
        Figure("agreement", curves, partial(_curves, ranks)),
    ]
    for group, rows in ranks.groupby("group", sort=False):
        blocks.append(
            Listing(
                opened(group, "The types that raters chose, by closeness to the expected one."), _wide(rows)
            )
        )
    expected, chance = (np.average(summary[name], weights=summary.answers) for name in ("expected", "chance"))
    headline = (
        f"Raters chose the expected type in {expected:.0%} of {counted(int(summary.answers.sum()), 'answer')}, "
        f"where chance gives {chance:.0%}."
    )
    return Section("Survey", list(map(_finding, summary.itertuples())), blocks, methods, headlines=[headline])


def _finding(row: Any) -> str:
    between = "" if np.isnan(row.kappa) else f" Between raters, κ = {fixed(row.kappa)}."
    return (
        f"{tagged(f'{row.part.capitalize()}s', row.group)}: {counted(row.raters, 'rater')} chose the "
        f"expected type in {row.expected:.0%} of {counted(row.answers, 'answer')} (95% interval "
        f"{percent(row.ci_low, 0)}–{row.ci_high:.0%}; chance {row.chance:.0%}).{between}"
    )


def _summary_cells(summary: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Group": row.group,
            "Part": row.part,
            "Raters": row.raters,
            "Answers": row.answers,
            "Expected, %": percent(row.expected),
            "95% interval": f"{percent(row.ci_low)}–{percent(row.ci_high)}",
            "Chance, %": percent(row.chance),
            f"Or the {NEAR_RANKS} closest, %": percent(row.near),
            "Chance of that, %": percent(row.near_chance),
            "Rater pairs agree, %": percent(row.rater_agreement),
            "κ": fixed(row.kappa),
        }
        for row in summary.itertuples()
    )


def _wide(ranks: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for part, rows in ranks.set_index("selected").groupby("part", sort=False):
        columns |= {
            f"{part.capitalize()}s, n": rows.n.astype(str),
            f"{part.capitalize()}s, %": rows.share.map(percent),
            f"{part.capitalize()}s, cum. % (chance)": rows.cumulative.map(percent)
            + rows.chance_cumulative.map(lambda share: f" ({percent(share, 0)})"),
        }
    order = ranks.sort_values("rank").selected.unique()
    return pd.DataFrame(columns).loc[order].fillna(MISSING).reset_index(names="Selected type")


def _curves(ranks: pd.DataFrame) -> "matplotlib.figure.Figure":
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    from featurex.report.style import BLUE, GREY, panels, short

    cases = ranks.groupby(["group", "part"], sort=False)
    figure, grid = panels(len(cases), "Raters against the taxonomy", most_across=3, height=1.7)
    for axes, ((group, part), rows) in zip(grid, cases, strict=True):
        axes.plot(rows["rank"], rows.chance_cumulative, ":", color=GREY)
        axes.plot(rows["rank"], rows.cumulative, "o-", color=BLUE, markersize=2.5, clip_on=False)
        axes.set(title=titled(f"{part.capitalize()}s", short(group)), ylim=(0, 1))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("Closest types counted")
    figure.supylabel("Answers")
    return figure
