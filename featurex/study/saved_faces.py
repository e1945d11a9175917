"""The aligned faces that `extract` has saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.faces.alignment import AlignedFace, frame_size, levelled, to_frame
from featurex.faces.average import Portrait
from featurex.formats.photos import decode
from featurex.schemes import SCHEMES
from featurex.study.context import Context
from featurex.study.inputs.index import Index
from featurex.study.sample import Sample


@dataclass(frozen=True)
class SavedFace:
    path: Path
    digest: str  # of its photo
    landmarks: np.ndarray  # in its photo
    scheme: str
    pupil_distance: int

    @property
    def points(self) -> np.ndarray:
        """The landmarks in the aligned face."""
        return to_frame(levelled(self.landmarks, SCHEMES[self.scheme]), self.pupil_distance)

    def load(self) -> AlignedFace:
        try:
            pixels = decode(self.path.read_bytes())
        except (FileNotFoundError, InputError):
            pixels = None
        if pixels is None or pixels.shape[1::-1] != frame_size(self.pupil_distance):
            raise InputError(f"{self.path} is missing or damaged. Run `featurex extract` again.")
        return AlignedFace(pixels, self.points, SCHEMES[self.scheme], self.pupil_distance)

    def portrait(self) -> Portrait:
        return Portrait(self.load().pixels, self.points)


def saved_faces(context: Context) -> dict[str, SavedFace]:
    """By id, every photo that has landmarks."""
    return _by_id(context.folder.path, context.indexes["photos"], context.folder.state["inputs"]["photos"])


def faces_of(sample: Sample) -> list[SavedFace]:
    faces = _by_id(sample.study, sample.index, sample.state)
    return [faces[id] for id in sample.ids]


def _by_id(study: Path, index: Index, state: dict[str, Any]) -> dict[str, SavedFace]:
    folder, pupil_distance = study.resolve() / "faces", state["settings"]["pupil_distance"]
    return {
        entry.id: SavedFace(folder / f"{entry.id}.jpg", entry.digest, points, state["scheme"], pupil_distance)
        for entry, points in zip(index.made, index.arrays["landmarks"], strict=True)
    }
