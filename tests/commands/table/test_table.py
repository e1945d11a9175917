import shutil

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from featurex import InputError, Study
from featurex.formats.tables import read_table


@pytest.fixture
def study(photos, sample, tmp_path, undrawn):
    """f01 has a second photo, and the table holds text that must stay text."""
    (photos / "again").mkdir()
    shutil.copy(sample / "f20.jpg", photos / "again/f01.jpg")
    table = pd.read_csv(sample / "subjects.csv")[["id", "gender", "iq"]].assign(
        code="007", note='=1+1, "Zoë"'
    )
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(photos, subjects=table, crop_size=64, levels=1)
    return study


def test_every_variable_has_a_column_and_a_meaning(study):
    measures = study.measure().subjects
    scores = study.dimorphism("gender", permutations=9, components=2, name="two").scores
    faces = study.taxonomy(k=2, parts="nose").faces
    table, photos = study.table(), pd.read_csv(study.path / "photos.csv")
    assert table.subject.tolist() == measures.subject.tolist()
    np.testing.assert_allclose(table.fwhr, measures.fwhr)
    np.testing.assert_allclose(table.cva_two, scores.cva)
    np.testing.assert_allclose(table.yaw, photos.groupby("subject").yaw.mean(), atol=1e-8)
    assert set(table.code) == {"007"} and table.iq.dtype.kind == "i"
    assert "height" not in table, "a photo's height is no subject's"
    assert list(table.attrs["codebook"]) == list(table)
    assert table.attrs["codebook"]["yaw"]["unit"] == "degrees"

    each = study.table(per="photo")
    assert each.id.tolist() == photos.id.tolist()
    np.testing.assert_allclose(each.yaw, photos.yaw, atol=1e-8)
    assert each.nose_type.tolist() == faces.code.str.replace("-", "").tolist()
    assert each.cva_two[0] == each.cva_two[1]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "npz"])
def test_a_file_holds_the_stored_descriptors(study, command, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    assert command("table", study.path, "-o", path, "--features", "LBP,gist")[0] == 0
    stored = [np.load(study.path / f"arrays/photos/{id}.npz")["lbp"] for id in ("f01", "again/f01", "f02")]
    if suffix == "npz":
        arrays = np.load(path)
        lbp, note = arrays["lbp"], arrays["note"][0]
    else:
        frame = pd.read_excel(path, engine="openpyxl") if suffix == "xlsx" else pd.read_csv(path)
        lbp, note = frame.filter(regex=r"^lbp_\d+$").to_numpy(), frame.note[0].removeprefix("'")
        assert list(frame) == pd.read_csv(tmp_path / "out_codebook.csv").column.tolist()
    assert note == '=1+1, "Zoë"' and lbp.shape == (12, len(stored[0]))
    np.testing.assert_allclose(lbp[:2], [(stored[0] + stored[1]) / 2, stored[2]], rtol=1e-6)


def test_refusals(study, tmp_path, monkeypatch):
    monkeypatch.setattr("featurex.commands.table.writing._EXCEL_COLUMNS", 100)
    for path, features, message in (
        ("out.xlsx", "gist", r"Write it as \.npz"),
        ("out.txt", "", r"ends in \.csv or \.xlsx or \.npz"),
        ("out.csv", "pixels", "`features` cannot be 'pixels'"),
        ("study/photos.csv", "", "own files"),
    ):
        with pytest.raises(InputError, match=message):
            study.table(tmp_path / path, features=features)
    assert not list(tmp_path.glob("out*"))


def test_a_table_and_its_missing_codes_can_be_given_here(study, command, tmp_path):
    given = pd.DataFrame({"id": study.table().subject, "age": [-99, *range(20, 31)], "smokes": [1, 2] * 6})
    pyreadstat.write_sav(given, tmp_path / "more.sav", variable_value_labels={"smokes": {1: "no", 2: "yes"}})
    arguments = "table", study.path, "-o", tmp_path / "out.csv"
    assert "give --missing -99" in command(*arguments, "--subjects", tmp_path / "more.sav")[1]
    assert command(*arguments, "--missing", "-99")[0] == 0
    table = study.table()
    assert table.age.isna().tolist() == [True] + [False] * 11
    assert table.attrs["codebook"]["smokes"]["meaning"].endswith("1 = no; 2 = yes")


def test_a_wide_table_reads_back_and_another_format_replaces_its_codebook(study, tmp_path):
    study.table(tmp_path / "out.npz")
    study.table(tmp_path / "out.csv", features="all")
    assert max(map(len, (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())) > 2**17
    assert read_table(tmp_path / "out.csv").columns["subject"] == study.table().subject.tolist()
    assert not list(tmp_path.glob("*.bak"))
