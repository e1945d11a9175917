"""A scikit-learn transformer that turns photos into descriptors."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from featurex.descriptors.dinov2 import load_network
from featurex.errors import InputError, check_choice
from featurex.faces import Photo, align, crop
from featurex.faces.alignment import aligned_from
from featurex.faces.deep import DEEP_FEATURES, DEEP_WIDTH, deep_features
from featurex.faces.features import FEATURES, face_features, feature_columns
from featurex.faces.photo import PhotoLike
from featurex.formats.photos import encode
from featurex.inputs.photos.recipe import PhotoRecipe, check_settings
from featurex.inputs.photos.settings import PhotoSettings
from featurex.landmarks import DETECTORS, find_face
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.schemes import REFERENCE_SHAPE
from featurex.settings import names, path

_DEFAULT = PhotoSettings()


class FaceFeatures(TransformerMixin, BaseEstimator):
    """Turn photos of faces into the descriptors that a study stores. It needs no study, and writes no file.

    Nothing is learnt in `fit`, so a photo's row does not depend on the other photos.

    Parameters
    ----------
    features : str or sequence of str
        Some of structural, hog, lbp, gabor, gist and sift, in the order of their columns; or all, which is those six.
        Add deep or deep_face for the features of DINOv2-small. If you also give all, these columns come last.
    deep_model : str or path, optional
        A folder with the ``model.safetensors`` of ``facebook/dinov2-small``. Without it, the file is downloaded
        once from the Hugging Face hub, if deep features are asked for.
    detector, dlib_model, pupil_distance, crop_size, levels
        As in `Study.extract`.
    errors : {"raise", "nan"}
        What to do if a photo cannot be read or shows no face: raise an InputError, or give a row of NaN.
    n_jobs : int, optional
        The number of processes. None is 1, and -1 is one for each core.

    Examples
    --------
    >>> from featurex import FaceFeatures
    >>> table = FaceFeatures("gist").set_output(transform="pandas").fit_transform(["photos/f01.jpg"])
    >>> table.shape, table.columns[0]
    ((1, 512), 'gist_0')
    """

    def __init__(
        self,
        features: str | Sequence[str] = "all",
        *,
        deep_model: str | Path | None = None,
        detector: str = _DEFAULT.detector,
        dlib_model: str | Path | None = None,
        pupil_distance: int = _DEFAULT.pupil_distance,
        crop_size: int = _DEFAULT.crop_size,
        levels: int = _DEFAULT.levels,
        errors: str = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.deep_model = deep_model
        self.detector = detector
        self.dlib_model = dlib_model
        self.pupil_distance = pupil_distance
        self.crop_size = crop_size
        self.levels = levels
        self.errors = errors
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the settings. `X` and `y` are ignored."""
        self._checked()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Describe the largest face in each photo.

        Parameters
        ----------
        X : sequence of paths, arrays or Pillow images
            The photos, or a table whose only column holds the photos. An array is grey, or in RGB order.

        Returns
        -------
        ndarray of shape (photos, columns)
        """
        photos, (features, settings) = _photos_in(X), self._checked()
        like = np.concatenate(list(_placeholder_vectors(features, settings).values()))
        rows = np.full((len(photos), len(like)), np.nan, like.dtype)
        model = path(None, "").convert("deep_model", self.deep_model or "")
        if not DEEP_FEATURES.keys().isdisjoint(features):
            load_network(model)  # Otherwise every process would download it.
        describe = partial(_row, features, settings, model)
        workers = Workers(effective_n_jobs(self.n_jobs))
        for place, row in enumerate(workers.map(describe, photos, "Describing", PhotoRecipe.least_parallel)):
            if not isinstance(row, InputError):
                rows[place] = row
            elif self.errors == "raise":
                file = getattr(photos[place], "filename", photos[place])
                name = file if isinstance(file, str | os.PathLike) and file else f"X[{place}]"
                cause = str(row) if str(row).startswith(str(name)) else f"{name}: {row}"
                raise InputError(f'{cause} For a row of NaN instead, set `errors` to "nan".')
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns, such as `hog_0`. `input_features` is ignored."""
        vectors = _placeholder_vectors(*self._checked())
        return np.array(
            [each for name in vectors for each in feature_columns(name, len(vectors[name]))], object
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.two_d_array, tags.input_tags.string = False, False, True
        return tags

    def _checked(self) -> tuple[list[str], PhotoSettings]:
        features = list(dict.fromkeys(map(str.lower, names((), "").convert("features", self.features))))
        for name in features or [""]:
            check_choice("features", name, [*FEATURES, *DEEP_FEATURES, "all"])
        check_choice("errors", self.errors, ("raise", "nan"))
        check_choice("detector", str(self.detector), DETECTORS)
        check_settings(settings := PhotoSettings.from_json(self.get_params()))
        if "all" in features:
            features = [*FEATURES, *(name for name in DEEP_FEATURES if name in features)]
        return features, settings


def _photos_in(X: Any) -> list[PhotoLike]:
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        return list(np.asarray(X)[:, 0])
    is_one_array = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_one_array or (not shape and isinstance(X, Photo | str | os.PathLike)) or hasattr(X, "getpixel"):
        raise InputError(
            "Give a list of photos, or a table whose only column holds the photos. For one photo, give [photo]."
        )
    return list(X)


def _row(
    features: list[str], settings: PhotoSettings, model: Path | None, image: PhotoLike
) -> np.ndarray | InputError:
    with opencv_on_one_thread():
        try:
            photo = Photo.of(image)
            found = find_face(photo, settings.detector, settings.dlib_model)
        except InputError as error:
            return error
        face = align(photo, found.landmarks, found.scheme, settings.pupil_distance)
        segmented = crop(face, "segmented", settings.crop_size)
        others = [name for name in features if name in FEATURES]
        vectors = face_features(
            found.landmarks, found.scheme, segmented, REFERENCE_SHAPE, settings.levels, others
        )
        if deep := [name for name in features if name in DEEP_FEATURES]:
            # A study computes deep features from its JPEG file of the aligned face, so the same is done here.
            picture = encode(face.pixels, ".jpg")
            stored = aligned_from(picture, found.landmarks, found.scheme, settings.pupil_distance)
            vectors |= deep_features(stored, load_network(model), deep)
    return np.concatenate([vectors[name] for name in features])


def _placeholder_vectors(features: list[str], settings: PhotoSettings) -> dict[str, np.ndarray]:
    """Make placeholder vectors with the lengths and types that these settings give."""
    scheme, rng = DETECTORS[settings.detector], np.random.default_rng(0)
    points, image = rng.random((scheme.size, 2)), rng.integers(0, 256, (settings.crop_size,) * 2, np.uint8)
    others = [name for name in features if name in FEATURES]
    vectors = face_features(points, scheme, image, REFERENCE_SHAPE, settings.levels, others)
    return {name: vectors.get(name, np.zeros(DEEP_WIDTH, np.float32)) for name in features}
