"""What featurex 0.1.0 saved still opens, whole."""

import io
import json
import re
import shutil
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study
from featurex.analyses.registry import ANALYSES
from featurex.analyses.taxonomy.portable import Portable
from featurex.landmarks import find_face
from featurex.landmarks.networks import model_checksums
from featurex.landmarks.refiner import FIRST
from featurex.store.documents import json_digest
from featurex.store.index import pack, read_arrays, unpack
from tests.mishaps import add_comment, killed_at, swap

HERE = Path(__file__).parent
RESULTS = ["taxonomy", "survey", "traits", "measure"]


@pytest.fixture(scope="module")
def released():
    with zipfile.ZipFile(HERE / "lab.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def unpacked(released, root, in_reach):
    """The study names its sources under /lab. With `in_reach`, those paths lead to the copies beside it."""
    place = root if in_reach else root / "unplugged"

    def moved(match):
        return json.dumps(str(place / match[1]))

    for name, content in released.items():
        if name in ("study/study.json", "study/subjects.json"):
            content = re.sub(r'"/lab/([^"]*)"', moved, content.decode()).encode()
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    arrays = read_arrays(root / "study/arrays/shapes.npz")
    entries = [entry | {"facts": {"path": str(place / "shapes.tps")}} for entry in unpack(arrays["entries"])]
    np.savez(root / "study/arrays/shapes.npz", **arrays | {"entries": pack(entries)})
    return Study(root / "study", jobs=1, progress=False)


def check_whole(study, released):
    study.update()
    assert json.loads((study.path / "study.json").read_text())["format"] > 1
    for kind in ("photos", "scans", "shapes"):
        saved, shapes = np.load(io.BytesIO(released[f"study/arrays/{kind}.npz"])), study.landmarks(kind)
        kept = saved["ids"] != "f02"
        assert shapes.ids == saved["ids"][kept].tolist()
        if kind == "scans" and pd.read_csv(study.path / "scans.csv").landmarks.item() == "automatic":
            # A scan that is in reach has been fitted again, and its own points have steered that fit.
            assert 0 < np.linalg.norm(shapes.points - saved["landmarks"], axis=2).mean() < 2
        else:
            np.testing.assert_array_equal(shapes.points, saved["landmarks"][kept])
    photos = pd.read_csv(study.path / "photos.csv", index_col="id")
    assert photos.review.dropna().to_dict() == {"f02": "excluded", "m03": "accepted"}
    assert photos.landmarks["f04"] == "corrected"
    assert pd.read_csv(study.path / "prints.csv").used.tolist() == [True]
    for result in RESULTS:
        # A result whose method has changed since is kept as an earlier one, and so is the survey that rests on it.
        changed = ANALYSES["taxonomy" if result == "survey" else result].revision > 1
        folders = [] if changed else [study.path / result]
        (folder,) = folders or study.path.glob(f"earlier/{result}_*")
        for name, content in released.items():
            if name.startswith(f"study/{result}/") and "/received/" not in name:
                assert (folder / name.removeprefix(f"study/{result}/")).read_bytes() == content, name
    assert set(study.status().results.values()) == {"current"}
    for name in ("taxonomy/members.csv", "taxonomy/faces.csv", "survey/answers.csv"):
        before = pd.read_csv(io.BytesIO(released[f"study/{name}"]))
        pd.testing.assert_frame_equal(pd.read_csv(study.path / name)[list(before)], before)
    summary, file = pd.read_csv(study.path / "survey/summary.csv"), study.path / "taxonomy/taxonomy.npz"
    assert summary.answers.sum() == 4
    assert set(summary.taxonomy) == {Portable.load(file).id}, "the answers count for the remade taxonomy"


@pytest.mark.parametrize("in_reach", [True, False])
def test_the_study_opens_whole_and_goes_on(released, tmp_path, in_reach, undrawn, monkeypatch):
    study = unpacked(released, tmp_path, in_reach)
    if not in_reach:
        monkeypatch.delattr("featurex.scans.registration.register")
    check_whole(study, released)
    study.exclude("m06")
    assert sorted(study.update()) == sorted(RESULTS)
    assert pd.read_csv(study.path / "traits/verdicts.csv").n.tolist() == [10]
    answers = pd.read_csv(study.path / "survey/answers.csv")
    before = pd.read_csv(io.BytesIO(released["study/survey/answers.csv"]))
    pd.testing.assert_frame_equal(answers[list(before)], before)


@pytest.mark.parametrize("in_reach", [True, False])
def test_its_scans_get_their_own_points_if_they_are_in_reach(released, tmp_path, in_reach, undrawn):
    study = unpacked(released, tmp_path, in_reach)
    measures = study.measure(source="scans", name="scans").measures
    assert measures.inner_eye_width.item() == pytest.approx(34, abs=5)
    assert pd.read_csv(study.path / "scans.csv").landmarks.item() == ("automatic" if in_reach else "carried")
    report = (study.path / "report.html").read_text(encoding="utf-8")
    assert ("own surface and texture" in report, "placed on a mean face" in report) == (
        in_reach,
        not in_reach,
    )


def test_its_report_stops_showing_single_people_as_soon_as_it_opens(released, tmp_path, undrawn):
    study = unpacked(released, tmp_path, True)
    captions = ("representative, which is", "The members of every", "blended in", "what the clustering sees")
    assert all(caption in released["study/report.html"].decode() for caption in captions)
    for command in (partial(study.measure, source="photos"), study.update):
        command()
        report = (study.path / "report.html").read_text(encoding="utf-8")
        assert not any(caption in report for caption in captions)
    assert "The average of each type" in report


def test_its_decisions_follow_the_pixels_from_then_on(released, tmp_path, undrawn):
    study = unpacked(released, tmp_path, True)
    swap(tmp_path / "photos/f02.jpg", tmp_path / "photos/f04.jpg")
    study.update()
    for name in ("f02", "f04"):
        add_comment(tmp_path / f"photos/{name}.jpg")
    photos = study.extract(tmp_path / "photos").photos.set_index("id")
    assert (photos.review["f04"], photos.landmarks["f02"], photos.used.sum()) == ("excluded", "corrected", 11)


def test_a_result_that_a_kill_left_stale_is_not_taken_as_current(released, tmp_path, undrawn):
    study = unpacked(released, tmp_path, False)
    state = json.loads((study.path / "study.json").read_text())
    state["analyses"]["traits"]["stamp"] = json_digest("of other inputs")
    (study.path / "study.json").write_text(json.dumps(state))
    assert "traits" in study.update()


@pytest.mark.slow
def test_a_migration_that_is_killed_at_any_write_loses_nothing(released, tmp_path, undrawn):
    for writes in range(0, 100, 5):
        study = unpacked(released, tmp_path / "lab", False)
        with killed_at(writes):
            study.update()
        was_migrated = json.loads((study.path / "study.json").read_text())["format"] > 1
        check_whole(study, released)
        shutil.rmtree(tmp_path / "lab")
        if was_migrated:
            break
    assert 10 < writes < 95


def test_the_taxonomy_gives_the_codes_that_it_gave(released, photos):
    codes = pd.read_csv(io.BytesIO(released["study/taxonomy/faces.csv"]), index_col="id").code
    table = Study(HERE / "taxonomy.npz", jobs=1, progress=False).assign(photos).set_index("id")
    assert table.code[codes.index].tolist() == codes.tolist()


def test_a_result_that_took_a_missing_code_for_a_number_is_outdated(released, tmp_path, undrawn, monkeypatch):
    study = unpacked(released, tmp_path, False)
    monkeypatch.setattr("featurex.formats.tables.table.suspected_codes", lambda values: [values[0]])
    with pytest.raises(InputError, match="traits: No trait can be analysed"):
        study.update()
    (manifest,) = study.path.glob("earlier/traits_*/run.json")
    assert "reads its variables" in manifest.read_text()


def test_a_later_wave_takes_the_weights_that_the_study_began_with(released, sample, tmp_path):
    study, first = unpacked(released, tmp_path, True), model_checksums()[FIRST]
    photo = shutil.copy(sample / "m50.jpg", tmp_path)
    then, now = find_face(photo, refiner=first).landmarks, find_face(photo).landmarks
    assert abs(then - now).max() > 1
    for settings, expected in (({}, then), ({"detector": "refined"}, now)):
        study.extract(photo, **settings)
        shapes = study.landmarks("photos")
        np.testing.assert_allclose(shapes.points[shapes.ids.index("m50")], expected, atol=0.1)
    assert Portable.load(HERE / "taxonomy.npz").refiner == first
