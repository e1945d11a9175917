"""The aligned faces that `extract` has saved."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.faces.alignment import AlignedFace, aligned_from, frame_size, levelled, photo_edge, to_frame
from featurex.faces.masks import polygon_mask
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.sample import Sample
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme
from featurex.store.folder import Folder
from featurex.store.index import Index
from featurex.store.state import Collection


@dataclass(frozen=True)
class SavedFace:
    path: Path
    digest: str  # the checksum of the photo's file
    content: str  # the checksum of the photo's pixels
    landmarks: np.ndarray  # in the photo's coordinates
    scheme: Scheme
    pupil_distance: int
    photo_size: tuple[int, int]
    is_whole: bool = True  # whether no part of the face is hidden or cut off
    standardised: np.ndarray | None = None  # its landmarks without the pose and the smile
    yaw: float = 0
    pitch: float = 0
    smile: float = 0

    @property
    def points(self) -> np.ndarray:
        """The landmarks in the aligned face."""
        return to_frame(levelled(self.landmarks, self.scheme), self.pupil_distance)

    def load(self) -> AlignedFace:
        try:
            return aligned_from(self.path.read_bytes(), self.landmarks, self.scheme, self.pupil_distance)
        except (FileNotFoundError, InputError) as error:
            raise InputError(f"{self.path} is missing or damaged. Run `featurex update`.") from error

    def portrait(self) -> Portrait:
        face = self.load()
        edge = photo_edge(self.landmarks, face.landmarks, self.photo_size)
        cover = polygon_mask(edge, frame_size(self.pupil_distance))
        return Portrait(face.pixels, face.landmarks, face.scheme, None if cover.min() > 0.999 else cover)


def saved_faces(folder: Folder) -> dict[str, SavedFace]:
    """Return the saved face of every photo that has landmarks, by id and with only its named points."""
    index = folder.index("photos")
    faces = _by_id(folder.path, index, folder.state.inputs["photos"]) if index else {}
    return {
        id: replace(
            face,
            landmarks=face.scheme.named_points(face.landmarks),
            standardised=None if face.standardised is None else face.scheme.named_points(face.standardised),
            scheme=face.scheme.named,
        )
        for id, face in faces.items()
    }


def faces_of(sample: Sample) -> list[SavedFace]:
    faces = _by_id(sample.study, sample.index, sample.collection)
    return [faces[id] for id in sample.ids]


def _by_id(study: Path, index: Index, collection: Collection) -> dict[str, SavedFace]:
    root, scheme = study.resolve(), collection.point_scheme
    pupil_distance = PhotoSettings.from_json(collection.settings).pupil_distance
    return {
        entry.id: SavedFace(
            root / entry.outputs[0],
            entry.digest,
            entry.contents[0],
            points,
            scheme,
            pupil_distance,
            (entry.facts["width"], entry.facts["height"]),
            not (entry.facts.get("covered") or entry.facts.get("cut_off")),
            index.arrays["standardised"][row] if "turn" in entry.facts else None,
            *(entry.facts.get(name) or 0 for name in ("yaw", "pitch", "smile")),
        )
        for row, (entry, points) in enumerate(zip(index.made, index.arrays["landmarks"], strict=True))
    }
