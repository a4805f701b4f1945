"""Units of time, and the one that a column's name states."""

import re
from typing import Literal

from engine.arrays import Floats
from engine.data.dataset import Column

TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
DAYS_IN: dict[TimeUnit, float] = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
# The length of a period in a series.
Every = Literal["day", "week", "month", "quarter", "year"]
PERIODS_A_YEAR: dict[Every, float] = {"day": 365.25, "week": 365.25 / 7, "month": 12, "quarter": 4, "year": 1}

# English, German, French, Spanish, Portuguese, Italian and Dutch. Singulars are left out: "year" is usually a date.
_WORDS: dict[TimeUnit, str] = {
    "hours": "hours hrs stunden heures horas uren",
    "days": "days tage tagen jours días dias giorni dagen",
    "weeks": "weeks wks wochen semaines semanas settimane weken",
    "months": "months monate monaten mois meses mesi maanden",
    "years": "years yrs pyears pyrs jahre jahren années annees ans años anos anni jaren",
}


def stated_unit(column: Column) -> TimeUnit | None:
    """The file's own, or the only one that its name and label mention. That of "first 2 years" is not the cells'."""
    if column.unit:
        return next((unit for unit in DAYS_IN if unit == column.unit), None)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{column.name} ; {column.label}").casefold()
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"\d[ _-]?[^\W\d_]+", " ", text)))
    units = [unit for unit, spellings in _WORDS.items() if words.intersection(spellings.split())]
    return units[0] if len(units) == 1 else None


def years_of(days: Floats) -> Floats:
    """Dates, which are days since 1970-01-01, as years such as 2020.5."""
    return 1970 + days / DAYS_IN["years"]
