"""A study keeps every table, and never chooses between two that disagree."""

from pathlib import Path

import pandas as pd
import pytest

from featurex import InputError, Study


@pytest.fixture
def table(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    return pd.read_csv("subjects.csv").query("id in @lab.used()")


def everything(**settings):
    return Study("study", jobs=1, progress=False).table(**settings).set_index("subject")


def test_a_column_on_which_two_tables_disagree_is_refused_until_one_is_picked(lab, table):
    correlate = ["correlate", "--with", "fwhr", "--traits"]
    lab.run(*correlate, "iq")
    lab.run("measure", "--group", "gender")
    first = lab.table("correlate/correlations").r.item()
    table.assign(iq=200 - table.iq, rating=range(12)).rename(columns={"iq": "IQ"}).to_csv(
        "ratings.csv", index=False
    )
    assert "subjects.csv and ratings.csv both have 'iq'" in lab.run(
        "extract", "photos", "--subjects", "ratings.csv"
    )
    for words in ([*correlate, "iq"], ["update"], ["measure", "--where", "iq > 50"]):
        assert "subjects.iq, ratings.IQ" in lab.run(*words, status=2)
    assert "measure: current" in lab.run("status"), "the tables agree on gender"
    for name, sign in (("subjects.iq", 1), ("ratings.iq", -1)):
        lab.run(*correlate, name)
        assert lab.table("correlate/correlations").r.item() == pytest.approx(sign * first)
    assert {"gender", "rating", "subjects.iq", "ratings.IQ"} == set(
        everything().filter(regex="(?i)iq|gender|rating")
    )
    lab.run("forget", "subjects.csv")
    lab.run("update")
    assert lab.table("correlate/correlations").r.item() == pytest.approx(-first)


def test_a_follow_up_with_the_same_columns_drops_nothing(lab, table):
    Path("later").mkdir()
    table.assign(iq=table.iq + 1).to_csv("later/subjects.csv", index=False)
    lab.run("update", "--subjects", "later/subjects.csv")
    found = everything()
    assert (found["subjects2.iq"] - found["subjects.iq"]).tolist() == [1] * 12


def test_a_value_that_a_corrected_copy_takes_back_is_not_used_in_silence(lab, table):
    table.assign(iq=table.iq.mask(table.id == "f02")).to_csv("corrected.csv", index=False)
    printed = lab.run("average", "--traits", "iq", "--subjects", "corrected.csv", status=2)
    assert "differ for 1 subject: f02" in printed


def test_tables_that_differ_only_in_spelling_or_gaps_are_joined(lab, table):
    other = table.assign(gender=table.gender.str[0].str.upper(), iq=table.iq.mask(table.id == "f02"))
    table.assign(iq=table.iq.mask(table.id == "f01"), note="").to_csv("subjects.csv", index=False)
    other.assign(id=other.id.str.upper()).to_csv("other.csv", index=False, na_rep="NA")
    assert "they differ" not in lab.run("update", "--subjects", "other.csv")
    assert everything().iq.tolist() == table.iq.tolist()
    assert everything().gender.nunique() == 2


@pytest.mark.parametrize("twice", [[], ["f01"]])
def test_a_table_for_a_second_wave_adds_its_rows(lab, twice):
    table = pd.read_csv("subjects.csv")
    table[table.gender == "female"].to_csv("first.csv", index=False)
    table[(table.gender == "male") | table.id.isin(twice)].to_csv("second.csv", index=False)
    lab.run("extract", "photos", "--subjects", "first.csv")
    lab.run("measure", "--group", "gender", "--subjects", "second.csv")
    assert lab.table("measure/subjects").group.value_counts().tolist() == [6, 6]


def test_a_table_that_is_given_again_from_python_or_from_a_new_place_counts_once(lab, table):
    study = Study("study", jobs=1, progress=False)
    Path("subjects.csv").rename("moved.csv")
    for subjects in ("moved.csv", table, table.copy()):
        study.update(subjects=subjects)
    assert [Path(name).name for name in study.status().sources][1:] == ["moved.csv", "table"]
    study.update(subjects=table.assign(iq=0))
    with pytest.raises(InputError, match=r"table2\.iq"):
        study.average(traits="iq")


def test_a_table_stays_in_use_while_it_is_empty_and_after_it_is_no_longer_followed(lab, table):
    Path("subjects.csv").write_bytes(b"")
    assert "unavailable" in lab.run("update")
    lab.run("forget", "subjects.csv", "--keep")
    assert "unavailable" not in lab.run("update")
    assert everything().iq.tolist() == table.iq.tolist()
