"""The settings of `signature`."""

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
from featurex.settings import REQUIRED, Names, Option, integer, names

COMPONENTS = 20


class SignatureSettings(ShapeSettings):
    traits: Option[Names] = names(REQUIRED, "Columns, with commas between; 16pf is all 20 factors.")
    _: KW_ONLY
    group: Option[Names] = group_columns()
    covariates: Option[Names] = covariate_columns()
    studied: Option[Names] = studied_circumstances()
    family: Option[str | None] = family_column()
    max_components: Option[int] = integer(COMPONENTS, "The most PLS components to try.", (1, 100))
    permutations: Option[int] = permutation_count()
    as_photographed: Option[bool] = photographed_shape()
