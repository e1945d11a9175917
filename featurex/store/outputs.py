"""Writing to a place that the user names, without harm to what is there."""

import filecmp
import hashlib
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path

from featurex.errors import InputError, counted, listing
from featurex.formats.files import folded, move
from featurex.formats.tables import write_table
from featurex.store.documents import json_digest, read_json, write_json

log = logging.getLogger("featurex")


def user_cache() -> Path:
    """Give featurex's folder in the user's cache. Its callers must carry on if it cannot be written."""
    try:
        return user_cache_path("featurex", appauthor=False)
    except RuntimeError:
        # The user has no home at all, as in some containers.
        return Path(os.devnull)


def is_within(path: Path, other: Path) -> bool:
    """Tell whether a path equals another path or lies under it, in any letter case."""
    if path.exists() and other.exists() and path.samefile(other):
        return True
    return Path(folded(path.resolve())).is_relative_to(folded(other.resolve()))


def check_not_input(path: Path, inputs: Iterable[object]) -> None:
    """Refuse an output path that is among the inputs. Inputs that are no paths, such as DataFrames, are ignored."""
    for each in inputs:
        if isinstance(each, str | Path) and is_within(path, Path(each)):
            raise InputError(
                f"{path} is among the inputs ({each}), which featurex never changes. Write to another place."
            )


def check_suffix(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(
            f"{path} cannot be the output. Give a file name that ends in {' or '.join(suffixes)}."
        )


def sibling_tables(output: Path | None, endings: Iterable[str], inputs: Collection[object]) -> list[Path]:
    """Return a CSV output and the tables beside it, such as `scores_items.csv`. None of them may be an input."""
    if output is None:
        return []
    check_suffix(output, ".csv")
    files = [output, *(output.with_name(f"{output.stem}_{ending}.csv") for ending in endings)]
    for path in files:
        check_not_input(path, inputs)
    return files


def write_siblings(files: Sequence[Path], tables: Iterable[Any]) -> list[str]:
    """Write the files of `sibling_tables`, if there are any, and give a sentence that says so."""
    if not files:
        return []
    with delivering(files[0]) as scratch:
        for path, table in zip(files, tables, strict=True):
            write_table(scratch.with_name(path.name), table)
    return [f"Wrote {listing(files)}."]


def keep_beside(path: Path) -> Path | None:
    """Move a file, if there is one, to a free name that no command takes for an input."""
    if not path.exists():
        return None
    names = (f"{path.name}.bak" if number == 1 else f"{path.name}.{number}.bak" for number in count(1))
    return path.rename(next(kept for kept in map(path.with_name, names) if not kept.exists()))


@contextmanager
def delivering(path: Path, leftovers: str | None = None) -> Iterator[Path]:
    """Yield a scratch path for an output file or folder, and then move what was written to the output.

    A file in the way is first kept under another name, unless featurex wrote it and it is unchanged. Files that
    match the pattern `leftovers` are removed if featurex wrote them earlier and did not write them again.
    """
    path = path.resolve()
    root = path if path.is_dir() else path.parent
    try:
        root.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".featurex-", dir=root, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            yield scratch if root == path else scratch / path.name
            files = {root / file.relative_to(scratch): file for file in scratch.rglob("*") if file.is_file()}
            # Outputs that differ only in suffix share the files beside them, such as a codebook.
            ledger = _Ledger(path.parent / path.stem)
            _move_over(files, ledger)
        if leftovers:
            for stale in filter(ledger.has, set(path.rglob(leftovers)) - set(files)):
                stale.unlink()
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be written: {error.strerror}. If another program has it open, "
            "close it. If not, write to another place."
        ) from error


def _move_over(files: dict[Path, Path], ledger: "_Ledger") -> None:
    kept = []
    ledger.add(files)
    for target, file in files.items():
        if target.is_dir():
            raise InputError(f"{target} is a folder. Give the name of a file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not ledger.has(target) and not filecmp.cmp(target, file, shallow=False):
            kept.append(keep_beside(target))
        try:
            move(file, target)
        except OSError as error:
            error.filename = str(target)
            raise
    if kept:
        log.warning(
            "Kept %s that featurex did not write, as: %s.", counted(len(kept), "file"), listing(kept, 3)
        )


class _Ledger:
    """The digests of the files that were written for one output.

    The ledger is in the user's cache, since some commands have no study or a read-only one. If the ledger is
    missing, every file in the way is kept, so nothing is lost.
    """

    def __init__(self, output: Path) -> None:
        self._path = user_cache() / "outputs" / f"{json_digest(folded(output))}.json"
        self._digests: set[str] = set()
        with suppress(OSError):
            self._digests.update(read_json(self._path, list[str], derived=True) or ())

    def has(self, path: Path) -> bool:
        return path.is_file() and _digest(path, path) in self._digests

    def add(self, files: dict[Path, Path]) -> None:
        self._digests.update(_digest(target, file) for target, file in files.items())
        with suppress(OSError):
            write_json(self._path, sorted(self._digests), indent=None)


def _digest(target: Path, file: Path) -> str:
    with file.open("rb") as content:
        return json_digest(folded(target), hashlib.file_digest(content, "sha256").hexdigest())
