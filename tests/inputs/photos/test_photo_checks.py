import io
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks import photo_flaws as flaws
from featurex import InputError, Study
from featurex.commands.learn.examples import example_of, from_files, from_study
from featurex.faces import Photo
from featurex.inputs.photos.checks import assess_photos
from featurex.landmarks import find_face
from featurex.parallel import Workers
from featurex.schemes import FRL
from featurex.store.folder import Folder
from featurex.workspace.opening import Workspace


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study", jobs=1, progress=False)


def change(path, flaw, **options):
    pixels = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
    points = find_face(Photo.from_array(pixels)).landmarks
    Image.fromarray(flaw(pixels, points, np.random.default_rng(1), **options)).save(path, quality=92)


def test_each_flaw_is_called_by_its_name(study, photos):
    change(photos / "f01.jpg", flaws.masked)
    change(photos / "f02.jpg", flaws.with_sunglasses)
    change(photos / "f03.jpg", flaws.cut, above="upper_lip_top")
    change(photos / "f04.jpg", flaws.blurred, sigma=0.07, grain=5)
    change(photos / "f05.jpg", flaws.lids_lowered)
    change(photos / "f06.jpg", flaws.lids_lowered, opening=0.15)
    table = study.extract(photos).photos.set_index("id")
    assert "mouth and chin are hidden" in table.reason.f01
    assert "The eyes are hidden" in table.reason.f02
    assert "closed" not in table.reason.f02
    assert "The mouth and chin are cut off" in table.reason.f03
    assert "blurred" in table.reason.f04
    assert table.sharpness.idxmin() == "f04"
    assert "closed" in table.reason.f05
    assert (table.eye_opening.f06 < 0.2, table.status.f06) == (True, "ok")
    assert list(table.index[~table.used]) == ["f01", "f02", "f03"]
    exported = study.export(study.path.parent / "templates", "tem")
    assert [path.stem for path in exported] == study.landmarks().ids == list(table.index[3:])
    assert len(study.export(study.path.parent / "templates", "tem", with_hidden=True)) == len(table)


@pytest.mark.slow
def test_a_masked_face_is_used_for_its_eyes_alone_until_it_is_accepted(study, photos, command):
    change(photos / "f01.jpg", flaws.masked)
    study.extract(photos)
    measured = study.measure()
    assert "f01" not in set(measured.measures.id)
    assert measured.left_out.subject.tolist() == ["f01"]
    assert "f01" not in set(study.taxonomy(parts="mouth", k=2, name="mouths").members.id)
    assert "f01" in set(study.taxonomy(parts="eye", k=2).members.id)
    statuses = [study.assign(photos, name=name).set_index("id").status.f01 for name in ("mouths", None)]
    assert statuses == ["failed", "flagged"]

    assert command("accept", study.path, "f01")[0] == 0
    assert "f01" in set(study.update()["measure"].measures.id)
    assert study.assign(photos, name="mouths").set_index("id").status.f01 != "failed"
    assert command("accept", study.path, "f01", "--undo")[0] == 0
    assert "f01" not in set(study.measure().measures.id)
    study.exclude("f01")
    assert "f01" not in set(study.update()["taxonomy"].members.id)


def test_only_what_is_there_and_has_not_failed_can_be_accepted(study, photos):
    (photos / "empty.jpg").touch()
    study.extract(photos)
    for name, words in (("nobody", "no input or subject 'nobody'"), ("empty", "cannot be accepted")):
        with pytest.raises(InputError, match=words):
            study.accept(["f01", name])
    assert not Folder(study.path).decisions.accepted


def test_newer_formats_are_taken_in(study, photos):
    for id, suffix, format in (("f01", "avif", "AVIF"), ("f02", "HIF", "HEIF"), ("f03", "mpo", "MPO")):
        Image.open(photos / f"{id}.jpg").save(photos / f"{id}.{suffix}", format, quality=90)
        (photos / f"{id}.jpg").unlink()
    table = study.extract(photos).photos
    assert table.id[table.used].tolist()[:4] == ["f01", "f02", "f03", "f04"]


def test_records_that_could_not_be_completed_are_assessed(study, photos):
    shutil.copy(photos / "f01.jpg", photos / "f01 copy.jpg")
    study.extract(photos)
    folder = Folder(study.path)
    index = folder.index("photos")
    for entry in index.entries:
        for name in (
            "edge_sharpness",
            "steadiness",
            "light_colours",
            "turn",
            "smile",
            "eye_looks_closed",
            "cut_off",
            "covered",
        ):
            del entry.facts[name]
    old = replace(index, arrays={name: index.arrays[name] for name in ("landmarks", "thumbnail")})
    assert not any(each.reasons for each in assess_photos(old, folder.state.inputs["photos"]))


def test_shake_is_blur_in_any_direction_and_a_mirror_image_is_a_copy(study, photos):
    for number, degrees in enumerate((0, 40, 90, 125), 1):
        change(photos / f"f0{number}.jpg", flaws.shaken, degrees=degrees, grain=2 * number)
    cv2.imwrite(photos / "m01 mirrored.jpg", cv2.imread(photos / "m01.jpg")[:, ::-1])
    table = study.extract(photos, descriptors="none").photos.set_index("id").fillna({"reason": ""})
    assert list(table.index[table.reason.str.contains("blurred")]) == ["f01", "f02", "f03", "f04"]
    pair = table.loc[["m01", "m01 mirrored"]]
    assert pair.used.sum() == 1
    assert pair.reason.str.contains("mirror images").all()


def test_points_of_a_profile_are_named_as_one_and_not_used(study, photos):
    study.extract(photos, descriptors="none")
    folder = Folder(study.path)
    index = folder.index("photos")
    points = index.arrays["landmarks"].copy()
    points[0, :, 0] *= 0.35
    index.made[0].facts["yaw"] = index.made[1].facts["yaw"] = 58
    turned = replace(index, arrays={**index.arrays, "landmarks": points})
    profile, far_turned = assess_photos(turned, folder.state.inputs["photos"])[:2]
    assert profile.withheld and profile.reasons[0].startswith("The head is in profile")
    assert not far_turned.withheld and "turned about 58°" in far_turned.reasons[0]


def test_swapped_points_make_an_unusual_shape(study, photos, tmp_path):
    study.extract(photos, descriptors="none")
    study.export(points := tmp_path / "points", "tem")
    lines = (points / "f01.tem").read_text().splitlines()
    lines[126], lines[134] = lines[134], lines[126]
    (points / "f01.tem").write_text("\n".join(lines))
    table = study.extract(photos, landmarks=points).photos
    assert table.id[table.reason.str.contains("shape is far", na=False)].tolist() == ["f01"]


def test_a_chin_that_only_touches_the_edge_is_flagged_and_used(study, photos):
    def framed(pixels, points, rng):
        return pixels[: round(FRL.point(points, "chin")[1] + 0.015 * flaws.pupil_distance(points))]

    change(photos / "f01.jpg", framed)
    photo = study.extract(photos, descriptors="none").photos.iloc[0]
    assert (photo.used, photo.reason) == (
        True,
        "The chin is at the photo's edge, and may be a little cut off.",
    )


def test_a_card_shows_where_its_photo_ends(study, photos, page):
    change(photos / "f01.jpg", flaws.cut)
    study.extract(photos, descriptors="none")
    page.goto((study.path / "quality.html").as_uri())
    page.uncheck("#lines")
    card = np.asarray(Image.open(io.BytesIO(page.locator(".picture").first.screenshot())).convert("RGB"))
    height, width = card.shape[:2]
    assert np.ptp(card[round(0.9 * height), 5:-5], axis=0).max() == 0
    assert np.ptp(card[height // 2, width // 4 : -width // 4], axis=0).min() > 20


def test_real_covered_faces_and_morph_steps(study, shared):
    table = study.extract(shared("cases/covered_faces/photos")).photos
    assert table.hidden.tolist() == ["chin", "nose mouth chin", "nose mouth chin"]
    assert study.extract(shared("cases/morph_steps/photos")).photos.used.sum() == 11


def test_a_photo_with_the_points_of_another_is_not_used_until_it_is_accepted(study, photos, tmp_path):
    Study(tmp_path / "first", jobs=1, progress=False).extract(photos, descriptors="none")
    Study(tmp_path / "first", jobs=1, progress=False).export(points := tmp_path / "points", "tem")
    # The sitter of the next photo sat a little further to one side.
    pixels = cv2.imread(photos / "f01.jpg")
    cv2.imwrite(photos / "f01.jpg", np.roll(pixels, pixels.shape[1] // 25, axis=1))
    table = study.extract(photos, landmarks=points, descriptors="none").photos.set_index("id")
    assert (table.status.f01, list(table.index[~table.used])) == ("flagged", ["f01"])
    assert "not used until you accept it" in table.reason.f01
    assert "f01" not in study.landmarks().ids
    assert "f01" in study.landmarks(with_hidden=True).ids
    assert "f01" not in Workspace(study.path, Workers()).read().sample("photos", parts=["eye"]).ids
    with pytest.raises(InputError, match="do not fit the face"):
        example_of(from_files([photos], points)[0][0], FRL)
    study.accept("f01")
    assert "f01" in study.landmarks().ids
    assert example_of(from_study(Workspace(study.path, Workers()).read())[0][0], FRL)


def test_spectacles_are_a_variable(study, photos):
    for id in ("f02", "m01"):
        change(photos / f"{id}.jpg", flaws.with_spectacles)
    table = study.extract(photos, descriptors="none").photos
    assert table.id[table.spectacles == 1].tolist() == ["f02", "m01"]
    assert table.used.all()
    assert study.table(where="spectacles == 1").subject.tolist() == ["f02", "m01"]
