"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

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
from xlsxwriter.utility import xl_rowcol_to_cell

from engine.data import limits
from engine.data.numbers import is_number
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats.sheet_marks import Place, SheetMarks, is_locked_xls, sheet_marks, without_cells
from engine.data.reading.interpreting.assemble import assemble
from engine.data.reading.interpreting.cells import Cells, value_text
from engine.data.reading.interpreting.grid import Grid, with_header
from engine.data.reading.interpreting.header import SAMPLE_ROWS, find_header
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ReadError, Reading, Understood
from engine.data.reading.wording import quoted, quoted_list
from engine.jobs import Job
from engine.messages import Notice
from engine.report.formats import counted, listed

_BATCH_CELLS = 100_000
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_FAILURES = (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError, EOFError, RuntimeError, OSError)


def read(source: DataFile, options: ReadOptions, job: Job) -> Reading:
    data = source.read()
    try:
        _check_wrapping(data, source)
        job.progress("Opening the workbook", 0, 0)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            sheet, marks, understood = _choose_sheet(workbook, data, source, options, job)
            grid = _grid(sheet, marks, source, understood, options, job)
    except PasswordError as error:
        raise source.locked() from error
    except _FAILURES as error:
        if asked := re.search(r"Cell limit exceeded \((\d+)", str(error)):
            limits.check_cells(source.name, int(asked[1]))
        raise (source.locked() if is_locked_xls(data) else source.damaged("a workbook")) from error
    return assemble(grid, source, options, job)


def _check_wrapping(data: bytes, source: DataFile) -> None:
    if not data.startswith(b"PK"):
        if _ENCRYPTED in data and "Workbook\0".encode("utf-16-le") not in data:
            raise source.locked()
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts, manifest = archive.infolist(), "META-INF/manifest.xml"
        limits.check_size(source.name, sum(part.file_size for part in parts), unpacked=True)
        if any(part.flag_bits & 1 for part in parts) or (
            manifest in archive.namelist() and b"encryption-data" in archive.read(manifest)
        ):
            raise source.locked()


def _open_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(
    workbook: CalamineWorkbook, data: bytes, source: DataFile, options: ReadOptions, job: Job
) -> tuple[CalamineSheet, SheetMarks, Understood]:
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
        marks = sheet_marks(data, name, source, job)
        if marks.ignored:
            with CalamineWorkbook.from_filelike(io.BytesIO(without_cells(data, name, marks.ignored, job))) as trimmed:
                sheet = _open_sheet(trimmed, name)
        else:
            sheet = _open_sheet(workbook, name)
        limits.check_shape(source.name, sheet.height, sheet.width)
        if (rank := _likeness_to_data(sheet)) > best_rank:
            best, best_rank = (sheet, marks), rank
        if rank == 3:
            break
    if best is None:
        raise ReadError("no_rows", str(source.empty()), Understood(names))
    return *best, Understood(names, best[0].name)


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


def _grid(
    sheet: CalamineSheet, marks: SheetMarks, source: DataFile, understood: Understood, options: ReadOptions, job: Job
) -> Grid:
    if sheet.start is None or sheet.end is None:
        raise ReadError("no_rows", str(source.empty()), understood)
    # Iteration starts at the sheet's first row, but at its first column that is in use.
    rows = map(_plain, sheet.iter_rows(preserve_errors=True, empty_as_none=True))
    height, left = sheet.end[0] + 1, sheet.start[1]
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
    columns = _fill_merged([Cells.joined(column, job) for column in pieces], _merged(sheet, marks), start, left)
    understood = with_header(understood, header, head, range(top + 1, top + 1 + len(head)))
    unsaved = defaultdict(list)
    for row, index in sorted(marks.unsaved):
        unsaved[index - left].append(row + 1)
    return Grid(
        header.names,
        header.labels,
        columns,
        np.arange(start, done) + 1,
        "row",
        understood,
        hidden_lines=tuple(row + 1 for row in marks.hidden_rows if start <= row < done),
        unsaved_lines=unsaved,
        notices=tuple(_notices(marks)),
    )


def _notices(marks: SheetMarks) -> Iterator[Notice]:
    if marks.strays:
        cells = listed([xl_rowcol_to_cell(*place) for place in marks.strays])
        yield Notice("stray_cells", f"Left out what stands far from the table, in {cells}.")
    if marks.unsaved:
        text = (
            f"The sheet has {counted(len(marks.unsaved), 'formula')} with no saved value, starting in "
            f"{xl_rowcol_to_cell(*min(marks.unsaved))}. Such cells were read as empty. To have them worked out, open "
            "the workbook in Excel and save it."
        )
        yield Notice("unsaved_formulas_read", text)


def _merged(sheet: CalamineSheet, marks: SheetMarks) -> list[tuple[Place, Place]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return marks.merged


def _fill_merged(columns: list[Cells], ranges: list[tuple[Place, Place]], start: int, left: int) -> list[Cells]:
    """A cell that is merged down several rows is stored in the first alone."""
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
