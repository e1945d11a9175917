"""A low and a high set of subjects that are alike in other variables, with the table of their balance."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.analyses.average.directions import usable_traits
from featurex.analyses.context import Context
from featurex.analyses.weights import SHARE
from featurex.commands.stimuli.settings import StimulusSettings
from featurex.errors import InputError, listing
from featurex.report.plates import stems
from featurex.stats.matching import ALIKE, cohens_d, matched_extremes

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class MatchedSets:
    """Two matched sets. `members` has each chosen subject's `set` and values, and is indexed by subject."""

    members: pd.DataFrame
    balance: pd.DataFrame
    methods: str


def matched_sets(context: Context, subjects: list[str], settings: StimulusSettings) -> MatchedSets:
    """Choose the two sets among these subjects. A subject who lacks one of the values is left out."""
    trait, *more = usable_traits(context, subjects, [str(settings.contrast)], "contrast")
    if more:
        raise InputError(f"`contrast` cannot be {settings.contrast}, which is several variables. Give one.")
    others = _other_variables(context, subjects, settings.alike)
    if trait.name in (name.partition(" = ")[0] for name in others):
        raise InputError(f"The sets cannot both differ and be alike in {trait.name}. Take it out of `alike`.")
    data = pd.concat([pd.Series(trait.values, subjects, name=trait.name), others], axis=1)
    context.leave_out(data.index[data.isna().any(axis=1)].tolist(), "the sets", "a value is missing")
    trait, data = trait.take(np.flatnonzero(data.notna().all(axis=1))), data.dropna()
    is_high = trait.classes == 1 if len(data) else np.array([], bool)
    most = int(min(is_high.sum(), (~is_high).sum()))
    count = settings.extremes or max(2, min(most, int(SHARE * len(data))))
    if count > most:
        raise InputError(
            f"Two sets of {count} need {count} low and {count} high scorers in {trait.name}, but there are "
            f"{(~is_high).sum()} and {is_high.sum()}. Give a smaller `extremes`, or use more subjects."
        )
    values = data.to_numpy()
    if (found := matched_extremes(trait.values, is_high, values[:, 1:], count)) is None:
        raise InputError(
            f"No two sets of {count} were found that differ in {trait.name} and are alike in "
            f"{listing(settings.alike, 20)}. Give another number for `extremes`, or fewer variables for `alike`."
        )
    names = stems(map(context.aliases.restored, trait.levels)) if trait.levels else ["low", "high"]
    members = data.iloc[np.concatenate(found)].copy()
    members.insert(0, "set", np.repeat(names, count), allow_duplicates=True)
    balance = _balance(data, *found)
    methods = _methods(balance, names, count, len(data))
    log.info("%s", methods)
    if unlike := balance.variable[1:][balance.d[1:].abs() > ALIKE].tolist():
        log.warning(
            "The sets still differ by more than d = %s in %s. See balance.csv.", ALIKE, listing(unlike)
        )
    return MatchedSets(members, balance, methods)


def _other_variables(context: Context, subjects: list[str], names: tuple[str, ...]) -> pd.DataFrame:
    """Give a column for each number, and a column of 0 and 1 for each level of a category."""
    columns = {}
    for name in names:
        context.variables.check_known(name.partition("(")[2].rstrip(")") or name, "alike")
        factor, design = context.covariate(subjects, name)
        table, column = context.column(subjects, factor.variable, "alike")
        if design.shape[1] == 1 and table.is_numeric(column):
            columns[column] = design[:, 0]
            continue
        cells = np.array(table.levels(column))
        for level in sorted(set(cells) - {""}):
            columns[f"{column} = {level}"] = np.where(cells == "", np.nan, cells == level)
    return pd.DataFrame(columns, subjects)


def _balance(data: pd.DataFrame, low: np.ndarray, high: np.ndarray) -> pd.DataFrame:
    """Compare the sets in each variable, beside the plain lowest and highest scorers in the first one."""
    values = data.to_numpy()
    order = values[:, 0].argsort(kind="stable")
    table = {"variable": data.columns, "n": len(low)}
    for name, rows in (("low", low), ("high", high)):
        table |= {f"mean_{name}": values[rows].mean(axis=0), f"sd_{name}": values[rows].std(axis=0, ddof=1)}
    unmatched = cohens_d(values[order[: len(low)]], values[order[-len(low) :]])
    return pd.DataFrame(table | {"d": cohens_d(values[low], values[high]), "d_unmatched": unmatched})


def _methods(balance: pd.DataFrame, names: list[str], count: int, candidates: int) -> str:
    first, others = balance.iloc[0], balance[1:]
    sentence = f"From {candidates:,} subjects, two sets of {count} were chosen ({names[0]} and {names[1]})"
    if np.isfinite(first.d):
        sentence += (
            f" to differ as much as possible in {first.variable} (means {first.mean_low:.3g} and "
            f"{first.mean_high:.3g}, d = {first.d:.2f})"
        )
    if len(others):
        sentence += (
            f". Integer programming kept them alike in {listing(others.variable, 50)} (largest |d| = "
            f"{others.d.abs().max():.2f})"
        )
    return sentence + "."
