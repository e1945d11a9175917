"""Weighted means of many photos, in batches that other processes can take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featurex.faces.alignment import frame_size
from featurex.inputs.photos.originals import Original
from featurex.inputs.photos.saved_faces import SavedFace
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.average import Blend
from featurex.pictures.finishing import Finish
from featurex.pictures.portrait import Portrait

_BATCH = 16
# In pixels to warp: the work that repays starting processes, and the work of finding one photo's warp.
_WORTH_PROCESSES, _FINDING_A_WARP = 60_000_000, 500_000

Stored = Original | SavedFace


@dataclass(frozen=True)
class Mean:
    weights: np.ndarray  # one for each photo, none negative
    texture: bool = True


def photo_means(
    photos: Sequence[Stored],
    means: Sequence[Mean],
    shape: np.ndarray,
    size: tuple[int, int],
    workers: Workers,
) -> list[Portrait]:
    """Compute several weighted means at one shape, reading and warping each photo only once."""
    weights = np.transpose([mean.weights / mean.weights.sum() for mean in means])
    members = [(photo, own) for photo, own in zip(photos, weights, strict=True) if own.any()]
    batches = [members[start : start + _BATCH] for start in range(0, len(members), _BATCH)]
    blend = partial(_blend, shape, size, [mean.texture for mean in means])
    is_large = len(members) * (size[0] * size[1] + _FINDING_A_WARP) > _WORTH_PROCESSES
    parts = (workers if is_large else Workers()).map(blend, batches, "Averaging")
    totals = next(parts)
    for part in parts:
        totals = list(map(Blend.merge, totals, part))
    with opencv_on_one_thread():
        return [total.mean() for total in totals]


def aligned_mean(
    faces: Sequence[SavedFace], weights: np.ndarray, shape: np.ndarray, workers: Workers
) -> Portrait:
    """Compute the 8-bit mean of aligned faces for the reports, without the original photos."""
    mean = photo_means(faces, [Mean(weights)], shape, frame_size(faces[0].pupil_distance), workers)[0]
    return Portrait(Finish().pixels(mean), shape, mean.scheme)


def _blend(
    shape: np.ndarray, size: tuple[int, int], textures: list[bool], batch: list[tuple[Stored, np.ndarray]]
) -> list[Blend]:
    with opencv_on_one_thread():
        blends = [Blend(shape, batch[0][0].scheme, size, texture) for texture in textures]
        for photo, weights in batch:
            face = photo.portrait().warped(shape, size)
            for blend, weight in zip(blends, weights, strict=True):
                if weight:
                    blend.add(face, weight, photo.points)
    return blends
