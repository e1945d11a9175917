"""What keeps pictures of unposed photos fit to show, tested on planted faces."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

from featurex.faces.alignment import levelled
from featurex.faces.masks import polygon_mask
from featurex.pictures.average import average
from featurex.pictures.finishing import Finish
from featurex.pictures.framing import CUT, Head, frame_for
from featurex.pictures.masks import whole_face
from featurex.pictures.matting import matted
from featurex.pictures.openings import gap
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.pictures.tones import match_histogram, match_luminance, tones
from featurex.pictures.transforming import Change, transformed
from featurex.schemes import FRL

SIZE, STILL = (240, 250), np.eye(2, 3)


@pytest.fixture(scope="module")
def shape(faces):
    """A face with closed lips, whose chin is near the edge of its picture."""
    return levelled(faces[0].points, FRL) * 60 + [119.5, 115]


def flat(points, colour):
    return Portrait(np.full((*SIZE[::-1], 3), colour, np.uint8), points, FRL)


def opened(points):
    """Drop the lower lip and all below it by ten pixels."""
    inner, lower = np.array(FRL.outlines["inner_lips"]), points.copy()
    below = points[:, 1] > points[inner, 1].max()
    below[inner[len(inner) // 2 + 1 :]] = True
    lower[below, 1] += 10
    return lower


def inside(points, name):
    return polygon_mask(FRL.outline(points, name), SIZE) > 0.99


def test_a_transform_leaves_a_closed_mouth_closed_and_draws_no_teeth(shape):
    smiling = flat(opened(shape), 120)
    smiling.pixels[inside(smiling.points, "inner_lips")] = 250
    change = Change.between(flat(smiling.points, 120), smiling, (smiling.points - shape) / 60)
    exact, natural = (
        transformed(flat(shape, 120), STILL, SIZE, each, 1, 1) for each in (change, change.for_individual())
    )
    assert gap(exact.points, FRL) > 0.1 and exact.pixels.max() > 200
    assert gap(natural.points, FRL) < 0.03 and abs(natural.pixels - 120).max() < 3


def test_teeth_and_eyes_keep_their_colour_when_the_skin_darkens(shape):
    points = opened(shape)
    change = Change.between(flat(points, 150), flat(points, 90), 0 * points).for_individual()
    result = transformed(flat(points, 200), STILL, SIZE, change, 0, 1).pixels[..., 0]
    for name in ("inner_lips", "left_eye"):
        assert np.median(result[inside(points, name)]) > 195
    assert result[145, 90] < 160


@pytest.mark.parametrize("amount", [-2, 2])
def test_the_edge_of_a_transform_is_still(shape, amount):
    face = replace(
        flat(shape, 0), pixels=np.random.default_rng(0).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
    )
    change = Change(0.05 * levelled(shape, FRL) * [0, 1]).for_individual()
    result = transformed(face, STILL, SIZE, change, amount, 0)
    moved = (result.pixels != face.pixels).any(axis=2)
    assert result.cover is None and moved[160:220, 90:150].mean() > 0.9
    assert not (moved[[0, -1]].any() or moved[:, [0, -1]].any())


def test_one_turned_face_does_not_enlarge_the_frame(shape):
    heads = [Head(shape + np.array([0, step]), 3 * shape - 240, SIZE) for step in range(-3, 4)]
    turned = Head((shape - 120) * [0.5, 1] + 120, 3 * shape - 240, SIZE)
    frame = frame_for([*heads, turned], FRL)
    assert frame.size[0] <= SIZE[0] and 0.9 * SIZE[1] < frame.size[1] <= SIZE[1]
    assert [frame.misfit(head) for head in [*heads, turned]] == [""] * 7 + [CUT]


def test_an_average_fades_out_where_few_photos_reach(shape):
    members = [flat(shape, 100) for _ in range(9)] + [flat(shape, (255, 0, 255))]
    members[:9] = [replace(each, pixels=each.pixels[30:], points=shape - [0, 30]) for each in members[:9]]
    mean = Finish(background=(100, 100, 100, 255)).pixels(average(members, [1] * 10, shape, FRL, SIZE))
    assert (mean[:28] == 100).all()


@pytest.mark.parametrize(
    ("blur", "grain"), [(0.4, [25]), (0.8, [25]), (1.5, [25]), (0.8, [12, 12, 40])], ids=str
)
def test_an_average_has_its_members_detail_whatever_the_camera_and_skin(faces, blur, grain):
    rng, points = np.random.default_rng(0), levelled(faces[0].points, FRL) * 110 + [119.5, 50]
    grains = [cv2.GaussianBlur(rng.normal(128, sd, SIZE[::-1]), (0, 0), blur) for sd in np.resize(grain, 12)]
    members = [Portrait(np.dstack([each] * 3).astype(np.uint8), points, FRL) for each in grains]

    def detail(face):
        grey = face.pixels[..., 0].astype(np.float32)
        return (grey - cv2.GaussianBlur(grey, (0, 0), 1.1))[80:150, 50:190].std()

    usual = np.mean([detail(each) for each in members])
    assert 0.9 < detail(average(members, [1] * 12, points, FRL, SIZE)) / usual < 1.05


def fine(grey):
    grey = grey.astype(np.float32)
    return grey - cv2.GaussianBlur(grey, (0, 0), 0.7)


def averaged_greys(greys, points):
    members = [Portrait(as_bytes(np.dstack([each] * 3)), points, FRL) for each in greys]
    return average(members, [1] * len(members), points, FRL, SIZE).pixels[..., 0]


def test_shading_that_all_members_share_does_not_take_the_place_of_their_detail(shape):
    rng, skin = np.random.default_rng(0), np.s_[135:160, 75:165]
    shading = 128 + 30 * np.sin(np.arange(SIZE[0]) / 5)
    greys = shading + rng.normal(0, 1.5, (60, *SIZE[::-1]))
    mean = averaged_greys(greys, shape)
    assert 0.9 < fine(mean)[skin].std() / fine(greys[0])[skin].std() < 1.1
    assert (mean - shading)[skin].mean(axis=0).std() < 0.6


def test_the_spectacles_of_a_few_members_are_not_drawn_on_the_average(shape):
    greys = np.random.default_rng(0).normal(150, 4, (40, *SIZE[::-1]))
    greys[:2, 130] -= 100
    plain, mean = greys.mean(axis=0), averaged_greys(greys, shape)
    assert 150 - mean[130, 80:160].mean() < 2 * (150 - plain[130, 80:160].mean())


@pytest.mark.parametrize("gain", [0.7, 1.15])
def test_matching_changes_lightness_alone(faces, gain):
    face, region = faces[0], Finish().region(faces[0])
    wanted, before = gain * tones(face.pixels, region), rgb2lab(face.pixels[region])
    for matched in (
        match_luminance(face.pixels, region, wanted.mean(), wanted.std()),
        match_histogram(face.pixels, region, wanted),
    ):
        after = rgb2lab(as_bytes(matched)[region])
        assert after[:, 0].mean() / before[:, 0].mean() == pytest.approx(gain, abs=0.04)
        assert after[:, 1:].mean(axis=0) == pytest.approx(before[:, 1:].mean(axis=0), abs=0.5)


def test_a_coarse_mask_is_refined_to_the_true_edge_without_a_fringe(shape):
    truth = polygon_mask(whole_face(shape, FRL), SIZE, 18)
    truth = cv2.GaussianBlur(truth, (0, 0), 1)
    pixels = as_bytes(truth[..., None] * [70, 40, 30] + (1 - truth[..., None]) * [40, 220, 90])
    coarse = cv2.GaussianBlur(np.roll(truth, 4, axis=1), (0, 0), 3)
    person = matted(Portrait(pixels, shape, FRL), coarse)
    assert abs(person.cover - truth).sum() < 0.2 * abs(coarse - truth).sum()
    assert person.pixels[person.cover > 0.2, 1].max() < 70


def test_a_highlight_that_is_brighter_than_the_backdrop_stays_on_the_head(shape):
    truth = polygon_mask(whole_face(shape, FRL), SIZE, 18)
    pixels = as_bytes(truth[..., None] * [170, 130, 110] + (1 - truth[..., None]) * [205, 205, 205])
    top = np.flatnonzero(truth[:, 120] == 1)[0]
    pixels[top : top + 6, 115:125] = 255
    person = matted(Portrait(pixels, shape, FRL), cv2.GaussianBlur(truth, (0, 0), 2))
    assert person.cover[top + 2 : top + 6, 117:123].min() > 0.8
