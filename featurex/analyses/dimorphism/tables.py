"""How well the scores tell the sexes apart, and what else they go with."""

from itertools import combinations

import numpy as np
import pandas as pd

from featurex.analyses.dimorphism.scoring import INCLUDED, Cohort, Scores, ScoringOptions, slope_on
from featurex.shape import procrustes_anova
from featurex.stats.correlation import partial_correlation
from featurex.stats.families import families_among
from featurex.stats.fdr import LEVEL
from featurex.stats.roc import auc, compare_aucs, roc_curve
from featurex.stats.scores import shuffles


def classification(
    scores: np.ndarray,
    positive: np.ndarray,
    folds: np.ndarray,
    cross_validated: bool,
    families: np.ndarray | None,
) -> dict[str, float]:
    """Measure how well the scores tell the sexes apart. A score above zero counts as the positive sex."""
    area, right = auc(scores, positive, cross_validated, families), (scores > 0) == positive
    return {
        "n": len(scores),
        "auc": area.auc,
        "auc_low": area.interval[0],
        "auc_high": area.interval[1],
        "accuracy": right.mean(),
        "accuracy_sd": np.std([right[folds == fold].mean() for fold in np.unique(folds)], ddof=1),
        "baseline": max(positive.mean(), 1 - positive.mean()),
        "balanced_accuracy": (right[positive].mean() + right[~positive].mean()) / 2,
        "r": partial_correlation(scores, positive.astype(float))[0].item(),
    }


def roc_table(scores: Scores, positive: np.ndarray) -> pd.DataFrame:
    curves = []
    for (method, allometry), values in scores.items():
        false, true = roc_curve(values[~np.isnan(values)], positive[~np.isnan(values)])
        curves.append(
            pd.DataFrame(
                {"method": method, "allometry": allometry, "false_positive": false, "true_positive": true}
            )
        )
    return pd.concat(curves)


def comparisons(
    scores: Scores, positive: np.ndarray, cross_validated: bool, families: np.ndarray | None
) -> pd.DataFrame:
    """Compare the AUCs of each two scores that differ only in method or only in allometry, by DeLong's test."""
    rows = []
    for first, second in combinations(scores, 2):
        if first[0] == second[0] or first[1] == second[1]:
            known = ~np.isnan(scores[first] + scores[second])
            a, b, truth = scores[first][known], scores[second][known], positive[known]
            difference = auc(a, truth).auc - auc(b, truth).auc
            z, p = compare_aucs(a, b, truth, cross_validated, families_among(families, known))
            rows.append((*first, *second, difference, z, p))
    names = ["method", "allometry", "other_method", "other_allometry", "difference", "z", "p"]
    return pd.DataFrame(rows, columns=names)


def height_table(scores: Scores, subjects: Cohort, height: np.ndarray) -> pd.DataFrame:
    """Test the effect of height in `score ~ sex + covariates + height`, for each score."""
    rows, given = [], np.column_stack([subjects.positive, subjects.nuisance])
    for key, values in scores.items():
        known = ~np.isnan(values + height)
        slope = slope_on(values[known], height[known], given[known])
        related = families_among(subjects.families, known)
        r, p = partial_correlation(values[known], height[known], given[known], families=related)
        rows.append((*key, known.sum(), float(slope), float(r), float(p)))
    return pd.DataFrame(rows, columns=["method", "allometry", "n", "slope", "partial_r", "p"])


def pc_table(
    versions: dict[str, np.ndarray],
    shares: np.ndarray,
    scores: Scores,
    subjects: Cohort,
    options: ScoringOptions,
) -> pd.DataFrame:
    """Correlate the leading components with sex, and with each score given sex. Use Bonferroni's correction."""
    frames = []
    for allometry, rows in versions.items():
        known, count = ~np.isnan(rows[:, 0]), len(shares)
        leading, sex = rows[known, :count], subjects.positive[known].astype(float)
        related, given = families_among(subjects.families, known), subjects.nuisance
        # A slope within the sexes has an error, which would pass for a difference between them.
        if subjects.height is not None and options.removals.get(allometry):
            given = np.column_stack([given, subjects.height])
        tests = {"sex": partial_correlation(leading, sex, given[known], families=related)} | {
            method: partial_correlation(leading, values[known], sex, families=related)
            for (method, kind), values in scores.items()
            if kind == allometry
        }
        variance = shares * leading.var(axis=0) / versions[INCLUDED][known, :count].var(axis=0)
        for name, (r, p) in tests.items():
            columns = {
                "pc": np.arange(count) + 1,
                "variance": variance,
                "r": r,
                "p": p,
                "evidence": p < LEVEL / count,
            }
            frames.append(pd.DataFrame({"allometry": allometry, "variable": name, **columns}))
    return pd.concat(frames)


def variance_counts(shares: np.ndarray, principal: int) -> dict[float, int]:
    """Return how many components hold 70%, 80% and 90% of the variance, if the `principal` ones reach that."""
    counts = {share: int(np.searchsorted(shares.cumsum(), share)) + 1 for share in (0.7, 0.8, 0.9)}
    return {share: count for share, count in counts.items() if count <= principal}


def anova_orders(subjects: Cohort, permutations: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the mask of the subjects whom the ANOVA takes, and the orders into which it permutes them."""
    known = np.ones(len(subjects.positive), bool) if subjects.height is None else ~np.isnan(subjects.height)
    related = families_among(subjects.families, known)
    return known, shuffles(int(known.sum()), permutations, np.random.default_rng(seed), related)


def anova_tables(
    rows: np.ndarray,
    versions: dict[str, np.ndarray],
    subjects: Cohort,
    options: ScoringOptions,
    names: tuple[str, str],
    permutations: int,
) -> dict[str, pd.DataFrame]:
    """Return the tables of the Procrustes ANOVAs.

    `anova` is sequential, with any covariates first and then sex. `anova_adjusted` tests each term given the others.
    `anova_removed` is of sex in the `versions` from which height was removed.
    """
    height = subjects.height
    known, orders = anova_orders(subjects, permutations, options.seed)

    def table(shapes: np.ndarray, terms: dict[str, np.ndarray], sums: str = "I") -> pd.DataFrame:
        return pd.DataFrame(procrustes_anova(shapes[known], terms, orders, sums=sums).table())

    sex = subjects.positive[known]
    terms = {name: columns[known] for name, columns in subjects.covariates.items()} | {names[0]: sex}
    if height is None:
        return {"anova": table(rows, terms)}
    centred = height[known] - height[known].mean()
    adjusted, removed = table(rows, terms | {names[1]: centred}, "III"), []
    for allometry, within_sex in options.removals.items():
        own = table(versions[allometry], {names[0]: sex})
        # Only the test of sex given height allows for the error of a slope within the sexes.
        if within_sex or subjects.covariates:
            own.loc[0, ["f", "p"]] = adjusted.loc[len(terms) - 1, ["f", "p"]]
        removed.append(own.assign(allometry=allometry)[["allometry", *own]])
    return {
        "anova": table(rows, terms | {names[1]: centred, ":".join(names): sex * centred}),
        "anova_adjusted": adjusted,
        "anova_removed": pd.concat(removed, ignore_index=True),
    }
