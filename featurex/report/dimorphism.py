"""The dimorphism study's part of the report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.averages import FEWEST_SHOWN
from featurex.analyses.dimorphism.analysis import MORPH_DISTANCE, Dimorphism
from featurex.analyses.dimorphism.columns import Sex
from featurex.analyses.dimorphism.sampling import FEWEST_PAIRS, FOLDS
from featurex.analyses.dimorphism.scoring import INCLUDED, REMOVED, Model
from featurex.errors import counted, listing
from featurex.report import dimorphism_figures as figures
from featurex.report import plates
from featurex.report.artists import Artist
from featurex.report.dimorphism_figures import METHOD_NAMES, p_is, score_name
from featurex.report.formatting import MISSING, fixed, percent, probability, significant
from featurex.report.plates import titled
from featurex.report.section import Block, Figure, Heading, Listing, Section
from featurex.report.signature import reduction
from featurex.stats.large import MOST_ROWS


@dataclass(frozen=True)
class Drawn:
    found: Dimorphism
    stem: str
    artist: Artist


@dataclass(frozen=True)
class Settings:
    sex: Sex
    height: str | None
    age: str | None
    model: Model
    permutations: int
    shapes: str  # the methods' sentence on what was analysed


def dimorphism_section(groups: Mapping[str, Drawn], settings: Settings, suspect_heights: int) -> Section:
    negative, positive = settings.sex.levels
    findings = [
        f"Positive scores are towards {settings.sex.column} = {positive}, and negative ones towards "
        f"{negative}."
        + (
            ""
            if settings.sex.chosen
            else " The labels do not say which is male; --positive chooses the level."
        )
    ]
    blocks: list[Block] = []
    notes: list[str] = []
    for label, group in groups.items():
        findings += [f"{label}: {finding}" for finding in _findings(group.found, settings)]
        blocks += [Heading(label), *_scores(label, group, settings)]
        known = (
            np.ones(len(group.found.positive), bool)
            if group.found.height is None
            else ~np.isnan(group.found.height)
        )
        if np.bincount(group.found.positive[known & (group.found.sets != "test")]).min() >= FEWEST_SHOWN:
            blocks += _faces(label, group, settings, notes)
        else:
            notes.append(
                f"One sex has under ten subjects ({label}), so its faces are only in dimorphism/morphs."
            )
    if settings.height is None:
        findings.append("Allometry was not removed, because no column of heights was given with --height.")
    if suspect_heights:
        findings.append(
            f"Check {counted(suspect_heights, 'height')} that may be wrongly recorded: "
            "see dimorphism/suspect_heights.csv."
        )
    return Section("Dimorphism", findings, blocks, _methods(groups, settings), notes)


def _findings(found: Dimorphism, settings: Settings) -> list[str]:
    tables = found.tables
    terms = [
        f"{row.term} {percent(row.r2)}% ({p_is(row.p)})"
        for row in tables["anova"].itertuples()
        if pd.notna(row.p)
    ]
    findings = [f"Shape variance explained, term by term: {', '.join(terms)}."]
    subjects = "held-out subjects" if found.held_out else "subjects, cross-validated"
    for allometry, rows in tables["summary"].groupby("allometry", sort=False):
        regression, cva = rows.itertuples()
        test = tables["comparisons"].query("allometry == other_allometry").set_index("allometry").p[allometry]
        opening = f"On {cva.n} {subjects}" if allometry == INCLUDED else f"With {settings.height} removed"
        findings.append(
            f"{opening}, CVA scores have an AUC of {fixed(cva.auc)} (95% interval "
            f"{fixed(cva.auc_low)}–{fixed(cva.auc_high)}) "
            f"and regression scores {fixed(regression.auc)} "
            f"({fixed(regression.auc_low)}–{fixed(regression.auc_high)}; "
            f"difference {p_is(test)})."
        )
    return findings


def _scores(label: str, group: Drawn, settings: Settings) -> list[Block]:
    found, tables, levels = group.found, group.found.tables, _level_names(settings.sex)
    summary, tests = tables["summary"], tables["comparisons"]
    judged = {key: values[found.judged] for key, values in found.scores.items()}
    cells = {
        "Score": list(map(score_name, summary.method, summary.allometry)),
        "n": summary.n,
        "AUC": summary.auc.map(partial(fixed, digits=3)),
        "95% interval": [f"{fixed(row.auc_low, 3)}–{fixed(row.auc_high, 3)}" for row in summary.itertuples()],
        "Accuracy (%)": summary.accuracy.map(percent),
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
            f"Tests of the differences in AUC, with {_variance(found)}.", pd.DataFrame(compared), folded=True
        ),
        Listing("Procrustes ANOVA, with sequential sums of squares.", _anova(tables["anova"])),
    ]
    if found.height is not None:
        draw = partial(
            figures.against_height,
            found.scores,
            found.positive,
            levels,
            found.height,
            tables["height"],
            settings.height or "",
            titled("Scores and height", label),
        )
        blocks += [
            Listing(
                "Procrustes ANOVA, with each term given the other.",
                _anova(tables["anova_adjusted"]),
                folded=True,
            ),
            Figure(
                f"height_{group.stem}", "Scores against height, with the common slope within the sexes.", draw
            ),
        ]
    return [
        *blocks,
        Figure(
            f"agreement_{group.stem}",
            "Left: the two scores of each subject. Right: how the axis between the sexes settles as "
            "pairs are added "
            "(median and 95% of random draws). It must reach zero at the whole sample.",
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
            "ones pass Bonferroni’s correction.",
            partial(figures.pc_bars, tables["pcs"], titled("Principal components", label)),
        ),
    ]


def _variance(found: Dimorphism) -> str:
    if found.held_out:
        return "DeLong’s variance"
    return "twice DeLong’s variance, since cross-validated scores are not independent"


def _level_names(sex: Sex) -> tuple[str, str]:
    """A bare number says nothing in a figure."""
    first, second = (level if level[0].isalpha() else f"{sex.column} {level}" for level in sex.levels)
    return first, second


def _anova(table: pd.DataFrame) -> pd.DataFrame:
    cells = {
        "Term": table.term,
        "df": table.df,
        "SS": table.ss.map(significant),
        "R²": table.r2.map(partial(fixed, digits=4)),
        "F": table.f.map(fixed),
        "p": table.p.map(probability),
    }
    return pd.DataFrame(cells).replace(MISSING, "")


def _faces(label: str, group: Drawn, settings: Settings, notes: list[str]) -> list[Block]:
    found, artist, tables = group.found, group.artist, group.found.tables
    levels = _level_names(settings.sex)
    ends = f"Towards {levels[0]}", f"Towards {levels[1]}"
    scaled = (
        f"Each morph is a Procrustes distance of {MORPH_DISTANCE} from the mean, so "
        "it shows direction and not size."
    )

    def morphs(
        name: str,
        title: str,
        caption: str,
        changes: Mapping[str, str],
        folded: bool = False,
        ends: tuple[str, str] = ends,
    ) -> Figure:
        moves = {words: found.changes[key] * found.exaggeration(key) for key, words in changes.items()}
        draw = partial(
            plates.morphs,
            artist,
            moves,
            {ends[0]: -1, "Mean": 0, ends[1]: 1},
            titled(title, label),
            signed=True,
        )
        return plates.block(f"{name}_{group.stem}", f"{caption} {scaled}", draw, folded)

    kinds = {INCLUDED: "Total"} | ({} if found.height is None else {REMOVED: "Height removed"})
    axes = {
        f"sex_{kind}": f"{words} (×{fixed(found.exaggeration(f'sex_{kind}'), 1)})"
        for kind, words in kinds.items()
    }
    blocks: list[Block] = [
        morphs(
            "sex",
            "The axis between the sexes",
            "The difference of the sexes’ means, multiplied as shown.",
            axes,
        )
    ]
    if found.height is not None:
        blocks.append(
            morphs(
                "allometry",
                "Allometry",
                "The change with height within the sexes.",
                {"height": ""},
                True,
                ("Shorter", "Taller"),
            )
        )
    for kind, rows in tables["summary"].groupby("allometry", sort=False):
        effects = {
            f"{row.method}_{kind}": f"{METHOD_NAMES[row.method]} ({fixed(row.angle, 0)}° from the sex axis)"
            for row in rows.itertuples()
        }
        removed = "" if kind == INCLUDED else ", height removed"
        caption = f"What each score measures within a sex{removed}: its coefficient in shape ~ sex + score."
        blocks.append(
            morphs(
                f"effects_{kind}", f"Shape effects of the scores{removed}", caption, effects, kind == REMOVED
            )
        )
    if found.segments is not None:
        segments = tables["segments"]
        draw = partial(
            figures.segment_maps,
            artist,
            found.segments,
            segments.r2.to_numpy(),
            titled("Where the sexes differ", label),
        )
        cells = {"Segment": segments.segment, "Points": segments.points, "R² (%)": segments.r2.map(percent)}
        blocks += [
            plates.block(
                f"segments_{group.stem}",
                "Regions whose points vary together, and the share of each one’s shape that sex explains.",
                draw,
            ),
            Listing("The segments.", pd.DataFrame(cells), folded=True),
        ]
    else:
        notes.append(f"The shapes have too few points to divide into segments ({label}).")
    strongest = tables["pcs"].query("variable == 'sex' and allometry == 'included'").sort_values("p")[:3]
    changes = {
        f"PC{row.pc} ({percent(row.variance)}%), r = {fixed(abs(row.r))}": np.copysign(3, row.r)
        * found.component_changes[row.pc - 1]
        for row in strongest.itertuples()
    }
    caption = f"The principal components that correlate most with sex, at 3 SD towards {levels[1]}."
    blocks.append(
        plates.block(
            f"components_{group.stem}",
            caption,
            partial(plates.differences, artist, changes, titled("Components and sex", label)),
            folded=True,
        )
    )
    return blocks + _quadrants(label, group, notes)


def _quadrants(label: str, group: Drawn, notes: list[str]) -> list[Block]:
    changes = {
        f"Regression {'−+'[regression]}, CVA {'−+'[cva]} (n\u00a0=\u00a0{count})": change
        for (regression, cva), (count, change) in group.found.quadrants.items()
        if count >= FEWEST_SHOWN
    }
    if small := len(group.found.quadrants) - len(changes):
        notes.append(
            f"The mean shape of {counted(small, 'quadrant')} ({label}) with under ten "
            "subjects is only in dimorphism/quadrants."
        )
    caption = (
        "The mean shapes of the subjects on whom the two scores agree, and differ, and "
        "their distance from the whole mean."
    )
    draw = partial(plates.differences, group.artist, changes, titled("Quadrants", label))
    return [plates.block(f"quadrants_{group.stem}", caption, draw)] if changes else []


def _methods(groups: Mapping[str, Drawn], settings: Settings) -> str:
    model, sentences = settings.model, [settings.shapes]
    matched = f"matched for {settings.age}" if settings.age else "drawn at random"
    for label, group in groups.items():
        found = group.found
        counts = "–".join(map(str, sorted({min(found.components), max(found.components)})))
        design = (
            f"{(found.sets == 'test').sum() // 2} of {found.pairs} male–female pairs, "
            f"{matched}, were held out to evaluate a "
            f"model of the other pairs, and all other subjects were scored by {FOLDS}-fold cross-validation"
            if found.held_out
            else f"{counted(found.pairs, 'male–female pair')}, {matched}, were too few for a "
            f"hold-out ({FEWEST_PAIRS} are needed), so "
            f"all {len(found.positive)} subjects were scored by stratified {FOLDS}-fold cross-validation"
        )
        sentences.append(
            f"In {'the sample' if len(groups) == 1 else label}, {design}; the models "
            f"kept {counts} principal components. The AUCs’ intervals and tests used {_variance(found)}."
            f"{'' if found.held_out else ' The intervals were taken on the logit scale.'}"
        )
    large = [label for label, group in groups.items() if group.found.large]
    if reduced := [label for label, group in groups.items() if group.found.reduced]:
        sentences.append(reduction(reduced))
    if large:
        sentences.append(
            f"In a large sample ({listing(large, 50)}), one Procrustes fit and one number of components "
            "served "
            f"all folds, and any parallel analysis and the segments rested on at most {MOST_ROWS:,} "
            "random subjects."
        )
    steps = "the principal components"
    if len(large) < len(groups):
        steps = f"the Procrustes mean, {steps}"
        steps += ", their number (by parallel analysis)" if model.components is None else ""
    if settings.height:
        steps += f", the regression on {settings.height}{' within the sexes' if model.within_sex else ''}"
    sentences += [
        f"Training subjects alone gave {steps} and the two axes: the difference of the sexes’ means "
        "(regression score) "
        "and the canonical variate (CVA score). Scores are z scores about the midpoint of the two means, "
        "and accuracy "
        "is that of their sign.",
        f"Procrustes ANOVA used {settings.permutations:,} permutations of reduced-model residuals (seed "
        f"{model.seed})"
        f"{', with height centred' if settings.height else ''}.",
    ]
    if any(group.found.segments is not None for group in groups.values()):
        sentences.append(
            "Segments are k-means clusters, as many as gave the best silhouette, of ten principal "
            "components of the RV "
            "coefficients between points, after removing sex and any height and age. Each was aligned on "
            "its own."
        )
    return " ".join(sentences)
