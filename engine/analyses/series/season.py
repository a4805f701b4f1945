"""The seasonal pattern: each part of the year against the year's average."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.terms import wave_values
from engine.data.steps.dates import MONTHS
from engine.inference.estimates import Estimate, JointTest


@dataclass(frozen=True)
class Cycle:
    """Log ratios to the average by the name of each part of a cycle, and the test that they are all 0."""

    log_ratios: dict[str, Estimate]
    test: JointTest

    @property
    def peak(self) -> str:
        return max(self.log_ratios, key=lambda name: self.log_ratios[name].value)

    @property
    def trough(self) -> str:
        return min(self.log_ratios, key=lambda name: self.log_ratios[name].value)


def yearly_pattern(analysis: SeriesAnalysis) -> Cycle | None:
    """By month, unless the periods are longer. Shorter ones are read at the middle of each month."""
    timeline, waves = analysis.periods.timeline, analysis.terms.waves
    if (test := analysis.test_of([wave.name for wave in waves])) is None:
        return None
    per_year = timeline.per_year or 1
    parts = int(per_year) if per_year in (2, 3, 4) else 12
    phases = (np.arange(parts) + 0.5 * (per_year != parts)) / parts
    if timeline.years is not None and parts in (4, 12):
        names = list(MONTHS) if parts == 12 else [f"Q{part + 1}" for part in range(parts)]
    else:
        names = [f"{timeline.unit} {int(phase * per_year + 1e-6) + 1} of the year" for phase in phases]
    values = list(wave_values(timeline, phases, analysis.terms.wave_count).values())
    average, log_ratios = {wave.name: 0.0 for wave in waves}, {}
    for part, name in enumerate(names):
        settings = {wave.name: float(own[part]) for wave, own in zip(waves, values, strict=True)}
        gradient = analysis.gradient(settings, average)
        # A part of the year that is never seen, or never has events, can leave the pattern undetermined.
        if analysis.design.confounded(settings) or not gradient.any():
            return None
        log_ratios[name] = analysis.fit.estimate(gradient)
    return Cycle(log_ratios, test)


def weekly_pattern(analysis: SeriesAnalysis) -> Cycle | None:
    """Of the days that have events."""
    weekday = analysis.terms.weekday
    if weekday is None or (test := analysis.test_of([weekday.name])) is None:
        return None
    days = next(variable.categories for variable in analysis.design.variables if variable.name == weekday.name)
    assert days is not None
    seen = np.unique(days.values).tolist()
    gradients = np.array([analysis.gradient({weekday.name: day}, {weekday.name: seen[0]}) for day in seen])
    centred = zip(seen, gradients - gradients.mean(axis=0), strict=True)
    return Cycle({days.levels[day]: analysis.fit.estimate(gradient) for day, gradient in centred}, test)
