"""Limit the size of a table."""

from dataclasses import dataclass

from featurex.errors import InputError


@dataclass(frozen=True)
class Limits:
    megabytes: int = 50
    cells: int = 6_000_000

    def check(self, source: object, rows: int, columns: int) -> None:
        if rows * columns > self.cells:
            raise InputError(
                f"{source} has over {self.cells:,} cells. Keep only the rows and columns that are needed."
            )


USUAL = Limits()
