"""The model that a protocol fixed beforehand, which then gives every effect, and how far its test can be trusted."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from scipy import special

from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.variables import Categorical
from engine.inference.comparison import SIGNIFICANT
from engine.inference.covariance import sandwich
from engine.inference.effects import GroupEffects, group_effects
from engine.inference.inference import Inference
from engine.inference.robust import robust_covariance
from engine.jobs import Job
from engine.messages import ChangeSpec, UserError
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.headline import Headline, headline_of
from engine.modelling.regression import Regression


@dataclass(frozen=True, eq=False)
class Protocol:
    """`led` is the headline by the protocol's `method`; None if that gives no estimate. `usual` is the default's."""

    method: AnswerMethod
    usual: Headline
    led: Headline | None = None
    false_alarms: float | None = None


def follow_protocol(method: AnswerMethod, regression: Regression, usual: Headline, job: Job) -> Protocol:
    """Groups that the default cannot compare stay so, and keep their exact test."""
    assert regression.group is not None and usual.comparison is not None
    try:
        led = headline_of(regression, job, method)
    except BREAKDOWNS:
        return Protocol(method, usual)
    assert led.comparison is not None
    pairs = list(zip(usual.comparison.effects, led.comparison.effects, strict=True))
    estimates = [own.log_ratio for default, own in pairs if default.log_ratio]
    if not estimates or not all(estimates):
        return Protocol(method, usual)
    effects = tuple(own if default.log_ratio else default for default, own in pairs)
    comparison = replace(led.comparison, effects=effects, joint=usual.comparison.joint and led.comparison.joint)
    rate = false_alarms_of(led.fit, comparison, regression.group, job) if led.fit.has_true_likelihood else None
    return Protocol(method, usual, replace(led, comparison=comparison, notices=usual.notices), rate)


def false_alarm_rate(understatement: float) -> float:
    """How often a test at 5% rejects a true null if the real standard error is this many times the one it uses."""
    return float(2 * special.ndtr(special.ndtri(SIGNIFICANT / 2) / max(understatement, 1e-9)))


def false_alarms_of(fit: Fit, comparison: GroupEffects, group: Categorical, job: Job) -> float | None:
    """For a model's worst test of a group's effect, judged by its own sandwich errors."""
    errors = robust_covariance(fit, job) if isinstance(fit.likelihood, LaplaceLikelihood) else sandwich(fit)
    robust = group_effects(Inference(fit, errors), group, job)
    rates = [
        false_alarm_rate(real.log_ratio.se / own.log_ratio.se)
        for own, real in zip(comparison.effects, robust.effects, strict=True)
        if own.log_ratio and real.log_ratio and own.log_ratio.se > 0
    ]
    return max(rates, default=None)


def check_protocol(key: str | None, known: Collection[str]) -> None:
    if key is not None and key not in known:
        text = f'The protocol model "{key}" is not one that this analysis has. Use one of: {", ".join(known)}.'
        raise UserError("unknown_model", text, ChangeSpec("Name none", {"protocol_model": None}))
