"""The sentences that every regression of counts shares."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from engine.data.dataset import Dataset
from engine.families.base import DISPERSION
from engine.fitting.forms import Banded, Logged, Spline
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical, Term, Variable, level_name, term_title
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.describing import summary_of
from engine.modelling.menu import Description, Model
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.modelling.trial.baseline import allocation_of
from engine.modelling.trial.screen import STAYS_BELOW
from engine.presenting.manuscript.modelled import Modelled
from engine.presenting.manuscript.prose import Sentences, plan, quoted, were
from engine.presenting.nouns import among_complete, own_row_word
from engine.presenting.ties import clusters_counted, errors_by_design, structure
from engine.presenting.trial.extras import Extras
from engine.presenting.wording import ratio_phrase
from engine.report.formats import Format, counted, every, format_value, p_phrase
from engine.report.references import Citations, Reference

_MOST_GROUPS_NAMED = 8


def roles(dataset: Dataset, spec: RegressionSpec, regression: Regression) -> Sentences:
    """The groups, the exposure and the weights."""
    group, scale = regression.group, regression.time_scale
    if group:
        kind = "randomised groups" if spec.randomised else "groups"
        yield (
            f'The {kind} compared were those of "{group.title}": {quoted(group.levels[1:])} against '
            f'"{group.levels[0]}".'
        )
        if not spec.randomised:
            yield "They are not stated to have been randomised, so differences are reported as associations."
    if spec.exposure:
        unit = f"in {scale.recorded}" if scale else "in the unit in which it was recorded"
        if scale and scale.reported != scale.recorded:
            unit += f" (converted to {scale.reported} for rates)"
        yield (
            f'The exposure was "{dataset[spec.exposure].title}", {unit}; its logarithm was the offset of the count, '
            "so ratios compare rates."
        )
    if regression.ceiling:
        yield f"The outcome was counted out of a maximum of {regression.ceiling.phrase}."
    if spec.weights:
        yield f'Each row stood for the number of observations given by "{dataset[spec.weights].title}".'


def predictors(terms: Sequence[Term], group: Categorical | None, cite: Citations) -> Sentences:
    others = [term for term in terms if term != (group,)]
    if not others:
        yield "No other predictor was adjusted for." if group else "There were no predictors."
        return
    lead = "The comparison was adjusted for" if group else f"The predictor{'s were' if len(others) > 1 else ' was'}"
    yield f"{lead} {terms_phrase(others, cite)}."


def terms_phrase(terms: Sequence[Term], cite: Citations) -> str:
    return every([_term(term, cite) for term in terms])


def _term(term: Term, cite: Citations) -> str:
    if len(term) > 1:
        return f"the interaction of {quoted(variable.title for variable in term)}"
    form = form_of(term[0], cite)
    return f'"{term_title(term)}"' + (f" ({form})" if form else "")


def form_of(variable: Variable, cite: Citations) -> str:
    match variable:
        case Categorical():
            return f'reference "{variable.levels[0]}"'
        case Logged():
            return "as the logarithm of its value + 1"
        case Banded():
            return f"in the bands {every(variable.levels)}"
        case Spline():
            scale = " in the logarithm of its value + 1" * variable.logged
            knots = every([f"{knot:.4g}" for knot in variable.knots])
            return f"as a restricted cubic spline ({cite(Reference.HARRELL)}){scale}, with knots at {knots}"
    return ""


def design(modelled: Modelled, cite: Citations) -> Sentences:
    """The outcome, and what it was related to."""
    regression, left_out = modelled.regression, ("aliased", "constant_predictor", "empty_cell")
    yield f'The outcome was the count "{regression.outcome}".'
    yield from roles(modelled.dataset, modelled.spec, regression)
    yield from predictors(regression.sample.count_design.terms, regression.group, cite)
    yield from (notice.text for notice in regression.notices if notice.code in left_out)


def complete_cases(dropped: bool, imputed: bool = False) -> str:
    if imputed:
        return (
            "Missing values were imputed for the main results. Single models were fitted, compared and checked in "
            "the complete rows, and their figures here are not pooled."
        )
    if dropped:
        return "Rows that lacked a value needed for the analysis were left out of all its models."
    return "No row lacked a value needed for the analysis."


def headline_method(
    method: AnswerMethod, has_group: bool, subject: str, cite: Citations, by_design: str = ""
) -> Sentences:
    """`subject` is the title of the column that ties rows together. With several, `by_design` names the errors."""
    if has_group:
        yield (
            "The overall effect is the ratio, and the difference, of the mean counts predicted with all in one "
            "group and with all in the reference group, at their observed predictors."
        )
    lead = f"{'It was' if has_group else 'The main results were'} estimated by"
    if "{errors}" not in method.description.template:
        yield f"{lead} {method.description.written(cite)}."
        return
    errors = by_design or (
        f'leave-one-cluster-out standard errors for the clusters of "{subject}"'
        if subject
        else "robust (HC3) standard errors"
    )
    yield f"{lead} {method.description.written(cite, errors=f'{errors} ({cite(Reference.MACKINNON)})')}."
    yield (
        "Each contrast had its own degrees of freedom, by a variant of Satterthwaite's approximation "
        f"({cite(Reference.SATTERTHWAITE)})."
    )


def answer_method(modelled: Modelled, cite: Citations) -> Sentences:
    method, has_group = modelled.headline.method, bool(modelled.regression.group)
    yield from headline_method(method, has_group, modelled.subject, cite, errors_by_design(modelled.usual))
    if modelled.headline.no_events:
        yield (
            "Where a group had no events, an unadjusted one-sided limit and an exact test of whether there was any "
            "event are given instead."
        )


def opening(modelled: Modelled, protocol: str, cite: Citations, more: Sentences = ()) -> tuple[list[str], list[str]]:
    """The paragraphs on the design, which has any `more`, and on the answer. `protocol` names any model it fixed."""
    regression = modelled.regression
    missing = complete_cases(bool(regression.selection.n_dropped), bool(regression.imputed))
    return (
        [*design(modelled, cite), *more, missing],
        [*plan(modelled.spec, protocol), *answer_method(modelled, cite), *extras_methods([modelled.extras], cite)],
    )


def _once(descriptions: Iterable[Description | None], cite: Citations, **fields: str) -> list[str]:
    return [description.written(cite, **fields) for description in dict.fromkeys(descriptions) if description]


def definitions(models: Collection[Model], spec: RegressionSpec, sample: Sample | None, cite: Citations) -> Sentences:
    """What the models mean. Without a `sample`, the caller describes the zero part's predictors."""
    yield from _once((model.definition for model in models), cite)
    if sample is not None and DISPERSION in sample.designs:
        terms = quoted(map(term_title, sample.designs[DISPERSION].terms))
        yield f"In the models that have a dispersion, its logarithm depended on {terms}."
    if meanings := _once((model.zero_part for model in models), cite):
        yield f"The zero part was a {spec.zero_link} model for the probability of {' and of '.join(meanings)}."
        if sample is not None and not sample.zero_design.terms:
            yield "It had an intercept alone."
        elif sample is not None and sample.zero_design.terms == sample.count_design.terms:
            yield "It had the same predictors as the count part."
        elif sample is not None:
            yield f"It depended on {quoted(map(term_title, sample.zero_design.terms))}."


def estimation(models: Iterable[Model], cite: Citations, **fields: str) -> Sentences:
    return _once((model.estimation for model in models), cite, **fields)


def model_errors(models: Iterable[Model], subject: str, cite: Citations) -> Sentences:
    """Of models that take no account of a `subject` themselves."""
    clustered = (
        f'Their standard errors were the sandwich estimate for the clusters of "{subject}", times G/(G − 1) for G '
        "clusters, and tests that assume independent rows were not made."
    )
    return [clustered] if subject else estimation(models, cite)


def extras_methods(extras: Iterable[Extras], cite: Citations) -> Sentences:
    found = list(extras)
    keys = {key for added in found for key in added.values}
    if "crude" in keys:
        yield "The unadjusted effect was estimated in the same way on the same rows."
    if "permutation" in keys:
        yield "Because a group was small or its events were sparse, a permutation test was added."
    if "baseline" in keys:
        yield "Baseline characteristics were described by group, with standardised differences."
    if "screen" in keys:
        yield (
            "In an exploratory screen, the group was regressed on the baseline variables by logistic regression with "
            f"backward elimination at p = {STAYS_BELOW:.2f} ({cite(Reference.XIA)}); it changed no model."
        )
    if subgroups := next((added.subgroups for added in found if added.subgroups), None):
        titles = quoted(variable.title for variable in subgroups.variables)
        yield (
            f"Effects within the subgroups of {titles} were estimated in the same way, each from one model "
            "with the interaction, and are exploratory unless they were named beforehand."
        )


def numbers_analysed(modelled: Modelled) -> Sentences:
    dataset, spec, regression = modelled.dataset, modelled.spec, modelled.regression
    selection, group, sample = regression.selection, regression.group, regression.sample
    unit, word = selection.unit, own_row_word(regression)
    if selection.n_dropped:
        everyone = counted(selection.n + selection.n_dropped, unit, word)
        yield (
            f"Of {everyone}, {selection.n:,} were analysed and {selection.n_dropped:,} "
            f"{were(selection.n_dropped)} left out."
        )
    else:
        yield f"All {counted(selection.n, unit, word)} were analysed."
    if spec.subject:
        whom = f'{sample.cluster_count:,} clusters of "{modelled.subject}"'
        groupings = sample.random.groupings if sample.random else ()
        yield f"Those analysed came from {structure(groupings) if len(groupings) > 1 else whom}."
    if group and len(group.levels) <= _MOST_GROUPS_NAMED:
        groups = allocation_of(dataset, spec, group.levels).after(regression.selection.at_baseline)
        used, lost = groups.totals(selection.used), groups.totals(selection.dropped)
        sizes = [f"{n:,.0f}" for n in used]
        if sample.clusters is not None:
            clusters = (len(np.unique(sample.clusters[group.values == code])) for code in range(len(used)))
            sizes = [
                f"{counted(n, unit, word)} from {clusters_counted(m, sample)}"
                for n, m in zip(used, clusters, strict=True)
            ]
        parts = [
            f"{size} with {level_name(group, level)}" + (f" ({gone:,.0f} left out)" if selection.n_dropped else "")
            for level, size, gone in zip(group.levels, sizes, lost, strict=True)
        ]
        yield f"There were {every(parts)}."
        if unplaced := selection.n_dropped - lost.sum():
            yield f"The other {unplaced:,.0f} left out {were(unplaced)} in none of these groups."
    yield from (notice.text for notice in regression.notices if notice.code in ("rows_dropped", "zero_exposure"))


def distribution(regression: Regression) -> str:
    sample = regression.sample
    summary = summary_of(sample.outcome, sample.weights)
    mean, variance = (format_value(figure, Format.STATISTIC) for figure in (summary.mean, summary.variance))
    zeros = format_value(sample.zero_share, Format.PERCENT)
    return (
        f'"{regression.outcome}" had a mean of {mean} and a variance of {variance}, and {zeros} of its values '
        f"were zero{among_complete(regression)}."
    )


def extras_results(extras: Extras) -> Sentences:
    if len(extras.crude) == 1 and extras.crude[0].log_ratio:
        yield f"Without adjustment: {ratio_phrase(extras.crude[0].log_ratio)}."
    for variable in extras.subgroups.variables if extras.subgroups else ():
        if test := variable.interaction:
            yield f'The test of whether the effect differs with "{variable.title}" gave {p_phrase(test.p)}.'
