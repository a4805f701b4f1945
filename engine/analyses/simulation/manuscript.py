"""The Methods and Results of a simulation of false positives."""

from collections.abc import Iterable, Sequence

from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.rates import CONFIDENCE
from engine.analyses.simulation.showing import phrase, stated_percent
from engine.analyses.simulation.spec import SimulationSpec
from engine.analyses.simulation.truth import TrueDistribution
from engine.analyses.two_groups.methods import Method
from engine.jobs import Job
from engine.modelling.menu import MODELS
from engine.presenting.manuscript.prose import Sentences, answer_sentences, assembled, every, software
from engine.presenting.values import Values
from engine.report.formats import Format, format_value, ranged
from engine.report.manuscript import Manuscript
from engine.report.tree import Node


def write(spec: SimulationSpec, values: Values, answer: Sequence[Node], job: Job) -> Manuscript:
    truths = [pair_phrase(*truth.groups(spec.ratio)) for truth in spec.truths]
    sizes = every([" and ".join(f"{each:,}" for each in dict.fromkeys(spec.sizes(n))) for n in spec.first_sizes])
    design = [
        f"Studies of two groups were simulated, after Horton et al. 2007, with {sizes} people a group.",
        f"The true distribution{'s were' if len(truths) > 1 else ' was'}: {'; '.join(truths)}.",
        f"There were {spec.replicates:,} replicates of each distribution and size.",
        "Where the true means differed, the same groups were simulated with equal means too."
        * any(each["without_effect"] for each in values["rates"]),
    ]
    methods = [TWO_GROUP_METHODS[key] for key in spec.chosen_methods]
    rates = rates_sentence(
        "Across the scenarios, the share of studies that rejected was", values["rates"], TWO_GROUP_METHODS
    )
    return assembled(
        [design, testing(methods, spec.level), [software(spec)]],
        [answer_sentences(answer, with_choice=True), [rates]],
    )


def pair_phrase(first: TrueDistribution, second: TrueDistribution) -> str:
    one, other = (f"{MODELS[each.model].phrase} ({each.description})" for each in (first, second))
    return f"{one} in both groups" if one == other else f"{one} in the first group and {other} in the second"


def testing(methods: Iterable[Method], level: float) -> Sentences:
    names = list(methods)
    yield (
        f"Each data set was analysed by {every([phrase(each) for each in names])}, two-sided at the "
        f"{stated_percent(level)} level."
    )
    if TWO_GROUP_METHODS["headline"] in names:
        yield "The headline test is Poisson regression with robust (HC3) errors and t (MacKinnon and White 1985)."
    yield (
        "A replicate in which a method gave no p-value was counted as not rejecting. Simulation error (Morris et al. "
        f"2019) is shown by exact {CONFIDENCE:.0%} intervals (Clopper and Pearson 1934)."
    )


def rates_sentence(lead: str, entries: list[Values], methods: dict[str, Method]) -> str:
    told = []
    for key in dict.fromkeys(each["method"] for each in entries):
        own = [each["rate"] for each in entries if each["method"] == key]
        told.append(f"{ranged(own, lambda rate: format_value(rate, Format.PERCENT))} for {phrase(methods[key])}")
    return f"{lead} {every(told)}."
