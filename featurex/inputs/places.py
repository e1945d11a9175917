"""The folders that hold a study's inputs."""

from collections.abc import Iterable
from pathlib import PurePath

from featurex.store.index import Entry
from featurex.store.state import Collection


def folder_paths(entries: Iterable[Entry], collection: Collection) -> dict[str, tuple[str, ...]]:
    """Return the parts of the path of each input's folder, by the input's id."""
    sources = {source.key: PurePath(source.path) for source in collection.sources}
    folders = {}
    for entry in entries:
        source = sources[entry.source]
        folders[entry.id] = (source if source.name == entry.file else source / entry.file).parent.parts
    return folders


def folder_names(entries: Iterable[Entry], collection: Collection) -> dict[str, str]:
    """Return the name of each input's folder by id, with as many parent folders as are needed to tell them apart."""
    folders = folder_paths(entries, collection)
    distinct, depth = set(folders.values()), 1
    while len({parts[-depth:] for parts in distinct}) < len(distinct):
        depth += 1
    return {id: "/".join(parts[-depth:]) for id, parts in folders.items()}
