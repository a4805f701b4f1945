"""Runs a `counts` analysis, showing the fits as they arrive."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from engine.analyses.counts import manuscript, r_script
from engine.analyses.counts.analysis import CountsAnalysis, stages
from engine.analyses.counts.checker import checks_values
from engine.analyses.counts.checks_page import checks_page
from engine.analyses.counts.pages import compare_page, estimates_page, fit_page
from engine.analyses.counts.predictions import predictions
from engine.analyses.counts.reasons import recommendation
from engine.analyses.counts.spec import CountsSpec
from engine.analyses.counts.values import counts_values
from engine.data.dataset import Dataset
from engine.jobs import Job, Pacer
from engine.messages import Notice
from engine.modelling.boundaries import said_once
from engine.modelling.findings import findings_of
from engine.presenting.group_answer import GroupAnswer
from engine.presenting.predictor_answer import predictor_sentences, predictor_table
from engine.presenting.wording import notes_pages, rows_used
from engine.report.tree import Node, Result, Text

# Seconds between unfinished results.
REDRAW_EVERY = 0.08

Staged = TypeVar("Staged", bound=CountsAnalysis)


def run(dataset: Dataset, spec: CountsSpec, job: Job) -> Result:
    return shown_in_stages(stages(dataset, spec, job), present, job)


def shown_in_stages(steps: Iterable[Staged], present: Callable[[Staged, Job], Result], job: Job) -> Result:
    pacer = Pacer(job, REDRAW_EVERY)
    for analysis in steps:
        if not analysis.finished:
            pacer.publish(partial(present, analysis, job))
    return present(analysis, job)


def present(analysis: CountsAnalysis, job: Job, context: Iterable[Node] = ()) -> Result:
    """`context` follows the answer's own sentences."""
    sentences, overall = _answer(analysis, job)
    urgent = _urgent(analysis)
    with_likelihood = (each for each in analysis.models.values() if each.model.has_likelihood)
    of_models = ((each.model, notice) for each in with_likelihood for notice in each.notices if notice not in urgent)
    notes = (*(notice for notice in analysis.notices if notice not in urgent), *said_once(of_models))
    pages = [fit_page(analysis), compare_page(analysis), estimates_page(analysis, overall), checks_page(analysis)]
    pages += [replace(predictions(analysis), reported=False), *analysis.extras.pages]
    pages += notes_pages(notes)
    answer = (*sentences, *context, *recommendation(analysis), *urgent)
    summary = rows_used(analysis.regression.selection)
    result = Result(answer, tuple(pages), counts_values(analysis), summary, partial(checks_values, analysis))
    return replace(
        result, manuscript=partial(manuscript.write, analysis, result.answer), script=partial(r_script.write, analysis)
    )


def _urgent(analysis: CountsAnalysis) -> list[Notice]:
    """The cautions that stand beside the answer. Those that it has in other words already stay under Notes."""
    of_best = analysis.recommended.notices if analysis.recommended else ()
    said = {
        "sparse_sample": bool(analysis.extras.aside),
        "separation": any(notice.code == "no_zeros" for notice in analysis.notices),
    }
    return [notice for notice in (*analysis.notices, *of_best) if notice.level != "info" and not said.get(notice.code)]


def _group_sentences(analysis: CountsAnalysis, groups: GroupAnswer) -> list[Node]:
    if analysis.protocol:
        return analysis.protocol.sentences(groups, analysis.spec.randomised)
    if analysis.spec.protocol_model and not analysis.finished:
        return [Text("Fitting the protocol's model…", "answer")]
    return groups.sentences(analysis.spec.randomised)


def _answer(analysis: CountsAnalysis, job: Job) -> tuple[list[Node], list[Node]]:
    """The answer's sentences, and the tables behind them."""
    regression, headline = analysis.regression, analysis.headline
    if groups := GroupAnswer.of(regression, headline):
        sentences = [*_group_sentences(analysis, groups), *analysis.extras.aside]
        return sentences, [groups.effect_table(), groups.groups_table()]
    findings = findings_of(regression, headline, job)
    return predictor_sentences(regression, headline, findings, job), [
        predictor_table(headline, findings)
    ] if findings else []
