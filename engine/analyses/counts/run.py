"""Runs a `counts` analysis, showing the fits as they arrive."""

from collections.abc import Callable, Iterable
from functools import partial

from engine.analyses.counts import manuscript, r_script, totals
from engine.analyses.counts.analysis import CountsAnalysis, stages
from engine.analyses.counts.answer import statements_of
from engine.analyses.counts.checker import Staged, with_cautions
from engine.analyses.counts.checks_page import checks_page
from engine.analyses.counts.pages import answer_page, models_page
from engine.analyses.counts.predictions import predictions
from engine.analyses.counts.spec import CountsSpec
from engine.analyses.counts.unfolding import unfolded_pages
from engine.analyses.counts.values import counts_values, slow_values
from engine.data.dataset import Dataset
from engine.jobs import Job, Pacer
from engine.messages import Notice, Statement
from engine.modelling.boundaries import said_once
from engine.presenting.answer_card import answer_card
from engine.presenting.effect_picture import effect_picture
from engine.presenting.nouns import own_row_word
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.tree import Node, Result, Section

# Seconds between unfinished results.
REDRAW_EVERY = 0.08


def run(dataset: Dataset, spec: CountsSpec, job: Job) -> Result:
    return shown_in_stages(stages(dataset, spec, job), _present_totals if spec.has_totals else present, job)


def _present_totals(analysis: CountsAnalysis, job: Job) -> Result:
    """A small table has no models to compare."""
    pages = (models_page(analysis), checks_page(analysis), predictions(analysis)) if analysis.keys else ()
    return totals.present(analysis, pages, job)


def shown_in_stages(steps: Iterable[Staged], present: Callable[[Staged, Job], Result], job: Job) -> Result:
    pacer = Pacer(job, REDRAW_EVERY)
    for analysis in steps:
        if not analysis.finished:
            pacer.publish(partial(present, analysis, job))
    return present(with_cautions(analysis, job), job)


def present(analysis: CountsAnalysis, job: Job) -> Result:
    effect = effect_picture(analysis.regression, analysis.headline, analysis.findings, analysis.spec.margin)
    statements = statements_of(analysis, job)
    return Result(
        answer_nodes(analysis, statements),
        (answer_page(analysis, effect, job), models_page(analysis), *closing_pages(analysis)),
        counts_values(analysis),
        rows_used(analysis.regression.selection, own_row_word(analysis.regression)),
        partial(slow_values, analysis),
        partial(manuscript.write, analysis),
        partial(r_script.write, analysis),
        answer_card(statements, analysis.regression, analysis.headline, analysis.findings, job, analysis.spec.margin),
    )


def answer_nodes(analysis: CountsAnalysis, statements: Iterable[Statement]) -> tuple[Node, ...]:
    return (*texts(statements), *_urgent(analysis))


def closing_pages(analysis: CountsAnalysis, *own: Section | None) -> list[Section]:
    urgent = _urgent(analysis)
    with_likelihood = (fitted for fitted in analysis.models.values() if fitted.model.has_likelihood)
    of_models = (
        (fitted.model, notice)
        for fitted in with_likelihood
        for notice in analysis.notices_of(fitted)
        if notice not in urgent
    )
    notes = (*(notice for notice in analysis.notices if notice not in urgent), *said_once(of_models))
    return [
        checks_page(analysis),
        predictions(analysis),
        *filter(None, own),
        *filter(None, [analysis.missing.page]),
        *unfolded_pages(analysis),
        *analysis.extras.pages,
        *notes_pages(notes),
    ]


def _urgent(analysis: CountsAnalysis) -> list[Notice]:
    """The cautions that stand beside the answer. Those that it has in other words already stay under Notes."""
    of_best = analysis.notices_of(analysis.recommended) if analysis.recommended else ()
    is_said = {"sparse_sample": bool(analysis.extras.aside)}
    return [
        notice for notice in (*analysis.notices, *of_best) if notice.level != "info" and not is_said.get(notice.code)
    ]
