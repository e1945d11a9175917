"""Convert a table of ratings in a known layout to one row for each rating."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featurex.errors import InputError, counted, listing
from featurex.formats.files import composed
from featurex.formats.suffixes import without_suffix
from featurex.formats.tables import Table, fold
from featurex.inputs.ratings.answers import numbers
from featurex.inputs.ratings.files import FILE, place
from featurex.inputs.ratings.settings import RatingsSettings

ROLES = ("face", "rater", "trait")
UNNAMED = "rating"  # the trait's name where nothing gives one
Titles = dict[
    str, dict[str, str]
]  # for each column of ratings, the face, rater or trait that its title gives


@dataclass(frozen=True)
class Layout:
    """A layout says whether each rating's face, rater and trait are in its row or in the title of its column."""

    table: Table
    in_rows: dict[str, str]  # the column for each of those roles
    in_titles: Titles
    findings: list[str]  # sentences on how the table was read
    has_raters: bool = True


def long_form(layout: Layout, settings: RatingsSettings) -> tuple[pd.DataFrame, list[str]]:
    """List the ratings with their face, rater, trait, group, column and position, and say what was left out."""
    table, findings = layout.table, []
    values = numbers(table, layout.in_titles, settings.labels)
    is_given = np.isfinite(values)
    unnamed = np.any(
        [np.equal(np.array(table.columns[column], object), "") for column in layout.in_rows.values()], axis=0
    )
    if len(lost := np.flatnonzero(unnamed & is_given.any(axis=0))):
        rows = listing(place(table, position) for position in lost.tolist())
        findings.append(
            f"Left out {counted(len(lost), 'row')} with no {' or '.join(layout.in_rows)}: {rows}."
        )
    positions, columns = np.nonzero((is_given & ~unnamed).T)
    if not len(positions):
        raise InputError(f"{table.source} has no ratings in {listing(layout.in_titles)}. Check the file.")
    ratings = {
        "value": values[columns, positions],
        "position": positions,
        "column": pd.Categorical(list(layout.in_titles))[columns],
    }
    for role in ROLES:
        names, places = _names(layout, role, positions, columns)
        ratings[role] = _categories(_face_ids(names, settings.id_pattern) if role == "face" else names)[
            places
        ]
    if settings.group:
        ratings["group"] = pd.Categorical(table.levels(table.require(settings.group, "group")))[positions]
    return pd.DataFrame(ratings), findings


def _names(
    layout: Layout, role: str, positions: np.ndarray, columns: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Return the names of the faces, raters or traits, and for each rating the index of its name."""
    titles = [roles[role] for roles in layout.in_titles.values() if role in roles]
    if titles and role not in layout.in_rows:
        return titles, columns
    used, places = np.unique(positions, return_inverse=True)
    if role not in layout.in_rows:
        return [place(layout.table, position) for position in used.tolist()], places
    cells = layout.table.columns[layout.in_rows[role]]
    names = [cells[position] for position in used.tolist()]
    if layout.in_rows[role] == FILE:
        names = [name.rpartition(".")[0] or name for name in names]
    if len(set(titles)) > 1:
        # Each row has several questions, under a condition of its own.
        pairs, places = np.unique(places * len(titles) + columns, return_inverse=True)
        names = [f"{names[pair // len(titles)]}_{titles[pair % len(titles)]}" for pair in pairs.tolist()]
    return names, places


def _categories(names: list[str]) -> pd.Categorical:
    """Make categories in order of appearance, ignoring letter case, spacing and a final full stop."""
    first: dict[str, str] = {}
    spelling = {name: first.setdefault(fold(name).removesuffix("."), name) for name in dict.fromkeys(names)}
    return pd.Categorical([spelling[name] for name in names], list(first.values()))


def _face_ids(names: list[str], id_pattern: str | None) -> list[str]:
    """Return the faces' names without a file suffix, and without the folder that all of them share."""
    ids = {name: without_suffix(composed(name).replace("\\", "/")) for name in set(names)}
    folders = {id.rpartition("/")[0] for id in ids.values()}
    if len(folders) == 1:
        ids = {name: id.rpartition("/")[2] for name, id in ids.items()}
    if id_pattern:
        try:
            matches = {name: re.search(composed(id_pattern), id) for name, id in ids.items()}
        except re.error as error:
            raise InputError(f"`id_pattern` {id_pattern} is not a regular expression: {error}.") from error
        if not any(matches.values()):
            raise InputError(f"`id_pattern` {id_pattern} matches no face, such as {ids[names[0]]!r}.")
        ids |= {name: match[min(match.re.groups, 1)] or ids[name] for name, match in matches.items() if match}
    return [ids[name] for name in names]
