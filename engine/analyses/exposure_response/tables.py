"""The tables of an `exposure_response` result."""

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import SCALES, count_text
from engine.analyses.exposure_response.models import RiskModel
from engine.arrays import totals_by
from engine.fitting.forms import Banded, Spline
from engine.inference.comparison import SIGNIFICANT
from engine.inference.estimates import JointTest, exponentiated
from engine.inference.validation import FOLDS
from engine.presenting.wording import P_HEADER, interval_cells, interval_headers
from engine.report.formats import Format, listed
from engine.report.tree import Cell, Header, Row, Table

_FIRTH_NOTE = "Firth's fit, with Wald intervals. Where none or all have the event, read them as rough."


def bands_table(analysis: RiskAnalysis) -> Table | None:
    model, tally = analysis.models.get("categories"), analysis.cohort.tally
    if model is None or not isinstance(model.count, Banded):
        return None
    bands = model.count.band_of(tally.counts)
    people, events = totals_by(bands, tally.people), totals_by(bands, tally.events)
    rows = []
    for band, level in enumerate(model.count.levels):
        odds = exponentiated(model.shown.coefficients[band].estimate) if band else (1.0, "", "")
        rows.append(Row((level, people[band], events[band], events[band] / people[band], *odds)))
    headers = (
        Header(model.count.title),
        Header("n", Format.WHOLE),
        Header("Events", Format.WHOLE),
        Header("Observed risk", Format.PERCENT),
        *_odds_headers(),
    )
    notes = ["Odds ratios are against the first band" + (", adjusted." if analysis.cohort.covariates else ".")]
    notes += [_FIRTH_NOTE] * model.shown.is_firth
    return Table("bands", "The bands of model B", headers, tuple(rows), tuple(notes))


def tests_table(analysis: RiskAnalysis) -> Table:
    def row(question: str, test: JointTest | None, yes: str, term: str) -> Row:
        if test is None:
            return Row((question, None, None, None, "Cannot be tested"), term=term)
        return Row(
            (question, test.statistic, test.df, test.p, yes if test.p < SIGNIFICANT else "Not clearly"), term=term
        )

    rows = [row("Is the risk linked to the count?", analysis.tests.association, "Yes", "")]
    for key, test in analysis.tests.linearity.items():
        rows.append(row(f"Do the log-odds bend in {SCALES[key]}?", test, "Yes", "linearity"))
    headers = (Header("Question"), Header("Chi-square", Format.STATISTIC), Header("df", Format.WHOLE), P_HEADER)
    method = "Wald test with leave-one-subject-out errors," if analysis.cohort.subject else "likelihood-ratio test"
    note = f"Each is a {method} against a spline. A small sample can hide a bend."
    return Table("tests", "Tests of the shape", (*headers, Header("Verdict")), tuple(rows), (note,))


def ranking_table(analysis: RiskAnalysis) -> Table:
    headers = (
        Header("Model"),
        Header("Parameters", Format.WHOLE, term="parameters"),
        Header("AIC", Format.STATISTIC, term="aic"),
        Header("Above lowest", Format.STATISTIC, term="aic"),
        Header("Brier × 100", Format.STATISTIC, "Cross-validated", "brier"),
        Header("AUC", Format.ESTIMATE, "Cross-validated", "auc"),
        Header("Chosen by"),
    )
    rows = []
    for model in sorted(analysis.models.values(), key=lambda model: model.aic):
        validation, is_best = analysis.validations.get(model.key), model is analysis.recommended
        scores = (100 * validation.brier, validation.auc) if validation else (None, None)
        chosen = listed(["Countwise"] * is_best + ["Ren's rule"] * (model.key == analysis.paper_choice))
        cells: tuple[Cell, ...] = (
            model.label,
            model.n_params,
            model.aic,
            model.aic - analysis.lowest.aic,
            *scores,
            chosen,
        )
        rows.append(Row(cells, "strong" if is_best else "body", term="firth" * model.shown.is_firth))
    whole = " of whole subjects" if analysis.cohort.subject else ""
    notes = [
        f"Lower is better for AIC and Brier, and higher for AUC. Cross-validation has {FOLDS} random folds{whole}."
    ]
    if any(model.shown.is_firth for model in analysis.models.values()):
        notes.append("Where Firth's fit is shown, the AIC is still that of the ordinary fit.")
    return Table("ranking", "The models compared", headers, tuple(rows), tuple(notes))


def contrast_table(analysis: RiskAnalysis, model: RiskModel) -> Table:
    risks, rows = analysis.chosen[model.shown], []
    for index, count in enumerate(analysis.at):
        contrast = risks.contrast(count, analysis.versus)
        against = (*exponentiated(contrast.log_odds_ratio), *interval_cells(contrast.difference))
        if contrast.log_odds_ratio and contrast.log_odds_ratio.se == 0:
            against = (1.0, "", "", "", "", "")
        cells = (count_text(count), risks.risk[index], risks.low[index], risks.high[index], *against)
        rows.append(Row(cells, "strong" if count == analysis.target else "body"))
    headers = (
        Header(model.count.title),
        *interval_headers("Risk", Format.PERCENT, "averaged_risk"),
        *_odds_headers(),
        *interval_headers("Difference", Format.CHANGE, "risk_difference"),
    )
    notes = ["Differences are in percentage points. Intervals hold only if this shape is the right one."]
    if analysis.cohort.covariates:
        notes.append("Risks are averaged over all the covariates. Odds ratios compare those that are alike in them.")
    notes += [_FIRTH_NOTE] * model.shown.is_firth
    title = f"{model.label}: risks against a count of {count_text(analysis.versus)}"
    return Table(f"contrasts_{model.key}", title, headers, tuple(rows), tuple(notes))


def coefficient_table(model: RiskModel) -> Table:
    headers = (
        Header("Term"),
        Header("Log-odds", Format.ESTIMATE, term="coefficient"),
        Header("SE", Format.ESTIMATE, term="standard_error"),
        *_odds_headers(),
        P_HEADER,
    )
    rows, notes = [], []
    for coefficient in model.shown.coefficients:
        estimate = coefficient.estimate
        has_ratio = coefficient.term and not isinstance(coefficient.term[0], Spline)
        odds = exponentiated(estimate) if has_ratio else ("",) * 3
        value, se, p = (estimate.value, estimate.se, estimate.p) if estimate else (None,) * 3
        rows.append(Row((coefficient.name.title, value, se, *odds, p)))
    if isinstance(model.count, Spline):
        knots = listed(list(map(count_text, model.count.knots)))
        notes.append(f"The spline's knots are at counts of {knots}. Its terms mean little one by one.")
    return Table(f"coefficients_{model.key}", f"{model.label}: coefficients", headers, tuple(rows), tuple(notes))


def _odds_headers() -> tuple[Header, ...]:
    return interval_headers("Odds ratio", Format.RATIO, "risk_odds_ratio")
