"""Time for the whole result of a daily series, with its checks, beside nlme's REML."""

import shutil
import subprocess
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.error_rates.series import series
from benchmarks.measuring import cpu_seconds
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job

_GLS = """y <- scan("stdin", quiet = TRUE); t <- seq_along(y); waves <- outer(2 * pi * t / 365.25, 1:6)
d <- data.frame(z = log(y + 0.5), t, step = t > length(y) / 2, day = factor(t %% 7), cos(waves), sin(waves))
cat(system.time(nlme::gls(z ~ ., d, correlation = nlme::corAR1()))[["user.self"]])"""
# It holds a matrix as large as the square of the length.
_MOST_YEARS_FOR_R = 2.5


def main() -> None:
    print("| Years of days | Countwise | nlme::gls |\n| --- | --- | --- |")
    for years in (2.5, 10, 40):
        scenario = series(round(365.25 * years), 20, 0.15, 0.9, every="day")
        columns, spec = scenario.draw(np.random.default_rng(1), 0.8), parse_spec({"outcome": "y", **scenario.keys})
        ours, theirs = cpu_seconds(partial(run_analysis, dataset_from(columns), spec, Job()), 3), ""
        if years <= _MOST_YEARS_FOR_R and (rscript := shutil.which("Rscript")):
            counts = " ".join(map(str, columns["y"]))
            done = subprocess.run([rscript, "-e", _GLS], input=counts, capture_output=True, text=True, check=True)
            theirs = f"{float(done.stdout):.2f} s"
        print(f"| {years:g} | {ours:.2f} s | {theirs} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
