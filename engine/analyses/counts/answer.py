"""The answer of a `counts` analysis, and the tables behind it."""

from engine.analyses.counts.analysis import CountsAnalysis
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.findings import findings_of
from engine.presenting.group_answer import GroupAnswer
from engine.presenting.predictor_answer import predictor_statements, predictor_table
from engine.presenting.wording import lead
from engine.report.tree import Table


def statements_of(analysis: CountsAnalysis, job: Job) -> list[Statement]:
    regression, headline, spec = analysis.regression, analysis.headline, analysis.spec
    groups = GroupAnswer.of(regression, headline)
    if groups is None:
        return predictor_statements(regression, headline, findings_of(regression, headline, job), job)
    if analysis.protocol:
        return [*analysis.protocol.statements(groups, spec.randomised), *analysis.extras.aside]
    if spec.protocol_model and not analysis.finished:
        return [lead("Fitting the protocol's model…")]
    return [*groups.statements(spec.randomised), *analysis.extras.aside]


def answer_tables(analysis: CountsAnalysis, job: Job) -> list[Table]:
    if groups := GroupAnswer.of(analysis.regression, analysis.headline):
        return [groups.effect_table(), groups.groups_table()]
    findings = findings_of(analysis.regression, analysis.headline, job)
    return [predictor_table(analysis.headline, findings)] if findings else []
