"""Someone who has withdrawn stays out: under copies, under new id patterns, and in exports."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps

from featurex.tracking.picture_hashes import _signs, picture_hash

BY_PREFIX = "^([^_]+)_"


def shrunk(lab, face, path, mirrored=False):
    picture = ImageOps.scale(Image.open(lab.sample / f"{face}.jpg"), 0.7)
    (ImageOps.mirror(picture) if mirrored else picture).save(path, quality=75)


@pytest.mark.parametrize("how", ["--subject", "--erase"])
@pytest.mark.parametrize("deleted", ["never", "before", "long before", "after"])
def test_a_resized_copy_that_comes_later_stays_out(lab, how, deleted):
    lab.run("extract", "photos")
    if deleted.endswith("before"):
        Path("photos/f02.jpg").unlink()
    if deleted == "long before":
        lab.run("update")
    lab.run("exclude", "f02", how)
    if deleted != "never":
        Path("photos/f02.jpg").unlink(missing_ok=True)
        lab.run("update")
    shrunk(lab, "f02", "photos/web.jpg")
    shrunk(lab, "f02", "photos/flipped.jpg", mirrored=True)
    shrunk(lab, "f20", "photos/newcomer.jpg")
    printed = lab.run("update")
    assert ("web.jpg is a copy of an erased" in printed) == (how == "--erase")
    assert {"f02", "web", "flipped", "newcomer"} & set(lab.used()) == {"newcomer"}
    assert bool(list(Path("study").rglob("web.*"))) == (how == "--subject")

    # The name of the copy does not become theirs.
    lab.add("f21", "photos/web.jpg")
    lab.run("update")
    assert "web" in lab.used() and "flipped" not in lab.used()
    lab.run("exclude", "f02", "--undo")
    assert json.loads(Path("study/review.json").read_text())["exclusions"] == []


def test_a_picture_hash_tells_less_of_a_face_than_the_average_does(sample_study):
    thumbnails = np.load(sample_study().path / "arrays/photos.npz")["thumbnail"]
    for face in thumbnails[:20]:
        bits = np.unpackbits(np.frombuffer(picture_hash(face).to_bytes(32), np.uint8)) * 2.0 - 1
        assert np.corrcoef(bits @ _signs(), face)[0, 1] < np.corrcoef(thumbnails.mean(axis=0), face)[0, 1]


def test_stored_picture_hashes_keep_their_meaning():
    assert f"{picture_hash(np.arange(288) ** 2 % 251):x}".startswith("da8cb1bf364437e6")


@pytest.fixture
def two_each(lab):
    for path in list(Path("photos").iterdir()):
        path.rename(f"photos/{path.stem}_a.jpg")
    lab.add("f20", "photos/f02_b.jpg")
    lab.run("extract", "photos")
    return lab


def theirs(lab):
    return [id for id in lab.used() if id.startswith("f02")]


@pytest.mark.parametrize("how", ["--subject", "--erase"])
@pytest.mark.parametrize("words", [["measure"], ["extract", "photos"]])
def test_a_subjects_exclusion_follows_a_new_id_pattern(two_each, how, words):
    lab = two_each
    lab.run("exclude", "f02_a", how)
    assert theirs(lab) == ["f02_b"]
    printed = lab.run(*words, "--id-pattern", BY_PREFIX)
    assert ("erase those subjects again" in printed) == (how == "--erase")
    assert theirs(lab) == []
    assert "with its subject" in lab.run("exclude", "f02_b", "--undo", status=2)
    lab.add("f21", "photos/f02_c.jpg")
    lab.run("update")
    assert (theirs(lab), len(lab.used())) == ([], 11)
    lab.run("exclude", "f02", "--erase")
    assert not list(Path("study").rglob("f02*"))
    lab.run("exclude", "f02", "--undo")
    assert theirs(lab) == ["f02_a", "f02_b", "f02_c"]


@pytest.mark.parametrize("how", ["--subject", "--erase"])
def test_a_wrong_id_pattern_does_no_lasting_harm(two_each, how):
    lab = two_each
    lab.run("extract", "photos", "--id-pattern", BY_PREFIX)
    lab.run("exclude", "f02", how)
    decided = json.loads(Path("study/review.json").read_text())["exclusions"][0]["name"]
    for refused in (["--id-pattern", "^(x)"], ["--id-pattern", "^(.)", "--group", "nothing"]):
        lab.run("measure", *refused, status=2)
        assert json.loads(Path("study/review.json").read_text())["exclusions"][0]["name"] == decided
    lab.run("measure", "--id-pattern", "^(.)")
    assert len(lab.used()) == 6, "all the women are now one subject"
    lab.run("measure", "--id-pattern", BY_PREFIX)
    assert (theirs(lab), len(lab.used())) == ([], 11)


def test_a_new_face_under_the_old_name_of_an_excluded_photo_is_used(lab):
    lab.run("extract", "photos")
    lab.run("exclude", "f02")
    Path("photos/f02.jpg").rename("photos/blurred.jpg")
    lab.add("f20", "photos/f02.jpg")
    assert "until you decide" not in lab.run("update")
    assert {"f02", "blurred"} & set(lab.used()) == {"f02"}


def test_erasing_reaches_the_exports_in_the_study(lab):
    lab.run("extract", "photos")
    lab.run("table", "-o", "study/all.csv")
    lab.run("table", "-o", "study/edited.csv")
    Path("study/edited.csv").write_text(Path("study/edited.csv").read_text() + "a note\n")
    lab.run("table", "-o", "outside.csv")
    lab.run("export", "--format", "tem", "-o", "study/tem")
    small = ("--size", "60x80")
    lab.run("stimuli", "-o", "study/set", *small)
    lab.run("stimuli", "-o", "study/coded", "--anonymous", *small)
    for name, ends in (("with", ["f01", "f02"]), ("without", ["f01", "f03"])):
        lab.run("morph", *ends, "-o", f"study/{name}", "--steps", 3, *small)
    code = lab.table("coded_key").set_index("id").file["f02"]

    printed = lab.run("exclude", "f02", "--erase")
    assert "seem to name the subject: edited.csv." in printed
    files = [path for path in Path("study").rglob("*") if path.is_file()]
    naming = [
        p for p in files if p.suffix in (".csv", ".json") and b'f02"' in p.read_bytes().replace(b",", b'"')
    ]
    assert naming == [Path("study/edited.csv")]
    assert not {"f02", Path(code).stem, "contact_sheet"} & {path.stem for path in files}
    assert [len(lab.table(name)) for name in ("all", "set/stimuli", "coded_key")] == [11] * 3
    kept = ("tem/*.tem", "set/*.png", "coded/*.png", "with/*", "without/*.png", "all_codebook.csv")
    assert [len(list(Path("study").glob(each))) for each in kept] == [11, 11, 11, 0, 3, 1]
    assert len(pd.read_csv("outside.csv")) == 12

    lab.run("exclude", "f04", "--erase")
    assert len(lab.table("all")) == 10


def test_erasing_finds_a_name_as_it_was_typed(lab):
    lab.run("extract", "photos")
    lab.run("average", "--between", "F01,M01", "--transform", "F02,f03", "--size", "60x80")
    assert set(lab.table("average/transforms").id.dropna()) == {"f02", "f03"}
    lab.run("exclude", "f02", "--erase")
    assert "F02" not in Path("study/study.json").read_text()


def test_a_number_in_anothers_template_is_not_taken_for_an_erased_subject(lab):
    Path("photos/f02.jpg").rename("photos/6.jpg")
    lab.run("extract", "photos")
    lab.run("export", "--format", "tem", "-o", "study/tem")
    assert "seem to name the subject" not in lab.run("exclude", "6", "--erase")
    assert len(list(Path("study/tem").iterdir())) == 11
