"""Turning each input file into a record: in parallel, only where something changed, and resumably."""

import hashlib
import pickle
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import STUDY_FILE, read_bytes, write_atomic
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES, InputFile, Recipe, Record
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.store.documents import checksum, json_digest
from featurex.store.folder import Folder, remove_files
from featurex.store.index import Entry, Index, Stacks, outcome_of
from featurex.store.records import file_stats, read_record, record_name, write_record
from featurex.tracking.missing import set_aside


@dataclass(frozen=True)
class _Job:
    """The data that all tasks of a run share. They are pickled once, and each worker unpickles them once."""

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


def update_records(
    folder: Folder, workers: Workers, recipe: Recipe, files: Sequence[InputFile], old: Index | None
) -> tuple[Index, int]:
    """Give each file a current record. Return their index, and the number of files that were processed."""
    known = {entry.id: entry for entry in old.entries} if old else {}
    current = {file.id for file in files if _is_current(folder.path, recipe, file, known.get(file.id))}
    if old and len(current) == len(files) == len(known):
        return old, 0

    stacks = Stacks([file.id for file in files])
    if old:
        stacks.copy_from(old, current)
    job = _Job(folder.path.resolve(), recipe, folder.decisions.erased_digests)
    tasks = [_Task(job, file) for file in files if file.id not in current]
    processed = 0
    for done in workers.map(_update_record, tasks, recipe.label, recipe.least_parallel, _crashed):
        known[done.entry.id] = done.entry
        stacks.put(done.entry.id, done.arrays)
        processed += done.processed
    entries = [known[file.id] for file in files]
    return Index(entries, stacks.of([not entry.failure for entry in entries], recipe.indexed)), processed


def _is_current(study: Path, recipe: Recipe, file: InputFile, entry: Entry | None) -> bool:
    """Tell from sizes and times alone that a file and its record need no work."""
    if entry is None or (entry.file, entry.source, entry.namesake) != (file.file, file.source, file.namesake):
        return False
    return bool(file.kept) or (
        bool(entry.digest)
        and entry.stats == file_stats([file.path, *(f"{study}/{name}" for name in entry.outputs)])
        and entry.key == _key(recipe, file, entry)
    )


def _key(recipe: Recipe, file: InputFile, entry: Entry) -> str:
    return json_digest(entry.digest, recipe.dependencies(file, entry))


def _update_record(task: _Task) -> _Done:
    """Read one file, and make its record unless the study has a whole one of the same bytes and settings."""
    study, recipe, file = task.job.study, task.job.recipe, task.file
    if not (study / STUDY_FILE).exists():
        raise InputError(
            f"A worker cannot see {study}. Put the study and its inputs on a drive that all workers share."
        )
    saved, arrays = read_record(study / record_name(recipe.kind, file.stem))
    blank = Entry(file.id, file.file, source=file.source, namesake=file.namesake)
    # Taken before reading, so that an edit made meanwhile shows next time.
    stats = file_stats([file.path])
    try:
        data = None if file.kept else read_bytes(file.path, MAX_INPUT_MEGABYTES)
    except InputError as error:
        # A file that cannot be read just now stays as it was. Its entry gets no `stats`, so it is tried again.
        if saved is None or saved.gone:
            return _Done(replace(blank, failure=str(error).replace(str(file.path), "The file")), {}, False)
        data = None
    if data is not None:
        blank = replace(blank, digest=hashlib.sha256(data).hexdigest())

    is_made = data is not None and not (
        saved and saved.digest == blank.digest and _is_whole(task, saved, arrays)
    )
    if data is not None and is_made:
        entry, arrays = _make(task, data, blank, saved, arrays)
    elif saved and (file.kept is None or file.kept.digest == saved.digest):
        entry = replace(
            saved, id=file.id, file=file.file, source=file.source, namesake=file.namesake, gone=""
        )
        if entry != saved:
            write_record(study, entry, arrays)
    else:
        return _Done(
            replace(blank, failure="The file is unavailable, and the study has no record of it."), {}, False
        )
    if data is not None:
        entry = replace(entry, stats=stats + file_stats([study / name for name in entry.outputs]))
    indexed = {name: arrays[name] for name in recipe.indexed if name in arrays}
    return _Done(entry, indexed, is_made and not entry.has_any(task.job.erased))


def _is_whole(task: _Task, saved: Entry, arrays: Mapping[str, np.ndarray]) -> bool:
    pictures = [checksum(task.job.study / name) for name in saved.outputs[:-1]]
    is_intact = saved.outcome == outcome_of(pictures, arrays.get("landmarks"))
    return is_intact and saved.key == _key(task.job.recipe, task.file, saved)


def _make(
    task: _Task, data: bytes, entry: Entry, saved: Entry | None, old: Mapping[str, np.ndarray]
) -> tuple[Entry, dict[str, np.ndarray]]:
    """Run the recipe, and save what it made. Nothing is saved of a file that is erased or cannot be decoded."""
    study, recipe, erased, file = task.job.study, task.job.recipe, task.job.erased, task.file
    record, failure = Record([entry.short_digest]), ""
    if entry.short_digest not in erased:
        record = Record()
        failure = _attempt(task, record, data, entry, old if saved and saved.digest == entry.digest else {})
    entry = replace(entry, contents=record.contents, failure=failure)
    entry = replace(entry, key=_key(recipe, file, entry))
    if not entry.contents or entry.has_any(erased):
        return replace(entry, failure=failure or "The file was erased."), {}
    if failure:
        pictures = {f"arrays/{recipe.kind}/{file.stem}.jpg": record.preview()} if record.preview else {}
        record = Record(record.contents, pictures=pictures)
    entry = replace(
        entry,
        facts=record.facts,
        outputs=[*record.pictures, record_name(recipe.kind, file.stem)],
        outcome=outcome_of(list(map(zlib.crc32, record.pictures.values())), record.arrays.get("landmarks")),
    )
    if saved and saved.digests and not entry.stands_for(saved):
        set_aside(study, saved, old)
    elif saved:
        remove_files(study, set(saved.outputs[:-1]) - set(entry.outputs), prune=False)
    for name, content in record.pictures.items():
        write_atomic(study / name, content)
    write_record(study, entry, record.arrays)
    return entry, record.arrays


def _crashed(task: _Task) -> _Done:
    """Mark a file as failed because its worker died. The next command that adds such inputs tries it again."""
    file, failure = task.file, "The process that read the file crashed, or ran out of memory."
    return _Done(Entry(file.id, file.file, failure=failure, stats=[0], source=file.source), {}, True)


def _attempt(task: _Task, record: Record, data: bytes, entry: Entry, old: Mapping[str, np.ndarray]) -> str:
    """Fill the record. Return the reason why the file failed, or an empty string."""
    try:
        with opencv_on_one_thread():
            task.job.recipe.fill(record, task.file, data, entry, old)
    except InputError as error:
        return str(error)
    except (OSError, MemoryError):
        raise  # The machine's fault, which must not be remembered as the file's.
    except Exception as error:
        return f"The file could not be processed ({type(error).__name__}: {error})."
    return ""
