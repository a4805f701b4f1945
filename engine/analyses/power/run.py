"""Runs a `power` analysis: finds the region of the answer, draws the curve there, then tries the size that it gives."""

import math
from dataclasses import replace

from scipy import special

from engine.analyses.power.curve import Size, probit, size_for
from engine.analyses.power.pages import present_plan
from engine.analyses.power.plan import Plan, plan_of
from engine.analyses.power.spec import PowerSpec
from engine.analyses.simulation.batches import Experiment, Key
from engine.analyses.simulation.rates import Rate
from engine.analyses.simulation.showing import Live, stated_percent
from engine.analyses.simulation.spec import MOST_PER_GROUP, shuffling_problem
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import UserError
from engine.presenting.values import Values
from engine.report.tree import Result

SCOUTING, BY_SIZE, BY_EFFECT = range(3)
FEWEST_CONTROLS = 3
SCOUTING_REPLICATES, MOST_SCOUTS = 500, 14
SIZE_MULTIPLES = (0.15, 0.35, 0.55, 0.75, 0.9, 1.1, 1.3, 1.6, 2.2)
EFFECT_MULTIPLES = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5)


def run(dataset: Dataset | None, spec: PowerSpec, job: Job) -> Result:
    return _SizeSearch(plan_of(dataset, spec, job), job).result()


class _SizeSearch:
    def __init__(self, plan: Plan, job: Job) -> None:
        self._plan, self._spec, self._job = plan, plan.spec, job
        self._experiment = Experiment(plan.spec.chosen_methods, plan.spec.level, plan.spec.replicates, plan.spec.seed)

        self._rates: dict[Key, dict[str, Rate]] = {}
        self._size: Size | None = None
        self._live = Live(job, lambda: present_plan(plan, self._values()))

    def result(self) -> Result:
        plan, guess = self._plan, self._scout()
        sizes = sorted({_possible(guess * multiple) for multiple in SIZE_MULTIPLES})
        if problem := shuffling_problem(self._spec.chosen_methods, sum(self._spec.sizes(sizes[-1]))):
            raise UserError("bad_methods", problem)
        self._simulate({(BY_SIZE, n): (n, 1.0) for n in sizes}, 0, len(SIZE_MULTIPLES))
        curve = self._curve(self._spec.method)
        self._size = size_for(self._spec.power, curve)
        if self._size is None and curve[sizes[0]].share >= self._spec.power:
            self._size = Size(sizes[0], sizes[0], sizes[0])
        if self._size is None:
            raise self._out_of_reach(sizes[-1])
        effects: dict[Key, tuple[int, float]] = {
            (BY_EFFECT, step): (self._size.n, effect) for step, effect in enumerate(EFFECT_MULTIPLES)
        }
        self._simulate(effects, len(SIZE_MULTIPLES), len(EFFECT_MULTIPLES))
        return present_plan(plan, self._values())

    def _scout(self) -> int:
        """Roughly the size needed, starting from the formula's."""
        spec = self._spec
        experiment = replace(self._experiment, methods=[spec.method], replicates=SCOUTING_REPLICATES)
        critical = special.ndtri(1 - spec.level / 2)
        n = _possible(self._plan.formula if self._plan.formula <= MOST_PER_GROUP else 1000)
        for step in range(MOST_SCOUTS):
            self._job.progress("Looking for the size", 0, 0)
            if problem := shuffling_problem([spec.method], sum(spec.sizes(n))):
                raise UserError("bad_method", problem)
            *_, (rates, _) = experiment.tallies({(SCOUTING, step): self._plan.scenario(n)}, self._job)
            rate = rates[SCOUTING, step][spec.method]
            factor = ((critical + special.ndtri(spec.power)) / max(critical + probit(rate), 0.1)) ** 2
            if n == MOST_PER_GROUP and factor > 1.15:
                raise self._out_of_reach(n)
            previous, n = n, _possible(n * min(max(factor, 0.25), 4))
            if abs(math.log(n / previous)) < 0.15:
                break
        return n

    def _simulate(self, settings: dict[Key, tuple[int, float]], steps_before: int, steps: int) -> None:
        scenarios = {key: self._plan.scenario(*setting) for key, setting in settings.items()}
        for rates, done in self._experiment.tallies(scenarios, self._job):
            self._rates.update(rates)
            share = done / (len(scenarios) * self._spec.replicates)
            self._live.advance("Simulating", steps_before + steps * share, len(SIZE_MULTIPLES) + len(EFFECT_MULTIPLES))

    def _out_of_reach(self, n: int) -> UserError:
        text = (
            f"Even {self._plan.enrolled(n):,} controls do not give this method {stated_percent(self._spec.power)} "
            "power. Plan for a larger effect or a longer follow-up, or choose a method that tests this kind of effect."
        )
        return UserError("power_out_of_reach", text)

    def _curve(self, method: str) -> dict[int, Rate]:
        return {n: rates[method] for (stage, n), rates in self._rates.items() if stage == BY_SIZE}

    def _sizes(self, size: Size) -> Values:
        units = self._spec.sizes(size.n)
        enrolled = [self._plan.enrolled(n) for n in units]
        low, high = (sum(map(self._plan.enrolled, self._spec.sizes(n))) for n in (size.low, size.high))
        return {
            "analysed": list(map(self._plan.analysed, units)),
            **({"clusters": list(units)} if self._spec.cluster_size > 1 else {}),
            "enrolled": enrolled,
            "total": sum(enrolled),
            "ci_low": low,
            "ci_high": high,
        }

    def _values(self) -> Values:
        plan, spec = self._plan, self._spec
        by_size, by_effect = [], []
        for (stage, number), rates in self._rates.items():
            for method, rate in ((method, rate) for method, rate in rates.items() if rate.replicates):
                entry = {"method": method, **rate.values()}
                if stage == BY_SIZE:
                    by_size.append({"total": sum(map(plan.enrolled, spec.sizes(number))), **entry})
                else:
                    effect = EFFECT_MULTIPLES[number]
                    by_effect.append({"effect": effect, "overall_ratio": plan.overall_ratio(effect), **entry})
        needed = {key: size_for(spec.power, self._curve(key)) for key in spec.chosen_methods} if self._size else {}
        return {
            "size": self._size and self._sizes(self._size),
            "size_by_method": {
                key: size and self._sizes(size) for key, size in (needed | {spec.method: self._size}).items()
            },
            **({"mean_follow_up": plan.mean_time * spec.follow_up} if spec.times_vary else {}),
            "by_size": by_size,
            "by_effect": by_effect,
        }


def _possible(controls: float) -> int:
    return round(min(max(controls, FEWEST_CONTROLS), MOST_PER_GROUP))
