"""The standardised shape is the person's, whatever the pose and the smile."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.pose import aligned, icc
from benchmarks.pose_planted import known_angles
from featurex.faces import Photo, align
from featurex.landmarks import find_face
from featurex.pose import standardise
from featurex.pose.own_points import with_own_points
from featurex.pose.standard import packed_model
from featurex.schemes import DLIB, FRL, SCHEMES, OwnTemplate
from featurex.schemes.own import joined
from featurex.shape import asymmetry, gpa
from featurex.shape.measures import feature_sizes, named_landmarks
from models.posed_views import Relief

POSES = [(0, 0), (25, 0), (-25, 0), (0, 15), (0, -15)]


def standard_of(photo, detector="refined"):
    found = find_face(photo, detector)
    return found.landmarks, standardise(align(photo, found.landmarks, found.scheme), found.landmarks)


def sizes(points):
    return {name: size[0] for name, size in feature_sizes(named_landmarks(points[None], FRL)).items()}


@pytest.fixture(scope="module")
def views(sample):
    reliefs = [Relief.of(Photo.of(sample / f"{name}.jpg")) for name in ("f01", "f02", "m01", "m02")]
    return [relief.view(*pose) for relief in reliefs for pose in POSES]


@pytest.fixture(scope="module")
def face(sample):
    found = find_face(sample / "f01.jpg")
    return align(sample / "f01.jpg", found.landmarks, FRL)


@pytest.mark.parametrize(("detector", "scheme"), [("refined", "frl"), ("mediapipe", "mediapipe")])
def test_a_person_keeps_their_shape_through_known_angles(views, detector, scheme):
    photographed, standards = zip(*(standard_of(view, detector) for view in views), strict=True)
    angles = np.reshape([(each.yaw, each.pitch) for each in standards], (4, -1, 2))
    np.testing.assert_allclose((angles - angles[:, :1]).mean(axis=0), POSES, atol=3.5)
    before, after = (
        icc(aligned(np.array(points), SCHEMES[scheme]), 4)
        for points in (photographed, [each.landmarks for each in standards])
    )
    assert before < 0.1 and after > 0.5


def test_dlibs_points_are_standardised_too(views):
    """The refined points that lie nearest to dlib's stand in for them."""
    frl, dlib = (packed_model().shapes[name] for name in ("frl", "dlib"))
    mesh = packed_model().head.mean[:, :2]
    places = [(mesh[model.neighbours] * model.shares[..., None]).sum(axis=1) for model in (frl, dlib)]
    nearest = np.linalg.norm(places[1][:, None] - places[0], axis=2).argmin(axis=1)
    photographed = np.array([find_face(view).landmarks[nearest] for view in views[:5]])
    standards = [standardise(align(*each, DLIB)).landmarks for each in zip(views, photographed, strict=False)]
    before, after = (
        aligned(np.array(points), DLIB).var(axis=0).sum() for points in (photographed, standards)
    )
    assert after < before / 5


def test_a_frontal_face_at_rest_keeps_its_mouth_and_its_size(face):
    standard = standardise(face)
    before, after = sizes(face.landmarks), sizes(standard.landmarks)
    assert abs(standard.smile) < 0.3
    for name in ("mouth_width", "lip_fullness", "nose_width"):
        assert after[name] == pytest.approx(before[name], rel=0.02)
    larger = standardise(face, 3 * face.landmarks + 50).landmarks
    np.testing.assert_allclose(larger, 3 * standard.landmarks + 50)
    assert np.ptp(standard.landmarks[:2, 0]) == pytest.approx(100, abs=1.5)


def test_a_correction_comes_through_on_a_frontal_photo(face):
    moved, wing = face.landmarks.copy(), FRL.names["left_nose_wing"][0]
    moved[wing, 0] += 5
    change = standardise(replace(face, landmarks=moved)).landmarks - standardise(face).landmarks
    assert change[wing, 0] == pytest.approx(5, abs=0.6)
    assert abs(np.delete(change[FRL.on_face], wing, axis=0)).max() < 0.6


def test_a_turned_face_has_no_asymmetry_and_a_frontal_one_has(views):
    frontal, turned = (asymmetry(standard_of(view)[1].landmarks[None], FRL.mirror)[0] for view in views[:2])
    assert turned < 1e-5 and frontal > 0.005


def test_a_labs_own_points_lose_the_pose_and_keep_what_is_theirs_on_a_frontal_photo(views):
    scheme = joined(OwnTemplate("own", ((0, 0),) * 30), FRL)
    named, standards = zip(*map(standard_of, views), strict=True)
    own = np.array([find_face(view, "mediapipe").landmarks[:450:15] for view in views])
    landmarks, turns = np.concatenate([own, named], axis=1), np.abs([each.yaw for each in standards])
    standardised = np.array([each.landmarks for each in standards])
    found = with_own_points(landmarks, standardised, turns, scheme)
    before, after = (
        gpa(each).aligned.reshape(4, len(POSES), -1).var(axis=1).sum() for each in (own, found[:, :30])
    )
    assert after < before / 10
    landmarks[0, 7, 1] += 5
    change = (with_own_points(landmarks, standardised, turns, scheme) - found)[0, 7]
    np.testing.assert_allclose(change, (0, 5), atol=0.5)


@pytest.mark.parametrize(
    ("view", "far", "outward"), [(1, [112, 187, 113, 188, 114], 1), (2, [109, 185, 110, 186, 111], -1)]
)
def test_an_outline_traced_by_hand_does_not_widen_a_turned_face(views, view, far, outward):
    turned = align(views[view], find_face(views[view]).landmarks, FRL)
    traced = replace(turned, landmarks=turned.landmarks.copy())
    traced.landmarks[far, 0] += 15 * outward
    usual, plain, by_hand = (
        np.ptp(each.landmarks[FRL.on_face, 0])
        for each in (standardise(turned), standardise(traced), standardise(traced, by_hand=True))
    )
    assert abs(by_hand - usual) < abs(plain - usual) / 2


def test_points_give_the_pose_where_the_network_sees_no_face(views):
    turned = align(views[1], find_face(views[1]).landmarks, FRL)
    blank = standardise(replace(turned, pixels=np.full_like(turned.pixels, 128)))
    assert blank.smile is None and 15 < blank.yaw < 40
    seen, guessed, photographed = aligned(
        np.array([standardise(turned).landmarks, blank.landmarks, turned.landmarks])
    )
    assert np.linalg.norm(guessed - seen) < np.linalg.norm(photographed - seen) / 2


def test_a_real_smile_is_removed(shared):
    ids = [path.name[:3] for path in sorted(shared("data/london/smiling").glob("*.jpg"))[:10]]
    neutral, smiling = (
        [standard_of(next(shared(f"data/london/{folder}").glob(f"{id}*.jpg"))) for id in ids]
        for folder in ("neutral", "smiling")
    )
    before, after = np.mean(
        [
            [
                sizes(points)["mouth_width"] - sizes(rest)["mouth_width"],
                sizes(one.landmarks)["mouth_width"] - sizes(other.landmarks)["mouth_width"],
            ]
            for (points, one), (rest, other) in zip(smiling, neutral, strict=True)
        ],
        axis=0,
    )
    assert before > 0.08 and abs(after) < before / 4
    assert all(one.smile > other.smile for (_, one), (_, other) in zip(smiling, neutral, strict=True))


def test_a_scan_rendered_at_known_angles_gives_them_back(shared):
    shared("data/menpo3d_james")
    table = known_angles()
    assert abs(table.pitch - table["true pitch"]).max() < 5
    assert abs(table.yaw - table["true yaw"]).mean() < 3
