"""Define what the landmark readers return, and the limits on the size of their input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from featurex.errors import InputError

MAX_POINTS = 1_000_000
MAX_SPECIMENS = 200_000
MAX_COORDINATES = 400_000_000  # in single precision; double precision counts twice
MAX_TEXT_COORDINATES = 15_000_000  # in one exported file
MAX_TEXT_MEGABYTES = 100
FLIP_Y = np.array([1.0, -1.0])
Say = Callable[[str], object]  # tells the user how a file was read


class NotLandmarks(InputError):
    """The file has a suffix that landmark files use but holds something else, such as a table of subjects."""


@dataclass(frozen=True)
class PhotoLink:
    """A link names the photo on which a specimen was digitised. `scale` is a pixel's size in the specimen's units."""

    path: str
    height: int = 0  # 0 while it is not known
    scale: float | None = None
    from_bottom: bool = False  # as in `Specimen`


@dataclass(frozen=True, eq=False)
class Shapes:
    """A sample of landmarks.

    Attributes
    ----------
    ids : list of str
    points : ndarray of shape (specimens, points, 2 or 3)
        NaN where missing. In 2D, x is right and y down.
    triangles : ndarray of shape (m, 3), or None
        The vertex numbers of each triangle of a mesh, counted from 0.
    files : list of str
        Where each specimen came from.
    curves : list of list of int
        The semilandmarks along each curve, counted from 0. A closed outline ends with its first point.
    photos : dict
        By id, the photos that the specimens were digitised on.
    lines : tuple of tuple of int, or None
        The lines that a lab's own template draws through its points, counted from 0.
    labels : tuple of str
        The points' names, if they were asked for by name.
    has_scale : bool
        Whether the coordinates were multiplied by the SCALE of a TPS file.
    """

    ids: list[str]
    points: np.ndarray
    triangles: np.ndarray | None = None
    files: list[str] = field(default_factory=list)
    curves: list[list[int]] = field(default_factory=list)
    photos: dict[str, PhotoLink] = field(default_factory=dict)
    lines: tuple[tuple[int, ...], ...] | None = None
    labels: tuple[str, ...] = ()
    has_scale: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """A curve holds semilandmarks of shape (points, dims), in order along an open line or a closed outline."""

    points: np.ndarray
    closed: bool = False


@dataclass(frozen=True, eq=False)
class Specimen:
    """A specimen holds `points` of shape (points, dims) as its file gives them. `scale` is the size of a pixel."""

    points: np.ndarray
    name: str = ""
    line: int | None = None
    triangles: np.ndarray | None = None
    file: Path = Path()
    labels: tuple[str, ...] = ()  # the names of its points
    curves: tuple[Curve, ...] = ()
    lines: tuple[tuple[int, ...], ...] | None = None  # the lines that are drawn through its points
    fields: Mapping[str, str] = field(default_factory=dict)  # the possible ids, the likeliest first
    image_field: str = ""  # the field that holds the photo's path
    scale: float | None = None
    from_bottom: bool = False  # y is 0 at the photo's bottom, and negative on the photo
    note: str = ""  # what the user should know of how it was read

    @property
    def image(self) -> str:
        return self.fields.get(self.image_field, "")

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else str(self.file)

    @property
    def is_blank(self) -> bool:
        """Tell whether the specimen has no digitised points at all."""
        return not self.curves and bool(np.isnan(self.points).all())

    @property
    def is_normalised(self) -> bool:
        """Tell whether x and y may be fractions of the photo's width and height, as MediaPipe's are."""
        flat = self.points[:, :2]
        if self.scale or self.triangles is not None or (abs(flat) > 1.5).any() or np.isnan(flat).all():
            return False
        # Aligned coordinates are small too, but lie around 0.
        middle = np.nanmean(flat, axis=0)
        return bool((middle > 0.02).all() and (middle < 1).all())

    def on_photo(self, size: tuple[int, int]) -> np.ndarray:
        """Return the points in pixels, on a photo of this width and height."""
        if self.is_normalised:
            return self.points[:, :2] * size
        if self.points.shape[1] != 2:
            raise InputError("The landmarks are 3D. Give 2D landmarks for a photo.")
        return self.points / (self.scale or 1) + (0, size[1] if self.from_bottom else 0)


def upright(points: np.ndarray) -> np.ndarray:
    """Reverse the y of 2D points, to convert between y up and y down. 3D points stay as they are."""
    return points * FLIP_Y + 0.0 if points.shape[-1] == 2 else points


def check_size(where: object, specimens: int, points: int, dims: int) -> None:
    if dims not in (2, 3):
        raise InputError(f"{where}: each point has {dims} coordinates. Give 2D or 3D points.")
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
