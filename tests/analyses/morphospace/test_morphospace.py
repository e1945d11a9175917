import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import f_oneway

from featurex import InputError
from featurex.analyses.morphospace.figures import scatter
from featurex.shape import symmetry
from featurex.shape.comparison import compare_means, replicate_anova
from featurex.shape.splines import warped
from featurex.stats.formula import Factor, model_columns, parse_formula, term_label
from featurex.stats.scores import angle, shuffles

MIRROR = np.roll(np.arange(24), 12)


@pytest.mark.parametrize(("name", "group"), [("gpa_plethodon", "site"), ("gpa_bone", "sex")])
def test_scores_anovas_and_disparity_are_geomorphs(case, imported, undrawn, name, group):
    reference = case(name)
    levels, aligned = reference.table("covariates")[group], reference.array("aligned_tangent")
    study = imported(reference.landmarks, group=levels)
    for sums, key in (("I", "type_I"), (2, "type_II"), ("iii", "type_III_sum_contrasts_centred_x")):
        result = study.morphospace(
            group="group", model="group * log(centroid_size)", sums=sums, permutations=9
        )
        expected = reference.json("anova")[key]
        assert result.anova.df.tolist() == expected["df"]
        assert result.anova.ss.tolist() == pytest.approx(expected["SS"], rel=1e-4)
        assert result.anova.f[:3].tolist() == pytest.approx(expected["F"][:3], rel=1e-4)
    scores = result.scores.loc[:, "pc1":"pc5"].to_numpy()
    assert abs(scores) == pytest.approx(abs(reference.array("pca_scores")[:, :5]), abs=2e-5)
    written = pd.read_csv(result.folder / "aligned.csv", index_col="subject")
    assert pdist(written) == pytest.approx(pdist(aligned), abs=2e-5)
    parts = [aligned[levels == level] for level in result.disparity.group]
    variances = [((part - part.mean(axis=0)) ** 2).sum() / len(part) for part in parts]
    assert result.disparity.disparity_unadjusted.tolist() == pytest.approx(variances, rel=1e-4)
    distance = np.linalg.norm(parts[0].mean(axis=0) - parts[1].mean(axis=0))
    assert result.distances.distance_unadjusted[0] == pytest.approx(distance, rel=1e-4)


def test_sums_decides_whether_the_first_term_is_adjusted_for_the_second(model, imported, undrawn):
    weights, age = model.weights(40), model.rng.normal(40, 9, 40)
    height = age + model.rng.normal(130, 4, 40)
    weights[:, 0] += age / 3
    study = imported(model.shapes(weights), age=age, height=height)
    for sums, before in (("I", [np.ones(40)]), ("II", [np.ones(40), age]), ("III", [np.ones(40), age])):
        result = study.morphospace(model="height + age", sums=sums, permutations=9)
        shapes = pd.read_csv(result.folder / "aligned.csv", index_col="subject").to_numpy()
        without, including = (
            np.linalg.lstsq(np.column_stack(columns), shapes)[1].sum()
            for columns in (before, [*before, height])
        )
        assert result.anova.ss[0] == pytest.approx(without - including, rel=1e-3)


def test_the_command_finds_planted_groups_and_draws_no_id(model, imported, command):
    weights, site = model.weights(90), np.repeat(["a", "b", "c"], 30)
    weights[site == "b", 0] += 4
    weights[site == "c"] *= 2
    height = np.r_[np.nan, model.rng.normal(170, 7, 89)]
    study = imported(model.shapes(weights), site=site, sex=["f", "m"] * 45, **{"Body height": height})
    options = "--group", "site", "--model", "shape ~ SITE * sex + `body height`", "--permutations", 199
    status, printed = command("morphospace", study.path, *options, "--jobs", 1)
    assert status == 0 and "explained in the 89 who have every variable: site" in printed
    assert "2 of 3 pairs of groups differ in mean shape: a and b, b and c." in printed
    anova, pairs = (pd.read_csv(study.path / f"morphospace/{name}.csv") for name in ("anova", "distances"))
    assert anova.term[:4].tolist() == ["site", "sex", "Body height", "site:sex"]
    assert anova.df.tolist() == [2, 1, 1, 2, 82, 88] and (anova.p[:4] < 0.01).tolist() == [True, *[False] * 3]
    assert (pairs.p < 0.01).tolist() == [True, False, True]
    assert (pairs.disparity_p < 0.01).tolist() == [False, True, True]
    figures = {path.stem for path in (study.path / "morphospace/figures").glob("*.*")}
    terms = {"term_site", "term_sex", "term_Body-height", "term_site-sex"}
    assert figures == {"scores", "cva", "allometry", "axes", "grids", "asymmetry", *terms}
    assert "person0" not in (study.path / "report.html").read_text(encoding="utf-8")


def test_the_scatter_shows_subjects_who_have_no_group():
    scores = np.random.default_rng(0).normal(size=(10, 2))
    figure = scatter(scores, ["PC1", "PC2"], {"a": np.arange(4), "b": np.arange(4, 8)}, "")
    assert set(scores[:, 0]) <= {x for line in figure.axes[0].lines for x in line.get_xdata()}
    assert [text.get_text() for text in figure.legends[0].texts] == ["a", "b", "No group"]


def test_scores_are_variables_that_shape_is_not_tested_against(model, imported, undrawn):
    study = imported(model.shapes(model.weights(30)), sex=["f", "m"] * 15)
    scores = study.morphospace(components=4, permutations=9).scores
    assert list(scores) == ["subject", "centroid_size", "pc1", "pc2", "pc3", "pc4"]
    assert study.table().pc2.tolist() == pytest.approx(scores.pc2.tolist())
    anova = study.morphospace(model="pc1 + sex", name="again", permutations=9).anova
    assert anova.p[:2].isna().tolist() == [True, False]


def test_the_report_shows_no_axis_that_is_one_face(model, imported, undrawn):
    shapes = model.shapes(model.weights(30))
    shapes[0] += model.rng.normal(0, 20, shapes[0].shape)
    notes = " ".join(imported(shapes).morphospace(permutations=9).section["notes"])
    assert "The ends of PC1" in notes and "Asymmetry rests mostly" in notes


def test_asymmetry_and_digitising_error_are_as_planted(model, imported, undrawn):
    faces = model.mean + model.rng.normal(0, 1, (20, 24, 3))
    faces[:, 0, 1] += 4
    shapes = np.repeat(faces, 2, axis=0) + model.rng.normal(0, 0.5, (40, 24, 3))
    study = imported(shapes, [f"p{number // 2:02}_{number % 2}" for number in range(40)])
    result = study.morphospace(id_pattern="(.+)_", permutations=99)
    sides, expected = result.asymmetry.set_index("term"), symmetry(shapes, MIRROR).sums_of_squares
    assert sides.ss["directional"] == pytest.approx(expected["directional"], rel=0.01)
    assert sides.ss[1:].sum() == pytest.approx(expected["fluctuating"], rel=0.01)
    assert sides.p[:2].tolist() == [0.01, 0.01] and sides.f["fluctuating"] == pytest.approx(9, rel=0.2)
    assert result.replicates.repeatability[0] == pytest.approx(1 / 1.25, abs=0.03)
    directional = np.load(result.folder / "vectors.npz")["directional_asymmetry"]
    assert set(np.linalg.norm(directional, axis=1).argsort()[-2:]) == {0, 12}
    assert angle(directional, symmetry(shapes, MIRROR).asymmetric.mean(axis=0)) < 2


def test_a_point_on_one_side_only_is_no_asymmetry(model, imported, undrawn):
    faces = model.mean + model.rng.normal(0, 1, (20, 24, 3))
    outermost = np.linalg.norm(model.mean - model.mean[MIRROR], axis=1).argmax()
    study = imported(np.delete(faces, outermost, axis=1))
    assert not (study.morphospace(permutations=9).folder / "asymmetry.csv").exists()
    assert "asymmetry" not in study.measure().measures
    with pytest.raises(InputError, match="do not come in mirror pairs"):
        study.morphospace(symmetric=True)


def test_replicates_have_the_f_of_a_one_way_anova():
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(6), [2, 3, 2, 4, 2, 1])
    values = rng.normal(size=len(owners))
    found = replicate_anova(values[:, None], owners, shuffles(len(owners), 999, rng))
    expected = f_oneway(*(values[owners == owner] for owner in range(6)))
    assert found.f == pytest.approx(expected.statistic) and found.p == pytest.approx(expected.pvalue, abs=0.1)


def test_repeatability_allows_for_unequal_numbers_of_replicates():
    values, owners = np.array([1.0, 2, 3, 4, 5, 9, 7, 8]), np.array([0, 0, 0, 0, 0, 1, 2, 2])
    found = replicate_anova(values[:, None], owners, np.arange(8)[None])
    # Lessells and Boag (1987): n0 is (8 - 30 / 8) / 2, where the mean number of replicates would be 8 / 3.
    between, within, n0 = 48.375 / 2, 10.5 / 5, 2.125
    of_subjects = (between - within) / n0
    assert found.repeatability == pytest.approx(of_subjects / (of_subjects + within))


def test_a_small_and_varied_group_does_not_seem_to_differ_in_mean():
    rng = np.random.default_rng(0)
    orders, is_small = shuffles(75, 99, rng), np.arange(75) < 15
    p = [
        compare_means(rng.normal(size=(75, 10)) * (1 + is_small[:, None]), is_small, orders)
        for _ in range(200)
    ]
    assert np.mean(np.array(p) <= 0.05) < 0.1


@pytest.mark.parametrize("dims", [2, 3])
def test_a_spline_meets_its_anchors_and_keeps_an_affine_map(dims):
    source, target, points = np.random.default_rng(0).normal(size=(3, 12, dims))
    assert warped(source, source, target) == pytest.approx(target, abs=1e-5)
    assert warped(points, source, source @ target[:dims] + 5) == pytest.approx(points @ target[:dims] + 5)


def test_a_nested_factor_spans_its_cells():
    terms = parse_formula("a / b + I(x^2)")
    assert list(map(term_label, terms)) == ["a", "I(x^2)", "a:b"]
    values = {Factor("a"): np.repeat(["p", "q"], 6), Factor("b"): np.repeat(list("rstu"), 3)}
    columns = model_columns([terms[0], terms[2]], values)
    assert np.linalg.matrix_rank(np.column_stack([np.ones(12), *columns.values()])) == 4


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("sex +", "'\\+' has insuf"),
        ("sex height", "Missing operator between 'sex' and 'height'"),
        ("sex * (site", "cannot be"),
        ("sex + (1 | site)", "cannot be"),
        ("sex - 1", "intercept"),
        ("height ~ sex", "cannot explain height"),
        ("log(centroid_size) ~ sex", "cannot explain centroid_size"),
        ("1", "names no variable"),
        ("(sex + site + height)^99", "too many"),
        ("sex + weight", "no column 'weight'"),
        ("sex * site", "empty cell: no subject has sex = m and site = c"),
        ("log(change)", "change goes down to -5"),
        ("log(sex)", "must hold numbers"),
        ("sex + same", "same is the same for all"),
        ("sex + gender", "already determine gender"),
        ("factor(height)", "as many coefficients as there are subjects"),
        ("open('made', 'w')", "none of"),
        ("I(open('made', 'w'))", "none of"),
        ("{open('made', 'w')}", "none of"),
        ("log(sex height)", "no variable's name"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_its_cause(
    model, imported, monkeypatch, tmp_path, formula, message
):
    monkeypatch.chdir(tmp_path)
    columns = {"sex": ["f", "m"] * 6, "gender": [1, 2] * 6, "site": list("aaaabbbbcaca"), "same": "x"}
    study = imported(model.shapes(model.weights(12)), height=range(160, 172), change=range(-5, 7), **columns)
    with pytest.raises(InputError, match=message):
        study.morphospace(model=formula, permutations=9)
    assert not (tmp_path / "made").exists()


def test_two_groups_are_named_and_one_subject_has_no_disparity(model, imported, undrawn):
    weights = model.weights(41)
    weights[:20, 0] += 5
    study = imported(model.shapes(weights), site=["a"] * 20 + ["b"] * 20 + ["c"])
    result = study.morphospace(group="site", permutations=99)
    assert "There is evidence that a and b differ in mean shape (q = 0.010)." in result.findings
    assert result.disparity.disparity.isna().tolist() == [False, False, True]
