"""`featurex assign`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from featurex.analyses.context import group_label
from featurex.analyses.standardising import TOO_TURNED, are_too_turned
from featurex.analyses.taxonomy.batch import FEWEST_CALIBRATED, compare
from featurex.analyses.taxonomy.expressions import showing, why_untyped
from featurex.analyses.taxonomy.parts import describe_faces
from featurex.analyses.taxonomy.portable import Portable
from featurex.analyses.taxonomy.settings import AssignSettings
from featurex.analyses.taxonomy.tables import assignments
from featurex.errors import InputError, counted, listing
from featurex.formats.tables import fold
from featurex.formats.tables.sexes import sexes
from featurex.inputs.photos.saved_faces import SavedFace, saved_faces
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.photos.templates import COPY
from featurex.inputs.registry import KINDS
from featurex.inputs.roster import Row
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.subjects.linking import Subjects
from featurex.inputs.subjects.naming import check_pattern
from featurex.landmarks import DETECTORS
from featurex.landmarks.refiner import NEWEST
from featurex.parallel import Workers
from featurex.report.formatting import with_and
from featurex.report.groups import ALL, opened, tagged
from featurex.store.folder import Folder
from featurex.tracking.changes import SourceCheck
from featurex.tracking.sources import with_sources

log = logging.getLogger("featurex")
_LEADING = ("id", "subject", "file", "status", "reason")


def assign(
    taxonomy: Portable, settings: AssignSettings, study: Snapshot | None, workers: Workers
) -> pd.DataFrame:
    """Give new photos their types, in one row for each photo and group.

    `study` is the study that made the taxonomy, unless the taxonomy came as a file.
    """
    _check_types(taxonomy)
    known, dlib_model, subjects = {}, settings.dlib_model, Subjects()
    if study:
        known = {face.content: face for face in saved_faces(study.folder).values()}
        photos = study.folder.state.inputs["photos"]
        dlib_model = dlib_model or PhotoSettings.from_json(photos.settings).dlib_model
        if settings.group and settings.subjects is None:
            subjects = study.subjects
    subjects, kind = subjects.updated(settings), KINDS["photos"]
    detector: str | None = next(name for name, scheme in DETECTORS.items() if scheme.name == taxonomy.scheme)
    if study and PhotoSettings.from_json(photos.settings).model and not photos.own_template:
        detector = str(study.folder / COPY)  # The named points themselves were learnt.
    if settings.landmarks and detector == "dlib" and not dlib_model:
        detector = None
    bare = PhotoSettings(
        detector=detector, dlib_model=dlib_model, pupil_distance=taxonomy.pupil_distance, descriptors="none"
    )
    # A passing study gives new photos the very treatment, and the checks, that the old ones had.
    with TemporaryDirectory(prefix="featurex-", ignore_cleanup_errors=True) as scratch:
        folder = Folder(Path(scratch), create=True)
        collection = with_sources(folder, kind, settings.photos, settings.landmarks, False, workers)
        collection.settings, collection.models = bare.to_json(), {NEWEST: taxonomy.refiner}
        check = SourceCheck(folder, kind, collection)
        plan = check.plan(Subjects(), workers)
        if collection.scheme != taxonomy.scheme:
            raise InputError(
                f"The landmarks in {settings.landmarks} follow the {collection.scheme} template, and the "
                f"taxonomy needs {taxonomy.scheme}. Leave out `landmarks`."
            )
        levels = _levels(taxonomy, plan.ids, subjects, settings.group)
        check.take_in(plan, subjects, workers)
        folder.decisions.accepted = study.folder.decisions.accepted if study else {}
        rows = Snapshot.of(folder, Subjects(id_pattern=subjects.id_pattern)).rosters["photos"].rows
        # The study's own photos keep the landmarks that it has for them, corrections included.
        faces = {id: known.get(face.content, face) for id, face in saved_faces(folder).items()}
        table = _table(taxonomy, rows, faces, levels, settings.calibrate, workers)
    _summarise(table)
    return table


def _check_types(taxonomy: Portable) -> None:
    remedy = "Give the study itself, or make its taxonomy again with a smaller `k`."
    for group, prefix in taxonomy.prefixes.items():
        for part, book in taxonomy.codebooks[prefix].items():
            if withheld := int((book.sizes == 0).sum()):
                lack = (
                    f"The file leaves out {withheld} of the {len(book.sizes)} {part} types of the group {group}, "
                    "which had too few people to average"
                )
                if not book.sizes.any():
                    raise InputError(f"{lack}. {remedy}")
                log.warning("%s, so no face is given those types. %s", lack, remedy)


def _summarise(table: pd.DataFrame) -> None:
    coded = table[table.status != "failed"]
    far = coded[coded.filter(regex="_far$").any(axis=1)].id.nunique()
    log.info(
        "Coded %s; %s with a part that is far from every type; %s failed.",
        counted(coded.id.nunique(), "photo"),
        f"{far:,}",
        f"{len(table) - len(coded):,}",
    )
    if len(failed := table.file[table.status == "failed"]):
        log.warning("These photos were not coded, and the table says why: %s.", listing(failed.tolist()))
    if coded.id.duplicated().any():
        log.info("Each photo has a row for every group. To code it in its own group alone, give `subjects`.")


def _levels(
    taxonomy: Portable, ids: Sequence[str], subjects: Subjects, group: Sequence[str]
) -> dict[str, str] | None:
    """Read each photo's group from the user's table. Without a table, no group is guessed, and all are used."""
    check_pattern(ids, subjects.id_pattern)
    if taxonomy.group_column is None or not (subjects.tables or group):
        return None
    subjects.check_matches(owners := subjects.of(ids))
    table = subjects.join(owners).table_of(owners, "group")
    whole = ",".join(group) or taxonomy.group_column
    columns = [table.require(name, "group") for name in ([whole] if table.find(whole) else whole.split(","))]
    column = " and ".join(columns)
    names = {fold(name): name for name in taxonomy.prefixes}
    levels = list(map(group_label, zip(*map(table.levels, columns), strict=True)))
    # The table may write F where the taxonomy's had female.
    sex = sexes({*names, *map(fold, levels)})
    names = {sex.get(key, key): name for key, name in names.items()}
    levels = [names.get(sex.get(fold(level), fold(level)), level) for level in levels]
    if not set(levels) & set(taxonomy.prefixes):
        raise InputError(
            f"{table.source}: no photo's {column} is one of the taxonomy's groups "
            f"({listing(taxonomy.prefixes)}). Use those names in the table, or give `group` another column."
        )
    return dict(zip(ids, levels, strict=True))


def _table(
    taxonomy: Portable,
    rows: Sequence[Row],
    faces: Mapping[str, SavedFace],
    levels: Mapping[str, str] | None,
    calibrate: bool,
    workers: Workers,
) -> pd.DataFrame:
    photos = pd.DataFrame(rows, columns=list(_LEADING))
    guessed = [
        row.get("withheld") or not set(taxonomy.parts).isdisjoint(row["hidden"].split()) for row in rows
    ]
    photos.loc[guessed, "status"] = "failed"
    if taxonomy.recipe == "frontal":
        too_turned = are_too_turned(rows)
        photos.loc[too_turned, ["status", "reason"]] = (
            "failed",
            f"It has no frontal view, since {TOO_TURNED}.",
        )
    if levels is not None:
        photos["group"] = photos.id.map(levels)
        lost = (photos.status != "failed") & ~photos.group.isin(list(taxonomy.prefixes))
        photos.loc[lost, ["status", "reason"]] = (
            "failed",
            "Its group is missing, or is none of the taxonomy's.",
        )
    usable = photos[photos.status != "failed"].reset_index(drop=True)
    images = describe_faces([faces[id] for id in usable.id], taxonomy.parts, taxonomy.recipe, workers)[0]
    usable["typed"] = showing(taxonomy.expression, [faces[id] for id in usable.id])
    tables = []
    for group in taxonomy.prefixes:
        members = usable if levels is None else usable[usable.group == group]
        if len(members):
            own = {part: each[members.index] for part, each in images.items()}
            tables.append(_coded(taxonomy, group, members, own, levels is None, calibrate))
    table = pd.concat([*tables, photos[photos.status == "failed"]]).sort_values("id", kind="stable")
    texts = ["group", "code", *(name for name in table if table[name].dtype == photos.id.dtype)]
    return table.assign(
        **{name: table[name].fillna("") if name in table else "" for name in texts}
    ).reset_index(drop=True)


def _coded(
    taxonomy: Portable,
    group: str,
    photos: pd.DataFrame,
    images: Mapping[str, np.ndarray],
    mixed: bool,
    calibrate: bool,
) -> pd.DataFrame:
    """Make the photos' rows for one group. The photos are `mixed` if their own groups are not known."""
    prefix, subjects = taxonomy.prefixes[group], photos.subject.tolist()
    if calibrate and len(set(subjects)) < FEWEST_CALIBRATED:
        raise InputError(
            f"{tagged('The batch', ALL if mixed else group)} has photos of {counted(len(set(subjects)), 'subject')}, "
            f"and the mean of fewer than {FEWEST_CALIBRATED} describes those people rather than their studio. Add "
            "photos, or leave out `calibrate`."
        )
    batch, placements = {}, {}
    for part, book in taxonomy.codebooks[prefix].items():
        typed = photos.typed.to_numpy() | (part != "mouth")
        owners = np.compress(typed, subjects).tolist()
        batch[part] = compare(taxonomy, prefix, part, images[part][typed], owners, mixed)
        is_calibrated = calibrate and len(set(owners)) >= FEWEST_CALIBRATED
        if calibrate and owners and not is_calibrated:
            log.warning(
                "Mouths are not calibrated: fewer than %s subjects are %s.",
                FEWEST_CALIBRATED,
                taxonomy.expression,
            )
        placements[part] = book.place(
            images[part] - batch[part].difference if is_calibrated else images[part]
        ).only(typed)
    table = photos.assign(group=group).reset_index(drop=True).join(assignments(prefix, placements))
    _flag(table, ~table.pop("typed"), why_untyped(taxonomy.expression))
    for part, comparison in batch.items():
        table[f"{part}_batch_shift"], table[f"{part}_batch_p"] = comparison.shift, comparison.p
        _flag(table, table[f"{part}_far"], f"The {part} is far from every type.")
    if shifted := with_and([f"{part}s" for part, comparison in batch.items() if comparison.differs]):
        finding = f"The batch's {shifted} differ from the taxonomy's own: the studio or the people may be the cause."
        if calibrate:
            log.info("%s The difference was removed.", opened(group, finding))
        else:
            _flag(table, table.index, finding)
            log.warning(
                "%s Its rows are flagged. If the people are alike, `calibrate` removes the difference.",
                opened(group, finding),
            )
    elif calibrate:
        log.info(
            "%s", opened(group, "The batch did not differ clearly, but its mean difference was removed.")
        )
    return table


def _flag(table: pd.DataFrame, rows: pd.Series | pd.Index, reason: str) -> None:
    table.loc[rows, "status"] = "flagged"
    table.loc[rows, "reason"] = (table.reason[rows] + f" {reason}").str.strip()
