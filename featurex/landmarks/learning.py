"""The learning of any frontal template from a few examples, given featurex's 189 known points.

Each point is learnt separately. It follows the known points that move most like it. A ridge regression on the whole
shape corrects that guess, and a ridge regression on the point's image patch moves it part of the way to the visible
mark. Lengths are in pixels of the face's view.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, transform
from featurex.landmarks.patches import gradient_maps, patch_features
from featurex.landmarks.refiner import face_view
from featurex.schemes import FRL

FOLDS = 5
# The weight of a known point's squared distance, relative to the variance of its offset.
_NEARNESS = 0.02
# The power by which the best of the known points outweigh the others.
_SHARPNESS = 5
_SHAPE_PENALTY = 80.0
_PATCH_PENALTY = 3e-3  # for each patch
# Patches are read in opposite pairs around the true places: about this many in all, and at least one pair for each
# example.
_PATCHES = 120
# The patches' distance from the true place, as a share of the first guess's typical error, and its minimum in
# pixels.
_SPREAD, _LEAST_SPREAD = 0.7, 1.0
# The share of the predicted step that a point takes, since a person who digitises does not follow the image alone.
_STEP = 0.6
# A point is left out of the training if its error is this many times its typical error, and at least this many
# pixels.
_OUTLIER_FACTOR, _LEAST_OUTLIER = 5.0, 8.0
# The same two limits for a point that is reported to the user, with the minimum in per cent of pupil distance.
_MISPLACED, _LEAST_MISPLACED = 7.0, 12.0


@dataclass(frozen=True)
class Example:
    """A face's view, with featurex's (189, 2) points and the template's (points, 2) in it."""

    view: np.ndarray
    known: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, photo: Photo, known: np.ndarray, points: np.ndarray) -> "Example":
        matrix, view = face_view(photo, known, FRL)
        return cls(view, transform(matrix, known), transform(matrix, points))

    @property
    def pupil_distance(self) -> float:
        return FRL.pupil_distance(self.known)


class Placer(NamedTuple):
    """The weights that place a template's points. The arrays of a single point lack the first axis."""

    offsets: np.ndarray  # (points, 2)
    from_known: np.ndarray  # (points, 2, 189 × 2)
    steppers: np.ndarray  # (points, 2, features)

    def __call__(self, photo: Photo, known: np.ndarray) -> np.ndarray:
        """Return the template's (points, 2) points for the face that has these (189, 2) points."""
        matrix, view = face_view(photo, known, FRL)
        return transform(invert(matrix), self.in_view(view, transform(matrix, known)))

    def in_view(self, view: np.ndarray, known: np.ndarray) -> np.ndarray:
        guess = self.offsets + self.from_known @ known.astype(np.float32).ravel()
        return guess + np.matvec(self.steppers, patch_features(gradient_maps(view), guess))


@dataclass(frozen=True)
class Learnt:
    """A learnt placer with its cross-validated errors.

    Errors are (examples, points), in per cent of pupil distance, from weights that never saw the subject.
    """

    placer: Placer
    errors: np.ndarray
    errors_from_half: np.ndarray  # the errors with half as many examples

    @cached_property
    def misplaced(self) -> np.ndarray:
        """An (examples, points) mask of the points that look wrongly digitised. The figures below leave them out."""
        return is_misplaced(self.errors, np.median(self.errors, axis=0))

    @property
    def point_errors(self) -> np.ndarray:
        return self.errors.mean(axis=0, where=~self.misplaced)

    @property
    def gain_from_doubling(self) -> float:
        """The share of the error that twice as many examples would remove, if the error falls as 1 / examples."""
        now, half = (errors.mean(where=~self.misplaced) for errors in (self.errors, self.errors_from_half))
        return max(float((half - now) / (2 * now)), 0)


def is_misplaced(errors: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Tell which points lie too far from where a template puts them. Errors are in per cent of pupil distance."""
    return errors > np.maximum(_MISPLACED * typical, _LEAST_MISPLACED)


def learn_points(examples: Sequence[Example], subjects: Sequence[str]) -> Learnt:
    """Learn to place the examples' points, with cross-validation. It needs twice as many subjects as folds."""
    maps = [gradient_maps(example.view) for example in examples]
    known = np.array([example.known for example in examples])
    truth = np.array([example.points for example in examples])
    rounds, folds = np.divmod(np.unique(subjects, return_inverse=True)[1], FOLDS)
    rng = np.random.default_rng(0)
    placers, misses = [], []
    for places in truth.swapaxes(0, 1):
        point = _Point(maps, known, places, rng)
        placers.append(point.fit(np.ones(len(places), bool)))
        misses.append([point.misses(folds, pool) for pool in (rounds >= 0, (rounds + folds) % 2 == 0)])
    errors = 100 * np.array(misses) / [example.pupil_distance for example in examples]
    placer = Placer(*(np.array(weights, np.float32) for weights in zip(*placers, strict=True)))
    return Learnt(placer, errors[:, 0].T, errors[:, 1].T)


class _Point:
    """One point's (examples, 2) places, and the patches around them."""

    def __init__(
        self,
        maps: list[list[list[np.ndarray]]],
        known: np.ndarray,
        places: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._maps, self._known, self._places = maps, known, places
        gaps = _robust_gaps(known, places)
        self._outliers = gaps > max(_OUTLIER_FACTOR * np.median(gaps), _LEAST_OUTLIER)
        spread = max(_SPREAD * np.median(gaps), _LEAST_SPREAD)
        steps = rng.normal(0, spread, (len(places), max(_PATCHES // (2 * len(places)), 1), 2))
        self._steps = np.concatenate([steps, -steps], axis=1).astype(np.float32)
        self._patches = np.array(list(map(patch_features, maps, places[:, None] - self._steps)))

    def fit(self, used: np.ndarray) -> Placer:
        if (used & ~self._outliers).any():
            used = used & ~self._outliers
        offset, from_known = _fit_guess(self._known[used], self._places[used])
        patches, steps = np.concatenate(self._patches[used]), np.concatenate(self._steps[used])
        return Placer(offset, from_known, _STEP * _ridge(patches, steps, _PATCH_PENALTY * len(patches)))

    def misses(self, folds: np.ndarray, pool: np.ndarray) -> np.ndarray:
        """Return each example's error under weights that were fitted to the other folds of the `pool`."""
        found = np.empty_like(self._places)
        for fold in range(FOLDS):
            offset, from_known, stepper = self.fit(pool & (folds != fold))
            for row in np.flatnonzero(folds == fold):
                guess = offset + from_known @ self._known[row].ravel()
                found[row] = guess + stepper @ patch_features(self._maps[row], guess[None])[0]
        return np.linalg.norm(found - self._places, axis=1)


def _robust_gaps(known: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return each place's distance from where the most similar known point predicts it, using medians."""
    offsets = places[:, None] - known
    usual = np.median(offsets, axis=0)
    gaps = np.linalg.norm(offsets - usual, axis=2)
    return gaps[:, (np.median(gaps, axis=0) ** 2 + _NEARNESS * (usual**2).sum(axis=1)).argmin()]


def _fit_guess(known: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit the first guess: a (2,) offset and a (2, 189 × 2) linear map from the known points."""
    offsets = places[:, None] - known
    drift = (offsets.var(axis=0) + _NEARNESS * offsets.mean(axis=0) ** 2).sum(axis=1) + 1e-6
    anchors = (drift.min() / drift) ** _SHARPNESS
    weights = np.kron(anchors / anchors.sum(), np.eye(2))
    mean_shape, mean_place = known.mean(axis=0).ravel(), places.mean(axis=0)
    shapes = known.reshape(len(known), -1) - mean_shape
    weights += _ridge(shapes, places - mean_place - shapes @ weights.T, _SHAPE_PENALTY * shapes.shape[1])
    return mean_place - weights @ mean_shape, weights


def _ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Fit (targets, inputs) ridge weights in the dual form, since there are few rows.

    There is no intercept, so a blank patch moves no point.
    """
    kernel = inputs @ inputs.T + penalty * np.eye(len(inputs), dtype=inputs.dtype)
    return np.linalg.solve(kernel, targets).T @ inputs
