"""The tests that are tried on each made-up data set. They are the analyses' own code, so they behave the same."""

from contextlib import suppress

import numpy as np

from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.own_data.study import OwnStudy
from engine.analyses.repeated.models import GEE, REPEATED_MODELS
from engine.analyses.simulation.methods import HEADLINE, PICKED
from engine.analyses.simulation.spec import methods_problem
from engine.analyses.two_groups.methods import METHODS, Method
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS, FitError
from engine.fitting.variables import Categorical
from engine.inference import distribution_free
from engine.inference.covariance import model_covariance
from engine.inference.effects import group_effects
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.fitted import fit_of
from engine.modelling.headline import headline_of
from engine.modelling.menu import MODELS
from engine.modelling.regression import Regression

UNADJUSTED = ("welch", "wilcoxon")
OWN_MODELS = {key: model for key, model in (MODELS | REPEATED_MODELS).items() if model.default}
OWN_METHODS = {
    "headline": HEADLINE,
    **{
        key: Method(model.label, model.phrase, model.short, "Means", model.style, "", key)
        for key, model in OWN_MODELS.items()
    },
    "aic": PICKED,
    **{key: METHODS[key] for key in UNADJUSTED},
}
USUAL_OWN_METHODS = ("headline", "poisson", "poisson_robust", "nb")


def chosen_methods(spec: OwnDataSpec, group: Categorical) -> tuple[str, ...]:
    keys = USUAL_OWN_METHODS if spec.methods is None else tuple(dict.fromkeys(spec.methods))
    if problem := methods_problem(keys, OWN_METHODS):
        raise UserError("bad_methods", problem)
    if len(group.levels) > 2 and set(keys) & set(UNADJUSTED):
        text = f'Welch and Wilcoxon compare two groups, and "{group.title}" has more. Leave them out of the methods.'
        raise UserError("bad_methods", text)
    if not spec.subject and set(keys) & set(REPEATED_MODELS):
        text = "Mixed models and the GEE need a column that ties rows together. Choose one, or leave them out."
        raise UserError("bad_methods", text)
    return keys


def lowest_aic(regression: Regression, spec: OwnDataSpec, job: Job) -> Fit:
    """Among the models that a counts analysis usually ranks."""
    fits = []
    for key in (key for key, model in MODELS.items() if model.default and model.has_likelihood):
        with suppress(*BREAKDOWNS):
            fits.append(fit_of(key, spec, regression, job))
    if not fits:
        raise FitError("No model could be fitted. Try fewer predictors.")
    return min(fits, key=lambda fit: round(fit.aic, 5))


def p_value(key: str, study: OwnStudy, spec: OwnDataSpec, job: Job) -> float:
    """That the groups' overall means are all equal; NaN if the method gives no answer."""
    regression, group, sample = study.regression, study.group, study.sample
    if not sample.outcome.any():
        return np.nan
    if key in UNADJUSTED:
        values, table = distribution_free.frequency_table(sample.outcome, group.values, sample.weights)
        return float(
            (distribution_free.welch(values, table) if key == "welch" else distribution_free.wilcoxon(table)).p
        )
    try:
        if key == "headline":
            p = headline_of(regression, job).overall_p
            return np.nan if p is None else p
        fit = lowest_aic(regression, spec, job) if key == "aic" else fit_of(key, spec, regression, job)
        if key == GEE and sample.clusters is not None:
            from engine.inference.gee import fit_gee  # statsmodels is slow to import

            with np.errstate(divide="raise", invalid="raise"):
                gee = fit_gee(fit, sample.clusters, study.clock, spec.correlation, job)
            fit, covariance = gee.fit, gee.sandwich
        else:
            covariance = model_covariance(fit, "likelihood" if key == "aic" else OWN_MODELS[key].errors)
        p = group_effects(Inference(fit, covariance), group, job).overall_p
        return np.nan if p is None else p
    except BREAKDOWNS:
        return np.nan
