"""Fixtures that write a report, and read each format back as text."""

import csv

import docx
import openpyxl
import pypdf
import pytest
from lxml import etree, html

from engine.analyses.registry import parse_spec
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.drafts import Chapter, analysis_draft, chapter_of
from engine.report.export.registry import EXPORTERS, export
from engine.report.export.report import Look
from engine.report.export.selection import Ticks


@pytest.fixture
def draft_of():
    """Of a Result, or of the analysis with these keys on a dataset or project."""

    def draft(source, title="Report", **keys):
        analysis = Analysis(parse_spec(keys))
        if hasattr(source, "answer"):
            project, chapter = Project(), Chapter(title, analysis, source)
        else:
            project = source if isinstance(source, Project) else Project(source)
            chapter = chapter_of(project, analysis, title, Job(), may_run=True)
        return analysis_draft(project, chapter, Job()).worked_out(Ticks(), Job())

    return draft


@pytest.fixture
def write(tmp_path):
    def write(draft, name, everything=False, row_level=False, **look):
        path, exporter = tmp_path / f"report.{name}", EXPORTERS[name]
        ticks = Ticks(everything or exporter.has_everything)
        report = draft.worked_out(ticks, Job()).report(Look(**{"dpi": 72, **look}), ticks, row_level)
        export(report, name, path, Job())
        return path

    return write


def _csv_cells(path):
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            yield from (cell for row in csv.reader(stream) for cell in row)


_READERS = {
    ".docx": lambda path: ("".join(p.xpath(".//w:t/text()")) for p in docx.Document(path).element.xpath("//w:p")),
    ".pdf": lambda path: (" ".join(page.extract_text().split()) for page in pypdf.PdfReader(path).pages),
    ".html": lambda path: [html.fromstring(path.read_bytes()).body.text_content()],
    ".xlsx": lambda path: (str(c) for s in openpyxl.load_workbook(path) for row in s.values for c in row if c),
    ".svg": lambda path: etree.parse(path).xpath("//*[local-name()='text']/text()"),
    ".csv": _csv_cells,
}


@pytest.fixture
def text_of():
    return lambda path: "\n".join(_READERS.get(path.suffix, lambda _: [path.read_text(encoding="utf-8")])(path))
