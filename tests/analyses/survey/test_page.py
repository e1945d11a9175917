import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.browsers import until

pytestmark = pytest.mark.slow
ENTER = "\ue006"
# Six types take two choices a target.
CHOICES = 2


@pytest.fixture
def address(surveyed):
    return (surveyed / "survey/survey.html").as_uri()


def begin(browser, code):
    browser.find("#rater").send_keys(code)
    browser.find("#start").click()


def pictures(browser):
    return browser.run("return [...document.querySelectorAll('#board img')].map((image) => image.src)")


def picks(browser):
    return browser.run("return document.getElementById('progress').value")


def saved_choices(path):
    return sorted(
        f"A{a['part'][0].upper()}{a['choice'] + 1:02}" for a in json.loads(path.read_text())["answers"]
    )


def test_a_survey_taken_in_the_browser_gives_the_planted_agreement(study, survey, address, browser):
    with np.load(study.path / "taxonomy/scores.npz") as arrays:
        labels = {part: arrays[f"A_{part}_labels"].ravel() for part in ("mouth", "nose", "eye")}
    browser.open(address)
    orders = []
    for code, wrong in (("a", None), ("b", "nose")):
        wanted = {
            each["image"]: part["types"][(labels[part["part"]][each["target"]] + (part["part"] == wrong)) % 6]
            for part in survey["sets"]
            for each in part["targets"]
        }
        begin(browser, code)
        orders.append([])
        for _ in range(CHOICES * len(wanted)):
            target, *shown = seen = pictures(browser)
            assert len(set(shown)) == 4
            orders[-1].append(target)
            if len(orders[-1]) == 4:
                browser.find(".option").click()
                browser.find("#back").click()
                browser.reload()
                assert pictures(browser) == seen
            browser.press(str(1 + shown.index(wanted[target]) if wanted[target] in shown else 1))
        browser.download("#save")
        browser.find("#again").click()
    assert orders[0] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1])
    result = study.survey(browser.downloads)
    summary = result.summary.set_index("part")
    assert summary.expected.to_dict() == {"mouth": 1, "nose": 0.5, "eye": 1}
    assert summary.rater_agreement.to_dict() == {"mouth": 1, "nose": 0, "eye": 1}
    np.testing.assert_allclose(result.ranks.chance, 1 / 6)
    members = pd.read_csv(study.path / "taxonomy/members.csv", keep_default_na=False)
    joined = result.answers.merge(members, on=["id", "part", "side"])
    assert joined.expected.tolist() == joined.cluster.tolist()
    assert len(joined) == 24


def test_an_answer_that_was_changed_after_a_save_counts(study, address, browser, tmp_path):
    browser.open(address)
    begin(browser, "a")
    browser.press("1111")
    first = browser.download(".save")
    browser.find("#back").click()
    browser.press("2")
    second = browser.download(".save")
    assert saved_choices(first) != saved_choices(second)
    assert sorted(study.survey(browser.downloads).answers.chosen) == saved_choices(second)
    resent = shutil.copy(first, tmp_path / "answers (2).json")
    assert sorted(study.survey(resent).answers.chosen) == saved_choices(second)


def test_a_rater_who_returns_continues_and_can_take_an_answer_back(study, address, browser):
    browser.open(address)
    begin(browser, "P 07")
    browser.press("1111")
    browser.download(".save")
    browser.new_tab(address)
    begin(browser, "p07")
    assert (picks(browser), browser.text("#code")) == (4, "You are participant P 07.")
    browser.find("#back").click()
    last = saved_choices(browser.download(".save"))
    assert study.survey(browser.downloads).answers.chosen.tolist() == last and len(last) == 1
    for _ in range(2):
        browser.find("#again").click()
        begin(browser, "")
        assert picks(browser) == 0
        browser.press("1")


def test_one_code_in_two_sittings_is_one_rater(study, address, browser, command):
    browser.open(address)
    for code in ("P07", "p07"):
        begin(browser, code)
        browser.press("1111")
        browser.download(".save")
        browser.run("localStorage.clear()")  # The second sitting is on another computer.
        browser.find("#again").click()
    status, printed = command("survey", study.path, "--answers", browser.downloads)
    assert (status, "More than one sitting has the code P07" in printed) == (0, True)
    summary = study.survey().summary
    assert set(summary.raters) == {1}
    assert summary.kappa.isna().all()


def test_a_second_person_starts_anew_and_the_first_can_still_go_on(address, browser):
    browser.open(address)
    begin(browser, "<b>first")
    browser.press("111")
    assert browser.text("#code") == "You are participant <b>first."
    browser.new_tab(address)
    assert browser.texts("#sittings button") == ["Continue as participant <b>first (1 of 12 answered)"]
    begin(browser, "second")
    assert (picks(browser), browser.text("#code")) == (0, "You are participant second.")
    browser.press("1")
    browser.find("#again").click()
    browser.find("#sittings button:last-child").click()
    assert (picks(browser), browser.text("#code")) == (3, "You are participant <b>first.")


@pytest.mark.parametrize("is_told", [True, False], ids=["awake", "frozen"])
def test_a_stale_tab_erases_no_answer(address, browser, is_told):
    browser.open(address)
    begin(browser, "a")
    stale = browser.new_tab(address)
    browser.find("#sittings button").click()
    if is_told:
        browser.press("1" * 19)
    ahead = browser.switch_to(stale)
    if is_told:
        until(lambda: picks(browser) == 19)
        # Word of a change may come after the tab has already read it.
        browser.run("dispatchEvent(new StorageEvent('storage'))")
    else:
        # A tab is not told of its own writes, just as a frozen one is not told of another's.
        browser.run(
            "const [name] = Object.keys(localStorage);"
            "const later = { ...JSON.parse(localStorage[name]), picks: Array(19).fill(0), changed: Date.now() };"
            "localStorage[name] = JSON.stringify(later);"
        )
        browser.press("1")
    assert (picks(browser), "another tab" in browser.text("#behind")) == (19, True)
    browser.press("1")
    browser.switch_to(ahead)
    until(lambda: picks(browser) == 20)
    assert len(saved_choices(browser.download(".save"))) == 20 // CHOICES


def test_a_held_key_makes_one_choice(address, browser):
    browser.open(address)
    begin(browser, "a")
    browser.run("document.querySelector('.option').focus()")
    browser.hold(ENTER, 30)
    assert picks(browser) == 1
    browser.hold("2", 10)
    assert picks(browser) == 2


def test_a_sitting_begun_on_the_first_releases_page_goes_on(survey, address, browser):
    browser.open(address)
    name = f"featurex-{survey['about']['taxonomy']}-0-4-4-4"
    browser.run(
        "localStorage[arguments[0]] = arguments[1]", name, '{"id": "x", "rater": "a", "picks": [0, 0]}'
    )
    browser.reload()
    browser.find("#sittings button").click()
    browser.press("1")
    assert picks(browser) == 3
