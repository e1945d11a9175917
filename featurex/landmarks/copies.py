"""The detection of photos that are copies of one picture, even if resized, mirrored or compressed again.

A step of a morph can be as close to the next as a copy is to its original. They differ in kind: compression
scatters noise, while a morph moves the features and shades the skin smoothly.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

Pair = tuple[int, int]  # a face's row, and the row of a larger face

THUMBNAIL_SIZE, _MINIATURE_SIZE = (16, 18), (32, 36)
# The thumbnails of copies differ by at most this share of the face's contrast, mostly since their landmarks do.
_SHARE_OF_CONTRAST = 0.3
# The largest difference between aligned copies, in grey levels (root mean square). The tolerance grows as a face
# shrinks below the pupil distance _SMALL_FACE.
_TOLERANCE, _SMALL_FACE = 2.0, 60
# Smooth changes explain at most this share of the difference between copies.
_SMOOTH_SHARE = 0.3
# A morph's step that is too fine for that test still points along the morph, with a correlation above this.
_ALONG_MORPH = 0.15
_BLOCK = 256

_Y, _X = np.indices(_MINIATURE_SIZE[::-1], np.float32)[:, 1:-1, 1:-1].reshape(2, -1)
_WAVES = {
    (across, down): np.cos(np.pi * across * _X / _X.max()) * np.cos(np.pi * down * _Y / _Y.max())
    for across in range(4)
    for down in range(5)
}
_MOVES = np.array(list(_WAVES.values()))
_SHADES = np.array([wave for (across, down), wave in _WAVES.items() if across < 3 and down < 4])


class _Comparison(NamedTuple):
    """The difference between two miniatures after they are aligned."""

    direction: np.ndarray  # a unit vector
    size: float  # in grey levels
    smooth_share: float


def thumbnail(inner: np.ndarray) -> np.ndarray:
    """Make a thumbnail of the inner face, which stays the same when a photo is resized or compressed again."""
    return cv2.resize(inner, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).ravel()


def miniature(inner: np.ndarray) -> np.ndarray:
    """Make a miniature: twice as fine as the thumbnail, and smooth enough to shift by a fraction of a pixel."""
    smooth = cv2.blur(cv2.blur(inner, (7, 7)), (7, 7))
    return cv2.resize(smooth, _MINIATURE_SIZE).ravel()


def sets_of_copies(
    thumbnails: np.ndarray, miniatures: np.ndarray, pupil_distances: np.ndarray
) -> list[dict[int, bool]]:
    """Find each picture that occurs more than once.

    Each set maps its rows, in order, to whether they mirror the largest copy. A row with a blank miniature never
    counts as a copy.
    """
    tolerances = _TOLERANCE * np.maximum(_SMALL_FACE / pupil_distances, 1)
    miniatures, mirrored = miniatures.copy(), np.zeros(len(miniatures), bool)
    alike: dict[Pair, _Comparison] = {}
    for row, larger, is_mirror in _close_pairs(thumbnails, pupil_distances):
        if not (miniatures[row].any() and miniatures[larger].any()):
            continue
        # Similar pictures are all flipped to the same orientation, so that they can be compared as a group.
        turn = is_mirror != mirrored[larger]
        own = _mirrored(miniatures[row], _MINIATURE_SIZE) if turn else miniatures[row]
        found = _compare(own, miniatures[larger])
        if max(found.size, abs(own.mean() - miniatures[larger].mean())) <= tolerances[row]:
            alike[row, larger], miniatures[row], mirrored[row] = found, own, turn
    sets = []
    for family in _connected(alike):
        morph_direction = _morph_direction(miniatures[_rows(family)])
        for pairs in _connected(pair for pair in family if _are_copies(alike[pair], morph_direction)):
            sets.append({row: bool(mirrored[row] != mirrored[pairs[0][1]]) for row in _rows(pairs)})
    return sets


def _mirrored(pictures: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return pictures.reshape(-1, *size[::-1])[..., ::-1].reshape(pictures.shape)


def _connected(pairs: Iterable[Pair]) -> list[list[Pair]]:
    """Group the pairs that are connected by shared rows. The first row of each pair must not have occurred before."""
    roots: dict[int, int] = {}
    groups = defaultdict(list)
    for row, larger in pairs:
        roots[row] = roots.get(larger, larger)
        groups[roots[row]].append((row, larger))
    return list(groups.values())


def _rows(pairs: list[Pair]) -> list[int]:
    return sorted({row for pair in pairs for row in pair})


def _close_pairs(thumbnails: np.ndarray, pupil_distances: np.ndarray) -> Iterator[tuple[int, int, bool]]:
    """Pair each row with the most similar larger face, if they are close, and tell whether they are mirrored.

    The pairs of the largest faces are yielded first.
    """
    order = np.argsort(-pupil_distances, kind="stable")
    rows = thumbnails[order].astype(np.float32) - 128
    both = np.stack([rows, _mirrored(rows, THUMBNAIL_SIZE)], axis=1)
    halves = (rows**2).sum(axis=1) / 2
    for start in range(1, len(rows), _BLOCK):
        block = np.arange(start, min(start + _BLOCK, len(rows)))
        end = block[-1] + 1
        nearness = (rows[block] @ both[:end].reshape(2 * end, -1).T).reshape(-1, end, 2) - halves[:end, None]
        nearness[:, start:][block[:, None] <= block] = -np.inf
        nearest, ways = np.divmod(nearness.reshape(len(block), -1).argmax(axis=1), 2)
        gaps = np.sqrt(((rows[block] - both[nearest, ways]) ** 2).mean(axis=1))
        for place in np.flatnonzero(gaps < _SHARE_OF_CONTRAST * rows[block].std(axis=1)):
            yield int(order[block[place]]), int(order[nearest[place]]), bool(ways[place])


def _morph_direction(miniatures: np.ndarray) -> np.ndarray | None:
    """Return the difference between the two ends of a morph, or None if these similar pictures are not a morph."""
    if len(miniatures) < 3:
        return None
    rows = miniatures.astype(np.float32)
    one_end = (rows - rows[0]).var(axis=1).argmax()
    other_end = (rows - rows[one_end]).var(axis=1).argmax()
    ends = _compare(miniatures[one_end], miniatures[other_end])
    return ends.direction if ends.smooth_share > _SMOOTH_SHARE else None


def _are_copies(found: _Comparison, morph_direction: np.ndarray | None) -> bool:
    is_off_morph = morph_direction is None or abs(found.direction @ morph_direction) <= _ALONG_MORPH
    return found.smooth_share <= _SMOOTH_SHARE and is_off_morph


def _compare(first: np.ndarray, second: np.ndarray) -> _Comparison:
    one, other = (each.reshape(_MINIATURE_SIZE[::-1]).astype(np.float32) for each in (first, second))
    mean = (one + other) / 2
    curvature = cv2.Laplacian(mean, -1)
    maps = [
        one - other,
        mean - mean.mean(),
        cv2.Sobel(mean, -1, 1, 0, ksize=1),
        cv2.Sobel(mean, -1, 0, 1, ksize=1),
        curvature,
        cv2.Laplacian(curvature, -1),
    ]
    difference, tone, across, down, *blurs = np.array(maps)[:, 1:-1, 1:-1].reshape(len(maps), -1)
    # Copies differ in these too: a shift, scale and turn from their landmarks' jitter, and in tone and softness.
    harmless = [
        across,
        down,
        across * _X + down * _Y,
        across * _Y - down * _X,
        np.ones_like(tone),
        tone,
        *blurs,
    ]
    smooth = [across * _MOVES, down * _MOVES, _SHADES]
    terms = np.vstack([*harmless, *smooth]).astype(np.float64)
    products, fits = terms @ terms.T + 1e-3 * np.eye(len(terms)), terms @ difference
    laid_on, rest = (
        difference - np.linalg.solve(products[:count, :count], fits[:count]) @ terms[:count]
        for count in (len(harmless), len(terms))
    )
    power = laid_on @ laid_on + 1e-9
    smooth_share = float((laid_on @ laid_on - rest @ rest) / power)
    return _Comparison(laid_on / np.sqrt(power), float(np.sqrt(power / len(laid_on))), smooth_share)
