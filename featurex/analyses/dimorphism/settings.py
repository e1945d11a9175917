"""The settings of `dimorphism`."""

from dataclasses import KW_ONLY

from featurex.analyses.settings import (
    ShapeSettings,
    covariate_columns,
    family_column,
    group_columns,
    permutation_count,
    photographed_shape,
    studied_circumstances,
)
from featurex.settings import REQUIRED, Names, Option, integer, number, switch, text


class DimorphismSettings(ShapeSettings):
    sex: Option[str] = text(REQUIRED, "A column with two levels.", metavar="COLUMN")
    _: KW_ONLY
    height: Option[str | None] = text(None, "Body height in one unit, to remove allometry.", metavar="COLUMN")
    age: Option[str | None] = text(None, "Age, to match pairs and balance the folds.", metavar="COLUMN")
    positive: Option[str | None] = text(
        None, "The level that scores positive.", metavar="LEVEL", otherwise="male"
    )
    within_sex: Option[bool] = switch(
        True,
        "Remove height by its slope within the sexes, or by the paper's, which pools them.",
        otherwise="within the sexes",
        flags=("--within-sex/--pooled",),
    )
    covariates: Option[Names] = covariate_columns("Columns whose effect within the sexes is removed.")
    weight: Option[str | None] = text(
        None, "Body weight, to remove before finding segments.", metavar="COLUMN"
    )
    components: Option[int | None] = integer(
        None, "Principal components to keep.", (1, 1000), otherwise="by parallel analysis"
    )
    morph_distance: Option[float] = number(
        0.05, "How far each morph is from the mean, as a Procrustes distance.", (0.001, 0.5)
    )
    group: Option[Names] = group_columns()
    studied: Option[Names] = studied_circumstances()
    family: Option[str | None] = family_column()
    permutations: Option[int] = permutation_count()
    as_photographed: Option[bool] = photographed_shape()
