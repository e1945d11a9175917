"""The light and the cameras of ordinary photos."""

import cv2
import numpy as np

from models.occlusion.canvas import HEIGHT, WIDTH, Canvas, oval, polygon, ramp, soft, to_pixels


def light(canvas: Canvas) -> None:
    """Add side light, coloured lamps and patches of sun."""
    if canvas.chance(0.4):
        along = ramp(canvas.between(0, 2 * np.pi)) - canvas.between(-0.5, 0.8) + 0.15 * canvas.noise(0.5)
        shadow = (0.5 + along / canvas.between(0.1, 2)).clip(0, 1)
        tint = np.exp(canvas.rng.normal(0, 0.3 if canvas.chance(0.25) else 0.05, 3)).astype(np.float32)
        canvas.pixels *= 1.1 + shadow * (canvas.between(0.25, 0.9) * tint - 1.1)
    if canvas.chance(0.1):
        leaves = (canvas.between(1, 4) * canvas.noise(canvas.between(0.2, 0.7))).clip(0, 1)
        canvas.pixels *= 1.1 - canvas.between(0.2, 0.55) * leaves


def light_from_above(canvas: Canvas) -> None:
    """Darken the eye sockets and the upper lip, as the noon sun does."""
    sockets = [oval((x, -0.02), (0.38, canvas.between(0.17, 0.27))) for x in (-0.5, 0.5)]
    under_nose = oval(canvas.point("subnasale") + canvas.rng.normal((0, 0.05), 0.06), (0.25, 0.12))
    shadows = soft(polygon(*sockets, under_nose), canvas.between(0.04, 0.1))
    canvas.pixels *= 1 - canvas.between(0.2, 0.62) * shadows


def photograph(canvas: Canvas) -> np.ndarray:
    """Return the canvas as 8-bit pixels, with a camera's colours, blur, size, noise and compression."""
    pixels = _developed(canvas)
    if canvas.chance(0.08):
        # Beyond the edge of a close frame, an aligned face repeats the photo's last row.
        last = int(to_pixels(canvas.point("chin"))[1] + canvas.between(4, 25))
        pixels[last:] = pixels[min(last, HEIGHT - 1)]
    if canvas.chance(0.2):
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.5 + 4 * canvas.between(0, 1) ** 3)
    elif canvas.chance(0.08):
        shake, (x, y) = np.zeros((17, 17), np.float32), canvas.rng.integers(0, 17, 2).tolist()
        cv2.line(shake, (x, y), (16 - x, 16 - y), (1,))
        pixels = cv2.filter2D(pixels, -1, shake / shake.sum())
    elif canvas.chance(0.15):
        pixels = cv2.addWeighted(pixels, 1.7, cv2.GaussianBlur(pixels, (0, 0), 1.5), -0.7, 0)
    scale = canvas.between(0.22, 0.8) if canvas.chance(0.35) else 1
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    if canvas.chance(0.4):
        grain = canvas.rng.standard_normal((*pixels.shape[:2], 1), np.float32) * canvas.between(1, 3) ** 2
        pixels = (pixels + grain * scale).clip(0, 255).astype(np.uint8)
    if canvas.chance(0.6):
        file = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(canvas.between(35, 95))])[1]
        pixels = np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR))
    return cv2.resize(pixels, (WIDTH, HEIGHT))


def _developed(canvas: Canvas) -> np.ndarray:
    """Change the saturation, white balance, exposure, contrast and black level."""
    saturation = 0 if canvas.chance(0.15) else canvas.between(0.5, 1.3)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    pixels = cv2.convertScaleAbs(cv2.transform(np.maximum(canvas.pixels, 0), mixing).clip(0), alpha=200)
    cast = 0.3 if canvas.chance(0.12) else 0.05 * (saturation > 0)
    exposure = canvas.rng.normal(-0.1, 0.45 if canvas.chance(0.3) else 0.15)
    gains, black = np.exp(min(exposure, 0.45) + canvas.rng.normal(0, cast, 3)), canvas.between(0, 0.55) ** 3
    levels = (np.arange(256)[:, None, None] / 200) ** np.exp(canvas.rng.normal(0, 0.22))
    return cv2.LUT(pixels, (255 * (black + (1 - black) * gains * levels)).clip(0, 255).astype(np.uint8))
