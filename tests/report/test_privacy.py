"""report.html holds no id and no picture of one person, whatever it is asked for."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from featurex.analyses.registry import ANALYSES
from featurex.errors import InputError
from featurex.report.privacy import Ids, is_distinctive
from tests.report.reading import embedded, pixels, words

# Every id holds "qx", and so does each level that is one person's. `site` has two such, and one that is an id.
# The column `like_qx05` holds an id too.
RUNS = {
    "traits": [{"traits": "like_qx05,odd", "group": "site", "repeats": 1, "features": "structural"}],
    "correlate": [{"traits": "like_qx05,odd", "with_": "fwhr", "group": "site"}],
    "signature": [{"traits": "dominance,odd", "group": "site", "permutations": 19}],
    "morphospace": [{"group": "site", "permutations": 19}],
    "dimorphism": [{"sex": "gender", "group": "lab", "permutations": 19}],
    "taxonomy": [{"group": "site", "k": 2, "parts": "nose"}],
    "survey": [{"targets": 2}],
    "measure": [{"group": "id", "name": "qx03"}, {"group": "surname,gender"}],
    "average": [
        {"group": "id", "between": "qx00,qx01", "transform": "qx00", "name": "qxanna"},
        {"group": "site", "traits": "odd", "between": "Qxville,qx07"},
    ],
}


def magenta(image):
    return int((np.minimum(image[..., 0], image[..., 2]) - image[..., 1] > 150).sum())


def test_every_analysis_is_tried():
    assert RUNS.keys() == ANALYSES.keys(), (
        "add the new analysis to RUNS, with each setting that names a level"
    )


@pytest.mark.slow
def test_no_analysis_lets_an_id_or_a_face_into_the_report(sample, tmp_path):
    table = pd.read_csv(sample / "subjects.csv")[38:62].reset_index(drop=True)
    ids = [*(f"qx{number:02}" for number in range(23)), "qxanna"]
    (folder := tmp_path / "qx photos").mkdir()
    for old, id in zip(table.id, ids, strict=True):
        photo = np.array(Image.open(sample / f"{old}.jpg"))
        if id == "qx00":
            photo[: len(photo) // 3] = 255, 0, 255
        Image.fromarray(photo).save(folder / f"{id}.jpg")
    (folder / "qx98.jpg").write_text("not a photo")
    table = table.assign(
        id=ids,
        surname=[f"Qx{letter}son" for letter in "abcdefghijklmnopqrstuvwx"],
        site=["Qxville", "Qxton", *["qx07"] * 22],
        lab="Lab of qx07",
        odd=["usual"] * 23 + ["Qxish"],
        like_qx05=table.iq.where(table.index != 9),
    )
    study = Study(tmp_path / "study", jobs=1, progress=False)
    study.extract(folder, subjects=pd.concat([table, table[:1].assign(id="qx99")]))
    study.exclude("qx04")
    study.accept("qx00")
    results = [getattr(study, name)(**settings) for name, runs in RUNS.items() for settings in runs]

    page = (study.path / "report.html").read_text(encoding="utf-8")
    assert page.count("<h2 id=") == len(results) + 1
    assert not re.findall(r"(?i).{0,40}qx.{0,40}", words(page))
    pictures = [pixels(content) for kind, content in embedded(page) if kind != "svg+xml"]
    assert pictures and not any(map(magenta, pictures))
    (alone,) = study.path.glob("average-qxanna/faces/average_qx00.[pj]*")
    assert magenta(pixels(alone.read_bytes())) > 1000
    assert not re.findall(
        r"(?<![\w-])--[a-z].*", " ".join(line for each in results for line in each.findings)
    )


def test_ids_that_are_plain_numbers_stay_out_and_the_tables_keep_them(imported, model, undrawn, caplog):
    ids = [str(number) for number in range(701, 725)]
    study = imported(model.shapes(model.weights(24)), ids, score=range(24), site=["701"] + ["north"] * 23)
    averages = study.average(group="id", between="701,702")
    assert averages.averages.average.tolist() == ids
    assert averages.averages.file[0].startswith("faces/average_701.")
    assert study.measure(group="id").subjects.group.tolist() == ids
    assert set(study.traits("score", group="site", repeats=1).verdicts.group) == {"701", "north"}
    assert "score (701) is not analysed" in caplog.text and "unnamed" not in caplog.text
    assert not re.findall(r"\b70[12]\b", words((study.path / "report.html").read_text(encoding="utf-8")))
    with pytest.raises(InputError, match="Choose from 701, 702"):
        study.average(group="id", between="701,nobody")


def test_ids_are_struck_and_numbers_are_not():
    ids = Ids(filter(is_distinctive, ["001", "002", "12", "1_2", "P_07", "wave1/f3", "mean"]))
    kept = "The mean of 12 is 1.2, or 1–2 in 1,001 (p = 0.002), for P_070 and XP_07."
    assert ids.struck(kept) == kept
    assert ids.struck("From 001,002 to like_p 07. (Wave1/f3)") == "From [id],[id] to like_[id]. ([id])"
