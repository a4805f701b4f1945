"""R code that repeats a risk curve."""

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.models import RiskModel
from engine.inference.coefficients import coefficients
from engine.jobs import Job
from engine.presenting.r.frame import RFrame, in_r_order
from engine.presenting.r.models import imputation_comment, ours
from engine.presenting.r.syntax import comment, number, string


def write(analysis: RiskAnalysis, job: Job) -> str:
    cohort = analysis.cohort
    variables = [cohort.count, *(variable for term in cohort.covariates for variable in term)]
    frame = RFrame(analysis.answering.plain.fit.sample, variables, cohort.risk_of)
    fits = (_logistic(frame, model) for model in analysis.models.values())
    return "\n\n".join(
        [
            frame.code(),
            *imputation_comment(cohort.imputed),
            *fits,
            comment("Firth's fits are not repeated: none of these packages has them."),
        ]
    )


def _logistic(frame: RFrame, model: RiskModel) -> str:
    fit, design = model.plain.fit, model.plain.fit.sample.count_design
    found = in_r_order(design, coefficients(model.plain.as_observed))
    own = ours([coefficient.name.title for coefficient in found], [coefficient.estimate for coefficient in found])
    call = f"glm(y ~ {frame.formula(design)}, binomial, d, control = exact)"
    errors = "" if fit.sample.clusters is None else ",\n  errors = logistic_leave_one_out"
    return f"compare({string(model.shape.label)},\n  {call},\n{own},\n  loglik = {number(fit.loglik, 12)}{errors})"
