import numpy as np
import pandas as pd
import pytest

from featurex import InputError
from featurex.shape import gpa
from featurex.shape.averageness import averageness
from featurex.shape.size import has_lost_size


def test_averageness_is_the_distance_from_the_mean_of_the_other_subjects(model, monkeypatch):
    monkeypatch.setattr("featurex.shape.procrustes._BATCH_NUMBERS", 200)
    owners = np.array([3, 0, 1, 1, 2, 4, 0, 5, 6, 0])
    fit, sex = gpa(model.shapes(model.weights(10))), np.array([0, 0, 0, 1, 1, 1, 1])
    means = np.array([fit.aligned[owners == subject].mean(axis=0) for subject in range(7)])
    expected = []
    for shape, subject in zip(fit.aligned, owners, strict=True):
        others = means[(sex == sex[subject]) & (np.arange(7) != subject)]
        expected.append(
            -np.linalg.norm(shape - others.mean(axis=0)) * (len(others) / (len(others) + 1)) ** 0.5
        )
    assert averageness(fit, owners, sex[:, None]) == pytest.approx(expected)


def test_a_small_group_is_as_average_as_a_large_one(model):
    small = np.arange(35) < 5
    found = [
        averageness(gpa(model.shapes(model.weights(35))), np.arange(35), small[:, None]) for _ in range(100)
    ]
    assert np.mean(found, axis=0)[small].mean() == pytest.approx(
        np.mean(found, axis=0)[~small].mean(), rel=0.03
    )


@pytest.mark.parametrize("women", [30, 10])
def test_the_commoner_sex_is_not_more_average(model, imported, undrawn, women):
    male, weights = np.arange(40) >= women, model.weights(40)
    weights[:, 0] += 8 * male
    study = imported(model.shapes(weights), sex=np.where(male, "m", "f"), liked=model.rng.normal(size=40))
    assert abs(np.corrcoef(study.table().averageness, male)[0, 1]) > 0.7
    within = study.measure(group="sex").subjects
    assert abs(r := np.corrcoef(within.averageness, male)[0, 1]) < 0.3
    assert study.correlate("sex", "averageness").correlations.r[0] == pytest.approx(r, abs=0.01)

    table = pd.DataFrame({"liked": study.table().liked.astype(float), "averageness": within.averageness})
    expected = [table[male == side].corr().iloc[0, 1] for side in (False, True)]
    assert study.correlate("liked", "averageness", group="sex").correlations.r.tolist() == pytest.approx(
        expected
    )
    partial = (table - table.groupby(male).transform("mean")).corr().iloc[0, 1]
    found = study.correlate("liked", "averageness", covariates="sex").correlations.r[0]
    assert found == pytest.approx(partial, abs=0.01)


def test_aligned_coordinates_have_no_size(model, imported, undrawn):
    aligned = gpa(model.shapes(1.8 * model.weights(30))).aligned.round(5)
    study = imported(aligned, liked=model.rng.normal(size=30))
    assert 1.002 < np.linalg.norm(aligned, axis=(1, 2)).max() < 1.02
    for ask in (
        lambda: study.morphospace(model="log(centroid_size)"),
        lambda: study.correlate("liked", "centroid_size"),
        lambda: study.signature("liked", covariates="centroid_size"),
        lambda: study.measure(where="centroid_size > 1"),
    ):
        with pytest.raises(InputError, match="no centroid size, because they were already aligned"):
            ask()
    assert "centroid_size" not in study.measure().measures and "centroid_size" not in study.table()
    assert study.morphospace(permutations=9).scores.centroid_size.isna().all()


def test_published_sizes_in_the_table_stand_in_for_lost_ones(model, imported, undrawn):
    weights = model.weights(30)
    study = imported(gpa(model.shapes(weights)).aligned, centroid_size=100 + 4 * weights[:, 0])
    assert study.morphospace(model="log(centroid_size)", permutations=99).anova.p[0] == 0.01


def test_only_a_fit_that_scales_loses_size(model):
    raw, rows = model.shapes(model.weights(30)) * model.rng.normal(1, 0.03, (30, 1, 1)), np.arange(30)
    fit = gpa(raw)
    sizes = fit.sizes[:, None, None]
    for shapes in (fit.aligned, gpa(raw, full=True).aligned, (300 * fit.aligned + 500).round(1), raw / sizes):
        assert has_lost_size(shapes, rows)
    for shapes in (raw, fit.aligned * sizes, raw / sizes.mean()):
        assert not has_lost_size(shapes, rows)


def test_geomorphs_slid_coordinates_have_no_size(case):
    reference = case("sliding_hummingbirds")
    rows = np.arange(len(reference.landmarks))
    assert not has_lost_size(reference.landmarks, rows)
    assert has_lost_size(reference.shapes("bending_energy_default"), rows)
