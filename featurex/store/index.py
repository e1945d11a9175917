"""What a study knows of one kind of input, without opening each file's record."""

import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from featurex.formats.files import write_arrays
from featurex.store.documents import DIGEST_LENGTH, digest_of, json_digest

DAMAGE = (OSError, ValueError, KeyError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Entry:
    """One input. It has a record and `facts` unless it has a `failure`."""

    id: str
    file: str  # under its source, as shown to the user
    digest: str = ""  # of its file
    key: str = ""  # of its file and of all else that its record depends on
    failure: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # paths in the study, the record last
    checksums: list[int] = field(default_factory=list)  # of the outputs before the record, which has its own
    seen: list[int] = field(default_factory=list)  # sizes and times of the file and its outputs
    source: str = ""  # its key. Study format 1 did not note it
    contents: list[str] = field(default_factory=list)  # digests of what the file decodes to
    outcome: str = ""  # changes with what analyses read of it
    namesake: str = ""  # the id that it would have, had another source's file not taken it

    @property
    def digests(self) -> list[str]:
        """All by which the user's decisions know it."""
        return [self.digest[:DIGEST_LENGTH], *self.contents] if self.digest else []

    @property
    def record(self) -> str:
        return self.outputs[-1] if self.outputs else ""

    @property
    def preview(self) -> str:
        """The small picture of an input that failed, if it has one."""
        return self.outputs[0] if self.failure and len(self.outputs) > 1 else ""

    @property
    def stem(self) -> str:
        """Of the files that are made from it."""
        return self.record.split("/", 2)[2].removesuffix(".npz") if self.outputs else self.id


def outcome_of(checksums: Sequence[int], landmarks: np.ndarray | None) -> str:
    """An input's pictures and landmarks determine all else that analyses read of it."""
    return json_digest(checksums, None if landmarks is None else digest_of(np.ascontiguousarray(landmarks)))


@dataclass(frozen=True)
class Index:
    entries: list[Entry]
    arrays: Mapping[str, np.ndarray]  # such as `landmarks`: one row for each entry that has not failed
    common: Mapping[str, np.ndarray] = field(default_factory=dict)  # such as `triangles`

    @cached_property
    def made(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.failure]

    @staticmethod
    def path(study: Path, kind: str) -> Path:
        return study / f"arrays/{kind}.npz"

    @classmethod
    def load(cls, study: Path, kind: str) -> "Index | None":
        """None if it is missing or damaged: the records can rebuild it."""
        try:
            arrays = read_arrays(cls.path(study, kind))
            entries = [Entry(**entry) for entry in unpack(arrays.pop("entries"))]
            del arrays["ids"]
        except DAMAGE:
            return None
        common = {
            name.removeprefix("all_"): arrays.pop(name) for name in list(arrays) if name.startswith("all_")
        }
        return cls(entries, arrays, common)

    def save(self, study: Path, kind: str) -> None:
        about = {
            "ids": np.array([entry.id for entry in self.made], str),
            "entries": pack([vars(e) for e in self.entries]),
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

    def of(self, kept: Sequence[bool], names: Iterable[str]) -> dict[str, np.ndarray]:
        """The kept rows. An input that lacks an array has zeros there, and one that all lack has no columns."""
        absent = np.empty((sum(kept), 0))
        return {
            name: compacted(self._arrays[name], kept) if name in self._arrays else absent for name in names
        }


def compacted(stack: np.ndarray, kept: Sequence[bool]) -> np.ndarray:
    """The kept rows, moved to the front in place, since a large sample leaves no room for a copy."""
    for place, row in enumerate(np.flatnonzero(kept)):
        stack[place] = stack[row]
    return stack[: sum(kept)]


def record_name(kind: str, stem: str) -> str:
    return f"arrays/{kind}/{stem}.npz"


def read_record(path: Path) -> tuple[Entry | None, dict[str, np.ndarray]]:
    """Nothing, for a record that is missing or damaged."""
    try:
        arrays = read_arrays(path)
        return Entry(**unpack(arrays.pop("entry"))), arrays
    except DAMAGE:
        return None, {}


def entries_on_record(study: Path, kind: str) -> list[Entry]:
    """To rebuild an index that is lost."""
    records = (read_record(path)[0] for path in sorted((study / f"arrays/{kind}").rglob("*.npz")))
    return [entry for entry in records if entry]


def read_arrays(path: Path, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
    """Raises one of `DAMAGE` for a file that is not as it was written."""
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
    """JSON as bytes, which NumPy stores without a pickle."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())
