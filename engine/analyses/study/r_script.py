"""R code that repeats a study with several outcomes."""

from engine.analyses.counts import r_script
from engine.analyses.counts.analysis import analyse
from engine.analyses.study.cells import Study
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.presenting.r.syntax import string


def write(dataset: Dataset, study: Study, job: Job) -> str:
    parts = []
    for cell, _ in study.fitted:
        analysis = analyse(dataset, study.spec.alone(cell.outcome), job.quiet())
        parts += [f"begin({string(cell.title)})", r_script.write(analysis, job)]
    return "\n\n".join(parts)
