"""The columns that time gives a series: its trend, its change and its season."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.series.periods import Periods
from engine.analyses.series.spec import SeriesSpec
from engine.arrays import Floats
from engine.data.dataset import Column, Kind, unused_name
from engine.data.steps.dates import WEEKDAYS, weekdays
from engine.modelling.timeline import Timeline

# With less of the calendar than this, a season cannot be told from the trend and the change.
YEARS_FOR_SEASON = 1.45
DAYS_FOR_WEEKDAYS = 28
# A wave costs two coefficients, so each needs a year or so of periods, and some events, to itself.
_PERIODS_A_WAVE, _EVENTS_A_WAVE = 12, 40
_USUAL_WAVES, _MOST_WAVES = 6, 12


@dataclass(frozen=True, eq=False)
class TimeTerms:
    """Columns for every row of the table, under names that it does not use. Time is counted in `trend_unit`.

    `level` and `slope` are 0 before the change. `waves` are the sines and cosines of the year, in pairs.
    """

    trend_unit: str
    trend: Column | None
    curve: Column | None
    level: Column | None
    slope: Column | None
    waves: tuple[Column, ...]
    weekday: Column | None

    @property
    def columns(self) -> tuple[Column, ...]:
        """The change comes before all that could repeat it, and so is never the one left out."""
        return tuple(filter(None, (self.trend, self.level, self.slope, self.curve, *self.waves, self.weekday)))

    @property
    def wave_count(self) -> int:
        return (len(self.waves) + 1) // 2

    @property
    def no_change(self) -> dict[str, float]:
        return {column.name: 0.0 for column in (self.level, self.slope) if column}


def time_terms(periods: Periods, spec: SeriesSpec) -> TimeTerms:
    timeline, dataset = periods.timeline, periods.dataset
    (trend_unit, length), places = _trend_unit(timeline), timeline.places

    def column(name: str, title: str, values: np.ndarray) -> Column:
        return Column(unused_name(name, dataset), Kind.NUMBER, values.astype(float), label=title)

    time = (places - (places[0] + places[-1]) / 2)[timeline.of_row] / length
    has_level, has_slope = (periods.start is not None and spec.change != other for other in ("slope", "level"))
    # With a step, the slope counts from the first period analysed after it, so that the step is the change there.
    elapsed = np.maximum(periods.since_change - spec.transition * has_level, 0) / length
    waves = wave_values(timeline, timeline.phases[timeline.of_row], _wave_count(periods, spec))
    weekday = None
    if timeline.unit == "day" and spec.season != "none" and len(places) >= DAYS_FOR_WEEKDAYS:
        is_dated = timeline.years is not None
        days = (weekdays(timeline.moments) if is_dated else places % 7).astype(np.int32)[timeline.of_row]
        levels = WEEKDAYS if is_dated else tuple(f"Day {day}" for day in range(1, 8))
        weekday = Column(unused_name("weekday", dataset), Kind.CATEGORY, days, levels, "Day of the week")
    return TimeTerms(
        trend_unit,
        column("trend", "Trend", time) if spec.trend != "none" else None,
        column("curve", "Curve of the trend", time**2) if spec.trend == "curved" else None,
        column("step", "Change in level", periods.since_change >= 0) if has_level else None,
        column("slope", "Change in slope", elapsed) if has_slope else None,
        tuple(column(name, f"Season, {name.replace('_', ' ')}", values) for name, values in waves.items()),
        weekday,
    )


def _trend_unit(timeline: Timeline) -> tuple[str, float]:
    """With its length in periods. A trend by the year would carry a series of weeks far beyond its end."""
    if timeline.per_year and years_spanned(timeline) >= 1:
        return "year", timeline.per_year
    return ("week", 7) if timeline.unit == "day" else (timeline.unit, 1)


def wave_values(timeline: Timeline, phase: Floats, count: int) -> dict[str, Floats]:
    """Six waves give each month a level of its own. The sine of the sixth is 0 in all of them, and is left out."""
    values = {}
    for wave in range(1, count + 1):
        values[f"cosine_{wave}"] = np.cos(2 * np.pi * wave * phase).round(9)
        if 2 * wave != timeline.per_year:
            values[f"sine_{wave}"] = np.sin(2 * np.pi * wave * phase).round(9)
    return values


def years_spanned(timeline: Timeline) -> float:
    return float(np.ptp(timeline.places) + 1) / (timeline.per_year or np.inf)


def _wave_count(periods: Periods, spec: SeriesSpec) -> int:
    timeline = periods.timeline
    years, most = years_spanned(timeline), int((timeline.per_year or 0) // 2)
    if spec.season == "none" or years < YEARS_FOR_SEASON or not most:
        return 0
    used = periods.own & ~periods.in_transition
    events = np.nansum(periods.dataset.numbers(periods.series.outcome)[used])
    # A quarter's level costs one coefficient more than a single wave, and is worth it from three years.
    room = used.sum() // _PERIODS_A_WAVE + (1 if timeline.per_year == 4 else -1)
    usual = int(np.clip(min(room, round(years), events // _EVENTS_A_WAVE), 1, min(most, _USUAL_WAVES)))
    return usual if spec.season == "usual" else min(max(2 * usual, usual + 2), most, _MOST_WAVES)
