"""Read the tables of OpenFace and Py-Feat, which have one row for each face and columns x_0, x_1 and so on."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from featurex.errors import InputError
from featurex.formats.shapes.specimens import Specimen
from featurex.formats.tables import Table, fold, is_number

_MARKS = {"gaze0x", "posetx", "eyelmkx0", "facerectx", "facescore"}
_FACE_COUNTS = ("face", "face_id")
_OWN = re.compile(
    r"face( ?id)?|frame.*|timestamp|approx time|confidence|success|identity.*|face ?(rect|score).*|column \d+"
    r"|(gaze|eye lmk|pose|mesh|p|[xyz]) .*|au\d.*|[xyz]|pitch|roll|yaw"
    r"|anger|disgust|fear|happiness|sadness|surprise|neutral"
)
_COORDINATE = re.compile(r"[xyz][_ ]\d+", re.IGNORECASE)


def wrote(table: Table) -> bool:
    names = Counter(fold(column).replace(" ", "") for column in table.columns)
    scores_faces = "confidence" in names and not names.keys().isdisjoint(("face", "faceid", "success"))
    return names["x0"] > 0 and bool(names.keys() & _MARKS or scores_faces or names["x0"] == names["y0"] == 2)


def landmark_columns(table: Table) -> list[str]:
    """List the columns of points in pixels. OpenFace's 3D columns X_0, Y_0 and Z_0 are used only if there are none."""
    columns = [column for column in table.columns if _COORDINATE.fullmatch(column)]
    sets = (
        [column for column in columns if column.islower()],
        [column for column in columns if column.isupper()],
    )
    return min(filter(None, sets), key=len, default=[])


def own_columns(table: Table) -> list[str]:
    """List the columns of the tracker's own counts and measurements, which cannot be ids."""
    return [column for column in table.columns if _OWN.fullmatch(fold(column))]


def one_face_a_picture(table: Table, rows: list[Specimen]) -> list[Specimen]:
    """Keep the largest face of each photo or video frame. Where the tracker failed, the specimen has no points."""

    def cells(*names: str) -> list[str]:
        column = next(filter(None, map(table.find, names)), None)
        return table.values(column) if column else [""] * len(rows)

    pictures: dict[tuple[object, ...], list[Specimen]] = {}
    times: Counter[tuple[str, ...]] = Counter()
    for row, frame, face_number, success in zip(
        rows, cells("frame"), cells(*_FACE_COUNTS), cells("success"), strict=True
    ):
        if row.is_blank and not (row.image or is_number(frame) or is_number(face_number)):
            raise InputError(f"{table.source}: row {row.line} has no coordinates. Remove it.")
        if re.fullmatch(r"0(\.0*)?|false", success, re.IGNORECASE) or not row.points.any():
            row = replace(row, points=np.full_like(row.points, np.nan))
        names = (row.image,) if row.image else tuple(row.fields.values())
        # In files that were joined with no column for the photo, each starts to count its faces again.
        if not row.image and face_number in ("", "0"):
            times[frame, *names] += 1
        pictures.setdefault((names, frame, times[frame, *names]), []).append(row)
    # The frames of a video all name the same file.
    is_video = len({names for names, *_ in pictures}) < len({key[:2] for key in pictures})
    chosen = []
    for faces in pictures.values():
        face = max(faces, key=lambda face: np.nan_to_num(np.ptp(face.points[:, 0])))
        if is_video:
            face = replace(face, fields={}, note="Each frame of a video is a specimen.")
        if len(faces) > 1:
            face = replace(face, note="Where a picture has several faces, the largest was used.")
        chosen.append(face)
    return chosen
