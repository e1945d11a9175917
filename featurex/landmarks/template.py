"""A learnt template as a file, which holds no photo and no pickle."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from featurex import __version__
from featurex.errors import InputError
from featurex.faces.photo import Photo, PhotoLike
from featurex.formats.files import read_bytes
from featurex.landmarks.finder import Face, find_face
from featurex.landmarks.learning import Placer, is_misplaced
from featurex.landmarks.patches import FEATURES
from featurex.landmarks.refiner import refiners
from featurex.schemes import FRL, SCHEMES, OwnTemplate, Scheme, scheme_for

FORMAT, VERSION = "featurex template", 1
MOST_MEGABYTES = 50
_ABOUT = "about.json"


@dataclass(frozen=True)
class About:
    refiner: str  # the checksum of the refiner whose 189 points the template follows
    scheme: str  # the template's scheme or, for a lab's own template, the scheme of those 189 points
    own: OwnTemplate | None
    examples: int
    errors: tuple[float, ...]  # of each point, cross-validated, in per cent of pupil distance


@dataclass(frozen=True)
class LearntTemplate:
    """A template that `featurex learn` has learnt. `load` reads its file, and `place` puts its points on a photo."""

    about: About
    placer: Placer

    @property
    def scheme(self) -> Scheme:
        return scheme_for(self.about.scheme, self.about.own)

    def place(self, photo: PhotoLike) -> np.ndarray:
        """Place the template on the largest face in a photo.

        Parameters
        ----------
        photo : path, ndarray, PIL.Image.Image or Photo

        Returns
        -------
        ndarray of shape (points, 2)
            In pixels of the upright photo.

        Examples
        --------
        >>> from featurex import Study
        >>> files = Study("study").export("templates", format="tem")
        >>> learnt = Study.learn("photos", landmarks="templates", output="model.npz")
        >>> LearntTemplate.load("model.npz").place("photos/f01.jpg").shape
        (189, 2)
        """
        photo = Photo.of(photo)
        return self.scheme.shown_points(
            self.on(photo, find_face(photo, refiner=self.about.refiner)).landmarks
        )

    def on(self, photo: Photo, face: Face) -> Face:
        """Return the face that has these 189 points, with its landmarks in this template's scheme."""
        points = self.placer(photo, face.landmarks)
        return Face(
            np.concatenate([points, face.landmarks]) if self.about.own else points, self.scheme, face.faces
        )

    def misplaced(self, landmarks: np.ndarray, expected: np.ndarray) -> list[int]:
        """List the points, counted from 1, that lie too far from where this template puts them."""
        unit = self.scheme.pupil_distance(expected)
        errors = 100 * np.linalg.norm(self.scheme.shown_points(landmarks - expected), axis=1) / unit
        return (np.flatnonzero(is_misplaced(errors, np.array(self.about.errors))) + 1).tolist()

    def to_bytes(self) -> bytes:
        about = {"format": FORMAT, "version": VERSION, "featurex": __version__}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **self.placer._asdict())
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_ABOUT), json.dumps(about | msgspec.to_builtins(self.about)))
        return buffer.getvalue()

    @classmethod
    def load(cls, path: str | Path) -> "LearntTemplate":
        return cls.from_bytes(read_bytes(Path(path), MOST_MEGABYTES), Path(path))

    @classmethod
    def from_bytes(cls, data: bytes, path: Path) -> "LearntTemplate":
        remedy = "Give a file that `featurex learn` wrote."
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_MEGABYTES * 10**6:
                    raise ValueError(f"it unpacks to over {MOST_MEGABYTES} MB")
                about = json.loads(archive.read(_ABOUT)) if _ABOUT in archive.namelist() else {}
            if about.get("format") != FORMAT:
                raise InputError(f"{path} is not a learnt template. {remedy}")
            if about["version"] > VERSION or about["refiner"] not in refiners():
                raise InputError(f"{path} is from a newer featurex. Upgrade your copy of featurex.")
            with np.load(io.BytesIO(data)) as arrays:
                placer = Placer(*(arrays[name].astype(np.float32) for name in Placer._fields))
            template = cls(msgspec.convert(about, About), placer)
            template._check()
        except InputError:
            raise
        except (
            zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError, AttributeError, MemoryError,
        ) as error:  # fmt: skip
            raise InputError(f"{path} is damaged, or is not a learnt template ({error}). {remedy}") from error
        return template

    def _check(self) -> None:
        own = self.about.own
        size = (own or SCHEMES[self.about.scheme]).size
        shapes = [(size, 2), (size, 2, FRL.size * 2), (size, 2, FEATURES)]
        fits = [array.shape for array in self.placer] == shapes and len(self.about.errors) == size
        if own:
            indices = [index for each in (*own.lines, *own.pairs) for index in each]
            fits &= self.about.scheme == FRL.name and all(0 <= index < size for index in indices)
        if not (fits and all(np.isfinite(array).all() for array in self.placer)):
            raise ValueError("its parts do not fit together")
