"""The result of a `counts` analysis whose rows are totals: the same answer, with rates in place of distributions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from engine.analyses.counts import totals_manuscript
from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.answer import answer_tables, statements_of
from engine.analyses.counts.values import counts_values
from engine.jobs import Job
from engine.messages import Notice, Statement
from engine.modelling.findings import Finding
from engine.presenting.answer_card import answer_card
from engine.presenting.first_tab import first_tab
from engine.presenting.predictor_answer import predictor_table
from engine.presenting.r.models import frame_of, model_code
from engine.presenting.rates import plots, tables, verdicts
from engine.presenting.rates.r_code import table_code
from engine.presenting.rates.table import RateTable
from engine.presenting.rates.values import table_values
from engine.presenting.values import notice_values
from engine.presenting.wording import notes_pages, rows_used, texts
from engine.report.card import Card
from engine.report.controls import Controls, Picker
from engine.report.formats import counted
from engine.report.tree import Layout, Node, Result, Section, Text


def present(analysis: CountsAnalysis, of_models: Sequence[Section], job: Job) -> Result:
    """`of_models` are the Models, Checks and Predictions pages, if the table is large enough for any model."""
    # In a small table any row weighs much, and an empty cell is no loss.
    kept = tuple(notice for notice in analysis.cautions if of_models and notice.code != "unequal_loss")
    analysis = replace(analysis, cautions=kept)
    table = RateTable.of(analysis.spec, analysis.regression, analysis.headline, analysis.spec.standard or None, job)
    notices = [*verdicts.notices_of(table), *analysis.notices]
    cautions = [notice for notice in notices if notice.level != "info"]
    statements = statements_of(analysis, job)
    models, checks, *others = of_models or (None, None)
    pages = (
        first_tab(plots.rates_plot(table), None, [*answer_tables(analysis), tables.rates_table(table)]),
        *([models] if models else []),
        _checks_page(table, notices, checks.children if checks else ()),
        *filter(None, others),
        *_strata_pages(table, analysis.findings),
        *_standardised_pages(table),
        *analysis.extras.subgroup_pages,
        *notes_pages([notice for notice in notices if notice not in cautions]),
    )
    return Result(
        (*texts(statements), *cautions),
        pages,
        {**counts_values(analysis), **table_values(table), "notices": notice_values(notices)},
        rows_used(analysis.regression.selection),
        manuscript=partial(totals_manuscript.write, analysis, table, cautions),
        script=partial(_script, analysis, table),
        card=_card(analysis, statements, job),
    )


def _card(analysis: CountsAnalysis, statements: Sequence[Statement], job: Job) -> Card:
    """A group's size is its events, since its rows say nothing."""
    card = answer_card(statements, analysis.regression, analysis.headline, analysis.findings, job, analysis.spec.margin)
    events = analysis.headline.totals.events.tolist() if analysis.headline.totals else []
    groups = (replace(group, size=counted(own, "event")) for group, own in zip(card.groups, events, strict=False))
    return replace(card, groups=tuple(groups))


def _strata_pages(table: RateTable, findings: list[Finding]) -> list[Section]:
    nodes: list[Node] = []
    for strata in table.strata:
        sentence = Text(verdicts.strata_sentence(strata)) if strata.differ else None
        nodes += filter(None, [sentence, plots.strata_plot(table, strata), tables.strata_table(table, strata)])
    if not nodes:
        return []
    own = Section(
        "own", "The strata's own effects", (predictor_table(table.regression, table.headline, findings),), Layout.FOLDED
    )
    return [Section("strata", "By stratum", (*nodes, own))]


def _standardised_pages(table: RateTable) -> list[Section]:
    if (found := table.standardisation) is None:
        return []
    options = (("", "The whole table"), *((own.level, own.level) for own in found.groups))
    nodes = (
        Controls("standard", (Picker("standard", "Standard population", found.standard or "", options),)),
        tables.direct_table(table, found),
        tables.indirect_table(table, found),
        Text("These describe the groups. The ratio to report as the effect is the answer's.", "note"),
    )
    return [Section("standardised", "Standardised", nodes)]


def _checks_page(table: RateTable, notices: Sequence[Notice], of_models: Sequence[Node]) -> Section:
    if (verdict := verdicts.fit_verdict(table)) is None:
        return Section("checks", "Checks", tuple(notice for notice in notices if notice.code == "fit_untested"))
    return Section("checks", "Checks", (verdict.notice, *(of_models or [plots.residual_plot(table)])))


def _script(analysis: CountsAnalysis, table: RateTable, job: Job) -> str:
    frame = frame_of(analysis.regression)
    models = (model_code(frame, fitted, fitted.model.label, analysis.spec) for fitted in analysis.fitted.values())
    return "\n\n".join([frame.code(), *table_code(frame, table), *models])
