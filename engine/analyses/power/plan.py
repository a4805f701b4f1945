"""The study that is being planned: its two true distributions, typed or fitted to a pilot, and the formula's size."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.analyses.power.spec import NO_EFFECT, PowerSpec
from engine.analyses.simulation.tables import Scenario
from engine.analyses.simulation.truth import TrueDistribution
from engine.data.dataset import Dataset
from engine.families.base import COUNT, DISPERSION, ZERO
from engine.fitting.fitter import FitError
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.cache import cached_regression
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression
from engine.modelling.spec import RegressionSpec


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
        """With this multiple of the planned effect."""
        usual, planned = self.control.zero_share, self.spec.treated_zero_share
        share = usual if planned is None else usual + effect * (planned - usual)
        return self.control.scaled(self.spec.ratio**effect, min(max(share, 0), max(0.99, usual, planned or 0)))

    def overall_ratio(self, effect: float = 1.0) -> float:
        return self.treated(effect).overall_mean / self.control.overall_mean

    def scenario(self, controls: int, effect: float = 1.0) -> Scenario:
        return Scenario((self.control, self.treated(effect)), self.spec.sizes(controls))

    def enrolled(self, analysed: int) -> int:
        return math.ceil(analysed / (1 - self.spec.dropout) - 1e-9)

    @property
    def formula(self) -> float:
        """Controls to analyse, by the NB formula with each group's own variance (Zhu and Lakkis 2014).

        Always-zeros enter as the NB with the same mean and variance. It is infinite if the means are equal.
        """
        first, second = (group.overall_variance / group.overall_mean**2 for group in (self.control, self.treated()))
        distance = special.ndtri(1 - self.spec.level / 2) + special.ndtri(self.spec.power)
        log_ratio = math.log(self.overall_ratio())
        return (distance / log_ratio) ** 2 * (first + second / self.spec.allocation) if log_ratio else math.inf


def plan_of(dataset: Dataset | None, spec: PowerSpec, job: Job) -> Plan:
    pilot = _fit_pilot(dataset, spec, job) if dataset is not None else None
    plan = Plan(spec, (pilot.distribution if pilot else spec.control).scaled(spec.follow_up), pilot)
    if problem := plan.control.problem():
        raise UserError("bad_follow_up", f"Over the whole follow-up these counts cannot be simulated. {problem}")
    if plan.treated() == plan.control:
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
    keys = ("poisson", "nb", "zip", "zinb") if regression.sample.whole else ("nb",)
    try:
        best = min((regression.fitter.fit(family_of(key, roles), job) for key in keys), key=lambda fit: fit.aic)
    except FitError as error:
        raise UserError("not_fitted", f"The pilot could not be modelled. {error}") from error
    linear = {part: float(values[0]) for part, values in best.linear(slice(0, 1)).items()}
    distribution = TrueDistribution(
        mean=math.exp(linear[COUNT] - regression.sample.offset[0]),
        alpha=math.exp(linear.get(DISPERSION, -math.inf)),
        zero_share=special.expit(linear.get(ZERO, -math.inf)),
    )
    return Pilot(distribution, regression.selection.n, rows, regression.exposure)
