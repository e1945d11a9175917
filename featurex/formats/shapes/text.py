"""Read and write the lines, counts and coordinates that the text formats have in common."""

import io
import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_text
from featurex.formats.shapes.specimens import MAX_TEXT_MEGABYTES, check_size
from featurex.formats.tables import MISSING


class Lines:
    """This reader steps through the lines that are not empty. `ahead` is the next line, or empty at the end."""

    def __init__(self, path: Path, comments: tuple[str, ...] = (), text: str | None = None) -> None:
        self.path, self.number = path, 1
        text = read_text(path, MAX_TEXT_MEGABYTES) if text is None else text
        stripped = (line.strip(" \t\n\x1a\xa0") for line in io.StringIO(text, newline=None))
        self._rest = (
            (number, line)
            for number, line in enumerate(stripped, 1)
            if line and not line.startswith(comments)
        )
        self._next_number, self.ahead = next(self._rest, (1, ""))

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.number}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}. Correct the file, or export it again.")

    def take(self, wanted: str) -> str:
        if not self.ahead:
            raise self.error(f"the file ends where {wanted} should follow")
        line, self.number = self.ahead, self._next_number
        self._next_number, self.ahead = next(self._rest, (self.number, ""))
        return line

    def match(self, pattern: str, wanted: str) -> re.Match[str]:
        line = self.take(wanted)
        if not (found := re.fullmatch(pattern, line, re.IGNORECASE | re.ASCII)):
            raise self.error(f"expected {wanted}, but found {line[:40]!r}")
        return found

    def count(self, wanted: str, prefix: str = "") -> int:
        return int(self.match(prefix + r"(\d{1,18})", wanted)[1])

    def end(self) -> None:
        if self.ahead:
            raise self.error(f"{self.take('')[:40]!r} comes after all the points that the header counts")

    def numbers(self, cells: Iterable[str]) -> list[float]:
        """Parse cells as numbers with a decimal point or comma. A missing value becomes NaN."""
        values = []
        for cell in cells:
            try:
                values.append(math.nan if cell.lower() in MISSING else float(cell.replace(",", ".")))
            except ValueError:
                raise self.error(f"{cell[:40]!r} is not a number") from None
            if math.isinf(values[-1]):
                raise self.error(f"{cell[:40]!r} is infinite")
        return values

    def points(self, count: int, dims: int | None = None, labelled: bool = False) -> np.ndarray:
        """Read the next `count` lines as points. Without `dims`, the first line decides between 2D and 3D."""
        check_size(self.place, 1, count, dims or 2)
        rows = []
        for index in range(1, count + 1):
            line = self.take(f"point {index} of {count}")
            cells = line.split()[labelled:]
            dims = dims or (3 if len(cells) == 3 else 2)
            if len(cells) != dims:
                raise self.error(f"point {index} of {count} should be {dims} numbers, but is {line[:40]!r}")
            rows.append(self.numbers(cells))
        return np.array(rows)


def point_lines(points: np.ndarray, separator: str = " ", missing: str = "NaN") -> list[str]:
    """Write one line for each point, with enough digits to read the same numbers back."""
    return [separator.join(map(repr, point)).replace("nan", missing) for point in points.tolist()]


def as_file(lines: Iterable[object]) -> str:
    return "".join(f"{line}\n" for line in lines)
