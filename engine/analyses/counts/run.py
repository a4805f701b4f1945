"""Runs a `counts` analysis, showing the fits as they arrive."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from engine.analyses.counts import manuscript, r_script, totals
from engine.analyses.counts.analysis import CountsAnalysis, stages
from engine.analyses.counts.answer import answer_tables, statements_of
from engine.analyses.counts.checker import Staged, with_cautions
from engine.analyses.counts.checks_page import checks_page
from engine.analyses.counts.pages import best_fit_plot, models_page, predictions
from engine.analyses.counts.spec import CountsSpec
from engine.analyses.counts.unfolding import unfolded_pages
from engine.analyses.counts.values import counts_values, slow_values
from engine.data.dataset import Dataset
from engine.jobs import Job, Pacer
from engine.messages import Notice, Statement
from engine.modelling.boundaries import said_once
from engine.presenting.answer_card import answer_card
from engine.presenting.effect_picture import effect_picture
from engine.presenting.first_tab import first_tab
from engine.presenting.nouns import own_row_word
from engine.presenting.values import Values
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.plot import Plot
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
    result = result_of(analysis, statements_of(analysis, job), counts_values(analysis), job)
    return replace(result, manuscript=partial(manuscript.write, analysis), script=partial(r_script.write, analysis))


def result_of(
    analysis: CountsAnalysis,
    statements: Sequence[Statement],
    values: Values,
    job: Job,
    picture: Plot | None = None,
    about_models: Sequence[Node] = (),
    own_pages: Sequence[Section | None] = (),
    cluster: str = "cluster",
) -> Result:
    """Without its manuscript and script. `picture` replaces the usual one of the effect."""
    modelled, margin = (analysis.regression, analysis.headline, analysis.findings), analysis.spec.margin
    urgent, notes = _cautions_and_notes(analysis)
    pages = (
        first_tab(picture or effect_picture(*modelled, margin), best_fit_plot(analysis), answer_tables(analysis)),
        models_page(analysis, about_models),
        checks_page(analysis),
        predictions(analysis),
        *filter(None, [*own_pages, analysis.missing.page]),
        *unfolded_pages(analysis),
        *analysis.extras.pages,
        *notes_pages(notes),
    )
    return Result(
        (*texts(statements), *urgent),
        pages,
        values,
        rows_used(analysis.regression.selection, own_row_word(analysis.regression)),
        partial(slow_values, analysis),
        card=answer_card(statements, *modelled, job, margin, cluster),
    )


def _cautions_and_notes(analysis: CountsAnalysis) -> tuple[list[Notice], list[Notice]]:
    """The cautions stand beside the answer. Those that it has in other words already stay under Notes."""
    of_best = analysis.notices_of(analysis.recommended) if analysis.recommended else ()
    said = ["sparse_sample"] if analysis.extras.aside else []
    urgent = [notice for notice in (*analysis.notices, *of_best) if notice.level != "info" and notice.code not in said]
    of_models = (
        (fitted.model, notice)
        for fitted in analysis.models.values()
        for notice in analysis.notices_of(fitted)
        if fitted.model.has_likelihood and notice not in urgent
    )
    return urgent, [*(notice for notice in analysis.notices if notice not in urgent), *said_once(of_models)]
