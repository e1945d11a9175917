import contextlib
import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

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


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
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
    "avif": lambda face: encoded(face, "AVIF", quality=90, speed=10),
    "mpo": lambda face: encoded(face, "MPO", save_all=True, append_images=[face.rotate(180)]),
    "webp": lambda face: encoded(face, "WEBP"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_pixel_gives_the_same_tones_and_pupils(face, kind):
    data = KINDS[kind](face)
    assert abs(np.asarray(Image.fromarray(decode(data)).convert("L"), float) - face.convert("L")).mean() < 3
    assert np.linalg.norm(pupils(data) - pupils(encoded(face, "PNG")), axis=1).max() < 0.03 * 90


def test_a_colour_profile_is_applied_whatever_its_name(face):
    # Swapping two primaries' tags makes a profile under which stored red is blue.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    assert "sRGB" in ImageCms.getProfileDescription(io.BytesIO(profile))
    data = encoded(Image.fromarray(np.asarray(face)[..., ::-1].copy()), "PNG", icc_profile=profile)
    assert abs(decode(data) - np.asarray(face, float)).max() <= 2


def test_an_srgb_profile_changes_no_pixel(face):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert np.array_equal(decode(encoded(face, "PNG", icc_profile=profile)), face)


@pytest.mark.parametrize(
    ("space", "index", "expected"),
    # Adobe RGB (1998) holds sRGB's pure red as 219, 0, 0.
    [(0xFFFF, "R03", 255), (2, "R98", 255), (1, "R03", 219), (0xFFFF, "R98", 219), (0xFFFF, None, 219)],
)
def test_adobe_rgb_is_known_by_a_cameras_exif_tags(space, index, expected):
    exif = Image.Exif()
    exif[0x0112] = 6
    exif[0x8769] = {0xA001: space} | ({0xA005: {1: index}} if index else {})
    data = encoded(Image.new("RGB", (64, 48), (219, 0, 0)), "JPEG", quality=100, exif=exif.tobytes())
    assert abs(decode(data, 2)[8, 8] - np.array([expected, 0, 0])).max() <= 3


def png_with(colour, **chunks):
    info = PngImagePlugin.PngInfo()
    for name, contents in chunks.items():
        info.add(name.encode(), contents)
    return encoded(Image.new("RGB", (8, 8), colour), "PNG", pnginfo=info)


def fixed_point(*values):
    return struct.pack(f">{len(values)}I", *(round(100_000 * value) for value in values))


@pytest.mark.parametrize(
    ("chunks", "stored", "expected"),
    [
        ({"cICP": bytes([12, 13, 0, 1])}, (234, 51, 35), (255, 0, 0)),
        ({"cICP": bytes([9, 16, 0, 1])}, (97, 97, 97), (100, 100, 100)),
        ({"cICP": bytes([1, 13, 0, 0])}, (235, 16, 16), (255, 0, 0)),
        ({"gAMA": fixed_point(1)}, (55, 55, 55), (128, 128, 128)),
        ({"gAMA": fixed_point(1 / 2.2)}, (12, 12, 12), (12, 12, 12)),
        (
            {
                "gAMA": fixed_point(1 / 2.2),
                "cHRM": fixed_point(0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06),
            },
            (219, 0, 0),
            (255, 0, 0),
        ),
    ],
)
def test_a_png_is_converted_by_its_chunks(chunks, stored, expected):
    assert abs(decode(png_with(stored, **chunks))[0, 0] - np.array(expected)).max() <= 3


def test_an_unknown_colour_space_is_refused_by_name():
    with pytest.raises(InputError, match="primaries 10, transfer curve 17"):
        decode(png_with((9, 9, 9), cICP=bytes([10, 17, 0, 1])))


def test_real_wide_gamut_photos_give_the_colours_of_srgb(shared):
    read = {path.stem: decode(path.read_bytes()) for path in shared("cases/colour").iterdir()}
    skin = {
        name: pixels[150:250, 100:190].mean(axis=(0, 1))
        for name, pixels in read.items()
        if "cicp" not in name
    }
    for name in ("adobe_by_exif", "p3_named_srgb"):
        assert skin[name] == pytest.approx(skin["srgb"], abs=0.7)
    for name in ("cicp_p3", "cicp_pq"):
        assert read[name][0, 0].tolist() == pytest.approx([200, 150, 120], abs=2)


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
    for format in ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF")
]
SMALL.append(encoded(Image.new("L", (2, 2)), "TIFF", save_all=True, append_images=[Image.new("L", (4, 4))]))


@given(st.sampled_from(SMALL), st.integers(0, 300), st.binary(max_size=4), st.integers(0, 6))
def test_damaged_files_give_pixels_or_our_error(data, place, inserted, removed):
    with contextlib.suppress(InputError):
        assert decode(data[:place] + inserted + data[place + removed :]).shape[2] == 3


def test_a_sixteen_bit_tiff_whose_zero_is_white():
    buffer, ramp = io.BytesIO(), np.arange(256).reshape(16, 16)
    tifffile.imwrite(buffer, (65535 - 257 * ramp).astype(np.uint16), photometric="miniswhite")
    assert abs(decode(buffer.getvalue())[..., 0] - ramp).max() <= 1


def tiff(*pages, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as file:
        for page in pages:
            file.write(page, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("hot", [False, True])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_any_depth_in_sixteen_bits_keeps_its_tones_despite_hot_pixels(face, mode, bits, hot):
    # No pixel reaches half of the range.
    dim = face.reduce(3).convert(mode).point(lambda value: value * 0.45)
    values = np.rint(np.asarray(dim) / 255 * (2**bits - 1)).astype(np.uint16)
    if hot:
        values[5, 5] = values[20:22, 30:32] = 65535
    png = cv2.imencode(".png", values[..., ::-1] if mode == "RGB" else values)[1].tobytes()
    for data in (tiff(values), png):
        assert abs(decode(data) - np.asarray(dim.convert("RGB"), float)).mean() < 1


def test_floats_a_little_over_one_are_white(face):
    grey = np.asarray(face.convert("L"))
    values = (grey / 200).astype(np.float32)
    values[0, 0] = np.nan
    assert abs(decode(tiff(values))[..., 0] - (grey * 255.0 / 200).clip(0, 255)).mean() < 1


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16)])
def test_the_largest_page_of_a_tiff_is_the_photo(face, scale, orientation):
    stored = np.asarray(face.transpose(STORED[orientation]) if orientation > 1 else face) * scale
    data = tiff(stored[::4, ::4], stored, stored[::-1], extratags=[(274, "H", 1, orientation)])
    assert photo_size(data) == face.size
    assert abs(decode(data) - np.asarray(face, float)).max() <= 2


@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "expected"),
    [
        (1, 13, (200, 120, 90), (200, 120, 90)),
        # CSS Color 4 gives sRGB's red as display-p3 0.9175 0.2003 0.1386.
        (12, 13, (234, 51, 35), (255, 0, 0)),
        # BT.2408 puts a grey card at 38% of either curve, and a display shows it at 26 of white's 203 cd/m².
        (9, 16, (97, 97, 97), (100, 100, 100)),
        (9, 18, (97, 97, 97), (100, 100, 100)),
    ],
)
def test_a_colour_space_named_by_codes_is_converted(format, primaries, transfer, stored, expected):
    options = {"save_nclx_profile": True, "matrix_coefficients": 6} if format == "HEIF" else {}
    data = encoded(Image.new("RGB", (64, 64), stored), format, quality=100, **options)
    start = data.index(b"colrnclx") + 8
    data = data[:start] + struct.pack(">HH", primaries, transfer) + data[start + 4 :]
    assert abs(decode(data)[32, 32] - np.array(expected)).max() <= 5


def test_a_real_display_p3_file_is_converted(shared):
    data = shared("cases/small_files/p3.heic").read_bytes()
    stored = np.asarray(Image.open(io.BytesIO(data)))
    assert np.ptp(decode(data)[0, 0]) > np.ptp(stored[0, 0]) + 10
