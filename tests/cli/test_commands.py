import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from featurex import Study
from featurex.analyses.traits.features import FEATURE_SETS


@pytest.mark.slow
def test_the_main_job_on_london(shared, command, tmp_path):
    london, study = shared("data/london"), tmp_path / "study"
    options = [
        "--id-pattern",
        r"^(\d+)_",
        "--group",
        "gender",
        "--traits",
        "attractiveness,age",
        "--repeats",
        2,
    ]
    status, printed = command(
        "run", london / "neutral", "-o", study, "--subjects", london / "subjects.csv", *options
    )
    assert status == 0
    members = pd.read_csv(study / "taxonomy/members.csv")
    assert members.groupby(["group", "part"]).size().tolist() == [98, 49, 49, 106, 53, 53]
    assert pd.read_csv(study / "taxonomy/faces.csv").code.str.fullmatch(r"[FM]-M\d\dN\d\dE\d\d").all()
    table = pd.read_csv(study / "traits/classification.csv")
    assert table.groupby(["group", "trait"]).n.max().tolist() == [48, 49, 52, 53]
    assert ((table.ci_low < table.accuracy) & (table.accuracy < table.ci_high)).all()
    assert "135" in printed
    assert "031" in printed
    assert "_03" not in (study / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--traits", "hieght"], ["no column 'hieght'", "warmth"]),
        (["--group", "sex"], ["no column 'sex'", "gender"]),
        (["--traits", "iq", "--features", "pixels"], ["'pixels'", "structural"]),
        (["--traits", "iq", "--covariates", "age"], ["no column 'age'"]),
        (["--id-pattern", r"(\d)"], ["'f01'", "'0'", "--id-pattern"]),
        (["--id-pattern", "^x"], ["matches no file"]),
        (["--id-pattern", "("], ["not a regular expression"]),
        (["--detector", "dlib"], ["dlib"]),
        (["--jobs", 0], ["--jobs cannot be 0"]),
    ],
)
def test_unusable_input_exits_2_before_any_work(command, sample, tmp_path, options, words):
    status, printed = command(
        "run", sample, "-o", tmp_path / "study", "--subjects", sample / "subjects.csv", *options
    )
    assert status == 2
    assert all(word in printed for word in words)
    assert not (tmp_path / "study").exists()


def test_an_empty_folder_and_a_missing_study(command, tmp_path):
    status, printed = command("run", tmp_path, "-o", tmp_path / "study")
    assert (status, "holds no photos" in printed) == (2, True)
    status, printed = command("taxonomy", tmp_path)
    assert (status, "is not a study" in printed) == (2, True)


def test_help_names_every_feature_set_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "featurex", "traits", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in ran.stdout for name in FEATURE_SETS)
    assert "numpy" not in ran.stderr


def test_run_takes_the_photos_shapes_in_a_study_of_several_kinds(command, photos, sample, tmp_path, undrawn):
    study = tmp_path / "study"
    np.savez(
        tmp_path / "shapes.npz", points=np.random.default_rng(0).normal(size=(2, 5, 2)), ids=["f01", "f02"]
    )
    command("import", tmp_path / "shapes.npz", "-o", study)
    options = [
        "--traits",
        "iq",
        "--features",
        "shape",
        "--repeats",
        1,
        "--permutations",
        9,
        "--k",
        2,
        "--jobs",
        1,
    ]
    assert command("run", photos, "-o", study, "--subjects", sample / "subjects.csv", *options)[0] == 0
    assert pd.read_csv(study / "traits/verdicts.csv").n.tolist() == [12]


@pytest.mark.parametrize(
    "settings",
    [{"traits": "skin_l"}, {"covariates": "lip_contrast_a"}, {"features": "skin_b"}, {"group": "folder"}],
)
def test_run_takes_the_variables_that_its_analyses_take(sample, tmp_path, monkeypatch, settings):
    class WorkBeganError(Exception):
        pass

    def begin_work(*arguments):
        raise WorkBeganError

    monkeypatch.setattr("featurex.commands.add.with_sources", begin_work)
    with pytest.raises(WorkBeganError):
        Study(tmp_path / "study").run(sample, subjects=sample / "subjects.csv", **{"traits": "iq"} | settings)
