"""Prints the table of docs/error-rates.md: `python -m benchmarks.error_rates [REPLICATES] [PART OF A NAME]`."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.error_rates import (
    coefficients,
    families,
    missing,
    ordinary,
    rates,
    risk_curves,
    series,
    surveys,
    tied,
    visits,
)

SCENARIOS = [
    *ordinary.SCENARIOS,
    *visits.SCENARIOS,
    *missing.SCENARIOS,
    *tied.SCENARIOS,
    *risk_curves.SCENARIOS,
    *rates.SCENARIOS,
    *series.SCENARIOS,
    *surveys.SCENARIOS,
    *coefficients.SCENARIOS,
    *coefficients.CLASSICAL,
    *families.SCENARIOS,
    *families.FOR_CONTRAST,
    *ordinary.BEYOND_ANY_METHOD,
]


def main() -> None:
    replicates, wanted = int(sys.argv[1]) if sys.argv[1:] else 2000, " ".join(sys.argv[2:])
    print("| Study | False positives, % | Ratio | Coverage, % | Power, % |\n| --- | --- | --- | --- | --- |")
    for scenario in (scenario for scenario in SCENARIOS if wanted in scenario.name):
        false, _ = scenario.shares(1, replicates)
        power, coverage = scenario.shares(scenario.ratio, replicates)
        covered = "" if np.isnan(coverage) else f"{100 * coverage:.1f}"
        print(f"| {scenario.name} | {100 * false:.1f} | {scenario.ratio} | {covered} | {100 * power:.1f} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
