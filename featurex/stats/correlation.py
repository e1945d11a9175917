"""Partial correlations, their permutation FDR, and the RV coefficient."""

from collections.abc import Sequence

import numpy as np

from featurex.stats.families import effective_size
from featurex.stats.scores import Design

_BLOCK = 2000


def partial_correlation(
    first: np.ndarray,
    second: np.ndarray,
    covariates: np.ndarray | None = None,
    ranks: bool = False,
    families: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return Pearson's r (with `ranks`, Spearman's) given covariates, and its two-sided p.

    For (n, a) and (n, b) values, both are (a, b). An (n,) argument adds no axis. NaN where nothing varies.
    With `families`, p has the degrees of freedom of their effective size.
    """
    from scipy.special import betainc

    if ranks:
        from scipy.stats import rankdata

        first, second = rankdata(first, axis=0), rankdata(second, axis=0)
        covariates = None if covariates is None else rankdata(covariates, axis=0)
    design = Design.of(len(first), covariates)

    def unit(values: np.ndarray) -> np.ndarray:
        residuals = design.residuals(values)
        length = np.linalg.norm(residuals, axis=0)
        return residuals / np.where(length > 1e-10 * np.linalg.norm(values, axis=0), length, np.nan)

    r = np.clip(unit(first).T @ unit(second), -1, 1)
    lost = len(first) - effective_size(len(first), families)
    return r, betainc(max(design.freedom - 1 - lost, 1e-9) / 2, 0.5, 1 - r**2)


def permutation_fdr(tables: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Return q values for the p values in the first row of each (orders, tests) array, across all the arrays.

    The false discovery rate at a cut is the mean number of p values below it in an order, over the observed number.
    """
    observed = np.concatenate([table[0] for table in tables])
    cuts = np.sort(observed[np.isfinite(observed)])
    expected = sum(np.sort(table, axis=None).searchsorted(cuts, "right") / len(table) for table in tables)
    rates = np.minimum(expected / cuts.searchsorted(cuts, "right"), 1)
    q = np.append(np.minimum.accumulate(rates[::-1])[::-1], np.nan)
    return [q[cuts.searchsorted(table[0])] for table in tables]


def rv_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (a, b) RV coefficients between the blocks of (n, a, dims) and (n, b, dims) values."""
    others = _rv_scaled(second)
    others = others.mT.reshape(len(others), -1)
    pieces = []
    for start in range(0, first.shape[1], _BLOCK):
        some = _rv_scaled(first[:, start : start + _BLOCK])
        products = (some.reshape(len(some), -1).T @ others).reshape(some.shape[1], -1, second.shape[1])
        pieces.append(np.einsum("akb,akb->ab", products, products))
    return np.concatenate(pieces)


def _rv_scaled(blocks: np.ndarray) -> np.ndarray:
    centred = blocks - blocks.mean(axis=0)
    each = centred.transpose(1, 0, 2)
    sizes = np.sqrt(np.linalg.norm(each.mT @ each, axis=(1, 2)))
    return centred / np.where(sizes > 0, sizes, np.inf)[:, None]
