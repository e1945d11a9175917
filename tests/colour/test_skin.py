import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.color import rgb2lab

from featurex.colour.skin import COLOURS, colour_measures, lab, skin_patches
from featurex.faces import Photo
from featurex.landmarks import find_face
from featurex.schemes import FRL

SKINS = [(236, 200, 180), (170, 120, 90), (84, 58, 46)]
PARTS = {"eye": (90, 90, 100), "brow": (50, 35, 30), "lip": (170, 70, 80)}


@pytest.fixture(scope="module")
def points(sample):
    """A demo face's landmarks, at a pupil distance of 200 px."""
    found = find_face(Photo.from_bytes((sample / "f01.jpg").read_bytes())).landmarks
    return (found - found[:2].mean(axis=0)) * 200 / np.linalg.norm(found[0] - found[1]) + 400


def fill(pixels, polygon, colour):
    cv2.fillPoly(pixels, [np.rint(polygon).astype(np.int32)], colour)


def painted(points, skin):
    pixels = np.full((900, 800, 3), skin, np.uint8)
    for outline in ("right_eye", "left_eye", "right_brow", "left_brow", "mouth"):
        fill(pixels, FRL.outline(points, outline), PARTS[outline.split("_")[-1].replace("mouth", "lip")])
    return pixels


def measured(pixels, points):
    return colour_measures(Photo.from_array(pixels), points, FRL)


def skin_of(measures):
    return [measures[f"skin_{channel}"] for channel in "lab"]


def test_lab_matches_scikit_image():
    pixels = np.random.default_rng(0).integers(0, 256, (20_000, 3), np.uint8)
    pixels[:256] = np.arange(256)[:, None]
    assert_allclose(lab(pixels), rgb2lab(pixels), atol=1e-3)


@pytest.mark.parametrize("skin", SKINS)
def test_a_painted_face_gives_its_colours(points, skin):
    found, truth = measured(painted(points, skin), points), rgb2lab(np.uint8(skin))
    assert list(found) == [*COLOURS, "skin_patches"]
    assert_allclose(skin_of(found), truth, atol=1e-3)
    for name, colour in PARTS.items():
        own = rgb2lab(np.uint8(colour))
        lightness, *differences = (found[f"{name}_contrast_{channel}"] for channel in "lab")
        # The pixels on a feature's edge are part skin.
        assert lightness == pytest.approx((truth[0] - own[0]) / (truth[0] + own[0]), rel=0.35, abs=0.02)
        assert differences == pytest.approx((own - truth)[1:], rel=0.25, abs=0.5)


@pytest.mark.parametrize("skin", SKINS)
def test_highlights_a_fringe_and_a_beard_do_not_count(points, skin):
    pixels, patches = painted(points, skin), skin_patches(points, FRL)
    for corners in patches.values():
        (left, top), (right, bottom) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
        pixels[top:bottom, left : left + (right - left) // 3] = np.minimum(np.add(skin, 60), 255)
    pixels[int(FRL.point(points, "subnasale")[1]) :] = (45, 35, 30)
    shiny = measured(pixels, points)
    assert_allclose(skin_of(shiny), rgb2lab(np.uint8(skin)), atol=0.5)
    assert shiny["skin_patches"] == "right_cheek left_cheek forehead"

    pixels[:370] = (45, 35, 30)
    fill(pixels, patches["left_cheek"], (25, 20, 20))
    hairy = measured(pixels, points)
    assert_allclose(skin_of(hairy), rgb2lab(np.uint8(skin)), atol=0.5)
    assert hairy["skin_patches"] == "right_cheek"


def test_teeth_are_not_lips(points):
    smile = points.copy()
    smile[99:109, 1] += 25
    closed, open_ = painted(points, SKINS[0]), painted(smile, SKINS[0])
    fill(open_, FRL.outline(smile, "inner_lips"), (255, 255, 255))
    assert measured(open_, smile)["lip_contrast_l"] == pytest.approx(
        measured(closed, points)["lip_contrast_l"], abs=0.04
    )


def test_what_a_photo_does_not_show_is_missing(points):
    pixels = painted(points, SKINS[0])
    grey = measured(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), points)
    assert [name for name in COLOURS if name in grey] == [name for name in COLOURS if name.endswith("_l")]
    cut = measured(pixels[315:550], points - [0, 315])
    assert cut["skin_patches"] == "right_cheek left_cheek" and "lip_contrast_l" not in cut
