"""The original photos, from which stimuli and averages are made."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.faces.alignment import frame_size
from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, transform
from featurex.formats.files import read_bytes
from featurex.formats.photos import decode, photo_size
from featurex.formats.shapes import Specimen, tem
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.photos.placement import placed
from featurex.inputs.photos.recipe import check_landmarks
from featurex.inputs.photos.saved_faces import SavedFace, faces_of
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES
from featurex.inputs.sample import Sample
from featurex.inputs.sources import listing_of
from featurex.landmarks import DETECTORS, find_face
from featurex.landmarks.segmentation import cut_out
from featurex.pictures.edges import corners
from featurex.pictures.framing import Head, head_outline
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme

_MARGIN = 8  # the pixels of a frame beyond its edge that resampling can reach
_SEARCHED_PUPIL_DISTANCE = 25  # hair is searched for at this pupil distance or more, in pixels


@dataclass(frozen=True)
class Original:
    """An original photo of `size` (width, height) with its (k, 2) points. The file is read only when needed."""

    path: Path
    points: np.ndarray
    scheme: Scheme
    size: tuple[int, int]
    digest: str  # the checksum of the file
    saved: SavedFace | None = None  # the study's aligned face
    stand_in: SavedFace | None = (
        None  # the aligned face again, if it is read because the photo is unavailable
    )
    is_cut_out: bool = False  # the person is read without the backdrop

    def portrait(self) -> Portrait:
        return cut_out(self._read()) if self.is_cut_out else self._read()

    def portrait_for(self, matrix: np.ndarray, size: tuple[int, int] | None = None) -> Portrait:
        """Read no more of the photo than is needed to place it by a (2, 3) similarity.

        It keeps at least twice the resolution of the result. With a `size`, it is cropped to a frame of that size.
        """
        if self.is_cut_out or self.stand_in:
            return self.portrait()
        scale = float(np.hypot(*matrix[0, :2]))
        shrink = 2 ** int(np.log2(max(0.5 / scale, 1)))
        if size is None:
            return self._read(shrink)
        shown, margin = transform(invert(matrix), corners(size)), _MARGIN / min(scale, 1)
        whole = -(np.negative(self.size) // shrink)
        left, top = ((shown.min(axis=0) - margin) / shrink).clip(0, whole - 1).astype(int).tolist()
        right, bottom = ((shown.max(axis=0) + margin) / shrink).clip(1, whole).astype(int).tolist()
        return self._read(shrink, (left, top, right, bottom))

    def small(self) -> Portrait:
        """Read the study's small aligned face, or the photo itself if it is not one of the study's."""
        return self.saved.portrait() if self.saved else self._read()

    def _read(self, shrink: int = 1, box: tuple[int, int, int, int] | None = None) -> Portrait:
        if self.stand_in:
            return self.stand_in.portrait()
        data = read_bytes(self.path, MAX_INPUT_MEGABYTES)
        if hashlib.sha256(data).hexdigest() != self.digest:
            raise InputError(
                f"{self.path} has changed since its landmarks were placed. Run `featurex update`."
            )
        points = (self.points + 0.5) / shrink - 0.5 - (box[:2] if box else 0)
        return Portrait(decode(data, shrink, box), points, self.scheme)

    def head(self) -> Head:
        spare = self.scheme.pupil_distance(self.points) / _SEARCHED_PUPIL_DISTANCE
        shrink = 1 if self.stand_in else 2 ** int(np.log2(max(spare, 1)))
        return Head(self.points, (head_outline(self._read(shrink)) + 0.5) * shrink - 0.5, self.size)


def originals_of(sample: Sample) -> list[Original]:
    """Return the original of each photo in a sample, with its aligned face as a substitute if it is unavailable."""
    sources = {source.key: source for source in sample.collection.sources}
    listings = {key: listing_of(source, PHOTO_SUFFIXES) or {} for key, source in sources.items()}
    originals = []
    for entry, face in zip(sample.entries, faces_of(sample), strict=True):
        found = listings[entry.source].get(entry.file)
        path = Path(found.path) if found else Path(sources[entry.source].path, entry.file)
        original = Original(path, face.landmarks, face.scheme, face.photo_size, entry.digest, face)
        if not found:
            size = frame_size(face.pupil_distance)
            original = replace(original, points=face.points, size=size, stand_in=face)
        originals.append(original)
    return originals


def check_in_reach(originals: list[Original]) -> None:
    if missing := [each.path for each in originals if each.stand_in]:
        raise InputError(
            f"Stimuli are made from the original photos, and {counted(len(missing), 'original')} cannot be "
            f"found: {listing(missing, 3)}. Connect the drive or, if the photos have moved, give `featurex extract` "
            "their new place."
        )


def outside_image(path: Path, scheme: Scheme) -> Original:
    """Read an image that is not one of the study's photos, with the points in the .tem file beside it."""
    data = read_bytes(path, MAX_INPUT_MEGABYTES)
    if not (template := template_of(path)).is_file():
        raise InputError(
            f"{path} has no template. Put its {scheme.shown.size} points beside it, as {template.name}."
        )
    points = tem.read(template)[0].points
    if len(points) != scheme.shown.size:
        raise InputError(
            f"{template} has {len(points)} points, and the study's photos have {scheme.shown.size}. Give a template "
            "of the same kind."
        )
    try:
        size = photo_size(data)
        if scheme.halves:
            detector = next(name for name in DETECTORS if DETECTORS[name] == scheme.named)
            points, _ = placed(Specimen(points), scheme, size, find_face(Photo.from_bytes(data), detector))
        check_landmarks(points, scheme, size)
        decode(data, 8)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return Original(path, points, scheme, size, hashlib.sha256(data).hexdigest())


def template_of(image: Path) -> Path:
    lower, upper = image.with_suffix(".tem"), image.with_suffix(".TEM")
    return upper if upper.exists() and not lower.exists() else lower
