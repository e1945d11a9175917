"""Removing what is left of a subject who has withdrawn, once their inputs and rows have gone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from featurex.analyses.choice import Choice
from featurex.analyses.registry import ANALYSES
from featurex.analyses.runs import track_results
from featurex.analyses.variables import Variables
from featurex.errors import InputError, listing
from featurex.formats.files import remove_partial_files
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.matching import loose, row_digest
from featurex.store.corrections import Corrections
from featurex.store.decisions import anonymous
from featurex.store.documents import checksum, write_json
from featurex.store.folder import remove_files
from featurex.store.results import MEMBERS, PENDING, Manifest, members_of, result_folders
from featurex.store.state import result_folder
from featurex.workspace.kept_outputs import erase_from_outputs
from featurex.workspace.table_rows import drop_rows


def finish_erasures(snapshot: Snapshot, locked_pages: Sequence[str]) -> None:
    """Remove erased subjects from corrections, surveys, outputs and results.

    This needs only the digests, so any later command can finish an erasure that was interrupted.
    """
    folder, decisions = snapshot.folder, snapshot.folder.decisions
    if not (unfinished := [erasure for erasure in decisions.erasures if erasure.unfinished]):
        return
    from featurex.analyses.survey.surveyed import Surveyed

    digests, subjects = decisions.erased_digests, {erasure.name for erasure in unfinished}
    remove_partial_files(folder.path)
    Corrections.load(folder.path).remove(digests)
    decisions.withdraw_acceptance(digests)
    for surveyed in Surveyed.load_all(folder.path):
        surveyed.erase(digests)
        surveyed.save(folder.path)
    in_use = [*locked_pages, *erase_from_outputs(folder.path, digests)]
    for asked in folder.state.runs.values():
        asked.settings = _with_clean_condition(snapshot, asked.settings)
    folder.save()
    for result in result_folders(folder.path):
        manifest, members = Manifest.load(result), members_of(result)
        if manifest is None:
            continue
        manifest.settings = _with_clean_condition(snapshot, manifest.settings)
        names = {name for m in members if not digests.isdisjoint(m.digests) for name in (m.id, m.subject)}

        def is_theirs(text: str, names: set[str] = names) -> bool:
            return text in names or (bool(names) and anonymous(text) in subjects)

        def is_typed_for_them(text: str, names: set[str] = names) -> bool:
            return is_theirs(text) or loose(text) in set(map(loose, names))

        name = result_folder(manifest.analysis, manifest.name)
        if names and (without_faces := ANALYSES[manifest.analysis].without_faces):
            if (run := folder.state.runs.get(name)) and track_results(snapshot).has_settings(
                manifest, run.settings
            ):
                run.settings = without_faces(run.settings, result, is_typed_for_them)
                folder.save()
            manifest.settings = without_faces(manifest.settings, result, is_typed_for_them)
        # Anywhere else, it is an earlier result or a copy that the user made.
        if names and name in folder.state.runs and result in (folder / name, folder / PENDING / name):
            in_use.append(result.name)
        else:
            _scrub(result, manifest, digests, is_theirs if names else None)
    if in_use:
        raise InputError(
            f"The erasure is not finished, since another program has {listing(in_use)} open in {folder.path}. "
            "Close it, and run `featurex update`."
        )
    for erasure in unfinished:
        erasure.unfinished = False
    folder.save_decisions()


def _with_clean_condition(snapshot: Snapshot, settings: dict[str, Any]) -> dict[str, Any]:
    """Return stored settings whose condition names no erased subject, by an id or by a level of their own."""
    if not (where := settings.get("where")):
        return settings
    rows = {erasure.row for erasure in snapshot.folder.decisions.erasures}
    choice = Choice(Variables.of_result(track_results(snapshot), settings), where)
    return settings | {"where": choice.without_erased(lambda text: row_digest(text) in rows)}


def _scrub(
    result: Path, manifest: Manifest, digests: frozenset[str], is_theirs: Callable[[str], bool] | None
) -> None:
    """Remove the erased subjects' rows from a result's tables, and delete its pictures, arrays and pages."""
    manifest.changed_inputs = {
        verb: {id: digest for id, digest in ids.items() if digest not in digests}
        for verb, ids in manifest.changed_inputs.items()
    }
    if is_theirs:
        tables = [f"{name}.csv" for name in manifest.tables]
        remove_files(result, manifest.checksums.keys() - {*tables, MEMBERS})
        subjects = {member.subject for member in members_of(result)}
        for file, texts in zip(tables, manifest.tables.values(), strict=True):
            drop_rows(result / file, texts, subjects, is_theirs)
        manifest.checksums = {file: checksum(result / file) for file in (*tables, MEMBERS)}
        manifest.outdated_by = [
            *manifest.outdated_by[:1],
            "A subject was erased, with all that could show them.",
        ]
    manifest.save(result)
    if is_theirs:
        # Last, since it is how their names are found.
        write_json(
            result / MEMBERS, [vars(m) for m in members_of(result) if digests.isdisjoint(m.digests)], None
        )
