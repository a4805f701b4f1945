"""A report set in pages, for the PDF file and for the preview."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from engine.jobs import Job
from engine.report.drawing.figures import Panels
from engine.report.drawing.lettering import Type
from engine.report.drawing.sheet import Box, Ink, Sheet, pdf
from engine.report.export.contents import Block, Figure, Heading, Paragraph, Tabled, blocks_of, captioned
from engine.report.export.images import figure_sheet
from engine.report.export.journal import PADDING, JournalRow, Typesetting, settings_of, text_width
from engine.report.export.report import MARGIN, PAPERS, Look, Report
from engine.report.formats import Format

_HEADINGS = (Type(18, True), Type(13.5, True), Type(11, True), Type(10, True))
_BODY, _CAPTION, _NOTE, _FOOTER = Type(9.5), Type(9, True), Type(8, colour="#333333"), Type(7.5, colour="#606060")
_PARAGRAPHS = {"answer": Type(11.5, True), "strong": Type(9.5, True), "note": _NOTE}
_RULE, _THIN_RULE = Ink(width=0.8), Ink(width=0.4)
_CELL_MARGIN = 1.5
# A table that fits a page is never split. Under a heading, it must fit this share of one.
_KEPT_WHOLE = 0.9
_LEAST_SHARE = 0.82


def contents(report: Report, job: Job) -> bytes:
    return pdf(pages_of(report, job), report.tree.title, job)


def pages_of(report: Report, job: Job) -> list[Sheet]:
    """A figure that is exported alone is one page of its own size."""
    if report.is_figure:
        return [figure_sheet(report)]
    pages = _PageFlow(report.look)
    blocks = blocks_of(report)
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        job.check()
        match block:
            case Heading(opens_page=True):
                if pages.sheets:
                    pages.turn(False)
                pages.waiting.append((_HEADINGS[0], block.text))
            case Heading():
                pages.waiting.append((_HEADINGS[min(block.depth, 3)], block.text))
            case Paragraph():
                pages.paragraph(block)
            case Figure():
                pages.figure(block, following)
            case Tabled():
                for setting in settings_of(block, report.look.paper):
                    _TableWriter(pages, setting).write()
    pages.need(0, landscape=None)
    for number, sheet in enumerate(pages.sheets, 1):
        y, title = sheet.height - MARGIN / 2, report.tree.title
        sheet.write(MARGIN, y, _FOOTER.wrap(title, sheet.width / 2)[0], _FOOTER)
        sheet.write(sheet.width - MARGIN, y, f"Page {number} of {len(pages.sheets)}", _FOOTER, "right")
    return pages.sheets


class _PageFlow:
    """Headings, and a note under them, wait for what follows, so that none is left at the foot of a page."""

    def __init__(self, look: Look) -> None:
        self.look = look
        self.sheets: list[Sheet] = []
        self.waiting: list[tuple[Type, str]] = []
        self.y = MARGIN

    @property
    def sheet(self) -> Sheet:
        return self.sheets[-1]

    @property
    def room(self) -> float:
        return self.sheet.height - MARGIN - self.y

    def depth(self, landscape: bool) -> float:
        return PAPERS[self.look.paper][not landscape] - 2 * MARGIN

    def turn(self, landscape: bool) -> None:
        width, height = PAPERS[self.look.paper]
        self.sheets.append(Sheet(height, width) if landscape else Sheet(width, height))
        self.y = MARGIN

    def need(self, height: float, landscape: bool | None = False) -> None:
        """Go on to a new page unless this one has room and lies the right way; None takes it as it lies."""
        lies = bool(self.sheets) and self.sheet.width > self.sheet.height
        landscape = lies if landscape is None else landscape
        wrapped = [(type, type.wrap(text, text_width(self.look.paper, landscape))) for type, text in self.waiting]
        height += sum(len(lines) * type.leading + type.size + 3 for type, lines in wrapped)
        if not self.sheets or lies != landscape or (height > self.room and self.y > MARGIN):
            self.turn(landscape)
        for type, lines in wrapped:
            self.y += 0.8 * type.size if self.y > MARGIN and type.bold else 0
            self.y = self.sheet.write_lines(MARGIN, self.y, lines, type) + 3
        self.waiting = []

    def paragraph(self, block: Paragraph) -> None:
        type, indent = _PARAGRAPHS.get(block.style, _BODY), {"bullet": 13, "caution": 9}.get(block.style, 0)
        lines = type.wrap(block.text, text_width(self.look.paper) - indent)
        if self.waiting and block.style == "note" and len(lines) < 3:
            self.waiting.append((type, block.text))
            return
        kept = len(lines) + 2 * (block.style in ("answer", "strong")) if len(lines) < 4 else 2
        self.need(kept * type.leading, landscape=None if len(lines) < 7 and not self.waiting else False)
        if block.style == "bullet":
            self.sheet.write_lines(MARGIN + 3, self.y, ["•"], type)
        for number, line in enumerate(lines):
            self.need((2 if number == len(lines) - 2 else 1) * type.leading, landscape=None)
            if block.style == "caution":
                colour = "#606060" if self.look.greyscale else "#c77700"
                self.sheet.fill_box(Box(MARGIN, self.y, 2.2, type.leading + 0.2), Ink(colour))
            self.y = self.sheet.write_lines(MARGIN + indent, self.y, [line], type)
        self.y += 3 if block.style == "bullet" else 6

    def figure(self, block: Figure, following: Block | None) -> None:
        """Room is kept for a note that follows it."""
        explanation = following.text if isinstance(following, Paragraph) and following.style == "note" else ""
        width, panels = text_width(self.look.paper), Panels(block.plots, block.across)
        caption = _CAPTION.wrap(captioned(block.label, block.title), width)
        notes = _NOTE.wrap(block.caption, width) if block.caption else []
        words = len(caption) * _CAPTION.leading + len(notes) * _NOTE.leading + 10
        words += len(_NOTE.wrap(explanation, width)) * _NOTE.leading + 12 if explanation else 0
        height = min(panels.height_for(width), self.depth(False) - words - 70)
        spare = self.room - words - 36 * len(self.waiting) if self.sheets else 0
        # A figure gives a little, rather than leave a gap at the foot of the page.
        height = spare if _LEAST_SHARE * height <= spare < height else height
        self.need(height + words)
        panels.draw(self.sheet, Box(MARGIN, self.y + 6, width, height), self.look.greyscale)
        self.y = self.sheet.write_lines(MARGIN, self.y + height + 10, caption, _CAPTION)
        self.y = self.sheet.write_lines(MARGIN, self.y, notes, _NOTE) + 12


@dataclass(frozen=True)
class _Cell:
    lines: Sequence[str]
    left: float
    right: float
    is_text: bool


@dataclass(frozen=True)
class _Row:
    cells: Sequence[_Cell]
    type: Type
    is_heading: bool = False

    @property
    def height(self) -> float:
        return max((len(cell.lines) for cell in self.cells), default=1) * self.type.leading + 2 * _CELL_MARGIN


class _TableWriter:
    def __init__(self, pages: _PageFlow, setting: Typesetting) -> None:
        self._pages, self._setting, self._grid = pages, setting, setting.grid
        self._edges = list(accumulate(setting.widths, initial=MARGIN))
        self._bold = Type(setting.size, bold=True)
        self._width = text_width(pages.look.paper, setting.landscape)
        self._groups = _Row([self._cell(*group, self._bold, True) for group in self._grid.groups], self._bold)
        titles = [
            self._cell(header.title, column, 1, self._bold, header.format is Format.TEXT)
            for column, header in enumerate(self._grid.headers)
        ]
        self._titles = _Row(titles, self._bold)

    def write(self) -> None:
        pages, grid, landscape = self._pages, self._grid, self._setting.landscape
        rows = [self._row(line) for line in grid.lines]
        notes = [line for note in grid.notes for line in _NOTE.wrap(note, max(self._edges[-1] - MARGIN, 300))]
        heights, foot = [row.height for row in rows], len(notes) * _NOTE.leading + 3
        head = len(_CAPTION.wrap(grid.caption, self._width)) * _CAPTION.leading + 9
        head += self._titles.height + (self._groups.height if grid.groups else 0)
        whole = head + sum(heights) + foot
        is_short = whole < pages.depth(landscape) * (_KEPT_WHOLE if pages.waiting and not landscape else 1)
        pages.need(whole if is_short else head + sum(heights[:5]), landscape)
        self._head(grid.caption)
        for number, row in enumerate(rows):
            # The last rows stay with the notes, and a heading with its first rows.
            is_end = number == len(rows) - 3
            needed = sum(heights[number:]) + foot if is_end else sum(heights[number : number + 1 + 2 * row.is_heading])
            if number and needed > pages.room:
                self._rule(_THIN_RULE)
                pages.turn(landscape)
                self._head(f"{grid.caption} (continued)")
            self._draw(row)
        self._rule(_RULE)
        pages.y += 3
        for note in notes:
            pages.need(_NOTE.leading, landscape)
            pages.y = pages.sheet.write_lines(MARGIN, pages.y, [note], _NOTE)
        pages.y += 11

    def _cell(self, text: str, column: int, span: int, type: Type, is_text: bool) -> _Cell:
        left, right = self._edges[column] + PADDING, self._edges[column + span] - PADDING
        return _Cell(type.wrap(text, right - left), left, right, is_text)

    def _row(self, line: JournalRow) -> _Row:
        type = Type(self._setting.size, line.style != "body")
        if line.style == "heading":
            return _Row([self._cell(line.entries[0].text, 0, len(self._grid.headers), type, True)], type, True)
        cells = []
        for column, entry in enumerate(line.entries):
            cell = self._cell(entry.text, column, 1, type, entry.is_text)
            cells.append(replace(cell, right=cell.right - entry.after * Type(self._setting.size).width("0")))
        return _Row(cells, type)

    def _head(self, caption: str) -> None:
        pages, sheet = self._pages, self._pages.sheet
        pages.y = sheet.write_lines(MARGIN, pages.y + 5, _CAPTION.wrap(caption, self._width), _CAPTION) + 4
        self._rule(_RULE)
        if self._grid.groups:
            pages.y += self._groups.height
            for cell in (cell for cell in self._groups.cells if any(cell.lines)):
                top = pages.y - _CELL_MARGIN - len(cell.lines) * self._bold.leading
                sheet.write_lines((cell.left + cell.right) / 2, top, cell.lines, self._bold, "centre")
                sheet.line([cell.left, cell.right], [pages.y, pages.y], _THIN_RULE)
        self._draw(self._titles, from_foot=True)
        self._rule(_THIN_RULE)

    def _draw(self, row: _Row, from_foot: bool = False) -> None:
        pages = self._pages
        for cell in row.cells:
            lower = row.height - 2 * _CELL_MARGIN - len(cell.lines) * row.type.leading if from_foot else 0
            x, top = cell.left if cell.is_text else cell.right, pages.y + _CELL_MARGIN + lower
            pages.sheet.write_lines(x, top, cell.lines, row.type, "left" if cell.is_text else "right")
        pages.y += row.height

    def _rule(self, ink: Ink) -> None:
        self._pages.sheet.line([MARGIN, self._edges[-1]], [self._pages.y] * 2, ink)
