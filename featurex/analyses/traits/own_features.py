"""Features that the user brings: variables of the study, or a file such as a network's embeddings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.analyses.context import Context
from featurex.analyses.traits.features import (
    FEATURE_SETS,
    MANY_DIMENSIONS,
    FeatureBuilder,
    FeatureSet,
    standard_name,
)
from featurex.analyses.traits.settings import is_file_name
from featurex.analyses.variables import design_columns
from featurex.errors import InputError, counted, listing
from featurex.formats.tables import Table, fold, read_table
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.inputs.subjects.matching import match
from featurex.store.index import DAMAGE

log = logging.getLogger("featurex")
# More columns than these come from a program, which writes no codes for missing values.
_MOST_TYPED = 100
_MOST_VALUES = 250_000_000
# Wider features are not standardised, which would take a matrix of all pairs in every fold.
_MOST_STANDARDISED = 4096


@dataclass(frozen=True)
class OwnFeatures:
    name: str
    description: str
    values: np.ndarray  # (rows, columns), with nothing missing
    owners: list[str]  # each row's subject
    columns: list[str]  # those that have names
    of_faces: bool  # whether they may describe the face's shape

    def feature_set(self, subjects: Sequence[str]) -> FeatureSet:
        places = {subject: place for place, subject in enumerate(subjects)}
        rows = [row for row, owner in enumerate(self.owners) if owner in places]
        builder, width = FeatureBuilder.of(lambda _: self.values[rows], len(rows)), self.values.shape[1]
        standardised = width <= _MOST_STANDARDISED
        return FeatureSet(
            self.name,
            builder.standardised(self.name) if standardised else builder.plain(self.name),
            np.array([places[self.owners[row]] for row in rows]),
            tuple(sorted({min(size, width) for size in MANY_DIMENSIONS})),
            f"{self.description}{', standardised' if standardised else ''}",
        )


def own_features(context: Context, names: Sequence[str], subjects: Sequence[str]) -> list[OwnFeatures]:
    """Make the user's own feature sets: one for each named file, and one of all the named variables."""
    others = [name for name in dict.fromkeys(names) if standard_name(name) is None]
    found = [_from_file(context, Path(name), subjects) for name in others if is_file_name(name)]
    if variables := [name for name in others if not is_file_name(name)]:
        found.append(_from_variables(context, variables, subjects))
    return found


def _from_variables(context: Context, names: Sequence[str], subjects: Sequence[str]) -> OwnFeatures:
    table = context.snapshot.joined.table
    for name in names:
        if not (context.variables.find(name) or (table and table.find(name))):
            raise InputError(
                f"`features` cannot be {name!r}. Give a variable, a CSV or .npz file, or some of: "
                f"{listing(FEATURE_SETS, 20)}."
            )
    read = [context.column(subjects, name, "features") for name in names]
    columns, values = [column for _, column in read], np.hstack([_feature_columns(*each) for each in read])
    complete = ~np.isnan(values).any(axis=1)
    of_faces = any(variable.from_shape for variable in context.variables.asked(columns))
    owners = np.compress(complete, subjects).tolist()
    return OwnFeatures("variables", listing(columns, 50), values[complete], owners, columns, of_faces)


def _feature_columns(table: Table, column: str) -> np.ndarray:
    """Convert variables to columns of features.

    Scores such as stens stay numbers, because treating them as categories would only lose power.
    """
    if table.is_numeric(column) and not table.is_labelled(column):
        return table.numbers(column)[:, None]
    return design_columns(table, column)


def _from_file(context: Context, path: Path, subjects: Sequence[str]) -> OwnFeatures:
    context.note_file(str(path))
    ids, values, columns = _read_arrays(path) if path.suffix.lower() == ".npz" else _read_table(path)
    owners = _owners(context, ids)
    if not (known := set(subjects) & set(owners.values())):
        raise InputError(
            f"No id in {path}, such as {ids[0]!r}, is a usable input or subject, such as {subjects[0]!r}. Name "
            "each row as photos.csv does."
        )
    rows = [row for row in sorted(owners) if owners[row] in known and np.isfinite(values[row]).all()]
    if unused := [ids[row] for row in sorted(set(range(len(ids))) - set(rows))]:
        log.warning(
            "%s: %s with a missing value or no usable input: %s.",
            path.name,
            counted(len(unused), "row"),
            listing(unused),
        )
    description = f"{counted(values.shape[1], 'value')} that the study supplied"
    return OwnFeatures(
        path.name, description, values[rows], [owners[row] for row in rows], columns, of_faces=True
    )


def _owners(context: Context, ids: Sequence[str]) -> dict[int, str]:
    """Return the subject of each row. An id names an input or, if no input has that id, a subject."""
    inputs = [row for roster in context.snapshot.rosters.values() for row in roster.rows]
    everybody = sorted({row["subject"] for row in inputs})
    owners = {row: subject for subject, rows in match(everybody, ids).items() for row in rows}
    used = {row["id"]: row["subject"] for row in inputs if row["used"]}
    for id, rows in match(sorted({row["id"] for row in inputs}), ids).items():
        for row in rows:
            if id in used:
                owners[row] = used[id]
            elif owners.get(row) != id:
                owners.pop(row, None)
    return owners


def _read_table(path: Path) -> tuple[list[str], np.ndarray, list[str]]:
    table = read_table(path)
    id_column = next(filter(None, map(table.find, ID_COLUMNS)), next(iter(table.columns)))
    columns = [name for name in table.columns if name != id_column and fold(name) not in ID_COLUMNS]
    if not columns:
        raise InputError(f"{path} has no column besides its ids. Give each feature a column.")
    return (
        table.columns[id_column],
        np.column_stack([table.numbers(name, check_codes=len(columns) <= _MOST_TYPED) for name in columns]),
        columns,
    )


def _read_arrays(path: Path) -> tuple[list[str], np.ndarray, list[str]]:
    """Read every matrix of a file that has a row for each id."""
    remedy = "Save it with numpy.savez(file, ids=ids, features=matrix)."
    try:
        with np.load(path) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > 8 * _MOST_VALUES:
                raise ValueError(f"it holds over {_MOST_VALUES:,} values")
            key = next((name for name in ("ids", *ID_COLUMNS) if name in arrays), None)
            if key is None:
                raise ValueError("it has no array named ids")
            ids = arrays[key].astype(str).ravel().tolist()
            matrices = [each for each in arrays.values() if each.ndim > 1 and each.dtype.kind in "fiub"]
    except (*DAMAGE, TypeError) as error:
        raise InputError(f"{path} cannot be read as features: {error}. {remedy}") from error
    if not (ids and matrices) or any(len(each) != len(ids) or not each.size for each in matrices):
        raise InputError(
            f"{path} needs a matrix with a row for each of its {counted(len(ids), 'id')}. {remedy}"
        )
    return ids, np.hstack([each.reshape(len(ids), -1) for each in matrices], dtype=float), []
