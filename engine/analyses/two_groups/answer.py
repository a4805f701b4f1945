"""The answer of a `two_groups` analysis."""

from dataclasses import replace

from engine.analyses.two_groups.analysis import MethodResult, TwoGroups
from engine.analyses.two_groups.methods import METHODS
from engine.analyses.two_groups.verdicts import verdict_of
from engine.jobs import Job
from engine.messages import Notice, Statement
from engine.presenting.answer_card import answer_card
from engine.presenting.group_answer import method_note
from engine.presenting.missing.regression import beside_answer
from engine.presenting.trial.protocol import failure_notice, sensitivity
from engine.presenting.wording import lead, no_clear
from engine.report.card import Card
from engine.report.formats import p_phrase
from engine.report.precision import clear_below


def answer_of(analysis: TwoGroups) -> tuple[list[Statement], tuple[Notice, ...]]:
    """With any notices about the protocol's method."""
    key, randomised, groups = analysis.spec.protocol_model, analysis.spec.randomised, analysis.groups
    modifiers = (finding for finding in analysis.findings if analysis.group in finding.term)
    said = [*groups.statements(randomised, modifiers, analysis.spec.margin), method_note(analysis.headline)]
    said += beside_answer(analysis.regression, analysis.headline)
    if key is None:
        return said, ()
    tested, label, verdict = analysis.tested[key], METHODS[key].label, verdict_of(analysis, key)
    if tested.p is None:
        return said, (failure_notice(label),)
    text = f"The protocol's method cannot be trusted here. {verdict.reason} Report the sensitivity analysis too."
    limitation = "The data contradicted the assumptions of the protocol's method, so its p-value may be unreliable."
    notices = (Notice("protocol_unsafe", text, "caution", limitation=limitation),) if verdict.trust == "no" else ()
    if tested.fitted:
        return [*said, *sensitivity(analysis.usual)], notices
    unadjusted = "; not adjusted" if analysis.regression.adjusted_for else ""
    figures = (
        f"{label}, as the protocol fixed: {p_phrase(tested.p)}; n = {analysis.regression.selection.n:,}{unadjusted}."
    )
    verdicts = [Statement(said.finding) for said in groups.verdicts(analysis.spec.margin)]
    return [_finding(analysis, tested), Statement(figures), *sensitivity(analysis.usual), *verdicts], notices


def card_of(analysis: TwoGroups, statements: list[Statement], job: Job) -> Card:
    """A protocol's test that gives no ratio must not seem to have given the usual method's."""
    card = answer_card(statements, analysis.regression, analysis.headline, analysis.findings, job, analysis.spec.margin)
    tested = analysis.tested.get(key := analysis.spec.protocol_model or "")
    if tested is None or tested.p is None or tested.fitted:
        return card
    unadjusted = "; not adjusted" * bool(analysis.regression.adjusted_for)
    method = f"{METHODS[key].label}, as the protocol fixed{unadjusted}"
    return replace(card, estimates=(), remark=f"{p_phrase(tested.p)}; this test gives no ratio.", method=method)


def _finding(analysis: TwoGroups, tested: MethodResult) -> Statement:
    """By a test that gives no ratio."""
    reference, other = analysis.groups.names
    outcome, way = analysis.regression.outcome, "higher" if tested.direction > 0 else "lower"
    if tested.p is None or tested.p >= clear_below():
        return no_clear(f"difference in {outcome} between {other} and {reference}")
    if analysis.spec.randomised:
        return lead(f"With {other}, {outcome} tended to be {way} than with {reference}")
    return lead(f"{other} is associated with {way} {outcome} than {reference}")
