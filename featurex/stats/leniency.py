"""Means of faces that are free of how lenient their raters are, where raters see only some of the faces."""

import numpy as np

from featurex.stats.agreement import variance_components

# One step of REML takes faces × raters × the fewer of the two. Past this, moments estimate the variances as well.
_MOST_WORK = 30_000_000
_LOG_RATIO_LIMITS, _NO_VARIANCE = (-14, 14), -10


def face_means(faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Average each face's ratings, after taking off each rater's leniency.

    Parameters
    ----------
    faces, raters : (n,) arrays
        Whom each rating is of, and by. No pair occurs twice.
    ratings : (n,) array

    Returns
    -------
    (faces,) array
        The means, in the sorted order of the faces.

    Notes
    -----
    Leniency is the rater's predicted effect in ``rating ~ 1 + (1 | face) + (1 | rater)``. The means themselves are
    not shrunk, so they are the plain means where everyone rates every face. Since faces are random too, a difference
    between sets of faces with few or no raters in common is put down to the raters, as far as their variance can
    explain it.
    """
    faces, raters = (np.unique(each, return_inverse=True)[1] for each in (faces, raters))
    sizes = faces.max() + 1, raters.max() + 1
    if len(ratings) < sizes[0] * sizes[1] and (variances := variance_components(faces, raters, ratings)):
        with np.errstate(divide="ignore"):
            log_ratios = np.clip(np.log(np.divide(variances[:2], variances[2])), *_LOG_RATIO_LIMITS)
        centred = ratings - ratings.mean()
        if sizes[0] * sizes[1] * min(sizes) <= _MOST_WORK:
            log_ratios = _reml(faces, raters, centred, log_ratios)
        if log_ratios[1] > _NO_VARIANCE:
            ratings = ratings - _leniency(faces, raters, centred, np.exp(-log_ratios))[raters]
    return np.bincount(faces, ratings) / np.bincount(faces)


def blocks(faces: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """Number the sets of faces that no rater joins, from 0, in the sorted order of the faces.

    Faces that each have raters of their own make one block, since their raters' leniency is only noise.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    faces, raters = (np.unique(each, return_inverse=True)[1] for each in (faces, raters))
    count = faces.max() + 1
    links = sparse.coo_array(
        (np.ones(len(faces)), (faces, count + raters)), shape=(count + raters.max() + 1,) * 2
    )
    numbers = connected_components(links, directed=False)[1][:count]
    numbers[np.bincount(numbers)[numbers] == 1] = count
    return np.unique(numbers, return_inverse=True)[1]


def _leniency(
    faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Solve the mixed model's equations for the raters' effects. A penalty is a ratio of variances."""
    from scipy import sparse
    from scipy.sparse.linalg import cg

    total, face_count, rater_count = len(ratings), faces.max() + 1, raters.max() + 1
    effects = np.column_stack([np.zeros_like(faces), 1 + faces, 1 + face_count + raters]).ravel()
    design = sparse.csr_array((np.ones(3 * total), effects, np.arange(0, 3 * total + 1, 3)))
    equations = design.T @ design + sparse.diags_array(
        np.repeat([0, *penalties], [1, face_count, rater_count])
    )
    scaling = sparse.diags_array(1 / equations.diagonal())
    leniency = cg(equations, design.T @ ratings, rtol=1e-12, M=scaling)[0][1 + face_count :]
    return leniency - leniency.mean()


def _reml(faces: np.ndarray, raters: np.ndarray, ratings: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Find the logs of the faces' and the raters' variances over the residual one, by restricted maximum likelihood."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import minimize

    if faces.max() > raters.max():
        return _reml(raters, faces, ratings, start[::-1])[::-1]
    # The raters are now the more numerous. Their equations are diagonal, which leaves a small system for the rest.
    per_face, per_rater = np.bincount(faces), np.bincount(raters)
    crossed = np.zeros((len(per_rater), 1 + len(per_face)))
    crossed[raters, 1 + faces], crossed[:, 0] = 1, per_rater
    own = np.diag([float(len(ratings)), *per_face])
    own[0, 1:] = own[1:, 0] = per_face
    sums, rater_sums = np.array([ratings.sum(), *np.bincount(faces, ratings)]), np.bincount(raters, ratings)
    squares = ratings @ ratings

    def deviance(log_ratios: np.ndarray) -> float:
        face_penalty, rater_penalty = np.exp(-log_ratios)
        roots = np.sqrt(per_rater + rater_penalty)
        scaled, scaled_sums = crossed / roots[:, None], rater_sums / roots
        system = own - scaled.T @ scaled + np.diag([0] + [face_penalty] * len(per_face))
        right = sums - scaled.T @ scaled_sums
        factor = np.linalg.cholesky(system)
        explained = solve_triangular(factor, right, lower=True, check_finite=False)
        residual = max(squares - scaled_sums @ scaled_sums - explained @ explained, 1e-12 * squares)
        determinant = 2 * (np.log(factor.diagonal()).sum() + np.log(roots).sum())
        return (
            determinant + log_ratios @ [len(per_face), len(per_rater)] + (len(ratings) - 1) * np.log(residual)
        )

    # Far out, the deviance is flat, and a search would not leave.
    start = np.clip(start, -3, 6)
    options = {
        "initial_simplex": start + np.array([[0, 0], [0.3, 0], [0, 0.3]]),
        "xatol": 1e-3,
        "fatol": 1e-5,
    }
    return minimize(deviance, start, method="Nelder-Mead", bounds=[_LOG_RATIO_LIMITS] * 2, options=options).x
