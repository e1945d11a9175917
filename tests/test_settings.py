import inspect
import re
import subprocess
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featurex
from featurex import InputError, Study
from featurex.analyses.average import AverageSettings
from featurex.analyses.traits import TraitSettings
from featurex.cli.commands import click_command
from featurex.settings import Option, integer
from featurex.study import declaring


def test_values_from_numpy_and_pandas_are_saved_as_plain_ones(sample_study, sample, undrawn):
    study, table = sample_study(), pd.read_csv(sample / "subjects.csv")
    study.exclude(table.id[12:].to_numpy())
    assert study.taxonomy(k=np.int64(2), parts=np.array(["nose"]), seed=np.uint8(1)).stability.types[0] == 2
    assert study.signature(table.columns[2:4], permutations=9.0).summary.trait.tolist() == list(
        table.columns[2:4]
    )
    moved = study.average(along=np.str_("iq"), amounts=np.linspace(-1, 1, 3), shape_only=np.True_)
    assert moved.transforms.amount.tolist() == [-1, 0, 1]
    assert study.update() == {}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"extremes": 2.5, "traits": "a"}, "`extremes` cannot be 2.5. Give a whole number"),
        ({"seed": -1}, "`seed` cannot be -1. Give a number from 0"),
        ({"along": ["a", "b"]}, "`along` cannot be of type list"),
        ({"along": "a", "amounts": [np.nan]}, "`amounts` cannot be nan"),
        ({"symmetric": "no"}, "`symmetric` cannot be 'no'"),
        ({"subjects": 3}, "`subjects` cannot be of type int"),
    ],
)
def test_a_wrong_value_is_named_as_python_names_it(given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        AverageSettings(**given)


def test_a_mistyped_keyword_is_named(tmp_path):
    with pytest.raises(TypeError, match=r"'landmark'\. Did you mean 'landmarks'"):
        Study(tmp_path).assign("photos", landmark="points")
    with pytest.raises(InputError, match="`traits` is needed"):
        Study(tmp_path).traits([])


def test_settings_are_frozen():
    with pytest.raises(FrozenInstanceError):
        TraitSettings("iq").repeats = 2


def test_one_new_field_is_a_flag_an_argument_and_a_default_for_stored_settings(monkeypatch):
    class Extended(TraitSettings, kw_only=True):
        inner_folds: Option[int] = integer(10, "Folds within `repeats`.", (2, 50))

    def traits(self, settings) -> int:
        """A summary.

        Returns
        -------
        """
        return settings.inner_folds

    monkeypatch.setattr(declaring, "COMMANDS", {})
    method = declaring.command(Extended, declaring.Job.ANALYSES)(traits)
    assert method(None, "iq", inner_folds=np.int8(5)) == 5
    assert inspect.signature(method).parameters["inner_folds"].default == 10
    assert "inner_folds : int, optional\n    Folds within `repeats`. [default: 10]" in method.__doc__
    flag = next(
        each for each in click_command(declaring.COMMANDS["traits"]).params if each.name == "inner_folds"
    )
    assert (flag.opts, flag.help) == (["--inner-folds"], "Folds within --repeats. [default: 10]")
    assert Extended.from_json(TraitSettings("iq").to_json()).inner_folds == 10


def test_no_message_in_the_source_names_a_flag():
    for path in Path(featurex.__file__).parent.rglob("*.py"):
        for message in re.findall(
            r"(?:InputError|log\.\w+)\((.*?)\)(?: from \w+)?\n", path.read_text(encoding="utf-8"), re.DOTALL
        ):
            assert not re.search(r"[ \"]--(?!help)[a-z]", message), path


def test_the_released_names_are_there_after_one_import():
    names = (
        "Study.score InputError stats.pls_loo stats.estimators.BankClassifier stats.estimators.BankRegressor "
        "descriptors.hog descriptors.lbp descriptors.gabor descriptors.gist descriptors.sift descriptors.sift_at "
        "descriptors.structural faces.Photo.from_bytes faces.align faces.crop landmarks.find_face shape.gpa "
        "shape.symmetry shape.slide shape.procrustes_anova analyses.signature.find_signatures "
        "descriptors.minutiae.find_minutiae descriptors.minutiae.fingerprint_feature formats.meshes.read_mesh "
        "formats.meshes.write_mesh"
    )
    code = f"import featurex\nassert 'Study' in dir(featurex)\nfor name in {names!r}.split(): eval('featurex.' + name)"
    subprocess.run([sys.executable, "-c", code], check=True)
