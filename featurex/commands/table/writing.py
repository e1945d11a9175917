"""Writers of the table's file. They write a row at a time, so that memory does not grow with the study."""

import csv
import io
import logging
import zipfile
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from featurex.commands.table.columns import StudyTable
from featurex.commands.table.settings import TableSettings
from featurex.errors import InputError, counted
from featurex.formats.tables import write_table
from featurex.formats.tables.publish import text_cell
from featurex.formats.tables.writing import encode_table
from featurex.inputs.snapshot import Snapshot
from featurex.store.outputs import check_suffix
from featurex.workspace.kept_outputs import delivering_faces
from featurex.workspace.output_guard import check_output

log = logging.getLogger("featurex")
_EXCEL_COLUMNS = 16_384


def table_of(snapshot: Snapshot, settings: TableSettings) -> pd.DataFrame:
    output, table = settings.output, StudyTable.of(snapshot, settings)
    codebook = table.codebook
    if output:
        check_suffix(output, *_WRITERS)
        beside = output.with_name(f"{output.stem}_codebook.csv")
        for path in (output, beside):
            check_output(snapshot, path)
        with delivering_faces(snapshot, output, holders={beside.stem: []}) as scratch:
            _WRITERS[output.suffix.lower()](scratch, table)
            write_table(scratch.with_name(beside.name), codebook)
        size = f"{counted(len(table.variables), 'row')} of {counted(len(codebook), 'column')}"
        log.info("Wrote %s to %s, and their meanings to %s.", size, output, beside)
    frame = table.variables if output else table.whole()
    # pandas copies `attrs` in every operation, so the many lines that describe the descriptors are left out.
    frame.attrs["codebook"] = codebook[: table.variables.shape[1]].set_index("column").to_dict("index")
    return frame


def _write_csv(path: Path, table: StudyTable) -> None:
    text = encode_table(table.variables)
    header, *rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))
    descriptors = [each.rows() for each in table.descriptors]
    with path.open("w", encoding="utf-8" if text.isascii() else "utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="")
        writer.writerow([*header, *(name for each in table.descriptors for name in each.columns)])
        for row, *blocks in zip(rows, *descriptors, strict=True):
            file.write("\n")
            writer.writerow(row)
            for block in blocks:
                # A JSON encoder prints exact numbers ten times as fast as Python's own formatting.
                file.write("," + msgspec.json.encode(block.tolist())[1:-1].decode().replace("null", ""))
        file.write("\n")


def _write_workbook(path: Path, table: StudyTable) -> None:
    from openpyxl import Workbook

    codebook = table.codebook
    if len(codebook) > _EXCEL_COLUMNS:
        raise InputError(
            f"The table has {len(codebook):,} columns, and a workbook holds {_EXCEL_COLUMNS:,}. Write it as .npz."
        )
    book = Workbook(write_only=True)

    def add_sheet(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
        sheet = book.create_sheet(title)
        sheet.append([text_cell(sheet, name) for name in header])
        for row in rows:
            sheet.append(
                [text_cell(sheet, v) if isinstance(v, str) else None if pd.isna(v) else v for v in row]
            )

    rows = zip(table.variables.itertuples(index=False), *(d.rows() for d in table.descriptors), strict=True)
    add_sheet(
        "table", codebook.column, ([*row, *(v for b in blocks for v in b.tolist())] for row, *blocks in rows)
    )
    add_sheet("codebook", codebook, codebook.itertuples(index=False))
    book.save(path)


def _write_arrays(path: Path, table: StudyTable) -> None:
    """Write an NPZ file with a vector for each variable and a (rows, values) matrix for each descriptor."""
    frame = table.variables
    with zipfile.ZipFile(path, "w") as archive:
        for name, column in frame.items():
            values = (
                column.to_numpy()
                if column.dtype.kind in "fiub"
                else np.array(column.fillna("").tolist(), str)
            )
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, values, allow_pickle=False)
        for each in table.descriptors:
            header = {
                "descr": each.first.dtype.str,
                "fortran_order": False,
                "shape": (len(frame), len(each.first)),
            }
            with archive.open(f"{each.name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, header)
                for row in each.rows():
                    member.write(row.tobytes())


_WRITERS = {".csv": _write_csv, ".xlsx": _write_workbook, ".npz": _write_arrays}
