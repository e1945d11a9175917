"""Only `forget` and `--erase` delete. A change on disk takes an input out of the analyses at most."""

import errno
import pkgutil
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from featurex import Study


def stored(pattern="*"):
    """The content of each picture in the study, by its path."""
    return {
        path: path.read_bytes()
        for part in ("faces", "crops")
        for path in Path("study", part).rglob(f"{pattern}.*")
    }


def delete(*names):
    for name in names:
        for path in list(Path("photos").glob(f"{name}.*")):
            path.unlink()


@pytest.mark.parametrize("left", ["no folder", "nothing", "other files", "empty files"])
def test_a_source_with_no_photo_left_stays_in_use(lab, left):
    lab.run("extract", "photos")
    lab.run("measure")
    before, pictures = Study("study").landmarks(), stored()
    delete("*")
    if left == "no folder":
        Path("photos").rmdir()
    for name in {"other files": ["notes.txt"], "empty files": ["f01.jpg", "f02.jpg"]}.get(left, ()):
        Path("photos", name).write_text("consent forms" if name == "notes.txt" else "")
    assert "goes on using its records" in lab.run("export", "--format", "npz", "-o", "faces.npz")
    np.testing.assert_array_equal(np.load("faces.npz")["points"], before.points)
    assert stored() == pictures and "measure: current" in lab.run("status")


def test_deleted_photos_leave_the_analyses_and_return_with_their_files(lab):
    lab.run("extract", "photos")
    pictures = stored()
    delete("f01", "m0[2-6]")
    printed = lab.run("measure")
    assert (
        "6 missing" in printed and "Only `featurex forget` and `featurex exclude --erase` delete" in printed
    )
    assert len(lab.table("measure/measures")) == 6 and stored() == pictures
    assert lab.table("photos").status.value_counts()["missing"] == 6
    assert "6 more photos whose file is gone" in Path("study/report.html").read_text(encoding="utf-8")
    Path("study/arrays/photos.npz").unlink()
    lab.add("f01", "photos/f01.jpg")
    assert "0 photos processed" in lab.run("extract", "photos")
    lab.add("m02", "photos/back.jpg")
    lab.run("update")
    assert len(lab.used()) == 8 and len(stored()) == len(pictures)


def test_forget_with_keep_goes_on_using_all_the_records(lab):
    lab.run("extract", "photos")
    before = Study("study").landmarks()
    delete("f*", "m0[2-6]")
    lab.run("update")
    assert lab.used() == ["m01"]
    lab.run("forget", "photos", "--keep")
    delete("m01")
    np.testing.assert_array_equal(Study("study").landmarks().points, before.points)
    assert "unavailable" not in lab.run("measure") and "no longer followed" in lab.run("status")

    # The camera's folder serves for the next wave.
    lab.add("f07", "photos/f07.jpg")
    lab.run("update")
    assert len(lab.used()) == 12
    lab.run("extract", "photos")
    assert len(lab.used()) == 13
    lab.run("forget", "photos")
    assert not stored()


def test_a_record_that_was_made_with_other_settings_is_not_used_without_its_file(lab):
    lab.run("extract", "photos")
    delete("f01")
    lab.run("extract", "photos", "--crop-size", 96)
    assert "settings have changed" in lab.run("forget", "photos", "--keep")
    assert len(lab.used()) == 11 and stored("f01")


def test_a_photo_that_is_replaced_keeps_its_record_until_it_is_forgotten_or_erased(lab):
    lab.run("extract", "photos")
    old = {name: set(stored(name).values()) for name in ("f01", "f02", "f03")}
    lab.add("f20", "photos/f01.jpg")
    lab.add("f21", "photos/f02.jpg")
    delete("f03")
    lab.run("update")
    assert set().union(*old.values()) < set(stored().values())
    (record,) = Path("study/faces").glob("f01~*")
    assert record.stem in lab.run("status")
    lab.run("forget", record.stem, "photos/f03.jpg")
    lab.run("exclude", "f02", "--erase")
    assert set().union(*old.values()).isdisjoint(stored().values()) and len(lab.used()) == 10


def test_erasing_a_face_spares_the_record_of_whoever_had_its_name_before(lab):
    lab.run("extract", "photos")
    Path("photos/f06.jpg").replace("photos/f05.jpg")
    lab.run("exclude", "f05", "--erase")
    assert len(stored("f05~*")) == 3
    lab.add("f05", "photos/back.jpg")
    lab.run("update")
    assert "back" in lab.used()


def test_an_emptied_folder_stays_in_use_when_the_folder_around_it_is_added(lab):
    lab.add("f07", "waves/1/f07.jpg")
    lab.run("extract", "waves/1")
    Path("waves/1/f07.jpg").unlink()
    lab.add("f08", "waves/2/f08.jpg")
    lab.run("extract", "waves")
    assert lab.used() == ["2/f08", "f07"]


def test_imported_specimens_are_kept_too(lab):
    lab.run("extract", "photos")
    before = Study("study").landmarks()
    lab.run("export", "--format", "tem", "-o", "points")
    shutil.rmtree("study")
    lab.run("import", "points")
    for path in list(Path("points").glob("f*")):
        path.unlink()
    lab.run("update")
    assert lab.table("shapes").status.value_counts()["missing"] == 6
    lab.run("exclude", "f01", "--erase")
    lab.run("forget", "points", "--keep")
    np.testing.assert_allclose(Study("study").landmarks().points, before.points[1:], atol=1e-4)
    assert not any(re.search(rb"\bf01\b", path.read_bytes()) for path in Path("study").rglob("*.*"))


@pytest.mark.parametrize("place", ["zipfile._EndRecData", "numpy.lib.format.read_array"])
def test_an_error_of_the_drive_deletes_no_record_whose_photo_is_gone(lab, monkeypatch, place):
    lab.run("extract", "photos")
    Path("photos/f01.jpg").unlink()
    read = pkgutil.resolve_name(place)

    def failing(file):
        if "f01" in str(getattr(file, "_fileobj", file).__dict__.get("_file", file)):
            raise OSError(errno.EIO, "Input/output error")
        return read(file)

    with monkeypatch.context() as patch:
        patch.setattr(place, failing)
        assert "Input/output error" in lab.run("update", status=2)
    lab.run("update")
    assert lab.table("photos").set_index("id").status["f01"] == "missing"
