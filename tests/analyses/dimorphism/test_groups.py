from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from featurex import InputError
from featurex.analyses.dimorphism import figures, overview
from featurex.analyses.dimorphism.analysis import study_dimorphism
from featurex.analyses.dimorphism.groups import distance_table
from featurex.analyses.dimorphism.scoring import Cohort, ScoringOptions
from featurex.analyses.dimorphism.segments import segment_r2
from featurex.analyses.dimorphism.tables import classification
from featurex.shape import gpa
from featurex.stats.effects import Effect, compare_effects, length_estimates, random_signs
from featurex.stats.scores import angle

QUICK = {"components": 12, "permutations": 19}


def coefficients(rows, *columns):
    """Of the last column, by plain least squares."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(rows)), *columns]), rows)[0][-1]


@pytest.fixture
def sites(model):
    """Sex moves mode 0 in a and b, and mode 3 too in c. Height moves mode 1. Only a has pairs for a hold-out."""
    site = np.repeat(["a", "b", "c"], [320, 80, 80])
    male, weights = np.arange(480) % 2, model.weights(480)
    height = 165 + 13 * male + model.rng.normal(0, 7, 480)
    weights[:, 0] += np.where(site == "b", 6, 3) * male
    weights[:, 1] += (height - 165 - 13 * male) / 7
    weights[:, 3] += 3 * male * (site == "c")
    return model.shapes(weights), pd.DataFrame(
        {"site": site, "sex": np.take(["f", "m"], male), "height": height}
    )


def test_groups_share_a_design_and_are_compared_on_everybody(model, sites, imported, undrawn):
    shapes, table = sites
    result = imported(shapes, **table).dimorphism("sex", height="height", group="site", **QUICK)
    assert set(result.summary.design) == {"cross-validation"} and result.groups.n.tolist() == [320, 80, 80]
    rows = gpa(shapes).aligned.reshape(480, -1)
    for row in result.groups.itertuples():
        own = table.site == row.group
        sex = coefficients(rows[own], table.sex[own] == "m")
        assert row.distance == pytest.approx(np.linalg.norm(sex), rel=0.002)
        within = coefficients(rows[own], table.sex[own] == "m", table.height[own])
        assert row.angle_to_height == pytest.approx(angle(sex, within), abs=0.1)
        assert row.angle_to_height_pooled == pytest.approx(
            angle(sex, coefficients(rows[own], table.height[own])), abs=0.1
        )
        assert row.distance_low < row.distance_corrected < row.distance < row.distance_high
    first, third = (model.truth(mode, shapes) for mode in (0, 3))
    pairs, planted = result.angles, angle(first, first + third)
    assert (pairs.p < 0.01).tolist() == [False, True, True] and pairs.distance_p[0] < 0.01
    assert (
        pairs.angle_low[0] == 0
        and (pairs.angle_low[1:] < planted).all()
        and (planted < pairs.angle_high[1:]).all()
    )
    assert (pairs.angle_high - pairs.angle_low).max() < 35


@pytest.mark.parametrize("flags", [[], ["--within-sex"], ["--pooled"]])
def test_the_vectors_are_everybodys_and_hold_the_slope_that_was_removed(
    sites, imported, undrawn, command, flags
):
    shapes, table = (each[:320] for each in sites)
    study, options = imported(shapes, **table), ["--components", 12, "--permutations", 19, "--jobs", 1]
    status, printed = command(
        "dimorphism", study.path, "--sex", "sex", "--height", "height", *options, *flags
    )
    assert status == 0 and "held-out" in printed and "pooled slope" in printed
    fit, male, is_pooled = gpa(shapes), (table.sex == "m").to_numpy(), flags == ["--pooled"]
    rows = fit.aligned.reshape(320, -1) * fit.sizes.mean()
    vectors = {name: each.ravel() for name, each in np.load(study.path / "dimorphism/vectors.npz").items()}
    pooled, within = coefficients(rows, table.height), coefficients(rows, male, table.height)
    assert vectors["all_sex_included"] == pytest.approx(coefficients(rows, male), abs=1e-6)
    assert vectors["all_height"] == pytest.approx(pooled if is_pooled else within, abs=1e-6)
    assert vectors["all_height" if is_pooled else "all_height_pooled"] == pytest.approx(pooled, abs=1e-6)
    rest = rows - np.outer(table.height, vectors["all_height"])
    sex = coefficients(rest, male)
    assert vectors["all_sex_removed"] == pytest.approx(sex, abs=1e-6)
    anova = pd.read_csv(study.path / "dimorphism/anova_removed.csv")
    assert anova.r2[0] == pytest.approx(male.var() * sex @ sex / rest.var(axis=0).sum())
    total = vectors["all_sex_included"]
    difference = fit.sizes.mean() * (sex / np.linalg.norm(sex) - total / np.linalg.norm(total))
    assert vectors["all_sex_removed_less_included"] == pytest.approx(difference, abs=1e-4)


def test_a_covariate_that_differs_between_the_sexes_is_no_dimorphism(model, imported, undrawn):
    male, weights = np.arange(120) % 2, model.weights(120)
    age, height = model.rng.normal(30 + 10 * male, 5), model.rng.normal(170, 7, 120)
    weights[:, 0] += age / 2
    shapes, sex = model.shapes(weights - weights.mean(axis=0)), np.take(["f", "m"], male)
    study = imported(shapes, sex=sex, age=np.r_[np.nan, age[1:]], height=height, again=sex)
    assert study.dimorphism("sex", **QUICK).summary.auc_low.min() > 0.7
    result = study.dimorphism("sex", covariates="age", height="height", **QUICK)
    assert result.left_out.reason.tolist() == ["no age"] and result.groups.distance_low[0] == 0
    assert result.anova.term[:2].tolist() == ["age", "sex"] and result.anova.p[1] > 0.05
    rows = gpa(shapes[1:]).aligned.reshape(119, -1)
    assert result.groups.distance[0] == pytest.approx(np.linalg.norm(coefficients(rows, age[1:], male[1:])))
    joint = coefficients(rows, age[1:], male[1:], height[1:])
    assert angle(np.load(result.folder / "vectors.npz")["all_height"].ravel(), joint) < 0.01
    assert result.summary.auc_low.max() < 0.55
    for name in ("again", "height"):
        with pytest.raises(InputError, match=r"cannot be compared .* the covariates determine (sex|height)"):
            study.dimorphism("sex", covariates=name, height="height", **QUICK)


def test_weight_is_removed_before_segments_are_found():
    rng, blocks = np.random.default_rng(0), np.arange(50) // 10
    shapes = (
        rng.normal(0, 30, (50, 2)) + rng.normal(size=(80, 5, 2))[:, blocks] + rng.normal(0, 0.3, (80, 50, 2))
    )
    weight = rng.normal(size=80)
    shapes[:, ::2] += weight[:, None, None] * rng.normal(0, 4, (25, 2))
    plain = Cohort(shapes, np.arange(80) < 40)
    for cohort, is_found in ((plain, False), (replace(plain, weight=weight), True)):
        segments = study_dimorphism(cohort, ScoringOptions(3), 1).segments
        assert (len(set(zip(segments, blocks, strict=True))) == len(set(segments)) == 5) == is_found


def test_parallel_vectors_of_unequal_length_seldom_differ_and_twins_add_nothing():
    rng, sex, p = np.random.default_rng(0), np.arange(40) % 2.0, []
    for _ in range(100):
        rows = [rng.normal(size=(40, 12)) + length * sex[:, None] for length in (0.5, 1.5)]
        p.append(
            compare_effects(*(Effect.of(each, sex, None, random_signs(40, None, rng)) for each in rows))["p"]
        )
    assert np.mean(np.array(p) <= 0.05) <= 0.1
    twins = np.repeat(np.arange(40), 2)
    single = Effect.of(rows[1], sex, None, random_signs(40, None, rng))
    double = Effect.of(rows[1][twins], sex[twins], None, random_signs(80, twins, rng))
    assert length_estimates(double) == pytest.approx(length_estimates(single), rel=0.02)


def test_a_height_that_only_goes_with_sex_is_no_allometry(model, imported, undrawn):
    male, weights = np.arange(200) % 2, model.weights(200)
    weights[:, 0] += 5 * male
    study = imported(model.shapes(weights), sex=male, height=model.rng.normal(165 + 13 * male, 7))
    result = study.dimorphism("sex", height="height", **QUICK)
    row = result.groups.iloc[0]
    assert row.angle_to_height > 45 and row.angle_to_height_pooled < 15
    # One sample's angle is that of a random direction, so only the mean of many lies near 90°.
    cohorts = [Cohort(weights, male == 1, model.rng.normal(165 + 13 * male, 7)) for _ in range(20)]
    angles = pd.concat(distance_table(weights, cohort, model.rng) for cohort in cohorts)
    assert (
        angles.angle_to_height.mean() == pytest.approx(90, abs=10)
        and angles.angle_to_height_pooled.max() < 15
    )
    assert f"lies {row.angle_to_height:.0f}° from the effect of height within" in " ".join(result.findings)


def test_many_groups_get_two_figures(model, imported):
    male, weights = np.arange(60) % 2, model.weights(60)
    weights[:, 0] += 5 * male
    study = imported(model.shapes(weights), sex=male, site=np.repeat(list("abc"), 20))
    result = study.dimorphism("sex", group="site", components=3, permutations=9)
    assert {path.stem for path in (result.folder / "figures").glob("*.*")} == {"groups", "group_maps"}
    assert result.section["blocks"][0]["file"] == "figures/groups.png"


def test_the_papers_lines_angles_and_spread_are_given(model):
    male, weights = np.arange(60) % 2 == 1, model.weights(60)
    weights[:, 0] += 2 * male
    shapes = model.shapes(weights)
    found = study_dimorphism(Cohort(shapes, male), ScoringOptions(components=5), 9)
    rows = gpa(shapes).aligned.reshape(60, -1)
    counts = {share: PCA(share).fit(rows).n_components_ for share in (0.7, 0.8, 0.9)}
    assert found.variance_counts == counts
    bars = figures.pc_bars(found.tables["pcs"], counts, "").axes[0]
    assert [line.get_xdata()[0] - 0.5 for line in bars.lines] == list(counts.values())
    summary = found.tables["summary"]
    arrows = figures.angles(summary, "").axes[0].texts
    assert [np.degrees(arrow.xy[0]) for arrow in arrows] == pytest.approx([0, *summary.angle])
    assert summary.accuracy_sd.between(0.05, 0.3).all()
    # The three folds have 100%, 50% and 0% right.
    spread = classification(np.array([-1, 1, 1, 2, 3, -2.0]), male[:6], np.arange(6) // 2, True, None)
    assert spread["accuracy_sd"] == pytest.approx(0.5)


def test_the_comparison_of_sex_vectors_keeps_families_together(model, imported, undrawn):
    """Each family is six near copies of one sex, so each site has only ten independent faces."""
    family = np.arange(120) // 6
    weights = model.weights(20)[family] + 0.1 * model.weights(120)
    weights[:, 0] += 4 * (family % 2)
    study = imported(model.shapes(weights), sex=family % 2, site=family // 10, kin=[f"k{n}" for n in family])
    ignored = study.dimorphism("sex", group="site", components=3, permutations=9)
    width = (ignored.groups.distance_high - ignored.groups.distance_low).to_numpy()
    assert ignored.angles.p[0] < 0.01
    kept = study.dimorphism("sex", group="site", family="kin", components=3, permutations=9)
    assert (
        kept.angles.p[0] > 0.05 and (kept.groups.distance_high - kept.groups.distance_low > 1.5 * width).all()
    )


def test_a_segment_that_lies_on_a_line_gives_no_warning_about_the_order_of_points(caplog):
    rng, segments = np.random.default_rng(0), np.repeat([0, 1], 6)
    ridge = np.outer(np.arange(6), [10, 0, 0])
    shapes = np.vstack([ridge, rng.normal(0, 30, (6, 3))]) + rng.normal(0, 0.3, (200, 12, 3))
    assert (segment_r2(gpa(shapes), np.arange(200) % 2 == 1, segments) < 0.05).all()
    assert not caplog.text


def test_the_matrix_of_angles_names_its_groups_and_marks_an_unknown_angle():
    groups = pd.DataFrame({"group": ["United Kingdom", "Iran"], "angle_to_height": np.nan})
    groups[["distance", "distance_low", "distance_high", "distance_corrected"]] = 0.02
    aucs = groups[["group"]].assign(auc=0.8, auc_low=0.7, auc_high=0.9)
    pairs = pd.DataFrame({"group": ["United Kingdom"], "other_group": "Iran", "angle_corrected": np.nan})
    matrix = overview.comparison(groups, aucs, pairs).axes[-1]
    assert {label.get_text() for label in matrix.get_xticklabels()} == set(groups.group)
    assert [text.get_text() for text in matrix.texts] == ["?", "?"]
