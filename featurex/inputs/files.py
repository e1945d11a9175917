"""The files of a study's sources, each with an id and a name in the study that no other has."""

import hashlib
from collections import Counter
from collections.abc import Collection as Suffixes
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from featurex.inputs.sources import Listing, Listings
from featurex.store.documents import json_digest
from featurex.store.folder import Folder
from featurex.store.index import Entry, entries_on_record
from featurex.store.outputs import folded
from featurex.store.state import Collection, Source


@dataclass(frozen=True)
class InputFile:
    id: str
    file: str  # under its source
    source: str  # its key
    path: Path
    stem: str = ""  # of the files that are made from it
    namesake: str = ""  # the id that it would have, had another source's file not taken it
    kept: Entry | None = None  # its entry, if it stays as it was since something is out of reach
    points: Any = None  # its landmarks or guide points from a file, or the InputError that the file gave
    textures: tuple[tuple[str, int], ...] = ()  # the names and sizes of a scan's texture files
    scale: float | None = None  # the millimetres in a scan's unit, if the user has stated them

    @property
    def digest(self) -> str:
        return self.kept.digest if self.kept else hashlib.sha256(self.path.read_bytes()).hexdigest()


def known_entries(folder: Folder, kind: str) -> list[Entry]:
    index = folder.index(kind)
    return index.entries if index else entries_on_record(folder.path, kind)


def entries_of(source: Source, entries: Sequence[Entry], listings: Listings) -> list[Entry]:
    """An entry with no source belongs to any that lists it, and otherwise to any that is out of reach."""
    own = listings[source.key]
    others = [files for files in listings.values() if files]

    def belongs(entry: Entry) -> bool:
        if entry.source:
            return entry.source == source.key
        return not any(entry.file in files for files in others) if own is None else entry.file in own

    return list(filter(belongs, entries))


def input_files(
    collection: Collection, listings: Listings, suffixes: Suffixes[str], entries: Sequence[Entry]
) -> list[InputFile]:
    """Sorted by id. A file that two sources hold under one name counts once."""
    found: list[InputFile] = []
    for source in collection.sources:
        if (files := listings[source.key]) is None:
            found += [_kept(source, entry) for entry in entries_of(source, entries, listings)]
        else:
            found += _listed(source, files, suffixes)
    # A file keeps its id when another of that name arrives.
    owners = {(entry.id, entry.source) for entry in entries}
    found.sort(key=lambda file: (file.id, file.source) not in owners)
    folders = {source.key: Path(source.path).stem for source in collection.sources}
    by_id: dict[str, InputFile] = {}
    for file in found:
        first = by_id.setdefault(file.id, file)
        if first is file:
            continue
        if first.digest == file.digest:
            by_id[file.id] = file if first.kept else first
        else:
            id = f"{folders[file.source]}/{file.id}"
            id = f"{file.source[:6]}/{file.id}" if id in by_id else id
            by_id[id] = replace(file, id=id, namesake=file.id)
    return _with_stems([by_id[id] for id in sorted(by_id)], entries)


def _kept(source: Source, entry: Entry) -> InputFile:
    path = Path(source.path, entry.file)
    return InputFile(entry.id, entry.file, entry.source, path, namesake=entry.namesake, kept=entry)


def _listed(source: Source, files: Listing, suffixes: Suffixes[str]) -> list[InputFile]:
    endings = tuple(suffixes)
    stems = {name: name.rpartition(".")[0] for name in files if name.lower().endswith(endings)}
    # Files that differ only in their suffix keep it.
    times = Counter(map(str.casefold, stems.values()))
    return [
        InputFile(stem if times[stem.casefold()] == 1 else name, name, source.key, Path(files[name].path))
        for name, stem in stems.items()
    ]


def _with_stems(files: list[InputFile], entries: Sequence[Entry]) -> list[InputFile]:
    """The id, unless a system that ignores letter case would take it for another."""
    earlier = {entry.id: entry.stem for entry in entries}
    stems: dict[str, str] = {}
    taken = set()
    for file in sorted(files, key=lambda file: (not file.kept, file.id not in earlier)):
        stem = earlier.get(file.id, file.id)
        stems[file.id] = f"{file.id}~{json_digest(file.id)[:6]}" if folded(stem) in taken else stem
        taken.add(folded(stems[file.id]))
    return [replace(file, stem=stems[file.id]) for file in files]
