"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.data import limits
from engine.data.numbers import is_number
from engine.data.reading.data_file import DataFile
from engine.data.reading.interpreting.assemble import assemble
from engine.data.reading.interpreting.cells import Cells, value_text
from engine.data.reading.interpreting.grid import Grid, around_header
from engine.data.reading.interpreting.header import SAMPLE_ROWS, HeaderRows, find_header
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ReadError, Reading, Understood
from engine.data.reading.wording import quoted, quoted_list
from engine.jobs import Job
from engine.messages import UserError

_BATCH_CELLS = 100_000
_CELL_PLACE = re.compile(rb"""r=["']([A-Z]{1,3})(\d+)["']""")
_FAR_COLUMN = re.compile(rb"""r=["']([A-Z]{2,3})\d""")


def read(source: DataFile, options: ReadOptions, job: Job) -> Reading:
    data = source.read()
    try:
        if data.startswith(b"PK"):
            _check_archive(source, job)
        job.progress("Opening the workbook", 0, 0)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheet, understood = _choose_sheet(workbook, source, options, job)
            grid = _grid(sheet, source, understood, options, job)
    except PasswordError as error:
        raise _locked(source) from error
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        if asked := re.search(r"Cell limit exceeded \((\d+)", str(error)):
            limits.check_cells(source.name, int(asked[1]))
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise (_locked(source) if is_encrypted else source.damaged("a workbook")) from error
    return assemble(grid, source, options, job)


def _locked(source: DataFile) -> UserError:
    return UserError("password", f"{source.name} is protected by a password. Save a copy without one, and open that.")


def _check_archive(source: DataFile, job: Job) -> None:
    """A sheet is unpacked as a full rectangle, so one far-off cell in a tiny file could exhaust the memory."""
    with source.open() as packed, zipfile.ZipFile(packed) as archive:
        limits.check_size(source.name, sum(part.file_size for part in archive.infolist()), unpacked=True)
        for part in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            rows, letters = 0, {b"Z"}
            with archive.open(part) as stream:
                while chunk := stream.read(1_000_000):
                    job.progress("Opening the workbook", stream.tell(), part.file_size)
                    # Cells that are only formatted have no value, and take no room.
                    chunk = chunk[: max(chunk.rfind(b"v>"), chunk.rfind(b"is>"), 0)]
                    letters.update(_FAR_COLUMN.findall(chunk))
                    rows = max([rows, *(int(row) for _, row in _CELL_PLACE.findall(chunk[-2000:]))])
            columns = max(sum((code - 64) * 26**power for power, code in enumerate(name[::-1])) for name in letters)
            limits.check_shape(f"A sheet of {source.name}, up to its furthest cell,", rows, columns)


def _open_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(
    workbook: CalamineWorkbook, source: DataFile, options: ReadOptions, job: Job
) -> tuple[CalamineSheet, Understood]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in sheets)
    if options.sheet is not None:
        wanted = options.sheet.strip().casefold()
        candidates = [options.sheet] if options.sheet in names else [n for n in names if n.strip().casefold() == wanted]
        if not candidates:
            text = f"{source.name} has no sheet called {quoted(options.sheet)}. Choose from {quoted_list(names)}."
            raise ReadError("no_such_sheet", text, Understood(names))
    else:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    best, best_rank = None, -1
    for name in candidates:
        job.check()
        sheet = _open_sheet(workbook, name)
        limits.check_shape(source.name, sheet.height, sheet.width)
        if (rank := _likeness_to_data(sheet)) > best_rank:
            best, best_rank = sheet, rank
        if rank == 3:
            break
    if best is None:
        raise ReadError("no_rows", str(source.empty()), Understood(names))
    return best, Understood(names, best.name)


def _likeness_to_data(sheet: CalamineSheet) -> int:
    """From 0 for an empty sheet, through 1 for a cover page or codebook, to 3 for a table that has numbers."""
    if sheet.height < 2:
        return 0
    rows = [[text for cell in row if (text := value_text(cell))] for row in sheet.to_python(nrows=SAMPLE_ROWS)]
    with_numbers = [row for row in rows if any(map(is_number, row))]
    if not with_numbers:
        return 1
    return 3 if len(with_numbers) >= 3 and 2 * len(with_numbers) > sum(map(bool, rows)) else 2


def _plain(row: list[Any]) -> list[Any]:
    """An error's text is a missing mark like any other."""
    return [cell.value if type(cell) is CellError else cell for cell in row] if CellError in map(type, row) else row


def _grid(sheet: CalamineSheet, source: DataFile, understood: Understood, options: ReadOptions, job: Job) -> Grid:
    if sheet.start is None or sheet.end is None:
        raise ReadError("no_rows", str(source.empty()), understood)
    # Iteration starts at the sheet's first row, but at its first column that is in use.
    rows = map(_plain, sheet.iter_rows(preserve_errors=True, empty_as_none=True))
    height = sheet.end[0] + 1
    if (options.header_row or 0) > height:
        text = f"The sheet ends before row {options.header_row}, which was chosen as the header. Choose another."
        raise ReadError("no_such_header", text, understood)
    batch = list(islice(rows, sheet.start[0] + SAMPLE_ROWS + (options.header_row or 0)))
    top = min(sheet.start[0], (options.header_row or height) - 1)
    head = [[value_text(cell) for cell in row] for row in batch[top:]]
    chosen = None if options.header_row is None else max(options.header_row - 1 - top, -1)
    header = find_header(head, chosen, options)
    start = done = top + header.start
    pieces: list[list[Cells]] = [[Cells.of_texts([])] for _ in range(sheet.width)]
    batch = batch[start:]
    while batch:
        for column, values in zip(pieces, zip(*batch, strict=True), strict=True):
            column.append(Cells.of_values(values))
        done += len(batch)
        job.progress("Reading the sheet", done, height)
        batch = list(islice(rows, max(200, _BATCH_CELLS // sheet.width)))
    columns = _fill_merged([Cells.joined(column, job) for column in pieces], sheet, start, sheet.start[1])
    understood = _with_header(understood, header, head, top)
    return Grid(header.names, header.labels, columns, np.arange(start, done) + 1, "row", understood)


def _with_header(understood: Understood, header: HeaderRows, head: list[list[str]], top: int) -> Understood:
    lines = range(top + 1, top + 1 + len(head))
    row = 0 if header.row is None else lines[header.row]
    return replace(understood, header_row=row, set_aside=around_header(header, head, lines))


def _fill_merged(columns: list[Cells], sheet: CalamineSheet, start: int, left: int) -> list[Cells]:
    """A cell that is merged down several rows is stored in the first alone."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return columns
    origins: dict[int, np.ndarray] = {}
    for (top, column), (bottom, _) in ranges:
        index = column - left
        if start <= top < bottom and 0 <= index < len(columns):
            if index not in origins:
                origins[index] = np.arange(len(columns[index]))
            origins[index][top - start : bottom - start + 1] = top - start
    for index, origin in origins.items():
        columns[index] = replace(columns[index].take(origin), repeated=origin != np.arange(len(origin)))
    return columns
