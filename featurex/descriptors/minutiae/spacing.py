"""The location and spacing of the ridges in an image of any resolution."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from featurex.descriptors.minutiae.ridges import PERIOD
from featurex.errors import InputError

NO_RIDGES = "The image shows no fingerprint ridges. Replace it with a sharp image of one print, or remove it."
# In ridge periods. A fingertip is about 35 by 50.
MARGIN, _LARGEST_AREA = 8, 250**2
_TILE, _MOST_TILES, _FEWEST_TILES = 40, 1200, 6
# The range of periods that each level of the pyramid covers, in its own pixels. Neighbouring levels overlap.
_FINEST, _FINE, _COARSE = 3.0, 5.0, 13.0


def ridge_spacing(grey: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the typical ridge period in pixels, and the (tiles, 2) x and y of the places that have such ridges."""
    rough, places = _search(grey)
    start, cut = around(grey, places, MARGIN * rough)
    if cut.size > _LARGEST_AREA * rough**2:
        raise InputError("The lines in the image cover far more than a finger would. Crop it to one print.")
    # A level sees only part of a print whose period is near its limits. A second look is free of that bias.
    zoom = PERIOD / rough
    places, periods, _ = _waves(zoomed(cut, zoom), _FINEST)
    if len(periods) < _FEWEST_TILES:
        raise InputError(NO_RIDGES)
    return float(np.median(periods)) / zoom, places / zoom + start


def around(grey: np.ndarray, points: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """Cut out the part of an image that holds these points. Return the x and y of its first pixel, and the part."""
    start = np.maximum(points.min(axis=0) - margin, 0).astype(int)
    end = (points.max(axis=0) + margin).astype(int)
    return start, grey[start[1] : end[1], start[0] : end[0]]


def zoomed(grey: np.ndarray, zoom: float) -> np.ndarray:
    method = cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_CUBIC
    return cv2.resize(grey.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=method)


def _search(grey: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the ridge period and places from the level of an image pyramid that has the strongest waves."""
    levels, scale = [], 1
    while min(grey.shape) >= _TILE:
        places, periods, weights = _waves(grey, _FINEST if scale == 1 else _FINE)
        if len(periods) >= _FEWEST_TILES:
            levels.append((weights.sum() * scale**2, places * scale, periods * scale))
        grey, scale = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * scale
    if not levels:
        raise InputError(NO_RIDGES)
    _, places, periods = max(levels, key=lambda level: level[0])
    return float(np.median(periods)), places


def _waves(grey: np.ndarray, finest: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre, period and strength of each tile that one plane wave describes well."""
    step = _TILE // 2
    grid = sliding_window_view(grey, (_TILE, _TILE))[::step, ::step]
    rows, columns = np.nonzero(np.ptp(grid[..., ::3, ::3], axis=(2, 3)))
    stride = len(rows) // _MOST_TILES + 1
    if stride > 1:
        # On a page that is mostly margin, an even sample could miss the print.
        contrast = grid[rows, columns, ::5, ::5].std(axis=(1, 2))
        busy = contrast >= 0.5 * np.sort(contrast)[-50]
        stride = busy.sum() // _MOST_TILES + 1
        rows, columns = rows[busy][::stride], columns[busy][::stride]
    tiles = grid[rows, columns].astype(np.float32)
    window = np.outer(*[np.hanning(_TILE)] * 2).astype(np.float32)
    tiles -= (tiles * window).sum(axis=(1, 2), keepdims=True) / window.sum()
    power = abs(fft.rfft2(tiles * window)).reshape(len(tiles), _TILE * (step + 1)) ** 2
    down, across = (
        each.ravel() for each in np.meshgrid(fft.fftfreq(_TILE), fft.rfftfreq(_TILE), indexing="ij")
    )
    radius = np.hypot(down, across)
    # Uneven ink and light fill the lowest frequencies, and an edge peaks just above them.
    power *= (radius > 1.5 / _TILE) * np.where(across > 0, 1, 0.5).astype(np.float32)
    peak = power.argmax(axis=1)[:, None]
    along = abs(down * down[peak] + across * across[peak])
    near = power * (radius**2 + radius[peak] ** 2 - 2 * along < (1.9 / _TILE) ** 2)
    wave = near.sum(axis=1) + 1e-20
    periods = wave / (near @ radius + 1e-20)
    kept = (wave > 0.25 * power.sum(axis=1)) & (radius[peak[:, 0]] > 1 / _COARSE) & (periods > finest)
    places = np.column_stack([columns, rows]) * step + step
    return places[kept], periods[kept], np.sqrt(wave[kept]) * stride
