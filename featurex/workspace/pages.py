"""The files at the top of a study that follow from the rest: the rosters, quality.html and report.html."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from featurex.analyses.attrition import attrition_digest
from featurex.analyses.registry import ANALYSES
from featurex.analyses.runs import shown_sections, tidy_results, track_results
from featurex.errors import counted, listing
from featurex.formats.files import write_atomic
from featurex.formats.tables.writing import encode_table
from featurex.inputs.registry import KINDS
from featurex.inputs.roster import Row, is_usable
from featurex.inputs.snapshot import ROSTERS, Snapshot
from featurex.inputs.subjects.joining import Joined
from featurex.report.pages import render_quality, render_report
from featurex.report.quality import MOST_CARDS, Card, Gallery, Picture
from featurex.store.documents import json_digest, read_json, write_json
from featurex.tracking.results import ResultTracker

log = logging.getLogger("featurex")
# For each page, a digest of what it was made from.
PAGE_DIGESTS = "arrays/pages.json"
PAGES = ("report.html", "quality.html", "unmatched.csv", *(f"{kind}.csv" for kind in KINDS))


def publish(snapshot: Snapshot) -> list[str]:
    """Save a snapshot's tables, and update the results' folders and the pages to match it.

    Return the pages that could not be written because another program has them open.
    """
    folder = snapshot.folder
    snapshot.subjects.save(folder)
    folder.save_decisions()
    tidy_results(snapshot)
    tracker, joined = track_results(snapshot), snapshot.joined
    pages: dict[str, tuple[Any, Callable[[], str]]] = {
        f"{kind}.csv": (snapshot.digest, partial(_roster, snapshot, kind)) for kind in snapshot.rosters
    }
    pages["quality.html"] = snapshot.digest, partial(_quality, snapshot)
    lacking = joined.without_row, joined.without_file
    if joined.table:
        pages["unmatched.csv"] = lacking, partial(_unmatched, joined)
    results = [(name, tracker.digest(name)) for name in folder.state.runs]
    pages["report.html"] = (
        (snapshot.digest, lacking, results, attrition_digest(snapshot)),
        partial(_report, tracker),
    )

    digests: dict[str, str] = read_json(folder / PAGE_DIGESTS, dict[str, str], derived=True) or {}
    locked = []
    wanted = {name: json_digest(sources) for name, (sources, _) in pages.items()}
    stale = [
        name
        for name in PAGES
        if digests.get(name) != wanted.get(name) or (name in pages and not (folder / name).exists())
    ]
    if not stale:
        return []
    # A page that is being written has no digest, so a kill leaves none under the wrong one.
    write_json(folder / PAGE_DIGESTS, digests := digests | dict.fromkeys(stale, ""))
    rows = {kind: roster.rows for kind, roster in snapshot.rosters.items()}
    write_json(folder / ROSTERS, {"digest": snapshot.digest, "rows": rows}, indent=None)
    for name in stale:
        try:
            if name in pages:
                write_atomic(folder / name, pages[name][1]())
                digests[name] = wanted[name]
            else:
                (folder / name).unlink(missing_ok=True)
                del digests[name]
        except PermissionError:
            log.warning("%s is out of date. Close it, and the next command will write it.", folder / name)
            locked.append(name)
    write_json(folder / PAGE_DIGESTS, digests)
    return locked


def _roster(snapshot: Snapshot, kind: str) -> str:
    roster = snapshot.rosters[kind]
    return encode_table(replace(roster, rows=[*roster.rows, *snapshot.missing_rows(kind)]).columns)


def _quality(snapshot: Snapshot) -> str:
    galleries = []
    for kind, roster in snapshot.rosters.items():
        index = snapshot.indexes[kind]
        picture = partial(roster.kind.picture, index, snapshot.folder.state.inputs[kind])
        made = {entry.id: (row, entry) for row, entry in enumerate(index.made)}
        previews = {entry.id: Picture(entry.preview, (100, 100)) for entry in index.entries if entry.preview}
        cards = [
            Card(row, picture(*made[row["id"]]) if row["id"] in made else previews.get(row["id"]), _use(row))
            for row in roster.worst_first[:MOST_CARDS]
        ]
        galleries.append(Gallery(kind, roster.summary, len(roster.rows), cards))
    return render_quality(galleries)


def _use(row: Row) -> str:
    return "used" if row["used"] else "used in part" if is_usable(row, ()) else "not used"


def _report(tracker: ResultTracker) -> str:
    snapshot = tracker.snapshot
    folder, rosters = snapshot.folder, snapshot.rosters
    runs = sorted(
        folder.state.runs.values(), key=lambda run: (list(ANALYSES).index(run.analysis), run.folder)
    )
    sections = {
        name: each for analysis in ANALYSES for name, each in shown_sections(tracker, analysis).items()
    }
    inputs = [roster.summary for roster in rosters.values()]
    for kind, roster in rosters.items():
        if gone := len(snapshot.missing_rows(kind)):
            inputs.append(
                f"The analyses leave out {counted(gone, f'more {roster.kind.noun}')} whose file is gone."
            )
        if corrected := sum(row.get("landmarks") == "corrected" for row in roster.rows):
            inputs.append(
                f"The landmarks of {counted(corrected, roster.kind.noun)} were corrected by the user."
            )
    return render_report(
        inputs=[*inputs, *unmatched(snapshot.joined, with_ids=False)],
        methods=[KINDS[kind].methods(snapshot.indexes[kind], folder.state.inputs[kind]) for kind in rosters],
        sections=[(folder / name, section) for name, section in sections.items()],
        outdated=[run.folder for run in runs if run.folder not in sections],
        ids=snapshot.ids,
        labels=[run.name for run in runs if run.name],
    )


def _unmatched(joined: Joined) -> str:
    lacks = ["row"] * len(joined.without_row) + ["file"] * len(joined.without_file)
    return encode_table({"subject": joined.without_row + joined.without_file, "lacks": lacks})


def unmatched(joined: Joined, with_ids: bool) -> list[str]:
    sides = (
        (joined.without_row, "a file but no row in the table"),
        (joined.without_file, "a row in the table but no file"),
    )
    return [
        f"{counted(len(names), 'subject')} with {what}: {listing(names, 12) if with_ids else 'see unmatched.csv'}."
        for names, what in sides
        if names
    ]
