"""The record of one input: a file with its arrays and its entry."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.formats.files import encode_arrays, write_atomic
from featurex.store.index import DAMAGE, Entry, pack, read_arrays, unpack


def record_name(kind: str, stem: str) -> str:
    return f"arrays/{kind}/{stem}.npz"


def record_names(study: Path, kind: str) -> Iterator[str]:
    """Yield the path in the study of every record of a kind."""
    return (path.relative_to(study).as_posix() for path in sorted((study / f"arrays/{kind}").rglob("*.npz")))


def read_record(path: Path, names: Sequence[str] | None = None) -> tuple[Entry | None, dict[str, np.ndarray]]:
    """Return a record's entry and all or some of its arrays, or nothing if it is missing or damaged."""
    try:
        arrays = read_arrays(path, None if names is None else ["entry", *names])
        return Entry(**unpack(arrays.pop("entry"))), arrays
    except (*DAMAGE, TypeError):
        return None, {}


def write_record(study: Path, entry: Entry, arrays: Mapping[str, np.ndarray]) -> Entry:
    """Save a record, and return its entry with the new size and time of the record's file."""
    # Put together in memory, since an archive that is written in place seeks back after each member.
    content = encode_arrays({**arrays, "entry": pack(vars(entry) | {"stats": []})})
    write_atomic(study / entry.record, content)
    now = file_stats([study / entry.record]) if entry.stats else []
    return replace(entry, stats=entry.stats[: -len(now)] + now) if now else entry


def file_stats(paths: Sequence[Path | str]) -> list[int]:
    """Return the sizes and times of some files, or nothing if one is missing."""
    try:
        stats = list(map(os.stat, paths))
    except OSError:
        return []
    return [number for stat in stats for number in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)]
