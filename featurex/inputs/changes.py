"""Taking in what has changed in a study's sources, and saying so."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featurex import __version__
from featurex.errors import counted, listing
from featurex.formats.files import remove_partial_files
from featurex.inputs.following import follow
from featurex.inputs.kind import Kind, Plan
from featurex.inputs.passed_over import passed_over
from featurex.inputs.points import point_files
from featurex.inputs.sources import Listings, files_at, listing_of, signature_of
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.store.documents import json_digest
from featurex.store.folder import Folder, remove_files
from featurex.store.index import Entry, Index, compacted
from featurex.store.state import Collection


@dataclass(frozen=True)
class Scrutiny:
    """A look at the sources of one kind, by sizes and times alone."""

    kind: Kind
    collection: Collection
    listings: Listings
    signature: str
    points: Listings  # of landmark files, guide points, sliders and links, by path

    @classmethod
    def of(cls, folder: Folder, kind: Kind, collection: Collection) -> "Scrutiny":
        suffixes = (*kind.suffixes, *kind.companions)
        listings = {source.key: listing_of(source, suffixes) for source in collection.sources}
        points = point_files(collection)
        points |= {
            path: files_at(path, [Path(path).suffix.lower()]) for path in kind.described_in(collection)
        }
        signature = _signature(folder, kind, collection, points)
        return cls(kind, collection, listings, signature, points)

    @property
    def shows_changes(self) -> bool:
        return self.signature != self.collection.signature or any(
            source.signature != signature_of(self.listings[source.key]) for source in self.collection.sources
        )

    @property
    def out_of_reach(self) -> list[str]:
        """A sentence for each source that is."""
        lost = [source.path for source in self.collection.sources if self.listings[source.key] is None]
        return [
            *(
                f"{path} is out of reach, so its {self.kind.name} stay as they were. If it has moved, give its "
                "new place; to drop them, use `featurex forget`."
                for path in lost
            ),
            *(
                f"{path} is out of reach, so it counts as it was last read. If it has moved, give its new place."
                if path in self.kind.described_in(self.collection)
                else f"The points in {path} are out of reach, so their {self.kind.name} stay as they were. To do "
                "without them, use `reset`."
                for path, files in self.points.items()
                if files is None
            ),
        ]


def _signature(folder: Folder, kind: Kind, collection: Collection, points: Listings) -> str:
    return json_digest(
        __version__,
        collection.settings,
        [(source.key, source.path, collection.points_for(source)) for source in collection.sources],
        list(map(signature_of, points.values())),
        sorted(folder.decisions.erased_digests),
        kind.dependencies(folder, collection),
    )


def carry_out(
    folder: Folder, scrutiny: Scrutiny, plan: Plan, subjects: Subjects, workers: Workers
) -> tuple[int, list[str]]:
    """Gives the number of inputs that were processed, and sentences on what has changed."""
    kind, collection = scrutiny.kind, scrutiny.collection
    old, earlier = folder.index(kind.name), folder.state.inputs.get(kind.name)
    if earlier and not earlier.signature:
        remove_partial_files(folder.path)
    # Until it has a signature again, the next command takes the work up.
    collection.signature, folder.state.inputs[kind.name] = "", collection
    folder.save()
    index, processed = plan.run(folder, workers)
    follow(folder.decisions, kind, old, index, subjects)
    folder.save_decisions()
    erased = folder.decisions.erased_digests
    kept = _without(folder, index, erased)
    if kept is not old:
        folder.save_index(kind.name, kept)
    for source in collection.sources:
        if (files := scrutiny.listings[source.key]) is not None:
            source.inode = Path(source.path).stat().st_ino
        # A file that could not be read is tried again.
        unread = files and any(entry.source == source.key and not entry.seen for entry in kept.entries)
        source.signature = "" if unread else signature_of(files)
    collection.point_signatures = {path: signature_of(files) for path, files in scrutiny.points.items()}
    # The work itself may have changed the settings, the corrections' files and what is erased.
    collection.signature = _signature(folder, kind, collection, scrutiny.points)
    folder.save()

    before = [entry for entry in old.entries if erased.isdisjoint(entry.digests)] if old else kept.entries
    notices = _describe(kind, before, kept.entries)
    if dropped := len(index.entries) - len(kept.entries):
        notices.append(f"Passed over {counted(dropped, kind.noun)} of erased subjects.")
    for source in collection.sources:
        notices += passed_over(kind, Path(source.path), collection.points_for(source))
    return processed, notices


def _without(folder: Folder, index: Index, erased: frozenset[str]) -> Index:
    if not (dropped := [entry for entry in index.entries if not erased.isdisjoint(entry.digests)]):
        return index
    remove_files(folder.path, (name for entry in dropped for name in entry.outputs))
    kept = [erased.isdisjoint(entry.digests) for entry in index.made]
    return replace(
        index,
        entries=[entry for entry in index.entries if erased.isdisjoint(entry.digests)],
        arrays={name: compacted(stack, kept) for name, stack in index.arrays.items()},
    )


def _describe(kind: Kind, before: Sequence[Entry], after: Sequence[Entry]) -> list[str]:
    old, new = ({entry.id: entry for entry in entries} for entries in (before, after))
    stayed = {id for id in old.keys() & new.keys() if old[id].digests[:1] == new[id].digests[:1]}
    moved_from = {entry.digest: id for id, entry in old.items() if id not in stayed}
    renamed = {
        id: moved_from[e.digest] for id, e in new.items() if id not in stayed and e.digest in moved_from
    }
    left = set(renamed.values())
    changes = {
        "added": [id for id in new if id not in renamed and (id not in old or id in left)],
        "removed": [id for id in old if id not in left and (id not in new or id in renamed)],
        "renamed": [f"{former} to {id}" for id, former in renamed.items()],
        "changed": [
            id
            for id in new
            if id in old and id not in renamed and id not in left
            if (old[id].outcome, old[id].failure) != (new[id].outcome, new[id].failure)
        ],
    }
    parts = [f"{len(ids):,} {verb} ({listing(ids, 4)})" for verb, ids in changes.items() if ids]
    return [f"Took in changes to the {kind.name}: {'; '.join(parts)}."] if parts else []
