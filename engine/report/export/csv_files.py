"""CSV with unrounded numbers: a file for one table, or a folder with a file for each table and one for the prose."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from engine.atomic import replace_files
from engine.jobs import Job
from engine.report.export.contents import blocks_of, full_title, inert, is_number
from engine.report.export.numbers import named_tables, paragraphs
from engine.report.export.report import Report
from engine.report.formats import MISSING, format_value
from engine.report.tree import Cell, Header, Table, cell_parts

# Lists what an export wrote, so that the next can remove tables that no longer exist, and nothing else.
_INDEX = "contents.csv"


def contents(report: Report, job: Job) -> bytes:
    """Of a report that is one table."""
    ((_, table),) = named_tables(blocks_of(report))
    return _encoded([*_grid(table), *([[], [inert(report.warning)]] if report.warning else [])])


def write_folder(report: Report, path: Path, job: Job) -> None:
    blocks = blocks_of(report)
    prose = [[inert(heading), inert(text.text)] for heading, texts in paragraphs(blocks).items() for text in texts]
    files, index = {}, [["File", "Title"], ["answer.csv", "Answer and notes"]]
    for number, (name, table) in enumerate(named_tables(blocks), 1):
        job.check()
        words = "-".join(re.findall(r"\w+", name.lower()))
        file_name = f"{number:02}-{words[:50]}.csv"
        files[file_name] = _encoded(_grid(table))
        index.append([file_name, inert(name)])
        prose += [[inert(name), inert(note)] for note in table.notes]
    files |= {"answer.csv": _encoded([["Section", "Text"], *prose]), _INDEX: _encoded(index)}
    job.check()
    replace_files(path, files, _earlier_files)


def _earlier_files(folder: Path) -> list[str]:
    index = folder / _INDEX
    listing = index.read_text(encoding="utf-8-sig", errors="replace") if index.is_file() else ""
    return re.findall(r"^(\d+-[\w-]*\.csv),", listing, re.MULTILINE)


def _grid(table: Table) -> list[list[str]]:
    grid = [[inert(full_title(header)) for header in table.headers]]
    for row in table.rows:
        cells = [_cell(cell, header) for cell, header in zip(row.cells, table.headers, strict=False)]
        grid.append(cells + [""] * (len(table.headers) - len(cells)))
    return grid


def _cell(cell: Cell, header: Header) -> str:
    value, style = cell_parts(cell, header)
    if isinstance(value, str):
        return inert(value)
    if is_number(value):
        return repr(float(value)).removesuffix(".0")
    return format_value(value, style).replace(MISSING, "")


def _encoded(grid: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(grid)
    # Excel needs the byte-order mark to recognise UTF-8.
    return text.getvalue().encode("utf-8-sig", errors="replace")
