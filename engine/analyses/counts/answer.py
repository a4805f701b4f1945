"""The answer of a `counts` analysis, and the tables behind it."""

from engine.analyses.counts.analysis import CountsAnalysis
from engine.jobs import Job
from engine.messages import Statement
from engine.presenting.group_answer import GroupAnswer, method_note
from engine.presenting.missing.regression import beside_answer
from engine.presenting.predictor_answer import predictor_statements, predictor_table
from engine.presenting.trial.protocol import sensitivity
from engine.presenting.trial.results_table import pairs_table, results_table
from engine.report.tree import Table


def statements_of(analysis: CountsAnalysis, job: Job) -> list[Statement]:
    regression, headline, spec = analysis.regression, analysis.headline, analysis.spec
    groups = GroupAnswer.of(regression, headline)
    notes = [method_note(headline), *beside_answer(regression, headline)]
    if groups is None:
        return [*predictor_statements(regression, headline, analysis.findings, job), *notes]
    checks = sensitivity(analysis.usual) if headline.method.is_protocol else []
    said = groups.statements(spec.randomised, analysis.modifiers, spec.margin)
    return [*said, *notes, *checks, *analysis.extras.aside]


def answer_tables(analysis: CountsAnalysis) -> list[Table]:
    if groups := GroupAnswer.of(analysis.regression, analysis.headline):
        pairs = analysis.extras.pairs
        return [results_table(groups), *([pairs_table(analysis.regression, pairs)] if pairs else [])]
    return [predictor_table(analysis.regression, analysis.headline, analysis.findings)] if analysis.findings else []
