"""Spectacles and sunglasses. They share their frames, so that only the lenses tell them apart."""

import numpy as np

from models.occlusion.canvas import Canvas, X, Y, oval, polygon, soft, stroke

_TINTS = np.array(
    [(1, 1, 1), (1, 1, 1), (1.2, 0.9, 0.65), (0.85, 1.05, 0.9), (0.9, 0.9, 1.2), (1.2, 0.85, 1)]
)


def spectacles(canvas: Canvas) -> None:
    """Draw clear or lightly tinted lenses, some with glare."""
    lenses = _lenses(canvas, canvas.between(0.15, 0.36))
    glass = polygon(*lenses)
    if canvas.chance(0.3):
        tint = _TINTS[canvas.rng.integers(len(_TINTS))] ** 0.4 * canvas.between(0.58, 1)
        canvas.paint(glass, canvas.pixels * tint.astype(np.float32))
    canvas.paint(glass * canvas.between(0, 0.4) ** 2, canvas.rng.uniform(0.6, 0.9, 3))
    if canvas.chance(0.4):
        glare = (2 * (canvas.noise(canvas.between(0.07, 0.3)) - canvas.between(0.4, 1.6))).clip(0, 1)
        canvas.paint(glass * glare * canvas.between(0.15, 0.6), canvas.rng.uniform(0.6, 1, 3))
    _frame(canvas, lenses, thin=canvas.chance(0.6))


def sunglasses(canvas: Canvas) -> None:
    """Draw dark, graded or mirrored lenses that reflect their surroundings."""
    lenses = _lenses(canvas, canvas.between(0.22, 0.42), least_width=0.38)
    glass = polygon(*lenses)
    if canvas.chance(0.08):
        glass = np.maximum(glass, polygon(oval((0, -0.02), (1.05, canvas.between(0.2, 0.3)), 0.6)))
    canvas.cast_shadow(glass)
    tint = _TINTS[canvas.rng.integers(len(_TINTS))].astype(np.float32)
    through = max(canvas.between(-0.12, 0.3), 0) + canvas.chance(0.3) * (Y - 0.03).clip(0, 0.4)
    lens = (canvas.pixels * through + canvas.between(0.1, 0.45) ** 2) * tint
    if canvas.chance(0.25):
        lens = 0.4 * lens + canvas.colour() * (0.6 + canvas.between(-1, 1) * Y + 0.15 * canvas.noise(0.3))
    if canvas.chance(0.6):
        # Both lenses reflect the same view.
        view = canvas.scene() ** 2 if canvas.chance(0.6) else (canvas.noise(0.2) - 0.4).clip(0, 1)
        lens = lens + canvas.between(0.2, 0.85) ** 2 * np.where(X > 0, np.roll(view, 72, axis=1), view)
    if canvas.chance(0.4):
        lens = lens + (3 * (canvas.noise(canvas.between(0.05, 0.15)) - 1.8)).clip(0, 0.8)
    canvas.paint(glass, lens)
    canvas.hidden = np.maximum(canvas.hidden, glass)
    _frame(canvas, lenses, thin=canvas.chance(0.35))


def _lenses(canvas: Canvas, height: float, least_width: float = 0.33) -> list[np.ndarray]:
    """Make the outlines of the right and the left lens: round, square, drop-shaped or swept up."""
    width = canvas.between(least_width, 0.47)
    x, y = oval((0, 0), (width, height), canvas.between(0, 0.6)).T
    x = x * (1 - canvas.between(0, 0.6) * y) + canvas.between(0, 0.25) * y.clip(0)
    y = np.where(y < 0, y * canvas.between(0.65, 1), y) + canvas.between(-0.12, 0.1) * x
    # The lenses stand in front of the eyes, so they move with the nose when the head turns.
    shift = 0.3 * canvas.point("subnasale")[0] + canvas.rng.normal(0, 0.015), canvas.between(-0.03, 0.12)
    apart = max(canvas.between(0.5, 0.57), width + 0.06)
    return [np.column_stack([side * (apart + x), y]) + shift for side in (-1, 1)]


def _frame(canvas: Canvas, lenses: list[np.ndarray], thin: bool) -> None:
    """Draw full, half or no rims, with the bridge and the arms."""
    width = canvas.between(0.008, 0.028) if thin else canvas.between(0.03, 0.085)
    right, left = lenses
    level = int(canvas.rng.integers(21, 25))
    bridge = [right[level], (right[level] + left[level]) / 2 - (0, canvas.between(0, 0.05)), left[level]]
    jaw, hinge = canvas.outline("jaw")[:, 0], int(canvas.rng.integers(35, 40))
    temples = min(jaw.min(), right[0, 0]) - 0.04, max(jaw.max(), left[0, 0]) + 0.04
    drop = canvas.between(-0.15, 0.1)
    arms = [[lens[hinge], (x, lens[hinge, 1] + drop)] for lens, x in zip(lenses, temples, strict=True)]
    bars = [bridge, [right[27], left[27]]] if canvas.chance(0.15) else [bridge]
    frame = np.maximum(stroke(bars, width * canvas.between(1, 1.6)), stroke(arms, width + 0.015))
    frame = np.maximum(frame, canvas.between(0.15, 0.6) * stroke(lenses, 0.012, closed=True))
    rims = canvas.rng.choice(["full", "half", "none"], p=[0.65, 0.2, 0.15] if thin else [0.85, 0.15, 0])
    if rims != "none":
        lines = [lens[19:] for lens in lenses] if rims == "half" else lenses
        frame = np.maximum(frame, stroke(lines, width, closed=rims == "full"))
    metal = np.array([1, canvas.between(0.8, 1), canvas.between(0.6, 1)], np.float32)
    colour = metal * canvas.between(0.03, 0.75 if thin else 0.2) if canvas.chance(0.8) else canvas.colour()
    shine = (canvas.noise(canvas.between(0.06, 0.25)) - 0.3).clip(0, 1.5) * canvas.between(
        0, 0.5 if thin else 0.2
    )
    canvas.cast_shadow(frame)
    canvas.paint(soft(frame, 0.005) * canvas.between(0.75, 1), colour + shine)
