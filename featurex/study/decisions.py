"""What the user decided about the inputs. Nothing but the user ever removes these."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from featurex.study.folder import read_json, stamp, write_json
from featurex.study.inputs.index import Entry

_FILE = "review.json"


@dataclass
class Decisions:
    excluded: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # for each kind of input, ids and digests
    accepted: list[str] = field(default_factory=list)  # digests of files whose warnings were looked at

    @classmethod
    def load(cls, study: Path) -> "Decisions":
        return cls(**(read_json(study / _FILE) or {}))

    def save(self, study: Path) -> None:
        write_json(study / _FILE, asdict(self))

    def excluded_among(self, kind: str, entries: Sequence[Entry]) -> dict[str, str]:
        """Each excluded input's id, with the id that it was excluded under: a renamed file is known by its content."""
        ids, saved = {entry.id for entry in entries}, self.excluded.get(kind, {})
        renamed = {digest: id for id, digest in saved.items() if digest and id not in ids}
        found = {entry.id: entry.id if entry.id in saved else renamed.get(entry.digest) for entry in entries}
        return {id: old for id, old in found.items() if old is not None}

    def exclude(
        self, kind: str, entries: Sequence[Entry], chosen: Sequence[Entry], excluded: bool = True
    ) -> None:
        before, saved = self.excluded_among(kind, entries), self.excluded.setdefault(kind, {})
        for entry in chosen:
            saved.pop(before.get(entry.id, entry.id), None)
            if excluded:
                saved[entry.id] = entry.digest

    def accept(self, digest: str, accepted: bool = True) -> None:
        self.accepted = sorted({*self.accepted, digest} if accepted else set(self.accepted) - {digest})


@dataclass(frozen=True)
class Corrections:
    """Corrected landmarks of one scheme. They follow a photo's content, so they survive its renaming."""

    study: Path
    scheme: str

    def get(self, digest: str) -> np.ndarray | None:
        # It is asked for every photo of every run, and pathlib would take ten times as long to find none.
        if not os.path.exists(f"{self.study}/{self._name(digest)}"):  # noqa: PTH110
            return None
        saved = read_json(self._path(digest))
        return None if saved is None else np.array(saved["landmarks"], dtype=float)

    def set(self, digest: str, photo: str, landmarks: np.ndarray | None) -> None:
        if landmarks is None:
            self._path(digest).unlink(missing_ok=True)
        else:
            write_json(self._path(digest), {"id": photo, "landmarks": landmarks.tolist()}, indent=None)

    def stamp(self) -> str:
        """Changes whenever any correction does."""
        return stamp(
            [(path.name, read_json(path)) for path in sorted((self.study / "corrections").glob("[!.]*.json"))]
        )

    def _path(self, digest: str) -> Path:
        return self.study / self._name(digest)

    def _name(self, digest: str) -> str:
        return f"corrections/{digest[:20]}-{self.scheme}.json"
