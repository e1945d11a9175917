"""The paragraph of methods."""

from collections.abc import Mapping

from featurex.analyses.dimorphism.analysis import Dimorphism
from featurex.analyses.dimorphism.reported import Description, DimorphismDisplay
from featurex.analyses.dimorphism.sampling import FEWEST_PAIRS
from featurex.errors import counted, listing
from featurex.report.formatting import reduction, with_and
from featurex.stats.effects import DRAWS
from featurex.stats.folds import FOLDS
from featurex.stats.large import MOST_ROWS


def methods(groups: Mapping[str, DimorphismDisplay], description: Description) -> str:
    options, sentences = description.options, [description.shapes]
    matched = f"matched for {description.age}" if description.age else "drawn at random"
    for label, group in groups.items():
        found = group.found
        counts = "–".join(map(str, sorted({min(found.components), max(found.components)})))
        sentences.append(
            f"In {'the sample' if len(groups) == 1 else label}, {_design(found, matched)}; the models kept {counts} "
            "principal components. The AUCs’ intervals and tests used "
            f"{variance_used(found)}.{'' if found.held_out else ' The intervals were taken on the logit scale.'}"
        )
    large = [label for label, group in groups.items() if group.found.large]
    if reduced := [label for label, group in groups.items() if group.found.reduced]:
        sentences.append(reduction(reduced))
    if large:
        sentences.append(
            f"In a large sample ({listing(large, 50)}), one Procrustes fit and one number of components "
            f"served all folds, and any parallel analysis and the segments rested on at most {MOST_ROWS:,} "
            "random subjects."
        )
    steps = "the principal components"
    if len(large) < len(groups):
        steps = f"the Procrustes mean, {steps}"
        if options.components is None:
            steps += ", their number (by parallel analysis)"
    if description.covariates:
        steps += f", the regression on {with_and(description.covariates)} within the sexes"
    if description.height:
        way = (
            "within the sexes (and, beside it, with the sexes pooled)"
            if options.within_sex
            else "with the sexes pooled"
        )
        steps += f", the regression on {description.height} {way}"
    sentences += [
        f"Training subjects alone gave {steps} and the two axes: the difference of the sexes’ means "
        "(regression score) and the canonical variate (CVA score). Scores are z scores about the midpoint "
        "of the two means, and accuracy is that of their sign.",
    ]
    if description.covariates or (description.height and options.within_sex):
        sentences.append(
            "Scores were corrected, by Stein’s lemma, for the part of a removed variable that the noise of its "
            "slope within the sexes adds to them."
        )
    sentences += [
        f"Procrustes ANOVA used {description.permutations:,} permutations of reduced-model residuals (seed "
        f"{options.seed}){', with height centred' if description.height else ''}.",
        "Distances, angles and morphs rest on all of a group’s subjects. The intervals and tests of distances and "
        f"angles came from {DRAWS:,} draws of a wild bootstrap, with the noise’s expected part taken out of the "
        "vectors’ inner products.",
    ]
    if any(group.found.segments is not None for group in groups.values()):
        removed = [description.sex.column, description.height, description.weight, description.age]
        names = with_and(list(dict.fromkeys(filter(None, [*removed, *description.covariates]))))
        sentences.append(
            "Segments are k-means clusters, as many as gave the best silhouette, of ten principal "
            f"components of the RV coefficients between points, after removing {names}. "
            "Each was aligned on its own."
        )
    return " ".join(sentences)


def _design(found: Dimorphism, matched: str) -> str:
    if found.held_out:
        return (
            f"{(found.sets == 'test').sum() // 2} of {found.pairs} male–female pairs, {matched}, were held "
            "out to evaluate a model of the other pairs, and all other subjects were scored by "
            f"{FOLDS}-fold cross-validation"
        )
    scored = f"all {len(found.positive)} subjects were scored by stratified {FOLDS}-fold cross-validation"
    if found.families is not None:
        return f"a hold-out of male–female pairs would have parted families, so {scored}"
    if found.pairs >= FEWEST_PAIRS:
        return f"since another group allowed no hold-out, {scored}"
    return (
        f"{counted(found.pairs, 'male–female pair')}, {matched}, were too few for a hold-out "
        f"({FEWEST_PAIRS} are needed), so {scored}"
    )


def variance_used(found: Dimorphism) -> str:
    if found.held_out:
        return "DeLong’s variance"
    variance = "DeLong’s variance" if found.families is None else "Obuchowski’s variance for clustered data"
    return f"twice {variance}, since cross-validated scores are not independent"
