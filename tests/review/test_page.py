import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver.support.expected_conditions import alert_is_present

from featurex.landmarks import find_face
from tests.browsers import until

slow = pytest.mark.slow
CHIN, NOSE = 129, 55
LEFT, ESCAPE, ENTER = "\ue012", "\ue00c", "\ue006"


class Page:
    """The review page in a browser. Places are in the window."""

    def __init__(self, browser, address):
        self.browser, self.address = browser, address
        self.press, self.text, self.texts = browser.press, browser.text, browser.texts
        browser.open(address)
        self.shown()

    def shown(self):
        """The id of the face, once it is on show."""
        until(lambda: self.browser.run("return document.querySelector('#pictures img')"))
        return self.text("#name").split(": ")[1]

    def go_to(self, id):
        [button] = self.browser.driver.find_elements("xpath", f"//*[@id='list']/*[starts-with(., '{id}')]")
        button.click()
        assert self.shown() == id

    def says(self, status):
        until(lambda: self.text("#saved") == status)

    def circles(self, group="points"):
        return np.array(
            self.browser.run(
                "const { x, y } = document.getElementById('view').getBoundingClientRect();"
                "return [...document.getElementById(arguments[0]).children]"
                ".map((each) => [x + each.cx.baseVal.value, y + each.cy.baseVal.value]);",
                group,
            )
        )

    def drag(self, point, by):
        start = self.circles()[point].round()
        self.browser.mouse(start, "down", start + by, "up")

    def picture(self):
        return self.browser.run("return document.querySelector('#pictures img')?.src")

    def preloaded(self, key):
        script = "return performance.getEntriesByType('resource').map((each) => each.name).join()"
        until(lambda: f"{key}/picture" in self.browser.run(script))
        self.browser.driver.execute_async_script("setTimeout(arguments[0], 300)")


@pytest.fixture
def page(browser, review):
    """At f01."""
    review.session.mark_place(review.keys["f01"])
    return Page(browser, review.serve())


def moved(review, id):
    face = review.face(id)
    return np.flatnonzero((np.array(face["points"]) != face["automatic"]).any(axis=1)).tolist()


def test_a_dragged_point_goes_from_the_command_through_finish_to_an_export(browser, study, lab, tmp_path):
    before = study.landmarks()
    original = before.points[before.ids.index("f01")]
    command = [sys.executable, "-m", "featurex", "review", study.path, "--no-browser", "--jobs", "1"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            page = Page(browser, re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0])
            page.go_to("f01")
            start = page.circles()
            page.drag(CHIN, (12, 20))
            page.says("Saved")
            page.go_to("f02")
            page.press("x")
            browser.find("#finish").click()
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert "has ended" in page.text("#end")
    study.export(tmp_path / "out", "tem")
    moves = np.loadtxt(tmp_path / "out/f01.tem", skiprows=1, max_rows=189) - original
    scale = np.linalg.norm(original[1] - original[0]) / np.linalg.norm(start[1] - start[0])
    np.testing.assert_allclose(moves[CHIN], np.array([12, 20]) * scale, atol=0.7)
    np.testing.assert_allclose(np.delete(moves, CHIN, axis=0), 0, atol=1e-3)
    assert not (tmp_path / "out/f02.tem").exists()


@slow
def test_undo_takes_back_one_move_when_a_save_lands_under_a_held_mouse(page, review):
    start = page.circles()
    review.hold("save")
    page.drag(CHIN, (0, 20))
    page.browser.mouse(start[NOSE], "down")
    review.release()
    page.says("Saved")
    page.browser.mouse(start[NOSE] + (0, 15), "up")
    for keys, points in (("z", [CHIN]), ("y", [NOSE, CHIN]), ("zz", []), ("y", [CHIN])):
        page.press(keys)
        assert np.flatnonzero(abs(page.circles() - start).max(axis=1) > 5).tolist() == points
        page.says("Saved")
        assert moved(review, "f01") == points


@slow
def test_each_key_acts_on_the_face_that_was_shown_while_saves_are_delayed(page, review):
    ids = review.ids[1:]
    page.go_to(ids[0])
    review.hold("save")
    page.preloaded(review.keys[ids[2]])
    page.press("aa")
    page.preloaded(review.keys[ids[4]])
    page.press("xa")
    page.preloaded(review.keys[ids[5]])
    page.drag(CHIN, (0, 20))
    page.press("nx")
    assert (page.shown(), page.text("#saved"), review.having("accepted")) == (ids[6], "Saving…", [])
    review.release()
    page.says("Saved")
    assert review.having("accepted") == [ids[0], ids[1], ids[3]]
    assert (review.having("excluded"), review.having("corrected")) == ([ids[2], ids[5]], [ids[4]])
    page.press("z")
    page.says("Saved")
    assert (page.shown(), review.having("excluded")) == (ids[5], [ids[2]])
    page.browser.hold("x", 5)
    page.says("Saved")
    assert (page.shown(), review.having("excluded")) == (ids[6], [ids[2], ids[5]])
    page.browser.run("document.getElementById('exclude').focus()")
    page.browser.hold(ENTER, 5)
    page.says("Saved")
    assert review.having("excluded") == [ids[2], ids[5], ids[6]]


@slow
def test_a_face_has_no_points_and_takes_no_key_until_its_own_photo_is_there(page, review):
    place = (review.ids.index("f01") + 5) % len(review.ids) or 1
    review.hold("picture")
    page.browser.find(f"#list :nth-child({place + 1})").click()
    page.press("x")
    assert (page.picture(), len(page.circles()), "nothing was done" in page.text("#hint")) == (None, 0, True)
    review.release()
    assert page.shown() == review.ids[place]
    assert review.keys[review.ids[place]] in page.picture()
    assert review.having("excluded") == []


@slow
@pytest.mark.parametrize("fault", ["before", "after", "gone"])
def test_a_change_that_fails_stays_marked_and_is_tried_again(page, review, fault):
    review.failing = fault
    if fault == "gone":
        review.stop()
    page.drag(CHIN, (0, 20))
    page.says("Not saved")
    page.drag(NOSE, (0, 15))
    page.browser.find("#finish").click()
    alert = until(lambda: alert_is_present()(page.browser.driver))
    assert "2 changes are not saved (f01)" in alert.text
    alert.dismiss()
    # When the window has its focus back the page asks again, and may hear of a save whose answer was lost.
    possible = ["f01 · unsaved", "f01 · corrected · unsaved"] if fault == "after" else ["f01 · unsaved"]
    [marked] = page.texts("#list .unsaved")
    assert (page.text("#saved"), marked in possible) == ("Not saved", True)
    if fault == "gone":
        review.begin()
        review.serve()
    else:
        page.browser.reload()
        page.says("Not saved")
        review.failing = None
    page.says("Saved")
    assert (page.shown(), moved(review, "f01"), review.finished.is_set()) == ("f01", [NOSE, CHIN], False)


@slow
def test_two_tabs_keep_both_moves_or_show_the_conflict(page, review):
    browser, start = page.browser, review.points("f01")
    first = browser.new_tab(page.address)
    page.shown()
    second = browser.switch_to(first)
    # Neither tab hears of the other's moves before it makes its own.
    review.hold("save")
    page.drag(NOSE, (0, 15))
    page.drag(CHIN, (30, 0))
    browser.switch_to(second)
    with review.passing("save"):
        page.drag(CHIN, (0, 20))
        page.says("Saved")
    browser.switch_to(first)
    page.says("Not saved")
    assert "has moved 1 of the same points" in page.text("#refused")
    assert moved(review, "f01") == [NOSE, CHIN]
    assert (review.points("f01") - start)[CHIN, 1] > 5
    browser.find("#refused button").click()
    page.says("Saved")
    assert (review.points("f01") - start)[CHIN, 0] > 5


@slow
def test_an_accepted_face_is_checked_again_when_a_pupil_moves(page, review):
    page.press("ap")
    page.says("Saved")
    assert (page.shown(), page.text("#reason")) == ("f01", "accepted")
    page.drag(0, (-40, 50))
    page.says("Saved")
    assert "right eye lie" in page.text("#reason")
    assert page.texts("#list .current.flagged") == ["f01 · corrected"]
    page.press("z")
    page.says("Saved")
    assert page.texts("#list .current.ok") == ["f01 · accepted"]


@slow
def test_a_photo_without_a_face_comes_first_and_three_clicks_fit_it(browser, review, sample):
    page, truth = Page(browser, review.serve()), find_face(sample / "m03.jpg").landmarks
    assert (page.shown(), "one eye" in page.text("#hint")) == ("faint", True)
    box = browser.run("return document.querySelector('#pictures img').getBoundingClientRect().toJSON()")
    for place in (truth[[0, 1, 96]] + 0.5) * box["width"] / review.face("faint")["size"][0]:
        browser.mouse(np.add(place, (box["x"], box["y"])), "down", "up")
    until(lambda: review.face("faint")["corrected"])
    assert np.median(np.linalg.norm(review.points("faint") - truth, axis=1)) < 3
    page.press("z")
    page.says("Saved")
    assert (review.face("faint")["status"], "one eye" in page.text("#hint")) == ("failed", True)


@slow
def test_a_click_chooses_the_smaller_of_two_people(page, review):
    page.go_to("two")
    whole = "const [view, photo] = ['#view', '#edge'].map((id) => document.querySelector(id).getBoundingClientRect());"
    assert page.browser.run(
        whole + "return photo.left >= view.left && photo.right <= view.right && photo.width > 500"
    )
    assert review.points("two")[0, 0] < 1000
    [ring] = page.circles("others")
    page.browser.mouse(ring, "down", "up")
    until(lambda: review.face("two")["corrected"])
    assert (review.points("two")[0, 0] > 1200, review.face("two")["status"]) == (True, "ok")


@slow
def test_a_group_is_turned_and_scaled_and_fitted_again_around_fixed_points(page, review):
    start, truth = page.circles(), review.points("f01")
    page.press("g")
    [handle], middle = page.circles("handle").round(), start.mean(axis=0)
    end = (middle + (handle - middle) @ [[0.6, 0.35], [-0.35, 0.6]]).round()
    page.browser.mouse(handle, "down", end, "up")
    page.says("Saved")
    factor = ((end - middle) @ [1, 1j]) / ((handle - middle) @ [1, 1j])
    before, after = ((each - each.mean(axis=0)) @ [1, 1j] for each in (truth, review.points("f01")))
    np.testing.assert_allclose(after, before * factor, atol=0.1)

    page.press(ESCAPE)
    for point in (0, 1, CHIN):
        page.drag(point, start[point] - page.circles()[point])
    page.says("Saved")
    fixed = review.points("f01")[[0, 1, CHIN]]
    page.press("f")
    until(lambda: np.median(np.linalg.norm(review.points("f01") - truth, axis=1)) < 1.5)
    assert review.points("f01")[[0, 1, CHIN]].tolist() == fixed.tolist()


@slow
def test_a_review_resumes_at_its_place_with_a_count_a_search_and_a_filter(page, review):
    order = review.ids
    page.go_to(order[2])
    page.press("a")
    page.shown()
    page.press("x")
    page.says("Saved")
    until(lambda: review.session.overview()["place"] == review.keys[order[4]])
    review.stop()
    review.begin()
    page = Page(page.browser, review.serve())
    assert (review.ids, page.shown(), page.text("#count")) == (order, order[4], "2 of 11 done")
    page.browser.find("#filter [value=excluded]").click()
    assert (page.texts("#list button"), page.shown()) == ([f"{order[3]} · excluded"], order[3])
    page.browser.find("#filter [value=all]").click()
    page.press("/A_LONG_nam")
    assert (len(page.texts("#list button")), page.shown()[-3:]) == (1, "f09")
    assert page.browser.run(
        "const row = document.querySelector('.current'); return row.scrollWidth <= row.clientWidth"
    )
    assert review.having("accepted") == [order[2]]


@slow
def test_jitter_is_no_correction_and_points_are_named_and_nudged(page, review):
    start = page.circles()
    page.drag(CHIN, (1, -1))
    assert (page.text("#label text"), page.text("#saved"), moved(review, "f01")) == ("130 chin", "Saved", [])
    page.press("i" + LEFT * 2)
    page.says("Saved")
    np.testing.assert_allclose(page.circles()[CHIN] - start[CHIN], (-2, 0), atol=0.01)
    assert (len(page.texts("#numbers text")), moved(review, "f01")) == (189, [CHIN])
    page.browser.find("#reset").click()
    page.says("Saved")
    assert review.having("corrected") == []


@slow
def test_a_move_that_cannot_be_right_is_taken_back_with_the_reason(page, review):
    start = page.circles()
    page.drag(0, (-330, 0))
    page.says("Not saved")
    assert "off the photo" in page.text("#refused")
    np.testing.assert_allclose(page.circles(), start)
    page.press("z")
    page.says("Saved")
    assert review.having("corrected") == []


@slow
def test_a_fit_after_a_reload_keeps_the_points_that_were_moved(page, review):
    for point, fixed in ((CHIN, [CHIN]), (NOSE, [NOSE, CHIN])):
        page.drag(point, (0, 15))
        page.says("Saved")
        before = review.points("f01")
        page.browser.reload()
        page.shown()
        page.press("f")
        until(lambda before=before: (review.points("f01") != before).any())
        assert review.points("f01")[fixed].tolist() == before[fixed].tolist()
    page.drag(0, (0, 5))
    assert page.browser.run("return document.querySelectorAll('#points .fixed').length") == 2
    page.press("z")
    page.says("Saved")
    assert review.face("f01")["fixed"] == [NOSE, CHIN]


@slow
def test_a_corrected_face_that_analyses_leave_out_is_not_done(browser, review, sample, tmp_path):
    photo = Image.open(sample / "m04.jpg")
    mouth = find_face(photo).landmarks[96, 1]
    photo.crop((0, 0, photo.width, round(mouth) + 15)).save(tmp_path / "cut.png")
    review.study.extract(tmp_path / "cut.png")
    review.begin()
    for id in ("cut", "f01"):
        review.edit(id, points={NOSE: list(review.points(id)[NOSE] + 1)})
    assert review.roster().used[["cut", "f01"]].tolist() == [False, True]
    page = Page(browser, review.serve())
    assert page.text("#count") == "1 of 12 done"
    page.go_to("cut")
    page.press("a")
    page.says("Saved")
    assert page.text("#count") == "2 of 12 done"


@slow
def test_a_tab_saves_in_the_next_review_after_another_tab_has_finished(browser, study, monkeypatch):
    addresses = []
    monkeypatch.setattr("webbrowser.open", addresses.append)

    def begin():
        addresses.clear()
        (thread := threading.Thread(target=study.review, daemon=True)).start()
        until(lambda: addresses)
        return thread

    thread, page = begin(), Page(browser, addresses[0])
    page.go_to("f01")
    first = browser.new_tab(page.address)
    page.shown()
    browser.find("#finish").click()
    thread.join(30)
    browser.switch_to(first)
    page.press("x")
    page.says("Not saved")
    assert "run “featurex review” again" in page.text("#failure")
    thread = begin()
    page.says("Saved")
    browser.find("#finish").click()
    thread.join(30)
    assert "f01" not in study.landmarks().ids


@slow
def test_a_fit_that_works_takes_the_last_failure_off_the_page(browser, review, sample):
    page, truth = Page(browser, review.serve()), find_face(sample / "m03.jpg").landmarks
    box = browser.run("return document.querySelector('#pictures img').getBoundingClientRect().toJSON()")
    places = (truth + 0.5) * box["width"] / review.face("faint")["size"][0] + (box["x"], box["y"])
    for point in (0, 1, 1):
        browser.mouse(places[point], "down", "up")
    until(lambda: "were not fitted" in page.text("#hint"))
    for point in (0, 1, 96):
        browser.mouse(places[point], "down", "up")
    until(lambda: "corrected" in page.text("#reason"))
    assert page.text("#hint") == ""


@slow
def test_space_does_not_repeat_a_button_that_was_clicked(page, review):
    page.go_to(review.ids[1])
    page.browser.find("#exclude").click()
    page.shown()
    page.press(" ")
    page.says("Saved")
    assert (page.shown(), review.having("excluded")) == (review.ids[2], [review.ids[1]])


@slow
def test_faces_that_a_held_key_passes_are_not_loaded(browser, review):
    page = Page(browser, review.serve())
    page.preloaded(review.keys[review.ids[3]])
    review.hold("face")
    review.asked.clear()
    browser.hold("n", len(review.ids))
    review.release()
    assert page.shown() == review.ids[-1]
    assert review.asked.isdisjoint(review.keys[id] for id in review.ids[2:-2])
