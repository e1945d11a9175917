"""The exports that lie inside a study, and whose faces each holds, so that an erasure reaches them."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from featurex.errors import counted, listing
from featurex.inputs.snapshot import Snapshot
from featurex.store.documents import checksum, json_digest, read_json, write_json
from featurex.store.folder import remove_files
from featurex.store.outputs import delivering, is_within
from featurex.store.results import Member
from featurex.workspace.table_rows import drop_rows, has_naming_column

log = logging.getLogger("featurex")
_RECORDS = "arrays/outputs"


@dataclass
class _Output:
    members: list[Member]
    checksums: dict[str, int | None]  # by path in the study
    holders: dict[str, list[str]]  # by path, the ids behind each file that does not hold all the members


@contextmanager
def delivering_faces(
    snapshot: Snapshot,
    path: Path,
    ids: Collection[str] | None = None,
    holders: Mapping[str, list[str]] | None = None,
    leftovers: str | None = None,
) -> Iterator[Path]:
    """Deliver an output as `delivering` does, and note whose faces it holds if it lies in the study.

    The output is made from the inputs with these `ids`, or from all. `holders` gives the ids in each file that
    holds fewer faces, by the file's name without its suffix.
    """
    study, path = snapshot.folder.path.resolve(), path.resolve()
    with delivering(path, leftovers) as scratch:
        yield scratch
        written, target = (scratch, path) if scratch.is_dir() else (scratch.parent, path.parent)
        if not is_within(path, study):
            return
        output = _Output(_members(snapshot, None if ids is None else set(ids)), {}, {})
        for file in filter(Path.is_file, written.rglob("*")):
            name = file.relative_to(written)
            place = Path(*(target / name).parts[len(study.parts) :]).as_posix()
            output.checksums[place] = checksum(file)
            if holders and (own := holders.get(name.with_suffix("").as_posix())) is not None:
                output.holders[place] = own
        # The name follows the content, so the record of the previous export stays until its files are replaced.
        write_json(study / _RECORDS / f"{json_digest(output.checksums)}.json", output, indent=None)


def _members(snapshot: Snapshot, ids: set[str] | None) -> list[Member]:
    return [
        Member(kind, entry.id, row["subject"], entry.digests, "")
        for kind, entry, row in snapshot.inputs
        if not entry.gone and (ids is None or entry.id in ids)
    ]


def untouched_outputs(study: Path) -> set[Path]:
    """Return the exported files in the study that are unchanged, so that their faces are known."""
    records = (study / _RECORDS).glob("*.json")
    outputs: list[_Output | None] = [read_json(record, _Output, derived=True) for record in records]
    return {
        study / name
        for output in filter(None, outputs)
        for name, written in output.checksums.items()
        if checksum(study / name) == written
    }


def erase_from_outputs(study: Path, digests: frozenset[str]) -> list[str]:
    """Remove erased subjects from the exports in a study, and return the files that another program has open.

    A file that the user has changed is left alone.
    """
    removed: list[str] = []
    in_use: list[str] = []
    for record in sorted((study / _RECORDS).glob("*.json")):
        if (output := read_json(record, _Output, derived=True)) is None:
            record.unlink()
            continue
        try:
            removed += _erase_from(study, output, digests)
        except PermissionError as error:
            in_use.append(Path(error.filename or record).name)
        write_json(record, output, indent=None)
    if removed:
        log.warning(
            "Removed %s in the study that held an erased subject: %s. Export again the files that you need.",
            counted(len(removed), "exported file"),
            listing(sorted(removed)),
        )
    return in_use


def _erase_from(study: Path, output: _Output, digests: frozenset[str]) -> list[str]:
    """Drop the erased subjects' rows from CSV tables, and delete every other file that holds them."""
    erased = [each for each in output.members if not digests.isdisjoint(each.digests)]
    if not erased:
        return []
    ids, subjects, removed = {each.id for each in erased}, {each.subject for each in erased}, []
    for name, written in list(output.checksums.items()):
        if ids.isdisjoint(output.holders.get(name, ids)):
            continue
        is_untouched = checksum(path := study / name) == written
        if is_untouched and has_naming_column(path):
            drop_rows(path, (), subjects, (ids | subjects).__contains__)
            output.checksums[name] = checksum(path)
            continue
        if is_untouched:
            remove_files(study, [name])
            removed.append(name)
        del output.checksums[name]
        output.holders.pop(name, None)
    output.members = [each for each in output.members if each not in erased]
    return removed
