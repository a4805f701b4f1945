"""SPSS, Stata and SAS files, with their variable labels, value labels and declared missing codes."""

import io
import struct
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from engine.arrays import Floats
from engine.data import limits
from engine.data.dataset import UNKNOWN, Column, Dataset, Kind, number_text
from engine.data.numbers import is_number
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats.crash_probe import crashes_reader
from engine.data.reading.formats.stored_times import DAYS, DURATIONS, converted
from engine.data.reading.interpreting.assemble import set_aside_notice
from engine.data.reading.interpreting.cells import BATCH, Cells, tidy, value_text
from engine.data.reading.interpreting.durations import HOURS, hours_notice
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.interpreting.levels import as_category
from engine.data.reading.interpreting.missing import without_codes, without_marks
from engine.data.reading.interpreting.surveys import trial_responses
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import Reading, SetAside, Understood
from engine.data.reading.wording import distinct_labels, places, quoted, where_to_set
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.report.formats import counted, listed

# By suffix: the program, what it calls such a file, and the library's reader.
_READERS: dict[str, tuple[str, str, Callable[..., Any]]] = {
    ".sav": ("SPSS", "an SPSS file", pyreadstat.read_sav),
    ".zsav": ("SPSS", "an SPSS file", pyreadstat.read_sav),
    ".por": ("SPSS", "an SPSS portable file", lambda *file, encoding, **rest: pyreadstat.read_por(*file, **rest)),
    ".dta": ("Stata", "a Stata file", pyreadstat.read_dta),
    ".sas7bdat": ("SAS", "a SAS data set", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", "a SAS transport file", pyreadstat.read_xport),
}
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_897  # of the years 1 to 9999
_FAILURES = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
_TRANSPORT_RECORD = 80
_REPORTED_BYTES = 200_000


@dataclass(frozen=True)
class _Storage:
    """How a program keeps one variable: the library's name for its type, and its display format."""

    program: str
    type: str
    display: str
    missing: tuple[tuple[Any, Any], ...]  # The ranges of codes that SPSS declares missing.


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
    program, kind, _ = _READERS[source.suffix]
    if b"ENCRYPTED" in source.read(20):
        raise source.locked()
    if source.path and crashes_reader(source.path, options.encoding, job):
        raise source.damaged(kind)
    values, about = _load(source, options, job)
    if not values or not len(first := next(iter(values.values()))):
        raise source.empty()
    lines = np.arange(len(first)) + 1
    limits.check_shape(source.name, len(lines), len(values))
    value_labels = about.variable_value_labels or _catalogue_labels(source, about)
    labels = distinct_labels({name: tidy(label or "") for name, label in about.column_names_to_labels.items()})
    stored = {name: _cells(values.pop(name), job) for name in list(values)}
    previews = trial_responses([*stored], [labels.get(name, "") for name in stored], [*stored.values()])
    set_aside: tuple[SetAside, ...] = ()
    if 0 < len(previews) < len(lines) and "preview" not in options.keep_rows:
        set_aside, kept = (SetAside("preview", tuple(lines[previews].tolist())),), np.delete(lines - 1, previews)
        stored, lines = {name: cells.take(kept) for name, cells in stored.items()}, lines[kept]
    weight = _weight_variable(source, about)
    columns: list[Column] = []
    found = []
    for name in list(stored):
        job.progress("Working out the columns", len(columns), len(labels))
        findings = ColumnFindings(name, options.for_column(name), lines, "row")
        missing = tuple((codes["lo"], codes["hi"]) for codes in about.missing_ranges.get(name, ()))
        display = about.original_variable_types[name] or ""
        storage = _Storage(program, about.readstat_variable_types[name], display, missing)
        column = _column(stored.pop(name), storage, value_labels.get(name, {}), findings, options, job)
        columns.append(replace(column, label=labels.get(name, ""), doubt=findings.doubt, is_weight=name == weight))
        found.append(findings)
    notices = (
        _summary(columns, value_labels),
        *(set_aside_notice(rows, "row") for rows in set_aside),
        *(notice for findings in found for notice in findings.notices),
    )
    encoding = options.encoding or (about.file_encoding or "").lower() or None
    return Reading(
        Dataset(tuple(columns), lines, "row"),
        source.path,
        options,
        notices,
        tuple(question for findings in found for question in findings.questions),
        Understood(encoding=encoding, missing=options.missing or (), set_aside=set_aside),
    )


def try_reading(path: str, encoding: str) -> None:
    """The child's side of `crashes_reader`. Ordinary faults are for the parent to find again and report."""
    with suppress(Exception):
        _load(DataFile(Path(path)), ReadOptions(encoding=encoding or None), Job())


def _summary(columns: list[Column], value_labels: Mapping[str, Mapping[Any, str]]) -> Notice:
    titled = sum(bool(column.label) for column in columns)
    levelled = sum(column.kind is Kind.CATEGORY and bool(value_labels.get(column.name)) for column in columns)
    kinds = ((titled, ""), (levelled, "the levels of "))
    given = [f"{what}{counted(count, 'column')}" for count, what in kinds if count]
    lead = f"The file gave labels to {listed(given)}. " if given else ""
    return Notice("labels_read", f"{lead}Any codes that the file declares missing were read as missing.")


def _load(source: DataFile, options: ReadOptions, job: Job) -> tuple[dict[str, Sequence[Any]], Any]:
    _, kind, reader = _READERS[source.suffix]
    data = source.read()
    # The library's own dates wrap times at 24 hours, miss many formats, and fail on a single impossible one.
    settings = {"encoding": options.encoding, "output_format": "dict", "disable_datetime_conversion": True}
    if source.suffix in (".sav", ".zsav", ".dta", ".sas7bdat"):
        settings["user_missing"] = True  # Or a declared code could not be told from an empty cell.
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
    if source.suffix == ".xpt" and _is_cut_off(data, about):
        raise source.damaged(kind)
    return values, about


def _is_cut_off(data: bytes, about: Any) -> bool:
    """A transport file does not state its number of rows, but its last record is padded with blanks alone."""
    start = data.find(b"HEADER RECORD*******OBS") + _TRANSPORT_RECORD
    rest = data[start + about.number_rows * sum(about.variable_storage_width.values()) :]
    return bool(len(data) % _TRANSPORT_RECORD or rest.strip())


def _catalogue_labels(source: DataFile, about: Any) -> dict[str, Mapping[Any, str]]:
    """SAS keeps value labels in a catalogue beside the data set."""
    if source.path is None or source.suffix != ".sas7bdat":
        return {}
    for path in (source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")):
        if path.is_file():
            try:
                formats = pyreadstat.read_sas7bcat(path, output_format="dict")[1].value_labels
            except _FAILURES as error:
                raise DataFile(path).damaged("a SAS catalogue of labels") from error
            by_name = {_format_name(key): labels for key, labels in formats.items()}
            return {name: by_name.get(_format_name(used), {}) for name, used in about.variable_to_label.items()}
    return {}


def _format_name(written: str) -> str:
    """Without the width and the point, which the catalogue and the data set may each have or lack."""
    return written.strip().rstrip("0123456789.").upper()


def _weight_variable(source: DataFile, about: Any) -> str | None:
    """The library does not pass on "Weight cases". The header has its place among the variables' 8-byte slots."""
    if source.suffix not in (".sav", ".zsav"):
        return None
    with source.open() as stream:
        header = stream.read(176)
        order = "<" if header[64] else ">"
        numeric = 0
        for _ in range(struct.unpack_from(f"{order}i", header, 76)[0]):
            record, width, has_label, missing_codes = struct.unpack(f"{order}4i16x", stream.read(32).ljust(32))
            if record != 2:
                return None
            numeric += width == 0
            label = struct.unpack(f"{order}i", stream.read(4))[0] if has_label else 0
            stream.seek(label + -label % 4 + 8 * abs(missing_codes), io.SEEK_CUR)
    names = [name for name in about.column_names if about.readstat_variable_types[name] != "string"]
    return str(names[numeric - 1]) if 0 < numeric <= len(names) else None


def _cells(values: Sequence[Any], job: Job) -> Cells:
    pieces = []
    for start in range(0, len(values), BATCH):
        job.check()
        pieces.append(Cells.of_values(values[start : start + BATCH]))
    return Cells.joined(pieces, job)


def _column(
    cells: Cells, storage: _Storage, labels: Mapping[Any, str], findings: ColumnFindings, options: ReadOptions, job: Job
) -> Column:
    names = {tidy(value_text(code)): tidy(label) for code, label in labels.items() if tidy(label)}
    marks = frozenset((*findings.choices.missing, *(options.missing or ())))
    # A code may be named by its label.
    marks |= {code for code, label in names.items() if label in marks}
    if storage.type != "string":
        marks |= set(cells.texts)  # Stata's and SAS's lettered missing values
    if storage.type == "float" and cells.numbers is not None:
        cells = replace(cells, numbers=_as_typed(cells.numbers))
    written, (cells, _) = cells.filled, without_marks(without_codes(cells, marks)[0], marks)
    findings.offer_to_take_back()
    if storage.type != "string":
        numbers = cells.as_numbers(np.empty(0))
        numbers[written & ~cells.filled] = UNKNOWN
        for low, high in storage.missing:
            numbers[(numbers >= low) & (numbers <= high)] = UNKNOWN
        return _numeric_column(numbers, storage, names, findings)
    cells, _ = without_marks(cells, frozenset(tidy(code) for code, _ in storage.missing))
    if names:
        # Labelled codes are the file's own levels, so "a" and "A" are not for merging.
        findings = replace(findings, choices=findings.choices.model_copy(update={"spellings": "keep"}))
    column = as_category(cells, findings, job)
    levels = distinct_labels({code: names.get(code, code) for code in column.levels}) if names else {}
    return replace(column, levels=tuple(levels.values())) if names else column


def _as_typed(singles: Floats) -> Floats:
    """Stata keeps 0.7 in single precision, as 0.699999988. The shortest decimal with those bits is what was typed."""
    distinct, positions = np.unique(singles, return_inverse=True)
    typed = np.where(distinct == np.floor(distinct), distinct, distinct.astype(np.float32).astype(str).astype(float))
    return typed[positions]


def _numeric_column(numbers: Floats, storage: _Storage, names: Mapping[str, str], findings: ColumnFindings) -> Column:
    name, numbers = findings.name, np.where(np.isinf(numbers), np.nan, numbers)
    if (hours := converted(numbers, DURATIONS[storage.program], storage.display)) is not None:
        findings.notices.append(hours_notice(name))
        return Column(name, Kind.NUMBER, hours, unit=HOURS)
    if (days := converted(numbers, DAYS[storage.program], storage.display)) is not None:
        impossible = (days < _FIRST_DAY) | (days >= _LAST_DAY)
        strays = {row: number_text(numbers[row]) for row in np.flatnonzero(impossible).tolist()}
        if strays:
            text = (
                f"{quoted(name)} has a number that is no date on {places('row', findings.lines[impossible].tolist())}."
            )
            findings.notices.append(Notice("impossible_dates", f"{text} Correct it, or treat it as missing."))
        return Column(name, Kind.DATE, np.where(impossible, np.nan, days), strays=strays)
    # Stata and SAS also label their lettered missing values.
    labels = {float(code): label for code, label in distinct_labels(names).items() if is_number(code)}
    column = Column(name, Kind.NUMBER, numbers, code_labels=labels)
    if findings.choices.kind:
        return column.as_labels() if findings.choices.kind == "category" else column
    return _by_its_labels(column, findings) if labels else column


def _by_its_labels(column: Column, findings: ColumnFindings) -> Column:
    """Labels become the levels if every value has one. A few labels on a count or an age leave it a number."""
    codes = np.unique(column.values[~column.missing])
    unlabelled = np.setdiff1d(codes, list(column.code_labels))
    if len(codes) and not len(unlabelled):
        return column.as_labels()
    if len(unlabelled) <= 3 and len(codes) > 2 * len(unlabelled):
        lead = f"{quoted(column.name)} has labels for most of its codes"
        rest = ", so it was read as a number. If its codes stand for groups, make it a category on the Data page."
        quoting = f"{lead}, but not for {listed([*map(number_text, unlabelled)])}{rest}"
        findings.notices.append(Notice("partly_labelled", f"{lead}, not all{rest}", "caution", quoting=quoting))
    return column
