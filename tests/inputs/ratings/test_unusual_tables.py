"""Tables of ratings whose header leaves something open, and those that are refused."""

import pandas as pd
import pytest

from featurex import InputError, Study


@pytest.fixture
def long(truth):
    rows = [(f"r{rater}", *trial) for rater in range(9) for trial in truth.trials(rater)]
    return pd.DataFrame(rows, columns=["rater", "face", "trust", "warm"])


def means(ratings):
    return ratings.means.set_index("id")


def test_a_row_without_its_face_is_left_out_and_named(truth, long):
    long.loc[len(long)] = ["r0", "", 7, 7]
    found = Study.ratings(long)
    truth.check(means(found), trust="trust", warm="warm")
    assert "Left out 1 row with no face or rater: row 56." in found.findings


def test_two_questions_under_each_condition_are_four_traits(truth, long):
    both = pd.concat([long.assign(light="day"), long.assign(light="night", trust=long.warm, warm=long.trust)])
    found = means(Study.ratings(both, trait="light", value=["trust", "warm"]))
    truth.check(found, day_trust="trust", day_warm="warm", night_trust="warm", night_warm="trust")


def test_faces_in_several_folders_keep_their_folder(truth, long):
    ids = {face: f"{'ab'[number % 2]}/{face}" for number, face in enumerate(truth.faces)}
    found = Study.ratings(long.assign(face=long.face.map(ids) + ".jpg"))
    truth.check(means(found), ids.values(), trust="trust", warm="warm")


def test_the_rater_can_be_ignored(truth, long):
    found = Study.ratings(long, rater="none")
    truth.check(means(found), trust="trust", warm="warm")
    assert "with no raters named" in found.findings[0]


def test_an_id_column_that_is_given_as_the_face(truth, long):
    found = Study.ratings(long.rename(columns={"face": "id"}), face="id")
    truth.check(means(found), trust="trust", warm="warm")


def test_columns_that_may_be_raters_are_asked_about(truth, saved, read):
    table = pd.DataFrame(truth.trust.T, columns=["ann", "bob", "cy", "di", "ed", "flo", "gus", "hal", "ida"])
    truth.check(read(saved(table.assign(face=truth.faces)), hint=0), rating="trust")


def test_files_that_may_be_raters_are_asked_about(truth, long, saved, read):
    for rater, own in long.groupby("rater"):
        path = saved(pd.concat([own, own])[["face", "trust"]], f"{rater}.csv")
    truth.check(read(path.parent, "--repeated", "mean", hint=0), trust="trust")


def test_two_columns_that_may_hold_the_ratings_are_asked_about(truth, long, saved, read):
    truth.check(read(saved(long.assign(trait="liking")), hint=0), liking="trust")


def test_a_number_that_may_be_a_code_for_the_trait_is_offered(long):
    both = long.melt(["rater", "face"], var_name="task", value_name="rating").replace({"trust": 1, "warm": 2})
    with pytest.raises(InputError, match=r"If 'task' \('1', '2'\) is a code for what was rated"):
        Study.ratings(both)


def test_workbooks_large_files_and_plain_text_are_read_together(truth, long, saved, read):
    first = saved(long[:18], "a.xlsx")
    large = saved(long[18:36].assign(comment="x" * 6000), "b.csv")
    truth.check(read(first, large, saved(long[36:], "c.txt")), trust="trust", warm="warm")


def test_no_rating_is_out_of_range_if_there_are_no_codes(long):
    long.loc[0, "trust"] = 99
    found = means(Study.ratings(long, missing="nothing"))
    assert found.trust[long.face[0]] == pytest.approx(long.trust[long.face == long.face[0]].mean())


def test_a_face_that_lacks_a_trait_has_no_components(long):
    found = Study.ratings(long.assign(warm=long.warm.mask(long.face == "f01")), components=1)
    assert means(found).iloc[:, -1].isna().to_dict() == {face: face == "f01" for face in set(long.face)}
    assert any("components leave out 1 face" in sentence for sentence in found.findings)


def test_a_notebook_shows_the_findings_and_the_means(long):
    page = Study.ratings(long)._repr_html_()
    assert "Read 108 ratings" in page and "<td>f06</td>" in page


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"trials": "main"}, "Give a column and a value"),
        ({}, {"trials": "rater=r99"}, "never holds 'r99'"),
        ({}, {"trials": ["rater=r1", "rater!=r1"]}, "no row fits all of `trials`"),
        ({}, {"id_pattern": "(f"}, "not a regular expression"),
        ({}, {"id_pattern": "m[0-9]"}, "matches no face"),
        ({}, {"rater": "none", "standardise": True}, "need to know who gave each rating"),
        ({"trust": None}, {"value": "trust"}, "has no ratings in trust"),
        ({"trust": 4, "warm": 4}, {"standardise": True}, "No rater's ratings vary"),
        ({"ID": lambda table: table.trust}, {"face": "face", "value": "ID"}, "would be named 'ID'"),
    ],
)
def test_refused_settings(long, change, settings, message):
    with pytest.raises(InputError, match=message):
        Study.ratings(long.assign(**change), **settings)


@pytest.mark.parametrize(
    ("name", "text", "settings", "message"),
    [
        ("a.json", '[{"face": ', {}, "is not JSON that can be read"),
        ("a.json", "[1, 2]", {}, "has no trials"),
        ("a.csv", "rater,face,trust,trust\nr,f,1,2\n", {}, "two columns named 'trust'"),
        ("a.csv", "rater,q1\na,1\nb,2\n", {}, "which column names the face"),
        ("a.csv", "code,by_a,by_b\nx,1,2\ny,2,3\n", {"rater": "by_{rater}"}, "which column names the face"),
        (
            "a.csv",
            "rater,face,rating,trait\n" + "".join(f"r,f,1,t{number}\n" for number in range(1001)),
            {},
            "1,001 different traits",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refused_files(tmp_path, name, text, settings, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Study.ratings(tmp_path / name, **settings)


def test_sources_without_ratings(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("rater,face,rating\n")
    with pytest.raises(InputError, match="has no file with ratings"):
        Study.ratings(tmp_path)
    with pytest.raises(InputError, match="cannot be of type dict"):
        Study.ratings({"face": ["f01"]})
