"""Times Poisson + NB + ZIP + ZINB with standard errors beside statsmodels, then all eight models on large data."""

import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds, peak_megabytes, timed
from engine.analyses.counts.run import run
from engine.analyses.counts.spec import CountsSpec
from engine.data.dataset import Dataset
from engine.examples import xia
from engine.inference.coefficients import coefficients
from engine.inference.covariance import model_covariance
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression
from engine.process import prepare_process


def ours(dataset: Dataset, spec: CountsSpec) -> None:
    """From the table to the standard errors, with nothing cached."""
    regression = prepare_regression(dataset, spec.outcome, spec, Job())
    for key in ("poisson", "nb", "zip", "zinb"):
        fit = regression.fitter.fit(family_of(key, spec), Job())
        coefficients(Inference(fit, model_covariance(fit, "likelihood")))


def theirs(outcome: np.ndarray, design: np.ndarray) -> None:
    """With its default settings, whether or not it converges."""
    import statsmodels.api as sm

    models = [sm.Poisson(outcome, design), sm.NegativeBinomial(outcome, design)]
    models += [
        sm.ZeroInflatedPoisson(outcome, design, design),
        sm.ZeroInflatedNegativeBinomialP(outcome, design, design),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for model in models:
            model.fit(disp=0).bse.sum()


def race(name: str, datasets: list[Dataset], spec: CountsSpec, repeats: int) -> None:
    mine = peer = 0.0
    for dataset in datasets:
        sample = prepare_regression(dataset, spec.outcome, spec, Job()).sample
        design = np.ascontiguousarray(sample.count_design.columns(slice(None)).T)
        mine += cpu_seconds(partial(ours, dataset, spec), 5) / len(datasets)
        peer += cpu_seconds(partial(theirs, sample.outcome, design), repeats) / len(datasets)
    print(
        f"{name:42} Countwise {mine:7.3f} s   statsmodels {peer:7.3f} s   {peer / mine:6.1f} times as fast", flush=True
    )


def all_different(trial: Dataset) -> Dataset:
    """With exact ages in place of whole years, so that no two rows are alike."""
    exact = replace(trial["age"], values=trial["age"].values + np.random.default_rng(0).random(len(trial)))
    return replace(trial, columns=tuple(exact if column.name == "age" else column for column in trial.columns))


def whole_analysis(rows: int, ages: str) -> None:
    """Run in a process of its own, so that the peak memory is this analysis's."""
    dataset = xia.simulate_trial("zinb", rows, np.random.default_rng(0))
    dataset = all_different(dataset) if ages == "exact" else dataset
    seconds, _ = timed(lambda: run(dataset, xia.SPEC, Job()))
    print(f"All eight models, {rows:>9,} rows, {ages} ages: {seconds:5.1f} s, peak {peak_megabytes():.0f} MB")


def main() -> None:
    prepare_process()
    threadpool_limits(1)
    if len(sys.argv) > 1:
        whole_analysis(int(sys.argv[1]), sys.argv[2])
        return
    for ages, rows in product(("whole", "exact"), (100_000, 300_000, 1_000_000)):
        subprocess.run([sys.executable, "-m", "benchmarks.fitting", str(rows), ages], check=True)
    from engine.examples import rand

    random = np.random.default_rng(0)
    race("Xia's trial, ZINB truth, 479 rows", [xia.simulate_trial("zinb", 479, random) for _ in range(20)], xia.SPEC, 3)
    race("Xia's trial, NB truth, 479 rows", [xia.simulate_trial("nb", 479, random) for _ in range(20)], xia.SPEC, 3)
    race("RAND, 20,190 rows", [rand.doctor_visits()], rand.SPEC, 3)
    large = xia.simulate_trial("zinb", 200_000, random)
    race("Xia's trial, ZINB truth, 200,000 rows", [large], xia.SPEC, 1)
    race("The same with exact ages", [all_different(large)], xia.SPEC, 1)


if __name__ == "__main__":
    main()
