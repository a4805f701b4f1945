"""The answer, the reasons for the recommended shape, and what separation means here."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.analyses.exposure_response.analysis import PAPER_HIGH_PREVALENCE, PAPER_LARGE_SAMPLE, RiskAnalysis
from engine.analyses.exposure_response.cohort import Cohort
from engine.analyses.exposure_response.models import RiskModel
from engine.analyses.exposure_response.spec import SHAPES
from engine.arrays import totals_by
from engine.fitting.variables import Variable, term_title
from engine.inference.coefficients import coefficients
from engine.inference.comparison import CLOSE, SIGNIFICANT
from engine.inference.estimates import Estimate, JointTest
from engine.messages import Notice, Statement
from engine.presenting.wording import interval_name, interval_phrase
from engine.report.card import Card, CardEstimate
from engine.report.formats import Format, counted, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below
from engine.report.tree import Layout, Section, Text

EVENTS_FOR_A_COEFFICIENT = 10
LARGEST_ODDS_RATIO = 1e6
SCALES = {"raw": "the count", "log1p": "ln(count + 1)"}


def _percent(share: float) -> str:
    return format_value(share, Format.PERCENT)


def count_text(count: float) -> str:
    return f"{count:,.12g}"


def compared(analysis: RiskAnalysis) -> str:
    return f"{count_text(analysis.target)} against {count_text(analysis.versus)}"


def _is_usable(log_odds_ratio: Estimate) -> bool:
    return bool(max(map(abs, log_odds_ratio.interval)) <= np.log(LARGEST_ODDS_RATIO))


def statements_of(analysis: RiskAnalysis) -> list[Statement]:
    cohort, test = analysis.cohort, analysis.tests.association
    risks = analysis.chosen[analysis.answering.shown]
    odds, difference = analysis.contrast()
    ends = {count: risks.risk[risks.index(count)] for count in (analysis.versus, analysis.target)}
    figures = _figures(ends)
    subject = f'"{cohort.count.title}"'
    if analysis.tests.foretold:
        titles = listed([f'"{term_title(term)}"' for term in cohort.covariates], 5)
        return [
            Statement(f"Nothing can be learnt about {subject} with these covariates.", style="answer"),
            Statement(
                f"Who has {cohort.risk_of} can be told for certain from {titles} alone.",
                "Remove any covariate that repeats the outcome or follows from it.",
            ),
        ]
    brief = ""
    if test is None:
        answer = f"The risk of {cohort.risk_of} by {subject} is about {figures}"
    elif test.p >= clear_below():
        link = f"link between {subject} and the risk of {cohort.risk_of}: it is about {figures}"
        answer, brief = f"There was no clear {link}", f"No clear {link}."
    elif direction := direction_of(analysis):
        answer = f"Higher {subject} is associated with a {direction} risk of {cohort.risk_of}: {figures}"
    else:
        answer = f"The risk of {cohort.risk_of} varies with {subject}: it is {_figures(ends | _turn(analysis, ends))}"
    details = [f"{p_phrase(test.p)} for any link"] if test else []
    tied = f" observations of {counted(cohort.subject_count, 'subject')}" if cohort.subject else ""
    details.append(f"n = {cohort.analysed.n:,}{tied}, with {counted(cohort.events_analysed, 'event')}")
    if odds and difference:
        details.insert(
            0, f"From {method_of(analysis.answering)}, {compared(analysis)}: {contrast_phrase(odds, difference)}"
        )
    adjusted = f" Adjusted for {listed([term_title(t) for t in cohort.covariates], 5)}." if cohort.covariates else ""
    return [Statement(answer + ".", brief=brief, style="answer"), Statement("; ".join(details) + "." + adjusted)]


def risk_card(analysis: RiskAnalysis, statements: Sequence[Statement]) -> Card | None:
    """None if the covariates leave nothing to estimate, when the paragraphs say all that there is."""
    if analysis.tests.foretold:
        return None
    cohort, test, odds = analysis.cohort, analysis.tests.association, analysis.contrast().log_odds_ratio
    adjusted = listed([term_title(term) for term in cohort.covariates], 3)
    link = [f"{p_phrase(test.p)} for any link"] if test else []
    size = f"n = {cohort.analysed.n:,}, with {counted(cohort.events_analysed, 'event')}"
    pooled = f", pooled over {len(cohort.tables)} imputations" * bool(cohort.tables)
    return Card(
        statements[0].text,
        (CardEstimate(f"Odds ratio, {compared(analysis)}", *odds.exponentiated),) if odds and _is_usable(odds) else (),
        remark=". ".join(["; ".join([*link, size]), *(said.text for said in statements if said.on_card)]),
        method=sentence_case(method_of(analysis.answering)) + pooled + (adjusted and f"; adjusted for {adjusted}"),
    )


def _figures(risks: dict[float, float]) -> str:
    return listed([f"{_percent(risks[count])} at {count_text(count)}" for count in sorted(risks)])


def _turn(analysis: RiskAnalysis, ends: dict[float, float]) -> dict[float, float]:
    """The deepest dip or highest peak between two counts, which their risks alone would hide."""
    curve = analysis.answering.shown.curve
    beyond = np.maximum(min(ends.values()) - curve.risk, curve.risk - max(ends.values()))
    beyond[(curve.x <= min(ends)) | (curve.x >= max(ends))] = 0
    turn = beyond.argmax()
    return {round(float(curve.x[turn]), 2): curve.risk[turn]} if beyond[turn] > 0.005 else {}


def method_of(model: RiskModel) -> str:
    return model.shape.phrase + (" by Firth's method" if model.shown.is_firth else "")


def contrast_phrase(log_odds_ratio: Estimate, difference: Estimate) -> str:
    odds = interval_phrase(*log_odds_ratio.exponentiated, Format.RATIO)
    if not _is_usable(log_odds_ratio):
        odds = "too extreme to be of use"
    value, low, high = (f"{100 * figure:z.1f}".replace("-", "−") for figure in (difference.value, *difference.interval))
    return f"odds ratio {odds}, risk difference {value} percentage points ({interval_name()} {low} to {high})"


def direction_of(analysis: RiskAnalysis) -> str:
    """Empty unless the two counts clearly differ in risk, and the curve seldom turns back where most people are."""
    shown, tally = analysis.answering.shown, analysis.cohort.tally
    lower, higher = sorted((analysis.versus, analysis.target))
    estimate = analysis.chosen[shown].contrast(higher, lower).log_odds_ratio
    moves = np.diff(shown.curve.risk[shown.curve.x <= max(tally.quantile(0.95), tally.counts[1], higher)])
    if estimate is None or not estimate.p < clear_below():
        return ""
    steady = np.sign(estimate.value) * moves.sum() > 0.75 * np.abs(moves).sum()
    return ("higher" if estimate.value > 0 else "lower") if steady else ""


def recommendation(analysis: RiskAnalysis) -> Section:
    best, paper = analysis.recommended, SHAPES[analysis.paper_choice]
    beside = "agrees" if best.shape is paper else f"would choose {paper.phrase}"
    title = f"Recommended: {method_of(best)}. Ren's rule of thumb {beside}. Why?"
    return Section(
        "why", title, tuple(Text(reason, "bullet") for reason in _reasons(analysis)), Layout.FOLDED, reported=True
    )


def _reasons(analysis: RiskAnalysis) -> Iterator[str]:
    best, lowest = analysis.recommended, analysis.lowest
    others = sorted((model for model in analysis.models.values() if model is not best), key=lambda model: model.aic)
    if not others:
        yield "It is the only model fitted."
    elif best is not lowest:
        yield (
            f"It is the simplest of the models that fit about equally well: its AIC is within {CLOSE} of the lowest, "
            f"which is that of {lowest.shape.phrase}."
        )
    elif len(analysis.close) > 1:
        equals = listed([model.shape.phrase for model in analysis.close[1:]])
        yield f"It has the lowest AIC, and is no more complex than {equals}, which would fit about equally well."
    else:
        yield f"It has the lowest AIC, by {others[0].aic - best.aic:,.1f} from {others[0].shape.phrase}."
    if others and (validations := analysis.validations):
        rival = min(others, key=lambda model: validations[model.key].brier)
        yield (
            f"On those left out of the fit its Brier score × 100 is {100 * validations[best.key].brier:.2f}, against "
            f"{100 * validations[rival.key].brier:.2f} for {rival.shape.phrase}, the best of the others. "
            "Lower is better."
        )
    yield " ".join(linearity_verdict(key, test) for key, test in analysis.tests.linearity.items())
    if best is not analysis.answering:
        yield (
            f"The answer is still read from {analysis.answering.shape.phrase}, because intervals from a model chosen "
            "for its fit are too narrow. Every model's figures are under Estimates."
        )
    if best.key == "categories" and analysis.spec.cuts is not None:
        yield "If you chose the cuts by looking at the risks, the bands seem better and surer here than they are."
    yield (
        "Ren and colleagues (2014) advise bands for a large sample with a low prevalence, and otherwise ln(x + 1); "
        f"they did not try a spline. Here n = {analysis.cohort.n:,} and the prevalence is "
        f"{_percent(analysis.prevalence)}. Countwise reads large as {PAPER_LARGE_SAMPLE:,} or more, and low as under "
        f"{PAPER_HIGH_PREVALENCE:.0%}."
    )


def linearity_verdict(key: str, test: JointTest | None) -> str:
    if test is None:
        return f"A straight line in {SCALES[key]} cannot be tested on these data."
    if test.p < SIGNIFICANT:
        return f"The log-odds are not a straight line in {SCALES[key]} ({p_phrase(test.p)})."
    return f"The log-odds show no clear bend in {SCALES[key]} ({p_phrase(test.p)})."


def separation_cause(cohort: Cohort, model: RiskModel) -> str:
    """What in the data leaves a separated model without finite estimates."""
    lost = [
        coefficient
        for coefficient in coefficients(model.plain.as_observed)
        if coefficient.estimate is None and not coefficient.aliased and coefficient.term
    ]
    variables = dict.fromkeys(variable for coefficient in lost for variable in coefficient.term)
    causes = [cause for variable in variables for cause in _one_sided(cohort, variable)]
    titles = listed([f'"{variable.title}"' for variable in variables], 4)
    return sentence_case(listed(causes, 3) or f"some values of {titles} tell for certain who has the event")


def separation_text(cause: str, models: list[RiskModel]) -> str:
    names = listed([model.shape.phrase for model in models])
    return (
        f"{cause}. This is separation: with {names}, an ordinary fit has no finite odds ratio there, so Firth's fit, "
        "which is always finite, is shown instead."
    )


def _one_sided(cohort: Cohort, variable: Variable) -> Iterator[str]:
    if (groups := variable.categories) is None:
        return
    people, events = (totals_by(groups.values, cohort.weights * tallied) for tallied in (1, cohort.outcome))
    for who, alike in (("none", events == 0), ("every one", events == people)):
        if alike.any():
            levels = listed([groups.levels[level] for level in np.flatnonzero(alike)], 4)
            yield f'{who} has the event where "{variable.title}" is {levels} (n = {people[alike].sum():,.0f})'


def notices_of(analysis: RiskAnalysis) -> list[Notice]:
    cohort, answering = analysis.cohort, analysis.answering
    notices = list(cohort.notices)
    for key, error in analysis.failures.items():
        unasked = error.code == "too_few_counts" and key not in (analysis.spec.models or ())
        notices.append(Notice(error.code, str(error)) if unasked else error.notice)
    by_cause: dict[str, list[RiskModel]] = {}
    for model in analysis.models.values():
        notices += model.notices
        if model.separated:
            by_cause.setdefault(separation_cause(cohort, model), []).append(model)
    for cause, models in by_cause.items():
        matters = answering in models or analysis.recommended in models
        notices.append(Notice("separation", separation_text(cause, models), "caution" if matters else "info"))
    if answering.is_corrected and not answering.separated:
        text = (
            "With so many small categories, an ordinary fit exaggerates odds ratios, so Firth's fit is shown instead."
        )
        notices.append(Notice("small_sites", text))
    if cohort.subject:
        text = (
            f'Intervals and tests allow for the {cohort.subject_count:,} subjects in "{cohort.subject}", and '
            "cross-validation keeps each whole. AIC takes the rows as independent, so its ranking is only rough."
        )
        notices.append(Notice("clustered", text))
    rarer = min(cohort.events_analysed, cohort.analysed.n - cohort.events_analysed)
    if rarer / cohort.design_effect < EVENTS_FOR_A_COEFFICIENT * (answering.n_params - 1):
        verb = "has" if rarer == 1 else "have"
        worth = f", worth about {rarer / cohort.design_effect:,.0f} independent ones" * bool(cohort.subject)
        text = (
            f"Only {cohort.counted(rarer)} {verb} the rarer outcome{worth}, for "
            f"{counted(answering.n_params - 1, 'coefficient')}. With fewer than about {EVENTS_FOR_A_COEFFICIENT} "
            "for each, odds ratios tend to be exaggerated, so read the results as rough."
        )
        notices.append(Notice("few_events", text, "caution"))
    low, high = cohort.tally.counts[[0, -1]]
    if outside := [count for count in analysis.at if not low <= count <= high]:
        at = listed(list(map(count_text, outside)))
        said = Statement(
            f'The data on "{cohort.count.title}" do not reach {at}, so the risk there rests on the shape of the '
            "model alone.",
            quoting=f'"{cohort.count.title}" runs from {count_text(low)} to {count_text(high)} in the data, so the '
            f"risk at {at} rests on the shape of the model alone.",
        )
        in_answer = analysis.target in outside or analysis.versus in outside
        notices.append(said.notice("extrapolation", "caution" if in_answer else "info"))
    return [notice for place, notice in enumerate(notices) if notice not in notices[:place]]
