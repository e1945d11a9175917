import json
import os
import shutil
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter

from featurex import InputError, Study
from featurex.formats.shapes import Shapes, write_shapes
from featurex.inputs.photos import recipe as photo_recipe
from featurex.inputs.points import named_like
from featurex.inputs.recipe import InputFile
from featurex.store import records
from featurex.store.folder import Folder
from featurex.store.index import DAMAGE, read_arrays


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study", jobs=1, progress=False)


def processed(result):
    return int(result.findings[1].split()[0])


def test_london_pupils_and_flags(london, tmp_path):
    table = Study(tmp_path / "study", progress=False).extract(next(iter(london)).parent).photos
    truth = np.array([points[:2] for points in london.values()])
    errors = np.linalg.norm(table.filter(regex="_pupil_[xy]").to_numpy().reshape(-1, 2, 2) - truth, axis=2)
    assert (errors.mean(axis=1) / np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1)).mean() <= 0.015
    assert table.used.all()
    assert (table.status == "flagged").sum() <= 5
    assert set(table.landmarks) == {"detector"}


def test_a_bad_photo_is_one_failed_row(study, photos):
    Image.radial_gradient("L").save(photos / "noface.png")
    (photos / "cut.jpg").write_bytes((photos / "f01.jpg").read_bytes()[:9000])
    (photos / "text.jpg").write_text("not a photo")
    (photos / "empty.JPG").touch()
    table = study.extract(photos).photos.set_index("id")
    reasons = table.reason[table.status == "failed"]
    expected = {"cut": "cut off", "empty": "is empty", "noface": "No face", "text": "not an image"}
    assert list(reasons.index) == list(expected)
    assert all(words in reasons[id] for id, words in expected.items())
    assert table.used.sum() == 12


def test_a_second_run_does_only_what_changed(study, photos, sample):
    assert processed(study.extract(photos)) == 12
    assert processed(study.extract(photos)) == 0
    shutil.copy(sample / "f20.jpg", photos)
    shutil.copy(sample / "f21.jpg", photos / "f01.jpg")
    (photos / "f02.jpg").touch()
    (photos / "m01.jpg").unlink()
    result = study.extract(photos)
    assert processed(result) == 2
    fresh = Study(study.path.with_name("fresh"), jobs=1, progress=False).extract(photos)
    pd.testing.assert_frame_equal(result.photos[:-1], fresh.photos, check_dtype=False)
    assert result.photos[["id", "status"]].iloc[-1].tolist() == ["m01", "missing"]


def test_a_new_setting_keeps_the_landmarks(study, photos, monkeypatch):
    study.extract(photos)
    monkeypatch.delattr(photo_recipe, "find_face")
    result = study.extract(photos, crop_size=96)
    assert processed(result) == 12
    assert result.photos.used.all()
    assert Image.open(study.path / "crops/segmented/f01.png").size == (96, 96)


def test_features_depend_on_other_photos_only_with_the_sample_mean(study, photos):
    def features(**options):
        study.extract(photos, **options)
        with np.load(study.path / "arrays/photos/f01.npz") as record:
            return record["structural"]

    reference, mean = features(), features(mean_shape="sample")
    assert processed(study.extract(photos, mean_shape="sample")) == 0
    (photos / "m01.jpg").unlink()
    assert not np.allclose(features(mean_shape="sample"), mean)
    np.testing.assert_array_equal(features(reset="mean_shape"), reference)


def test_an_interrupted_run_resumes(study, photos, monkeypatch):
    write = records.write_atomic

    def until_the_fifth(path, content):
        if path.name == "f05.npz":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(records, "write_atomic", until_the_fifth)
        study.extract(photos)
    assert processed(study.extract(photos)) == 8


def test_damaged_and_deleted_outputs_are_made_again(study, photos):
    study.extract(photos)
    record = study.path / "arrays/photos/f01.npz"
    content = record.read_bytes()
    record.write_bytes(content[:5000] + b"junk" + content[5004:])
    (study.path / "faces/f02.jpg").unlink()
    (study.path / "faces/f03.jpg").write_bytes(b"junk")
    assert processed(study.extract(photos)) == 3
    (study.path / "arrays/photos.npz").write_bytes(b"junk")
    assert processed(study.extract(photos)) == 0


def test_names_and_folders(photos):
    (photos / "sub dir").mkdir()
    (photos / "f01.jpg").rename(photos / "sub dir/Zoë 人.v2.JPEG")
    Image.open(photos / "f02.jpg").point(lambda level: 0.9 * level).save(photos / "f02.png")
    for name in ("._f03.jpg", ".hidden.jpg", "Thumbs.db"):
        (photos / name).write_bytes(b"x")
    inside = Study(photos / "study", jobs=1, progress=False)
    inside.extract(photos)
    table = inside.extract(photos).photos
    assert len(table) == table.used.sum() == 13
    assert {"sub dir/Zoë 人.v2", "f02.jpg", "f02.png"} < set(table.id)


def test_a_second_folder_is_added_and_a_moved_one_is_followed(study, photos, sample, tmp_path):
    (tmp_path / "more").mkdir()
    shutil.copy(sample / "f20.jpg", tmp_path / "more")
    study.extract(photos)
    assert len(study.extract(tmp_path / "more").photos) == 13
    moved = Study(study.path.rename(tmp_path / "elsewhere"), jobs=1, progress=False)
    result = moved.extract(photos.rename(tmp_path / "renamed"))
    assert (processed(result), len(result.photos)) == (0, 13)


def test_planted_faults_are_flagged_and_listed_first(study, photos):
    face = Image.open(photos / "f01.jpg")
    face.resize((face.width * 2, face.height * 2)).save(photos / "f01 copy.jpg", quality=70)
    Image.open(photos / "f02.jpg").filter(ImageFilter.GaussianBlur(1.5)).save(photos / "f02.jpg")
    Image.open(photos / "f03.jpg").point(lambda value: value // 4).save(photos / "f03.jpg")
    Image.open(photos / "f04.jpg").point(lambda value: 2 * value).save(photos / "f04.jpg")
    Image.open(photos / "f05.jpg").reduce(3).save(photos / "f05.jpg")
    Image.open(photos / "f06.jpg").rotate(25, Image.Resampling.BICUBIC).save(photos / "f06.jpg")
    table = study.extract(photos).photos.set_index("id")
    expected = {
        "f01": "duplicate",
        "f01 copy": "duplicate of f01",
        "f02": "blurred",
        "f03": "underexposed",
    }
    expected |= {"f04": "overexposed", "f05": "small", "f06": "leans 25°"}
    assert list(table.index[table.status == "flagged"]) == list(expected)
    assert all(words in table.reason[id] for id, words in expected.items())
    assert list(table.index[~table.used]) == ["f01 copy"]
    page = (study.path / "quality.html").read_text(encoding="utf-8")
    assert page.rindex('class="card flagged"') < page.index('class="card ok"')


@pytest.mark.parametrize("shift", [(20, 0), (-20, 0), (0, 20), (0, -20)])
def test_landmark_files_are_used_and_a_shifted_eye_is_flagged(london, study, tmp_path, shift):
    folder = tmp_path / "photos"
    folder.mkdir()
    for number, (path, points) in enumerate(list(london.items())[:5]):
        shutil.copy(path, folder)
        moved = points.copy()
        moved[[0, *range(2, 10), *range(18, 23), 28, 29, 30]] += np.multiply(shift, number == 0)
        if number < 4:
            np.savetxt(folder / f"{path.stem}.tem", moved, header="189", footer="0", comments="")
    (folder / "004_03.tem").write_text("189\n1 2\nthree 4\n")
    table = study.extract(folder, landmarks=folder).photos
    assert table.status.tolist() == ["flagged", "ok", "ok", "failed", "flagged"]
    assert "right eye" in table.reason[0]
    assert "004_03.tem, line 3" in table.reason[3]
    np.testing.assert_array_equal(study.landmarks(with_hidden=True).points[1], list(london.values())[1])


@pytest.mark.parametrize("format", ["tem", "pts", "tps", "csv", "npz"])
def test_exports_come_back_through_import_and_onto_the_photos(study, photos, tmp_path, format):
    study.extract(photos)
    path = tmp_path / ("out" if format in ("tem", "pts") else f"out.{format}")
    study.export(path, format)
    other = Study(tmp_path / "other", jobs=1, progress=False)
    other.import_shapes(path)
    assert set(other.extract(photos, landmarks=path).photos.landmarks) == {"file"}
    for source in ("shapes", "photos"):
        assert other.landmarks(source).ids == study.landmarks().ids
        np.testing.assert_allclose(other.landmarks(source).points, study.landmarks().points, atol=1e-4)


def test_export_never_writes_among_the_inputs(study, photos):
    study.extract(photos)
    for path, format in ((photos, "tem"), (study.path / "photos.csv", "csv")):
        with pytest.raises(InputError, match="another place"):
            study.export(path, format)


def test_exclusions_are_kept_and_outdated_results_go(study, photos):
    study.extract(photos)
    study.taxonomy(k=3)
    (study.path / "taxonomy/mine.R").write_text("notes")
    study.exclude("f01")
    assert not (study.path / "taxonomy").exists()
    assert [path.read_text() for path in study.path.glob("earlier/taxonomy_*/mine.R")] == ["notes"]
    assert "data:image" not in (study.path / "report.html").read_text(encoding="utf-8")
    assert study.extract(photos).photos.status[0] == "failed"
    members = study.update()["taxonomy"].members
    assert (members.id.nunique(), members.cluster.nunique()) == (11, 9)
    study.exclude("f01", undo=True)
    assert study.update()["taxonomy"].members.id.nunique() == 12


def test_folders_that_are_not_ours_are_left_alone(study, photos, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        Study(tmp_path).extract(photos)
    study.extract(photos)
    with Folder(study.path).locked(), pytest.raises(InputError, match="Another command"):
        Study(study.path).extract(photos)
    state = json.loads((study.path / "study.json").read_text())
    (study.path / "study.json").write_text(json.dumps(state | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade featurex"):
        study.taxonomy()


def test_an_exclusion_follows_a_renamed_file(study, photos):
    study.extract(photos)
    study.exclude("f01")
    (photos / "f01.jpg").rename(photos / "z.jpg")
    assert study.extract(photos).photos.review.tolist()[-1] == "excluded"
    study.exclude("z", undo=True)
    assert study.extract(photos).photos.used.all()


def test_another_folder_with_the_same_names_replaces_nothing(study, photos, sample, tmp_path):
    study.extract(photos)
    (tmp_path / "wave two").mkdir()
    shutil.copy(sample / "f20.jpg", tmp_path / "wave two/f01.jpg")
    with pytest.raises(InputError, match="different photos of the same name"):
        study.extract(tmp_path / "wave two")
    assert processed(study.extract(shutil.copytree(photos, tmp_path / "copy"))) == 0


def test_export_spares_the_table_and_edited_files_and_leaves_no_stale_ones(study, photos, sample, tmp_path):
    table, out = shutil.copy(sample / "subjects.csv", tmp_path), tmp_path / "out"
    study.extract(photos, subjects=table)
    for path in (table, study.path / "study.json"):
        with pytest.raises(InputError, match="another place"):
            study.export(path, "csv")
    study.export(out, "tem")
    study.exclude("f01")
    assert sorted(study.export(out, "tem")) == sorted(out.iterdir())
    (out / "f02.tem").write_text("edited")
    study.export(out, "tem")
    assert [path.read_text() for path in out.glob("*.bak")] == ["edited"]


def test_a_second_import_joins_the_first_and_a_mixed_study_asks_for_its_source(study, photos, tmp_path):
    points = np.random.default_rng(0).normal(size=(5, 8, 2))
    for name, shapes in {
        "a": Shapes(["p", "q", "r"], points[:3]),
        "b": Shapes(["r", "s"], points[2:4]),
    }.items():
        study.import_shapes(*write_shapes(shapes, "tps", tmp_path / f"{name}.tps"))
    assert study.landmarks().ids == ["p", "q", "r", "s"]
    np.testing.assert_allclose(study.landmarks().points, points[:4])
    with pytest.raises(InputError, match="other points"):
        study.import_shapes(*write_shapes(Shapes(["t"], points[:1, :6]), "tps", tmp_path / "c.tps"))
    study.extract(photos)
    with pytest.raises(InputError, match="`source`"):
        study.measure()


def test_a_second_batch_never_drops_the_first(study, photos, sample, tmp_path):
    study.extract(photos)
    for folder in (tmp_path / "second", photos / "third"):
        folder.mkdir()
        shutil.copy(sample / "m20.jpg", folder)
    assert len(study.extract(photos / "third").photos) == 13
    shutil.rmtree(photos / "third")
    shutil.copy(photos / "f01.jpg", tmp_path / "second")
    assert len(study.extract(tmp_path / "second").photos) == len(study.extract(photos).photos) == 13


def test_single_photos_and_lists_of_them(study, photos):
    study.extract(photos / "f01.jpg")
    assert study.extract(sorted(photos.glob("m0[12].jpg"))).photos.id.tolist() == ["f01", "m01", "m02"]
    assert processed(study.extract(photos)) == 9
    assert len(study.status().sources) == 1


def test_a_folder_that_moved_and_was_renamed_inside_is_known_by_its_content(study, photos, tmp_path):
    study.extract(photos)
    moved = photos.rename(tmp_path / "moved")
    for path in list(moved.iterdir()):
        path.rename(moved / f"new {path.name}")
    assert study.extract(moved).photos.id.str.startswith("new").all()


def test_opencv_is_left_as_it_was_and_reading_writes_nothing(study, photos):
    cv2.setNumThreads(3)
    study.extract(photos)
    assert cv2.getNumThreads() == 3
    times = {path: path.stat().st_mtime_ns for path in study.path.rglob("*")}
    study.landmarks()
    study.status()
    assert times == {path: path.stat().st_mtime_ns for path in study.path.rglob("*")}


def test_no_flipped_bit_in_an_arrays_header_goes_unnoticed(tmp_path):
    np.savez(path := tmp_path / "a.npz", landmarks=np.ones((12, 189, 2)))
    content = path.read_bytes()
    for place in range(start := content.index(b"\x93NUMPY"), start + 80):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(DAMAGE):
            read_arrays(path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8_and_a_process_with_no_stderr(photos, tmp_path, monkeypatch):
    (photos / "f01.jpg").rename(photos / os.fsdecode(b"caf\xe9.jpg"))
    monkeypatch.setattr("sys.stderr", None)
    table = Study(tmp_path / "study", jobs=1).extract(photos).photos
    assert table.id[0] == "caf%E9" and table.used.all()


def test_photos_that_differ_only_in_suffix_share_a_landmark_file():
    sources = [InputFile(id, id, "", None) for id in ("a/x.jpg", "a/x.png", "a/y", "b/y")]
    assert named_like(sources, {"x": 1, "y": 2, "b/y": 3}) == {"a/x.jpg": 1, "a/x.png": 1, "b/y": 3}


def test_the_digest_of_a_picture_tells_one_pixel_and_a_mirror_image(sample):
    pixels = np.asarray(Image.open(sample / "f01.jpg"))
    touched = pixels.copy()
    touched[7, 9, 2] ^= 1
    pictures = pixels, touched, pixels[:, ::-1], pixels[::-1], pixels[..., ::-1], pixels.copy()
    digests = [photo_recipe.pixel_digest(photo_recipe.Photo.from_array(each)) for each in pictures]
    assert len(set(digests)) == 5 and digests[0] == digests[-1]
