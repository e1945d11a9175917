"""Nothing that the user made or waited for is destroyed."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featurex.analyses.registry import ANALYSES
from tests.systems import open_in_excel


def test_a_replaced_result_moves_with_its_notes_and_says_why(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("average")
    Path("study/average/notes.txt").write_text("mine")
    lab.run("average", "--group", "gender")
    Path("photos/f01.jpg").unlink()
    lab.run("measure")
    first, second = lab.earlier("average_*")
    assert (first / "notes.txt").read_text() == "mine"
    assert [pd.read_csv(each / "averages.csv").n.tolist() for each in (first, second)] == [[12], [6, 6]]
    about = [json.loads((each / "run.json").read_text()) for each in (first, second)]
    assert [each["settings"]["group"] for each in about] == [[], ["gender"]]
    assert "other settings" in about[0]["outdated_by"][0]
    assert list(about[1]["changed_inputs"]["removed"]) == ["f01"]
    report = Path("study/report.html").read_text(encoding="utf-8")
    assert 'id="average"' not in report and "out of date, and are not shown: average" in report


def test_named_runs_stand_side_by_side(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure")
    lab.run("measure", "--group", "gender", "--name", "By_Sex")
    lab.run("exclude", "f01")
    lab.run("update")
    assert [lab.table(f"{name}/summary").n[0] for name in ("measure", "measure-by_sex")] == [11, 5]
    report = Path("study/report.html").read_text(encoding="utf-8")
    assert 'id="measure"' in report and 'id="measure-by_sex"' in report
    assert "--name cannot be '../x'" in lab.run("measure", "--name", "../x", status=2)


def test_a_new_method_outdates_its_own_results_alone(lab, monkeypatch):
    lab.run("extract", "photos")
    lab.run("measure")
    lab.run("average")
    monkeypatch.setitem(ANALYSES, "average", replace(ANALYSES["average"], revision=99))
    assert "The method changed" in lab.run("update")
    assert [path.name.split("_")[0] for path in lab.earlier("*")] == ["average"]


def test_answers_count_when_a_photo_was_added_while_the_survey_was_out(lab):
    lab.run("extract", "photos")
    lab.run("taxonomy", "--k", 2, "--parts", "nose")
    lab.run("survey")
    page = Path("study/survey/survey.html").read_text(encoding="utf-8")
    survey = json.JSONDecoder().raw_decode(page[page.index('{"about"') :])[0]
    labels = np.load("study/taxonomy/scores.npz")["A_nose_labels"].ravel()
    targets = [each["target"] for each in survey["sets"][0]["targets"]]
    answers = [
        {"prefix": "A", "part": "nose", "target": each, "choice": int(labels[each])} for each in targets
    ]
    Path("answers.json").write_text(
        json.dumps(survey["about"] | {"sitting": "s", "rater": "r", "answers": answers})
    )
    ids = lab.used()

    lab.add("m20", "photos/a.jpg")
    lab.run("extract", "photos")
    for command in (["survey", "--answers", "answers.json"], ["update"]):
        lab.run(*command)
        assert lab.table("survey/summary").expected.tolist() == [1]
        assert lab.table("survey/answers").id.tolist() == [ids[target] for target in targets]
    assert lab.earlier("taxonomy_*/taxonomy.npz")
    lab.run("exclude", ids[targets[0]], "--erase")
    lab.run("update")
    assert lab.table("survey/answers").id.tolist() == [ids[target] for target in targets[1:]]


@pytest.mark.parametrize("name", ["faces.tps", "FACES.TPS"])
def test_an_export_spares_inputs_and_keeps_other_files(lab, name):
    lab.run("extract", "photos")
    Path("faces.tps").write_text("my own")
    lab.run("export", "--format", "tps", "-o", name)
    lab.run("exclude", "f01")
    lab.run("export", "--format", "tps", "-o", name)
    files = [path.read_text() for path in Path().iterdir() if path.name.lower().startswith("faces")]
    assert len(files) == 2 and "my own" in files
    lab.run("import", name)
    exported = Path(name).read_bytes()
    for spelling in (name, name.swapcase()):
        assert "among the inputs" in lab.run(
            "export", "--format", "tps", "-o", spelling, "--source", "photos", status=2
        )
    assert Path(name).read_bytes() == exported


@pytest.mark.parametrize("name", ["subjects.csv", "Subjects.CSV"])
def test_scores_never_destroy_a_users_table(lab, name):
    pd.DataFrame(3, range(4), [f"Q{n}" for n in range(1, 45)]).to_csv("answers.csv", index_label="id")
    own = Path("subjects.csv").read_bytes()
    assert lab.command("score", "answers.csv", "--key", "bfi44", "-o", name)[0] == 0
    assert own in [path.read_bytes() for path in Path().glob("*.*")]
    assert lab.command("score", "answers.csv", "--key", "bfi44", "-o", "ANSWERS.csv")[0] == 2


def test_a_result_that_is_open_elsewhere_loses_nothing(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure")
    files = {path: path.read_bytes() for path in Path("study/measure").rglob("*.*")}
    with open_in_excel("study/measure/summary.csv"), open_in_excel("study/photos.csv"):
        printed = lab.run("measure", "--group", "gender", status=2)
        assert "summary.csv" in printed.rpartition("Error")[2] and "Close it" in printed
        assert {path: path.read_bytes() for path in files} == files
        assert "summary.csv" in lab.run("average")
        assert 'id="measure"' not in Path("study/report.html").read_text(encoding="utf-8")
        lab.add("f01", "photos/f01 copy.jpg")
        assert "photos.csv is out of date" in lab.run("extract", "photos")
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("featurex.analyses.measure.step.run")
        lab.run("update")
    assert set(lab.table("measure/summary").group) == {"female", "male"}
    assert len(lab.table("photos")) == 13 and len(lab.earlier("measure_*/summary.csv")) == 1


def test_export_from_a_read_only_study(lab, monkeypatch):
    lab.run("extract", "photos")
    Path("photos/f01.jpg").unlink()
    lock, real = Path("study/.lock"), os.open
    lock.touch()
    lock.chmod(0o444)

    def refusing(path, *arguments, **options):
        # Permissions do not stop the superuser, whom tests in a container run as.
        if Path(path) == lock:
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    times = {path: path.stat().st_mtime_ns for path in Path("study").rglob("*")}
    assert "Wrote 12 files" in lab.run("export", "--format", "tem", "-o", "out")
    assert "read-only" in lab.run("measure", status=2)
    assert times == {path: path.stat().st_mtime_ns for path in Path("study").rglob("*")}
    lock.chmod(0o644)
