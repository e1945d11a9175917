"""The length of a vector of regression coefficients, and the angle between two, with a wild bootstrap's intervals.

Noise lengthens a vector of many columns, and turns two towards a right angle. The corrected estimates take its
expected part out of their inner products. Intervals lie about those, stretched where needed to hold the plain ones.
"""

from dataclasses import dataclass

import numpy as np

from featurex.stats.families import independent_units
from featurex.stats.fdr import TAILS
from featurex.stats.scores import Design, angle, permutation_p

DRAWS = 1999


@dataclass(frozen=True)
class Effect:
    vector: np.ndarray  # (columns,)
    noise: np.ndarray  # (draws, columns), like the vector's error

    @classmethod
    def of(
        cls, rows: np.ndarray, values: np.ndarray, covariates: np.ndarray | None, signs: np.ndarray
    ) -> "Effect":
        """Estimate the coefficient of `values` in `rows ~ covariates + values`.

        `signs` are the `random_signs` of these rows.
        """
        rest = Design.of(len(rows), covariates).residuals(values)
        weights, full = rest / (rest @ rest), Design.of(len(rows), covariates, values)
        errors = full.residuals(rows) * (weights * np.sqrt(full.inflation))[:, None]
        return cls(weights @ rows, signs @ errors.astype(np.float32))


def random_signs(count: int, families: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Draw (draws, count) random signs that are equal within a family."""
    units = independent_units(count, families)
    return rng.choice(np.array([-1, 1], np.int8), (DRAWS, units.max() + 1))[:, units]


def length_estimates(effect: Effect) -> tuple[float, float, float, float]:
    """Return the uncorrected length, the corrected length, and the ends of its interval."""
    bias, plain = (effect.noise**2).sum(axis=1).mean(), float(np.linalg.norm(effect.vector))
    # A draw holds the sample's noise, and its own as well.
    drawn = np.sqrt(np.maximum(((effect.vector + effect.noise) ** 2).sum(axis=1) - 2 * bias, 0))
    return plain, max(plain**2 - bias, 0) ** 0.5, *_interval(drawn, plain)


def compare_effects(first: Effect, second: Effect) -> dict[str, float]:
    """Compare two effects.

    `p` tests that they have one direction, whatever their lengths, and `length_p` tests that they have one length.
    """
    vectors, noise = np.array([first.vector, second.vector]), np.stack([first.noise, second.noise], axis=1)
    bias, plain = _products(noise).mean(axis=0), angle(first.vector, second.vector)
    corrected, drawn = _products(vectors) - bias, _products(vectors + noise) - 2 * bias
    low, high = _interval(_angles(drawn), plain)
    gap, gaps = corrected[0, 0] - corrected[1, 1], drawn[:, 0, 0] - drawn[:, 1, 1]

    # In units of each one's noise, the parallel vectors that fit best stand for the null.
    errors = np.sqrt(np.maximum(bias.diagonal(), 1e-300))[:, None]
    vectors, noise = vectors / errors, noise / errors
    direction = np.linalg.svd(vectors, full_matrices=False)[2][0]
    parallel = np.outer(np.sqrt(np.maximum((vectors**2).sum(axis=1) - 1, 0)), direction)
    misfits = _misfits(_products(np.concatenate([vectors[None], parallel + noise])))
    return {
        "angle": plain,
        "angle_corrected": float(_angles(corrected)) if corrected.diagonal().min() > 0 else np.nan,
        "angle_low": low,
        "angle_high": high,
        "p": float(permutation_p(misfits)),
        "length_p": float(permutation_p(abs(np.append(gap, gaps - gaps.mean())))),
    }


def _products(pairs: np.ndarray) -> np.ndarray:
    return pairs @ pairs.mT


def _angles(products: np.ndarray) -> np.ndarray:
    """Return the angles between vectors from their (..., 2, 2) inner products.

    The angle is 0° or 180° if one vector is only noise.
    """
    squares = np.maximum(products.diagonal(axis1=-2, axis2=-1), 1e-100).prod(axis=-1)
    return np.degrees(np.arccos(np.clip(products[..., 0, 1] / np.sqrt(squares), -1, 1)))


def _misfits(products: np.ndarray) -> np.ndarray:
    """Return two vectors' squared distance from the nearest two that point one way.

    The vectors are given by their (..., 2, 2) inner products.
    """
    shorter = products.diagonal(axis1=-2, axis2=-1).min(axis=-1)
    return np.where(products[..., 0, 1] > 0, np.linalg.eigvalsh(products)[..., 0], shorter)


def _interval(drawn: np.ndarray, plain: float) -> tuple[float, float]:
    low, high = np.quantile(drawn, TAILS).tolist()
    return min(low, plain), max(high, plain)
