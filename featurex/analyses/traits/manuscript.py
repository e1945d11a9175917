"""A trait study's tables as they are printed, each under its caption."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from featurex.analyses.traits.tables import TraitStudy
from featurex.report.formatting import MISSING, fixed, interval, percent, probability, significant
from featurex.report.groups import opened

# Each one's name in a table, and in a sentence. A learner that is not listed goes by its key.
LEARNERS = {
    "parzen": ("Parzen", "Parzen windows"),
    "tree": ("Tree", "a decision tree"),
    "knn": ("5-NN", "5-nearest neighbours"),
    "naive_bayes": ("Naive Bayes", "naive Bayes"),
    "forest": ("Forest", "a random forest"),
    "linear": ("Linear", "linear regression"),
    "ridge": ("Ridge", "ridge regression"),
    "lasso": ("Lasso", "the lasso"),
    "pinv": ("Pseudo-inverse", "the pseudo-inverse"),
    "svr": ("SVR", "support vector regression"),
    "kernel_ridge": ("Kernel ridge", "ridge regression with a Gaussian kernel"),
}
_TRAITS_ACROSS = 7


def learner_name(name: str) -> str:
    return LEARNERS[name][0] if name in LEARNERS else name


def paper_tables(study: TraitStudy, group: str | None = None) -> dict[str, pd.DataFrame]:
    """Lay out tables as Qin et al. do, with a row for each learner and a column for each trait.

    The baseline is added.
    """
    tables = {}
    for frame, learner, measure, shown in (
        (study.classification, "classifier", "mean accuracy, %", percent),
        (study.regression, "regressor", "mean RMSE", significant),
    ):
        chosen = frame[(frame.reason == "") & ((frame.group == group) | (group is None))]
        chosen = chosen[~chosen.features.isin(study.uncut)]
        for (label, features), rows in chosen.groupby(["group", "features"], sort=False):
            caption = opened(
                label,
                f"{features.capitalize()} features: {measure}, with 1.96 standard errors over the repeats in "
                "brackets. The values are not corrected for the "
                "choice of dimensions. * The learner that wins on most traits.",
            )
            tables[caption] = _paper_block(rows, learner, shown)
    return tables


def best_dimensions(study: TraitStudy) -> pd.DataFrame:
    """Make Qin et al.'s Table 4: each learner's dimensions by Algorithm 1, and the traits that they serve."""
    columns, rows = ["group", "task", "features", "learner", "dimensions", "best"], []
    for task, frame, learner in (
        ("classification", study.classification, "classifier"),
        ("regression", study.regression, "regressor"),
    ):
        tested = frame[(frame.reason == "") & ~frame.features.isin(study.uncut)]
        tested = tested.rename(columns={learner: "learner"}).assign(task=task)
        rows += [(*choice, ", ".join(each.trait)) for choice, each in tested.groupby(columns, sort=False)]
    return pd.DataFrame(rows, columns=[*columns, "traits"]).astype({"dimensions": int})


def dimension_tables(study: TraitStudy) -> dict[str, pd.DataFrame]:
    """Lay out the dimensions that Algorithm 1 chose, and each learner's scores from which it chose them."""
    tables, chosen = {}, best_dimensions(study)
    for (label, task), rows in chosen.groupby(["group", "task"], sort=False):
        cells = rows.assign(cell=rows.dimensions.astype(str) + rows.best.map({True: "*", False: ""}))
        wide = cells.groupby(["learner", "features"]).cell.agg(", ".join).unstack(fill_value=MISSING)
        wide = wide.loc[rows.learner.unique(), rows.features.unique()].rename(index=learner_name)
        caption = f"Dimensions chosen for {task}, by feature set. * The learner that wins on most traits."
        tables[opened(label, caption)] = wide.reset_index(names="Learner")
    curves = study.dimensions[~study.dimensions.features.isin(study.uncut)]
    for (label, task, features, learner), rows in curves.groupby(
        ["group", "task", "features", "learner"], sort=False
    ):
        measure, shown = ("accuracy, %", percent) if task == "classification" else ("RMSE", significant)
        wide = rows.pivot(index="dimensions", columns="trait", values="score")[rows.trait.unique()]
        caption = (
            f"{features.capitalize()} features, {learner_name(learner)}: mean {measure} at each number of "
            "dimensions, not corrected for the choice among them."
        )
        tables[opened(label, caption)] = wide.map(shown).reset_index(
            names="Dimensions", allow_duplicates=True
        )
    return tables


def page_wide(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Cut the paper's tables into pieces with as many traits as a page holds."""
    pieces = {}
    for caption, table in tables.items():
        for start in range(1, table.shape[1], _TRAITS_ACROSS):
            columns = [0, *range(start, min(start + _TRAITS_ACROSS, table.shape[1]))]
            pieces[caption if start == 1 else f"Continued from trait {start}. {caption}"] = table.iloc[
                :, columns
            ]
    return pieces


def traits_down(table: pd.DataFrame) -> pd.DataFrame:
    """Transpose one of the paper's tables, so that any number of traits fits on a screen."""
    return pd.DataFrame(table.T.reset_index().to_numpy()[1:], columns=["Trait", *table.iloc[:, 0]])


def _paper_block(rows: pd.DataFrame, learner: str, shown: Callable[[float], str]) -> pd.DataFrame:
    cells: dict[str, list[str]] = {}
    baselines: dict[str, str] = {}
    for row in rows.itertuples():
        cell = f"{shown(row.paper_mean)} ({shown(row.paper_interval)})" + "*" * row.best
        cells.setdefault(row.trait, []).append(cell)
        baselines.setdefault(row.trait, shown(row.baseline))
    columns = [[*own, baselines[trait]] for trait, own in cells.items()]
    names = [*map(learner_name, dict.fromkeys(rows[learner])), "Baseline"]
    return pd.DataFrame(zip(names, *columns, strict=True), columns=[learner.capitalize(), *cells])


def summary_tables(study: TraitStudy, group: str | None = None) -> dict[str, pd.DataFrame]:
    """Make the tables that show each trait's best model beside its baseline and its verdict."""
    tables = {}
    for frame, what, measures in (
        (study.best_classifiers, "classifier", class_measures),
        (study.best_regressors, "regressor", value_measures),
    ):
        if len(study.verdicts) and len(frame):
            frame = frame.merge(
                study.verdicts[["group", "trait", "p", "q", "evidence"]], on=["group", "trait"]
            )
        for label, rows in frame.groupby("group", sort=False):
            if group in (None, label):
                caption = opened(label, f"The best {what} for each trait, corrected for having been chosen.")
                tables[caption] = model_table(rows, what, measures)
    return tables


def model_table(rows: pd.DataFrame, learner: str, measures: Callable[[Any], dict[str, str]]) -> pd.DataFrame:
    cells = []
    for row in rows.itertuples():
        model = (
            MISSING
            if row.reason
            else f"{learner_name(getattr(row, learner))}, {row.features}, {row.dimensions:.0f}"
        )
        cells.append(
            {"Trait": row.trait, "n": row.n, "Learner, features, dimensions": model, **measures(row)}
        )
        if "q" in rows:
            evidence = "yes" if row.evidence else "no"
            if pd.isna(row.q):
                evidence = MISSING
            cells[-1] |= {
                "p": probability(row.p),
                "q": probability(row.q),
                "Evidence, by the permutation test": evidence,
            }
    return pd.DataFrame(cells)


def class_measures(row: Any) -> dict[str, str]:
    return {
        "Accuracy, %": percent(row.accuracy),
        "95% interval": MISSING if row.reason else f"{percent(row.ci_low, 0)}–{percent(row.ci_high, 0)}",
        "Baseline, %": percent(row.baseline),
        "Balanced, %": percent(row.balanced_accuracy),
        "AUC": fixed(row.auc),
    }


def value_measures(row: Any) -> dict[str, str]:
    return {
        "RMSE": significant(row.rmse),
        "Baseline": significant(row.baseline),
        "r": fixed(row.r),
        "95% interval": interval(row.ci_low, row.ci_high),
    }
