"""The photos under review, each read from its own file and identified by its content."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.faces.photo import Photo
from featurex.formats.photos import encode
from featurex.inputs.photos.recipe import PhotoRecipe
from featurex.inputs.recipe import InputFile
from featurex.landmarks import Face
from featurex.landmarks.mesh import with_eyes
from featurex.landmarks.search import search
from featurex.review.common import read_unchanged
from featurex.review.template import marks_of
from featurex.schemes import MEDIAPIPE
from featurex.store.index import Entry
from featurex.store.records import read_record

_LONGEST_SIDE = 1600


@dataclass(frozen=True)
class OpenPhoto:
    photo: Photo
    largest: Face | None
    marks: list[np.ndarray]  # the eyes and mouth of each face, if there are several to choose from

    @classmethod
    def read(cls, study: Path, recipe: PhotoRecipe, file: InputFile, entry: Entry) -> "OpenPhoto":
        photo = Photo.from_bytes(read_unchanged(file.path, entry))
        recorded, arrays = read_record(study / entry.record)
        largest = recipe.detect(photo, arrays if recorded and recorded.digest == entry.digest else {})
        faces = search(photo) if largest and largest.faces > 1 else []
        return cls(photo, largest, [marks_of(with_eyes(photo, f.surface, f.gain), MEDIAPIPE) for f in faces])

    def picture(self, left: int, top: int, right: int, bottom: int) -> bytes:
        """Return a JPEG of this part of the photo, shrunk to fit a screen."""
        if not (0 <= left < right <= self.photo.size[0] and 0 <= top < bottom <= self.photo.size[1]):
            raise InputError("That part lies off the photo.")
        extent = np.array([right - left, bottom - top])
        size = np.ceil(extent * min(_LONGEST_SIDE / extent.max(), 1)).astype(int)
        scale = size / extent
        matrix = np.column_stack([np.diag(scale), (0.5 - np.array([left, top])) * scale - 0.5])
        return encode(self.photo.view(matrix, (size[0], size[1])), ".jpg")
