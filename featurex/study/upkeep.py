"""Keeping the rosters, the pages and the results in step with the inputs."""

import logging
from dataclasses import asdict

from featurex import __version__
from featurex.errors import InputError, counted, listing
from featurex.formats.files import write_atomic
from featurex.formats.tables import write_table
from featurex.parallel import Workers
from featurex.report.pages import render_quality, render_report
from featurex.report.quality import MOST_CARDS, Card, Gallery
from featurex.study.context import Context
from featurex.study.decisions import Corrections, Decisions
from featurex.study.folder import Folder, read_json, stamp, write_json
from featurex.study.inputs.index import Index
from featurex.study.inputs.kinds import KINDS, kind_named
from featurex.study.inputs.roster import Roster
from featurex.study.results import ANALYSES, SECTION, retire_outdated
from featurex.study.subjects import Joined, Subjects

log = logging.getLogger("featurex")
_ROSTERS = "arrays/rosters.json"
Indexes = dict[str, Index]  # by kind of input


def settle(folder: Folder, subjects: Subjects, workers: Workers, at_hand: Indexes | None = None) -> Context:
    """Apply what has changed since the last command, and give the study as analyses see it."""
    context = open_context(folder, subjects, workers, at_hand)
    commit(context, subjects)
    return context


def commit(context: Context, subjects: Subjects) -> None:
    """Keep this subject table, and retire the results that no longer hold."""
    subjects.save(context.folder)
    retire_outdated(context)
    write_report(context)


def open_context(
    folder: Folder, subjects: Subjects, workers: Workers, at_hand: Indexes | None = None
) -> Context:
    """The study as it would be with this subject table. Its stored table and results are left as they are.

    The indexes that are `at_hand` are not read again.
    """
    inputs, known = folder.state["inputs"], dict(at_hand or {})
    photos = inputs.get("photos")
    if photos and photos.get("corrections") != Corrections(folder.path, photos["scheme"]).stamp():
        from featurex.study.inputs.photos import Extraction

        known["photos"], _ = Extraction.stored(folder).run(folder, workers)
    indexes = {kind: known.get(kind) or _index(folder, kind) for kind in KINDS if kind in inputs}
    owners = {kind: subjects.of([entry.id for entry in index.entries]) for kind, index in indexes.items()}
    joined = subjects.join(subject for each in owners.values() for subject in each)
    return Context(folder, indexes, _rosters(folder, indexes, owners), joined, workers)


def _index(folder: Folder, kind: str) -> Index:
    if (index := Index.load(folder.path, kind)) is None:
        raise InputError(
            f"The {kind} in {folder.path} were not finished. Run the command that added them again."
        )
    return index


def _rosters(folder: Folder, indexes: Indexes, owners: dict[str, list[str]]) -> dict[str, Roster]:
    decisions = Decisions.load(folder.path)
    keys = {
        kind: [(entry.id, entry.file, entry.key) for entry in index.entries]
        for kind, index in indexes.items()
    }
    current = stamp(__version__, keys, owners, asdict(decisions))
    pages = ["quality.html", *(f"{kind}.csv" for kind in indexes)]
    saved = read_json(folder / _ROSTERS, derived=True)
    if saved and saved["stamp"] == current and all((folder / name).exists() for name in pages):
        return {kind: Roster(kind, rows) for kind, rows in saved["rows"].items()}

    (folder / _ROSTERS).unlink(missing_ok=True)
    rosters, galleries = {}, []
    for kind, index in indexes.items():
        state = folder.state["inputs"][kind]
        rosters[kind] = roster = Roster.assess(kind, index, state, owners[kind], decisions)
        write_table(folder / f"{kind}.csv", roster.columns)
        made = {entry.id: (row, entry) for row, entry in enumerate(index.made)}
        cards = [
            Card(row, kind_named(kind).picture(index, state, *made[row["id"]]) if row["id"] in made else None)
            for row in roster.worst_first[:MOST_CARDS]
        ]
        galleries.append(Gallery(kind, roster.summary, len(roster.rows), cards))
    write_atomic(folder / "quality.html", render_quality(galleries))
    write_json(
        folder / _ROSTERS,
        {"stamp": current, "rows": {kind: r.rows for kind, r in rosters.items()}},
        indent=None,
    )
    return rosters


def write_report(context: Context) -> None:
    folder, analyses = context.folder, context.folder.state["analyses"]
    sections = {
        name: read_json(folder / name / SECTION, derived=True)
        for name in ANALYSES
        if "stamp" in analyses.get(name, {})
    }
    inputs = [roster.summary for roster in context.rosters.values()]
    if corrected := sum(
        row.get("landmarks") == "corrected" for r in context.rosters.values() for row in r.rows
    ):
        inputs.append(f"The landmarks of {counted(corrected, 'photo')} were corrected by the user.")
    page = render_report(
        inputs=[*inputs, *unmatched(context.joined, with_ids=False)],
        methods=[kind_named(kind).methods(folder.state["inputs"][kind]) for kind in context.rosters],
        sections=[(folder / name, section) for name, section in sections.items() if section],
        outdated=[name for name in analyses if not sections.get(name)],
    )
    write_atomic(folder / "report.html", page)


def list_unmatched(context: Context) -> None:
    joined = context.joined
    for line in unmatched(joined, with_ids=True):
        log.warning(line)
    if joined.table:
        lacks = ["row"] * len(joined.without_row) + ["file"] * len(joined.without_file)
        write_table(
            context.folder / "unmatched.csv",
            {"subject": joined.without_row + joined.without_file, "lacks": lacks},
        )


def unmatched(joined: Joined, with_ids: bool) -> list[str]:
    sides = (
        (joined.without_row, "a file but no row in the table"),
        (joined.without_file, "a row in the table but no file"),
    )
    return [
        f"{counted(len(names), 'subject')} with {what}: "
        f"{listing(names, 12) if with_ids else 'see unmatched.csv'}."
        for names, what in sides
        if names
    ]
