"""The Methods and Results of a simulation on the analyst's own data."""

from collections.abc import Sequence

from engine.analyses.own_data.methods import OWN_METHODS, chosen_methods
from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.own_data.study import OwnStudy
from engine.analyses.simulation.manuscript import rates_sentence, testing
from engine.jobs import Job
from engine.messages import Statement
from engine.modelling.menu import MODELS
from engine.presenting.manuscript.prose import assembled, findings, software
from engine.presenting.manuscript.regression import terms_phrase
from engine.presenting.values import Values
from engine.report.manuscript import Manuscript
from engine.report.references import Citations

_SHUFFLED = {"rows": "among rows", "clusters": "among whole clusters", "within_clusters": "within each cluster"}


def write(study: OwnStudy, spec: OwnDataSpec, values: Values, answer: Sequence[Statement], job: Job) -> Manuscript:
    cite = Citations()
    regression, truths = study.regression, values["truths"]
    others = [term for term in study.sample.count_design.terms if term != (study.group,)]
    design = [
        f'Data sets with no true effect of "{study.group.title}" on "{regression.outcome}" were made from the '
        f"{regression.selection.n:,} observations analysed.",
        f"Another {dropped:,} lacked a value and took no part." if (dropped := regression.selection.n_dropped) else "",
        "Visits before treatment were kept as they were, as a predictor." * bool(len(regression.selection.at_baseline)),
        f"The analyses of them were adjusted for {terms_phrase(others, cite)}." if others else "",
        f'The exposure was "{regression.exposure}".' if regression.exposure else "",
    ]
    if fitted := truths.get("fitted"):
        tied = f", with a Gaussian copula of correlation {fitted['correlation']:.2f} in clusters" * bool(spec.subject)
        design.append(
            f"In {spec.replicates:,} of them, counts were drawn from the fitted {MODELS[fitted['model']].phrase} model "
            f'as though all were in "{fitted["as_in"]}"{tied}.'
        )
    if shuffled := truths.get("shuffled"):
        design.append(
            f"In {spec.replicates:,} of them, the group labels were shuffled {_SHUFFLED[shuffled['shuffled']]}."
        )
    methods = [OWN_METHODS[key] for key in chosen_methods(spec, study.group)]
    rates = rates_sentence("The false-positive rate was", values["rates"], OWN_METHODS)
    return assembled([design, testing(methods, spec.level, cite), [software(spec)]], [findings(answer), [rates]], cite)
