"""The one method that gives every effect in an answer: between groups, crude, in subgroups and without a row."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.families.negative_binomial import NegativeBinomial
from engine.families.truncated import Truncated
from engine.inference.by_design import design_errors
from engine.inference.inference import Inference
from engine.inference.measures import UnderlyingMean
from engine.inference.missed_visits import Attendance, with_missed_visits
from engine.jobs import Job
from engine.modelling.menu import Description
from engine.modelling.regression import Regression


@dataclass(frozen=True, eq=False)
class AnswerMethod:
    """`phrase` names it inside a sentence. `infer` serves for any terms on any of the study's rows.

    `description` completes "It was estimated by" in the Methods, which fill in any leave-one-out `{errors}`.
    `brief` has any whole sentences that even the short Methods must add. One that `imputes` leaves nobody out for a
    missing value.
    """

    key: str
    phrase: str
    description: Description
    infer: Callable[[Regression, Job], Inference]
    is_protocol: bool = False
    brief: Description | None = None
    imputes: bool = False


def _simplest(regression: Regression, job: Job) -> Inference:
    fit = regression.simplest(job)
    return Inference(fit, design_errors(fit, job))


def _truncated(regression: Regression, job: Job) -> Inference:
    fit = regression.fitter.fit(Truncated(NegativeBinomial()), job)
    return Inference(fit, design_errors(fit, job), UnderlyingMean())


def _missed_visits(regression: Regression, job: Job) -> Inference:
    """A subgroup, or the study without one subject, may have no visit missed."""
    if regression.time is None or not _has_missed_visits(regression):
        return _simplest(regression, job)
    return with_missed_visits(regression.poisson(job), regression.time, regression.group, job)


def _has_missed_visits(regression: Regression) -> bool:
    return regression.time is not None and bool(Attendance.of(regression.sample, regression.time).missed.any())


MISSED_VISITS = AnswerMethod(
    "robust_poisson_missed_visits",
    "Poisson regression with robust errors, allowing for missed visits",
    Description(
        "Poisson regression with {errors}. Each missed visit counted as its expected value given the subject's earlier "
        "counts, by sequential regression, and the errors allow for that; this assumes that visits were missed at "
        "random, given those counts and the predictors"
    ),
    _missed_visits,
)
ROBUST_POISSON = AnswerMethod(
    "robust_poisson",
    "Poisson regression with robust errors",
    Description(
        "Poisson regression with {errors}, which does not assume that the counts are Poisson and does not depend on "
        "any choice among models"
    ),
    _simplest,
)
ROBUST_BINOMIAL = AnswerMethod(
    "robust_binomial",
    "binomial regression with robust errors",
    Description(
        "logistic regression of each count out of its maximum with {errors}, which does not assume that the counts "
        "are binomial; a ratio of mean counts is then the ratio of mean shares"
    ),
    _simplest,
)
ROBUST_TRUNCATED = AnswerMethod(
    "robust_truncated_nb",
    "zero-truncated negative binomial regression with robust errors",
    Description(
        "zero-truncated negative binomial regression with {errors}, because a count could not be 0 and the exposures "
        "differed; rates are those that underlie the counts seen"
    ),
    _truncated,
)


def protocol_method(key: str, phrase: str, infer: Callable[[Regression, Job], Inference]) -> AnswerMethod:
    described = Description(f"the {phrase} model, with its own standard errors")
    return AnswerMethod(key, f"the {phrase} model", described, infer, is_protocol=True)


def default_method(regression: Regression) -> AnswerMethod:
    """With its zeros cut away, a mean count is not in proportion to the time at risk, as Poisson's offset assumes."""
    if regression.ceiling:
        return ROBUST_BINOMIAL
    sample = regression.sample
    is_truncated = regression.zeros_impossible and sample.whole and not sample.zero_rows
    if is_truncated and sample.exposure_varies:
        return ROBUST_TRUNCATED
    return MISSED_VISITS if _has_missed_visits(regression) else ROBUST_POISSON
