"""Runs a `simulation`: every method on every truth and size."""

import math

from engine.analyses.simulation.batches import Experiment, Key, Rates
from engine.analyses.simulation.horton import published_rate
from engine.analyses.simulation.pages import present
from engine.analyses.simulation.showing import Live
from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.simulation.tables import Scenario
from engine.jobs import Job
from engine.presenting.values import Values
from engine.report.tree import Result

AS_ASKED, WITHOUT_EFFECT = range(2)


def run(_: None, spec: SimulationSpec, job: Job, workers: int | None = None) -> Result:
    job.progress("Simulating", 0, 0)
    scenarios = _scenarios(spec)
    rates: Rates = {}

    def result() -> Result:
        return present(None, spec, _values(spec, rates), job)

    live = Live(job, result)
    experiment = Experiment(spec.chosen_methods, spec.level, spec.replicates, spec.seed, workers)
    for so_far, done in experiment.tallies(scenarios, job):
        rates.update(so_far)
        live.advance("Simulating", done, len(scenarios) * spec.replicates)
    return result()


def _scenarios(spec: SimulationSpec) -> dict[Key, Scenario]:
    """Where the means differ, the same groups with equal means show whether a method's power can be believed."""
    scenarios: dict[Key, Scenario] = {}
    for number, truth in enumerate(spec.truths):
        first, second = truth.groups(spec.ratio)
        for n in spec.first_sizes:
            scenarios[number, n, AS_ASKED] = Scenario((first, second), spec.sizes(n))
            if not math.isclose(first.overall_mean, second.overall_mean, rel_tol=1e-3):
                levelled = second.scaled(first.overall_mean / second.overall_mean)
                scenarios[number, n, WITHOUT_EFFECT] = Scenario((first, levelled), spec.sizes(n))
    return scenarios


def _values(spec: SimulationSpec, rates: Rates) -> Values:
    entries = []
    for (number, n, purpose), by_method in rates.items():
        without = rates.get((number, n, WITHOUT_EFFECT))
        for method, rate in by_method.items() if purpose == AS_ASKED else ():
            entries.append(
                {
                    "truth": number,
                    "n_per_group": n,
                    "method": method,
                    **rate.values(),
                    "without_effect": without and without[method].values(),
                    "false_positives": (without or by_method)[method].verdict(spec.level),
                    "published": published_rate(spec, spec.truths[number], n, method),
                }
            )
    return {"level": spec.level, "replicates": spec.replicates, "rates": entries}
