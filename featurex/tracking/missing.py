"""The records whose files are gone. They leave the analyses, and stay in the study until the user deletes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.formats.files import write_atomic
from featurex.store.folder import Folder, remove_files
from featurex.store.index import DELETED, REPLACED, Entry, Index, Stacks, compacted
from featurex.store.records import read_record, record_name, record_names, write_record


def last_known(folder: Folder, kind: str) -> Index:
    """Return a kind's index or, if that is lost, one without arrays that lists what its records say."""
    if index := folder.index(kind):
        return index
    found = [
        entry for name in record_names(folder.path, kind) if (entry := read_record(folder / name, ())[0])
    ]
    return Index([e for e in found if not e.gone], {}, missing=[e for e in found if e.gone])


def set_aside(study: Path, entry: Entry, arrays: Mapping[str, np.ndarray]) -> None:
    """Rename a record and its pictures, because a file with other content now has their name."""
    stem = f"{entry.stem}~{entry.short_digest[:8]}"
    moved = {name: f"{stem}.".join(name.rsplit(f"{entry.stem}.", 1)) for name in entry.outputs}
    for name in filter(lambda name: (study / name).is_file(), entry.outputs[:-1]):
        write_atomic(study / moved[name], (study / name).read_bytes())
    write_record(study, replace(entry, outputs=list(moved.values()), gone=REPLACED), arrays)
    # The record goes first, so that it never vouches for another's pictures.
    remove_files(study, reversed(entry.outputs), prune=False)


def with_missing(folder: Folder, kind: str, before: Index, index: Index, basis: str) -> Index:
    """Return a new index with every record that none of its entries holds listed as missing.

    `basis` stands for the settings under which the records of `before` were made. The only records that go
    are those whose content has another record, as after a renaming.
    """
    by_digest: dict[str, list[Entry]] = {}
    for entry in index.entries:
        for digest in entry.digests:
            by_digest.setdefault(digest, []).append(entry)

    def has_successor(old: Entry) -> bool:
        return any(new.stands_for(old) for digest in old.digests for new in by_digest.get(digest, ()))

    # Imported specimens have no record of their own until they need one.
    for row, entry in enumerate(before.made):
        if not entry.outputs and not has_successor(entry):
            outputs = [record_name(kind, entry.short_digest)]
            write_record(
                folder.path, replace(entry, outputs=outputs), {"landmarks": before.arrays["landmarks"][row]}
            )

    holders = {entry.id: entry for entry in index.entries if entry.digests}
    held, missing = {entry.record for entry in index.entries}, []
    sources = [source.key for source in folder.state.inputs[kind].sources]
    for name in record_names(folder.path, kind):
        saved = None if name in held else read_record(folder / name, ())[0]
        # Where letter case is ignored, a folder keeps the spelling that it was first given.
        if name in held or (saved and saved.record in held):
            continue
        if saved is None or not saved.digests or has_successor(saved):
            remove_files(folder.path, saved.outputs if saved else [name])
            continue
        # A folder that has moved is the newest source.
        entry = replace(saved, source=saved.source if saved.source in sources else sources[-1])
        entry = replace(entry, gone=entry.gone or DELETED, basis=entry.basis or basis)
        if holder := holders.get(entry.id):
            # A new file may be a retake. A face that had another name, or is another site's, is somebody else.
            is_other = before.is_renamed(holder) or holder.source != entry.source
            entry = replace(entry, gone=REPLACED, id="" if is_other else entry.id)
        if entry != saved:
            write_record(folder.path, entry, read_record(folder / name)[1])
        missing.append(entry)
    return index if missing == index.missing else replace(index, missing=missing)


def delete_records(folder: Folder, index: Index, is_deleted: Callable[[Entry], bool]) -> Index:
    """Delete some inputs' records and pictures, and return the index without them.

    Only `forget` and an erasure may call this function.
    """
    if not (deleted := list(filter(is_deleted, index.everything))):
        return index
    remove_files(folder.path, (name for entry in deleted for name in entry.outputs))
    kept = [not is_deleted(entry) for entry in index.made]
    return replace(
        index,
        entries=[entry for entry in index.entries if not is_deleted(entry)],
        arrays={name: compacted(stack, kept) for name, stack in index.arrays.items()},
        missing=[entry for entry in index.missing if not is_deleted(entry)],
    )


def can_be_restored(folder: Folder, index: Index, entry: Entry, basis: str) -> bool:
    """Tell whether a missing input's record was made with the settings and the points that the others have now."""
    points = read_record(folder / entry.record, ["landmarks"])[1].get("landmarks")
    return entry.basis == basis and (points is None or points.shape == index.arrays["landmarks"].shape[1:])


def restore_records(folder: Folder, index: Index, entries: Sequence[Entry]) -> Index:
    """Return the index with these missing inputs in use again, without their files."""
    by_id = {entry.id: entry for entry in index.entries}
    ids = sorted({*by_id, *(entry.id for entry in entries)})
    stacks = Stacks(ids)
    stacks.copy_from(index, by_id)
    for entry in entries:
        arrays = read_record(folder / entry.record)[1]
        by_id[entry.id] = write_record(folder.path, replace(entry, gone="", basis=""), arrays)
        stacks.put(entry.id, {name: arrays[name] for name in index.arrays if name in arrays})
    arrays = stacks.of([not by_id[id].failure for id in ids], index.arrays)
    restored = {entry.record for entry in entries}
    missing = [entry for entry in index.missing if entry.record not in restored]
    return Index([by_id[id] for id in ids], arrays, index.common, missing)
