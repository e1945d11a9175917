"""The learnt check for covered parts, spectacles and closed eyes, and its training."""

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from benchmarks import photo_flaws as flaws
from benchmarks.occlusion import labelled
from featurex.faces import Photo, align
from featurex.landmarks import find_face
from featurex.landmarks.appearance import PATCHES, appearance
from featurex.landmarks.networks import MODELS, network
from featurex.landmarks.occlusion import QUESTIONS, Occlusion, find_occlusion, log_odds
from featurex.schemes import FRL
from models.occlusion import train
from models.occlusion.examples import Sitter, example


@pytest.fixture(scope="module")
def portraits(sample):
    photos = [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted(sample.glob("?0[4-5].jpg"))]
    return [(pixels, find_face(pixels).landmarks) for pixels in photos]


def occlusion_of(photo, pupil_distance=100):
    photo = Photo.of(photo)
    face = find_face(photo)
    return find_occlusion(align(photo, face.landmarks, face.scheme, pupil_distance))


def darker(pixels, points, rng):
    return (140 * (pixels / 255) ** 1.8).astype(np.uint8)


def under_a_blue_lamp(pixels, points, rng):
    tint = np.linspace([1, 1, 1], [0.35, 0.55, 1], pixels.shape[1])
    return (pixels * tint).astype(np.uint8)


def in_a_headscarf(pixels, points, rng):
    face = cv2.convexHull(points[[*FRL.outlines["jaw"], 136, 142]].astype(np.int32))
    inside = cv2.fillPoly(np.zeros_like(pixels), [face], (1, 1, 1))
    print_ = cv2.resize(rng.integers(0, 256, (60, 60, 3), np.uint8), pixels.shape[1::-1])
    return np.where(inside, pixels, print_)


def small_and_grey(pixels, points, rng):
    scale = 25 / flaws.pupil_distance(points)
    return cv2.resize(flaws.grey(pixels, points, rng), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("change", [darker, under_a_blue_lamp, in_a_headscarf, small_and_grey])
def test_skin_light_head_wear_and_size_hide_nothing(portraits, change):
    rng = np.random.default_rng(0)
    assert [occlusion_of(change(*face, rng)) for face in portraits] == [Occlusion([], False, False)] * 4


@pytest.mark.parametrize("pupil_distance", [40, 250])
def test_eyewear_and_closed_eyes_are_told_apart_at_any_stored_size(portraits, pupil_distance):
    rng = np.random.default_rng(0)
    for face in portraits[::2]:
        clear, dark, closed = (
            occlusion_of(change(*face, rng), pupil_distance)
            for change in (flaws.with_spectacles, flaws.with_sunglasses, flaws.lids_lowered)
        )
        assert clear == Occlusion([], spectacles=True, eye_looks_closed=False)
        assert closed == Occlusion([], spectacles=False, eye_looks_closed=True)
        assert (dark.covered, dark.spectacles) == (["eye"], True)


@pytest.mark.parametrize(
    ("place", "part"), [("upper_lip_bottom", "mouth"), ("left_pupil", "eye"), ("right_pupil", "eye")]
)
def test_a_hand_of_the_skins_own_colour_is_found(portraits, place, part):
    rng = np.random.default_rng(0)
    for pixels, points in portraits:
        face = align(flaws.with_hand(pixels, points, rng, over=place), points, FRL)
        assert part in find_occlusion(face).covered


def test_the_second_row_of_a_patch_is_that_of_the_mirror_image(portraits):
    pixels, points = portraits[0]
    pixels = flaws.with_hand(pixels, points, np.random.default_rng(0), over="left_pupil")
    own = appearance(align(pixels, points, FRL))
    mirrored = (points * (-1, 1) + (pixels.shape[1] - 1, 0))[FRL.mirror]
    other = appearance(align(cv2.flip(pixels, 1), mirrored, FRL))
    for name in PATCHES:
        assert abs(own[name][::-1] - other[name]).mean() < 0.2 * abs(own[name] - other[name]).mean()


@pytest.mark.filterwarnings("ignore:.*preserve_all_tensors")
def test_inner_layers_are_those_of_the_whole_network(portraits):
    view, layers = cv2.resize(portraits[0][0], (192, 192)), ("p_re_lu_9", "p_re_lu_6")
    model = (MODELS / "face_landmark.tflite").read_bytes()
    whole = Interpreter(model_content=model, experimental_preserve_all_tensors=True)
    whole.allocate_tensors()
    whole.set_tensor(whole.get_input_details()[0]["index"], view[None] / np.float32(255))
    whole.invoke()
    indices = {tensor["name"]: tensor["index"] for tensor in whole.get_tensor_details()}
    for name, values in zip(layers, network("face_landmark", layers=layers)(view), strict=True):
        np.testing.assert_allclose(values, whole.get_tensor(indices[name])[0], atol=1e-3)


def test_the_shipped_arrays_compute_what_scikit_learn_trained(monkeypatch):
    rng, trained = np.random.default_rng(0), []
    rows = rng.normal(3, 2, (300, 2, 6)).astype(np.float16)
    examples = {f"patch.{name}": rows for name in PATCHES} | dict.fromkeys(
        QUESTIONS, 1.0 * (rows[..., 0] > 3)
    )
    make = train.MLPClassifier
    monkeypatch.setattr(train, "MLPClassifier", lambda *a, **k: trained.append(make(*a, **k)) or trained[-1])
    weights = train.fit(examples, np.ones(300, bool))
    rows = rows.reshape(-1, 6).astype(np.float32)
    chances = trained[0].predict_proba((rows - rows.mean(axis=0)) / (rows.std(axis=0) + 0.01))[:, 1]
    np.testing.assert_allclose(log_odds(weights, "eye", rows), np.log(chances / (1 - chances)), atol=0.01)


def test_the_shipped_weights_agree_with_newly_drawn_examples(sample):
    sitter, rng = Sitter.of(sample / "m07.jpg"), np.random.default_rng(0)
    drawn = [example(sitter, sitter.scenes, rng) for _ in range(60)]
    truth = np.array([each.truth["mouth"] for each in drawn])
    found = np.array(["mouth" in find_occlusion(each.face).covered for each in drawn])
    assert (truth == 1).sum() >= 8
    assert found[truth == 1].mean() > 0.8
    assert found[truth == 0].mean() < 0.05


def test_faces_that_had_no_part_in_the_training(shared):
    found = {path.stem: occlusion_of(path) for path in shared("data/unposed/photos").glob("*.jpg")}
    labels = labelled("unposed")
    covered = {id for id in found if found[id].covered}
    assert covered >= set(labels["sunglasses"])
    assert len(covered) - len(labels["sunglasses"]) <= 0.015 * len(found)
    wearers = {id for id in found if found[id].spectacles}
    assert len(wearers ^ {*labels["spectacles"], *labels["sunglasses"]}) <= 0.02 * len(found)
