import json
import shutil

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from featurex import InputError, Study
from featurex.analyses.traits import features, tables
from featurex.analyses.traits.features import FEATURE_SETS
from featurex.stats import problem


@pytest.fixture
def table(sample):
    return pd.read_csv(sample / "subjects.csv")


def test_the_planted_trait_is_found_and_the_lopsided_one_is_not(sample_study):
    study = sample_study()
    result = study.traits("dominance:5.5,rule_consciousness:5.5", group="gender", repeats=3)
    planted, null = (result.best_classifiers.iloc[start::2] for start in (0, 1))
    assert (planted.ci_low > planted.baseline).all()
    assert null.accuracy.between(0.72, 0.84).all()
    assert (null.ci_low < null.baseline).all()
    assert result.verdicts.evidence.tolist() == [True, False, True, False]
    assert sum("no better than its baseline" in finding for finding in result.findings) == 2
    assert len(result.classification) == 2 * 2 * (2 * 5 + 2)
    assert len(result.regression) == 2 * 2 * (2 * 6 + 2)
    table = result.best_dimensions
    assert (len(table), table.best.sum()) == (2 * 2 * (5 + 6), 2 * 2 * 2)
    assert set(table.traits) == {"dominance, rule_consciousness"}

    first = result.classification.iloc[0]
    assert table.dimensions[0] == first.dimensions
    cell = f"{100 * first.paper_mean:.1f} ({100 * first.paper_interval:.1f})"
    assert load_workbook(study.path / "traits/paper_tables.xlsx").active["B3"].value.startswith(cell)
    paper = (study.path / "traits/paper_tables.tex").read_text(encoding="utf-8")
    assert cell in paper and "Appearance features" in paper and "All features" not in paper
    sheet = list(load_workbook(study.path / "traits/dimension_tables.xlsx").active.values)
    assert sheet[1][:2] == ("Learner", first.features)
    assert sheet[2][:2] == ("Parzen", f"{first.dimensions:.0f}" + "*" * bool(first.best))
    start = next(row for row, cells in enumerate(sheet) if "features, Parzen: mean acc" in (cells[0] or ""))
    assert sheet[start + 1][:3] == ("Dimensions", "dominance", "rule_consciousness")
    at_chosen = next(cells for cells in sheet[start:] if cells[0] == f"{first.dimensions:.0f}")
    assert at_chosen[1] == f"{100 * first.paper_mean:.1f}"
    assert "10 folds, 3 times (seed 0)" in result.section["methods"]


def test_faulty_traits_are_named_and_the_others_run(sample, sample_study, table, caplog):
    table = table.assign(same=4, rare=["yes"] * 3 + ["no"] * 97, typo=table.iq.astype(object))
    table.loc[5, "typo"] = "12O"
    table.loc[[2, 3], "iq"] = np.nan
    (study := sample_study()).forget(sample / "subjects.csv")
    result = study.traits("same,rare,typo,iq", features="structural", subjects=table, repeats=1)
    for frame, column in ((result.best_classifiers, "reason"), (result.verdicts, "verdict")):
        for words, text in zip(("constant", "3 of 100", "text in row 7"), frame[column], strict=False):
            assert words in text
    assert "row 7 holds '12O'" in caplog.text
    assert "'12O'" not in json.dumps(result.section)
    assert result.best_classifiers.accuracy.notna().tolist() == [False, False, False, True]
    assert result.left_out.to_numpy().tolist() == [["f03", "iq", "no value"], ["f04", "iq", "no value"]]
    with pytest.raises(InputError, match=r"No trait can be analysed.*constant"):
        sample_study().traits("same", subjects=table)


def test_every_photo_feature_set_tells_the_genders_apart(sample_study):
    names = [name for name, definition in FEATURE_SETS.items() if definition.inputs != "prints"]
    names = [name for name in names if not name.startswith("deep")]
    result = sample_study().traits("gender", features=names, covariates="iq", repeats=1, permutations=99)
    best = result.classification.groupby("features", sort=False).auc.max()
    assert list(best.index) == names
    assert (best.drop("sift") > 0.85).all()
    assert best.nunique() > 3
    assert result.regression.empty


def test_results_stay_until_a_column_that_they_read_changes(sample_study, table):
    study = sample_study()
    options = {"features": "structural", "repeats": 1, "permutations": 99}
    study.traits("iq", **options)
    path = study.path / "traits/verdicts.csv"
    written = path.stat().st_mtime_ns
    study.traits("iq", subjects=table.assign(warmth=1).sample(frac=1, random_state=0), **options)
    assert path.stat().st_mtime_ns == written
    with pytest.raises(InputError, match="no column"):
        study.traits("height", subjects=table.assign(iq=table.iq[::-1].to_numpy()))
    assert path.stat().st_mtime_ns == written
    study.measure(subjects=table.assign(iq=table.iq[::-1].to_numpy()))
    assert not path.exists()


def test_a_result_keeps_its_tables_and_a_deleted_one_is_made_again(sample_study):
    study = sample_study()
    first, _ = (
        study.traits(name, features="structural", repeats=1, permutations=9) for name in ("iq", "warmth")
    )
    assert first.verdicts.trait.tolist() == ["iq"]
    assert study.update() == {}
    shutil.rmtree(study.path / "traits")
    assert study.update()["traits"].verdicts.trait.tolist() == ["warmth"]


def test_too_many_covariates_for_a_group(sample, sample_study, table):
    names = ",".join(table.columns[2:13])
    (study := sample_study()).forget(sample / "subjects.csv")
    with pytest.raises(InputError, match="too many for 12 subjects"):
        study.traits("iq", covariates=names, subjects=table[:12])


def test_results_do_not_depend_on_the_number_of_jobs(sample_study):
    results = [
        Study(sample_study().path, jobs, progress=False).traits("iq", features="structural", repeats=5)
        for jobs in (1, 2)
    ]
    for name, frame in results[0].tables.items():
        pd.testing.assert_frame_equal(frame, results[1].tables[name])


def test_users_text_stays_text(sample, table, tmp_path, page):
    folder = tmp_path / "photos"
    folder.mkdir()
    table = (
        table[38:62].assign(kind=["<b>x</b> $\\bad$"] * 12 + ["../CON"] * 12).rename(columns={"iq": "=1+1"})
    )
    for id in table.id:
        shutil.copy(sample / f"{id}.jpg", folder / f"={id} #a_b%.jpg")
    study = Study(tmp_path / "study", jobs=1, progress=False)
    results = study.run(
        folder, subjects=table.assign(id="=" + table.id + " #a_b%"), group="kind", traits="=1+1", repeats=1
    )
    assert set(results["traits"].verdicts.group) == set(table.kind)
    assert {path.name for path in tmp_path.iterdir()} == {"photos", "study"}
    for path in study.path.rglob("*.csv"):
        assert not pd.read_csv(path, dtype=str).stack().str.startswith("=", na=False).any(), path

    page.goto((study.path / "report.html").as_uri())
    assert "<b>x</b>" in page.inner_text("body")
    assert "a_b%" not in page.text_content("body")
    assert page.evaluate(
        "[...document.images].every(image => image.src.startsWith('data:') && image.naturalWidth)"
    )
    page.goto((study.path / "quality.html").as_uri())
    page.wait_for_function("document.images[0].naturalWidth > 0")


def test_a_large_group_is_sketched_and_the_report_says_so(sample_study, monkeypatch):
    for module in (features, tables):
        monkeypatch.setattr(module, "MOST_ROWS", 50)
    monkeypatch.setattr(problem, "MOST_PAIRED", 60)
    result = sample_study().traits("gender", features="fused,shape", permutations=99)
    assert (result.classification.auc > 0.7).all()
    assert all(words in result.section["methods"] for words in ("10 folds, 3 times", "random sketch"))
