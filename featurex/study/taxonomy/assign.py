"""`featurex assign`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from featurex.analyses.taxonomy.tables import assignments
from featurex.errors import InputError, listing
from featurex.formats.tables import fold
from featurex.landmarks import DETECTORS
from featurex.parallel import Workers
from featurex.study.folder import Folder
from featurex.study.inputs.photos import Extraction, PhotoSettings
from featurex.study.inputs.roster import Row
from featurex.study.saved_faces import SavedFace, saved_faces
from featurex.study.subjects import Subjects
from featurex.study.taxonomy.parts import describe_faces
from featurex.study.taxonomy.portable import Portable
from featurex.study.upkeep import settle

_LEADING = ("id", "subject", "file", "status", "reason")


def assign(
    taxonomy: Portable,
    photos: Path,
    landmarks: str | None,
    dlib_model: str | None,
    subjects: Subjects,
    group: str | None,
    known: Mapping[str, SavedFace],
    workers: Workers,
) -> pd.DataFrame:
    """One row for each photo and group. `known` are the study's own faces, by their photo's digest."""
    detector = next(name for name, scheme in DETECTORS.items() if scheme.name == taxonomy.scheme)
    if landmarks and detector == "dlib" and not dlib_model:
        detector = PhotoSettings.detector
    # Descriptors are not needed, so they are made as small as they can be.
    settings = PhotoSettings(landmarks, detector, dlib_model, taxonomy.pupil_distance, crop_size=64, levels=1)
    # A passing study gives new photos the very treatment, and the checks, that the old ones had.
    with TemporaryDirectory(prefix="featurex-", ignore_cleanup_errors=True) as scratch:
        folder = Folder(Path(scratch))
        with folder.working(create=True):
            extraction = Extraction.plan(folder, photos, settings)
            if extraction.scheme != taxonomy.scheme:
                raise InputError(
                    f"The landmarks in {landmarks} follow the {extraction.scheme} template, and the taxonomy "
                    f"needs {taxonomy.scheme}. Leave out --landmarks."
                )
            levels = _levels(taxonomy, extraction.ids, subjects, group)
            extraction.run(folder, workers)
            context = settle(folder, Subjects(id_pattern=subjects.id_pattern), workers)
            # The study's own photos keep the landmarks that it has for them, corrections included.
            faces = {id: known.get(face.digest, face) for id, face in saved_faces(context).items()}
            return _table(taxonomy, context.rosters["photos"].rows, faces, levels, workers)


def _levels(
    taxonomy: Portable, ids: Sequence[str], subjects: Subjects, group: str | None
) -> dict[str, str] | None:
    """Each photo's group, from the user's table. Without one, no group is guessed: all are used."""
    subjects.check_pattern(ids)
    if taxonomy.group_column is None or (subjects.table is None and group is None):
        return None
    owners = subjects.of(ids)
    table = subjects.join(owners).table_of(owners, "--group")
    column = table.require(group or taxonomy.group_column, "--group")
    names = {fold(name): name for name in taxonomy.prefixes}
    levels = [names.get(fold(level), level) for level in table.levels(column)]
    if not set(levels) & set(taxonomy.prefixes):
        raise InputError(
            f"{table.source}: no photo's {column} is one of the taxonomy's groups "
            f"({listing(taxonomy.prefixes)}). Name the groups alike, or give --group another column."
        )
    return dict(zip(ids, levels, strict=True))


def _table(
    taxonomy: Portable,
    rows: Sequence[Row],
    faces: Mapping[str, SavedFace],
    levels: Mapping[str, str] | None,
    workers: Workers,
) -> pd.DataFrame:
    photos = pd.DataFrame(rows, columns=list(_LEADING))
    if levels is not None:
        photos["group"] = photos.id.map(levels)
        lost = (photos.status != "failed") & ~photos.group.isin(list(taxonomy.prefixes))
        photos.loc[lost, ["status", "reason"]] = (
            "failed",
            "Its group is missing, or is none of the taxonomy's.",
        )
    usable = photos[photos.status != "failed"].reset_index(drop=True)
    images = describe_faces([faces[id] for id in usable.id], taxonomy.parts, taxonomy.recipe, workers)[0]
    tables = []
    for group, prefix in taxonomy.prefixes.items():
        members = usable if levels is None else usable[usable.group == group]
        if len(members):
            books = taxonomy.codebooks[prefix]
            coded = assignments(
                prefix, {part: books[part].place(images[part][members.index]) for part in books}
            )
            table = members.assign(group=group).reset_index(drop=True).join(coded)
            for part in books:
                far = table[f"{part}_far"]
                table.loc[far, "status"] = "flagged"
                table.loc[far, "reason"] = (
                    table.reason[far] + f" The {part} is far from every type."
                ).str.strip()
            tables.append(table)
    table = pd.concat([*tables, photos[photos.status == "failed"]]).sort_values("id", kind="stable")
    texts = ["group", "code", *(name for name in table if table[name].dtype == photos.id.dtype)]
    return table.assign(
        **{name: table[name].fillna("") if name in table else "" for name in texts}
    ).reset_index(drop=True)
