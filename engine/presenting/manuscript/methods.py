"""The short Methods of a regression of counts. The supplement has them in full."""

from collections.abc import Sequence

from engine.fitting.forms import Banded, Logged, Spline
from engine.fitting.variables import Categorical, Term, level_name
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.regression import Regression
from engine.modelling.spec import TrialSpec
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, closing
from engine.presenting.nouns import count_phrase, row_word
from engine.presenting.strata import strata_of
from engine.presenting.ties import left_out, several_in_print, structure
from engine.presenting.trial.margin import margin_method
from engine.report.formats import every, sentence_case
from engine.report.references import Citations, Reference

_MOST_GROUPS_NAMED = 8


def short_methods(modelled: Modelled, design: Sentences, cite: Citations, leavers: Sentences = ()) -> list[Sentences]:
    spec, regression, method = modelled.spec, modelled.regression, modelled.headline.method
    subject, levels = modelled.subject, regression.sample.random.groupings if regression.sample.random else ()
    if len(levels) > 1:
        subject = every([level.title for level in left_out(modelled.usual)])
        design = [f"Observations came from {structure(levels, several_in_print)}.", *design]
    lead = "Rates" if regression.exposure else "Mean counts"
    lead += " were compared" if regression.group else " were modelled"
    excluded = f"{sentence_case(row_word(regression))} with missing data were excluded (complete-case analysis)."
    return [
        [
            _outcome(regression),
            *_tally(modelled),
            *grouping(spec, regression),
            *_protocol_test(modelled),
            *estimation(lead, method, subject, cite),
            *adjustment(regression),
            *_estimand(regression),
            *design,
            *_sensitivity(modelled),
        ],
        [
            *_further(modelled, cite),
            excluded * (bool(regression.selection.n_dropped) and not method.imputes),
            *leavers,
            *closing(spec),
        ],
    ]


def _outcome(regression: Regression) -> str:
    said = f"The outcome, {regression.outcome}, was a count"
    if not regression.ceiling and (phrase := count_phrase(regression)):
        said = f"The outcome was {'a' if phrase.lower() == 'count' else 'the'} {phrase}"
    if regression.ceiling:
        return f"{said} out of a maximum of {regression.ceiling.title or regression.ceiling.phrase}."
    if regression.exposure:
        over = "time at risk" if regression.time_scale else regression.exposure
        return f"{said}, analysed as a rate with the logarithm of {over} as an offset."
    return f"{said}."


def _tally(modelled: Modelled) -> Sentences:
    if weights := modelled.spec.weights:
        word = row_word(modelled.regression)
        yield f"The data were tabulated, with {modelled.dataset[weights].title} as the number of {word} in each entry."


def grouping(spec: TrialSpec, regression: Regression) -> Sentences:
    if (group := regression.group) is None:
        return
    reference, *others = (level_name(group, level) for level in group.levels)
    named = every(others) if len(others) < _MOST_GROUPS_NAMED else f"{len(others)} levels of {group.title}"
    if spec.randomised:
        yield f"Groups were allocated at random, and we compared {named} with {reference}."
    else:
        yield f"We compared groups defined by {group.title}, with {reference} as the reference."
        yield "Differences are reported as associations."


def estimation(lead: str, method: AnswerMethod, subject: str, cite: Citations) -> Sentences:
    """`lead` is such as "Rates were compared". `subject` is the title of the column that ties rows together."""
    errors = f"jackknife standard errors clustered by {subject}" if subject else "HC3 standard errors"
    described = method.brief or method.description
    fields = {"errors": f"{errors} ({cite(Reference.MACKINNON)})"} if "{errors}" in described.template else {}
    if method.is_protocol or method.brief:
        yield f"{lead} by {method.phrase}{', as the protocol specified' * method.is_protocol}."
        yield method.brief.written(cite, **fields) if method.brief else ""
    else:
        yield f"{lead} by {described.written(cite, **fields)}."


def adjustment(regression: Regression) -> Sentences:
    design, group = regression.sample.count_design, regression.group
    terms = [term for term in design.terms if term != (group,) and set(term) != {group, regression.time}]
    if terms and group:
        yield f"The model adjusted for {terms_phrase(terms, strata_of(regression))}."
    elif terms:
        yield f"The model contained {terms_phrase(terms, strata_of(regression))}."


def terms_phrase(terms: Sequence[Term], strata: Sequence[Categorical] = ()) -> str:
    def named(term: Term) -> str:
        first = term[0]
        if len(term) > 1:
            return f"the {' × '.join(variable.title for variable in term)} interaction"
        if isinstance(first, Categorical) and first in strata:
            return f"{first.title} ({len(first.levels)} levels)"
        forms = {Logged: " (as log[x + 1])", Banded: " (in bands)", Spline: " (as a restricted cubic spline)"}
        return first.title + next((words for form, words in forms.items() if isinstance(first, form)), "")

    return every([named(term) for term in terms])


def _estimand(regression: Regression) -> Sentences:
    noun = "rates" if regression.exposure else "means"
    whole = "weighted sample" if regression.sample.survey else "whole sample"
    if regression.group and regression.adjusted_for:
        yield f"Effects are the ratio and difference of {noun} standardised to the covariates of the {whole}."


def _protocol_test(modelled: Modelled) -> Sentences:
    if modelled.protocol_test:
        unadjusted = ", without adjustment" * bool(modelled.regression.adjusted_for)
        yield f"The protocol specified {modelled.protocol_test[0]} as the main test{unadjusted}."
        yield "The regression that follows is therefore a sensitivity analysis."


def _sensitivity(modelled: Modelled) -> Sentences:
    if modelled.headline.method.is_protocol:
        yield f"{sentence_case(modelled.usual.method.phrase)} served as a sensitivity analysis."
    if modelled.headline.no_events:
        yield "Where a group had no events, we give an unadjusted one-sided limit and an exact test."


def _further(modelled: Modelled, cite: Citations) -> Sentences:
    extras, margin = modelled.extras, modelled.spec.margin
    if margin and modelled.regression.group:
        yield margin_method(margin)
    if extras.pairs:
        yield f"All pairs of groups were compared, with p-values adjusted by Holm's method ({cite(Reference.HOLM)})."
    if "permutation" in extras.values:
        yield "Because a group was small or its events were sparse, a permutation test was added."
    if extras.subgroups:
        titles = [variable.title for variable in extras.subgroups.variables]
        several = ", one at a time and without adjustment for multiplicity" * (len(titles) > 1)
        yield f"Subgroups by {every(titles)} were examined by tests of interaction{several}."
