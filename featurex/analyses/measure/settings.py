"""The settings of `measure`."""

from pathlib import Path

from featurex.analyses.settings import AnalysisSettings, group_columns, photographed_shape, shape_source
from featurex.errors import InputError
from featurex.settings import Names, Option, names, path, text


class MeasureSettings(AnalysisSettings, kw_only=True):
    group: Option[Names] = group_columns()
    reference: Option[str | None] = text(
        None,
        "The group against which every subject gets z scores and percentiles, such as control.",
        metavar="GROUP",
        otherwise="the subject's own group",
    )
    own_measures: Option[Path | None] = path(
        None,
        "A table that defines your own distances, angles and ratios. The study follows it from then on.",
        metavar="TABLE",
        stored=False,
    )
    asymmetry_of: Option[Names] = names(
        (), "Map the asymmetry of these scans or subjects, or of all.", metavar="IDS"
    )
    between: Option[Names] = names(
        (), "Map how the second of two scans differs from the first. Several pairs may follow.", metavar="IDS"
    )
    source: Option[str | None] = shape_source()
    as_photographed: Option[bool] = photographed_shape()

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.between) % 2:
            raise InputError("`between` takes pairs of scans. Give two ids, such as s01_before,s01_after.")
        if self.reference and not self.group:
            raise InputError("`reference` names one of the groups. Give their column with `group`.")
