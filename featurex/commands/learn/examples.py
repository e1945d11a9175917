"""The photos and points to learn from, and the checks that they must pass."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.errors import InputError, listing
from featurex.faces.photo import Photo
from featurex.formats.files import read_bytes
from featurex.formats.shapes import Specimen
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.photos.originals import originals_of
from featurex.inputs.photos.placement import placed
from featurex.inputs.photos.recipe import check_landmarks
from featurex.inputs.photos.templates import template_of
from featurex.inputs.points import check_points
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES
from featurex.inputs.snapshot import Snapshot
from featurex.inputs.sources import listing_of
from featurex.landmarks import Face, find_face
from featurex.landmarks.finder import DEFAULT_DETECTOR, NoFaceError
from featurex.landmarks.guided import face_at, is_same_face, rough_pupils
from featurex.landmarks.learning import Example
from featurex.landmarks.quality import FOREIGN_DISAGREEMENT, disagreement, pose_and_expression
from featurex.schemes import OwnTemplate, Scheme
from featurex.store.index import Index
from featurex.store.state import Collection, Source
from featurex.tracking.files import input_files, with_points

_MOST_YAW = 25


@dataclass(frozen=True)
class Digitised:
    id: str
    subject: str
    photo: Path
    points: Specimen | InputError
    is_automatic: bool = False  # whether a detector placed all the points, and a person only accepted them
    pupils: np.ndarray | None = None  # the pupils of the intended face, which may not be the largest
    is_checked: bool = False  # whether a study compared the points with the photo, or the user accepted them


def from_files(photos: Sequence[Path], landmarks: Path) -> tuple[list[Digitised], Scheme | OwnTemplate]:
    """Return the photos that have landmark files, matched as `extract` matches them, and their template."""
    if missing := [path for path in photos if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist. Give the folder that holds the photos.")
    sources = [Source(str(path.resolve()), str(number)) for number, path in enumerate(photos)]
    collection = Collection(sources, str(landmarks))
    listings = {source.key: listing_of(source, PHOTO_SUFFIXES) for source in sources}
    if not (files := input_files(collection, listings, PHOTO_SUFFIXES, Index([], {}))):
        raise InputError(f"{photos[0]} holds no photos. Give files that end in {', '.join(PHOTO_SUFFIXES)}.")
    check_points(landmarks, files, "photo")
    files = [
        file for file in with_points(files, collection, Index([], {}), "photo") if file.points is not None
    ]
    counts = {file.id: len(file.points.points) for file in files if isinstance(file.points, Specimen)}
    if len(times := Counter(counts.values())) > 1:
        usual = times.most_common(1)[0][0]
        odd = listing((f"{id} has {count}" for id, count in counts.items() if count != usual), 5)
        raise InputError(
            f"The examples in {landmarks} have different numbers of points: {times[usual]} have {usual}, but "
            f"{odd}. Give every photo the same points, or remove the examples that differ."
        )
    digitised = [Digitised(file.id, file.id, file.path, file.points) for file in files]
    return digitised, template_of([file.points for file in files])


def from_study(snapshot: Snapshot) -> tuple[list[Digitised], Scheme | OwnTemplate]:
    """Return the faces whose points a person has placed, corrected or accepted, and their template."""
    sample = snapshot.sample("photos", parts=())
    rows = {row["id"]: row for row in snapshot.rosters["photos"].rows}
    sample = sample.take(
        np.flatnonzero(
            [rows[id]["landmarks"] != "detector" or rows[id]["review"] == "accepted" for id in sample.ids]
        )
    )
    scheme, lost = (
        sample.collection.point_scheme,
        InputError("Its photo is unavailable. Connect the drive that holds the photo."),
    )
    hidden = InputError("A part of the face is hidden or cut off. Accept the face if its points are right.")
    digitised = [
        Digitised(
            id,
            subject,
            each.path,
            lost
            if each.stand_in
            else Specimen(scheme.shown_points(each.points))
            if rows[id]["used"]
            else hidden,
            rows[id]["landmarks"] == "detector",
            rough_pupils(each.points, scheme),
            is_checked=True,
        )
        for id, subject, each in zip(sample.ids, sample.subjects, originals_of(sample), strict=True)
    ]
    return digitised, sample.collection.own_template or scheme


def example_of(digitised: Digitised, scheme: Scheme) -> Example:
    """Make a training example from a digitised photo, or raise InputError with the reason why it is unusable."""
    if isinstance(digitised.points, InputError):
        raise digitised.points
    photo = Photo.from_bytes(read_bytes(digitised.photo, MAX_INPUT_MEGABYTES))
    face = _face_of(photo, digitised.pupils)
    if abs(pose_and_expression(face.landmarks, face.scheme)["yaw"]) > _MOST_YAW:
        raise InputError(
            "The head is turned far to one side, or in profile. Use photos taken from the front."
        )
    landmarks, _ = placed(digitised.points, scheme, photo.size, face)
    check_landmarks(landmarks, scheme, photo.size)
    gap = disagreement(landmarks, scheme, face.landmarks, face.scheme)[1]
    if gap > FOREIGN_DISAGREEMENT and not digitised.is_checked:
        raise InputError(
            "Its points do not fit the face. Check that the landmark file belongs to this photo."
        )
    return Example.of(photo, face.landmarks, scheme.shown_points(landmarks))


def _face_of(photo: Photo, pupils: np.ndarray | None) -> Face:
    """Fit the detector's points to the face that has these pupils, or to the largest face if `pupils` is None."""
    with suppress(InputError):
        largest = find_face(photo)
        if pupils is None or is_same_face(pupils, rough_pupils(largest.landmarks, largest.scheme)):
            return largest
    if pupils is None:
        raise NoFaceError.of(photo)
    face, is_seen = face_at(photo, pupils, DEFAULT_DETECTOR)
    if not is_seen:
        raise InputError(
            "The detector sees no face where its points were put, and a template builds on the detector's points."
        )
    return face
