"""The Methods and Results of a simulation of false positives."""

from collections.abc import Iterable, Sequence

from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.rates import CONFIDENCE
from engine.analyses.simulation.showing import stated_percent
from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.simulation.truth import TrueDistribution
from engine.analyses.two_groups.methods import Method
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.menu import MODELS
from engine.presenting.manuscript.prose import Sentences, assembled, findings, software
from engine.presenting.values import Values
from engine.report.formats import Format, every, format_value, ranged
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference


def write(spec: SimulationSpec, values: Values, answer: Sequence[Statement], job: Job) -> Manuscript:
    cite = Citations()
    truths = [pair_phrase(*truth.groups(spec.ratio)) for truth in spec.truths]
    sizes = every([" and ".join(f"{size:,}" for size in dict.fromkeys(spec.sizes(n))) for n in spec.first_sizes])
    design = [
        f"Studies of two groups were simulated, after {cite(Reference.HORTON)}, with {sizes} people a group.",
        f"The true distribution{'s were' if len(truths) > 1 else ' was'}: {'; '.join(truths)}.",
        f"There were {spec.replicates:,} replicates of each distribution and size.",
        "Where the true means differed, the same groups were simulated with equal means too."
        * any(entry["without_effect"] for entry in values["rates"]),
    ]
    methods = [TWO_GROUP_METHODS[key] for key in spec.chosen_methods]
    rates = rates_sentence(
        "Across the scenarios, the share of studies that rejected was", values["rates"], TWO_GROUP_METHODS
    )
    return assembled([design, testing(methods, spec.level, cite), [software(spec)]], [findings(answer), [rates]], cite)


def pair_phrase(first: TrueDistribution, second: TrueDistribution) -> str:
    one, other = (
        f"{MODELS[distribution.model].phrase} ({distribution.description})" for distribution in (first, second)
    )
    return f"{one} in both groups" if one == other else f"{one} in the first group and {other} in the second"


def testing(methods: Iterable[Method], level: float, cite: Citations) -> Sentences:
    names = list(methods)
    yield (
        f"Each data set was analysed by {every([method.phrase for method in names])}, two-sided at the "
        f"{stated_percent(level)} level."
    )
    if TWO_GROUP_METHODS["headline"] in names:
        yield f"The headline test is Poisson regression with robust (HC3) errors and t ({cite(Reference.MACKINNON)})."
    yield (
        "A replicate in which a method gave no p-value was counted as not rejecting. Simulation error "
        f"({cite(Reference.MORRIS)}) is shown by exact {CONFIDENCE:.0%} intervals ({cite(Reference.CLOPPER)})."
    )


def rates_sentence(lead: str, entries: list[Values], methods: dict[str, Method]) -> str:
    told = []
    for key in dict.fromkeys(entry["method"] for entry in entries):
        own = [entry["rate"] for entry in entries if entry["method"] == key]
        told.append(f"{ranged(own, lambda rate: format_value(rate, Format.PERCENT))} for {methods[key].phrase}")
    return f"{lead} {every(told)}."
