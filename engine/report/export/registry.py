"""The export formats. A new one needs its module and a line here; the export dialog and command line follow."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.jobs import Job
from engine.messages import UserError
from engine.report.export.report import Report

Content = Literal["table", "figure", "analysis", "project"]
_ANYTHING: tuple[Content, ...] = ("analysis", "project", "table", "figure")


@dataclass(frozen=True)
class Exporter:
    """`writer` names a function (report, path, job), so that its library is imported only when it is used.

    A `document` is for reading, and has the usual sections unless told otherwise; a spreadsheet has them all.
    `source` names a function (report, job) that gives the file's text, for the preview.
    """

    label: str
    suffix: str
    writer: str
    holds: tuple[Content, ...] = _ANYTHING
    document: bool = False
    file_per_table: bool = False
    pixels: bool = False
    source: str = ""
    needs_rows: bool = False

    @property
    def has_everything(self) -> bool:
        return not self.document and not self.source

    def makes_folder(self, report: Report) -> bool:
        return self.file_per_table and not report.is_one_table


EXPORTERS = {
    "png": Exporter("PNG image", ".png", "images:write_png", ("figure",), pixels=True),
    "tiff": Exporter("TIFF image", ".tiff", "images:write_tiff", ("figure",), pixels=True),
    "svg": Exporter("SVG drawing", ".svg", "images:write_svg", ("figure",)),
    "docx": Exporter("Word document", ".docx", "docx:write", ("analysis", "project", "table"), document=True),
    "pdf": Exporter("PDF", ".pdf", "pdf:write", document=True),
    "html": Exporter("Web page (HTML)", ".html", "html:write", ("analysis", "project", "table"), document=True),
    "xlsx": Exporter("Excel workbook", ".xlsx", "xlsx:write"),
    "csv": Exporter("CSV", ".csv", "csv_files:write", file_per_table=True),
    "tex": Exporter("LaTeX tables", ".tex", "latex:write", ("analysis", "project", "table"), document=True),
    "r": Exporter(
        "R script, with the data",
        ".R",
        "reviewer:write_script",
        ("analysis", "project"),
        source="reviewer:script_of",
        needs_rows=True,
    ),
    "json": Exporter(
        "Analysis file", ".json", "reviewer:write_analysis_file", ("analysis",), source="reviewer:analysis_file_of"
    ),
}


def formats_for(content: Content) -> dict[str, Exporter]:
    return {name: exporter for name, exporter in EXPORTERS.items() if content in exporter.holds}


def exporter_for(name: str, content: Content) -> Exporter:
    formats = formats_for(content)
    if name not in formats:
        raise UserError("bad_format", f'"{name}" is not a format for this {content}. Use one of: {", ".join(formats)}.')
    return formats[name]


def export(report: Report, name: str, path: Path, job: Job) -> None:
    """`path` becomes a folder if the format needs a file for each table."""
    job.progress("Exporting", 0, 0)
    pkgutil.resolve_name(f"{__package__}.{EXPORTERS[name].writer}")(report, path, job)


def source_of(report: Report, name: str, job: Job) -> str:
    text: str = pkgutil.resolve_name(f"{__package__}.{EXPORTERS[name].source}")(report, job)
    return text
