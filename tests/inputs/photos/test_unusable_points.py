"""Landmarks and stored files that a photo cannot be given."""

import shutil

import numpy as np
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.commands.learn.examples import Digitised, example_of
from featurex.faces.alignment import aligned_from
from featurex.formats.shapes import Specimen
from featurex.inputs.passed_over import passed_over
from featurex.inputs.photos.originals import outside_image
from featurex.inputs.photos.placement import placed
from featurex.inputs.photos.recipe import check_landmarks
from featurex.inputs.photos.templates import template_of
from featurex.inputs.registry import KINDS
from featurex.landmarks import find_face
from featurex.schemes import FRL, OwnTemplate, joined

OWN = joined(OwnTemplate("own", ((0, 0), (9, 0), (4, 8))), FRL)
TRIANGLE = np.array([[10.0, 10], [90, 10], [50, 80]])


@pytest.fixture(scope="module")
def face(sample):
    return find_face(sample / "f01.jpg")


@pytest.fixture
def blank(tmp_path):
    Image.new("RGB", (900, 900), "grey").save(tmp_path / "blank.png")
    return tmp_path / "blank.png"


def tem(points):
    return f"{len(points)}\n" + "".join(f"{x} {y}\n" for x, y in points)


def test_points_are_kept_as_they_are_where_no_face_is_found(face):
    points, turned = placed(Specimen(face.landmarks), FRL, (900, 900), None)
    assert (points == face.landmarks).all() and turned == ""


def test_points_that_cannot_be_placed(face):
    for points, scheme, found, message in (
        (TRIANGLE, FRL, face, "has 3 points, and the others have 189"),
        (TRIANGLE, OWN, None, "No face was found"),
        (TRIANGLE + 5000, OWN, face, "do not lie on the largest face"),
    ):
        with pytest.raises(InputError, match=message):
            placed(Specimen(points), scheme, (900, 900), found)
    with pytest.raises(InputError, match="pupils are in one place"):
        check_landmarks(np.full((189, 2), 50.0), FRL, (100, 100))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (InputError("a.tem is cut off"), "is cut off"),
        (Specimen(50 * np.eye(3)), "3 points in 3D"),
        (Specimen(np.vstack([TRIANGLE, TRIANGLE + 1, [np.nan] * 2])), "lacks some points"),
    ],
)
def test_landmark_files_that_give_no_template(given, message):
    with pytest.raises(InputError, match=message):
        template_of([given])


def test_an_outside_image_must_fit_its_template(face, blank):
    for points, message in (
        (TRIANGLE, "has 3 points"),
        (face.landmarks + 5000, r"blank\.png: .* off the photo"),
    ):
        blank.with_suffix(".tem").write_text(tem(points))
        with pytest.raises(InputError, match=message):
            outside_image(blank, FRL)
    blank.with_suffix(".tem").write_text(tem(face.landmarks))
    original = outside_image(blank, FRL)
    Image.new("RGB", (900, 900), "white").save(blank)
    with pytest.raises(InputError, match="has changed since its landmarks were placed"):
        original.portrait()


def test_a_picture_of_another_size_is_no_aligned_face(face, blank):
    with pytest.raises(InputError, match="size of an aligned face"):
        aligned_from(blank.read_bytes(), face.landmarks, FRL, 64)


def test_examples_that_no_template_can_be_learnt_from(face, blank, tmp_path):
    with pytest.raises(InputError, match="is cut off"):
        example_of(Digitised("a", "a", blank, InputError("a.tem is cut off")), FRL)
    with pytest.raises(InputError, match="sees no face where its points were put"):
        example_of(Digitised("a", "a", blank, Specimen(face.landmarks), pupils=face.landmarks[:2]), FRL)
    (tmp_path / "study").mkdir()
    (tmp_path / "study/study.json").touch()
    (tmp_path / "empty").mkdir()
    for examples, landmarks, message in (
        ("study", tmp_path, "Give it alone"),
        ("empty", None, "`landmarks` is needed"),
        ("absent", tmp_path, "does not exist"),
        ("empty", tmp_path, "holds no photos"),
    ):
        with pytest.raises(InputError, match=message):
            Study.learn(tmp_path / examples, landmarks=landmarks)


@pytest.mark.parametrize(
    ("kind", "name", "advice"),
    [
        ("scans", "a.pts", "as `guides`"),
        ("photos", "a.zip", "Unpack them"),
        ("photos", "a.mp4", "Save a frame"),
    ],
)
def test_files_that_are_passed_over_get_advice(tmp_path, kind, name, advice):
    (tmp_path / name).write_text("content")
    assert advice in " ".join(passed_over(KINDS[kind], tmp_path))


def test_a_damaged_file_is_no_version_of_another(sample, tmp_path):
    (tmp_path / "f01.jpg").write_text("cut off")
    assert not KINDS["photos"].look_alike(sample / "f01.jpg", tmp_path / "f01.jpg")
    assert not KINDS["scans"].look_alike(tmp_path / "a.obj", tmp_path / "b.obj")


@pytest.fixture(scope="module")
def extracted(sample, face, tmp_path_factory):
    """Two photos with landmark files beside their folder, and a landmark file that is damaged."""
    lab = tmp_path_factory.mktemp("lab")
    for folder in ("photos", "points"):
        (lab / folder).mkdir()
    for name in ("f01", "m01"):
        shutil.copy(sample / f"{name}.jpg", lab / "photos")
    (lab / "points/f01.tem").write_text(tem(face.landmarks))
    (lab / "points/spare.tem").write_text("189\n1 2\n")
    study = Study(lab / "study", jobs=1, progress=False)
    study.extract(lab / "photos", landmarks=lab / "points", descriptors="none")
    return lab


@pytest.fixture
def study(extracted, tmp_path, undrawn):
    return Study(shutil.copytree(extracted, tmp_path / "lab") / "study", jobs=1, progress=False)


def test_landmark_files_move_with_their_study(study, face, tmp_path):
    (tmp_path / "lab/points/f01.tem").write_text(tem(face.landmarks + 1))
    np.testing.assert_allclose(study.landmarks().points[0], face.landmarks + 1, atol=1e-3)


def test_a_fault_of_the_machine_is_not_remembered_as_the_photos(study, sample, tmp_path, monkeypatch):
    def failing(error):
        def fill(*_):
            raise error

        return fill

    shutil.copy(sample / "f02.jpg", tmp_path / "lab/photos")
    monkeypatch.setattr("featurex.inputs.photos.recipe.PhotoRecipe.fill", failing(MemoryError()))
    with pytest.raises(MemoryError):
        study.update()
    monkeypatch.setattr("featurex.inputs.photos.recipe.PhotoRecipe.fill", failing(KeyError("odd")))
    assert study.landmarks().ids == ["f01", "m01"]
    assert "could not be processed (KeyError" in (study.path / "photos.csv").read_text("utf-8")


def test_a_photo_that_cannot_be_read_just_now_keeps_its_record(study, tmp_path, monkeypatch):
    def locked(path, *_):
        raise InputError(f"{path} cannot be read")

    study.update()
    (tmp_path / "lab/photos/m01.jpg").touch()
    monkeypatch.setattr("featurex.tracking.records.read_bytes", locked)
    assert study.landmarks().ids == ["f01", "m01"]


def test_a_subject_whose_photo_was_excluded_by_name(study, caplog):
    study.update(id_pattern="^(.)")
    study.exclude("f01")
    study.exclude("f01")
    study.exclude("f", undo=True)
    assert "Subject f was not excluded as a whole. Let in f01 by name" in caplog.text
    assert study.landmarks().ids == ["m01"]


def test_pictures_that_are_refused(study, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"is a file. Give `output` a folder"):
        study.stimuli(tmp_path / "file")
    with pytest.raises(InputError, match="No photo in `only` meets `where`"):
        study.stimuli(tmp_path / "out", only="f01", where="id == m01")
    with pytest.raises(InputError, match="No group has the"):
        study.taxonomy()
    study.exclude("m01")
    with pytest.raises(InputError, match="The photo m01 is not used"):
        study.morph("f01", "m01", tmp_path / "out")


def test_a_morph_to_an_outside_image_is_not_written_among_its_inputs(study, sample, face, tmp_path):
    (tmp_path / "own").mkdir()
    image = shutil.copy(sample / "f01.jpg", tmp_path / "own/outside.jpg")
    image.with_suffix(".tem").write_text(tem(face.landmarks))
    with pytest.raises(InputError, match="which is an input"):
        study.morph("m01", str(image), tmp_path / "own")
