"""The association of shape with scores."""

from typing import TYPE_CHECKING, Any

from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.signature.settings import SignatureSettings

if TYPE_CHECKING:
    from featurex.analyses.context import Context


def _run(context: "Context", settings: SignatureSettings) -> Output:
    from featurex.analyses.signature.step import run

    return run(context, settings)


def __getattr__(name: str) -> Any:
    if name == "find_signatures":
        from featurex.analyses.signature.analysis import find_signatures

        return find_signatures
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


SIGNATURE = Analysis("signature", SignatureSettings, revision=3, run=_run)
