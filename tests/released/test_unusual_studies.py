"""Studies of earlier formats that were damaged, interrupted, or used in less common ways."""

import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from featurex.store.folder import Folder
from featurex.store.results import Manifest
from featurex.workspace.migration import format_1, migrate
from tests.released.test_stored_studies import unpacked


@pytest.fixture
def lab(tmp_path):
    """Gives the study of format 1, after a change to its study.json."""

    def unpack(change=lambda saved: None, archive="lab.zip"):
        with zipfile.ZipFile(Path(__file__).with_name(archive)) as files:
            study = unpacked({name: files.read(name) for name in files.namelist()}, tmp_path)
        edit(study.path / "study.json", change)
        return study

    return unpack


def edit(path, change):
    saved = json.loads(path.read_text())
    change(saved)
    path.write_text(json.dumps(saved))


def migrated(study):
    migrate(Folder(study.path), write=True)
    return Folder(study.path)


def test_a_labs_atlas_stays_in_force_and_a_half_written_result_goes(lab):
    def change(saved):
        saved["inputs"]["scans"]["atlas"]["file"] = "atlas.obj"
        del saved["analyses"]["survey"], saved["analyses"]["measure"]["stamp"]

    folder = migrated(lab(change))
    assert folder.state.inputs["scans"].settings["atlas"] == "atlas.obj"
    assert not (folder / "measure/measures.csv").exists() and "measure" in folder.state.runs
    assert Manifest.load(folder / "traits").is_whole(folder / "traits")


@pytest.mark.parametrize("archive", ["lab.zip", "lab2.zip"])
def test_a_damaged_index_is_made_again_from_the_records(lab, tmp_path, archive):
    study = lab(archive=archive)
    for name in ("photos", "prints", "scans"):
        shutil.rmtree(tmp_path / name)
    for name in ("photos.npz", "photos/m06.npz"):
        (study.path / "arrays" / name).write_bytes(b"damaged")
    before = pd.read_csv(study.path / "photos.csv").query("used and id != 'm06'")
    assert study.landmarks("photos").ids == before.id.tolist()


@pytest.mark.parametrize(
    ("cells", "settings", "is_misread"),
    [
        ("ab" * 6, {"covariates": ["site"]}, False),
        ("123" * 4, {"covariates": ["site"]}, True),
        (["F", "female", "male"] * 4, {}, True),
        ("ab" * 6, {"traits": ["fwhr"]}, True),
    ],
    ids=["sound", "codes taken for a line", "two spellings of one level", "a trait that is made from shape"],
)
def test_which_results_of_format_1_misread_their_variables(lab, monkeypatch, cells, settings, is_misread):
    def change(saved):
        saved["analyses"]["traits"]["settings"] |= settings | {"source": "photos"}
        saved["analyses"]["traits"] |= {"columns": ["site"], "stamp": "unchanged"}

    study = lab(change)
    edit(study.path / "subjects.json", lambda saved: saved["table"]["columns"].update(site=list(cells)))
    monkeypatch.setattr(format_1, "_stamps", lambda *_: ["unchanged"])
    reasons = Manifest.load(migrated(study) / "traits").outdated_by
    assert ["reads its variables" in reason for reason in reasons] == [True] * is_misread
