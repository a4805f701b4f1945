"""The one method that gives every effect in an answer: between groups, crude, in subgroups and without a row."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.families.negative_binomial import NegativeBinomial
from engine.families.truncated import Truncated
from engine.inference.inference import Inference
from engine.inference.leave_one_out import leave_one_out
from engine.inference.measures import UnderlyingMean
from engine.jobs import Job
from engine.modelling.regression import Regression


@dataclass(frozen=True, eq=False)
class AnswerMethod:
    """`phrase` names it inside a sentence. `infer` serves for any terms on any of the study's rows."""

    key: str
    phrase: str
    infer: Callable[[Regression, Job], Inference]
    is_protocol: bool = False


def _poisson(regression: Regression, job: Job) -> Inference:
    fit = regression.poisson(job)
    return Inference(fit, leave_one_out(fit, job))


def _truncated(regression: Regression, job: Job) -> Inference:
    fit = regression.fitter.fit(Truncated(NegativeBinomial()), job)
    return Inference(fit, leave_one_out(fit, job), UnderlyingMean())


ROBUST_POISSON = AnswerMethod("robust_poisson", "Poisson regression with robust errors", _poisson)
ROBUST_TRUNCATED = AnswerMethod(
    "robust_truncated_nb", "zero-truncated negative binomial regression with robust errors", _truncated
)


def default_method(regression: Regression) -> AnswerMethod:
    """With its zeros cut away, a mean count is not in proportion to the time at risk, as Poisson's offset assumes."""
    sample = regression.sample
    is_truncated = regression.zeros_impossible and sample.whole and not sample.zero_rows
    return ROBUST_TRUNCATED if is_truncated and sample.exposure_varies else ROBUST_POISSON
