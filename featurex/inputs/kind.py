"""The interface that every kind of input provides."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from featurex.inputs.assessment import Assessment
from featurex.inputs.recipe import InputFile, Recipe
from featurex.inputs.sources import Listings, listing_of
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.state import Collection, Source

# A function that brings the records of some files up to date, starting from an index. It returns the new index and
# the number of files that were processed.
UpdateRecords = Callable[[Recipe, Sequence[InputFile], Index | None], tuple[Index, int]]


class Found(NamedTuple):
    """The files that the sources of one kind hold now."""

    listings: Listings
    changed: set[str]  # the keys of the sources that differ from when they were last taken in
    files: list[InputFile]  # only for a kind that has records


class Plan(Protocol):
    """Inputs that have been found and checked, but not yet processed."""

    @property
    def ids(self) -> list[str]: ...

    def run(self, folder: Folder, workers: Workers, update: UpdateRecords) -> tuple[Index, int]:
        """Return the new index, not yet saved, and the number of inputs that were processed."""
        ...


class Check(NamedTuple):
    """A column of a roster that analyses take as a variable."""

    meaning: str
    unit: str = ""
    from_shape: bool = False


class Kind(ABC):
    name: ClassVar[str]
    noun: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # the suffixes of the input files
    companions: ClassVar[tuple[str, ...]] = ()  # the suffixes of other files that the inputs depend on
    columns: ClassVar[tuple[str, ...]]  # the roster's columns, after the columns that all kinds have
    checks: ClassVar[dict[str, Check]] = {}
    has_records: ClassVar[bool] = True  # whether each input is a file, with a record of its own

    def described_in(self, collection: Collection) -> list[str]:
        """Return the paths of the user's files that describe the meaning of the points."""
        return []

    def listings(self, collection: Collection) -> Listings:
        return {
            source.key: listing_of(source, self.suffixes, self.companions) for source in collection.sources
        }

    def other_files(self, folder: Folder, collection: Collection) -> list[str | Path]:
        """Return the files and folders that the records depend on, besides the sources and the points."""
        return []

    def revision(self) -> Any:
        """Return, as JSON, the revisions of the code and the networks that make the records."""
        return None

    def basis(self, collection: Collection) -> str:
        """Return a checksum of the settings that all records must share to be analysed together."""
        return ""

    @abstractmethod
    def plan(
        self, folder: Folder, collection: Collection, found: Found, subjects: Subjects, workers: Workers
    ) -> Plan:
        """Find and check the inputs without writing anything. Raise InputError for input that cannot be used."""

    def may_be_misnamed(self, index: Index, collection: Collection, subjects: Subjects) -> bool:
        """Tell whether these tables could give the inputs different ids from the ids that they were read with."""
        return False

    def digests_in(self, source: Source, entries: Sequence[Entry], workers: Workers) -> set[str]:
        """Return checksums of a source's inputs, including at least every input that is among these entries."""
        sizes = {entry.stats[0] for entry in entries if entry.stats}
        files = (listing_of(source, self.suffixes) or {}).values()
        return {
            hashlib.sha256(Path(file.path).read_bytes()).hexdigest() for file in files if file.size in sizes
        }

    def look_alike(self, one: Path, other: Path) -> bool:
        """Tell whether two different files with the same name may be versions of one input."""
        return False

    @abstractmethod
    def assess(self, index: Index, collection: Collection) -> list[Assessment]:
        """Run the quality checks on each entry that has not failed."""

    @abstractmethod
    def picture(self, index: Index, collection: Collection, row: int, entry: Entry) -> Picture:
        """Return the picture for an input's card in quality.html."""

    @abstractmethod
    def methods(self, index: Index, collection: Collection) -> str: ...
