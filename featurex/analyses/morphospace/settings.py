"""The settings of `morphospace`."""

from typing import Any

from featurex.analyses.settings import (
    ShapeSettings,
    family_column,
    group_columns,
    permutation_count,
    photographed_shape,
    studied_circumstances,
)
from featurex.errors import check_choice
from featurex.settings import Names, Option, integer, text

_SUMS = {"1": "I", "2": "II", "3": "III"}


def _sums(name: str, value: Any) -> str:
    typed = str(value).strip().upper()
    check_choice(name, chosen := _SUMS.get(typed, typed), _SUMS.values())
    return chosen


class MorphospaceSettings(ShapeSettings, kw_only=True):
    group: Option[Names] = group_columns("Compare the levels of these columns.")
    model: Option[str | None] = text(
        None, "The formula of a Procrustes ANOVA, such as 'population * sex + height'.", metavar="FORMULA"
    )
    sums: Option[str] = Option(
        "I",
        "The type of the ANOVA's sums of squares: I (sequential), II or III.",
        "{'I', 'II', 'III'}",
        _sums,
        "TYPE",
    )
    components: Option[int] = integer(200, "The most principal components to keep scores of.", (1, 1500))
    studied: Option[Names] = studied_circumstances()
    family: Option[str | None] = family_column()
    permutations: Option[int] = permutation_count()
    as_photographed: Option[bool] = photographed_shape()
