"""Average faces, composites and transforms."""

from typing import TYPE_CHECKING, Any

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.average.settings import AverageSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: AverageSettings) -> Output:
    from featurex.analyses.average.step import run

    return run(context, settings)


def _without_faces(*arguments: Any) -> dict[str, Any]:
    from featurex.analyses.average.erasing import without_faces

    return without_faces(*arguments)


AVERAGE = Analysis("average", AverageSettings, revision=3, run=_run, without_faces=_without_faces)
