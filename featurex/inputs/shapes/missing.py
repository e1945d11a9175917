"""Estimate missing points, if the user asks for it."""

import logging
from dataclasses import replace

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.shape.splines import estimate_missing
from featurex.store.index import Index

log = logging.getLogger("featurex")
ESTIMATED = "estimated"  # the fact that lists those points, counted from 1
MOST_ESTIMATED = 0.2  # of a specimen's points
_FEWEST_COMPLETE = 3


def with_estimates(index: Index) -> Index:
    """Estimate all missing points again, so that the estimates do not depend on the order of the sources."""
    lacking = {row: entry for row, entry in enumerate(index.made) if ESTIMATED in entry.facts}
    if not lacking:
        return index
    if (complete := len(index.made) - len(lacking)) < _FEWEST_COMPLETE:
        raise InputError(
            f"Missing points are estimated from complete specimens. That takes {_FEWEST_COMPLETE}, and there are "
            f"{complete}. Add specimens, drop the points that most specimens lack, or turn `estimate_missing` off."
        )
    landmarks = index.arrays["landmarks"].copy()
    for row, entry in lacking.items():
        landmarks[row, np.subtract(entry.facts[ESTIMATED], 1)] = np.nan
    log.warning(
        "Estimated the missing points of %s: %s. shapes.csv lists them all.",
        counted(len(lacking), "specimen"),
        listing(f"{entry.id} ({listing(entry.facts[ESTIMATED])})" for entry in lacking.values()),
    )
    return replace(index, arrays={"landmarks": estimate_missing(landmarks)})
