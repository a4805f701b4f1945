"""The Methods and Results of a search for a sample size."""

from collections.abc import Sequence

from engine.analyses.power.plan import Plan
from engine.analyses.simulation.manuscript import pair_phrase, rates_sentence, testing
from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.showing import stated_percent
from engine.jobs import Job
from engine.messages import Statement
from engine.presenting.manuscript.prose import assembled, findings, software
from engine.presenting.values import Values
from engine.report.manuscript import Manuscript
from engine.report.references import Citations


def write(plan: Plan, values: Values, answer: Sequence[Statement], job: Job) -> Manuscript:
    cite = Citations()
    spec = plan.spec
    design = [
        f"The sample size was found by simulating studies of two groups: {pair_phrase(plan.control, plan.treated())}.",
        f"The control group's distribution was fitted to {plan.pilot.n:,} observations of a pilot."
        if plan.pilot
        else "",
        f"The counts are for a follow-up of {spec.follow_up:g} units of time." if spec.follow_up != 1 else "",
        f"There were {spec.allocation:g} treated for each control." if spec.allocation != 1 else "",
        f"The aim was {stated_percent(spec.power)} power for {TWO_GROUP_METHODS[spec.method].phrase}.",
        f"Power was estimated from {spec.replicates:,} replicates at each of several sizes, and the size read from a "
        "line through the probit of power against the root of the size.",
        f"It was then raised to allow for {stated_percent(spec.dropout)} dropping out." if spec.dropout else "",
    ]
    methods = [TWO_GROUP_METHODS[key] for key in spec.chosen_methods]
    rates = [
        rates_sentence(lead, [entry for entry in values["by_effect"] if entry["effect"] == effect], TWO_GROUP_METHODS)
        for effect, lead in ((1, "At that size the power was"), (0, "With no true effect, the false-positive rate was"))
    ]
    return assembled([design, testing(methods, spec.level, cite), [software(spec)]], [findings(answer), rates], cite)
