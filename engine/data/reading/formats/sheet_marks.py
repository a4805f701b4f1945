"""What a sheet says about its cells beyond their values, which the library that reads the values does not pass on."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np
import xlrd

from engine.arrays import Flags, Integers
from engine.data import limits
from engine.data.reading.data_file import DataFile
from engine.jobs import Job

Place = tuple[int, int]  # a row and a column, from 0

_CHUNK = 1_000_000
# So few cells, beyond so many empty rows or columns, are slips of the hand and no part of the table.
_MOST_STRAYS, _ROW_GAP, _COLUMN_GAP = 20, 1000, 50
_CELL = rb"""<(?:\w+:)?c (?=[^>]*?\br=["']([A-Z]{1,3})(\d+)["'])([^>]*[^/>])>"""
_FILLED = re.compile(_CELL + rb"(?=<(?:\w+:)?(?:is|v|f)[ >/])")
_FORMULA = re.compile(_CELL + rb"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v\b[^>]*>([^<]*))?")
_WHOLE_CELL = re.compile(_CELL + rb".*?</(?:\w+:)?c>", re.DOTALL)
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row (?=[^>]*?\bhidden=["'](?:1|true))[^>]*?\br=["'](\d+)""")
_CELL_PLACE = re.compile(rb"""r=["']([A-Z]{1,3})(\d+)["']""")
_LETTERS = re.compile(rb"""r=["']([A-Z]{2,3})\d""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMarks:
    """`unsaved` are formulas that no program has worked out. `merged` is for ods, whose merges the library lacks.

    `ignored` cells must be taken out before the values are read: `strays`, and formulas with a stand-in value.
    """

    hidden_rows: list[int] = field(default_factory=list)
    unsaved: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    strays: list[Place] = field(default_factory=list)
    ignored: set[Place] = field(default_factory=set)


def sheet_marks(data: bytes, name: str, source: DataFile, job: Job) -> SheetMarks:
    if not data.startswith(b"PK"):
        return _xls_marks(data, name)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return _ods_marks(archive, name, job)
        part = _xlsx_part(archive, name)
        return _xlsx_marks(archive, part, source, job) if part else SheetMarks()


def without_cells(data: bytes, name: str, places: set[Place], job: Job) -> bytes:
    """An xlsx workbook in which these cells of one sheet are empty."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as trimmed:
        sheet = _xlsx_part(archive, name)
        for part in archive.namelist():
            job.check()
            content = archive.read(part)
            if part == sheet:
                content = _WHOLE_CELL.sub(lambda cell: b"" if _place(cell[1], cell[2]) in places else cell[0], content)
            trimmed.writestr(part, content)
    return copy.getvalue()


def _place(letters: bytes, row: bytes) -> Place:
    return int(row) - 1, sum((code - 64) * 26**power for power, code in enumerate(letters[::-1])) - 1


def _xlsx_part(archive: zipfile.ZipFile, name: str) -> str | None:
    """The member that holds a sheet. None in an xlsb workbook."""
    if "xl/workbook.xml" not in archive.namelist():
        return None
    book, links = (ElementTree.XML(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = (sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    parts = (targets.get(link) for sheet in sheets for key, link in sheet.attrib.items() if key.endswith("}id"))
    return next((part for part in parts if part in archive.namelist()), None)


def _whole_rows(archive: zipfile.ZipFile, part: str, job: Job) -> Iterator[bytes]:
    with archive.open(part) as stream:
        begun: list[bytes] = []
        while chunk := stream.read(_CHUNK):
            job.progress("Opening the workbook", stream.tell(), archive.getinfo(part).file_size)
            rows, end, chunk = chunk.rpartition(b"row>")
            if end:
                yield b"".join([*begun, rows, end])
                begun = []
            begun.append(chunk)
        yield b"".join(begun)


def _xlsx_marks(archive: zipfile.ZipFile, part: str, source: DataFile, job: Job) -> SheetMarks:
    """A sheet is unpacked as a full rectangle, so one far-off cell in a tiny file could exhaust the memory."""
    marks = SheetMarks()
    height, letters, filled = 0, {b"Z"}, 0
    # Some programs that cannot calculate write 0 for every formula, and ask Excel to work them out on opening.
    may_be_stand_ins = bool(re.search(rb"""fullCalcOnLoad=["'](?:1|true)""", archive.read("xl/workbook.xml")))
    zeros = []
    for rows in _whole_rows(archive, part, job):
        if b"hidden=" in rows:
            marks.hidden_rows += [int(row) - 1 for row in _HIDDEN_ROW.findall(rows)]
        if b"<f" in rows or b":f" in rows:
            for column, row, attributes, value in _FORMULA.findall(rows):
                if not value and not re.search(rb"""\bt=["'](?:str|inlineStr)""", attributes):
                    marks.unsaved.append(_place(column, row))
                elif may_be_stand_ins := may_be_stand_ins and value == b"0":
                    zeros.append(_place(column, row))
        # Cells that are only formatted have no value, and take no room.
        valued = rows[: max(rows.rfind(b"v>"), rows.rfind(b"is>"), 0)]
        filled += (valued.count(b"v>") + valued.count(b"is>")) // 2
        letters.update(_LETTERS.findall(valued))
        height = max([height, *(int(row) for _, row in _CELL_PLACE.findall(valued[-40_000:])[-1:])])
    width = max(_place(name, b"1")[1] for name in letters) + 1
    if height * width > 30 * filled or (width > _COLUMN_GAP and height * width > 2 * filled):
        found = [_place(*cell[:2]) for rows in _whole_rows(archive, part, job) for cell in _FILLED.findall(rows)]
        places = np.array(found, np.int64).reshape(-1, 2)
        stray = _beyond_a_gap(places[:, 0], _ROW_GAP) | _beyond_a_gap(places[:, 1], _COLUMN_GAP)
        marks.strays = [found[position] for position in np.flatnonzero(stray)]
        height, width = (places[~stray].max(axis=0, initial=0) + 1).tolist()
    limits.check_shape(f"A sheet of {source.name}, up to its furthest cell,", height, width)
    stand_ins = zeros if may_be_stand_ins else []
    marks.unsaved += stand_ins
    marks.ignored = {*marks.strays, *stand_ins}
    return marks


def _beyond_a_gap(positions: Integers, gap: int) -> Flags:
    """Those few that lie far past all the others."""
    last = np.sort(positions)[max(len(positions) - _MOST_STRAYS - 1, len(positions) // 2) :]
    jumps = np.flatnonzero(np.diff(last) > gap)
    return positions > last[jumps[0]] if len(jumps) else np.zeros(len(positions), bool)


def is_locked_xls(data: bytes) -> bool:
    """Whether the record that opens an xls workbook is followed by the one for a password."""
    return bool(re.search(rb"(?s)\x09\x08\x10\0\0\x06\x05\0.{12}(?:\x86\0\0\0)?\x2f\0", data))


def _xls_marks(data: bytes, name: str) -> SheetMarks:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        rows = book.sheet_by_name(name).rowinfo_map
    # It raises errors of many types for files that are a little irregular, whose values can still be read.
    except Exception:
        return SheetMarks()
    return SheetMarks(sorted(row for row, about in rows.items() if about.hidden))


def _ods_marks(archive: zipfile.ZipFile, name: str, job: Job) -> SheetMarks:
    marks, row, is_wanted = SheetMarks(), 0, False
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                if is_wanted:
                    break
                is_wanted = element.get(f"{_TABLE}name") == name
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                job.check()
                if is_wanted:
                    row = _mark_ods_rows(element, row, marks)
                element.clear()
    return marks


def _mark_ods_rows(element: ElementTree.Element, row: int, marks: SheetMarks) -> int:
    """One element stands for a run of equal rows. Returns the row after them."""
    rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
    column, has_values = 0, False
    for cell in element:
        has_values = has_values or _VALUE_TYPE in cell.attrib
        if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            marks.merged.append(((row, column), (row + span - 1, column)))
        if f"{_TABLE}formula" in cell.attrib and _VALUE_TYPE not in cell.attrib and not len(cell):
            marks.unsaved.append((row, column))
        column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
    if has_values and element.get(f"{_TABLE}visibility", "visible") != "visible":
        marks.hidden_rows += rows[: limits.MAX_ROWS]
    return rows.stop
