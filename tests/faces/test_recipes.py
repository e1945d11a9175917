from dataclasses import replace

import cv2
import numpy as np
import pytest

from featurex import InputError
from featurex.faces import PARTS, Photo, align, recipes
from featurex.faces.masks import polygon_mask
from featurex.faces.parts import part_names
from featurex.faces.recipes import RECIPES, describe_parts, image_shape
from featurex.landmarks import find_face
from featurex.pictures.composite import composite


def aligned(path, detector="refined"):
    photo = Photo.from_bytes(path.read_bytes())
    found = find_face(photo, detector)
    return align(photo, found.landmarks, found.scheme)


@pytest.fixture(scope="module")
def faces(sample):
    return [aligned(sample / f"{name}.jpg") for name in ("f01", "f02", "m01", "m02")]


def change(faces, altered, part, recipe):
    """How far an alteration moves the first face's part, as a share of its distance from the other faces'."""
    own, *others = (describe_parts(face, [part], recipe)[part].astype(float) for face in faces)
    moved = np.linalg.norm(describe_parts(altered, [part], recipe)[part] - own)
    return moved / np.mean([np.linalg.norm(other - own) for other in others])


@pytest.mark.parametrize("part", PARTS)
def test_side_light_and_exposure_are_taken_out(faces, part):
    light = 0.7 * np.exp(np.linspace(-0.5, 0.5, faces[0].pixels.shape[1]))[:, None]
    relit = replace(faces[0], pixels=(faces[0].pixels * light).astype(np.uint8))
    assert change(faces, relit, part, "even") < 0.2
    assert change(faces, relit, part, "paper") > 0.5


@pytest.mark.parametrize("part", PARTS)
def test_gamma_is_taken_out(faces, part):
    darker = replace(faces[0], pixels=np.rint(255 * (faces[0].pixels / 255) ** 1.5).astype(np.uint8))
    assert change(faces, darker, part, "steady") < min(0.15, change(faces, darker, part, "even") / 3)


@pytest.mark.parametrize("part", ["mouth", "nose", "eye"])
def test_the_studio_directions_take_out_some_of_a_lamp_that_they_never_saw(faces, part, monkeypatch):
    # The face's own relief is unknown, so a nose, eye sockets and lips are made of bumps.
    face, (rows, columns) = faces[0], np.indices(faces[0].grey.shape)
    bumps = {"nose": (20, 14, 30), "right_eye": (-8, 20, 15), "left_eye": (-8, 20, 15), "mouth": (6, 25, 12)}
    heights = np.zeros(face.grey.shape)
    for name, (height, across, down) in bumps.items():
        x, y = face.outline(name).mean(axis=0)
        heights += height * np.exp(-(((columns - x) / across) ** 2 + ((rows - y) / down) ** 2) / 2)
    light = 0.8 * np.exp(0.5 * np.gradient(heights, axis=0))[..., None]
    relit = replace(face, pixels=(face.pixels * light).clip(0, 255).astype(np.uint8))
    moved, learnt = change(faces, relit, part, "steady"), recipes._studio_directions()
    monkeypatch.setitem(learnt, f"{part}_directions", 0 * learnt[f"{part}_directions"])
    assert moved < 0.97 * change(faces, relit, part, "steady")


def test_a_sideways_glance_is_taken_out(faces):
    face, points = faces[0], faces[0].landmarks.copy()
    inside = sum(polygon_mask(face.outline(eye), face.grey.shape[::-1]) for eye in ("right_eye", "left_eye"))
    pixels = np.where(inside[..., None] > 0.5, np.roll(face.pixels, 4, axis=1), face.pixels)
    unnoticed = replace(face, pixels=pixels)
    points[[*face.scheme.names["right_pupil"], *face.scheme.names["left_pupil"]], 0] += 4
    noticed = replace(unnoticed, landmarks=points)
    assert change(faces, noticed, "eye", "even") < 0.6 * change(faces, unnoticed, "eye", "even")


def test_one_eye_is_described_without_the_other(faces):
    face, points = faces[0], faces[0].landmarks.copy()
    pixels = face.pixels.copy()
    pixels[:, 165:] = 0
    points[points[:, 0] > 165] += 7
    before, after = (
        describe_parts(each, ["eye"])["eye"]
        for each in (face, replace(face, pixels=pixels, landmarks=points))
    )
    np.testing.assert_array_equal(before[0], after[0])
    assert (before[1] != after[1]).any()


@pytest.mark.parametrize("detector", ["refined", "mediapipe"])
@pytest.mark.parametrize("recipe", sorted(RECIPES.keys() - {"frontal"}))
def test_every_part_fits_its_canvas(sample, detector, recipe):
    for part, images in describe_parts(aligned(sample / "m03.jpg", detector), list(PARTS), recipe).items():
        assert images.shape == (len(PARTS[part].sides), *image_shape(part, recipe))
        drawn = abs(images - images[0, 0, 0].astype(float))
        assert max(drawn[:, [0, -1]].max(), drawn[..., [0, -1]].max()) < 0.15 * drawn.max()


def test_a_composite_takes_the_donors_part_and_leaves_the_rest(faces):
    base, donor = faces[0], faces[2]
    marked = donor.pixels.copy()
    cv2.circle(marked, donor.scheme.point(donor.landmarks, "left_pupil").astype(int), 4, (0, 255, 0), -1)
    pixels = composite(base, {"eye": (replace(donor, pixels=marked), 1)}).astype(int)
    rows, columns = np.nonzero(pixels[..., 1] - pixels[..., 0] > 150)
    for side, name in ((columns < 160, "right_pupil"), (columns > 160, "left_pupil")):
        place = columns[side].mean(), rows[side].mean()
        np.testing.assert_allclose(place, base.scheme.point(base.landmarks, name), atol=3)
    np.testing.assert_array_equal(pixels[230:], base.pixels[230:])


def test_a_composite_nose_keeps_the_colour_of_the_face_around_it(faces):
    base, donor = faces[0], faces[2]
    sunburnt = donor.pixels.copy()
    nose = polygon_mask(donor.outline("nose"), sunburnt.shape[1::-1]) > 0.5
    sunburnt[nose] = sunburnt[nose] * [1, 0.75, 0.75]
    before, after = (
        pixels[nose].mean(axis=0)
        for pixels in (base.pixels, composite(base, {"nose": (replace(donor, pixels=sunburnt), 0)}))
    )
    assert after[0] / after[1] == pytest.approx(before[0] / before[1], abs=0.03)


def test_parts_are_named_as_users_type_them():
    assert part_names(["Jaw", "eyes", "BROWS"]) == ["eye", "eyebrow", "chin"]
    assert part_names([]) == ["mouth", "nose", "eye"]
    assert part_names(["all"]) == list(PARTS)
    with pytest.raises(InputError, match="cannot be 'ears'"):
        part_names(["ears"])
