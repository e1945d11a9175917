"""fWHR, asymmetry, averageness and other measures."""

from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.measure.settings import MeasureSettings
from featurex.analyses.settings import MEASURES_REVISION

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: MeasureSettings) -> Output:
    from featurex.analyses.measure.step import run

    return run(context, settings)


MEASURE = Analysis("measure", MeasureSettings, revision=MEASURES_REVISION, run=_run)
