"""Correlations of traits with other variables."""

from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.correlate.settings import CorrelateSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: CorrelateSettings) -> Output:
    from featurex.analyses.correlate.step import run

    return run(context, settings)


CORRELATE = Analysis("correlate", CorrelateSettings, revision=4, run=_run)
