"""Transforms: a difference between faces, in shape and in colour, added to another face."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featurex.faces.alignment import levelled
from featurex.faces.transforms import transform
from featurex.pictures.edges import Edges
from featurex.pictures.masks import faded_mask, whole_face
from featurex.pictures.morphing import unlevelled
from featurex.pictures.openings import EYES, OPENINGS, kept_natural, outline_mask
from featurex.pictures.portrait import Portrait
from featurex.schemes import PUPILS, Scheme

# A difference of means carries the noise of each point, which would put kinks in brows and jaws.
SLACK = 5
# In pupil distances: the fade of a tint towards the edge of the face or picture, and its blur on another face.
_FADE, _BORDER, _BLUR = 0.2, 0.5, 0.015
# In pupil distances: how far beyond the lips and the lids a tint holds traces of teeth and of eyes.
_AROUND_LIPS, _AROUND_EYES = 0.05, 0.02
# The most that a point may move towards a still edge or away from it, as a share of its distance from that edge.
_TOWARDS, _AWAY = 0.6, 1.5
_ROOM = 0.1  # in pupil distances: the least that a face needs between itself and a still edge of the frame
# Levels beyond black and white, which keep their logits finite.
_HEADROOM = 24


@dataclass(frozen=True)
class Change:
    """A difference between faces: (k, 2) `moves` of levelled points, and any `tint`, a difference in colour.

    The tint is in logits of the sRGB values, so it changes dark skin in proportion and does not burn out light
    skin. An `exact` change is for the face that it was measured from, which it turns into the other face.
    """

    moves: np.ndarray
    tint: Portrait | None = None
    exact: bool = True

    @classmethod
    def between(cls, first: Portrait, second: Portrait, moves: np.ndarray, scale: float = 1) -> "Change":
        """Measure the exact change between two pictures at one shape, wherever both show a photo."""
        tint = (_logits(second.pixels) - _logits(first.pixels)) * np.float32(scale)
        for cover in (first.cover, second.cover):
            if cover is not None:
                tint *= cover[..., None]
        return cls(moves, Portrait(tint, first.points, first.scheme))

    def for_average(self) -> "Change":
        """Adapt the change to an average, whose hair may change too, but not the edge of its picture."""
        if (tint := self.tint) is None:
            return replace(self, exact=False)
        places = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in tint.size)))
        window = Edges.of(tint.size).window(places, _BORDER * tint.pupil_distance) ** 2
        return Change(self.moves, replace(tint, pixels=_plain_features(tint) * window[..., None]), False)

    def for_individual(self) -> "Change":
        """Adapt the change to a face with hair and creases of its own, where the prototypes' would be ghosts."""
        if (tint := self.tint) is None:
            return replace(self, exact=False)
        unit = tint.pupil_distance
        face = faded_mask(whole_face(tint.points, tint.scheme), tint.size, _FADE * unit)
        pixels = cv2.GaussianBlur(_plain_features(tint), (0, 0), _BLUR * unit) * face[..., None]
        return Change(self.moves, replace(tint, pixels=pixels), False)

    def target(self, points: np.ndarray, scheme: Scheme, amount: float) -> np.ndarray:
        """Give the (k, 2) points of a face after this multiple of the change."""
        level = levelled(points, scheme)
        moved = level + amount * self.moves
        return unlevelled(moved if self.exact else kept_natural(level, moved, scheme), points, scheme)


def transformed(
    face: Portrait,
    matrix: np.ndarray,
    size: tuple[int, int],
    change: Change,
    shape: float,
    colour: float,
    shows_frame: bool = True,
) -> Portrait:
    """Place a face by a (2, 3) similarity, and add these multiples of a change to its shape and to its colour.

    An edge that moved with the amount would give the condition away. So the photo's edge is still, and so is
    the frame's unless a mask hides it or the face reaches it.
    """
    points, still = transform(matrix, face.points), None
    target = change.target(points, face.scheme, shape)
    if not change.exact:
        still = Edges.of(face.size, matrix)
        if shows_frame:
            still &= Edges.of(size).around(
                points[face.scheme.on_face], _ROOM * face.scheme.pupil_distance(points)
            )
        target = _clear_of(still, points, target, face.scheme)
    return tinted(face.placed(matrix, size, target, SLACK, still), change, colour)


def tinted(face: Portrait, change: Change, amount: float) -> Portrait:
    """Add a multiple of a change to a face's colour. Its teeth and eyes keep theirs, unless the change is exact."""
    if change.tint is None or not amount:
        return face
    tint = np.float32(amount) * change.tint.warped(face.points, face.size).pixels
    if not change.exact:
        outlines = (face.scheme.outline(face.points, name) for name in OPENINGS)
        masks = [outline_mask(outline, face.size, face.pupil_distance) for outline in outlines]
        tint *= 1 - np.max(masks, axis=0)[..., None]
    levels = (255 + 2 * _HEADROOM) / (1 + np.exp(-(_logits(face.pixels) + tint).clip(-30, 30))) - _HEADROOM
    return replace(face, pixels=levels)


def _logits(pixels: np.ndarray) -> np.ndarray:
    levels = pixels.astype(np.float32).clip(0, 255)
    return np.log((levels + _HEADROOM) / (255 + _HEADROOM - levels))


def _plain_features(tint: Portrait) -> np.ndarray:
    """Give a tint's pixels without the difference in how far the prototypes' mouths and eyes are open.

    The whole mouth takes the median tint of the lips, and each eye takes that of the skin around it.
    """
    pixels, unit = tint.pixels.copy(), tint.pupil_distance

    def mask(name: str, grow: float = 0) -> np.ndarray:
        return outline_mask(tint.scheme.outline(tint.points, name), tint.size, unit, grow)

    mouth = mask("mouth")
    lips = mouth * (1 - mask("inner_lips", _AROUND_EYES))
    lip_tint = np.median(pixels[lips >= lips.max() / 2], axis=0)
    for name, grow in (("mouth", _AROUND_LIPS), *((eye, _AROUND_EYES) for eye in EYES)):
        near = mask(name, grow)
        ring = mask(name, 2 * grow) * (1 - near)
        pixels += near[..., None] * (np.median(pixels[ring >= ring.max() / 2], axis=0) - pixels)
    return pixels + mouth[..., None] * (lip_tint - pixels)


def _clear_of(edges: Edges, points: np.ndarray, target: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Shorten the moves that would crush or tear what lies between the face and a still edge.

    The whole of that side of the face gives way evenly, so that a chin keeps its outline.
    """
    named = scheme.on_face
    for normal, offset in zip(edges.normals, edges.offsets, strict=True):
        depth, away = points @ normal + offset, (target - points) @ normal
        excess = away - away.clip(-_TOWARDS * depth.clip(0), _AWAY * depth.clip(0))
        pupils = scheme.points(depth[:, None], PUPILS).min()
        share = ((pupils - depth) / max(pupils - depth[named].min(), 1)).clip(0, 1)
        target = target - np.outer(share * excess[named][abs(excess[named]).argmax()], normal)
    return target
