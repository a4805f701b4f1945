"""results.json for a `counts` analysis."""

from engine.analyses.counts.analysis import CountsAnalysis
from engine.families.base import COUNT
from engine.modelling.fitted import Failed, Fitted
from engine.presenting.values import (
    Values,
    coefficient_values,
    effect_values,
    headline_values,
    notice_values,
    row_values,
)


def counts_values(analysis: CountsAnalysis) -> Values:
    headline = headline_values(analysis.headline)
    of_models = [notice for each in analysis.models.values() for notice in each.notices]
    return {
        **row_values(analysis.regression.selection),
        "observed_zero_share": analysis.regression.sample.zero_share,
        "recommended": analysis.recommended and analysis.recommended.key,
        "xia_procedure": analysis.xia and analysis.xia.key,
        **({"headline": headline} if headline else {}),
        **({"protocol": analysis.protocol.values} if analysis.protocol else {}),
        **analysis.extras.values,
        "models": {key: _model(each, analysis.spec.zero_link) for key, each in analysis.models.items()},
        "tests": [
            {"test": each.test, "models": list(each.models), "statistic": each.evidence.statistic, "p": each.evidence.p}
            for each in analysis.comparisons
        ],
        "notices": notice_values([*analysis.notices, *of_models]),
    }


def _model(each: Fitted | Failed, zero_link: str) -> Values:
    if isinstance(each, Failed):
        return {"status": "failed", "message": each.message}
    fit = each.fit
    values: Values = {
        "status": each.status,
        "message": " ".join(notice.text for notice in each.notices) or None,
        "loglik": fit.loglik if each.model.has_likelihood else None,
        "n_params": fit.n_params,
        "aic": fit.aic if each.is_ranked else None,
        "bic": fit.bic if each.is_ranked else None,
        "alpha": each.alpha,
        "mse": fit.mse,
        "coefficients": [coefficient_values(c, c.part is COUNT or zero_link == "logit") for c in each.coefficients],
        "expected_frequencies": each.frequencies.sum(axis=0).tolist(),
        "fitted_zero_share": each.zero_share,
    }
    if alpha := each.dispersion:
        values |= {"alpha_se": alpha.se, "alpha_ci_low": alpha.low, "alpha_ci_high": alpha.high}
    if each.comparison:
        values["effect"] = effect_values(each.comparison)
    return values
