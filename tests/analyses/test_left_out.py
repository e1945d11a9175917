"""What the report says of the faces that an analysis left out."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from tests.report.reading import words

IDS = [f"qx{number:02}" for number in range(40)]


def page_of(study):
    return " ".join(words((study.path / "report.html").read_text(encoding="utf-8")).split())


@pytest.fixture
def study(model, imported, undrawn):
    columns = {"site": ["north"] * 10 + ["south"] * 30, "score": range(40), "noise": [2, 3, 1, 4] * 10}
    return imported(model.shapes(model.weights(40)), IDS, surname=[f"{id}son" for id in IDS], **columns)


def test_a_planted_bias_is_reported_and_an_unrelated_trait_is_not(study):
    assert "No shape was left out" in study.measure().section["methods"]
    study.exclude([*IDS[:7], IDS[20]])
    methods = study.correlate("score,noise", "centroid_size", covariates="site").section["methods"]
    assert "Of 40 shapes, 8 (20.0%) were left out: 8 excluded by the user." in methods
    assert "where site is north, 7 of 10 (70%) shapes were left out, against 1 of 30 (3%)" in methods
    assert "their score tends to be lower" in methods and "their noise" not in methods
    assert "Holm’s correction for 3 variables" in methods
    assert "left out differ from the rest in site and score." in page_of(study)
    assert "not found to differ from the rest in noise" in study.measure(group="noise").section["methods"]


def test_nobody_is_singled_out(study):
    study.exclude(IDS[:2])
    assert "too few to compare" in study.measure(group="site").section["methods"]
    study.exclude(IDS[2:6])
    study.measure(group="surname")
    assert "6 excluded by the user" in page_of(study) and "qx" not in page_of(study)


def test_those_that_a_condition_passes_over_are_no_loss(study):
    study.exclude([*IDS[:7], IDS[20]])
    assert "Of 30 shapes, 1 (3.3%) was left out" in study.measure(where="site == south").section["methods"]


def test_failed_photos_count_and_the_report_follows_them_with_no_new_run(photos, tmp_path, undrawn):
    blank = [f"x{number:02}" for number in range(5)]
    ids = [*sorted(path.stem for path in photos.iterdir()), *blank]
    table = pd.DataFrame({"id": ids, "site": ["a"] * 12 + ["b"] * 5})
    study = Study(tmp_path / "study", jobs=1, progress=False)
    table.to_csv(file := tmp_path / "subjects.csv", index=False)
    study.extract(photos, subjects=file, descriptors="none")
    study.measure(group="site")
    for grey, id in enumerate(blank):
        Image.fromarray(np.full((99, 99), 100 + grey, np.uint8)).save(photos / f"{id}.png")
    assert not study.update()
    assert "5 with no face found. The subjects who were left out differ" in page_of(study)
    table.assign(site=["a"] * 12 + [None] * 5).to_csv(file, index=False)
    assert not study.update()
    assert "who were left out lack the values" in page_of(study)


def test_heads_that_are_turned_too_far_count(sample_study, undrawn, monkeypatch):
    study = sample_study()
    turns = study.table(per="photo").turn.sort_values()
    monkeypatch.setattr("featurex.analyses.standardising.MOST_TURN", turns.iloc[-5:-3].mean())
    assert "4 (4.0%) were left out: 4 in which the head is turned" in study.measure().section["methods"]
    assert "No photo was left out" in study.measure(as_photographed=True).section["methods"]
