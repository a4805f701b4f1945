"""What a table of totals gives besides its answer: each group's rate, the ratio by stratum, and standardised rates."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.fitting.design import Design
from engine.fitting.variables import Categorical, Variable
from engine.inference.effects import group_means
from engine.inference.estimates import Estimate, JointTest
from engine.inference.totals import PoissonInference, exact_limits, exact_log_ratio, score_test, weighted_rate
from engine.jobs import Job
from engine.messages import ChangeSpec, UserError
from engine.modelling.answer_method import default_method
from engine.modelling.limits import MOST_COEFFICIENTS, MOST_STRATA
from engine.modelling.regression import Regression
from engine.modelling.terms import position_of
from engine.report.formats import listed

Limits = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class RateCells:
    """Events and exposure, shape (groups, strata)."""

    events: Floats
    exposure: Floats

    def totals(self, group: int, stratum: int | slice = slice(None)) -> tuple[float, float]:
        return float(self.events[group, stratum].sum()), float(self.exposure[group, stratum].sum())

    def rate(self, group: int, stratum: int | slice = slice(None)) -> Limits | None:
        """In the exposure's own unit, with exact limits."""
        events, exposure = self.totals(group, stratum)
        low, high = exact_limits(events)
        return (events / exposure, low / exposure, high / exposure) if exposure else None


def cells_of(regression: Regression, groups: Categorical | None, strata: Integers | None = None) -> RateCells:
    sample, zeros = regression.sample, np.zeros(len(regression.sample), int)
    rows, columns = zeros if groups is None else groups.values, zeros if strata is None else strata
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    events, exposure = (
        totals_by(rows * shape[1] + columns, sample.weights * values, shape[0] * shape[1]).reshape(shape)
        for values in (sample.outcome, np.exp(sample.offset))
    )
    return RateCells(events, exposure)


def stratifiers(regression: Regression) -> list[Variable]:
    """The predictors that divide the table into a few parts."""
    others = (variable for variable in regression.sample.count_design.variables if variable is not regression.group)
    return [v for v in others if v.categories and 2 <= len(v.categories.levels) <= MOST_STRATA]


@dataclass(frozen=True, eq=False)
class StratumRatios:
    """`log_ratios` has, for each level of `variable`, every other group against the reference.

    `differ` tests that the levels share their ratios. `is_poisson` means that chance is taken to be Poisson's alone.
    """

    variable: Categorical
    cells: RateCells
    log_ratios: list[list[Estimate | None]]
    differ: JointTest | None
    is_poisson: bool


def stratum_ratios(regression: Regression, variable: Variable, job: Job) -> StratumRatios:
    """From one model in which the group's effect is free in each level, by the method that that table calls for."""
    group, levels, sample = regression.group, variable.categories, regression.sample
    assert group is not None and levels is not None
    cells = cells_of(regression, group, levels.values)
    log_ratios = [
        [_unadjusted(cells, other, code) for other in range(1, len(group.levels))] for code in range(len(levels.levels))
    ]
    complete = (cells.exposure.min(axis=0) > 0) & (cells.events.max(axis=0) > 0)
    rows = np.flatnonzero(complete[levels.values])
    if complete.sum() < 2 or sample.count_design.size + cells.events.size > MOST_COEFFICIENTS:
        return StratumRatios(levels, cells, log_ratios, None, True)
    kept = regression.on(sample.take(rows, sample.outcome[rows], sample.weights[rows], job))
    group, variable = kept.group, kept.variables[variable.name]
    assert group is not None
    terms = tuple(term for term in kept.sample.count_design.terms if not {group, variable} <= set(term))
    shared, design = kept.with_terms(terms, job), Design((*terms, (group, variable)), kept.sample.weights, job)
    free = kept.on(kept.sample.redesigned(dict.fromkeys(kept.sample.designs, design)))
    inference, usable = default_method(free).infer(free, job), []
    for code in np.flatnonzero(complete).tolist():
        base, *means = group_means(inference, group, job, levels.values[rows] == code)
        quantities = [mean.log() - base.log() for mean in means]
        found = inference.estimates(quantities)
        log_ratios[code] = [own or _if_infinite(plain) for own, plain in zip(found, log_ratios[code], strict=True)]
        usable += [quantities] if all(found) else []
    if isinstance(inference, PoissonInference):
        return StratumRatios(levels, cells, log_ratios, score_test(shared.poisson(job), design), True)
    gaps = [own - first for later in usable[1:] for own, first in zip(later, usable[0], strict=True)]
    return StratumRatios(levels, cells, log_ratios, inference.test(gaps), False)


def _unadjusted(cells: RateCells, group: int, stratum: int) -> Estimate | None:
    (events, other), (own, others) = (table[[group, 0], stratum].tolist() for table in (cells.events, cells.exposure))
    return exact_log_ratio(events, other, own / others) if own and others and events + other else None


def _if_infinite(log_ratio: Estimate | None) -> Estimate | None:
    """Where a group had no events no model gives a ratio, but the totals still give one limit."""
    return log_ratio if log_ratio and np.isinf(log_ratio.value) else None


@dataclass(frozen=True)
class Standardised:
    """One group. `rate` is direct, and `log_ratio` is of it to the reference group's; both need every stratum.

    `expected` are its events at the standard's rates, and `ratio` is the observed over these.
    """

    level: str
    rate: Limits | None
    log_ratio: Estimate | None
    observed: float
    expected: float | None
    ratio: Limits | None


@dataclass(frozen=True)
class Standardisation:
    """`standard` is a group, or None for the pooled table. `titles` are of the variables standardised for."""

    standard: str | None
    titles: tuple[str, ...]
    groups: tuple[Standardised, ...]


def standardisation_of(regression: Regression, standard: str | None) -> Standardisation | None:
    group, variables = regression.group, [v.categories for v in stratifiers(regression) if v.categories]
    if group is None or not variables:
        return None
    strata = np.unique([variable.values for variable in variables], axis=1, return_inverse=True)[1].ravel()
    cells, chosen = cells_of(regression, group, strata), slice(None)
    if standard is not None:
        if (place := position_of(standard, group.levels)) is None:
            text = f'The standard must be a group of "{group.title}": {listed(group.levels)}. "{standard}" is none.'
            raise UserError("unknown_level", text, ChangeSpec("Use the whole table", {"standard": None}))
        chosen, standard = slice(place, place + 1), group.levels[place]
    people, cases = cells.exposure[chosen].sum(axis=0), cells.events[chosen].sum(axis=0)
    needed, groups = people > 0, []
    weights = [
        people[needed] / people.sum() / own[needed] if own[needed].all() else None for own in cells.exposure
    ]  # of each event, in a group's direct rate
    for at, (level, events, own) in enumerate(zip(group.levels, cells.events, cells.exposure, strict=True)):
        own_weights, base = weights[at], weights[0]
        rate = None if own_weights is None else weighted_rate(events[needed], own_weights)
        log_ratio = None
        if at and own_weights is not None and base is not None:
            log_ratio = _log_ratio((events[needed], own_weights), (cells.events[0, needed], base))
        expected = None if own[~needed].any() else float(own[needed] @ (cases[needed] / people[needed]))
        observed = float(events.sum())
        low, high = exact_limits(observed)
        ratio = (observed / expected, low / expected, high / expected) if expected and level != standard else None
        groups.append(Standardised(level, rate, log_ratio, observed, expected, ratio))
    return Standardisation(standard, tuple(variable.title for variable in variables), tuple(groups))


def _log_ratio(*sums: tuple[Floats, Floats]) -> Estimate | None:
    """Of two weighted sums of Poisson counts, each given as its counts and weights."""
    values, variances = np.array([(weights @ events, weights**2 @ events) for events, weights in sums]).T
    if not values.all():
        return None
    return Estimate.wald(float(np.log(values[0] / values[1])), float((variances / values**2).sum() ** 0.5))
