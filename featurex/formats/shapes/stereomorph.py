"""Read StereoMorph's shape files. Each holds one specimen, as R matrices between tags."""

import re
from pathlib import Path

import numpy as np

from featurex.formats.lengths import ALL_UNITS
from featurex.formats.shapes.specimens import Curve, Specimen, check_size
from featurex.formats.shapes.text import Lines

_OPENING = r"<(?!/)(?P<name>[^<>=]+?)(?P<attributes> [\w.]+=[^<>]*)?>(?P<rest>.*)"
_ATTRIBUTE = re.compile(r"([\w.]{1,20})=['\"]?([^\s'\"]+)")
_MOST_DEPTH = 10


def read(path: Path) -> list[Specimen]:
    lines = Lines(path)
    matrices: dict[tuple[str, ...], tuple[tuple[str, ...], np.ndarray]] = {}
    texts: dict[str, str] = {}
    lists: list[str] = []
    while lines.ahead or lists:
        if lists and lines.ahead == f"</{lists[-1]}>":
            lines.take("")
            lists.pop()
            continue
        tag = lines.match(_OPENING, f"a tag or </{lists[-1][:40]}>" if lists else "<shapes>")
        place = (*lists[1:], tag["name"])
        attributes = dict(_ATTRIBUTE.findall((tag["attributes"] or "").lower()))
        # As in StereoMorph's own reader, a tag that holds tags is a list, whichever type it states.
        holds_tags = not tag["rest"] and re.fullmatch(_OPENING, lines.ahead)
        if holds_tags and len(lists) < _MOST_DEPTH:
            lists.append(tag["name"])
        elif attributes.get("type") == "matrix" and place[0].partition(".")[0] in ("landmarks", "curves"):
            matrices[place] = _matrix(lines, tag["name"], attributes, is_flat="." in place[0])
        else:
            texts["/".join(place)] = _text(lines, tag)

    # Pixels have y down. The scaled copies beside them have y up, and a 3D file has neither.
    ending = ".pixel" if any(place[0].endswith(".pixel") for place in matrices) else ""
    scale = _scale(lines, texts) if ending else None
    labels, points = matrices.get((f"landmarks{ending}",), ((), np.empty((0, 2 if ending else 3))))
    # Files list curves in the order in which they were drawn.
    curves = [matrices[place][1] for place in sorted(matrices) if place[0] == f"curves{ending}"]
    if any(curve.shape[1] != points.shape[1] for curve in curves):
        raise lines.error("its curves and its landmarks differ in their number of columns")
    image = texts.get("image.id", "")
    with np.errstate(over="ignore"):
        specimen = Specimen(
            points * (scale or 1),
            labels=labels,
            curves=tuple(Curve(curve * (scale or 1)) for curve in curves if len(curve)),
            fields={} if image == path.stem else {"image.id": image},
            image_field="image.id",
            scale=scale,
        )
    return [specimen]


def _matrix(
    lines: Lines, name: str, attributes: dict[str, str], is_flat: bool
) -> tuple[tuple[str, ...], np.ndarray]:
    """Read the row names and values of a matrix. Older versions of StereoMorph write no `nrow` or `ncol`."""
    has_names, closing = attributes.get("rownames") == "true", f"</{name}>"
    if attributes.get("colnames") == "true":
        lines.take("the columns' names")
    width = lines.ahead.count("\t") + 1 - has_names if "\t" in lines.ahead else 2 if is_flat else 3
    if (columns := attributes.get("ncol", str(width))) not in ("2", "3"):
        raise lines.error(f"a matrix of points needs 2 or 3 columns, but has {columns[:20]}")
    dims = int(columns)
    labels, rows = [], []
    while (line := lines.take(closing)) != closing:
        label, *cells = f"row {line}".rsplit(maxsplit=dims)
        label = label.removeprefix("row").strip()
        if len(cells) != dims or bool(label) != has_names:
            raise lines.error(f"expected a point or {closing[:40]}, but found {line[:40]!r}")
        labels.append(label)
        rows.append(lines.numbers(cells))
        check_size(lines.place, 1, len(rows), dims)
    if attributes.get("nrow", str(len(rows))) != str(len(rows)):
        raise lines.error(f"{len(rows)} points end here, but their tag has nrow={attributes.get('nrow')}")
    return tuple(labels), np.reshape(rows, (-1, dims))


def _text(lines: Lines, tag: re.Match[str]) -> str:
    parts, closing = [tag["rest"]], f"</{tag['name']}>"
    while not parts[-1].endswith(closing):
        parts.append(lines.take(closing[:40]))
    return " ".join(parts).removesuffix(closing).strip()


def _scale(lines: Lines, texts: dict[str, str]) -> float | None:
    """Return the size of a pixel, which is in millimetres if the file gives a known unit."""
    (scale,) = lines.numbers([texts.get("scaling", "")])
    if np.isnan(scale):
        return None
    if not 1e-30 < scale < 1e30:
        raise lines.error(f"its scaling must be above 0, but is {scale}")
    return scale * ALL_UNITS.get(texts.get("scaling.units", ""), 1)
