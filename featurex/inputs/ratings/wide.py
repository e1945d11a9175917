"""Find which columns are faces, in a table with one row for each rater."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from featurex.errors import listing
from featurex.formats.tables import Table, is_number
from featurex.inputs.ratings.answers import as_answers
from featurex.inputs.ratings.asking import Reading, ask
from featurex.inputs.ratings.header import face_id, may_be_a_name, shape
from featurex.inputs.ratings.long_form import Titles
from featurex.inputs.ratings.patterns import Grid, find_grid, matching
from featurex.inputs.ratings.settings import RatingsSettings

FEWEST_FACES = 3
_ENOUGH_TO_FILL_A_SCALE = 8


def face_columns(table: Table, columns: list[str], settings: RatingsSettings) -> Titles:
    """Treat numeric columns as faces, if their titles follow one pattern and their values are on one scale."""
    grid, named = find_grid(columns), [column for column in columns if may_be_a_name(column)]
    numbered = [column for column in named if shape(column) != column]
    faces = numbered if 2 * len(numbered) > len(named) else named
    families = _families(faces)
    has_grid = 2 * len(grid.halves) > len(faces)
    if has_grid or (len(families) > 1 and len(families[0]) > 1):
        raise ask(
            f"{table.source}: the titles of the columns follow several patterns, so they may not all be faces. "
            "`value` can name those that are.",
            list(_readings(table, columns, faces, grid if has_grid else Grid("", {}), settings)),
            settings,
        )
    if len(faces) < FEWEST_FACES:
        return {}
    if not settings.range and len(scales := _scales(table, faces, settings)) > 1:
        raise ask(
            f"{table.source}: the columns are not on one scale, so they may not all be faces. If they are, give "
            "`range` the ends of the scale.",
            [_only(table, scale, settings) for scale in scales if len(scale) >= FEWEST_FACES],
            settings,
        )
    return as_faces(faces)


def as_faces(columns: list[str]) -> Titles:
    # X is R's prefix only if no title starts with a digit, and no face with another letter.
    is_from_r = all(face_id(column) != column for column in columns)
    return {column: {"face": face_id(column) if is_from_r else column} for column in columns}


def as_setting(table: Table, columns: list[str]) -> tuple[str, ...]:
    """Name columns for `value`, with # for their numbers where that fits no other column."""
    chosen = set(columns)
    taken = {name for column in table.columns if column not in chosen for name in _spellings(column)}
    return tuple(
        dict.fromkeys(
            next((name for name in _spellings(column) if name not in taken), column) for column in columns
        )
    )


def _spellings(title: str) -> tuple[str, str]:
    return shape(title), re.sub(r"\d+$", "#", title)


def _families(columns: list[str]) -> list[list[str]]:
    """Group titles that differ only in their numbers, with the largest group first."""
    families = defaultdict(list)
    for column in columns:
        families[shape(column)].append(column)
    return sorted(families.values(), key=len, reverse=True)


def _readings(
    table: Table, columns: list[str], faces: list[str], grid: Grid, settings: RatingsSettings
) -> Iterator[Reading]:
    families = _families(faces)
    large = [family for family in families if len(family) >= FEWEST_FACES]
    is_full = len(grid.side(0)) * len(grid.side(1)) == len(grid.halves) > 0.75 * len(faces)
    # `f1` and `m1` look like a face's two traits, but a trait's name is seldom so short.
    has_initials = any(all(len(half) < 3 and half.isalpha() for half in grid.side(side)) for side in (0, 1))
    if is_full and not has_initials:
        yield from _grid_readings(table, columns, grid)
        return
    everything: list[Reading] = []
    # Beside the one large family, a few other columns are checks of attention or questions about the rater.
    if (len(large) != 1 or len(families) == 1) and len(_scales(table, faces, settings)) == 1:
        condition = "If every one of these columns is another face, rated on one trait"
        everything = [(condition, {"value": as_setting(table, faces)})]
    alone = [_only(table, _scales(table, family, settings)[0], settings) for family in large[:3]]
    if grid.halves and (grid.separator or has_initials):
        yield from everything
        yield from _grid_readings(table, columns, grid)
    else:
        yield from (alone + everything if len(families) < 3 or len(large) == 1 else everything + alone)


def _grid_readings(table: Table, columns: list[str], grid: Grid) -> Iterator[Reading]:
    """Suggest that the numbered half of the titles names the faces. If that is unclear, suggest each half."""
    sides = sorted((0, 1), key=lambda side: -len(grid.side(side)))
    numbered = [side for side in sides if all(shape(half) != half for half in grid.side(side))]
    uniform = [side for side in numbered if len(set(map(shape, grid.side(side)))) == 1]
    for side in uniform or numbered or sides:
        pattern = grid.separator.join(("{face}", "{trait}") if side == 0 else ("{trait}", "{face}"))
        changes: dict[str, Any] = {"face": pattern}
        if any(roles["face"] not in grid.side(side) for roles in matching(columns, pattern).values()):
            changes["value"] = as_setting(table, list(grid.halves))
        faces, traits = (listing(_examples(table, grid, each), 3) for each in (side, 1 - side))
        yield f"If {faces} are faces, and {traits} are traits", changes


def _examples(table: Table, grid: Grid, side: int) -> list[str]:
    """List the first or second halves of the titles, each with the matching words of its survey question."""
    found: dict[str, str] = {}
    for title, halves in grid.halves.items():
        parts = (*table.headings.get(title, ()), "", "")[1].split(" - ")
        found.setdefault(halves[side], f" ({parts[-side][:40]})" if len(parts) > 1 else "")
    return [half + words for half, words in found.items()]


def _only(table: Table, columns: list[str], settings: RatingsSettings) -> Reading:
    values = np.concatenate([_given(table, column, settings) for column in columns])
    span = f", with ratings from {values.min():g} to {values.max():g}" if len(values) else ""
    return f"If the faces are {listing(columns, 3)}{span}", {"value": as_setting(table, columns)}


def _given(table: Table, column: str, settings: RatingsSettings) -> np.ndarray:
    cells = as_answers(table, column, settings.labels).columns[column]
    known = {cell: float(cell) for cell in set(cells) if is_number(cell)}
    return np.array([known[cell] for cell in cells if cell in known])


def _scales(table: Table, columns: list[str], settings: RatingsSettings) -> list[list[str]]:
    """Group columns by their scale, with the largest group first."""
    values = {column: own for column in columns if len(own := _given(table, column, settings))}
    # A column's middle is not moved by a slip or a code for no answer, which are checked later.
    middles = {column: float(np.quantile(abs(own), 0.5, method="lower")) for column, own in values.items()}
    scale_of, scale, top = {}, 0, 0.0
    for column in sorted(values, key=middles.__getitem__):
        scale += bool(top) and middles[column] > 2 * max(top, 5)
        top = max(top, float(np.quantile(abs(values[column]), 0.9, method="lower")))
        scale_of[column] = scale
    # Consent and sex are asked first or last, and have two answers where the faces have many.
    if values and np.median([len(set(own)) for own in values.values()]) > 3:
        for order in (list(values), list(values)[::-1]):
            for column in order:
                if len(values[column]) < _ENOUGH_TO_FILL_A_SCALE:
                    break
                if scale_of[column] == 0 and not set(values[column]) <= {0, 1, 2}:
                    break
                scale_of[column] = scale_of[column] or -1
    groups = defaultdict(list)
    for column in columns:
        groups[scale_of.get(column, 0)].append(column)
    return sorted(groups.values(), key=len, reverse=True)
