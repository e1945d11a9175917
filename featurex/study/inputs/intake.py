"""Turning each input file into a record: in parallel, only where something changed, and resumably."""

import hashlib
import logging
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.files import (
    STUDY_FILE,
    read_bytes,
    remove_partial_files,
    write_arrays,
    write_atomic,
)
from featurex.parallel import Workers, steady_opencv
from featurex.study.folder import Folder, checksums, stamp
from featurex.study.inputs.index import DAMAGE, Entry, Index, Stacks, pack, read_arrays, record_name, unpack
from featurex.study.inputs.sources import Source

log = logging.getLogger("featurex")
MAX_INPUT_MEGABYTES = 500


@dataclass(frozen=True)
class Made:
    """What a recipe makes of a file: arrays for its record, JSON facts, and files by their path in the study."""

    arrays: Mapping[str, np.ndarray]
    facts: dict[str, Any]
    files: Mapping[str, bytes] = field(default_factory=dict)


class Recipe(Protocol):
    kind: ClassVar[str]
    indexed: ClassVar[tuple[str, ...]]  # the arrays that are also stacked in the index
    # Fewer files than this do not repay starting processes.
    least_parallel: ClassVar[int]

    def settings(self, source: Source, digest: str) -> Any:
        """As JSON, everything but the file's content that its record depends on."""
        ...

    def make(self, source: Source, data: bytes, digest: str, old: Mapping[str, np.ndarray]) -> Made:
        """`old` is the record of the same content under other settings, if any. InputError fails the file."""
        ...


def take_in(
    folder: Folder, recipe: Recipe, sources: Sequence[Source], workers: Workers, label: str
) -> tuple[Index, int]:
    """Bring a kind's records and index up to date. Also gives the number of files that were processed."""
    old = Index.load(folder.path, recipe.kind)
    known = {entry.id: entry for entry in old.entries} if old else {}
    pending = [
        source for source in sources if not _is_current(folder.path, recipe, source, known.get(source.id))
    ]
    if old and not pending and len(sources) == len(known):
        return old, 0

    stacks, waiting = Stacks([source.id for source in sources]), {source.id for source in pending}
    for row, entry in enumerate(old.made if old else ()):
        if old and entry.id not in waiting:
            stacks.put(entry.id, {name: stack[row] for name, stack in old.arrays.items()})
    # Until the new index is saved, analyses must not trust the records.
    Index.path(folder.path, recipe.kind).unlink(missing_ok=True)
    if old is None:
        remove_partial_files(folder.path)
    del old
    _remove_others(folder, recipe.kind, {source.id for source in sources})
    tasks = [(folder.path.resolve(), recipe, source) for source in pending]
    processed = 0
    for entry, indexed, fresh in workers.map(_process, tasks, label, recipe.least_parallel, _crashed):
        known[entry.id] = entry
        stacks.put(entry.id, indexed)
        processed += fresh
    entries = [known[source.id] for source in sources]
    index = Index(entries, stacks.of([not entry.failure for entry in entries], recipe.indexed))
    index.save(folder.path, recipe.kind)
    if not index.made:
        reasons = listing((f"{entry.file}: {entry.failure}" for entry in entries), 3)
        log.warning("None of %s could be used. %s", counted(len(entries), "file"), reasons)
    return index, processed


def _is_current(study: Path, recipe: Recipe, source: Source, entry: Entry | None) -> bool:
    return (
        entry is not None
        and bool(entry.digest)
        and entry.file == source.file
        and entry.seen == _seen([source.path, *(f"{study}/{name}" for name in entry.outputs)])
        and entry.key == stamp(entry.digest, recipe.settings(source, entry.digest))
    )


def _seen(paths: Sequence[Path | str]) -> list[int]:
    try:
        stats = list(map(os.stat, paths))
    except OSError:
        return []
    return [number for stat in stats for number in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)]


def _remove_others(folder: Folder, kind: str, ids: set[str]) -> None:
    """Remove all that was made from files that have left the study."""
    records = folder / f"arrays/{kind}"
    for path in list(records.rglob("*.npz")):
        if (id := path.relative_to(records).as_posix().removesuffix(".npz")) not in ids:
            entry = _read_record(path)[0]
            folder.remove([*(entry.outputs if entry else []), record_name(kind, id)])


def _read_record(path: Path) -> tuple[Entry | None, dict[str, np.ndarray]]:
    try:
        arrays = read_arrays(path)
        return Entry(**unpack(arrays.pop("entry"))), arrays
    except DAMAGE:
        return None, {}


def _process(task: tuple[Path, Recipe, Source]) -> tuple[Entry, dict[str, np.ndarray], bool]:
    study, recipe, source = task
    if not (study / STUDY_FILE).exists():
        raise InputError(
            f"A worker cannot see {study}. Put the study and its inputs on a drive that all workers share."
        )
    record = record_name(recipe.kind, source.id)
    # Taken before reading, so that an edit made meanwhile shows next time.
    seen = _seen([source.path])
    data, failure = _read(source.path)
    digest = "" if failure else hashlib.sha256(data).hexdigest()
    key = stamp(digest, recipe.settings(source, digest))
    entry, arrays = _read_record(study / record)
    fresh = not (
        entry and digest and entry.key == key and entry.checksums == checksums(study, entry.outputs[:-1])
    )
    if fresh or entry is None:
        old = arrays if entry and entry.digest == digest else {}
        made, failure = (Made({}, {}), failure) if failure else _attempt(recipe, source, data, digest, old)
        if entry:
            # The record goes first, so that it never vouches for a mix of old and new files.
            Folder(study).remove([record, *(set(entry.outputs) - set(made.files))], prune=False)
        sums, arrays = list(map(zlib.crc32, made.files.values())), dict(made.arrays)
        entry = Entry(source.id, source.file, digest, key, failure, made.facts, [*made.files, record], sums)
        for name, content in made.files.items():
            write_atomic(study / name, content)
        write_arrays(study / record, {**arrays, "entry": pack(vars(entry))})
    entry = replace(entry, file=source.file, seen=seen + _seen([study / name for name in entry.outputs]))
    return entry, {name: arrays[name] for name in recipe.indexed if not entry.failure}, fresh


def _crashed(task: tuple[Path, Recipe, Source]) -> tuple[Entry, dict[str, np.ndarray], bool]:
    """With no digest, the file is tried again next time."""
    failure = "The process that read it crashed, or ran out of memory."
    return Entry(task[2].id, task[2].file, failure=failure), {}, True


def _read(path: Path) -> tuple[bytes, str]:
    try:
        return read_bytes(path, MAX_INPUT_MEGABYTES), ""
    except InputError as error:
        return b"", str(error).replace(str(path), "The file")


def _attempt(
    recipe: Recipe, source: Source, data: bytes, digest: str, old: Mapping[str, np.ndarray]
) -> tuple[Made, str]:
    steady_opencv()
    try:
        return recipe.make(source, data, digest, old), ""
    except InputError as error:
        return Made({}, {}), str(error)
    except (OSError, MemoryError):
        raise  # The machine's fault, which must not be remembered as the file's.
    except Exception as error:
        return Made({}, {}), f"It could not be processed ({type(error).__name__}: {error})."
