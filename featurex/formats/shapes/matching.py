"""Give all specimens the same points: put named points in one order, resample curves, and mark absent points."""

import re
from collections import Counter
from dataclasses import replace
from statistics import median_low

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.shapes.specimens import Curve, Say, Specimen, check_total

# Traced curves have a point for each pixel, and would outweigh the landmarks.
MOST_RESAMPLED = 50


def in_number_order(labels: list[str]) -> list[str]:
    """Sort numbered points (1, 2 or p1, p2) by number. Named points keep their order."""
    parts = {label: re.fullmatch(r"(\D*)(\d{1,9})(?:\.0+)?", label) for label in labels}
    keys = {label: (part[1], int(part[2])) for label, part in parts.items() if part}
    numbered = len(keys) == len(labels) and len({prefix for prefix, _ in keys.values()}) == 1
    return sorted(labels, key=keys.__getitem__) if numbered else labels


def in_label_order(specimens: list[Specimen], say: Say) -> list[Specimen]:
    """Put named points in the order that most files use. A point that a file does not name is missing."""
    orders = Counter(each.labels for each in specimens if each.labels)
    orders = Counter(
        {labels: n for labels, n in orders.items() if all(labels) and len(set(labels)) == len(labels)}
    )
    if len(orders) < 2:
        return specimens
    usual = max(orders, key=lambda labels: (orders[labels], len(labels)))
    places = {label: place for place, label in enumerate(usual)}
    arranged, moved = [], []
    for each in specimens:
        if each.labels in orders and each.labels != usual:
            if set(each.labels) <= places.keys():
                points = np.full((len(usual), each.points.shape[1]), np.nan)
                points[[places[label] for label in each.labels]] = each.points
                each = replace(each, points=points, labels=usual)
                moved.append(each.name)
            elif any(places.get(label, place) != place for place, label in enumerate(each.labels)):
                strange = [label for label in each.labels if label not in places]
                raise InputError(
                    f"{each.place} has its points in another order than the other specimens, which have none named "
                    f"{listing(strange, 3)}. Give every specimen's points the same names."
                )
        arranged.append(each)
    if moved:
        say(f"The points of {listing(moved, 4)} were matched to the other specimens' points by name.")
    return arranged


def with_curves(specimens: list[Specimen], say: Say) -> tuple[list[Specimen], list[list[int]]]:
    """Append each specimen's semilandmarks to its landmarks. Also return the indices of each curve's points."""
    digitised = [each for each in specimens if not each.is_blank]
    if not any(each.curves for each in digitised):
        return specimens, []
    layouts = Counter(map(_layout, digitised))
    layout = max(layouts, key=lambda each: (layouts[each], len(each)))
    if odd := [each.name for each in digitised if _layout(each) != layout]:
        outcome = (
            "Their curves count as missing" if layout else "Most specimens have none, so no curves are used"
        )
        say(
            f"{listing(odd, 4)}: the number of curves and outlines differs from that of the other specimens. {outcome}."
        )
    typical = [each for each in digitised if _layout(each) == layout]
    counts, uneven = [], []
    for number, curves in enumerate(zip(*map(_ordered, typical), strict=True)):
        lengths = [len(curve.points) for curve in curves]
        if min(lengths) == max(lengths):
            counts.append(lengths[0])
            continue
        counts.append(min(median_low(lengths), MOST_RESAMPLED))
        uneven.append(number)
        say(
            f"Curve {number + 1} has {min(lengths)} to {max(lengths)} points, so each specimen's was resampled to "
            f"{counts[-1]} at equal steps."
        )
    check_total(
        typical[0].file, len(specimens), len(specimens) * (sum(counts) + 1) * typical[0].points.shape[1]
    )

    joined = []
    for each in specimens:
        parts = [np.full((sum(counts), each.points.shape[1]), np.nan)]
        if _layout(each) == layout:
            parts = [
                _resampled(curve, counts[number]) if number in uneven else curve.points
                for number, curve in enumerate(_ordered(each))
            ]
        joined.append(replace(each, points=np.vstack([each.points, *parts]), curves=()))

    indices, start = [], len(typical[0].points)
    for closed, count in zip(layout, counts, strict=True):
        indices.append([*range(start, start + count), *([start] if closed else [])])
        start += count
    return joined, indices


def _ordered(specimen: Specimen) -> list[Curve]:
    return sorted(specimen.curves, key=lambda curve: curve.closed)


def _layout(specimen: Specimen) -> tuple[bool, ...]:
    return tuple(curve.closed for curve in _ordered(specimen))


def _resampled(curve: Curve, count: int) -> np.ndarray:
    """Return `count` points at equal steps along a curve, starting at its first point."""
    path = np.vstack([curve.points, curve.points[:1]]) if curve.closed else curve.points
    lengths = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, lengths[-1], count, endpoint=not curve.closed)
    return np.column_stack([np.interp(steps, lengths, axis) for axis in path.T])
