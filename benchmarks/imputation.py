"""Processor seconds to a pooled answer, beside R's mice: `python -m benchmarks.imputation`."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.error_rates.missing import by_mice
from benchmarks.error_rates.scenario import Columns, group_answer, negative_binomial
from benchmarks.measuring import cpu_seconds
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from

ROWS, IMPUTATIONS = 500, 40


def table(random: np.random.Generator) -> Columns:
    """Eight variables. All but the group lack a tenth of their values."""
    arm, shared = random.integers(0, 2, ROWS), random.normal(size=ROWS)
    columns: Columns = {f"x{number}": 0.5 * shared + random.normal(size=ROWS) for number in range(4)}
    columns |= {"smokes": 1.0 * (shared > random.normal(size=ROWS)), "earlier": random.poisson(np.exp(1 + shared / 2))}
    columns["y"] = negative_binomial(random, np.exp(1 + 0.4 * shared - 0.3 * arm), 0.5)
    return {"arm": arm} | {name: np.where(random.random(ROWS) < 0.1, np.nan, own) for name, own in columns.items()}


def main() -> None:
    tables = [table(np.random.default_rng(seed)) for seed in range(3)]
    predictors = [name for name in tables[0] if name not in ("y", "arm")]
    keys = {"outcome": "y", "group": "arm", "predictors": predictors, "missing": "impute", "imputations": IMPUTATIONS}
    ours = np.median([cpu_seconds(partial(group_answer, dataset_from(own), parse_spec(keys))) for own in tables])
    theirs = by_mice(tables[:2], f"y ~ arm + {' + '.join(predictors)}", IMPUTATIONS)[:, -1].min()
    print(f"Countwise {ours:.2f} s, mice {theirs:.2f} s: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
