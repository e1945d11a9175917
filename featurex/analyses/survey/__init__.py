"""Run the survey in which raters judge a taxonomy's types."""

from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.survey.settings import SurveySettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: SurveySettings) -> Output:
    from featurex.analyses.survey.step import run

    return run(context, settings)


SURVEY = Analysis("survey", SurveySettings, revision=2, run=_run)
