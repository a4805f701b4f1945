"""How often the tests and intervals of a risk curve are wrong on simulated surveys, and how long an analysis takes."""

import time
from collections import Counter
from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from engine.analyses.exposure_response.analysis import stages
from engine.analyses.exposure_response.run import run
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.arrays import Floats
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.jobs import Job

REPLICATES = 500
TARGET = 15
TRUTHS: dict[str, Callable[[Floats], Floats]] = {
    "no link": lambda x: -2 + 0 * x,
    "straight in x": lambda x: -2.5 + 0.06 * x,
    "straight in ln(x + 1)": lambda x: -3 + 0.6 * np.log1p(x),
    "levelling off": lambda x: -3 + 1.6 * x / (x + 2),
}


def survey(truth: str, n: int, covariates: int, random: np.random.Generator) -> Dataset:
    x, others = random.negative_binomial(1, 1 / 8, n).astype(float), random.normal(size=(covariates, n))
    y = random.random(n) < expit(TRUTHS[truth](x) + 0.2 * others.sum(axis=0))
    return dataset_from({"y": y, "x": x} | {f"z{number}": column for number, column in enumerate(others)})


def error_rates(truth: str, n: int) -> None:
    spec = ExposureResponseSpec(outcome="y", count="x", target=TARGET, versus=0)
    true_log_ratio, random = np.diff(TRUTHS[truth](np.array([0.0, TARGET])))[0], np.random.default_rng(n)
    seen: Counter[str] = Counter()
    for _ in range(REPLICATES):
        analysis = next(stages(survey(truth, n, 0, random), spec, Job()))
        tests = {"link found": analysis.tests.association}
        tests |= {f"bend found in {key}": test for key, test in analysis.tests.linearity.items()}
        seen.update({name: int(test is not None and test.p < 0.05) for name, test in tests.items()})
        seen[f"{analysis.recommended.key} recommended"] += 1
        for name, model in (("recommended", analysis.recommended), ("answer", analysis.answering)):
            estimate = analysis.chosen[model.shown].contrast(TARGET, 0).log_odds_ratio
            low, high = estimate.interval if estimate else (np.nan, np.nan)
            seen[f"covered by {name}"] += int(low <= true_log_ratio <= high)
    print(f"{truth}, n = {n}: " + "; ".join(f"{name} {seen[name] / REPLICATES:.1%}" for name in sorted(seen)))


def with_sites(sites: int, level: float, slope: float) -> None:
    """900 people, spread evenly over sites whose log-odds have an SD of 0.5."""
    spec = ExposureResponseSpec(outcome="y", count="x", predictors=("site",), target=8, versus=0, models=("spline",))
    random, site = np.random.default_rng(sites), np.arange(900) % sites
    seen: Counter[str] = Counter()
    for _ in range(REPLICATES):
        x, own = random.negative_binomial(1, 0.25, 900), level + random.normal(0, 0.5, sites)[site]
        columns = {"y": random.random(900) < expit(own + slope * x), "x": x, "site": np.char.add("s", site.astype(str))}
        analysis = next(stages(dataset_from(columns), spec, Job()))
        risks, test = analysis.chosen[analysis.answering.shown], analysis.tests.association
        seen["link found"] += int(test is not None and test.p < 0.05)
        for count in (0, 8):
            truth, place = expit(own + slope * count).mean(), risks.index(count)
            seen[f"risk at {count} covered"] += int(risks.low[place] <= truth <= risks.high[place])
        estimate = risks.contrast(8, 0).log_odds_ratio
        seen["odds ratio covered"] += int(bool(estimate and estimate.interval[0] <= 8 * slope <= estimate.interval[1]))
    shares = "; ".join(f"{name} {seen[name] / REPLICATES:.1%}" for name in sorted(seen))
    print(f"{sites} sites, log-odds {level} + {slope} x: {shares}")


def timings(n: int) -> None:
    import statsmodels.api as sm

    dataset = survey("straight in ln(x + 1)", n, 5, np.random.default_rng(1))
    names = tuple(column.name for column in dataset.columns[2:])
    spec, times = ExposureResponseSpec(outcome="y", count="x", predictors=names), [time.process_time()]
    for each in (spec, spec.changed({"cuts": (0, 2, 7, 12)})):
        run(dataset, each, Job())
        times.append(time.process_time())
    columns = sm.add_constant(np.column_stack([column.values for column in dataset.columns[1:]]))
    sm.GLM(dataset["y"].values, columns, sm.families.Binomial()).fit()
    whole, moved, peer = np.diff([*times, time.process_time()])
    print(f"n = {n:,}: whole analysis {whole:.2f} s; a cut moved {moved:.2f} s; statsmodels, one fit {peer:.2f} s")


def main() -> None:
    with threadpool_limits(1):
        for n in (1_000, 20_000, 200_000):
            timings(n)
        for truth in TRUTHS:
            for n in (300, 2_000):
                error_rates(truth, n)
        for sites, level, slope in product((60, 200), (-3, -1), (0, 0.15)):
            with_sites(sites, level, slope)


if __name__ == "__main__":
    main()
