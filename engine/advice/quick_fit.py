"""A rough Poisson regression with robust errors, to tell whether another reading of a table would matter.

None of its numbers is shown. It has main effects only, and on a large table it fits a subsample.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by

MATTERING_SHIFT, MATTERING_WIDTH = 0.5, 1.2
_MOST_ROWS, _MOST_CELLS = 10_000, 400_000
_MOST_TARGETS = 8
# Keeps a group without events, or a term that repeats another, finite.
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Covariate:
    """Numbers or, with `levels`, codes from 0 of which 0 is the reference."""

    name: str
    values: np.ndarray
    levels: int = 0

    @classmethod
    def amount(cls, name: str, values: Floats) -> "Covariate":
        return cls(name, (values - values.mean()) / (values.std() or 1))

    @property
    def width(self) -> int:
        return self.levels - 1 if self.levels else 1

    def columns(self, rows: Integers) -> np.ndarray:
        values = self.values[rows, None]
        return np.equal(values, np.arange(1, self.levels)) if self.levels else values

    def times(self, coefficients: Floats) -> Floats:
        return np.append(0.0, coefficients)[self.values] if self.levels else coefficients[0] * self.values


@dataclass(frozen=True, eq=False)
class QuickFit:
    """The answer is about the terms named in `targets` or, with none, about the mean.

    `rare` rows are kept whole in a subsample. `weights` are frequencies.
    """

    outcome: Floats
    offset: Floats
    weights: Floats
    terms: tuple[Covariate, ...]
    targets: tuple[str, ...]
    clusters: Integers | None = None
    rare: Flags | None = None

    def plus(self, *terms: Covariate) -> "QuickFit":
        return replace(self, terms=(*self.terms, *terms))

    def minus(self, name: str) -> "QuickFit":
        return replace(self, terms=tuple(term for term in self.terms if term.name != name))

    @cached_property
    def _subsample(self) -> tuple[Integers, Floats]:
        """Rows, and how many each stands for."""
        size = len(self.outcome)
        if size <= _MOST_ROWS:
            return np.arange(size), np.ones(size)
        wanted = min(_MOST_ROWS, max(_MOST_CELLS // (1 + sum(term.width for term in self.terms)), _MOST_ROWS // 4))
        strata = [np.arange(size)] if self.rare is None else [np.flatnonzero(self.rare), np.flatnonzero(~self.rare)]
        drawn = [np.random.default_rng(0).choice(rows, min(wanted, len(rows)), replace=False) for rows in strata]
        shares = [np.full(len(some), len(rows) / max(len(some), 1)) for some, rows in zip(drawn, strata, strict=True)]
        return np.concatenate(drawn), np.concatenate(shares)

    @property
    def rows(self) -> Integers:
        return self._subsample[0]

    @cached_property
    def _weights(self) -> Floats:
        return self.weights[self.rows] * self._subsample[1]

    @cached_property
    def _design(self) -> Floats:
        return np.hstack([np.ones((len(self.rows), 1)), *(term.columns(self.rows) for term in self.terms)])

    @cached_property
    def _solution(self) -> tuple[Floats, Floats, Floats]:
        """The coefficients, the inverse information and the means, by iteratively reweighted least squares."""
        design, weights, outcome, offset = self._design, self._weights, self.outcome[self.rows], self.offset[self.rows]
        rate = max(float(weights @ outcome), 0.5) / (weights @ np.exp(offset))
        means, coefficients = (outcome + rate * np.exp(offset)) / 2, np.zeros(design.shape[1])
        for _ in range(12):
            weighted = design.T * (weights * means)
            information = weighted @ design
            bread = np.linalg.inv(information + np.diag(_RIDGE + 1e-10 * np.diag(information)))
            before, coefficients = coefficients, bread @ (weighted @ (np.log(means) - offset + outcome / means - 1))
            means = np.exp(np.clip(design @ coefficients + offset, -30, 30))
            if np.abs(coefficients - before).max() < 1e-3:
                break
        return coefficients, bread, means

    def _errors(self, influence: Floats) -> Floats:
        """Of estimates that move by `influence` (rows, estimates) for one more event in a row."""
        (_, bread, means), weights = self._solution, self._weights
        leverage = np.minimum(means * ((self._design @ bread) * self._design).sum(axis=1), 0.75)
        scores = influence * ((self.outcome[self.rows] - means) / (1 - leverage))[:, None]
        variances = weights @ scores**2
        if self.clusters is not None and len(self.rows) == len(self.outcome):
            tied = [(totals_by(self.clusters, weights * column) ** 2).sum() for column in scores.T]
            variances = np.maximum(variances, tied)
        # A sandwich is far too small for a group without events.
        return np.sqrt(np.maximum(variances, 0.25 * (weights * means) @ influence**2))

    def _positions(self, names: tuple[str, ...]) -> list[int]:
        owners = [None, *(term.name for term in self.terms for _ in range(term.width))]
        found = [position for position, owner in enumerate(owners) if owner in names]
        # Every term has its first coefficient in before any has its second.
        return sorted(found, key=lambda position: position - owners.index(owners[position]))[:_MOST_TARGETS] or [0]

    @cached_property
    def answer(self) -> tuple[Floats, Floats]:
        """The targets' coefficients, and their standard errors in the whole table."""
        (coefficients, bread, _), positions = self._solution, self._positions(self.targets)
        return coefficients[positions], self._errors(self._design @ bread[:, positions])

    def shift_to(self, other: "QuickFit") -> float:
        """How far the answer would move, in the smaller of the two standard errors."""
        (here, errors), (there, other_errors) = self.answer, other.answer
        return float((np.abs(there - here) / np.minimum(errors, other_errors)).max())

    def differs_from(self, other: "QuickFit") -> bool:
        widths = np.abs(np.log(other.answer[1] / self.answer[1]))
        return self.shift_to(other) >= MATTERING_SHIFT or bool(widths.max() >= np.log(MATTERING_WIDTH))

    def slope_of(self, values: Floats) -> tuple[float, float]:
        """For one more predictor, given at `rows`: the first Newton step to its coefficient, and its standard error."""
        (_, bread, means), weights = self._solution, self._weights
        centred = values - values.mean()
        apart = centred - self._design @ (bread @ (self._design.T @ (weights * means * centred)))
        information = (weights * means) @ apart**2
        if information <= 1e-6 * ((weights * means) @ centred**2):
            return 0.0, np.inf
        slope = (weights * apart) @ (self.outcome[self.rows] - means) / information
        thinning = np.sqrt(len(self.outcome) / len(self.rows))
        return float(slope), float(self._errors(apart[:, None] / information)[0] * thinning)

    def fitted_slope(self, values: Floats) -> tuple[float, float]:
        """The coefficient of one more predictor, given at every row, and its standard error in the subsample."""
        if self.slope_of(values[self.rows])[1] == np.inf:
            return 0.0, np.inf
        wider = replace(self.plus(Covariate("", values - values.mean())), targets=("",))
        return float(wider.answer[0][0]), float(wider.answer[1][0] * np.sqrt(len(self.outcome) / len(wider.rows)))

    def _at_every_row(self, coefficients: Floats) -> Floats:
        total, start = np.full(len(self.outcome), coefficients[0]), 1
        for term in self.terms:
            total += term.times(coefficients[start : start + term.width])
            start += term.width
        return total

    @cached_property
    def _means_and_spreads(self) -> tuple[Floats, Floats]:
        """At every row, with a negative binomial's variance."""
        means = np.exp(np.clip(self._at_every_row(self._solution[0]) + self.offset, -30, 30))
        excess = max(float(((self.outcome - means) ** 2 - means).sum() / (means @ means)), 0)
        return means, np.sqrt(means + excess * means**2)

    @cached_property
    def residuals(self) -> Floats:
        """At every row: standardised, with the largest pulled in so that no two rows make a pattern."""
        means, spreads = self._means_and_spreads
        pearson = (self.outcome - means) / spreads
        limit = max(2.5 * pearson.std(), float(np.quantile(np.abs(pearson[self.rows]), 0.98)))
        clipped = np.clip(pearson, -limit, limit)
        return (clipped - clipped.mean()) / (clipped.std() or 1)

    @cached_property
    def pulls(self) -> list[Floats]:
        """For each target, how far one unit of each row's residual moves it."""
        bread, spreads = self._solution[1], self._means_and_spreads[1]
        return [self._at_every_row(bread[:, position]) * spreads for position in self._positions(self.targets)]
