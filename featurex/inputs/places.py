"""Where a study's inputs lie."""

from collections.abc import Iterable
from pathlib import PurePath

from featurex.store.index import Entry
from featurex.store.state import Collection


def folder_names(entries: Iterable[Entry], collection: Collection) -> dict[str, str]:
    """By id, the name of each input's folder, with as many folders around it as tell them all apart."""
    sources = {source.key: PurePath(source.path) for source in collection.sources}
    folders = {}
    for entry in entries:
        source = sources[entry.source]
        folders[entry.id] = (source if source.name == entry.file else source / entry.file).parent.parts
    distinct, depth = set(folders.values()), 1
    while len({parts[-depth:] for parts in distinct}) < len(distinct):
        depth += 1
    return {id: "/".join(parts[-depth:]) for id, parts in folders.items()}
