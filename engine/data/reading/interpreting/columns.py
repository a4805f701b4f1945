"""Cells become a typed Column.

It takes two passes, because a column that could be read in two ways is settled by the habits of the other columns.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import UNKNOWN, Column, Kind, number_text
from engine.data.numbers import NAMES_AN_IDENTIFIER, read_number, shared_unit, split_unit
from engine.data.reading.interpreting import missing
from engine.data.reading.interpreting.cells import Cells, batches
from engine.data.reading.interpreting.centuries import settle_century
from engine.data.reading.interpreting.dates import read_date, spelled
from engine.data.reading.interpreting.durations import (
    HOURS,
    are_sessions,
    hours_notice,
    may_be_durations,
    read_duration,
)
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.interpreting.levels import as_category
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ImportAnswer, ImportQuestion
from engine.data.reading.wording import quoted, quoted_list
from engine.jobs import Job
from engine.messages import Notice

DECIMALS = (".", ",")
_DATE_ORDERS = ("day_first", "month_first")
_SAMPLE = 500
_SERIAL_OF_1970 = 25_569
_NAMES_A_DATE = re.compile(r"date|datum|fecha|dob|born|birth|visit|start|(?<![a-z])end|enrol|randomi", re.IGNORECASE)
_REGIONS = frozenset({"EMEA", "EMEIA", "APAC", "APJ", "ANZ", "ASIA", "EU", "EUR", "LATAM", "MEA", "MENA", "ROW"})
_ISO_TIMES = re.compile(r"(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?\n)+")


@dataclass(frozen=True, eq=False)
class ColumnDraft:
    """`readings` has a row for each text, and a column for each way to read it (decimal marks, or date orders).

    `unknown` are the rows that held a mark for a missing value.
    """

    cells: Cells
    findings: ColumnFindings
    kind: Kind
    readings: Floats
    unit: str
    unknown: Integers

    @property
    def habit(self) -> int | None:
        """The way of reading that this column's own cells call for, if any of them can be read in only one."""
        valid = ~np.isnan(self.readings)
        only = (valid & ~valid[:, ::-1]).T @ self.cells.counts if len(valid) else (0, 0)
        return None if only[0] == only[1] == 0 else int(only[1] > only[0])

    @property
    def ambiguous(self) -> Flags:
        return np.abs(self.readings[:, 0] - self.readings[:, 1]) > 0


def draft_column(cells: Cells, findings: ColumnFindings, options: ReadOptions, quoted_na: int, job: Job) -> ColumnDraft:
    own = frozenset(findings.choices.missing)
    declared = own | frozenset(options.missing or ())
    written = _settle_merged(cells, findings)
    cells, codes = missing.without_codes(written, declared)
    customary = options.missing is None
    values, marks = missing.without_marks(cells, declared | missing.AMONG_NUMBERS if customary else declared)
    kind, readings, unit = _read_values(values, findings, job)
    if kind is Kind.CATEGORY and customary and marks:
        values, marks = missing.without_marks(cells, declared | _marks_among_labels(cells, values, findings, quoted_na))
    findings.marks += [mark for mark in codes + marks if mark not in own]
    unknown = np.empty(0, np.int64)
    # Where no cell is empty, a customary mark is how another program wrote an empty one.
    if (codes or marks) and (declared.intersection(codes + marks) or not written.filled.all()):
        unknown = np.flatnonzero(written.filled & ~values.filled)
    return ColumnDraft(values, findings, kind, readings, unit, unknown)


def _settle_merged(cells: Cells, findings: ColumnFindings) -> Cells:
    """A label that spans rows belongs to each of them. A number may be theirs, or their sum."""
    if cells.repeated is None or cells.numbers is None:
        return cells
    rows = np.flatnonzero(cells.repeated & ~np.isnan(cells.numbers))
    if not len(rows):
        return cells
    text = f"{findings.cite(cells.text(rows[0]), rows[0])}, in a cell merged with the one above. Whose value is it?"
    if findings.ask("merged_cells", text, {"repeat": "Every row's", "first": "Only the first row's"}) == "first":
        return replace(cells, numbers=np.where(cells.repeated, np.nan, cells.numbers))
    return cells


def _marks_among_labels(cells: Cells, labels: Cells, findings: ColumnFindings, quoted_na: int) -> frozenset[str]:
    """Among codes such as EU or EMEA, NA may be North America. A program that quotes it means it as text."""
    if "NA" not in cells.texts:
        return missing.AMONG_LABELS
    position = cells.texts.tolist().index("NA")
    are_capitals = all(re.fullmatch("[A-Z]{2,6}", text) for text in labels.texts)
    are_initials = are_capitals and len(labels.texts) > 1 and all(len(text) == 2 for text in labels.texts)
    are_regions = are_initials or not _REGIONS.isdisjoint(labels.texts)
    if not (are_regions or (are_capitals and quoted_na)):
        return missing.AMONG_LABELS
    others = quoted_list(labels.texts[:2].tolist())
    text = f"{findings.cite('NA', cells.first_row(position))}, among codes such as {others}. What is it?"
    answers = {"missing": "A missing value", "level": "One of the codes"}
    if are_regions and quoted_na == cells.counts[position] and findings.choices.na is None:
        text = f'{quoted(findings.name)} has "NA" in quotation marks, so it was read as one of the codes.'
        findings.notices.append(Notice("na_is_a_level", text))
        findings.offer("na", "missing", "Treat as missing", text)
    elif findings.ask("na", text, answers) == "missing":
        return missing.AMONG_LABELS
    return missing.AMONG_LABELS - {"NA"}


def _read_values(cells: Cells, findings: ColumnFindings, job: Job) -> tuple[Kind, Floats, str]:
    if findings.choices.kind == "category":
        return Kind.CATEGORY, np.empty((0, 2)), ""
    if not len(cells.texts):
        return Kind.NUMBER, np.empty((0, 2)), ""
    sample = cells.texts[:: len(cells.texts) // _SAMPLE + 1].tolist()
    if may_be_durations(sample):
        readings = np.concatenate([_read_batch(batch, read_duration) for batch in batches(cells.texts, job)])
        # A bare number among them could be in any unit, so the column is left for the analyst to put right.
        has_numbers = cells.numbers is not None and bool(np.nan_to_num(cells.numbers).any())
        if not has_numbers and _is_mostly(Kind.NUMBER, cells, readings):
            return Kind.NUMBER, readings, HOURS
    unit = shared_unit(sample)

    def read_with_unit(text: str) -> tuple[float, float]:
        number, written = split_unit(text)
        return read_number(number if written == unit else text)

    for kind, read in ((Kind.NUMBER, read_with_unit if unit else read_number), (Kind.DATE, read_date)):
        if len(sample) < len(cells.texts) and cells.numbers is None and np.isnan([*map(read, sample)]).mean() > 0.9:
            continue
        readings = np.concatenate([_read_batch(batch, read) for batch in batches(cells.texts, job)])
        if _is_mostly(kind, cells, readings):
            if unit and kind is Kind.NUMBER:
                text = f"{quoted(findings.name)} was read as numbers, leaving off the unit {quoted(unit)}."
                findings.notices.append(Notice("unit_removed", text))
                findings.offer("kind", "category", "Read as categories", text)
            return kind, readings, ""
    return Kind.CATEGORY, np.empty((0, 2)), ""


def _read_batch(texts: list[str], read: Callable[[str], tuple[float, float]]) -> Floats:
    if read is read_date and _ISO_TIMES.fullmatch("\n".join(texts) + "\n"):
        # Time stamps are all distinct, and NumPy reads them many times faster.
        with suppress(ValueError):
            days = np.array(texts, "datetime64[s]").astype(float) / 86400
            return np.column_stack([days, days])
    return np.array([read(text) for text in texts], float)


def _is_mostly(kind: Kind, cells: Cells, readings: Floats) -> bool:
    """Whether the texts that cannot be read are strays, and not the levels of a category."""
    valid = ~np.isnan(readings).all(axis=1)
    good, bad = cells.counts[valid].sum(), cells.counts[~valid].sum()
    variety = int(valid.sum())
    if cells.numbers is not None:
        stored = np.count_nonzero(~np.isnan(cells.numbers))
        if kind is Kind.NUMBER:
            good, variety = good + stored, variety + int(np.isfinite(np.unique(cells.numbers[:_SAMPLE])).sum())
        else:
            bad += stored
    return bool(good >= bad or variety >= max(5, 3 * (~valid).sum()))


def shared_habit(drafts: list[ColumnDraft], kind: Kind) -> int | None:
    """The way of reading that the file's columns of this kind call for, if they agree."""
    habits = {draft.habit for draft in drafts if draft.kind is kind} - {None}
    return habits.pop() if len(habits) == 1 else None


def finish_column(
    draft: ColumnDraft, habit: int | None, options: ReadOptions, separator: str | None, job: Job
) -> Column:
    """`habit` is that of the file's other columns."""
    cells, findings = draft.cells, draft.findings
    findings.offer_to_take_back()
    if draft.kind is Kind.CATEGORY:
        return as_category(cells, findings, job)
    way = _decimal(draft, habit, options, separator) if draft.kind is Kind.NUMBER else _date_order(draft, habit)
    by_text = draft.readings[:, way]
    if draft.kind is Kind.DATE:
        by_text = settle_century(by_text, cells, findings)
    if draft.kind is Kind.NUMBER and NAMES_AN_IDENTIFIER.search(findings.name):
        _ask_about_identifiers(cells, by_text, findings)
    filled = cells.filled
    values = cells.as_numbers(by_text, last_use=True) if draft.kind is Kind.NUMBER else cells.spread(by_text, np.nan)
    unread = filled & ~np.isfinite(values)
    strays = {row: cells.text(row) for row in np.flatnonzero(unread).tolist()}
    values[unread] = np.nan
    values[draft.unknown] = UNKNOWN
    if strays:
        _ask_about_strays(strays, draft.kind, findings)
    column = Column(findings.name, draft.kind, values, strays=strays, unit=draft.unit)
    if draft.unit:
        return _settle_durations(column, draft)
    return _settle_serial_dates(column, findings) if draft.kind is Kind.NUMBER else column


def _settle_durations(column: Column, draft: ColumnDraft) -> Column:
    findings, texts = draft.findings, draft.cells.texts
    if findings.choices.kind is None and are_sessions(texts[:_SAMPLE].tolist()):
        return replace(column, code_labels=dict(zip(draft.readings[:, 0].tolist(), texts, strict=True))).as_labels()
    findings.notices.append(hours_notice(column.name))
    findings.offer("kind", "category", "Read as categories", findings.notices[-1].text)
    return column


def _ask_about_identifiers(cells: Cells, by_text: Floats, findings: ColumnFindings) -> None:
    """Plots 1.1 and 1.10, or people 01 and 001, would become one if they were read as numbers."""
    stored = np.empty(0)
    if cells.numbers is not None and any(re.match(r"0\d", text) for text in cells.texts):
        stored = np.intersect1d(by_text, cells.numbers)
    values = np.concatenate([stored, by_text])
    texts = np.array([*map(number_text, stored), *cells.texts], object) if len(stored) else cells.texts
    order = np.argsort(values, kind="stable")
    for at in np.flatnonzero(np.diff(values[order]) == 0):
        first, second = texts[order[at : at + 2]]
        if re.sub(r"[.,]0*$", "", first) == re.sub(r"[.,]0*$", "", second):
            continue  # 7 and 7.0
        row = cells.first_row(order[at + 1] - len(stored))
        text = f"{findings.cite(second, row)}, and elsewhere {quoted(first)}. Are they one?"
        findings.ask("kind", text, {"category": "They are different", "number": "They are the same"})
        return


def _settle_serial_dates(column: Column, findings: ColumnFindings) -> Column:
    """A date that has lost its format in a spreadsheet is a count of days, such as 45296."""
    if findings.choices.kind == "date":
        days = np.where((column.values > 60) & (column.values < 100_000), column.values - _SERIAL_OF_1970, np.nan)
        beyond = {row: column.text(row) for row in np.flatnonzero(np.isnan(days) & ~column.missing).tolist()}
        return replace(column, kind=Kind.DATE, values=days, strays={**column.strays, **beyond})
    if _NAMES_A_DATE.search(column.name):
        rows = np.flatnonzero(~column.missing)
        if len(rows) and column.values[rows].min() > 3000 and column.values[rows].max() < 60_000:
            date = spelled(column.values[rows[0]] - _SERIAL_OF_1970)
            text = f"{findings.cite(column.text(rows[0]), rows[0])}, which is how a spreadsheet stores {date}."
            safe = f"{quoted(column.name)} holds numbers that may be dates, as a spreadsheet stores them."
            findings.notices.append(Notice("serial_dates", safe, "caution", quoting=text))
            findings.offer("kind", "date", "Read as dates", text)
    return column


def _decimal(draft: ColumnDraft, habit: int | None, options: ReadOptions, separator: str | None) -> int:
    findings = draft.findings
    if findings.choices.decimal is None:
        if options.decimal:
            return DECIMALS.index(options.decimal)
        for known in (draft.habit, habit):
            if known is not None:
                return known
    ambiguous = np.flatnonzero(draft.ambiguous)
    if not len(ambiguous):
        return DECIMALS.index(findings.choices.decimal or ".")
    texts = draft.cells.texts[ambiguous].tolist()
    # Three decimals are commonplace. They are suspect beside whole numbers, or where semicolons hint at Europe.
    beside_whole_numbers = bool((np.abs(draft.readings[~draft.ambiguous, 0]) >= 10).any())
    is_suspect = separator == ";" or beside_whole_numbers or any("," in text for text in texts)
    if not is_suspect and findings.choices.decimal is None:
        return 0
    point, comma = map(number_text, draft.readings[ambiguous[0]])
    text = f"{findings.cite(texts[0], draft.cells.first_row(ambiguous[0]))}. Is that {point} or {comma}?"
    return DECIMALS.index(findings.ask("decimal", text, {".": point, ",": comma}) or ".")


def _date_order(draft: ColumnDraft, habit: int | None) -> int:
    findings, texts = draft.findings, draft.cells.texts
    ambiguous = np.flatnonzero(draft.ambiguous)
    known = next((way for way in (draft.habit, habit) if way is not None), None)
    if known is not None and findings.choices.date_order is None:
        if len(ambiguous):
            reading = f"{quoted(texts[ambiguous[0]])} is {spelled(draft.readings[ambiguous[0], known])}"
            lead = f"Going by the other dates in the file, in {quoted(findings.name)}"
            text, safe = f"{lead} {reading}.", f"{lead} the {('day', 'month')[known]} comes first."
            findings.notices.append(Notice("date_order", safe, quoting=text))
            findings.offer("date_order", _DATE_ORDERS[1 - known], "Swap day and month", text)
        return known
    if not len(ambiguous):
        return known or 0
    text = f"{findings.cite(texts[ambiguous[0]], draft.cells.first_row(ambiguous[0]))}. Which date is that?"
    labels = dict(zip(_DATE_ORDERS, map(spelled, draft.readings[ambiguous[0]]), strict=True))
    return _DATE_ORDERS.index(findings.ask("date_order", text, labels) or "day_first")


def _ask_about_strays(strays: dict[int, str], kind: Kind, findings: ColumnFindings) -> None:
    """No doubt is recorded: the strays themselves hold the column up, and can also be corrected one by one."""
    row = min(strays)
    distinct = list(dict.fromkeys(strays.values()))
    text = f"{findings.cite(strays[row], row)}, which is not a {kind}."
    if len(strays) > 1:
        text += f" In all, {len(strays):,} cells hold {quoted_list(distinct)}."
    answers = (
        ImportAnswer("Treat as missing", {"missing": (*findings.choices.missing, *distinct)}),
        ImportAnswer("Read as categories", {"kind": "category"}),
    )
    findings.questions.append(ImportQuestion("stray_text", findings.name, text, answers))
