"""An Excel workbook: the answer and notices on the first sheet, then a sheet for each table and each plot."""

import io
import re
from itertools import count
from typing import Any

import xlsxwriter

from engine.jobs import Job
from engine.report.export.contents import Paragraph, blocks_of, header_groups, is_number
from engine.report.export.numbers import named_tables, paragraphs
from engine.report.export.report import Report
from engine.report.formats import Format, decimals, format_value
from engine.report.precision import Decimals
from engine.report.tree import Row, Table, cell_parts

_NAME_LENGTH = 31  # Excel's limit for a sheet
_PROSE_WIDTH = 110
_WIDEST_COLUMN = 60
_MOST_WITHOUT_CONTENTS = 6


def contents(report: Report, job: Job) -> bytes:
    blocks, buffer = blocks_of(report), io.BytesIO()
    tables = named_tables(blocks)
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        book = _Book(workbook)
        if prose := paragraphs(blocks):
            _write_prose(book, report.tree.title, prose)
        index = book.sheet("Contents") if len(tables) > _MOST_WITHOUT_CONTENTS else None
        for line, (name, table) in enumerate(tables):
            job.check()
            sheet = _write_table(book, name, table)
            if index:
                target = sheet.name.replace("'", "''")
                index.set_column(0, 0, _PROSE_WIDTH)
                index.write_url(line, 0, f"internal:'{target}'!A1", string=name)
    return buffer.getvalue()


class _Book:
    """Hands out sheets with names that Excel accepts, and one format for each look."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._names = {"history"}  # Excel keeps this name for itself.
        self._formats: dict[frozenset[tuple[str, object]], Any] = {}

    def sheet(self, title: str) -> Any:
        stem = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", title).split())
        endings = (f" {number}" if number > 1 else "" for number in count(1))
        names = ((_cut(stem, _NAME_LENGTH - len(ending)).strip(" '") or "Table") + ending for ending in endings)
        name = next(name for name in names if name.lower() not in self._names)
        self._names.add(name.lower())
        sheet = self._workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def look(self, **properties: object) -> Any:
        key = frozenset(properties.items())
        if key not in self._formats:
            self._formats[key] = self._workbook.add_format({"valign": "top", "reading_order": 1, **properties})
        return self._formats[key]


def _cut(text: str, length: int) -> str:
    """Excel counts UTF-16 units."""
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore")


def _write_prose(book: _Book, title: str, prose: dict[str, list[Paragraph]]) -> None:
    sheet = book.sheet("Answer")
    sheet.set_column(0, 0, _PROSE_WIDTH)
    sheet.write_string(0, 0, title, book.look(bold=True, font_size=14))
    line = 2
    for heading, texts in prose.items():
        sheet.write_string(line, 0, heading, book.look(bold=True, bottom=1))
        for text in texts:
            line += 1
            words = f"• {text.text}" if text.style == "bullet" else text.text
            sheet.write_string(line, 0, words, book.look(text_wrap=True, bold=text.style in ("answer", "strong")))
            sheet.set_row(line, 15 * (1 + len(words) // _PROSE_WIDTH))
        line += 2


def _write_table(book: _Book, name: str, table: Table) -> Any:
    # Long titles tend to differ only in the end that would be cut off.
    sheet = book.sheet(name if len(name) <= _NAME_LENGTH else table.key.replace("_", " "))
    sheet.write_string(0, 0, name, book.look(bold=True, font_size=12))
    first = _write_headers(book, sheet, table)
    sheet.freeze_panes(first, 1 if len(table.headers) > 8 else 0)
    for offset, row in enumerate(table.rows):
        _write_row(book, sheet, first + offset, table, row, is_last=offset == len(table.rows) - 1)
    widths = _widths(table)
    for position, width in enumerate(widths):
        sheet.set_column(position, position, width)
    note_look = book.look(font_size=9, font_color="#555555", text_wrap=True)
    for line, note in enumerate(table.notes, first + len(table.rows) + 1):
        _write_across(sheet, line, 0, len(widths), note, note_look)
        # Excel does not grow a row to fit merged cells.
        sheet.set_row(line, 13 * (1 + len(note) // max(sum(widths), 1)))
    return sheet


def _write_headers(book: _Book, sheet: Any, table: Table) -> int:
    """Returns the first line below them."""
    groups = header_groups(table.headers)
    for title, first, span in groups:
        look = book.look(bold=True, top=1, align="center", bottom=7 if title else 0)
        _write_across(sheet, 2, first, span, title, look)
    line = 3 if groups else 2
    for position, header in enumerate(table.headers):
        align = "left" if header.format is Format.TEXT else "right"
        sheet.write_string(line, position, header.title, book.look(bold=True, top=not groups, bottom=1, align=align))
    return line + 1


def _write_across(sheet: Any, line: int, first: int, span: int, text: str, look: Any) -> None:
    # merge_range guesses at formulas and links, so the text goes in afterwards.
    if span > 1:
        sheet.merge_range(line, first, line, first + span - 1, "", look)
    sheet.write_string(line, first, text, look)


def _write_row(book: _Book, sheet: Any, line: int, table: Table, row: Row, is_last: bool) -> None:
    shared = {"bold": row.style != "body", "bottom": int(is_last)}
    if row.style == "heading":
        sheet.write_string(line, 0, str(row.cells[0]), book.look(align="left", **shared))
        return
    for position, (cell, header) in enumerate(zip(row.cells, table.headers, strict=False)):
        value, style = cell_parts(cell, header)
        if is_number(value):
            look = book.look(num_format=_number_format(float(value), style, table.decimals), align="right", **shared)
            sheet.write_number(line, position, float(value), look)
        elif text := format_value(value, style):
            is_text = header.format is Format.TEXT
            look = book.look(align="left" if is_text else "right", text_wrap=is_text, **shared)
            sheet.write_string(line, position, text, look)
        else:
            sheet.write_blank(line, position, None, book.look(**shared))


def _number_format(value: float, style: Format, chosen: Decimals) -> str:
    """The cell keeps every digit, and shows what the screen shows."""
    digits = decimals(value, style, chosen)
    plain = "#,##0" + ("." + "0" * digits if digits else "")
    if abs(value) >= 1e12:
        return "0.00E+00"
    return {
        Format.P: '[<0.001]"< 0.001";0.000',
        Format.PERCENT: f"{plain}%",
        Format.CHANGE: f"+{plain}%;-{plain}%",
    }.get(style, plain)


def _widths(table: Table) -> list[int]:
    widths = [max(len(header.title), 7) for header in table.headers]
    for title, first, span in header_groups(table.headers):
        for position in range(first, first + span):
            widths[position] = max(widths[position], len(title) // span)
    for row in table.rows:
        if row.style != "heading":
            for position, (cell, header) in enumerate(zip(row.cells, table.headers, strict=False)):
                widths[position] = max(widths[position], len(table.text(cell, header)))
    return [min(width + 3, _WIDEST_COLUMN) for width in widths]
