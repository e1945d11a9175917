"""Classifier and regressor banks, with permutation verdicts (after Qin, Gao, Xu and Hu)."""

from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.traits.settings import TraitSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: TraitSettings) -> Output:
    from featurex.analyses.traits.compiling import compile_ahead

    compile_ahead(context.workers)
    # This import takes a second, which the workers use.
    from featurex.analyses.traits.step import run

    return run(context, settings)


TRAITS = Analysis("traits", TraitSettings, revision=3, run=_run)
