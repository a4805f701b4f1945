"""Times the whole study of Ren 2014, beside statsmodels fitting the same samples, and averages 20 populations."""

import time
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import peak_megabytes
from engine.analyses.epidemic.run import run
from engine.analyses.epidemic.spec import EpidemicSpec
from engine.fitting.forms import Spline
from engine.jobs import Job
from engine.presenting.values import Values

POPULATIONS = 20
COUNTS = (0, 7, 8, 10, 12, 15, 20, 25, 30)
PEER_SAMPLES = 5


def time_study(spec: EpidemicSpec) -> Values:
    """The longest silence is how long Cancel could take."""
    checks = [time.perf_counter()]

    class Watched(Job):
        def check(self) -> None:
            checks.append(time.perf_counter())

    values = dict(run(None, spec, Watched()).values)
    checks.append(time.perf_counter())
    megabytes = peak_megabytes()
    print(f"Countwise: {checks[-1] - checks[0]:.1f} s, peak {megabytes:.0f} MB (targets 15 s and 500 MB)")
    print(f"longest time between checks for Cancel: {1000 * np.diff(checks).max():.0f} ms")
    return values


def time_peer(spec: EpidemicSpec, snapshot: Values) -> None:
    """Models A, C and the spline on grouped counts, without the epidemic or model B."""
    import statsmodels.api as sm

    people, cases, random = np.array(snapshot["people"]), np.array(snapshot["cases"]), np.random.default_rng(1)
    x = np.arange(len(people), dtype=float)
    spline = Spline("x", "x", x, tuple(snapshot["knots"]), logged=True).encode(x).T
    start = time.perf_counter()
    for _ in range(PEER_SAMPLES):
        cells = random.multivariate_hypergeometric(np.append(cases, people - cases), spec.sample_size).reshape(2, -1).T
        seen = cells.any(axis=1)
        for columns in (x, np.log1p(x), spline):
            with warnings.catch_warnings(action="ignore"):
                sm.GLM(cells[seen], sm.add_constant(columns[seen]), sm.families.Binomial()).fit()
    seconds = (time.perf_counter() - start) / PEER_SAMPLES * spec.samples * len(spec.prevalences)
    print(f"statsmodels, the fits alone: {seconds:.0f} s (extrapolated from {PEER_SAMPLES} samples)")


def average_populations() -> None:
    runs = [run(None, EpidemicSpec(seed=seed, samples=100), Job()).values["snapshots"] for seed in range(POPULATIONS)]
    print(f"\nMean ± SD over {POPULATIONS} populations, with 100 samples of each snapshot")
    for snapshots in zip(*runs, strict=True):
        figures = {"generation": [each["generation"] for each in snapshots]}
        figures |= {f"risk % at {x}": [100 * each["risk"][x] for each in snapshots] for x in COUNTS}
        figures |= {f"error of {key}": [each["rmse"][key] for each in snapshots] for key in snapshots[0]["rmse"]}
        for key in ("raw", "log1p"):
            figures[f"slope of {key}"] = [each["models"][key]["coefficients"][1]["mean"] for each in snapshots]
        listing = (f"{name} {np.mean(each):.2f} ± {np.std(each, ddof=1):.2f}" for name, each in figures.items())
        print(f"{snapshots[0]['prevalence']:.0%}: {'; '.join(listing)}")


def main() -> None:
    spec = EpidemicSpec()
    with threadpool_limits(1):
        time_peer(spec, time_study(spec)["snapshots"][0])
        average_populations()


if __name__ == "__main__":
    main()
