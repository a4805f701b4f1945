"""The answer's estimates and test of each term. A main effect is averaged over whatever it interacts with."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import all_whole, totals_by
from engine.data.time_units import PERIODS_A_YEAR
from engine.families.base import COUNT
from engine.fitting.forms import Banded, Logged, Spline
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical, Dated, Term, Variable
from engine.inference.coefficients import coefficient_gradients
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference
from engine.inference.quantity import Quantity
from engine.jobs import Job
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression

# Two values of a variable, the first of which is compared with the second, by a title for that comparison.
Steps = dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Finding:
    """A term's log ratios by what they compare, and the p of all of them together.

    `quantities` are those log ratios in the answer's own fit, unless they had to come from one without an interaction.
    """

    term: Term
    log_ratios: dict[str, Estimate | None]
    p: float | None
    quantities: dict[str, Quantity]
    in_interaction: bool = False

    @property
    def finite(self) -> dict[str, Estimate]:
        return {title: log_ratio for title, log_ratio in self.log_ratios.items() if log_ratio}

    @property
    def clearest(self) -> tuple[str, Estimate]:
        """Of those that are `finite`, which there must be."""
        return max(self.finite.items(), key=lambda named: abs(named[1].statistic))


def findings_of(regression: Regression, headline: Headline, job: Job) -> list[Finding]:
    """One for each term that was not left out. Those of the group are in `headline`."""

    def work_out() -> list[Finding]:
        terms = (term for term in regression.sample.count_design.terms if term != (regression.group,))
        return list(filter(None, (_finding(regression, headline, term, job) for term in terms)))

    return regression.remember(("findings", headline), work_out)


def log_ratios_of(findings: Iterable[Finding]) -> dict[str, Estimate | None]:
    return {title: log_ratio for finding in findings for title, log_ratio in finding.log_ratios.items()}


def _finding(regression: Regression, headline: Headline, term: Term, job: Job) -> Finding | None:
    job.check()
    terms = regression.sample.count_design.terms
    others = tuple(other for other in terms if not set(term) < set(other))
    if others == terms:
        return _as_ratios_of_means(headline.inference, term, job)
    if len(term) == 1 and (averaged := _averaged(headline.inference, term[0], job)):
        return averaged
    # An empty or tiny cell leaves nothing to average over, so the term is judged without its interactions.
    found = _as_ratios_of_means(headline.method.infer(regression.with_terms(others, job), job), term, job)
    return found and replace(found, quantities={}, in_interaction=True)


def _as_ratios_of_means(inference: Inference, term: Term, job: Job) -> Finding | None:
    """Under a ceiling the coefficients are log odds ratios, which lie much further from 1."""
    found = _outermost(inference, term)
    if found is None or not inference.fit.family.has_ceiling:
        return found
    if len(term) > 1:
        quantities = {f"{title} (ratio of odds ratios)": quantity for title, quantity in found.quantities.items()}
        return Finding(term, _estimated(inference, quantities), found.p, quantities)
    quantities = _log_ratios_of_means(inference, term[0], job)
    test = inference.test(list(quantities.values()))
    return Finding(term, _estimated(inference, quantities), test.p if test else found.p, quantities)


def _log_ratios_of_means(inference: Inference, variable: Variable, job: Job) -> dict[str, Quantity]:
    """Of overall means, as for a group."""
    steps = steps_of(variable, inference.fit.sample)
    values = dict.fromkeys(value for pair in steps.values() for value in pair)
    means = {value: inference.average({variable.name: value}, job).log() for value in values}
    return {title: means[value] - means[against] for title, (value, against) in steps.items()}


def _averaged(inference: Inference, variable: Variable, job: Job) -> Finding | None:
    quantities = _log_ratios_of_means(inference, variable, job)
    test = inference.test(list(quantities.values()))
    return Finding((variable,), _estimated(inference, quantities), test.p, quantities, True) if test else None


def _outermost(inference: Inference, term: Term) -> Finding | None:
    """For a term that no other contains. A level that can give no estimate is left out of the test."""
    likelihood, design = inference.fit.likelihood, inference.fit.sample.count_design
    own = [column for column, owner in enumerate(design.term_of) if owner == term]
    kept = [column for column in own if column not in design.aliased]
    if not kept:
        return None
    gradients = coefficient_gradients(likelihood, COUNT)
    quantities = {design.names[column].title: inference.combination(gradients[column]) for column in kept}

    def along(steps: Steps) -> dict[str, Quantity]:
        moves = (term[0].encode(np.array(pair)) @ [1, -1] for pair in steps.values())
        return {title: inference.combination(move @ gradients[own]) for title, move in zip(steps, moves, strict=True)}

    if len(term) == 1 and not isinstance(term[0], Categorical | Banded):
        quantities = along(steps_of(term[0], inference.fit.sample))
    log_ratios = _estimated(inference, quantities)
    test = next(iter(log_ratios.values())) if len(own) == 1 else inference.test_estimable(gradients[kept])
    if test and len(term) == 1 and kept == own and not any(log_ratios.values()) and (levels := term[0].categories):
        commonest = int(totals_by(levels.values, inference.fit.sample.weights).argmax())
        quantities = along(steps_of(term[0], inference.fit.sample, commonest))
        log_ratios = _estimated(inference, quantities)
    return Finding(term, log_ratios, test.p if test else None, quantities)


def _estimated(inference: Inference, quantities: dict[str, Quantity]) -> dict[str, Estimate | None]:
    return dict(zip(quantities, inference.estimates(list(quantities.values())), strict=True))


def steps_of(variable: Variable, sample: Sample, reference: int = 0) -> Steps:
    title, values = variable.title, variable.values
    if isinstance(variable, Categorical | Banded):
        levels, at = variable.levels, variable.cuts if isinstance(variable, Banded) else range(len(variable.levels))
        others = (place for place in range(len(levels)) if place != reference)
        return {f"{title}: {levels[place]} vs {levels[reference]}": (at[place], at[reference]) for place in others}
    if isinstance(variable, Spline):
        # A spline's coefficients mean nothing alone, so each later knot is compared with the first.
        knots = np.array(variable.knots)
        first, *later = knots.round(max(0, 2 - math.floor(math.log10(np.diff(knots).min())))).tolist()
        return {f"{title}: {knot:.15g} vs {first:.15g}": (knot, first) for knot in later}
    if isinstance(variable, Logged):
        centre = math.exp(np.average(np.log1p(values), weights=sample.weights))
        return {f"{title}, per doubling (of its value + 1)": (centre * 2**0.5 - 1, centre / 2**0.5 - 1)}
    if variable.is_categorical:
        return {f"{title}, {values.max():g} vs {values.min():g}": (float(values.max()), float(values.min()))}
    # A round change, of about the predictor's own spread.
    centre = float(np.average(values, weights=sample.weights))
    if isinstance(variable, Dated):
        spans: dict[str, float] = {unit: 1 / count for unit, count in PERIODS_A_YEAR.items() if unit != "quarter"}
        unit = max((unit for unit in spans if spans[unit] <= np.ptp(values)), key=spans.__getitem__, default="day")
        return {f"{title}, per {unit} later": (centre + spans[unit] / 2, centre - spans[unit] / 2)}
    step = 10.0 ** math.floor(math.log10(1.2 * math.sqrt(np.average((values - centre) ** 2, weights=sample.weights))))
    step = 1.0 if step < 1 and all_whole(values) else step
    return {f"{title}, per {step:,.15g} more": (centre + step / 2, centre - step / 2)}


def answer_quantities(regression: Regression, headline: Headline, job: Job) -> dict[str, Quantity]:
    """The answer's log ratios by title or, where there is no predictor, its log mean or rate."""
    if regression.group and headline.comparison:
        (reference, *means), first = headline.comparison.means, regression.group.levels[0]
        pairs = zip(headline.comparison.effects, means, strict=True)
        return {
            f"{effect.level} vs {first}": mean.log() - reference.log() for effect, mean in pairs if effect.log_ratio
        }
    if findings := findings_of(regression, headline, job):
        return {title: quantity for finding in findings for title, quantity in finding.quantities.items()}
    sample = regression.sample
    rate = headline.inference.average({}, job) * (1 / float(np.average(np.exp(sample.offset), weights=sample.weights)))
    return {regression.outcome: rate.log()}
