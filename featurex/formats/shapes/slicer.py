"""Read and write 3D Slicer's markups. Points are converted to millimetres and to LPS, the axes of Slicer's meshes."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.files import read_text
from featurex.formats.lengths import ALL_UNITS
from featurex.formats.shapes.specimens import MAX_TEXT_MEGABYTES, NotLandmarks, Specimen
from featurex.formats.shapes.text import Lines
from featurex.formats.tables import Table

_TO_LPS = {"RAS": (-1, -1, 1), "0": (-1, -1, 1), "LPS": (1, 1, 1), "1": (1, 1, 1)}
_MILLIMETRES = ALL_UNITS | {"nm": 1e-6, "µm": 1e-3}
# The positions of cells in an .fcsv row. Slicer 5 adds the status without naming it in the header.
_FCSV_COLUMNS, _LABEL, _STATUS = 14, 11, 14
_UNPLACED = ("0", "1", "3")  # undefined, in preview, and skipped
_AUTOMATIC_LABEL = re.compile(r".*[-_]\d+")
_FCSV_HEADER = """# Markups fiducial file version = 4.11
# CoordinateSystem = LPS
# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID
"""
# Slicer refuses a file that does not name its schema. It reads the version from this, and fetches nothing.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)


def read_fcsv(path: Path) -> list[Specimen]:
    lines = Lines(path)
    system = "RAS"
    rows: list[list[float]] = []
    labels = []
    while lines.ahead:
        line = lines.take("")
        if stated := re.match(r'"?#\s*CoordinateSystem\s*=\s*(\w+)', line, re.IGNORECASE):
            if (system := stated[1].upper()) not in _TO_LPS:
                raise lines.error(f"the coordinate system is {system}, not RAS or LPS")
        elif not line.startswith(("#", '"#')):
            try:
                cells = [cell.strip() for cell in next(csv.reader([line]))]
                _, x, y, z, *_ = cells
            except (ValueError, csv.Error):
                raise lines.error(f"expected a name, x, y and z, but found {line[:40]!r}") from None
            cells += [""] * _FCSV_COLUMNS
            rows.append([np.nan] * 3 if cells[_STATUS] in _UNPLACED else lines.numbers([x, y, z]))
            labels.append(cells[_LABEL])
    return [Specimen(np.reshape(rows, (-1, 3)) * _TO_LPS[system], labels=_own_labels(labels))]


def read_json(path: Path) -> list[Specimen]:
    text = read_text(path, MAX_TEXT_MEGABYTES)
    rows, labels = [], []
    try:
        for markup in json.loads(text)["markups"]:
            factors = np.multiply(_TO_LPS[markup.get("coordinateSystem", "LPS")], _unit(path, markup))
            for point in markup.get("controlPoints", ()):
                with np.errstate(over="ignore"):
                    rows.append(_position(point) * factors)
                labels.append(str(point.get("label", "")))
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. Save it again from Slicer.") from error
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{path} is not a list of markups ({error!r}). Save it again from Slicer."
        ) from error
    return [Specimen(np.reshape(rows, (-1, 3)), labels=_own_labels(labels))]


def read_other_json(path: Path) -> list[Specimen]:
    """Read markups that Slicer saved with the plain suffix .json."""
    is_huge = path.is_file() and path.stat().st_size > MAX_TEXT_MEGABYTES * 10**6
    if is_huge or not re.search(r'"markups"\s*:', read_text(path, MAX_TEXT_MEGABYTES)):
        raise NotLandmarks(f"{path} holds no Slicer markups. Give a landmark file.")
    return read_json(path)


def encode_fcsv(specimen: Specimen) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, (label, point) in enumerate(_labelled(specimen), 1):
        status = [2, 0] if point else [0, 0]
        writer.writerow([number, *(point or [0, 0, 0]), 0, 0, 0, 1, 1, 1, 0, label, "", "", *status])
    return _FCSV_HEADER + text.getvalue()


def encode_json(specimen: Specimen) -> str:
    points = [
        {
            "label": label,
            "position": point or [0, 0, 0],
            "positionStatus": "defined" if point else "undefined",
        }
        for label, point in _labelled(specimen)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": points}
    return json.dumps({"@schema": _SCHEMA, "markups": [markup]}, indent=1) + "\n"


def _labelled(specimen: Specimen) -> list[tuple[str, list[float] | None]]:
    """Return each point's label with its coordinates, or with None if the point is missing."""
    if specimen.points.shape[1] != 3:
        raise InputError("Slicer's files hold 3D points, and these are 2D. Export as tps or csv.")
    labels = specimen.labels or [f"F-{number + 1}" for number in range(len(specimen.points))]
    points = [point.tolist() if np.isfinite(point).all() else None for point in specimen.points]
    return list(zip(labels, points, strict=True))


def from_table(table: Table) -> list[Specimen] | None:
    """Read a table of control points with the columns l, p, s or r, a, s. Return None for any other table."""
    for system in ("LPS", "RAS"):
        columns = [column for column in map(table.find, system) if column]
        if len(columns) == 3 and (label := table.find("label")):
            points = (
                np.column_stack([table.numbers(column, check_codes=False) for column in columns])
                * _TO_LPS[system]
            )
            if defined := table.find("defined"):
                status = table.numbers(defined, check_codes=False)
                if (odd := ~np.isin(status, (0, 1))).any():
                    row = table.rows[odd.argmax()]
                    raise InputError(
                        f"{table.source}: row {row} has no 0 or 1 for {defined!r}. Correct or remove it."
                    )
                points[status == 0] = np.nan
            return [Specimen(points, labels=_own_labels(table.columns[label]))]
    return None


def _unit(path: Path, markup: dict[str, Any]) -> float:
    unit = markup.get("coordinateUnits", "mm")
    code = unit[0] if isinstance(unit, list) else unit  # A list is a code, its scheme and its meaning.
    if code not in _MILLIMETRES:
        raise InputError(f"{path} is in {str(code)[:20]!r}. Save it in one of: {listing(_MILLIMETRES)}.")
    return _MILLIMETRES[code]


def _position(point: dict[str, Any]) -> np.ndarray:
    if point.get("positionStatus", "defined") != "defined":
        return np.full(3, np.nan)
    return np.array(point["position"], float).reshape(3)


def _own_labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the labels, unless they are Slicer's automatic F-1, F-2, which only give the order of the clicks."""
    return () if all(map(_AUTOMATIC_LABEL.fullmatch, labels)) else tuple(labels)
