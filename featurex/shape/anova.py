"""Procrustes ANOVA, with the residuals of each term's reduced model permuted, as in geomorph's `procD.lm`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from featurex.errors import InputError, check_choice
from featurex.stats.scores import Design, all_scores, permutation_p, shuffles

_BATCH = 100


@dataclass(frozen=True)
class Anova:
    """The result of a Procrustes ANOVA. Each array has one value for each term."""

    terms: list[str]
    df: np.ndarray
    ss: np.ndarray
    permuted_f: np.ndarray  # (terms, orders), the observed one first
    residual_df: int
    residual_ss: float
    total_df: int
    total_ss: float

    @property
    def f(self) -> np.ndarray:
        return self.permuted_f[:, 0]

    @property
    def p(self) -> np.ndarray:
        return np.where(np.isnan(self.f), np.nan, permutation_p(self.permuted_f))

    @property
    def r2(self) -> np.ndarray:
        return self.ss / self.total_ss

    def table(self) -> dict[str, np.ndarray]:
        """Return the columns for a DataFrame, with rows for the residuals and the total."""
        ss = np.append(self.ss, [self.residual_ss, self.total_ss])
        return {
            "term": np.array([*self.terms, "Residuals", "Total"], dtype=object),
            "df": np.append(self.df, [self.residual_df, self.total_df]),
            "ss": ss,
            "r2": ss / self.total_ss,
            "f": np.append(self.f, [np.nan] * 2),
            "p": np.append(self.p, [np.nan] * 2),
        }


def procrustes_anova(
    aligned: np.ndarray,
    terms: Mapping[str, ArrayLike | None],
    permutations: int | np.ndarray = 1000,
    seed: int = 0,
    sums: str = "I",
) -> Anova:
    """Test how much of the variation in shape each term explains, as geomorph's `procD.lm` does.

    The residuals of each term's reduced model are permuted.

    Parameters
    ----------
    aligned : ndarray of shape (n, ...)
        Aligned shapes, such as `gpa(landmarks).aligned`.
    terms : mapping of str to array-like, or DataFrame
        Each term's (n,) or (n, columns) values. Text and pandas categories are factors, with R's treatment
        contrasts. A term named "a:b" is an interaction; give it None to have it made from "a" and "b".
    permutations : int, or ndarray of shape (orders, n)
        How many, or the row orders themselves, the observed one first.
    seed : int
    sums : {"I", "II", "III"}
        The type of the sums of squares. Type I is sequential.

    Returns
    -------
    Anova
        `df`, `ss`, `r2`, `f` and `p`, each of shape (terms,). `table()` gives them as columns for a
        DataFrame, with `term`, and with rows for the residuals and the total.

    References
    ----------
    Collyer, Sekora and Adams (2015). A method for analysis of phenotypic change for phenotypes described by
    high-dimensional data. Heredity 115, 357–365.

    Examples
    --------
    >>> from featurex.shape import gpa
    >>> rng = np.random.default_rng(0)
    >>> landmarks = rng.normal(size=(8, 2)) + rng.normal(0, 0.05, (30, 8, 2))
    >>> fit = gpa(landmarks)
    >>> terms = {"site": ["north", "south", "east"] * 10, "size": fit.sizes, "site:size": None}
    >>> procrustes_anova(fit.aligned, terms, permutations=99).df.tolist()
    [2, 1, 2]
    """
    check_choice("sums", sums, ("I", "II", "III"))
    count, names = len(aligned), list(terms)
    columns = {name: _term_columns(name, terms, count) for name in names}
    scores = all_scores(aligned.reshape(count, -1))
    if not isinstance(permutations, np.ndarray):
        permutations = shuffles(count, permutations, np.random.default_rng(seed))
    full = Design.of(count, *columns.values())
    models, df = [], []
    for name in names:
        others = [columns[other] for other in adjusted_for(name, names, sums)]
        reduced, larger = Design.of(count, *others), Design.of(count, *others, columns[name])
        df.append(reduced.freedom - larger.freedom)
        added = np.linalg.svd(reduced.residuals(larger.basis), full_matrices=False)[0][:, : df[-1]]
        models.append((reduced.basis, reduced.basis.T @ scores, added.T @ full.basis))

    # Permuting the design's few columns the other way costs far less than permuting the shapes.
    total = float((scores**2).sum())
    ss, rest = np.empty((2, len(names), len(permutations)))
    for start in range(0, len(permutations), _BATCH):
        batch = slice(start, start + _BATCH)
        moved = full.basis[np.argsort(permutations[batch], axis=1)].mT.reshape(-1, count)
        products = moved @ scores
        for term, (basis, fitted, tested) in enumerate(models):
            fits = (products - (moved @ basis) @ fitted).reshape(-1, full.basis.shape[1], scores.shape[1])
            ss[term, batch] = ((tested @ fits) ** 2).sum(axis=(1, 2))
            rest[term, batch] = total - (fitted**2).sum() - (fits**2).sum(axis=(1, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        f = ss / np.array(df)[:, None] / (np.maximum(rest, 1e-14 * total) / full.freedom)
    return Anova(names, np.array(df), ss[:, 0], f, full.freedom, float(rest[0, 0]), count - 1, total)


def _term_columns(name: str, terms: Mapping[str, ArrayLike | None], count: int) -> np.ndarray:
    """Return a term's (n, columns) numbers. As in R, a factor has a column for each level but its first."""
    import pandas as pd

    values = terms[name]
    if values is None:
        first, _, rest = name.rpartition(":")
        if first not in terms or rest not in terms:
            raise InputError(
                f"The term {name} has no values, and is no interaction of other terms, such as a:b."
            )
        left, right = _term_columns(first, terms, count), _term_columns(rest, terms, count)
        return (left[:, :, None] * right[:, None]).reshape(count, -1)
    table = pd.DataFrame(values).infer_objects()
    if len(table) != count:
        raise InputError(f"The term {name} has {len(table)} values for {count} specimens.")
    columns = pd.get_dummies(table, drop_first=True).to_numpy(float, na_value=np.nan)
    if table.isna().any(axis=None) or not np.isfinite(columns).all():
        raise InputError(f"The term {name} has missing values. Leave those specimens out.")
    return columns


def adjusted_for(name: str, names: list[str], sums: str) -> list[str]:
    """Return the terms that a term's sum of squares is adjusted for."""
    if sums == "I":
        return names[: names.index(name)]
    others = [other for other in names if other != name]
    if sums == "III":
        return others
    return [other for other in others if not set(name.split(":")) < set(other.split(":"))]
