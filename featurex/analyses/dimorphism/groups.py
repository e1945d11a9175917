"""How far apart the sexes are in each group, and whether the groups' sex vectors differ."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.analyses.dimorphism.scoring import Cohort, adjusted, slope_on
from featurex.stats.effects import Effect, compare_effects, length_estimates, random_signs
from featurex.stats.fdr import LEVEL
from featurex.stats.scores import angle


def distance_table(scores: np.ndarray, subjects: Cohort, rng: np.random.Generator) -> pd.DataFrame:
    """Return one group's distance between the sexes, and the angles between its sex vector and height."""
    signs = random_signs(len(scores), subjects.families, rng)
    sex = Effect.of(scores, subjects.positive.astype(float), subjects.nuisance, signs)
    distance, corrected, low, high = length_estimates(sex)
    row = {
        "n": len(scores),
        "distance": distance,
        "distance_low": low,
        "distance_high": high,
        "distance_corrected": corrected,
        "angle_to_height": np.nan,
        "angle_to_height_pooled": np.nan,
    }
    rows, height = adjusted(scores, subjects)
    if height is not None:
        known = ~np.isnan(height)
        # Where one sex is taller, the pooled slope holds the sex difference itself, even with no allometry.
        for name, given in (("angle_to_height", subjects.positive[known]), ("angle_to_height_pooled", None)):
            row[name] = angle(sex.vector, slope_on(rows[known], height[known], given))
    return pd.DataFrame([row])


def angle_table(
    scores: np.ndarray,
    subjects: Cohort,
    groups: Mapping[str, np.ndarray],
    rng: np.random.Generator,
    circumstances: Circumstances | None = None,
) -> pd.DataFrame:
    """Compare the directions and the lengths of each two groups' sex vectors.

    `scores` come from one alignment of all the groups, and `groups` holds the rows of each group.
    """
    signs, sex = random_signs(len(scores), subjects.families, rng), subjects.positive.astype(float)
    effects = {
        label: Effect.of(scores[rows], sex[rows], subjects.nuisance[rows], signs[:, rows])
        for label, rows in groups.items()
    }
    table = pd.DataFrame(
        {"group": first, "other_group": second, **compare_effects(effects[first], effects[second])}
        for first, second in combinations(effects, 2)
    ).rename(columns={"length_p": "distance_p"})
    table.insert(table.columns.get_loc("p") + 1, "q", np.nan)

    # Each group's sex vector loses the circumstances that go with sex in that group.
    removed, cleaned = dict.fromkeys(groups, tuple[str, ...]()), dict(effects)
    for label, rows in groups.items():
        own = (circumstances or Circumstances()).take(rows)
        if adjustment := own.adjustment(sex[rows], subjects.nuisance[rows]):
            given = np.hstack([subjects.nuisance[rows], adjustment.columns])
            removed[label] = adjustment.names
            if adjustment.is_testable:
                cleaned[label] = Effect.of(scores[rows], sex[rows], given, signs[:, rows])
            else:
                del cleaned[label]

    def check(first: str, second: str, p: float, test: str) -> Check:
        if not (p < LEVEL and (names := tuple(dict.fromkeys(removed[first] + removed[second])))):
            return Check()
        is_testable = first in cleaned and second in cleaned
        return Check(names, compare_effects(cleaned[first], cleaned[second])[test] if is_testable else 1.0)

    table["distance_q"] = np.nan
    for prefix, test in (("", "p"), ("distance_", "length_p")):
        pairs = zip(table.group, table.other_group, table[f"{prefix}p"], strict=True)
        table = with_checks(table, [check(*pair, test) for pair in pairs], prefix)
    return table.astype({"group": object, "other_group": object})
