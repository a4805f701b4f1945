"""Each group against the reference, crude and adjusted."""

from dataclasses import dataclass

from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.headline import Headline, headline_of
from engine.modelling.regression import Regression


@dataclass(frozen=True)
class Contrast:
    """`level` against the reference. Where a group had no events there is a `p` but no ratio."""

    level: str
    log_ratio: Estimate | None
    p: float | None


def contrasts_of(headline: Headline) -> tuple[Contrast, ...]:
    effects = headline.comparison.effects if headline.comparison else ()
    return tuple(Contrast(effect.level, effect.log_ratio, headline.p(effect)) for effect in effects)


def crude_headline(regression: Regression, method: AnswerMethod, job: Job) -> Headline:
    """With the group, and any time, as the only predictors, on the same rows, exposures and clusters."""
    assert regression.group is not None
    kept = (term for term in regression.sample.count_design.terms if set(term) <= {regression.group, regression.time})
    return headline_of(regression.with_terms(tuple(kept), job), job, method)
