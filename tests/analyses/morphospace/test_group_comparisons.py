import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from featurex.analyses.morphospace.figures import scatter
from featurex.analyses.morphospace.groups import GroupedShapes, pair_tests
from featurex.shape import gpa
from featurex.shape.comparison import ReplicateError
from featurex.stats.canonical import CanonicalVariates, cross_validate
from featurex.stats.folds import subject_means

HALVES = {"a": np.arange(20), "b": np.arange(20, 40)}
NO_COLUMNS = np.empty((40, 0))


def positives(draw, trials=150):
    """The shares of p ≤ 0.05 for the means and for the disparities."""
    rng = np.random.default_rng(0)
    return np.mean(
        [np.array(pair_tests(draw(rng), "a", "b", 59, rng)[:2]) <= 0.05 for _ in range(trials)], axis=0
    )


def least_squares(rows, *columns):
    return np.linalg.lstsq(np.column_stack(columns).astype(float), rows)[0]


@pytest.mark.parametrize("allowed_for", [True, False])
def test_unequal_replicates_give_false_disparities_only_if_their_error_is_ignored(allowed_for):
    owners = np.repeat(np.arange(40), [4] * 20 + [1] * 20)

    def draw(rng):
        inputs = rng.normal(size=(40, 10))[owners] + rng.normal(size=(100, 10))
        error = ReplicateError.of(inputs, owners, 40) if allowed_for else ReplicateError.unknown(40)
        return GroupedShapes(subject_means(inputs, owners), HALVES, NO_COLUMNS, error, None)

    assert 0.01 < positives(draw)[1] < 0.1 if allowed_for else positives(draw)[1] > 0.7


def test_one_population_has_one_disparity_whatever_its_replicates(model, imported, undrawn):
    faces, owners = model.shapes(model.weights(40)), np.repeat(np.arange(80), [4] * 40 + [1] * 40)
    shapes = faces[owners % 40] + model.rng.normal(0, 1.5, (200, 24, 3))
    study = imported(shapes, [f"p{owner:02}_{number}" for number, owner in enumerate(owners)])
    table = pd.DataFrame({"id": [f"p{owner:02}" for owner in range(80)], "site": np.repeat(["a", "b"], 40)})
    result = study.morphospace(subjects=table, id_pattern="(.+)_", group="site", permutations=99)
    found, truth = result.disparity, gpa(faces).aligned.var(axis=0).sum()
    assert found.disparity_unadjusted[1] > 1.4 * found.disparity_unadjusted[0]
    assert found.disparity.tolist() == pytest.approx([truth] * 2, rel=0.1)
    assert result.distances.disparity_p[0] > 0.3


def test_groups_that_differ_only_in_age_seldom_differ_given_age():
    def draw(rng):
        age = rng.normal(np.repeat([3, 0], 20))[:, None]
        return GroupedShapes(rng.normal(size=(40, 10)) + age, HALVES, age, ReplicateError.unknown(40), None)

    assert ((rates := positives(draw)) < 0.11).all() and rates[0] > 0.01


def test_pairs_and_terms_allow_for_the_model(model, imported, undrawn):
    site, male, weights = np.repeat(["a", "b", "c"], 30), np.arange(90) % 2, model.weights(90)
    age = model.rng.normal(np.where(site == "a", 50, 30), np.where(site == "a", 12, 5))
    weights[:, :3] += np.column_stack([(age - 35) / 3, 2 * male, 4 * (site == "c")])
    shapes = model.shapes(weights)
    study = imported(shapes, site=site, sex=np.take(["f", "m"], male), age=age, region=(site == "c") * 1)
    plain = study.morphospace(group="site", permutations=99).distances
    assert plain.p[0] == 0.01 and plain.disparity_p[0] < 0.05
    result = study.morphospace(group="site", model="sex + age + site", permutations=99)
    pairs = result.distances
    assert (pairs.p < 0.05).tolist() == [False, True, True] and pairs.disparity_p[0] > 0.05
    assert pairs.distance_unadjusted.tolist() == pytest.approx(plain.distance.tolist())

    fit, columns = gpa(shapes), [site == "a", site == "b", site == "c", male, age]
    rows = fit.aligned.reshape(90, -1)
    a, b, c, of_sex, of_age = slopes = least_squares(rows, *columns)
    assert pairs.distance.tolist() == pytest.approx(np.linalg.norm([a - b, a - c, b - c], axis=1))
    squares = ((rows - np.column_stack(columns) @ slopes) ** 2).sum(axis=1)
    assert result.disparity.disparity.tolist() == pytest.approx(squares.reshape(3, 30).mean(axis=1))
    vectors = np.load(result.folder / "vectors.npz")
    for name, expected in {
        "term_site_c": c - (a + b + c) / 3,
        "term_sex_m": of_sex / 2,
        "term_age_age_+2_SD": 2 * age.std(ddof=1) * of_age,
    }.items():
        assert vectors[name].ravel() == pytest.approx(expected * fit.sizes.mean(), abs=1e-6)

    nested = study.morphospace(group="site", model="region", permutations=9)
    assert nested.distances.p.isna().tolist() == [False, True, True]
    assert "2 pairs of groups cannot be compared" in " ".join(nested.section["notes"])


def test_the_group_tests_keep_families_together(model, imported, undrawn):
    """Each family is six near copies, so the two sites differ only by the luck of their families."""
    family = np.arange(96) // 6
    weights = model.weights(16)[family] + 0.1 * model.weights(96)
    study = imported(model.shapes(weights), site=family // 8, kin=[f"k{number}" for number in family])
    options = {"group": "site", "model": "site", "permutations": 199}
    ignored, ignored_cva = (result := study.morphospace(**options)).distances, result.cva
    assert max(ignored.p[0], result.anova.p[0]) < 0.02
    kept = study.morphospace(family="kin", **options)
    assert min(kept.distances.p[0], kept.anova.p[0]) > 0.1
    assert kept.distances.disparity_p[0] > 2 * ignored.disparity_p[0]
    assert (kept.cva.group == kept.cva.predicted).mean() < (
        ignored_cva.group == ignored_cva.predicted
    ).mean() - 0.15


def test_groups_of_families_seldom_differ_by_chance():
    families = np.arange(40) // 2

    def draw(rng):
        rows = rng.normal(size=(20, 10))[families] + rng.normal(0, 0.1, (40, 10))
        return GroupedShapes(rows, HALVES, NO_COLUMNS, ReplicateError.unknown(40), families)

    assert (positives(draw) < 0.11).all()


def test_the_canonical_variates_are_scikit_learns():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(4), [10, 20, 30, 20])
    rows = (rng.normal(size=(80, 6)) + rng.normal(size=(4, 6))[groups]) @ rng.normal(size=(6, 6))
    fit, peer = (
        CanonicalVariates.of(rows, groups, np.empty((80, 0))),
        LinearDiscriminantAnalysis().fit(rows, groups),
    )
    scores, theirs = fit.scores(rows, np.empty((80, 0))), peer.transform(rows)
    assert abs(scores / scores.std(axis=0)) == pytest.approx(abs(theirs / theirs.std(axis=0)), abs=1e-6)
    assert ((scores - fit.means[groups]) ** 2).sum(axis=0) / 76 == pytest.approx(1)
    assert fit.shares == pytest.approx(peer.explained_variance_ratio_)
    equal = LinearDiscriminantAnalysis(priors=[0.25] * 4).fit(rows, groups)
    assert (fit.nearest(scores) == equal.predict(rows)).all()


def test_held_out_variates_do_not_separate_random_groups():
    rng, groups = np.random.default_rng(0), np.arange(120) % 4
    rows, none = rng.normal(size=(120, 35)), np.empty((120, 0))
    held_out, predicted = cross_validate(rows, groups, none, None, rng)

    def between(scores):
        return subject_means(scores, groups).var(axis=0).sum() / scores.var(axis=0).sum()

    assert (
        between(CanonicalVariates.of(rows, groups, none).scores(rows, none)) > 0.25 > 0.1 > between(held_out)
    )
    assert (predicted == groups).mean() < 0.36


@pytest.mark.parametrize("strength", [0, 2])
def test_the_plot_of_allometry_rises_only_with_allometry(model, imported, undrawn, strength):
    size, weights = model.rng.normal(size=40), model.weights(40)
    weights[:, 0] += strength * size
    shapes = (model.shapes(weights) + model.rng.normal(0, 3, (40, 24, 3))) * np.exp(0.1 * size)[:, None, None]
    table, fit = imported(shapes).morphospace(permutations=9).allometry, gpa(shapes)
    rows, logs = fit.aligned.reshape(40, -1) - fit.aligned.mean(axis=0).ravel(), np.log(fit.sizes)
    slope, without_first = (least_squares(rows[n:], np.ones(40 - n), logs[n:])[1] for n in (0, 1))
    assert table.regression_score.to_numpy() == pytest.approx(rows @ slope / np.linalg.norm(slope))
    assert table.held_out_score[0] == pytest.approx(rows[0] @ without_first / np.linalg.norm(without_first))
    assert np.corrcoef(table.regression_score, logs)[0, 1] > 0.6
    assert (np.corrcoef(table.held_out_score, logs)[0, 1] > 0.4) == bool(strength)


def test_the_report_draws_no_level_of_few_subjects(model, imported, undrawn):
    study = imported(model.shapes(model.weights(30)), twin=["yes"] * 4 + ["no"] * 26, sex=["f", "m"] * 15)
    section = study.morphospace(model="sex + twin", permutations=9).section
    assert [block["file"] for block in section["blocks"] if "term_" in block.get("file", "")] == [
        "figures/term_sex.jpg"
    ]
    assert "Some shapes of twin" in " ".join(section["notes"])


@pytest.mark.parametrize(("count", "colours"), [(8, 8), (50, 10)])
def test_each_group_has_a_look_of_its_own(count, colours):
    groups = {f"g{number}": np.arange(3) + 3 * number for number in range(count)}
    figure = scatter(np.random.default_rng(0).normal(size=(3 * count, 2)), ["x", "y"], groups, "")
    looks = {(line.get_color(), line.get_marker()) for line in figure.axes[0].lines}
    assert len(looks) == count and len({colour for colour, _ in looks}) == colours
