"""Declare the settings of `survey`."""

from dataclasses import KW_ONLY
from pathlib import Path

from featurex.analyses.settings import AnalysisSettings, condition
from featurex.analyses.taxonomy.settings import taxonomy_name
from featurex.settings import Option, integer, paths


class SurveySettings(AnalysisSettings):
    answers: Option[tuple[Path, ...]] = paths(
        (),
        "Raters' saved answers, or a folder of them, to add to those received before.",
        metavar="FILE...",
        repeated=True,
        stored=False,
    )
    _: KW_ONLY
    targets: Option[int] = integer(
        15, "Parts to judge, for each group and kind of part.", (1, 500), held=True
    )
    seed: Option[int] = integer(0, "The seed of the targets and their order.", (0, 2**32), held=True)
    where: Option[str | None] = condition(
        "Take the targets only from the photos that meet a condition.", held=True
    )
    name: Option[str | None] = taxonomy_name()
