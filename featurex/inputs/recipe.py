"""The interface by which a kind of input turns one file into a record."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from featurex.store.index import Entry

MAX_INPUT_MEGABYTES = 500


@dataclass(frozen=True)
class InputFile:
    id: str
    file: str  # the path under its source
    source: str  # the source's key
    path: Path
    stem: str = ""  # the base name of the files that are made from this one
    namesake: str = ""  # the id that it would have if a file of another source did not have that id
    kept: Entry | None = None  # its existing entry, if that is kept because a file is unavailable
    points: Any = None  # its landmarks or guide points from a file, or the InputError that the file gave
    textures: tuple[tuple[str, int], ...] = ()  # the names and sizes of a scan's texture files
    scale: float | None = None  # the millimetres in a scan's unit, if the user has stated them

    @property
    def digest(self) -> str:
        return self.kept.digest if self.kept else hashlib.sha256(self.path.read_bytes()).hexdigest()


@dataclass
class Record:
    """The arrays, JSON facts and pictures (by their path in the study) that a recipe makes from a file.

    The checksums of the decoded `contents` are filled in first, so that they identify a file even if it then fails.
    """

    contents: list[str] = field(default_factory=list)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    pictures: dict[str, bytes] = field(default_factory=dict)
    preview: Callable[[], bytes] | None = None  # gives a small JPEG, which is kept if the file fails


class Recipe(Protocol):
    kind: ClassVar[str]
    label: ClassVar[str]  # the label of the progress bar
    indexed: ClassVar[tuple[str, ...]]  # the arrays that are also stacked in the index
    # For fewer files than this, starting processes takes more time than it saves.
    least_parallel: ClassVar[int]

    def dependencies(self, file: InputFile, entry: Entry) -> Any:
        """Return, as JSON, everything but the file's content that its record depends on."""
        ...

    def fill(
        self, record: Record, file: InputFile, data: bytes, entry: Entry, old: Mapping[str, Any]
    ) -> None:
        """Fill a record from a file's bytes, or raise InputError with the reason why the file fails.

        `old` holds the arrays of the same file under other settings, if there are any.
        """
        ...
