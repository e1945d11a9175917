"""Flaws drawn on a portrait, and harmless changes of it.

Each takes RGB pixels, their 189 points and a random generator, and gives new pixels. Lengths are pupil distances.
"""

import cv2
import numpy as np

from featurex.schemes import FRL, PUPILS

CLOTHS = [(150, 195, 228), (240, 240, 238), (25, 25, 28), (130, 130, 135), (110, 175, 150), (225, 170, 180)]
CASTS = [(1.15, 1, 0.8), (0.85, 1, 1.15), (0.9, 1.08, 0.9), (1.06, 0.88, 1.06)]
LENSES = [(10, 10, 12), (35, 35, 38), (55, 35, 20), (25, 45, 35), (60, 110, 170)]


def pupil_distance(points):
    return np.linalg.norm(np.subtract(*FRL.points(points, PUPILS)))


def compressed(pixels, quality):
    file = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return cv2.imdecode(file, cv2.IMREAD_COLOR_RGB)


def grainy(pixels, grain, rng):
    """With the same noise in every channel, which is the most that grey can get."""
    return _bytes(pixels + grain * rng.standard_normal((*pixels.shape[:2], 1), np.float32))


def blurred(pixels, points, rng, sigma=0.04, grain=0):
    return grainy(cv2.GaussianBlur(pixels, (0, 0), sigma * pupil_distance(points)), grain, rng)


def shaken(pixels, points, rng, length=0.2, degrees=None, grain=0):
    """Smeared along a line, as by a camera that moved. An angle of 0 is sideways."""
    half = length * pupil_distance(points) / 2
    angle = np.radians(rng.uniform(0, 180) if degrees is None else degrees)
    middle = int(half) + 1
    path = middle + np.linspace(-half, half, 500)[:, None] * [np.sin(angle), np.cos(angle)]
    kernel = np.zeros((2 * middle + 1,) * 2)
    np.add.at(kernel, tuple(np.rint(path).astype(int).T), 1 / len(path))
    return grainy(cv2.filter2D(pixels, -1, kernel), grain, rng)


def cut(pixels, points, rng, above="chin"):
    """The frame ends a little above a point."""
    return pixels[: _row_above(points, above, rng)].copy()


def greyed(pixels, points, rng, above="chin"):
    """As a JPEG shows whose end is lost."""
    pixels = pixels.copy()
    pixels[_row_above(points, above, rng) :] = 128
    return pixels


def masked(pixels, points, rng):
    """Plain, pleated or patterned cloth of any colour, over the nose or under it."""
    unit, (middle, eyes) = pupil_distance(points), FRL.points(points, PUPILS).mean(axis=0)
    top = eyes + unit * rng.choice([0.25, 0.35, 0.45, 0.8])
    bottom = FRL.point(points, "chin")[1] + unit * rng.uniform(0, 0.15)
    half = [(0, top), (1.08, top + 0.15 * unit), (1, bottom - 0.55 * unit), (0.45, bottom)]
    outline = [(middle + side * x * unit, y) for side in (1, -1) for x, y in half[::side]]
    colour = rng.choice([*CLOTHS, rng.uniform(0, 255, 3)])
    cloth = np.full(pixels.shape, colour, np.float32)
    pattern = rng.choice(["plain", "pleats", "folds", "print"])
    if pattern == "pleats":
        for y in np.linspace(top, bottom, 6)[2:5].astype(int):
            cloth[y : y + round(0.03 * unit), int(middle - 0.9 * unit) : int(middle + 0.9 * unit)] *= 0.75
    elif pattern == "folds":
        cloth *= 1 + 0.1 * _mottle(pixels, 0.3 * unit, rng)
    elif pattern == "print":
        cloth = np.where(_mottle(pixels, 0.1 * unit, rng) > 0.5, rng.uniform(0, 255, 3), cloth)
    return _painted(pixels, grainy(cloth, rng.uniform(0, 4), rng), [outline])


def with_sunglasses(pixels, points, rng):
    """Dark or mirrored lenses that let through at most a fifth of the light, some with a reflection."""
    unit = pupil_distance(points)
    through = rng.choice([0, 0, 0.1, 0.2])
    glass = through * pixels + (1 - through) * rng.choice(LENSES)
    if rng.random() < 0.5:
        glass += 40 * _mottle(pixels, 0.25 * unit, rng).clip(0)
    lenses = _lenses(points, rng)
    return _framed(_painted(pixels, glass, lenses), points, lenses)


def with_hand(pixels, points, rng, over="upper_lip_bottom"):
    """Four fingers and the back of a hand, in the colour of the cheeks, that reach in from below or the side."""
    unit, centre = pupil_distance(points), FRL.point(points, over)
    x, y = np.rint(FRL.points(points, ("nose_root", "subnasale")).mean(axis=0)).astype(int)
    skin = np.median(pixels[y, x - int(0.6 * unit) : x + int(0.6 * unit)], axis=0) * rng.uniform(0.85, 1.1)
    rows, columns = np.indices(pixels.shape[:2])
    own = (columns - centre[0] + 1j * (rows - centre[1])) / unit * np.exp(-1j * rng.uniform(0, np.pi / 2))
    along, across = own.real, own.imag / rng.uniform(0.24, 0.3)
    roundness = np.sqrt(abs(np.sin(np.pi * across)))
    tips = -0.75 + 0.1 * abs(np.floor(across) + 0.5) ** 2 - 0.12 * roundness
    inside = (along > tips) & (abs(across) < 2 + 0.5 * along.clip(0, 1))
    shade = 1 - rng.uniform(0.15, 0.45) * (1 - roundness) * (1 - along).clip(0, 1)
    hand = skin * shade[..., None] * (1 + 0.04 * _mottle(pixels, 0.3 * unit, rng))
    return np.where(inside[..., None], grainy(hand, 2, rng), pixels)


def with_spectacles(pixels, points, rng):
    return _framed(pixels.copy(), points, _lenses(points, rng))


def bearded(pixels, points, rng):
    """A full beard that hangs below the chin, and leaves the lips free."""
    unit, jaw = pupil_distance(points), FRL.outline(points, "jaw")
    jaw = jaw[jaw[:, 1] > FRL.point(points, "subnasale")[1]]
    jaw[:, 1] += (jaw[:, 1] - jaw[:, 1].min()) / np.ptp(jaw[:, 1]) * unit * rng.uniform(0.25, 0.6)
    jaw[[0, -1], 1] = FRL.point(points, "subnasale")[1] + 0.08 * unit
    strands = cv2.blur(rng.standard_normal(pixels.shape[:2], np.float32), (1, 9))[..., None]
    hair = rng.choice([(30, 25, 22), (65, 45, 32), (110, 70, 40), (170, 168, 165)]) * (1 + strands)
    return _painted(_painted(pixels, hair, [jaw]), pixels, [FRL.outline(points, "mouth")])


def lids_lowered(pixels, points, rng, opening=0.0):
    """The upper lids drawn down over the eyes, until their height is `opening` times their width."""
    rows, columns = np.indices(pixels.shape[:2], np.float32)
    for side in ("right", "left"):
        eye = FRL.outline(points, f"{side}_eye")
        upper, lower = eye[:5], eye[[0, 7, 6, 5, 4]]
        for x in range(int(eye[:, 0].min()) + 1, int(eye[:, 0].max()) + 1):
            top, bottom = (np.interp(x, *lid[lid[:, 0].argsort()].T) for lid in (upper, lower))
            edge = bottom - (bottom - top) * min(opening * np.ptp(eye[:, 0]) / np.ptp(eye[:, 1]), 1)
            fold, lashes = top - 0.14 * pupil_distance(points), 0.02 * pupil_distance(points)
            lid = np.arange(int(fold) + 1, int(edge) + 1)
            rows[lid, x] = np.interp(lid, [fold, edge - lashes, edge], [fold, top - lashes, top])
    return cv2.remap(pixels, columns, rows, cv2.INTER_LINEAR)


def side_lit(pixels, points, rng):
    """A third of the light on one cheek, or on the chin, of that on the other side."""
    rows, columns = np.indices(pixels.shape[:2], np.float32)
    x, y = FRL.point(points, "subnasale")
    along = [columns - x, x - columns, y - rows][rng.integers(3)] / pupil_distance(points)
    return _bytes(pixels * np.interp(along, [-1, 1], [0.35, 1.05])[..., None])


def tinted(pixels, points, rng, gains=None):
    """As under a wrong white balance: warm, cold, green or magenta."""
    return _bytes(pixels * (rng.choice(CASTS) if gains is None else gains))


def grey(pixels, points, rng):
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def cut_out(pixels, points, rng):
    """The head alone on a plain ground, as stimuli often are."""
    head = cv2.convexHull(points[[*FRL.outlines["jaw"], *range(134, 145)]].astype(np.float32))[:, 0]
    return _painted(np.full_like(pixels, rng.choice([0, 128, 255])), pixels, [head])


def framed_closely(pixels, points, rng):
    return pixels[
        : int(FRL.point(points, "chin")[1] + rng.uniform(0.15, 0.3) * pupil_distance(points))
    ].copy()


def _bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _row_above(points, name, rng):
    return int(
        FRL.point(points, name)[1]
        - rng.uniform(0.02, 0.4 if name == "chin" else 0.2) * pupil_distance(points)
    )


def _mottle(pixels, size, rng):
    height, width = pixels.shape[:2]
    coarse = rng.standard_normal((int(height / size), int(width / size)), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]


def _painted(pixels, paint, polygons):
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(polygon).astype(np.int32) for polygon in polygons], 1)
    return np.where(inside[..., None], _bytes(paint), pixels)


def _lenses(points, rng):
    unit, turn = pupil_distance(points), np.linspace(0, 2 * np.pi, 40)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    shape = np.sign(circle) * abs(circle) ** rng.uniform(0.5, 1) * rng.uniform([0.33, 0.22], [0.45, 0.36])
    return [pupil + unit * (shape + np.array([0, 0.03])) for pupil in FRL.points(points, PUPILS)]


def _framed(pixels, points, lenses):
    bridge = np.array([lenses[0][0], lenses[1][20]])
    lines = [np.rint(line).astype(np.int32) for line in (*lenses, bridge)]
    return cv2.polylines(pixels, lines, False, (20, 18, 18), round(0.04 * pupil_distance(points)))
