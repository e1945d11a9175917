import cv2
import numpy as np
import pytest

from benchmarks.photo_flaws import compressed, pupil_distance
from featurex.faces import Photo, Warp, align
from featurex.landmarks import find_face
from featurex.landmarks.copies import miniature, sets_of_copies, thumbnail
from featurex.landmarks.quality import inner_face


@pytest.fixture(scope="module")
def faces(sample):
    return [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted(sample.glob("f0*.jpg"))]


def described(pictures):
    rows = []
    for photo in map(Photo.from_array, pictures):
        face = find_face(photo)
        inner = inner_face(align(photo, face.landmarks, face.scheme))
        rows.append((thumbnail(inner), miniature(inner), pupil_distance(face.landmarks)))
    return [np.array(column) for column in zip(*rows, strict=True)]


def rows_of_copies(*description):
    return sorted(map(list, sets_of_copies(*description)))


def resized(pixels, scale, quality):
    return compressed(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), quality)


def morph(first, second, steps):
    start, end = (find_face(Photo.from_array(pixels)).landmarks for pixels in (first, second))
    for share in np.linspace(0, 1, steps):
        warp = Warp(start + share * (end - start), first.shape[1::-1])
        mixed = (1 - share) * warp(first, start) + share * warp(second, end)
        yield compressed(mixed.round().astype(np.uint8), 90)


def test_resized_recompressed_and_cropped_copies_are_one_set(faces):
    copies = [resized(faces[0], *how) for how in [(0.3, 70), (0.5, 60), (1, 40), (2, 80)]]
    pictures = [faces[1], *copies, faces[0], faces[0][20:-9, 13:].copy(), faces[2], faces[2]]
    assert rows_of_copies(*described(pictures)) == [[1, 2, 3, 4, 5, 6], [7, 8]]


@pytest.mark.parametrize("steps", [11, 41])
def test_steps_of_a_morph_are_no_copies_but_a_copy_of_one_is(faces, steps):
    series = list(morph(faces[0], faces[1], steps))
    assert rows_of_copies(*described([*series, series[4]])) == [[4, steps]]


def test_dark_photos_of_different_people_are_no_copies(faces):
    dark = [pixels // 12 for pixels in faces]
    thumbnails, miniatures, sizes = described([*dark, resized(dark[3], 0.8, 95)])
    assert rows_of_copies(thumbnails, miniatures, sizes) == [[3, len(faces)]]


def test_a_mirrored_copy_is_a_copy(faces):
    mirror = faces[0][:, ::-1].copy()
    pictures = [
        faces[0],
        faces[1],
        resized(mirror, 0.8, 80),
        resized(mirror, 0.6, 80),
        resized(faces[0], 0.5, 80),
    ]
    assert sets_of_copies(*described(pictures)) == [{0: False, 2: True, 3: True, 4: False}]


def test_a_mirrored_step_of_a_morph_is_a_copy_of_that_step_alone(faces):
    series = list(morph(faces[0], faces[1], 11))
    assert rows_of_copies(*described([*series, series[4][:, ::-1].copy()])) == [[4, 11]]


def test_a_stimulus_that_was_made_lighter_is_no_copy(faces):
    assert not sets_of_copies(*described([faces[0], cv2.add(faces[0], (5, 5, 5, 0))]))
