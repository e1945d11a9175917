"""The checks of a study's fits."""

from typing import Any

import numpy as np

from featurex.inputs.assessment import Assessment, check_shapes
from featurex.store.index import Index

# This many vertices can show an unusual shape. A copy of every vertex of a dense atlas might not fit in memory.
_ENOUGH_VERTICES = 8000
# For each measure: the value above which a fit is flagged, that above which it fails, and the reason.
LIMITS = {
    "guide_distance": (
        7,
        12,
        "The fit lies {:.0f} mm from its guide points. Check those points, or give your own as guides.",
    ),
    "strain": (
        0.1,
        0.14,
        "The fit stretches the atlas by {:.0%}. Look for hair, an expression or a misplaced fit.",
    ),
    "atlas_distance": (
        0.085,
        0.13,
        "The fitted shape is far from the atlas ({:.3f}; about 0.04 is typical).",
    ),
    "missing_share": (0.025, 0.35, "The scan lacks {:.0%} of the face, where the fit is a guess."),
    "hair_share": (
        0.08,
        np.inf,
        "Hair or a cap seems to cover {:.0%} of the forehead, and the fit follows it.",
    ),
    "outlier_share": (0.1, 0.3, "The fit is over 1 mm from the scan on {:.0%} of the face."),
    "surface_distance": (0.6, 1.5, "The fit is {:.1f} mm from the scan on average."),
}


def landmarks_origin(facts: dict[str, Any]) -> str:
    """Say where a scan's named points come from. They are `carried` by a fit that an earlier release made."""
    return "corrected" if facts.get("corrected") else "automatic" if "points" in facts else "carried"


def assess_fit(facts: dict[str, Any]) -> Assessment:
    result = Assessment({name: facts[name] for name in ("unit", "guides", "textured", *LIMITS)})
    result.columns |= {"landmarks": landmarks_origin(facts), "guessed": " ".join(facts.get("guessed", ()))}
    for name, (flagged, failed, reason) in LIMITS.items():
        value = np.nan_to_num(facts[name], nan=1e6)
        result.check(value / flagged, reason.format(value), fails=bool(value > failed))
    return result


def assess_fits(index: Index) -> list[Assessment]:
    assessments = [assess_fit(entry.facts) for entry in index.made]
    if usable := [row for row, assessment in enumerate(assessments) if not assessment.fails]:
        fits = index.arrays["landmarks"]
        check_shapes(
            fits[usable, :: 1 + fits.shape[1] // _ENOUGH_VERTICES], [assessments[row] for row in usable]
        )
    return assessments
