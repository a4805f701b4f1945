"""The Methods and Results of a search for a sample size."""

from collections.abc import Iterator, Sequence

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


def design_sentences(plan: Plan) -> Iterator[str]:
    spec = plan.spec
    if spec.shortest_follow_up not in (None, spec.follow_up):
        yield f"Planned follow-up varies evenly from {spec.shortest_follow_up:g} to {spec.follow_up:g} units of time."
    if spec.counts_dropouts:
        yield (
            f"This allows for {stated_percent(spec.dropout)} dropout at evenly spread times; those who leave count "
            "for as long as they were followed."
        )
    if spec.times_vary:
        yield f"The mean time at risk is {plan.mean_time * spec.follow_up:.3g}, and the analysis compares rates."
    if spec.cluster_size > 1:
        yield (
            f"Clusters of {spec.cluster_size:,} are randomised, with an intracluster correlation of {spec.icc:g}, and "
            "their totals are compared."
        )


def write(plan: Plan, values: Values, answer: Sequence[Statement], job: Job) -> Manuscript:
    cite = Citations()
    spec, is_raised = plan.spec, bool(plan.spec.dropout and not plan.spec.counts_dropouts)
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
        f"It was then raised to allow for {stated_percent(spec.dropout)} dropping out." * is_raised,
        *design_sentences(plan),
        f"Only an interval wholly on the good side of the margin, {spec.margin:g}, counted." if spec.margin else "",
    ]
    methods = [TWO_GROUP_METHODS[key] for key in spec.chosen_methods]
    null = "With the true ratio on the margin" if spec.margin else "With no true effect"
    rates = [
        rates_sentence(lead, [entry for entry in values["by_effect"] if entry["effect"] == effect], TWO_GROUP_METHODS)
        for effect, lead in ((1, "At that size the power was"), (0, f"{null}, the false-positive rate was"))
    ]
    return assembled([design, testing(methods, spec.level, cite), [software(spec)]], [findings(answer), rates], cite)
