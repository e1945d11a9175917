"""The terms of a Procrustes ANOVA, checked against the circumstances, for `morphospace` and `dimorphism`."""

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.shape.anova import adjusted_for, procrustes_anova
from featurex.stats.confounding import Adjustment


def checked_terms(
    table: pd.DataFrame,
    scores: np.ndarray,
    terms: Mapping[str, np.ndarray],
    orders: np.ndarray,
    circumstances: Mapping[str, Circumstances],
    sums: str = "I",
) -> pd.DataFrame:
    """Return the ANOVA table of these (subjects, components) scores, with a verdict on each term."""
    checks = [
        term_check(scores, terms, row.term, row.p, orders, circumstances[row.term], sums)
        for row in table[:-2].itertuples()
    ]
    return with_checks(table, [*checks, Check(), Check()])


def term_check(
    scores: np.ndarray,
    terms: Mapping[str, np.ndarray],
    term: str,
    p: float,
    orders: np.ndarray,
    circumstances: Circumstances,
    sums: str = "I",
) -> Check:
    """Check one term, whose p came from these scores, terms and orders."""
    given = _columns(len(scores), (terms[other] for other in adjusted_for(term, list(terms), sums)))
    values = _columns(len(scores), [terms[term]])
    retest = partial(_retest, scores, terms, term, orders, sums)
    return circumstances.check(p, values[:, 0] if values.shape[1] == 1 else values, given, retest)


def _retest(
    scores: np.ndarray,
    terms: Mapping[str, np.ndarray],
    term: str,
    orders: np.ndarray,
    sums: str,
    adjustment: Adjustment,
) -> float:
    # No term has an empty name.
    found = procrustes_anova(scores, {"": adjustment.columns, **terms}, orders, sums=sums)
    return float(found.p[found.terms.index(term)]) if found.residual_df else np.nan


def _columns(count: int, blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.column_stack([np.empty((count, 0)), *blocks])
