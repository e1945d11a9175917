import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from featurex.analyses.dimorphism.scoring import METHODS, REMOVED, Cohort, ScoringOptions, score


def mean_aucs(variable, difference):
    """Simulate small studies in which men are 2 SD larger and size changes no face. Score 400 new subjects."""
    rng, male, aucs = np.random.default_rng(0), np.arange(460) % 2 == 1, []
    for _ in range(100):
        rows, size = rng.normal(size=(460, 10)), rng.normal(165 + 13 * male, 6.5)
        rows[:, 0] += difference * male
        given = {"height": size} if variable == "height" else {"covariates": {"size": size[:, None]}}
        scores, _ = score(
            Cohort(rows, male, **given), ScoringOptions(10), (np.arange(60), np.arange(60, 460))
        )
        version = REMOVED if variable == "height" else "included"
        aucs.append([roc_auc_score(male[60:], scores[method, version]) for method in METHODS])
    return np.mean(aucs, axis=0)


@pytest.mark.parametrize("variable", ["height", "covariate"])
def test_removing_a_variable_does_not_tell_sexes_apart_whose_faces_are_alike(variable):
    assert mean_aucs(variable, 0) == pytest.approx(0.5, abs=0.04)


def test_a_true_difference_survives_the_removal_and_is_not_enlarged():
    best = 0.921  # the normal distribution's share below 2 / √2
    assert all(0.82 < auc < best for auc in mean_aucs("height", 2))
