"""The table's rows and columns, with what each column means."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from featurex.analyses.context import Context
from featurex.analyses.runs import track_results
from featurex.commands.table.settings import TableSettings
from featurex.descriptors import TEXTURES
from featurex.errors import InputError, check_choice
from featurex.faces.deep import DEEP_FEATURES
from featurex.faces.features import feature_columns
from featurex.formats.tables import Table, fold, is_number
from featurex.inputs.photos.deep import lacking_deep, store_deep_features
from featurex.inputs.sample import Sample
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers

log = logging.getLogger("featurex")
# Each descriptor's kind of input, and its meaning.
_DESCRIPTORS = {
    "structural": ("photos", "The radii, angles and distances of 21 points"),
    **{name: ("photos", f"The {name} descriptor of the segmented face") for name in TEXTURES},
    "fingerprint": ("prints", "The positions and directions of 16 minutiae"),
    **{name: ("photos", meaning[0].upper() + meaning[1:]) for name, meaning in DEEP_FEATURES.items()},
}


@dataclass(frozen=True)
class Descriptor:
    """The values of one descriptor, read a row at a time because a large study's values do not fit in memory."""

    name: str
    sample: Sample
    places: Sequence[Sequence[int]]  # for each row of the table, its inputs in the sample

    @cached_property
    def first(self) -> np.ndarray:
        return self.sample.take([0]).array(self.name)[0]

    @property
    def columns(self) -> list[str]:
        return feature_columns(self.name, len(self.first))

    def rows(self) -> Iterator[np.ndarray]:
        for places in self.places:
            values = (
                self.sample.take(places).array(self.name) if places else np.full((1, len(self.first)), np.nan)
            )
            yield values.mean(axis=0).astype(self.first.dtype)


@dataclass(frozen=True)
class StudyTable:
    variables: pd.DataFrame
    meanings: Mapping[str, tuple[str, str, str]]  # each variable's meaning, unit and origin
    descriptors: Sequence[Descriptor]

    @classmethod
    def of(cls, snapshot: Snapshot, settings: TableSettings) -> "StudyTable":
        kind = _main_kind(snapshot, settings.source)
        context = Context(
            track_results(snapshot),
            Workers(),
            kind,
            where=settings.where,
            as_photographed=settings.as_photographed,
        )
        snapshot, variables, per_input = context.snapshot, context.variables, settings.per == "photo"
        if context.choice:
            context.choice.check_some(kind)
            log.info("%s", context.choice.methods(kind))
        sample = snapshot.sample(kind)
        everybody = sorted({member.subject for members in snapshot.members.values() for member in members})
        subjects = sample.subjects if per_input else everybody
        columns: dict[str, Sequence[object]] = {"id": sample.ids} if per_input else {}
        columns["subject"] = subjects
        meanings = {
            "id": ("The input's name", "", f"{kind}.csv"),
            "subject": ("The person", "", f"{kind}.csv"),
        }
        taken = {"id", "subject"}
        if joined := snapshot.joined.table:
            taken.update(joined.disputes)
            table = snapshot.joined.table_of(subjects, "subjects")
            for name in (
                name for name in table.columns if fold(name) not in taken and name not in joined.repeats
            ):
                columns[name] = _typed(table, name)
                meanings[name] = _meaning(table, name), "", table.about(name).source
        taken.update(map(fold, columns))
        for variable in variables.made():
            if fold(variable.name) in taken or not (values := variable.values()):
                continue
            taken.add(fold(variable.name))
            if note := variable.missing_note():
                log.info("%s", note)
            if per_input and variable.kind == kind:
                columns[variable.name] = [values.get(id) for id in sample.ids]
            else:
                columns[variable.name] = list(map(variables.of_subjects(variable).get, subjects))
            meanings[variable.name] = variable.meaning, variable.unit, variable.result or variable.kind or ""

        descriptors = []
        for name in _descriptor_names(snapshot, settings.features):
            own = snapshot.sample(_DESCRIPTORS[name][0])
            by_id = per_input and own.kind == kind
            places = _places(own.ids, sample.ids) if by_id else _places(own.subjects, subjects)
            descriptors.append(Descriptor(name, own, places))
        return cls(pd.DataFrame(columns), meanings, descriptors)

    @property
    def codebook(self) -> pd.DataFrame:
        rows = [(name, *self.meanings[name]) for name in self.variables]
        for descriptor in self.descriptors:
            kind, meaning = _DESCRIPTORS[descriptor.name]
            rows += [
                (name, f"{meaning}: value {index}", "", kind) for index, name in enumerate(descriptor.columns)
            ]
        return pd.DataFrame(rows, columns=["column", "meaning", "unit", "origin"])

    def whole(self) -> pd.DataFrame:
        blocks = [
            pd.DataFrame(np.array(list(each.rows())), columns=each.columns) for each in self.descriptors
        ]
        return pd.concat([self.variables, *blocks], axis=1)


def _main_kind(snapshot: Snapshot, source: str | None) -> str:
    """Return the kind of input that is measured, and that gives the rows when `per` is "photo"."""
    if not snapshot.indexes:
        raise InputError(f"{snapshot.folder.path} holds no inputs. Add some with `featurex extract`.")
    return source or ("photos" if "photos" in snapshot.indexes else next(iter(snapshot.indexes)))


def _descriptor_names(snapshot: Snapshot, names: Sequence[str]) -> Sequence[str]:
    for name in names:
        check_choice("features", name, [*_DESCRIPTORS, "all"])
    if "all" not in names:
        return names
    return [
        name
        for name, (kind, _) in _DESCRIPTORS.items()
        if (name in names if name in DEEP_FEATURES else kind in snapshot.indexes)
    ]


def lacks_deep_features(snapshot: Snapshot, settings: TableSettings) -> bool:
    """Tell whether the table needs deep features that the study must first compute and store."""
    if DEEP_FEATURES.keys().isdisjoint(settings.features):
        return False
    return any(lacking_deep(entry, settings.features) for entry in snapshot.sample("photos").entries)


def store_for_table(snapshot: Snapshot, settings: TableSettings, workers: Workers) -> None:
    """Compute and store the deep features that the table needs. The study must be locked."""
    names = _descriptor_names(snapshot, settings.features)
    if lacks_deep_features(snapshot, settings):
        store_deep_features(
            snapshot.folder, snapshot.sample("photos").ids, names, settings.deep_model, workers
        )


def _places(owners: Sequence[str], wanted: Sequence[str]) -> list[list[int]]:
    places: dict[str, list[int]] = {}
    for place, owner in enumerate(owners):
        places.setdefault(owner, []).append(place)
    return [places.get(each, []) for each in wanted]


def _meaning(table: Table, column: str) -> str:
    codes = "; ".join(f"{code} = {label}" for code, label in table.labels.get(column, {}).items())
    return "A column of the subject table" + (f", coded there as {codes}" if codes else "")


def _typed(table: Table, column: str) -> Sequence[object]:
    """Convert a numeric column to numbers. Codes with leading zeros stay text, and each category gets one spelling."""
    cells = table.values(column)
    are_numbers = all(is_number(cell) and not re.match(r"0\d|\d{16}", cell) for cell in cells if cell)
    try:
        if are_numbers and not table.is_labelled(column):
            table.numbers(column)  # This call refuses codes for missing values.
            return pd.to_numeric(cells)
        return [level or None for level in table.levels(column)]
    except InputError as error:
        log.warning("%s The column is written as it is.", error)
        return pd.to_numeric(cells) if are_numbers else cells
