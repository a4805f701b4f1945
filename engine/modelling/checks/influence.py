"""The rows, or clusters, that move the answer most, and the answer without one of them."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.data.dataset import Dataset
from engine.families.base import COUNT
from engine.fitting.fitter import FitError
from engine.inference.covariance import deletion_shifts
from engine.inference.effects import overall_mean
from engine.inference.estimates import Estimate, coefficient_gradients, coefficients, delta_method
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.findings import findings_of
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
    sample, matrix = regression.sample, headline.covariance.matrix
    errors = {title: (g, float(g @ matrix @ g)) for title, g in _gradients(regression, headline, job).items()}
    scaled = {title: gradient / variance**0.5 for title, (gradient, variance) in errors.items() if variance > 1e-18}
    if not scaled:
        return None
    gradients, found = np.array(list(scaled.values())), []
    for rows, shifts in deletion_shifts(headline.fit, job):
        changes = -shifts @ gradients.T
        most = np.abs(changes).argmax(axis=1)
        found.append((rows, most, changes[np.arange(len(most)), most]))
    positions, targets, moves = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.argsort(-np.abs(moves))
    if len(order) > MOST_UNITS:
        half = MOST_UNITS // 2
        order = order[np.concatenate([np.arange(half), np.linspace(half, len(order) - 1, half).astype(int)])]
    kept, totals = positions[order], [sample.outcome, headline.fit.means()]
    units = kept
    if sample.clusters is not None:
        units, totals = sample.clusters[kept], [totals_by(sample.clusters, sample.weights * each) for each in totals]
    return Influence(list(scaled), kept, targets[order], moves[order], totals[0][units], totals[1][units])


def _gradients(regression: Regression, headline: Headline, job: Job) -> dict[str, Floats]:
    """Of the logarithm of each estimate in the answer, by its title."""
    fit, group = headline.fit, regression.group

    def of_log_mean(settings: dict[str, float]) -> Floats:
        mean = overall_mean(fit, settings, job)
        return mean.gradient / mean.value

    if group and headline.comparison:
        finite = [(level, each) for level, each in enumerate(headline.comparison.effects, 1) if each.log_ratio]
        reference = of_log_mean({group.name: 0}) if finite else 0
        return {f"{e.level} vs {group.levels[0]}": of_log_mean({group.name: level}) - reference for level, e in finite}
    pairs = zip(coefficients(fit, headline.covariance), coefficient_gradients(fit.likelihood, COUNT), strict=True)
    slopes = {each.name.title: gradient for each, gradient in pairs if each.term and each.estimate}
    return slopes or {regression.outcome: of_log_mean({})}


def answer_estimates(regression: Regression, headline: Headline, job: Job) -> dict[str, Estimate | None]:
    """The answer's log ratios by title or, where there is no predictor, its log mean or rate."""
    if regression.group and headline.comparison:
        return {f"{e.level} vs {regression.group.levels[0]}": e.log_ratio for e in headline.comparison.effects}
    if findings := findings_of(regression, headline):
        return {title: each for finding in findings for title, each in finding.log_ratios.items()}
    sample, mean = regression.sample, overall_mean(headline.fit, {}, job)
    rate = mean.value / np.average(np.exp(sample.offset), weights=sample.weights)
    return {regression.outcome: delta_method(np.log(rate), mean.gradient / mean.value, headline.covariance)}


def unit_rows(regression: Regression, position: int) -> Integers:
    """The Dataset's rows in the same unit as this row of the Sample."""
    sample = regression.sample
    if sample.clusters is None:
        return sample.rows[position : position + 1]
    return np.sort(sample.rows[sample.clusters == sample.clusters[position]])


def answer_without(
    dataset: Dataset, outcome: str | None, spec: RegressionSpec, rows: Integers, job: Job
) -> dict[str, Estimate | None]:
    """Refitted exactly. A weighted row that is not in a cluster loses one of the observations that it stands for."""
    leaving: Flags = np.zeros(len(dataset), bool)
    leaving[rows] = True
    if spec.weights and not spec.subject:
        weights = replace(dataset[spec.weights], values=dataset.numbers(spec.weights) - leaving)
        rest = replace(dataset, columns=tuple(weights if c.name == spec.weights else c for c in dataset.columns))
    else:
        rest = dataset.take(np.flatnonzero(~leaving))
    regression = prepare_regression(rest, outcome, spec, job)
    try:
        return answer_estimates(regression, headline_of(regression, job), job)
    except FitError as error:
        raise UserError("not_fitted", str(error)) from error
