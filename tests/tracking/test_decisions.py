"""Exclusions and corrections follow the face."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from tests.mishaps import add_comment, correct, swap


def test_an_excluded_face_stays_out_when_names_are_swapped_or_renumbered(lab):
    lab.run("extract", "photos")
    lab.run("exclude", "f02")
    swap("photos/f02.jpg", "photos/f05.jpg")
    lab.run("measure")
    assert {"f02", "f05"} & set(lab.table("measure/measures").id) == {"f02"}
    Path("photos/f05.jpg").unlink()
    Path("photos/f06.jpg").rename("photos/f05.jpg")
    assert "f05 was excluded, and is now another face's name" in lab.run("measure")
    assert "f05" in lab.used()
    lab.add("f02", "photos/back.jpg")
    lab.run("measure")
    assert "back" not in lab.used()


def test_a_file_that_replaces_an_excluded_one_stays_out_until_the_user_answers(lab):
    lab.run("extract", "photos")
    lab.run("exclude", "f02", "f03")
    Image.open("photos/f02.jpg").point(lambda value: 0.8 * value).save("photos/f02.jpg", quality=70)
    lab.add("f20", "photos/f03.jpg")
    for _ in range(2):
        assert "other content: f02, f03. They stay out until you decide" in lab.run("measure")
        assert not {"f02", "f03"} & set(lab.table("measure/measures").id)
    lab.add("f21", "photos/f03.jpg")
    assert "other content: f02, f03." in lab.run("update")
    lab.run("exclude", "f02")
    lab.run("exclude", "f03", "--undo")
    lab.add("f03", "photos/first take.jpg")
    assert "until you decide" not in lab.run("update")
    assert {"f02", "f03", "first take"} & set(lab.used()) == {"f03"}


def test_copies_of_an_excluded_photo_stay_out_even_without_it(lab):
    face = Image.open("photos/f03.jpg")
    face.resize((240, 240 * face.height // face.width), Image.Resampling.LANCZOS).save("photos/web.jpg")
    lab.run("extract", "photos")
    lab.run("exclude", "f03")
    lab.run("average")
    assert lab.table("average/averages").n.tolist() == [11]
    Path("photos/f03.jpg").unlink()
    lab.run("update")
    assert "web" not in lab.used()
    lab.run("exclude", "web", "--undo")
    assert "web" in lab.used()


def test_a_subject_is_excluded_with_their_later_photos(lab):
    for face, name in (("f01", "a_1"), ("f02", "a_2"), ("f03", "b_1"), ("f04", "c_1")):
        lab.add(face, f"named/{name}.jpg")
    lab.run("extract", "named", "--id-pattern", "^(.)_")
    lab.run("exclude", "a")
    lab.add("f05", "named/a_3.jpg")
    lab.run("update")
    assert lab.used() == ["b_1", "c_1"]
    assert "with its subject, a" in lab.run("exclude", "a_1", "--undo", status=2)
    for number in (1, 2, 3):
        Path(f"named/a_{number}.jpg").rename(f"named/d_{number}.jpg")
    Path("named/b_1.jpg").rename("named/a_1.jpg")
    lab.run("update")
    assert lab.used() == ["a_1", "c_1"]
    lab.run("exclude", "d", "--undo")
    assert len(lab.used()) == 5
    assert "no input or subject 'z'" in lab.run("exclude", "z", status=2)


def test_an_excluded_specimen_stays_out_when_it_is_digitised_again_and_renumbered(lab):
    points = np.random.default_rng(0).normal(size=(5, 9, 2))
    np.savez("shapes.npz", points=points, ids=list("abcde"))
    lab.run("import", "shapes.npz")
    lab.run("exclude", "c")
    np.savez("shapes.npz", points=points[1:].round(2), ids=list("abcd"))
    lab.run("update")
    assert lab.table("shapes").review.fillna("").tolist() == ["", "undecided", "undecided", "", ""]
    lab.run("exclude", "c", "--undo")
    assert lab.table("shapes").used.tolist() == [True, False, True, True, False]


@pytest.mark.parametrize("size", [540, 1400])
def test_a_correction_follows_the_pixels(lab, size):
    face = Image.open("photos/f01.jpg")
    face.resize((size, size * face.height // face.width)).save("photos/f01.jpg", quality=95)
    lab.run("extract", "photos")
    points = correct("study", "f01")
    lab.run("measure")
    add_comment("photos/f01.jpg")
    lab.run("update")
    np.testing.assert_array_equal(Study("study").landmarks().points[0], points)
    assert not lab.earlier("*"), "nothing that an analysis reads has changed"

    Image.open("photos/f01.jpg").save("photos/a.png")
    Path("photos/f01.jpg").rename("away.jpg")
    np.testing.assert_array_equal(Study("study").landmarks().points[0], points)
    Image.open("away.jpg").crop((9, 9, size, size)).save("photos/a.png")
    assert "The corrected landmarks of a " in lab.run("update")
    assert "fit no photo or scan now" in lab.run("status")
    Path("away.jpg").replace("photos/a.png")
    np.testing.assert_array_equal(Study("study").landmarks().points[0], points)


def traces(name):
    """The files of the study whose name or content holds a name, as text or in an array of text."""
    spellings = [name.encode(encoding) for encoding in ("utf-8", "utf-32-le")]
    files = (path for path in Path("study").rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in files
        if name in path.name or any(each in path.read_bytes() for each in spellings)
    )


def test_erasing_leaves_no_trace_but_digests(lab):
    table = pd.read_csv("subjects.csv").replace("f02", "first-name").assign(note="")
    table.loc[table.id == "first-name", "note"] = "only-theirs"
    table.to_csv("subjects.csv", index=False)
    Path("photos/f02.jpg").rename("photos/first-name.jpg")
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    correct("study", "first-name")
    for arguments in (
        ["taxonomy", "--k", 2, "--parts", "nose"],
        ["survey"],
        ["measure"],
        ["average", "--group", "gender", "--between", "female,male", "--transform", "first-name,m01"],
    ):
        lab.run(*arguments)
    Path("study/measure/notes.txt").write_text("first-name blinked")
    face = Path("study/faces/first-name.jpg").read_bytes()
    Path("photos/first-name.jpg").rename("photos/second-name.jpg")
    table.replace("first-name", "second-name").to_csv("subjects.csv", index=False)
    lab.run("measure")
    lab.run("taxonomy", "--k", 2, "--parts", "nose")

    printed = lab.run("exclude", "second-name", "--erase")
    (notes,) = lab.earlier("*/notes.txt")
    assert traces("first-name") == [notes.as_posix()]
    assert notes.relative_to("study").as_posix() in printed and "subjects.csv" in printed
    assert traces("second-name") == traces("only-theirs") == []
    assert not any(path.read_bytes() == face for path in Path("study").rglob("*.jpg"))
    assert not [path for path in lab.earlier("**/*") if path.suffix in (".png", ".npz", ".html", ".tem")]
    assert not list(Path("study/corrections").glob("*"))
    assert [len(pd.read_csv(path)) for path in lab.earlier("measure*/measures.csv")] == [11, 11]

    # Their file and their row are still in the sources, and a later photo of them arrives.
    lab.add("f30", "photos/later/second-name.jpg")
    lab.run("update")
    assert traces("second-name") == traces("only-theirs") == []
    assert len(lab.table("measure/measures")) == len(lab.table("photos")) == 11
    assert set(lab.table("average/transforms").id.dropna()) == {"m01"}
    lab.run("exclude", "second-name", "--undo")
    assert (lab.table("photos").subject == "second-name").sum() == 2
    assert traces("only-theirs") == ["study/subjects.json"]


def test_an_erasure_that_was_cut_short_is_finished_by_any_command(lab, monkeypatch):
    lab.run("extract", "photos")
    lab.run("measure")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("featurex.workspace.erasure._scrub", lambda *_: 1 / 0)
        lab.run("exclude", "m03", "--erase")
    assert b"m03" in lab.earlier("*/measures.csv")[0].read_bytes()
    lab.run("average")
    assert b"m03" not in lab.earlier("*/measures.csv")[0].read_bytes()
    assert not json.loads(Path("study/review.json").read_text())["exclusions"][0]["unfinished"]


def test_an_erased_subjects_name_does_not_erase_another_face(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("exclude", "f02", "--erase")
    Path("photos/f06.jpg").replace("photos/f02.jpg")
    assert "stay out until you decide" in lab.run("update")
    assert "f02" not in lab.used()
    lab.run("exclude", "f02", "--undo")
    assert "f02" in lab.used()
    assert lab.table("unmatched").to_numpy().tolist()[0] == ["f02", "row"], (
        "that row was the erased subject's"
    )


def test_a_renumbered_table_gives_the_new_holder_of_an_erased_name_their_row(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("exclude", "f02", "--erase")
    Path("photos/f06.jpg").replace("photos/f02.jpg")
    table = pd.read_csv("subjects.csv")
    table[table.id != "f02"].replace("f06", "f02").to_csv("subjects.csv", index=False)
    lab.run("update")
    lab.run("exclude", "f02", "--undo")
    assert Study("study").table().set_index("subject").iq["f02"] == table.set_index("id").iq["f06"]


@pytest.mark.parametrize("how", ["--erase", "--subject"])
def test_a_withdrawn_subjects_other_photo_stays_out_when_it_gets_their_name(lab, how):
    lab.add("f30", "photos/IMG_77.jpg")
    lab.run("extract", "photos", "--subjects", "subjects.csv", "--id-pattern", "^([fm]\\d+|IMG)")
    lab.run("exclude", "f05", how)
    Path("photos/f05.jpg").unlink()
    Path("photos/IMG_77.jpg").rename("photos/f05_b.jpg")
    assert "stay out until you decide" in lab.run("update")
    lab.add("f31", "photos/f05_c.jpg")
    assert "f05" not in set(Study("study").table().subject)
    lab.run("exclude", "f05_b", *["--erase"] * (how == "--erase"))
    assert "until you decide" not in lab.run("update")
    assert "f05" not in set(Study("study").table().subject)
    assert bool(list(Path("study/faces").glob("f05*"))) == (how != "--erase")


def test_an_erasure_that_finds_no_photo_says_so(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    Path("photos/f03.jpg").rename("photos/final.jpg")
    printed = lab.run("exclude", "f03", "--erase")
    assert "No photo, scan or print was erased for f03" in printed and "no row in the table: final" in printed


def test_erasing_subject_1_spares_group_1(lab):
    for number, photo in enumerate(sorted(Path("photos").glob("*.jpg")), 1):
        photo.rename(f"photos/{number}.jpg")
    pd.DataFrame({"id": range(1, 13), "sex": [1] * 6 + [2] * 6}).to_csv("subjects.csv", index=False)
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("average", "--group", "sex", "--between", "1,2", "--transform", "1,3", "--shape-only")
    lab.run("exclude", "1", "--erase")
    assert sorted(pd.read_csv(lab.earlier("*/members.csv")[0]).subject) == list(range(2, 13))
    lab.run("update")
    assert lab.table("average/averages").n.tolist() == [5, 6]
    assert set(lab.table("average/transforms").id.dropna()) == {"3"}


def test_erasing_one_end_of_a_transform_stops_that_analysis_alone(lab):
    lab.run("extract", "photos")
    lab.run("average", "--between", "f02,m01", "--shape-only")
    lab.run("exclude", "f02", "--erase")
    assert traces("f02.") == traces('"f02"') == []
    lab.run("measure")
    assert "an erased subject" in lab.run("update", status=2)
    lab.run("forget", "average")
    lab.run("update")


def test_erasing_scrubs_a_copied_result_and_names_the_users_files_in_the_study(lab):
    Path("photos/f02.jpg").rename("photos/Zoë.jpg")
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure")
    shutil.copytree("study/measure", "study/measure for the paper")
    exports = ["all.npz", "all.tps", "all.xlsx", "tem/Zoë.tem"]
    lab.run("table", "-o", "study/all.npz")
    lab.run("table", "-o", "study/all.xlsx")
    lab.run("export", "--format", "tps", "-o", "study/all.tps")
    lab.run("export", "--format", "tem", "-o", "study/tem")
    for name in exports:
        shutil.copy(f"study/{name}", f"study/my {Path(name).name}")
    printed = lab.run("exclude", "Zoë", "--erase")
    assert "name the subject: my Zoë.tem, my all.npz, my all.tps, my all.xlsx." in printed
    assert not any(Path("study", name).exists() for name in exports)
    assert "subjects.csv" not in printed, "it has no row of theirs"
    assert len(lab.table("measure for the paper/measures")) == 11


@pytest.mark.parametrize("how", ["--subject", "--erase"])
def test_a_file_that_is_renamed_for_an_excluded_subject_stays_out(lab, how):
    lab.add("f30", "photos/IMG0042.jpg")
    lab.run("extract", "photos", "--subjects", "subjects.csv", "--id-pattern", "^([fm][0-9]+)")
    lab.run("measure")
    lab.run("exclude", "f02", how)
    Path("photos/IMG0042.jpg").rename("photos/f02_smile.jpg")
    lab.run("update")
    assert len(lab.used()) == 11
    assert bool(traces("IMG0042")) == bool(traces("f02_smile")) == (how == "--subject")


@pytest.mark.parametrize("how", ["--subject", "--erase"])
def test_a_subject_stays_out_when_their_file_is_marked_as_withdrawn(lab, how):
    pd.read_csv("subjects.csv").assign(note=lambda table: "about-" + table.id).to_csv(
        "subjects.csv", index=False
    )
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("exclude", "f02", how)
    Path("photos/f02.jpg").rename("photos/f02 withdrawn.jpg")
    lab.run("update")
    pd.read_csv("subjects.csv").assign(age=30).to_csv("subjects.csv", index=False)
    lab.add("f30", "photos/later/f02.jpg")
    lab.run("update")
    assert len(lab.used()) == 11
    assert bool(traces("about-f02")) == (how == "--subject")
    lab.run("exclude", "f02", "--undo")
    assert len(lab.used()) == 13


def test_accepting_an_id_covers_every_kind_of_input(lab):
    lab.run("extract", "photos")
    lab.run("export", "--format", "npz", "-o", "faces.npz")
    lab.run("import", "faces.npz")
    assert "2 inputs accepted" in lab.run("accept", "F01")
    assert lab.table("photos").review[0] == lab.table("shapes").review[0] == "accepted"


@pytest.mark.parametrize("how", ["--subject", "--erase"])
def test_a_copy_under_the_wrong_name_does_not_keep_that_subject_out(lab, how):
    lab.add("f01", "photos/f02.jpg")
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("exclude", "f01", how)
    Path("photos/f01.jpg").unlink()
    lab.run("update")
    lab.add("f02", "photos/f02.jpg")
    lab.run("update")
    assert "f02" in lab.used() and "f02" not in set(lab.table("unmatched").subject)


def test_erasing_reaches_results_that_were_grouped_by_id(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure", "--group", "id")
    lab.run("exclude", "m03", "--erase")
    (summary,) = lab.earlier("measure*/summary.csv")
    assert set(pd.read_csv(summary).group) == set(lab.used())


@pytest.mark.parametrize("exact", [True, False])
def test_a_copy_is_excluded_alone_and_an_original_with_its_copies(lab, exact):
    lab.add("f01", "photos/f01 copy.jpg")
    if not exact:
        Image.open("photos/f01.jpg").save("photos/f01 copy.jpg", quality=60)
    lab.run("extract", "photos")
    assert "stays in use" in lab.run("exclude", "f01 copy")
    lab.add("f07", "photos/f07.jpg")
    lab.run("update")
    assert lab.table("photos").review.fillna("").tolist()[:2] == ["", "excluded"] and "f01" in lab.used()
    lab.run("exclude", "f01 copy", "--undo")
    lab.run("exclude", "f01")
    assert lab.table("photos").review.tolist()[:2] == ["excluded", "excluded"]


def test_a_subjects_name_excludes_the_better_copy_that_stands_for_them(lab):
    face = Image.open("photos/f01.jpg")
    face.resize((face.width * 4 // 3, face.height * 4 // 3), Image.Resampling.LANCZOS).save(
        "photos/DSC_0815.jpg"
    )
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    assert "DSC_0815" in lab.used()
    lab.run("exclude", "f01")
    assert len(lab.used()) == 11


@pytest.mark.parametrize("placeholder", ["empty", "blank picture"])
@pytest.mark.parametrize("how", ["--subject", "--erase"])
def test_no_decision_passes_through_files_that_are_alike_for_a_while(lab, placeholder, how):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    points = correct("study", "m03")
    lab.run("exclude", "f05", how)
    for name in ("f05", "m03"):
        Path(f"photos/{name}.jpg").write_bytes(b"")
        if placeholder != "empty":
            Image.new("RGB", (300, 300), "grey").save(f"photos/{name}.jpg")
    lab.run("update")
    Path("photos/f05.jpg").unlink()
    lab.run("update")
    lab.add("m03", "photos/m03.jpg")
    lab.run("update")
    assert "m03" in lab.used() and len(lab.used()) == 11
    assert bool(traces('"f05"')) == (how == "--subject")
    lab.run("exclude", "f01", "--erase")
    shapes = Study("study").landmarks()
    np.testing.assert_array_equal(shapes.points[shapes.ids.index("m03")], points)


@pytest.mark.parametrize("how", [[], ["--subject"], ["--erase"]])
@pytest.mark.parametrize("was_whole_before", [False, True])
def test_a_file_that_is_excluded_while_half_copied_stays_out(lab, how, was_whole_before):
    whole = Path("photos/f06.jpg").read_bytes()
    if was_whole_before:
        lab.run("extract", "photos")
    Path("photos/f06.jpg").write_bytes(whole[: len(whole) // 2])
    lab.run("extract", "photos")
    lab.run("exclude", "f06", *how)
    Path("photos/f06.jpg").write_bytes(whole)
    assert "until you decide" not in lab.run("measure")
    assert len(lab.used()) == 11 and "f06" not in lab.used()
    lab.run("exclude", "f06", "--undo")
    lab.add("f20", "photos/f06.jpg")
    lab.run("update")
    assert len(lab.used()) == 12


def test_erasing_copes_with_a_taxonomy_file_that_was_copied_in_the_study(lab):
    lab.run("extract", "photos")
    lab.run("taxonomy", "--k", 2, "--parts", "nose")
    shutil.copy("study/taxonomy/taxonomy.npz", "study/for a colleague.npz")
    lab.run("exclude", "f02", "--erase")
    assert traces("f02") == [] and Path("study/for a colleague.npz").exists()


def test_an_acceptance_holds_for_exactly_the_points_that_were_accepted(lab):
    lab.run("extract", "photos")
    lab.run("accept", "f01")
    add_comment("photos/f01.jpg")
    lab.run("extract", "photos", "--crop-size", 96)
    assert lab.table("photos").review[0] == "accepted"
    assert "no longer accepted" in lab.run("extract", "photos", "--detector", "mediapipe")
    assert lab.table("photos").review.isna().all()
    lab.run("extract", "photos", "--reset", "detector")
    assert lab.table("photos").review[0] == "accepted"
