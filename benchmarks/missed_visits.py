"""The ways of allowing for missed visits that were tried: `python -m benchmarks.missed_visits [REPLICATES]`.

Each cell is false positives in %, the mean ratio where the truth is 1, and power in % at a ratio of POWER_AT.
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from benchmarks.error_rates import visits
from benchmarks.error_rates.scenario import LEVEL, SEED
from engine.analyses.repeated.layout import lay_out
from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.construct import dataset_from
from engine.fitting.fitter import BREAKDOWNS, Fitter
from engine.fitting.logistic import Tallies
from engine.inference.effects import group_effects
from engine.inference.gee import fit_gee
from engine.inference.inference import Inference
from engine.inference.missed_visits import Attendance
from engine.jobs import Job
from engine.modelling.answer_method import MISSED_VISITS, ROBUST_POISSON
from engine.modelling.regression import Regression

POWER_AT = 0.75
SPEC = RepeatedSpec.model_validate({**visits.KEYS, "outcome": "y", "baseline_visits": [], "shared_visits": True})


def exchangeable(regression: Regression, job: Job) -> Inference:
    sample = regression.sample
    assert sample.clusters is not None and sample.sampling.times is not None
    gee = fit_gee(regression.poisson(job), sample.clusters, sample.sampling.times, "exchangeable", job)
    return Inference(gee.fit, gee.leave_one_out(job))


def weighted(regression: Regression, job: Job) -> Inference:
    """By the inverse chance of having stayed, from a logistic model of the last count in each arm."""
    sample, group, time = regression.sample, regression.group, regression.time
    assert group is not None and time is not None
    table = Attendance.of(sample, time)
    rows = np.maximum(table.table(sample.weights), 1)
    arm, last = ((table.table(values) / rows)[:-1].ravel() for values in (1.0 * group.values, np.log1p(sample.outcome)))
    design = np.array([np.ones(len(arm)), arm, last, arm * last])
    tallies = Tallies(design, 1.0 * table.seen[1:].reshape(1, -1), 1.0 * table.seen[:-1].reshape(1, -1))
    staying = special.expit(tallies.maximise(job, firth=True).points[0] @ design).reshape(-1, table.shape[1])
    weights = 1 / np.cumprod(np.vstack([np.ones(table.shape[1]), staying]), axis=0).ravel()[table.cells]
    reweighted = replace(sample, sampling=replace(sample.sampling, frequencies=weights))
    return ROBUST_POISSON.infer(replace(regression, fitter=Fitter(reweighted)), job)


METHODS: dict[str, Callable[[Regression, Job], Inference]] = {
    "Visits seen": ROBUST_POISSON.infer,
    "Weighted": weighted,
    "Exchangeable GEE": exchangeable,
    "Predicted (the answer)": MISSED_VISITS.infer,
}
STUDIES = {
    "300 people; one arm leaves after high counts": visits.trial(300, visits.after_high_counts),
    "The same, always above a limit": visits.trial(300, visits.above_a_limit),
    "The same, with rates that drift": visits.trial(300, visits.above_a_limit, persistence=0.6),
    "300 people who leave by chance": visits.trial(300, visits.by_chance),
    "300 people, none leaving": visits.trial(300, visits.never),
    "12 clinics, the larger with higher rates": visits.clinics,
}


def tried(regression: Regression, infer: Callable[[Regression, Job], Inference]) -> tuple[float, float]:
    assert regression.group is not None
    try:
        found = group_effects(infer(regression, Job()), regression.group, Job()).effects[0].log_ratio
    except BREAKDOWNS:
        found = None
    return (found.p, found.value) if found else (1, np.nan)


def main() -> None:
    replicates = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"| Study | {' | '.join(METHODS)} |\n|{' --- |' * (1 + len(METHODS))}")
    for name, draw in STUDIES.items():
        random, found = np.random.default_rng(SEED), []
        for ratio in [1, POWER_AT] * replicates:
            regression = lay_out(dataset_from(draw(random, ratio)), SPEC, Job()).regression
            found.append([tried(regression, infer) for infer in METHODS.values()])
        (false, logs), (true, _) = (np.array(found[start::2]).T for start in (0, 1))
        figures = zip(
            (false < LEVEL).mean(axis=1), np.exp(np.nanmean(logs, axis=1)), (true < LEVEL).mean(axis=1), strict=True
        )
        print(f"| {name} | {' | '.join(f'{100 * a:.1f}; {b:.2f}; {100 * c:.0f}' for a, b, c in figures)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
