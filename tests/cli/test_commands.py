import subprocess
import sys
from inspect import Parameter, signature

import pandas as pd
import pytest
from typer.main import get_command

from featurex import Study
from featurex.analyses.traits.features import FEATURE_SETS
from featurex.cli import app
from featurex.study.options import Linking

COMMANDS = get_command(app).commands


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


@pytest.mark.parametrize("name", COMMANDS)
def test_flags_have_their_methods_names_and_defaults(name):
    methods = {"import": ["import_shapes"], "run": ["run", "extract"]}.get(name, [name])
    arguments = {
        key: each.default
        for method in methods
        for key, each in signature(getattr(Study, method)).parameters.items()
    }
    defaults = {key: None if value is Parameter.empty else value for key, value in arguments.items()}
    defaults |= dict.fromkeys([*Linking.__annotations__, "study", "jobs", "scheduler", "more"])
    flags = {flag.name: None if flag.required else flag.default for flag in COMMANDS[name].params}
    assert flags == {key: defaults[key] for key in flags}
    assert arguments.keys() - flags.keys() <= {"self", "linking", "extraction"}
