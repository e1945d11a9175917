"""The declaration of an analysis, and the output of its step."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featurex.analyses.settings import AnalysisSettings

if TYPE_CHECKING:
    import pandas as pd

    from featurex.analyses.context import Context
    from featurex.analyses.variables import Variable
    from featurex.report.section import Section


@dataclass(frozen=True)
class Output:
    """The output of an analysis: tables by name, a section of the report, and other files by name."""

    tables: Mapping[str, "pd.DataFrame"]
    section: "Section"
    files: Mapping[str, bytes | str] = field(default_factory=dict)
    streamed: Iterable[tuple[str, bytes | str]] = ()  # files that are too many to hold at once


@dataclass(frozen=True)
class Analysis:
    """The registry's entry for an analysis.

    Its functions import their modules when they are called, so that the registry loads no numerical library.
    """

    name: str
    settings: type[AnalysisSettings]
    revision: int  # Raise this number when the method changes. That outdates the stored results.
    run: Callable[["Context", Any], Output]
    variables: Callable[[Path], list["Variable"]] | None = None  # the scores or types in a result's folder
    # For an analysis whose settings can name faces: removes the faces of an erased subject from the stored settings,
    # given the result's folder.
    without_faces: Callable[[dict[str, Any], Path, Callable[[str], bool]], dict[str, Any]] | None = None
