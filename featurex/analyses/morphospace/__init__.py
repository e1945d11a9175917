"""The space of shapes: principal components, a Procrustes ANOVA on any formula, groups and asymmetry."""

from pathlib import Path
from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.morphospace.settings import MorphospaceSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context
    from featurex.analyses.variables import Variable


def _run(context: "Context", settings: MorphospaceSettings) -> Output:
    from featurex.analyses.morphospace.step import run

    return run(context, settings)


def _variables(folder: Path) -> list["Variable"]:
    from featurex.analyses.morphospace.variables import variables_in

    return variables_in(folder)


MORPHOSPACE = Analysis("morphospace", MorphospaceSettings, revision=4, run=_run, variables=_variables)
