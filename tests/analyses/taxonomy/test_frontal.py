"""Types that describe the person, and not the pose or the smile."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.interpolate import RBFInterpolator
from sklearn.metrics import cohen_kappa_score

from featurex import Study
from featurex.analyses.taxonomy import step
from featurex.analyses.taxonomy.codebook import OUTLIER
from featurex.analyses.taxonomy.stability import beyond_chance, repeat_agreement, share_due_to
from featurex.analyses.taxonomy.types import find_frontal_types
from featurex.faces import PARTS, Photo, align, frontal
from featurex.faces.frontal import frontal_view
from featurex.faces.recipes import describe_parts, image_shape
from featurex.landmarks import find_face
from featurex.parallel import opencv_on_one_thread
from featurex.pose import standardise
from models.posed_views import Relief


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch, undrawn):
    monkeypatch.setattr("featurex.analyses.taxonomy.stability.RESAMPLES", 10)


def described(photo, recipe, detector="refined"):
    found = find_face(photo, detector)
    face = align(photo, found.landmarks, found.scheme)
    standard = standardise(face)
    view = frontal_view(face, standard.landmarks, standard.yaw) if recipe == "frontal" else face
    return describe_parts(view, list(PARTS), recipe)


@pytest.mark.parametrize("detector", ["refined", "mediapipe"])
def test_a_turn_moves_a_part_less_than_people_differ(sample, detector):
    paths = [sample / f"{name}.jpg" for name in ("f01", "f02", "m01", "m02")]
    turned = Relief.of(Photo.of(paths[0])).view(27, 5)

    def moved(recipe):
        again, own, *others = (described(photo, recipe, detector) for photo in (turned, *paths))
        assert own["eye"].shape == (2, *image_shape("eye", recipe))
        gaps = [
            [np.linalg.norm(each[part] - own[part].astype(float)) for part in PARTS]
            for each in (again, *others)
        ]
        return np.mean(gaps[0] / np.mean(gaps[1:], axis=0))

    assert moved("frontal") < min(0.7, 0.7 * moved("steady"))


@pytest.mark.parametrize("yaw", [-30, 30])
def test_the_far_side_of_a_turned_face_is_not_read(sample, yaw):
    found = find_face(sample / "f01.jpg")
    face = align(sample / "f01.jpg", found.landmarks, found.scheme)
    pixels = face.pixels.copy()
    pixels[:, slice(175, None) if yaw > 0 else slice(145)] = 0
    whole, halved = (frontal_view(each, face.landmarks, yaw) for each in (face, replace(face, pixels=pixels)))
    np.testing.assert_array_equal(whole.pixels[:, 20:-20], halved.pixels[:, 20:-20])


def test_a_continuum_gets_many_types_and_clear_clusters_get_their_own_number():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(60, 1, 1, 12))
    sweep = find_frontal_types(scores).sweep
    assert sweep.k[sweep.chosen].item() >= 14
    clustered = scores + 20 * np.eye(12)[np.arange(60) % 6, None, None]
    types = find_frontal_types(clustered, subjects=[str(number % 30) for number in range(60)])
    assert types.sizes.tolist() == [10] * 6 and not types.placement.far.any()


def test_agreement_between_a_subjects_photos_by_hand():
    labels = np.array([0, 0, 0, 1, 1, 0, 1, 1, 0, OUTLIER])
    repeated, kept, chance = repeat_agreement(labels, list("aaabbccdee"))
    assert (repeated, kept, chance) == (3, pytest.approx(2 / 3), pytest.approx(1 / 3))


def test_types_that_are_poses_are_due_to_pose():
    rng, labels = np.random.default_rng(0), np.arange(90)[:, None] % 3
    yaw = 27.0 * (labels[:, 0] - 1)
    poses, noise = np.column_stack([yaw, abs(yaw), rng.normal(size=90)]), rng.normal(size=(90, 1, 3))
    assert share_due_to(poses, noise + 9 * np.eye(3)[labels], labels) > 0.99
    by_chance = [
        share_due_to(rng.permutation(poses), noise + 9 * np.eye(3)[labels], labels) for _ in range(50)
    ]
    assert np.mean(by_chance) > 0.04 and beyond_chance(np.mean(by_chance), 3, 90) < 0.015


@pytest.mark.parametrize(("smiling", "typed"), [(4, "neutral"), (8, "smiling"), (None, None)])
def test_mouths_are_typed_within_the_commoner_expression(photos, tmp_path, monkeypatch, smiling, typed):
    ids = sorted(path.stem for path in photos.iterdir())
    smiles = ids[: smiling or 5]
    saved_faces = step.saved_faces

    def with_smiles(folder):
        return {id: replace(face, smile=float(id in smiles)) for id, face in saved_faces(folder).items()}

    for module in ("step", "assign"):
        monkeypatch.setattr(f"featurex.analyses.taxonomy.{module}.saved_faces", with_smiles)
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, descriptors="none")
    if not smiling:
        result = study.taxonomy(k=2, where=f"id not in ({', '.join(ids[9:])})")
        assert set(result.members.part) == {"nose", "eye"} and "no types" in " ".join(result.section["notes"])
        return
    result = study.taxonomy(k=2)
    mouths = result.members[result.members.part == "mouth"].set_index("id")
    others = [id for id in ids if (id in smiles) != (typed == "smiling")]
    assert mouths.index[mouths.reason.str.contains(f"of {typed} mouths")].tolist() == others
    assert (
        result.faces.id[result.faces.code.str.contains("M00")].tolist() == others and not mouths.outlier.any()
    )
    assert study.table().mouth_type.isna().sum() == 4
    coded = Study(result.folder / "taxonomy.npz", jobs=1, progress=False).assign(photos)
    assert coded.id[coded.reason.str.contains("mouth has no type")].tolist() == others
    assert study.assign(photos / f"{others[0]}.jpg").code[0] == result.faces.set_index("id").code[others[0]]
    assert study.composite("A-M02N01").shape == (430, 320, 3)
    assert (study.survey(targets=2, where=f"id != {ids[0]}").folder / "survey.html").exists()


def test_real_people_keep_their_types_through_a_turn(shared, tmp_path):
    london, folder = shared("data/london"), tmp_path / "photos"
    folder.mkdir()
    for source in ("neutral", "views/neutral_left_3quarter", "views/smiling_front"):
        for path in sorted((london / source).glob("*.jpg"))[:18]:
            Image.open(path).reduce(2).save(folder / path.name)
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(folder, id_pattern=r"^(\d+)_", descriptors="none")
    result = study.taxonomy()
    table = study.table(per="photo")
    types = table.assign(view=table.id.str[-2:]).pivot(index="subject", columns="view")
    assert cohen_kappa_score(*(types.nose_type[view].fillna("") for view in ("03", "02"))) > 0.45
    assert pd.isna(types.mouth_type["08"]).mean() > 0.6 > 0.2 > pd.isna(types.mouth_type["03"]).mean()
    assert (result.stability.type_kept_kappa > 0.45).all() and (result.stability.repeated_subjects > 11).all()


def test_the_shifts_of_the_frontal_view_are_scipys_thin_plate_spline():
    rng = np.random.default_rng(0)
    target = rng.uniform(0, 60, (30, 2))
    source = target + rng.normal(0, 1, target.shape)
    # At this pupil distance, every pixel is a node. SciPy's basis is half of ours.
    spline = RBFInterpolator(target / 10, source - target, smoothing=frontal._STIFFNESS / 2)
    expected = spline(np.dstack(np.meshgrid(np.arange(50), np.arange(64))).reshape(-1, 2) / 10)
    with opencv_on_one_thread():
        shifts = frontal._shifts(target, source, (50, 64), 10)
    np.testing.assert_allclose(shifts.reshape(-1, 2), expected, atol=1e-5)
