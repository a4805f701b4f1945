"""Group by time: the effect at each visit, the change between visits, and the tests of their interaction."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
from scipy import linalg, special

from engine.analyses.repeated.layout import Panel, Visits
from engine.arrays import Floats, totals_by
from engine.families.base import COUNT, ZERO, Part
from engine.fitting.design import Design, Settings
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError, Fitter
from engine.fitting.variables import Term
from engine.inference.coefficients import coefficient_gradients
from engine.inference.comparison import nested_test
from engine.inference.estimates import Estimate, JointTest
from engine.inference.inference import Inference
from engine.inference.measures import LinearPredictor
from engine.inference.quantity import Quantity
from engine.jobs import Job

# What is compared: the log of the overall mean, or one part's linear predictor.
Scale = Literal["overall", "count", "zero"]
# A group's position and a visit's.
Cell = tuple[int, int]
TESTED_PARTS = {"count": (COUNT,), "zero": (ZERO,), "both": (COUNT, ZERO)}


@dataclass(frozen=True)
class Contrasts:
    """On one scale. `effects` are against the reference group, `changes` against the first visit, and
    `relative_changes` against both. An estimate is None where the data give no finite one."""

    levels: dict[Cell, Estimate | None]
    effects: dict[Cell, Estimate | None]
    changes: dict[Cell, Estimate | None]
    relative_changes: dict[Cell, Estimate | None]


@dataclass(frozen=True)
class OverTime:
    """`tests` are by key of TESTED_PARTS, where it has the interaction. They are Wald's, but for those in `methods`."""

    scales: dict[Scale, Contrasts]
    tests: dict[str, JointTest | None]
    methods: dict[str, Literal["lr", "score"]] = field(default_factory=dict)


def over_time(inference: Inference, layout: Panel, visits: Visits, job: Job) -> OverTime:
    cells = dict(_cells(layout, visits))
    scales: dict[Scale, dict[Cell, Quantity]] = {
        "overall": {cell: inference.average(at, job).log() for cell, at in cells.items()}
    }
    if ZERO in inference.fit.family.parts:
        scales["count"] = {cell: inference.average(at, job, LinearPredictor(COUNT)) for cell, at in cells.items()}
        scales["zero"] = {cell: inference.average(at, job, LinearPredictor(ZERO)) for cell, at in cells.items()}
    contrasts = {scale: _contrasts(inference, at, visits.first) for scale, at in scales.items()}
    return OverTime(contrasts, _wald_tests(inference, layout, visits))


def _cells(layout: Panel, visits: Visits) -> Iterator[tuple[Cell, Settings]]:
    group = layout.regression.group
    for level, visit in product(range(len(group.levels) if group else 1), range(len(visits.labels))):
        yield (level, visit), {visits.variable.name: visits.settings[visit], **({group.name: level} if group else {})}


def _contrasts(inference: Inference, at: Mapping[Cell, Quantity], first: int) -> Contrasts:
    effects = {(g, v): at[g, v] - at[0, v] for g, v in at if g}
    changes = {(g, v): at[g, v] - at[g, first] for g, v in at if v != first}
    relative = {(g, v): effects[g, v] - effects[g, first] for g, v in effects if v != first}
    return Contrasts(
        *(
            dict(zip(some, inference.estimates(list(some.values())), strict=True))
            for some in (at, effects, changes, relative)
        )
    )


def _is_interaction(term: Term, layout: Panel, visits: Visits) -> bool:
    return layout.regression.group in term and visits.variable in term


def _interaction_gradients(fit: Fit, part: Part, layout: Panel, visits: Visits) -> Floats:
    if part not in fit.family.parts:
        return np.empty((0, fit.likelihood.size))
    design = fit.likelihood.designs[part]
    wanted = np.array([_is_interaction(term, layout, visits) for term in design.term_of])
    wanted[list(design.aliased)] = False
    return coefficient_gradients(fit.likelihood, part)[wanted]


def _wald_tests(inference: Inference, layout: Panel, visits: Visits) -> dict[str, JointTest | None]:
    by_part = {part: _interaction_gradients(inference.fit, part, layout, visits) for part in (COUNT, ZERO)}
    tests = {}
    for name, parts in TESTED_PARTS.items():
        if all(len(by_part[part]) for part in parts):
            gradients = np.concatenate([by_part[part] for part in parts])
            tests[name] = inference.test(list(map(inference.combination, gradients)))
    return tests


def _without_interaction(fit: Fit, parts: tuple[Part, ...], layout: Panel, visits: Visits, job: Job) -> Fit:
    designs = dict(fit.sample.designs)
    for part in parts:
        terms = tuple(term for term in designs[part].terms if not _is_interaction(term, layout, visits))
        designs[part] = Design(terms, fit.sample.weights, job)
    return Fitter(fit.sample.redesigned(designs)).fit(fit.requested, job)


def with_score_test(found: OverTime, poisson: Fit, layout: Panel, visits: Visits, job: Job) -> OverTime:
    """Boos's (1992) generalised score test, since Wald's rejects too often when the counts are skewed.

    It is Hotelling's test that the subjects' scores for the interaction, at the fit without it, average 0.
    That needs independent clusters, so under a wider or crossed level Wald's test stands.
    """
    if not found.tests or poisson.sample.wider_levels or (clusters := poisson.sample.clusters) is None:
        return found
    sample, smaller = poisson.sample, _without_interaction(poisson, (COUNT,), layout, visits, job)
    whole, kept = sample.count_design.basis, smaller.sample.count_design.basis
    added = linalg.null_space((kept * sample.weights) @ whole.T / sample.n).T @ whole
    means = smaller.means()
    added -= (added * (sample.weights * means)) @ kept.T @ smaller.covariance @ kept
    scores = np.array([totals_by(clusters, term * sample.weights * (sample.outcome - means)) for term in added])
    df, subjects = scores.shape
    centred, test = scores - scores.mean(axis=1, keepdims=True), None
    spread = centred @ centred.T * subjects / (subjects - 1)
    if np.linalg.eigvalsh(spread)[0] > 1e-9 * max(np.trace(spread), 1):
        total = scores.sum(axis=1)
        statistic = float(total @ np.linalg.solve(spread, total)) * (subjects - df) / (subjects - 1)
        test = JointTest(statistic, df, float(special.fdtrc(df, subjects - df, statistic / df)))
    return replace(found, tests={"count": test}, methods={"count": "score"})


def with_likelihood_tests(found: OverTime, fit: Fit, layout: Panel, visits: Visits, job: Job) -> OverTime:
    """Where an infinite coefficient leaves no Wald test, refit without the interaction instead."""
    tests = {}
    for name in (name for name, test in found.tests.items() if test is None):
        try:
            smaller = _without_interaction(fit, TESTED_PARTS[name], layout, visits, job)
        except FitError:
            continue
        tests[name] = nested_test(fit, smaller)
    return replace(found, tests={**found.tests, **tests}, methods=dict.fromkeys(tests, "lr"))
