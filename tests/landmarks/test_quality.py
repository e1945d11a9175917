import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from featurex.faces import Photo, align
from featurex.landmarks import find_face
from featurex.landmarks.quality import image_quality, inner_face, pose_and_expression
from featurex.schemes import DLIB, FRL


@pytest.mark.parametrize(("axis", "name", "sign"), [("y", "yaw", 1), ("x", "pitch", -1), ("z", "roll", -1)])
def test_a_turned_3d_face_shows_its_angle(shared, axis, name, sign):
    model = np.load(shared("data/ict_facekit/ict_face.npz"))
    face = (model["mean"] + model["identity_modes"][:5].sum(axis=0))[model["landmarks68"]]
    turned = (
        Rotation.from_euler(axis, degrees, degrees=True).apply(face)[:, :2] * [30, -30]
        for degrees in (-20, 20)
    )
    before, after = (pose_and_expression(points, DLIB)[name] for points in turned)
    assert (after - before) / 2 == pytest.approx(20 * sign, abs=4)


def test_a_closed_eye_is_measured(london):
    points = next(iter(london.values())).copy()
    assert pose_and_expression(points, FRL)["eye_opening"] > 0.3
    points[20] = points[29]
    assert pose_and_expression(points, FRL)["eye_opening"] == 0


@pytest.mark.parametrize("grain", [0, 2, 8])
def test_neither_heavy_blur_nor_grain_passes_for_sharpness(sample, grain):
    photo, rng = Photo.from_bytes((sample / "m01.jpg").read_bytes()), np.random.default_rng(0)
    face = find_face(photo)
    inner = inner_face(align(photo, face.landmarks, face.scheme))

    def sharpness(sigma):
        blurred = cv2.GaussianBlur(inner, (0, 0), sigma) + rng.normal(0, grain, inner.shape)
        return image_quality(blurred.round().clip(0, 255).astype(np.uint8))["sharpness"]

    assert sharpness(0.1) > 0.46
    assert max(map(sharpness, (4, 8, 15))) < 0.4
