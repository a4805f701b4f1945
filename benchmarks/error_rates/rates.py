"""Tables of cases and person-years, with a row for each group in each stratum. Rates rise eightfold over the strata."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.error_rates.scenario import Answer, Columns, Scenario, negative_binomial
from engine.data.dataset import Dataset
from engine.inference.covariance import Covariance
from engine.inference.effects import group_effects
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.modelling.regression import prepare_regression


def plain_poisson(dataset: Dataset, spec: Any) -> Answer:
    """What Poisson regression's own Wald test gives."""
    regression = prepare_regression(dataset, "y", spec, Job())
    fit = regression.poisson(Job())
    assert regression.group is not None
    estimate = group_effects(Inference(fit, Covariance(fit.covariance)), regression.group, Job()).effects[0].log_ratio
    return estimate.p if estimate else None, estimate


def table(rows: int, events: int, alpha: float = 0, ratio: float = 0.7) -> Scenario:
    stratum, arm = np.divmod(np.arange(rows), 2)
    age = stratum / max(stratum.max(), 1)
    years = 1000 * np.where(arm, 0.6 + 0.9 * age, 1.4 - 0.8 * age)
    means = years * 8**age

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        counts = negative_binomial(random, events * means / means.sum() * ratio**arm, alpha)
        return {"arm": np.array(["a", "b"])[arm], "band": stratum.astype(str), "years": years, "y": counts}

    keys = {"group": "arm", "predictors": ["band"] * (rows > 2), "exposure": "years", "row": "total"}
    name = f"Table of {rows} rows, {events:,} events, {f'alpha {alpha}' if alpha else 'Poisson'}"
    return Scenario(name, draw, keys, ratio=ratio)


_POISSON = [table(2, 40, ratio=0.3), *(table(rows, 300) for rows in (2, 4, 6, 10)), table(10, 40, ratio=0.3)]
SCENARIOS = [
    *(
        version
        for scenario in _POISSON
        for version in (scenario, replace(scenario, name=f"{scenario.name}; plain Poisson", answer=plain_poisson))
    ),
    table(30, 300),
    table(30, 1500, 0.05),
    table(30, 1500, 0.3, 0.5),
    table(30, 150, 0.3, 0.5),
    table(10, 500, 0.05),
]
