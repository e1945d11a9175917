"""The settings of `measure`."""

from featurex.analyses.settings import AnalysisSettings, group_columns, photographed_shape, shape_source
from featurex.settings import Names, Option


class MeasureSettings(AnalysisSettings, kw_only=True):
    group: Option[Names] = group_columns()
    source: Option[str | None] = shape_source()
    as_photographed: Option[bool] = photographed_shape()
