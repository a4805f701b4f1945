"""The Methods and Results for a table of totals."""

from collections.abc import Sequence

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.answer import statements_of
from engine.analyses.counts.manuscript import subject_title
from engine.fitting.variables import level_name
from engine.jobs import Job
from engine.messages import Notice
from engine.presenting.manuscript import prose
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.rates import verdicts
from engine.presenting.rates.table import RateTable
from engine.presenting.rates.tables import standard_name
from engine.presenting.wording import interval_phrase
from engine.report.formats import Format, counted, every
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference

_MOST_GROUPS_NAMED = 6


def write(analysis: CountsAnalysis, table: RateTable, cautions: Sequence[Notice], job: Job) -> Manuscript:
    cite, spec, regression = Citations(), analysis.spec, analysis.regression
    method = shared.headline_method(analysis.headline.method, bool(regression.group), subject_title(analysis), cite)
    methods = [
        shared.design(analysis.dataset, spec, regression, cite),
        (*method, *_other_methods(table, cite)),
        (
            *prose.plan(spec, analysis.protocol.method.phrase if analysis.protocol else ""),
            prose.inference(),
            prose.software(spec),
        ),
    ]
    results = [
        _rates(table),
        (*prose.findings(statements_of(analysis, job)), *shared.extras_results(analysis.extras)),
        (*map(verdicts.strata_sentence, table.strata), *_standardised(table)),
        (notice.finding for notice in cautions if notice.code != "ratios_differ"),
    ]
    return prose.assembled(methods, results, cite)


def _other_methods(table: RateTable, cite: Citations) -> Sentences:
    yield "Rates have exact Poisson limits."
    if table.misfit:
        yield "The fit was checked by Pearson's test."
    if table.strata:
        titles = every([strata.variable.title for strata in table.strata])
        yield f"Ratios within the strata of {titles}, and the test that they differ, came from adding the interaction."
    if found := table.standardisation:
        yield (
            f"Rates were directly standardised for {every(found.titles)} to {standard_name(table, found)}, "
            f"with gamma limits ({cite(Reference.FAY)})."
        )


def _rates(table: RateTable) -> Sentences:
    group, everyone = table.regression.group, table.cells(None)
    if (rate := table.scaled(everyone.rate(0))) is not None:
        events = counted(float(everyone.events.sum()), "event")
        yield f"There were {events}, a rate of {interval_phrase(*rate, Format.RATIO)} {table.per}."
    if group and len(group.levels) <= _MOST_GROUPS_NAMED:
        cells = table.cells(group)
        names = [level_name(group, level) for level in group.levels]
        parts = [
            f"{interval_phrase(*rate, Format.RATIO)} with {name} ({counted(cells.events[at].sum(), 'event')})"
            for at, name in enumerate(names)
            if (rate := table.scaled(cells.rate(at)))
        ]
        yield f"The crude rate was {every(parts)}."


def _standardised(table: RateTable) -> Sentences:
    found, group = table.standardisation, table.regression.group
    if found and group and len(found.groups) <= _MOST_GROUPS_NAMED:
        rates = {level_name(group, own.level): table.scaled(own.rate) for own in found.groups}
        if parts := [f"{interval_phrase(*rate, Format.RATIO)} with {name}" for name, rate in rates.items() if rate]:
            yield f"The standardised rate was {every(parts)}."
