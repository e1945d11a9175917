"""Object symmetry. `mirror` is the order that relabels a mirrored shape: `flipped[mirror]`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featurex.shape.procrustes import batches, gpa, rotations

_ENOUGH_FOR_A_FRAME = 100
_DENSE = 3000  # coordinates


@dataclass(frozen=True)
class Symmetry:
    """The symmetric and asymmetric parts of a sample. Each is (n, points, dims), and they sum to the sample."""

    symmetric: np.ndarray
    asymmetric: np.ndarray  # its mean is the directional asymmetry

    @property
    def sums_of_squares(self) -> dict[str, float]:
        """The sums of squares of the shapes and their mirror images, as in geomorph's `bilat.symmetry`."""
        directional = self.asymmetric.mean(axis=0)
        return {
            "individual": 2 * float(((self.symmetric - self.symmetric.mean(axis=0)) ** 2).sum()),
            "directional": 2 * len(self.asymmetric) * float((directional**2).sum()),
            "fluctuating": 2 * float(((self.asymmetric - directional) ** 2).sum()),
        }


def symmetry(landmarks: np.ndarray, mirror: np.ndarray) -> Symmetry:
    """Split specimens into their symmetric and asymmetric parts, as geomorph's `bilat.symmetry` does.

    The specimens are fitted, and then fitted again together with their mirror images.

    Parameters
    ----------
    landmarks : ndarray of shape (n, points, dims)
    mirror : ndarray of shape (points,)
        Each point's partner on the other side, counted from 0. A point on the midline is its own.

    Returns
    -------
    Symmetry
        The (n, points, dims) `symmetric` and `asymmetric` parts, whose sum is the aligned sample, and the
        individual, directional and fluctuating `sums_of_squares`.

    References
    ----------
    Klingenberg, Barluenga and Meyer (2002). Shape analysis of symmetric structures: quantifying variation
    among individuals and asymmetry. Evolution 56, 1909–1920.

    Examples
    --------
    >>> kite = np.array([[-1, 0], [1, 0], [0, 1], [0, -2]])
    >>> landmarks = kite + np.random.default_rng(0).normal(0, 0.05, (30, 4, 2))
    >>> parts = symmetry(landmarks, np.array([1, 0, 2, 3]))
    >>> parts.symmetric.shape, list(parts.sums_of_squares)
    ((30, 4, 2), ['individual', 'directional', 'fluctuating'])
    """
    first = gpa(landmarks).aligned
    own, images = np.split(gpa(np.concatenate([first, mirrored(first, mirror)])).aligned, 2)
    return Symmetry((own + images) / 2, (own - images) / 2)


def mirrored(landmarks: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Reflect (..., points, dims) shapes in their first axis, and swap the labels of left and right."""
    images = landmarks[..., mirror, :].astype(np.float64, copy=False)
    images[..., 0] *= -1
    return images


def symmetrised(shapes: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Average each of (..., points, dims) shapes with its own mirror image, and keep it in its place."""
    centres = shapes.mean(axis=-2, keepdims=True)
    images = mirrored(shapes - centres, mirror)
    images -= images.mean(axis=-2, keepdims=True)
    return (shapes + centres + images @ rotations(images.mT @ (shapes - centres))) / 2


def asymmetry(landmarks: np.ndarray, mirror: np.ndarray, turns: np.ndarray | None = None) -> np.ndarray:
    """Measure the Procrustes distance between each specimen and its mirror image.

    Parameters
    ----------
    landmarks : ndarray of shape (n, points, dims)
    mirror : ndarray of shape (points,)
    turns : ndarray of shape (ways, 2, points, 2), optional
        From `featurex.schemes.turns.head_turns`, for faces in photos. Asymmetry that looks like such a turn of
        the head is not counted.

    Returns
    -------
    ndarray of shape (n,)
    """
    return np.concatenate(
        [np.linalg.norm(each, axis=1) for _, each in _differences(landmarks, mirror, turns)]
    )


def fluctuating_asymmetry(
    landmarks: np.ndarray,
    mirror: np.ndarray,
    turns: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Measure each specimen's asymmetry after subtracting the sample's mean (directional) asymmetry.

    The mean is taken with (n,) `weights` that sum to 1. The other arguments are the same as for `asymmetry`.
    """
    shares = np.full(len(landmarks), 1 / len(landmarks)) if weights is None else weights
    directional = sum(shares[rows] @ each for rows, each in _differences(landmarks, mirror, turns))
    return np.concatenate(
        [np.linalg.norm(each - directional, axis=1) for _, each in _differences(landmarks, mirror, turns)]
    )


def asymmetric_parts(
    landmarks: np.ndarray, mirror: np.ndarray, turns: np.ndarray | None, mean: np.ndarray
) -> np.ndarray:
    """Return each specimen minus its symmetric form, at unit size and in the pose of `mean`."""
    parts = np.empty((len(landmarks), mean.size), np.float32 if mean.size > _DENSE else np.float64)
    for rows, each in _differences(landmarks, mirror, turns, mean):
        parts[rows] = each / 2
    return parts.reshape(landmarks.shape)


def _differences(
    landmarks: np.ndarray, mirror: np.ndarray, turns: np.ndarray | None, mean: np.ndarray | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield batches of rows, with each specimen's flattened difference from its mirror image in one frame."""
    some = landmarks[:: 1 + len(landmarks) // _ENOUGH_FOR_A_FRAME] if turns is None else turns[0]
    frame = symmetrised(gpa(some).mean if mean is None else mean, mirror)

    def differences(specimens: np.ndarray) -> np.ndarray:
        # NumPy is far faster along the points than along their coordinates.
        axes = np.array(specimens.mT, np.float64, order="C")
        axes -= axes.mean(axis=2, keepdims=True)
        images = axes.take(mirror, axis=2)
        images[:, 0] *= -1
        gaps = axes - rotations(images @ axes.mT).mT @ images
        # The fit may reflect, since files have y up as often as down.
        left, _, right = np.linalg.svd(axes @ frame)
        sizes = np.sqrt(np.einsum("ndp,ndp->n", axes, axes))
        return (gaps.mT @ (left @ right / sizes[:, None, None])).reshape(len(axes), -1)

    if turns is not None:
        ways = differences(turns[:, 1]) - differences(turns[:, 0])
        ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    for rows in batches(len(landmarks), frame.size):
        found = differences(landmarks[rows])
        if turns is not None:
            # Only the way that fits best, since each direction taken out takes some true asymmetry with it.
            best = ways[abs(found @ ways.T).argmax(axis=1)]
            found -= best * (found * best).sum(axis=1, keepdims=True)
        yield rows, found
