"""The correlations and regressions of one group, and the tables of all groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.analyses.correlate.skewed import guarded_p
from featurex.analyses.targets import FEWEST_SUBJECTS, Trait
from featurex.stats.confounding import Adjustment
from featurex.stats.correlation import partial_correlation
from featurex.stats.families import families_among
from featurex.stats.linear import correlation, freedom, regression
from featurex.stats.scores import Design

# The degrees of freedom of a plain correlation of `FEWEST_SUBJECTS`. Covariates and predictors must leave at least
# as many.
_LEAST_FREEDOM = FEWEST_SUBJECTS - 2


@dataclass(frozen=True)
class Pair:
    """A trait and a variable, for the subjects of one group who have both."""

    group: str
    trait: str
    variable: str
    values: np.ndarray  # (subjects, 2): the trait, then the variable
    covariates: np.ndarray
    families: np.ndarray | None
    circumstances: Circumstances = field(default_factory=Circumstances)

    def row(self) -> dict[str, object]:
        trait, variable = self.values.T
        row = {"group": self.group, "trait": self.trait, "variable": self.variable, "n": len(trait)}
        if _has_enough_freedom(self.covariates, variable, self.families):
            found = correlation(trait, variable, self.covariates, self.families)
            row |= vars(found) | {"p": guarded_p(found.p, self.values, self.covariates)}
        return row

    def check(self, p: float) -> Check:
        """Test a finding again, adjusted for the circumstances that are related to the trait."""
        trait, variable = self.values.T
        return self.circumstances.check(p, trait, self.covariates, self._retest, variable)

    def _retest(self, adjustment: Adjustment) -> float:
        values = np.column_stack([adjustment.values, self.values[:, 1]])
        given = np.hstack([self.covariates, adjustment.columns])
        return guarded_p(correlation(values[:, 0], values[:, 1], given, self.families).p, values, given)

    def adjusted(self) -> np.ndarray:
        """Return the values with the covariates' effect removed, around their original means."""
        return Design.of(len(self.values), self.covariates).residuals(self.values) + self.values.mean(axis=0)

    def by_ranks(self) -> tuple[float, float]:
        """Compute Spearman's correlation and its p."""
        rho, p = partial_correlation(
            self.values[:, 0], self.values[:, 1], self.covariates, ranks=True, families=self.families
        )
        return float(rho), float(p)


@dataclass(frozen=True)
class Group:
    traits: Sequence[Trait]
    variables: Sequence[Trait]
    covariates: np.ndarray  # (subjects, columns)


def pairs_of(groups: Mapping[str, Group]) -> list[Pair]:
    """List each pair of a trait and a variable once, even if a name is in both lists."""
    pairs: dict[tuple[str, ...], Pair] = {}
    for label, group in groups.items():
        for trait in group.traits:
            for variable in _others(trait, group):
                known = trait.known & variable.known
                pair = _pair(label, trait, variable, known, group.covariates[known])
                pairs.setdefault((label, *sorted([trait.name, variable.name])), pair)
    return list(pairs.values())


def _pair(label: str, trait: Trait, variable: Trait, known: np.ndarray, covariates: np.ndarray) -> Pair:
    """Make the pair for the `known` subjects. `covariates` has rows for those subjects only."""
    values = np.column_stack([trait.values, variable.values])[known]
    circumstances = (trait.circumstances or Circumstances()).without(variable.columns).take(known)
    families = families_among(trait.families, known)
    return Pair(label, trait.name, variable.name, values, covariates, families, circumstances)


def correlation_table(pairs: Sequence[Pair]) -> pd.DataFrame:
    """Tabulate the pairs' correlations in order, with one false discovery rate over all of them."""
    columns = ["group", "trait", "variable", "n", "r", "ci_low", "ci_high", "p"]
    table = pd.DataFrame([pair.row() for pair in pairs], columns=columns)
    return with_checks(table, [pair.check(p) for pair, p in zip(pairs, table.p, strict=True)])


def regression_tables(groups: Mapping[str, Group]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Regress each trait on all the variables, and return tables of the coefficients and of the models' fits."""
    coefficients, models, checks = [], [], []
    for label, group in groups.items():
        for trait in group.traits:
            variables = [each for each in _others(trait, group) if not each.problem()]
            if not variables:
                continue
            known = trait.known & np.all([each.known for each in variables], axis=0)
            outcome, covariates = trait.values[known], group.covariates[known]
            predictors = np.column_stack([each.values[known] for each in variables])
            families = families_among(trait.families, known)
            if not (
                _has_enough_freedom(covariates, predictors, families) and _still_varies(outcome, covariates)
            ):
                continue
            fit = regression(outcome, predictors, covariates, families)
            models.append((label, trait.name, len(outcome), fit.r2, fit.adjusted_r2, fit.model_p))
            p = [
                guarded_p(each, np.column_stack([outcome, own]), covariates, np.delete(predictors, place, 1))
                for place, (each, own) in enumerate(zip(fit.p, predictors.T, strict=True))
            ]
            for place, variable in enumerate(variables):
                given = np.hstack([covariates, np.delete(predictors, place, 1)])
                checks.append(_pair(label, trait, variable, known, given).check(p[place]))
            for variable, *numbers in zip(
                variables, fit.beta, fit.ci_low, fit.ci_high, p, fit.vif, strict=True
            ):
                coefficients.append((label, trait.name, variable.name, len(outcome), *numbers))
    table = pd.DataFrame(
        coefficients, columns=["group", "trait", "variable", "n", "beta", "ci_low", "ci_high", "p", "vif"]
    )
    table.insert(len(table.columns) - 1, "q", np.nan)
    return with_checks(table, checks), pd.DataFrame(
        models, columns=["group", "trait", "n", "r2", "adjusted_r2", "p"]
    )


def _others(trait: Trait, group: Group) -> list[Trait]:
    return [variable for variable in group.variables if variable.name != trait.name]


def _has_enough_freedom(covariates: np.ndarray, predictors: np.ndarray, families: np.ndarray | None) -> bool:
    count = len(covariates)
    return (
        count >= FEWEST_SUBJECTS
        and freedom(Design.of(count, covariates, predictors), families) >= _LEAST_FREEDOM
    )


def _still_varies(outcome: np.ndarray, covariates: np.ndarray) -> bool:
    """Tell whether the outcome still varies after the covariates are removed."""
    return Design.of(len(outcome), covariates, outcome).freedom < Design.of(len(outcome), covariates).freedom
