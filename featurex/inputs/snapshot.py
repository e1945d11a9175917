"""A study's inputs, their subjects and their rosters, at one moment."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featurex import __version__
from featurex.errors import InputError, check_choice
from featurex.formats.files import spellings
from featurex.inputs.registry import KINDS
from featurex.inputs.roster import Roster, Row, is_usable, missing_row
from featurex.inputs.sample import Sample
from featurex.inputs.subjects.joining import Joined
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.matching import loose
from featurex.store.documents import json_digest, read_json
from featurex.store.folder import Folder
from featurex.store.index import DELETED, REPLACED, Entry, Index
from featurex.store.results import Member

ROSTERS = "arrays/rosters.json"


@dataclass
class SavedRosters:
    """A cache of the rosters, which take a second to make for a large study and seldom change."""

    digest: str
    rows: dict[str, list[Row]]


class Input(NamedTuple):
    """One input of a study, which may be missing."""

    kind: str
    entry: Entry
    row: Row

    @property
    def subject(self) -> str:
        return self.row["subject"]


@dataclass(frozen=True)
class Snapshot:
    folder: Folder
    subjects: Subjects
    indexes: dict[str, Index]  # by kind, as are the rosters
    rosters: dict[str, Roster]
    joined: Joined
    digest: str  # a checksum that changes with the rosters

    @classmethod
    def of(cls, folder: Folder, subjects: Subjects) -> "Snapshot":
        """Take a snapshot of the study with these subject tables, without writing anything."""
        indexes = {kind: _index(folder, kind) for kind in KINDS if kind in folder.state.inputs}
        owners = {kind: subjects.of([entry.id for entry in index.entries]) for kind, index in indexes.items()}
        everybody = {subject for each in owners.values() for subject in each}
        subjects = subjects.without_erased(folder.decisions, everybody)
        joined = subjects.join(everybody)
        entries = [
            [(e.id, e.file, e.key, e.failure, e.namesake, e.gone) for e in i.everything]
            for i in indexes.values()
        ]
        # Completing a record changes what its checks find, though its file is the same.
        derived = [[entry.facts.get("derived") for entry in index.entries] for index in indexes.values()]
        inputs = json_digest(__version__, list(indexes), entries, derived, owners, list(joined.rows))

        saved = read_json(folder / ROSTERS, SavedRosters, derived=True)
        if saved and saved.digest == json_digest(inputs, asdict(folder.decisions)):
            rosters = {kind: Roster(KINDS[kind], rows) for kind, rows in saved.rows.items()}
        else:
            collections = folder.state.inputs
            rosters = {
                kind: Roster.assess(
                    KINDS[kind], index, collections[kind], owners[kind], joined.rows, folder.decisions
                )
                for kind, index in indexes.items()
            }
        if (final := {row["subject"] for each in rosters.values() for row in each.rows}) != everybody:
            joined = subjects.join(final)
        return cls(folder, subjects, indexes, rosters, joined, json_digest(inputs, asdict(folder.decisions)))

    def sample(self, kind: str, parts: Sequence[str] | None = None) -> Sample:
        """Return the inputs of a kind that an analysis of these parts can use. None means the whole face."""
        study = self.folder.path
        if kind not in self.indexes:
            raise InputError(
                f"{study} holds no {kind}. Add them first; `featurex --help` lists the commands."
            )
        index, used = self.indexes[kind], [row for row in self.rosters[kind].rows if is_usable(row, parts)]
        if not used:
            raise InputError(f"No {KINDS[kind].noun} in {study} can be used. {kind}.csv gives the reasons.")
        places = {entry.id: place for place, entry in enumerate(index.made)}
        ids, subjects = ([row[name] for row in used] for name in ("id", "subject"))
        rows = np.array([places[id] for id in ids])
        return Sample(study, kind, self.folder.state.inputs[kind], index, rows, ids, subjects)

    @property
    def shape_kinds(self) -> list[str]:
        """The study's kinds of input that have landmarks."""
        return [kind for kind, index in self.indexes.items() if "landmarks" in index.arrays]

    def shape_kind(self, source: str | None) -> str:
        """Return the kind of input that an analysis of shape uses."""
        study, kinds = self.folder.path, self.shape_kinds
        if not kinds:
            raise InputError(
                f"{study} holds no landmarks. Run `featurex extract` or `featurex import` first."
            )
        if source is None and len(kinds) > 1:
            raise InputError(f"{study} holds {' and '.join(kinds)}. Say which to use with `source`.")
        check_choice("source", source or kinds[0], kinds)
        return source or kinds[0]

    @cached_property
    def members(self) -> dict[str, list[Member]]:
        """The inputs that some analysis can use, by kind. Accepting a hidden part changes an input's outcome."""
        return {
            kind: [
                Member(kind, entry.id, row["subject"], entry.digests, entry.outcome + row.get("hidden", ""))
                for entry, row in zip(index.entries, self.rosters[kind].rows, strict=True)
                if is_usable(row, ())
            ]
            for kind, index in self.indexes.items()
        }

    @cached_property
    def ids(self) -> set[str]:
        """The names of every input and every subject, whether used or not."""
        names = (name for each in self.inputs for name in (each.entry.name, each.subject))
        return {*names, *self.joined.without_file}

    @cached_property
    def inputs(self) -> list[Input]:
        found = []
        for kind, index in self.indexes.items():
            owners = self.subjects.of_all(index)[len(index.entries) :] if index.missing else []
            missing = [
                missing_row(e, owner or e.name) for e, owner in zip(index.missing, owners, strict=True)
            ]
            rows = [*self.rosters[kind].rows, *missing]
            found += [Input(kind, entry, row) for entry, row in zip(index.everything, rows, strict=True)]
        return found

    def missing_rows(self, kind: str) -> list[Row]:
        """Return the rows of the inputs whose files were deleted, and whose ids no other file has."""
        ids = {entry.id for entry in self.indexes[kind].entries}
        return [
            e.row for e in self.inputs if (e.kind, e.entry.gone) == (kind, DELETED) and e.entry.id not in ids
        ]

    def named(self, name: str, kind: str | None = None) -> list[Input]:
        """Return the inputs that have this id or file. An input that was replaced is found by its record's name."""
        found = next(filter(None, map(self._by_name.get, spellings(name))), [])
        return [each for each in found if kind in (None, each.kind)]

    @cached_property
    def _by_name(self) -> dict[str, list[Input]]:
        found: dict[str, list[Input]] = {}
        for each in self.inputs:
            for name in (
                {each.entry.name} if each.entry.gone == REPLACED else {each.entry.id, each.entry.file}
            ):
                found.setdefault(name, []).append(each)
        return found

    def of_subject(self, subject: str) -> list[Input]:
        return self._by_subject.get(subject, [])

    @cached_property
    def _by_subject(self) -> dict[str, list[Input]]:
        found: dict[str, list[Input]] = {}
        for each in self.inputs:
            found.setdefault(each.subject, []).append(each)
        return found

    def subject_called(self, name: str, former: Sequence[str] = ()) -> str:
        """Return the study's spelling of a subject, who may have a row and no file, or be among the `former`."""
        known = {*self._by_subject, *self.joined.without_file, *former}
        # macOS encodes accents differently from a keyboard, and Excel drops leading zeros.
        found = [name] if name in known else [each for each in known if loose(each) == loose(name)]
        if len(found) != 1:
            example = f" Give ids such as {self.inputs[0].entry.name!r}, or subjects." if self.inputs else ""
            raise InputError(f"{self.folder.path} has no input or subject {name!r}.{example}")
        return found[0]

    @cached_property
    def input_digests(self) -> dict[str, str]:
        """A checksum for each kind, which changes with anything that an analysis could read from those inputs."""
        digests = {}
        for kind, members in self.members.items():
            digests[kind] = json_digest([(each.id, each.subject, each.outcome) for each in members])
            if template := self.folder.state.inputs[kind].template:
                digests[kind] = json_digest(digests[kind], asdict(template))
        return digests


def _index(folder: Folder, kind: str) -> Index:
    if (index := folder.index(kind)) is None:
        raise InputError(f"The {kind} in {folder.path} were not finished. Run `featurex update`.")
    return index
