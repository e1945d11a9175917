from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from featurex import InputError
from featurex.analyses.dimorphism.analysis import study_dimorphism
from featurex.analyses.dimorphism.columns import read_heights, read_sex
from featurex.analyses.dimorphism.sampling import matched_pairs
from featurex.analyses.dimorphism.scoring import Cohort, ScoringOptions, score
from featurex.analyses.dimorphism.segments import find_segments, segment_r2
from featurex.formats.tables import read_table
from featurex.shape import gpa, procrustes_anova
from featurex.stats.roc import auc, compare_aucs
from featurex.stats.scores import angle


def planted(model, count, sex=3.0, allometry=1.0):
    """Sex moves the first mode and height the second. Men are taller."""
    male, weights = np.arange(count) % 2 == 1, model.weights(count)
    height = 165 + 13 * male + model.rng.normal(0, 7, count)
    weights[:, :2] += np.column_stack([sex * (male - 0.5), allometry * (height - 171) / 7])
    return Cohort(model.shapes(weights), male, height, model.rng.uniform(18, 40, count) + 3 * male)


def column(values):
    return read_table(pd.DataFrame({"id": range(len(values)), "x": values})), "x"


def test_sex_and_height_are_told_apart_with_a_matched_hold_out(model):
    subjects = planted(model, 400)
    found = study_dimorphism(subjects, ScoringOptions(12), 99)
    sex, height = (model.truth(mode, subjects.landmarks) for mode in (0, 1))
    assert angle(found.changes["sex_removed"], sex) < 15 < 25 < angle(found.changes["sex_included"], sex)
    assert angle(found.changes["height"], height) < 15
    assert (found.tables["anova"].p[:3] <= 0.01).tolist() == [True, True, False]
    assert (found.tables["height"].p < 0.001).tolist() == [True, True, False, False, True, True]
    partial = found.tables["height"].set_index("allometry").partial_r
    assert (abs(partial["removed"]) < 0.1).all() and (partial["removed_pooled"] < -0.3).all()

    test, training = found.sets == "test", found.sets == "training"
    assert test.sum() / (test | training).sum() == pytest.approx(300 / 1080, abs=0.01)
    assert subjects.positive[test].mean() == subjects.positive[training].mean() == 0.5
    assert abs(subjects.age[test].mean() - subjects.age[training].mean()) < 0.3
    for row in found.tables["summary"].itertuples():
        scores = found.scores[row.method, row.allometry]
        assert np.isfinite(scores).all()
        assert row.auc == pytest.approx(roc_auc_score(subjects.positive[test], scores[test]))
    assert found.tables["sample_size"].angle.is_monotonic_decreasing


def test_pairs_are_matched_for_age():
    rng = np.random.default_rng(0)
    positive = np.arange(300) < 100
    age = np.where(np.arange(300) == 0, np.nan, rng.normal(30, 5, 300) + 4 * positive)
    pairs = matched_pairs(positive, age, rng)
    assert len(np.unique(pairs)) == pairs.size > 160
    assert positive[pairs].mean(axis=0).tolist() == [0, 1]
    assert abs(np.diff(age[pairs])).max() < 2.8 and abs(np.diff(age[pairs]).mean()) < 1


def test_no_score_depends_on_its_own_label_or_on_another_test_subject(model):
    subjects, split = planted(model, 40), (np.arange(10, 40), np.arange(10))
    landmarks, height = subjects.landmarks.copy(), subjects.height.copy()
    landmarks[1:10], height[1:10] = model.shapes(5 * model.weights(9)), 100
    other = Cohort(landmarks, subjects.positive ^ (np.arange(40) < 10), height)
    for settings in (ScoringOptions(), ScoringOptions(within_sex=False)):
        first, second = (score(each, settings, split)[0] for each in (subjects, other))
        assert [each[0] for each in first.values()] == pytest.approx([each[0] for each in second.values()])


def test_shapes_that_say_nothing_of_sex_score_at_chance(model):
    subjects = replace(planted(model, 80, 0, 0), height=None)
    summary = study_dimorphism(subjects, ScoringOptions(30), 19).tables["summary"]
    assert (summary.auc_low < 0.5).all()


def test_segments_are_the_blocks_that_vary_together():
    rng, blocks = np.random.default_rng(0), np.arange(50) // 10
    positive = np.arange(120) < 60
    shapes = (
        rng.normal(0, 30, (50, 2))
        + rng.normal(size=(120, 5, 2))[:, blocks]
        + rng.normal(0, 0.3, (120, 50, 2))
    )
    shapes[:, :10] += positive[:, None, None] * rng.normal(size=(10, 2))
    segments = find_segments(gpa(shapes), np.arange(len(shapes)), positive, None, rng)
    assert len(set(zip(segments, blocks, strict=True))) == len(set(segments)) == 5
    r2 = segment_r2(gpa(shapes), positive, segments)
    assert r2[segments[0]] > 0.5 > 0.05 > np.delete(r2, segments[0]).max()


@pytest.mark.parametrize(
    ("cells", "positive", "levels"),
    [
        (["Male", "Female", "male ", "F", "m"], None, ("Female", "Male")),
        (["m", "w"], None, ("w", "m")),
        (["H", "M"], None, ("M", "H")),
        (["woman", "other"], None, ("woman", "other")),
        ([2, 10], None, ("2", "10")),
        ([1.0, 2.0], "1", ("2.0", "1.0")),
        (["male", "female"], "FEMALE", ("male", "female")),
    ],
)
def test_which_level_scores_positive(cells, positive, levels):
    assert read_sex(*column(cells), positive).levels == levels


def test_a_third_level_is_refused_with_its_rows():
    with pytest.raises(InputError, match=r"3 levels.*'x' is in row 4, 9\."):
        read_sex(*column(list("mfxmfmfx")))


@pytest.mark.parametrize(
    ("odd", "unit"), [(1.72, "metres"), (68, "inches"), (5.9, "feet"), (1720, "millimetres")]
)
def test_mixed_units_are_refused_with_their_rows(odd, unit):
    with pytest.raises(InputError, match=rf"mix units.*centimetres.*row 3 holds {odd} \({unit}"):
        read_heights(*column([170, odd, *range(160, 190)]), np.arange(32) % 2)


@pytest.mark.parametrize(
    "heights",
    [np.linspace(1.5, 1.9, 30), np.linspace(60, 190, 30), np.linspace(-2, 2, 30), np.linspace(58, 76, 30)],
)
def test_one_unit_is_accepted(heights):
    assert not read_heights(*column(heights), np.arange(30) % 2).suspect.any()


def test_the_command_lists_suspect_heights_and_keeps_their_subjects(model, imported, undrawn):
    subjects = planted(model, 60)
    height = subjects.height.round()
    height[:5] = 17.5, 235, np.nan, -99, 999
    study = imported(subjects.landmarks, Gender=np.where(subjects.positive, "M", "F"), Stature=height)
    result = study.dimorphism("gender", height="stature", permutations=19)
    assert result.suspect_heights[["row", "used"]].values.tolist() == [
        [2, False],
        [3, True],
        [5, False],
        [6, False],
    ]
    assert result.anova.term.tolist() == ["Gender", "Stature", "Gender:Stature", "Residuals", "Total"]
    assert result.anova.df.tolist() == [1, 1, 1, 52, 55]
    assert result.scores[["cva", "cva_removed"]].count().tolist() == [60, 56]
    assert result.scores.groupby("sex").cva.mean().gt(0).to_dict() == {"F": False, "M": True}
    assert "Gender = M" in " ".join(result.findings)

    result = study.dimorphism("gender", permutations=19)
    assert result.summary.allometry.tolist() == ["included", "included"]
    assert any("`height`" in finding for finding in result.findings)
    assert not (result.folder / "suspect_heights.csv").exists()


def test_the_report_shows_no_faces_of_a_sex_with_under_ten_subjects(model, imported, undrawn):
    study = imported(model.shapes(model.weights(30)), sex=["m"] * 6 + ["f"] * 24, rare=["m"] * 3 + ["f"] * 27)
    result = study.dimorphism("sex", permutations=19)
    assert {path.suffix for path in result.figures.values()} == {".png"}
    assert (result.folder / "morphs/all_sex_included_m.csv").exists()
    with pytest.raises(InputError, match="27 f and 3 m"):
        study.dimorphism("rare")


@pytest.mark.parametrize(("count", "inflation"), [(60, 2), (320, 1)])
def test_only_cross_validation_doubles_delongs_variance(model, count, inflation):
    subjects = Cohort(model.shapes(model.weights(count)), np.arange(count) % 2 == 1)
    found = study_dimorphism(subjects, ScoringOptions(4), permutations=9)
    first, second = (values[found.judged] for values in found.scores.values())
    truth, row = found.positive[found.judged], found.tables["summary"].iloc[0]
    reach = 1.96 * (inflation * auc(first, truth).variance) ** 0.5
    expected = row.auc + np.array([-reach, reach])
    if not found.held_out:
        expected = expit(logit(row.auc) + np.array([-reach, reach]) / (row.auc * (1 - row.auc)))
    assert [row.auc_low, row.auc_high] == pytest.approx(expected, rel=1e-3)
    z = compare_aucs(first, second, truth)[0] / inflation**0.5
    assert z and found.tables["comparisons"].z[0] == pytest.approx(z)


def test_the_report_shows_no_morph_that_is_one_persons_face(model, imported, undrawn):
    shapes, heights = model.shapes(model.weights(40)), model.rng.normal(170, 7, 40)
    study = imported(shapes, sex=["m", "f"] * 20, height=heights, odd=np.r_[215, 170 + heights[1:] / 200])
    assert "allometry_all" in study.dimorphism("sex", height="height", permutations=19).figures
    result = study.dimorphism("sex", height="odd", permutations=19)
    assert "allometry_all" not in result.figures
    assert any("height rest mostly on one or two" in note for note in result.section["notes"])

    shapes[0] += model.rng.normal(0, 30, shapes[0].shape)
    assert "pc1" in study_dimorphism(Cohort(shapes, np.arange(40) % 2 == 1), permutations=9).dominated


def test_a_covariate_that_goes_with_sex_is_removed_from_the_segments_and_the_quadrants(model):
    male, weights = np.arange(120) % 2 == 1, model.weights(120)
    age = model.rng.normal(30, 3, 120) + 10 * male
    weights[:, 0] += 3 * male
    cohorts = [
        Cohort(model.shapes(weights + np.outer(slope * (age - 35), np.eye(weights.shape[1])[1])), male)
        for slope in (0, 1.5)
    ]
    plain, aged = (
        study_dimorphism(replace(each, covariates={"age": age[:, None]}), ScoringOptions(6), 9)
        for each in cohorts
    )
    sizes = [np.linalg.norm(each.quadrants[True, True][1]) / each.size for each in (plain, aged)]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.2)
    fit, whole = gpa(cohorts[1].landmarks), np.zeros(len(aged.mean), int)
    anova = procrustes_anova(gpa(fit.aligned).aligned, {"age": age, "sex": male}, 9)
    assert segment_r2(fit, male, whole, age)[0] == pytest.approx(anova.r2[1])
    assert aged.tables["segments"].r2.max() < 0.25
