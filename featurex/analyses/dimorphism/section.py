"""The findings, and the tables and charts of the scores."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from featurex.analyses.circumstances import Circumstances
from featurex.analyses.dimorphism import figures
from featurex.analyses.dimorphism.analysis import Dimorphism
from featurex.analyses.dimorphism.faces import face_blocks
from featurex.analyses.dimorphism.figures import score_name
from featurex.analyses.dimorphism.group_report import (
    cva_rows,
    group_blocks,
    group_findings,
    height_findings,
    overview_blocks,
)
from featurex.analyses.dimorphism.methods import methods, variance_used
from featurex.analyses.dimorphism.reported import Description, DimorphismDisplay
from featurex.analyses.dimorphism.scoring import INCLUDED
from featurex.analyses.dimorphism.verdicts import verdicts_of
from featurex.errors import counted
from featurex.report.anova import anova_cells
from featurex.report.formatting import fixed, p_is, percent, with_and
from featurex.report.groups import opened, titled
from featurex.report.section import Block, Figure, Listing, Section, folded, heading

_MOST_IN_DETAIL = 2  # With more groups than this, no group gets figures of its own.
_TERMS = {
    "Regression score": "A face’s place along the difference of the sexes’ mean shapes.",
    "CVA score": "A face’s place along the direction that best separates the sexes, from canonical variate analysis.",
    "AUC": "The chance that a score puts two faces of different sex in the right order. Guessing gives 0.5.",
    "Procrustes distance": "How far apart two shapes are, once position, size and rotation are removed.",
    "Procrustes ANOVA": "The permutation test that gives the verdicts. R² is a share of the variance in shape.",
}
_POOLING = (
    "Where one sex is taller, a slope on height that pools the sexes holds part of their difference. Removing it "
    "lowers the AUC even with no allometry, and makes scores fall with height within each sex."
)


def dimorphism_section(
    groups: Mapping[str, DimorphismDisplay],
    description: Description,
    tables: Mapping[str, pd.DataFrame],
    circumstances: Circumstances,
) -> Section:
    negative, positive = description.sex.levels
    direction = (
        f"Positive scores are towards {description.sex.column} = {positive}, and negative ones towards "
        f"{negative}."
    )
    if not description.sex.chosen:
        direction += " The labels do not say which is male; `positive` chooses the level."
    findings = [
        direction,
        *group_findings(tables["groups"]),
        *height_findings(tables["groups"], description.height),
    ]
    blocks = [
        *overview_blocks(groups, description, tables),
        *group_blocks(tables["groups"], tables.get("angles")),
    ]
    notes: list[str] = []
    if description.covariates:
        findings.append(f"Scores, distances and vectors are adjusted for {with_and(description.covariates)}.")
    if description.height:
        notes.append(_POOLING)
    if len(groups) > _MOST_IN_DETAIL:
        findings.append(_headlines(tables)[0])
        notes.append(
            "Each group’s morphs are in dimorphism/morphs. For all the figures of one group, run the analysis again "
            "with `where` to choose that group, and with a `name` of its own."
        )
    for label, group in groups.items():
        own = _scores(label, group, description)
        if len(groups) > _MOST_IN_DETAIL:
            own = folded([block for block in own if isinstance(block, Listing)])
        else:
            findings += [opened(label, finding) for finding in _findings(group.found, description)]
            own += face_blocks(label, group, description, notes)
        blocks += heading(label) + own
    if description.height is None:
        findings.append("Allometry was not removed, because no column of heights was given as `height`.")
    if suspect_heights := len(tables.get("suspect_heights", ())):
        findings.append(
            f"Check {counted(suspect_heights, 'height')} that may be wrongly recorded: "
            "see dimorphism/suspect_heights.csv."
        )
    verdicts = verdicts_of(tables, description, circumstances.names)
    described = f"{methods(groups, description)} {circumstances.methods()}"
    headlines = _headlines(tables)
    if any(test.is_confounded for test in verdicts.tests):
        caution = "Those circumstances were not removed from the scores, their AUC or the distances."
        findings.insert(0, caution)
        headlines.insert(0, caution)
    return Section("Dimorphism", findings, blocks, described, notes, headlines, verdicts, _TERMS)


def _headlines(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    cva = cva_rows(tables["summary"])
    least, most = cva.loc[cva.auc.idxmin()], cva.loc[cva.auc.idxmax()]
    if len(cva) == 1:
        auc = f"{fixed(most.auc)} (95% interval {fixed(most.auc_low)}–{fixed(most.auc_high)})"
    else:
        auc = f"{fixed(least.auc)} ({least.group}) to {fixed(most.auc)} ({most.group})"
    return [
        f"In subjects that it did not see, a score of shape tells the sexes apart with an AUC of {auc}, where "
        "0.5 is guessing.",
        group_findings(tables["groups"])[0],
    ]


def _findings(found: Dimorphism, description: Description) -> list[str]:
    tables = found.tables
    shares = ", ".join(f"{row.term} {percent(row.r2)}%" for row in tables["anova"][:-2].itertuples())
    findings = [f"Shape variance explained, term by term: {shares}."]
    subjects = "held-out subjects" if found.held_out else "subjects, cross-validated"
    for allometry, rows in tables["summary"].groupby("allometry", sort=False):
        regression, cva = rows.itertuples()
        test = tables["comparisons"].query("allometry == other_allometry").set_index("allometry").p[allometry]
        opening = (
            f"On {cva.n} {subjects}" if allometry == INCLUDED else f"With {description.removal(allometry)}"
        )
        findings.append(
            f"{opening}, CVA scores have an AUC of {fixed(cva.auc)} (95% interval "
            f"{fixed(cva.auc_low)}–{fixed(cva.auc_high)}) and regression scores {fixed(regression.auc)} "
            f"({fixed(regression.auc_low)}–{fixed(regression.auc_high)}; difference {p_is(test)})."
        )
    return findings


def _scores(label: str, group: DimorphismDisplay, description: Description) -> list[Block]:
    found, tables, levels = group.found, group.found.tables, description.level_names
    summary, tests = tables["summary"], tables["comparisons"]
    judged = {key: values[found.judged] for key, values in found.scores.items()}
    cells = {
        "Score": list(map(score_name, summary.method, summary.allometry)),
        "n": summary.n,
        "AUC": summary.auc.map(partial(fixed, digits=3)),
        "95% interval": [f"{fixed(row.auc_low, 3)}–{fixed(row.auc_high, 3)}" for row in summary.itertuples()],
        "Accuracy (%)": summary.accuracy.map(percent),
        "SD over folds (%)": summary.accuracy_sd.map(percent),
        "Baseline (%)": summary.baseline.map(percent),
        "Balanced (%)": summary.balanced_accuracy.map(percent),
        "r with sex": summary.r.map(fixed),
        "Angle to the sex axis (°)": summary.angle.map(partial(fixed, digits=1)),
    }
    compared = {
        "Score": list(map(score_name, tests.method, tests.allometry)),
        "Against": list(map(score_name, tests.other_method, tests.other_allometry)),
        "Difference": tests.difference.map(partial(fixed, digits=3)),
        "z": tests.z.map(fixed),
        "p": tests.p.map(lambda p: p_is(p)[2:].removeprefix("= ")),
    }
    blocks: list[Block] = [
        Figure(
            f"scores_{group.stem}",
            "Scores by sex, and their ROC curves. Zero is midway between the sexes’ means.",
            partial(
                figures.separation,
                judged,
                found.positive[found.judged],
                levels,
                tables["roc"],
                summary,
                titled("Dimorphism scores", label),
            ),
        ),
        Listing(
            "How well each score tells the sexes apart, in subjects that its model did not see.",
            pd.DataFrame(cells),
        ),
        Listing(
            f"Tests of the differences in AUC, with {variance_used(found)}.",
            pd.DataFrame(compared),
            folded=True,
        ),
        Listing(
            "Procrustes ANOVA, with sequential sums of squares. Its p values are before any correction or check.",
            anova_cells(tables["anova"]),
        ),
    ]
    if found.height is not None:
        draw = partial(
            figures.against_height,
            found.scores,
            found.positive,
            levels,
            found.height,
            tables["height"],
            description.height or "",
            titled("Scores and height", label),
        )
        blocks += [
            Listing(
                "Procrustes ANOVA, with each term given the others.",
                anova_cells(tables["anova_adjusted"]),
                folded=True,
            ),
            *(
                Listing(
                    f"Procrustes ANOVA of the shapes with {description.removal(kind)}.",
                    anova_cells(rows),
                    True,
                )
                for kind, rows in tables["anova_removed"].groupby("allometry", sort=False)
            ),
            Figure(
                f"height_{group.stem}", "Scores against height, with the common slope within the sexes.", draw
            ),
        ]
    needed = ", ".join(f"{count} hold {share:.0%}" for share, count in found.variance_counts.items())
    return [
        *blocks,
        Figure(
            f"angles_{group.stem}",
            "The angle between the axis of the sexes and the change of shape that each score measures within a sex. "
            "A score with a small angle measures the same shape as the difference between the sexes.",
            partial(figures.angles, summary, titled("Angles to the axis between the sexes", label)),
        ),
        Figure(
            f"agreement_{group.stem}",
            "Left: the two scores of each subject. Right: how the axis between the sexes settles as pairs "
            "are added (median and 95% of random draws). The angle is always zero for the whole sample.",
            partial(
                figures.agreement,
                found.scores,
                found.positive,
                levels,
                tables["sample_size"],
                titled("Agreement and sample size", label),
            ),
        ),
        Figure(
            f"pcs_{group.stem}",
            "The principal components’ correlations with sex and with each score. Green "
            "bars pass Bonferroni’s correction."
            + f" Dashed lines mark how many components hold a share of the variance in shape: {needed}."
            * bool(needed),
            partial(
                figures.pc_bars, tables["pcs"], found.variance_counts, titled("Principal components", label)
            ),
        ),
    ]
