"""The `status` command, which lists a study's sources and results and changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featurex.analyses.runs import track_results
from featurex.errors import InputError, counted
from featurex.inputs.registry import KINDS
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.linking import Subjects
from featurex.store.folder import Folder
from featurex.store.results import EARLIER, pending
from featurex.tracking.changes import (
    CHANGED,
    NOT_FOLLOWED,
    UNAVAILABLE,
    UNCHANGED,
    SourceCheck,
)
from featurex.tracking.missing import last_known
from featurex.tracking.own_measures import state_of
from featurex.workspace.notices import kept_records, open_questions, stray_decisions
from featurex.workspace.opening import as_saved


@dataclass(frozen=True)
class Status:
    """A study's sources and results.

    Attributes
    ----------
    sources : dict of str to str
        Each source's state: ``unchanged``, ``unavailable``, ``no longer followed``, or ``changed`` with details.
    results : dict of str to str
        Each result's state, by folder: ``current``, or the reason why the result is not current.
    findings : list of str
        The same states in sentences, with any decisions that fit no input.
    """

    sources: dict[str, str]
    results: dict[str, str]
    findings: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.findings)


def status_of(path: Path) -> Status:
    is_migrated = Folder(path).earlier_format is None
    folder, subjects = as_saved(path)
    sources = list(_sources(folder, subjects))
    lines = ["Sources", *(f"  {role}: {place}: {state}" for role, place, state in sources)]
    results = dict.fromkeys(folder.state.runs, "judged once the study is up to date")
    try:
        snapshot = Snapshot.of(folder, subjects)
        results |= _results(snapshot, is_migrated)
        notices = [*open_questions(snapshot), *kept_records(snapshot), *stray_decisions(snapshot)]
    except InputError as error:
        notices = [str(error)]
    lines += ["Results", *([f"  {name}: {state}" for name, state in results.items()] or ["  None yet."])]
    if earlier := len(list((folder / EARLIER).glob("*/"))):
        lines.append(f"  {counted(earlier, 'earlier result')} in {EARLIER}")
    if any(state.startswith(CHANGED) for _, _, state in sources):
        notices.append(
            "The states of the results do not reflect these changes yet. `featurex update`, or any analysis, "
            "reads the changes."
        )
    return Status({place: state for _, place, state in sources}, results, [*lines, *notices])


def _sources(folder: Folder, subjects: Subjects) -> Iterator[tuple[str, str, str]]:
    """Yield the role, path and state of each source."""
    for name, collection in folder.state.inputs.items():
        check, entries = SourceCheck(folder, KINDS[name], collection), last_known(folder, name).entries
        for source in collection.sources:
            count = sum(entry.source == source.key for entry in entries)
            yield counted(count, check.kind.noun), source.path, check.state_of(source)
        for place in check.points:
            yield f"points for {name}", place, check.state_of_points(place)
    for name, each in zip(subjects.table_names, subjects.tables, strict=True):
        state = UNAVAILABLE if each.is_unavailable else CHANGED if each.has_changed else UNCHANGED
        yield f"table {each.name}" if each.file else "table", name, state if each.file else NOT_FOLLOWED
    for name, own in folder.state.own_measures.items():
        yield f"measures for {name}", own.file, state_of(own) if own.followed else NOT_FOLLOWED


def _results(snapshot: Snapshot, is_migrated: bool) -> dict[str, str]:
    folder, tracker, states = snapshot.folder, track_results(snapshot), {}
    for name in folder.state.runs:
        if pending(folder.path, name):
            states[name] = "waiting for a file in its folder to be closed"
        elif manifest := tracker.current(name):
            states[name] = "current" if manifest.is_whole(folder / name) else "edited or damaged"
        elif is_migrated:
            states[name] = "out of date"
    return states
