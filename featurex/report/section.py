"""One analysis's part of the report."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from featurex.errors import listing
from featurex.formats.files import safe_name
from featurex.parallel import Workers
from featurex.report.groups import ALL
from featurex.report.screen import phone_name, screen_copy, screen_name
from featurex.report.verdicts import Verdicts

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

log = logging.getLogger("featurex")


@dataclass(frozen=True)
class Figure:
    """A figure of a section.

    `draw` returns a chart as a Matplotlib figure, or a picture as bytes. It may run in another process.
    """

    name: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure | bytes"]
    folded: bool = False
    suffix: str = ".png"
    # The keys of the tests whose evidence the figure shows. The figure is hidden if that evidence is lost.
    needs: Sequence[str] = ()
    # Such a chart gets a narrow copy, since a phone would scroll the names of its rows out of sight.
    named_rows: bool = False

    @property
    def file(self) -> str:
        return f"figures/{safe_name(self.name)}{self.suffix}"

    def to_json(self) -> dict[str, Any]:
        return {"file": self.file, "caption": self.caption, "folded": self.folded, "needs": list(self.needs)}


@dataclass(frozen=True)
class Listing:
    """A table whose cells are already formatted.

    If `tests` holds each row's key, p, q and the verdict are added when it is shown, headed by `test_name`.
    """

    caption: str
    cells: "pd.DataFrame"
    folded: bool = False
    tests: Sequence[str] = ()
    test_name: str = "permutation test"
    needs: Sequence[str] = ()  # as for a figure

    def to_json(self) -> dict[str, Any]:
        lone = [name for name, column in self.cells.items() if name == "Group" and (column == ALL).all()]
        cells = self.cells.drop(columns=lone)
        rows = [list(map(str, row)) for row in cells.itertuples(index=False)]
        return {
            "header": list(map(str, cells)),
            "rows": rows,
            "caption": self.caption,
            "folded": self.folded,
            "tests": list(self.tests),
            "test_name": self.test_name,
            "needs": list(self.needs),
        }


@dataclass(frozen=True)
class Heading:
    text: str

    def to_json(self) -> dict[str, Any]:
        return {"heading": self.text}


Block = Figure | Listing | Heading


def heading(group: str) -> list[Block]:
    return [] if group == ALL else [Heading(group)]


def folded(blocks: list[Block]) -> list[Block]:
    return [block if isinstance(block, Heading) else replace(block, folded=True) for block in blocks]


@dataclass(frozen=True)
class Section:
    """One analysis's section of the report.

    All of it is plain text, and none of it may name a subject or show one person's face or part.

    `headlines` are one or two short sentences for the report's summary, which otherwise takes the first findings.
    The sentences of the `verdicts` come before the findings and the headlines.
    """

    title: str
    findings: list[str]
    blocks: list[Block]
    methods: str
    notes: list[str] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)
    verdicts: Verdicts | None = None
    terms: dict[str, str] = field(default_factory=dict)  # the meaning of each technical word that it uses

    def to_json(self) -> dict[str, Any]:
        blocks = [block.to_json() for block in self.blocks]
        return vars(self) | {"blocks": blocks, "verdicts": self.verdicts and self.verdicts.to_json()}


def render_figures(section: Section, workers: Workers) -> dict[str, bytes]:
    """Render each chart's PNG, SVG and PDF files, and each picture's file with its small copy."""
    figures = [block for block in section.blocks if isinstance(block, Figure)]
    if figures:
        _check_letters(section)
    # Matplotlib's settings are global, and a cluster's workers run several threads.
    drawn = replace(workers, scheduler=None).map(_render, figures, "Drawing figures", least=6)
    return {name: content for files in drawn for name, content in files.items()}


def _check_letters(section: Section) -> None:
    """Warn about letters that no font has. The labels of a section's figures are among the words of its text."""
    from featurex.report.fonts import lacking

    if letters := lacking(json.dumps(section.to_json(), ensure_ascii=False)):
        log.warning(
            "No installed font has %s, so figures show boxes. Install one such as Noto Sans CJK and empty "
            "Matplotlib's cache, or rename those labels.",
            listing(sorted(letters)),
        )


def _render(figure: Figure) -> dict[str, bytes]:
    from featurex.report.charts import chart_files, chart_svg
    from featurex.report.style import styled

    with styled():
        drawn = figure.draw()
        if isinstance(drawn, bytes):
            return {figure.file: drawn, screen_name(figure.file): screen_copy(drawn)}
        stem = figure.file.removesuffix(figure.suffix)
        files = {stem + suffix: content for suffix, content in chart_files(drawn).items()}
    if figure.named_rows:
        with styled(for_phone=True):
            if not isinstance(narrow := figure.draw(), bytes):
                files[phone_name(figure.file)] = chart_svg(narrow)
    return files
