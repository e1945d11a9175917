"""The search for a photo's face and its landmarks, with any of the detectors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.errors import InputError, check_choice
from featurex.faces.photo import Photo, PhotoLike
from featurex.landmarks.dlib_points import fit_dlib, load_predictor
from featurex.landmarks.mesh import with_eyes
from featurex.landmarks.refiner import packed_refiner
from featurex.landmarks.search import Detection, search, shows_profile
from featurex.schemes import DLIB, FRL, MEDIAPIPE, Scheme

DETECTORS = {"refined": FRL, "mediapipe": MEDIAPIPE, "dlib": DLIB}
DEFAULT_DETECTOR = "refined"
_PROFILE = "The head is in profile. Use a photo that shows both eyes."


class NoFaceError(InputError):
    def __init__(
        self, message: str = "No face was found. Use a photo that shows one face from the front."
    ) -> None:
        super().__init__(message)

    @classmethod
    def of(cls, photo: Photo) -> "NoFaceError":
        """Return the error for a photo in which no face could be fitted, with its own message for a profile."""
        return cls(_PROFILE) if shows_profile(photo) else cls()


@dataclass(frozen=True)
class Face:
    """The largest face of a photo: (points, 2) landmarks in photo pixels, and how many faces there are."""

    landmarks: np.ndarray
    scheme: Scheme
    faces: int = 1


def check_detector(detector: str, dlib_model: str | Path | None = None) -> None:
    """Raise InputError if the detector is unknown, or lacks its package or model."""
    check_choice("detector", detector, DETECTORS)
    if detector == "dlib":
        load_predictor(dlib_model)


def find_face(
    photo: PhotoLike,
    detector: str = DEFAULT_DETECTOR,
    dlib_model: str | Path | None = None,
    refiner: str | None = None,
) -> Face:
    """Find the largest face in a photo, and place its landmarks.

    Parameters
    ----------
    photo : path, ndarray, PIL.Image.Image or Photo
        An array is (height, width) grey levels, or (height, width, 3) colours in RGB order.
    detector : {"refined", "mediapipe", "dlib"}
        These detectors give the Face Research Lab's 189 points, MediaPipe's 478 and dlib's 68.
    dlib_model : path, optional
        dlib's `shape_predictor_68_face_landmarks.dat`, which that detector needs.
    refiner : str, optional
        The checksum of an earlier release's weights, as a study's `study.json` holds it.

    Returns
    -------
    Face
        The (points, 2) `landmarks` in pixels of the upright photo, the `scheme` that names them, and the
        number of `faces` in the photo.

    Raises
    ------
    InputError
        If the photo cannot be read, or shows no face with both eyes in view.

    References
    ----------
    Kartynnik, Ablavatski, Grishchenko and Grundmann (2019). Real-time facial surface geometry from monocular
    video on mobile GPUs. arXiv:1907.06724.

    Examples
    --------
    >>> face = find_face("photos/f01.jpg")
    >>> face.landmarks.shape, face.faces
    ((189, 2), 1)
    """
    check_detector(detector, dlib_model)
    photo = Photo.of(photo)
    found = search(photo)
    largest = next((face for face in found if not face.is_profile), None)
    if largest is None:
        raise NoFaceError.of(photo)
    return Face(landmarks_of(photo, largest, detector, dlib_model, refiner), DETECTORS[detector], len(found))


def landmarks_of(
    photo: Photo, face: Detection, detector: str, dlib_model: str | Path | None, refiner: str | None
) -> np.ndarray:
    mesh = with_eyes(photo, face.surface, face.gain)
    if detector == "refined":
        return packed_refiner(refiner)(photo, mesh)
    return fit_dlib(photo, mesh, dlib_model) if detector == "dlib" else mesh
