"""A study folder that is damaged, or has a file open in another program."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from featurex import InputError, Study
from featurex.store.folder import Folder, remove_files
from featurex.store.index import read_arrays
from tests.systems import open_in_excel


@pytest.fixture
def study(imported, model, undrawn):
    return imported(model.shapes(model.weights(6)), age=[21, 34, 28, 45, 52, 39])


def subjects_in(path):
    return pd.read_csv(path).subject.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format": ', "is damaged .* Restore it"), ("[1, 2]", "was not written by featurex")],
)
def test_a_state_file_that_cannot_be_used_is_left_alone(tmp_path, text, message):
    (tmp_path / "study.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Study(tmp_path).update()
    assert (tmp_path / "study.json").read_text() == text
    with pytest.raises(InputError, match=r"is a file. Give a study folder"):
        Study(tmp_path / "study.json").update()


def test_a_refused_first_command_leaves_the_users_empty_folder(tmp_path):
    (tmp_path / "study").mkdir()
    with pytest.raises(InputError, match="does not exist"):
        Study(tmp_path / "study").import_shapes(tmp_path / "absent.tps")
    assert list((tmp_path / "study").iterdir()) == []


def test_no_file_outside_a_folder_is_removed(tmp_path):
    (tmp_path / "result").mkdir()
    for name in ("mine.txt", "result/table.csv"):
        (tmp_path / name).touch()
    remove_files(tmp_path / "result", ["../mine.txt", "table.csv"])
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine.txt", "result"]


def test_an_array_whose_header_counts_too_little_is_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("points.npy", "w") as file:
        np.save(file, np.ones(3))
        file.write(bytes(8))
    with pytest.raises(ValueError, match="longer than its header says"):
        read_arrays(tmp_path / "a.npz")


def test_a_lost_index_is_named_and_then_made_again(study, tmp_path):
    (study.path / "arrays/shapes.npz").unlink()
    assert "were not finished. Run `featurex update`" in repr(study.status())
    assert len(study.landmarks().ids) == 6


def test_an_export_is_not_written_over_a_folder_or_an_open_file(study, tmp_path):
    (tmp_path / "points/person000.pts").mkdir(parents=True)
    with pytest.raises(InputError, match=r"person000\.pts is a folder"):
        study.export(tmp_path / "points", format="pts")
    study.export(path := tmp_path / "points.csv", format="csv")
    before = path.read_bytes()
    study.exclude("person000")
    with open_in_excel(path), pytest.raises(InputError, match=r"points\.csv cannot be written.* close it"):
        study.export(path, format="csv")
    assert path.read_bytes() == before


def test_a_new_result_waits_until_the_old_one_is_closed(study, caplog):
    study.measure()
    with open_in_excel(table := study.path / "measure/measures.csv"):
        study.exclude("person000")
        with pytest.raises(InputError, match=r"waits until you close .*measures\.csv"):
            study.update()
        assert "waiting for a file" in study.status().results["measure"]
    assert "is out of date. Close" in caplog.text and "person000" in subjects_in(table)
    study.update()
    assert study.status().results == {"measure": "current"} and "person000" not in subjects_in(table)


@pytest.mark.parametrize("name", ["measure/measures.csv", "table.csv"])
def test_an_erasure_is_finished_once_an_open_table_is_closed(study, name):
    study.measure()
    study.table(study.path / "table.csv")
    with open_in_excel(study.path / name), pytest.raises(InputError, match="erasure is not finished"):
        study.exclude("person000", erase=True)
    study.update()
    assert [path for path in study.path.rglob("*.csv") if "person000" in path.read_text("utf-8")] == []


def test_an_erasure_passes_over_damaged_records_and_names_the_files_that_it_cannot_search(study, caplog):
    study.measure()
    study.exclude("person001")
    (earlier,) = (study.path / "earlier").iterdir()
    (earlier / "subjects.csv").unlink()
    for name in ("arrays/outputs/damaged.json", "copy/run.json", "poster.jpg"):
        (study.path / name).parent.mkdir(exist_ok=True)
        (study.path / name).write_text("{")
    with zipfile.ZipFile(study.path / "notes.zip", "w") as archive:
        archive.writestr("cut.npy", "cut off")
    study.exclude("person000", erase=True)
    assert "seem to name the subject: notes.zip." in caplog.text
    assert "person000" not in subjects_in(earlier / "measures.csv")
    assert not (study.path / "arrays/outputs/damaged.json").exists()
    decisions = (study.path / "review.json").read_text()
    study.exclude("person000", erase=True)
    assert (study.path / "review.json").read_text() == decisions


def test_an_erasure_removes_the_half_written_files_of_a_killed_command(study):
    study.measure()
    left = study.path / "measure/.0123456789ab.partial"
    left.write_bytes((study.path / "measure/measures.csv").read_bytes())
    study.exclude("person000", erase=True)
    assert list(study.path.rglob("*.partial")) == []


def test_a_decision_that_was_made_just_before_the_lock_is_not_overwritten(study):
    opened_earlier = Folder(study.path)
    study.exclude("person000")
    with opened_earlier.locked():
        opened_earlier.save_decisions()
    assert "person000" not in study.measure().measures.subject.tolist()


def test_a_forgotten_result_is_kept_among_the_earlier_ones(study):
    study.measure()
    study.forget("measure")
    (kept,) = study.path.glob("earlier/measure_*/measures.csv")
    assert len(subjects_in(kept)) == 6 and study.status().results == {}
    with pytest.raises(InputError, match="does not follow measure"):
        study.forget("measure")
