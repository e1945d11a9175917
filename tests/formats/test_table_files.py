"""Workbooks, the files of SPSS and Stata, and text in other encodings."""

import contextlib
import os
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from featurex import InputError
from featurex.formats.tables import read_table, read_variables
from featurex.formats.tables.labelled import read_in_this_process
from featurex.formats.tables.limits import Limits

# The title is merged across the table, and each sex down two rows.
ROWS = [["Scores"], ["id", "sex", "score"], [1, "F", 1.5], [2, None, 2], [3, "M", -3], [4, None, 0.25]]
MERGES = [(0, 0, 0, 2), (2, 3, 1, 1), (4, 5, 1, 1)]
PEOPLE = pd.DataFrame({"id": ["NA", "b", "c"], "sex": [2, 1, 2], "age": [20, 99, 31.5], "mood": [1, 2, 5]})
LABELS = {"sex": {1: "male", 2: "female"}, "mood": {1: "low", 5: "high"}}


def xlsx(path, rows=ROWS, merges=MERGES):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)
    return path


def xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet", cell_overwrite_ok=True)
    for top, row in enumerate(ROWS):
        for left, value in enumerate(row):
            sheet.write(top, left, value)
    for merge in MERGES:
        sheet.merge(*merge)
    book.save(path)
    return path


def ods(path, after=""):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        span = ' table:number-rows-spanned="2"' * (value in ("F", "M"))
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}{span}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet">{rows}{after}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


def sav(path):
    pyreadstat.write_sav(PEOPLE, path, variable_value_labels=LABELS, missing_ranges={"age": [99]})
    return path


def dta(path):
    PEOPLE.replace(99, np.nan).to_stata(path, write_index=False, value_labels=LABELS, version=118)
    return path


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_merged_cell_fills_each_of_its_rows(write, tmp_path):
    table = read_table(write(tmp_path / f"table.{write.__name__}"))
    assert table.columns == {"id": list("1234"), "sex": list("FFMM"), "score": ["1.5", "2", "-3", "0.25"]}
    assert table.rows == [3, 4, 5, 6]


def test_formulas_with_no_value_are_named_when_their_column_is_used(tmp_path):
    rows = [["id", "a", "kind", "total"], ["s1", 2, "#REF!", "=B2*2"], ["s2", 3, "x", "=B3*2"]]
    table = read_table(xlsx(tmp_path / "table.xlsx", rows, []))
    assert table.numbers("a").tolist() == [2, 3]
    for use in (table.numbers, table.levels):
        with pytest.raises(InputError, match=r"'total' has formulas with no stored value: row 2 .* row 3"):
            use("total")
    with pytest.raises(InputError, match="row 2 holds '#REF!'"):
        table.levels("kind")


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_opened(tmp_path):
    book = Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    empty = '<table:table-row table:number-rows-repeated="999999"><table:table-cell table:number-columns-repeated="999"'
    assert len(read_table(ods(tmp_path / "padded.ods", empty + "/></table:table-row>")).rows) == 4
    ods(tmp_path / "far.ods", empty + ' office:value-type="float" office:value="1"/></table:table-row>')
    for name in ("far.xlsx", "far.ods"):
        with pytest.raises(InputError, match="over 6,000,000 cells"):
            read_table(tmp_path / name)


@pytest.mark.parametrize("write", [sav, dta])
def test_labels_and_declared_missing_values(write, tmp_path):
    table = read_table(path := write(tmp_path / f"table.{write.__name__}"))
    assert table.columns["id"] == ["NA", "b", "c"]
    assert table.levels("sex") == ["female", "male", "female"]
    np.testing.assert_array_equal(table.numbers("age"), [20, np.nan, 31.5])
    assert table.numbers("mood").tolist() == [1, 2, 5] and not table.is_labelled("mood")
    with pytest.raises(InputError, match="over 8 cells"):
        read_in_this_process(path, None, Limits(cells=8))


@pytest.mark.parametrize("write", [xlsx, xls, ods])
def test_a_damaged_workbook_gives_a_table_or_our_error(write, tmp_path):
    whole = write(path := tmp_path / f"table.{write.__name__}").read_bytes()

    @given(st.integers(0, len(whole)), st.binary(max_size=2), st.booleans())
    def check(place, bytes, is_cut):
        path.write_bytes(whole[:place] + bytes + (b"" if is_cut else whole[place + len(bytes) :]))
        with contextlib.suppress(InputError):
            table = read_table(path)
            assert all(len(cells) == len(table.rows) for cells in table.columns.values())

    check()


@pytest.mark.parametrize("write", [sav, dta])
def test_a_cut_file_never_gives_part_of_its_cases(write, tmp_path):
    whole = write(path := tmp_path / f"table.{write.__name__}").read_bytes()
    expected = read_in_this_process(path, None, Limits()).columns

    @given(st.integers(0, len(whole)))
    def check(length):
        path.write_bytes(whole[:length])
        with contextlib.suppress(InputError):
            assert read_in_this_process(path, None, Limits()).columns == expected

    check()


def test_damage_that_crashes_or_misleads_the_library_gives_our_error(tmp_path):
    data = bytearray(sav(path := tmp_path / "table.sav").read_bytes())
    data[data.index(b"SEX") - 19] = 255  # in the type of the variable
    path.write_bytes(data)
    with pytest.raises(InputError, match="Save it again"):
        read_table(path)


def test_a_reader_that_dies_gives_our_error(tmp_path, monkeypatch):
    monkeypatch.setattr("featurex.formats.tables.labelled.read_in_this_process", lambda *_: os._exit(1))
    with pytest.raises(InputError, match="is damaged"):
        read_table(sav(tmp_path / "table.sav"))


def test_text_in_another_encoding(tmp_path, caplog):
    text, path = "id,性别\ns1,男\ns2,女\n", tmp_path / "table.csv"
    path.write_bytes(text.encode("gbk"))
    assert repr(list(read_variables(path).columns)[1]) in caplog.text and "`encoding`" in caplog.text
    for wrong in ("ascii", "klingon"):
        with pytest.raises(InputError, match=f"cannot be read as {wrong}"):
            read_variables(path, encoding=wrong)
    caplog.clear()
    # A study keeps its encoding, and a file may later be saved as Unicode.
    for saved_as in ("gbk", "utf-8", "utf-16"):
        path.write_bytes(text.encode(saved_as))
        assert read_variables(path, encoding="gbk").columns["性别"] == ["男", "女"]
    assert not caplog.text


def test_statas_single_precision_keeps_the_typed_decimals(tmp_path):
    frame = pd.DataFrame({"id": ["a", "b"], "weight": np.float32([65.8, 999.9]), "exact": [0.1 + 0.2, 1]})
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    table = read_variables(tmp_path / "a.dta", ["999.9"])
    assert table.values("weight") == ["65.8", ""]
    assert table.numbers("exact")[0] == 0.1 + 0.2
