"""A study follows its sources, and keeps those that it cannot reach."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurex import Study
from featurex.formats.shapes import Shapes, write_shapes


def shapes_file(name, ids, seed):
    points = np.random.default_rng(0).normal(size=(8, 2)) + np.random.default_rng(seed).normal(
        0, 0.1, (9, 8, 2)
    )
    write_shapes(Shapes(ids, points[: len(ids)]), "tps", Path(name))


def test_a_flag_holds_until_it_is_given_anew_or_reset(lab):
    lab.run("extract", "photos")
    lab.run("export", "--format", "tem", "-o", "points")
    lab.run("extract", "photos", "--landmarks", "points", "--crop-size", 96)
    lab.add("f07", "photos/f07.jpg")
    lab.run("extract", "photos")
    assert lab.table("photos").landmarks.value_counts().to_dict() == {"file": 12, "detector": 1}
    assert Image.open("study/crops/segmented/f07.png").size == (96, 96)

    Path("points").rename("unplugged")
    lab.add("f08", "photos/f08.jpg")
    assert "unavailable" in lab.run("extract", "photos")
    assert lab.table("photos").landmarks.value_counts().to_dict() == {"file": 12, "detector": 2}
    lab.run("extract", "photos", "--reset", "landmarks")
    assert set(lab.table("photos").landmarks) == {"detector"}
    assert Image.open("study/crops/segmented/f07.png").size == (96, 96)
    lab.run("extract", "photos", "--reset", "crop-size")
    assert Image.open("study/crops/segmented/f07.png").size == (128, 128)


def test_each_folder_keeps_its_own_landmark_files(lab):
    lab.add("f07", "wave2/f07.jpg")
    for name in ("photos", "wave2"):
        Study(f"scratch {name}", 1, False).extract(name)
        Study(f"scratch {name}").export(f"{name} points", "tem")
        lab.run("extract", name, "--landmarks", f"{name} points")
    assert set(lab.table("photos").landmarks) == {"file"}


@pytest.mark.parametrize("after", [["measure", "--group", "gender"], ["update"]])
def test_changes_are_taken_in_first_and_said(lab, after):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("export", "--format", "tem", "-o", "points")
    lab.run("extract", "photos", "--landmarks", "points")
    lab.run("measure", "--group", "gender")
    before = lab.table("measure/measures").set_index("id")

    Path("subjects.csv").write_text(Path("subjects.csv").read_text().replace("f01,female", "f01,male"))
    lines = Path("points/f02.tem").read_text().splitlines()
    lines[130] = " ".join(str(float(value) + 6) for value in lines[130].split())
    Path("points/f02.tem").write_text("\n".join(lines))
    Path("photos/f03.jpg").unlink()
    status = lab.run("status")
    assert status.count(": changed") == 3 and "1 gone (f03.jpg)" in status
    printed = lab.run(*after)
    assert all(words in printed for words in ("subjects.csv", "1 missing (f03)", "1 changed (f02)"))
    now = lab.table("measure/measures").set_index("id")
    assert now.group["f01"] == "male" and "f03" not in now.index
    assert now.lower_face_ratio["f02"] > before.lower_face_ratio["f02"] + 0.005
    assert lab.run("status").count(": unchanged") == 3


def test_a_new_version_of_an_imported_file_replaces_it_whole(lab):
    shapes_file("a.tps", ["p", "q", "r"], 1)
    lab.run("import", "a.tps")
    shapes_file("a.tps", ["p", "q"], 2)
    assert "1 missing (r); 2 changed (p, q)" in lab.run("measure")
    assert lab.table("measure/measures").id.tolist() == ["p", "q"]
    Path("a.tps").rename("renamed.tps")
    assert "takes the place of" in lab.run("import", "renamed.tps")
    assert lab.table("shapes").file.tolist() == ["renamed.tps"] * 2 + ["a.tps"]


def test_imports_that_share_ids_are_refused_until_one_is_dropped(lab):
    shapes_file("females.tps", ["0", "1", "2"], 1)
    shapes_file("males.tps", ["0", "1"], 2)
    lab.run("import", "females.tps")
    Path("females.tps").rename("unplugged")
    assert "different specimens the same ids" in lab.run("import", "males.tps", status=2)
    assert lab.table("shapes").file.tolist() == ["females.tps"] * 3
    lab.run("forget", "females.tps")
    lab.run("import", "males.tps")
    assert lab.table("shapes").file.tolist() == ["males.tps"] * 2


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_an_unplugged_folder_stays_with_its_results(lab, leaves_a_folder):
    lab.add("f07", "drive/f07.jpg")
    lab.run("extract", "photos")
    lab.run("extract", "drive")
    lab.run("measure")
    Path("drive").rename("unplugged")
    if leaves_a_folder:
        Path("drive").mkdir()
    assert "drive is unavailable" in lab.run("extract", "photos")
    assert "measure: current" in lab.run("status")
    Path("study/arrays/photos.npz").unlink()
    lab.run("average")
    assert lab.table("average/averages").n.tolist() == [13]
    assert "its landmarks are unavailable" in lab.run("extract", "photos", "--crop-size", 96, status=2)
    lab.run("forget", "drive")
    assert len(lab.used()) == 12 and not list(Path("study").rglob("f07.*"))


def test_two_sites_with_one_name_are_never_mixed(lab):
    lab.add("f07", "site1/IMG_0001.jpg")
    lab.add("f08", "site2/IMG_0001.jpg")
    lab.add("m08", "site2/IMG_0002.jpg")
    lab.run("extract", "site1")
    assert "different photos of the same name" in lab.run("extract", "site2", status=2)
    Path("site2/IMG_0001.jpg").rename("site2/IMG_0003.jpg")
    lab.run("extract", "site2")
    lab.add("m07", "site1/IMG_0002.jpg")
    lab.run("update")
    rows = lab.table("photos").set_index("id")
    assert lab.used() == ["IMG_0001", "IMG_0002", "IMG_0003"]
    assert "has a different IMG_0002" in rows.reason["site1/IMG_0002"]


def test_a_retake_in_a_subfolder_affects_only_its_namesake(lab):
    lab.add("f07", "photos/wave2/f07.jpg")
    lab.add("f08", "photos/retakes/f01.jpg")
    lab.run("extract", "photos")
    assert lab.table("photos").subject.tolist()[-2:] == ["retakes/f01", "f07"]
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    assert lab.table("photos").subject.tolist()[-2:] == ["f01", "f07"]
    assert set(lab.table("unmatched").lacks) == {"file"}


def test_names_that_differ_in_case_have_records_of_their_own(lab):
    for number in range(1, 7):
        lab.add(f"f0{number}", f"upper/IMG_{number}.jpg")
        lab.add(f"m0{number}", f"lower/img_{number}.jpg")
    lab.run("extract", "upper")
    lab.run("extract", "lower")
    assert "0 photos processed, 12 unchanged" in lab.run("extract", "upper")
    assert len(lab.used()) == lab.table("photos").subject.nunique() == 12
    for pattern in ("arrays/photos/*", "faces/*"):
        files = list(Path("study").glob(pattern))
        assert (
            len({path.name.casefold() for path in files}) == len({path.read_bytes() for path in files}) == 12
        )


@pytest.mark.parametrize(
    ("small", "original"),
    [("photos/f01.jpg", "photos/DSC_0815.jpg"), ("photos/f01.jpg", "originals/f01.jpg")],
)
def test_the_better_of_two_copies_is_used_as_that_subject(lab, small, original):
    lab.add("f01", original)
    face = Image.open(original)
    face.resize((face.width * 2 // 3, face.height * 2 // 3), Image.Resampling.LANCZOS).save(small, quality=80)
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("extract", Path(original).parent)
    rows = lab.table("photos")
    assert rows.width[rows.used & (rows.subject == "f01")].tolist() == [face.width]
    assert rows.used.sum() == 12


def test_forget_takes_a_table_from_python_and_a_results_folder(lab):
    study = Study("study", jobs=1, progress=False)
    study.extract("photos", subjects=pd.read_csv("subjects.csv"))
    study.measure(name="Pilot")
    Path("photos").rename("unplugged")
    assert lab.run("exclude", "f01").count("unavailable") == 1
    assert "f02 was not excluded" in lab.run("exclude", "f02", "--undo")
    study.forget([list(study.status().sources)[-1], "study/measure-Pilot"])
    assert list(study.status().sources.values()) == ["unavailable"] and not study.status().results


def test_update_remakes_all_that_it_can(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("signature", "--traits", "iq", "--permutations", 9)
    lab.run("measure")
    pd.read_csv("subjects.csv").drop(columns="iq").to_csv("subjects.csv", index=False)
    Path("photos/f01.jpg").unlink()
    assert "signature: subjects.csv has no column 'iq'" in lab.run("update", status=2)
    assert len(lab.table("measure/measures")) == 11
    lab.run("forget", "signature")
    assert "up to date" in lab.run("update")


def test_a_broken_source_stops_commands_and_loses_nothing(lab):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure", "--group", "gender")
    good = Path("subjects.csv").read_text()
    Path("subjects.csv").write_text(good + "f01,male,1\n")
    assert "are all subject 'f01'" in lab.run("measure", "--group", "gender", status=2)
    assert "subjects.csv: changed" in lab.run("status")
    Path("subjects.csv").write_text(good)
    assert "up to date" in lab.run("update")


def test_a_study_follows_the_sources_that_were_copied_with_it(lab, monkeypatch, tmp_path_factory):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    lab.run("measure", "--group", "gender")
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("laptop") / "project"))
    assert "measure: current" in lab.run("status")
    Path("photos/f01.jpg").unlink()
    Path("subjects.csv").write_text(Path("subjects.csv").read_text().replace("f02,female", "f02,male"))
    lab.run("update")
    assert lab.table("measure/subjects").group.value_counts().to_dict() == {"male": 7, "female": 4}


def test_a_study_that_moved_alone_does_not_take_up_a_strangers_folder(lab, monkeypatch, tmp_path_factory):
    lab.run("extract", "photos")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.move("study", elsewhere)
    monkeypatch.chdir(elsewhere)
    lab.add("m30", "photos/f01.jpg")
    assert "Took in" not in lab.run("update")
    assert len(lab.used()) == 12


def test_a_table_that_moved_with_the_study_is_found_though_the_photos_stayed(
    lab, monkeypatch, tmp_path_factory
):
    lab.run("extract", "photos", "--subjects", "subjects.csv")
    home = tmp_path_factory.mktemp("elsewhere")
    for name in ("study", "subjects.csv"):
        shutil.move(name, home)
    monkeypatch.chdir(home)
    assert "unavailable" not in lab.run("update")
    pd.read_csv("subjects.csv").assign(age=30).to_csv("subjects.csv", index=False)
    assert "Took in changes" in lab.run("update")


def test_landmark_files_among_the_photos_move_with_them(lab):
    lab.run("extract", "photos")
    lab.run("export", "--format", "tem", "-o", "points")
    shutil.move("points", "photos")
    lab.run("extract", "photos", "--landmarks", "photos/points")
    Path("photos").rename("moved")
    assert "unavailable" not in lab.run("extract", "moved")
    assert set(lab.table("photos").landmarks) == {"file"}


def test_photos_that_moved_while_their_points_were_unavailable_survive_an_unplugging(lab):
    lab.run("extract", "photos")
    lab.run("export", "--format", "tem", "-o", "points")
    lab.run("extract", "photos", "--landmarks", "points")
    shutil.rmtree("points")
    Path("photos").rename("moved")
    lab.run("extract", "moved")
    Path("moved").rename("unplugged")
    lab.run("update")
    assert len(lab.used()) == 12
