"""Landmarks that the user corrected. They follow a photo's pixels or a scan's mesh, whatever its file is called."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.store.documents import read_json, write_json

FOLDER = "corrections"
_ANY_SCHEME = "*"
SCANS = "scan"  # the scheme under which the named points of scans are filed
# Far less than any edit, in pixels, and more than the rounding of a file that is saved again.
_ROUNDING = 0.1


@dataclass
class Correction:
    id: str  # the photo's, when it was corrected
    landmarks: list[list[float]]
    digests: list[str] = field(default_factory=list)  # of the photo, besides the one in the file's name
    # Roughly where the face has its pupils, which tells it from the photo's other faces in any scheme.
    pupils: list[list[float]] = field(default_factory=list)
    # The uncorrected points when the user began, by which a later edit of the landmark file is noticed.
    replaced: list[list[float]] = field(default_factory=list)
    fixed: list[int] = field(default_factory=list)  # the points that a new fit leaves in place
    # The names of a scan's corrected points. Its other points are not saved.
    names: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Corrections:
    """A study's corrections. Only the corrections of one scheme give landmarks."""

    folder: Path
    scheme: str
    files: dict[str, set[str]]  # the names of the files of all schemes, by each digest of their photos

    @classmethod
    def load(cls, study: Path, scheme: str = _ANY_SCHEME) -> "Corrections":
        corrections = cls(study.resolve() / FOLDER, scheme, {})
        for path in corrections.folder.glob("[!.]*-*.json"):
            corrections._note(path.name, [path.name.partition("-")[0], *_read(path).digests])
        return corrections

    def reload(self, digests: Collection[str]) -> None:
        """Read one photo's corrections again, since another command may have changed them."""
        names = {*self._names(digests), *(f"{digest}-{self.scheme}.json" for digest in digests)}
        for digest in digests:
            self.files[digest] = {name for name in names if (self.folder / name).exists()}

    def saved(self, digests: Iterable[str]) -> Correction | None:
        names = self._own(digests)
        return _read(self.folder / names[0]) if names else None

    def get(self, digests: Iterable[str]) -> np.ndarray | None:
        return np.array(saved.landmarks) if (saved := self.saved(digests)) else None

    def replaced(self, digests: Iterable[str]) -> list[list[float]]:
        return saved.replaced if (saved := self.saved(digests)) else []

    def hides(self, digests: Iterable[str], in_file: np.ndarray) -> bool:
        """Tell whether a landmark file's points are neither the corrected ones nor those that they replaced."""
        saved = self.saved(digests)
        return saved is not None and not any(
            points and abs(in_file - points[: len(in_file)]).max() < _ROUNDING
            for points in (saved.landmarks, saved.replaced)
        )

    def pupils(self, digests: Collection[str]) -> list[list[float]]:
        """Return the pupils of the face that the user corrected in any scheme, or an empty list."""
        names = self._own(digests) or self._names(digests)
        return _read(self.folder / names[0]).pupils if names else []

    def set(self, digests: Collection[str], id: str, landmarks: np.ndarray, **details: Any) -> None:
        """Save a photo's corrected points. `details` are the optional fields of a Correction."""
        name = next(iter(self._own(digests)), f"{min(digests)}-{self.scheme}.json")
        write_json(
            self.folder / name, Correction(id, landmarks.tolist(), sorted(digests), **details), indent=None
        )
        self._note(name, digests)

    def extend(self, digests: Collection[str], id: str) -> None:
        """Note a corrected photo's present id, and any new digest of it."""
        for name in self._names(digests):
            saved = _read(self.folder / name)
            known = sorted({*saved.digests, *digests})
            write_json(self.folder / name, replace(saved, id=id, digests=known), indent=None)

    def remove(self, digests: Collection[str]) -> None:
        for name in self._own(digests):
            (self.folder / name).unlink(missing_ok=True)
            for names in self.files.values():
                names.discard(name)

    def unmatched(self, digests: Iterable[str], scheme: str | None) -> dict[str, str]:
        """Find the corrections that fit none of these digests in this scheme, and return their last ids by file."""
        used = {name for name in self._names(digests) if _scheme_of(name) in (scheme, SCANS)}
        return {name: _read(self.folder / name).id for name in self._names(self.files) if name not in used}

    def _note(self, name: str, digests: Iterable[str]) -> None:
        for digest in digests:
            self.files.setdefault(digest, set()).add(name)

    def _names(self, digests: Iterable[str]) -> list[str]:
        return sorted({name for digest in digests for name in self.files.get(digest, ())})

    def _own(self, digests: Iterable[str]) -> list[str]:
        return [name for name in self._names(digests) if self.scheme in (_scheme_of(name), _ANY_SCHEME)]


def _read(path: Path) -> Correction:
    saved = read_json(path, Correction)
    if saved is None:
        raise FileNotFoundError(f"{path} was removed meanwhile")
    return saved


def _scheme_of(name: str) -> str:
    return name.partition("-")[2].removesuffix(".json")
