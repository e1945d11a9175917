"""The studies of both earlier formats open whole, wherever their sources are."""

import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featurex import Study
from featurex.analyses.registry import ANALYSES
from featurex.schemes import FRL
from featurex.store.folder import Folder
from featurex.store.index import pack, read_arrays, unpack
from featurex.store.state import FORMAT_VERSION
from tests.mishaps import killed_at

SOURCES = ("photos", "prints", "scans", "guides", "shapes.tps", "subjects.csv", "ratings.csv")


@pytest.fixture(scope="module", params=["lab.zip", "lab2.zip"])
def released(request):
    with zipfile.ZipFile(Path(__file__).with_name(request.param)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpacked(released, root):
    """The study names its sources under /lab, and those paths are made to lead to the copies beside it."""
    for name, content in released.items():
        if name in ("study/study.json", "study/subjects.json"):
            content = re.sub(
                r'"/lab/([^"]*)"', lambda m: json.dumps(str(root / m[1])), content.decode()
            ).encode()
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    arrays = read_arrays(root / "study/arrays/shapes.npz")
    entries = unpack(arrays["entries"])
    for entry in (entry for entry in entries if "path" in entry["facts"]):
        entry["facts"]["path"] = str(root / "shapes.tps")
    np.savez(root / "study/arrays/shapes.npz", **arrays | {"entries": pack(entries)})
    return Study(root / "study", jobs=1, progress=False)


def check_whole(study, released):
    """Every point, picture, decision, column and result of the saved study is still there."""
    study.landmarks("photos")
    assert json.loads((study.path / "study.json").read_text())["format"] == FORMAT_VERSION
    before = pd.read_csv(io.BytesIO(released["study/photos.csv"]), index_col="id").query(
        "status != 'failed' or review == review"
    )
    photos = pd.read_csv(study.path / "photos.csv", index_col="id").loc[before.index]
    for column in ("subject", "used", "review", "landmarks"):
        pd.testing.assert_series_equal(photos[column], before[column])
    for kind in ("photos", "shapes"):
        saved, shapes = np.load(io.BytesIO(released[f"study/arrays/{kind}.npz"])), study.landmarks(kind)
        kept = ~np.isin(saved["ids"], ["f02", "f07"])
        assert shapes.ids == saved["ids"][kept].tolist()
        np.testing.assert_array_equal(shapes.points, saved["landmarks"][kept])
    assert [pd.read_csv(study.path / f"{kind}.csv").used.tolist() for kind in ("prints", "scans")] == [
        [True]
    ] * 2
    assert not list(study.path.rglob("m07*")), "an erased subject stays erased"
    wanted = {"gender", "dominance", *(["warmth"] if "ratings.csv" in released else [])}
    assert wanted < set(study.table(source="photos"))
    pictures = [
        name for name in released if name.startswith(("study/faces/", "study/crops/", "study/parts/"))
    ]
    assert all((study.path.parent / name).read_bytes() == released[name] for name in pictures)
    tables = [name for name in released if re.fullmatch(r"study/[^/]+/[^/]+\.csv", name)]
    assert {released[name] for name in tables} <= {path.read_bytes() for path in study.path.rglob("*.csv")}
    for manifest in study.path.glob("earlier/*/run.json"):
        if manifest.relative_to(study.path.parent).as_posix() not in released:
            assert "photos changed" not in manifest.read_text(), manifest


@pytest.mark.parametrize("sources", ["present", "away", "deleted"])
def test_a_study_opens_whole_and_goes_on(released, tmp_path, sources, undrawn):
    study = unpacked(released, tmp_path)
    for path in (tmp_path / name for name in SOURCES if sources != "present"):
        for file in [path] if path.is_file() else list(path.glob("*")):
            file.unlink()
        if sources == "away" and path.exists():
            path.rmdir()
    assert study.status().results
    check_whole(study, released)
    study.update()
    assert set(study.status().results.values()) == {"current"}
    assert len(pd.read_csv(study.path / "measure/measures.csv")) == 11


def test_a_study_with_one_photo_left_loses_no_record(released, tmp_path, undrawn):
    study = unpacked(released, tmp_path)
    for path in sorted((tmp_path / "photos").glob("[fm]*"))[1:]:
        path.unlink()
    assert study.landmarks("photos").ids == ["f01"]
    study.forget(tmp_path / "photos", keep=True)
    assert len(study.landmarks("photos").ids) == 11
    assert len(study.measure(source="photos").measures) == 11


def test_a_read_only_study_gives_its_table_and_its_points(released, tmp_path, monkeypatch):
    study = unpacked(released, tmp_path)
    monkeypatch.setattr(Folder, "is_writable", False)
    assert len(study.landmarks("photos").ids) == 11
    assert study.table(source="photos").fwhr.between(1.5, 2.6).all()
    assert all((tmp_path / name).read_bytes() == released[name] for name in released if "/photos" in name)


@pytest.mark.parametrize(("margin", "is_used"), [(2, True), (-20, False)])
def test_a_chin_that_only_touches_the_edge_is_used_after_the_migration(released, tmp_path, margin, is_used):
    study = unpacked(released, tmp_path)
    for name in ("photos", "prints", "scans"):
        shutil.rmtree(tmp_path / name)
    index = tmp_path / "study/arrays/photos.npz"
    arrays = read_arrays(index)
    entries = unpack(arrays["entries"])
    chin = FRL.point(arrays["landmarks"][0], "chin")[1]
    next(each for each in entries if each["id"] == "f01")["facts"] |= {
        "height": round(chin) + margin,
        "cut_off": ["chin"],
    }
    np.savez(index, **arrays | {"entries": pack(entries)})
    assert ("f01" in study.landmarks("photos").ids) == is_used
    assert pd.read_csv(study.path / "photos.csv", index_col="id").status["f01"] == "flagged"


@pytest.mark.slow
def test_results_stand_though_the_migration_is_killed_again_and_again(
    released, tmp_path, undrawn, monkeypatch
):
    # As if no method had changed since, so that only the inputs can outdate a result.
    for name, content in released.items():
        if re.fullmatch(r"study/[^/]+/run.json", name):
            saved = json.loads(content)
            monkeypatch.setitem(vars(ANALYSES[saved["analysis"]]), "revision", saved["revision"])
    study = unpacked(released, tmp_path)
    for name in ("prints", "scans"):
        shutil.rmtree(tmp_path / name)
    for kills in range(200):
        with killed_at(3 + 2 * kills) as died:
            study.landmarks("photos")
        if not died:
            break
    assert 10 < kills < 199
    check_whole(study, released)
    if "ratings.csv" in released:
        assert study.status().results["taxonomy"] == "current"
