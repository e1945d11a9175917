import contextlib
import io

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from featurex import InputError
from featurex.faces import Photo
from featurex.formats.photos import decode, photo_size
from featurex.landmarks import find_face
from featurex.schemes import PUPILS

TURNS = Image.Transpose
# What a camera stores for each EXIF orientation of an upright picture.
STORED = {2: TURNS.FLIP_LEFT_RIGHT, 3: TURNS.ROTATE_180, 4: TURNS.FLIP_TOP_BOTTOM, 5: TURNS.TRANSPOSE}
STORED |= {6: TURNS.ROTATE_90, 7: TURNS.TRANSVERSE, 8: TURNS.ROTATE_270}


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def pupils(data):
    face = find_face(Photo.from_bytes(data))
    return face.scheme.points(face.landmarks, PUPILS)


@pytest.fixture(scope="module")
def face(sample):
    return Image.open(sample / "m01.jpg").convert("RGB")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_exif_orientation(face, format, orientation):
    small, exif = face.resize((96, 129)), Image.Exif()
    exif[274] = orientation
    data = encoded(
        small.transpose(STORED[orientation]),
        format,
        exif=exif.tobytes(),
        **({} if format == "TIFF" else {"quality": 95}),
    )
    assert photo_size(data) == small.size
    assert abs(decode(data) - np.asarray(small, float)).mean() < 2
    assert abs(decode(data, 2) - np.asarray(small.reduce(2), float)).mean() < 2.5


def sixteen_bits(face, order, top=65535):
    values = (np.asarray(face.convert("L")) / 255 * top).astype(f"{order}u2")
    return Image.frombytes("I;16B" if order == ">" else "I;16", face.size, values.tobytes())


KINDS = {
    "bmp": lambda face: encoded(face, "BMP"),
    "grey": lambda face: encoded(face.convert("L"), "JPEG"),
    "cmyk": lambda face: encoded(face.convert("CMYK"), "JPEG"),
    "palette": lambda face: encoded(face.quantize(), "PNG"),
    "alpha": lambda face: encoded(face.convert("RGBA"), "PNG"),
    "grey with alpha": lambda face: encoded(face.convert("LA"), "PNG"),
    "16 bits": lambda face: encoded(sixteen_bits(face, "<"), "PNG"),
    "16 bits, big-endian": lambda face: encoded(sixteen_bits(face, ">"), "TIFF"),
    "12 bits in 16": lambda face: encoded(sixteen_bits(face, "<", 4095), "TIFF"),
    "float": lambda face: encoded(Image.fromarray(np.asarray(face.convert("L"), np.float32) / 255), "TIFF"),
    "broken profile": lambda face: encoded(face, "JPEG", icc_profile=b"nonsense"),
    "heic": lambda face: encoded(face, "HEIF", quality=90),
    "webp": lambda face: encoded(face, "WEBP"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_pixel_gives_the_same_tones_and_pupils(face, kind):
    data = KINDS[kind](face)
    assert abs(np.asarray(Image.fromarray(decode(data)).convert("L"), float) - face.convert("L")).mean() < 3
    assert np.linalg.norm(pupils(data) - pupils(encoded(face, "PNG")), axis=1).max() < 0.03 * 90


def test_a_colour_profile_is_applied(face):
    # Swapping two primaries' tags makes a profile under which stored red is blue.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "swap".encode("utf-16-be"))
    data = encoded(Image.fromarray(np.asarray(face)[..., ::-1].copy()), "PNG", icc_profile=profile)
    assert abs(decode(data) - np.asarray(face, float)).max() <= 2


def test_real_awkward_files(shared):
    truth = np.loadtxt(shared("data/london/neutral/001_03.tem"), skiprows=1, max_rows=2) / 2
    for path in shared("data/awkward_images/london_derived").iterdir():
        error = np.linalg.norm(pupils(path.read_bytes()) - truth, axis=1).max()
        assert error < 0.03 * np.linalg.norm(truth[0] - truth[1]), path.name


def test_too_many_pixels_are_refused_from_the_header():
    with pytest.raises(InputError, match="over 120 megapixels"):
        photo_size(b"P5 11000 11000 255\n")


SMALL = [
    encoded(Image.radial_gradient("L").resize((16, 16)), format)
    for format in ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
]


@given(st.sampled_from(SMALL), st.integers(0, 300), st.binary(max_size=4), st.integers(0, 6))
def test_damaged_files_give_pixels_or_our_error(data, place, inserted, removed):
    with contextlib.suppress(InputError):
        assert decode(data[:place] + inserted + data[place + removed :]).shape[2] == 3


def test_a_sixteen_bit_tiff_whose_zero_is_white():
    buffer, ramp = io.BytesIO(), np.arange(256).reshape(16, 16)
    tifffile.imwrite(buffer, (65535 - 257 * ramp).astype(np.uint16), photometric="miniswhite")
    assert abs(decode(buffer.getvalue())[..., 0] - ramp).max() <= 1
