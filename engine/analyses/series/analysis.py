"""All the numbers of a `series` analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analyses.series.periods import Counted, Periods, periods_of, position_of
from engine.analyses.series.spec import SeriesSpec
from engine.analyses.series.terms import TimeTerms, time_terms
from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import Column, Dataset
from engine.fitting.design import Design, Settings
from engine.fitting.variables import Term
from engine.inference.estimates import Estimate, JointTest
from engine.inference.serial import AveragedReml, WorkingSeries, averaged_reml
from engine.jobs import Job
from engine.messages import ChangeSpec, UserError
from engine.modelling.findings import Finding, steps_of
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.rows import Selection
from engine.modelling.spec import RegressionSpec
from engine.report.formats import counted

FEWEST_A_SIDE, FEWEST_PERIODS, FEWEST_DF = 5, 8, 4
# A fitted mean below this is one that has run to 0, as on a day of the week with no events at all.
_VANISHED = 1e-7


@dataclass(frozen=True)
class Averted:
    """Events that the change spared, of the `observed` after it. Negative if there were more than expected."""

    observed: float
    log_ratio: Estimate

    @property
    def events(self) -> tuple[float, float, float]:
        ratio, low, high = np.maximum(self.log_ratio.exponentiated, 1e-300).tolist()
        value, least, most = (self.observed * (1 / factor - 1) for factor in (ratio, high, low))
        return value, least, most


@dataclass(frozen=True, eq=False)
class Observed:
    """One series in order of time, with its Poisson fit. `order` picks those rows from the regression's sample."""

    regression: Regression
    order: Integers
    counts: Floats
    exposures: Floats
    means: Floats

    @cached_property
    def rows(self) -> Integers:
        return self.regression.sample.rows[self.order]

    @property
    def working(self) -> Floats:
        """The log rate, to first order about the fit."""
        return np.log(self.means / self.exposures) + self.counts / self.means - 1

    def among(self, kept: Flags) -> "Observed":
        return Observed(self.regression, self.order[kept], self.counts[kept], self.exposures[kept], self.means[kept])


@dataclass(frozen=True, eq=False)
class SeriesAnalysis:
    """Arrays have an entry for each period that is analysed, in order. With a control, `fit` is of the two's ratio."""

    dataset: Dataset
    spec: SeriesSpec
    periods: Periods
    terms: TimeTerms
    series: Observed
    control: Observed | None
    design: Design
    fit: AveragedReml

    @property
    def regression(self) -> Regression:
        return self.series.regression

    @property
    def rows(self) -> Integers:
        return self.series.rows

    @cached_property
    def positions(self) -> Integers:
        """In the timeline."""
        return self.periods.timeline.of_row[self.rows]

    @cached_property
    def after(self) -> Flags:
        return self.periods.since_change[self.rows] >= 0

    @cached_property
    def selection(self) -> Selection:
        """Of the table's own rows, a control's among them."""
        controls = self.periods.control_rows
        used = np.union1d(self.rows, self.rows if controls is None else controls[self.rows])
        dropped = np.setdiff1d(np.arange(len(self.dataset)), used)
        return replace(self.regression.selection, used=used, dropped=dropped, n=len(used), n_dropped=len(dropped))

    def log_rates(self, settings: Settings | None = None) -> Floats:
        own = self.fit.parameters @ self.design.basis_at(slice(None), settings)
        return own + np.log(self.control.means / self.control.exposures) if self.control else own

    @cached_property
    def fitted(self) -> Floats:
        return np.exp(self.log_rates()) * self.series.exposures

    @cached_property
    def expected(self) -> Floats:
        """Had there been no change."""
        return np.exp(self.log_rates(self.terms.no_change)) * self.series.exposures

    def gradient(self, first: Settings, second: Settings) -> Floats:
        """Of the log ratio between two settings."""
        at_first, at_second = (self.design.basis_at(slice(0, 1), settings)[:, 0] for settings in (first, second))
        return np.asarray(at_first - at_second)

    def per_unit(self, *columns: Column | None) -> Floats:
        """The gradient of the sum of their coefficients."""
        names = [column.name for column in columns if column]
        return self.gradient(dict.fromkeys(names, 1.0), dict.fromkeys(names, 0.0))

    def _coefficient(self, column: Column | None) -> Estimate | None:
        return self.fit.estimate(self.per_unit(column)) if column else None

    @cached_property
    def level(self) -> Estimate | None:
        return self._coefficient(self.terms.level)

    @cached_property
    def slope(self) -> Estimate | None:
        """The trend after the change over the trend before it."""
        return self._coefficient(self.terms.slope)

    @cached_property
    def trend(self) -> Estimate | None:
        """Before any change in slope. That of a curved trend is its average over the series."""
        return self._coefficient(self.terms.trend)

    @cached_property
    def trend_after(self) -> Estimate | None:
        return self.fit.estimate(self.per_unit(self.terms.trend, self.terms.slope)) if self.terms.slope else None

    @property
    def headline(self) -> Estimate | None:
        return self.level or self.slope or self.trend

    def _columns_of(self, terms: Sequence[Term]) -> list[int]:
        return [at for at, term in enumerate(self.design.term_of) if term in terms and at not in self.design.aliased]

    def test_of(self, names: list[str]) -> JointTest | None:
        """That the terms of these columns alone have no effect."""
        own = self._columns_of([(variable,) for variable in self.design.variables if variable.name in names])
        return self.fit.test(self.design.to_coefficients[own]) if own else None

    @cached_property
    def predictors(self) -> list[Finding]:
        """Those that the analyst added, unless they were left out."""
        design, of_time, found = self.design, {column.name for column in self.terms.columns}, []
        for term in design.terms:
            if term[0].name in of_time or not (own := self._columns_of([term])):
                continue
            gradients = {design.names[at].title: design.to_coefficients[at] for at in own}
            if len(term) == 1 and not term[0].is_categorical:
                name = term[0].name
                steps = steps_of(self.regression.variables[name], self.regression.sample)
                gradients = {title: self.gradient({name: to}, {name: start}) for title, (to, start) in steps.items()}
            log_ratios: dict[str, Estimate | None] = {
                title: self.fit.estimate(gradient) for title, gradient in gradients.items()
            }
            found.append(Finding(term, log_ratios, self.fit.test(design.to_coefficients[own]).p, {}))
        return found

    @cached_property
    def _change_gradients(self) -> Floats:
        """Of each period's log ratio to what was expected without the change, shape (parameters, periods)."""
        return self.design.basis - self.design.basis_at(slice(None), self.terms.no_change)

    @cached_property
    def ratio_at(self) -> tuple[int, Estimate] | None:
        """The chosen period's position and its log ratio, if the ratio is not the same throughout."""
        if self.terms.slope is None:
            return None
        timeline, later = self.periods.timeline, np.flatnonzero(self.after)
        wanted = position_of(timeline, self.spec.ratio_at, "ratio_at") if self.spec.ratio_at else self.positions[-1]
        later = later if self.terms.level else later[self.terms.slope.values[self.rows[later]] > 0]
        if wanted < (self.periods.start or 0):
            text = (
                f"The ratio is asked for in {timeline.label(wanted)}, which is before the change. Choose a later time."
            )
            raise UserError("bad_ratio_at", text, ChangeSpec("Use the last period", {"ratio_at": None}))
        chosen = later[min(int(np.searchsorted(self.positions[later], wanted)), len(later) - 1)]
        return int(self.positions[chosen]), self.fit.estimate(self._change_gradients[:, chosen])

    @cached_property
    def averted(self) -> Averted | None:
        """From the ratio of all that was fitted after the change to all that was expected, by the delta method."""
        if not self.after.any():
            return None
        fitted, expected = self.fitted[self.after], self.expected[self.after]
        linear = self.fit.estimate(self._change_gradients[:, self.after] @ expected / expected.sum())
        value = float(np.log(fitted.sum() / expected.sum()))
        low, high = (limit + value - linear.value for limit in linear.interval)
        return Averted(float(self.series.counts[self.after].sum()), replace(linear, value=value, interval=(low, high)))


def analyse(dataset: Dataset, spec: SeriesSpec, job: Job) -> SeriesAnalysis:
    job.progress("Fitting the series", 0, 0)
    periods = periods_of(dataset, spec)
    terms = time_terms(periods, spec)
    series, control = _observed(periods, terms, spec, job)
    weights = 1 / (1 / series.means + (1 / control.means if control else 0))
    sample = series.regression.sample
    design = sample.take(series.order, series.counts, weights, job).count_design
    if len(weights) - design.size < FEWEST_DF:
        text = (
            f"{counted(len(weights), periods.timeline.unit)} are too few to estimate {design.size} coefficients and "
            "the correlation between neighbours. Remove predictors or the season, or use a longer series."
        )
        raise UserError("too_few_periods", text)
    response = series.working - (control.working if control else 0)
    if np.allclose(response, (design.basis @ (weights * response) / weights.sum()) @ design.basis, 0, 1e-7):
        text = "The model gives every count exactly, so there is no chance variation to judge by. Check the outcome."
        raise UserError("exact_fit", text)
    places = periods.timeline.places[periods.timeline.of_row[series.rows]]
    fit = averaged_reml(WorkingSeries(design.basis * np.sqrt(weights), response * np.sqrt(weights), places), job)
    return SeriesAnalysis(dataset, spec, periods, terms, series, control, design, fit)


def _observed(periods: Periods, terms: TimeTerms, spec: SeriesSpec, job: Job) -> tuple[Observed, Observed | None]:
    """The series and any control, in the periods that both have."""
    dataset = replace(periods.dataset, columns=(*periods.dataset.columns, *terms.columns))
    keys = spec.model_dump(include={"forms", "reference", "exposure_unit", "exposure_recorded_in"})
    # The time is in the model already.
    predictors = (*(column.name for column in terms.columns), *(name for name in spec.predictors if name != spec.time))

    def fitted(counts: Counted, among: Flags) -> Observed:
        _check_sides(periods, counts, among & ~dataset.usable(counts.outcome).missing)
        roles = RegressionSpec(kind=spec.kind, predictors=predictors, exposure=counts.exposure, **keys)
        regression = prepare_regression(dataset, counts.outcome, roles, job, among)
        with regression.refusing():
            means = regression.poisson(job).means()
        sample = regression.sample
        order = np.argsort(periods.timeline.of_row[sample.rows])
        return Observed(regression, order, sample.outcome[order], np.exp(sample.offset[order]), means[order])

    wanted = periods.own & ~periods.in_transition
    both = [fitted(counts, wanted) for counts in (periods.series, periods.control) if counts]
    live = [observed.rows[observed.means > _VANISHED] for observed in both]
    shared = np.isin(np.arange(len(dataset)), np.intersect1d(live[0], live[-1]))
    for counts in filter(None, (periods.series, periods.control)):
        _check_sides(periods, counts, shared)
    series, *control = (observed.among(shared[observed.rows]) for observed in both)
    return series, next(iter(control), None)


def _check_sides(periods: Periods, counts: Counted, used: Flags) -> None:
    timeline, unit, column = periods.timeline, periods.timeline.unit, periods.dataset[counts.outcome]
    if periods.start is None:
        if used.sum() < FEWEST_PERIODS:
            text = (
                f"A trend cannot be told from chance in {counted(used.sum(), unit)} with usable counts. A series needs "
                f"at least {FEWEST_PERIODS}."
            )
            raise UserError("too_few_periods", text)
        return
    clear, start = ChangeSpec("Choose another moment", {"change_at": None}), timeline.label(periods.start)
    for side, among in {"before": periods.since_change < 0, "after": periods.since_change >= 0}.items():
        if (number := (used & among).sum()) < FEWEST_A_SIDE:
            text = (
                f"Too few periods: the series has {counted(number, unit)} with usable counts {side} the change "
                f"({start}), and needs at least {FEWEST_A_SIDE} on each side to tell a change from its trend. Use a "
                "longer series, or shorter periods."
            )
            raise UserError("too_few_periods", text, clear)
        if not periods.dataset.numbers(counts.outcome)[used & among].any():
            text = (
                f'"{column.title}" is 0 in all {counted(number, unit)} {side} the change ({start}), so there is no '
                "finite ratio to estimate. Check that events were being recorded then."
            )
            raise UserError("no_events_on_a_side", text, clear)
