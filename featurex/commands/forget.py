"""The `forget` command, which drops sources, tables and results."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from featurex.analyses.runs import retire, track_results
from featurex.commands.settings import ForgetSettings
from featurex.errors import InputError, counted, listing
from featurex.formats.files import folded
from featurex.inputs.registry import KINDS
from featurex.store.folder import Folder
from featurex.store.index import DELETED, Entry, Index
from featurex.store.results import Manifest, discard_pending
from featurex.tracking.missing import can_be_restored, delete_records, last_known, restore_records
from featurex.workspace.opening import Workspace

log = logging.getLogger("featurex")


def forget(workspace: Workspace, settings: ForgetSettings) -> None:
    """Stop following sources, tables or results.

    None of them is read, since a damaged one may be the reason why every command fails.
    """
    with workspace.locked() as (folder, subjects):
        sources = [source.path for each in folder.state.inputs.values() for source in each.sources]
        own_measures = folder.state.own_measures
        known = [*sources, *subjects.table_names, *(each.file for each in own_measures.values())]
        missing = [
            name
            for kind in folder.state.inputs
            for entry in last_known(folder, kind).missing
            for name in _names_of(folder, kind, entry)
        ]
        if not settings.keep:
            known += [*folder.state.runs, *missing]
        wanted = {_resolve_item(item, known, folder) for item in settings.items}
        for kind in list(folder.state.inputs):
            (_keep_records if settings.keep else _delete_records)(folder, kind, wanted)
        tables = [
            replace(each, file=None) if name in wanted else each
            for name, each in zip(subjects.table_names, subjects.tables, strict=True)
            if settings.keep or name not in wanted
        ]
        replace(subjects, tables=tables).save(folder)
        folder.state.own_measures = {
            kind: replace(each, followed=False) if each.file in wanted else each
            for kind, each in own_measures.items()
            if settings.keep or each.file not in wanted
        }
        folder.save()
    with workspace.opened() as snapshot:
        for name in wanted & snapshot.folder.state.runs.keys():
            if manifest := Manifest.load(workspace.path / name):
                retire(track_results(snapshot), name, manifest, ["The user dropped it."])
            discard_pending(workspace.path, name)
            del snapshot.folder.state.runs[name]
            snapshot.folder.save()
    fate = "goes on using" if settings.keep else "has dropped"
    log.info("The study no longer follows %s, and %s what came from there.", listing(settings.items), fate)


def _names_of(folder: Folder, kind: str, entry: Entry) -> list[str]:
    """Return the names by which a user may give a missing input: its name, or the path that its file had."""
    sources = folder.state.inputs[kind].sources
    paths = [str(Path(source.path, entry.file)) for source in sources if source.key == entry.source]
    return [entry.name, *(paths if entry.gone == DELETED and KINDS[kind].has_records else ())]


def _delete_records(folder: Folder, kind: str, wanted: Collection[str]) -> None:
    collection, index = folder.state.inputs[kind], last_known(folder, kind)
    keys = {source.key for source in collection.sources if source.path in wanted}
    named = {e.record for e in index.missing if any(name in wanted for name in _names_of(folder, kind, e))}
    kept = delete_records(folder, index, lambda entry: entry.source in keys or entry.record in named)
    collection.sources = [source for source in collection.sources if source.key not in keys]
    if not collection.sources:
        Index.path(folder.path, kind).unlink(missing_ok=True)
        del folder.state.inputs[kind]
    elif kept is not index and folder.index(kind):
        folder.save_index(kind, kept)
    # Another source may hold some of the same inputs.
    for source in collection.sources if keys else ():
        source.signature = ""


def _keep_records(folder: Folder, kind: str, wanted: Collection[str]) -> None:
    collection, index = folder.state.inputs[kind], folder.index(kind)
    if not (sources := [source for source in collection.sources if source.path in wanted]):
        return
    if index is None:
        raise InputError(f"The {kind} in {folder.path} were not finished. Run `featurex update` first.")
    keys, basis = {source.key for source in sources}, KINDS[kind].basis(collection)
    deleted = [entry for entry in index.missing if entry.source in keys and entry.gone == DELETED]
    restored = {entry.id: entry for entry in deleted if can_be_restored(folder, index, entry, basis)}
    if stale := [entry.id for entry in deleted if entry.id not in restored]:
        log.warning(
            "%s cannot be used without their files, since the study's settings have changed since they went "
            "missing: %s.",
            counted(len(stale), KINDS[kind].noun),
            listing(stale),
        )
    if restored:
        log.warning("These missing %s are back in the analyses: %s.", kind, listing(restored))
    folder.save_index(kind, restore_records(folder, index, list(restored.values())))
    for source in sources:
        source.followed = False


def _resolve_item(item: Path, known: Sequence[str], folder: Folder) -> str:
    """Return the source, table or result that the user's path means. A result may be given by its folder."""
    whole = item.resolve()
    spellings = [
        item.as_posix(),
        str(whole),
        *([whole.name] if whole.parent == folder.path.resolve() else []),
    ]
    exact = [each for each in spellings if each in known]
    if found := exact or [each for each in known if folded(each) in map(folded, spellings)]:
        return found[0]
    raise InputError(f"{folder.path} does not follow {item}. Give one of: {listing(known, 20)}.")
