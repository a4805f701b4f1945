"""What bears on a risk curve's answer, and so stands beside it."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import linearity_verdict
from engine.data.dataset import Dataset
from engine.inference.comparison import CLOSE
from engine.inference.leave_one_out import leave_one_out
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, Statement
from engine.modelling.checks.curves import bends_of
from engine.modelling.rows import show_rows, weight_values
from engine.modelling.trial.baseline import Allocation
from engine.presenting.checks.cautions import clearly_differ, loss_notices
from engine.presenting.checks.influence import DOMINANT_SHARE, KEEP_IT
from engine.presenting.checks.term_verdicts import bend_verdicts
from engine.presenting.checks.verdicts import ALARM
from engine.report.formats import Format, format_value, whole_percent
from engine.report.unit_words import units


def cautions_of(dataset: Dataset, analysis: RiskAnalysis, job: Job) -> tuple[Notice, ...]:
    return (*_curves(analysis, job), *_dominance(analysis, job), *_disagreement(analysis), *_loss(dataset, analysis))


def _curves(analysis: RiskAnalysis, job: Job) -> Iterator[Notice]:
    answering = analysis.answering
    if (test := analysis.tests.linearity.get(answering.key)) and test.p <= ALARM:
        said = Statement(
            linearity_verdict(answering.key, test),
            "The answer takes them to be one.",
            limitation="The log-odds departed from the straight line that the model assumed.",
        )
        yield said.notice("check_curvature", "caution", (ChangeSpec("Use the usual models", {"models": None}),))
    if not answering.separated:
        bends = bends_of(answering.plain.fit, analysis.spec.seed, job, skip=analysis.cohort.count.name)
        yield from (verdict.notice for verdict in bend_verdicts(bends, None, "") if verdict.level != "good")


def _dominance(analysis: RiskAnalysis, job: Job) -> Iterator[Notice]:
    answering = analysis.answering
    if answering.shown.is_firth or answering.separated:
        return
    risks, deletions = analysis.chosen[answering.shown], leave_one_out(answering.shown.fit, job)
    gradient = risks.shifts[risks.index(analysis.target)] - risks.shifts[risks.index(analysis.versus)]
    squares = deletions.shifts(gradient[np.newaxis])[0] ** 2
    if squares.any() and (share := squares.max() / (deletions.copies @ squares)) > DOMINANT_SHARE:
        cohort, unit = analysis.cohort, squares.argmax()
        rows = cohort.rows[[unit]] if cohort.subjects is None else np.sort(cohort.rows[cohort.subjects == unit])
        among = units("subjects" if cohort.subject else "observations")
        said = Statement(
            f"One of the {among} accounted for {whole_percent(share)} of the variance of the odds ratio.", KEEP_IT
        )
        yield said.notice("check_influence", "caution", (show_rows(rows),))


def _disagreement(analysis: RiskAnalysis) -> Iterator[Notice]:
    answering, best = analysis.answering, analysis.lowest
    own, other = (analysis.contrast(model).log_odds_ratio for model in (answering, best))
    if own and other and best.aic + CLOSE < answering.aic and clearly_differ(own, other):
        first, second = (format_value(estimate.exponentiated[0], Format.RATIO) for estimate in (other, own))
        yield Statement(
            f"The best-fitting model, {best.shape.phrase}, gives an odds ratio of {first} where the answer has "
            f"{second}, because the two shapes part at the counts compared.",
            "Report both.",
            limitation=f"The estimate depended on the shape assumed: the best-fitting one gave an odds ratio of "
            f"{first} rather than {second}.",
        ).notice("models_disagree", "caution")


def _loss(dataset: Dataset, analysis: RiskAnalysis) -> Iterator[Notice]:
    """By outcome: losing more of those with the event makes every risk too low."""
    if analysis.cohort.selection.n_dropped and not analysis.cohort.imputed and analysis.spec.outcome:
        outcome, used = dataset.usable(analysis.spec.outcome), analysis.cohort.rows
        without, with_event = outcome.values[used[[0, -1]]]
        groups = np.select([outcome.values == without, outcome.values == with_event], [0, 1], -1)
        weights, names = np.nan_to_num(weight_values(dataset, analysis.spec.weights)), ("no event", "the event")
        yield from loss_notices(
            Allocation(outcome.title, names, groups, weights, None), names, analysis.cohort.selection
        )
