"""The colour of the skin, and its contrast with the eyes, brows and lips. docs/measures.md defines them."""

from itertools import accumulate, pairwise

import cv2
import numpy as np

from featurex.faces.alignment import LEVEL_PUPILS
from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, similarity, transform
from featurex.schemes import PUPILS, Scheme

_FEATURES = {"eye": ("right_eye", "left_eye"), "brow": ("right_brow", "left_brow"), "lip": ("mouth",)}
COLOURS = {
    **{f"skin_{channel}": f"Skin {channel.replace('l', 'L')}*" for channel in "lab"},
    **{
        f"{feature}_contrast_{channel}": f"{feature.capitalize()} contrast in {channel.replace('l', 'L')}*"
        for feature in _FEATURES
        for channel in "lab"
    },
}

# The view that is measured, in pixels: its width and height, and where the pupils are put.
_VIEW, _VIEW_PUPILS = (120, 144), np.array([[35.5, 52], [83.5, 52]])
# The skin around a feature is the ring between the feature's dilations by these two kernels.
_EDGE, _SURROUND = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)) for side in (5, 13))
# How far skin may lie from the rest of its patch: in L*, and in the plane of a* and b*.
_SAME_L, _SAME_AB = 6, 5
# Compared with a cheek, a bare forehead has at least this share of the L*, at most this much more L*, and at most
# this distance in a* and b*.
_FOREHEAD_DARKEST, _FOREHEAD_LIGHTER, _FOREHEAD_AB = 0.8, 14, 9
_FOREHEAD_BARE = 0.6
# A cheek with less than this share of the other's L* is under hair or in deep shadow.
_CHEEK_DARKEST = 0.6

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92).astype(np.float32)
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_D65 = np.array([0.95047, 1, 1.08883])
_TO_SHARES = (_TO_XYZ / _D65[:, None]).astype(np.float32)
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)


def linear_light(pixels: np.ndarray) -> np.ndarray:
    """Convert 8-bit sRGB values to light from 0 to 1."""
    return _LINEAR.take(pixels)


def lab(pixels: np.ndarray) -> np.ndarray:
    """Convert (..., 3) 8-bit sRGB pixels to CIELab under D65. OpenCV's conversion is too coarse for skin."""
    # One row a channel, so that this and later steps run along contiguous values.
    shares = _TO_SHARES @ linear_light(pixels.reshape(-1, 3).T)
    roots = np.exp(np.log(shares + 1e-12) / 3)  # A fifth of the time of np.cbrt.
    channels = _TO_LAB @ np.where(shares > 0.008856, roots, 7.787 * shares + 16 / 116)
    channels[0] -= 16
    return channels.T.reshape(pixels.shape)


def skin_patches(landmarks: np.ndarray, scheme: Scheme) -> dict[str, np.ndarray]:
    """Return the (4, 2) corners of `right_cheek`, `left_cheek` and `forehead`, in the frame of the landmarks."""
    level = similarity(scheme.points(landmarks, PUPILS), LEVEL_PUPILS)
    points = transform(level, landmarks)
    patches = {}
    for side, outward in (("right", -1), ("left", 1)):
        # Below the shadow of the eye, above where a beard grows, and clear of the face's edge when it turns.
        lid, wing = scheme.points(points, (f"{side}_eye_bottom", f"{side}_nose_wing"))
        edge = outward * (outward * scheme.outline(points, "jaw")[:, 0]).max()
        inner, outer = wing[0] + np.array([0.14, 0.62]) * (edge - wing[0])
        top = lid[1] + 0.22
        patches[f"{side}_cheek"] = _box(inner, outer, top, top + 0.26)
    brows = np.concatenate([scheme.outline(points, brow) for brow in _FEATURES["brow"]])
    middle, bottom = scheme.point(points, "nose_root")[0], brows[:, 1].min() - 0.1
    patches["forehead"] = _box(middle - 0.38, middle + 0.38, bottom - 0.24, bottom)
    back = invert(level)
    return {name: transform(back, corners) for name, corners in patches.items()}


def colour_measures(photo: Photo, landmarks: np.ndarray, scheme: Scheme) -> dict[str, float | str]:
    """Measure the colours of one face.

    Parameters
    ----------
    photo : Photo
    landmarks : ndarray of shape (points, 2)
        In pixels of the photo.
    scheme : Scheme
        What the points mean.

    Returns
    -------
    dict
        The measures of `COLOURS` that the photo shows. A grey photo has no a* or b*, and nothing is measured
        beyond a photo's edge. `skin_patches` names the patches that gave the skin's colour.
    """
    matrix = similarity(scheme.points(landmarks, PUPILS), _VIEW_PUPILS)
    view, points = photo.view(matrix, _VIEW), transform(matrix, landmarks)
    right, bottom = np.subtract(photo.size, 1)
    on_photo = _mask(transform(matrix, _box(0, right, 0, bottom)))
    features = {
        name: _mask(*(scheme.outline(points, each) for each in outlines))
        for name, outlines in _FEATURES.items()
    }
    not_skin = cv2.dilate(features["eye"] | features["brow"] | features["lip"], _EDGE)
    surrounds = {f"around_{name}": cv2.dilate(mask, _SURROUND) > not_skin for name, mask in features.items()}
    features["lip"] &= ~_mask(scheme.outline(points, "inner_lips"))
    patches = {name: _mask(box) for name, box in skin_patches(points, scheme).items()}
    pixels = view.reshape(-1, 3)
    colours = _colours_under(features | surrounds | patches, pixels, on_photo)

    skin = _bare_skin({name: colours[name] for name in patches})
    found = {"skin": _mean(np.array(list(skin.values())))} if skin else {}
    for name in features:
        inside, around = colours[name], colours[f"around_{name}"]
        if len(inside) and len(around):
            median = np.sort(around, axis=0)[len(around) // 2]
            found[f"{name}_contrast"] = _contrast(_mean(inside), median)

    channels = "l" if np.array_equal(pixels[:, 0], pixels[:, 2]) else "lab"
    measures = {
        f"{name}_{channel}": float(value)
        for name, values in found.items()
        for channel, value in zip(channels, values, strict=False)
    }
    return {**measures, "skin_patches": " ".join(skin)}


def _colours_under(
    masks: dict[str, np.ndarray], pixels: np.ndarray, on_photo: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the (pixels, 3) Lab values under each mask, converted all at once."""
    places = [(mask & on_photo).view(bool).ravel().nonzero()[0] for mask in masks.values()]
    colours = lab(pixels.take(np.concatenate(places), axis=0))
    bounds = pairwise(accumulate(map(len, places), initial=0))
    return {name: colours[start:end] for name, (start, end) in zip(masks, bounds, strict=True)}


def _mean(colours: np.ndarray) -> np.ndarray:
    return colours.sum(axis=0) / len(colours)


def _bare_skin(patches: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the colour of each patch that shows skin, from its (pixels, 3) Lab values."""
    cheeks = {
        name: _typical(pixels) for name, pixels in patches.items() if name != "forehead" and len(pixels)
    }
    lightest = max((colour[0] for colour in cheeks.values()), default=0)
    found = {name: colour for name, colour in cheeks.items() if colour[0] >= _CHEEK_DARKEST * lightest}
    forehead = patches["forehead"]
    bare = np.zeros(len(forehead), bool)
    for cheek in found.values():
        bare |= _near(forehead, cheek, (1 - _FOREHEAD_DARKEST) * cheek[0], _FOREHEAD_LIGHTER, _FOREHEAD_AB)
    if bare.sum() > _FOREHEAD_BARE * len(bare):
        found["forehead"] = _typical(forehead.T.compress(bare, axis=1).T)
    return found


def _typical(colours: np.ndarray) -> np.ndarray:
    """Return the mean colour of a patch without highlights, hairs and spots."""
    ordered = np.sort(colours, axis=0)
    # A highlight can cover half of a patch, so the skin's own lightness is sought below the median.
    centre = np.array([ordered[len(colours) // 3, 0], *ordered[len(colours) // 2, 1:]])
    near = _near(colours, centre, _SAME_L, _SAME_L, _SAME_AB)
    return _mean(colours.T.compress(near, axis=1).T) if near.any() else centre


def _near(colours: np.ndarray, centre: np.ndarray, darker: float, lighter: float, ab: float) -> np.ndarray:
    lightness, a, b = (colours - centre).T
    return (lightness >= -darker) & (lightness <= lighter) & (a * a + b * b <= ab * ab)


def _contrast(feature: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Compute the contrast as Michelson's ratio for L*, and as differences for a* and b*, whose sums can be zero."""
    return np.array([(skin[0] - feature[0]) / max(skin[0] + feature[0], 1e-9), *(feature - skin)[1:]])


def _box(left: float, right: float, top: float, bottom: float) -> np.ndarray:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def _mask(*polygons: np.ndarray) -> np.ndarray:
    """Return a mask that is 1 for the view's pixels in these polygons, and 0 elsewhere."""
    mask: np.ndarray = np.zeros(_VIEW[::-1], np.uint8)
    return cv2.fillPoly(mask, [np.rint(16 * polygon).astype(np.int32) for polygon in polygons], (1,), shift=4)
