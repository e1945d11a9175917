import tracemalloc
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.special import expit, logit

from featurex.faces.transforms import transform
from featurex.pictures.average import Blend, average
from featurex.pictures.finishing import Finish
from featurex.pictures.flow import flow
from featurex.pictures.framing import Head, frame_for, head_outline, levelling
from featurex.pictures.morphing import symmetric_face, symmetric_shape
from featurex.pictures.portrait import Portrait
from featurex.pictures.tones import match_histogram, match_luminance, tones
from featurex.pictures.transforming import Change, transformed
from featurex.schemes import FRL

SIZE, STILL = (400, 520), np.eye(2, 3)


def level(points):
    """With the pupils 100 pixels apart, in a picture of SIZE."""
    return transform(levelling(points, FRL), points) * 100 + [199.5, 260]


@pytest.fixture(scope="module")
def shapes(faces):
    return [level(face.points) for face in faces]


def flat(points, grey=128):
    return Portrait(np.full((*SIZE[::-1], 3), grey, np.uint8), points, FRL)


def judged(source, target):
    """The least Jacobian, and the face points' mean miss in pixels."""
    x, y = cv2.split(flow(source, target, FRL, SIZE).places())
    (x_down, x_across), (y_down, y_across) = np.gradient(x), np.gradient(y)
    landed = np.transpose([map_coordinates(each, target.T[::-1], order=1) for each in (x, y)])
    misses = np.linalg.norm(landed - source, axis=1)
    return (x_across * y_down - y_across * x_down).min(), misses[FRL.on_face].mean()


def test_a_flow_reaches_its_points_and_never_folds(shapes):
    area, miss = judged(shapes[0], shapes[0] + 3 * (shapes[2] - shapes[0]))
    assert area > 0 and miss < 1
    crossed, rng = shapes[0].copy(), np.random.default_rng(0)
    crossed[[90, 106]] = crossed[[106, 90]]
    for target in (crossed, shapes[0] + rng.normal(0, 12, (189, 2)), rng.permutation(shapes[0])):
        assert judged(shapes[0], target)[0] > 0


def test_morphs_between_real_people_do_not_fold(london):
    shapes = [level(points) for points in list(london.values())[:21]]
    areas, misses = np.transpose([judged(*pair) for pair in pairwise(shapes)])
    assert areas.min() > 0 and misses.mean() < 1


def test_hair_and_ears_do_not_drag_the_face(shapes):
    wrong, off = shapes[0].copy(), sorted(FRL.off_face)
    wrong[off] += np.random.default_rng(0).normal(0, 10, (len(off), 2))
    drag = flow(wrong, shapes[0], FRL, SIZE).places() - flow(shapes[0], shapes[0], FRL, SIZE).places()
    face = cv2.fillPoly(np.zeros(SIZE[::-1]), [cv2.convexHull(shapes[0][FRL.on_face].astype(np.int32))], 1)
    assert np.linalg.norm(drag, axis=2)[face > 0].mean() < 0.5


def test_a_transform_moves_shape_and_colour_by_their_own_amounts(shapes):
    face, rows_and_columns = flat(shapes[0], 0), np.indices(SIZE[::-1])
    spot = np.exp(-((rows_and_columns.T - shapes[0][129, ::-1]) ** 2).sum(axis=2).T / 8)
    face.pixels[..., 0] = 200 * spot
    change = Change.between(flat(shapes[1], 100), flat(shapes[1], 140), (shapes[2] - shapes[0]) / 100)
    result = transformed(face, STILL, SIZE, change, 2, 0.25)
    red = (result.pixels[..., 0] - result.pixels[..., 1]).clip(0)
    centre = (rows_and_columns * red).sum(axis=(1, 2))[::-1] / red.sum()
    assert centre == pytest.approx(2 * shapes[2][129] - shapes[0][129], abs=0.7)
    # A quarter of the step from 100 to 140, taken on the logits of the levels.
    lighter = 303 * expit(logit(24 / 303) + (logit(164 / 303) - logit(124 / 303)) / 4) - 24
    assert result.pixels[..., 1] == pytest.approx(lighter, abs=0.01)
    assert result.cover is None or result.cover.mean() > 0.997


def test_a_face_in_place_is_untouched_and_a_reduced_one_does_not_alias(faces, shapes):
    np.testing.assert_array_equal(faces[0].placed(STILL, faces[0].size).pixels, faces[0].pixels)
    stripes = flat(shapes[0], 0)
    stripes.pixels[:, ::2] = 200
    assert stripes.placed(STILL / 4.3, (80, 100)).pixels[3:-3, 3:-3].std() < 2


@pytest.mark.parametrize("count", [4, 30])
def test_an_average_keeps_its_members_grain(shapes, count):
    rng = np.random.default_rng(0)
    grains = [cv2.GaussianBlur(rng.normal(128, 20, SIZE[::-1]), (0, 0), 0.7) for _ in range(count)]
    members = [Portrait(np.dstack([each] * 3).astype(np.uint8), shapes[0], FRL) for each in grains]
    kept, plain = (average(members, [1] * count, shapes[1], FRL, SIZE, texture) for texture in (True, False))
    cheeks = np.s_[280:340, 140:260]
    assert 0.8 < kept.pixels[cheeks].std() / grains[0].std() < 1.1
    assert plain.pixels[cheeks].std() / grains[0].std() == pytest.approx(count**-0.5, rel=0.15)


def test_an_average_draws_no_halo_where_outlines_differ(shapes):
    members = [flat(shapes[0], 200) for _ in range(8)]
    for number, member in enumerate(members):
        member.pixels[:, : 30 + number] = 60
    mean = average(members, [1] * 8, shapes[0], FRL, SIZE).pixels
    assert mean.min() > 57 and mean.max() < 203


def test_blends_add_up_in_flat_memory(faces, shapes):
    def peak(count):
        tracemalloc.start()
        average((faces[number % 4] for number in range(count)), [1] * count, shapes[0], FRL, SIZE)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(16) < 1.1 * peak(4)
    parts = [Blend(shapes[0], FRL, SIZE) for _ in range(2)]
    for weight, (part, face) in enumerate(zip(parts * 2, faces, strict=True), 1):
        part.add(face.warped(shapes[0], SIZE), weight, face.points)
    whole = average(faces, [1, 2, 3, 4], shapes[0], FRL, SIZE)
    np.testing.assert_allclose(parts[0].merge(parts[1]).mean().pixels, whole.pixels, atol=0.05)


def test_the_frame_holds_tall_hair_and_nothing_outside_a_photo_is_shown(shapes):
    tall, cut = flat(shapes[0], 220), flat(shapes[1], 220)
    cv2.ellipse(tall.pixels, (200, 150), (90, 135), 0, 0, 360, (30, 30, 30), -1)
    cut = Portrait(cut.pixels[70:], cut.points - [0, 70], FRL)
    cut.pixels[0, 180:220] = 255, 0, 0
    heads = [Head(face.points, head_outline(face), face.size) for face in (tall, cut)]
    frame = frame_for(heads[:1], FRL)
    first, second = (
        Finish(background=(0, 0, 255, 255)).pixels(face.placed(frame.matrix(head), frame.size))
        for face, head in zip((tall, cut), heads, strict=True)
    )
    assert (first[..., 1] < 100).sum() >= (tall.pixels[..., 1] < 100).sum() - 50
    assert (second[:50] == (0, 0, 255)).all()


def test_the_default_frame_of_a_huge_face_is_within_the_limit(shapes):
    points = 40 * shapes[0]
    frame = frame_for([Head(points, points, (16_000, 20_000))], FRL)
    assert 49e6 < np.prod(frame.size) <= 50e6


def test_a_symmetric_face_is_its_own_mirror_image(faces, shapes):
    face = symmetric_face(faces[0], symmetric_shape(shapes[0], FRL), SIZE)
    assert face.mirrored().points == pytest.approx(face.points)
    assert abs(face.mirrored().pixels - face.pixels).mean() < 0.5
    assert face.points[:2] == pytest.approx(shapes[0][:2])


def test_greys_match_even_where_they_clip(faces):
    face = replace(faces[0], pixels=faces[0].pixels // 2)
    region, other = Finish().region(face), tones(faces[2].pixels, Finish().region(faces[2]))
    matched = Finish().pixels(replace(face, pixels=match_luminance(face.pixels, region, 190, 50)))
    greys = cv2.cvtColor(matched, cv2.COLOR_RGB2GRAY)[region]
    assert (matched[region] == 255).mean() > 0.05
    assert (greys.mean(), greys.std()) == pytest.approx((190, 50), abs=0.3)
    greys = cv2.cvtColor(match_histogram(face.pixels, region, other), cv2.COLOR_RGB2GRAY)[region]
    assert np.percentile(greys, [5, 25, 50, 75, 95]) == pytest.approx(
        np.percentile(other, [5, 25, 50, 75, 95]), abs=1
    )
