"""Runs an `own_data` simulation."""

from collections.abc import Sequence

import numpy as np

from engine.analyses.own_data.batch import BATCHED_METHODS, BatchedTests, batch_size
from engine.analyses.own_data.makers import Made, ModelDrawer, Shuffler
from engine.analyses.own_data.methods import UNADJUSTED, chosen_methods, p_value
from engine.analyses.own_data.pages import present_study
from engine.analyses.own_data.spec import BOTH_TRUTHS, OwnDataSpec, Truth
from engine.analyses.own_data.study import OwnStudy, study_of
from engine.analyses.simulation.rates import Rate
from engine.analyses.simulation.showing import Live
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.design import blocks
from engine.jobs import Job
from engine.modelling.menu import key_of
from engine.parallel import in_parallel
from engine.presenting.values import Values, row_values
from engine.report.tree import Result

MOST_QUICK_IN_PIECE, MOST_SLOW_IN_PIECE = 100, 5


def run(dataset: Dataset, spec: OwnDataSpec, job: Job, workers: int | None = None) -> Result:
    job.progress("Fitting your data", 0, 0)
    study = study_of(dataset, spec, job)
    methods = chosen_methods(spec, study.group)
    makers = {
        truth: ModelDrawer(study, spec, job) if truth == "fitted" else Shuffler(study) for truth in spec.chosen_truths
    }
    described = {truth: _described(maker, study) for truth, maker in makers.items()}
    rates = {(truth, method): Rate() for truth in makers for method in methods}

    def work(piece: tuple[Truth, slice]) -> tuple[Truth, Floats]:
        truth, replicates = piece
        keys = ((BOTH_TRUTHS.index(truth), replicate) for replicate in range(replicates.start, replicates.stop))
        generators = (np.random.default_rng(np.random.SeedSequence(spec.seed, spawn_key=key)) for key in keys)
        with np.errstate(all="ignore"):
            return truth, p_values(
                study, [makers[truth].make(random, job) for random in generators], methods, spec, job
            )

    def result() -> Result:
        entries = [
            {"truth": truth, "method": method, **rate.values(), "false_positives": rate.verdict(spec.level)}
            for (truth, method), rate in rates.items()
        ]
        values = {**row_values(study.regression.selection), "level": spec.level, "truths": described, "rates": entries}
        return present_study(study, spec, values)

    is_quick = set(methods) <= {*BATCHED_METHODS, *UNADJUSTED}
    size = max(1, min(batch_size(study), MOST_QUICK_IN_PIECE if is_quick else MOST_SLOW_IN_PIECE))
    pieces = ((truth, some) for some in blocks(spec.replicates, size) for truth in makers)
    live, done = Live(job, result), 0
    for truth, p in in_parallel(work, pieces, job, workers):
        for method, found in zip(methods, p, strict=True):
            rates[truth, method] += Rate.of(found, spec.level)
        done += p.shape[1]
        live.advance("Simulating", done, len(makers) * spec.replicates)
    return result()


def p_values(study: OwnStudy, made: Sequence[Made], methods: Sequence[str], spec: OwnDataSpec, job: Job) -> Floats:
    """Shape (methods, data sets). The general engine answers whatever the batch does not."""
    p = np.full((len(methods), len(made)), np.nan)
    if batch_size(study):
        batch = BatchedTests(study, np.array([rows[0] for rows in made]), np.array([rows[1] for rows in made]), job)
        for row, method in enumerate(methods):
            p[row] = batch.p(method) if method in BATCHED_METHODS else np.nan
    for column in np.flatnonzero(np.isnan(p).any(axis=0)).tolist():
        single = study.with_rows(*made[column], job)
        for row in np.flatnonzero(np.isnan(p[:, column])).tolist():
            p[row, column] = p_value(methods[row], single, spec, job)
    return p


def _described(maker: ModelDrawer | Shuffler, study: OwnStudy) -> Values:
    if isinstance(maker, Shuffler):
        return {"shuffled": maker.unit}

    return {
        "model": key_of(maker.fit.requested),
        "as_in": study.group.levels[maker.level],
        "correlation": maker.correlation,
    }
