"""Mixed models with several random terms beside glmmTMB: speed, growth, and 200 hard simulated data sets. It needs R.

`python -m benchmarks.nested_and_crossed [speed | hard]`
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg
from threadpoolctl import threadpool_limits

from benchmarks.error_rates.scenario import Columns, negative_binomial
from benchmarks.measuring import cpu_seconds, peak_megabytes
from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.construct import dataset_from
from engine.families.base import COUNT, DISPERSION, SUBJECT, ZERO
from engine.families.two_part import Inflated
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.mixed_likelihood import likelihood_of
from engine.inference.coefficients import coefficients
from engine.inference.covariance import model_covariance
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression

HARD_SETS = 200
# For each fit that a folder lists: its seconds, log-likelihood, whether it has a regular peak, and estimates.
PEER = """
suppressMessages(library(glmmTMB))
setwd(commandArgs(TRUE)[1])
fits <- read.csv("fits.csv")
for (i in seq_len(nrow(fits))) {
  d <- read.csv(paste0(i, ".csv"))
  used <- system.time(gcFirst = FALSE, fit <- try(silent = TRUE, suppressWarnings(
    glmmTMB(as.formula(fits$formula[i]), d, get(fits$family[i]), as.formula(fits$zero[i])))))
  failed <- inherits(fit, "try-error")
  found <- if (failed) c(NaN, 0) else
    c(-fit$fit$objective, fit$sdr$pdHess, unlist(fixef(fit)), unlist(VarCorr(fit)$cond))
  cat(sprintf("%.15g", c(used[[1]] + used[[2]], found)), "\\n")
}
"""
FAMILIES = {
    "mixed_poisson": ("poisson", "~ 0"),
    "mixed_nb": ("nbinom2", "~ 0"),
    "mixed_nb1": ("nbinom1", "~ 0"),
    "mixed_zip": ("poisson", "~ 1"),
    "mixed_zinb": ("nbinom2", "~ 1"),
    "mixed_hurdle_poisson": ("truncated_poisson", "~ 1"),
    "mixed_hurdle_nb": ("truncated_nbinom2", "~ 1"),
    "mixed_binomial": ("binomial", "~ 0"),
    "mixed_beta_binomial": ("betabinomial", "~ 0"),
}
MOST = 12
Study = tuple[Columns, RepeatedSpec, str]


def fitted(columns: Columns, spec: RepeatedSpec, key: str) -> Fit:
    """From the table to the errors, with the simpler models that are fitted on the way."""
    fit = prepare_regression(dataset_from(columns), "y", spec, Job()).fitter.fit(family_of(key, spec), Job())
    coefficients(Inference(fit, model_covariance(fit, "likelihood")))
    return fit


def by_peer(studies: list[Study]) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        fits = []
        for number, (columns, spec, key) in enumerate(studies, 1):
            pd.DataFrame(columns).to_csv(Path(folder) / f"{number}.csv", index=False)
            random = [f"({' + '.join(['1', *spec.slopes])} | a)", *(f"(1 | {name})" for name in spec.clusters)]
            outcome = f"cbind(y, {MOST} - y)" if spec.out_of else "y"
            fits.append((f"{outcome} ~ {' + '.join([*spec.predictors, *random])}", *FAMILIES[key]))
        pd.DataFrame(fits, columns=["formula", "family", "zero"]).to_csv(Path(folder) / "fits.csv", index=False)
        answer = subprocess.run(["Rscript", "-e", PEER, folder], capture_output=True, text=True, check=True)
    return [np.array(line.replace("NA", "NaN").split(), float) for line in answer.stdout.splitlines()]


def crossed(rows: int, first: int, second: int) -> Study:
    random = np.random.default_rng(0)
    a, b, x = random.integers(0, first, rows), random.integers(0, second, rows), random.normal(size=rows)
    mean = np.exp(0.5 + 0.3 * x + random.normal(0, 0.6, first)[a] + random.normal(0, 0.4, second)[b])
    columns = {"a": a, "b": b, "x": x, "y": negative_binomial(random, mean, 0.5)}
    return columns, RepeatedSpec(predictors=("x",), subject="a", clusters=("b",)), "mixed_nb"


def speed(rows: int, first: int, second: int) -> None:
    study = crossed(rows, first, second)
    loglik, seconds = fitted(*study).loglik, cpu_seconds(lambda: fitted(*study), 3)
    line = f"{rows:,} rows, {first:,} by {second} levels: {seconds:.2f} s, peak {peak_megabytes():.0f} MB"
    if rows <= 20_000:
        peer, its_loglik, *_ = by_peer([study])[0]
        line += f"; glmmTMB {peer:.1f} s, {peer / seconds:.0f} times as long, log-likelihood {its_loglik - loglik:+.4f}"
    print(line, flush=True)


def hard_study(number: int) -> Study:
    """Few levels, variances of 0, sparse counts, and a model that need not be the true one."""
    random, key = np.random.default_rng([20, number]), list(FAMILIES)[number % len(FAMILIES)]
    design = ["nested", "crossed", "slopes", "all"][number // len(FAMILIES) % 4]
    rows, first, second = (int(random.choice(sizes)) for sizes in ([40, 100, 250], [6, 12, 30], [2, 3, 5]))
    a, x = random.permutation(rows) % first, random.normal(size=rows)
    ties = {"b": a % second, "c": random.permutation(rows) % (second + 1)}
    clusters = {"nested": ("b",), "crossed": ("c",), "slopes": (), "all": ("b", "c")}[design]
    slopes = ("x",) if design in ("slopes", "all") else ()
    level = random.choice([-1.5, 0, 1.5]) + 0.3 * x + 0.4 * (a % 2)
    for levels, by in [(a, 1), *((ties[name], 1) for name in clusters), *((a, x / 2) for _ in slopes)]:
        level += by * random.normal(0, random.choice([0, 0.3, 1]), first)[levels]
    level += random.normal(0, random.choice([0, 0.8]), rows)
    out_of = MOST if "binomial" in key else None
    y = random.binomial(MOST, 1 / (1 + np.exp(-level))) if out_of else random.poisson(np.exp(level))
    columns = {"a": a, **ties, "x": x, "g": a % 2, "y": y * (random.random(rows) >= random.choice([0, 0, 0.3]))}
    keys = {"subject": "a", "clusters": clusters, "slopes": slopes, "zero_predictors": (), "out_of": out_of}
    return columns, RepeatedSpec.model_validate({"predictors": ("x", "g"), **keys}), key


def at_peers_estimates(fit: Fit, key: str, estimates: np.ndarray) -> float:
    """Our log-likelihood there. glmmTMB's own is mostly rounding error once a dispersion has run to its limit."""
    likelihood, random = likelihood_of(fit.requested, fit.sample), fit.sample.random
    assert random is not None
    point, places, rest = np.zeros(likelihood.size), likelihood.places, iter(estimates)
    point[places[COUNT]] = np.linalg.solve(fit.sample.count_design.to_coefficients, list(islice(rest, 3)))
    for part, sign in ((ZERO, 1), (DISPERSION, 1 if key == "mixed_nb1" else -1)):
        if part in places:
            point[places[part]] = sign * next(rest)
    own = 1 + len(random.slopes)
    covariance = linalg.block_diag(np.reshape(list(islice(rest, own**2)), (own, own)), *rest)
    standard = np.eye(len(covariance))
    for kind, slope in enumerate(random.slopes, 1):
        standard[0, kind], standard[kind, kind] = slope.centre, slope.scale
    root = np.linalg.cholesky(standard @ covariance @ standard.T + 1e-12 * np.eye(len(standard)))
    point[places[SUBJECT]] = root[random.entries]
    return float(likelihood.evaluate(point[np.newaxis], Job())[0][0])


def hard(numbers: Sequence[int] = range(HARD_SETS)) -> None:
    studies, tally = [hard_study(number) for number in numbers], Counter[str]()
    for number, study, found in zip(numbers, studies, by_peer(studies), strict=True):
        peer, regular = found[1:3]
        tally["glmmTMB failed or had no regular peak"] += int(not regular)
        try:
            fit = fitted(*study)
        except BREAKDOWNS as error:
            tally["errors"] += 1
            print(f"{number} {study[2]}: {error}")
            continue
        tally["at a boundary"] += fit.at_boundary
        tally["more than 0.01 above glmmTMB"] += int(fit.loglik > peer + 0.01)
        if fit.loglik < peer - 0.01:
            there = at_peers_estimates(fit, study[2], found[3:])
            # An inflated model's approximation rises without bound where a posterior goes flat.
            is_spike = not regular and isinstance(fit.requested, Inflated)
            verdict = "rounding error" if there < fit.loglik + 0.01 else "a spike" if is_spike else "a better fit"
            tally[f"glmmTMB higher by {verdict}"] += 1
            print(f"{number} {study[2]}: {fit.loglik:.3f}; glmmTMB {peer:.3f}, and ours there {there:.3f}: {verdict}")
    print(f"Of {len(studies)}: {tally['errors']} errors;", dict(tally))


def main() -> None:
    """Each speed has a process of its own, so that the peak memory is its own."""
    threadpool_limits(1)
    tasks = sys.argv[1:] or ["speed", "hard"]
    if tasks[0].isdigit():
        speed(*map(int, tasks))
    for size in ("20000 1000 40", "200000 1000 40", "200000 10000 40", "200000 10000 400") * ("speed" in tasks):
        subprocess.run([sys.executable, "-m", "benchmarks.nested_and_crossed", *size.split()], check=True)
    if "hard" in tasks:
        hard()


if __name__ == "__main__":
    main()
