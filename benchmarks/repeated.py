"""Times a mixed ZINB with standard errors beside glmmTMB, then the whole analysis as the rows grow. It needs R."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import peak_megabytes
from engine.analyses.repeated.layout import lay_out
from engine.analyses.repeated.run import run
from engine.data.dataset import Dataset
from engine.examples.xia_visits import SPEC, simulate_visits
from engine.inference.coefficients import coefficients
from engine.inference.covariance import model_covariance
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.modelling.fitted import family_of

TERMS = " + ".join(["arm * factor(month)", *SPEC.predictors])
PEER = f"""
suppressMessages(library(glmmTMB))
d <- read.csv(commandArgs(TRUE)[1])
used <- system.time(fit <- glmmTMB(episodes ~ {TERMS} + (1 | id), d, nbinom2, ziformula = ~ {TERMS}))
peak <- as.numeric(gsub("[^0-9]", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
cat(used[[1]] + used[[2]], peak, logLik(fit))
"""


def visits(people: int, each: int) -> Dataset:
    return simulate_visits(people, each, np.random.default_rng(0), dropout=0)


def race(people: int, each: int) -> None:
    """Our time runs from the table to the errors, and includes the seven simpler models fitted on the way."""
    dataset, start = visits(people, each), time.process_time()
    fit = lay_out(dataset, SPEC, Job()).regression.fitter.fit(family_of("mixed_zinb", SPEC), Job())
    coefficients(Inference(fit, model_covariance(fit, "likelihood")))
    seconds, peak = time.process_time() - start, peak_megabytes()
    with tempfile.TemporaryDirectory() as folder:
        path, names = Path(folder) / "visits.csv", ",".join(column.name for column in dataset.columns)
        table = np.column_stack([column.values for column in dataset.columns])
        np.savetxt(path, table, "%g", ",", header=names, comments="")
        answer = subprocess.run(["Rscript", "-e", PEER, str(path)], capture_output=True, text=True, check=True)
    peer, peer_peak, loglik = map(float, answer.stdout.split())
    print(
        f"{people:,} people by {each}: Countwise {seconds:.2f} s, {peak:.0f} MB; glmmTMB {peer:.1f} s, "
        f"{peer_peak:.0f} MB; {peer / seconds:.0f} times as fast. Log-likelihood {fit.loglik:.2f}; Laplace {loglik:.2f}"
    )


def whole_analysis(people: int, each: int) -> None:
    import engine.inference.gee  # noqa: F401  (importing statsmodels takes the same time at any size)

    dataset, start = visits(people, each), time.process_time()
    run(dataset, SPEC, Job())
    seconds = time.process_time() - start
    print(
        f"Five models, {len(dataset):>7,} rows: {seconds:5.1f} s, {seconds / len(dataset) * 1e6:3.0f} µs a row, "
        f"peak {peak_megabytes():.0f} MB"
    )


def main() -> None:
    """Each measurement has a process of its own, so that the peak memory is its own."""
    threadpool_limits(1)
    if len(sys.argv) > 1:
        {"race": race, "whole": whole_analysis}[sys.argv[1]](int(sys.argv[2]), int(sys.argv[3]))
        return
    for task in ("race 639 3", "race 10000 4", "whole 2500 4", "whole 10000 4", "whole 40000 4"):
        subprocess.run([sys.executable, "-m", "benchmarks.repeated", *task.split()], check=True)


if __name__ == "__main__":
    main()
