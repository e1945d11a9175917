import pytest

from featurex.faces import Photo
from featurex.formats.photos import decode
from featurex.landmarks import find_face
from featurex.pictures.portrait import Portrait
from featurex.schemes import FRL


@pytest.fixture(scope="package")
def faces(sample):
    files = [(sample / f"{name}.jpg").read_bytes() for name in ("f01", "f02", "m01", "m02")]
    return [Portrait(decode(data), find_face(Photo.from_bytes(data)).landmarks, FRL) for data in files]
