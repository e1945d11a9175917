"""The batches that subjects come in: their folders, their blocks of raters, and scans with or without a texture."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from featurex.formats.tables import fold
from featurex.inputs.places import folder_paths
from featurex.inputs.snapshot import Snapshot

FOLDER, RATING_BLOCK, TEXTURE = "folder", "rating_block", "texture"
# The name under which a result notes that it read the batches.
BATCHES = f"{FOLDER} or {RATING_BLOCK}"
_BLOCK_COLUMN = re.compile(r"(.+\.)?rating block( .+)?")


def is_rating_block(column: str) -> bool:
    """Tell whether a column is `rating_block`, with or without a table's name before it or a suffix after it."""
    return bool(_BLOCK_COLUMN.fullmatch(fold(column)))


def batches_of(
    snapshot: Snapshot, kinds: Iterable[str], subjects: Sequence[str]
) -> list[tuple[str, np.ndarray]]:
    """Return each way in which the subjects are split, as its name and a number for each subject.

    The numbers do not depend on the folders' names, so a folder can be moved or renamed.
    """
    kinds = sorted(set(kinds) & set(snapshot.indexes))
    splits = [(FOLDER, each) for kind in kinds for each in _folders(snapshot, kind, subjects)]
    if "scans" in kinds:
        textured = {entry.id for entry in snapshot.indexes["scans"].made if entry.facts["textured"]}
        owners = {member.subject for member in snapshot.members.get("scans", ()) if member.id in textured}
        splits.append((TEXTURE, _numbered(subject in owners for subject in subjects)))
    if table := snapshot.joined.table:
        rows = snapshot.joined.rows
        for cells in map(table.values, filter(is_rating_block, table.columns)):
            splits.append(
                (RATING_BLOCK, _numbered(fold(cells[rows[s]]) if s in rows else "" for s in subjects))
            )
    distinct = dict.fromkeys((name, labels) for name, labels in splits if any(labels))
    return [(name, np.array(labels)) for name, labels in distinct]


def _folders(snapshot: Snapshot, kind: str, subjects: Sequence[str]) -> list[tuple[int, ...]]:
    """Split the subjects at each depth of their folders, since a site's folder may hold one for each subject."""
    paths = folder_paths(snapshot.indexes[kind].made, snapshot.folder.state.inputs[kind])
    own: dict[str, set[tuple[str, ...]]] = {subject: set() for subject in subjects}
    for member in snapshot.members.get(kind, ()):
        if member.subject in own and member.id in paths:
            own[member.subject].add(paths[member.id])
    if len(distinct := set().union(*own.values())) < 2:
        return []
    depths = [d for d in range(1, max(map(len, distinct)) + 1) if len({path[:d] for path in distinct}) > 1]
    return [_numbered(frozenset(path[:d] for path in own[subject]) for subject in subjects) for d in depths]


def _numbered(labels: Iterable[Hashable]) -> tuple[int, ...]:
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(label, len(numbers)) for label in labels)
