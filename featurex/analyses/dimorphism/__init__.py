"""Sexual dimorphism: regression and CVA scores, allometry, and where in the face the sexes differ."""

from pathlib import Path
from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.dimorphism.settings import DimorphismSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context
    from featurex.analyses.variables import Variable


def _run(context: "Context", settings: DimorphismSettings) -> Output:
    from featurex.analyses.dimorphism.step import run

    return run(context, settings)


def _variables(folder: Path) -> list["Variable"]:
    from featurex.analyses.dimorphism.variables import variables_in

    return variables_in(folder)


DIMORPHISM = Analysis("dimorphism", DimorphismSettings, revision=7, run=_run, variables=_variables)
