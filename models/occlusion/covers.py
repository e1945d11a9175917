"""Things that can hide a part of a face. What each one does hide is read from the canvas afterwards."""

import cv2
import numpy as np

from models.occlusion.canvas import UNIT, Canvas, X, Y, oval, polygon, ramp, rounded, soft, stroke

_MEDICAL = np.array(
    [(0.55, 0.75, 0.9), (0.7, 0.82, 0.9), (0.92, 0.92, 0.93), (0.45, 0.72, 0.68), (0.08, 0.08, 0.1)]
)
_HAIR = np.array(
    [(0.07, 0.06, 0.06), (0.2, 0.14, 0.1), (0.4, 0.26, 0.16), (0.68, 0.55, 0.38), (0.7, 0.69, 0.67)]
)
_TARGETS = ("right_pupil", "left_pupil", "subnasale", "upper_lip_bottom", "chin")


def mask(canvas: Canvas) -> None:
    """Draw a surgical mask, a cloth mask or a respirator, over the nose or under it."""
    nose, jaw, chin = canvas.point("subnasale"), canvas.outline("jaw"), canvas.point("chin")
    top = nose[1] * canvas.between(0.15, 0.62) if canvas.chance(0.82) else nose[1] + canvas.between(0.02, 0.1)
    inset, side = canvas.between(-0.06, 0.2), top + canvas.between(0.05, 0.4)
    right, left = min(jaw[:, 0].min() + inset, nose[0] - 0.4), max(jaw[:, 0].max() - inset, nose[0] + 0.4)
    lower = jaw[jaw[:, 1] > side + 0.4] + (0, canvas.between(0, 0.25))
    lower[:, 0] = (lower[:, 0] + 0.08 * (lower[:, 0] - chin[0])).clip(right, left)
    upper = [(left, side), (left, side), (nose[0] + 0.3, (top + side) / 2), (nose[0], top - 0.04)]
    upper += [(nose[0] - 0.3, (top + side) / 2), (right, side), (right, side)]
    outline = rounded(np.concatenate([upper, lower]))
    shape = polygon(outline)
    across = X - float(nose[0])
    relief = 0.5 * soft(shape, 0.12) - 0.25 * across**2 - canvas.between(0, 0.5) * np.hypot(across, 0.1)
    colour = (_MEDICAL[canvas.rng.integers(len(_MEDICAL))] * canvas.between(0.75, 1.05)).astype(np.float32)
    if canvas.chance(0.45):
        rows = (Y + canvas.between(-0.15, 0.15) * across**2 + 0.02 * canvas.noise(0.5)) / canvas.between(
            0.18, 0.35
        )
        pleats = soft(rows % 1, 0.008)
        relief += canvas.between(0, 0.04) * pleats
        cloth = colour * (1 + canvas.between(-0.25, 0.25) * (pleats - 0.5) + 0.04 * canvas.noise(0.4, 0.15))
    else:
        cloth = canvas.cloth(colour if canvas.chance(0.4) else None)
    hem = stroke([outline], canvas.between(0.02, 0.12), closed=True) * canvas.between(0, 0.7)
    loops = [
        [(x, y), (edge, y - 0.35)]
        for x, edge in ((right, jaw[0, 0]), (left, jaw[-1, 0]))
        for y in (side, 1.3)
    ]
    canvas.paint(stroke(loops, 0.025), colour)
    canvas.cover(shape, (cloth + hem * (colour**0.5 - cloth)) * canvas.shading(relief))
    if canvas.chance(0.15):
        valve = oval(nose + canvas.rng.normal((0, 0.4), (0.4, 0.15)), canvas.rng.uniform(0.08, 0.22, 2), 0.3)
        canvas.cover(polygon(valve) * shape, canvas.cloth())


def scarf(canvas: Canvas) -> None:
    """Draw a veil, scarf or collar that reaches up to anywhere between the eyes and the neck."""
    top, across = canvas.between(0.2, canvas.point("chin")[1] + 0.3), X - float(canvas.point("subnasale")[0])
    edge = top + canvas.between(-0.3, 0.15) * across**2 + canvas.between(-0.15, 0.15) * across
    shape = (40 * (Y - edge + 0.03 * canvas.noise(0.5))).clip(0, 1) * (abs(X) < canvas.between(1.2, 2))
    canvas.cover(shape, canvas.cloth() * canvas.shading(-0.3 * across**2))


def hand(canvas: Canvas) -> None:
    """Draw an open hand or a fist of about the face's own colour, and sometimes a second one."""
    skin = canvas.skin() + canvas.between(0, 0.9) * (canvas.bare_skin() - canvas.skin())
    colour = skin.clip(0.01) ** canvas.between(0.7, 1.2) * np.exp(canvas.rng.normal(0, 0.03, 3))
    target = _target(canvas)
    angle = canvas.rng.normal(-np.pi / 2, 1.0)
    _hand(canvas, target, angle, colour.astype(np.float32))
    if canvas.chance(0.2):
        _hand(canvas, target * (-1, 1), np.pi - angle, colour.astype(np.float32))


def _hand(canvas: Canvas, target: np.ndarray, angle: float, colour: np.ndarray) -> None:
    """Draw one hand whose fingers point along `angle`. Its own coordinates are complex, from the knuckles."""
    size, fan = canvas.between(0.85, 1.3), max(canvas.between(-0.06, 0.12), 0)
    reach, side = 0.4 if canvas.chance(0.2) else canvas.between(0.8, 1.1), canvas.rng.choice([-1, 1])
    over_target = canvas.between(-0.6, 0.75 * reach)

    def placed(*places: complex) -> np.ndarray:
        own = np.real(places) - over_target + 1j * side * np.imag(places)
        turned = own * size * np.exp(1j * angle)
        return np.column_stack([turned.real, turned.imag]) + target

    palm = polygon(
        rounded(placed(0.2 + 0.6j, 0.2 - 0.6j, -0.9 - 0.68j, -1.3 - 0.4j, -4 - 0.5j, -4 + 0.5j, -1.2 + 0.42j))
    )
    shape, relief = palm, 0.3 * soft(palm, 0.1)
    fingers, joints, nails = [placed(-0.9 - 0.4j, -0.45 - 0.85j, canvas.between(0.65, 1.2) * -1j)], [], []
    for place, length in zip((-1.5, -0.5, 0.5, 1.5), (1.1, 1.22, 1.14, 0.9), strict=True):
        root, step = 0.275j * place, reach * length * np.exp(1j * (fan * place + canvas.rng.normal(0, 0.03)))
        fingers.append(placed(root - 0.1, root + step / 2 + 0.04j, root + step))
        joints += [placed(root + at * step - 0.07j, root + at * step + 0.09j) for at in (0.42, 0.47, 0.75)]
        nails.append(placed(root + 0.93 * step, root + 1.02 * step))
    width, gaps = size * canvas.between(0.24, 0.29), np.zeros_like(X)
    for finger in fingers:
        layer = stroke([finger], width)
        depth = cv2.distanceTransform((layer > 0.5).astype(np.uint8), cv2.DIST_L2, 3)[..., None] / UNIT
        relief = np.maximum(relief, 0.1 * layer + np.sqrt((depth * (width - depth)).clip(0)))
        shape, gaps = np.maximum(shape, layer), np.maximum(gaps, layer * (depth < 0.025) * (1 - palm))
    creases = canvas.between(0, 0.6) * soft(gaps, 0.012) + canvas.between(0, 0.3) * stroke(joints, 0.012)
    blush = 1 + canvas.noise(0.3) * np.array([0.03, 0.05, 0.05], np.float32) + 0.02 * canvas.noise(0.03)
    # Light that has passed through skin is red, and so are the shadows on a hand.
    light = (canvas.shading(soft(relief, 0.02)) * (1 - creases)) ** np.array([0.85, 1.05, 1.15], np.float32)
    skin = colour * blush * light
    if canvas.chance(0.6):
        varnish = canvas.colour() if canvas.chance(0.3) else colour**0.7
        skin += stroke(nails, 0.55 * width) * 0.8 * (varnish - skin)
    canvas.cover(shape, skin)


def thing(canvas: Canvas) -> None:
    """Draw a thing of any shape and texture, such as a cup, a phone, a microphone or an eye patch."""
    radii, turn = canvas.rng.uniform(0.15, 0.85, 2), canvas.between(0, np.pi) * canvas.chance(0.7)
    outline = oval((0, 0), radii, canvas.between(0, 0.95)) @ [1, 1j] * np.exp(1j * turn)
    centre = _target(canvas)
    shape = polygon(np.column_stack([outline.real, outline.imag]) + centre)
    if canvas.chance(0.3):
        shape = np.maximum(
            shape, stroke([np.array([centre, (canvas.between(-3, 3), 3)])], canvas.between(0.1, 0.6))
        )
    surfaces = canvas.scene, canvas.cloth, canvas.colour, canvas.skin, canvas.bare_skin
    surface = surfaces[canvas.rng.choice(5, p=[0.42, 0.15, 0.15, 0.1, 0.18])]()
    canvas.cover(shape, surface * canvas.shading(max(canvas.between(-0.2, 0.5), 0) * soft(shape, 0.1)))


def blindfold(canvas: Canvas) -> None:
    """Hide both eyes with a band of cloth, a bar as on an anonymised photo, or a patch on each."""
    height, drop = canvas.between(0.15, 0.4), canvas.between(-0.04, 0.08)
    if canvas.chance(0.4):
        shape = polygon(oval((0, drop), (canvas.between(0.8, 1.3), height), canvas.between(0.5, 1)))
    else:
        radii, squareness = (canvas.between(0.3, 0.46), height), canvas.between(0, 0.9)
        shape = polygon(*(oval((x, drop), radii, squareness) for x in (-0.52, 0.52)))
    surface = (canvas.scene, canvas.cloth, canvas.colour)[canvas.rng.integers(3)]()
    sheer = max(canvas.between(-0.3, 0.3), 0) * canvas.pixels
    canvas.cover(shape, surface * canvas.between(0.05, 1) ** 2 + sheer)


def fringe(canvas: Canvas) -> None:
    """Draw hair over the forehead. It ends at the brows, or sweeps over one eye."""
    angle = np.pi / 2 + (canvas.between(-1.3, 1.3) if canvas.chance(0.6) else 0)
    end = canvas.between(-0.45, -0.08) + 0.25 * abs(np.cos(angle))
    strands = canvas.streaks(0.02, 0.8, canvas.between(-25, 25))
    shape = (12 * (end - ramp(angle) + 0.05 * strands)).clip(0, 1) * polygon(oval((0, 0), (1.35, 1.6)))
    canvas.cover(shape, _hair(canvas) * (1 + 0.2 * strands + 0.15 * canvas.noise(0.15, 0.7)))


def beard(canvas: Canvas, hang: float) -> None:
    """Draw a full beard, a goatee or a moustache that ends `hang` below the chin and leaves the lips free."""
    jaw, nose, mouth = canvas.outline("jaw"), canvas.point("subnasale"), canvas.outline("mouth")
    jaw = jaw[jaw[:, 1] > nose[1] - canvas.between(0, 0.4)]
    jaw[:, 1] += hang * (jaw[:, 1] - jaw[:, 1].min()) / np.ptp(jaw[:, 1])
    cheeks = nose[1] + canvas.between(0.05, 0.35)
    upper = [(mouth[:, 0].max() + 0.15, cheeks), nose + (0.25, 0.04), nose + (-0.25, 0.04)]  # noqa: RUF005
    shape = polygon(np.concatenate([jaw, upper, [(mouth[:, 0].min() - 0.15, cheeks)]]))
    is_long = hang > 0.2
    if not is_long and canvas.chance(0.35):
        height = canvas.rng.choice([0.25, 0.9])
        shape *= polygon(oval(mouth.mean(axis=0) + (0, height - 0.35), (0.6, height), 0.4))  # noqa: RUF005
    lips = polygon(mouth)
    if canvas.chance(0.4):
        lips *= canvas.point("upper_lip_bottom")[1] - canvas.between(0, 0.06) < Y
    strands = canvas.streaks(canvas.between(0.014, 0.03), canvas.between(0.03, 0.2), canvas.rng.normal(0, 8))
    edge = soft(shape, canvas.between(0.005, 0.07)) * (1 - soft(lips, 0.012))
    density = 1 if is_long else min(canvas.between(0.4, 1.3), 1)
    shape = (edge * density + strands * edge * (1 - edge * density) * 0.6).clip(0, 1)
    texture = 1 + canvas.between(0.08, 0.4) * strands + canvas.between(0, 0.2) * canvas.noise(0.15, 0.35)
    canvas.paint(shape, _hair(canvas) * texture)
    if is_long:
        canvas.hidden = np.maximum(canvas.hidden, edge * (mouth[:, 1].max() < Y))


def _hair(canvas: Canvas) -> np.ndarray:
    colour = _HAIR[canvas.rng.choice(len(_HAIR), p=[0.3, 0.3, 0.15, 0.08, 0.17])]
    return (colour * canvas.between(0.7, 1.3)).astype(np.float32)


def _target(canvas: Canvas) -> np.ndarray:
    """Choose a place on or near a part of the face."""
    name = canvas.rng.choice(_TARGETS, p=[0.15, 0.15, 0.15, 0.43, 0.12])
    return canvas.point(str(name)) + canvas.rng.normal(0, 0.5 if canvas.chance(0.25) else 0.12, 2)
