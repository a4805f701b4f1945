"""What if those who left did worse? Jump to reference (Keene et al. 2014), and the tipping point.

What was not seen is a whole outcome that is missing, or the rest of a follow-up that ended early. It is drawn as if
the person had stayed, and then scaled: to the reference group's rate, or by a multiplier.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, weighted_quantiles
from engine.data.dataset import Dataset
from engine.families.base import DISPERSION
from engine.families.negative_binomial import NegativeBinomial
from engine.inference.effects import group_means
from engine.inference.estimates import Estimate
from engine.inference.pooling import pool
from engine.jobs import Job
from engine.modelling.answer_method import MISSED_VISITS, AnswerMethod, default_method
from engine.modelling.headline import Headline
from engine.modelling.missing.completing import completed, completions
from engine.modelling.missing.imputing import obstacle_to, without_gaps
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec

MULTIPLIERS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 6, 10)
FEWEST_MULTIPLIERS, FEWEST_TABLES = 5, 40
# Follow-up is taken to have had a planned length if so many came within this share of the same long time.
_STAYED_SHARE, _NEARLY = 0.5, 0.9


@dataclass(frozen=True)
class Tipping:
    """One group against the reference, by the multiplier of its leavers' rate. The verdict changes `at` one of them.

    `at` is None if it holds throughout, and 1 if it differs from the answer's with no multiplier at all.
    """

    level: str
    leavers: int
    jumped: Estimate | None
    multipliers: tuple[float, ...]
    log_ratios: tuple[Estimate, ...]
    was_clear: bool
    at: float | None


@dataclass(frozen=True)
class Sensitivity:
    """`bound` is the ratio that the interval must clear. `planned` is the follow-up that early leavers lacked."""

    groups: tuple[Tipping, ...]
    tables: int
    bound: float
    planned: float | None


def planned_follow_up(spec: TrialSpec, regression: Regression) -> tuple[float, float] | None:
    """Its length, and the time below which somebody left early. None if nobody did, or there is no telling."""
    sample = regression.sample
    if not spec.exposure or sample.clusters is not None:
        return None
    times, planned = np.exp(sample.offset), spec.planned_follow_up
    if planned is None:
        long = float(weighted_quantiles(times, sample.weights, 0.9))
        stayed = times >= _NEARLY * long
        if not spec.randomised or sample.weights @ stayed < _STAYED_SHARE * sample.n:
            return None
        planned = float(f"{weighted_quantiles(times[stayed], sample.weights[stayed], 0.5):.3g}")
    early = planned * (_NEARLY if spec.planned_follow_up is None else 1 - 1e-9)
    return (planned, early) if (times < early).any() else None


def has_leavers(spec: TrialSpec, regression: Regression) -> bool:

    is_possible = regression.group and not regression.zeros_impossible and not obstacle_to(spec)
    return bool(is_possible and (regression.imputes_outcome or planned_follow_up(spec, regression)))


def has_absent_visits(regression: Regression, job: Job) -> bool:
    """Those that have no row, and so nothing to scale."""
    return any(default_method(table) is MISSED_VISITS for table in completions(regression, job)[:1])


@dataclass(frozen=True, eq=False)
class _Completion:
    """By row of the imputation's table. `rounding` keeps scaled counts whole, alike at every multiplier."""

    number: int
    groups: Integers
    seen: Floats
    unseen: Floats
    as_reference: Floats
    sizes: Floats
    rounding: Floats


def _table(
    regression: Regression, number: int, own: Regression, follow_up: tuple[float, float] | None, seed: int, job: Job
) -> _Completion:
    assert regression.imputed and own.group
    problem, sample = regression.imputed.problem, own.sample
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number, 1)))
    if follow_up:
        fit = own.fitter.fit(NegativeBinomial(), job)
        covariance = fit.covariance
    else:
        inference = default_method(own).infer(own, job)
        fit, covariance = inference.fit, inference.covariance.matrix
    # The symmetric root is unique, where the eigenvectors' signs, and so the draw, could differ between computers.
    variances, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(np.maximum(variances, 0)) @ directions.T
    drawn = fit.parameters + root @ random.standard_normal(len(root))
    linear, reference = (
        fit.likelihood.linear(drawn, slice(None), fit.likelihood.bases(slice(None), settings))
        for settings in ({}, {own.group.name: 0})
    )
    means, times = fit.family.mean(linear), np.exp(sample.offset)
    to_reference = fit.family.mean(reference) / np.maximum(means, 1e-100)
    unseen = sample.outcome * problem.sources[problem.outcome].gaps[sample.rows]
    seen, jumped = sample.outcome - unseen, unseen * to_reference
    if follow_up:
        rest = np.where(times < follow_up[1], follow_up[0] - times, 0)
        # A person's own rate, given the count so far, is gamma.
        shape = 1 / np.clip(np.exp(linear.get(DISPERSION, -np.inf)), 1e-8, 1e8)
        expected = random.gamma(shape + sample.outcome, 1 / (shape + means)) * means * rest / times
        unseen, jumped = unseen + random.poisson(expected), jumped + random.poisson(expected * to_reference)
        times = times + rest
    back = np.argsort(sample.rows)
    rounding = random.random(len(back)) if sample.whole else np.full(len(back), np.nan)
    return _Completion(number, own.group.values[back], seen[back], unseen[back], jumped[back], times[back], rounding)


def _log_ratios(
    regression: Regression,
    tables: Sequence[_Completion],
    unseen: Callable[[_Completion], Floats],
    method: AnswerMethod,
    job: Job,
) -> list[Estimate | None]:
    assert regression.imputed
    problem, found = regression.imputed.problem, []
    for table in tables:
        counts = table.seen + unseen(table)
        counts = counts if np.isnan(table.rounding[0]) else np.floor(counts + table.rounding)
        instead = {problem.outcome: np.minimum(counts, problem.most if regression.ceiling else np.inf)}
        own = completed(regression, table.number, job, instead | ({problem.size: table.sizes} if problem.size else {}))
        assert own.group
        inference = method.infer(own, job)
        reference, *means = group_means(inference, own.group, job)
        found.append(inference.estimates([mean.log() - reference.log() for mean in means]))
    return list(map(pool, zip(*found, strict=True)))


def sensitivity_of(
    dataset: Dataset, spec: TrialSpec, regression: Regression, headline: Headline, job: Job
) -> Sensitivity:
    """For an analysis that `has_leavers`. Every group but the reference is moved at once, each against its verdict."""
    assert headline.comparison
    follow_up, effects = planned_follow_up(spec, regression), headline.comparison.effects
    regression = regression if regression.imputed else without_gaps(dataset, spec, regression, job)
    assert regression.imputed
    whole = completions(regression, job) or [completed(regression, 0, job)] * FEWEST_TABLES
    tables = [_table(regression, number, own, follow_up, spec.seed, job) for number, own in enumerate(whole)]
    method = headline.as_observed.method if headline.method.is_protocol else default_method(whole[0])
    bound = np.log(spec.margin or 1)
    answers = [effect.log_ratio or Estimate.wald(0, 1) for effect in effects]
    # The side of the bound on which a clear result lies: with a margin, that of no harm.
    sides = np.array([-np.sign(bound) if bound else 1 if answer.value > 0 else -1 for answer in answers])
    were_clear = [_clearance(answer, side, bound) > 0 for answer, side in zip(answers, sides, strict=True)]
    powers = np.r_[0, np.where(were_clear, -sides, sides)]
    curves: list[list[Estimate | None]] = []
    for done, multiplier in enumerate(MULTIPLIERS):
        job.progress("Trying other outcomes for those who left", done, len(MULTIPLIERS))
        factors = float(multiplier) ** powers
        curves.append(_log_ratios(regression, tables, lambda t, f=factors: t.unseen * f[t.groups], method, job))  # type: ignore[misc]
        verdicts = zip(curves[-1], sides, were_clear, strict=True)
        if done + 1 >= FEWEST_MULTIPLIERS and all(
            found is None or (_clearance(found, side, bound) > 0) != was for found, side, was in verdicts
        ):
            break
    jumped = _log_ratios(regression, tables, lambda table: table.as_reference, method, job)
    problem, first = regression.imputed.problem, tables[0]
    left = problem.sources[problem.outcome].gaps
    if follow_up and problem.size:
        left = left | (problem.sources[problem.size].values < follow_up[1])
    groups = []
    for place, (effect, curve) in enumerate(zip(effects, zip(*curves, strict=True), strict=True)):
        leavers, known = int((left & (first.groups == place + 1)).sum()), tuple(filter(None, curve))
        if effect.log_ratio and leavers and len(known) == len(curve):
            multipliers = tuple((np.array(MULTIPLIERS[: len(known)], float) ** powers[place + 1]).tolist())
            tipping = Tipping(effect.level, leavers, jumped[place], multipliers, known, were_clear[place], None)
            groups.append(replace(tipping, at=_crossing(tipping, sides[place], bound)))
    return Sensitivity(tuple(groups), len(tables), float(np.exp(bound)), follow_up[0] if follow_up else None)


def _clearance(log_ratio: Estimate, side: float, bound: float) -> float:
    """How far the whole interval lies beyond the bound, on that side."""
    return float(min(side * (limit - bound) for limit in log_ratio.interval))


def _crossing(tipping: Tipping, side: float, bound: float) -> float | None:
    room = np.array([_clearance(found, side, bound) for found in tipping.log_ratios]) * (1 if tipping.was_clear else -1)
    if (room > 0).all():
        return None
    after = int(np.argmax(room <= 0))
    around = [after, max(after - 1, 0)]
    return float(np.interp(0, room[around], np.array(tipping.multipliers)[around]))
