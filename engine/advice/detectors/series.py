"""One row for each month or week. Neighbours are alike, and a trend passes for an effect of before and after."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.inspection import Inspection
from engine.advice.question import Question, Reply
from engine.advice.quick_fit import MATTERING_WIDTH, QuickFit
from engine.arrays import Floats, Integers
from engine.data.dataset import Column, Kind
from engine.messages import UserError
from engine.modelling.timeline import timeline_of

_FEWEST_PERIODS, _MOST_PERIODS = 10, 50_000
_MOST_STACKED = 9
_YEARS = (1800, 2050)
_WITH_YEAR = re.compile(r"(.{1,12}\W|\D{1,12})(19|20)\d\d|(19|20)\d\d(\W.{1,12}|[QMW]\d\d?)")


@dataclass(frozen=True, eq=False)
class Clock:
    """`order` puts the rows in order of time. Unless it is `certain`, the column may only be numbering the rows."""

    column: Column
    order: Integers
    certain: bool
    part: Column | None = None  # the month, quarter or week, where `column` has the year

    @property
    def keys(self) -> dict[str, str]:
        return {"time": self.column.name, **({"time_part": self.part.name} if self.part else {})}


def clock_of(columns: Iterable[Column]) -> Clock | None:
    """The column that gives each row a period of its own, at even steps."""
    columns = [column for column in columns if profile(column).present == len(column.values)]
    if not columns or not _FEWEST_PERIODS <= len(columns[0].values) <= _MOST_PERIODS:
        return None
    clocks = [clock for column in columns if (clock := _clock(column) or _year_and_part(column, columns))]
    return max(clocks, key=lambda clock: clock.certain, default=None)


def _clock(column: Column) -> Clock | None:
    facts, rows = profile(column), len(column.values)
    if 0 < len(facts.levels) < rows:
        return None
    if column.kind is Kind.CATEGORY:
        dated = all(_WITH_YEAR.fullmatch(level) and len(re.findall(r"\d", level)) <= 8 for level in facts.levels)
        return Clock(column, np.arange(rows), names.PERIOD.is_all_of(column)) if dated else None
    if not _is_regular(column.values):
        return None
    certain = column.kind is Kind.DATE or names.PERIOD.is_all_of(column) or _reads_as_dates(column)
    return Clock(column, np.argsort(column.values), certain) if certain or not names.is_unit(column) else None


def _reads_as_dates(column: Column) -> bool:
    """Such as 1987, 1987.25 or 198704. IDs often start at 2001."""
    facts = profile(column)
    if _is_years(column):
        return not facts.whole or facts.lowest % 100 != 1
    years, months = np.divmod(column.values, 100)
    return bool(_YEARS[0] <= years.min() < years.max() <= _YEARS[1] and months.min() == 1 and months.max() == 12)


def _is_years(column: Column) -> bool:
    return column.kind is Kind.NUMBER and _YEARS[0] <= profile(column).lowest < profile(column).highest <= _YEARS[1]


def _is_regular(times: Floats) -> bool:
    gaps = np.diff(np.sort(times))
    return bool(gaps.min() > 0 and (np.abs(gaps / np.median(gaps) - 1) < 0.12).mean() >= 0.75)


def _year_and_part(year: Column, columns: list[Column]) -> Clock | None:
    """A year beside a quarter, month or week."""
    if not _is_years(year) or not profile(year).whole:
        return None
    for part in columns:
        facts = profile(part)
        parts = len(facts.levels) if part.kind is Kind.CATEGORY else facts.highest if facts.lowest == 1 else 0
        if parts in (4, 12, 52, 53) and _is_regular(times := year.values * parts + part.values):
            return Clock(year, np.arange(len(times)) if part.kind is Kind.CATEGORY else np.argsort(times), True, part)
    return None


def clock_in(table: Inspection) -> Clock | None:
    if table.role("subject") or table.role("weights") or table.binary:
        return None
    return clock_of([*table.predictors, *table.spare])


def one_series(table: Inspection) -> Iterator[Question]:
    if table.fit is None or not table.modelled or (clock := clock_in(table)) is None:
        return
    order = np.searchsorted(table.rows, clock.order[np.isin(clock.order, table.rows)])
    step = next((column for column in table.modelled if _changes_once(table.values(column)[order])), None)
    alike = _neighbours_alike(table.fit, order, 2 if clock.certain else 3.3)
    # Rows that are only numbered are often sorted by group, so that alone shows nothing.
    shown = (step or alike) if clock.certain else (step and alike)
    if not shown:
        return
    title = clock.column.title
    facts = [f'"{title}" gives each row a place of its own, at even steps.']
    if step:
        facts.append(f'"{step.title}" divides them into before and after, so any trend would pass for its effect.')
    if alike:
        facts.append("Neighbouring rows have similar counts.")
    yield Question(
        "one_series",
        "row",
        "Is each row one period in a series, such as a month?",
        " ".join(facts),
        (Reply("Yes, it is one series", _as_series(table, clock, step)), _not_series(clock.column)),
    )


def stacked_series(table: Inspection) -> Iterator[Question]:
    """A few places, each with a row for every period. Before and after is no safer here than in one series."""
    if table.fit is None or table.role("subject") or table.role("weights") or table.binary:
        return
    for column in (*table.predictors, *table.spare):
        if not (column.kind is Kind.DATE or names.PERIOD.is_all_of(column) or _is_years(column)):
            continue
        periods = table.partition(column)
        if not (len(periods) >= _FEWEST_PERIODS and periods.is_even and 2 <= periods.sizes.max() <= _MOST_STACKED):
            continue
        firsts = table.rows[np.sort(periods.members)]
        clock = clock_of([replace(column, values=column.values[firsts])])
        if clock is None or not clock.certain:
            continue
        of_period = (other for other in table.modelled if periods.fixes(table.values(other)))
        if step := next((other for other in of_period if _changes_once(other.values[firsts[clock.order]])), None):
            keys = _as_series(table, replace(clock, column=column), step)
            # What tells the series apart is asked next, and is no predictor within one.
            keys["predictors"] = [
                other.name
                for other in table.predictors
                if other not in (column, step) and len(periods.crossed(table.partition(other))) < len(table.rows)
            ]
            yield Question(
                "one_series",
                "row",
                "Is each row one period in one of a few series?",
                f'"{column.title}" goes up in even steps, with {periods.sizes.max():.0f} rows for each. "{step.title}" '
                "divides them into before and after, so any trend would pass for its effect.",
                (Reply("Yes, they are series", keys), _not_series(column)),
            )
            return


def _not_series(column: Column) -> Reply:
    return Reply("No, they are separate people or things", topic=f"{column.name} as a series")


def _as_series(table: Inspection, clock: Clock, step: Column | None) -> dict[str, object]:
    """The column of before and after becomes the moment of change, and the trend takes the place of the time."""
    keys: dict[str, object] = {"kind": "series", "row": "period", **clock.keys}
    replaced = [column.name for column in (clock.column, clock.part, step) if column]
    if (kept := [column.name for column in table.modelled if column.name not in replaced]) or table.predictors:
        keys["predictors"] = kept
    with suppress(UserError):  # the series itself says what is wrong with its times
        if step:
            timeline = timeline_of(table.dataset, clock.column.name, clock.part.name if clock.part else None)
            positions = timeline.of_row[table.rows]
            values = table.values(step)
            keys["change_at"] = timeline.key(int(positions[values != values[positions.argmin()]].min()))
    return keys


def _neighbours_alike(fit: QuickFit, order: Integers, least_z: float) -> bool:
    """By a trend, or by a serial correlation that would widen the interval of an AR(1) process by a fifth."""
    steps, residuals = np.diff(fit.outcome[order]), fit.residuals[order]
    # A table that was sorted by its count has like neighbours too.
    if min((steps < 0).mean(), (steps > 0).mean()) <= 0.1:
        return False
    serial = float(residuals[1:] @ residuals[:-1]) / len(residuals)
    slope, error = fit.slope_of(np.argsort(order)[fit.rows] / len(order))
    correlated = serial * np.sqrt(len(order)) > least_z and 1 + serial > MATTERING_WIDTH**2 * (1 - serial)
    return bool(correlated or abs(slope) > 3.3 * error)


def _changes_once(values: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.diff(values)) == 1)
