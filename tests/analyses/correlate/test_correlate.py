import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featurex import InputError


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    age, size = rng.normal(size=(2, 60))
    return {
        "age": age,
        "size": size,
        "wrinkles": age + 0.5 * rng.normal(size=60),
        "rated": age + size + 0.5 * rng.normal(size=60),
        "noise": np.where(np.arange(60) < 3, np.nan, rng.normal(size=60)),
        "sex": ["f", "m"] * 30,
        "site": list("abc") * 20,
    }


@pytest.fixture
def study(model, imported, columns):
    return imported(model.shapes(model.weights(60)) * (10 + columns["size"])[:, None, None], **columns)


def test_the_command_writes_scipys_numbers_and_a_report_without_ids(study, columns, command):
    flags = ["--traits", "rated", "--with", "centroid_size,noise", "--group", "sex", "--jobs", 1]
    status, printed = command("correlate", study.path, *flags)
    assert status == 0 and "f: rated rises with centroid_size (r = 0." in printed
    assert "f: No evidence that rated correlates with noise" in printed
    table = pd.read_csv(study.path / "correlate/correlations.csv")
    assert list(table)[:9] == ["group", "trait", "variable", "n", "r", "ci_low", "ci_high", "p", "q"]
    own = pd.DataFrame(columns).query("sex == 'f'").dropna()
    test = stats.pearsonr(own.rated, own.noise)
    assert table.iloc[1, 3:8].tolist() == pytest.approx(
        [28, test.statistic, *test.confidence_interval(), test.pvalue]
    )
    assert table.q.tolist() == pytest.approx(stats.false_discovery_control(table.p))
    assert len(list((study.path / "correlate/figures").glob("*.png"))) == 4
    assert "person0" not in (study.path / "report.html").read_text(encoding="utf-8")


def test_a_confounder_goes_as_a_covariate_or_as_a_predictor(study, undrawn):
    plain = study.correlate("rated", ["wrinkles", "age", "size"])
    assert plain.correlations.q.max() < 0.001
    assert (plain.regression.q < 0.05).tolist() == [False, True, True] and plain.models.r2[0] > 0.8
    given = study.correlate("rated", "wrinkles,size", covariates="age,site")
    assert (given.correlations.q < 0.05).tolist() == [False, True] and "partial r" in given.findings[0]


def test_a_matrix_tests_each_pair_once(study, undrawn):
    result = study.correlate("rated,age,sex", "rated,age,sex")
    assert (result.correlations.trait + " " + result.correlations.variable).tolist() == [
        "rated age",
        "rated sex",
        "age sex",
    ]
    assert "sex counts as 1 for m and 0 for f." in result.section["notes"]


def test_groups_that_are_too_small_are_counted_and_not_named(model, imported, columns, undrawn):
    study = imported(model.shapes(model.weights(60)), **columns | {"site": ["lone"] + ["big"] * 59})
    result = study.correlate("rated", "age,size", group="site")
    assert result.correlations.r.isna().tolist() == [False, False, True, True]
    assert "2 pairs could not be tested" in result.findings[-1] and "lone" not in str(result.section)


def test_findings_doubt_an_outlier_and_what_holds_by_construction(model, imported, columns, undrawn):
    columns["age"][0] = columns["size"][0] = 30
    study = imported(model.shapes(model.weights(60)), **columns)
    assert "a few extreme subjects" in study.correlate("age", "size").findings[0]
    assert "by construction" in study.correlate("asymmetry", "fluctuating_asymmetry").findings[0]


def test_skewed_null_variables_keep_the_level(model, imported, undrawn):
    rng = np.random.default_rng(0)
    columns = {f"v{number}": rng.lognormal(size=25) for number in range(50)}
    names = list(columns)
    table = (
        imported(model.shapes(model.weights(25)), **columns).correlate(names[:25], names[25:]).correlations
    )
    assert len(table) == 625 and 0.025 < (table.p <= 0.05).mean() <= 0.075
    plain = [stats.pearsonr(columns[row.trait], columns[row.variable]).pvalue for row in table.itertuples()]
    assert stats.false_discovery_control(plain).min() < 0.05 < table.q.min()
    least = table.iloc[np.argmin(plain)]
    shuffled = stats.permutation_test(
        [columns[least.trait]],
        lambda values, axis: abs(stats.pearsonr(values, columns[least.variable], axis=axis).statistic),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=50_000,
        random_state=0,
    )
    assert least.p == pytest.approx(shuffled.pvalue, rel=0.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"with_": "fwrh"}, "no column 'fwrh'.*`with_`"),
        ({"with_": "site"}, "site cannot be in `with_`. The column needs numbers or two categories"),
        ({"with_": "skin_l"}, "skin_l"),
        ({"with_": "rated"}, "with itself"),
        ({"with_": "age", "covariates": "age"}, "both a trait and a covariate"),
        ({"with_": "age", "group": "id"}, "needs 10 unrelated"),
    ],
)
def test_mistakes_are_named(study, settings, message):
    with pytest.raises(InputError, match=message):
        study.correlate("rated", **settings)


def test_everybody_twice_is_no_more_evidence(study, model, imported, columns, undrawn):
    settings = {"traits": "rated", "with_": "wrinkles,noise", "covariates": "age"}
    once = study.correlate(**settings).tables
    shutil.rmtree(study.path)
    doubled = {name: np.tile(values, 2) for name, values in (columns | {"person": np.arange(60)}).items()}
    twice = imported(model.shapes(model.weights(120)), **doubled).correlate(**settings, family="person")
    for name in ("correlations", "regression", "models"):
        pd.testing.assert_frame_equal(once[name].drop(columns="n"), twice.tables[name].drop(columns="n"))
    assert "count as 60 independent" in twice.findings[-1]
