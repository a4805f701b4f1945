"""The one method that gives every effect in an answer: between groups, crude, in subgroups and without a row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.families.negative_binomial import NegativeBinomial
from engine.families.truncated import Truncated
from engine.inference.by_design import design_errors
from engine.inference.covariance import Covariance
from engine.inference.estimates import JointTest
from engine.inference.inference import Inference
from engine.inference.leave_one_out import leave_one_out
from engine.inference.measures import UnderlyingMean
from engine.inference.missed_visits import Attendance, with_missed_visits
from engine.inference.robust import robust_covariance
from engine.inference.totals import AtLeastPoisson, PoissonInference, pearson_test
from engine.jobs import Job
from engine.modelling.menu import Description
from engine.modelling.regression import Regression
from engine.report.formats import counted
from engine.report.references import Reference

# For a table of totals: the residual degrees of freedom from which errors are robust, and the p that widens them below.
ROBUST_FROM_DF, CLEAR_MISFIT = 10, 0.01
# Rows of a stratified table have a leverage near a half. There HC3 rejects 1% of true nulls, and HC2 up to 8%.
TOTALS_POWER = 0.75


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
    return Inference(fit, robust_covariance(fit, job))


def _truncated(regression: Regression, job: Job) -> Inference:
    fit = regression.fitter.fit(Truncated(NegativeBinomial()), job)
    return Inference(fit, robust_covariance(fit, job), UnderlyingMean())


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
    brief=Description("Inference rested on {errors}, which allow for overdispersion."),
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


def _plain_poisson(regression: Regression, job: Job) -> Inference:
    fit = regression.poisson(job)
    return PoissonInference(fit, Covariance(fit.covariance))


def _widened(misfit: JointTest, regression: Regression, job: Job) -> Inference:
    fit = regression.poisson(job)
    return Inference(fit, Covariance(fit.covariance * misfit.statistic / misfit.df, misfit.df, "scaled"))


def _at_least_poisson(regression: Regression, job: Job) -> Inference:
    fit = regression.poisson(job)
    robust = leave_one_out(fit, job, power=TOTALS_POWER) if fit.sample.clusters is None else design_errors(fit, job)
    return AtLeastPoisson(fit, robust, floor=Inference(fit, Covariance(fit.covariance)))


POISSON_TOTALS = AnswerMethod(
    "poisson",
    "Poisson regression",
    Description(
        "Poisson regression, which takes events to be independent, with exact limits wherever a ratio depends on just "
        "two totals of events"
    ),
    _plain_poisson,
)
AT_LEAST_POISSON = AnswerMethod(
    "robust_poisson_totals",
    ROBUST_POISSON.phrase,
    Description(
        "Poisson regression with robust standard errors, corrected for leverage midway between HC2 and HC3 ({source}) "
        "and with Satterthwaite-type degrees of freedom, or with Poisson's own where those gave the wider interval",
        Reference.MACKINNON,
    ),
    _at_least_poisson,
)
_CLUSTERED_TOTALS = AnswerMethod(
    AT_LEAST_POISSON.key,
    AT_LEAST_POISSON.phrase,
    Description("Poisson regression with {errors}, or with Poisson's own where those gave the wider interval"),
    _at_least_poisson,
)


def _method_for_totals(regression: Regression) -> AnswerMethod:
    """Robust errors need rows to spare. With few, the table's own test of fit says whether Poisson's will do."""
    sample = regression.sample
    if sample.clusters is not None:
        return _CLUSTERED_TOTALS
    if sample.n - sample.count_design.size >= ROBUST_FROM_DF:
        return AT_LEAST_POISSON
    misfit = pearson_test(regression.poisson(Job()))
    if misfit is None or misfit.p > CLEAR_MISFIT:
        return POISSON_TOTALS
    described = Description(
        "Poisson regression. Since the table clearly failed Pearson's test of fit, errors were scaled by its "
        f"dispersion ({{source}}), with t on {counted(misfit.df, 'degree')} of freedom",
        Reference.WEDDERBURN,
    )
    phrase = "Poisson regression, widened for the table's poor fit"
    return AnswerMethod("quasi_poisson", phrase, described, partial(_widened, misfit))


def protocol_method(key: str, phrase: str, infer: Callable[[Regression, Job], Inference]) -> AnswerMethod:
    described = Description(f"the {phrase} model, with its own standard errors")
    return AnswerMethod(key, f"the {phrase} model", described, infer, is_protocol=True)


def _for_survey(method: AnswerMethod, name: str) -> AnswerMethod:
    errors = "Taylor-linearised standard errors ({source})"
    described = Description(f"survey-weighted {method.description.template.format(errors=errors)}", Reference.BINDER)
    key = method.key.replace("robust", "survey")
    return AnswerMethod(key, f"survey-weighted {name} regression", described, method.infer)


_FOR_SURVEYS = {
    method: _for_survey(method, name)
    for method, name in (
        (ROBUST_POISSON, "Poisson"),
        (ROBUST_BINOMIAL, "binomial"),
        (ROBUST_TRUNCATED, "zero-truncated negative binomial"),
    )
}


def default_method(regression: Regression) -> AnswerMethod:
    method = _unweighted_method(regression)
    return _FOR_SURVEYS[method] if regression.sample.survey else method


def _unweighted_method(regression: Regression) -> AnswerMethod:
    """With its zeros cut away, a mean count is not in proportion to the time at risk, as Poisson's offset assumes."""
    sample = regression.sample
    if sample.sampling.are_totals and not _has_missed_visits(regression):
        return _method_for_totals(regression)
    # With a ceiling as its offset, the method for missed visits compares shares too.
    if regression.ceiling and not _has_missed_visits(regression):
        return ROBUST_BINOMIAL
    is_truncated = not regression.ceiling and regression.zeros_impossible and sample.whole and not sample.zero_rows
    if is_truncated and sample.exposure_varies:
        return ROBUST_TRUNCATED
    return MISSED_VISITS if _has_missed_visits(regression) else ROBUST_POISSON
