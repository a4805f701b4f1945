"""The study that is being planned: its two true distributions, typed or fitted to a pilot, and the formula's size."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.analyses.power.rates import RateScenario
from engine.analyses.power.spec import NO_EFFECT, PowerSpec
from engine.analyses.simulation.tables import Scenario
from engine.analyses.simulation.truth import LARGEST_MEAN, TrueDistribution
from engine.data.dataset import Dataset
from engine.families.base import COUNT, DISPERSION, ZERO
from engine.families.negative_binomial import NegativeBinomial
from engine.fitting.fitter import FitError
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.cache import cached_regression
from engine.modelling.fitted import family_of
from engine.modelling.menu import MODELS
from engine.modelling.regression import prepare_regression
from engine.modelling.spec import RegressionSpec

_TIME_STEPS = 5


@dataclass(frozen=True)
class Pilot:
    """`rows` says whose counts were fitted. The distribution is for one unit of `exposure`, if there is one."""

    distribution: TrueDistribution
    n: int
    rows: str
    exposure: str


@dataclass(frozen=True)
class Plan:
    """`control` is the control group's distribution over the whole follow-up."""

    spec: PowerSpec
    control: TrueDistribution
    pilot: Pilot | None

    def treated(self, effect: float = 1.0) -> TrueDistribution:
        """With this multiple of the planned effect. With none, it lies on any margin."""
        usual, planned = self.control.zero_share, self.spec.treated_zero_share
        share = usual if planned is None else usual + effect * (planned - usual)
        ratio = self.spec.ratio**effect * (self.spec.margin or 1) ** (1 - effect)
        return self.control.scaled(ratio, min(max(share, 0), max(0.99, usual, planned or 0)))

    def overall_ratio(self, effect: float = 1.0) -> float:
        return self.treated(effect).overall_mean / self.control.overall_mean

    def scenario(self, controls: int, effect: float = 1.0) -> Scenario:
        """Sizes count what is randomised: people, or whole clusters, whose totals are then what is simulated."""
        spec, groups, (times, shares) = self.spec, (self.control, self.treated(effect)), self.times
        if spec.cluster_size > 1:
            groups, times, shares = (self._cluster(groups[0]), self._cluster(groups[1])), (1.0,), (1.0,)
        if spec.compares_rates:
            return RateScenario(groups, spec.sizes(controls), times, shares, spec.margin)
        return Scenario(groups, spec.sizes(controls))

    @cached_property
    def times(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """A few times at risk, as parts of the whole follow-up, and the share of people with each.

        Those who drop out are as likely to do so at one point of their follow-up as at another.
        """
        spec, leaving = self.spec, self.spec.dropout * self.spec.counts_dropouts
        shortest = 1 if spec.shortest_follow_up is None else spec.shortest_follow_up / spec.follow_up
        steps = (np.arange(_TIME_STEPS) + 0.5) / _TIME_STEPS
        planned = np.unique(shortest + (1 - shortest) * steps)
        cut_short = np.sort(np.outer(planned, steps).ravel()).reshape(_TIME_STEPS, -1).mean(axis=1)
        shares: dict[float, float] = defaultdict(float)
        for times, share in ((planned, 1 - leaving), (cut_short, leaving)):
            for time in times.tolist() if share else ():
                shares[time] += share / len(times)
        return tuple(shares), tuple(shares.values())

    @property
    def mean_time(self) -> float:
        return float(np.dot(*self.times))

    def _cluster(self, group: TrueDistribution) -> TrueDistribution:
        """The negative binomial with the mean and variance of a cluster's total."""
        size, (times, shares) = self.spec.cluster_size * self._staying, self.times
        variances = np.array([group.scaled(time).overall_variance for time in times])
        shared = self.spec.icc * max(size - 1, 0) * self.mean_time**2 * group.overall_variance
        return TrueDistribution(
            mean=size * group.overall_mean * self.mean_time, variance=size * (float(variances @ shares) + shared)
        )

    @property
    def _staying(self) -> float:
        return 1 if self.spec.counts_dropouts else 1 - self.spec.dropout

    def enrolled(self, units: int) -> int:
        size = self.spec.cluster_size
        return units * size if size > 1 else math.ceil(units / self._staying - 1e-9)

    def analysed(self, units: int) -> int:
        size = self.spec.cluster_size
        return round(units * size * self._staying) if size > 1 else units

    @property
    def formula(self) -> float:
        """Controls to analyse, or their clusters, by the NB formula at the mean time at risk (Zhu and Lakkis 2014).

        Always-zeros enter as the NB with the same mean and variance. It is infinite if the means are equal.
        """
        groups = (
            self._cluster(group) if self.spec.cluster_size > 1 else group.scaled(self.mean_time)
            for group in (self.control, self.treated())
        )
        first, second = (group.overall_variance / group.overall_mean**2 for group in groups)
        distance = special.ndtri(1 - self.spec.level / 2) + special.ndtri(self.spec.power)
        log_ratio = math.log(self.overall_ratio() / (self.spec.margin or 1))
        return (distance / log_ratio) ** 2 * (first + second / self.spec.allocation) if log_ratio else math.inf


def plan_of(dataset: Dataset | None, spec: PowerSpec, job: Job) -> Plan:
    pilot = _fit_pilot(dataset, spec, job) if dataset is not None else None
    control = (pilot.distribution if pilot else spec.control).scaled(spec.follow_up)
    if spec.dispersion is not None:
        control = control.changed(alpha=spec.dispersion if spec.dispersion_is == "k" else 1 / spec.dispersion)
    plan = Plan(spec, control, pilot)
    if problem := plan.control.problem():
        raise UserError("bad_follow_up", f"Over the whole follow-up these counts cannot be simulated. {problem}")
    if spec.cluster_size > 1 and control.overall_mean * spec.cluster_size > LARGEST_MEAN:
        text = (
            f"A cluster would have more than {LARGEST_MEAN:,} events, which is too many to simulate. Make it smaller."
        )
        raise UserError("bad_cluster_size", text)
    if spec.margin and math.log(plan.overall_ratio() / spec.margin) * math.log(spec.margin) >= 0:
        text = (
            f"The expected ratio must lie {'below' if spec.margin > 1 else 'above'} the margin of {spec.margin:g}, or "
            "no study could show non-inferiority. It is usually 1."
        )
        raise UserError("bad_ratio", text)
    if plan.treated() == plan.control and not spec.margin:
        raise UserError("bad_ratio", NO_EFFECT)
    return plan


def _fit_pilot(dataset: Dataset, spec: PowerSpec, job: Job) -> Pilot:
    """The family with the lowest AIC for the pilot's control group."""
    roles = RegressionSpec(**spec.model_dump(include={"kind", "group", "reference", "exposure", "weights"}))
    regression = cached_regression(dataset, spec.outcome, roles, job)
    rows = f'"{regression.outcome}"'
    if group := regression.group:
        controls = dataset.take(np.sort(regression.sample.rows[group.values == 0]))
        regression = prepare_regression(controls, spec.outcome, roles.changed({"group": None, "reference": {}}), job)
        rows += f" in {group.levels[0]}"
    basic = [family_of(key, roles) for key, model in MODELS.items() if model.is_basic]
    families = basic if regression.sample.whole else [NegativeBinomial()]
    try:
        best = min((regression.fitter.fit(family, job) for family in families), key=lambda fit: fit.aic)
    except FitError as error:
        raise UserError("not_fitted", f"The pilot could not be modelled. {error}") from error
    linear = {part: float(values[0]) for part, values in best.linear(slice(0, 1)).items()}
    distribution = TrueDistribution(
        mean=math.exp(linear[COUNT] - regression.sample.offset[0]),
        alpha=math.exp(linear.get(DISPERSION, -math.inf)),
        zero_share=special.expit(linear.get(ZERO, -math.inf)),
    )
    return Pilot(distribution, regression.selection.n, rows, regression.exposure)
