"""Tables with unusual headers and sheets, and files that cannot be read."""

import errno
import os
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from featurex import InputError
from featurex.formats.files import find_files, read_bytes
from featurex.formats.tables import read_table
from featurex.formats.tables.limits import USUAL


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id,age\na,20\nid,age\nb,30\n", {"id": ["a", "b"], "age": ["20", "30"]}),
        ("id;iq;height\na;99,5;1.8\n", {"id": ["a"], "iq": ["99.5"], "height": ["1.8"]}),
        (
            "Person,Body,\ncode,mass,height\na,70,\nb,,180\nc,60,\n",
            {"code": ["a", "b", "c"], "mass": ["70", "", "60"], "height": ["", "180", ""]},
        ),
    ],
    ids=["repeated header", "both decimal marks", "headings above sparse data"],
)
def test_text(tmp_path, text, columns):
    (tmp_path / "a.csv").write_text(text)
    assert read_table(tmp_path / "a.csv").columns == columns


def test_hidden_and_empty_sheets_and_merged_empty_rows_are_skipped(tmp_path):
    book = openpyxl.Workbook()
    for title, age in (("old", 99), ("new", 20)):
        sheet = book.create_sheet(title)
        for row in (["id", "age"], ["a", age], [], ["b", 30]):
            sheet.append(row)
    book["old"].sheet_state = "hidden"
    book["new"].merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").columns == {"id": ["a", "b"], "age": ["20", "30"]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rds", "", "a format that featurex does not read"),
        ("a.csv", "id,a\n1," + "x" * 200_000, "not a table"),
    ],
    ids=["R", "endless cell"],
)
def test_files_that_are_no_tables(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name)


def test_a_stata_file_without_cases(tmp_path):
    from featurex.formats.tables.labelled import read_in_this_process

    pd.DataFrame({"age": [1.0]})[:0].to_stata(tmp_path / "a.dta", write_index=False)
    with pytest.raises(InputError, match="has no cases"):
        read_in_this_process(tmp_path / "a.dta", None, USUAL)


def test_files_past_the_limit_of_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 4_000_001)
    with pytest.raises(InputError, match="too large a workbook"):
        read_table(tmp_path / "a.xlsx", limits=replace(USUAL, megabytes=1))
    (tmp_path / "a.csv").write_bytes(bytes(1_000_001))
    with pytest.raises(InputError, match="over 1 MB"):
        read_bytes(tmp_path / "a.csv", 1)


@pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
def test_a_link_back_up_the_tree_is_not_followed_twice(tmp_path):
    (tmp_path / "a.csv").touch()
    (tmp_path / "again").symlink_to(tmp_path)
    assert find_files(tmp_path, {".csv"}) == [tmp_path / "a.csv"]


def test_a_folder_that_cannot_be_listed(tmp_path, monkeypatch):
    def denied(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    with (
        monkeypatch.context() as patch,
        pytest.raises(InputError, match="cannot be listed: Permission denied"),
    ):
        patch.setattr(os, "scandir", denied)
        find_files(tmp_path, {".csv"})
