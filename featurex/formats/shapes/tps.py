"""Rohlf's TPS files, as tpsDig and geomorph write them. Their y points up."""

import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import write_atomic
from featurex.formats.shapes.specimens import Placed, Shapes, check_size, upright
from featurex.formats.shapes.text import Lines, as_file, point_lines
from featurex.formats.suffixes import without_photo_suffix

_START = r"lm(3?)\s*=\s*(\d{1,18})(?:\s+(.*))?"
_TRACE = re.compile(r"curves|outlines|points|radii|chain|variables")


def read(path: Path) -> list[Placed]:
    lines = Lines(path, comments=("#", '"', "'"))
    found = [_specimen(lines)]
    while lines.ahead:
        found.append(_specimen(lines))
        check_size(lines.place, len(found), 1, 2)
    # tpsDig's own ids only count the photos.
    names = [specimen.name for specimen in found]
    counting = names == [str(index) for index in range(len(found))] or len(set(names)) < len(names)
    return [
        replace(specimen, name=specimen.photo)
        if specimen.photo and (counting or not specimen.name)
        else specimen
        for specimen in found
    ]


def write(path: Path, shapes: Shapes) -> None:
    _, count, dims = shapes.points.shape
    rows = []
    for name, points in zip(shapes.ids, upright(shapes.points), strict=True):
        if name != name.strip() or re.search(r"[\r\n\x1a]", name):
            raise InputError(f"A .tps file cannot hold the id {name!r}. Export as npz instead.")
        lines = "\n".join(point_lines(points, missing="NA"))
        rows += [f"{'LM3' if dims == 3 else 'LM'}={count}", lines, f"ID={name}"]
    write_atomic(path, as_file(rows))


def _specimen(lines: Lines) -> Placed:
    three, count, name = lines.match(_START, "'LM=' and the number of points").groups()
    start = lines.number
    points = lines.points(int(count), 3 if three else None)
    # tpsDig marks a skipped point with -1 -1, which is a real place only in a shape that reaches left of 0.
    skipped = (points == -1).all(axis=1)
    if not (points[~skipped, 0] < 0).any():
        points[skipped] = np.nan

    fields, scale, key = {"id": name or "", "image": ""}, None, ""
    while lines.ahead and not re.match(r"lm3?\s*=", lines.ahead, re.IGNORECASE):
        if "=" not in lines.ahead and _TRACE.fullmatch(key):
            lines.take("")
            continue
        key, value = lines.match(r"([a-z]+)\s*=\s*(.*)", f"'ID=' or 'LM=' after {count} points").groups()
        key = key.lower()
        if value:
            fields[key] = value
        if key == "scale" and value and not 1e-30 < (scale := lines.numbers([value])[0]) < 1e30:
            raise lines.error(f"SCALE must be above 0, but is {value[:40]}")

    # Files made from pixel rows negate y, and so keep the photo's top as their origin.
    from_bottom = bool(np.nansum(np.sign(points[:, 1])) > 0)
    with np.errstate(over="ignore"):
        points = upright(points) * (scale or 1)
    photo = _photo_id(fields["image"])
    return Placed(points, fields["id"], start, photo=photo, scale=scale, from_bottom=from_bottom)


def _photo_id(image: str) -> str:
    path = PureWindowsPath(image)
    parts = (path.name,) if path.anchor or ".." in path.parts else path.parts
    return without_photo_suffix("/".join(parts))
