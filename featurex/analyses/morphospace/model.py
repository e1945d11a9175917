"""From the user's formula and the study's variables to a Procrustes ANOVA."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from featurex.analyses.checked_anova import checked_terms
from featurex.analyses.circumstances import Circumstances
from featurex.analyses.context import Context
from featurex.analyses.variables import is_coded
from featurex.errors import InputError, listing
from featurex.formats.tables import fold
from featurex.shape import procrustes_anova
from featurex.stats.formula import Factor, Term, model_columns, parse_formula, term_label
from featurex.stats.scores import Design

SIZE = "centroid_size"


@dataclass(frozen=True)
class Model:
    known: np.ndarray  # whether each subject has all its variables
    columns: dict[str, np.ndarray]  # each term's, for those subjects
    untested: list[str]  # the terms with a variable that was made from the shapes
    terms: list[Term]
    values: dict[Factor, np.ndarray]  # each factor's numbers or categories, for those subjects

    @property
    def variables(self) -> dict[str, list[str]]:
        """The names of the variables in each term."""
        return {term_label(term): [factor.variable for factor in term] for term in self.terms}

    def terms_with(self, names: Iterable[str]) -> list[str]:
        """Return the terms that hold any of these variables."""
        folded = set(map(fold, names))
        return [term for term, own in self.variables.items() if folded.intersection(map(fold, own))]

    def terms_within(self, names: Iterable[str]) -> list[str]:
        """Return the terms that hold no variable other than these."""
        folded = set(map(fold, names))
        return [term for term, own in self.variables.items() if folded.issuperset(map(fold, own))]

    def covariates(self, without: list[str]) -> np.ndarray:
        """Return the (subjects, columns) values of all other terms, with zeros for a subject who lacks a variable."""
        blocks = [columns for term, columns in self.columns.items() if term not in without]
        covariates = np.zeros((len(self.known), sum(block.shape[1] for block in blocks)))
        if blocks:
            covariates[self.known] = np.hstack(blocks)
        return covariates

    def anova(
        self, scores: np.ndarray, orders: np.ndarray, sums: str, circumstances: Circumstances
    ) -> pd.DataFrame:
        """Run the Procrustes ANOVA. `scores` holds all subjects, and `orders` permutes only the known ones."""
        found = procrustes_anova(scores[self.known], self.columns, orders, sums=sums)
        if idle := [term for term, df in zip(found.terms, found.df, strict=True) if not df]:
            raise InputError(
                f"The other terms of `model` already determine {listing(idle)}, so its effect cannot be told "
                "from theirs. Take one of them out."
            )
        table = pd.DataFrame(found.table()).astype({"term": object})
        table = table.assign(p=table.p.mask(table.term.isin(self.untested)))
        own = {term: circumstances.take(self.known).without(names) for term, names in self.variables.items()}
        return checked_terms(table, scores[self.known], self.columns, orders, own, sums)


def read_model(context: Context, subjects: list[str], formula: str) -> Model:
    """Parse the formula and read its variables. No shapes are needed, so a bad formula is refused at once."""
    parsed = parse_formula(formula)
    _check_response(context, formula)
    factors = dict.fromkeys(factor for term in parsed for factor in term)
    read = {factor: _read(context, subjects, factor) for factor in factors}
    terms = [tuple(read[factor][0] for factor in term) for term in parsed]
    values, known = dict(read.values()), np.ones(len(subjects), bool)
    for factor, each in values.items():
        missing = known & (each == "" if each.dtype.kind == "U" else np.isnan(each))
        context.leave_out(np.compress(missing, subjects).tolist(), "the model", f"no {factor.variable}")
        known &= ~missing
    if not known.any():
        raise InputError("No subject has every variable of `model`. Fill in the table, or take one out.")
    values = {factor: each[known] for factor, each in values.items()}
    columns = model_columns(terms, values)
    if Design.of(int(known.sum()), *columns.values()).freedom < 1:
        raise InputError(
            f"`model` has as many coefficients as there are subjects ({known.sum()}), which leaves nothing to "
            "test them against. Take out a term, or merge some categories."
        )
    untested = [term for term in terms if any(is_from_shape(context, each.variable) for each in term)]
    return Model(known, columns, list(map(term_label, untested)), terms, values)


def _check_response(context: Context, formula: str) -> None:
    """Refuse a formula whose left side names a variable. Any other word there, such as `coords`, means shape."""
    left, tilde, right = formula.partition("~")
    name, table = re.sub(r"^\s*(log|sqrt)\(|[`)]", "", left).strip(), context.snapshot.joined.table
    if tilde and name and (context.variables.find(name) or (table and table.find(name))):
        raise InputError(
            f"`model` explains shape, and cannot explain {name}. Write only its right side, {right.strip()!r}, "
            "or relate two variables with `featurex correlate`."
        )


def is_from_shape(context: Context, name: str) -> bool:
    """Tell whether a variable was computed from the shapes. Centroid size was not, since shape excludes size."""
    variable = context.variables.find(name)
    return bool(variable and variable.from_shape and variable.name != SIZE)


def _read(context: Context, subjects: list[str], factor: Factor) -> tuple[Factor, np.ndarray]:
    """Return the factor as the study spells it, and its values as numbers or as text for categories."""
    table, column = context.column(subjects, factor.variable, "model")
    factor, is_categorical = replace(factor, variable=column), factor.is_categorical
    if is_categorical is None:
        is_categorical = not table.is_numeric(column) or len(set(table.values(column)) - {""}) == 2
        if is_coded(table, column):
            is_categorical = True
            context.notes.append(
                f"The model treats {column} as categorical, because it holds only a few whole numbers. To treat it as "
                f"continuous, write I({column})."
            )
    if is_categorical:
        return factor, np.array(table.levels(column), dtype=str)
    return factor, factor.transformed(table.numbers(column))
