"""Studies with a third missing at random, by imputation, complete cases and R's mice, which gets the same tables.

`python -m benchmarks.error_rates.missing [REPLICATES] [REPLICATES FOR MICE] [PART OF A NAME]` prints their table.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.error_rates.ordinary import Draw
from benchmarks.error_rates.scenario import SEED, Columns, Scenario, negative_binomial
from engine.analyses.counts.analysis import stages
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job

PEOPLE = 400
# mice at its defaults, with sandwich errors and its own pooling. It prints the log ratio, its limits and the seconds.
MICE = """
suppressMessages(library(mice)); set.seed(1); given <- commandArgs(TRUE)
for (d in split(tables <- read.csv(given[1]), tables$study)) {
  start <- proc.time(); d$study <- NULL
  filled <- complete(mice(d, m = as.integer(given[3]), printFlag = FALSE), "all")
  fits <- lapply(filled, function(table) glm(as.formula(given[2]), quasipoisson, table))
  variances <- sapply(fits, function(fit) sandwich::vcovHC(fit, "HC3")[2, 2])
  pooled <- pool.scalar(sapply(fits, coef)[2, ], variances, nrow(d), length(coef(fits[[1]])))
  cat(pooled$qbar + c(0, -1, 1) * qt(0.975, pooled$df) * sqrt(pooled$t), sum((proc.time() - start)[1:2]), "\\n")
}
"""


def by_mice(tables: Sequence[Columns], formula: str, imputations: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "tables.csv"), Path(folder, "impute.R")
        pd.concat([pd.DataFrame(table).assign(study=n) for n, table in enumerate(tables)]).to_csv(data, index=False)
        script.write_text(MICE)
        command = ["Rscript", str(script), str(data), formula, str(imputations)]
        return np.loadtxt(
            subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines(), ndmin=2
        )


def with_gaps(in_confounder: bool, in_outcome: bool) -> Draw:
    """The treated are more severe. High counts hide their severity, and high earlier counts their outcome.

    With both, half of the people are open to each, so that what decides a gap is always seen.
    """

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        severity, frailty = random.normal(size=PEOPLE), random.gamma(2, 0.5, PEOPLE)
        arm = (random.random(PEOPLE) < expit(0.8 * severity)).astype(int)
        usual = 4 * frailty * np.exp(0.4 * severity)
        earlier, y = random.poisson(usual), negative_binomial(random, usual * ratio**arm, 0.1)
        both = in_confounder and in_outcome
        first = random.random(PEOPLE) < 0.5 if both else np.full(PEOPLE, in_confounder)
        told = np.log1p(np.where(first, y, earlier))
        gap = random.random(PEOPLE) < expit(-0.85 + 1.2 * arm * (told - 1.2))
        return {
            "y": np.where(gap & ~first, np.nan, y),
            "arm": arm,
            "severity": np.where(gap & first, np.nan, severity),
            "earlier": earlier,
        }

    return draw


_KEYS = {"group": "arm", "predictors": ["severity"], "missing": "impute", "auxiliary": ["earlier"]}
SCENARIOS = [
    Scenario("A third missing in a confounder", with_gaps(True, False), _KEYS),
    Scenario("A third missing in the outcome", with_gaps(False, True), _KEYS),
    Scenario("A third missing in one or the other", with_gaps(True, True), _KEYS),
]


def _cells(found: Iterable[Sequence[float]], ratio: float) -> str:
    value, low, high = np.array([line[:3] for line in found]).T - np.log(ratio)
    return f"{100 * np.expm1(value.mean()):+.1f} | {100 * np.mean((low <= 0) & (high >= 0)):.1f}"


def main() -> None:
    replicates, for_mice = (int(sys.argv[at]) if sys.argv[at:] else 1000 for at in (1, 2))
    print("| Study | Bias, % | Coverage, % | Complete cases: bias | Coverage | mice: bias | Coverage |")
    print("| --- " * 7 + "|")
    for scenario in (scenario for scenario in SCENARIOS if " ".join(sys.argv[3:]) in scenario.name):
        random, spec = np.random.default_rng(SEED), parse_spec({"outcome": "y", **scenario.keys})
        tables, ours = [scenario.draw(random, scenario.ratio) for _ in range(replicates)], []
        for seed, table in enumerate(tables):
            headline = next(stages(dataset_from(table), spec.changed({"seed": seed}), Job())).headline  # type: ignore[arg-type]
            found = (own.comparison and own.comparison.effects[0].log_ratio for own in (headline, headline.as_observed))
            ours.append([(estimate.value, *estimate.interval) for estimate in found if estimate])
        cells = [_cells(own, scenario.ratio) for own in zip(*ours, strict=True)]
        if for_mice:
            cells.append(_cells(by_mice(tables[:for_mice], "y ~ arm + severity", 5).tolist(), scenario.ratio))
        print(f"| {scenario.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
