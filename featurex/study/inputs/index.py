"""What a study knows of one kind of input, without opening each file's record."""

import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from featurex.formats.files import write_arrays

DAMAGE = (OSError, ValueError, KeyError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Entry:
    """One input file. It has a record and `facts` unless it has a `failure`."""

    id: str
    file: str  # as shown to the user
    digest: str = ""  # of its content
    key: str = ""  # of its content and of all else that its record depends on
    failure: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)  # paths in the study
    checksums: list[int] = field(default_factory=list)  # of the outputs before the record, which has its own
    seen: list[int] = field(default_factory=list)  # sizes and times of the file and its outputs


@dataclass(frozen=True)
class Index:
    entries: list[Entry]
    arrays: Mapping[str, np.ndarray]  # such as `landmarks`: one row for each entry that has not failed
    common: Mapping[str, np.ndarray] = field(default_factory=dict)  # such as `triangles`

    @property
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
        for name, array in arrays.items() if id in self._places else ():
            if name not in self._arrays:
                self._arrays[name] = np.empty((len(self._places), *array.shape), array.dtype)
            self._arrays[name][self._places[id]] = array

    def of(self, kept: Sequence[bool], names: Iterable[str]) -> dict[str, np.ndarray]:
        return {name: compacted(self._arrays[name], kept) if any(kept) else np.empty(0) for name in names}


def compacted(stack: np.ndarray, kept: Sequence[bool]) -> np.ndarray:
    """The kept rows, moved to the front in place, since a large sample leaves no room for a copy."""
    for place, row in enumerate(np.flatnonzero(kept)):
        stack[place] = stack[row]
    return stack[: sum(kept)]


def record_name(kind: str, id: str) -> str:
    return f"arrays/{kind}/{id}.npz"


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
