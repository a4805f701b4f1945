"""The card of an `exposure_response` analysis."""

from collections.abc import Sequence

import numpy as np

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import LARGEST_ODDS_RATIO, count_text, method_of
from engine.fitting.variables import term_title
from engine.messages import Statement
from engine.report.card import Card, CardEstimate
from engine.report.formats import counted, listed, p_phrase, sentence_case


def risk_card(analysis: RiskAnalysis, statements: Sequence[Statement]) -> Card | None:
    """None if the covariates leave nothing to estimate, when the paragraphs say all that there is."""
    if analysis.tests.foretold:
        return None
    cohort, test, risks = analysis.cohort, analysis.tests.association, analysis.chosen[analysis.answering.shown]
    odds = risks.contrast(analysis.target, analysis.versus).log_odds_ratio
    label = f"Odds ratio, {count_text(analysis.target)} against {count_text(analysis.versus)}"
    is_usable = odds and max(map(abs, odds.interval)) <= np.log(LARGEST_ODDS_RATIO)
    adjusted = listed([term_title(term) for term in cohort.covariates], 3)
    link = [f"{p_phrase(test.p)} for any link"] if test else []
    size = f"n = {cohort.analysed.n:,}, with {counted(cohort.events_analysed, 'event')}"
    pooled = f", pooled over {len(cohort.tables)} imputations" * bool(cohort.tables)
    return Card(
        statements[0].text,
        (CardEstimate(label, *odds.exponentiated),) if odds and is_usable else (),
        remark=". ".join(["; ".join([*link, size]), *(said.text for said in statements if said.on_card)]),
        method=sentence_case(method_of(analysis.answering)) + pooled + (adjusted and f"; adjusted for {adjusted}"),
    )
