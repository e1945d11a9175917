"""The findings, the order of the figures and tables, and the methods."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from featurex.analyses.targets import BY_CONSTRUCTION, Trait
from featurex.analyses.taxonomy.codes import group_prefixes
from featurex.analyses.traits import figures
from featurex.analyses.traits.features import MOST_UNCUT_ROWS, TALL_COMPONENTS
from featurex.analyses.traits.manuscript import (
    LEARNERS,
    class_measures,
    model_table,
    paper_tables,
    summary_tables,
    traits_down,
    value_measures,
)
from featurex.analyses.traits.tables import TraitStudy
from featurex.errors import counted, listing
from featurex.report.formatting import fixed, interval, percent, probability, with_and
from featurex.report.groups import ALL, opened, tagged, titled
from featurex.report.section import Block, Figure, Listing, Section, heading
from featurex.report.trait_panels import pages
from featurex.stats.association import POWER
from featurex.stats.fdr import LEVEL
from featurex.stats.folds import FOLDS
from featurex.stats.large import MOST_ROWS
from featurex.stats.problem import MOST_PAIRED
from featurex.stats.selection import RESAMPLES
from featurex.stats.tall import SKETCH_COLUMNS

# With more rows than this, the findings name only what stands out.
_SPELT_OUT = 6
_TERMS = (
    "r is the correlation of a trait with its predictions for subjects whom the model did not see; with no effect it "
    "tends to fall below 0. Balanced accuracy is the mean of the two classes’ accuracies. The AUC is "
    "the chance that a high scorer is ranked above a low one. The RMSE is a regressor’s typical error, "
    "and its baseline that of predicting the mean. q is p corrected for the number of tests. Algorithm 2 picks "
    "the learner that wins on most traits."
)


def traits_section(
    study: TraitStudy,
    traits: Sequence[Trait],
    features: Mapping[str, str],
    extra_shape: bool,
    covariates: Sequence[str],
    seed: int,
) -> Section:
    """`features` describes each feature set, by its name."""
    winners = study.best_classifiers
    blocks = _charts(study) + [
        block
        for group, prefix in group_prefixes(list(dict.fromkeys(winners.group))).items()
        for block in _group_blocks(study, group, prefix)
    ]
    notes = [
        "An accuracy means something only beside its baseline, which is what always guessing the larger "
        "class scores. "
        "The verdict, not the best accuracy, says whether there is an effect.",
        _TERMS,
        *(
            f"{tagged(row.trait, row.group)} has no accuracy. {row.reason}"
            for row in winners.itertuples()
            if row.reason
        ),
    ]
    return Section(
        "Traits",
        _findings(study, {trait.name: trait for trait in traits}),
        blocks,
        _methods(study, features, extra_shape, covariates, seed),
        notes,
        _headlines(study, {trait.name for trait in traits if trait.computed_from}),
    )


def _headlines(study: TraitStudy, computed: set[str]) -> list[str]:
    if not len(tested := study.verdicts.dropna(subset="q")):
        return ["No trait had a test, so the scores say little of whether there is an effect."]
    r = {(row.group, row.trait): row.r for row in study.best_regressors.itertuples() if not row.reason}
    found = []
    for row in tested[tested.evidence].sort_values("q", kind="stable").itertuples():
        strength = (
            f"out-of-sample r = {fixed(r[row.group, row.trait])}, " if (row.group, row.trait) in r else ""
        )
        shares = "; computed from other traits" if row.trait in computed else ""
        found.append(f"{row.trait} ({opened(row.group, strength)}q = {row.q:.2g}{shares})")
    headlines = (
        [f"There is evidence that the features carry information about {listing(found, 3)}."] if found else []
    )
    if quiet := len(tested) - len(found):
        reach = tested.smallest_effect[~tested.evidence].median()
        limit = f", which could find correlations from about {fixed(reach)}" if pd.notna(reach) else ""
        claim = (
            "There is none in"
            if found
            else f"No evidence that the features carry information about {listing(tested.trait.unique(), 3)}, in"
        )
        headlines.append(f"{claim} {counted(quiet, 'other test' if found else 'test')}{limit}.")
    return headlines


def _findings(study: TraitStudy, traits: Mapping[str, Trait]) -> list[str]:
    rows = list(study.best_classifiers.itertuples())
    verdicts = {(row.group, row.trait): row for row in study.verdicts.itertuples()}
    regressors = {(row.group, row.trait): row for row in study.best_regressors.itertuples() if not row.reason}
    findings, quiet, tested = [], [], []
    for row in rows:
        key, trait = (row.group, row.trait), traits[row.trait]
        verdict, regressor = verdicts.get(key), regressors.get(key)
        # Nobody asked for the classes of a trait that is cut at its median.
        is_classified = not regressor or trait.cut is not None
        if verdict:
            notable = verdict.evidence
        else:
            notable = (is_classified and row.ci_low > row.baseline) or (regressor and regressor.ci_low > 0)
        if trait.from_shape and not trait.problem():
            findings.append(
                opened(
                    row.group, f"{row.trait} is described in the tables, but not tested. {BY_CONSTRUCTION}"
                )
            )
        elif len(rows) <= _SPELT_OUT or notable:
            sentences = (
                regressor and _correlation(regressor),
                verdict and verdict.verdict.replace("Not tested.", f"{row.trait} was not tested."),
                _accuracy(row, verdict) if is_classified else "",
                trait.derivation,
            )
            findings.append(opened(row.group, " ".join(filter(None, sentences))))
        else:
            quiet.append(row)
            if pd.notna(verdict.q) if verdict else regressor or not row.reason:
                tested.append(row)
    if tested:
        claim = "No evidence" if verdicts else "No prediction was clearly above chance"
        reach = study.verdicts.smallest_effect.dropna()
        limit = (
            f" This sample would have found a correlation of about {fixed(reach.median())} or more in "
            f"{POWER:.0%} of studies."
            if len(reach)
            else ""
        )
        findings.append(
            f"{claim} for {'the other' if findings else 'any of the'} {len(tested)} pairs of trait and "
            f"group.{limit}"
        )
    # A high accuracy that only reflects a lopsided trait is the easiest result to misread.
    lopsided = sorted(
        (row for row in tested if row.accuracy >= 0.75 and row.ci_low <= row.baseline),
        key=lambda row: -row.accuracy,
    )
    findings += [opened(row.group, _accuracy(row, None)) for row in lopsided[:4]]
    if untested := len(quiet) - len(tested):
        findings.append(
            f"{counted(untested, 'pair')} of trait and group could not be tested; the notes give the reasons."
        )
    return findings


def _correlation(row: Any) -> str:
    numbers = f"r = {fixed(row.r)} (95% interval {interval(row.ci_low, row.ci_high)})"
    return f"Out of sample, the best model of {row.trait} has {numbers}."


def _accuracy(row: Any, verdict: Any) -> str:
    if row.reason:
        return "" if verdict and pd.isna(verdict.q) else f"{row.trait} was not classified. {row.reason}"
    if row.ci_low > row.baseline:
        comparison = "which beats"
    else:
        comparison = (
            "which is no better than" if row.accuracy < row.baseline + 0.02 else "which is not clearly above"
        )
    span = f"95% interval {percent(row.ci_low, 0)}–{percent(row.ci_high, 0)}%"
    return (
        f"The best classifier of {row.trait} scores {row.accuracy:.0%} ({span}), {comparison} its "
        f"baseline of {row.baseline:.0%}."
    )


def _charts(study: TraitStudy) -> list[Block]:
    """Those that hold every group."""
    evident = {(row.group, row.trait) for row in study.verdicts.itertuples() if row.evidence}

    def scored(winners: pd.DataFrame) -> pd.DataFrame:
        rows = winners[winners.reason == ""] if len(winners) else winners
        return rows.assign(evidence=[(row.group, row.trait) in evident for row in rows.itertuples()])

    blocks: list[Block] = []
    if len(regressors := scored(study.best_regressors)):
        caption = (
            "Each trait’s correlation with its best regressor’s predictions out of sample, corrected for the "
            "choice of that regressor."
        )
        blocks.append(Figure("r", caption, partial(figures.correlations, regressors)))
    if len(classifiers := scored(study.best_classifiers)):
        caption = (
            "Each trait’s best classifier over all features, learners and dimensions, corrected for having "
            "been chosen. An interval that includes the baseline shows no advantage over guessing the "
            "larger class."
        )
        blocks.append(Figure("accuracy", caption, partial(figures.accuracies, classifiers)))
        curves = study.dimensions.query("task == 'classification' and features not in @study.uncut")
        curves = curves.merge(classifiers[["group", "trait", "baseline"]])
        for name, rows in curves.groupby("features", sort=False):
            for page, some in pages(rows):
                draw = partial(figures.accuracy_by_dimension, some, f"Accuracy by dimension, {name} features")
                caption = f"Uncorrected accuracy by the number of principal components of the {name} features{page}."
                blocks.append(Figure(f"dimensions_{name}{page}", caption, draw, folded=True))
    for page, some in pages(study.predictions):
        caption = f"Residuals of each trait’s best regressor{page}: a dot for each subject."
        draw = partial(figures.residuals, some.drop(columns="subject"))
        blocks.append(Figure(f"residuals{page}", caption, draw, folded=True))
    return blocks


def _group_blocks(study: TraitStudy, group: str, prefix: str) -> list[Block]:
    def own(frame: pd.DataFrame) -> pd.DataFrame:
        rows = frame[frame.group == group]
        return rows[rows.reason == ""] if "reason" in rows else rows

    classifiers, verdicts = own(study.classification), own(study.verdicts)
    blocks = heading(group)
    blocks += [Listing(caption, table) for caption, table in summary_tables(study, group).items()]
    if len(verdicts):
        cells = {"Trait": verdicts.trait, "p": verdicts.p.map(probability), "Verdict": verdicts.verdict}
        blocks.append(
            Listing("The verdict on each trait.", pd.DataFrame(cells), folded=len(verdicts) > _SPELT_OUT)
        )
    regressors = own(study.regression)
    if max(classifiers.features.nunique(), regressors.features.nunique()) > 1:
        chosen = regressors.loc[regressors.best], classifiers.loc[classifiers.best]
        draw = partial(figures.feature_comparison, *chosen, titled("Feature sets", group))
        blocks.append(
            Figure(
                f"features_{prefix}",
                "The feature sets compared, each with its best regressor and classifier by Algorithm 2.",
                draw,
                folded=group != ALL,
            )
        )
    blocks += [
        Listing(caption, traits_down(table), folded=True)
        for caption, table in paper_tables(study, group).items()
    ]
    for rows, learner, measures in (
        (classifiers, "classifier", class_measures),
        (regressors, "regressor", value_measures),
    ):
        caption = opened(
            group, f"Every {learner} beside its baseline, corrected for the choice of dimensions."
        )
        blocks.append(Listing(caption, model_table(rows, learner, measures), folded=True))
    return blocks


def _learners(names: Iterable[str]) -> str:
    return with_and([LEARNERS[name][1] if name in LEARNERS else name for name in names])


def _learner_sentences(study: TraitStudy) -> list[str]:
    curves, sentences = study.dimensions, []
    is_uncut = curves.features.isin(study.uncut)
    if (curves.task == "classification").any():
        sentences.append(
            "To be classified, traits with more than two values were cut at their stated value (5.5 for stens) or "
            "at the group’s median."
        )
    for task, verb in (("classification", "Classes"), ("regression", "Values")):
        if len(learners := curves.learner[~is_uncut & (curves.task == task)].unique()):
            sentences.append(f"{verb} were predicted from principal components by {_learners(learners)}.")
    if is_uncut.any():
        sentences.append(
            f"From {with_and(study.uncut)}, traits were predicted by {_learners(curves.learner[is_uncut].unique())}, "
            "with classes coded as 0 and 1, and with the penalty that had the least leave-one-out error."
        )
    return sentences


def _repeats(by_group: Mapping[str, int]) -> str:
    times = {group: counted(repeats, "time") for group, repeats in by_group.items()}
    if len(set(times.values())) == 1:
        return next(iter(times.values()))
    return with_and([f"{each} in {group}" for group, each in times.items()])


def _methods(
    study: TraitStudy,
    features: Mapping[str, str],
    extra_shape: bool,
    covariates: Sequence[str],
    seed: int,
) -> str:
    curves = study.dimensions
    sets = "; ".join(
        f"{name} ({features[name]}; {sizes.max():,} dimensions)"
        if name in study.uncut
        else f"{name} ({features[name]}; {sizes.min()} to {sizes.max()} principal components)"
        for name, sizes in curves.groupby("features", sort=False).dimensions
    )
    sentences = [f"The feature sets were: {sets}."]
    sentences += _learner_sentences(study)
    removal = f", the removal of {listing(covariates, 50)} from the features" if covariates else ""
    sentences += [
        f"Subjects were split into {FOLDS} folds, {_repeats(study.repeats)} (seed {seed}), with all of a "
        f"subject’s photos in one fold. Scaling{removal}, principal components and tuning used the training "
        "folds only.",
        "Each learner’s number of dimensions was chosen by Algorithm 1 of Qin et al., and the best learner "
        "by their Algorithm 2. Scores were corrected for the choice of model, and intervals found, by "
        f"repeating that choice in {RESAMPLES} bootstrap samples of subjects and scoring the subjects left "
        "out.",
    ]
    if study.large_groups:
        sentences.append(
            f"In the groups of over {MOST_ROWS:,} inputs ({listing(study.large_groups, 50)}), "
            f"descriptors and shapes were first reduced to {SKETCH_COLUMNS} "
            "columns by a fixed random sketch, one Procrustes fit served all folds, and Parzen windows and "
            f"support vectors were fitted on {MOST_PAIRED:,} random training rows."
        )
        if study.uncut:
            sentences.append(
                f"For {with_and(study.uncut)}, the sketch was used only above {MOST_UNCUT_ROWS:,} inputs, with ridge "
                f"regression on up to {TALL_COMPONENTS} principal components."
            )
    if study.permutations:
        seen = list(features)
        if extra_shape:
            seen.append("shape (Procrustes coordinates)")
        sentences.append(
            f"Each verdict is a permutation test ({study.permutations:,} permutations of "
            f"subjects{', after removing the covariates' if covariates else ''}) of the variance in the "
            "trait’s normal scores that a ridge regression fits, at its largest over two penalties and the "
            f"feature sets {listing(seen, 50)}. The {counted(int(study.verdicts.p.count()), 'test')} "
            f"had a Benjamini–Hochberg correction; evidence means q < {LEVEL}."
        )
    return " ".join(sentences)
