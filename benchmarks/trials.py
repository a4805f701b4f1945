"""How long a whole study and a two-group comparison take: `python -m benchmarks.trials`. Times are CPU seconds.

The peers do less: statsmodels fits four of the eight models, and SciPy runs one of the twelve methods.
"""

import time
import tracemalloc
import warnings
from functools import partial

import numpy as np
from scipy import stats
from statsmodels.discrete import count_model, discrete_model
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds
from engine.analyses.registry import run_analysis
from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.examples.xia_study import COVARIATES, RANDOMISED, simulate_study, study_spec
from engine.inference.permutation import SHUFFLES
from engine.jobs import Job


def study_in_statsmodels(dataset: Dataset) -> None:
    for cell in study_spec(dataset).outcomes:
        names = ["arm", *COVARIATES, cell.baseline or ""]
        seen = ~dataset[cell.outcome].missing
        y = dataset[cell.outcome].values[seen]
        design = np.column_stack([np.ones(len(y)), *(dataset[name].values[seen] for name in names)])
        for plain in (discrete_model.Poisson, discrete_model.NegativeBinomial):
            plain(y, design).fit(disp=False)
        for inflated in (count_model.ZeroInflatedPoisson, count_model.ZeroInflatedNegativeBinomialP):
            inflated(y, design, exog_infl=design).fit(disp=False)


def time_study() -> None:
    """Each run has data of its own, so that no cache can answer. The first pays for the imports and is not counted."""
    studies = [simulate_study(RANDOMISED, np.random.default_rng(seed)) for seed in range(6)]
    shown: list[float] = []
    job = Job(on_partial=lambda _: shown.append(time.process_time()))
    times = []
    for dataset in studies:
        shown.clear()
        began = time.process_time()
        times.append(cpu_seconds(partial(run_analysis, dataset, study_spec(dataset), job)))
    print(f"Study, 4 measures x 3 visits x 8 models, n = {RANDOMISED}: {np.median(times[1:]):.2f} s (median of 5)")
    print(f"  slowest {max(times[1:]):.2f} s; first cell after {shown[0] - began:.2f} s; shown {len(shown)} times")
    with warnings.catch_warnings(action="ignore"):
        print(f"  statsmodels, 4 models: {cpu_seconds(partial(study_in_statsmodels, studies[-1])):.2f} s")


def shuffle_in_scipy(y: np.ndarray, arm: np.ndarray) -> None:
    def gap(first: np.ndarray, second: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(first.mean(axis) - second.mean(axis))

    stats.permutation_test((y[arm == 0], y[arm == 1]), gap, n_resamples=SHUFFLES, batch=500, alternative="greater")


def time_two_groups(n: int, fractions: bool) -> None:
    random = np.random.default_rng(n)
    arm, y = np.arange(n) % 2, random.negative_binomial(0.37, 0.07, n) * (random.uniform(0.5, 1, n) if fractions else 1)
    work = partial(run_analysis, dataset_from({"y": y, "arm": arm}), TwoGroupsSpec(outcome="y", group="arm"), Job())
    taken = cpu_seconds(work)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    peer = (
        f"; SciPy's permutation test alone {cpu_seconds(partial(shuffle_in_scipy, y, arm)):.2f} s" if n <= 5_000 else ""
    )
    print(f"Two groups, 12 methods, n = {n:,}{', fractions' if fractions else ''}: {taken:.2f} s, {peak:.0f} MB{peer}")


def main() -> None:
    with threadpool_limits(1):
        time_study()
        for n in (341, 5_000, 1_000_000):
            for fractions in (False, True):
                time_two_groups(n, fractions)


if __name__ == "__main__":
    main()
