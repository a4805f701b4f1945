"""The rows, or clusters, that move the answer most, and the answer without one of them."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.data.dataset import Dataset
from engine.fitting.fitter import FitError
from engine.fitting.laplace import LaplaceLikelihood
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference
from engine.inference.leave_one_out import LeaveOneOut, leave_one_out
from engine.inference.robust import robust_covariance
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.findings import answer_quantities
from engine.modelling.headline import Headline, headline_of
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.spec import RegressionSpec

# Beyond so many units only those with most pull, and an even spread of the others, are kept.
MOST_UNITS = 4_000


@dataclass(frozen=True, eq=False)
class Influence:
    """By unit (an observation or a cluster), the strongest first. `positions` has one of its rows in the Sample.

    Without the unit, the estimate `titles[targets]` would change by about `moves` of its standard error.
    """

    titles: list[str]
    positions: Integers
    targets: Integers
    moves: Floats
    observed: Floats
    expected: Floats


def influence_on(regression: Regression, headline: Headline, job: Job) -> Influence | None:
    """None where the answer has no finite estimate."""
    sample, inference, units = regression.sample, headline.inference, regression.sample.drawn_together
    deletions = inference.covariance
    if not isinstance(deletions, LeaveOneOut):
        has_levels = isinstance(inference.fit.likelihood, LaplaceLikelihood)
        deletions = robust_covariance(inference.fit, job) if has_levels else leave_one_out(inference.fit, job, units)
    assert isinstance(deletions, LeaveOneOut)
    quantities = answer_quantities(regression, headline, job)
    errors = Inference(inference.fit, deletions).errors(quantities.values())
    scaled = {title: q.gradient / se for (title, q), se in zip(quantities.items(), errors, strict=True) if se}
    if not scaled:
        return None
    # A mixed model's effects for wider levels follow the clusters, as units that hold no rows.
    count = sample.cluster_count or len(deletions.copies)
    moves, targets = np.zeros(count), np.zeros(count, int)
    for target, gradient in enumerate(scaled.values()):
        job.check()
        changes = -deletions.shifts(gradient[np.newaxis])[0, :count]
        larger = np.abs(changes) > np.abs(moves)
        moves[larger], targets[larger] = changes[larger], target
    positions = np.arange(len(sample)) if units is None else np.unique(units, return_index=True)[1]
    order = np.argsort(-np.abs(moves))
    if len(order) > MOST_UNITS:
        half = MOST_UNITS // 2
        order = order[np.concatenate([np.arange(half), np.linspace(half, len(order) - 1, half).astype(int)])]
    kept, totals = positions[order], [sample.outcome, headline.fit.means()]
    owners: Integers = kept
    if units is not None:
        owners, totals = units[kept], [totals_by(units, sample.copies * each) for each in totals]
    return Influence(list(scaled), kept, targets[order], moves[order], totals[0][owners], totals[1][owners])


def answer_estimates(regression: Regression, headline: Headline, job: Job) -> dict[str, Estimate | None]:
    quantities = answer_quantities(regression, headline, job)
    return dict(zip(quantities, headline.inference.estimates(list(quantities.values())), strict=True))


def unit_rows(regression: Regression, position: int) -> Integers:
    """The Dataset's rows in the same unit as this row of the Sample."""
    sample, units = regression.sample, regression.sample.drawn_together
    if units is None:
        return sample.rows[position : position + 1]
    return np.sort(sample.rows[units == units[position]])


def answer_without(
    dataset: Dataset, outcome: str | None, spec: RegressionSpec, rows: Integers, method: AnswerMethod, job: Job
) -> dict[str, Estimate | None]:
    """Refitted exactly. A weighted row that is not in a cluster loses one of the observations that it stands for."""
    leaving: Flags = np.zeros(len(dataset), bool)
    leaving[rows] = True
    if spec.weights and not spec.subject:
        weights = replace(dataset[spec.weights], values=dataset.numbers(spec.weights) - leaving)
        dataset = replace(dataset, columns=tuple(weights if c.name == spec.weights else c for c in dataset.columns))
        leaving[:] = False
    regression = prepare_regression(dataset, outcome, spec, job, ~leaving)
    try:
        return answer_estimates(regression, headline_of(regression, job, method), job)
    except FitError as error:
        raise UserError("not_fitted", str(error)) from error
