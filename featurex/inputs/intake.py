"""Turning each input file into a record: in parallel, only where something changed, and resumably."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import STUDY_FILE, encode_arrays, read_bytes, write_atomic
from featurex.inputs.files import InputFile
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.store.documents import checksum, json_digest
from featurex.store.folder import Folder, remove_files
from featurex.store.index import Entry, Index, Stacks, outcome_of, pack, read_record, record_name

MAX_INPUT_MEGABYTES = 500
_ERASED = "It was erased."


@dataclass
class Record:
    """What a recipe makes of a file: arrays, JSON facts, and pictures by their path in the study.

    The digests of its decoded `contents` come first, so that a file that then fails is still known by them.
    """

    contents: list[str] = field(default_factory=list)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    pictures: dict[str, bytes] = field(default_factory=dict)
    preview: Callable[[], bytes] | None = None  # gives a small JPEG, which is kept if the file fails


class Recipe(Protocol):
    kind: ClassVar[str]
    indexed: ClassVar[tuple[str, ...]]  # the arrays that are also stacked in the index
    # Fewer files than this do not repay starting processes.
    least_parallel: ClassVar[int]

    def dependencies(self, file: InputFile, entry: Entry) -> Any:
        """As JSON, everything but the file's content that its record depends on."""
        ...

    def contents(self, file: InputFile, data: bytes) -> list[str]:
        """The digests of what a file decodes to, as `fill` gives them."""
        ...

    def fill(
        self, record: Record, file: InputFile, data: bytes, entry: Entry, old: Mapping[str, Any]
    ) -> None:
        """`old` holds the arrays of the same file under other settings, if any. InputError fails the file."""
        ...


@dataclass(frozen=True)
class _Job:
    """What all the tasks of a run share. It is pickled once, and each worker unpickles it once."""

    study: Path
    recipe: Recipe
    erased: frozenset[str]

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.study, self.recipe, self.erased))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_job, (self._pickled,)


@lru_cache(1)
def _unpickled_job(pickled: bytes) -> _Job:
    return _Job(*pickle.loads(pickled))


class _Task(NamedTuple):
    job: _Job
    file: InputFile


class _Done(NamedTuple):
    entry: Entry
    arrays: Mapping[str, np.ndarray]
    processed: bool


def take_in(
    folder: Folder,
    recipe: Recipe,
    files: Sequence[InputFile],
    workers: Workers,
    label: str,
    old: Index | None,
) -> tuple[Index, int]:
    """Bring a kind's records up to date. Gives their index, and the number of files that were processed."""
    known = {entry.id: entry for entry in old.entries} if old else {}
    current = {file.id for file in files if _is_current(folder.path, recipe, file, known.get(file.id))}
    # While its points are out of reach, a file stays as it was, but its folder may have moved.
    moved = [
        file for file in files if file.kept and file.id in known and known[file.id].source != file.source
    ]
    known |= {file.id: replace(known[file.id], source=file.source) for file in moved}
    if old and not moved and len(current) == len(files) == len(known):
        return old, 0

    stacks = Stacks([file.id for file in files])
    if old:
        for row, entry in enumerate(old.made):
            if entry.id in current:
                stacks.put(entry.id, {name: stack[row] for name, stack in old.arrays.items() if stack.size})
    _remove_others(folder.path, recipe.kind, {record_name(recipe.kind, file.stem) for file in files})
    job = _Job(folder.path.resolve(), recipe, folder.decisions.erased_digests)
    tasks = [_Task(job, file) for file in files if file.id not in current]
    processed = 0
    for done in workers.map(_process, tasks, label, recipe.least_parallel, _crashed):
        known[done.entry.id] = done.entry
        stacks.put(done.entry.id, done.arrays)
        processed += done.processed
    entries = [known[file.id] for file in files]
    return Index(entries, stacks.of([not entry.failure for entry in entries], recipe.indexed)), processed


def _is_current(study: Path, recipe: Recipe, file: InputFile, entry: Entry | None) -> bool:
    if entry is None or file.kept:
        return entry is not None
    return (
        bool(entry.digest)
        and (entry.file, entry.source, entry.stem, entry.namesake)
        == (file.file, file.source, file.stem, file.namesake)
        and entry.seen == _seen([file.path, *(f"{study}/{name}" for name in entry.outputs)])
        and entry.key == _key(recipe, file, entry)
    )


def _key(recipe: Recipe, file: InputFile, entry: Entry) -> str:
    return json_digest(entry.digest, recipe.dependencies(file, entry))


def _seen(paths: Sequence[Path | str]) -> list[int]:
    try:
        stats = list(map(os.stat, paths))
    except OSError:
        return []
    return [number for stat in stats for number in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)]


def _remove_others(study: Path, kind: str, records: set[str]) -> None:
    """Remove all that was made from files that have left the study."""
    for path in list((study / f"arrays/{kind}").rglob("*.npz")):
        if (name := path.relative_to(study).as_posix()) not in records:
            entry = read_record(path)[0]
            # Where letter case is ignored, a folder keeps the spelling that it was first given.
            if entry is None or entry.record not in records:
                remove_files(study, [*(entry.outputs if entry else []), name])


def _process(task: _Task) -> _Done:
    study, recipe, file = task.job.study, task.job.recipe, task.file
    if not (study / STUDY_FILE).exists():
        raise InputError(
            f"A worker cannot see {study}. Put the study and its inputs on a drive that all workers share."
        )
    saved, arrays = read_record(study / record_name(recipe.kind, file.stem))
    # Taken before reading, so that an edit made meanwhile shows next time.
    seen = _seen([file.path])
    data, failure = (None, "It is out of reach.") if file.kept else _read(file.path)
    if data is None:
        # A file that cannot be read just now stays as it was. With nothing `seen`, it is tried again.
        entry, processed = saved or Entry(file.id, file.file, failure=failure), False
    else:
        digest = hashlib.sha256(data).hexdigest()
        if saved and saved.digest == digest and _is_whole(task, saved):
            # Study format 1 did not note them.
            contents = saved.contents or ([] if saved.failure else recipe.contents(file, data))
            entry, processed = replace(saved, contents=contents), False
        else:
            entry, arrays = _make(task, data, digest, saved, arrays)
            processed = entry.failure != _ERASED
        entry = replace(entry, seen=seen + _seen([study / name for name in entry.outputs]))
    outcome = entry.outcome or outcome_of(entry.checksums, arrays.get("landmarks"))
    entry = replace(
        entry, id=file.id, file=file.file, source=file.source, namesake=file.namesake, outcome=outcome
    )
    return _Done(entry, {name: arrays[name] for name in recipe.indexed if name in arrays}, processed)


def _is_whole(task: _Task, saved: Entry) -> bool:
    pictures = [checksum(task.job.study / name) for name in saved.outputs[:-1]]
    return saved.key == _key(task.job.recipe, task.file, saved) and saved.checksums == pictures


def _make(
    task: _Task, data: bytes, digest: str, saved: Entry | None, old: Mapping[str, np.ndarray]
) -> tuple[Entry, dict[str, np.ndarray]]:
    study, recipe, erased, file = task.job.study, task.job.recipe, task.job.erased, task.file
    entry, record, failure = Entry(file.id, file.file, digest, source=file.source), Record(), ""
    if erased.isdisjoint(entry.digests):
        failure = _attempt(task, record, data, entry, old if saved and saved.digest == digest else {})
    if failure:
        pictures = {f"arrays/{recipe.kind}/{file.stem}.jpg": record.preview()} if record.preview else {}
        record = Record(record.contents, pictures=pictures)
    entry = replace(entry, contents=record.contents)
    if saved:
        # The record goes first, so that it never vouches for a mix of old and new files.
        remove_files(study, reversed(saved.outputs), prune=False)
    if not erased.isdisjoint(entry.digests):
        return replace(entry, failure=_ERASED), {}
    sums = list(map(zlib.crc32, record.pictures.values()))
    entry = replace(
        entry,
        key=_key(recipe, file, entry),
        failure=failure,
        facts=record.facts,
        outputs=[*record.pictures, record_name(recipe.kind, file.stem)],
        checksums=sums,
        outcome=outcome_of(sums, record.arrays.get("landmarks")),
    )
    for name, content in record.pictures.items():
        write_atomic(study / name, content)
    _write_record(study, entry, record.arrays)
    return entry, record.arrays


def _write_record(study: Path, entry: Entry, arrays: Mapping[str, np.ndarray]) -> None:
    # Put together in memory, since an archive that is written in place seeks back after each member.
    write_atomic(study / entry.record, encode_arrays({**arrays, "entry": pack(vars(entry))}))


def rewrite_record(study: Path, entry: Entry, arrays: Mapping[str, np.ndarray]) -> Entry:
    """Give an input other arrays or facts. Its new entry does not take that for a change from outside."""
    _write_record(study, entry, arrays)
    now = _seen([study / entry.record])
    return replace(entry, seen=entry.seen[: -len(now)] + now) if entry.seen else entry


def _crashed(task: _Task) -> _Done:
    """With no digest, the file is tried again by the next command that adds its kind."""
    file, failure = task.file, "The process that read it crashed, or ran out of memory."
    return _Done(Entry(file.id, file.file, failure=failure, seen=[0], source=file.source), {}, True)


def _read(path: Path) -> tuple[bytes | None, str]:
    try:
        return read_bytes(path, MAX_INPUT_MEGABYTES), ""
    except InputError as error:
        return None, str(error).replace(str(path), "The file")


def _attempt(task: _Task, record: Record, data: bytes, entry: Entry, old: Mapping[str, np.ndarray]) -> str:
    """Why the file fails, or nothing."""
    try:
        with opencv_on_one_thread():
            task.job.recipe.fill(record, task.file, data, entry, old)
    except InputError as error:
        return str(error)
    except (OSError, MemoryError):
        raise  # The machine's fault, which must not be remembered as the file's.
    except Exception as error:
        return f"It could not be processed ({type(error).__name__}: {error})."
    return ""
