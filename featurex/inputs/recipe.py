"""How a kind of input turns one file into a record."""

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
    file: str  # under its source
    source: str  # its key
    path: Path
    stem: str = ""  # of the files that are made from it
    namesake: str = ""  # the id that it would have, had another source's file not taken it
    kept: Entry | None = None  # its entry, if it stays as it was since something is out of reach
    points: Any = None  # its landmarks or guide points from a file, or the InputError that the file gave
    textures: tuple[tuple[str, int], ...] = ()  # the names and sizes of a scan's texture files
    scale: float | None = None  # the millimetres in a scan's unit, if the user has stated them

    @property
    def digest(self) -> str:
        return self.kept.digest if self.kept else hashlib.sha256(self.path.read_bytes()).hexdigest()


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
    label: ClassVar[str]  # of its progress bar
    indexed: ClassVar[tuple[str, ...]]  # the arrays that are also stacked in the index
    # Fewer files than this do not repay starting processes.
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
