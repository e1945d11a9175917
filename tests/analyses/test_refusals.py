"""Settings and tables that an analysis of imported points cannot use."""

import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study
from tests.shapes import Model

COUNT = 24
IDS = [f"p{number:02}" for number in range(COUNT)]
TABLE = pd.DataFrame(
    {
        "id": IDS,
        "sex": ["female", "male"] * (COUNT // 2),
        "code": [1, 2] * (COUNT // 2),
        "age": np.linspace(20, 60, COUNT),
        "site": "Leeds",
        "flat": 170,
        "empty": None,
        "of_women": [1.5, None, 2.5, None] * (COUNT // 4),
        "of_men": [None, 1.5, None, 2.5] * (COUNT // 4),
        "few": [1.5, 2.5, 4.5] + [None] * (COUNT - 3),
    }
)


def study_of(folder, points, table=None):
    np.savez(folder / "shapes.npz", points=points, ids=IDS[: len(points)])
    study = Study(folder / "study", jobs=1, progress=False)
    study.import_shapes(folder / "shapes.npz", subjects=table)
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    model, table = Model(), pd.concat([TABLE, pd.DataFrame({"id": ["absent"]})])
    return study_of(tmp_path_factory.mktemp("refusals"), model.shapes(model.weights(COUNT)), table)


@pytest.mark.parametrize(
    ("command", "settings", "message"),
    [
        ("average", {"align": "none", "eye_distance": 60}, "place aligned faces"),
        ("average", {"colour_amounts": [0.5]}, "go with `amounts` of shape"),
        ("average", {"extremes": 5}, "Give `traits` too"),
        ("average", {"between": "female"}, "`between` two averages"),
        ("average", {"covariates": "age"}, "Give `along` too"),
        ("average", {"between": ["p00", "p00"]}, "two averages of different subjects"),
        ("average", {"along": "site"}, "`along` cannot use site"),
        ("dimorphism", {"sex": "site"}, "holds only 'Leeds'"),
        ("dimorphism", {"sex": "sex", "positive": "tall"}, "`positive` cannot be 'tall'"),
        ("dimorphism", {"sex": "sex", "height": "flat"}, "is empty or constant"),
        ("dimorphism", {"sex": "code", "height": "code"}, "`sex` and `height` both name 'code'"),
        ("dimorphism", {"sex": "sex", "age": "empty"}, "Give `age` another column"),
        ("dimorphism", {"sex": "sex", "covariates": "of_women,of_men"}, "No subject has a sex and all"),
        ("measure", {"group": "empty"}, "Give `group` another column"),
        ("measure", {"where": 18}, "`where` cannot be of type int"),
        ("morphospace", {"model": "of_women + of_men"}, "No subject has every variable"),
        ("morphospace", {"family": "empty"}, "Give `family` another column"),
        ("morphospace", {"where": "age < 21"}, "has 1 usable subject"),
        ("traits", {"traits": "age", "covariates": "few"}, "Only 3 subjects have all that is needed"),
        ("taxonomy", {}, "holds no photos"),
        ("survey", {}, "has no taxonomy. Run `featurex taxonomy` first"),
        ("review", {}, "holds no photos to review"),
        ("review", {"source": "scans"}, "holds no scans to review"),
        ("accept", {"ids": "absent"}, "has a row in the table but no file"),
        ("exclude", {"ids": "p00", "erase": True, "undo": True}, "not both"),
        ("export", {"path": "out.csv", "format": "csv", "points": "named"}, "have no anatomical names"),
        ("export", {"path": "out", "points": "named", "format": "ply"}, "holds a whole mesh"),
        ("export", {"path": 3, "format": "csv"}, "cannot be of type int. Give a path"),
        ("import_shapes", {"path": "shapes.npz", "photo_size": "large"}, "a width and a height in pixels"),
        ("register", {"scans": ".", "atlas": "a.obj", "rebuild_atlas": True}, "or `atlas`, not both"),
    ],
)
def test_refused(study, undrawn, monkeypatch, command, settings, message):
    monkeypatch.chdir(study.path.parent)
    with pytest.raises(InputError, match=message):
        getattr(study, command)(**settings)


@pytest.mark.parametrize(
    ("limit", "command", "settings", "message"),
    [
        ("anatomy.LARGEST_GROUP", "morphospace", {}, "A group has 24 subjects"),
        ("traits.step.LARGEST_GROUP", "traits", {"traits": "age"}, "A group has 24 shapes"),
        (
            "morphospace.step.MOST_GROUPS",
            "morphospace",
            {"group": "sex"},
            "gives 2 groups, and at most 1 can be",
        ),
    ],
)
def test_past_a_limit(study, monkeypatch, limit, command, settings, message):
    monkeypatch.setattr(f"featurex.analyses.{limit}", 1)
    with pytest.raises(InputError, match=message):
        getattr(study, command)(**settings)


def test_files_of_features(study, tmp_path, monkeypatch):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        pd.DataFrame({"id": IDS, "width": np.arange(COUNT) / 2}).to_csv(
            tmp_path / folder / "own.csv", index=False
        )
    with pytest.raises(InputError, match="Two files of `features` have the same name"):
        study.traits("age", features=[str(tmp_path / folder / "own.csv") for folder in "ab"])
    TABLE[["id"]].to_csv(tmp_path / "bare.csv", index=False)
    with pytest.raises(InputError, match="no column besides its ids"):
        study.traits("age", features=str(tmp_path / "bare.csv"))
    np.savez(tmp_path / "large.npz", ids=IDS, features=np.ones((COUNT, 9)))
    monkeypatch.setattr("featurex.analyses.traits.own_features._MOST_VALUES", 100)
    with pytest.raises(InputError, match="holds over 100 values"):
        study.traits("age", features=str(tmp_path / "large.npz"))


def test_specimens_of_two_points_have_no_shape(tmp_path):
    study = study_of(tmp_path, np.random.default_rng(0).normal(size=(6, 2, 2)))
    with pytest.raises(InputError, match="under three points"):
        study.morphospace()
    with pytest.raises(InputError, match="no variable 'age', and no table of subjects"):
        study.measure(where="age > 18")
    study.exclude(IDS[:6])
    with pytest.raises(InputError, match=r"can be used. shapes.csv gives the reasons"):
        study.measure(where="id != p00")


def test_specimens_that_differ_only_in_size_and_place(tmp_path):
    study = study_of(tmp_path, Model().mean * np.arange(1, COUNT + 1)[:, None, None] + 5, TABLE)
    with pytest.raises(InputError, match="All the subjects have the same shape"):
        study.morphospace()
    with pytest.raises(InputError, match="features are the same for every subject"):
        study.traits("age")


def test_a_study_without_inputs(tmp_path):
    study = study_of(tmp_path, Model().shapes(np.eye(12)[:3]))
    study.forget(tmp_path / "shapes.npz")
    with pytest.raises(InputError, match="holds no inputs"):
        study.table()
    with pytest.raises(InputError, match="holds no landmarks"):
        study.morphospace()


def test_too_few_complete_specimens_to_estimate_from(tmp_path):
    points = Model().shapes(np.eye(12)[:2])
    points[0, 0] = np.nan
    np.savez(tmp_path / "shapes.npz", points=points)
    with pytest.raises(InputError, match="estimated from complete specimens"):
        Study(tmp_path / "study").import_shapes(tmp_path / "shapes.npz", estimate_missing=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "fingerprint"}, "needs prints"),
        ({"traits": "iq"}, "`traits` needs a table of subjects"),
        ({"where": "age > 18"}, "names 'age', which needs a table"),
        ({"where": "turn < 15 and iq > 90", "subjects": TABLE}, "no column 'iq'"),
    ],
)
def test_run_refuses_before_it_reads_a_photo(sample, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        Study(tmp_path / "study", jobs=1).run(sample, **settings)
    assert not (tmp_path / "study/faces").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["measure", "--colour"], "No such option"), (["survey", "study", "a.json"], "Put --answers before it")],
)
def test_a_command_line_that_is_mistyped(command, arguments, message):
    status, printed = command(*arguments)
    assert status == 2 and message in printed
