"""How often 95% intervals for average predictions cover the truth, on simulated data from the model that is fitted.

python -m benchmarks.predictions [REPLICATES [MODEL ...]]
"""

import sys
from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.construct import dataset_from
from engine.families.base import COUNT, DISPERSION, ZERO, Linear
from engine.families.links import Logit
from engine.inference.covariance import Covariance
from engine.inference.inference import Inference
from engine.inference.measures import Chance, Mean, Measure
from engine.jobs import Job
from engine.modelling.menu import MODELS
from engine.modelling.regression import prepare_regression
from engine.modelling.spec import RegressionSpec

ROWS = 479
SEED = 2012
MEASURES: dict[str, Measure] = {"mean": Mean(), "zero": Chance(), "at least 5": Chance(5)}
SETTINGS = ({"arm": 0.0}, {"arm": 1.0}, {"x": -1.5}, {"x": 0.0}, {"x": 1.5})


def coverage(key: str, replicates: int, measures: Sequence[str] = tuple(MEASURES)) -> dict[str, Floats]:
    """For each measure, the share of intervals that cover at each of SETTINGS. A missing interval does not cover."""
    random, family, job = np.random.default_rng(SEED), MODELS[key].family(Logit()), Job()
    columns = {"arm": np.arange(ROWS) % 2.0, "x": random.normal(size=ROWS)}

    def linear(setting: dict[str, float]) -> Linear:
        arm, x = (np.full(ROWS, setting[name]) if name in setting else values for name, values in columns.items())
        parts = {COUNT: 1.3 - 0.25 * arm + 0.3 * x, DISPERSION: np.log([0.6]), ZERO: -0.8 + 0.4 * arm - 0.4 * x}
        return {part: parts[part] for part in family.parts}

    truths = {name: [MEASURES[name].of(family, linear(each))[0].mean() for each in SETTINGS] for name in measures}
    covered = {name: np.zeros(len(SETTINGS)) for name in measures if name != "zero" or family.allows_zeros}
    spec = RegressionSpec(kind="counts", predictors=("arm", "x"))
    for _ in range(replicates):
        data = dataset_from({**columns, "y": family.sample(random, linear({}))})
        fit = prepare_regression(data, "y", spec, job).fitter.fit(family, job)
        inference = Inference(fit, Covariance(fit.covariance))
        for name, tally in covered.items():
            for place, setting in enumerate(SETTINGS):
                _, low, high = inference.predictions(MEASURES[name], [inference.average(setting, job, MEASURES[name])])[
                    0
                ]
                tally[place] += low <= truths[name][place] <= high
    return {name: tally / replicates for name, tally in covered.items()}


def main() -> None:
    replicates = int(sys.argv[1]) if sys.argv[1:] else 2000
    for key in sys.argv[2:] or [
        key for key, model in MODELS.items() if model.has_likelihood and model.called_by != "ceiling"
    ]:
        shares = coverage(key, replicates)
        print(
            f"{key:20}",
            *(f"{name}: {each.min():.1%} to {each.max():.1%};" for name, each in shares.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
