"""Taking in what has changed in a study's sources, and saying so."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from featurex import __version__
from featurex.errors import counted, listing
from featurex.formats.files import remove_partial_files
from featurex.inputs.kind import Found, Kind, Plan
from featurex.inputs.passed_over import passed_over
from featurex.inputs.points import point_files
from featurex.inputs.sources import Listing, Listings, files_at
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.store.documents import json_digest
from featurex.store.folder import Folder
from featurex.store.index import Index
from featurex.store.state import Collection, Source
from featurex.tracking.decisions import follow_decisions
from featurex.tracking.files import input_files, with_points
from featurex.tracking.missing import delete_records, last_known, with_missing
from featurex.tracking.records import update_records

UNCHANGED, CHANGED, UNAVAILABLE, NOT_FOLLOWED = "unchanged", "changed", "unavailable", "no longer followed"
_RECORDS_STAY = (
    "Missing {name} leave the analyses, but their records stay in the study and are used again if the files come "
    "back. Only `featurex forget` and `featurex exclude --erase` delete records. To go on using them without "
    "their files, give their folder to `featurex forget` with `keep`."
)


@dataclass(frozen=True)
class SourceCheck:
    """A check of the sources of one kind of input, which looks only at the files' sizes and times."""

    folder: Folder
    kind: Kind
    collection: Collection  # it may have other sources and settings than the study has stored

    @cached_property
    def listings(self) -> Listings:
        return self.kind.listings(self.collection)

    @cached_property
    def points(self) -> Listings:
        """The listings of the landmark files, guide points, sliders and links, by path."""
        described = self.kind.described_in(self.collection)
        return {**point_files(self.collection), **{path: files_at(path, ()) for path in described}}

    @property
    def shows_changes(self) -> bool:
        changed_sources = any(map(self._has_changed, self.collection.sources))
        return changed_sources or self._signature() != self.collection.signature

    def _has_changed(self, source: Source) -> bool:
        return source.signature != signature_of(self.listings[source.key])

    def _signature(self) -> str:
        """Return a digest of all that the records depend on, besides their own files."""
        collection, other_files = self.collection, self.kind.other_files(self.folder, self.collection)
        return json_digest(
            __version__,
            self.kind.revision(),
            collection.settings,
            [(source.key, source.path, collection.points_for(source)) for source in collection.sources],
            list(map(signature_of, [*self.points.values(), *(files_at(path, [""]) for path in other_files)])),
            sorted(self.folder.decisions.erased_digests),
        )

    @property
    def unavailable(self) -> list[str]:
        """One sentence for the user about each source that cannot be read."""
        name, sources = self.kind.name, self.collection.sources
        lost = [source.path for source in sources if source.followed and self.listings[source.key] is None]
        return [
            *(
                f"{path} is unavailable or has no {name} left, so the study goes on using its records. If it has "
                "moved, give its new place. If it is gone for good, give it to `featurex forget` with `keep`."
                for path in lost
            ),
            *(
                f"{path} is unavailable, so the study uses what it last read there. If it has moved, give "
                "its new place."
                if path in self.kind.described_in(self.collection)
                else f"The points in {path} are unavailable, so their {name} stay as they were. To stop using "
                "these points, use `reset`."
                for path, files in self.points.items()
                if files is None
            ),
        ]

    def state_of(self, source: Source) -> str:
        """Say for `featurex status` how a source differs from what was last taken in."""
        if (files := self.listings[source.key]) is None:
            return UNAVAILABLE if source.followed else NOT_FOLLOWED
        if not (self._has_changed(source) and self.kind.has_records):
            return CHANGED if self._has_changed(source) else UNCHANGED
        entries = last_known(self.folder, self.kind.name).entries
        stats = {entry.file: entry.stats[:2] for entry in entries if entry.source == source.key}
        now = {
            name: [f.size, f.modified]
            for name, f in files.items()
            if name.lower().endswith(self.kind.suffixes)
        }
        changes = {
            "new": [name for name in now if name not in stats],
            "gone": [name for name in stats if name not in now],
            "edited": [name for name in now if stats.get(name, []) not in ([], now[name])],
        }
        return f"{CHANGED}: {parts}" if (parts := _listed(changes)) else UNCHANGED

    def state_of_points(self, path: str) -> str:
        if (files := self.points[path]) is None:
            return UNAVAILABLE
        return UNCHANGED if self.collection.point_signatures.get(path) == signature_of(files) else CHANGED

    def plan(self, subjects: Subjects, workers: Workers) -> Plan:
        """Find and check the inputs. It writes nothing, and raises InputError for input that cannot be used."""
        kind, collection, files = self.kind, self.collection, []
        if kind.has_records:
            known = last_known(self.folder, kind.name)
            files = input_files(collection, self.listings, kind.suffixes, known)
            files = with_points(files, collection, known, kind.noun)
        changed = {source.key for source in collection.sources if self._has_changed(source)}
        return kind.plan(self.folder, collection, Found(self.listings, changed, files), subjects, workers)

    def take_in(self, plan: Plan, subjects: Subjects, workers: Workers) -> tuple[int, list[str]]:
        """Carry out a plan. Return the number of inputs that were processed, and sentences on what has changed."""
        folder, kind, collection = self.folder, self.kind, self.collection
        before, stored = last_known(folder, kind.name), folder.state.inputs.get(kind.name, collection)
        if not stored.signature:
            remove_partial_files(folder.path)
        basis = kind.basis(stored)
        # Without a signature, the next command resumes this work if it is interrupted.
        collection.signature, folder.state.inputs[kind.name] = "", collection
        folder.save()

        index, processed = plan.run(folder, workers, partial(update_records, folder, workers))
        index = with_missing(folder, kind.name, before, index, basis)
        follow_decisions(folder, kind.name, before, index, subjects)
        folder.save_decisions()
        kept = _without_erased(folder, index, subjects)
        if kept is not folder.index(kind.name):
            folder.save_index(kind.name, kept)
        self._note_signatures(kept)

        notices = _describe(kind, before, kept, folder.decisions.erased_digests) if before.entries else []
        if dropped := sorted(
            {entry.file for entry in index.entries} - {entry.file for entry in kept.entries}
        ):
            notices.append(
                f"Passed over {counted(len(dropped), kind.noun)} with the picture or the name of an erased subject: "
                f"{listing(dropped)}. Give a new participant an id that nobody has had."
            )
        for source in (source for source in collection.sources if source.followed):
            notices += passed_over(kind, Path(source.path), collection.points_for(source))
        return processed, notices

    def _note_signatures(self, index: Index) -> None:
        collection = self.collection
        # A file that could not be read is tried again.
        unread = {entry.source for entry in index.entries if self.kind.has_records and not entry.stats}
        for source in collection.sources:
            files = self.listings[source.key]
            source.signature = "" if files and source.key in unread else signature_of(files)
        collection.point_signatures = {path: signature_of(files) for path, files in self.points.items()}
        # The work itself may have changed the settings, the corrections' files and what is erased.
        collection.signature = self._signature()
        self.folder.save()


def signature_of(files: Listing | None) -> str:
    return json_digest(None if files is None else [(name, *file[1:]) for name, file in files.items()])


def _without_erased(folder: Folder, index: Index, subjects: Subjects) -> Index:
    """Delete the records that an erasure covers. A file that cannot be decoded is matched by its name."""
    if not folder.decisions.erasures:
        return index
    erased, owners = folder.decisions.erased_digests, subjects.of([entry.id for entry in index.entries])
    theirs = {subject for subject, each in folder.decisions.of_subjects(owners).items() if each.erased}
    named = {entry.id for entry, owner in zip(index.entries, owners, strict=True) if owner in theirs}
    return delete_records(folder, index, lambda e: e.has_any(erased) if e.digests else e.id in named)


def _describe(kind: Kind, before: Index, after: Index, erased: frozenset[str]) -> list[str]:
    """Tell the user which inputs were added, lost, renamed or changed."""
    old = {entry.id: entry for entry in before.entries if not entry.has_any(erased)}
    new = {entry.id: entry for entry in after.entries}
    stayed = {id for id in old.keys() & new.keys() if old[id].digest == new[id].digest}
    moved_from = {entry.digest: id for id, entry in old.items() if entry.digests and id not in stayed}
    renamed = {
        id: moved_from[e.digest] for id, e in new.items() if id not in stayed and e.digest in moved_from
    }
    left, missing = set(renamed.values()), {entry.digest for entry in before.missing}
    arrived = [id for id in new if id not in renamed and (id not in old or id in left)]
    changes = {
        "added": [id for id in arrived if new[id].digest not in missing],
        "back": [id for id in arrived if new[id].digest in missing],
        "missing": [
            id for id, e in old.items() if e.digests and id not in left and (id not in new or id in renamed)
        ],
        "renamed": [f"{former} to {id}" for id, former in renamed.items()],
        "changed": [
            id
            for id in new
            if id in old and id not in renamed and id not in left
            if (old[id].outcome, old[id].failure) != (new[id].outcome, new[id].failure)
        ],
    }
    notices = [f"Took in changes to the {kind.name}: {parts}."] if (parts := _listed(changes)) else []
    return [*notices, _RECORDS_STAY.format(name=kind.name)] if changes["missing"] else notices


def _listed(changes: dict[str, list[str]]) -> str:
    return "; ".join(
        f"{len(names):,} {what} ({listing(names, 6)})" for what, names in changes.items() if names
    )
