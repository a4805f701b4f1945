"""A fit's parameters in the predictors' own units."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.families.base import Part
from engine.fitting.likelihood import Likelihood
from engine.fitting.variables import Name, Term
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference


@dataclass(frozen=True)
class Coefficient:
    """`estimate` is None where there is no finite one; `aliased` columns were left out."""

    part: Part
    name: Name
    term: Term
    estimate: Estimate | None
    aliased: bool = False


def coefficient_gradients(likelihood: Likelihood, part: Part) -> Floats:
    """Each coefficient of a part as a combination of the parameters, shape (columns, parameters)."""
    to_coefficients = likelihood.designs[part].to_coefficients
    gradients = np.zeros((len(to_coefficients), likelihood.size))
    gradients[:, likelihood.places[part]] = to_coefficients
    return gradients


def coefficients(inference: Inference) -> list[Coefficient]:
    """Every coefficient of the requested family, the count part first."""
    fit, found = inference.fit, []
    for part, design in Likelihood(fit.requested, fit.sample).designs.items():
        estimates: list[Estimate | None] = [None] * len(design.names)
        if part in fit.likelihood.places:
            estimates = inference.estimates(
                list(map(inference.combination, coefficient_gradients(fit.likelihood, part)))
            )
        if part in fit.lost_intercepts:
            estimates[0] = None
        for column, (name, term) in enumerate(zip(design.names, design.term_of, strict=True)):
            found.append(Coefficient(part, name, term, estimates[column], column in design.aliased))
    return found


def log_alpha(inference: Inference) -> Estimate | None:
    place = inference.fit.log_alpha_place
    return (
        None
        if place is None
        else inference.estimate(inference.combination(np.eye(inference.fit.likelihood.size)[place]))
    )
