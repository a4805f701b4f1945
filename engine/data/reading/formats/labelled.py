"""SPSS, Stata and SAS files, with their variable labels, value labels and declared missing codes."""

import datetime
import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from engine.data import limits
from engine.data.dataset import Column, Dataset, Kind
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats.crash_probe import crashes_reader
from engine.data.reading.interpreting.cells import BATCH, Cells, tidy, value_text
from engine.data.reading.interpreting.dates import read_date
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.interpreting.levels import as_category
from engine.data.reading.interpreting.missing import without_codes
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import Reading, Understood
from engine.data.reading.wording import distinct_labels, quoted, where_to_set
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.report.formats import listed

_READERS: dict[str, tuple[str, Callable[..., Any]]] = {
    ".sav": ("an SPSS file", pyreadstat.read_sav),
    ".zsav": ("an SPSS file", pyreadstat.read_sav),
    ".dta": ("a Stata file", pyreadstat.read_dta),
    ".sas7bdat": ("a SAS data set", pyreadstat.read_sas7bdat),
    ".xpt": ("a SAS transport file", pyreadstat.read_xport),
}
_FAILURES = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
_TRANSPORT_RECORD = 80
_REPORTED_BYTES = 200_000


class _Watched(io.BytesIO):
    """The library reads through this, which lets the window breathe, and the work be followed and cancelled."""

    def __init__(self, data: bytes, job: Job) -> None:
        super().__init__(data)
        self._job, self._size, self._reported = job, len(data), 0

    def read(self, size: int | None = -1) -> bytes:
        if self.tell() > self._reported + _REPORTED_BYTES:
            self._reported = self.tell()
            self._job.progress("Reading the file", self._reported, self._size)
        return super().read(size)


def read(source: DataFile, options: ReadOptions, job: Job) -> Reading:
    if source.path and crashes_reader(source.path, options.encoding, job):
        raise source.damaged(_READERS[source.path.suffix.lower()][0])
    values, about = _load(source, options, job)
    if not values or not len(first := next(iter(values.values()))):
        raise source.empty()
    lines = np.arange(len(first)) + 1
    limits.check_shape(source.name, len(lines), len(values))
    value_labels = about.variable_value_labels or _catalogue_labels(source, about)
    labels = distinct_labels({name: tidy(label or "") for name, label in about.column_names_to_labels.items()})
    columns: list[Column] = []
    found = []
    for name in list(values):
        job.progress("Working out the columns", len(columns), len(labels))
        findings = ColumnFindings(name, options.for_column(name), lines, "row")
        column = _column(values.pop(name), value_labels.get(name, {}), findings, job)
        columns.append(replace(column, label=labels.get(name, ""), doubt=findings.doubt))
        found.append(findings)
    return Reading(
        Dataset(tuple(columns), lines, "row"),
        source.path,
        options,
        (_summary(columns, value_labels), *(notice for findings in found for notice in findings.notices)),
        tuple(question for findings in found for question in findings.questions),
        Understood(encoding=options.encoding or (about.file_encoding or "").lower() or None),
    )


def try_reading(path: str, encoding: str) -> None:
    """The child's side of `crashes_reader`. Ordinary faults are for the parent to find again and report."""
    with suppress(Exception):
        _load(DataFile(Path(path)), ReadOptions(encoding=encoding or None), Job())


def _summary(columns: list[Column], value_labels: Mapping[str, Mapping[Any, str]]) -> Notice:
    titled = sum(bool(column.label) for column in columns)
    levelled = sum(column.kind is Kind.CATEGORY and bool(value_labels.get(column.name)) for column in columns)
    text = (
        f"The file gave labels to {titled:,} of its columns, and to the levels of {levelled:,}. "
        "Any codes that it declares missing were read as missing."
    )
    return Notice("labels_read", text)


def _load(source: DataFile, options: ReadOptions, job: Job) -> tuple[dict[str, Sequence[Any]], Any]:
    suffix = source.path.suffix.lower() if source.path else ""
    kind, reader = _READERS[suffix]
    data = source.read()
    settings = {"encoding": options.encoding, "output_format": "dict"}
    try:
        _, about = reader(io.BytesIO(data), metadataonly=True, **settings)
        limits.check_shape(source.name, about.number_rows or 0, about.number_columns)
        values, about = reader(_Watched(data, job), **settings)
    except _FAILURES as error:
        job.check()
        if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
            remedy = where_to_set('{"encoding": "cp1252"}')
            text = f"{source.name} has text that cannot be decoded. Choose its encoding {remedy}."
            raise UserError("wrong_encoding", text) from error
        raise source.damaged(kind) from error
    job.check()
    if suffix == ".xpt" and _is_cut_off(data, about):
        raise source.damaged(kind)
    return values, about


def _is_cut_off(data: bytes, about: Any) -> bool:
    """A transport file does not state its number of rows, but its last record is padded with blanks alone."""
    start = data.find(b"HEADER RECORD*******OBS") + _TRANSPORT_RECORD
    rest = data[start + about.number_rows * sum(about.variable_storage_width.values()) :]
    return bool(len(data) % _TRANSPORT_RECORD or rest.strip())


def _catalogue_labels(source: DataFile, about: Any) -> dict[str, Mapping[Any, str]]:
    """SAS keeps value labels in a catalogue beside the data set."""
    if source.path is None or source.path.suffix.lower() != ".sas7bdat":
        return {}
    for path in (source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")):
        if path.is_file():
            try:
                formats = pyreadstat.read_sas7bcat(path, output_format="dict")[1].value_labels
            except _FAILURES as error:
                raise DataFile(path).damaged("a SAS catalogue of labels") from error
            return {name: formats.get(used.rstrip("0123456789."), {}) for name, used in about.variable_to_label.items()}
    return {}


def _column(values: Sequence[Any], labels: Mapping[Any, str], findings: ColumnFindings, job: Job) -> Column:
    example = next((value for value in values if value is not None), 0.0)
    pieces = []
    for start in range(0, len(values), BATCH):
        job.check()
        pieces.append(Cells.of_values(values[start : start + BATCH]))
    cells, _ = without_codes(Cells.joined(pieces, job), frozenset(findings.choices.missing))
    findings.offer_to_take_back()
    if isinstance(example, datetime.date):
        days = np.array([read_date(text)[0] for text in cells.texts], float)
        return Column(findings.name, Kind.DATE, cells.spread(days, np.nan))
    if isinstance(example, int | float):
        numbers = cells.as_numbers(np.empty(0))
        column = Column(findings.name, Kind.NUMBER, np.where(np.isinf(numbers), np.nan, numbers))
    else:
        if labels:
            # Labelled codes are the file's own levels, so "a" and "A" are not for merging.
            findings = replace(findings, choices=findings.choices.model_copy(update={"spellings": "keep"}))
        column = as_category(cells, findings, job)
    return _with_value_labels(column, labels, findings) if labels else column


def _with_value_labels(column: Column, labels: Mapping[Any, str], findings: ColumnFindings) -> Column:
    """Labels become the levels if every value has one. A few labels on a count or an age leave it a number."""
    names = {tidy(value_text(code)): tidy(label) for code, label in labels.items() if tidy(label)}
    if column.kind is Kind.NUMBER and len(np.unique(column.values)) > len(names) + 3:
        return column
    category = column.as_category()
    unlabelled = [code for code in category.levels if code not in names]
    if not category.levels or len(unlabelled) == len(category.levels):
        return column
    if unlabelled and column.kind is Kind.NUMBER:
        if len(category.levels) - len(unlabelled) > len(unlabelled):
            lead = f"{quoted(column.name)} has labels for most of its codes"
            rest = ", so it was read as a number. If its codes stand for groups, make it a category on the Data page."
            quoting = f"{lead}, but not for {listed(unlabelled)}{rest}"
            findings.notices.append(Notice("partly_labelled", f"{lead}, not all{rest}", "caution", quoting=quoting))
        return column
    levels = distinct_labels({code: names.get(code, code) for code in category.levels})
    return replace(category, levels=tuple(levels.values()))
