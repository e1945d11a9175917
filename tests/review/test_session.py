"""The server's side of the page, without a browser."""

import io
import json
import mimetypes
import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from featurex import InputError, Study
from featurex.commands.learn.examples import example_of, from_study
from featurex.faces.transforms import similarity, transform
from featurex.formats.shapes import write_shapes
from featurex.landmarks import find_face
from featurex.review.address import listen
from featurex.review.edits import Change, Edit
from featurex.schemes import FRL, MEDIAPIPE
from featurex.store.folder import Folder
from tests.review.serving import Review

CHIN = FRL.names["chin"][0]


def error(points, truth):
    """In pupil distances."""
    return np.linalg.norm(points - truth, axis=1)[FRL.on_face].mean() / np.linalg.norm(truth[0] - truth[1])


def placed(review, id, **request):
    points = review.post(id, request, "/fit").json["points"]
    assert review.edit(id, points=dict(enumerate(points))).status_code == 200
    return np.array(points)


def test_a_save_checks_a_face_as_the_next_command_does(review):
    pupil = review.points("f01")[0]
    review.edit("f01", accepted=True)
    answer = review.edit("f01", points={0: list(np.add(pupil, (-20, 25)))}).json
    assert (answer["accepted"], answer["status"]) == (False, "flagged")
    review.edit("f02", points={CHIN: list(review.points("f02")[CHIN] + 3)})
    review.edit("f02", accepted=True)
    review.edit("f03", excluded=True)
    shown = {id: (review.face(id)["status"], review.face(id)["reason"]) for id in review.ids}
    roster = review.roster()
    assert shown == {id: (row.status, row.reason) for id, row in roster.iterrows()}
    assert roster.review[["f01", "f02", "f03"]].tolist() == ["", "accepted", "excluded"]


def test_points_that_go_back_leave_no_correction(review):
    chin = review.points("f01")[CHIN]
    assert review.edit("f01", points={CHIN: list(chin + 5)}).json["corrected"]
    assert not review.edit("f01", points={CHIN: list(chin)}).json["corrected"]
    assert not list(review.study.path.glob("corrections/*"))


def test_an_edit_that_comes_again_or_late_changes_nothing(review):
    first = {"sender": "tab", "number": 1, "change": {"excluded": True}, "expected": {}}
    review.post("f01", first)
    review.post("f01", first | {"number": 2, "change": {"excluded": False}})
    assert not review.post("f01", first).json["excluded"]


def test_two_reviews_of_one_study_keep_each_others_moves(review):
    other, before = Review(review.study), review.points("f01")
    review.edit("f01", {5: list(before[5])}, points={5: [90, 90]})
    assert other.edit("f01", {5: list(before[5])}, points={5: [80, 80]}).status_code == 409
    assert other.edit("f01", enumerate(before.tolist()), accepted=True).status_code == 409
    other.edit("f01", {6: list(before[6])}, points={6: [70, 70]})
    assert review.points("f01")[5:7].tolist() == [[90, 90], [70, 70]]


def test_a_save_waits_for_another_command_and_brings_no_erased_subject_back(review):
    move = {CHIN: list(review.points("f01")[CHIN] + 5)}
    with Folder(review.study.path).locked():
        assert review.edit("f01", points=move).status_code == 503
    review.study.exclude("f01", erase=True)
    review.study.exclude("f02", subject=True)
    assert "erased" in review.edit("f01", points=move).json["error"]
    assert not list(review.study.path.glob("corrections/*"))
    assert "with its subject" in review.edit("f02", excluded=False).json["error"]


def test_clicks_give_points_to_a_photo_in_which_no_face_was_found(review, sample):
    truth = find_face(sample / "m03.jpg").landmarks
    assert (review.ids[0], review.face("faint")["status"]) == ("faint", "failed")
    assert (
        "do not make a face"
        in review.post("faint", {"clicks": [[1, 1], [50, 1], [99, 1]]}, "/fit").json["error"]
    )
    points = placed(review, "faint", clicks=(truth[[1, 0, 96]] + [[4, -3], [-2, 4], [3, 3]]).tolist())
    assert error(points, truth) < 0.03
    assert review.roster().landmarks["faint"] == "corrected"
    assert review.edit("faint", points=dict.fromkeys(range(FRL.size))).json["status"] == "failed"
    assert "No face was found" in review.roster().reason["faint"]


def test_clicks_place_a_face_even_where_the_networks_see_none(tmp_path):
    Image.new("RGB", (400, 400), "grey").save(tmp_path / "blank.png")
    study = Study(tmp_path / "study", jobs=1, progress=False)
    with suppress(InputError):
        study.extract(tmp_path / "blank.png")
    review = Review(study)
    points = placed(review, "blank", clicks=[[250, 250], [150, 250], [200, 140]])
    np.testing.assert_allclose(points[:2], [[250, 250], [150, 250]], atol=8)
    assert "sees no face" in review.roster().reason["blank"]


def test_the_smaller_face_stays_chosen_under_new_settings_and_another_detector(review, lab):
    larger, smaller = review.face("two")["found"]
    assert larger[0][0] < 1000 < smaller[0][0]
    placed(review, "two", clicks=smaller)
    for settings in ({"crop_size": 96}, {"detector": "mediapipe"}):
        review.study.extract(lab / "photos", **settings)
        row = review.roster().loc["two"]
        assert float(row.right_pupil_x) == pytest.approx(smaller[0][0], abs=5)
        assert (row.status, float(row.faces)) == ("ok", 2)
    review.begin()
    review.edit("two", points={0: smaller[0]})
    review.study.exclude("two", erase=True)
    assert not list(review.study.path.glob("corrections/*"))


def test_points_of_the_wrong_size_and_angle_are_fitted_around_fixed_ones(review):
    truth, fixed = review.points("f01"), [0, 1, CHIN]
    wrong = transform(similarity(truth[:2], np.add(truth[:2], [[40, -30], [5, 10]])), truth)
    wrong[fixed] = truth[fixed] + [[0, 0], [0, 0], [0, 6]]
    points = placed(review, "f01", points=wrong.tolist(), fixed=fixed)
    assert points[fixed].tolist() == wrong[fixed].tolist()
    assert error(points, truth) < 0.02 < 0.3 < error(wrong, truth)
    assert 2 < (points - truth)[CHIN + 1, 1] < 6


def test_a_template_that_is_not_the_detectors_is_shown_and_fitted(study, lab, tmp_path):
    study.extract(lab / "photos", detector="mediapipe")
    study.export(tmp_path / "points.tps", "tps")
    study.extract(lab / "photos", detector="refined", landmarks=tmp_path / "points.tps")
    review = Review(study)
    truth = review.points("f01")
    assert len(review.session.overview()["template"]["labels"]) == len(truth) == MEDIAPIPE.size
    points = placed(review, "f01", points=(truth + 15).tolist())
    assert np.linalg.norm(points - truth, axis=1).mean() < 4


def test_an_acceptance_lapses_when_a_landmark_file_changes(study, lab, tmp_path):
    study.export(tmp_path / "points", "tem")
    study.extract(lab / "photos", landmarks=tmp_path / "points")
    study.accept(["f01", "f02"])
    shutil.copy(tmp_path / "points/f03.tem", tmp_path / "points/f01.tem")
    assert Review(study).having("accepted") == ["f02"]


def test_a_picture_has_its_pixels_where_the_photo_does(review, lab):
    address = f"/faces/{review.keys['two']}/picture?token=token&left=300&top=400&right=600&bottom=650"
    picture = np.asarray(Image.open(io.BytesIO(review.app.test_client().get(address).data)), float)
    assert abs(picture - np.asarray(Image.open(lab / "photos/two.jpg"))[400:650, 300:600]).mean() < 1


def test_scripts_have_their_type_whatever_the_system_says(review, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_, **__: ("text/plain", None))
    assert review.app.test_client().get("/static/review.js").mimetype == "text/javascript"


def test_requests_are_refused_without_the_token_or_outside_the_page(review):
    client, face = review.app.test_client(), f"/faces/{review.keys['f01']}"
    for answer, status in (
        (client.get("/"), 403),
        (client.get("/faces"), 403),
        (client.get(f"{face}/picture?token=wrong"), 403),
        (client.post(face, json={}), 403),
        (client.get("/?token=token", headers={"Host": "other.example"}), 400),
        (client.get("/static/session.py"), 404),
        (client.get("/faces/99?token=token"), 422),
        (client.get(f"{face}/picture?token=token&right=9000&bottom=9"), 422),
        (review.post("f01", [[1, 2]]), 422),
        (review.post("f01", {"points": [[1, 2]]}, "/fit"), 422),
        (review.edit("f01", points={999: [1, 2]}), 422),
        (review.edit("f01", points={5: None}), 422),
        (review.edit("f01", points={0: [-50, 2]}), 422),
    ):
        assert answer.status_code == status
    assert review.having("corrected") == []


def test_a_review_comes_back_at_the_address_of_its_study(tmp_path):
    addresses = []
    for study in ("one", "one", "another"):
        listener, address = listen(tmp_path / study, 0)
        with listener, pytest.raises(InputError, match="in use"):
            listen(tmp_path / study, address.port)
        addresses.append(address)
    assert addresses[0] == addresses[1]
    assert addresses[1].token != addresses[2].token


@pytest.fixture
def digitised(study, lab, tmp_path):
    """Takes the study's points from files, and gives a function that lowers the chin in f01's."""
    study.export(tmp_path / "points", "tem")
    study.extract(lab / "photos", landmarks=tmp_path / "points")

    def lower_chin():
        lines = (path := tmp_path / "points/f01.tem").read_text().splitlines()
        x, y = map(float, lines[1 + CHIN].split())
        lines[1 + CHIN] = f"{x}\t{y + 2}"
        path.write_text("\n".join(lines))
        return [x, y + 2]

    return lower_chin


def is_asked(review):
    """Whether photos.csv and the page both ask for a choice between f01's correction and its file."""
    reason = review.roster().reason["f01"]
    review.begin()
    assert review.face("f01")["reason"] == reason
    return "accept the face" in reason and "Reset points" in reason


def test_each_edit_of_a_corrected_faces_file_is_flagged_until_the_user_decides(study, digitised):
    review = Review(study)
    nose = (review.points("f01")[55] + 2).tolist()
    review.edit("f01", points={55: nose})
    assert not is_asked(review)
    for keep in (lambda: study.accept("f01"), lambda: review.edit("f01", accepted=True)):
        digitised()
        assert is_asked(review)
        review.edit("f01", points={56: list(review.points("f01")[56] + 1)})
        assert is_asked(review)
        keep()
        assert (is_asked(review), review.points("f01")[55].tolist()) == (False, nose)
    chin = digitised()
    assert is_asked(review)
    review.edit("f01", points=dict(enumerate(review.face("f01")["automatic"])))
    assert (is_asked(review), review.points("f01")[CHIN].tolist()) == (False, chin)


def test_a_file_that_holds_the_corrected_points_is_not_flagged(review, lab, tmp_path):
    review.edit("f01", points={CHIN: list(review.points("f01")[CHIN] + 2)})
    review.study.export(tmp_path / "points", "tem")
    review.study.extract(lab / "photos", landmarks=tmp_path / "points")
    assert not is_asked(review)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_correction_of_the_last_release_opens_with_its_moved_points_fixed(study, digitised, accepted):
    review = Review(study)
    nose = (review.points("f01")[55] + 2).tolist()
    review.edit("f01", points={55: nose}, accepted=accepted)
    study.update()
    [path] = study.path.glob("corrections/*")
    saved = json.loads(path.read_text())
    path.write_text(json.dumps({name: saved[name] for name in ("id", "landmarks", "digests", "pupils")}))
    state = study.path / "study.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"format": 2}))
    assert is_asked(review) != accepted
    assert (review.face("f01")["fixed"], review.face("f01")["accepted"]) == ([55], accepted)
    digitised()
    assert (is_asked(review), review.points("f01")[55].tolist()) == (True, nose)


def test_learn_takes_the_chosen_person_and_a_face_that_was_marked(review, sample):
    placed(review, "two", clicks=review.face("two")["found"][1])
    placed(review, "faint", clicks=find_face(sample / "m03.jpg").landmarks[[0, 1, 96]].tolist())
    review.edit("faint", accepted=True)
    digitised, scheme = from_study(review.study._workspace.read())
    assert [each.id for each in digitised] == ["faint", "two"]
    for each in digitised:
        example = example_of(each, scheme)
        assert error(example.known, example.points) < 0.02


def test_a_new_photo_without_a_face_is_shown_next(review, tmp_path):
    order = review.ids
    review.session.mark_place(review.keys[order[4]])
    Image.new("RGB", (400, 400), "grey").save(tmp_path / "blank.png")
    review.study.extract(tmp_path / "blank.png")
    review.begin()
    assert review.ids == [*order[:4], "blank", *order[4:]]
    assert review.session.overview()["place"] == review.keys["blank"]


def test_the_page_messages_and_files_count_points_alike(review, tmp_path):
    review.study.export(tmp_path / "points", "tem")
    number = int(review.session.overview()["template"]["labels"][55].split()[0])
    in_file = np.loadtxt(tmp_path / "points/f01.tem", skiprows=number, max_rows=1)
    np.testing.assert_allclose(in_file, review.points("f01")[55], atol=1e-3)
    assert f"1 point: {number}, counted from 1" in review.edit("f01", points={55: None}).json["error"]


def test_excluding_a_duplicate_on_the_page_spares_its_original(photos, tmp_path):
    Image.open(photos / "f01.jpg").save(photos / "f01 copy.jpg", quality=60)
    (study := Study(tmp_path / "study", jobs=1, progress=False)).extract(photos)
    review = Review(study)
    assert "duplicate of f01" in review.face("f01 copy")["reason"]
    review.edit("f01 copy", excluded=True)
    assert [review.face(id)["excluded"] for id in ("f01", "f01 copy")] == [False, True]
    assert "f01" in study.landmarks().ids
    review.edit("f01 copy", excluded=False)
    review.edit("f01", excluded=True)
    assert [review.face(id)["excluded"] for id in ("f01", "f01 copy")] == [True, True]


def test_acceptances_do_not_pass_to_the_points_of_a_learnt_template(photos, tmp_path):
    (study := Study(tmp_path / "study", jobs=1, progress=False)).extract(photos)
    study.accept("f02")
    review, examples = Review(study), study.landmarks()
    write_shapes(replace(examples, points=examples.points + 3), "tem", tmp_path / "points")
    Study.learn(photos, landmarks=tmp_path / "points", output=tmp_path / "model.npz")
    seen = dict(enumerate(review.face("f01")["points"]))
    study.extract(photos, detector=tmp_path / "model.npz")
    with pytest.raises(InputError, match="Start the review again"):
        review.session.save(review.keys["f01"], Edit("a tab", 1, Change(accepted=True), seen))
    assert set(study.extract(photos).photos.review) == {""}
