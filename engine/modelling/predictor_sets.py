"""Models that take in more predictors in turn. All are fitted to the last one's rows, so that they can be compared."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.families.base import COUNT, Family
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.variables import Term
from engine.inference.coefficients import coefficient_gradients
from engine.inference.comparison import nested_test
from engine.inference.estimates import Estimate, JointTest
from engine.jobs import Job
from engine.messages import Notice
from engine.modelling.findings import findings_of, log_ratios_of
from engine.modelling.headline import Headline, headline_of
from engine.modelling.regression import Regression
from engine.modelling.spec import split_term
from engine.report.formats import listed


@dataclass(frozen=True, eq=False)
class NestedModel:
    """One model. `test` is the answer's test of the terms `added`, and `by_likelihood` that of the family's `fit`."""

    added: tuple[Term, ...]
    log_ratios: dict[str, Estimate | None]
    test: JointTest | None
    fit: Fit | None
    by_likelihood: JointTest | None


def sets_of(regression: Regression, later: Sequence[Sequence[str]]) -> list[tuple[Term, ...]]:
    """The count part's terms that each model adds. An interaction comes no earlier than any term within it."""
    named = [[set(split_term(term, regression.variables)) for term in terms] for terms in later]

    def turn(term: Term) -> int:
        names = {variable.name for variable in term}
        return max((at for at, terms in enumerate(named, 1) if any(own <= names for own in terms)), default=0)

    terms = regression.sample.count_design.terms
    first, *others = (tuple(term for term in terms if turn(term) == at) for at in range(len(named) + 1))
    return [first, *filter(None, others)]


def stray_notices(regression: Regression, later: Sequence[Sequence[str]]) -> list[Notice]:
    known = [{variable.name for variable in term} for term in regression.sample.count_design.terms]
    stray = [
        f'"{term}"' for terms in later for term in terms if set(split_term(term, regression.variables)) not in known
    ]
    text = f"The sets of predictors name {listed(stray)}, but only what is among the predictors can enter a model."
    return [Notice("not_a_predictor", text)] if stray else []


def stages_of(
    regression: Regression, headline: Headline, sets: Sequence[tuple[Term, ...]], family: Family | None, job: Job
) -> list[NestedModel]:
    """`family` gives each model's likelihood. A term that waits for its turn is absent from its every part."""
    everywhere = [term for design in regression.sample.designs.values() for term in design.terms]
    stages: list[NestedModel] = []
    for turn, added in enumerate(sets):
        job.progress("Comparing the sets of predictors", turn, len(sets))
        waiting = [set(term) for later in sets[turn + 1 :] for term in later]
        kept = tuple(term for term in everywhere if not any(held <= set(term) for held in waiting))
        own = regression.with_terms(kept, job) if waiting else regression
        log_ratios, test, fit, by_likelihood = {}, None, None, None
        with suppress(*BREAKDOWNS):
            answer = headline_of(own, job, headline.method) if waiting else headline
            log_ratios, test = _log_ratios(own, answer, job), _test_of(added, answer) if stages else None
        with suppress(*BREAKDOWNS):
            fit = own.fitter.fit(family, job) if family else None
        before = stages[-1].fit if stages else None
        if fit and before and fit.n_params > before.n_params and fit.has_true_likelihood:
            by_likelihood = nested_test(fit, before)
        stages.append(NestedModel(added, log_ratios, test, fit, by_likelihood))
    return stages


def _log_ratios(regression: Regression, headline: Headline, job: Job) -> dict[str, Estimate | None]:
    of_group = zip(regression.group.names if regression.group else (), headline.effects, strict=True)
    return {name.title: effect.log_ratio for name, effect in of_group} | log_ratios_of(
        findings_of(regression, headline, job)
    )


def _test_of(terms: Sequence[Term], headline: Headline) -> JointTest | None:
    design = headline.fit.sample.count_design
    gradients = coefficient_gradients(headline.fit.likelihood, COUNT)
    own = gradients[[term in terms for term in design.term_of]]
    own = own[np.abs(own).max(axis=1, initial=0) > 0]
    return headline.inference.test_estimable(own) if len(own) else None
