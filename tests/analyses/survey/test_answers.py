import json
import os

import pandas as pd
import pytest
from scipy.stats import binomtest

from featurex import InputError
from featurex.analyses.survey.agreement import agreement


@pytest.fixture
def saved(survey, tmp_path):
    """Writes a file as the first release's page did, with these choices for the first noses."""
    noses = next(each for each in survey["sets"] if each["part"] == "nose")["targets"]
    (folder := tmp_path / "answers").mkdir()

    def save(name, choices, **about):
        answers = [
            {"prefix": "A", "part": "nose", "target": nose["target"], "choice": choice}
            for nose, choice in zip(noses, choices, strict=False)
        ]
        content = survey["about"] | {"version": 1, "sitting": "s", "rater": "", "answers": answers} | about
        (folder / name).write_text(json.dumps(content))
        return folder / name

    return save


def chosen(result):
    return [int(code[-2:]) - 1 for code in result.answers.chosen]


def test_damaged_and_newer_files_are_refused(study, saved):
    path = saved("mine.json", [0])
    for text, cause in (
        (path.read_text()[:-9], "cut off or damaged"),
        ("a,b", "does not hold survey answers"),
        (saved("other.json", [0], version=2).read_text(), "newer featurex"),
        (saved("other.json", [6]).read_text(), "never asks"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            study.survey(path)


def test_answers_count_for_the_taxonomy_that_they_were_given_on(study, saved, survey, caplog):
    path = saved("mine.json", [5])
    assert chosen(study.survey(path)) == [5]
    study.taxonomy(k=3, parts="nose")
    assert [each.read_text() for each in study.path.glob("survey/received/[!.]*")] == [path.read_text()]
    result = study.survey(saved("late.json", [4], sitting="t"))
    assert "late.json answers the survey of an earlier taxonomy" in caplog.text
    assert chosen(result) == [5, 4]
    assert result.summary[["types", "taxonomy"]].to_numpy().tolist() == [[6, survey["about"]["taxonomy"]]]
    assert "earlier taxonomy" in result.findings[0]


def test_answers_add_to_those_received_before(study, saved):
    for rater, expected in (("a", ["a"]), ("b", ["a", "b"]), ("a", ["a", "b"])):
        assert (
            study.survey(saved("one.json", [0], sitting=rater, rater=rater)).answers.rater.tolist()
            == expected
        )
    for choice in (1, 0, 1):
        assert chosen(study.survey(saved("one.json", [choice], sitting="a", rater="a"))) == [choice, 0]
    for copy in study.path.glob("survey/received/[!.]*"):
        if json.loads(copy.read_text())["rater"] == "a":
            copy.unlink()
    assert study.survey().answers.rater.tolist() == ["b"]


@pytest.mark.parametrize(
    "later", ["answers (1).json", "answers(1).json", "answers-1.json", "answers (1).json.txt"]
)
def test_the_later_of_two_undated_saves_counts_even_if_it_is_shorter(study, saved, later):
    os.utime(saved(later, [0, 4]), (0, 0))
    assert chosen(study.survey(saved("answers.json", [0, 1, 2]).parent)) == [0, 4, 2]


def test_a_dated_save_counts_by_its_date_whenever_it_arrives(study, saved):
    study.survey(saved("answers.json", [3], changed=2000))
    assert chosen(study.survey(saved("answers (1).json", [1], changed=1000))) == [3]


def test_an_answer_that_was_taken_back_does_not_count(study, saved):
    study.survey(saved("other.json", [5], sitting="t", changed=1))
    assert chosen(study.survey(saved("1.json", [3, 2], changed=1000))) == [3, 2, 5]
    assert chosen(study.survey(saved("2.json", [3], changed=2000))) == [3, 5]
    assert chosen(study.survey(saved("3.json", [], changed=3000))) == [5]


def test_every_file_of_a_folder_is_read_or_named(study, saved, caplog):
    for choice, name in enumerate(["a.json", "b.json.txt", "c", "d.zip"]):
        folder = saved(name, [choice], sitting=name).parent
    assert chosen(study.survey(folder)) == [0, 1, 2]
    assert "end in .json or .txt: d.zip" in caplog.text


def test_the_methods_give_the_seed_of_the_page_that_raters_saw(study, saved):
    assert "at random (seed 0)" in study.survey(saved("a.json", [0]), seed=7).section["methods"]
    later = saved("b.json", [0], sitting="t", seed=7)
    assert "at random (seeds 0, 7)" in study.survey(later).section["methods"]


def test_sittings_are_one_rater_if_they_share_a_code(study, saved, caplog):
    for sitting, rater in enumerate(["P07", " p07", "", ""]):
        folder = saved(
            f"{sitting}.json", [sitting], sitting=f"s{sitting}", rater=rater, changed=sitting
        ).parent
    result = study.survey(folder)
    assert dict(zip(result.answers.rater, chosen(result), strict=True)) == {"P07": 1, "s2": 2, "s3": 3}
    assert "More than one sitting has the code P07" in caplog.text
    report = (study.path / "report.html").read_text(encoding="utf-8")
    assert "1 participant code came back from more than one sitting" in report


def test_files_that_cannot_count_are_named_and_the_others_are_used(study, saved, command):
    empty, foreign = saved("empty.json", []), saved("foreign.json", [0], taxonomy="another")
    causes = "empty.json holds no answers", "foreign.json answers the survey of another taxonomy"
    status, printed = command("survey", study.path, "--answers", empty, foreign)
    assert (status, [cause in printed for cause in causes]) == (2, [True, True])
    status, printed = command("survey", study.path, "--answers", saved("good.json", [2]).parent)
    assert (status, [cause in printed for cause in causes]) == (0, [True, True])
    assert chosen(study.survey()) == [2]


def test_another_programs_file_in_the_folder_is_named_and_stops_nothing(study, saved, caplog):
    folder = saved("good.json", [2]).parent
    (folder / "settings.json").write_text("{}")
    assert chosen(study.survey(folder)) == [2]
    assert "settings.json does not hold survey answers" in caplog.text


@pytest.mark.parametrize("rank", [0, 1])
def test_answers_that_all_hit_or_all_miss_have_an_interval(rank):
    found = agreement(pd.DataFrame({"rater": "a", "target": range(15), "choice": 0, "rank": rank}), 10)
    exact = binomtest(15 * (rank == 0), 15).proportion_ci(method="wilson")
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(tuple(exact), abs=1e-4)


def test_the_summary_of_a_survey_with_no_answers_gives_co_authors_no_orders(study, survey):
    assert "is ready, and has no answers yet" in (study.path / "report.html").read_text(encoding="utf-8")
