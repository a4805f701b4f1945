"""Each group against the reference, crude and adjusted."""

from dataclasses import dataclass

from engine.fitting.design import Design
from engine.inference.estimates import Estimate
from engine.jobs import Job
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


def crude_headline(regression: Regression, job: Job) -> Headline:
    """With the group as the only predictor, on the same rows, exposures and clusters."""
    assert regression.group is not None
    design = Design(((regression.group,),), regression.sample.weights, job)
    return headline_of(regression.redesigned(design, design), job)
