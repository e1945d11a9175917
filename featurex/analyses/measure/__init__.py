"""fWHR, asymmetry, averageness and other measures."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.measure.settings import MeasureSettings
from featurex.analyses.settings import MEASURES_REVISION

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: MeasureSettings) -> Output:
    from featurex.analyses.measure.step import run

    return run(context, settings)


def _without_faces(
    settings: dict[str, Any], result: Path, is_theirs: Callable[[str], bool]
) -> dict[str, Any]:
    """Return stored settings that ask for no map of an erased subject."""
    names = settings.get("between", [])
    pairs = [pair for pair in zip(names[::2], names[1::2], strict=True) if not any(map(is_theirs, pair))]
    return settings | {
        "asymmetry_of": [name for name in settings.get("asymmetry_of", ()) if not is_theirs(name)],
        "between": [name for pair in pairs for name in pair],
    }


MEASURE = Analysis(
    "measure", MeasureSettings, revision=MEASURES_REVISION, run=_run, without_faces=_without_faces
)
