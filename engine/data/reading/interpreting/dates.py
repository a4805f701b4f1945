"""Dates as people write them, in days since 1970-01-01. Each text is read both day first and month first."""

import datetime
import math
import re

from engine.data.numbers import NEITHER

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for end in (3, 4, None)}
# A time zone is passed over: the date that matters is the one on the participant's calendar.
_TIME = r"(?:(?:[T :]|, )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?{_TIME}", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
_DAY_NAME = re.compile(
    rf"(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{{3,9}})[.,]?[-/ ]?(\d{{4}}|\d\d){_TIME}", re.IGNORECASE
)
_NAME_DAY = re.compile(rf"([a-z]{{3,9}})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{{4}}){_TIME}", re.IGNORECASE)


def read_date(text: str) -> tuple[float, float]:
    """The value if the day comes first, and if the month does; NaN where the text is no such date."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, *time = match.groups()
    elif match := _YEAR_LAST.fullmatch(text):
        day, mark, month, year, *time = match.groups()
        if mark != ".":
            return _days(year, month, day, time), _days(year, day, month, time)
        if len(year) == 2 and len(day + month) < 4:
            return NEITHER  # more likely a section number, such as 1.2.10
        if int(month) > 12:
            return math.nan, _days(year, day, month, time)
    elif match := _DAY_NAME.fullmatch(text):
        day, name, year, *time = match.groups()
        month = _MONTHS.get(name.lower(), 0)
    elif match := _NAME_DAY.fullmatch(text):
        name, day, year, *time = match.groups()
        month = _MONTHS.get(name.lower(), 0)
    else:
        return NEITHER
    value = _days(year, month, day, time)
    return value, value


def is_date(text: str) -> bool:
    return not all(map(math.isnan, read_date(text)))


def has_short_year(text: str) -> bool:
    return not re.search(r"\d{4}", text) and is_date(text)


def spelled(days: float) -> str:
    date = datetime.date.fromordinal(math.floor(days) + _EPOCH)
    return f"{date.day} {date:%B} {date.year}"


def today() -> int:
    return datetime.date.today().toordinal() - _EPOCH


def _days(year: str, month: str | int, day: str, time: list[str]) -> float:
    century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900  # as Excel has it
    try:
        days = datetime.date(century + int(year), int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return math.nan
    hour, minute, second, half = time
    if hour is None:
        return days
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    if hours > 24 or int(minute) > 59:
        return math.nan
    return days + (hours * 3600 + int(minute) * 60 + float(second or 0)) / 86400
