"""What a study knows of one kind of input, without opening each file's record."""

import errno
import json
import zipfile
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from featurex.formats.files import write_arrays
from featurex.store.documents import DIGEST_LENGTH, digest_of, json_digest

# What a missing or damaged archive raises. Any other OSError is the drive's fault, and must stop the command:
# a record that is taken for damaged is deleted.
DAMAGE = (
    FileNotFoundError,
    NotADirectoryError,
    ValueError,
    KeyError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
)


# Why a record is missing: its file was deleted or cannot be decoded, or another content has taken its id.
DELETED, REPLACED = "deleted", "replaced"


@dataclass(frozen=True)
class Entry:
    """One input. It has `facts` unless it has a `failure`, and a record if its file could be decoded."""

    id: str  # empty for a missing input whose id is now another face's
    file: str  # under its source, as shown to the user
    digest: str = ""  # the SHA-256 sum of its file
    contents: list[str] = field(default_factory=list)  # digests of what the file decodes to
    source: str = ""  # the key of its source
    namesake: str = ""  # the id that it would have if a file of another source had not taken that id
    failure: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # paths in the study, the record last
    key: str = ""  # a digest of all that its record was made from
    outcome: str = ""  # a digest of the pictures and landmarks that were made
    stats: list[int] = field(default_factory=list)  # sizes and times of its files, which spare reading them
    gone: str = ""  # why it is missing, if it is
    basis: str = ""  # for a missing input, the `Kind.basis` under which its record was made

    @property
    def short_digest(self) -> str:
        return self.digest[:DIGEST_LENGTH]

    @property
    def digests(self) -> list[str]:
        """The digests by which decisions know this input. A file that cannot be decoded has none."""
        return [self.short_digest, *self.contents] if self.contents else []

    def has_any(self, digests: Container[str]) -> bool:
        return any(digest in digests for digest in self.digests)

    def stands_for(self, other: "Entry") -> bool:
        """Tell whether this entry has the other's content, and holds no less of it."""
        return self.has_any(other.digests) and bool(other.failure or not self.failure)

    @property
    def name(self) -> str:
        """The name by which the user refers to this input."""
        return self.stem if self.gone == REPLACED else self.id

    @property
    def record(self) -> str:
        return self.outputs[-1] if self.outputs else ""

    @property
    def preview(self) -> str:
        """The small picture of an input that failed, if it has one."""
        return self.outputs[0] if self.failure and len(self.outputs) > 1 else ""

    @property
    def stem(self) -> str:
        """The name, without a suffix, of the files that are made from this input."""
        return self.record.split("/", 2)[2].removesuffix(".npz") if self.outputs else self.id


def outcome_of(checksums: Sequence[int | None], landmarks: np.ndarray | None) -> str:
    """Return a digest of an input's pictures and landmarks, which determine all that analyses read of it."""
    return json_digest(checksums, None if landmarks is None else digest_of(np.ascontiguousarray(landmarks)))


@dataclass(frozen=True)
class Index:
    entries: list[Entry]
    arrays: Mapping[str, np.ndarray]  # such as `landmarks`: one row for each entry that has not failed
    common: Mapping[str, np.ndarray] = field(default_factory=dict)  # such as `triangles`
    missing: list[Entry] = field(default_factory=list)  # the records whose files are gone

    @cached_property
    def made(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.failure]

    @cached_property
    def everything(self) -> list[Entry]:
        return [*self.entries, *self.missing]

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each entry's row in the arrays, by id."""
        return {entry.id: row for row, entry in enumerate(self.made)}

    def points_of(self, entry: Entry) -> np.ndarray | None:
        has_points = "landmarks" in self.arrays and not entry.failure
        return self.arrays["landmarks"][self.rows[entry.id]] if has_points else None

    @cached_property
    def _ids_by_digest(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for entry in self.everything:
            for digest in entry.digests:
                found.setdefault(digest, set()).add(entry.id)
        return found

    def is_new(self, entry: Entry) -> bool:
        """Tell whether this index has no record of another index's entry."""
        return not entry.has_any(self._ids_by_digest)

    def has_place(self, entry: Entry) -> bool:
        """Tell whether this index has an entry's content under the same id."""
        return any(entry.id in self._ids_by_digest.get(digest, ()) for digest in entry.digests)

    def is_renamed(self, entry: Entry) -> bool:
        return not self.is_new(entry) and not self.has_place(entry)

    @staticmethod
    def path(study: Path, kind: str) -> Path:
        return study / f"arrays/{kind}.npz"

    @classmethod
    def load(cls, study: Path, kind: str) -> "Index | None":
        """Read a kind's index, or return None if it is missing or damaged."""
        try:
            arrays = read_arrays(cls.path(study, kind))
            entries = [Entry(**entry) for entry in unpack(arrays.pop("entries"))]
        except (*DAMAGE, TypeError):
            return None
        return cls.of(entries, arrays)

    @classmethod
    def of(cls, entries: Sequence[Entry], saved: Mapping[str, np.ndarray]) -> "Index":
        """Put an index together from its entries and the arrays in its file."""
        arrays = {name: array for name, array in saved.items() if name not in ("ids", "entries")}
        common = {
            name.removeprefix("all_"): arrays.pop(name) for name in list(arrays) if name.startswith("all_")
        }
        return cls([e for e in entries if not e.gone], arrays, common, [e for e in entries if e.gone])

    def save(self, study: Path, kind: str) -> None:
        about = {
            "ids": np.array([entry.id for entry in self.made], str),
            "entries": pack([vars(e) for e in self.everything]),
        }
        common = {f"all_{name}": array for name, array in self.common.items()}
        write_arrays(self.path(study, kind), {**about, **self.arrays, **common})


class Stacks:
    """An index's arrays, filled one input at a time, so that dense meshes are held only once."""

    def __init__(self, ids: Sequence[str]) -> None:
        self._places = {id: place for place, id in enumerate(ids)}
        self._arrays: dict[str, np.ndarray] = {}

    def put(self, id: str, arrays: Mapping[str, np.ndarray]) -> None:
        for name, array in arrays.items():
            if name not in self._arrays:
                self._arrays[name] = np.zeros((len(self._places), *array.shape), array.dtype)
            self._arrays[name][self._places[id]] = array

    def copy_from(self, index: Index, ids: Container[str]) -> None:
        for id, row in index.rows.items():
            if id in ids:
                self.put(id, {name: stack[row] for name, stack in index.arrays.items() if stack.size})

    def of(self, kept: Sequence[bool], names: Iterable[str]) -> dict[str, np.ndarray]:
        """Return the kept rows of each array. An input that lacks an array gets zeros there.

        An array that all inputs lack has no columns.
        """
        absent = np.empty((sum(kept), 0))
        return {
            name: compacted(self._arrays[name], kept) if name in self._arrays else absent for name in names
        }


def compacted(stack: np.ndarray, kept: Sequence[bool]) -> np.ndarray:
    """Move the kept rows to the front and return them. A large sample leaves no room for a copy."""
    for place, row in enumerate(np.flatnonzero(kept)):
        stack[place] = stack[row]
    return stack[: sum(kept)]


def read_arrays(path: Path, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
    """Read some or all arrays of an archive. A damaged file raises one of the errors in `DAMAGE`."""
    try:
        return _read_arrays(path, names)
    except (OSError, zipfile.BadZipFile) as error:
        # zipfile reports some errors of the drive as a bad archive, and seeks to a damaged offset with EINVAL.
        cause = error.__context__ if isinstance(error, zipfile.BadZipFile) else error
        if isinstance(cause, OSError) and cause.errno not in (None, errno.EINVAL):
            raise cause from None
        raise ValueError(str(error)) from error


def _read_arrays(path: Path, names: Iterable[str] | None) -> dict[str, np.ndarray]:
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in (
            [member.removesuffix(".npy") for member in archive.namelist()] if names is None else names
        ):
            with archive.open(f"{name}.npy") as member:
                # The checksum is tested at the member's end, which a damaged header can keep NumPy from reaching.
                try:
                    arrays[name] = np.lib.format.read_array(member)
                except (SyntaxError, TokenError, TypeError) as error:
                    raise ValueError(f"{name} has a damaged header") from error
                if member.read(1):
                    raise ValueError(f"{name} is longer than its header says")
    return arrays


def pack(value: Any) -> np.ndarray:
    """Encode a JSON value as an array of bytes, which NumPy stores without a pickle."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())
