"""The files of a study's sources, each with an id and a name in the study that no other has."""

from collections import Counter
from collections.abc import Collection as Suffixes
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from featurex.formats.files import folded
from featurex.inputs.points import point_files, points_by_id
from featurex.inputs.recipe import InputFile
from featurex.inputs.sources import Listing, Listings
from featurex.store.documents import json_digest
from featurex.store.index import DELETED, Entry, Index
from featurex.store.records import file_stats
from featurex.store.state import Collection, Source


def input_files(
    collection: Collection, listings: Listings, suffixes: Suffixes[str], known: Index
) -> list[InputFile]:
    """Return the sources' files, sorted by id. A file that two sources hold under one name counts once."""
    found: list[InputFile] = []
    for source in collection.sources:
        if (files := listings[source.key]) is None:
            found += [_kept(source, entry) for entry in known.entries if entry.source == source.key]
        else:
            found += _listed(source, files, suffixes)
    # A file keeps its id when another of that name arrives.
    owners = {(entry.id, entry.source) for entry in known.entries}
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
    return _with_stems([by_id[id] for id in sorted(by_id)], _by_id(known))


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


def _with_stems(files: list[InputFile], entries: Mapping[str, Entry]) -> list[InputFile]:
    """Name each file's record by its id, unless a system that ignores letter case would take it for another."""
    earlier = {entry.id: entry.stem for entry in entries.values() if entry.outputs}
    stems: dict[str, str] = {}
    taken = set()
    for file in sorted(files, key=lambda file: (not file.kept, file.id not in earlier)):
        stem = earlier.get(file.id, file.id)
        stems[file.id] = f"{file.id}~{json_digest(file.id)[:6]}" if folded(stem) in taken else stem
        taken.add(folded(stems[file.id]))
    return [replace(file, stem=stems[file.id]) for file in files]


def _by_id(known: Index) -> dict[str, Entry]:
    """Return the entries whose records a file of the same id may take up again."""
    return {entry.id: entry for entry in (*known.entries, *(e for e in known.missing if e.gone == DELETED))}


def with_points(
    files: Sequence[InputFile], collection: Collection, known: Index, noun: str
) -> list[InputFile]:
    """Give each file the landmarks of its source. While these cannot be read, the file keeps its record."""
    entries, by_id = _by_id(known), {file.id: file for file in files}
    for path, listing in point_files(collection).items():
        keys = {source.key for source in collection.sources if path in collection.points_for(source)}
        own = [file for file in files if file.source in keys and not file.kept]
        if listing is None:
            unchanged = (file for file in own if file.id in entries and _is_unchanged(file, entries[file.id]))
            by_id |= {file.id: replace(file, kept=entries[file.id]) for file in unchanged}
        elif own:
            by_id |= {
                id: replace(by_id[id], points=each) for id, each in points_by_id(path, own, noun).items()
            }
    return list(by_id.values())


def _is_unchanged(file: InputFile, entry: Entry) -> bool:
    return entry.stats[:3] == file_stats([file.path]) or entry.digest == file.digest
