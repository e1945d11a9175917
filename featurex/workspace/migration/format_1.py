"""What study format 1 needs, besides the steps from format 2."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featurex.analyses.context import Context
from featurex.analyses.runs import track_results
from featurex.analyses.variables import Variables, is_coded
from featurex.errors import InputError
from featurex.formats.tables import Table, fold
from featurex.inputs.registry import KINDS
from featurex.inputs.snapshot import ROSTERS, Snapshot
from featurex.inputs.sources import listing_of
from featurex.inputs.subjects.linking import SUBJECTS_FILE, Subjects, SubjectTable
from featurex.parallel import Workers
from featurex.store.decisions import DECISIONS_FILE
from featurex.store.documents import DIGEST_LENGTH, checksum, json_digest, read_json, write_json
from featurex.store.folder import Folder, remove_files
from featurex.store.index import Entry, outcome_of, read_arrays
from featurex.store.results import MEMBERS, RECEIVED, Manifest, Member, Reads, members_of
from featurex.store.state import AtlasOrigin, Collection, Run, Source, State

Saved = dict[str, Any]


def state(saved: Saved) -> State:
    return State(
        inputs={kind: _collection(each) for kind, each in saved["inputs"].items()},
        runs={name: _run(name, each["settings"]) for name, each in saved["analyses"].items()},
    )


def _collection(saved: Saved) -> Collection:
    settings, atlas = dict(saved.get("settings", {})), dict(saved.get("atlas") or {})
    points = settings.pop("landmarks", None) or saved.get("guides")
    if atlas and "file" in atlas:
        settings["atlas"] = atlas["file"]
    paths = saved.get("folders") or saved.get("paths", [])
    return Collection(
        [Source(path, json_digest(path), [points] if points else []) for path in paths],
        points,
        settings,
        saved.get("scheme"),
        saved.get("models", {}),
        saved.get("mean", []),
        AtlasOrigin(atlas.pop("stamp"), **atlas) if atlas else None,
    )


def _run(analysis: str, settings: Saved) -> Run:
    kept = {name: value for name, value in settings.items() if name != "answers"}
    kept.pop("within_sex", None)  # Nobody chose False, which was the default.
    return Run(analysis, None, kept, ["taxonomy"] if analysis == "survey" else [])


def decisions(folder: Folder) -> Saved:
    """Read the decisions, in format 2 or later."""
    saved: Any = read_json(folder / DECISIONS_FILE) or {}
    if "excluded" not in saved:
        return saved
    exclusions = []
    for kind, excluded in saved["excluded"].items():
        index = folder.index(kind)
        present = {entry.id: entry.digest for entry in (index.entries if index else ())}
        for id, digest in excluded.items():
            # Format 1 went on excluding a file that was edited under its name. After a swap, the face is meant.
            digests = [digest] if digest in present.values() else [digest, present.get(id, "")]
            exclusions.append(
                {"name": id, "kind": kind, "digests": [d[:DIGEST_LENGTH] for d in digests if d]}
            )
    return {"exclusions": exclusions, "accepted": [digest[:DIGEST_LENGTH] for digest in saved["accepted"]]}


def subjects(folder: Folder) -> Subjects:
    saved: Any = read_json(folder / SUBJECTS_FILE) or {}
    if "table" not in saved:
        return Subjects.load(folder)
    table = saved["table"] and SubjectTable(
        Table(**saved["table"]), saved["id_column"], saved["file"], "format 1"
    )
    return Subjects([table] if table else [], saved["id_pattern"])


def entry(folder: Folder, kind: str, old: Entry, checksums: list[int], landmarks: np.ndarray | None) -> Entry:
    """Give an entry its source and its outcome."""
    if kind == "shapes":
        return replace(
            old, facts={}, source=old.source or json_digest(old.facts["path"]), outcome=old.short_digest
        )
    sources = folder.state.inputs[kind].sources
    holders = [each for each in sources if Path(each.path, old.file).exists()]
    away = [each for each in sources if listing_of(each, KINDS[kind].suffixes) is None]
    return replace(
        old, source=old.source or [*holders, *away, *sources][0].key, outcome=outcome_of(checksums, landmarks)
    )


def adopt_results(folder: Folder, subjects: Subjects, analyses: dict[str, Saved]) -> None:
    """Give each result's folder a manifest. A result stays current if its inputs have not changed."""
    from featurex.analyses.survey.answers import ARRIVALS
    from featurex.analyses.survey.surveyed import Surveyed
    from featurex.analyses.taxonomy.portable import FILE, Portable
    from featurex.analyses.taxonomy.saved import SCORES, SavedTaxonomy

    rosters: Any = read_json(folder / ROSTERS, derived=True)
    is_whole = bool(rosters) and all(map(folder.index, folder.state.inputs))
    snapshot = Snapshot.of(folder, subjects) if is_whole else None
    if arrivals := analyses.get("survey", {}).get("settings", {}).get("answers"):
        write_json(folder / ARRIVALS, arrivals)
    for name, saved in sorted(analyses.items(), key=lambda item: item[0] == "survey"):
        if "stamp" not in saved:
            remove_files(folder.path, saved["files"])  # A kill left it half written.
            continue
        files = [Path(file).relative_to(name).as_posix() for file in saved["files"]]
        checksums = dict(zip(files, saved["checksums"], strict=True))
        manifest = Manifest(
            name,
            None,
            folder.state.runs[name].settings,
            1,
            Reads(),
            saved["tables"],
            checksums,
            saved["version"],
        )
        members = _members(folder, saved["kinds"], rosters["rows"] if rosters else {})
        write_json(folder / name / MEMBERS, [vars(member) for member in members], None)
        manifest.checksums[MEMBERS] = checksum(folder / name / MEMBERS)
        if snapshot and members == [member for kind in saved["kinds"] for member in snapshot.members[kind]]:
            manifest.reads = _reads(snapshot, name, saved)
        if not (snapshot and manifest.reads.inputs and saved["stamp"] in _stamps(snapshot, saved)):
            manifest.outdated_by = ["The inputs changed."]
        elif _was_misread(snapshot, name, saved):
            manifest.outdated_by = ["This version of featurex reads its variables or its subjects otherwise."]
        manifest.save(folder / name)
        if name == "taxonomy" and "survey" in analyses and manifest.is_whole(folder / name):
            file, arrays = Portable.load(folder / name / FILE), read_arrays(folder / name / SCORES)
            inputs = {member.id: member for member in members_of(folder / name)}
            Surveyed.of(SavedTaxonomy(file, arrays, inputs), None).save(folder.path)


def _was_misread(snapshot: Snapshot, analysis: str, saved: Saved) -> bool:
    """Tell whether a result used inputs with a flaw that version 0.1.0 did not detect."""
    from featurex.analyses.relatives import find_families

    context, settings = (
        Context(track_results(snapshot), Workers(), saved["settings"].get("source"), analysis),
        saved["settings"],
    )
    subjects = sorted({member.subject for kind in saved["kinds"] for member in snapshot.members[kind]})
    is_test = analysis in ("traits", "signature", "dimorphism")
    if is_test and any(each.from_shape for each in context.variables.asked(settings.get("traits", ()))):
        return True
    covariates = set(map(fold, settings.get("covariates", ())))
    try:
        for table, column in (context.column(subjects, name, "traits") for name in saved["columns"]):
            if table.is_numeric(column) and fold(column) != fold(settings.get("height") or ""):
                table.numbers(column)  # It refuses codes for missing values.
            spellings = {fold(cell).removesuffix(".") for cell in table.values(column)}
            if not table.is_numeric(column) and len(set(table.levels(column))) < len(spellings):
                return True
            if fold(column) in covariates and is_coded(table, column):
                return True
        for kind in saved["kinds"]:
            context.sample(kind)
        return is_test and not find_families(context, subjects, None).same_person.empty
    except InputError:
        return True


def _members(folder: Folder, kinds: list[str], rosters: dict[str, list[Saved]]) -> list[Member]:
    members = []
    for kind in kinds:
        index = folder.index(kind)
        used = {row["id"]: row["subject"] for row in rosters.get(kind, ()) if row["used"]}
        members += [
            Member(kind, entry.id, used[entry.id], entry.digests, entry.outcome)
            for entry in (index.entries if index else ())
            if entry.id in used
        ]
    return members


def _reads(snapshot: Snapshot, name: str, saved: Saved) -> Reads:
    tracker, kinds = track_results(snapshot), saved["kinds"]
    variables = Variables(tracker, saved["settings"].get("source"), name)
    reads = Reads({kind: snapshot.input_digests[kind] for kind in kinds})
    reads.variables = {column: variables.digest(column, kinds) for column in saved["columns"]}
    if name == "survey":
        reads.results = {"taxonomy": tracker.digest("taxonomy")}
        reads.files = {RECEIVED: tracker.file_digest(RECEIVED) or ""}
    return reads


def _stamps(snapshot: Snapshot, saved: Saved) -> list[str]:
    """Compute the digests that format 1 would give a result now, without and with the measures."""
    keys = {
        (kind, entry.id): entry.key for kind, index in snapshot.indexes.items() for entry in index.entries
    }
    inputs = [
        [(m.id, keys[kind, m.id], m.subject) for m in snapshot.members[kind]] for kind in saved["kinds"]
    ]
    subjects = sorted({subject for used in inputs for _, _, subject in used})
    table = snapshot.joined.table and snapshot.joined.table_of(subjects, "")
    columns = [table and table.columns.get(table.find(name) or "") for name in saved["columns"]]
    return [json_digest(inputs, columns), json_digest([*inputs, *snapshot.shape_kinds], columns)]
