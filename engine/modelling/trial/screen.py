"""Xia's covariate screen: backward elimination in a logistic regression of the group on the baseline variables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.fitting.design import Design
from engine.fitting.logistic import Tallies
from engine.fitting.variables import Variable
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.spec import TrialSpec
from engine.modelling.terms import categorical_of, check_size, variable_of
from engine.modelling.trial.baseline import Allocation, units_of

# A variable stays if its p is below this.
STAYS_BELOW = 0.10
MOST_VARIABLES = 40


@dataclass(frozen=True)
class Removal:
    """The likelihood-ratio test of leaving one variable out of a step's model."""

    name: str
    title: str
    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(special.chdtrc(self.df, self.statistic)) if self.df else 1.0


@dataclass(frozen=True)
class Screen:
    """Of one `level` against the reference. Each step lists its variables, the weakest first."""

    level: str
    n: float
    steps: tuple[tuple[Removal, ...], ...]

    @property
    def kept(self) -> tuple[Removal, ...]:
        return self.steps[-1] if self.steps[-1][0].p < STAYS_BELOW else ()


def screens_of(dataset: Dataset, names: Sequence[str], spec: TrialSpec, groups: Allocation, job: Job) -> list[Screen]:
    if not 0 < len(names) <= MOST_VARIABLES:
        text = f"The covariate screen takes from 1 to {MOST_VARIABLES} baseline variables; there are {len(names)}."
        raise UserError("screen_refused", f"{text} Choose them in the Trial step.")
    rows, weights = _independent_rows(dataset, names, groups)
    screens = []
    for position, level in enumerate(groups.levels[1:], 1):
        pair = np.isin(groups.groups[rows], (0, position))
        treated = groups.groups[rows[pair]] == position
        if treated.all() or not treated.any():
            text = "A group has nobody with a value in every baseline variable, so the screen cannot be run."
            raise UserError("screen_refused", f"{text} Leave out the emptiest variable.")
        variables = [_variable(dataset, name, rows[pair], spec) for name in names]
        check_size([(each,) for each in variables], len(treated))
        steps = _eliminate(variables, weights[pair] * treated, weights[pair], job)
        screens.append(Screen(level, float(weights[pair].sum()), steps))
    return screens


def _variable(dataset: Dataset, name: str, rows: Integers, spec: TrialSpec) -> Variable:
    """The tests do not depend on reference levels, and these rows may lack the spec's."""
    return (categorical_of if name in spec.reference else variable_of)(dataset, name, rows, {})


def _independent_rows(dataset: Dataset, names: Sequence[str], groups: Allocation) -> tuple[Integers, Floats]:
    """The complete rows, or with clusters one for each, and their weights."""
    for name in names:
        if groups.clusters is not None and not units_of(dataset[name], groups)[2]:
            text = f'The screen needs one value for each person or cluster, and "{dataset[name].title}" varies in them.'
            raise UserError("screen_refused", f"{text} Leave it out of the baseline variables.")
    incomplete = np.any([dataset[name].missing for name in names], axis=0)
    rows, weights, _ = units_of(dataset[names[0]], groups.without(incomplete))
    return rows, weights


def _eliminate(variables: list[Variable], events: Floats, weights: Floats, job: Job) -> tuple[tuple[Removal, ...], ...]:
    def fitted(some: list[Variable]) -> tuple[float, int]:
        design = Design(tuple((each,) for each in some), weights, job)
        return float(
            Tallies(design.basis, events[np.newaxis], weights[np.newaxis]).maximise(job).values[0]
        ), design.size

    steps = []
    while variables:
        loglik, size = fitted(variables)
        tests = []
        # Of two variables that say the same, the later goes first.
        for variable in reversed(variables):
            without, smaller = fitted([each for each in variables if each is not variable])
            tests.append(Removal(variable.name, variable.title, max(2 * (loglik - without), 0), size - smaller))
        steps.append(tuple(sorted(tests, key=lambda test: -test.p)))
        if steps[-1][0].p < STAYS_BELOW:
            break
        variables = [each for each in variables if each.name != steps[-1][0].name]
    return tuple(steps)
