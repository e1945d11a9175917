"""Find the photos that landmark files name. Some formats need a photo's size to give coordinates in pixels."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import file_under, folded, read_bytes
from featurex.formats.shapes.specimens import PhotoLink, Shapes, Specimen
from featurex.schemes import scheme_of_size

Size = tuple[int, int]
_MESH_WITHOUT_IRISES = 468  # MediaPipe's
_HEADER_BYTES = 200_000


class PhotoFinder:
    """A finder looks for a photo where its landmark file says, then beside that file, then in folders beside it."""

    def __init__(self) -> None:
        self._nearby: dict[Path, dict[str, list[Path]]] = {}

    def find(self, image: str, file: Path) -> Path | None:
        written, folder = PureWindowsPath(image), file.parent
        parts = written.parts[bool(written.anchor) :]
        places = [file_under(folder, parts[start:]) for start in range(len(parts))]
        # Opening a network path would contact whichever host the file names.
        if written.anchor and not written.anchor.startswith("\\\\"):
            places.insert(0, file_under(Path(written.anchor.replace("\\", "/")), parts))
        if found := next(filter(None, places), None):
            return found.resolve()
        if folder not in self._nearby:
            self._nearby[folder] = defaultdict(list)
            for path in (*folder.glob("*"), *folder.glob("*/*")):
                self._nearby[folder][folded(path.name)].append(path)
        namesakes = self._nearby[folder].get(folded(written.name), [])
        return namesakes[0].resolve() if len(namesakes) == 1 else None

    def located(self, photo: PhotoLink, file: Path) -> PhotoLink:
        """Add the photo's full path and height to the link, if the photo is found."""
        path = self.find(photo.path, file)
        size = path and _size_of(path)
        return replace(photo, path=str(path), height=size[1]) if size else photo


def from_top(shapes: Shapes) -> Shapes:
    """Measure y from the top of each photo whose height is known. The sample's points are changed in place."""
    photos = dict(shapes.photos)
    for name, points in zip(shapes.ids, shapes.points, strict=True):
        if (photo := photos.get(name)) and photo.from_bottom and photo.height:
            points[:, 1] += photo.height * (photo.scale or 1)
            photos[name] = replace(photo, from_bottom=False)
    return replace(shapes, photos=photos)


def in_proportion(specimen: Specimen, finder: PhotoFinder, photo_size: Size | None) -> np.ndarray:
    """Return a specimen's points, converted to pixels if they are fractions of the photo's width and height."""
    count, dims = specimen.points.shape
    # Other templates may be at unit size for reasons of their own.
    if not ((count == _MESH_WITHOUT_IRISES or scheme_of_size(count)) and specimen.is_normalised):
        return specimen.points
    path = finder.find(specimen.image, specimen.file) if specimen.image else None
    if not (size := (path and _size_of(path)) or photo_size):
        raise InputError(
            f"{specimen.place} has x and y as fractions of the photo's width and height, so its shape depends "
            "on the photo's proportions. Give `photo_size`, such as 1200x1600, or give the photos to "
            "`featurex extract` with this as their `landmarks`."
        )
    width, height = size
    return specimen.points * np.array([width, height, width][:dims])  # MediaPipe's z is in widths too.


def _size_of(path: Path) -> Size | None:
    from featurex.formats.photos import photo_size

    try:
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        try:
            return photo_size(start)
        except InputError:  # A TIFF's header may be at its end.
            return photo_size(read_bytes(path))
    except (InputError, OSError):
        return None
