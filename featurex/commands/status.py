"""`featurex status`: what a study follows and holds, with nothing taken in."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featurex.analyses.runs import track_results
from featurex.errors import InputError, counted, listing
from featurex.inputs.changes import Scrutiny
from featurex.inputs.files import entries_of, known_entries
from featurex.inputs.registry import KINDS
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.sources import Listing, signature_of
from featurex.inputs.subjects.linking import Subjects
from featurex.store.folder import Folder
from featurex.store.index import Entry
from featurex.store.results import EARLIER, pending
from featurex.workspace.opening import as_saved
from featurex.workspace.strays import stray_decisions

_UNCHANGED, _CHANGED, _LOST = "unchanged", "changed", "out of reach"


@dataclass(frozen=True)
class Status:
    """A study's sources and results.

    Attributes
    ----------
    sources : dict of str to str
        By path: ``unchanged``, ``out of reach``, or ``changed`` with what has.
    results : dict of str to str
        By folder: ``current``, or why not.
    findings : list of str
        The same in sentences, with any decisions that fit no input.
    """

    sources: dict[str, str]
    results: dict[str, str]
    findings: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.findings)


def status_of(path: Path) -> Status:
    is_format_1 = Folder(path).format_1 is not None
    folder, subjects = as_saved(path)
    sources = list(_sources(folder, subjects))
    lines = ["Sources", *(f"  {role}: {place}: {state}" for role, place, state in sources)]
    results, notices = dict.fromkeys(folder.state.runs, "judged once the study is up to date"), []
    if not is_format_1:
        try:
            snapshot = Snapshot.of(folder, subjects)
            results, notices = _results(snapshot), stray_decisions(snapshot)
        except InputError as error:
            notices = [str(error)]
    lines += ["Results", *([f"  {name}: {state}" for name, state in results.items()] or ["  None yet."])]
    if earlier := len(list((folder / EARLIER).glob("*/"))):
        lines.append(f"  {counted(earlier, 'earlier result')} in {EARLIER}")
    if any(state.startswith(_CHANGED) for _, _, state in sources):
        notices.append(
            "The results are judged without these changes. `featurex update` takes them in, as any analysis does."
        )
    return Status({place: state for _, place, state in sources}, results, [*lines, *notices])


def _sources(folder: Folder, subjects: Subjects) -> Iterator[tuple[str, str, str]]:
    """Each one's role, path and state."""
    for name, collection in folder.state.inputs.items():
        kind, entries = KINDS[name], known_entries(folder, name)
        scrutiny = Scrutiny.of(folder, kind, collection)
        for source in collection.sources:
            files, own = scrutiny.listings[source.key], entries_of(source, entries, scrutiny.listings)
            state = _LOST if files is None else _UNCHANGED
            if files is not None and signature_of(files) != source.signature:
                inputs = {file: each for file, each in files.items() if file.lower().endswith(kind.suffixes)}
                state = _changes(inputs, own) if kind.has_records else _CHANGED
            yield counted(len(own), kind.noun), source.path, state
        for place, files in scrutiny.points.items():
            is_same = collection.point_signatures.get(place) == signature_of(files)
            yield f"points for {name}", place, _LOST if files is None else _UNCHANGED if is_same else _CHANGED
    for name, each in zip(subjects.table_names, subjects.tables, strict=True):
        state = _LOST if each.is_out_of_reach else _CHANGED if each.has_changed else _UNCHANGED
        yield "table", name, state


def _changes(files: Listing, entries: list[Entry]) -> str:
    seen = {entry.file: entry.seen[:2] for entry in entries}
    changes = {
        "new": [name for name in files if name not in seen],
        "gone": [name for name in seen if name not in files],
        "edited": [
            name for name, file in files.items() if seen.get(name, []) not in ([], [file.size, file.modified])
        ],
    }
    parts = [f"{len(names):,} {what} ({listing(names, 6)})" for what, names in changes.items() if names]
    return f"{_CHANGED}: {'; '.join(parts)}" if parts else _UNCHANGED


def _results(snapshot: Snapshot) -> dict[str, str]:
    folder, tracker, states = snapshot.folder, track_results(snapshot), {}
    for name in folder.state.runs:
        if pending(folder.path, name):
            states[name] = "waiting for a file in its folder to be closed"
        elif manifest := tracker.current(name):
            states[name] = "current" if manifest.is_whole(folder / name) else "edited or damaged"
        else:
            states[name] = "out of date"
    return states
