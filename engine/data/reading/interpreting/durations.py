"""Lengths of time, in hours, as clocks, spreadsheets and programs write them."""

import datetime
import math
import re
from collections.abc import Sequence

from engine.data.numbers import NEITHER
from engine.data.reading.wording import quoted
from engine.messages import Notice

HOURS = "hours"
_CLOCK = re.compile(r"(?:(-?\d{1,6}) days?,? )?([-+]?)(\d{1,7}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_ISO = re.compile(r"(-?)P(?:(\d{1,6})D)?T(?=\d)(?:(\d{1,7})H)?(?:(\d{1,7})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
# A workbook's cell of a day or more, in a format that wraps at 24 hours, comes as a day of 1900.
_WRAPPED = re.compile(r"(1900-\d\d-\d\d)(?: (\d\d):(\d\d):(\d\d))?")
_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):\d\d|(?:[01]\d|2[0-3]):\d\d:00")
_MOST_SESSIONS = 10


def read_duration(text: str) -> tuple[float, float]:
    """The hours, twice, as the readers of numbers and dates give two readings."""
    sign, days = "", ""
    if match := _CLOCK.fullmatch(text):
        days, sign, *clock = match.groups()
    elif match := _ISO.fullmatch(text):
        sign, days, *clock = match.groups()
        days = days and sign + days
    elif match := _WRAPPED.fullmatch(text):
        date, *clock = match.groups()
        try:
            count = (datetime.date.fromisoformat(date) - datetime.date(1899, 12, 31)).days
        except ValueError:
            return NEITHER
        days = str(count + (count >= 60))  # Excel counts a 29 February 1900
    else:
        return NEITHER
    hours, minutes, seconds = (float(part or 0) for part in clock)
    value = 24 * int(days or 0) + (-1 if sign == "-" else 1) * (hours * 3600 + minutes * 60 + seconds) / 3600
    return value, value


def may_be_durations(texts: Sequence[str]) -> bool:
    """Not dilutions such as 1:20, nor dates among which 1900-01-01 stands for an unknown one."""
    read = [text for text in texts if not math.isnan(read_duration(text)[0])]
    are_dilutions = all(re.fullmatch(r"1:\d+", text) for text in texts) and len(read) <= _MOST_SESSIONS
    has_later_dates = any(re.match(r"(?!1900)\d{4}-\d\d-", text) for text in texts)
    return any(":" in text or "T" in text for text in read) and not are_dilutions and not has_later_dates


def hours_notice(name: str) -> Notice:
    return Notice("durations", f"{quoted(name)} holds times, which were read as hours: 1:30 is 1.5.")


def are_sessions(texts: Sequence[str]) -> bool:
    """A few times of day, such as 08:00 and 14:00, name groups."""
    return len(texts) <= _MOST_SESSIONS and all(map(_TIME_OF_DAY.fullmatch, texts))
