"""What the wizard says and asks about a risk curve's answers."""

import numpy as np

from engine.advice.column_profile import number_column
from engine.advice.dismissing import still_open
from engine.advice.questions import about_predictor, repeating_id
from engine.advice.roles import Advice, describe_counts
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.data.dataset import Dataset
from engine.data.suspicious import suspicious_codes
from engine.fitting.forms import quantile_cuts
from engine.jobs import Job


def advice(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Advice:
    names = [name for name in spec.predictor_columns(dataset) if name in dataset]
    spare = [column for column in dataset.columns if column.name not in {*names, spec.count, spec.weights}]
    count = number_column(dataset, spec.count)
    about_predictors = (notice for name in names for notice in about_predictor(dataset, spec, dataset[name]))
    notices = {
        "outcome": still_open(repeating_id(spare, job, can_be_tied=False), spec)[:1],
        "count": still_open(suspicious_codes(count), spec) if count else (),
        "predictors": still_open(about_predictors, spec),
    }
    if count is None:
        return Advice(notices=notices)
    values = count.values[np.isfinite(count.values)]
    return Advice(
        summaries={"count": describe_counts(count, number_column(dataset, spec.weights))},
        notices=notices,
        cuts=quantile_cuts(values, np.ones(len(values))) if len(values) else (),
    )
