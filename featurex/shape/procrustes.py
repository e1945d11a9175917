"""Generalised Procrustes analysis in 2D and 3D, as in geomorph's `gpagen`."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featurex.errors import InputError
from featurex.stats.folds import Fold
from featurex.stats.large import is_large

log = logging.getLogger("featurex")
_TOLERANCE = 1e-11
_MOST_ITERATIONS = 100
_BATCH_NUMBERS, _BLOCK_COLUMNS = 2**16, 512
Indices = slice | np.ndarray
_ALL = slice(None)


@dataclass(frozen=True)
class Procrustes:
    """A Procrustes fit: the specimens, and the transform that aligns each. Only `aligned` copies them all."""

    landmarks: np.ndarray  # (n, points, dims)
    centres: np.ndarray  # (n, dims)
    transforms: np.ndarray  # (n, dims, dims): each one's rotation and change of size
    tangent_offsets: np.ndarray  # (n,): the multiple of the mean that projects each on the tangent space
    mean: np.ndarray  # (points, dims), of unit centroid size
    sizes: np.ndarray  # (n,) centroid sizes
    converged: bool = True

    @cached_property
    def aligned(self) -> np.ndarray:
        """The (n, points, dims) aligned specimens, projected on the tangent space."""
        return self.subset()

    @property
    def distances(self) -> np.ndarray:
        """Each specimen's Procrustes distance from the mean, in the tangent space."""
        return self.distances_from(self.mean)

    def distances_from(self, shape: np.ndarray) -> np.ndarray:
        parts = batches(len(self.sizes), shape.size)
        return np.concatenate([np.linalg.norm(self._axes(rows) - shape.T, axis=(1, 2)) for rows in parts])

    def subset(self, rows: Indices = _ALL, points: Indices = _ALL, dtype: type = np.float64) -> np.ndarray:
        """Return some points of some aligned specimens, without aligning the others."""
        chosen, mean = np.arange(len(self.sizes))[rows], self.mean[points]
        shapes: np.ndarray = np.empty((len(chosen), *mean.shape), dtype)
        for batch in batches(len(chosen), self.mean.size):
            shapes[batch] = self._axes(chosen[batch], points).mT
        return shapes

    def blocks(self) -> Iterator[np.ndarray]:
        """Yield the centred columns of the aligned coordinates, in blocks of at most 512 columns."""
        count, points, dims = self.landmarks.shape
        step = _BLOCK_COLUMNS // dims
        for start in range(0, points, step):
            block = self._axes(_ALL, slice(start, start + step)).reshape(count, -1)
            yield np.subtract(block, block.mean(axis=0), out=block)

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """Return (..., points, dims) weighted sums of the aligned specimens, from (..., n) weights."""
        used = np.flatnonzero(weights.reshape(-1, len(self.sizes)).any(axis=0))
        sums = np.zeros((*weights.shape[:-1], *self.mean.T.shape))
        for batch in batches(len(used), self.mean.size // max(weights.size // len(self.sizes), 1) + 1):
            sums += np.tensordot(weights[..., used[batch]], self._axes(used[batch]), 1)
        return np.ascontiguousarray(sums.mT)

    def align(self, landmarks: np.ndarray) -> np.ndarray:
        """Fit other specimens to this sample's mean, which they do not change.

        Parameters
        ----------
        landmarks : ndarray of shape (m, points, dims)

        Returns
        -------
        ndarray of shape (m, points, dims)
            At unit size, projected on the tangent space.

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> landmarks = rng.normal(size=(8, 2)) + rng.normal(0, 0.05, (30, 8, 2))
        >>> gpa(landmarks[:20]).align(landmarks[20:]).shape
        (10, 8, 2)
        """
        return _fitted(_centred(landmarks), self.mean).aligned

    def _axes(self, rows: Indices, points: Indices = _ALL) -> np.ndarray:
        """Return the aligned specimens as (rows, dims, points).

        NumPy is far faster along the points than along their coordinates.
        """
        axes = self.transforms[rows].mT @ self._centred_axes(rows, points)
        axes += self.tangent_offsets[rows, None, None] * np.ascontiguousarray(self.mean[points].T)
        return axes

    def _centred_axes(self, rows: Indices, points: Indices = _ALL) -> np.ndarray:
        axes, centres = self.landmarks[rows][:, points].mT, self.centres[rows, :, None]
        return np.subtract(axes, centres, order="C") if centres.any() else axes.astype(float, copy=False)


def gpa(
    landmarks: np.ndarray,
    project: bool = True,
    full: bool = False,
    iterations: int = _MOST_ITERATIONS,
    warn: bool = True,
) -> Procrustes:
    """Superimpose specimens by generalised Procrustes analysis: unit size, and no reflection.

    The sample keeps about the first specimen's orientation. A large sample is not copied, so it must not
    change while the fit is in use.

    Parameters
    ----------
    landmarks : ndarray of shape (n, points, dims)
        In 2D or 3D, with no point missing.
    project : bool
        Whether to project the aligned specimens on the tangent space.
    full : bool
        Whether to choose each specimen's size too, as Morpho's `procSym` does. Otherwise the fit is that of
        geomorph's `gpagen`.
    iterations : int
        The most to run.
    warn : bool
        Whether to log a warning if the fit needs more iterations.

    Returns
    -------
    Procrustes
        With the (n, points, dims) `aligned` specimens, their (points, dims) `mean`, their (n,) centroid
        `sizes`, and whether the fit `converged`.

    References
    ----------
    Rohlf and Slice (1990). Extensions of the Procrustes method for the optimal superimposition of landmarks.
    Systematic Zoology 39, 40–59.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> landmarks = rng.normal(size=(8, 2)) + rng.normal(0, 0.05, (30, 8, 2))
    >>> fit = gpa(landmarks)
    >>> fit.aligned.shape, fit.converged
    ((30, 8, 2), True)
    """
    if iterations < 1:
        raise InputError(f"`iterations` cannot be {iterations}. Give at least 1.")
    fit = _centred(landmarks)
    mean, scales = fit.mean, np.ones(len(fit.sizes))
    for _ in range(iterations):
        previous, total = mean, np.zeros(mean.T.shape)
        for rows in batches(len(scales), mean.size):
            axes, sizes = fit._centred_axes(rows), fit.sizes[rows, None, None]
            products = (axes.reshape(-1, len(mean)) @ previous).reshape(len(axes), len(total), -1) / sizes
            transforms = rotations(products)
            if full:
                scales[rows] = np.einsum("nab,nab->n", transforms, products)
            transforms *= scales[rows, None, None] / sizes
            total += transforms.reshape(-1, len(total)).T @ axes.reshape(-1, len(mean))
        length = np.linalg.norm(total)
        mean = total.T / length
        change = float(np.linalg.norm(mean - previous))
        if change < _TOLERANCE:
            break
    if warn and change >= _TOLERANCE:
        log.warning(
            "The Procrustes fit did not converge in %d iterations: its mean last moved by %.1g. The specimens "
            "may have little shape in common, or their points may be in different orders.",
            iterations,
            change,
        )
    fit = _fitted(fit, mean, scales * len(scales) / length if full else 1, project)
    return replace(fit, converged=change < _TOLERANCE)


def batches(count: int, width: int) -> list[slice]:
    """Split the rows into slices that are small enough to stay in the processor's cache."""
    step = max(_BATCH_NUMBERS // width, 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def _centred(landmarks: np.ndarray) -> Procrustes:
    """Return a fit that only centres the specimens. Its mean is the first specimen."""
    shapes = np.asarray(landmarks)
    _check_shape(shapes)
    count, points, dims = shapes.shape
    centres, sizes = np.zeros((count, dims)), np.empty(count)
    copy = None if is_large(shapes) else np.empty((count, dims, points))
    for rows in batches(count, points * dims):
        axes = np.array(shapes[rows].mT, np.float64, order="C")
        centroids = axes.mean(axis=2)
        axes -= centroids[..., None]
        sizes[rows] = np.sqrt(np.einsum("ndp,ndp->n", axes, axes))
        if copy is None:
            centres[rows] = centroids
        else:
            copy[rows] = axes
    _check_sizes(sizes)
    shapes = shapes if copy is None else copy.mT
    transforms = np.broadcast_to(np.eye(dims), (count, dims, dims))
    return Procrustes(
        shapes, centres, transforms, np.zeros(count), (shapes[0] - centres[0]) / sizes[0], sizes
    )


def _fitted(
    fit: Procrustes, mean: np.ndarray, scales: np.ndarray | float = 1, project: bool = True
) -> Procrustes:
    products = np.concatenate([fit._centred_axes(rows) @ mean for rows in batches(len(fit.sizes), mean.size)])
    transforms = rotations(products) * (scales / fit.sizes)[:, None, None]
    tangent_offsets = (
        1 - np.einsum("nab,nab->n", transforms, products) if project else np.zeros(len(transforms))
    )
    return replace(
        fit, transforms=transforms, tangent_offsets=tangent_offsets, mean=np.ascontiguousarray(mean)
    )


def _check_shape(shapes: np.ndarray) -> None:
    if shapes.ndim != 3 or not len(shapes):
        raise ValueError(f"landmarks must have the shape (n, points, dims), not {shapes.shape}")


def _check_sizes(sizes: np.ndarray) -> None:
    if len(unusable := np.flatnonzero(~(sizes > 0))):
        raise ValueError(
            f"specimens {unusable.tolist()} have missing points, or all their points in one place"
        )


def unit_size(landmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a centred copy of (n, points, dims) specimens at unit centroid size, and their sizes."""
    shapes = np.array(landmarks, dtype=np.float64)
    _check_shape(shapes)
    shapes -= (np.full(shapes.shape[1], 1 / shapes.shape[1]) @ shapes)[:, None]
    sizes = np.sqrt(np.einsum("npd,npd->n", shapes, shapes))
    _check_sizes(sizes)
    shapes /= sizes[:, None, None]
    return shapes, sizes


def rotations(products: np.ndarray) -> np.ndarray:
    """Return the rotations R that bring `shape @ R` nearest the target, from the products `shape.T @ target`."""
    left, _, right = np.linalg.svd(products)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


@dataclass(frozen=True)
class SparseShapeFeatures:
    """The same features as `ShapeFeatures`, fitted directly. That is faster for fewer points than specimens."""

    landmarks: np.ndarray  # (n, points, dims)

    def kernel(self, fold: Fold) -> np.ndarray:
        aligned = gpa(self.landmarks[fold.train]).align(self.landmarks)
        rows = fold.design.residuals(aligned.reshape(len(aligned), -1))
        return rows @ rows.T


@dataclass(frozen=True)
class ShapeFeatures:
    """Procrustes coordinates as `stats.folds.Features`: in each fold, the training rows alone give the mean.

    The fit needs only the products of the specimens' coordinates, so its cost is free of the point count.
    """

    products: np.ndarray  # (n, dims, n, dims)

    @classmethod
    def of(cls, landmarks: np.ndarray) -> "ShapeFeatures":
        count, _, dims = landmarks.shape
        axes = unit_size(landmarks)[0].mT.reshape(count * dims, -1)
        return cls((axes @ axes.T).reshape(count, dims, count, dims))

    def kernel(self, fold: Fold) -> np.ndarray:
        count, dims = self.products.shape[:2]
        products = self.products.reshape(count * dims, -1)
        with_mean = self.products[:, :, fold.train[0]]
        for _ in range(_MOST_ITERATIONS):
            previous, transforms = with_mean, rotations(with_mean)
            weights = np.zeros_like(transforms)
            weights[fold.train] = transforms[fold.train]
            with_mean = (products @ weights.reshape(-1, dims)).reshape(transforms.shape)
            with_mean /= np.sqrt(np.vdot(weights, with_mean))
            if abs(with_mean - previous)[fold.train].max() < _TOLERANCE:
                break
        transforms = rotations(with_mean)
        half_rotated = (transforms.mT @ products.reshape(count, dims, -1)).reshape(self.products.shape)
        gram = np.einsum("iajb,jba->ij", half_rotated, transforms)
        along_mean = np.einsum("iab,iab->i", transforms, with_mean)
        kernel = fold.centre(gram - np.outer(along_mean, along_mean))
        # The specimens have unit size, so less variance than this is only rounding, which must not be analysed.
        return kernel if np.trace(kernel) > 1e-14 * count else np.zeros_like(kernel)
