"""Read the XML files of dlib's imglab, which ml-morph also writes. Each face is a box with named parts."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_text
from featurex.formats.shapes.matching import in_number_order
from featurex.formats.shapes.specimens import MAX_TEXT_MEGABYTES, NotLandmarks, Specimen, check_size

Parts = dict[str, tuple[float, float]]
_PHOTO = "file"


def read(path: Path) -> list[Specimen]:
    """Read one specimen for each photo. A part that other photos have and this photo lacks is missing."""
    is_huge = path.is_file() and path.stat().st_size > MAX_TEXT_MEGABYTES * 10**6
    # imglab declares Latin-1 whatever the encoding of the photos' names is, so the declaration is not used.
    if is_huge or not re.search(r"<dataset\b", text := read_text(path, MAX_TEXT_MEGABYTES)):
        raise NotLandmarks(f"{path} is not a dataset of dlib's imglab. Give a landmark file.")
    try:
        images = ElementTree.fromstring(text).findall("images/image")
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is cut off or damaged ({error}). Save it again from imglab.") from error
    faces = [_faces(path, image) for image in images]
    largest = [each[0] if each else {} for each in faces]
    # dlib sorts the parts by name.
    labels = tuple(in_number_order(sorted({name for parts in largest for name in parts})))
    if not labels:
        raise NotLandmarks(f"{path} has no points in its boxes. Place the parts of each face in imglab.")
    check_size(path, len(images), len(labels), 2)
    return [
        Specimen(
            np.array([parts.get(label, (np.nan, np.nan)) for label in labels]),
            labels=labels,
            fields={_PHOTO: image.get(_PHOTO, "")},
            image_field=_PHOTO,
            note="Where a photo has several faces, the largest was used." if len(all_faces) > 1 else "",
        )
        for image, parts, all_faces in zip(images, largest, faces, strict=True)
    ]


def _faces(path: Path, image: ElementTree.Element) -> list[Parts]:
    """Return the parts of each box of a photo, largest box first. Boxes that are marked `ignore` are skipped."""
    boxes = [box for box in image.findall("box") if box.get("ignore", "0") == "0" and box.findall("part")]
    try:
        boxes.sort(key=lambda box: -float(box.get("width", 0)) * float(box.get("height", 0)))
        faces = [
            {p.attrib["name"]: (float(p.attrib["x"]), float(p.attrib["y"])) for p in box.findall("part")}
            for box in boxes
        ]
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: a box or part of {image.get(_PHOTO)!r} is damaged ({error}). Each part needs a name, and "
            "numbers for x and y."
        ) from error
    if any(len(parts) < len(box.findall("part")) for parts, box in zip(faces, boxes, strict=True)):
        raise InputError(f"{path}: two parts of {image.get(_PHOTO)!r} have the same name. Rename one.")
    return faces
