"""`where`, against pandas' own choice of rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurex import InputError, Study
from featurex.analyses.conditions import Condition
from tests.report.reading import words
from tests.shapes import Model

TABLE = pd.DataFrame(
    {
        "id": [f"qx{number:02}" for number in range(12)],
        "age": [17, 18, 25, 30, 41, np.nan, 19, 22, 35, 16, 60, 29],
        "sex": list("FM") * 6,
        "Home Town": ["New York", "Leeds", "Trinidad and Tobago", None] * 3,
        "Weight (kg)": range(60, 72),
        "score": [3, -4, 70, 0, 1, -1, 2, 8, -2, 1, 80, 5],
        "smoker": ["Yes", "no", "No"] * 4,
        "visit": [f"2025-{month:02}-10" for month in range(1, 13)],
        "surname": [f"Qx{letter}son" for letter in "abcdefghijkl"],
    }
)
T, TOWN = TABLE, TABLE["Home Town"]


def study_of(folder, table=TABLE):
    model = Model()
    np.savez(folder / "shapes.npz", points=model.shapes(model.weights(12)), ids=TABLE.id.tolist())
    table.to_csv(folder / "subjects.csv", index=False)
    study = Study(folder / "study", jobs=1, progress=False)
    study.import_shapes(folder / "shapes.npz", subjects=folder / "subjects.csv")
    return study


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("where"))


@pytest.fixture
def study(tmp_path, undrawn):
    return study_of(tmp_path)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("AGE>=18 AND sex=f", (T.age >= 18) & (T.sex == "F")),
        ("age < 18 | sex == 'male' & age > 29", (T.age < 18) | ((T.sex == "M") & (T.age > 29))),
        ("!(age < 18 || sex == Female)", (T.age >= 18) & (T.sex == "M")),
        ("not age ≥ 18", T.age < 18),
        ("age != 18", T.age.notna() & (T.age != 18)),
        ("age > 30 or sex is m", (T.age > 30) | (T.sex == "M")),
        ("18 <= age < 30", (T.age >= 18) & (T.age < 30)),
        ("age between 18 and 30 and smoker", T.age.between(18, 30) & (T.smoker == "Yes")),
        ("age is missing", T.age.isna()),
        ("!is.na(age) & not smoker", T.age.notna() & (T.smoker != "Yes")),
        ("home_town != NA", TOWN.notna()),
        ("home town == new york", TOWN == "New York"),
        ("`Home Town` %in% c(\"Leeds\", 'Trinidad and Tobago')", TOWN.isin(["Leeds", "Trinidad and Tobago"])),
        ("'home town' not in [“leeds”, New York]", TOWN == "Trinidad and Tobago"),
        ("Weight (kg) > 69", T["Weight (kg)"] > 69),
        ("abs(score) <= 2", T.score.abs() <= 2),
        ("score<-1", T.score < -1),
        ("score > age", T.score > T.age),
        ("smoker == FALSE", T.smoker != "Yes"),
        ("visit <= 2025-03-10", T.index < 3),
        ("subject in qx01, QX02 or id = qx07", T.index.isin([1, 2, 7])),
    ],
)
def test_conditions_as_users_type_them(unchanged, where, expected):
    assert unchanged.table(where=where).subject.tolist() == T.id[expected].tolist()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("agee > 3", "Did you mean 'age'"),
        ("home town != Leed", "Did you mean 'Leeds'"),
        ("subject != qx99", "no such value"),
        ("age > 18 years", "plain number"),
        ("age == old", "holds numbers"),
        ("sex > 1", "holds categories: F, M"),
        ("age", "not yes and no"),
        ("age > 1,5", "decimals with a point"),
        ("age > 18 and < 30", "needs the name of a variable before '< 30'"),
        ("(age > 18", "closing bracket"),
        ("sex == 'f", "not closed"),
        ("age > 99", "none of the 12 usable .* missing for 1 of them"),
        ("print('hello')", "no column"),
        ("(" * 999, "nested"),
    ],
)
def test_a_slip_is_named(unchanged, where, message):
    with pytest.raises(InputError, match=message):
        unchanged.table(where=where)


@given(
    st.lists(
        st.sampled_from(
            [
                "a",
                "1",
                "(",
                ")",
                ",",
                "'",
                "<",
                "==",
                "!",
                "&",
                "or",
                "not",
                "in",
                "is",
                "between",
                "c",
                "abs",
                "%in%",
                "%",
            ]
        ),
        max_size=9,
    )
)
def test_any_text_is_parsed_or_refused(tokens):
    try:
        assert Condition.parse(" ".join(tokens)).comparisons
    except InputError as error:
        assert "`where` cannot be" in str(error)


def test_the_methods_give_the_condition_and_the_count_and_no_person(study):
    result = study.measure(where="age >= 18 and subject != qx01 and surname != Qxcson and sex in (f, m)")
    assert len(result.subjects) == 7
    page = words((study.path / "report.html").read_text(encoding="utf-8"))
    assert "subject != [id] and surname != [unnamed] and sex in (f, m)” chose 7 of the 12" in page
    assert "1 lacked a value" in result.section["methods"] and "qx" not in page.lower()


def test_a_result_is_outdated_by_the_variables_of_its_condition_alone(study, tmp_path):
    study.measure(where="age >= 18")
    TABLE.assign(score=1).to_csv(tmp_path / "subjects.csv", index=False)
    assert not study.update()
    TABLE.assign(age=T.age + 1).to_csv(tmp_path / "subjects.csv", index=False)
    assert "qx00" in study.update()["measure"].subjects.subject.tolist()


def test_a_condition_on_a_score_follows_its_result(study):
    scores = study.morphospace(permutations=9).scores
    chosen = study.measure(where="pc1 > 0").subjects.subject
    assert chosen.tolist() == scores.subject[scores.pc1 > 0].tolist()
    study.morphospace(permutations=9, where="age > 16")
    assert study.status().results["measure"] == "out of date"


@pytest.mark.parametrize("excluded_before", [False, True])
def test_an_erased_subject_leaves_the_stored_conditions(study, excluded_before):
    if excluded_before:
        study.exclude("qx03")
    study.measure(where="subject not in (qx03, qx04)")
    study.measure(where="surname != qxdson and age != 30.5 and id != qx04")
    study.exclude("qx03", erase=True)
    study.update()
    for path in study.path.rglob("*.*"):
        assert b"qx03" not in path.read_bytes() and b"qxdson" not in path.read_bytes().lower(), path
    assert len(pd.read_csv(study.path / "measure/subjects.csv")) == 9


def test_exclude_takes_a_condition_and_takes_it_back(study, command):
    assert command("exclude", study.path, "--where", "age < 18")[0] == 0
    assert set(T.id) - set(study.landmarks().ids) == {"qx00", "qx09"}
    study.exclude(where="sex == f", undo=True)
    assert set(T.id) - set(study.landmarks().ids) == {"qx09"}
    assert (
        command("exclude", study.path)[0]
        == command("accept", study.path, "qx01", "--where", "age > 1")[0]
        == 2
    )
    with pytest.raises(InputError, match="Give `subject` too"):
        study.exclude(where="procrustes_distance > 0", erase=True)


def test_a_variable_of_photos_chooses_photos(sample_study, undrawn, tmp_path):
    study = sample_study()
    study.update(
        id_pattern=r"^(.\d)", subjects=pd.DataFrame({"id": ["f0", "f1", "m0"], "years": [20, 15, 30]})
    )
    everything = study.table(per="photo")
    where = f"years >= 18 and sharpness > {everything.sharpness.median()}"
    chosen = everything[(everything.years >= 18) & (everything.sharpness > everything.sharpness.median())]
    assert 1 < len(chosen) < (everything.years >= 18).sum()
    assert study.measure(where=where).measures.id.tolist() == chosen.id.tolist()
    means = chosen.groupby("subject").sharpness.mean()
    assert study.table(where=where).sharpness.tolist() == pytest.approx(means.tolist())
    first, second = chosen.id[:2]
    assert study.stimuli(tmp_path / "set", where=f"id == {first}", size="40x50").id.tolist() == [first]
    assert "“id == [id]” chose 1 of" in (tmp_path / "set/methods.txt").read_text(encoding="utf-8")
    study.accept(where=f"id == {second}")
    study.exclude(where=f"({where}) and id != {second}")
    review = pd.read_csv(study.path / "photos.csv").dropna(subset="review").set_index("id").review
    assert review.to_dict() == dict.fromkeys(chosen.id, "excluded") | {second: "accepted"}
