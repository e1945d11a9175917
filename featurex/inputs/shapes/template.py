"""Find which imported points slide, and which are joined by lines in figures."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from featurex.errors import InputError, listing
from featurex.formats.shapes.template import Rows, read_links, read_sliders
from featurex.inputs.shapes.reading import curves_of
from featurex.inputs.shapes.settings import TemplateSettings
from featurex.store.index import Index
from featurex.store.state import Collection, Template

_MOST_POINTS = 2000  # Sliding takes time as the cube of their number.


def settings_of(collection: Collection) -> TemplateSettings:
    return TemplateSettings.from_json(collection.settings.get("template", {}))


def template_files(collection: Collection) -> list[str]:
    settings = settings_of(collection)
    return [str(path) for path in (settings.sliders, settings.links) if path]


def template_of(collection: Collection, index: Index) -> Template | None:
    """Build the template from the user's files, or else from the curves. An unavailable file keeps its old rows."""
    settings, old = settings_of(collection), collection.template or Template()
    if not index.made:
        return collection.template
    curves, points = curves_of(index), index.arrays["landmarks"].shape[1]
    sliders = [row for curve in curves for row in _curve_sliders(curve)]
    links = [list(pair) for curve in curves for pair in pairwise(curve)]
    if settings.sliders:
        sliders = _read(settings.sliders, read_sliders, old.sliders, points, "sliders")
    if settings.links:
        links = _read(settings.links, read_links, old.links, points, "links")
    template = Template(sliders, links)
    if not sliders or settings.slide == "none":
        return template if sliders or links else None
    if points > _MOST_POINTS:
        raise InputError(
            f"The specimens have {points:,} points, and semilandmarks slide among at most {_MOST_POINTS:,}. Give "
            "`slide` none."
        )
    return replace(template, criterion=settings.slide)


def _curve_sliders(curve: list[int]) -> Rows:
    """List the sliders of a curve. The ends of an open curve do not slide. A closed curve ends on its first point."""
    around = [curve[-2], *curve] if len(curve) > 3 and curve[0] == curve[-1] else curve
    return [around[start : start + 3] for start in range(len(around) - 2)]


def _read(path: Path, read: Callable[[Path], Rows], old: Rows, points: int, setting: str) -> Rows:
    rows = old if old and not path.exists() else read(path)
    if beyond := sorted({point + 1 for row in rows for point in row if point >= points}):
        raise InputError(
            f"{path} names points that are out of range ({listing(beyond)}): the specimens have {points:,}, counted "
            f"from 1. Correct it, or give `{setting}` another file."
        )
    return rows
