"""Logistic regression with a category of many levels, such as sites, in a time that does not grow with the levels.

Each level has an intercept of its own. Once the other columns are centred within levels, by the rows' information,
the intercepts are independent of them and of each other, and Newton's method needs only a small matrix.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.fitting.newton import TOLERANCE
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical
from engine.jobs import Job

# With fewer, the whole matrix is as quick.
FEWEST_LEVELS = 20
# Firth's steps close in slowly where the sample is all but separated.
_MOST_STEPS = 500
# In the log-odds of any row. On the way to infinity the last step stays near 1, however little it gains.
_LONGEST_MOVE, _LAST_MOVE = 5.0, 1e-3
# Information for each person, below which the rows may not fix some coefficient.
_LEAST_INFORMATION = 1e-13
# If that happens after a step with a decrement below this, a shorter step would not help.
_NO_OVERSHOOT = 1e-3
# Log-odds at which a row has nothing left to add to the likelihood.
_CERTAIN = 32.0


def _large_category(sample: Sample) -> Categorical | None:
    categories = [term[0] for term in sample.count_design.terms if len(term) == 1 and isinstance(term[0], Categorical)]
    largest = max(categories, key=lambda category: len(category.levels), default=None)
    return largest if largest and len(largest.levels) >= FEWEST_LEVELS else None


def site_inflation(sample: Sample) -> float:
    """How many times too large a likelihood-ratio statistic is for having fitted a large category's intercepts.

    In a level of m people the score varies m/(m - 1) times as much as its information says: twice, in pairs.
    """
    if (sites := _large_category(sample)) is None:
        return 1.0
    events = totals_by(sites.values, sample.weights * sample.outcome)
    people = np.maximum(totals_by(sites.values, sample.weights), 1)
    variances = events * (people - events) / people
    return float(variances.sum() / (variances @ (1 - 1 / people))) if variances.any() else 1.0


@dataclass(frozen=True, eq=False)
class Strata:
    """`columns` span the rest of the design, and have a mean of 0 in each level. Rows are taken in `order`, by level.

    `to_parameters` turns the intercepts, and then the columns' coefficients, into parameters on the design's basis.
    """

    order: Integers
    levels: Integers
    outcome: Floats
    columns: Floats
    to_parameters: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Strata | None":
        """By the largest category, if that is large."""
        design = sample.count_design
        if (largest := _large_category(sample)) is None:
            return None
        levels = np.unique(largest.values, return_inverse=True)[1]
        order, shares = np.argsort(levels, kind="stable"), sample.weights / sample.weights.sum()
        indicators = np.array([totals_by(levels, row * shares) for row in design.basis])
        rest = np.linalg.qr(indicators, "complete")[0][:, indicators.shape[1] :]
        columns = (rest.T @ design.basis)[:, order]
        return cls(order, levels[order], sample.outcome[order], columns, np.hstack([indicators, rest]))

    def separate(self, people: Floats) -> bool:
        """Whether some level has only one outcome, or nobody, with so many people in each row."""
        return not self._have_both(people[self.order]).all()

    def _have_both(self, people: Floats) -> Flags:
        return (totals_by(self.levels, people * self.outcome) > 0) & (
            totals_by(self.levels, people * (1 - self.outcome)) > 0
        )

    def maximise(self, people: Floats, firth: bool, job: Job, start: Floats | None = None) -> Floats | None:
        """The parameters, or None if anything but the levels leaves them infinite or undetermined.

        A level with nobody in it keeps its `start`, or the overall risk.
        Without `firth`, one with one outcome is made certain of it.
        """
        people = people[self.order]
        events, totals = totals_by(self.levels, people * self.outcome), totals_by(self.levels, people)
        intercepts = np.full(len(totals), logit((events.sum() + 0.5) / (totals.sum() + 1)))
        slopes: Floats = np.zeros(len(self.columns))
        if start is not None:
            intercepts, slopes = np.split(np.linalg.solve(self.to_parameters, start), [len(totals)])
        free = totals > 0 if firth else self._have_both(people)
        rows = np.flatnonzero(free[self.levels] & (people > 0))
        if not len(rows):
            return None
        climb = _Climb(self.levels[rows], self.columns.take(rows, axis=1), self.outcome[rows], people[rows], firth)
        if (found := climb.top(intercepts[free], slopes, job)) is None:
            return None
        intercepts[free], slopes = found
        certain = (totals > 0) & ~free
        intercepts[certain] = np.where(events[certain], 1, -1) * (_CERTAIN + np.abs(slopes @ self.columns).max())
        return self.to_parameters @ np.concatenate([intercepts, slopes])


class _Climb:
    """On rows that are in order of level, each with some people."""

    def __init__(self, levels: Integers, columns: Floats, outcome: Floats, people: Floats, firth: bool) -> None:
        self.columns, self.outcome, self.people, self.firth = columns, outcome, people, firth
        _, self.firsts, self.sizes = np.unique(levels, return_index=True, return_counts=True)

    def top(self, intercepts: Floats, slopes: Floats, job: Job) -> tuple[Floats, Floats] | None:
        """The intercepts and the other coefficients."""
        point: Floats = np.append(intercepts, slopes)
        step, height, decrement, noise = 0 * point, -np.inf, 0.0, 1e-14 * self.people.sum() + 1e-11
        for _ in range(_MOST_STEPS):
            job.check()
            with np.errstate(all="ignore"):
                found = self._newton(point + step)
            if found is None and decrement < _NO_OVERSHOOT:
                return None
            if found is None or not found[0] >= height - noise:
                step /= 4
                continue
            point, (height, step, decrement) = point + step, found
            moves = np.abs(self._log_odds(step))
            if decrement < TOLERANCE and moves.max() < _LAST_MOVE:
                return (point + step)[: len(intercepts)], (point + step)[len(intercepts) :]
            if moves.max() > _LONGEST_MOVE:
                # An outlier whose outcome is already certain may have thousands of log-odds to go.
                in_doubt = (2 * self.outcome - 1) * self._log_odds(point) < _CERTAIN
                step *= _LONGEST_MOVE / moves.max(where=in_doubt, initial=_LONGEST_MOVE)
        return None

    def _log_odds(self, point: Floats) -> Floats:
        return point[: len(self.sizes)].repeat(self.sizes) + point[len(self.sizes) :] @ self.columns

    def _newton(self, point: Floats) -> tuple[float, Floats, float] | None:
        """The height here, the step and its decrement. Firth's step is as in `Tallies.penalised`."""
        log_odds = self._log_odds(point)
        risk = expit(log_odds)
        variance = risk * expit(-log_odds)
        weights, residuals = self.people * variance, self.people * (self.outcome - risk)
        height = -float(self.people @ np.logaddexp(0, (1 - 2 * self.outcome) * log_odds))
        by_level, means, centred, information = self._eliminated(weights)
        if not np.isfinite(information).all():
            return None
        sizes, directions = np.linalg.eigh(information)
        if (sizes < _LEAST_INFORMATION * self.people.sum()).any():
            return None
        if self.firth:
            height += (np.log(by_level).sum() + np.log(sizes).sum()) / 2
            leverage = weights * ((1 / by_level).repeat(self.sizes) + (1 / sizes) @ (directions.T @ centred) ** 2)
            residuals += leverage * (0.5 - risk)
            by_level, means, centred, information = self._eliminated(weights + leverage * variance)
        of_levels, of_columns = np.add.reduceat(residuals, self.firsts), centred @ residuals
        own, slopes = of_levels / by_level, np.linalg.solve(information, of_columns)
        return height, np.append(own - slopes @ means, slopes), own @ of_levels + slopes @ of_columns

    def _eliminated(self, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each level's information and its means of the columns, the columns less those, and their information."""
        by_level = np.add.reduceat(weights, self.firsts)
        means = np.add.reduceat(self.columns * weights, self.firsts, axis=1) / by_level
        centred = self.columns - means.repeat(self.sizes, axis=1)
        return by_level, means, centred, (centred * weights) @ centred.T
