"""The quality checks of one edited photo or scan, in a time that does not grow with the study."""

from dataclasses import replace

import numpy as np

from featurex.inputs.recipe import Record
from featurex.inputs.roster import Roster, Row
from featurex.inputs.snapshot import Snapshot
from featurex.store.decisions import Decisions
from featurex.store.index import Entry, Index

# About this many other photos represent the sample when a shape is checked for being unusual.
_PEERS = 100


class Checker:
    def __init__(self, snapshot: Snapshot, kind: str) -> None:
        self._index, self._roster = snapshot.indexes[kind], snapshot.rosters[kind]
        self._collection, self._listed = snapshot.folder.state.inputs[kind], snapshot.joined.rows
        self.rows = {row["id"]: row for row in self._roster.rows}
        self._places = {entry.id: place for place, entry in enumerate(self._index.made)}
        self._peers = list(self._places)[:: 1 + len(self._places) // _PEERS]
        self._copies: dict[str, list[str]] = {}
        for id in self._places:
            self._copies.setdefault(self._original(id), []).append(id)

    def row(self, entry: Entry, record: Record, failure: str, decisions: Decisions) -> Row:
        """Return the input's roster row, computed in a small study of the input, its copies and its peers."""
        others = {*self._peers, *self._copies.get(self._original(entry.id), ())} - {entry.id}
        places = sorted(self._places[id] for id in others)
        entries = [self._index.made[place] for place in places]
        entries.append(replace(entry, facts=record.facts, failure=failure))
        arrays = {name: stack[places] for name, stack in self._index.arrays.items()}
        if not failure:
            arrays = {name: np.array([*stack, record.arrays[name]]) for name, stack in arrays.items()}
        owners = [self.rows[each.id]["subject"] for each in entries]
        small = Index(entries, arrays)
        return Roster.assess(
            self._roster.kind, small, self._collection, owners, self._listed, decisions
        ).rows[-1]

    def _original(self, id: str) -> str:
        return self.rows[id]["copy_of"] or id
