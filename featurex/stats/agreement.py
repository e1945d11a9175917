"""How far raters agree about faces: Cronbach's α and intraclass correlations, where raters may see only some."""

from dataclasses import dataclass

import numpy as np

Estimate = tuple[float, float, float]  # with the ends of its 95% interval
_UNKNOWN = (np.nan, np.nan, np.nan)
_FEWEST_FACES = 3


@dataclass(frozen=True)
class Agreement:
    """The agreement between raters. A value is NaN if the ratings cannot give it."""

    raters: int
    faces: int
    raters_per_face: float  # their harmonic mean
    alpha: Estimate = _UNKNOWN  # of the faces' means, leaving aside how lenient each rater is: ICC(3,k)
    icc: Estimate = _UNKNOWN  # of the faces' means: ICC(2,k)
    icc_single: Estimate = _UNKNOWN  # of one rating: ICC(2,1)


@dataclass(frozen=True)
class _MeanSquare:
    """A mean square of the analysis of variance.

    Its expectation is the residual variance, plus `weight` times the variance of its own effect.
    """

    value: float
    df: int
    weight: float = 0


def agreement(faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray) -> Agreement:
    """Estimate the reliability of ratings, with faces and raters as crossed random effects.

    Parameters
    ----------
    faces, raters : (n,) arrays
        Whom each rating is of, and by. No pair occurs twice.
    ratings : (n,) array

    Notes
    -----
    The mean squares of faces and of raters are each adjusted for the other (Henderson's method 3). Where everyone rates
    every face, this is the usual analysis of variance, and the results are those of `ICC` in R's psych. Otherwise the
    reliability of the means is for the number of raters that a face had, not the number that took part.
    """
    faces, raters = (np.unique(each, return_inverse=True)[1] for each in (faces, raters))
    per_face, rater_count = np.bincount(faces), len(np.bincount(raters))
    k = len(per_face) / (1 / per_face).sum() if len(ratings) else np.nan
    counts = rater_count, len(per_face), float(k)
    if len(per_face) < _FEWEST_FACES or per_face.max() < 2 or np.ptp(ratings) == 0:
        return Agreement(*counts)
    with np.errstate(divide="ignore", invalid="ignore"):
        if squares := _two_way(faces, raters, ratings):
            of_faces, of_raters, residual = squares
            alpha, single = _consistency(of_faces, residual), _absolute(of_faces, of_raters, residual)
        else:
            # Where no two faces share two raters, leniency cannot be told from noise: ICC(1).
            alpha, single = np.array(_UNKNOWN), _consistency(*_one_way(faces, ratings))
        return Agreement(*counts, _of_mean(alpha, k), _of_mean(single, k), _of_mean(single, 1))


def variance_components(
    faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray
) -> tuple[float, float, float] | None:
    """Estimate the variances of faces, of raters and of the residual, or give None if the design cannot part them.

    Faces and raters are numbered from 0, with no gaps. The method is Henderson's third.
    """
    if np.ptp(ratings) == 0 or not (squares := _two_way(faces, raters, ratings)):
        return None
    of_faces, of_raters = (max(each.value - squares[2].value, 0) / each.weight for each in squares[:2])
    return of_faces, of_raters, squares[2].value


def retest(raters: np.ndarray, first: np.ndarray, second: np.ndarray) -> Estimate:
    """Correlate first and second ratings of the same faces within raters, so that leniency does not count.

    This is the repeated measures correlation of Bakdash and Marusich (2017), with Fisher's interval.
    """
    levels, raters = np.unique(raters, return_inverse=True)
    if (df := len(first) - len(levels) - 1) < 2:
        return _UNKNOWN
    first, second = _centred(raters, first), _centred(raters, second)
    with np.errstate(divide="ignore", invalid="ignore"):
        r = np.clip(first @ second / np.sqrt((first @ first) * (second @ second)), -1, 1)
        low, high = np.tanh(np.arctanh(r) + np.array([-1.96, 1.96]) / np.sqrt(df - 1))
    return float(r), float(low), float(high)


def standardised(raters: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Convert each rating to a z score among its rater's ratings, or to NaN if those ratings do not vary."""
    raters = np.unique(raters, return_inverse=True)[1]
    deviations = _centred(raters, ratings)
    spreads = np.bincount(raters, deviations**2) / np.maximum(np.bincount(raters) - 1, 1)
    return deviations / np.sqrt(np.where(spreads > 1e-20, spreads, np.nan))[raters]


def _centred(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values - (np.bincount(groups, values) / np.bincount(groups))[groups]


def _one_way(faces: np.ndarray, ratings: np.ndarray) -> tuple[_MeanSquare, _MeanSquare]:
    sizes, total = np.bincount(faces), len(ratings)
    within = (_centred(faces, ratings) ** 2).sum()
    between, df = total * ratings.var() - within, len(sizes) - 1
    return (
        _MeanSquare(between / df, df, (total - (sizes**2).sum() / total) / df),
        _MeanSquare(within / (total - len(sizes)), total - len(sizes)),
    )


def _two_way(faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray) -> list[_MeanSquare] | None:
    """Return the mean squares of faces, raters and the residual, or None if the design leaves no residual."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import lsqr

    total, face_count, rater_count = len(ratings), faces.max() + 1, raters.max() + 1
    if rater_count == total:
        return None
    effects = np.concatenate([faces, face_count + raters])
    # Columns of unit length make the fit converge in a few steps.
    design = sparse.csr_array(
        (np.bincount(effects)[effects] ** -0.5, (np.tile(np.arange(total), 2), effects))
    )
    # Sets of faces that share no rater cannot be compared.
    panels = connected_components(design.T @ design, directed=False)[0]
    if (df := total - face_count - rater_count + panels) < 1:
        return None
    unexplained = lsqr(design, ratings - ratings.mean(), atol=1e-12, btol=1e-12)[3] ** 2
    # Perfect agreement leaves no residual to divide by.
    unexplained = max(unexplained, 1e-15 * total * ratings.var())

    def adjusted(levels: int, other: np.ndarray) -> _MeanSquare:
        explained = max((_centred(other, ratings) ** 2).sum() - unexplained, 0)
        return _MeanSquare(
            explained / (levels - panels), levels - panels, (total - other.max() - 1) / (levels - panels)
        )

    return [adjusted(face_count, raters), adjusted(rater_count, faces), _MeanSquare(unexplained / df, df)]


def _face_variances(of_faces: _MeanSquare, residual: _MeanSquare, df: float) -> np.ndarray:
    """Estimate the faces' variance and its interval.

    They come from the ratio of the faces' mean square to a mean square with `df` degrees of freedom.
    """
    from scipy.special import fdtri

    quantiles = np.array([1, *fdtri(of_faces.df, df, [0.975, 0.025])])
    return (of_faces.value / quantiles - residual.value) / of_faces.weight


def _consistency(of_faces: _MeanSquare, residual: _MeanSquare) -> np.ndarray:
    variances = _face_variances(of_faces, residual, residual.df)
    return variances / (variances + residual.value)


def _absolute(of_faces: _MeanSquare, of_raters: _MeanSquare, residual: _MeanSquare) -> np.ndarray:
    noise = (of_raters.value - residual.value) / of_raters.weight + residual.value
    # Satterthwaite's degrees of freedom, for the mix of mean squares that has the expectation of the faces' one.
    share = (of_faces.value - residual.value) / noise / of_raters.weight
    parts = np.array([share * of_raters.value, (1 + share * (of_raters.weight - 1)) * residual.value])
    df = parts.sum() ** 2 / (parts**2 / [of_raters.df, residual.df]).sum()
    variances = _face_variances(of_faces, residual, df)
    return variances / (variances + noise)


def _of_mean(single: np.ndarray, raters: float) -> Estimate:
    """Return the reliability of a mean of raters, by Spearman and Brown's formula.

    The formula has no value at or below -1 / (raters - 1).
    """
    scale = 1 + (raters - 1) * single
    value, low, high = np.where(scale > 1e-12, raters * single / scale, np.nan).tolist()
    return value, low, high
