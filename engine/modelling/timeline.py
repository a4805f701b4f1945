"""The periods of a series, from dates, from numbers, or from names such as "2020-03", "Mar 2020" and "2020 Q1"."""

import datetime
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, all_whole
from engine.data.dataset import Column, Dataset, Kind, number_text
from engine.data.reading.interpreting.level_order import months_named
from engine.data.steps.cells import value_of
from engine.data.steps.dates import MONTHS, period_numbers
from engine.data.time_units import PERIODS_A_YEAR, Every, years_of
from engine.messages import UserError

_EARLIEST_YEAR, _LATEST_YEAR = 1500, 2200
_YEAR_FIRST = re.compile(r"(\d{4})[-/. _年]*([^\W\d_]{0,7})[-. ]*(\d\d?)月?")
_YEAR_LAST = re.compile(r"([^\W\d_]{0,7})[ .]*(\d\d?)[-/. ]+(\d{4})")
_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
# The first letters of quarter and week, in the languages that `months_named` knows.
_MARKS: dict[str, Every] = {"q": "quarter", "t": "quarter", "w": "week", "kw": "week", "s": "week", "m": "month"}


@dataclass(frozen=True, eq=False)
class Timeline(ABC):
    """`moments` are distinct and ascending, on a scale of each subclass's own, and `places` number their periods.

    `of_row` is each row's position among them, or -1. `per_year` is None if the periods are of no known length.
    """

    of_row: Integers
    moments: Floats
    places: Integers
    unit: str
    per_year: float | None

    @property
    @abstractmethod
    def years(self) -> Floats | None:
        """Each period's place in the calendar, such as 1983.08."""

    @property
    def phases(self) -> Floats:
        """How far through its year each period lies, from 0 to 1. A numbered series starts its year where it starts."""
        return (self.places - self.places[0]) / (self.per_year or 1) % 1 if self.years is None else self.years % 1

    @abstractmethod
    def label(self, position: int) -> str:
        """As a sentence names the period."""

    @abstractmethod
    def key(self, position: int) -> str:
        """As an analysis file names it."""

    @abstractmethod
    def moment_of(self, text: str) -> float:
        """NaN if the text names none."""

    def first_from(self, text: str) -> int | None:
        """The position of the first period on or after that moment, which may be one past the last."""
        moment = self.moment_of(text.strip())
        return None if np.isnan(moment) else int(np.searchsorted(self.moments, moment - 1e-6))


class _Dates(Timeline):
    """Moments are days since 1970-01-01."""

    @property
    def years(self) -> Floats:
        if self.unit not in _MONTHS_IN:
            return years_of(self.moments)
        # Months are taken to be of one length, whichever of their days names them.
        return 1970 + period_numbers(self.moments, "month") // _MONTHS_IN[self.unit] / (self.per_year or 1)

    def _date(self, position: int) -> datetime.date:
        return datetime.date(1970, 1, 1) + datetime.timedelta(float(self.moments[position]))

    def label(self, position: int) -> str:
        date = self._date(position)
        month = f"{MONTHS[date.month - 1]} {date.year}"
        names = {"year": str(date.year), "quarter": f"Q{(date.month + 2) // 3} {date.year}", "month": month}
        return names.get(self.unit, f"{date.day} {month}")

    def key(self, position: int) -> str:
        return self._date(position).isoformat()

    def moment_of(self, text: str) -> float:
        whole = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
        return value_of(whole + {4: "-01-01", 7: "-01"}.get(len(whole), ""), Kind.DATE)


class _PartsOfYears(Timeline):
    """Moments are such as 198302 for the second month, quarter or week of 1983."""

    @property
    def years(self) -> Floats:
        return self.moments // 100 + np.maximum(self.moments % 100 - 1, 0) / (self.per_year or 1)

    def label(self, position: int) -> str:
        year, part = divmod(int(self.moments[position]), 100)
        if self.unit == "month":
            return f"{MONTHS[part - 1]} {year}"
        return f"Q{part} {year}" if self.unit == "quarter" else f"week {part} of {year}"

    def key(self, position: int) -> str:
        year, part = divmod(int(self.moments[position]), 100)
        return f"{year}-Q{part}" if self.unit == "quarter" else f"{year}-{'W' * (self.unit == 'week')}{part:02}"

    def moment_of(self, text: str) -> float:
        per_year = round(self.per_year or 1)
        if not np.isnan(value_of(text, Kind.DATE)):
            date = datetime.date.fromisoformat(text)
            year, part = date.isocalendar()[:2] if self.unit == "week" else (date.year, -(-date.month * per_year // 12))
            return 100 * year + part
        if _EARLIEST_YEAR <= (number := value_of(text, Kind.NUMBER)) <= _LATEST_YEAR:
            year, part = divmod(round(number * per_year), per_year)
            return 100 * year + part + 1
        named = _years_and_parts([text])
        return float(100 * named[0][0] + named[1][0]) if named else np.nan


class _Numbers(Timeline):
    """Years, or periods that are only numbered."""

    @property
    def years(self) -> Floats | None:
        return self.moments if self.unit == "year" and _are_years(self.moments) else None

    def label(self, position: int) -> str:
        return self.key(position) if self.years is not None else f"{self.unit} {self.key(position)}"

    def key(self, position: int) -> str:
        return number_text(self.moments[position])

    def moment_of(self, text: str) -> float:
        days = value_of(text, Kind.DATE)
        return value_of(text, Kind.NUMBER) if np.isnan(days) else float(text[:4]) + (text[5:] > "01-01")


def timeline_of(dataset: Dataset, time: str, part: str | None = None, every: Every | None = None) -> Timeline:
    """`part` names a column of months, quarters or weeks, if `time` has only the year. `every` is for plain numbers."""
    column = dataset.usable(time)
    if part:
        return _from_two_columns(dataset, column, dataset.usable(part))
    values = np.where(column.missing, np.nan, np.floor(column.values) if column.kind is Kind.DATE else column.values)
    distinct, of_row = _distinct(values, column)
    if column.kind is Kind.DATE:
        return _from_days(of_row, distinct)
    if column.kind is Kind.CATEGORY:
        return _from_names(column, [column.levels[int(code)] for code in distinct], of_row)
    texts = [number_text(value) for value in distinct.tolist()]
    if all(len(text) == 8 for text in texts):
        days = np.array([value_of(f"{text[:4]}-{text[4:6]}-{text[6:]}", Kind.DATE) for text in texts])
        if not np.isnan(days).any():
            return _from_days(of_row, days)
    if all_whole(distinct) and _are_years(distinct // 100) and (distinct % 100 <= 53).all():
        return _from_parts(column, distinct[of_row] // 100, np.where(of_row < 0, np.nan, distinct[of_row] % 100))
    return _from_numbers(column, distinct, of_row, every)


def _distinct(values: Floats, column: Column) -> tuple[Floats, Integers]:
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 2:
        raise UserError("bad_time", f'"{column.title}" has fewer than two different times. Choose another column.')
    return distinct, np.where(np.isfinite(values), np.searchsorted(distinct, values), -1)


def _are_years(values: Floats) -> bool:
    return bool(np.nanmin(values) >= _EARLIEST_YEAR and np.nanmax(values) <= _LATEST_YEAR)


def _usual_step(moments: Floats) -> float:
    """The lower quartile, since gaps only ever lengthen a step."""
    return float(np.quantile(np.diff(moments), 0.25, method="lower"))


def _from_days(of_row: Integers, days: Floats) -> Timeline:
    step, months = _usual_step(days), period_numbers(days, "month")
    for unit, length in _MONTHS_IN.items():
        places = np.rint((months - months[0]) / length).astype(np.int64)
        # Reports every 28 days are not monthly, though a year of them may pass for it.
        if abs(step / length - 30.4) < 2.5 and not (np.diff(days) % 28 == 0).all() and np.diff(places).all():
            return _Dates(of_row, days, places, unit, 12 / length)
    places = np.rint((days - days[0]) / step).astype(np.int64)
    if step == 1 or not np.diff(places).all():
        return _Dates(of_row, days, days.astype(np.int64), "day", PERIODS_A_YEAR["day"])
    return _Dates(of_row, days, places, "week" if step == 7 else "period", PERIODS_A_YEAR["day"] / step)


def _from_numbers(column: Column, values: Floats, of_row: Integers, every: Every | None) -> Timeline:
    if _are_years(values) and not all_whole(values) and not every:
        # Such as R's 1983.083, or a month written after the point.
        for unit, per_year in (("quarter", 4), ("month", 12), ("week", 52)):
            counted = np.rint(values * per_year)
            if np.abs(values * per_year - counted).max() < 0.07 and _usual_step(counted) == 1:
                years, parts = np.divmod(np.where(of_row < 0, np.nan, counted[of_row]), per_year)
                return _from_parts(column, years, parts + 1, unit)
    steps = (values - values[0]) / (step := _usual_step(values))
    places = np.rint(np.minimum(steps, 1e15)).astype(np.int64)
    if np.abs(steps - places).max() > 0.25 or not np.diff(places).all():
        text = (
            f'The values of "{column.title}" do not go up in even steps, as the periods of a series do. Choose a '
            "column of dates, or one that numbers the periods."
        )
        raise UserError("bad_time", text)
    if every or (_are_years(values) and step == 1):
        return _Numbers(of_row, values, places, every or "year", PERIODS_A_YEAR[every or "year"])
    return _Numbers(of_row, values, places, "period", 1 / step if _are_years(values) else None)


def _years_and_parts(texts: list[str]) -> tuple[Floats, Floats, str] | None:
    """With the unit, if a name or a letter gives it."""
    if (named := months_named(texts)) and all(year for year, _ in named):
        years, months = np.array(named).T
        return np.where(years < 200, years + 1900, years), months, "month"
    found = []
    for text in texts:
        if match := _YEAR_FIRST.fullmatch(text):
            found.append((match[1], match[3], match[2]))
        elif match := _YEAR_LAST.fullmatch(text):
            found.append((match[3], match[2], match[1]))
        else:
            return None
    mark = found[0][2].lower()
    years, parts = np.array([entry[:2] for entry in found], float).T
    return years, parts, _MARKS.get(mark[:2]) or _MARKS.get(mark[:1], "")


def _from_names(column: Column, texts: list[str], of_row: Integers) -> Timeline:
    named = _years_and_parts(texts)
    if named is None or not _are_years(named[0]):
        text = (
            f'"{column.title}" holds text that does not name periods. Choose a column of dates or numbers, or of '
            "names such as 2020-03, Mar 2020, 2020 Q1 or 2020-W09. If years and months have a column each, choose "
            "the years."
        )
        raise UserError("bad_time", text)
    years, parts, unit = named
    row_years = np.where(of_row < 0, np.nan, years[of_row])
    if not unit and (parts == (years + 1) % 100).all():  # financial years, such as 2019-20
        return _from_numbers(column, *_distinct(row_years, column), None)
    return _from_parts(column, row_years, parts[of_row], unit)


def _from_two_columns(dataset: Dataset, year: Column, part: Column) -> Timeline:
    years = dataset.numbers(year.name)
    if year.missing.all() or not _are_years(years) or not all_whole(years[~year.missing]):
        text = f'"{year.title}" must hold years such as 2020, since "{part.title}" gives the part of the year.'
        raise UserError("bad_time", text)
    if part.kind is not Kind.CATEGORY:
        return _from_parts(part, years, dataset.numbers(part.name))
    named = _years_and_parts([f"2000 {level}" for level in part.levels])
    if named is None:
        text = (
            f'"{part.title}" does not name months, quarters or weeks. Choose another column for the part of the year.'
        )
        raise UserError("bad_time", text)
    return _from_parts(part, years, np.where(part.missing, np.nan, named[1][part.values]), named[2])


def _from_parts(column: Column, years: Floats, parts: Floats, unit: str = "") -> Timeline:
    """Both are by row, with NaN for missing."""
    moments, of_row = _distinct(100 * years + parts, column)
    lowest, highest = np.nanmin(parts), np.nanmax(parts)
    unit = unit or ("quarter" if highest <= 4 else "month" if highest <= 12 else "week")
    if not all_whole(moments) or lowest < (unit != "week") or highest > {"quarter": 4, "month": 12}.get(unit, 53):
        raise UserError("bad_time", f'"{column.title}" has values that are no {unit} of a year. Correct them.')
    year, part = np.divmod(moments.astype(np.int64), 100)
    year -= year[0]
    # A year has a week 53, or a week 0, only if the data say so.
    last, first = np.full(year[-1] + 1, {"quarter": 4, "month": 12}.get(unit, 52)), np.ones(year[-1] + 1, np.int64)
    np.maximum.at(last, year, part)
    np.minimum.at(first, year, part)
    ends = np.cumsum(last - first + 1)
    per_year = next(count for name, count in PERIODS_A_YEAR.items() if name == unit)
    return _PartsOfYears(of_row, moments, ends[year] - last[year] + part, unit, per_year)
