"""The answer for counts out of a maximum, and the distribution-free ZIP's coefficients."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from benchmarks.error_rates.ordinary import ARMS, Draw
from benchmarks.error_rates.scenario import Answer, Columns, Scenario, negative_binomial
from engine.data.dataset import Dataset
from engine.families.base import COUNT, ZERO, Part
from engine.inference.coefficients import coefficients
from engine.inference.robust import robust_covariance
from engine.jobs import Job
from engine.modelling.fitted import model_inference
from engine.modelling.regression import prepare_regression

FREE = "distribution_free_zip"


def shares(size: int, share: float, most: tuple[int, int]) -> Draw:
    """Beta-binomial, with a correlation of a third, and a fifth always zero."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        arm, tops = np.repeat([0, 1], size), random.integers(*most, 2 * size, endpoint=True)
        mean = share * ratio**arm
        y = random.binomial(tops, random.beta(2 * mean, 2 * (1 - mean))) * (random.random(2 * size) > 0.2)
        return {"y": y, "arm": arm, "most": tops}

    return draw


def two_parts(size: int, visits: int = 1, part: Part = COUNT, keeps_zeros: bool = True) -> Draw:
    """The ratio is in one `part`. A person's visits share their being an always-zero, and their rate.

    Counts above zero are far more spread than Poisson's. If it `keeps_zeros`, the model's two assumptions still hold.
    """

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        person = np.repeat(np.arange(2 * size), visits)
        arm, age = person % 2, random.normal(size=2 * size)[person]
        mu = 4 * np.exp(0.3 * age) * (ratio**arm if part is COUNT else 1)
        omega = special.expit(-0.7 + (np.log(ratio) * arm if part is ZERO else 0 * arm))
        rate, positive = random.gamma(2, 0.5, 2 * size)[person], -np.expm1(-mu)
        if keeps_zeros:
            y = (random.random(len(mu)) < positive) * (1 + negative_binomial(random, rate * (mu / positive - 1), 0.3))
        else:
            y = negative_binomial(random, rate * mu, 0.3)
        return {"y": y * (random.random(2 * size)[person] > omega), "arm": arm, "age": age, "person": person}

    return draw


def coefficient(key: str, part: Part, leaves_out: bool) -> Callable[[Dataset, Any], Answer]:
    def answer(dataset: Dataset, spec: Any) -> Answer:
        inference = model_inference(key, spec, prepare_regression(dataset, "y", spec, Job()), Job())
        if leaves_out:
            inference = replace(inference, covariance=robust_covariance(inference.fit, Job()))
        estimate = [found for found in coefficients(inference) if found.part is part][1].estimate
        return estimate.p if estimate else None, estimate

    return answer


def _free(name: str, draw: Draw, part: Part = COUNT, key: str = FREE, leaves_out: bool = True, **keys: str) -> Scenario:
    spec = {"group": "arm", "predictors": ["age"], "zero_predictors": ["arm"], **keys}
    return Scenario(f"Distribution-free ZIP: {name}", draw, spec, coefficient(key, part, leaves_out))


_OUT_OF = {**ARMS, "reference": {"arm": "0"}, "out_of": "most"}
SCENARIOS = [
    Scenario("Out of a maximum: 50 + 50, days of 30", shares(50, 0.7, (30, 30)), _OUT_OF),
    Scenario("Out of a maximum: 15 + 15, litters of 2 to 14", shares(15, 0.4, (2, 14)), _OUT_OF),
    _free("count part, 50 + 50", two_parts(50)),
    _free("count part, 200 + 200", two_parts(200)),
    _free("zero part, 200 + 200", two_parts(200, part=ZERO), ZERO),
    _free("count part, 50 + 50 at 3 visits", two_parts(50, 3), subject="person"),
]
FOR_CONTRAST = [
    _free("count part, 50 + 50, plain sandwich", two_parts(50), leaves_out=False),
    _free("count part, 200 + 200, plain sandwich", two_parts(200), leaves_out=False),
    _free("the ordinary ZIP's classical errors, 200 + 200", two_parts(200), key="zip", leaves_out=False),
    _free("too many chance zeros, 1,000 + 1,000", two_parts(1000, keeps_zeros=False)),
]
