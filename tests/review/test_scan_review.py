"""The review of scans."""

import shutil

import numpy as np
import pandas as pd
import pytest

from featurex import Study
from featurex.review.scans import ScanSession
from tests.browsers import until
from tests.review.serving import Review
from tests.review.test_page import Page
from tests.scanning import named, write_face


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    root = tmp_path_factory.mktemp("scanned")
    write_face(root / "atlas.ply", 0, spacing=3)
    write_face(root / "scans/s1.ply", 1, unit_mm=10)
    Study(root / "study", jobs=1, progress=False).register(root / "scans", atlas=root / "atlas.ply")
    return root


@pytest.fixture
def review(scanned, tmp_path, undrawn):
    study = Study(shutil.copytree(scanned / "study", tmp_path / "study"), jobs=1, progress=False)
    review = Review(study, ScanSession)
    yield review
    review.stop()


def copies(review, words):
    """The indices of a point in the views that show it, the front first."""
    return [
        index for index, label in enumerate(review.session.overview()["template"]["labels"]) if words in label
    ]


def test_a_point_dragged_in_the_browser_stays_on_the_surface_through_a_new_register(
    browser, review, scanned, tmp_path
):
    before, page = named(review.study, tmp_path / "before.csv"), Page(browser, review.serve())
    front, side = copies(review, "left mouth corner (cheilion, ch)")
    start = page.circles()
    page.drag(front, (10, 0))
    until(lambda: page.circles()[side, 0] > start[side, 0] + 1)  # The cheek recedes beside the mouth.
    page.press("z")
    until(lambda: not review.having("corrected"))
    page.press("y")
    until(lambda: review.having("corrected"))
    page.press("a")
    until(lambda: review.having("accepted"))

    row = review.study.register(scanned / "scans").scans.iloc[0]
    assert (row.landmarks, row.review) == ("corrected", "accepted")
    moves = (named(review.study, tmp_path / "after.csv") - before).loc["s1"].pow(2).sum(axis=1) ** 0.5
    assert 0.3 < moves["left_mouth_corner"] < 0.8, "in centimetres"
    assert moves[["right_mouth_corner", "nose_tip", "left_eye_outer"]].max() == 0


def test_a_midline_point_slides_along_the_profile_and_reset_takes_it_back(review):
    (front, _, left), before = copies(review, "pronasale"), review.points("s1")
    assert review.edit("s1", points={left: (before[left, :2] + [-10, -25]).tolist()}).status_code == 200
    after = review.points("s1")
    assert after[front, 0] == pytest.approx(before[front, 0], abs=0.01)
    assert 15 < before[front, 1] - after[front, 1] < 30
    assert after[left, 0] >= before[left, 0] - 1, "it has not left the surface"

    stale = review.edit("s1", {front: before[front].tolist()}, points={front: before[front, :2].tolist()})
    assert stale.status_code == 409
    assert review.edit("s1", points={front: [801, 5]}).status_code == 422
    review.edit("s1", points=dict(enumerate(review.face("s1")["automatic"])))
    assert not list(review.study.path.glob("corrections/*"))


def test_a_point_that_the_scan_lacks_can_be_placed(review, tmp_path):
    (tragion,), (_, corner) = copies(review, "left tragion"), copies(review, "left eye outer")
    assert tragion in review.face("s1")["unused"]
    review.edit("s1", points={tragion: (review.points("s1")[corner, :2] + [60, 60]).tolist()})
    table = named(review.study, tmp_path / "points.csv").loc["s1"]
    assert np.isfinite(table.loc["left_tragion"]).all() and "right_tragion" not in table.index
    assert pd.read_csv(review.study.path / "scans.csv").landmarks.item() == "corrected"
