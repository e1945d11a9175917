"""Keys and tables of answers that cannot be scored, or only in part."""

import pandas as pd
import pytest

from featurex import InputError, Study

ANSWERS = pd.DataFrame({"id": list("wxyz"), "a": [1, 2, 4, 5], "b": [2, 2, 3, 5]})
KEY = pd.DataFrame({"scale": "mood", "item": ["a", "b"], "min": 1, "max": 5})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("key.json", '{"mood": [', "is not JSON"),
        ("key.json", '["a", "b"]', "is not a key"),
        ("key.csv", "scale,item\nmood,a\n,b\n", "row 3 lacks its scale or its item"),
        ("other.csv", "", "is not a file or a built-in key"),
    ],
)
def test_refused_keys(tmp_path, name, text, message):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Study.score(ANSWERS, key=tmp_path / name, range="1-5")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"range": "five"}, "Give the lowest and highest answer"),
        ({}, {"id_column": "a"}, "'a' is an item"),
        ({"a": None, "b": None}, {}, "has no answers in its item columns"),
        ({"sex": None}, {"group": "sex"}, "has 0 different values"),
    ],
)
def test_refused_answers(change, settings, message):
    with pytest.raises(InputError, match=message):
        Study.score(ANSWERS.assign(**change), key=KEY, **settings)


def test_an_answer_that_is_an_uncalculated_formula(tmp_path):
    ANSWERS.assign(a=[1, 2, "=2+2", 5]).to_excel(tmp_path / "answers.xlsx", index=False)
    with pytest.raises(InputError, match="formula"):
        Study.score(tmp_path / "answers.xlsx", key=KEY)


def test_rows_without_an_id_or_a_group_are_scored_and_named(caplog):
    answers = ANSWERS.assign(id=["w", "", "y", "z"], sex=["f", "f", "f", ""])
    assert Study.score(answers, key=KEY, group="sex").scores.mood.tolist() == [1.5, 2, 3.5, 5]
    assert "no id in row 3" in caplog.text and "1 row with no sex" in caplog.text


def test_labelled_columns_go_into_the_scores_as_words(tmp_path):
    answers = ANSWERS.assign(sex=[1, 2, 2, 1])
    answers.to_stata(tmp_path / "a.dta", write_index=False, value_labels={"sex": {1: "female", 2: "male"}})
    assert Study.score(tmp_path / "a.dta", key=KEY).scores.sex.tolist() == [
        "female",
        "male",
        "male",
        "female",
    ]
