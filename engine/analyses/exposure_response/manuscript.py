"""The Methods and Results of a risk curve."""

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.answer import statements_of
from engine.analyses.exposure_response.article import article_of
from engine.analyses.exposure_response.spec import SHAPES
from engine.fitting.forms import SteppedSpline
from engine.inference.comparison import CLOSE
from engine.inference.validation import FOLDS
from engine.jobs import Job
from engine.presenting.manuscript import regression as shared
from engine.presenting.manuscript.prose import Sentences, assembled, closing_in_full, findings, plan
from engine.report.formats import Format, counted, every, format_value, p_phrase
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference

_IMPUTED = (
    "Estimates and Wald tests were pooled over the imputations. Knots and bands were fixed, and shapes compared, in "
    "the complete rows."
)
_SCALES = {"raw": "the count", "log1p": "the logarithm of the count + 1"}


def write(analysis: RiskAnalysis, job: Job) -> Manuscript:
    cohort, spec, cite = analysis.cohort, analysis.spec, Citations()
    methods = [
        [
            f'The risk of {cohort.risk_of} was related to the count "{cohort.count.title}" by logistic regression, '
            + (
                f"adjusted for {shared.terms_phrase(cohort.covariates, cite)}."
                if cohort.covariates
                else "without covariates."
            ),
            "Each row stood for as many observations as its weight." if spec.weights else "",
            _IMPUTED if cohort.imputed else shared.complete_cases(bool(cohort.selection.n_dropped)),
            *plan(spec),
        ],
        _shapes(analysis, cite),
        closing_in_full(spec),
    ]
    left_out = f", and {cohort.selection.n_dropped:,} left out" if cohort.selection.n_dropped else ""
    tied = f" of {counted(cohort.subject_count, 'subject')}" if cohort.subject else ""
    numbers = [
        f"There were {cohort.counted(cohort.n)}{tied} analysed{left_out}; {cohort.events:,} "
        f"({format_value(analysis.prevalence, Format.PERCENT)}) had the event.",
        *(notice.text for notice in cohort.selection.notices),
    ]
    in_full = assembled(
        methods,
        [
            [] if cohort.imputed else numbers,
            findings(statements_of(analysis)),
            _comparison(analysis),
            [notice.finding for notice in analysis.cautions],
        ],
        cite,
    )
    return article_of(analysis, in_full)


def _shapes(analysis: RiskAnalysis, cite: Citations) -> Sentences:
    forms = [
        (shared.form_of(model.count, cite) or "as it is")
        + (" and a step at zero" if isinstance(model.count, SteppedSpline) else "")
        for model in analysis.models.values()
    ]
    yield f"Following {cite(Reference.REN)}, the count was entered {'; '.join(forms)}."
    if subject := analysis.cohort.subject:
        yield (
            f'Observations with the same "{subject}" were not taken as independent: intervals and tests used '
            f"leave-one-subject-out standard errors ({cite(Reference.MACKINNON)}) with Satterthwaite-type degrees of "
            "freedom, and describe the average over the population."
        )
    else:
        yield "Models were fitted by maximum likelihood, with Wald intervals from the observed information."
    if firth := [model.shape.phrase for model in analysis.models.values() if model.shown.is_firth]:
        method = f"Firth's penalised likelihood ({cite(Reference.FIRTH)})"
        yield f"For {every(firth)}, the estimates reported are by {method}."
    if any(model.is_corrected for model in analysis.models.values()):
        yield (
            "Where a covariate had sparse categories, the intercept was then corrected so that the mean predicted "
            f"risk was the one observed ({cite(Reference.PUHR)})."
        )
    if analysis.cohort.covariates:
        yield "Risks are averaged over the covariates of all those analysed; odds ratios are for like covariates."
    why = ", which assumes least about the shape, whatever its AIC" if analysis.answering.key == "spline" else ""
    yield f"The main result is from {analysis.answering.shape.phrase}{why}."
    if len(analysis.models) > 1:
        yield (
            f"Shapes were compared by AIC ({cite(Reference.AKAIKE)}), the simplest within {CLOSE} of the lowest being "
            f"preferred, and by {FOLDS}-fold cross-validation{' of whole subjects' if subject else ''}."
        )
    if any(analysis.tests.linearity.values()):
        tests = (
            "pooled Wald tests" if analysis.cohort.imputed else "robust Wald tests" if subject else "likelihood ratios"
        )
        yield f"Straight lines in the log-odds were tested against splines by {tests}."
    if (inflation := analysis.tests.inflation) > 1:
        yield (
            f"Likelihood-ratio statistics were divided by {format_value(inflation, Format.RATIO)}, to allow for the "
            "many intercepts of a covariate's categories."
        )


def _comparison(analysis: RiskAnalysis) -> Sentences:
    if len(analysis.models) > 1:
        figures = [f"{format_value(m.aic, Format.STATISTIC)} for {m.shape.phrase}" for m in analysis.models.values()]
        yield f"AIC was {every(figures)}, so the preferred shape was {analysis.recommended.shape.phrase}."
    tests = [f"{p_phrase(test.p)} in {_SCALES[key]}" for key, test in analysis.tests.linearity.items() if test]
    yield f"Tests of departure from a straight line gave {every(tests)}." if tests else ""
    if analysis.failures:
        yield f"No fit was possible for {every([SHAPES[key].phrase for key in analysis.failures])}."
