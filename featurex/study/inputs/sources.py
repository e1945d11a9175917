"""Which files a study holds: those of a new folder, and of the folders that it knows."""

import filecmp
import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from featurex.errors import InputError, counted, listing
from featurex.formats.files import find_files, printable
from featurex.formats.suffixes import without_suffix
from featurex.study.folder import Folder
from featurex.study.inputs.index import Index

log = logging.getLogger("featurex")
Given = TypeVar("Given")
# One folder is a copy of another if they have this share of their names in common.
_COPY = 0.8
_ENOUGH_TO_COMPARE = 20


@dataclass(frozen=True)
class Source:
    """An input file. `given` is whatever the user supplied for this file alone."""

    id: str
    path: Path
    file: str
    given: Any = None


def gather(study: Folder, kind: str, new: Path, suffixes: Collection[str]) -> tuple[list[str], list[Source]]:
    """The study's folders of this kind of input with `new` among them, and their files.

    A known folder stays, unless `new` lies around it, is a copy of it, or is where it has moved.
    """
    root = new.resolve()
    if root.is_relative_to(study.path.resolve()):
        raise InputError(f"{new} is inside the study {study.path}. Give -o a folder of its own.")
    folders, found = [root], {source.id: source for source in _sources(new, suffixes)}
    if not found:
        raise InputError(
            f"{new} holds no {kind}. Give a folder with files that end in {', '.join(suffixes)}."
        )
    own = dict(found)
    for known in map(Path, study.state["inputs"].get(kind, {}).get("folders", [])):
        if known == root:
            continue
        if root.is_relative_to(known):
            raise InputError(
                f"{new} is inside the study's folder {known}. Give that folder to take in its new {kind}, or "
                "give -o another study."
            )
        if not (known.is_dir() or known.is_relative_to(root) or _has_moved(study, kind, own)):
            raise InputError(
                f"The study's {kind} are no longer in {known}, and {new} holds none of them. Give their new "
                "folder first or, to drop them, put an empty folder in the old place."
            )
        sources = _sources(known, suffixes) if known.is_dir() and not known.is_relative_to(root) else []
        if not sources or _is_copy(sources, own):
            log.warning("%s takes the place of %s in this study.", new, known)
            continue
        if other := next((s for s in sources if s.id in found and not _same(s, found[s.id])), None):
            raise InputError(
                f"{found[other.id].path} and the study's {other.path} are different {kind} of the same name. "
                "Give a folder that holds both, or give -o another study."
            )
        folders.append(known)
        found = {source.id: source for source in sources} | found
    return sorted(map(str, folders)), [found[id] for id in sorted(found)]


def named_like(sources: Sequence[Source], named: Mapping[str, Given]) -> dict[str, Given]:
    """By id, what is named like each source: by its id, or by its file's name alone where no other shares it."""
    plain = {source.id: without_suffix(source.id) for source in sources}
    times = Counter(name.rpartition("/")[2] for name in set(plain.values()))
    found = {}
    for id, name in plain.items():
        stem = name.rpartition("/")[2]
        if names := [each for each in (id, name, stem if times[stem] == 1 else id) if each in named]:
            found[id] = named[names[0]]
    return found


def warn_of_changes(kind: str, folders: Sequence[str], index: Index, suffixes: Collection[str]) -> None:
    """Of files that came, went or changed since they were taken in.

    Folders that are not here tell nothing.
    """
    if not all(Path(folder).is_dir() for folder in folders):
        return
    now = {s.file: _size_and_time(s.path) for folder in folders for s in _sources(Path(folder), suffixes)}
    then = {entry.file: tuple(entry.seen[:2]) for entry in index.entries}
    if changed := sorted(file for file in now.keys() | then.keys() if now.get(file) != then.get(file)):
        log.warning(
            "%s came, went or changed since the %s were taken in (%s). To use them, run that command again.",
            counted(len(changed), "file"),
            kind,
            listing(changed, 4),
        )


def _size_and_time(path: Path) -> tuple[int, ...]:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else ()


def _sources(folder: Path, suffixes: Collection[str]) -> list[Source]:
    start, root = len(folder.parts), folder.resolve()
    files = ["/".join(path.parts[start:]) for path in find_files(folder, suffixes)]
    stems = [file.rpartition(".")[0] for file in files]
    # Files that differ only in their suffix keep it.
    times = Counter(map(str.casefold, stems))
    return [
        Source(printable(stem if times[stem.casefold()] == 1 else file), root / file, printable(file))
        for stem, file in zip(stems, files, strict=True)
    ]


def _same(one: Source, other: Source) -> bool:
    return filecmp.cmp(one.path, other.path, shallow=False)


def _is_copy(old: Sequence[Source], new: Mapping[str, Source]) -> bool:
    """A few files may since have been added, removed or edited."""
    shared = [source for source in old if source.id in new]
    some = shared[:_ENOUGH_TO_COMPARE]
    return len(shared) >= _COPY * max(len(old), len(new)) and 2 * sum(
        _same(s, new[s.id]) for s in some
    ) > len(some)


def _has_moved(study: Folder, kind: str, new: Mapping[str, Source]) -> bool:
    """Whether any of these files is one of the study's, by its name or its content."""
    if (index := Index.load(study.path, kind)) is None or any(entry.id in new for entry in index.entries):
        return True
    digests = {(entry.seen[0], entry.digest) for entry in index.entries if entry.seen}
    sizes = {size for size, _ in digests}
    alike = (source.path for source in new.values() if sizes.intersection(_size_and_time(source.path)[:1]))
    return any(
        (path.stat().st_size, hashlib.sha256(path.read_bytes()).hexdigest()) in digests for path in alike
    )
