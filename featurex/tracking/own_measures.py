"""The tables that define a lab's own measures: reading one, and following its file."""

import re
from collections.abc import Sequence
from pathlib import Path

from featurex.colour.skin import COLOURS
from featurex.errors import InputError, listing
from featurex.formats.tables import fold, read_table
from featurex.inputs.registry import KINDS
from featurex.inputs.subjects.linking import table_digest
from featurex.shape.measures import ANGLES, DISTANCES, FEATURE_SIZES, MEASURES
from featurex.store.folder import Folder
from featurex.store.state import Definition, OwnMeasures
from featurex.tracking.changes import CHANGED, UNAVAILABLE, UNCHANGED

MOST_MEASURES = 100
_TERMS = "abcd"
# For each type of measure, how many of the columns a to d it fills, and with what.
_TYPES = {
    "distance": ((2,), "two points in the columns a and b"),
    "angle": ((3,), "three points in the columns a to c, with the angle's corner in b"),
    "ratio": ((2, 4), "two distances in the columns a and b, or four points in the columns a to d"),
}
# A name must be able to stand in a condition, a model's formula and a list of variables.
_NAME = re.compile(r"[^\W\d_]\w{0,39}")
_TAKEN = {
    *("id", "subject", "group", "reference", "folder", "status", "averageness_in_group"),
    *(MEASURES | DISTANCES | ANGLES | FEATURE_SIZES | COLOURS),
    *(name for kind in KINDS.values() for name in kind.checks),
}


def read_own_measures(path: Path) -> OwnMeasures:
    """Read a table of definitions. Its points are checked later, against the inputs that are measured."""
    digest = table_digest(str(path))  # Taken before reading, so that an edit made meanwhile shows next time.
    table = read_table(path)
    if lacking := [name for name in ("name", "type", *_TERMS[:2]) if not table.find(name)]:
        raise InputError(
            f"{path} has no column {listing(lacking)}. A table of your own measures has the columns name, type, "
            "a, b, c and d, and rows such as: lower_face, distance, subnasale, chin."
        )
    if len(table.rows) > MOST_MEASURES:
        raise InputError(f"{path} defines {len(table.rows):,} measures. Keep at most {MOST_MEASURES}.")
    columns = [table.columns[name] for name in map(table.find, ("name", "type", *_TERMS)) if name]
    definitions: dict[str, Definition] = {}
    for row, name, type, *terms in zip(table.rows, *columns, strict=True):
        definition = _definition(f"{path}, row {row}", name, type, terms)
        if definitions.setdefault(fold(name), definition) is not definition:
            raise InputError(f"{path} defines {name!r} twice. Give each measure its own name.")
    return OwnMeasures(str(path.resolve()), digest or "", list(definitions.values()))


def _definition(place: str, name: str, type: str, cells: Sequence[str]) -> Definition:
    name, terms = "_".join(name.split()), [cell for cell in cells if cell]
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{place}: a measure cannot be named {name[:60]!r}. Use up to 40 letters, digits and underscores, "
            "and start with a letter."
        )
    if fold(name) in map(fold, _TAKEN):
        raise InputError(f"{place}: featurex already has a variable {name!r}. Give yours another name.")
    if fold(type) not in _TYPES:
        raise InputError(f"{place}: the type cannot be {type[:60]!r}. Write distance, angle or ratio.")
    counts, needs = _TYPES[fold(type)]
    if len(terms) not in counts or any(cells[len(terms) :]):
        raise InputError(f"{place}: the {fold(type)} {name} needs {needs}.")
    return Definition(name, fold(type), terms)


def state_of(table: OwnMeasures) -> str:
    """Say whether a table's file is unchanged, changed or unavailable."""
    digest = table_digest(table.file)
    return UNAVAILABLE if digest is None else UNCHANGED if digest == table.digest else CHANGED


def follow_own_measures(folder: Folder) -> list[str]:
    """Take in the edits to a study's tables of measures, and return sentences on what was found."""
    notices, tables = [], folder.state.own_measures
    for kind, table in tables.items():
        if not table.followed or (state := state_of(table)) == UNCHANGED:
            continue
        if state == UNAVAILABLE:
            notices.append(f"{table.file} is unavailable, so the measures that it defines stay as they were.")
            continue
        tables[kind] = read_own_measures(Path(table.file))
        folder.save()
        if tables[kind].definitions != table.definitions:
            notices.append(f"Took in changes to {table.file}.")
    return notices
