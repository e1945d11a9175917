"""What changes the look of a face and hides nothing: build, expression, make-up and head wear."""

import cv2
import numpy as np

from models.expressions import lower_lids, open_mouth
from models.occlusion.canvas import ORIGIN, UNIT, Canvas, X, Y, oval, polygon, soft, stroke, to_pixels

_LIPSTICKS = np.array([(0.7, 0.05, 0.1), (0.85, 0.35, 0.45), (0.3, 0.05, 0.12), (0.12, 0.08, 0.1)])


def other_build(canvas: Canvas) -> None:
    """Shorten the face below the eyes, as a child's is, or lengthen it."""
    stretch = canvas.between(0.76, 1.1)
    rows = (np.where(Y > 0, Y / stretch, Y) + float(ORIGIN[1])) * UNIT
    columns = (X + float(ORIGIN[0])) * UNIT
    canvas.pixels = cv2.remap(canvas.pixels, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    canvas.points[:, 1] *= np.where(canvas.points[:, 1] > 0, stretch, 1)


def other_skin(canvas: Canvas) -> None:
    """Make the face darker, or paler and smoother, with lips that are nearer to the colour of the skin."""
    skin = canvas.skin()
    canvas.paint(soft(polygon(canvas.outline("mouth")), 0.02) * canvas.between(0, 0.45), skin)
    if canvas.chance(0.6):
        eyes = soft(polygon(canvas.outline("right_eye"), canvas.outline("left_eye")), 0.01)
        darker = canvas.pixels.clip(0) ** canvas.between(1, 1.5) * canvas.between(0.4, 0.9)
        canvas.paint(1 - eyes * canvas.between(0, 0.6), darker)
    else:
        canvas.paint(soft(polygon(canvas.outline("jaw")), 0.1) * canvas.between(0.1, 0.5), skin**0.6)


def opened_mouth(canvas: Canvas) -> None:
    """Part the lips, or open the mouth wide as in a shout, with or without a tongue."""
    is_wide = canvas.chance(0.5)
    pixels, points = 255 * canvas.pixels, to_pixels(canvas.points)
    for _ in range(1 + is_wide):
        pixels, points = open_mouth(pixels, points, canvas.rng)
    canvas.pixels, canvas.points = pixels / 255, points / UNIT - ORIGIN
    if is_wide:
        inside, lip = polygon(canvas.outline("inner_lips")), canvas.point("lower_lip_top")
        below_teeth = canvas.point("upper_lip_bottom")[1] + canvas.between(-0.03, 0.1) < Y
        canvas.paint(soft(inside * below_teeth, 0.012), np.array([1, 0.4, 0.4]) * canvas.between(0.05, 0.3))
        tongue = polygon(oval(lip, (0.2, canvas.between(0.03, 0.2)))) * (1 if canvas.chance(0.25) else inside)
        canvas.paint(soft(tongue, 0.015), np.array([0.8, 0.4, 0.42]) * canvas.between(0.5, 1))


def lowered_lids(canvas: Canvas) -> float:
    """Narrow or shut the eyes, and return the height over the width of what stays open."""
    pixels, points = lower_lids(canvas.pixels, to_pixels(canvas.points), canvas.rng)
    canvas.pixels, canvas.points = pixels, points / UNIT - ORIGIN
    height = np.linalg.norm(canvas.point("left_eye_top") - canvas.point("left_eye_bottom"))
    return float(height / np.ptp(canvas.outline("left_eye")[:, 0]))


def shut_eyes(canvas: Canvas) -> None:
    """Paint lids over the eyes, with a line of lashes."""
    colour, sag = canvas.skin() * canvas.between(0.7, 1.05), canvas.between(-0.03, 0.03)
    width, darkness = canvas.between(0.012, 0.045), canvas.between(0.5, 0.9)
    for side in ("right", "left"):
        eye = canvas.outline(f"{side}_eye")
        lid = soft(np.maximum(polygon(eye), stroke([eye], 0.1, closed=True)), 0.02)
        canvas.paint(lid, colour * (0.95 - (Y - float(eye[:, 1].mean())).clip(-0.1, 0.1)))
        lashes = eye[[0, 7, 6, 5, 4]] + np.outer([0, 0.7, 1, 0.7, 0], (0, sag))
        canvas.paint(soft(stroke([lashes], width), 0.01) * darkness, (0.08, 0.05, 0.05))


def make_up(canvas: Canvas) -> None:
    """Draw lipstick, eye shadow and eye liner, and sometimes paint on the cheeks."""
    lips = polygon(canvas.outline("mouth")) * (1 - polygon(canvas.outline("inner_lips")))
    lipstick = _LIPSTICKS[canvas.rng.integers(4)] if canvas.chance(0.85) else canvas.colour()
    shade = canvas.pixels[..., 1:2] + 0.55
    canvas.paint(soft(lips, 0.008) * canvas.between(0.3, 0.9), lipstick * shade)
    eyes = [canvas.outline("right_eye"), canvas.outline("left_eye")]
    lids = soft(stroke([eye - (0, 0.04) for eye in eyes], canvas.between(0.06, 0.2), closed=True), 0.03)
    shadow = np.maximum(lids * canvas.between(0, 0.85), stroke(eyes, 0.025, closed=True) * 0.7)
    canvas.paint(shadow * (1 - polygon(*eyes)), canvas.colour() * canvas.between(0.1, 0.8))
    if canvas.chance(0.5):
        _draw_liner_and_brows(canvas)
    if canvas.chance(0.15):
        paint = (4 * (canvas.noise(canvas.between(0.05, 0.4)) - 1)).clip(0, 0.7)
        cheeks = polygon(canvas.outline("jaw")) * (1 - polygon(canvas.outline("mouth"))) * (Y > 0.2)
        canvas.paint(paint * cheeks, canvas.colour() * shade)


def _draw_liner_and_brows(canvas: Canvas) -> None:
    """Draw the dark lines of heavy make-up, which are easily taken for the rims of spectacles."""
    reach, rise, lines, brows = canvas.between(0, 0.2), canvas.between(0, 0.1), [], []
    for side, outward in (("right", -1), ("left", 1)):
        corner = canvas.point(f"{side}_eye_outer")
        lines += [
            canvas.outline(f"{side}_eye")[:5],
            np.array([corner, np.add(corner, (outward * reach, -rise))]),
        ]
        brows.append(canvas.outline(f"{side}_brow"))
    liner = stroke([line - (0, 0.01) for line in lines], canvas.between(0.02, 0.06))
    canvas.paint(soft(np.maximum(liner, polygon(*brows) * canvas.between(0, 0.9)), 0.008), (0.07, 0.05, 0.05))


def surroundings(canvas: Canvas) -> None:
    """Draw a headscarf, a hood or another background right up to the edge of the face."""
    jaw, top = canvas.outline("jaw"), canvas.between(-1.1, -0.4)
    face = np.concatenate([jaw, [(0.75 * jaw[-1, 0], top), (0, top - 0.15), (0.75 * jaw[0, 0], top)]])
    face = face * (canvas.between(0.88, 1.05), canvas.between(0.93, 1.05))
    # On a turned head, these parts stand out beyond the jaw line.
    parts = [canvas.outline(name) for name in ("right_brow", "left_brow", "nose", "mouth")]
    hull = cv2.convexHull(np.concatenate([face, *parts]).astype(np.float32))[:, 0]
    around = 1 - soft(polygon(hull), 0.01)
    canvas.cast_shadow(around)
    canvas.paint(around, canvas.cloth() if canvas.chance(0.85) else canvas.colour())


def hat(canvas: Canvas) -> None:
    """Draw a hat that comes down to the brows, and the shadow of its brim."""
    edge = Y - canvas.between(-0.7, -0.22) - canvas.between(-0.05, 0.15) * X**2
    shadow = ((canvas.between(0.1, 1.1) - edge) / canvas.between(0.04, 0.5)).clip(0, 1)
    canvas.pixels *= 1 - canvas.between(0.1, 0.7) * shadow
    canvas.paint((-40 * edge).clip(0, 1), canvas.cloth())
