from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featurex import InputError, Study

REFERENCE = Path(__file__).parents[2] / "reference"
BY_FACE = pd.read_csv(REFERENCE / "ratings.csv", index_col=0)
PSYCH = pd.read_csv(REFERENCE / "ratings_agreement.csv", index_col=0)
BY_RATER = BY_FACE.T.reset_index(drop=True)
LONG = BY_FACE.reset_index().melt("face", var_name="rater", value_name="rating")
MEANS = BY_FACE.mean(axis=1)


def means(table, column="rating", **options):
    return Study.ratings(table, **options).means.set_index("id")[column]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG, {}),
        (LONG.sample(frac=1, random_state=0).assign(rt=500, trial=1), {}),
        (LONG.set_axis(["Stimulus", "Participant ID", "Rating"], axis=1), {"trait": "looks"}),
        (LONG.set_axis(["image", "Participant Private ID", "rating"], axis=1), {}),
        (LONG.set_axis(["id", "judge", "score"], axis=1), {"trait": "looks"}),
        (LONG.set_axis(["image", "subject", "looks"], axis=1).assign(age=20), {}),
        (
            LONG.set_axis(list("abc"), axis=1).assign(d="looks"),
            {"face": "a", "rater": "b", "value": "c", "trait": "d"},
        ),
        (LONG.assign(face="img\\" + LONG.face + "_03.JPG"), {"id_pattern": "^(.+)_"}),
        (BY_RATER.assign(rater_age=30, rater_sex="f", duration=600), {}),
        (BY_RATER.assign(id=range(8)), {}),
        (BY_RATER.map("{} - quite".format), {}),
        (LONG.assign(rating=LONG.rating.map("Quite ({})".format)), {}),
        (BY_RATER.add_prefix("Q2_").assign(Q1=30), {"face": "Q2_{face}"}),
        (BY_RATER.add_suffix("_looks"), {"face": "{face}_{trait}"}),
        (BY_FACE, {}),
        (pd.concat([BY_FACE, BY_FACE.agg(["mean", "sum"])]).rename_axis("face"), {}),
        (BY_FACE.rename_axis("id").assign(mean=MEANS), {}),
        (BY_FACE.set_axis(list("ABCDEFGH"), axis=1), {"rater": "{rater}"}),
    ],
)
def test_every_layout_gives_the_same_means_and_psychs_reliability(table, options):
    result = Study.ratings(table, **options)
    (trait,) = result.reliability.trait
    assert trait in ("rating", "looks") and list(result.means) == ["id", trait]
    np.testing.assert_allclose(result.means.set_index("id")[trait][MEANS.index], MEANS)
    for name in ("alpha", "icc", "icc_single"):
        found = result.reliability.loc[0, [name, f"{name}_ci_low", f"{name}_ci_high"]]
        np.testing.assert_allclose(found.astype(float), PSYCH.loc[name], atol=1e-9)


def test_several_traits_in_rows_or_in_columns():
    in_columns = LONG.rename(columns={"rating": "warm"}).assign(cold=8 - LONG.rating)
    in_rows = in_columns.melt(["face", "rater"], var_name="trait")
    for table in (in_columns, in_rows):
        np.testing.assert_allclose(Study.ratings(table).means[["warm", "cold"]], np.c_[MEANS, 8 - MEANS])


@settings(max_examples=15)
@given(st.lists(st.booleans(), min_size=160, max_size=160).filter(any))
def test_raters_may_see_only_some_faces(seen):
    expected = LONG[seen].groupby("face").rating.mean()
    for table in (LONG[seen], LONG.assign(rating=LONG.rating.where(seen))):
        np.testing.assert_allclose(means(table, range="0-9", plain_means=True)[expected.index], expected)


def test_groups_z_scores_and_raters_with_one_answer():
    table = pd.concat([BY_RATER, BY_RATER[:1] * 0 + 4]).assign(
        rater_sex=["F", "female", "M", "male"] * 2 + [""]
    )
    result = Study.ratings(table, group="rater_sex")
    assert result.reliability[["group", "raters"]].values.tolist() == [["all", 9], ["F", 4], ["M", 4]]
    np.testing.assert_allclose(result.means.rating_F, BY_RATER.iloc[[0, 1, 4, 5]].mean())
    assert result.raters.query("constant").rater.tolist() == ["row 10"]
    assert "1 rater gave one answer throughout on rating: row 10. Kept" in " ".join(result.findings)
    np.testing.assert_allclose(means(table, drop_constant=True), MEANS)
    np.testing.assert_allclose(
        means(table, standardise=True), ((BY_FACE - BY_FACE.mean()) / BY_FACE.std()).mean(axis=1)
    )


@pytest.mark.parametrize(("wrong", "options"), [(-99, {}), (55, {}), (9, {"range": "0-8"})])
def test_a_rating_out_of_range_is_named(wrong, options):
    table = LONG.assign(rating=LONG.rating.mask(LONG.index == 3, wrong))
    with pytest.raises(
        InputError, match=f"out of range.*row 5, column 'rating' holds {wrong}.*`missing` {wrong}"
    ):
        Study.ratings(table, **options)
    found = means(table, missing=str(wrong), plain_means=True, **options)
    assert found["f4"] == pytest.approx(BY_FACE.iloc[3, 1:].mean())


def test_a_face_rated_twice_is_named():
    table = pd.concat([LONG, LONG[:1].assign(rating=LONG.rating[0] + 2)])
    with pytest.raises(InputError, match=r"rater 'rater1' rated face 'f1' twice.*row 2, row 162.*`repeated`"):
        Study.ratings(table)
    for repeated, change in {"first": 0, "mean": 1, "last": 2}.items():
        assert means(table, repeated=repeated)["f1"] == pytest.approx(MEANS["f1"] + change / 8)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LONG.rename(columns={"rater": "who"}), {}, "which column names the rater"),
        (LONG.rename(columns={"face": "who"}), {}, "which column names the face"),
        (LONG.assign(trait="a"), {"trait": "triat"}, "no column 'triat'"),
        (LONG.assign(rating=["good", *LONG.rating[1:]]), {}, "row 2 holds 'good'"),
        (BY_RATER, {"face": "Q{face}"}, "no column of numbers that fits"),
    ],
)
def test_what_is_unclear_is_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        Study.ratings(table, **options)


def test_the_means_are_a_studys_subjects_and_the_raw_ratings_are_not(model, imported, command, tmp_path):
    ids = [f"f{number:02}" for number in range(1, 21)]
    study = imported(model.shapes(model.weights(20)), ids)
    wide = BY_RATER.set_axis(ids, axis=1)
    for number, table in enumerate([wide, wide.reset_index(names="id").melt("id", var_name="face")]):
        table.to_csv(raw := tmp_path / f"raw{number}.csv", index=False)
        status, printed = command("update", study.path, "--subjects", raw)
        assert status == 2 and "featurex ratings" in printed
    assert command("ratings", raw, "--trait", "looks", "-o", raw)[0] == 2
    status, printed = command("ratings", raw, "--trait", "looks", "-o", tmp_path / "means.csv")
    assert status == 0 and "looks: alpha 0.86 (95% interval 0.74 to 0.93)" in printed
    assert list(pd.read_csv(tmp_path / "means_reliability.csv"))[:5] == [
        "trait",
        "group",
        "raters",
        "faces",
        "alpha",
    ]
    assert command("update", study.path, "--subjects", tmp_path / "means.csv")[0] == 0


def test_londons_ratings_as_they_are(shared):
    found = means(shared("data/london/london_faces_ratings.csv"), "looks", trait="looks")
    expected = pd.read_csv(
        shared("data/london/subjects.csv"), dtype={"id": str}, index_col="id"
    ).attractiveness
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-4)


def test_a_nine_on_a_scale_of_seven_is_out_of_range_and_timings_are_no_traits():
    table = pd.DataFrame(
        {"face": np.arange(140) % 20, "rater": np.arange(140) // 20, "looks": np.arange(140) % 7 + 1}
    )
    table = table.assign(**{"key_resp.rt": 0.5, "frameRate": 60})
    assert list(Study.ratings(table).means) == ["id", "looks"]
    table.loc[:3, "looks"] = 9
    with pytest.raises(InputError, match="4 ratings of 'looks' out of range, outside 1 to 7"):
        Study.ratings(table)
    assert len(Study.ratings(table, range=(1, 9)).means) == 20


def test_a_high_reliability_is_not_rounded_to_one():
    many = pd.concat([BY_RATER] * 100, ignore_index=True)
    assert "alpha 0.99" in Study.ratings(many).findings[-1]
