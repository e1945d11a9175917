"""Each group's means and percentiles, and where each subject stands in a reference group."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from featurex.analyses.context import Context
from featurex.errors import InputError, counted, listing
from featurex.formats.tables import fold

PERCENTILES = (5, 25, 50, 75, 95)
# A smaller group has no useful standard deviation, and its mean and SD would give away its members' values.
SMALLEST_GROUP = 3


def summary_table(subjects: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Summarise each measure in each group. Percentiles are interpolated as R's `quantile` does by default."""
    groups = subjects.groupby("group")[list(names)]
    statistics = {"n": groups.count(), "mean": groups.mean(), "sd": groups.std()}
    statistics |= {f"p{each}": groups.quantile(each / 100) for each in PERCENTILES}
    table = pd.DataFrame({name: values.unstack() for name, values in statistics.items()})
    return table.rename_axis(["measure", "group"]).swaplevel().reset_index()


def reference_group(context: Context, groups: Mapping[str, list[str]], wanted: str | None) -> str | None:
    """Return the label of the group that the user chose as the reference, if they chose one."""
    if wanted is None:
        return None
    labels = {fold(context.aliases.restored(label)): label for label in groups}
    if (label := labels.get(fold(wanted.replace(",", " ")))) is None:
        raise InputError(
            f"`reference` cannot be {wanted!r}. Give one of the groups that `group` makes: {listing(groups, 20)}."
        )
    if len(groups[label]) < SMALLEST_GROUP:
        raise InputError(
            f"The group {label} has {counted(len(groups[label]), 'subject')}. Give `reference` a group of at "
            f"least {SMALLEST_GROUP}."
        )
    return label


def standing_tables(
    subjects: pd.DataFrame, names: Sequence[str], reference: str | None
) -> dict[str, pd.DataFrame]:
    """Return each subject's z scores and percentile ranks in the reference group, or else in their own group."""
    values = subjects[list(names)].to_numpy(float)
    references = subjects.group.to_numpy() if reference is None else np.full(len(subjects), reference, object)
    scores, ranks = np.full((2, *values.shape), np.nan)
    members = subjects.groupby("group").indices
    for label in members if reference is None else [reference]:
        rows = members[label] if reference is None else slice(None)
        for column, norm in enumerate(values[members[label]].T):
            norm, own = np.sort(norm[np.isfinite(norm)]), values[rows, column]
            if len(norm) >= SMALLEST_GROUP and not np.allclose(norm, norm[0], rtol=1e-9, atol=1e-12):
                scores[rows, column] = (own - norm.mean()) / norm.std(ddof=1)
                # Equal values count half.
                ranks[rows, column] = (
                    50 * (norm.searchsorted(own) + norm.searchsorted(own, "right")) / len(norm)
                )
    ranks[np.isnan(values)] = np.nan
    labels = subjects[["subject", "group"]].assign(reference=references)
    return {
        name: labels.join(pd.DataFrame(table, subjects.index, list(names)))
        for name, table in (("z_scores", scores), ("percentiles", ranks))
    }
