"""Which of a study's results are current, and what has outdated the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from featurex.errors import listing
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.sources import listing_of
from featurex.settings import Settings
from featurex.store.documents import checksum, json_digest
from featurex.store.results import RECEIVED, Manifest, members_of
from featurex.store.state import Run


class Analysis(Protocol):
    """What tracking needs to know of an analysis."""

    @property
    def revision(self) -> int: ...

    @property
    def settings(self) -> type[Settings]: ...

    @property
    def variables(self) -> Callable[[Path], list[Any]] | None: ...


class Variables(Protocol):
    """What tracking needs to know of a study's variables."""

    def digest(self, name: str, kinds: Iterable[str]) -> str: ...


class ResultTracker:
    """The judge of which results are current. It caches its answers, so make a new one after a result changes.

    `variables` is called with this tracker, the kind of input whose shapes are measured, and a result's folder.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        analyses: Mapping[str, Analysis],
        variables: Callable[["ResultTracker", str | None, str], Variables],
    ) -> None:
        self.snapshot, self.analyses, self._variables = snapshot, analyses, variables
        self._folder = snapshot.folder
        self._current: dict[str, Manifest | None] = {}

    def current(self, result: str) -> Manifest | None:
        """Return the manifest in a result's folder, if that result was asked for and is not outdated."""
        if result not in self._current:
            self._current[result] = None  # No result can rest on itself.
            run, manifest = self._folder.state.runs.get(result), Manifest.load(self._folder / result)
            if (
                run
                and manifest
                and self.has_settings(manifest, run.settings)
                and not self.why_outdated(result, manifest)
            ):
                self._current[result] = manifest
        return self._current[result]

    def has_settings(self, manifest: Manifest, settings: dict[str, Any]) -> bool:
        """Tell whether a result was made with these settings. A setting that is not stored counts at its default."""
        declared = self.analyses[manifest.analysis].settings
        return declared.from_json(manifest.settings).to_json() == declared.from_json(settings).to_json()

    def why_outdated(self, result: str, manifest: Manifest) -> list[str]:
        """Return a sentence for each change that outdates a result."""
        reads = manifest.reads
        if manifest.outdated_by:
            return manifest.outdated_by
        found = [
            f"The {kind} changed."
            for kind, saved in reads.inputs.items()
            if self.snapshot.input_digests.get(kind) != saved
        ]
        # New subjects always change the variables, so that would be no second reason.
        if not found:
            variables = self._variables(self, manifest.settings.get("source"), result)
            digests = reads.variables.items()
            if changed := [name for name, saved in digests if variables.digest(name, reads.inputs) != saved]:
                found.append(f"The variable{'s' if len(changed) > 1 else ''} {listing(changed)} changed.")
        found += [
            f"The result in {name} changed."
            for name, saved in reads.results.items()
            if self.digest(name) != saved
        ]
        found += [
            "The answers changed." if path == RECEIVED else f"{Path(path).name} changed."
            for path, saved in reads.files.items()
            if self.file_digest(path) not in (saved, None)
        ]
        if reads.sources_missed and self.unavailable_sources() < reads.sources_missed:
            found.append("The original photos are in reach again.")
        if manifest.revision != self.analyses[manifest.analysis].revision:
            found.append("The method changed in another version of featurex.")
        return found

    def changed_inputs(self, result: str, manifest: Manifest) -> dict[str, dict[str, str]]:
        """Return the inputs that were added, removed or changed since a result was made, as digests by id."""
        before = {
            (m.kind, m.id): m for m in members_of(self._folder / result) if m.kind in manifest.reads.inputs
        }
        now = {
            (m.kind, m.id): m for kind in manifest.reads.inputs for m in self.snapshot.members.get(kind, ())
        }
        changes = {
            "added": [member for key, member in now.items() if key not in before],
            "removed": [member for key, member in before.items() if key not in now],
            "changed": [
                member
                for key, member in now.items()
                if key in before
                and (member.subject, member.outcome) != (before[key].subject, before[key].outcome)
            ],
        }
        return {verb: {m.id: m.digests[0] for m in members} for verb, members in changes.items() if members}

    def digest(self, result: str) -> str:
        """Return a digest that changes with a result. It is empty while the result is not current."""
        manifest = self.current(result)
        return json_digest(manifest.checksums) if manifest else ""

    def file_digest(self, path: str) -> str | None:
        """Return the digest of a file or folder, or None if it lies outside the study and is unavailable."""
        place = self._folder / path
        if not place.exists() and Path(path).is_absolute():
            return None
        files = sorted(place.glob("*.*")) if place.is_dir() else [place]
        # Hidden files, such as .DS_Store and half-written files, do not count.
        return json_digest(
            [checksum(file) for file in files if file.suffix == ".json" or file.name[0] != "."]
        )

    def unavailable_sources(self) -> int:
        """Count the photo folders that cannot be read."""
        photos = self._folder.state.inputs.get("photos")
        return sum(listing_of(source, PHOTO_SUFFIXES) is None for source in photos.sources) if photos else 0

    def readable_by(self, reader: str | None) -> Iterator[Run]:
        """Yield the current runs that give variables, except those that rest on the result in `reader`."""
        for result, run in self._folder.state.runs.items():
            if not self.analyses[run.analysis].variables or self._rests_on(result, reader):
                continue
            if (manifest := self.current(result)) and manifest.is_whole(self._folder / result):
                yield run

    def _rests_on(self, result: str, other: str | None) -> bool:
        run = self._folder.state.runs.get(result)
        return result == other or any(self._rests_on(each, other) for each in (run.needs if run else ()))
