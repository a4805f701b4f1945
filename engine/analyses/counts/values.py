"""results.json for a `counts` analysis."""

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.checker import Checker, usual_model
from engine.analyses.counts.unfolding import unfolded_values
from engine.families.base import COUNT
from engine.jobs import Job
from engine.modelling.fitted import Failed, Fitted
from engine.parallel import in_parallel
from engine.presenting.trial.protocol import protocol_values
from engine.presenting.values import (
    Values,
    coefficient_values,
    effect_values,
    headline_values,
    notice_values,
    row_values,
    term_values,
)


def counts_values(analysis: CountsAnalysis) -> Values:
    headline = headline_values(analysis.usual)
    of_models = [notice for fitted in analysis.models.values() for notice in analysis.notices_of(fitted)]
    return {
        **row_values(analysis.regression.selection),
        **({"survey": analysis.survey.values} if analysis.survey else {}),
        "observed_zero_share": analysis.regression.sample.zero_share,
        "recommended": analysis.recommended and analysis.recommended.key,
        "xia_procedure": analysis.xia and analysis.xia.key,
        **({"headline": headline} if headline else {}),
        **({"protocol": protocol_values(analysis.protocol)} if analysis.protocol else {}),
        "terms": term_values(analysis.regression, analysis.headline, analysis.findings),
        **analysis.extras.values,
        "models": {key: _model(fitted, analysis.spec.zero_link) for key, fitted in analysis.models.items()},
        "tests": [
            {
                "test": comparison.test,
                "models": list(comparison.models),
                "statistic": comparison.evidence.statistic,
                "p": comparison.evidence.p,
            }
            for comparison in analysis.comparisons
        ],
        "notices": notice_values([*analysis.notices, *of_models]),
    }


def slow_values(analysis: CountsAnalysis, job: Job) -> Values:
    """What is not worked out until a page shows it, or results.json is written."""
    is_logit = analysis.spec.zero_link == "logit"
    found = in_parallel(lambda fitted: fitted.robust_coefficients(job), analysis.fitted.values(), job, workers=2)
    robust = {
        key: [coefficient_values(c, c.part is COUNT or is_logit) | {"df": c.estimate and c.estimate.df} for c in own]
        for key, own in zip(analysis.fitted, found, strict=True)
    }
    checks = {"checks": Checker(analysis, model).values(job) if (model := usual_model(analysis)) else None}
    return unfolded_values(analysis, job) | checks | analysis.missing.values(job) | {"robust_coefficients": robust}


def _model(fitted: Fitted | Failed, zero_link: str) -> Values:
    if isinstance(fitted, Failed):
        return {"status": "failed", "message": fitted.message}
    fit = fitted.fit
    values: Values = {
        "status": fitted.status,
        "message": " ".join(notice.text for notice in fitted.notices) or None,
        "loglik": fit.loglik if fitted.model.has_likelihood else None,
        "n_params": fit.n_params,
        "aic": fit.aic if fitted.is_ranked else None,
        "bic": fit.bic if fitted.is_ranked else None,
        "alpha": fitted.alpha,
        "mse": fitted.mse,
        "coefficients": [coefficient_values(c, c.part is COUNT or zero_link == "logit") for c in fitted.coefficients],
        "expected_frequencies": fitted.frequencies.sum(axis=0).tolist(),
        "fitted_zero_share": fitted.zero_share,
    }
    if alpha := fitted.dispersion:
        values |= {"alpha_se": alpha.se, "alpha_ci_low": alpha.low, "alpha_ci_high": alpha.high}
    if fitted.comparison:
        values["effect"] = effect_values(fitted.comparison)
    return values
