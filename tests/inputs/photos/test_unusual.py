import shutil

import numpy as np
import pytest

from benchmarks import photo_flaws as flaws
from featurex import Study
from featurex.inputs.assessment import Assessment
from featurex.inputs.photos.unusual import check_unusual
from tests.inputs.photos.test_photo_checks import change

AT_REST = {"yaw": 0, "pitch": 0, "roll": 0, "mouth_opening": 0, "smile": 0}


def flagged(**columns):
    """The rows that are flagged, of photos that differ only in these columns."""
    rows = zip(*columns.values(), strict=True)
    photos = [Assessment(AT_REST | dict(zip(columns, row, strict=True))) for row in rows]
    check_unusual(photos, "frl")
    return [row for row, photo in enumerate(photos) if photo.reasons]


@pytest.mark.parametrize("count", [3, 6, 20, 200])
@pytest.mark.parametrize(
    ("name", "odd"), [("yaw", -25), ("pitch", 28), ("roll", 20), ("mouth_opening", 0.12), ("smile", 0.8)]
)
def test_one_photo_stands_out_in_a_studio_of_any_size(count, name, odd):
    others = np.random.default_rng(0).uniform(0, abs(odd) / 6, count - 1)
    assert flagged(**{name: [odd, *others]}) == [0]


def test_snapshots_are_seldom_flagged_but_the_oddest_is():
    rng = np.random.default_rng(0)
    rows = flagged(yaw=[48, *rng.normal(0, 13, 299)], mouth_opening=rng.uniform(-0.2, 0.3, 300).clip(0))
    assert rows[0] == 0
    assert len(rows) < 6


@pytest.mark.parametrize("people", [3, 5, 50])
def test_a_kind_of_photo_that_everybody_has_is_usual(people):
    assert not flagged(mouth_opening=[0, 0.15] * people)
    assert not flagged(smile=[0, 0, 0.6, 2] * people, mouth_opening=[0, 0, 0, 0.2] * people)
    assert not flagged(yaw=[0, 1, -2, 2, 40] * people)


def test_a_frontal_photo_stands_out_among_turned_ones():
    assert flagged(yaw=[0, 40, 44, 38, 41, 45]) == [0]


def test_a_cast_is_flagged_but_dark_skin_and_greyscale_are_not(photos, tmp_path):
    change(photos / "f01.jpg", flaws.tinted, gains=flaws.CASTS[0])
    change(photos / "f02.jpg", flaws.grey)
    # Melanin takes most from blue, and leaves the eyes as they are.
    change(photos / "f03.jpg", darker_skin)
    table = Study(tmp_path / "study", jobs=1, progress=False).extract(photos, descriptors="none").photos
    assert table.id[table.reason.str.contains("colour", na=False)].tolist() == ["f01"]


def darker_skin(pixels, points, rng):
    eyes = [flaws.FRL.outline(points, f"{side}_eye") for side in ("right", "left")]
    return flaws._painted(flaws.tinted(pixels, points, rng, (0.6, 0.5, 0.42)), pixels, eyes)


def test_a_real_smile_is_flagged_among_neutral_photos_alone(shared, london, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    smiles = sorted(shared("data/london/smiling").glob("*.jpg"))
    study = Study(tmp_path / "study", jobs=1, progress=False)
    for path in [*list(london)[:10], smiles[0]]:
        shutil.copy(path, folder)
    table = study.extract(folder, descriptors="none").photos
    assert table.id[table.status != "ok"].tolist() == [smiles[0].stem]
    for path in smiles[1:10]:
        shutil.copy(path, folder)
    assert set(study.extract(folder).photos.status) == {"ok"}
