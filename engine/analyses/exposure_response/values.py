"""results.json for an `exposure_response` analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from itertools import compress

import numpy as np

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.models import Estimation, RiskModel
from engine.analyses.exposure_response.risks import Risks
from engine.analyses.exposure_response.spec import FIRTH, USUAL_MODELS
from engine.fitting.forms import Banded, Spline
from engine.messages import Notice
from engine.presenting.values import (
    Values,
    coefficient_values,
    difference_values,
    notice_values,
    ratio_values,
    row_values,
)
from engine.report.tree import ROW_LEVEL


def risk_values(analysis: RiskAnalysis, notices: Iterable[Notice], separations: Mapping[str, str]) -> Values:
    """`separations` explains each separated model, by its key."""
    asked, models, tests = analysis.spec.models or USUAL_MODELS, {}, analysis.tests
    for model in analysis.models.values():
        for estimation in filter(None, (model.plain, model.firth)):
            models[estimation.key] = _model(analysis, model, estimation, separations.get(estimation.key))
    for key in asked:
        if failure := analysis.failures.get(key.removesuffix(FIRTH)):
            models[key] = {"status": "failed", "message": str(failure)}
    answering = analysis.answering.shown
    return {
        **row_values(analysis.cohort.analysed),
        **({"n_subjects": analysis.cohort.subject_count} if analysis.cohort.subject else {}),
        "event": analysis.cohort.event,
        "events": analysis.cohort.events_analysed,
        "recommended": analysis.recommended.shown.key,
        "paper_choice": analysis.paper_choice,
        "headline": {"model": answering.key, **_contrast(analysis.chosen[answering], analysis.target, analysis.versus)},
        "association": tests.association and asdict(tests.association),
        "linearity": {key: test and asdict(test) for key, test in tests.linearity.items()},
        "models": models,
        "notices": notice_values(notices),
    }


def _model(analysis: RiskAnalysis, model: RiskModel, estimation: Estimation, message: str | None) -> Values:
    fit, chosen = estimation.fit, analysis.chosen[estimation]
    x, order = np.unique(np.concatenate([estimation.curve.x, chosen.x]), return_index=True)
    curve = {"x": x.tolist()}
    for key, name in (("p", "risk"), ("low", "low"), ("high", "high")):
        values = np.concatenate([getattr(estimation.curve, name), getattr(chosen, name)])[order]
        curve[key] = [None if np.isnan(value) else value for value in values.tolist()]
    # The whole curve ends at the largest count.
    is_usual = (x <= analysis.cohort.tally.usual_top) | np.isin(x, chosen.x)
    found: Values = {
        "status": "boundary" if fit.at_boundary else "ok",
        **({"message": message} if message else {}),
        "loglik": fit.loglik,
        "n_params": fit.n_params,
        "aic": fit.aic,
        "curve": {key: list(compress(values, is_usual)) for key, values in curve.items()},
        ROW_LEVEL: {"curve": curve},
        "contrasts": [_contrast(chosen, count, analysis.versus) for count in analysis.at],
        "coefficients": [coefficient_values(coefficient) | {"part": "risk"} for coefficient in estimation.coefficients],
    }
    if isinstance(model.count, Banded):
        found["cuts"] = list(model.count.cuts)
    elif isinstance(model.count, Spline):
        found["knots"] = list(model.count.knots)
    else:
        slope = estimation.coefficients[1].estimate
        found["slope"] = {"estimate": slope and slope.value, "se": slope and slope.se}
    if estimation is model.shown and (validation := analysis.validations.get(model.key)):
        found |= {"brier": validation.brier, "auc": validation.auc}
    return found


def _contrast(risks: Risks, count: float, versus: float) -> Values:
    contrast = risks.contrast(count, versus)
    odds = ratio_values(contrast.log_odds_ratio, "odds_ratio")
    return {"x": count, "versus": versus, **odds, **difference_values(contrast.difference)}
