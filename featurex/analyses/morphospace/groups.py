"""Each group's disparity, and how each two groups differ."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from featurex.analyses.checked_anova import term_check
from featurex.analyses.circumstances import Check, Circumstances, with_checks
from featurex.shape.comparison import compare_groups, disparity
from featurex.stats.confounding import Adjustment
from featurex.stats.families import families_among
from featurex.stats.scores import Design, shuffles

FEWEST_COMPARED, MOST_GROUPS = 3, 50


def disparity_table(scores: np.ndarray, groups: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """`groups` holds each one's rows. One subject has no disparity, which is not one of zero."""
    rows = [
        (label, len(own), disparity(scores[own]) if len(own) > 1 else np.nan) for label, own in groups.items()
    ]
    return pd.DataFrame(rows, columns=["group", "n", "disparity"]).astype({"group": object})


def distance_table(
    scores: np.ndarray,
    groups: Mapping[str, np.ndarray],
    families: np.ndarray | None,
    permutations: int,
    rng: np.random.Generator,
    tested: bool,
    circumstances: Circumstances,
) -> pd.DataFrame:
    """Only a pair's own subjects are permuted, so its test holds however the other groups differ."""
    rows, of_means, of_spreads = [], [], []
    for first, second in combinations(groups, 2):
        both = np.concatenate([groups[first], groups[second]])
        orders = shuffles(len(both), permutations, rng, families_among(families, both))
        found = compare_groups(scores[groups[first]], scores[groups[second]], orders)
        if not tested:
            found |= {"p": np.nan, "disparity_p": np.nan}
        rows.append({"group": first, "other_group": second, **found})
        is_first, own = (np.arange(len(both)) < len(groups[first])).astype(float), circumstances.take(both)
        of_means.append(term_check(scores[both], {"group": is_first}, "group", found["p"], orders, own))
        of_spreads.append(_disparity_check(scores[both], is_first, found["disparity_p"], orders, own))
    table = pd.DataFrame(rows).astype({"group": object, "other_group": object})
    table.insert(4, "q", np.nan)
    return with_checks(with_checks(table.assign(disparity_q=np.nan), of_means), of_spreads, "disparity_")


def _disparity_check(
    scores: np.ndarray, is_first: np.ndarray, p: float, orders: np.ndarray, circumstances: Circumstances
) -> Check:
    """Check a difference in disparity. The first group's subjects come first."""

    def retest(adjustment: Adjustment) -> float:
        # A group whose heads turn more, to either side, varies more. Only the signed yaw removes that.
        measured = [circumstances.measurements.get(name) for name in adjustment.names]
        signed = [np.nan_to_num(each - np.nanmean(each, axis=0)) for each in measured if each is not None]
        design = Design.of(len(scores), is_first, adjustment.columns, *signed)
        rest = design.residuals(scores) * np.sqrt(design.inflation)[:, None]
        return compare_groups(rest[is_first == 1], rest[is_first == 0], orders)["disparity_p"]

    return circumstances.check(p, is_first, np.empty((len(scores), 0)), retest)
