import cv2
import numpy as np
import pytest

from benchmarks import photo_flaws as flaws
from featurex.faces import Photo, align
from featurex.landmarks import find_face
from featurex.landmarks.framing import cut_off_parts
from featurex.landmarks.occlusion import find_occlusion


@pytest.fixture(scope="module")
def portraits(sample):
    photos = [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted(sample.glob("?0[1-3].jpg"))]
    return [(pixels, find_face(Photo.from_array(pixels)).landmarks) for pixels in photos]


def hidden(pixels, detector="refined"):
    """The parts that are cut off, and those that are covered."""
    photo = Photo.from_array(flaws.compressed(pixels, 90))
    face = find_face(photo, detector)
    covered = find_occlusion(align(photo, face.landmarks, face.scheme)).covered
    return cut_off_parts(photo, face.landmarks, face.scheme), covered


def box(pixels, points, rng, first, last, colour, margin=14):
    corners = np.rint([points[first] - margin, points[last] + margin]).astype(int).tolist()
    return cv2.rectangle(pixels.copy(), *corners, colour, cv2.FILLED)


@pytest.mark.parametrize("detector", ["refined", "mediapipe"])
@pytest.mark.parametrize("change", ["with_spectacles", "side_lit", "grey", "cut_out", "framed_closely"])
def test_harmless_changes_hide_nothing(portraits, change, detector):
    rng = np.random.default_rng(0)
    for face in portraits[::2]:
        assert hidden(getattr(flaws, change)(*face, rng), detector) == ([], [])


@pytest.mark.parametrize(
    ("cover", "named", "free"),
    [
        (flaws.with_sunglasses, "eye", "mouth"),
        (lambda *face: box(*face, 18, 22, (0, 0, 0)), "eye", "nose"),
        (lambda *face: box(*face, 87, 93, (190, 150, 130), margin=28), "mouth", "eye"),
        (flaws.bearded, "chin", "eye"),
    ],
)
def test_a_covered_part_is_named(portraits, cover, named, free):
    rng = np.random.default_rng(0)
    covered = [hidden(cover(*face, rng))[1] for face in portraits]
    assert sum(named in parts for parts in covered) >= len(covered) - 1
    assert not any(free in parts for parts in covered)


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("end", [flaws.cut, flaws.greyed])
def test_a_picture_that_ends_before_the_chin_on_any_side(portraits, end, quarters):
    pixels = end(*portraits[quarters], np.random.default_rng(quarters))
    cut_off = hidden(np.ascontiguousarray(np.rot90(pixels, quarters)))[0]
    assert "chin" in cut_off
    assert "nose" not in cut_off


def test_a_jpeg_whose_end_is_lost(sample):
    data = (sample / "m01.jpg").read_bytes()
    photo = Photo.from_bytes(data[: int(0.8 * len(data))] + b"\xff\xd9")
    face = find_face(photo)
    assert "chin" in cut_off_parts(photo, face.landmarks, face.scheme)
