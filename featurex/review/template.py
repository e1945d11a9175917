"""The template of points that the review page shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featurex.faces.alignment import levelled
from featurex.faces.photo import Photo
from featurex.faces.transforms import similarity, transform
from featurex.inputs.photos.recipe import PhotoRecipe
from featurex.inputs.snapshot import Snapshot
from featurex.landmarks.guided import bent, rough_pupils
from featurex.schemes import PUPILS, SALIENT, Scheme

_MOUTH = "upper_lip_bottom", "lower_lip_top"


@dataclass(frozen=True)
class Template:
    scheme: Scheme
    typical: np.ndarray  # the points of an ordinary face, at any place and size
    recipe: PhotoRecipe

    @classmethod
    def of(cls, snapshot: Snapshot, recipe: PhotoRecipe) -> "Template":
        scheme, index = recipe.scheme, snapshot.indexes["photos"]
        if index.made:
            typical = np.median(levelled(index.arrays["landmarks"], scheme), axis=0)
        else:
            # On a blank picture, the networks return a typical face.
            blank, pupils = Photo.from_array(np.full((400, 400), 128, np.uint8)), [[150, 150], [250, 150]]
            typical = recipe.face_at(blank, np.array(pupils))[0].landmarks
        return cls(scheme, typical, recipe)

    @property
    def size(self) -> int:
        return self.scheme.size

    def for_page(self) -> dict[str, Any]:
        """Return the shown points' labels, counted from 1 as in the files, their lines, and the unused points."""
        if self.scheme.halves:
            labels = [str(point + 1) for point in range(self.scheme.shown.size)]
            return {"labels": labels, "lines": self.scheme.lines, "unused": []}
        names = {points[0]: name for name, points in self.scheme.names.items() if len(points) == 1}
        outlines = {point: name for name, points in self.scheme.outlines.items() for point in points}
        words = outlines | names
        labels = [
            f"{point + 1} {words.get(point, '')}".replace("_", " ").strip() for point in range(self.size)
        ]
        return {"labels": labels, "lines": self.scheme.lines, "unused": sorted(self.scheme.off_face)}

    def pupils(self, points: np.ndarray) -> np.ndarray:
        return rough_pupils(points, self.scheme)

    def on_marks(self, marks: np.ndarray) -> np.ndarray:
        """Return the typical face, moved onto the places of a right eye, a left eye and a mouth."""
        return transform(similarity(marks_of(self.typical, self.scheme), marks), self.typical)

    def detect(self, photo: Photo, pupils: np.ndarray) -> np.ndarray | None:
        """Return the detector's points for the face whose pupils are near these, or None if it sees no face."""
        face, is_seen = self.recipe.face_at(photo, pupils)
        if not is_seen or face.scheme.name == self.scheme.name:
            return face.landmarks if is_seen else None
        # The study's points came from files, and have only their names in common with the detector's.
        targets = face.scheme.points(face.landmarks, SALIENT)
        start = transform(similarity(self.scheme.points(self.typical, SALIENT), targets), self.typical)
        return bent(start, self.scheme.points(start, SALIENT), targets, np.hypot(*(pupils[1] - pupils[0])))


def marks_of(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Return the (3, 2) places of a face's right eye, left eye and mouth."""
    return np.vstack([scheme.points(points, PUPILS), scheme.points(points, _MOUTH).mean(axis=0)])
