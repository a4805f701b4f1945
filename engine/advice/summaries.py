"""What the wizard says beside the answers of any regression of counts."""

from engine.advice.baseline_counts import is_earlier_count, logged_notices
from engine.advice.column_profile import number_column
from engine.advice.roles import Advice, describe_counts
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.spec import RegressionSpec


def advice(dataset: Dataset, spec: RegressionSpec, job: Job) -> Advice:
    outcome, weights = number_column(dataset, spec.outcome_name), number_column(dataset, spec.weights)
    if spec.survey:
        weights = number_column(dataset, spec.survey.weights)
    logged = (name for name in spec.predictors if name in spec.forms)
    baselines = [name for name in logged if is_earlier_count(number_column(dataset, name), outcome)]
    return Advice(
        summaries={"outcome": describe_counts(outcome, weights, bool(spec.survey))} if outcome else {},
        notices={"predictors": tuple(logged_notices(dataset, spec, baselines))},
    )
