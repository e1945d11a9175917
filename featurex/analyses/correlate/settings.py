"""The settings of `correlate`."""

from dataclasses import KW_ONLY

from featurex.analyses.settings import (
    AnalysisSettings,
    covariate_columns,
    family_column,
    group_columns,
    photographed_shape,
    shape_source,
    studied_circumstances,
)
from featurex.settings import REQUIRED, Names, Option, names


class CorrelateSettings(AnalysisSettings):
    traits: Option[Names] = names(REQUIRED, "The traits: columns or other variables, separated by commas.")
    with_: Option[Names] = names(REQUIRED, "The variables to correlate each trait with, such as fwhr,skin_l.")
    _: KW_ONLY
    group: Option[Names] = group_columns()
    covariates: Option[Names] = covariate_columns()
    studied: Option[Names] = studied_circumstances()
    family: Option[str | None] = family_column()
    source: Option[str | None] = shape_source()
    as_photographed: Option[bool] = photographed_shape()
