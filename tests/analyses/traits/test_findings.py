import numpy as np
import pandas as pd
import pytest

from featurex.analyses.targets import FACTORS
from featurex.analyses.traits.figures import feature_comparison
from featurex.stats.linear import fisher_interval


@pytest.fixture
def weights(model):
    return model.weights(40)


def test_a_numeric_trait_has_its_r_and_has_no_accuracy_unless_it_is_cut(model, weights, imported, undrawn):
    values = weights[:, 0] + 0.3 * model.rng.normal(size=40)
    study = imported(model.shapes(weights), score=values, cut=values, kind=np.where(values > 0, "a", "b"))
    result = study.traits("score,cut:0,kind", repeats=1, permutations=99)
    row, (numeric, cut, classes) = result.best_regressors.iloc[0], result.findings
    assert f"score (out-of-sample r = {row.r:.2f}, 95% interval {row.ci_low:.2f} to " in numeric
    assert "classifier" not in numeric and "r = " in cut and "baseline" in cut and "r = " not in classes
    low, high = fisher_interval(row.r, 40)
    assert 0.4 < row.ci_low <= low + 1e-9 and high - 1e-9 <= row.ci_high < 1


@pytest.fixture
def stens(model, weights, imported):
    table = pd.DataFrame(model.rng.integers(5, 7, (40, 16)), columns=list(FACTORS))
    table["E"] = np.clip(np.rint(5.5 + 2.5 * weights[:, 0]), 1, 10)
    return imported(model.shapes(weights), **table)


@pytest.mark.slow
def test_a_second_order_factor_names_its_stens(stens, undrawn):
    findings = " ".join(stens.traits("16pf", repeats=1, permutations=999).findings)
    assert "cowardice_resolution was computed from E, M, Q1, Q2, A, G" in findings
    assert "(in 80% of studies) only if" in findings


def test_a_signature_has_no_r_beside_zero_components(stens, undrawn):
    result = stens.signature("16pf", permutations=299, max_components=2)
    assert "cowardice_resolution was computed from E" in " ".join(result.findings)
    table = pd.DataFrame((block := result.section["blocks"][0])["rows"], columns=block["header"])
    none = table["PLS components"] == "0"
    assert none.any() and ((table.r == "–") == none).all()


def test_a_trait_that_is_not_classified_keeps_its_place_in_the_feature_sets():
    scores = {"r": 0.1, "accuracy": 0.6, "ci_low": 0.0, "ci_high": 0.9, "baseline": 0.5}
    rows = pd.DataFrame({"trait": ["warmth", "reasoning"], "features": "shape", **scores})
    labels = feature_comparison(rows, rows[1:], "").axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["warmth", "reasoning"]
