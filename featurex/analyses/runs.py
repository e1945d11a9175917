"""The running of an analysis, the saving of its result, and the moving of outdated results to `earlier`."""

import json
import logging
import re
from collections import Counter
from itertools import chain
from typing import Any

from featurex.analyses import aliases
from featurex.analyses.analysis import Analysis, Output
from featurex.analyses.attrition import DESIGN, with_attrition
from featurex.analyses.context import UNUSABLE, Context
from featurex.analyses.registry import ANALYSES
from featurex.analyses.result import Result
from featurex.analyses.settings import AnalysisSettings
from featurex.analyses.variables import Variables
from featurex.errors import counted, listing
from featurex.formats.tables.writing import encode_table
from featurex.inputs.snapshot import Snapshot
from featurex.parallel import Workers
from featurex.report.section import render_figures
from featurex.report.verdicts import with_verdicts
from featurex.store import results
from featurex.store.documents import read_json
from featurex.store.results import MEMBERS, PENDING, SECTION, Manifest
from featurex.store.state import Run, result_folder
from featurex.tracking.results import ResultTracker

log = logging.getLogger("featurex")


def track_results(snapshot: Snapshot) -> ResultTracker:
    """Return the tracker that decides which of this study's results are current."""
    return ResultTracker(snapshot, ANALYSES, Variables)


def run_analysis(
    snapshot: Snapshot, analysis: Analysis, settings: AnalysisSettings, workers: Workers
) -> Result:
    """Run an analysis and save its result.

    The analysis does not run if the study already holds a complete result for the same inputs and settings, either
    in its folder or pending.
    """
    folder, tracker, wanted = snapshot.folder, track_results(snapshot), settings.to_json()
    name = result_folder(analysis.name, settings.name)
    manifest = tracker.current(name)
    if not (manifest and tracker.has_settings(manifest, wanted) and manifest.is_whole(folder / name)):
        manifest = results.pending(folder.path, name)
        if not manifest or not tracker.has_settings(manifest, wanted) or tracker.why_outdated(name, manifest):
            context = Context(
                tracker,
                workers,
                wanted.get("source"),
                name,
                settings.where,
                bool(wanted.get("as_photographed")),
                wanted.get("group") or (),
            )
            with context.aliases.restored_in_messages():
                output = analysis.run(context, settings)
            manifest = _stage(context, analysis, settings, output)
        _install(tracker, name, manifest)
    section = shown_sections(track_results(snapshot), analysis.name)[name]
    return Result(folder / name, section["findings"], manifest.tables, section)


def shown_sections(tracker: ResultTracker, analysis: str) -> dict[str, dict[str, Any]]:
    """Return the section of each current run of an analysis as it is shown, by the run's folder."""
    folder = tracker.snapshot.folder
    runs = sorted(name for name, run in folder.state.runs.items() if run.analysis == analysis)
    read: dict[str, Any] = {
        name: read_json(folder / name / SECTION, derived=True) for name in runs if tracker.current(name)
    }
    stored = {name: section for name, section in read.items() if section}
    worded = with_verdicts(list(stored.values()))
    return {name: with_attrition(each, tracker, name) for name, each in zip(stored, worded, strict=True)}


def _stage(context: Context, analysis: Analysis, settings: AnalysisSettings, output: Output) -> Manifest:
    import pandas as pd

    name, section = result_folder(analysis.name, settings.name), output.section
    left_out = pd.DataFrame(context.left_out, columns=["subject", "scope", "reason"], dtype=object)
    tables = {
        table: context.aliases.restored_table(frame)
        for table, frame in {**output.tables, "left_out": left_out}.items()
    }
    section.notes.extend(context.notes)
    counts = Counter(row[1:] for row in context.left_out if row[1] != UNUSABLE)
    omissions = [
        f"{counted(count, 'subject')} left out of {scope} ({why})" for (scope, why), count in counts.items()
    ]
    section.notes.extend(f"{omission}; see {analysis.name}/left_out.csv." for omission in omissions)
    chosen = context.choice_methods()
    omitted = f"There {'was' if list(counts.values()) == [1] else 'were'} {listing(omissions, 6)}." * bool(
        omissions
    )
    described = section.to_json() | {
        "findings": [*section.findings, *filter(None, [chosen])],
        "methods": " ".join(filter(None, [chosen, section.methods, omitted])),
        DESIGN: context.design(),
    }
    if context.aliases.are_in(json.dumps(described)):
        described["notes"] = [*section.notes, aliases.NOTE]
    if settings.name:
        described = _labelled(described, analysis.name, settings.name)
    files = {
        **output.files,
        **render_figures(section, context.workers),
        **{f"{table}.csv": encode_table(frame) for table, frame in tables.items()},
        SECTION: json.dumps(described),
        MEMBERS: json.dumps([vars(member) for member in context.members()]),
    }
    texts = {table: [c for c in frame if frame[c].dtype.kind == "O"] for table, frame in tables.items()}
    manifest = Manifest(
        analysis.name, settings.name, settings.to_json(), analysis.revision, context.reads(), texts
    )
    results.stage(context.folder.path, name, manifest, chain(files.items(), output.streamed))
    return manifest


def _labelled(section: dict[str, Any], analysis: str, label: str) -> dict[str, Any]:
    """Label the section of a named run, and make its sentences point to that run's folder."""
    folder = re.compile(rf"(?<= ){analysis}(?=/)")
    sentences = {
        part: [folder.sub(result_folder(analysis, label), line) for line in section[part]]
        for part in ("findings", "notes", "headlines")
    }
    return section | sentences | {"title": f"{section['title']}: {label}"}


def _install(tracker: ResultTracker, name: str, manifest: Manifest) -> None:
    folder = tracker.snapshot.folder
    folder.state.runs[name] = Run(
        manifest.analysis, manifest.name, manifest.settings, list(manifest.reads.results)
    )
    folder.save()
    if old := Manifest.load(folder / name):
        same = tracker.has_settings(old, manifest.settings)
        cause = "Its files were edited or damaged." if same else "It was run again with other settings."
        retire(tracker, name, old, tracker.why_outdated(name, old) or [cause])
    results.install(folder.path, name, manifest)


def retire(tracker: ResultTracker, name: str, manifest: Manifest, reasons: list[str]) -> None:
    if not manifest.moved_to:
        manifest.outdated_by, manifest.changed_inputs = reasons, tracker.changed_inputs(name, manifest)
    place = results.retire(tracker.snapshot.folder.path, name, manifest)
    log.warning("The last result of %s moved to %s. %s", name, place, " ".join(manifest.outdated_by))


def tidy_results(snapshot: Snapshot) -> None:
    """Install pending results, and move outdated results to `earlier`, as far as open files allow."""
    folder = snapshot.folder
    for staged in list((folder / PENDING).glob("*")):
        try:
            if manifest := Manifest.load(staged):
                _install(track_results(snapshot), staged.name, manifest)
            else:
                results.discard_pending(folder.path, staged.name)
        except PermissionError as error:
            log.warning(
                "A new result of %s is waiting. Close %s, and run any command.", staged.name, error.filename
            )
    tracker = track_results(snapshot)
    # All results are checked before any is moved, since one may depend on another.
    outdated = [name for name in folder.state.runs if not tracker.current(name)]
    for name in outdated:
        if (old := Manifest.load(folder / name)) and not results.pending(folder.path, name):
            try:
                retire(
                    tracker, name, old, tracker.why_outdated(name, old) or ["Other settings were asked for."]
                )
            except PermissionError as error:
                log.warning(
                    "The result in %s is out of date. Close %s, so that the result can be moved.",
                    name,
                    error.filename,
                )
