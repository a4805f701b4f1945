"""The export formats. A new one needs its module and a line here; the export dialog and command line follow."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.atomic import write_bytes
from engine.jobs import Job
from engine.messages import UserError
from engine.report.export.csv_files import write_folder
from engine.report.export.report import Report

Content = Literal["table", "figure", "analysis", "project"]
_WRITTEN: tuple[Content, ...] = ("analysis", "project", "table")


@dataclass(frozen=True)
class Exporter:
    """`maker` names a function (report, job) that gives the file's bytes, so that its library loads only for use.

    A `document` is for reading, and has the usual sections unless told otherwise; a spreadsheet has them all.
    A `source` file is previewed as its text.
    """

    label: str
    suffix: str
    maker: str
    holds: tuple[Content, ...] = (*_WRITTEN, "figure")
    document: bool = False
    file_per_table: bool = False
    pixels: bool = False
    source: bool = False
    needs_rows: bool = False

    @property
    def has_everything(self) -> bool:
        return not self.document and not self.source

    def makes_folder(self, report: Report) -> bool:
        return self.file_per_table and not report.is_one_table


EXPORTERS = {
    "png": Exporter("PNG image", ".png", "images:pixels", ("figure",), pixels=True),
    "tiff": Exporter("TIFF image", ".tiff", "images:tiff", ("figure",), pixels=True),
    "svg": Exporter("SVG drawing", ".svg", "images:svg", ("figure",)),
    "docx": Exporter("Word document", ".docx", "docx:contents", _WRITTEN, document=True),
    "pdf": Exporter("PDF", ".pdf", "pdf:contents", document=True),
    "html": Exporter("Web page (HTML)", ".html", "html:contents", _WRITTEN, document=True),
    "xlsx": Exporter("Excel workbook", ".xlsx", "xlsx:contents"),
    "csv": Exporter("CSV", ".csv", "csv_files:contents", file_per_table=True),
    "tex": Exporter("LaTeX tables", ".tex", "latex:contents", _WRITTEN, document=True),
    "r": Exporter(
        "R script, with the data", ".R", "reviewer:script", ("analysis", "project"), source=True, needs_rows=True
    ),
    "json": Exporter("Analysis file", ".json", "reviewer:analysis_file", ("analysis",), source=True),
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
    if EXPORTERS[name].makes_folder(report):
        write_folder(report, path, job)
    else:
        write_bytes(path, contents_of(report, name, job), job)


def contents_of(report: Report, name: str, job: Job) -> bytes:
    return bytes(pkgutil.resolve_name(f"{__package__}.{EXPORTERS[name].maker}")(report, job))
