import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from featurex.stats.correlation import partial_correlation, permutation_fdr, rv_matrix
from featurex.stats.discriminant import canonical_axis, mean_difference, regression_axis
from featurex.stats.horn import parallel_analysis
from featurex.stats.roc import auc, compare_aucs, roc_curve


def close(actual, expected, tolerance=1e-10):
    assert_allclose(actual, expected, atol=tolerance, rtol=0)


def test_axes_match_morpho(case):
    reference = case("cva_bone")
    expected, sign = reference.json(), reference.json()["sign_towards_second_level"]
    (rows, second), (test, truth) = (
        (table.filter(like="pc").to_numpy(), (table.group == "eu").to_numpy())
        for table in map(reference.table, ("train", "test"))
    )
    cva, regression = canonical_axis(rows, second), regression_axis(rows, second)
    close(cva.vector, sign * np.array(expected["canonical_vector"]), 1e-8)
    close(mean_difference(rows, second), expected["regression_vector"], 1e-8)
    for values, name in ((rows, "train_expected"), (test, "test_expected")):
        close(cva.scores(values) * cva.spread, sign * reference.table(name).cva_score, 1e-8)
        close(values @ regression.vector, reference.table(name).regression_score, 1e-8)
    assert list(cva.scores(test) > 0) == list(reference.table("test_expected")["class"] == "eu")
    for axis, name in ((cva, "cva"), (regression, "regression")):
        area = auc(axis.scores(test), truth)
        close(np.insert(area.interval, 1, area.auc), expected[f"test_auc_low_est_high_{name}"], 1e-8)

    odds = []
    for row in range(len(rows)):
        others = np.delete(rows, row, axis=0), np.delete(second, row)
        axis = canonical_axis(*others)
        odds.append(axis.scores(rows[row]) * axis.spread * (mean_difference(*others) @ axis.vector))
    left_out = reference.table("train_expected")
    close(1 / (1 + np.exp(-np.array(odds))), left_out.posterior_second_loo, 1e-8)
    assert list(np.array(odds) > 0) == list(left_out.class_loo == "eu")


@pytest.mark.parametrize("fit", [canonical_axis, regression_axis])
def test_zero_is_midway_between_groups_of_unequal_size(fit):
    positive = np.arange(100) < 15
    rows = np.random.default_rng(0).normal(size=(100, 3)) + positive[:, None]
    scores = fit(rows, positive).scores(rows)
    assert scores[positive].mean() == pytest.approx(-scores[~positive].mean())
    assert scores[positive].mean() > 0.4


def test_the_interval_of_a_small_sample_that_is_all_in_order_holds_the_true_auc():
    rng, positive = np.random.default_rng(0), np.arange(20) < 10
    # Means that lie 2.326 SD apart have an AUC of 0.95.
    areas = [auc(rng.normal(2.326 * positive), positive, cross_validated=True) for _ in range(300)]
    assert np.mean([area.auc == 1 for area in areas]) > 0.1
    assert np.mean([area.interval[0] <= 0.95 <= area.interval[1] for area in areas]) >= 0.95
    assert auc(-1.0 * positive, positive).interval == pytest.approx(
        (0, 0.3085), abs=1e-4
    )  # R's binom.test(0, 10)


def test_auc_matches_proc(case):
    reference = case("auc_asah")
    table, expected = reference.table("data"), reference.json()
    poor = (table.outcome == "Poor").to_numpy()
    for name in ("s100b", "ndka", "wfns"):
        area = auc(table[name].to_numpy(), poor)
        close([area.auc, area.variance], [expected[name]["auc"], expected[name]["variance"]])
        close(area.interval, expected[name]["ci95"])
    paired = expected["paired_s100b_vs_ndka"]
    close(compare_aucs(table.s100b.to_numpy(), table.ndka.to_numpy(), poor), [paired["z"], paired["p"]])
    false, true = roc_curve(table.s100b.to_numpy(), poor)
    close(np.column_stack([true, 1 - false])[::-1], reference.array("roc_s100b"))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("plain", []),
        ("given_age", ["age"]),
        ("given_age_gender", ["age", "gender"]),
        ("given_age_spearman", ["age"]),
    ],
)
def test_partial_correlation_matches_ppcor(case, name, given):
    table, expected = case("pcor_bfi").table("data"), case("pcor_bfi").json()[name]
    r, p = partial_correlation(
        table.agree.to_numpy(), table.extraversion.to_numpy(), table[given].to_numpy(), "spearman" in name
    )
    close(r, expected["estimate"])
    assert p == pytest.approx(expected["p.value"], rel=1e-6, abs=0)


def test_partial_correlations_of_all_pairs_match_ppcor(case):
    values, expected = case("pcor_bfi").array("data"), case("pcor_bfi").json()["all_pairs"]
    for a, b in zip(*np.triu_indices(values.shape[1], 1), strict=True):
        r, p = partial_correlation(values[:, a], values[:, b], np.delete(values, [a, b], axis=1))
        close(r, expected["estimate"][a][b])
        assert p == pytest.approx(expected["p.value"][a][b], rel=1e-6, abs=0)


def test_permutation_fdr_counts_across_tables():
    first = np.array([[0.001, 0.5], [0.3, 0.9], [0.015, 0.7], [0.6, 0.8]])
    second = np.array([[0.02, np.nan], [0.4, np.nan], [0.95, np.nan], [0.85, np.nan]])
    q = permutation_fdr([first, second])
    close(np.concatenate(q), [1 / 4, 6 / 4 / 3, 3 / 4 / 2, np.nan])


def test_permutation_fdr_is_benjamini_and_hochbergs_under_a_uniform_null():
    observed = np.array([0.031, 0.01, 0.6, 0.03, 0.032])
    null = np.linspace(0, 1, 50_000).reshape(-1, 5)
    (q,) = permutation_fdr([np.vstack([observed, null])])
    close(q, false_discovery_control(observed), 0.001)


def test_rv_matches_factominer(case):
    reference = case("rv_bone")
    shapes = reference.shapes("shapes")
    close(rv_matrix(shapes, shapes), reference.array("rv_landmark_pairs"))
    close(
        rv_matrix(shapes[:, :4].reshape(80, 1, -1), shapes[:, 4:].reshape(80, 1, -1)).item(),
        reference.json()["rv"],
    )


def test_parallel_analysis_matches_r(case):
    expected = case("parallel_pupfish").json("derived_expected")
    found = parallel_analysis(case("parallel_pupfish").array("shapes"), 200, np.random.default_rng(0))
    assert_allclose(found.variances[:20], expected["eigenvalues"], rtol=1e-10)
    assert_allclose(found.null.mean(axis=0)[:20], expected["null_mean"], rtol=0.02)
    assert found.retained() == expected["retained"]


def test_parallel_analysis_of_standardised_columns_matches_paran(case):
    values, expected = case("parallel_bfi").array("data"), case("parallel_bfi").json()
    found = parallel_analysis(values / values.std(axis=0, ddof=1), 1000, np.random.default_rng(0))
    close(found.variances, expected["eigenvalues"])
    close(found.null.mean(axis=0), expected["null_mean"], 0.02)
    close(np.quantile(found.null, 0.95, axis=0), expected["null_95"], 0.02)
    assert (found.retained(0.5), found.retained(0.05)) == (expected["retained_mean"], expected["retained_95"])
