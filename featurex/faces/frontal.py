"""An aligned face, warped to its standardised shape so that it faces the camera."""

from dataclasses import replace

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace, levelled, to_frame

# From the first of these turns, in degrees, the near side of a face starts to replace the far side. From the
# second on, it has replaced it.
MIRRORED_FROM, MIRRORED_WHOLLY = 8, 20
# The spline's stiffness, which keeps points that nearly touch from folding the picture, and the distance
# between the places where it is worked out. Both are in pupil distances.
_STIFFNESS, _STEP = 0.02, 0.1
_BAND = 3


def frontal_view(face: AlignedFace, standardised: np.ndarray, yaw: float) -> AlignedFace:
    """Warp a face to its standardised (points, 2) landmarks, which may have any place and size.

    `yaw` is the turn in degrees toward the photo's right. The far side of a turned face is foreshortened, or
    hidden by the nose, so the mirror image of the near side takes its place.
    """
    target, on_face = to_frame(levelled(standardised, face.scheme), face.pupil_distance), face.scheme.on_face
    height, width = face.pixels.shape[:2]
    places = _shifts(target[on_face], face.landmarks[on_face], (width, height), face.pupil_distance)
    columns = np.arange(width, dtype=np.float32)
    places[..., 0] += columns
    places[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    pixels = cv2.remap(face.pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    if share := float(np.interp(abs(yaw), [MIRRORED_FROM, MIRRORED_WHOLLY], [0, 1])):
        midline = target[on_face, 0].mean()
        flip = np.array([[-1, 0, 2 * midline], [0, 1, 0]])
        mirrored = cv2.warpAffine(pixels, flip, (width, height), borderMode=cv2.BORDER_REPLICATE)
        weights = np.tile(share * (np.sign(yaw) * (columns - midline) > 0), (height, 1)).astype(np.float32)
        pixels = cv2.blendLinear(mirrored, pixels, weights, 1 - weights)
    return replace(face, pixels=pixels, landmarks=target)


def _shifts(
    target: np.ndarray, source: np.ndarray, size: tuple[int, int], pupil_distance: float
) -> np.ndarray:
    """Return the (height, width, 2) shift from each pixel to its source, by a smoothing thin-plate spline."""
    across, down = (round(side / (_STEP * pupil_distance)) for side in size)
    # The nodes lie where `cv2.resize` takes the pixels of a small image to be.
    x, y = (
        (np.arange(count) + 0.5) * side / count - 0.5
        for count, side in zip((across, down), size, strict=True)
    )
    anchors = target / pupil_distance
    sideways, upward = (
        (places[:, None] / pupil_distance - own) ** 2 for places, own in zip((x, y), anchors.T, strict=True)
    )
    bends = _bends(((anchors.T[:, :, None] - anchors.T[:, None]) ** 2).sum(axis=0))
    affine = np.column_stack([np.ones(len(anchors)), anchors])
    system = np.block([[bends + _STIFFNESS * np.eye(len(anchors)), affine], [affine.T, np.zeros((3, 3))]])
    weights = np.linalg.solve(system, np.vstack([source - target, np.zeros((3, 2))]))
    # A few rows of nodes at a time fit in the processor's cache.
    bands = [
        _bends(sideways + upward[top : top + _BAND, None]) @ weights[:-3] for top in range(0, down, _BAND)
    ]
    shifts = (
        np.concatenate(bands) + weights[-3] + np.dstack(np.meshgrid(x, y)) / pupil_distance @ weights[-2:]
    )
    return cv2.resize(shifts.astype(np.float32), size)


def _bends(squares: np.ndarray) -> np.ndarray:
    """Return the thin-plate spline's basis at these squared distances."""
    return squares * np.log(squares + 1e-100)
