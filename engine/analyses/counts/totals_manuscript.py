"""The manuscript for a table of totals."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.answer import statements_of
from engine.analyses.counts.manuscript import modelled_of
from engine.fitting.variables import level_name
from engine.jobs import Job
from engine.messages import Notice
from engine.presenting.manuscript import prose
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.article import article
from engine.presenting.manuscript.exhibits import MOST_TABLES, exhibits_of
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.rates import plots, tables, verdicts
from engine.presenting.rates.table import RateTable
from engine.report.formats import Format, every
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference
from engine.report.tree import Figures

_MOST_GROUPS_NAMED = 4


def write(analysis: CountsAnalysis, table: RateTable, cautions: Sequence[Notice], job: Job) -> Manuscript:
    cite, modelled = Citations(), replace(modelled_of(analysis), cautions=cautions)
    # The strata's own rates, which are what such a paper prints, take any room that is left.
    place = len(exhibits_of(modelled, None, job).tables) + 1
    label = f"Table {place}" if place <= MOST_TABLES else "the Supplement"
    own = tables.strata_table(table, table.strata[0]) if table.strata else tables.rates_table(table)
    shown = f"The observed rates{f' by {table.strata[0].variable.title}' if table.strata else ''} are in {label}."
    more = [*prose.remarks(statements_of(analysis, job)), shown]
    more += [*map(verdicts.strata_sentence, table.strata), *_standardised(table)]
    design = list(_other_methods(table, cite))
    written = article(modelled, _in_full(analysis, modelled, table), job, design, more, plots.rates_plot(table), cite)
    return replace(written, tables=(*written.tables, own)[:MOST_TABLES])


def _in_full(analysis: CountsAnalysis, modelled: Modelled, table: RateTable) -> Manuscript:
    cite, spec = Citations(), analysis.spec
    plan = prose.plan(spec, analysis.protocol.method.phrase if analysis.protocol else "")
    methods = [
        shared.design(modelled, cite),
        (*shared.answer_method(modelled, cite), *_other_methods(table, cite)),
        (*plan, *prose.closing_in_full(spec)),
    ]
    verdict = verdicts.fit_verdict(table)
    return prose.assembled(methods, [[verdict.statement.finding] if verdict else []], cite)


def _other_methods(table: RateTable, cite: Citations) -> Sentences:
    checked = ", and the fit was checked by Pearson's test" * bool(table.misfit)
    yield f"Observed rates have exact Poisson limits{checked}."
    if table.strata:
        titles = every([strata.variable.title for strata in table.strata])
        yield f"Ratios by {titles}, and the test that they differ, came from adding the interaction."
    if found := table.standardisation:
        yield (
            f"Rates were also directly standardised to {tables.standard_name(table, found)}, with gamma limits "
            f"({cite(Reference.FAY)})."
        )


def _standardised(table: RateTable) -> Sentences:
    found, group = table.standardisation, table.regression.group
    if found and group and len(found.groups) <= _MOST_GROUPS_NAMED:
        rates = {level_name(group, own.level): table.scaled(own.rate) for own in found.groups}
        parts = [f"{Figures.of(rate, Format.RATIO).text()} in the {name} group" for name, rate in rates.items() if rate]
        if parts:
            yield f"The directly standardised rate {table.per} was {every(parts)}."
