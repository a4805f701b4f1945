"""Outcomes laid out as measures by visits, and a suggestion for that from the names of the columns."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from engine.advice.column_profile import profile
from engine.analyses.study.spec import MOST_OUTCOMES, Outcome
from engine.data.dataset import Column, Dataset, Kind
from engine.report.formats import counted, sentence_case

_DAYS = {"day": 1, "week": 7, "month": 30.4, "year": 365.25}
_UNIT = r"days?|d|weeks?|wks?|w|months?|mths?|mos?|mon|m|years?|yrs?|y"
_VISIT = (
    r"(?P<first>baseline|base|bl|pre|before)|(?P<last>post|after|follow ?up|fu)"
    rf"|(?P<amount>\d+) ?(?P<unit>{_UNIT})(?: fu)?|(?P<prefix>{_UNIT}|visit|wave|time|fu|v|t)? ?(?P<number>\d+)"
)
_PATTERNS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (rf"(?P<stem>.+?) (?:at |in )?(?:{_VISIT})", rf"(?:{_VISIT}) (?P<stem>.+)")
)
_NOT_COUNTS = {"age", "date", "weight", "height", "bmi", "id", "site", "sex", "race"}
_LONGEST_NAME = 200


@dataclass(frozen=True, order=True)
class _NamedVisit:
    """`time` orders the visits, and is 0 at baseline."""

    time: float
    label: str


_BASELINE = _NamedVisit(0, "Baseline")


@dataclass
class MeasureRow:
    """A row of the grid: its cells by visit, as positions in the spec's outcomes."""

    name: str
    cells: dict[str, int] = field(default_factory=dict)


def lay_out(outcomes: Sequence[Outcome], dataset: Dataset | None) -> tuple[list[MeasureRow], list[str]]:
    """The rows and the visits, in order of first mention. A cell whose place is taken starts a row of its own."""
    rows: list[MeasureRow] = []
    for position, outcome in enumerate(outcomes):
        name, visit = measure_of(outcome, dataset), outcome.visit or ""
        row = next((row for row in rows if row.name == name and visit not in row.cells), None)
        if row is None:
            rows.append(row := MeasureRow(name))
        row.cells[visit] = position
    return rows, list(dict.fromkeys(outcome.visit or "" for outcome in outcomes))


def measure_of(cell: Outcome, dataset: Dataset | None) -> str:
    return cell.measure or (dataset[cell.outcome].title if dataset and cell.outcome in dataset else cell.outcome)


def _split(name: str) -> tuple[str, _NamedVisit | None]:
    """What was measured, and when."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name[:_LONGEST_NAME])
    spaced = re.sub(r"[\W_]+", " ", spaced).strip()
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(spaced):
            return match["stem"], _visit_of(match)
    return spaced, None


def _visit_of(match: re.Match[str]) -> _NamedVisit:
    if match["last"]:
        return _NamedVisit(float("inf"), "Follow-up")
    number = int(match["amount"] or match["number"] or 0)
    if number == 0:
        return _BASELINE
    said = (match["unit"] or match["prefix"] or "").lower()
    unit = next((unit for unit in _DAYS if unit[0] == said[:1] and said != "wave"), None)
    if unit:
        return _NamedVisit(number * _DAYS[unit], counted(number, unit))
    return _NamedVisit(number, str(number) if number > 1900 else f"Visit {number}")


def _could_be_count(column: Column) -> bool:
    """A few negative values may be codes for a missing answer."""
    if column.kind is not Kind.NUMBER:
        return False
    facts = profile(column)
    return facts.highest > 1 and facts.negatives < facts.present / 4


def suggest_outcomes(dataset: Dataset, taken: Container[str | None] = ()) -> tuple[Outcome, ...]:
    """Columns that share a stem and differ in a visit, such as drinks_bl, drinks_3m and drinks_12m."""
    series: dict[str, dict[_NamedVisit, Column]] = {}
    undated: dict[str, Column] = {}
    for column in dataset.columns:
        if column.name not in taken and _could_be_count(column):
            stem, visit = _split(column.name)
            if visit is None and (labelled := _split(column.label))[1]:
                stem, visit = labelled
            if visit is None:
                undated[stem.lower()] = column
            elif len(stem) > 1 and stem.lower() not in _NOT_COUNTS:
                series.setdefault(stem.lower(), {}).setdefault(visit, column)
    outcomes = []
    for key, columns in series.items():
        later = sorted(visit for visit in columns if visit.time)
        baseline = columns.get(_BASELINE) or undated.get(key)
        if len(later) + bool(baseline) > 1:
            stem = _split(columns[later[0]].title)[0]
            outcomes += [
                Outcome(
                    outcome=columns[visit].name,
                    measure=sentence_case(stem),
                    visit=visit.label,
                    baseline=baseline.name if baseline else None,
                )
                for visit in later
            ]
    return tuple(outcomes[:MOST_OUTCOMES])
