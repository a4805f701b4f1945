"""Calendar arithmetic, and the steps that make a variable from a date."""

from typing import Literal

import numpy as np
from pydantic import field_validator

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset, Kind
from engine.data.steps.cells import DATE_SPELLING, calendar_days, value_of
from engine.data.steps.derived import FromOne
from engine.data.time_units import DAYS_IN

Period = Literal["week", "month", "year"]

# Not the `calendar` module's, which follow the computer's language.
MONTHS = tuple("January February March April May June July August September October November December".split())  # noqa: SIM905
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAYS_SINCE_MONDAY = 3  # on 1970-01-01


def period_numbers(days: Floats, period: Period) -> Integers:
    """The week, month or year of each day, none missing, counted from that of 1970-01-01. Weeks start on Monday."""
    whole = days.astype(np.int64)
    if period == "week":
        return (whole + _DAYS_SINCE_MONDAY) // 7
    return whole.astype("M8[D]").astype(_numpy_type(period)).astype(np.int64)


def first_days(numbers: Integers, period: Period) -> Floats:
    if period == "week":
        return numbers * 7.0 - _DAYS_SINCE_MONDAY
    return numbers.astype(_numpy_type(period)).astype("M8[D]").astype(float)


def weekdays(days: Floats) -> Floats:
    """Monday is 0."""
    return (days + _DAYS_SINCE_MONDAY) % 7


def _numpy_type(period: Period) -> str:
    return "M8[M]" if period == "month" else "M8[Y]"


class DatePart(FromOne):
    formula = 'the {part} of "{column}"'

    step: Literal["date_part"] = "date_part"
    part: Literal["year", "month", "weekday"]

    @property
    def new_levels(self) -> tuple[str, ...]:
        return {"month": MONTHS, "weekday": WEEKDAYS}.get(self.part, ())

    def compute(self, data: Dataset) -> Floats:
        days = calendar_days(data, self.column)
        if self.part == "weekday":
            return weekdays(days)
        numbers = period_numbers(np.nan_to_num(days), self.part)
        return np.where(np.isnan(days), np.nan, numbers + 1970 if self.part == "year" else numbers % 12)


class TimeSince(FromOne):
    formula = '{unit} from {date} to "{column}"'

    step: Literal["time_since"] = "time_since"
    date: str
    unit: Literal["days", "weeks", "months", "years"] = "days"

    @field_validator("date")
    @classmethod
    def _is_date(cls, date: str) -> str:
        if np.isnan(value_of(date, Kind.DATE)):
            raise ValueError(DATE_SPELLING.rstrip("."))
        return date

    def compute(self, data: Dataset) -> Floats:
        return (calendar_days(data, self.column) - value_of(self.date, Kind.DATE)) / DAYS_IN[self.unit]
