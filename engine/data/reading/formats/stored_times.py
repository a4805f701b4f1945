"""SPSS, Stata and SAS store dates and lengths of time as numbers. Only a column's display format tells them apart."""

import re
from collections.abc import Callable

import numpy as np

from engine.arrays import Floats

_DAY = 86_400
_DAYS_SINCE_1582, _DAYS_SINCE_1960 = 141_428, 3653  # from each program's day 0 to 1970-01-01
# Each format's pattern, and what it makes of the stored numbers: days since 1970, or hours.
_Formats = dict[str, Callable[[Floats], Floats]]


def _period_starts(periods: Floats, per_year: int) -> Floats:
    """Stata counts half-years, quarters, months or weeks from 1960. Each year has 52 of its weeks."""
    years, within = np.divmod(np.clip(np.nan_to_num(periods), -1e7, 1e7).astype(np.int64), per_year)
    months, days = (0, 7 * within) if per_year == 52 else (within * 12 // per_year, 0)
    starts = ((years - 10) * 12 + months).astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(np.isnan(periods), np.nan, starts + days)


DAYS: dict[str, _Formats] = {
    "SPSS": {r"(?:[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": lambda seconds: seconds / _DAY - _DAYS_SINCE_1582},
    "Stata": {
        r"%-?t?d.*": lambda days: days - _DAYS_SINCE_1960,
        r"%-?t[cC].*": lambda milliseconds: milliseconds / (1000 * _DAY) - _DAYS_SINCE_1960,
        r"%-?tw.*": lambda weeks: _period_starts(weeks, 52),
        r"%-?tm.*": lambda months: _period_starts(months, 12),
        r"%-?tq.*": lambda quarters: _period_starts(quarters, 4),
        r"%-?th.*": lambda halves: _period_starts(halves, 2),
    },
    "SAS": {
        r"(?:DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM\w*|(?:[BE]|IS)8601D[NTXZ]"
        r"|EURDFDT)[\d.]*": lambda seconds: seconds / _DAY - _DAYS_SINCE_1960,
        r"(?:DATE|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(?:WEEK|WORD)DAT[EX]|JULIAN|NLDATE\w*"
        r"|(?:[BE]|IS)8601DA|EURDF(?:DD|DE|MY|WDX|WKX))[\d.]*": lambda days: days - _DAYS_SINCE_1960,
    },
}
DURATIONS: dict[str, _Formats] = {
    "SPSS": {r"[DM]?TIME[\d.]*": lambda seconds: seconds / 3600},
    "Stata": {r"%-?t[cC](?:[Hh][Hh]|MM|mm|SS|ss|[ap]m|[AP]M|[:._s])+": lambda milliseconds: milliseconds / 3_600_000},
    "SAS": {r"(?:TIME(?:AMPM)?|HHMM|HOUR|MMSS|TOD|(?:[BE]|IS)8601TM)[\d.]*": lambda seconds: seconds / 3600},
}


def converted(stored: Floats, formats: _Formats, display: str) -> Floats | None:
    """None unless the display format is among these."""
    spelt = display if display.startswith("%") else display.upper()
    return next((convert(stored) for pattern, convert in formats.items() if re.fullmatch(pattern, spelt)), None)
