"""A Word document with real styles, tables and numbered captions, so that it can be restyled for any journal."""

import io
from datetime import UTC, datetime
from string import digits
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from lxml.etree import SubElement

from engine.jobs import Job
from engine.report.characters import directed, printable
from engine.report.export.contents import Figure, Heading, Paragraph, Tabled, blocks_of
from engine.report.export.images import pictures
from engine.report.export.journal import PADDING, JournalCell, Typesetting, settings_of, text_width
from engine.report.export.report import MARGIN, PAPERS, Look, Report
from engine.report.formats import Format

_FONT, _LANGUAGE, _W = "Arial", "en-GB", qn("w:")
# Size, bold, space before, space after, and whether it keeps with the next paragraph.
_STYLES = {
    "Normal": (10, False, 0, 6, False),
    "Title": (18, True, 0, 8, True),
    "Heading 1": (14, True, 14, 4, True),
    "Heading 2": (11.5, True, 10, 3, True),
    "Heading 3": (10, True, 8, 3, True),
    "Caption": (9, True, 8, 3, True),
    "List Bullet": (10, False, 0, 3, False),
    "Footer": (8, False, 0, 0, False),
    "Answer": (12, True, 0, 4, True),
    "Finding": (10, True, 0, 4, False),
    "Caution": (10, False, 0, 6, False),
    "Note": (8, False, 2, 2, False),
    "Figure": (10, False, 8, 0, True),
    "Table Text": (9, False, 1.5, 1.5, False),
    "Small Table Text": (8, False, 1.5, 1.5, False),
    "Smallest Table Text": (7.5, False, 1.5, 1.5, False),
}
_TABLE_STYLES = {size: name.replace(" ", "") for name, (size, *_) in _STYLES.items() if name.endswith("Table Text")}
_PARAGRAPHS = {"answer": "Answer", "strong": "Finding", "bullet": "List Bullet", "note": "Note", "caution": "Caution"}
# A table with no more rows than this is kept on one page, by whether that is in landscape.
_KEPT_WHOLE = {False: 42, True: 24}


def contents(report: Report, job: Job) -> bytes:
    writer = _Writer(report.look, printable(report.tree.title))
    blocks, paper = blocks_of(report), report.look.paper
    images = pictures(blocks, text_width(paper), PAPERS[paper][1] - 2 * MARGIN - 130, report.look, job)
    for block in blocks:
        job.check()
        match block:
            case Heading():
                writer.headings.append(block)
            case Paragraph():
                writer.paragraph(block)
            case Figure():
                writer.figure(block, next(images))
            case Tabled():
                for setting in settings_of(block, paper):
                    writer.table(block.label, setting)
    writer.lie(writer.landscape)
    stream = io.BytesIO()
    writer.document.save(stream)
    return stream.getvalue()


def _add(parent: Any, tag: str, **attributes: object) -> Any:
    """python-docx has no words for borders, fields or repeating rows, and is slow a cell at a time."""
    return SubElement(parent, _W + tag, {_W + name: str(value) for name, value in attributes.items()})


def _add_text(paragraph: Any, text: str, bold: bool = False) -> None:
    parts = directed(printable(text))
    for position, (part, backwards) in enumerate(parts):
        run = _add(paragraph, "r")
        if bold or backwards:
            properties = _add(run, "rPr")
            for tag in (["b", "bCs"] if bold else []) + (["rtl"] if backwards else []):
                _add(properties, tag)
        # Without a left-to-right mark, the punctuation and figures that follow would join the words before them.
        follows = position and not backwards and not part.startswith(" ")
        for number, line in enumerate(("\u200e" + part if follows else part).split("\n")):
            if number:
                _add(run, "br")
            if line:
                words = _add(run, "t")
                words.text = line
                if line != line.strip():
                    words.set(qn("xml:space"), "preserve")


def _add_field(paragraph: Any, instruction: str, shown: str) -> None:
    _add_text(_add(paragraph, "fldSimple", instr=instruction), shown)


def _define_styles(document: Any) -> None:
    styles = document.styles
    for name, (size, bold, before, after, keeps) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        # The template's theme fonts and its rule under the title would override these.
        for themed in style.element.xpath(".//w:rFonts | .//w:pBdr | .//w:contextualSpacing"):
            themed.getparent().remove(themed)
        style.font.name, style.font.size, style.font.bold = _FONT, Pt(size), bold
        style.font.cs_bold = bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.keep_with_next = Pt(before), Pt(after), keeps
        spacing.line_spacing, spacing.widow_control = 1.1 if size >= 10 else 1, True
        properties = style.element.rPr
        if properties.find(qn("w:szCs")) is None:
            properties.sz.addnext(_add(properties, "szCs", val=round(2 * size)))
    caution = styles["Caution"].element.pPr
    borders = _add(caution, "pBdr")
    _add(borders, "left", val="single", sz=18, space=6, color="808080")
    caution.spacing.addprevious(borders)
    styles["Caution"].paragraph_format.left_indent = Pt(9)
    table = _add(styles.add_style("Journal Table", WD_STYLE_TYPE.TABLE).element, "tblPr")
    borders, margins = _add(table, "tblBorders"), _add(table, "tblCellMar")
    for rule, side in (("top", "left"), ("bottom", "right")):
        _add(borders, rule, val="single", sz=8, color="000000")
        _add(margins, side, w=round(20 * PADDING), type="dxa")


def _set_mode_and_language(document: Any) -> None:
    """python-docx's template is in American English, and of a version that Word opens in compatibility mode."""
    settings = document.settings.element
    (compatibility,) = settings.xpath("w:compat")
    compatibility.clear()
    _add(
        compatibility, "compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15
    )
    for language in (*document.styles.element.xpath(".//w:lang"), *settings.xpath("w:themeFontLang")):
        language.attrib.clear()
        language.set(qn("w:val"), _LANGUAGE)
    document.core_properties.language = _LANGUAGE


class _Writer:
    """Headings wait for what follows them, so that they turn with a wide table."""

    def __init__(self, look: Look, title: str) -> None:
        self.document, self._look = docx.Document(), look
        self.headings: list[Heading] = []
        self.landscape, self._is_blank = False, True
        _define_styles(self.document)
        _set_mode_and_language(self.document)
        about = self.document.core_properties
        about.title, about.author, about.comments = title[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        self._set_page()
        footer = self.document.sections[0].footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        _add_field(footer._p, "PAGE", "1")

    def _set_page(self) -> None:
        section, sides = self.document.sections[-1], PAPERS[self._look.paper]
        section.orientation = WD_ORIENT.LANDSCAPE if self.landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = Pt(sides[self.landscape]), Pt(sides[not self.landscape])
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)

    def _add(self, style: str, text: str = "") -> Any:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = style.replace(" ", "")
        _add_text(paragraph._p, text)
        self._is_blank = False
        return paragraph

    def lie(self, landscape: bool) -> None:
        if landscape != self.landscape:
            if not self._is_blank:
                self.document.add_section()
            self.landscape = landscape
            self._set_page()
        for heading in self.headings:
            paragraph = self._add(f"Heading {min(heading.depth, 3)}" if heading.depth else "Title", heading.text)
            if heading.opens_page and self.headings[0].depth:
                paragraph.paragraph_format.page_break_before = True
                for run in paragraph.runs:
                    run.font.size = Pt(_STYLES["Title"][0])
        self.headings = []

    def paragraph(self, block: Paragraph) -> None:
        opens = bool(self.headings)
        self.lie(self.landscape and not self.headings)
        paragraph = self._add(_PARAGRAPHS.get(block.style, "Normal"), block.text)
        if opens:
            paragraph.paragraph_format.keep_together = True
            paragraph.paragraph_format.keep_with_next = block.style == "note" or None

    def _caption(self, label: str, rest: str, is_repeat: bool = False) -> Any:
        """A sequence field lets Word renumber captions and refer to them."""
        caption = self._add("Caption")
        if label:
            kind, numbered = label.split()
            prefix = numbered.rstrip(digits)
            number = numbered.removeprefix(prefix)
            _add_text(caption._p, f"{kind} {prefix}")
            _add_field(caption._p, f"SEQ {kind}{prefix} \\{'c' if is_repeat else '* ARABIC'}", number)
        _add_text(caption._p, rest)
        return caption

    def figure(self, block: Figure, png: bytes) -> None:
        self.lie(False)
        shape = self._add("Figure").add_run().add_picture(io.BytesIO(png), Pt(text_width(self._look.paper)))
        shape._inline.docPr.set("descr", printable(block.title))
        caption = self._caption(block.label, f". {block.title}" if block.label else block.title)
        caption.paragraph_format.keep_with_next = bool(block.caption)
        caption.paragraph_format.space_before = Pt(2)
        if block.caption:
            self._add("Note", block.caption).paragraph_format.space_after = Pt(10)

    def table(self, label: str, setting: Typesetting) -> None:
        self.lie(setting.landscape)
        grid = setting.grid
        self._caption(label, f". {grid.title}" if label else grid.title, setting.continues)
        table = self.document.add_table(0, len(grid.headers))
        table._tbl.tblStyle_val = "JournalTable"
        table.autofit = False
        for column, width in zip(table.columns, setting.widths, strict=True):
            column.width = Pt(width)
        _Rows(table._tbl, setting).fill()
        self._is_blank = False
        notes = [self._add("Note", note) for note in grid.notes or ("",)]
        for note in notes[:-1]:
            note.paragraph_format.keep_with_next = True
        notes[-1].paragraph_format.space_after = Pt(8 if grid.notes else 0)


class _Rows:
    def __init__(self, table: Any, setting: Typesetting) -> None:
        self._table, self._setting = table, setting

    def fill(self) -> None:
        grid = self._setting.grid
        if grid.groups:
            row = self._row(is_header=True)
            for title, first, span in grid.groups:
                self._cell(row, JournalCell(title, False), first, span, bold=True, ruled=bool(title), align="center")
        row = self._row(is_header=True)
        for column, header in enumerate(grid.headers):
            self._cell(row, JournalCell(header.title, header.format is Format.TEXT), column, bold=True, ruled=True)
        count = len(grid.lines)
        for number, line in enumerate(grid.lines):
            row, is_heading = self._row(), line.style == "heading"
            keeps = count <= _KEPT_WHOLE[self._setting.landscape] or is_heading or not 3 <= number < count - 3
            span = len(grid.headers) if is_heading else 1
            for column, entry in enumerate(line.entries):
                self._cell(row, entry, column, span, bold=line.style != "body", keeps=keeps)

    def _row(self, is_header: bool = False) -> Any:
        row = _add(self._table, "tr")
        properties = _add(row, "trPr")
        _add(properties, "cantSplit")
        if is_header:
            _add(properties, "tblHeader")
        return row

    def _cell(
        self,
        row: Any,
        entry: JournalCell,
        column: int,
        span: int = 1,
        *,
        bold: bool,
        ruled: bool = False,
        keeps: bool = True,
        align: str = "",
    ) -> None:
        setting, cell = self._setting, _add(row, "tc")
        properties = _add(cell, "tcPr")
        _add(properties, "tcW", w=round(20 * sum(setting.widths[column : column + span])), type="dxa")
        if span > 1:
            _add(properties, "gridSpan", val=span)
        if ruled:
            _add(_add(properties, "tcBorders"), "bottom", val="single", sz=4, color="000000")
            _add(properties, "vAlign", val="bottom")
        paragraph = _add(cell, "p")
        properties = _add(paragraph, "pPr")
        _add(properties, "pStyle", val=_TABLE_STYLES[setting.size])
        if keeps:
            _add(properties, "keepNext")
        if entry.after:
            _add(properties, "ind", right=round(20 * entry.after * 0.556 * setting.size))
        _add(properties, "jc", val=align or ("left" if entry.is_text else "right"))
        _add_text(paragraph, entry.text, bold)
