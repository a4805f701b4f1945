"""The interactions and the sets of predictors of an analysis. Each is worked out when it is first wanted."""

from collections.abc import Iterator
from functools import partial

from engine.analyses.counts.analysis import CountsAnalysis
from engine.fitting.variables import term_title
from engine.jobs import Job
from engine.modelling.findings import Finding
from engine.modelling.interactions import Interaction, can_be_unfolded, interaction_of
from engine.modelling.predictor_sets import sets_of, stages_of
from engine.modelling.terms import term_key
from engine.presenting.interactions.tables import interaction_nodes
from engine.presenting.interactions.values import interaction_values
from engine.presenting.predictor_sets import PredictorSets
from engine.presenting.values import Values
from engine.report.tree import Deferred, Layout, Node, Section, Text


def _findings(analysis: CountsAnalysis) -> list[Finding]:
    """Without any interaction with the group that has a page of its own."""
    others = (finding for finding in analysis.findings if analysis.regression.group not in finding.term)
    return list(filter(can_be_unfolded, [*analysis.modifiers, *others]))


def interactions(analysis: CountsAnalysis, job: Job) -> dict[str, Interaction]:
    """By term, as an analysis file spells it."""
    regression, inference = analysis.regression, analysis.headline.inference
    return {term_key(found.term): interaction_of(regression, inference, found, job) for found in _findings(analysis)}


def predictor_sets(analysis: CountsAnalysis, job: Job) -> PredictorSets | None:
    regression, headline, best = analysis.regression, analysis.headline, analysis.recommended
    sets = tuple(sets_of(regression, analysis.spec.predictor_sets))
    if len(sets) < 2:
        return None
    best = best if best and best.is_ranked else None
    family = best.fit.requested if best else None
    work = partial(stages_of, regression, headline, sets, family, job)
    return PredictorSets(regression.remember(("sets", headline.inference, sets, family), work), headline, best)


def unfolded_pages(analysis: CountsAnalysis) -> Iterator[Section]:
    def of_interaction(finding: Finding, job: Job) -> tuple[Node, ...]:
        found = interaction_of(analysis.regression, analysis.headline.inference, finding, job)
        return interaction_nodes(analysis.regression, analysis.headline, found)

    def of_sets(job: Job) -> tuple[Node, ...]:
        return (found.table,) if (found := predictor_sets(analysis, job)) else ()

    choices = tuple(
        Section(
            term_key(found.term),
            term_title(found.term),
            (Deferred("unfolded", partial(of_interaction, found)),),
            reported=True,
        )
        for found in _findings(analysis)
    )
    if len(choices) == 1:
        yield Section("interaction", "Interaction", choices[0].children)
    elif choices:
        yield Section("interaction", "Interactions", (Section("term", "Show", choices, Layout.CHOICE),))
    if len(sets_of(analysis.regression, analysis.spec.predictor_sets)) > 1:
        content = Deferred("sets", of_sets) if analysis.finished else Text("Waiting for the models…", "note")
        yield Section("sets", "Sets", (content,), heading="Sets of predictors")


def unfolded_values(analysis: CountsAnalysis, job: Job) -> Values:
    found, sets = interactions(analysis, job), predictor_sets(analysis, job)
    values: Values = {"interactions": {term: interaction_values(one) for term, one in found.items()}} if found else {}
    return values | ({"predictor_sets": sets.values} if sets else {})
