import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from featurex import InputError, Study
from featurex.analyses.taxonomy.types import find_types
from featurex.faces import Photo, align
from featurex.faces.recipes import describe_parts
from featurex.landmarks import find_face

K = 6


@pytest.fixture(scope="module")
def original(sample_study):
    study = sample_study()
    study.taxonomy(k=K)
    return study.path


@pytest.fixture
def study(original, tmp_path):
    return Study(shutil.copytree(original, tmp_path / "study"), jobs=1, progress=False)


@pytest.fixture
def file(original, tmp_path):
    return shutil.copy(original / "taxonomy/taxonomy.npz", tmp_path / "shared.npz")


def assigned(file, photos, **options):
    return Study(file, jobs=1, progress=False).assign(photos, **options).set_index("id")


def test_the_file_gives_photos_their_own_codes_also_when_turned_and_scaled(original, file, photos):
    codes = pd.read_csv(original / "taxonomy/faces.csv", index_col="id").code
    table = assigned(file, photos)
    assert table.code.to_dict() == codes[table.index].to_dict()
    for number, path in enumerate(sorted(photos.iterdir())):
        image = Image.open(path).rotate(5 * (-1) ** number, Image.Resampling.BICUBIC, expand=True)
        image.resize((int(1.3 * image.width), int(1.3 * image.height))).save(path, quality=75)
    assert (assigned(file, photos).code == table.code).sum() >= 10


def test_the_variance_table_is_that_of_the_report(original):
    table = pd.read_csv(original / "taxonomy/variance.csv", index_col="part")
    report = (original / "report.html").read_text(encoding="utf-8")
    with np.load(original / "taxonomy/scores.npz") as arrays:
        assert table.eigenfeatures.to_dict() == {
            part: arrays[f"A_{part}_scores"].shape[-1] for part in ("mouth", "nose", "eye")
        }
    assert table.variance_explained.between(0.5, 1).all()
    assert all(f">{share:.1%}<" in report for share in table.variance_explained)


def test_a_covered_nose_is_far_and_a_bad_file_fails_alone(original, command, photos, tmp_path):
    image = Image.open(photos / "f01.jpg")
    found = find_face(Photo.from_array(np.asarray(image)))
    nose = found.scheme.outline(found.landmarks, "nose")
    (x, y), reach = nose.mean(axis=0), np.ptp(nose[:, 0]) / 5
    ImageDraw.Draw(image).ellipse((x - reach, y - reach, x + reach, y + reach), "black")
    image.save(photos / "f01.jpg")
    (photos / "notes.jpg").write_text("no photo")
    status, printed = command("assign", original, photos, "-o", tmp_path / "codes.csv", "--jobs", 1)
    table = pd.read_csv(tmp_path / "codes.csv", index_col="id")
    assert (status, table.status["notes"], table.status["f01"]) == (0, "failed", "flagged")
    assert "The nose is far from every type." in table.reason["f01"]
    assert table.nose_remoteness["f01"] > 2 * table.nose_remoteness.median()
    assert "Coded 12 photos" in printed
    assert "These photos were not coded, and the table says why: notes.jpg." in printed


def test_calibration_is_told_even_of_a_batch_that_does_not_differ(original, command, photos, tmp_path):
    flags = "-o", tmp_path / "codes.csv", "--calibrate", "--jobs", 1
    assert "its mean difference was removed" in command("assign", original, photos, *flags)[1]
    assert "The batch has photos of 1 subject" in command("assign", original, photos / "f01.jpg", *flags)[1]


@pytest.mark.slow
def test_a_batch_from_another_studio_is_flagged_and_can_be_calibrated(
    sample_study, sample, command, tmp_path
):
    study, dim = sample_study(), tmp_path / "dim"
    codes = study.taxonomy(k=K, parts="nose", recipe="paper").faces.set_index("id").code
    dim.mkdir()
    for path in sample.glob("??[05].jpg"):
        Image.open(path).point(lambda level: round(0.8 * level)).save(dim / path.name, quality=95)
    file = study.path / "taxonomy/taxonomy.npz"
    assert not assigned(file, sorted(sample.glob("??[05].jpg"))).reason.str.contains("batch").any()
    status, printed = command("assign", file, dim, "-o", tmp_path / "codes.csv", "--jobs", 1)
    table = pd.read_csv(tmp_path / "codes.csv", index_col="id")
    assert (status, set(table.status)) == (0, {"flagged"})
    assert "the studio or the people may be the cause" in printed
    assert "--calibrate" in printed
    calibrated = assigned(file, dim, calibrate=True)
    assert not calibrated.reason.str.contains("batch").any()
    assert (calibrated.code == codes[table.index]).sum() >= (table.code == codes[table.index]).sum() + 4
    with pytest.raises(InputError, match="fewer than 10"):
        assigned(file, dim / "f05.jpg", calibrate=True)


def test_groups_come_from_the_table_and_are_never_guessed(photos, sample, tmp_path):
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, subjects=sample / "subjects.csv")
    faces = study.taxonomy(group="gender", k=2, parts="brows,jaw").faces.set_index("id")
    assert faces.code.str.fullmatch(r"[FM]-B0[12]C0[12]").all()
    for path in photos.glob("?0[2-6].jpg"):
        path.unlink()
    file = study.path / "taxonomy/taxonomy.npz"
    assert assigned(file, photos).group.tolist() == ["female", "male"] * 2
    table = assigned(file, photos, subjects=pd.DataFrame({"id": ["f01", "m01"], "Gender": ["FEMALE", ""]}))
    assert table.code.to_dict() == {"f01": faces.code["f01"], "m01": ""}
    assert table.status["m01"] == "failed"


def test_the_file_holds_no_id_and_no_pickle(file):
    with np.load(file, allow_pickle=False) as arrays:
        about = arrays["about.json"].decode()
        kinds = {arrays[name].dtype.kind for name in arrays if name != "about.json"}
    assert kinds <= {"f", "i"}
    assert '"f01' not in about
    assert json.loads(about)["prefixes"] == {"all": "A"}


def test_damaged_foreign_and_newer_files_are_refused(file, photos, tmp_path):
    data, bad = file.read_bytes(), tmp_path / "bad.npz"

    def rewritten(change, without=""):
        with zipfile.ZipFile(file) as old, zipfile.ZipFile(bad, "w") as new:
            for name in set(old.namelist()) - {"about.json", without}:
                new.writestr(name, old.read(name))
            new.writestr("about.json", json.dumps(json.loads(old.read("about.json")) | change))
        return bad.read_bytes()

    for content, cause in (
        (data[:2000], "damaged .it is cut off"),
        (data[:400] + bytes([data[400] ^ 1]) + data[401:], "damaged"),
        (b"id,code", "not a featurex taxonomy"),
        (rewritten({"version": 4}), "newer featurex"),
        (rewritten({"recipe": "paper"}), "do not fit"),
        (rewritten({"expression": "cross"}), "expression is unknown"),
        (rewritten({}, "A_eye_axes.npy"), "damaged .*A_eye_axes"),
    ):
        bad.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            assigned(bad, photos)


def test_outputs_never_replace_inputs_or_results(study, photos, sample):
    for path in (study.path / "photos.csv", study.path / "taxonomy/members.csv"):
        with pytest.raises(InputError, match="another place"):
            study.assign(photos, path)
    with pytest.raises(InputError, match="another place"):
        study.composite("A-M01", sample / "new.png")


def test_a_composite_changes_where_its_code_does(study, command, tmp_path):
    assert command("composite", study.path, "A-M01N01E01", "-o", tmp_path / "face.png")[0] == 0
    first, second = np.asarray(Image.open(tmp_path / "face.png")), study.composite("A-M01N01E05")
    rows = np.flatnonzero((first != second).any(axis=(1, 2)))
    assert 140 < rows.min() < 185 < rows.max() < 230


def test_both_eyes_of_most_londoners_share_a_type(london):
    photos = (Photo.from_bytes(path.read_bytes()) for path in london)
    faces = (align(photo, (found := find_face(photo)).landmarks, found.scheme) for photo in photos)
    eyes = np.array([describe_parts(face, ["eye"])["eye"] for face in faces])
    runs = [find_types(eyes, 12, seed) for seed in range(5)]
    assert np.mean([run.labels[:, 0] == run.labels[:, 1] for run in runs]) > 0.75
    assert max(run.sizes[0] for run in runs) < 2 * len(eyes) / 3
