"""What the readers return, and how much they accept."""

from dataclasses import dataclass, field

import numpy as np

from featurex.errors import InputError

MAX_POINTS = 1_000_000
MAX_SPECIMENS = 200_000
MAX_COORDINATES = 400_000_000  # in single precision; double precision counts twice
MAX_TEXT_COORDINATES = 15_000_000  # in one exported file
MAX_TEXT_MEGABYTES = 100
FLIP_Y = np.array([1.0, -1.0])


class NotLandmarks(InputError):
    """A file of another kind under a common suffix, such as a README or a table of subjects."""


@dataclass(frozen=True, eq=False)
class Shapes:
    """A sample. `points` is (n, points, dims), NaN where missing; in 2D, x is right and y down."""

    ids: list[str]
    points: np.ndarray
    triangles: np.ndarray | None = None
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Placed:
    """One specimen as its file gives it. `points` is (points, dims), in units of which a pixel is `scale`."""

    points: np.ndarray
    name: str = ""
    line: int | None = None
    triangles: np.ndarray | None = None
    photo: str = ""
    scale: float | None = None
    from_bottom: bool = False

    def on_photo(self, height: int) -> np.ndarray:
        """Pixel coordinates on a photo that is `height` pixels high."""
        if self.points.shape[1] != 2:
            raise InputError("Its landmarks are 3D. Give 2D landmarks for a photo.")
        return self.points / (self.scale or 1) + (0, height if self.from_bottom else 0)


def upright(points: np.ndarray) -> np.ndarray:
    """Between y up and y down, in either direction. 3D points stay as they are."""
    return points * FLIP_Y + 0.0 if points.shape[-1] == 2 else points


def check_size(where: object, specimens: int, points: int, dims: int) -> None:
    if dims not in (2, 3):
        raise InputError(f"{where}: {dims} coordinates a point. Give 2D or 3D points.")
    _check_count(where, points, "points a specimen", MAX_POINTS)
    check_total(where, specimens, specimens * points * dims)


def check_total(where: object, specimens: int, coordinates: int, double: bool = False) -> None:
    _check_count(where, specimens, "specimens", MAX_SPECIMENS)
    _check_count(where, coordinates, "coordinates", MAX_COORDINATES)
    if double and 2 * coordinates > MAX_COORDINATES:
        raise InputError(
            f"{where}: over {MAX_COORDINATES // 2:,} coordinates in double precision. Give them in single "
            f"precision, as float32 in an .npz file or as binary .ply files, for up to {MAX_COORDINATES:,}."
        )


def _check_count(where: object, number: int, noun: str, most: int) -> None:
    if not 0 < number <= most:
        raise InputError(f"{where}: {number:,} {noun}, but featurex reads 1 to {most:,}. Check the input.")
