"""Runs an epidemic and then its Monte Carlo study, showing both as they go."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.analyses.epidemic.pages import present, running
from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.epidemic.spread import Epidemic, Snapshot, percent
from engine.analyses.epidemic.study import study
from engine.jobs import Job, Pacer
from engine.messages import Notice, UserError
from engine.presenting.values import Values, notice_values
from engine.report.tree import Result

# Seconds between unfinished results.
REDRAW_EVERY = 0.1


def run(_dataset: None, spec: EpidemicSpec, job: Job) -> Result:
    """An epidemic that stops short keeps the snapshots that it did reach."""
    spreading, sampling = np.random.default_rng(spec.seed).spawn(2)
    epidemic, notices = Epidemic(spec, spreading), []
    snapshots: list[Values] = []
    try:
        for snapshot in _snapshots(epidemic, snapshots, job):
            doing = f"Fitting samples at {percent(snapshot.prevalence)}"
            snapshots.append(_snapshot_values(snapshot))
            job.publish(partial(running, epidemic.history, snapshots))
            advance = partial(_report, job, doing, len(snapshots) - 1, len(spec.prevalences))
            snapshots[-1] |= study(snapshot, spec.samples, spec.sample_size, sampling, advance, job)
    except UserError as error:
        if not snapshots:
            raise
        notices.append(error.notice)
    if "spline" not in snapshots[0]["models"]:
        text = "People have too few different numbers of partners for a spline, so none was fitted."
        notices.append(Notice("too_few_counts", text, "caution"))
    values = {
        "population": spec.population,
        "samples": spec.samples,
        "sample_size": spec.sample_size,
        "history": epidemic.history,
        "snapshots": snapshots,
        "notices": notice_values(notices),
    }
    return present(None, spec, values, job)


def _report(job: Job, text: str, snapshots_done: int, snapshots: int, share: float) -> None:
    job.progress(text, snapshots_done + share, snapshots)


def _snapshots(epidemic: Epidemic, done: list[Values], job: Job) -> Iterator[Snapshot]:
    """Each as it is taken. Meanwhile the epidemic is drawn, with those that are `done`."""

    def so_far() -> Result:
        return running(epidemic.history, done, _snapshot_values(epidemic.snapshot()))

    pacer = Pacer(job, REDRAW_EVERY, first_at_once=True)
    _report(job, "Spreading", len(done), len(epidemic.spec.prevalences), 0)
    for taken in epidemic.generations():
        job.check()
        yield from taken
        if taken:
            _report(job, "Spreading", len(done), len(epidemic.spec.prevalences), 0)
        pacer.publish(so_far)


def _snapshot_values(snapshot: Snapshot) -> Values:
    people, cases = snapshot.people.tolist(), snapshot.cases.tolist()
    return {
        "prevalence": snapshot.prevalence,
        "generation": snapshot.generation,
        "people": people,
        "cases": cases,
        "risk": [infected / everyone if everyone else None for infected, everyone in zip(cases, people, strict=True)],
    }
