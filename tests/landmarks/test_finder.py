import io
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

from benchmarks.landmark_cases import HARD
from featurex.errors import InputError
from featurex.faces.photo import Photo
from featurex.formats.photos import decode
from featurex.landmarks import DETECTORS, check_detector, find_face
from featurex.schemes import FRL, PUPILS, SALIENT

DLIB_MODEL = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
CLEAR_POINTS = [*PUPILS, "right_eye_outer", "left_eye_inner", "subnasale", "left_mouth_corner", "chin"]


@pytest.fixture(scope="module")
def faces(london):
    return [(decode(path.read_bytes()), template) for path, template in list(london.items())[3::10]]


def misses(face, template, names):
    distances = np.linalg.norm(
        face.scheme.points(face.landmarks, names) - FRL.points(template, names), axis=1
    )
    return distances / np.linalg.norm(template[0] - template[1])


@pytest.mark.parametrize(("detector", "limit"), [("refined", 0.017), ("mediapipe", 0.035), ("dlib", 0.04)])
def test_named_points_lie_on_the_labs(faces, detector, limit):
    if detector == "dlib":
        pytest.importorskip("dlib")
        if not DLIB_MODEL.exists():
            pytest.skip("needs dlib's model, from Debian's libdlib-data")
    found = [(find_face(Photo.from_array(pixels), detector, DLIB_MODEL), truth) for pixels, truth in faces]
    assert all(face.landmarks.shape == (DETECTORS[detector].size, 2) for face, _ in found)
    assert np.mean([misses(*pair, CLEAR_POINTS) for pair in found]) < limit
    assert np.mean([misses(*pair, FRL.names) for pair in found], axis=0).max() < 0.16


@pytest.mark.parametrize("case", HARD)
def test_hard_photos_give_the_pupils(faces, case):
    for original in faces:
        pixels, template = HARD[case](*original)
        face = find_face(Photo.from_array(pixels))
        assert misses(face, template, PUPILS).max() < 0.04
        assert face.faces == (2 if case == "two faces" else 1)


@pytest.mark.parametrize("name", ["chelsea", "coffee", "coins", "gravel", "moon", "page", "rocket"])
def test_pictures_of_other_things_fail(name):
    with pytest.raises(InputError, match="No face"):
        find_face(Photo.from_array(getattr(data, name)()))


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (400, 400)])
@pytest.mark.parametrize("brightest", [0, 12, 255])
def test_blanks_and_noise_fail(shape, brightest):
    pixels = np.random.default_rng(0).integers(0, brightest + 1, shape, np.uint8)
    with pytest.raises(InputError, match="No face"):
        find_face(Photo.from_array(pixels))


def test_an_unfamiliar_smile_keeps_its_open_mouth_however_it_is_turned():
    pixels = data.astronaut()
    upright = find_face(Photo.from_array(pixels))
    turned = find_face(Photo.from_array(cv2.rotate(pixels, cv2.ROTATE_180)))
    assert misses(turned, 511 - upright.landmarks, SALIENT).mean() < 0.02
    right, left, upper, lower = FRL.points(upright.landmarks, [*PUPILS, "upper_lip_bottom", "lower_lip_top"])
    assert lower[1] - upper[1] > 0.08 * (left[0] - right[0])
    assert np.array_equal(upright.landmarks, find_face(Photo.from_array(pixels)).landmarks)


def test_dlib_refuses_a_missing_or_wrong_model(tmp_path):
    pytest.importorskip("dlib")
    (tmp_path / "notes.dat").write_text("not a model")
    for model, cause in ((None, "dlib_model"), ("absent.dat", "not a file"), ("notes.dat", "not a dlib")):
        with pytest.raises(InputError, match=cause):
            check_detector("dlib", model and tmp_path / model)


def test_dlib_names_its_missing_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    with pytest.raises(InputError, match="dlib-bin"):
        check_detector("dlib", "model.dat")


def turned_with_exif(pixels):
    image = Image.fromarray(np.rot90(pixels))
    image.getexif()[ExifTags.Base.Orientation] = 6
    file = io.BytesIO()
    image.save(file, "PNG", exif=image.getexif())
    return Image.open(file)


SAME_PHOTO = {
    "array": lambda pixels: pixels,
    "unit floats": lambda pixels: pixels / 255,
    "floats to 255": lambda pixels: pixels.astype(np.float32),
    "int": lambda pixels: pixels.astype(int),
    "16 bits": lambda pixels: pixels.astype(np.uint16) * 257,
    "reversed view": lambda pixels: pixels[..., ::-1].copy()[..., ::-1],
    "RGBA": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA),
    "Pillow": Image.fromarray,
    "Pillow, turned": turned_with_exif,
    "Pillow, CMYK": lambda pixels: Image.fromarray(pixels).convert("CMYK"),
}


@pytest.mark.parametrize("form", SAME_PHOTO)
def test_a_photo_in_any_form_has_the_landmarks_of_its_file(sample, form):
    path = sample / "f01.jpg"
    photo = SAME_PHOTO[form](np.asarray(Image.open(path)))
    np.testing.assert_array_equal(find_face(photo).landmarks, find_face(str(path)).landmarks)


def test_grey_and_palette_images_have_a_face(sample):
    image, expected = Image.open(sample / "f01.jpg"), find_face(sample / "f01.jpg").landmarks
    grey = np.asarray(image.convert("L"))
    for photo in (image, grey, grey[..., None], Image.fromarray(grey * np.uint16(257)), image.quantize()):
        assert misses(find_face(photo), expected, CLEAR_POINTS).mean() < 0.03


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        ("absent.jpg", "absent.jpg cannot be read"),
        (__file__, "test_finder.py: The file is not an image"),
        (np.zeros((3, 200, 200)), "not a photo"),
        (np.zeros((0, 0)), "not a photo"),
        (None, "not NoneType"),
    ],
)
def test_what_is_no_photo_is_refused(photo, cause):
    with pytest.raises(InputError, match=cause):
        find_face(photo)


def test_workers_start_without_the_heavy_libraries():
    code = "import sys, featurex.landmarks; sys.exit(bool({'scipy', 'numba', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_profile_is_named_and_a_picture_of_no_face_is_not(shared):
    profile = Photo.of(shared("data/london/views/neutral_left_profile/001_01.jpg")).preview[..., :3]
    for pixels in (profile, profile[:, ::-1], np.pad(profile, ((0, 600), (900, 0), (0, 0)), "edge")):
        with pytest.raises(InputError, match="in profile"):
            find_face(pixels.copy())
    # The mesh network takes this one for a face.
    with pytest.raises(InputError, match="in profile"):
        find_face(shared("data/london/views/neutral_left_profile/006_01.jpg"))
    with pytest.raises(InputError, match="No face was found"):
        find_face(profile[650:].copy())
