"""A lab's own template, planted on the demo faces between the detector's points."""

import io
import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from benchmarks.learning import another_labs, featurex_points, measured
from featurex import InputError, Study
from featurex.analyses.drawing import upright_points
from featurex.analyses.morphospace import section
from featurex.faces.photo import Photo
from featurex.formats.shapes import read_photo_landmarks
from featurex.landmarks import find_face
from featurex.landmarks.learning import Placer
from featurex.landmarks.networks import model_checksums
from featurex.landmarks.refiner import FIRST
from featurex.landmarks.template import LearntTemplate
from featurex.schemes import FRL
from featurex.schemes.own import mirror_pairs
from models.train_refiner import delineated
from tests.review.serving import Review

IDS = [f"{gender}0{number}" for gender in "fm" for number in range(1, 9)]
TAUGHT, NEW = [id for id in IDS if id[-1] < "7"], [id for id in IDS if id[-1] >= "7"]


class Lab:
    def __init__(self, sample, folder):
        self.photos, self.model, self.study = folder / "photos", folder / "model.npz", folder / "study"
        self.photos.mkdir()
        for id in IDS:
            shutil.copy(sample / f"{id}.jpg", self.photos)
        self.known = {id: find_face(self.photos / f"{id}.jpg").landmarks for id in IDS}
        self.truth = dict(zip(IDS, another_labs(np.array(list(self.known.values()))), strict=True))
        self.size = Image.open(self.photos / "f01.jpg").size
        self.tps = self.write_tps(folder / "lab.tps")
        self.learning = Study.learn(self.photos, landmarks=self.tps, output=self.model)
        Study(self.study, jobs=1, progress=False).extract(
            self.photos, detector=self.model, subjects=sample / "subjects.csv"
        )

    def write_tps(self, path, ids=TAUGHT, **changed):
        """As tpsDig writes it: y up, and ids that only count."""
        rows = []
        for number, id in enumerate(ids):
            points = changed.get(id, self.truth[id])
            rows += [f"LM={len(points)}", *(f"{x:.2f} {self.size[1] - y:.2f}" for x, y in points)]
            rows += [f"IMAGE={id}.jpg", f"ID={number}"]
        path.write_text("\n".join(rows))
        return path

    def error(self, id, points):
        """In per cent of pupil distance."""
        unit = np.linalg.norm(self.known[id][0] - self.known[id][1])
        return 100 * np.linalg.norm(points - self.truth[id], axis=1).mean() / unit


@pytest.fixture(scope="module")
def lab(sample, tmp_path_factory):
    return Lab(sample, tmp_path_factory.mktemp("lab"))


@pytest.fixture
def study(lab, tmp_path):
    return Study(shutil.copytree(lab.study, tmp_path / "study"), jobs=1, progress=False)


def points_of(study):
    shapes = study.landmarks()
    return dict(zip(shapes.ids, shapes.points, strict=True))


def test_a_template_goes_from_tps_through_a_study_and_back_out(lab, study, command, tmp_path):
    review = Review(study)
    assert review.session.overview()["template"]["labels"] == [str(number) for number in range(1, 73)]
    moved = review.points("f07")[5] + 2
    assert review.edit("f07", points={5: list(moved)}).status_code == 200

    status, printed = command("dimorphism", study.path, "--sex", "gender", "--permutations", 99, "--jobs", 1)
    assert status == 0, printed
    assert "of 72 points" in (study.path / "report.html").read_text(encoding="utf-8")
    assert command("export", study.path, "--format", "tps", "-o", tmp_path / "out.tps")[0] == 0
    exported = {
        id: each.on_photo(lab.size) for id, each in read_photo_landmarks(tmp_path / "out.tps").items()
    }
    np.testing.assert_allclose(exported["f07"][5], moved)
    # The planted habits alone put the points 1.9% off.
    assert max(lab.error(id, exported[id]) for id in NEW) < 0.6


def test_alignment_and_measures_rest_on_the_named_points(lab, study, tmp_path, undrawn):
    plain = Study(tmp_path / "plain", jobs=1, progress=False)
    plain.extract(lab.photos)
    pd.testing.assert_frame_equal(study.measure().measures, plain.measure().measures)
    for name in ("faces/m08.jpg", "crops/segmented/m08.png"):
        assert (study.path / name).read_bytes() == (plain.path / name).read_bytes()


def test_morphospace_has_the_labs_points_upright(lab, study, undrawn, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        section, "upright_points", lambda *given: drawn.append(upright_points(*given)) or drawn[0]
    )
    study.morphospace(permutations=9)
    mean, pairs = drawn[0][0], lab.learning.points.mirror.to_numpy(int) - 1
    upright = np.mean(list(lab.truth.values()), axis=0) * (1, -1)
    assert min(np.corrcoef(mean[:, axis], upright[:, axis])[0, 1] for axis in (0, 1)) > 0.999
    assert abs(mean[pairs, 1] - mean[:, 1]).mean() < 0.01 * np.ptp(mean[:, 1])


def test_learning_reports_each_points_error_and_its_mirror(lab):
    points = lab.learning.points
    assert points.point.tolist() == list(range(1, 73)) and points.error.mean() < 0.6
    # On a symmetric face the planted pairs are exact mirror images.
    level = np.mean([known - known[:2].mean(axis=0) for known in lab.known.values()], axis=0)
    planted = another_labs((level + level[FRL.mirror] * (-1, 1))[None] / 2)[0]
    np.testing.assert_allclose(planted[points.mirror - 1] * (-1, 1), planted, atol=1e-6)
    assert set(lab.learning.examples.status) == {"ok"}
    assert Image.open(lab.model.with_name("model_errors.png")).width > 1000


def test_points_on_one_side_have_no_pairs():
    assert mirror_pairs(np.array([[[-0.5, 0], [0.5, 0], [0, 1]]])) == ((0, 1),)
    assert mirror_pairs(np.array([[[-0.5, 0], [0.5, 0], [0.3, 1]]])) == ()


def test_wrongly_digitised_examples_are_named_and_not_learnt_from(lab, tmp_path):
    slipped = lab.truth["m02"].copy()
    slipped[8] += 0.25 * (lab.known["m02"][1] - lab.known["m02"][0])
    upside_down = lab.truth["m05"] * (1, -1) + (0, lab.size[1])
    tps = lab.write_tps(tmp_path / "a.tps", f03=lab.truth["f03"][::-1], m02=slipped, m05=upside_down)
    learning = Study.learn(lab.photos, landmarks=tps)
    suspects = learning.examples.query("status != 'ok'")
    assert suspects.id.tolist() == ["f03", "m02"] and suspects.reason[1].startswith("Point 9, by 2")
    assert lab.error("m08", learning.template.place(lab.photos / "m08.jpg")) < 0.6


def test_what_cannot_be_learnt_from_is_refused_with_its_cause(lab, command, tmp_path, monkeypatch):
    def refusal(tps, photos=lab.photos):
        status, printed = command("learn", photos, "--landmarks", tps, "-o", tmp_path / "model.npz")
        assert status == 2 and not (tmp_path / "model.npz").exists()
        return printed

    assert "at least 10 people, and 3 can be used" in refusal(lab.write_tps(tmp_path / "a.tps", TAUGHT[:3]))
    assert "11 have 72, but f02 has 71" in refusal(
        lab.write_tps(tmp_path / "b.tps", f02=lab.truth["f02"][1:])
    )
    (halves := tmp_path / "halves").mkdir()
    for id in TAUGHT[:2]:
        Image.new("RGB", lab.size, "grey").save(halves / f"{id}.jpg")
    assert "f01, f02: No face was found" in refusal(lab.tps, halves)
    monkeypatch.setattr("featurex.commands.learn.examples.pose_and_expression", lambda *_: {"yaw": -40})
    assert "and 8 more: The head is turned far to one side, or in profile" in refusal(lab.tps)


def test_files_of_any_size_keep_their_lines_and_their_corrections_under_a_model(lab, tmp_path):
    (files := tmp_path / "tem").mkdir()
    for id in TAUGHT:
        rows = ["72", *(f"{x} {y}" for x, y in lab.truth[id]), "2", "0", "2", "3 7", "1", "3", "0 1 2"]
        (files / f"{id}.tem").write_text("\n".join(rows))
    study = Study(tmp_path / "study", jobs=1, progress=False)
    photos = study.extract([lab.photos / f"{id}.jpg" for id in (*TAUGHT[:10], "m08")], landmarks=files).photos
    assert "`featurex learn`" in photos.set_index("id").reason["m08"] and photos.used.sum() == 10
    np.testing.assert_allclose(points_of(study)["f01"], lab.truth["f01"])
    moved = lab.truth["f01"][5] + 1
    Review(study).edit("f01", points={5: list(moved)})

    assert len(Study.learn(study.path, output=tmp_path / "model.npz").examples) == 10
    study.extract(lab.photos / "m08.jpg", detector=tmp_path / "model.npz", reset="landmarks")
    np.testing.assert_allclose(points_of(study)["f01"][5], moved)
    assert lab.error("m08", points_of(study)["m08"]) < 0.7
    study.export(tmp_path / "out", format="tem")
    assert read_photo_landmarks(tmp_path / "out")["m08"].lines == ((3, 7), (0, 1, 2, 0))


def test_a_missing_point_is_named_as_the_lab_counts_it(lab, tmp_path):
    points = lab.truth["f02"].copy()
    points[4] = -1, lab.size[1] + 1
    tps = lab.write_tps(tmp_path / "gap.tps", TAUGHT[:3], f02=points)
    with pytest.raises(InputError, match="f02: Its landmarks lack 1 point: 5, counted from 1"):
        Study.learn(lab.photos, landmarks=tps)


def test_a_study_follows_its_model_and_does_without_it(lab, tmp_path):
    model, study = shutil.copy(lab.model, tmp_path), Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(lab.photos / "f07.jpg", detector=model)
    before, template = points_of(study)["f07"], LearntTemplate.load(model)
    with pytest.raises(InputError, match="among the inputs"):
        study.export(model, format="npz")
    placer = Placer(
        template.placer.offsets + np.array([0, 3]), template.placer.from_known, 0 * template.placer.steppers
    )
    (tmp_path / "model.npz").write_bytes(LearntTemplate(template.about, placer).to_bytes())
    after = points_of(study)["f07"]
    assert (after - before)[:, 1].min() > 1

    (tmp_path / "model.npz").unlink()
    study.extract(lab.photos / "m07.jpg")
    np.testing.assert_array_equal(points_of(study)["f07"], after)
    assert (points_of(study)["m07"] - lab.truth["m07"])[:, 1].min() > 1


def test_a_model_and_files_of_another_template_are_refused(lab, study, tmp_path):
    reordered = {id: lab.truth[id][::-1] for id in TAUGHT}
    with pytest.raises(InputError, match="follow different templates"):
        study.extract(lab.photos, landmarks=lab.write_tps(tmp_path / "other.tps", **reordered))


def test_a_file_that_is_no_usable_model_is_refused(lab, tmp_path):
    def with_about(**changes):
        buffer = io.BytesIO()
        with zipfile.ZipFile(lab.model) as old, zipfile.ZipFile(buffer, "w") as new:
            for name in old.namelist():
                data = old.read(name)
                new.writestr(name, json.dumps(json.loads(data) | changes) if name == "about.json" else data)
        return buffer.getvalue()

    for data, cause in (
        (lab.model.read_bytes()[:5000], "damaged"),
        (with_about(errors=[1.0]), "do not fit together"),
        (with_about(version=2), "newer featurex"),
        (with_about(format="featurex taxonomy"), "not a learnt template"),
    ):
        (tmp_path / "bad.npz").write_bytes(data)
        with pytest.raises(InputError, match=cause):
            Study(tmp_path / "study").extract(lab.photos, detector=tmp_path / "bad.npz")


@pytest.mark.slow
def test_stimuli_and_averages_have_the_labs_points(study, tmp_path, undrawn):
    study.average(group="gender", symmetric=True)
    study.morph("female", "m01", output=tmp_path / "morphs", steps=3)
    written = [*(study.path / "average").rglob("*.tem"), *(tmp_path / "morphs").rglob("*.tem")]
    assert [path.read_text().split()[0] for path in written] == ["72"] * 5


@pytest.mark.slow
def test_a_labs_habits_with_the_189_points_are_learnt_from_its_study(lab, tmp_path):
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(lab.photos)
    with pytest.raises(InputError, match="Correct or accept more faces"):
        Study.learn(study.path)
    review, lower = Review(study), np.array([0, 5])
    for id in TAUGHT:
        review.edit(id, points={129: list(lab.known[id][129] + lower)})
    review.edit(NEW[0], accepted=True)
    assert "1 had only been accepted" in repr(Study.learn(study.path, output=tmp_path / "model.npz"))
    photos = study.extract(lab.photos, detector=tmp_path / "model.npz").photos
    assert (photos.landmarks == "corrected").sum() == 12
    np.testing.assert_allclose(points_of(study)["m08"][129], lab.known["m08"][129] + lower, atol=1)


@pytest.mark.slow
def test_twenty_examples_teach_the_habits_of_a_lab_that_the_refiner_never_saw(shared):
    templates = delineated(shared("data/canada/photos"))
    photos, truth = list(map(Photo.of, templates)), np.array(list(templates.values()))
    known = np.array([find_face(photo, refiner=model_checksums()[FIRST]).landmarks for photo in photos])
    pupil_distances = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1)
    errors, _ = measured(
        lambda *split: featurex_points(photos, known, *split), truth[:, FRL.on_face], pupil_distances, 20, 1
    )
    assert errors.mean() < 2.3
