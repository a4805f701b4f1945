"""A regression's own terms in each completed table, and any method pooled over them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.fitting.design import Design
from engine.fitting.fitter import Fitter
from engine.fitting.variables import Categorical, Variable
from engine.inference.inference import Inference
from engine.inference.pooling import PooledInference
from engine.jobs import Job
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.menu import Description
from engine.modelling.missing.imputation import Imputation
from engine.modelling.regression import Regression
from engine.report.formats import every, whole_percent
from engine.report.references import Reference

Infer = Callable[[Regression, Job], Inference]


def refilled(variable: Variable, imputation: Imputation, number: int) -> Variable:
    """With its knots, bands and levels as they were. Any level that only incomplete rows have comes last."""
    values = imputation.values(variable.name, number)
    if not isinstance(variable, Categorical):
        return replace(variable, values=values)
    own, codes = imputation.problem.sources[variable.name].levels, values.astype(np.intp)
    levels = tuple(dict.fromkeys([*variable.levels, *(own[code] for code in np.unique(codes))]))
    positions = np.array([levels.index(level) if level in levels else 0 for level in own], np.int32)
    return replace(variable, values=positions[codes], levels=levels)


def completed(regression: Regression, number: int, job: Job, instead: Mapping[str, Floats] | None = None) -> Regression:
    """In one imputation, or with other values `instead` of its outcome or exposure."""
    imputation = regression.imputed
    assert imputation and imputation.layout
    problem, layout = imputation.problem, imputation.layout
    own = {name: imputation.values(name, number) for name in filter(None, [problem.outcome, problem.size])}
    own |= instead or {}
    positions = np.argsort(own[problem.outcome][layout.rows], kind="stable")
    rows = layout.rows[positions]
    sample = layout.take(positions, own[problem.outcome][rows], layout.weights, job)
    whole = (refilled(variable, imputation, number) for variable in regression.variables.values())
    variables = {variable.name: replace(variable, values=variable.values[rows]) for variable in whole}
    designs = {
        design: Design(tuple(tuple(variables[v.name] for v in term) for term in design.terms), sample.weights, job)
        for design in set(regression.sample.designs.values())
    }
    sample = replace(
        sample,
        offset=np.log(own[problem.size][rows]) if problem.size else sample.offset,
        designs={part: designs[design] for part, design in regression.sample.designs.items()},
    )
    return replace(
        regression,
        fitter=Fitter(sample),
        variables=variables,
        group=regression.group and variables[regression.group.name].categories,
        time=regression.time and variables.get(regression.time.name),
        imputed=None,
    )


def completions(regression: Regression, job: Job) -> list[Regression]:
    """Their samples' `rows` are places in the imputation's table."""
    numbers = range(regression.imputed.count if regression.imputed else 0)
    return regression.remember("completions", lambda: [completed(regression, number, job) for number in numbers])


def pooled_inference(infer: Infer, regression: Regression, job: Job) -> Inference:
    complete, tables, members = infer(regression, job), completions(regression, job), []
    for done, table in enumerate(tables):
        job.progress("Fitting the completed tables", done, len(tables))
        members.append(infer(table, job))
    return PooledInference.of(complete, members) if members else complete


def _percent(share: float) -> str:
    return whole_percent(share) if share >= 0.01 else "under 1%"


def imputation_sentences(imputation: Imputation) -> str:
    """For the Methods, with `{source}` where the pooling is cited."""
    table, problem = imputation.table, imputation.problem
    gaps = every([f"{table[name].title} ({_percent(table[name].missing.mean())})" for name in imputation.filled])
    helpers = every([table[name].title for name in imputation.auxiliary]) if imputation.auxiliary else ""
    given = f"all the variables of the analysis{helpers and f' and {helpers}'}"
    if problem.clusters is not None:
        given += ", with each subject's other observations"
    said = (
        f"Missing values of {gaps} were assumed to be missing at random, and were imputed {imputation.count} times by "
        f"chained equations with predictive mean matching, from {given}"
        f"{', separately by group where numbers allowed' if problem.group else ''}."
    )
    return said.replace("{", "{{").replace("}", "}}") + " Estimates were pooled by Rubin's rules ({source})."


def pooled_method(method: AnswerMethod, imputation: Imputation) -> AnswerMethod:
    own = f"{method.brief.template} " if method.brief and not method.brief.source else ""
    return replace(
        method,
        phrase=f"{method.phrase}, pooled over {imputation.count} imputations",
        infer=partial(pooled_inference, method.infer),
        brief=Description(own + imputation_sentences(imputation), Reference.BARNARD),
        imputes=True,
    )
