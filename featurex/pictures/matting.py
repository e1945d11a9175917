"""From a coarse mask of a person to their share of each pixel, at the photo's own resolution.

A pixel near the edge is a mix of the person's colour and the backdrop's. Both are estimated from the sure pixels
nearby, and the pixel's place between them is its share. Where the two are alike, the coarse mask decides.

References
----------
Forte, M., & Pitié, F. (2021). Approximate fast foreground colour estimation. IEEE International Conference on
Image Processing, 1654-1658.
"""

from dataclasses import replace

import cv2
import numpy as np

from featurex.pictures.masks import faded_mask, whole_face
from featurex.pictures.portrait import Portrait, as_bytes

# In pupil distances: how far the true edge may lie inside the coarse one and outside it, in each round.
_BANDS = ((0.12, 0.15), (0.08, 0.1))
_NEARBY = 0.05  # the least sigma of the blur that spreads sure colours, in pupil distances
_LIKELY = 0.8  # the least probability of a pixel that is surely the person's
_BUSY = 8  # the weight of colours that the two means do not explain. A patchy backdrop would pass for hair.
_NOISE = 4.0  # levels
_FAINT = 0.08  # a share this near to 0 or 1 is taken for noise


def matted(face: Portrait, probability: np.ndarray) -> Portrait:
    """Cut a person out of a photo, given each pixel's `probability` of being theirs in a smaller copy of it."""
    size = probability.shape[1], probability.shape[0]
    scale = size[0] / face.size[0]
    unit, small = scale * face.pupil_distance, cv2.resize(face.pixels, size, interpolation=cv2.INTER_AREA)
    small = small.astype(np.float32)
    outline = (whole_face(face.points, face.scheme) + 0.5) * scale - 0.5
    core = faded_mask(outline, size, 0.1 * unit) > 0.99
    share = probability
    for inward, outward in _BANDS:
        mask = _joined_to(core, share > 0.5)
        solid = mask & (probability > _LIKELY)
        sure = (_distance(solid) > inward * unit) | core, _distance(~mask) > outward * unit
        if not (sure[0].any() and sure[1].any()):
            return replace(face, cover=cv2.resize(mask.astype(np.float32), face.size))
        prior = np.where(sure[0], 1, np.where(sure[1], 0, _sharpened(share))).astype(np.float32)
        model = _colour_model(small, sure, prior, unit)
        share = cv2.GaussianBlur(_unmixed(small, model), (0, 0), 0.7)

    cover, pixels = cv2.resize(prior, face.size), face.pixels.copy()
    doubtful = cv2.resize((~(sure[0] | sure[1])).astype(np.float32), face.size) > 0
    places = (np.argwhere(doubtful)[:, ::-1] + 0.5) * np.divide(size, face.size) - 0.5
    colours, model = pixels[doubtful].astype(np.float32), _sampled(model, places)
    cover[doubtful] = own = ((_unmixed(colours, model) - _FAINT) / (1 - 2 * _FAINT)).clip(0, 1)
    # The backdrop's light is taken out of the edge, or hair would keep a fringe of it.
    person, backdrop, own = model[:, :3], model[:, 3:6], own[:, None]
    rest = colours - own * person - (1 - own) * backdrop
    pixels[doubtful] = as_bytes(np.where(own < 1, person + own * rest, colours))
    return replace(face, pixels=pixels, cover=cover)


def _colour_model(
    pixels: np.ndarray, sure: tuple[np.ndarray, np.ndarray], prior: np.ndarray, unit: float
) -> np.ndarray:
    """Give (height, width, 8): the person's colour, the backdrop's, the prior share, and the weight of that prior."""
    moments = np.dstack([pixels, (pixels**2).sum(axis=2)])
    person, backdrop = (_spread(moments, each, _NEARBY * unit) for each in sure)
    own, behind = ((each[..., 3] - (each[..., :3] ** 2).sum(axis=2)).clip(0) for each in (person, backdrop))
    scatter = own / 2 + _BUSY * behind
    stiffness = np.where(sure[0] | sure[1], 1e7, scatter + 3 * _NOISE**2).astype(np.float32)
    return np.dstack([person[..., :3], backdrop[..., :3], prior, np.log(stiffness)])


def _unmixed(colours: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Give the person's share of each colour, drawn towards the prior where the two colours tell little."""
    backdrop, prior, stiffness = model[..., 3:6], model[..., 6], np.exp(model[..., 7])
    contrast = model[..., :3] - backdrop
    told, squared = ((colours - backdrop) * contrast).sum(axis=-1), (contrast**2).sum(axis=-1)
    told = told.clip(0, squared)
    # A colour that is no mix of the two, such as a highlight on the crown, is no sign of the backdrop.
    mixed = backdrop + (told / (squared + 1e-6))[..., None] * contrast
    stiffness = stiffness + _BUSY * ((colours - mixed) ** 2).sum(axis=-1)
    return ((told + stiffness * prior) / (squared + stiffness)).clip(0, 1)


def _spread(values: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    """Give each pixel the mean of the known values near it, from further away where none are near."""
    weights = known.astype(np.float32)

    def filled(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if max(counts.shape) <= 2:
            return np.broadcast_to(sums.sum(axis=(0, 1)) / counts.sum(), sums.shape).copy()
        wider = cv2.pyrUp(filled(cv2.pyrDown(sums), cv2.pyrDown(counts)), dstsize=counts.shape[::-1])
        return (sums + 0.01 * wider) / (counts[..., None] + 0.01)

    return filled(*(cv2.GaussianBlur(each, (0, 0), sigma) for each in (values * weights[..., None], weights)))


def _sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    from scipy.ndimage import map_coordinates

    return np.transpose(
        [map_coordinates(each, places.T[::-1], order=1, mode="nearest") for each in cv2.split(image)]
    )


def _sharpened(share: np.ndarray) -> np.ndarray:
    return (2 * share - 0.5).clip(0, 1)


def _joined_to(core: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Keep what is joined to the face, and so drop bystanders and things that were taken for people."""
    labels = cv2.connectedComponents((mask | core).view(np.uint8))[1]
    return np.isin(labels, np.unique(labels[core]))


def _distance(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
