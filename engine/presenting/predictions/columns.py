"""Fitted values and residuals, as a step that adds them to the data."""

import itertools
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.data.steps.saved import SavedValues
from engine.fitting.design import blocks
from engine.jobs import Job
from engine.messages import BuildStep
from engine.presenting.predictions.setting import Predicting


def save_action(setting: Predicting, dataset: Dataset, outcome: str, exposure: str | None) -> BuildStep:
    return BuildStep("Save fitted values and residuals as columns", partial(_step, setting, dataset, outcome, exposure))


def _step(setting: Predicting, dataset: Dataset, outcome: str, exposure: str | None, job: Job) -> Mapping[str, Any]:
    regression, source = setting.regression, setting.source
    sample, inference = regression.sample, source.inference
    mean, variance = np.empty((2, len(sample)))
    for block in blocks(len(sample)):
        job.check()
        linear = inference.fit.linear(block)
        mean[block], variance[block] = inference.fit.family.mean(linear), inference.fit.family.variance(linear)
    residual = sample.outcome - mean
    pearson = residual / np.sqrt(np.maximum(variance, np.finfo(float).tiny))
    kinds = {
        "fitted": ("fitted", mean),
        "residual": ("observed minus fitted", residual),
        "pearson": ("Pearson residual", pearson),
    }
    suffixes = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    suffix = next(each for each in suffixes if all(f"{outcome}_{kind}{each}" not in dataset for kind in kinds))
    columns = [
        (f"{outcome}_{kind}{suffix}", f"{regression.outcome}, {words} ({source.model.phrase})", values)
        for kind, (words, values) in kinds.items()
    ]
    most = regression.ceiling.column if regression.ceiling else None
    inputs = dict.fromkeys([outcome, *regression.variables, *filter(None, [exposure, most])])
    return SavedValues.of(dataset, tuple(inputs), sample.rows, columns).model_dump(mode="json")
