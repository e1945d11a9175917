"""A print's ridges as a wave with a direction and a phase at each pixel.

Images here are at the working scale, where ridges are `PERIOD` pixels apart.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

PERIOD = 8.0
_DIRECTIONS = 12


@dataclass(frozen=True)
class Ridges:
    """The ridge field of a print. Each array is (height, width)."""

    normal: np.ndarray  # the angle across the ridges, from 0 to π
    wave: np.ndarray  # complex; its phase grows along `normal`
    clarity: np.ndarray  # from 0 for noise to 1 for clean parallel ridges
    mask: np.ndarray  # the print
    regions: int  # the number of areas as large as a print; `mask` is the largest


def ridges_of(grey: np.ndarray) -> Ridges:
    detail = blur(grey, 0.1) - blur(grey, 0.5)
    contrast = np.sqrt(blur(detail**2, 0.7))
    # Evening out the contrast keeps faint ridges, and stops a blot or an edge from steering its surroundings.
    even = detail / (contrast + 0.1 * np.quantile(contrast[::4, ::4], 0.9) + 1e-9).astype(np.float32)
    dx, dy = cv2.Scharr(even, -1, 1, 0), cv2.Scharr(even, -1, 0, 1)
    cosine, sine, energy = (blur(each, 1.0) for each in (dx**2 - dy**2, 2 * dx * dy, dx**2 + dy**2))
    coherence = np.hypot(cosine, sine) / (energy + 1e-9)
    # Where a crease or a smudge muddles the flow, the surroundings decide.
    cosine, sine = (coherence**2 * each + 0.3 * blur(each, 2.0) for each in (cosine, sine))
    normal = np.arctan2(sine, cosine) / 2 % np.pi
    wave = _gabor(even, normal)
    clarity = np.clip(2 * blur(abs(wave) ** 2, 1.0) / (blur(even**2, 1.0) + 1e-6), 0, 1)
    return Ridges(normal, wave, clarity, *_segment(contrast, clarity, coherence))


def blur(image: np.ndarray, periods: float) -> np.ndarray:
    """Apply a Gaussian blur whose σ is given in ridge periods. Wide blurs run on a smaller copy."""
    sigma = periods * PERIOD
    if periods < 1:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), image.shape[::-1])


def _gabor(image: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Compute each pixel's response to a complex Gabor filter along its own normal, blended from a filter bank."""
    height, width = image.shape
    shape = [fft.next_fast_len(side + 2 * int(PERIOD)) for side in image.shape]
    spectrum = fft.fft2(image, shape)
    down, across = np.meshgrid(*(fft.fftfreq(n).astype(np.float32) * PERIOD for n in shape), indexing="ij")
    radius = np.hypot(down, across)
    # The band is wide enough for the change of spacing within a print.
    band = np.flatnonzero((radius > 0.3) & (radius < 2.2))
    passed = spectrum.flat[band] * np.exp(-0.5 * (np.log(radius.flat[band]) / 0.33) ** 2)
    angle = np.arctan2(down.flat[band], across.flat[band])
    place = normal * np.float32(_DIRECTIONS / np.pi)
    wave, filtered = np.zeros(image.shape, np.complex64), np.zeros_like(spectrum)
    for step in range(_DIRECTIONS):
        filtered.ravel()[band] = passed * np.exp((np.cos(angle - step * np.pi / _DIRECTIONS) - 1) / 0.3**2)
        response = fft.ifft2(filtered)[:height, :width]
        wave += response * np.maximum(1 - abs(place - step), 0)
        if step == 0:  # Half a turn on, the same filter gives the conjugate.
            wave += response.conj() * np.maximum(place - (_DIRECTIONS - 1), 0)
    return wave


def _segment(contrast: np.ndarray, clarity: np.ndarray, coherence: np.ndarray) -> tuple[np.ndarray, int]:
    ridged = (blur(clarity, 1.0) > 0.3) & (blur(coherence, 1.5) > 0.3)
    if not ridged.any():
        return ridged, 0
    ridged &= contrast > 0.3 * np.quantile(contrast[ridged], 0.75)
    smooth = (blur(ridged.astype(np.float32), 1.0) > 0.5).astype(np.uint8)
    # Outer contours only: a core or a scar leaves a hole, which is still part of the print.
    outlines = cv2.findContours(smooth, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return smooth > 0, 0
    areas = np.array([cv2.contourArea(outline) for outline in outlines])
    mask = cv2.drawContours(np.zeros_like(smooth), outlines, int(areas.argmax()), 1, cv2.FILLED)
    return mask > 0, int((areas > 0.4 * areas.max()).sum())
