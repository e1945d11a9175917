"""Read NTSYSpc matrices, which have one row for each specimen, or one row for each point of a single specimen."""

from pathlib import Path

import numpy as np

from featurex.formats.shapes.specimens import Specimen, check_size, upright
from featurex.formats.shapes.text import Lines

_HEADER = r"1\s+(\d{1,18})(l?)\s+(\d{1,18})(l?)\s+(?:0|1\s+(\S+))(?:\s+-?[\d.]+)?(?:\s+dim\s*=\s*(\d))?"


def read(path: Path) -> list[Specimen]:
    lines = Lines(path, comments=('"', "'"))
    header = lines.match(_HEADER, "a header such as '1 81L 144 0 DIM=3'")
    rows, columns = int(header[1]), int(header[3])
    missing = lines.numbers([header[5] or ""])[0]
    possible = [int(header[6])] if header[6] else [2, 3]
    fitting = [dims for dims in possible if dims and columns % dims == 0]
    if len(fitting) != 1:
        raise lines.error(f"the header must end with DIM=2 or DIM=3, whichever fits its {columns} columns")
    dims = fitting[0]
    size = (1, rows, dims) if columns == dims else (rows, columns // dims, dims)
    check_size(lines.place, *size)

    row_labels = rows if header[2] else 0
    label_count = row_labels + (columns if header[4] else 0)
    labels: list[str] = []
    while len(labels) < label_count:
        labels += lines.take("a label").split()
    values: list[float] = []
    while len(values) < rows * columns:
        values += lines.numbers(lines.take(f"number {len(values) + 1:,} of {rows * columns:,}").split())
    lines.end()
    if len(values) > rows * columns or len(labels) > label_count:
        raise lines.error("there are more labels or numbers than the header counts")
    sample = np.reshape(values, size)
    sample[sample == missing] = np.nan
    names = labels[:rows] if row_labels and columns != dims else [""] * len(sample)
    return [Specimen(points, name) for points, name in zip(upright(sample), names, strict=True)]
