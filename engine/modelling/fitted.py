"""Fits one model of the menu and gives its numbers, or the reason that it failed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import Boundary, Family
from engine.families.links import LINKS
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS, FitError
from engine.fitting.frequencies import Bins, binned_frequencies, expected_frequencies
from engine.fitting.likelihood import Likelihood
from engine.inference.coefficients import Coefficient, coefficients, log_alpha
from engine.inference.covariance import Covariance, model_covariance
from engine.inference.effects import GroupEffects, group_effects
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference
from engine.inference.linearised import linearised
from engine.inference.robust import robust_covariance
from engine.inference.variance_components import Component, variance_components
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.answer_method import AnswerMethod, protocol_method
from engine.modelling.boundaries import boundary_notices
from engine.modelling.menu import Description, Dispersion, Model
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.report.precision import Precision, precision

FEWEST_FREQUENCIES = 10


@dataclass(frozen=True, eq=False)
class Fitted:
    """`frequencies` are the expected numbers of 0, 1, 2 ... and `bars` those in the plot's bins, both by group.

    `inference` and all that follows from it have the model's own, classical errors or, in a survey, linearised ones.
    """

    key: str
    model: Model
    inference: Inference
    coefficients: list[Coefficient]
    log_alpha: Estimate | None
    comparison: GroupEffects | None
    frequencies: Floats
    bars: Floats
    notices: tuple[Notice, ...]
    robust_covariance: Callable[[Job], Covariance]
    _robust: dict[Precision, list[Coefficient]] = field(default_factory=dict, init=False)

    def robust_coefficients(self, job: Job) -> list[Coefficient]:
        """With leave-one-out errors, which are not worked out until they are asked for."""
        if precision() not in self._robust:
            self._robust[precision()] = coefficients(replace(self.inference, covariance=self.robust_covariance(job)))
        return self._robust[precision()]

    @property
    def fit(self) -> Fit:
        return self.inference.fit

    @property
    def status(self) -> Literal["ok", "boundary"]:
        return "boundary" if self.fit.at_boundary else "ok"

    @property
    def is_ranked(self) -> bool:
        """Whether it has a true likelihood, and so an AIC."""
        return self.model.has_likelihood and self.fit.sample.whole

    @property
    def dispersion(self) -> Dispersion | None:
        return self.model.dispersion(self.fit.family, self.log_alpha) if self.log_alpha else None

    @property
    def alpha(self) -> float | None:
        if self.dispersion:
            return self.dispersion.value
        return 0.0 if Boundary.NO_OVERDISPERSION in self.fit.boundaries else None

    @property
    def components(self) -> list[Component]:
        return variance_components(self.inference)

    @property
    def subject_sd(self) -> float | None:
        return next((component.value for component in self.components), None)

    @property
    def mse(self) -> float | None:
        return None if self.fit.means_run_off else self.fit.mse

    @property
    def zero_share(self) -> float:
        return float(self.frequencies[:, 0].sum()) / self.fit.sample.n


@dataclass(frozen=True)
class Failed:
    key: str
    model: Model
    message: str

    @classmethod
    def of(cls, key: str, model: Model, breakdown: Exception) -> "Failed":
        arithmetic = "Its arithmetic broke down. Look for extreme values, or try fewer predictors."
        return cls(key, model, str(breakdown) if isinstance(breakdown, FitError) else arithmetic)

    @property
    def notices(self) -> tuple[Notice, ...]:
        text = f"{self.model.label} could not be fitted. {self.message}"
        return (Notice("model_failed", text, "caution", finding=self.message),)


def family_of(key: str, spec: RegressionSpec) -> Family:
    return spec.menu[key].family(LINKS[spec.zero_link])


def group_numbers(regression: Regression) -> Integers:
    return regression.group.values if regression.group else np.zeros(len(regression.sample), np.int32)


def model_inference(key: str, spec: RegressionSpec, regression: Regression, job: Job) -> Inference:
    fit = fit_of(key, spec, regression, job)
    return Inference(fit, linearised(fit, job) if fit.sample.survey else model_covariance(fit, spec.menu[key].errors))


def model_method(key: str, spec: RegressionSpec) -> AnswerMethod:
    """A model of the menu, as a protocol names it."""
    phrase = "survey-weighted " * bool(spec.survey) + spec.menu[key].phrase
    method = protocol_method(key, phrase, partial(model_inference, key, spec))
    weighted = Description(f"the {phrase} model, with Taylor-linearised standard errors")
    return replace(method, description=weighted) if spec.survey else method


def fit_model(key: str, spec: RegressionSpec, regression: Regression, bins: Bins, job: Job) -> Fitted | Failed:
    """One model's failure leaves the others standing."""
    model = spec.menu[key]
    try:
        inference = model_inference(key, spec, regression, job)
        return described(key, model, inference, partial(robust_covariance, inference.fit), regression, bins, job)
    except BREAKDOWNS as error:
        return Failed.of(key, model, error)


def described(
    key: str,
    model: Model,
    inference: Inference,
    robust: Callable[[Job], Covariance],
    regression: Regression,
    bins: Bins,
    job: Job,
) -> Fitted:
    fit, found, groups = inference.fit, coefficients(inference), group_numbers(regression)
    largest = max(FEWEST_FREQUENCIES, bins.count - 2 + bins.ends_at_ceiling if bins.width == 1 else 0)
    frequencies = expected_frequencies(fit, largest, groups, job)
    return Fitted(
        key,
        model,
        inference,
        found,
        log_alpha(inference),
        group_effects(inference, regression.group, job) if regression.group else None,
        frequencies,
        binned_frequencies(fit, bins, frequencies, groups, job),
        tuple(boundary_notices(model, fit, found)),
        robust,
    )


def fit_of(key: str, spec: RegressionSpec, regression: Regression, job: Job) -> Fit:
    """Raises FitError if the model does not suit the counts."""
    family, sample = family_of(key, spec), regression.sample
    if not sample.whole and not family.allows_fractions:
        raise FitError(f'It needs whole counts, and "{regression.outcome}" has fractions.')
    if sample.zero_rows and not family.allows_zeros:
        raise FitError(f'It is for counts that cannot be 0, and "{regression.outcome}" has zeros.')
    if family.has_ceiling and not regression.ceiling:
        raise FitError(f'It is for counts out of a maximum. Say what the most is that "{regression.outcome}" could be.')
    if sample.outcome[-1] > family.largest_count:
        raise FitError(f"It is for counts up to {family.largest_count:,.0f}. Generalised Poisson has no such limit.")
    if (size := Likelihood(family, sample).size) >= sample.n:
        raise FitError(f"It has {size} parameters, which is too many for {sample.n:.0f} rows. Try fewer predictors.")
    return regression.fitter.fit(family, job)
