"""The less common paths of the analyses, on small studies of imported points with a planted truth."""

import numpy as np
import pandas as pd
import pytest

from featurex import Study
from featurex.analyses.circumstances import Circumstances
from featurex.analyses.context import Context
from featurex.analyses.dimorphism.groups import angle_table
from featurex.analyses.dimorphism.scoring import Cohort
from featurex.analyses.result import Results
from featurex.analyses.runs import track_results
from featurex.analyses.targets import read_traits
from featurex.analyses.traits.own_features import _from_file
from featurex.formats.tables import read_table
from featurex.parallel import Workers
from featurex.workspace.opening import Workspace
from tests.shapes import Model

pytestmark = pytest.mark.usefixtures("undrawn")


def report(study):
    return (study.path / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def two_kinds(sample, tmp_path_factory):
    """Six people's imported points. The first two also have a photo."""
    folder, model = tmp_path_factory.mktemp("kinds"), Model()
    ids = ["f01", "m01", "a", "b", "c", "d"]
    table = {
        "id": ids,
        "wish": [1.5, 2.5, 3.5, 4.5, None, 6.5],
        "got": [1.5, 2, 3.5, 4, 5, 7],
        "born": ["York", "Hull", "Bath", "Ely", "Ely", None],
        "lives": ["york", "Bath", "Hull", "Ely", "Ely", "Hull"],
    }
    np.savez(folder / "shapes.npz", points=model.shapes(model.weights(6)) * np.c_[1:7][:, None], ids=ids)
    study = Study(folder / "study", jobs=1, progress=False)
    study.import_shapes(folder / "shapes.npz", subjects=pd.DataFrame(table))
    study.extract([sample / "f01.jpg", sample / "m01.jpg"], descriptors="none")
    return study


@pytest.mark.parametrize(
    ("where", "chosen"),
    [("wish == got", ["a", "f01"]), ("born == lives", ["b", "c", "f01"]), ("born != lives", ["a", "m01"])],
)
def test_a_condition_compares_two_columns(two_kinds, where, chosen):
    assert sorted(two_kinds.measure(source="shapes", where=where).measures.id) == chosen


def test_a_condition_on_a_measure(two_kinds):
    sizes = two_kinds.measure(source="shapes").measures.set_index("id").centroid_size
    chosen = two_kinds.measure(source="shapes", where=f"centroid_size > {sizes.median()}", name="large")
    assert sorted(chosen.measures.id) == ["b", "c", "d"]


def test_a_notebook_shows_a_result_and_its_tables(two_kinds):
    measured, imported = (
        two_kinds.measure(source="shapes"),
        two_kinds.import_shapes(two_kinds.path.parent / "shapes.npz"),
    )
    page = Results(measure=measured, shapes=imported)._repr_html_()
    assert "<h3>measure</h3>" in page and "centroid" in page and "<td>f01</td>" in page
    assert repr(two_kinds) == f"Study({str(two_kinds.path)!r})"
    with pytest.raises(AttributeError, match=r"no table 'verdicts'; there are: .*measures"):
        _ = measured.verdicts


def test_one_column_may_be_cut_in_two_places():
    traits = read_traits(read_table(pd.DataFrame({"iq": np.arange(80.5, 120)})), ["iq:90", "iq:110", "iq"])
    assert [(trait.name, trait.cut) for trait in traits] == [("iq", 90), ("iq:110", 110), ("iq:median", None)]


def test_a_model_takes_codes_as_categories(imported, model):
    study = imported(model.shapes(model.weights(15)), site=[1, 2, 3] * 5)
    anova = study.morphospace(model="site", permutations=99).anova
    assert anova.df.iloc[0] == 2 and "I(site)" in report(study)


def test_the_report_shows_no_shapes_of_three_subjects(imported, model):
    study = imported(model.shapes(model.weights(12)), sex=["female", "male"] * 6)
    found = study.morphospace(where="id in (person000, person001, person002)", permutations=99)
    assert len(found.scores) == 3 and "only in morphospace/morphs" in report(study)


def test_rows_of_own_features_that_are_unused_are_named(imported, model, tmp_path, caplog):
    rng = np.random.default_rng(0)
    study = imported(model.shapes(model.weights(24)), age=(age := rng.normal(40, 9, 24)))
    study.exclude("person000")
    own = pd.DataFrame({"id": [f"person{number:03}" for number in range(24)], "wrinkles": age / 2})
    own.loc[1, "wrinkles"] = np.nan
    own.to_csv(tmp_path / "own.csv", index=False)

    context = Context(track_results(Workspace(study.path, Workers()).read()), Workers(), None)
    found = _from_file(context, tmp_path / "own.csv", own.id[1:].tolist())
    np.testing.assert_allclose(found.values.ravel(), age[2:] / 2)
    assert "2 rows with a missing value or no usable input: person000, person001" in caplog.text


@pytest.mark.parametrize("is_real", [False, True])
def test_an_angle_between_groups_is_checked_against_the_pose(is_real):
    """In the second group the men tilt their heads, which alone turns that group's sex vector."""
    rng, male, second = np.random.default_rng(0), np.arange(240) % 2, np.arange(240) >= 120
    tilt = 1.5 * male * second + rng.normal(0, 1, 240)
    scores = rng.normal(0, 0.5, (240, 4)) + np.outer(male, [2, 0, 0, 0]) + np.outer(tilt, [0, 1.5, 0, 0])
    scores += is_real * np.outer(male * second, [0, 0, 2, 0])
    groups = {"first": np.flatnonzero(~second), "second": np.flatnonzero(second)}
    circumstances = Circumstances(measurements={"pose": tilt[:, None]})
    (row,) = angle_table(scores, Cohort(scores, male == 1), groups, rng, circumstances).itertuples()
    assert row.p < 0.01 and row.circumstances == "pose" and row.evidence == is_real
