from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import verdicts as simulations
from featurex.analyses.targets import Trait
from featurex.analyses.traits.bank import Bank, cross_validate
from featurex.analyses.traits.features import FEATURE_SETS, FeatureSet, feature_sets
from featurex.analyses.traits.tables import Group, trait_study
from featurex.parallel import Workers
from featurex.stats.classifiers import CLASSIFIERS
from featurex.stats.folds import Standardised, assign_folds
from featurex.stats.regressors import REGRESSORS
from featurex.stats.uncut import UNCUT_CLASSIFIERS, UNCUT_REGRESSORS

SIZE = 60


def cohort(seed=0):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(SIZE, 4))
    return hidden @ rng.normal(size=(4, 30)) + rng.normal(size=(SIZE, 30)), hidden[:, 0] + rng.normal(
        0, 0.5, SIZE
    )


def group(rows, traits, dimensions=(5,), covariates=None):
    features = FeatureSet("structural", Standardised(rows), np.arange(len(rows)) % SIZE, dimensions)
    return {
        "all": Group(
            list(map(str, range(SIZE))),
            traits,
            [features],
            np.empty((SIZE, 0)) if covariates is None else covariates,
        )
    }


def test_the_tables_equal_scikit_learn_on_the_same_folds():
    rows, values = cohort()
    study = trait_study(group(rows, [Trait("t", values, 0.4)]), repeats=1, permutations=0, seed=7)
    folds, labels = assign_folds(SIZE, np.random.default_rng([7, 0])), values > 0.4

    def predict(model, target, method="predict"):
        return cross_val_predict(
            make_pipeline(StandardScaler(), PCA(5), model),
            rows,
            target,
            cv=PredefinedSplit(folds),
            method=method,
        )

    votes = predict(KNeighborsClassifier(5), labels, "predict_proba")[:, 1]
    row = study.classification.set_index("classifier").loc["knn"]
    assert row.accuracy == row.paper_mean == pytest.approx(((votes > 0.5) == labels).mean())
    assert row.balanced_accuracy == pytest.approx(balanced_accuracy_score(labels, votes > 0.5))
    assert row.baseline == pytest.approx(1 - labels.mean())
    mixed = [folds == fold for fold in range(10) if 0 < labels[folds == fold].mean() < 1]
    aucs = [roc_auc_score(labels[each], votes[each]) for each in mixed]
    assert row.auc == pytest.approx(
        np.average(aucs, weights=[labels[each].sum() * (~labels[each]).sum() for each in mixed])
    )

    guesses = predict(KNeighborsRegressor(5), values)
    means = np.array([values[folds != fold].mean() for fold in folds])
    row = study.regression.set_index("regressor").loc["knn"]
    expected = [
        root_mean_squared_error(values, guesses),
        root_mean_squared_error(values, means),
        np.corrcoef(values, guesses - means)[0, 1],
    ]
    assert [row.rmse, row.baseline, row.r] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_nothing_is_learned_from_the_test_fold(name):
    """One test subject's predictions stay when the rest of their fold gets other features, labels and covariates."""
    witness, *others = np.flatnonzero(assign_folds(SIZE, np.random.default_rng([0, 0])) == 0)

    def predictions(change):
        def draw(*shape):
            values = np.random.default_rng(shape).normal(size=(SIZE, *shape))
            values[others] += change * np.random.default_rng(0).normal(size=(len(others), *shape))
            return values

        def arrays(array):
            return (
                draw(12, 2) + np.arange(24).reshape(12, 2) ** 2 % 17
                if array == "shape"
                else draw(30 + len(array))
            )

        banks = [
            Bank(CLASSIFIERS, (draw(1) > 0) * 1.0, UNCUT_CLASSIFIERS),
            Bank(REGRESSORS, draw(1), UNCUT_REGRESSORS),
        ]
        (features,) = feature_sets([name], arrays, np.arange(SIZE))
        features = features if features.is_uncut else replace(features, dimensions=(5, 15))
        return np.hstack(
            [each.predictions for each in cross_validate([features], banks, draw(2), 1, 0, Workers())]
        )

    before, after = predictions(0), predictions(3)
    np.testing.assert_allclose(after[..., witness], before[..., witness], atol=1e-6)
    assert not np.allclose(after, before, atol=0.1)


@pytest.mark.parametrize(
    ("subjects", "asked", "expected"), [(60, None, 30), (200, None, 30), (900, None, 7), (900, 30, 30)]
)
def test_repeats_fall_as_a_group_grows_unless_they_are_asked_for(subjects, asked, expected):
    features = FeatureSet("structural", None, np.arange(subjects), (5,))
    assert Group(range(subjects), [], [features], None).repeats(asked) == expected


def test_a_subjects_photos_share_a_fold():
    rows, _ = cohort()
    twice = np.vstack([rows, rows + np.random.default_rng(1).normal(0, 0.01, rows.shape)])
    noise = [Trait(str(n), np.random.default_rng(n + 9).normal(size=SIZE)) for n in range(4)]
    study = trait_study(group(twice, noise, (20,)), repeats=2, permutations=0)
    assert set(study.classification.n) == {SIZE}
    assert study.classification.groupby("classifier").accuracy.mean().max() < 0.62


def test_the_interval_of_a_cautious_models_r_holds_zero_for_noise():
    rng = np.random.default_rng(0)
    noise = [Trait(str(n), rng.normal(size=SIZE), np.inf) for n in range(60)]
    rows = trait_study(group(cohort()[0], noise), repeats=2, permutations=0).regression
    covered = ((rows.ci_low <= 0) & (rows.ci_high >= 0)).groupby(rows.regressor).mean()
    assert covered.min() >= 0.85


def test_a_covariate_takes_its_effect_with_it():
    rows, values = cohort()
    traits = [Trait("t", values + np.random.default_rng(5).normal(0, 0.4, SIZE))]
    plain, adjusted = (
        trait_study(group(rows, traits, covariates=c), 2, 999) for c in (None, values[:, None])
    )
    assert plain.verdicts.p[0] == 0.001
    assert plain.best_regressors.r[0] > 0.6
    assert adjusted.verdicts.p[0] > 0.05
    assert adjusted.best_regressors.r[0] < 0.2


def test_a_missing_value_leaves_a_subject_out_of_that_trait_alone():
    rows, values = cohort()
    whole, gappy = Trait("whole", values), Trait("gappy", np.where(np.arange(SIZE) < 7, np.nan, values))
    alone, both = (trait_study(group(rows, traits), 2, 99) for traits in ([whole], [whole, gappy]))
    assert both.verdicts.n.tolist() == [SIZE, SIZE - 7]
    assert both.verdicts.p[0] == alone.verdicts.p[0]
    np.testing.assert_allclose(both.classification.paper_mean[:5], alone.classification.paper_mean)
    assert both.best_regressors.r[1] == pytest.approx(both.best_regressors.r[0], abs=0.1)


def test_one_real_trait_among_42_reaches_evidence_and_the_rest_say_what_could_have_been_found():
    rows, values = cohort()
    traits = [Trait("real", values)] + [
        Trait(str(n), np.random.default_rng(n + 1).normal(size=SIZE)) for n in range(41)
    ]
    table = trait_study(group(rows, traits), repeats=0).verdicts
    assert table.evidence.tolist() == [True] + [False] * 41
    assert (
        f"true correlation with the face is about {table.smallest_effect[1]:.2f} or more" in table.verdict[1]
    )


def test_no_power_is_claimed_for_permutations_that_cannot_give_evidence():
    rows, values = cohort()
    too_few, enough = (
        trait_study(group(rows, [Trait("real", values)]), repeats=0, permutations=count).verdicts.iloc[0]
        for count in (19, 20)
    )
    assert not too_few.evidence and "too weak" in too_few.verdict
    assert enough.evidence and enough.smallest_effect < 1


@pytest.fixture(scope="module")
def faces(sample_study):
    return simulations.stored_arrays(sorted((sample_study().path / "arrays/photos").glob("*.npz"))[:94])


def test_false_positives_stay_near_five_percent(faces):
    rng = np.random.default_rng(0)
    twice = {
        name: np.concatenate([rows, rows + rng.normal(0, 0.2, rows.shape) * rows.std(axis=0)])
        for name, rows in faces.items()
    }
    *nulls, confounded = simulations.false_positives(faces, twice, 50).values()
    assert np.mean(nulls) <= 0.075
    assert max(nulls) <= 0.14
    assert confounded > 0.4


def test_power(faces):
    assert min(simulations.power(faces, 25).values()) >= 0.72


def test_the_smallest_effect_is_found_about_80_percent_of_the_time(faces):
    rng, components = np.random.default_rng(0), simulations.shape_components(faces["shape"])
    null = simulations.group_of(faces, [Trait("null", rng.normal(size=94))])
    effect = trait_study({"all": null}, repeats=0).verdicts.smallest_effect[0]
    traits = [Trait(str(n), simulations.planted(components, effect, rng)) for n in range(100)]
    assert 0.68 <= simulations.share_found(simulations.group_of(faces, traits), 499) <= 0.92


def test_intervals_cover_the_accuracy_on_fresh_faces(faces):
    found = simulations.coverage(faces["landmarks"], 12, Workers(), repeats=1)
    assert found["covered"] >= 10 / 12
    assert found["median width"] <= 0.3
