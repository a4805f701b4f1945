"""The Methods and Results of a simulated epidemic."""

from collections.abc import Sequence

from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.exposure_response.spec import SHAPES
from engine.jobs import Job
from engine.messages import Statement
from engine.presenting.manuscript.prose import assembled, findings, software
from engine.presenting.values import Values
from engine.report.formats import Format, every, format_value
from engine.report.manuscript import Manuscript
from engine.report.references import Citations, Reference


def write(spec: EpidemicSpec, values: Values, answer: Sequence[Statement], job: Job) -> Manuscript:
    cite = Citations()
    snapshots = values["snapshots"]
    spread = f"negative binomial (alpha {spec.partner_alpha:g})" if spec.partner_alpha else "Poisson"
    rule = (
        f"once they had had {spec.threshold:,} contacts with infected partners"
        if spec.rule == "threshold"
        else f"with a chance of {spec.chance:.4g} at each contact with an infected partner"
    )
    shapes = [shape.phrase for key, shape in SHAPES.items() if key in snapshots[0]["rmse"]]
    methods = [
        [
            f"An epidemic was simulated in a closed population of {spec.population:,} people, "
            f"after {cite(Reference.REN)}.",
            f"Numbers of partners were {spread} with mean {spec.partner_mean:g}, and partners were "
            + ("drawn afresh in each generation." if spec.partners == "redrawn" else "the same in every generation."),
            f"At the start {_share(spec.starting_prevalence)} were infected, and people became infected {rule}.",
            f"Snapshots were to be taken at prevalences of {every(list(map(_share, spec.prevalences)))}.",
        ],
        [
            f"From each snapshot, {spec.samples:,} samples of {spec.sample_size:,} people were drawn "
            f"without replacement.",
            f"Risk was modelled in each by logistic regression on the number of partners, with {every(shapes)}; the "
            f"bands were also fitted by Firth's method ({cite(Reference.FIRTH)}).",
            "Each fit was judged by its root mean squared error (RMSE) from the population's own risks, over people.",
        ],
        [software(spec)],
    ]
    return assembled(methods, [findings(answer), map(_errors, snapshots)], cite)


def _share(share: float) -> str:
    return f"{100 * share:.4g}%"


def _errors(snapshot: Values) -> str:
    errors = [
        f"{format_value(snapshot['rmse'][key], Format.STATISTIC)} for {shape.phrase}"
        for key, shape in SHAPES.items()
        if key in snapshot["rmse"]
    ]
    prevalence = format_value(snapshot["prevalence"], Format.PERCENT)
    return (
        f"At a prevalence of {prevalence} (generation {snapshot['generation']:,}), the mean RMSE in "
        f"percentage points was {every(errors)}."
    )
