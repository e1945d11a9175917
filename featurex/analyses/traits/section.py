"""The findings, the order of the figures and tables, and the methods."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import pandas as pd

from featurex.analyses.circumstances import Circumstances
from featurex.analyses.targets import Trait
from featurex.analyses.taxonomy.codes import group_prefixes
from featurex.analyses.traits import figures
from featurex.analyses.traits.features import MOST_UNCUT_ROWS, TALL_COMPONENTS
from featurex.analyses.traits.findings import Findings
from featurex.analyses.traits.manuscript import (
    LEARNERS,
    class_measures,
    model_table,
    paper_tables,
    traits_down,
    value_measures,
)
from featurex.analyses.traits.tables import TraitStudy
from featurex.analyses.traits.verdicts import FAMILY
from featurex.errors import counted, listing
from featurex.report.formatting import MISSING, fixed, interval, percent, with_and
from featurex.report.groups import opened, tagged, titled
from featurex.report.section import Block, Figure, Heading, Listing, Section, heading
from featurex.report.trait_panels import pages
from featurex.report.verdicts import key_of
from featurex.stats.fdr import LEVEL
from featurex.stats.folds import FOLDS
from featurex.stats.large import MOST_ROWS
from featurex.stats.problem import MOST_PAIRED
from featurex.stats.selection import RESAMPLES
from featurex.stats.tall import SKETCH_COLUMNS

_TERMS = {
    "Features": "Numbers that describe a face, such as the distances between its landmarks or its texture. The "
    "methods list the sets that were used.",
    "Permutation test": "It asks whether the features fit the trait better than they fit the same scores shuffled "
    "among the subjects. It alone gives p, q and the verdict.",
    "r": "The correlation of a trait with the best model’s predictions for subjects whom that model did not see. It "
    "says how well the trait can be predicted. With no effect, it tends to fall below 0.",
    "Accuracy and baseline": "The share of subjects whom a classifier rightly calls high or low, and the share that "
    "always guessing the larger class gets right. An accuracy means something only if it is above its baseline.",
    "Learner and dimensions": "A kind of model, and the number of principal components of the features that it "
    "takes. A classifier predicts high or low, and a regressor predicts the score.",
    "Balanced, AUC and RMSE": "The mean of the two classes’ accuracies; the chance that a high scorer is ranked above "
    "a low one, where 0.5 is guessing; and a regressor’s typical error, whose baseline is that of predicting the mean.",
}


def traits_section(
    study: TraitStudy,
    traits: Sequence[Trait],
    features: Mapping[str, str],
    extra_shape: bool,
    covariates: Sequence[str],
    seed: int,
    circumstances: Circumstances,
) -> Section:
    """Make the report's section on traits. `features` describes each feature set, by its name."""
    winners = study.best_classifiers
    charts, details = _charts(study)
    blocks = charts + [
        block
        for group, prefix in group_prefixes(list(dict.fromkeys(winners.group))).items()
        for block in _group_blocks(study, group, prefix)
    ]
    cuts = _cuts(traits)
    notes = [
        cuts,
        *(
            f"{tagged(row.trait, row.group)} has no accuracy. {row.reason}"
            for row in winners.itertuples()
            if row.reason
        ),
    ]
    methods = _methods(study, features, extra_shape, covariates, seed, cuts)
    findings = Findings(study, {trait.name: trait for trait in traits})
    return Section(
        "Traits",
        findings.without_tests(),
        [*blocks, Heading("Further figures"), *details] if details else blocks,
        f"{methods} {circumstances.methods()}" if study.permutations else methods,
        notes,
        findings.headlines(),
        findings.verdicts(circumstances.names),
        _TERMS,
    )


def _cuts(traits: Sequence[Trait]) -> str:
    """Return the sentence that says which subjects are in each trait's high class."""
    classes: dict[str, list[str]] = {}
    for trait in traits:
        high = "above the median" if trait.cut is None else trait.high_class
        classes.setdefault(high, []).append("the 16PF factors" if trait.inventory else trait.name)
    each = [f"{high} for {listing(dict.fromkeys(names), 8)}" for high, names in classes.items()]
    return f"For the classifiers, the high class is {with_and(each)}."


def _charts(study: TraitStudy) -> tuple[list[Block], list[Block]]:
    """Return the charts that hold every group: the main ones, and those of the models' details."""
    evident = {(row.group, row.trait) for row in study.verdicts.itertuples() if row.evidence}

    keys = [key_of(FAMILY, *key) for key in sorted(evident)]

    def scored(winners: pd.DataFrame) -> pd.DataFrame:
        rows = winners[winners.reason == ""] if len(winners) else winners
        return rows.assign(evidence=[(row.group, row.trait) in evident for row in rows.itertuples()])

    blocks, details = list[Block](), list[Block]()
    colours = (
        " Colour shows the verdict of the permutation test, which does not rest on these intervals."
        * bool(evident)
    )
    if len(regressors := scored(study.best_regressors)):
        caption = (
            "How well the best model predicts each trait in subjects whom it did not see. An interval that includes 0 "
            f"means that it may predict nothing.{colours}"
        )
        blocks.append(
            Figure("r", caption, partial(figures.correlations, regressors), needs=keys, named_rows=True)
        )
    if len(classifiers := scored(study.best_classifiers)):
        caption = (
            "How often the best classifier tells high scorers from low ones. An interval that includes the baseline "
            f"shows no advantage over guessing the larger class.{colours}"
        )
        blocks.append(
            Figure("accuracy", caption, partial(figures.accuracies, classifiers), needs=keys, named_rows=True)
        )
        curves = study.dimensions.query("task == 'classification' and features not in @study.uncut")
        curves = curves.merge(classifiers[["group", "trait", "baseline"]])
        for name, rows in curves.groupby("features", sort=False):
            for page, some in pages(rows):
                draw = partial(figures.accuracy_by_dimension, some, f"Accuracy by dimension, {name} features")
                caption = f"Uncorrected accuracy by the number of principal components of the {name} features{page}."
                details.append(Figure(f"dimensions_{name}{page}", caption, draw, folded=True))
    for page, some in pages(study.predictions):
        caption = f"Residuals of each trait’s best regressor{page}: a dot for each subject."
        draw = partial(figures.residuals, some.drop(columns="subject"))
        details.append(Figure(f"residuals{page}", caption, draw, folded=True))
    return blocks, details


def _overview(study: TraitStudy, group: str) -> Listing:
    """Return the table of a group's traits: how well each is predicted, and its verdict."""
    regressors = {
        row.trait: row for row in study.best_regressors.itertuples() if row.group == group and not row.reason
    }
    rows = study.best_classifiers[study.best_classifiers.group == group]
    cells = []
    for row in rows.itertuples():
        own = regressors.get(row.trait)
        span = "" if row.reason else f" ({percent(row.ci_low, 0)}–{percent(row.ci_high, 0)})"
        cells.append(
            {
                "Trait": row.trait,
                "n": row.n,
                "r (95% interval)": f"{fixed(own.r)} ({interval(own.ci_low, own.ci_high)})"
                if own
                else MISSING,
                "High class": MISSING if row.reason else row.high_class,
                "Accuracy, % (95% interval)": percent(row.accuracy, 0) + span,
                "Baseline, %": percent(row.baseline, 0),
            }
        )
    caption = "Each trait’s best models, scored on subjects whom they did not see."
    if not study.permutations:
        return Listing(opened(group, caption), pd.DataFrame(cells))
    caption += " p, q and the verdict come from the permutation test, not from r or the accuracy."
    keys = [key_of(FAMILY, group, trait) for trait in rows.trait]
    return Listing(opened(group, caption), pd.DataFrame(cells), tests=keys)


def _group_blocks(study: TraitStudy, group: str, prefix: str) -> list[Block]:
    def own(frame: pd.DataFrame) -> pd.DataFrame:
        rows = frame[frame.group == group]
        return rows[rows.reason == ""] if "reason" in rows else rows

    classifiers, blocks = own(study.classification), [*heading(group), _overview(study, group)]
    for winners, learner, measures in (
        (study.best_classifiers, "classifier", class_measures),
        (study.best_regressors, "regressor", value_measures),
    ):
        caption = opened(group, f"The best {learner} for each trait, corrected for having been chosen.")
        blocks.append(Listing(caption, model_table(own(winners), learner, measures), folded=True))
    regressors = own(study.regression)
    if max(classifiers.features.nunique(), regressors.features.nunique()) > 1:
        chosen = regressors.loc[regressors.best], classifiers.loc[classifiers.best]
        draw = partial(figures.feature_comparison, *chosen, titled("Feature sets", group))
        blocks.append(
            Figure(
                f"features_{prefix}",
                "The feature sets compared, each with the learners that win on most traits, and 95% intervals.",
                draw,
                folded=True,
                named_rows=True,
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
    for task, verb in (("classification", "Classes"), ("regression", "Values")):
        if len(learners := curves.learner[~is_uncut & (curves.task == task)].unique()):
            sentences.append(f"{verb} were predicted from principal components by {_learners(learners)}.")
    if is_uncut.any():
        sentences.append(
            f"With the feature set{'s' * (len(study.uncut) > 1)} {with_and([f'“{name}”' for name in study.uncut])}, "
            f"traits were predicted by {_learners(curves.learner[is_uncut].unique())}, "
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
    cuts: str,
) -> str:
    curves = study.dimensions
    sets = "; ".join(
        f"{name} ({features[name]}; {sizes.max():,} dimensions)"
        if name in study.uncut
        else f"{name} ({features[name]}; {sizes.min()} to {sizes.max()} principal components)"
        for name, sizes in curves.groupby("features", sort=False).dimensions
    )
    sentences = [f"The feature sets were: {sets}."]
    sentences += [*_learner_sentences(study), cuts]
    removal = f", the removal of {listing(covariates, 50)} from the features" if covariates else ""
    sentences += [
        f"Subjects were split into {FOLDS} folds, {_repeats(study.repeats)} (seed {seed}), with all of a "
        f"subject’s photos in one fold. Scaling{removal}, principal components and tuning used the training "
        "folds only.",
        "Each learner took the number of dimensions that scored best over the traits, and the best learner was the one "
        "that won on most traits (Algorithms 1 and 2 of Qin et al. 2016). Scores were corrected for the choice of "
        "model, and intervals found, by "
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
