"""Flaws of a table, from its file to an analysis."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from featurex import InputError
from featurex.analyses.dimorphism.columns import read_heights
from featurex.formats.tables import read_table

pytestmark = pytest.mark.usefixtures("undrawn")
IDS = [f"person{number:03}" for number in range(40)]


def signature(study, trait, **options):
    return study.signature(trait, permutations=19, **options)


def test_codes_are_refused_until_they_are_declared_and_then_kept(model, imported, command):
    weights = model.weights(40)
    score, age = weights[:, 0].copy(), model.rng.integers(18, 60, 40)
    clean = np.where(np.isin(range(40), [3, 5, 7]), np.nan, score)
    score[[3, 5]], age[7] = -99, 999
    study = imported(model.shapes(weights), score=score, age=age, clean=clean)
    status, printed = command("signature", study.path, "--traits", "score")
    assert status == 2 and "row 5 holds '-99.0', row 7" in printed and "--missing -99" in printed
    with pytest.raises(InputError, match=r"'age'.*row 9 holds '999'.*`missing` -99,999"):
        signature(study, "score", covariates="age", missing=-99)
    assert command("update", study.path, "--missing", "-99,999")[0] == 0
    assert study.table().score.isna().sum() == 2
    found, expected = (signature(study, name, covariates="age").summary for name in ("score", "clean"))
    assert found.n.tolist() == [37] and found.r.tolist() == pytest.approx(expected.r.tolist())


def test_a_newly_declared_code_outdates_a_result(model, imported):
    study = imported(model.shapes(model.weights(40)), iq=range(80, 120))
    assert signature(study, "iq").summary.n.tolist() == [40]
    study.update(missing="99")
    assert pd.read_csv(study.path / "signature/summary.csv").n.tolist() == [39]


@pytest.mark.parametrize("count", [4, 10, 14])
def test_coded_categories_are_removed_as_their_names_are(model, imported, count):
    weights, codes = model.weights(40), np.arange(40) % count
    weights[:, 0] += (effect := 3 * (codes % 3 == 0))
    names = np.array(list("abcdefghijklmn"))[codes]
    study = imported(
        model.shapes(weights), score=effect + model.rng.normal(size=40), kind=codes + 1, name=names
    )
    named = signature(study, "score", covariates="name").summary
    pd.testing.assert_frame_equal(signature(study, "score", covariates="kind").summary, named)
    assert "kind&#39; is treated as categorical" in (study.path / "report.html").read_text(encoding="utf-8")


def test_a_pilots_coded_sites_are_no_line(model, imported):
    sites = np.arange(18) % 5 + 1
    first, second = 5 * (sites % 2) + model.rng.normal(size=(2, 18))
    study = imported(
        model.shapes(model.weights(18)),
        a=first,
        b=second,
        kind=sites,
        site=np.arange(18) % 12,
        rank=range(18),
    )
    assert study.correlate("a", "b", covariates="rank").correlations.p[0] < 0.001
    given = study.correlate("a", "b", covariates="kind").correlations
    within = pd.DataFrame({"a": first, "b": second}).groupby(sites).transform(lambda each: each - each.mean())
    assert given.r[0] == pytest.approx(within.a.corr(within.b))
    with pytest.raises(InputError, match="'site' has 12 categories for 18 subjects"):
        study.correlate("a", "b", covariates="site")


def test_ages_are_a_line_and_stens_stay_numbers_as_features(model, imported):
    stens = np.arange(40) % 10 + 1
    study = imported(
        model.shapes(model.weights(40)), sten=stens, age=stens + 17, score=model.rng.normal(size=40)
    )
    signature(study, "score", covariates="age")
    assert "treated as categorical" not in (study.path / "report.html").read_text(encoding="utf-8")
    result = study.traits("score", features="sten", repeats=1, permutations=0)
    assert set(result.regression.dimensions) == {1}


def test_spellings_of_a_sex_are_one_level_everywhere(model, imported):
    weights = model.weights(40)
    study = imported(model.shapes(weights), sex=["F", "female", "M", "male"] * 10, score=weights[:, 0])
    assert signature(study, "score", group="sex").summary.group.tolist() == ["F", "M"]
    assert signature(study, "sex").summary.n.tolist() == [40]


def test_labels_name_groups_and_codes_stay_numbers(model, imported, tmp_path):
    study = imported(model.shapes(model.weights(40)))
    table = pd.DataFrame({"id": IDS, "sex": [1, 2] * 20, "mood": np.arange(40) % 3})
    labels = {"sex": {1: "male", 2: "female"}, "mood": {0: "low", 1: "fair", 2: "high"}}
    pyreadstat.write_sav(table, tmp_path / "people.sav", variable_value_labels=labels)
    study.update(subjects=tmp_path / "people.sav")
    summary = signature(study, "mood", group="sex").summary
    assert summary.group.tolist() == ["female", "male"] and summary.r2.notna().all()


def test_an_encoding_is_kept_and_applies_to_a_table_that_was_read_without_it(model, imported, tmp_path):
    study, path = imported(model.shapes(model.weights(40))), tmp_path / "people.csv"
    table = pd.DataFrame({"id": IDS, "性别": ["男", "女"] * 20, "a": range(40)})
    table.to_csv(path, index=False, encoding="gbk")
    study.update(subjects=path)
    study.update(encoding="gbk")
    table.assign(b=range(40)).to_csv(path, index=False, encoding="gbk")
    assert set(signature(study, "b", group="性别").summary.group) == {"男", "女"}


def test_ids_that_look_missing_join_and_survive_an_export(model, imported, tmp_path):
    ids = ["NA", "Nan", "-", "99", *IDS[4:]]
    study = imported(model.shapes(model.weights(40)), ids, score=range(40))
    assert signature(study, "score", missing="99").summary.n.tolist() == [40]
    study.export(tmp_path / "points.csv", "csv")
    again = type(study)(tmp_path / "again", jobs=1, progress=False)
    again.import_shapes(tmp_path / "points.csv")
    assert set(again.landmarks().ids) == set(ids)


@pytest.mark.parametrize(("heights", "code"), [(np.linspace(-2, 2, 20), -99), (range(145, 190), 99)])
def test_a_code_is_no_height(heights, code):
    table = read_table(pd.DataFrame({"id": "a", "height": [code, *heights]}))
    usable = read_heights(table, "height", np.arange(len(table.rows)) % 2).usable
    np.testing.assert_allclose(usable, [np.nan, *heights])


def test_a_transform_finds_a_sex_under_its_other_spelling(model, imported):
    study = imported(model.shapes(model.weights(12)), sex=["female", "M", "M", "male"] * 3)
    result = study.average(group="sex", between="female,male", amounts=1)
    assert sorted(result.averages.n) == [3, 9] and 1 in result.transforms.amount.tolist()
