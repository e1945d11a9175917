"""Landmark files through the commands."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from featurex import Study
from featurex.errors import InputError
from featurex.formats.shapes import Shapes, read_shapes, write_shapes
from featurex.schemes import FRL, REFERENCE_SHAPE
from featurex.shape import estimate_missing
from tests.shapes import Model

IDS = [f"s{number:02}" for number in range(40)]


@pytest.fixture
def study(tmp_path, undrawn):
    return Study(tmp_path / "study", jobs=1, progress=False)


@pytest.fixture(scope="module")
def extracted(sample, tmp_path_factory):
    """A folder of three demo photos, and a study of them."""
    folder = tmp_path_factory.mktemp("three")
    (folder / "photos").mkdir()
    for name in ("f01", "f02", "m01"):
        shutil.copy(sample / f"{name}.jpg", folder / "photos")
    study = Study(folder / "study", jobs=1, progress=False)
    study.extract(folder / "photos")
    return folder / "photos", study


def saved(path, points, ids=IDS):
    return write_shapes(Shapes(ids[: len(points)], points), path.suffix[1:], path)[0]


def tpsdig(path, images, ids, ending=""):
    points = REFERENCE_SHAPE[:3] * 10 + 30
    blocks = (
        "LM=3\n"
        + "".join(f"{x + row} {y * (row + 1)}\n" for x, y in points)
        + f"{ending}IMAGE={image}\nID={id}\n"
        for row, (image, id) in enumerate(zip(images, ids, strict=True))
    )
    path.write_text("".join(blocks))
    return path


@pytest.mark.parametrize(("dims", "axis", "count"), [(2, 1, 1), (2, 1, 15), (3, 2, 15)])
def test_reversed_specimens_are_turned_back(study, tmp_path, caplog, dims, axis, count):
    model = Model(dims)
    true = model.shapes(model.weights(40))
    given = true.copy()
    given[:count, :, axis] *= -1
    table = study.import_shapes(saved(tmp_path / "s.npz", given)).shapes
    assert table.used.all()
    assert list(table.turned_back.fillna("")) == ["xyz"[axis]] * count + [""] * (40 - count)
    assert f"Turned back {count} mirrored" in caplog.text
    assert_allclose(study.landmarks().points, true)


def test_a_later_wave_outvotes_a_reversed_first_one(study, tmp_path):
    model = Model(2)
    true = model.shapes(model.weights(40))
    study.import_shapes(saved(tmp_path / "first.npz", true[:15] * [1, -1]))
    study.import_shapes(saved(tmp_path / "second.npz", true[15:], IDS[15:]))
    assert_allclose(study.landmarks().points, true)


def test_specimens_whose_sides_may_be_swapped_fail(study, tmp_path):
    model = Model(2)
    given = model.shapes(model.weights(40))
    given[:15] = np.roll(given[:15], 12, axis=1)
    table = study.import_shapes(saved(tmp_path / "s.npz", given)).shapes
    assert list(table.status) == ["failed"] * 15 + ["ok"] * 25
    assert "mirror image" in table.reason[0]


def test_a_template_tells_up_and_sides_against_the_majority(study, tmp_path, extracted):
    faces = np.resize(extracted[1].landmarks().points, (9, FRL.size, 2))
    faces += np.random.default_rng(0).normal(0, 0.5, faces.shape)
    study.import_shapes(saved(tmp_path / "s.npz", np.concatenate([faces[:7] * [1, -1], faces[7:]])))
    assert_allclose(study.landmarks().points, faces)
    table = study.import_shapes(
        saved(tmp_path / "s.npz", np.concatenate([faces[:7] * [-1, 1], faces[7:]]))
    ).shapes
    assert list(table.used) == [False] * 7 + [True] * 2


def test_curves_and_undigitised_specimens(study, tmp_path):
    path = tpsdig(tmp_path / "s.tps", ["1.jpg", "2.jpg"], [0, 2], "CURVES=1\nPOINTS=2\n1 1\n9 2\n")
    path.write_text(path.read_text() + "LM=0\nIMAGE=3.jpg\nID=3\nLM=0\nIMAGE=4.jpg\nID=4\n")
    table = study.import_shapes(path).shapes
    assert dict(zip(table.id, table.used, strict=True)) == {"1": True, "2": True, "3": False, "4": False}
    assert "No points of '3'" in table.reason[2]
    assert study.landmarks().curves == [[3, 4]]
    assert read_shapes(study.export(tmp_path / "out.tps", "tps")[0]).curves == [[3, 4]]


def test_a_table_that_comes_later_chooses_the_ids(study, tmp_path, caplog):
    study.import_shapes(tpsdig(tmp_path / "s.tps", ["p.jpg", "q.jpg", "r.jpg"], ["a", "b", "c"]))
    assert study.landmarks().ids == ["a", "b", "c"]
    study.measure(subjects=pd.DataFrame({"id": ["p", "q", "r"], "age": [20, 30, 40]}))
    assert study.landmarks().ids == ["p", "q", "r"]
    assert "Ids are from IMAGE, which fits" in caplog.text


def test_a_tpsdig_import_is_exported_onto_its_photo(study, tmp_path, caplog):
    lab = tmp_path / "lab"
    (lab / "photos").mkdir(parents=True)
    (lab / "s.tps").write_text("LM=2\n30 10\n40 20\nIMAGE=E:\\old\\a.PNG\nID=0\nSCALE=0.25\n")
    study.import_shapes(lab / "s.tps")
    study.export(tmp_path / "out", "tem")
    assert "do not lie on these photos" in caplog.text
    study.import_shapes(lab / "s.tps", photo_size=(50, 60))
    assert study.export(tmp_path / "out", "tem")[0].read_text() == "2\n30.0\t50.0\n40.0\t40.0\n0\n"

    Image.new("RGB", (80, 100)).save(lab / "photos/a.png")
    assert study.export(tmp_path / "out", "tem")[0].read_text() == "2\n30.0\t90.0\n40.0\t80.0\n0\n"
    written = study.export(tmp_path / "out/s.tps", "tps")[0].read_text()
    assert written == "LM=2\n30.0 10.0\n40.0 20.0\nIMAGE=../lab/photos/a.png\nID=a\nSCALE=0.25\n"


def test_exported_tps_names_each_photo_and_counts_from_its_bottom(extracted, tmp_path):
    photos, study = extracted
    lines = study.export(tmp_path / "s.tps", "tps")[0].read_text().splitlines()
    image = tmp_path / lines[FRL.size + 1].removeprefix("IMAGE=")
    assert image.samefile(photos / "f01.jpg")
    x, y = study.landmarks().points[0].T
    assert_allclose(np.loadtxt(lines[1 : FRL.size + 1]), np.column_stack([x, Image.open(image).height - y]))


def test_mirrored_landmarks_are_put_on_the_face_or_fail(study, extracted, tmp_path, caplog):
    photos, true = extracted[0], extracted[1].landmarks()
    # The TPS writer negates y, so the first is positive from the top.
    given = np.array([true.points[0] * [1, -1], true.points[1][FRL.mirror], true.points[2][FRL.mirror] / 2])
    table = study.extract(photos, landmarks=saved(tmp_path / "top.tps", given, true.ids)).photos
    assert list(table.used) == [True, True, False]
    assert "mirror image" in table.reason[2]
    assert_allclose(study.landmarks().points, true.points[:2])
    assert "where y ran the other way: f01" in caplog.text


def test_fractions_of_the_photo_become_pixels(study, extracted, tmp_path):
    photos, true = extracted[0], extracted[1].landmarks()
    size = Image.open(photos / "f01.jpg").size
    path = saved(tmp_path / "s.csv", true.points / size, true.ids)
    with pytest.raises(InputError, match="proportions"):
        study.import_shapes(path)
    study.import_shapes(path, photo_size="{}x{}".format(*size))
    study.extract(photos, landmarks=path)
    for source in ("shapes", "photos"):
        assert_allclose(study.landmarks(source).points, true.points)


def test_files_that_are_passed_over_are_named(command, extracted, tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for name in (
        "a.CR3",
        "b.psd",
        "f01.tem",
        "c.glb",
        "subjects.csv",
        "README.md",
        "Thumbs.db",
        ".hidden.nef",
    ):
        (photos / name).touch()
    status, printed = command("extract", photos, "-o", tmp_path / "study")
    assert status == 2
    assert "(a.CR3). Camera raw" in printed

    shutil.copy(extracted[0] / "f01.jpg", photos)
    status, printed = command("extract", photos, "-o", tmp_path / "study", "--jobs", 1)
    assert status == 0
    for words in ("(a.CR3). Camera raw", "(b.psd)", "(f01.tem)", "as --landmarks", "(c.glb). These meshes"):
        assert words in printed
    assert not any(name in printed for name in ("subjects.csv", "README", "Thumbs", "hidden"))


def named_table(path, points, ids, names):
    columns = [f"{name}_{axis}" for name in names for axis in "xy"]
    pd.DataFrame(points.reshape(len(points), -1), pd.Index(ids, name="id"), columns).to_csv(path)
    return path


def test_a_second_import_is_matched_to_the_first_by_the_names_of_its_points(study, tmp_path):
    model, names = Model(2), np.array([f"point {letter}" for letter in "abcdefghijklmnopqrstuvwx"])
    true, order = model.shapes(model.weights(12)), np.roll(np.arange(24), 5)
    given = true.copy()
    given[-1, 2] = np.nan
    study.import_shapes(named_table(tmp_path / "first.csv", true[:6], IDS[:6], names), estimate_missing=True)
    second = named_table(tmp_path / "second.csv", given[6:, order], IDS[6:12], names[order])
    assert str(study.import_shapes(second).shapes.estimated.iloc[-1]).startswith("3")
    assert_allclose(study.landmarks().points[:-1], true[:-1])

    third = named_table(tmp_path / "third.csv", true[:1, order] + 1, ["new"], ["other", *names[order[1:]]])
    with pytest.raises(InputError, match=r"another order.*no point named point t"):
        study.import_shapes(third)


def test_mirrored_specimens_do_not_spoil_the_estimates_of_missing_points(study, tmp_path):
    model = Model(2)
    true = model.shapes(model.weights(21))
    true[0, 3] = np.nan
    given = true.copy()
    given[1:10, :, 1] *= -1
    study.import_shapes(saved(tmp_path / "s.npz", given), estimate_missing=True)
    expected = estimate_missing(np.delete(true, np.s_[1:10], axis=0))[0]
    assert_allclose(study.landmarks().points[0], expected, atol=1e-6 * np.ptp(expected))


@pytest.mark.parametrize(("scale", "has_size"), [("", False), ("SCALE=0.2\n", True)])
def test_sizes_in_pixels_are_not_compared_with_sizes_in_millimetres(
    study, tmp_path, undrawn, scale, has_size
):
    model = Model(2)
    shapes = model.shapes(model.weights(12)) * np.linspace(1, 1.5, 12)[:, None, None]
    for name, rows, end in (("a", range(6), "SCALE=0.1\n"), ("b", range(6, 12), scale)):
        points = ["".join(f"{x} {y}\n" for x, y in shapes[row]) for row in rows]
        text = "".join(f"LM=24\n{each}ID=s{row}\n{end}" for row, each in zip(rows, points, strict=True))
        (tmp_path / f"{name}.tps").write_text(text, encoding="utf-8")
        study.import_shapes(tmp_path / f"{name}.tps")
    assert ("centroid_size" in study.measure().measures) == has_size
