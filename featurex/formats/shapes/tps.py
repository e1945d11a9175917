"""Read and write Rohlf's TPS files, as tpsDig and geomorph do. In these files, y points up."""

import re
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import write_atomic
from featurex.formats.shapes.specimens import Curve, Shapes, Specimen, check_size, upright
from featurex.formats.shapes.text import Lines, as_file, point_lines

_START = r"lm(3?)\s*=\s*(\d{1,18})(?:\s+(.*))?"
_NEXT_SPECIMEN = re.compile(r"lm3?\s*=", re.IGNORECASE)
# Lines of bare numbers follow these keywords.
_UNREAD = ("radii", "radiixy", "chain", "variables")
_LINE_BREAK = re.compile(r"[\r\n\x1a]")


def read(path: Path) -> list[Specimen]:
    lines = Lines(path, comments=("#", '"', "'"))
    found = [_specimen(lines)]
    while lines.ahead:
        found.append(_specimen(lines))
        check_size(lines.place, len(found), 1, 2)
    return found


def _specimen(lines: Lines) -> Specimen:
    three, count, name = lines.match(_START, "'LM=' and the number of points").groups()
    start = lines.number
    points = (
        lines.points(int(count), 3 if three else None) if int(count) else np.empty((0, 3 if three else 2))
    )
    # tpsDig marks a skipped point with -1 -1, which is a real place only in a shape that reaches left of 0.
    skipped = (points == -1).all(axis=1)
    if not (points[~skipped, 0] < 0).any():
        points[skipped] = np.nan

    fields = {"ID": name or "", "IMAGE": ""}
    curves: list[Curve] = []
    scale, closed, note = None, False, ""
    while lines.ahead and not _NEXT_SPECIMEN.match(lines.ahead):
        key, value = lines.match(r"([a-z]+)\s*=\s*(.*)", f"'ID=' or 'LM=' after {count} points").groups()
        key = key.lower()
        if key in ("id", "image") and value:
            fields[key.upper()] = value.strip('"') if key == "image" else value
        elif key == "scale" and value:
            scale = _scale(lines, value)
        elif key in ("curves", "outlines"):
            closed = key == "outlines"
        elif key == "points":
            if not re.fullmatch(r"[0-9]{1,18}", value):
                raise lines.error(f"POINTS must be a number of points, but is {value[:40]!r}")
            if int(value):
                curves.append(Curve(lines.points(int(value), points.shape[1]), closed))
        elif key in _UNREAD:
            note = f"{key.upper()} is not read: only landmarks, and curves and outlines that are saved as POINTS."
            while lines.ahead and "=" not in lines.ahead:
                lines.take("")

    def scaled(values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return upright(values) * (scale or 1)

    # Files made from pixel rows negate y, and so keep the photo's top as their origin.
    heights = np.concatenate([points[:, 1], *(curve.points[:, 1] for curve in curves)])
    return Specimen(
        scaled(points),
        line=start,
        curves=tuple(Curve(scaled(curve.points), curve.closed) for curve in curves),
        fields=fields,
        image_field="IMAGE",
        scale=scale,
        from_bottom=bool(np.nansum(np.sign(heights)) > 0),
        note=note,
    )


def _scale(lines: Lines, text: str) -> float:
    (scale,) = lines.numbers([text])
    if not 1e-30 < scale < 1e30:
        raise lines.error(f"SCALE must be above 0, but is {text[:40]}")
    return scale


def write(path: Path, shapes: Shapes) -> None:
    rows = []
    for name, points in zip(shapes.ids, upright(shapes.points), strict=True):
        if name != name.strip() or _LINE_BREAK.search(name):
            raise InputError(f"A .tps file cannot hold the id {name!r}. Export as npz instead.")
        photo = shapes.photos.get(name)
        if photo is None:
            rows += [_point_block(points, shapes.curves), f"ID={name}"]
            continue
        pixels = points / (photo.scale or 1) + (0, 0 if photo.from_bottom else photo.height)
        rows += [
            _point_block(pixels, shapes.curves),
            f"IMAGE={_LINE_BREAK.sub(' ', photo.path)}",
            f"ID={name}",
        ]
        if photo.scale:
            rows.append(f"SCALE={photo.scale!r}")
    write_atomic(path, as_file(rows))


def _point_block(points: np.ndarray, curves: list[list[int]]) -> str:
    """Write one specimen's landmarks, and then its semilandmarks, which are its last points."""
    lines = point_lines(points, missing="NA")
    count = curves[0][0] if curves else len(points)
    rows = [f"{'LM3' if points.shape[1] == 3 else 'LM'}={count}", *lines[:count]]
    outlines = [curve[:-1] for curve in curves if len(curve) > 1 and curve[0] == curve[-1]]
    for keyword, group in (("CURVES", curves[: len(curves) - len(outlines)]), ("OUTLINES", outlines)):
        if group:
            rows.append(f"{keyword}={len(group)}")
        for curve in group:
            rows += [f"POINTS={len(curve)}", *(lines[index] for index in curve)]
    return "\n".join(rows)
