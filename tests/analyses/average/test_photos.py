import shutil

import numpy as np
import pytest
from PIL import Image

from featurex import InputError, Study

SMALL = {"size": "150x200", "eye_distance": 50, "eye_level": 85}


@pytest.fixture
def study(photos, tmp_path):
    """Two women and two men, whose photos are darker."""
    for path in photos.glob("?0[3-6].jpg"):
        path.unlink()
    for path in photos.glob("m*.jpg"):
        Image.open(path).point(lambda level: 0.8 * level).save(path)
    (tmp_path / "table.csv").write_text("id,sex\nf01,f\nf02,f\nm01,m\nm02,m\n")
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, subjects=tmp_path / "table.csv")
    return study


def pixels(result, stem):
    return np.asarray(Image.open(result.folder / f"{stem}.png"), float)


def points(result, stem):
    return np.loadtxt(result.folder / f"{stem}.tem", skiprows=1, max_rows=189)


def test_a_whole_transform_between_subjects_turns_one_into_the_other(study):
    result = study.average(between="f01,m01", transform="all", amounts=1, **SMALL)
    assert list(result.transforms.id.unique()) == ["", "f01", "f02", "m01", "m02"]
    stems = [f"transforms/{stem}" for stem in ("f01_+0", "m01_+0", "f01_+1")]
    her, him, changed = (pixels(result, stem) for stem in stems)
    assert abs(changed - him).mean() < 0.2 * abs(her - him).mean()
    assert points(result, stems[2]) == pytest.approx(points(result, stems[1]), abs=0.01)
    report = (study.path / "report.html").read_text(encoding="utf-8")
    assert "<img" not in report and "f01" not in report


def test_shape_and_colour_have_their_own_amounts(study):
    options = {"group": "sex", "between": "f,m", "transform": "f01", **SMALL}
    result = study.average(amounts=0, colour_amounts="-1,1", **options)
    less, same, more = (f"transforms/f01_+0_colour_{amount}" for amount in ("-1", "+0", "+1"))
    assert points(result, more) == pytest.approx(points(result, same))
    middle = np.s_[100:140, 55:95]
    tint = (pixels(result, "faces/average_m") - pixels(result, "faces/average_f"))[middle].mean()
    assert abs(tint) > 5
    assert (pixels(result, more) - pixels(result, less))[middle].mean() == pytest.approx(2 * tint, rel=0.2)
    np.testing.assert_array_equal(pixels(result, more)[:25], pixels(result, same)[:25])


def test_an_average_is_framed_masked_and_symmetric(study, command):
    flags = (
        "--symmetric",
        "--size",
        "150x200",
        "--mask",
        "face",
        "--background",
        "transparent",
        "--no-texture",
    )
    assert command("average", study.path, *flags)[0] == 0
    face = np.asarray(Image.open(study.path / "average/faces/average_all.png"), float)
    assert face.shape == (200, 150, 4) and face[0, 0, 3] == 0 and face[110, 75, 3] == 255
    assert abs(face - face[:, ::-1]).mean() < 0.3


def test_an_outside_prototype_is_an_input(study, tmp_path, monkeypatch):
    first = study.average(group="sex", **SMALL)
    for suffix in (".png", ".tem"):
        shutil.copy(first.folder / f"faces/average_m{suffix}", tmp_path / f"his{suffix}")
    monkeypatch.chdir(tmp_path)
    result = study.average(between="f01,his.png", transform="f01", amounts=1, **SMALL)
    his = np.loadtxt("his.tem", skiprows=1, max_rows=189)
    assert points(result, "transforms/f01_+1") == pytest.approx(his, abs=0.01)

    monkeypatch.chdir(study.path)
    before = pixels(result, "transforms/f01_+1").mean()
    Image.open(tmp_path / "his.png").point(lambda level: level // 2).save(tmp_path / "his.png")
    assert pixels(study.update()["average"], "transforms/f01_+1").mean() < 0.7 * before
    (tmp_path / "his.tem").unlink()
    with pytest.raises(InputError, match=r"his\.png has no template"):
        study.average(between=["f02", tmp_path / "his.png"])


def test_aligned_faces_stand_in_until_the_originals_are_back(study, photos):
    away = photos.rename(photos.with_name("away"))
    result = study.average(align="procrustes")
    assert "4 original photos unavailable" in result.section["notes"][-1]
    small = pixels(result, "faces/average_all")
    away.rename(photos)
    result = study.average(align="procrustes")
    assert "unavailable" not in str(result.section["notes"])
    assert pixels(result, "faces/average_all").shape != small.shape


def test_photos_from_a_modern_camera_are_averaged_at_a_lower_size(study, monkeypatch):
    monkeypatch.setattr("featurex.analyses.average.photos._MOST_BY_DEFAULT", 40)
    result = study.average(group="sex")
    assert np.linalg.norm(np.subtract(*points(result, "faces/average_f")[:2])) == pytest.approx(40, abs=0.1)
