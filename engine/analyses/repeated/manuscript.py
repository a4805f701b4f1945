"""The Methods and Results of a `repeated` analysis."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.counts.answer import statements_of
from engine.analyses.counts.manuscript import article_of, manuscript_of, modelled_of
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.answer import repeated_statements
from engine.analyses.repeated.layout import baseline_name
from engine.analyses.repeated.models import LAPLACE
from engine.analyses.repeated.time_page import course_picture
from engine.inference.variance_components import Component
from engine.jobs import Job
from engine.modelling.fitted import Fitted
from engine.presenting.manuscript.prose import Sentences, quoted
from engine.presenting.manuscript.regression import estimation
from engine.presenting.ties import component_title, random_terms, several_in_print
from engine.presenting.wording import interval_phrase
from engine.report.formats import Format, every, listed, p_phrase
from engine.report.manuscript import Manuscript
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference

_CORRELATIONS = {"independent": "an independent", "exchangeable": "an exchangeable", "ar1": "an AR(1)"}


def write(analysis: RepeatedAnalysis, job: Job) -> Manuscript:
    cite, models = Citations(), [fitted.model for fitted in analysis.models.values()]
    fields = {"subject": modelled_of(analysis).subject, "working": _CORRELATIONS[analysis.spec.correlation]}
    if (random := analysis.regression.sample.random) and random.size > 1:
        models = [replace(model, estimation=LAPLACE) if model.has_likelihood else model for model in models]
        fields["random"] = random_terms(random)
    errors = estimation(models, cite, **fields)
    answer = repeated_statements(analysis, job)
    in_full = manuscript_of(analysis, answer, _visits(analysis, cite), errors, _between(analysis), cite, job)
    design, more = [*_design(analysis)], [*_change(analysis)]
    if (best := analysis.described_by) and random and len(random.groupings) > 1:
        design.append(f"Variation at each level was estimated by the best-fitting mixed model ({best.model.phrase}).")
        more.append(_levels(best))
    return article_of(analysis, statements_of(analysis, job), in_full, job, design, more, course_picture(analysis))


def _scale(fitted: Fitted) -> str:
    return "logit" if fitted.fit.family.has_ceiling else "log"


def _levels(fitted: Fitted) -> str:
    intercepts = [c for c in fitted.components if c.is_sd and not c.effects[0] and c.value is not None]
    said = [f"{_told(component)} between {several_in_print(component.grouping)}" for component in intercepts]
    return f"On the {_scale(fitted)} scale, the standard deviation was {every(said)}." if said else ""


def _design(analysis: RepeatedAnalysis) -> Sentences:
    layout = analysis.layout
    if baseline := layout.baseline:
        yield f"Counts after {baseline_name(layout)}, which preceded treatment, were analysed."
        yield "A missing baseline count was replaced by the mean." * bool(baseline.lacking and baseline.terms)
    if (visits := layout.visits) and analysis.regression.group:
        over = "all times" if visits.is_trend else f"{len(visits.labels)} visits"
        tested = ", from a model with a group-by-time interaction" * bool(analysis.courses[HEADLINE].tests)
        yield f"The effect is a population average over {over}{tested}."


def _change(analysis: RepeatedAnalysis) -> Sentences:
    if analysis.courses and (test := analysis.courses[HEADLINE].tests.get("count")):
        verb = "changed" if test.p < clear_below() else "did not clearly change"
        yield f"The ratio between the groups {verb} over time (group by time, {p_phrase(test.p)})."


def _visits(analysis: RepeatedAnalysis, cite: Citations) -> Sentences:
    layout = analysis.layout
    if baseline := layout.baseline:
        adjusted = ", whose count was adjusted for as log(x + 1)" if baseline.terms else ""
        yield f"The effect is over the visits after {baseline_name(layout)}, which came before treatment{adjusted}."
        if baseline.lacking and baseline.terms:
            marked = ", with an indicator" if len(baseline.terms) > 1 else ""
            yield f"A missing baseline count was replaced by the mean{marked} ({cite(Reference.WHITE)})."
    if visits := layout.visits:
        form = "as a trend" if visits.is_trend else f"as the visits {quoted(visits.labels)}"
        yield f'Time was "{visits.variable.title}", entered {form}.'
        if analysis.regression.group and not baseline:
            yield "The overall effect averages over all times."
        if (course := analysis.courses[HEADLINE]).tests:
            score = f"the generalised score test ({cite(Reference.BOOS)})" if course.methods else "a robust Wald test"
            yield f"Group by time was tested by {score}, in its F form."


def _between(analysis: RepeatedAnalysis) -> Sentences:
    of_missing = ("visits_missing", "baseline_missing", "only_baseline")
    yield from (notice.finding for notice in analysis.layout.notices if notice.code in of_missing)
    yield from _change(analysis)
    if best := analysis.described_by:
        yield from _spreads(best.components, _scale(best))


def _told(found: Component) -> str:
    if found.value is None or found.low is None or found.high is None:
        return f"{found.value:g}"
    return interval_phrase(found.value, found.low, found.high, Format.RATIO)


def _spreads(components: Sequence[Component], scale: str) -> Sentences:
    if len(components) > 1:
        said = [f"the {component_title(c)} was {_told(c)}" for c in components if c.value is not None]
        yield f"On the {scale} scale, {listed(said, len(said))}."
    elif components[0].value:
        yield f"The standard deviation between subjects, on the {scale} scale, was {_told(components[0])}."
