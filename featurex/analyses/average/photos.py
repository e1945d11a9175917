"""Averages and transforms of photos, from a weight for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featurex.analyses.average.blending import Face, Step
from featurex.analyses.average.picture_settings import PictureSettings
from featurex.analyses.average.pictures import (
    TEXTURE_METHODS,
    WARP_METHODS,
    Pictures,
    bare_head,
    check_symmetry,
)
from featurex.analyses.average.settings import AverageSettings
from featurex.analyses.photo_means import Mean, photo_means
from featurex.faces.alignment import levelled
from featurex.faces.transforms import transform
from featurex.inputs.photos.originals import Original
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.finishing import FACE_MASKS
from featurex.pictures.morphing import symmetric_face, symmetric_shape
from featurex.pictures.portrait import Portrait
from featurex.pictures.transforming import Change, transformed

_IN_THE_REPORT = 600  # pixels on a picture's longer side
_MOST_BY_DEFAULT = 500  # pixels between the pupils. A blend's memory grows with their square.
_WORTH_PROCESSES = 6  # photos to transform
TRANSFORM_METHODS = (
    " Unless a photo was itself a prototype, the opening of its mouth changed by at most a quarter, so closed mouths "
    "stayed closed; its teeth and eyes kept their colour; and the warp died away towards the picture's edge."
)


class PhotoBlender:
    """Makes the averages and transforms of photos.

    `everybody` holds the weights of the average that is transformed. The frame suits the photos of the `study`.
    """

    def __init__(
        self,
        originals: list[Original],
        everybody: np.ndarray,
        study: list[Original],
        settings: AverageSettings,
        workers: Workers,
    ) -> None:
        self._everybody, self._workers = everybody, workers
        scheme, framing = originals[0].scheme, settings.part(PictureSettings)
        if settings.symmetric:
            check_symmetry(scheme)
        own = np.median([scheme.pupil_distance(each.points) for each in study])
        if own > _MOST_BY_DEFAULT and not (framing.size or framing.eye_distance or framing.align == "none"):
            framing = settings.part(PictureSettings, eye_distance=_MOST_BY_DEFAULT)
        pictures = Pictures.of(study, framing, workers)
        self._originals, self._heads = (
            list(map(pictures.prepared, originals)),
            list(map(bare_head, originals)),
        )
        self._maker = _Maker(pictures, bool(settings.symmetric), settings.texture)
        self._shapes = np.array([self._maker.shape(pictures.frame.points(head)) for head in self._heads])
        self._of_everybody: Portrait | None = None  # once `transforms` has made it

    def misfits(self, rows: Sequence[int], names: Sequence[str]) -> list[str]:
        """Give the reason why each of these photos does not fit the frame, or an empty string."""
        return self._maker.pictures.misfits([self._originals[row] for row in rows], names)

    @property
    def methods(self) -> str:
        maker = self._maker
        sentences = [
            "For an average, photos were warped to their mean shape and their colours averaged.",
            WARP_METHODS,
            TEXTURE_METHODS if maker.texture else "",
            "Every face was averaged with its mirror image." if maker.symmetric else "",
            maker.pictures.methods,
        ]
        return " ".join(filter(None, sentences))

    def average(self, weights: np.ndarray, shown: bool) -> Face:
        if self._of_everybody and np.allclose(weights, self._everybody, 1e-9, 0):
            return self._maker.face(self._of_everybody, shown)
        return self._maker.face(self._means(Mean(weights, self._maker.texture))[0], shown)

    def transforms(
        self, direction: np.ndarray, steps: Sequence[Step], rows: Sequence[int]
    ) -> tuple[list[Face], Iterator[Face]]:
        """Make the average at each step, and then each of these photos. The photos are made on demand."""
        maker, frame = self._maker, self._maker.pictures.frame
        moves = np.tensordot(direction, levelled(self._shapes, frame.scheme), 1)
        whole, less, more = Mean(self._everybody, maker.texture), (-direction).clip(0), direction.clip(0)
        if any(step.colour for step in steps):
            average, first, second = self._means(whole, Mean(less, False), Mean(more, False))
            change = Change.between(first, second, moves, more.sum())
        else:
            average, change = self._means(whole)[0], Change(moves)
        self._of_everybody = average
        with opencv_on_one_thread():
            general, individual = change.for_average(), change.for_individual()
            own = [maker.face(maker.changed(average, np.eye(2, 3), general, step), True) for step in steps]
        # Only a photo that is itself a prototype takes on the other's mouth, hair and backdrop.
        tasks = [
            (
                self._originals[row],
                frame.matrix(self._heads[row]),
                change if abs(direction[row]) == 1 else individual,
            )
            for row in rows
        ]
        made = self._workers.map(partial(maker.transforms, steps), tasks, "Transforming", _WORTH_PROCESSES)
        return own, (face for faces in made for face in faces)

    def _means(self, *means: Mean) -> list[Portrait]:
        """Compute several means, all at the shape of the first one."""
        shape, size = np.tensordot(means[0].weights, self._shapes, 1), self._maker.pictures.frame.size
        shape = self._maker.shape(shape)
        faces = photo_means(self._originals, means, shape, size, self._workers)
        if self._maker.symmetric:
            with opencv_on_one_thread():
                return [
                    symmetric_face(face, shape, size, m.texture) for face, m in zip(faces, means, strict=True)
                ]
        return faces


@dataclass(frozen=True)
class _Maker:
    """Holds what another process needs to make a picture."""

    pictures: Pictures
    symmetric: bool
    texture: bool

    def shape(self, points: np.ndarray) -> np.ndarray:
        return symmetric_shape(points, self.pictures.frame.scheme) if self.symmetric else points

    def face(self, portrait: Portrait, shown: bool) -> Face:
        picture = self.pictures.finished(portrait)
        return Face(picture.files, [picture.preview(_IN_THE_REPORT)] if shown else [])

    def changed(self, face: Portrait, matrix: np.ndarray, change: Change, step: Step) -> Portrait:
        shows_frame = self.pictures.settings.mask not in FACE_MASKS
        return transformed(face, matrix, self.pictures.frame.size, change, *step, shows_frame)

    def transforms(self, steps: Sequence[Step], task: tuple[Original, np.ndarray, Change]) -> list[Face]:
        original, matrix, change = task
        with opencv_on_one_thread():
            photo = original.portrait()
            if self.symmetric:
                shape = self.shape(transform(matrix, photo.points))
                photo = symmetric_face(photo, shape, self.pictures.frame.size, self.texture)
                matrix = np.eye(2, 3)
            return [self.face(self.changed(photo, matrix, change, step), shown=False) for step in steps]
