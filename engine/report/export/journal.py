"""A table as a journal sets it: formatted text, footnotes, and columns measured to fit the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.report.characters import printable
from engine.report.drawing.lettering import Type
from engine.report.export.contents import Tabled, captioned, full_title, header_groups
from engine.report.export.report import MARGIN, PAPERS, Paper
from engine.report.formats import MISSING, Format
from engine.report.tree import Figures, Header, Row, Table, cell_parts

PADDING = 4.0  # points on each side of a cell
_SIZES = (9.0, 8.0, 7.5)
_WIDEST_WORD, _ROOMY_TEXT = 130.0, 105.0
_ABBREVIATIONS = {
    "AIC": "Akaike's information criterion",
    "AUC": "area under the ROC curve",
    "BIC": "Bayesian information criterion",
    "CI": "confidence interval",
    "GEE": "generalised estimating equations",
    "IQR": "interquartile range",
    "MSE": "mean squared error",
    "NB": "negative binomial",
    "RMSE": "root mean squared error",
    "SD": "standard deviation",
    "SE": "standard error",
    "SMD": "standardised mean difference",
    "ZINB": "zero-inflated negative binomial",
    "ZIP": "zero-inflated Poisson",
}


@dataclass(frozen=True)
class JournalCell:
    """A cell's text. A number needs `after` more characters on its right for its point to meet the others'."""

    text: str
    is_text: bool
    after: float = 0
    has_brackets: bool = False


@dataclass(frozen=True)
class JournalRow:
    entries: tuple[JournalCell, ...]
    style: str


@dataclass(frozen=True)
class JournalTable:
    label: str
    title: str
    headers: tuple[Header, ...]
    lines: tuple[JournalRow, ...]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, block: Tabled) -> "JournalTable":
        table = block.table
        headers = tuple(replace(h, title=printable(h.title), group=printable(h.group)) for h in table.headers)
        lines = _aligned([_line(table, row) for row in table.rows])
        notes = (*map(printable, table.notes), *_abbreviations(table, lines))
        return cls(block.label, printable(table.title), headers, lines, notes)

    @property
    def caption(self) -> str:
        return captioned(self.label, self.title)

    @cached_property
    def groups(self) -> list[tuple[str, int, int]]:
        return header_groups(self.headers)

    def stacked(self, cells_too: bool) -> "JournalTable":
        """With what is in brackets on a line of its own, which keeps a table of intervals upright."""

        def broken(text: str, breaks: object) -> str:
            return " \n(".join(text.rsplit(" (", 1)) if breaks else text

        def line_of(line: JournalRow) -> JournalRow:
            cells = (replace(cell, text=broken(cell.text, cells_too and cell.has_brackets)) for cell in line.entries)
            return replace(line, entries=tuple(cells))

        headers = tuple(replace(header, title=broken(header.title, header.parts)) for header in self.headers)
        return replace(self, headers=headers, lines=tuple(map(line_of, self.lines)))

    def columns(self, kept: Sequence[int]) -> "JournalTable":
        lines = (
            line if line.style == "heading" else replace(line, entries=tuple(line.entries[each] for each in kept))
            for line in self.lines
        )
        return replace(self, headers=tuple(self.headers[each] for each in kept), lines=tuple(lines))


def _line(table: Table, row: Row) -> JournalRow:
    if row.style == "heading":
        return JournalRow((JournalCell(printable(str(row.cells[0])), True),), row.style)
    entries = []
    for cell, header in zip((*row.cells, *[""] * len(table.headers)), table.headers, strict=False):
        text = printable(table.text(cell, header))
        is_figure = not isinstance(cell_parts(cell, header)[0], str)
        decimals = re.search(r"(\.\d+)?%?$", text) if is_figure else None
        after = len(decimals[0]) - 0.5 * ("." in decimals[0]) + 0.5 * ("%" in decimals[0]) if decimals else -1
        entries.append(
            JournalCell(text, header.format is Format.TEXT, after if text != MISSING else -1, isinstance(cell, Figures))
        )
    return JournalRow(tuple(entries), row.style)


def _aligned(lines: list[JournalRow]) -> tuple[JournalRow, ...]:
    """From how much follows each number's point (-1 for what is no number) to how much it lacks."""
    body = [line.entries for line in lines if line.style != "heading"]
    most = [max(entry.after for entry in column) for column in zip(*body, strict=True)]

    def padded(entry: JournalCell, widest: float) -> JournalCell:
        return replace(entry, after=0 if entry.after < 0 or entry.is_text else widest - entry.after)

    return tuple(
        line if line.style == "heading" else replace(line, entries=tuple(map(padded, line.entries, most)))
        for line in lines
    )


def _abbreviations(table: Table, lines: Sequence[JournalRow]) -> list[str]:
    """Those in the headers and among the first column's statistics; the analyst's own words are not guessed at."""
    ours = [full_title(header) for header in table.headers if header.format is not Format.TEXT]
    ours += [str(row.cells[0]) for row in table.rows if row.term]
    words = set(re.findall(r"\b[A-Z]+\b", " ".join(ours)))
    found = [f"{short}, {meaning}" for short, meaning in _ABBREVIATIONS.items() if short in words]
    if any(entry.text == MISSING for line in lines for entry in line.entries):
        found.append(f"{MISSING}, no value")
    return ["; ".join(found) + "."] if found else []


@dataclass(frozen=True)
class Typesetting:
    """A grid, or some of its columns, with the widths in points at which it fits a page."""

    grid: JournalTable
    widths: tuple[float, ...]
    size: float
    landscape: bool
    continues: bool = False


def text_width(paper: Paper, landscape: bool = False) -> float:
    return PAPERS[paper][landscape] - 2 * MARGIN


def settings_of(block: Tabled, paper: Paper) -> list[Typesetting]:
    """Upright if it fits, or else in landscape; if too wide even so, in parts that repeat the first column."""
    grid = JournalTable.of(block)
    if any(header.parts for header in grid.headers) and sum(_measure(grid, _SIZES[0])[1]) > text_width(paper):
        grid = grid.stacked(cells_too=sum(_measure(grid, _SIZES[1])[0]) > text_width(paper))
    for landscape in (False, True):
        for size in _sizes(grid, paper) if landscape else _SIZES:
            least, wanted = _measure(grid, size)
            if sum(least) <= text_width(paper, landscape):
                return [Typesetting(grid, _spread(least, wanted, text_width(paper, landscape)), size, landscape)]
    room, settings = text_width(paper, True), []
    parts = _parts(grid, least, room)
    for number, kept in enumerate(parts, 1):
        title, notes = f"{grid.title} (part {number} of {len(parts)})", grid.notes if number == len(parts) else ()
        part = replace(grid.columns(kept), title=title, notes=notes)
        settings.append(Typesetting(part, _spread(*_measure(part, size), room), size, True, number > 1))
    return settings


def _sizes(grid: JournalTable, paper: Paper) -> tuple[float, ...]:
    """In landscape, smaller type is better than a few rows on a page of their own."""
    lines = len(grid.lines) + len(grid.notes) + 4
    return tuple(size for size in _SIZES if lines * (Type(size).leading + 3) <= text_width(paper)) or _SIZES


def _parts(grid: JournalTable, widths: Sequence[float], room: float) -> list[list[int]]:
    """Columns under one spanning title stay together if they can."""
    parts = [[0]]
    for title, first, span in grid.groups or [("", 0, len(widths))]:
        columns = [column for column in range(first, first + span) if column]
        together = title and widths[0] + sum(widths[column] for column in columns) <= room
        for unit in [columns] if together else [[column] for column in columns]:
            if len(parts[-1]) > 1 and sum(widths[column] for column in (*parts[-1], *unit)) > room:
                parts.append([0])
            parts[-1] += unit
    return parts


def _measure(grid: JournalTable, size: float) -> tuple[list[float], list[float]]:
    """For each column, the least width at which it reads well, and the width at which nothing wraps."""
    plain, bold = Type(size), Type(size, bold=True)
    least = [min(bold.longest_word(header.title), _WIDEST_WORD) for header in grid.headers]
    wanted = [max(map(bold.width, header.title.split("\n"))) for header in grid.headers]
    for line in (line for line in grid.lines if line.style != "heading"):
        type = plain if line.style == "body" else bold
        for column, entry in enumerate(line.entries):
            whole = max(map(type.width, entry.text.split("\n"))) + entry.after * plain.width("0")
            needed = max(min(whole, _ROOMY_TEXT), min(type.longest_word(entry.text), _WIDEST_WORD))
            least[column], wanted[column] = max(least[column], needed), max(wanted[column], whole)
    for title, first, span in grid.groups:
        lacking = min(bold.longest_word(title), _WIDEST_WORD) - sum(least[first : first + span])
        for column in range(first, first + span):
            least[column] += max(lacking, 0) / span
    # Word's font may be a little wider than the one measured here.
    least = [1.03 * width + 2 * PADDING for width in least]
    return least, [max(low, 1.03 * width + 2 * PADDING) for low, width in zip(least, wanted, strict=True)]


def _spread(least: Sequence[float], wanted: Sequence[float], room: float) -> tuple[float, ...]:
    """A table of a few columns is not stretched across the page, where the eye would lose its rows."""
    if sum(wanted) <= room:
        extra = min(room - sum(wanted), max(0.7 * room - sum(wanted), 22 * len(wanted))) / len(wanted)
        return tuple(width + extra for width in wanted)
    share = max(room - sum(least), 0) / max(sum(wanted) - sum(least), 1e-9)
    return tuple(low + share * (high - low) for low, high in zip(least, wanted, strict=True))
