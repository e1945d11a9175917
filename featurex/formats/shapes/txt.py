"""Choose the reader for a .txt file, which may be from Morphologika or StereoMorph, or be a table of points."""

import re
from pathlib import Path

from featurex.formats.files import read_bytes
from featurex.formats.shapes import columns, morphologika, stereomorph
from featurex.formats.shapes.specimens import MAX_TEXT_MEGABYTES, NotLandmarks, Specimen

_SECTION = re.compile(rb"\[(individuals|rawpoints)\]", re.IGNORECASE)
_POINT = re.compile(rb'\d"?[ \t,;]+"?-?\d')


def read(path: Path) -> list[Specimen]:
    data = read_bytes(path, MAX_TEXT_MEGABYTES).replace(b"\0", b"")  # Enough to recognise UTF-16 by.
    if _SECTION.search(data):
        return morphologika.read(path)
    if re.search(rb"<shapes[ >]", data[:1000]):
        return stereomorph.read(path)
    rows = [row for row in data[:100_000].splitlines() if row.strip()]
    if rows and 2 * sum(bool(_POINT.search(row)) for row in rows) >= len(rows):
        return columns.read(path)
    raise NotLandmarks(
        f"{path} is not a table of points, or a file of Morphologika or StereoMorph. Give a landmark file."
    )
