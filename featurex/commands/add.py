"""The commands that add inputs to a study."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from featurex.analyses.result import Result
from featurex.errors import InputError, counted, listing
from featurex.inputs.kind import Kind
from featurex.inputs.photos.settings import ExtractSettings, PhotoSettings
from featurex.inputs.registry import KINDS
from featurex.inputs.roster import Roster
from featurex.inputs.scans.settings import RegisterSettings
from featurex.inputs.scans.units import state_scale
from featurex.inputs.shapes.settings import ImportSettings, TemplateSettings
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.naming import check_pattern
from featurex.inputs.subjects.settings import Linking
from featurex.landmarks.refiner import NEWEST, refiner_checksum
from featurex.store.folder import Folder
from featurex.store.state import Collection
from featurex.tracking.changes import SourceCheck
from featurex.tracking.sources import with_sources
from featurex.workspace.opening import Workspace, announce

log = logging.getLogger("featurex")
_TEXT_COLUMNS = ["id", "subject", "file", "status", "reason", "review", "copy_of"]
_FAILURES_SHOWN = 5
# A check that can refuse the command before the slow work starts, given the study and its tables.
Precheck = Callable[[Folder, Subjects], None]


def add_photos(workspace: Workspace, settings: ExtractSettings, precheck: Precheck | None = None) -> Result:
    def configure(collection: Collection) -> None:
        held = {name: value for name, value in collection.settings.items() if not settings.clears(name)}
        now = settings.part(PhotoSettings).over(held)
        earlier, collection.settings = collection.settings, now.to_json()
        newest = refiner_checksum()
        if "detector" in vars(settings) and collection.models.pop(NEWEST, newest) != newest:
            log.warning(
                "`detector` was given again, so all the study's photos are now processed with this release's "
                "weights."
            )
        if changed := [name for name, value in now.front_end.items() if earlier.get(name, value) != value]:
            was = listing(f"`{name}` (was {earlier[name] or 'not given'})" for name in changed)
            log.warning("New settings apply to all the study's photos: %s.", was)

    points = settings.landmarks, settings.clears("landmarks")
    return add(workspace, KINDS["photos"], settings.photos, settings, points, configure, precheck)


def add_scans(workspace: Workspace, settings: RegisterSettings) -> Result:
    def configure(collection: Collection) -> None:
        held = collection.settings
        cleared = {
            "atlas": settings.rebuild_atlas,
            "rebuild": settings.atlas,
            "atlas_landmarks": settings.clears("atlas_landmarks"),
            "scales": settings.clears("unit") or settings.clears("scale"),
        }
        for name in filter(cleared.get, cleared):
            held.pop(name, None)
        for name, file in (("atlas", settings.atlas), ("atlas_landmarks", settings.atlas_landmarks)):
            if file and not file.is_file():
                raise InputError(f"{file} is not a file. Give `{name}` the path of a file.")
            if file:
                held[name] = str(file.resolve())
        if settings.corrections:
            held["corrections"] = str(settings.corrections.resolve())
        if settings.rebuild_atlas:
            held["rebuild"] = True
        state_scale(collection, settings.scans, settings.unit_mm)

    points = settings.guides, settings.clears("guides")
    return add(workspace, KINDS["scans"], settings.scans, settings, points, configure)


def add_shapes(workspace: Workspace, settings: ImportSettings) -> Result:
    def configure(collection: Collection) -> None:
        given = settings.part(TemplateSettings)
        for file in filter(None, (given.sliders, given.links)):
            if not file.is_file():
                raise InputError(f"{file} is not a file. Check its path.")
        collection.settings["template"] = given.over(collection.settings.get("template", {})).to_json()
        sizes = collection.settings.setdefault("photo_sizes", {})
        for source in collection.sources:
            is_given = any(path.resolve().is_relative_to(source.path) for path in settings.path)
            size = settings.photo_size and list(settings.photo_size)
            # Giving a source again makes the study read it again.
            if is_given and (source.key not in sizes or size not in (None, sizes[source.key])):
                sizes[source.key], source.signature = size, ""

    return add(workspace, KINDS["shapes"], settings.path, settings, configure=configure)


def add(
    workspace: Workspace,
    kind: Kind,
    paths: Sequence[Path],
    linking: Linking,
    points: tuple[Path | None, bool] = (None, False),
    configure: Callable[[Collection], None] | None = None,
    precheck: Precheck | None = None,
) -> Result:
    """Add sources of one kind to the study, and process their files.

    `points` holds the path of any landmark files or guide points, and whether to stop using the earlier ones. If the
    input is refused, the study does not change.
    """
    workers = workspace.workers
    with workspace.locked(create=True) as (folder, stored):
        subjects = workspace.tables(stored, linking)
        if precheck:
            precheck(folder, subjects)
        collection = with_sources(folder, kind, paths, *points, workers)
        if configure:
            configure(collection)
        check = SourceCheck(folder, kind, collection)
        plan = check.plan(subjects, workers)
        check_pattern(plan.ids, subjects.id_pattern)
        owners = subjects.of(plan.ids)
        subjects.check_matches(owners, subjects.tables[-1:] if linking.subjects is not None else None)
        subjects.join(owners)

        folder.save()
        subjects.without_erased(folder.decisions, set(owners)).save(folder)
        processed, notices = check.take_in(plan, subjects, workers)
        workspace.take_in(folder, subjects, KINDS.keys() - {kind.name})
        snapshot = workspace.snapshot(folder, subjects, linking)
        workspace.publish(snapshot)
        announce(snapshot)
    roster = snapshot.rosters[kind.name]
    work = f"{counted(processed, kind.noun)} processed, {len(roster.rows) - processed:,} unchanged."
    findings = [roster.summary, work, *check.unavailable, *notices, *_failures(roster)]
    return Result(workspace.path, findings, {kind.name: _TEXT_COLUMNS})


def _failures(roster: Roster) -> list[str]:
    rows = [row for row in roster.rows if row["status"] == "failed" and row["review"] != "excluded"]
    lines = [f"{row['file']} failed: {row['reason']}" for row in rows[:_FAILURES_SHOWN]]
    if len(rows) > _FAILURES_SHOWN:
        lines.append(f"{roster.kind.name}.csv gives the reasons for the other {len(rows) - _FAILURES_SHOWN}.")
    return lines
