"""The findings, figures and methods of `morphospace`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.anatomy import NO_SIZE, Anatomy
from featurex.analyses.circumstances import Circumstances
from featurex.analyses.drawing import upright_points
from featurex.analyses.morphospace import effects, figures
from featurex.analyses.morphospace.analysis import END, Morphospace
from featurex.analyses.morphospace.settings import MorphospaceSettings
from featurex.analyses.morphospace.verdicts import DISPARITIES, MEANS, term_keys, verdicts_of
from featurex.analyses.weights import FEWEST_SHOWN
from featurex.errors import counted, listing
from featurex.report import plates
from featurex.report.anova import anova_cells
from featurex.report.artists import Artist
from featurex.report.formatting import fixed, p_is, percent, reduction, significant, with_and
from featurex.report.groups import ALL
from featurex.report.section import Block, Figure, Listing, Section
from featurex.report.verdicts import pair_keys

_MOST_UNFOLDED = 15
_TERMS = {
    "Principal component (PC)": "One of the main ways in which these faces vary. PC1 is the largest.",
    "Procrustes distance": "How far apart two shapes are, once position, size and rotation are removed.",
    "Disparity": "How much the shapes of a group vary.",
    "Canonical variate (CV)": "A direction of shape that separates the groups. CV1 separates them best.",
    "Allometry": "The change of shape that goes with size.",
}


def morphospace_section(
    found: Morphospace,
    anatomy: Anatomy,
    artist: Artist,
    settings: MorphospaceSettings,
    circumstances: Circumstances,
) -> Section:
    notes, blocks, scores = [], list[Block](), found.space.scores[:, : len(found.ends)]
    if len(found.ends) > 1:
        caption = "Each subject’s scores on the leading principal components."
        if ALL not in found.groups:
            caption += " Large marks are the groups’ means, and each ellipse holds about 95% of a group."
        names = [figures.axis_name(axis, found.space.shares) for axis in range(len(found.ends))]
        draw = partial(figures.scatter, scores, names, found.groups, "The space of shapes")
        blocks.append(Figure("scores", caption, draw))
    if found.cva:
        blocks += effects.cva_blocks(found.cva, list(found.groups))
    if found.allometry:
        blocks.append(effects.allometry_block(found.allometry, anatomy.unit, list(found.groups)))
    if len(scores) < FEWEST_SHOWN:
        notes.append(f"With under {FEWEST_SHOWN} subjects, the shapes are only in morphospace/morphs.")
    else:
        blocks += [*_shapes(found, anatomy, artist, notes), *effects.term_blocks(found, artist, notes)]
    if found.untested:
        notes.append(
            f"No test is given for {listing(found.untested)}, because a variable that was computed from the "
            "shapes always goes with them."
        )
    if "distances" in found.tables and (count := int(found.tables["distances"].distance.isna().sum())):
        notes.append(
            f"The mean shapes of {counted(count, 'pair')} of groups cannot be compared, because the other terms of "
            "the model already tell those groups apart."
        )
    if not anatomy.has_size and not found.allometry:
        notes.append(NO_SIZE)
    if anatomy.mirror is None:
        notes.append("The points do not come in mirror pairs, so asymmetry was not measured.")
    elif not found.asymmetry:
        notes.append("Asymmetry was not measured, because too few subjects have a frontal photo.")
    blocks += _listings(found.tables, settings.sums, found.allowed_for)
    findings, methods = list(_findings(found)), _methods(found, anatomy, settings)
    verdicts = verdicts_of(found.tables, circumstances.names, settings.permutations)
    if verdicts.tests:
        methods += f" {circumstances.methods()}"
    return Section("Morphospace", findings, blocks, methods, notes, findings[:1], verdicts, _TERMS)


def _findings(found: Morphospace) -> Iterator[str]:
    tables, count = found.tables, len(found.ends)
    yield (
        f"In {counted(len(found.space.scores), 'subject')}, "
        f"{', '.join(figures.axis_name(axis, found.space.shares) for axis in range(count))} "
        f"{'hold' if count > 1 else 'holds'} {percent(found.space.shares[:count].sum())}% of the variance in shape."
    )
    if "anova" in tables:
        modelled = int(tables["anova"].df.iloc[-1]) + 1
        among = "" if modelled == len(found.space.scores) else f" in the {modelled:,} who have every variable"
        shares = ", ".join(f"{row.term} {percent(row.r2)}%" for row in tables["anova"][:-2].itertuples())
        yield f"Shape variance explained{among}: {shares}."
    if (pairs := tables.get("distances")) is not None and pairs.distance.notna().any():
        least, most = (significant(each) for each in (pairs.distance.min(), pairs.distance.max()))
        apart = least if least == most else f"{least} to {most}"
        given = f", allowing for {with_and(found.allowed_for)}" * bool(found.allowed_for)
        yield f"The groups’ mean shapes lie a Procrustes distance of {apart} apart{given}."
    if found.cva:
        yield effects.cva_finding(found.cva)
    if found.asymmetry and (sides := found.asymmetry.table).ss.sum() > 1e-12:
        shares = sides.ss / sides.ss.sum()
        rest = (
            f"{percent(shares[1])}% is fluctuating ({p_is(sides.p[1])}), and the rest is error between replicates"
            if len(sides) > 2
            else "the rest is fluctuating asymmetry or digitising error, which only replicates can tell apart"
        )
        yield f"Of the asymmetry, {percent(shares[0])}% is directional ({p_is(sides.p[0])}); {rest}."
    if (error := tables.get("replicates")) is not None:
        yield (
            f"In the {counted(error.df[0] + 1, 'subject')} with replicates, shape has a repeatability of "
            f"{fixed(error.repeatability[0])}, and error is {percent(error.r2[1])}% of the sum of squares."
        )


def _shapes(found: Morphospace, anatomy: Anatomy, artist: Artist, notes: list[str]) -> Iterator[Block]:
    names = [figures.axis_name(axis, found.space.shares) for axis in range(len(found.ends))]
    if hidden := [names[axis] for axis in found.dominated]:
        notes.append(
            f"The ends of {listing(hidden)} rest mostly on one or two subjects, so they are only in "
            "morphospace/morphs. Check those subjects’ points."
        )
    if ends := {name: change for name, change in zip(names, found.ends, strict=True) if name not in hidden}:
        steps = {f"−{END} SD": -1, "Mean": 0, f"+{END} SD": 1}
        draw = partial(plates.morphs, artist, ends, steps, "The ends of the axes", signed=True)
        yield plates.block("axes", f"The shapes at the ends of each axis. {plates.CHANGE}", draw)
        mean, *changes = upright_points(artist, np.array([found.mean, *ends.values()]))
        grids = partial(figures.grids, mean, dict(zip(ends, changes, strict=True)), anatomy.links)
        yield Figure("grids", "Thin-plate splines from the mean shape to the ends of each axis.", grids)
    if (sides := found.asymmetry) and sides.dominated:
        notes.append(
            "Asymmetry rests mostly on one or two subjects, so its maps are only in morphospace/vectors.npz."
        )
    elif sides and sides.table.ss.sum() > 1e-12:
        size = found.space.size
        caption = (
            "Left: how far each place lies from symmetry in the mean shape. Right: how far a subject departs from "
            "that mean asymmetry, as a root mean square."
        )
        draw = partial(figures.asymmetry_maps, artist, sides.directional * size, sides.fluctuating * size)
        yield plates.block("asymmetry", caption, draw)


def _listings(tables: dict[str, pd.DataFrame], sums: str, allowed_for: list[str]) -> Iterator[Listing]:
    if "anova" in tables:
        caption = f"Procrustes ANOVA, with type {sums} sums of squares. R² is a term’s share of the variance in shape."
        yield Listing(caption, anova_cells(tables["anova"]), tests=term_keys(tables["anova"]))
    groups = tables["disparity"]
    cells = {"Group": groups.group, "n": groups.n, "Procrustes variance": groups.disparity.map(significant)}
    adjusted = f" They allow for {with_and(allowed_for)}." * bool(allowed_for)
    error = " The error between replicates has been subtracted." * ("replicates" in tables)
    caption = f"Disparities are mean squared distances from the group’s mean shape.{adjusted}{error}"
    yield Listing(caption, pd.DataFrame(cells))
    if (pairs := tables.get("distances")) is not None:
        for family, caption, values in (
            (MEANS, "Procrustes distances between the groups’ means.", {"Distance": pairs.distance}),
            (DISPARITIES, "Differences in disparity.", {"Difference": pairs.disparity_difference}),
        ):
            cells = {"Group": pairs.group, "Against": pairs.other_group}
            yield Listing(
                caption + adjusted,
                pd.DataFrame(cells | {name: column.map(significant) for name, column in values.items()}),
                folded=len(pairs) > _MOST_UNFOLDED,
                tests=pair_keys(pairs, family),
            )
    for name, caption in (
        ("asymmetry", "The parts of asymmetry."),
        ("replicates", "Subjects and digitising error."),
    ):
        if name in tables:
            yield Listing(caption, anova_cells(tables[name]), folded=True)


def _methods(found: Morphospace, anatomy: Anatomy, settings: MorphospaceSettings) -> str:
    sentences = [anatomy.methods(settings.symmetric), "Principal components were those of their covariances."]
    if found.space.reduced:
        sentences.append(reduction([ALL]))
    if "anova" in found.tables:
        sentences.append(
            f"The Procrustes ANOVA of shape ~ {(settings.model or '').split('~', 1)[-1].strip()} had type "
            f"{settings.sums} sums of squares, sum-to-zero contrasts and centred covariates, and permuted the "
            "residuals of each term’s reduced model. The terms had a Benjamini–Hochberg correction."
        )
    if "distances" in found.tables:
        sentences.append(
            "Each two groups’ means and Procrustes variances were compared by permuting their subjects, with "
            "studentised statistics and Benjamini–Hochberg’s correction."
        )
    if found.allowed_for:
        sentences.append(
            f"The groups’ means were least-squares means given {with_and(found.allowed_for)}, and their variances "
            "were those of the residuals. Subjects outside a pair helped to fit those terms, with random signs."
        )
    if "replicates" in found.tables:
        sentences.append(
            "The error variance of each subject’s mean shape was subtracted from the Procrustes variances."
        )
    sentences += effects.methods(found)
    if found.asymmetry:
        turn = "" if anatomy.turns is None else ", less what a turn of the head explains"
        sentences.append(
            f"Asymmetry was each unsymmetrised shape’s departure from the mean of itself and its mirror image{turn}. "
            "Its mean was tested by changing the subjects’ signs at random."
        )
    if "replicates" in found.tables:
        sentences.append("Repeatability was the intraclass correlation of a subject’s replicates.")
    if found.tables.keys() & {"anova", "distances", "asymmetry", "replicates"}:
        sentences.append(
            f"Tests used {counted(settings.permutations, 'permutation')} (seed {settings.seed})."
        )
    return " ".join(sentences)
