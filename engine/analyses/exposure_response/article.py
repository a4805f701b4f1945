"""What a journal prints of a risk curve."""

from dataclasses import replace

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import contrast_phrase, count_text, direction_of, notices_of
from engine.analyses.exposure_response.missing import beside_answer
from engine.analyses.exposure_response.plots import risk_plot
from engine.modelling.menu import Description
from engine.modelling.missing.completing import imputation_sentences
from engine.presenting.checks.cautions import joined
from engine.presenting.manuscript.limitations import limitations
from engine.presenting.manuscript.methods import terms_phrase
from engine.presenting.manuscript.prose import Sentences, assembled, closing, were
from engine.presenting.wording import estimate_header, interval_name, ratio_figures
from engine.report.formats import Format, format_value, p_phrase
from engine.report.manuscript import MainEstimate, Manuscript
from engine.report.plot import Plot
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference
from engine.report.tree import Cell, Figures, Header, Row, Table
from engine.report.unit_words import counted_as, units

_FORMS = {
    "raw": "as a straight line in the log-odds",
    "categories": "in bands",
    "log1p": "as log(x + 1)",
    "spline": "as a restricted cubic spline in log(x + 1)",
}


def article_of(analysis: RiskAnalysis, supplement: Manuscript) -> Manuscript:
    cite, cohort = Citations(), analysis.cohort
    written = assembled([_methods(analysis, cite)], [_numbers(analysis), _association(analysis)], cite)
    ratio = analysis.contrast().log_odds_ratio
    estimate = MainEstimate(
        cohort.risk_of,
        f"{cohort.count.title}, {count_text(analysis.target)} vs {count_text(analysis.versus)}",
        "odds ratio",
        "Logistic regression" + (f"; adjusted for {terms_phrase(cohort.covariates)}" if cohort.covariates else ""),
        f"{cohort.analysed.n:,}",
        ratio.exponentiated if ratio else None,
        ratio.p if ratio else None,
    )
    return replace(
        written,
        tables=(_risks(analysis),),
        figures=(_curve(analysis),),
        limitations=limitations(joined(notices_of(analysis), analysis.cautions)),
        estimates=(estimate,),
        supplement=supplement,
    )


def _methods(analysis: RiskAnalysis, cite: Citations) -> Sentences:
    cohort, answering = analysis.cohort, analysis.answering
    source = f" ({cite(Reference.HARRELL)})" if answering.key == "spline" else ""
    yield (
        f"The risk of {cohort.risk_of} was related to {cohort.count.title} by logistic regression, with the count "
        f"entered {_FORMS[answering.key]}{source}."
    )
    if cohort.covariates:
        yield f"The model adjusted for {terms_phrase(cohort.covariates)}."
        yield "Risks were standardised to the covariates of the whole sample; odds ratios are conditional on them."
    if answering.shown.is_firth:
        method = f"Firth's penalised likelihood ({cite(Reference.FIRTH)})"
        correction = f", with its intercept corrected ({cite(Reference.PUHR)})" if answering.is_corrected else ""
        yield f"It was fitted by {method}{correction}."
    if cohort.subject:
        yield f"Jackknife standard errors allowed for clustering by {cohort.subject} ({cite(Reference.MACKINNON)})."
    if len(analysis.models) > 1:
        yield f"Other shapes of the curve were compared with it, following {cite(Reference.REN)}."
    if cohort.imputed:
        yield Description(imputation_sentences(cohort.imputed), Reference.BARNARD).written(cite)
    elif cohort.selection.n_dropped:
        yield "Those with missing data were excluded (complete-case analysis)."
    yield from closing(analysis.spec)


def _numbers(analysis: RiskAnalysis) -> Sentences:
    cohort, lost = analysis.cohort, analysis.cohort.analysed.n_dropped
    tied = f" from {counted_as(cohort.subject_count, units('subjects'))}" if cohort.subject else ""
    n, events = cohort.analysed.n, cohort.events_analysed
    share = format_value(events / n, Format.PERCENT)
    yield f"The analysis included {cohort.counted(n)}{tied}; {events:,} ({share}) had the event."
    yield f"A further {lost:,} {were(lost)} excluded for missing data." * bool(lost)


def _association(analysis: RiskAnalysis) -> Sentences:
    cohort, test, risks = analysis.cohort, analysis.tests.association, analysis.chosen[analysis.answering.shown]
    count, risk = cohort.count.title, f"risk of {cohort.risk_of}"
    if analysis.tests.foretold:
        yield f"The covariates alone determined the outcome, so no association with {count} could be estimated."
        return
    if test is None:
        yield f"The association between {count} and the {risk} could not be tested (Table 1, Figure 1)."
    else:
        claim = f"The {risk} varied with {count}"
        if test.p >= clear_below():
            claim = f"There was no clear association between {count} and the {risk}"
        elif direction := direction_of(analysis):
            claim = f"Higher {count} was associated with a {direction} {risk}"
        yield f"{claim} ({p_phrase(test.p)}; Table 1, Figure 1)."
    target, versus = (
        f"{format_value(risks.risk[risks.index(at)], Format.PERCENT)} at a count of {count_text(at)}"
        for at in (analysis.target, analysis.versus)
    )
    odds, difference = analysis.contrast()
    figures = f": {contrast_phrase(odds, difference)}" if odds and difference else ""
    yield f"The risk was {target}, against {versus}{figures}."
    yield from (said.finding for said in beside_answer(analysis))


def _risks(analysis: RiskAnalysis) -> Table:
    risks, rows = analysis.chosen[analysis.answering.shown], []
    for index, count in enumerate(analysis.at):
        contrast = risks.contrast(count, analysis.versus)
        gap = contrast.difference and contrast.difference.scaled(100)
        against: tuple[Cell, ...] = (
            ratio_figures(contrast.log_odds_ratio),
            Figures.of((gap.value, *gap.interval), Format.AMOUNT) if gap else None,
        )
        risk = Figures.of((100 * ends[index] for ends in (risks.risk, risks.low, risks.high)), Format.AMOUNT)
        rows.append(Row((count_text(count), risk, *(("Reference", "") if count == analysis.versus else against))))
    headers = (
        Header(analysis.cohort.count.title),
        estimate_header("Risk, %", "averaged_risk"),
        estimate_header("Odds ratio", "odds_ratio"),
        estimate_header("Difference, percentage points", "risk_difference"),
    )
    return Table("risks", f"Risk of {analysis.cohort.risk_of} by {analysis.cohort.count.title}", headers, tuple(rows))


def _curve(analysis: RiskAnalysis) -> Plot:
    """The answer's curve alone. The supplement has the other shapes."""
    plot = risk_plot(analysis)
    others = {model.label for model in analysis.models.values() if model is not analysis.answering}
    kept = tuple(mark for mark in plot.marks if mark.series.shown and mark.series.label not in others)
    caption = f"The curve is the modelled risk, and the points are observed shares, each with its {interval_name()}."
    caption += " Rare counts are pooled." + " Only the curve is adjusted." * bool(analysis.cohort.covariates)
    return replace(plot, key="curve", marks=kept, caption=caption, cuts=None)
