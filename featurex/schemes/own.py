"""Describe a lab's own template, whose points have no anatomical names."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from featurex.schemes.scheme import Scheme

# In pupil distances: a point's mirror image lies no further than this from its partner.
_PARTNER_GAP = 0.15


@dataclass(frozen=True)
class OwnTemplate:
    name: str
    mean: tuple[tuple[float, float], ...]  # in any pose and at any size
    lines: tuple[tuple[int, ...], ...] = ()
    pairs: tuple[tuple[int, int], ...] = ()

    @property
    def size(self) -> int:
        return len(self.mean)


@cache
def joined(own: OwnTemplate, named: Scheme) -> Scheme:
    """Return the scheme of a lab's points followed by featurex's points.

    Names and outlines refer to featurex's points. These count as off the face, so shape analyses use only the lab's
    points.
    """

    def shifted(indices: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(own.size + index for index in indices)

    shown = Scheme(own.name, own.size, {}, {}, own.lines, own.pairs)
    return replace(
        shown,
        pairs=(*own.pairs, *((own.size + right, own.size + left) for right, left in named.pairs))
        if own.pairs and named.pairs
        else (),
        size=own.size + named.size,
        names={name: shifted(indices) for name, indices in named.names.items()},
        outlines={name: shifted(indices) for name, indices in named.outlines.items()},
        off_face=frozenset(range(own.size, own.size + named.size)),
        halves=(shown, named),
    )


def mirror_pairs(shapes: np.ndarray) -> tuple[tuple[int, int], ...]:
    """Find the (right, left) pairs of points. Return none unless every point has a partner or is on the midline.

    `shapes` is (n, points, 2), in pupil distances from the midpoint of the pupils, with the pupils level.
    """
    from scipy.optimize import linear_sum_assignment

    # Medians would blur the small offsets that tell the two lips apart where they meet.
    strays = np.linalg.norm(shapes - np.median(shapes, axis=0), axis=2).max(axis=1)
    mean = shapes[strays <= 2 * np.median(strays)].mean(axis=0)
    gaps = np.linalg.norm((mean * (-1, 1))[:, None] - mean, axis=2)
    # Squares are blind to an asymmetry that neighbours share.
    points, images = linear_sum_assignment(gaps**2)
    partners: dict[int, int] = {}
    for point in sorted(points.tolist(), key=lambda point: gaps[point, images[point]]):
        if point not in partners:
            free = [other for other in (images[point], *gaps[point].argsort()) if other not in partners]
            partners |= {point: int(free[0]), int(free[0]): point}
    if max(gaps[pair] for pair in partners.items()) > _PARTNER_GAP:
        return ()
    return tuple(sorted(pair for pair in partners.items() if mean[pair[0], 0] < mean[pair[1], 0]))
