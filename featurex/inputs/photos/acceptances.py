"""An acceptance is of the points that the user saw."""

import logging

import numpy as np

from featurex.errors import listing
from featurex.store.decisions import Decisions
from featurex.store.index import Index

log = logging.getLogger("featurex")
# Far less than any edit, in pixels, and more than the rounding of a file that is saved again.
_ROUNDING = 0.1


def lapse_acceptances(decisions: Decisions, old: Index, new: Index) -> None:
    """Withdraw those of photos that another template or a changed landmark file has given other points.

    The review page does this for a correction when it is made, since the user may accept the corrected points.
    """
    accepted, lapsed = set(decisions.accepted), []
    rows: dict[str, list[int]] = {}
    for row, entry in enumerate(old.made):
        for digest in accepted.intersection(entry.digests):
            rows.setdefault(digest, []).append(row)
    for entry, points in zip(new.made, new.arrays["landmarks"], strict=True):
        if earlier := {row for digest in entry.digests for row in rows.get(digest, ())}:
            origin = entry.facts["landmarks"]
            # The user has to choose again between a correction and each new edit of its landmark file.
            edits = {None, *(old.made[row].facts.get("edited_file") for row in earlier)}
            # Copies share their digests, and may have different points.
            if entry.facts.get("edited_file") not in edits or not any(
                _stands(old.arrays["landmarks"][row], points, {old.made[row].facts["landmarks"], origin})
                for row in earlier
            ):
                decisions.accept(entry.digests, False)
                lapsed.append(entry.id)
    if lapsed:
        log.warning(
            "The points of %s have changed, so they are checked again and no longer accepted.",
            listing(lapsed),
        )


def _stands(before: np.ndarray, after: np.ndarray, origins: set[str]) -> bool:
    if before.shape != after.shape:
        return False
    return "corrected" in origins or origins == {"detector"} or bool(abs(after - before).max() < _ROUNDING)
