"""Write tables for a manuscript, as Excel workbooks and as LaTeX."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, LaTeX would read these as its options.
    "[": "{[}",
    "*": "{*}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "–": "--",
    "σ": r"$\sigma$",
    "α": r"$\alpha$",
    "√": r"$\surd$",
    "\n": " ",
}
_LATEX_TABLE = str.maketrans(_LATEX)


def workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """Return an XLSX file with one sheet, in which each table stands under its caption."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book, row, bold = Workbook(), 1, Font(bold=True)
    sheet = book.worksheets[0]
    for caption, frame in tables.items():
        for offset, values in enumerate([[caption], frame.columns, *frame.itertuples(index=False)]):
            for column, value in enumerate(values, 1):
                cell = _with_text(sheet.cell(row + offset, column), str(value))
                if offset < 2:
                    cell.font = bold
                if offset:
                    size = sheet.column_dimensions[cell.column_letter]
                    size.width = max(size.width, len(cell.value) + 2)
        row += len(frame) + 3
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def text_cell(sheet: Any, text: str) -> Any:
    """Make a cell that stays text, for a sheet that is written row by row."""
    from openpyxl.cell.cell import WriteOnlyCell

    return _with_text(WriteOnlyCell(sheet), text)


def _with_text(cell: Any, text: str) -> Any:
    """Store text in a cell as text. Otherwise text that starts with = would become a formula."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell.value = ILLEGAL_CHARACTERS_RE.sub("", text)
    cell.data_type = "s"
    return cell


def latex(tables: Mapping[str, pd.DataFrame]) -> str:
    """Write one `table` environment for each caption. A table that is wider than the line is shrunk."""
    pieces = [r"% Needs \usepackage{booktabs,adjustbox}"]
    for caption, frame in tables.items():
        header, *rows = (
            " & ".join(map(_escaped, values)) + r" \\"
            for values in [frame.columns, *frame.itertuples(index=False)]
        )
        pieces += [
            r"\begin{table}[htbp]\centering",
            rf"\caption{{{_escaped(caption)}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{l{'r' * (frame.shape[1] - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}\end{adjustbox}\end{table}",
            r"\clearpage" if len(tables) > 12 else "",
        ]
    return "\n".join(pieces)


def _escaped(value: object) -> str:
    return str(value).translate(_LATEX_TABLE)
