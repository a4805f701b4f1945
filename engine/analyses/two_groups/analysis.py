"""All the numbers of a `two_groups` analysis."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from engine.analyses.counts.models import suits_zeros
from engine.analyses.two_groups.methods import METHODS, Method
from engine.analyses.two_groups.pair import prepare_pair
from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.families.base import ZERO
from engine.fitting.design import Design
from engine.fitting.frequencies import Bins, choose_bins, observed_frequencies
from engine.fitting.variables import Categorical, level_name
from engine.inference import distribution_free
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference
from engine.inference.permutation import Permuted
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.answer_method import protocol_method
from engine.modelling.describing import Summary, heaps_in, summary_of
from engine.modelling.findings import Finding, findings_of
from engine.modelling.fitted import Failed, Fitted, fit_model, model_inference
from engine.modelling.headline import Headline, headline_of
from engine.modelling.missing.imputation import unsupported
from engine.modelling.regression import Regression
from engine.modelling.trial.protocol import check_protocol, false_alarm_rate, false_alarms_of, follow_protocol
from engine.modelling.units import Units, permutation_tests_of, units_of
from engine.presenting.checks.cautions import AnswerChecks
from engine.presenting.group_answer import GroupAnswer
from engine.presenting.trial.extras import Extras, extras_of


@dataclass(frozen=True, eq=False)
class MethodResult:
    """What one method found. Without a `p`, `obstacle` says why.

    `direction` has the sign of the other group minus the reference. `false_alarms` is how often the method would
    reject at 5% if the means were equal and the counts varied as these do.
    """

    p: float | None
    statistic: float | None = None
    direction: float = 0.0
    log_ratio: Estimate | None = None
    difference: Estimate | None = None
    false_alarms: float | None = None
    fitted: Fitted | None = None
    permuted: Permuted | None = None
    obstacle: str = ""


@dataclass(frozen=True, eq=False)
class TwoGroups:
    """`summaries`, `missing` and `observed` are by group, the reference first.

    `headline` is by the protocol's model if that leads, and `usual` by the default method.
    """

    spec: TwoGroupsSpec
    regression: Regression
    group: Categorical
    headline: Headline
    usual: Headline
    findings: list[Finding]
    summaries: tuple[Summary, ...]
    missing: tuple[float, ...]
    heaps: list[int]
    bins: Bins
    observed: Floats
    tested: dict[str, MethodResult]
    extras: Extras
    cautions: tuple[Notice, ...]

    @cached_property
    def groups(self) -> GroupAnswer:
        groups = GroupAnswer.of(self.regression, self.headline)
        assert groups is not None
        return groups


def analyse(dataset: Dataset, spec: TwoGroupsSpec, job: Job) -> TwoGroups:
    job.progress("Preparing the data", 0, 0)
    check_protocol(spec.protocol_model, METHODS)
    regression, allocation = prepare_pair(dataset, spec, job)
    if regression.imputed and spec.protocol_model and not METHODS[spec.protocol_model].model:
        raise unsupported(
            f"for the protocol's test ({METHODS[spec.protocol_model].phrase}), which has no ratio to pool"
        )
    sample, group = regression.sample, regression.group
    assert group is not None
    with regression.refusing():
        headline = headline_of(regression, job)
    _check_sizes(group, headline, spec)
    lead = headline
    if (key := spec.protocol_model) and METHODS[key].model:
        method = protocol_method(key, METHODS[key].label, partial(_inference, METHODS[key], spec))
        lead = follow_protocol(method, regression, headline, job).led or headline
    bins = choose_bins(sample.outcome, sample.weights)
    tested = _by_models(spec, regression, headline, bins, job)
    job.progress("Shuffling", len(tested), len(METHODS))
    units = units_of(regression)
    permuted = permutation_tests_of(units, spec.seed, job)
    tested |= _without_models(units, permuted)
    summaries = tuple(summary_of(sample.outcome[group.values == g], sample.weights[group.values == g]) for g in (0, 1))
    fits = (method.fitted for method in tested.values() if method.fitted and method.fitted.is_ranked)
    best = min(fits, key=lambda fitted: round(fitted.fit.aic, 5), default=None)
    return TwoGroups(
        spec,
        regression,
        group,
        lead,
        headline,
        findings_of(regression, lead, job),
        summaries,
        tuple((allocation.totals() - [summary.n for summary in summaries]).tolist()),
        heaps_in(sample.outcome, sample.weights),
        bins,
        observed_frequencies(sample, bins, group.values),
        {key: tested[key] for key in METHODS},
        extras_of(dataset, spec, regression, lead, job, permuted),
        AnswerChecks(dataset, spec, regression, lead.as_observed).cautions(None, best, job),
    )


def _check_sizes(group: Categorical, headline: Headline, spec: TwoGroupsSpec) -> None:
    assert headline.totals is not None
    if (sizes := np.minimum(headline.totals.units, headline.totals.n)).min() < 2:
        name = level_name(group, group.levels[sizes.argmin()])
        raise UserError(
            "group_of_one",
            f"{name} has only one {'cluster' if spec.subject else 'row'} that can be used, so chance "
            "variation in it cannot be judged. Choose other groups, or check for filters and missing values.",
        )


def _with_shared_zeros(regression: Regression, job: Job) -> Regression:
    return regression.on(regression.sample.redesigned({ZERO: Design((), regression.sample.weights, job)}))


def _inference(method: Method, spec: TwoGroupsSpec, regression: Regression, job: Job) -> Inference:
    source = _with_shared_zeros(regression, job) if method.zero_part == "shared" else regression
    return model_inference(method.model or "", spec, source, job)


def _by_models(
    spec: TwoGroupsSpec, regression: Regression, headline: Headline, bins: Bins, job: Job
) -> dict[str, MethodResult]:
    shared = _with_shared_zeros(regression, job)
    tested: dict[str, MethodResult] = {}
    for key, method in METHODS.items():
        if method.model and key != spec.protocol_model and not suits_zeros(method.model, spec, regression.sample):
            tested[key] = MethodResult(None, obstacle="There are no zeros for its zero part to describe.")
        elif method.model:
            job.progress(f"Fitting {method.short}", len(tested), len(METHODS))
            source = shared if method.zero_part == "shared" else regression
            tested[key] = _wald(fit_model(method.model, spec, source, bins, job), source, headline, job)
    return tested


def _wald(fitted: Fitted | Failed, regression: Regression, headline: Headline, job: Job) -> MethodResult:
    if isinstance(fitted, Failed):
        return MethodResult(None, obstacle=f"It could not be fitted. {fitted.message}")
    assert fitted.comparison and regression.group
    (effect,), (usual,) = fitted.comparison.effects, headline.effects
    if headline.no_events:
        return MethodResult(None, fitted=fitted, obstacle="A group has no events, so its test is meaningless.")
    if usual.log_ratio is None or effect.log_ratio is None or not effect.log_ratio.se > 0:
        return MethodResult(None, fitted=fitted, obstacle="It gives no finite ratio with a standard error.")
    ratio = effect.log_ratio
    false_alarms = false_alarms_of(fitted.fit, fitted.comparison, regression.group, job)
    return MethodResult(ratio.p, ratio.statistic, ratio.value, ratio, effect.difference, false_alarms, fitted)


def _without_models(units: Units | None, permuted: tuple[Permuted, Permuted] | None) -> dict[str, MethodResult]:
    keys = [key for key, method in METHODS.items() if not method.model]
    if units is None:
        return dict.fromkeys(
            keys, MethodResult(None, obstacle="It needs separate groups, and some clusters are in both.")
        )
    welch, linear = distribution_free.welch(*units.rates), distribution_free.linear(*units.rates)
    ranks = distribution_free.wilcoxon(units.rates[1])
    tested = {
        "welch": _of_means(welch),
        "linear": replace(_of_means(linear), false_alarms=_pooling_false_alarms(units.rates)),
        "wilcoxon": MethodResult(float(ranks.p), float(ranks.statistic), float(ranks.superiority) - 0.5),
    }
    flat = MethodResult(None, obstacle="Nothing varies within the groups.")
    tested = {key: result if np.isfinite(result.p or 0) else flat for key, result in tested.items()}
    if permuted is None:
        return dict.fromkeys(keys, MethodResult(None, obstacle="There are too many observations to shuffle.")) | tested
    direction = float(distribution_free.welch(*units.excesses).difference)
    plain, studentised = (MethodResult(test.p, direction=direction, permuted=test) for test in permuted)
    plain = replace(plain, false_alarms=_pooling_false_alarms(units.excesses))
    return {**tested, "permutation": plain, "permutation_studentised": studentised}


def _of_means(test: distribution_free.MeansTest) -> MethodResult:
    difference = Estimate.wald(float(test.difference), float(test.se), float(test.df))
    return MethodResult(float(test.p), float(test.statistic), difference.value, difference=difference)


def _pooling_false_alarms(table: tuple[Floats, Floats]) -> float | None:
    """For a test of means that takes the groups to share one variance."""
    pooled = float(distribution_free.linear(*table).se)
    return false_alarm_rate(float(distribution_free.welch(*table).se) / pooled) if pooled > 0 else None
