"""What every family answers. Families compute per-row values and derivatives; the solver lives in `fitting`.

Arrays have rows on their last axis. Leading axes (several starts, replicates or quadrature nodes) broadcast.
"""

from abc import ABC, abstractmethod
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from engine.arrays import Floats, Integers, all_whole

# Keeps the square of a mean finite at the wild points that a search may try.
LARGEST_LOG_MEAN = 250.0


class Part(IntEnum):
    """The linear predictors that a family may have, in the order of their parameters."""

    COUNT = 0  # log of the count part's mean or, under a ceiling, the logit of its share
    DISPERSION = 1  # log(alpha - least_alpha)
    SUBJECT = 2  # the SD of a row's random effects together, which are added to the count part
    ZERO = 3  # logit or probit of a zero
    CEILING = 4  # the most that the count could be; it is known, and so is in no family's `parts`


COUNT, DISPERSION, SUBJECT, ZERO, CEILING = Part
Linear = dict[Part, Floats]


class Derivatives(NamedTuple):
    """A per-row function of the linear predictors. `second` holds pairs in ascending order; absent pairs are 0."""

    value: Floats
    first: dict[Part, Floats]
    second: dict[tuple[Part, Part], Floats]


class Boundary(StrEnum):
    """A limit of the parameters at which a family turns into another."""

    NO_OVERDISPERSION = "no_overdispersion"
    UNBOUNDED_DISPERSION = "unbounded_dispersion"
    NO_EXCESS_ZEROS = "no_excess_zeros"
    NO_SUBJECT_VARIANCE = "no_subject_variance"
    # These two leave a family with several random terms as it is.
    ONE_VARIANCE_ZERO = "one_variance_zero"
    PERFECT_CORRELATION = "perfect_correlation"


class Counts:
    """Observed outcomes, shape (rows,), with what can be worked out once for all passes over them."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.distinct, self.positions = np.unique(values, return_inverse=True)
        self.log_factorials: Floats = gammaln(self.distinct + 1)[self.positions]
        self.whole = all_whole(self.distinct)

    @cached_property
    def whole_values(self) -> Integers:
        return self.values.astype(np.intp)

    @cached_property
    def zeros(self) -> slice | Integers:
        """Where the zeros are: a slice, which is much faster, when they come first."""
        found = np.flatnonzero(self.values == 0)
        return slice(0, len(found)) if not len(found) or found[-1] == len(found) - 1 else found


class Family(ABC):
    """Families are frozen dataclasses, so that equal ones share a fit."""

    @property
    @abstractmethod
    def parts(self) -> tuple[Part, ...]: ...

    @property
    def limits(self) -> "dict[Boundary, Family]":
        """The families that this one tends to. The first also gives the starting point for a fit."""
        return {}

    @property
    def special_cases(self) -> "dict[Boundary, Family]":
        """The families that this one equals at a point inside its range, which is therefore no boundary."""
        return {}

    @property
    def nested(self) -> "dict[Boundary, Family]":
        return {**self.limits, **self.special_cases}

    @property
    def least_alpha(self) -> float:
        """Alpha is this plus the exponential of the dispersion predictor."""
        return 0.0

    @property
    def allows_zeros(self) -> bool:
        return True

    @property
    def allows_fractions(self) -> bool:
        """Whether the formula, with gamma functions for factorials, still gives sensible means."""
        return True

    @property
    def has_ceiling(self) -> bool:
        """Whether it counts out of a maximum, whose logarithm is then the sample's offset."""
        return False

    @property
    def largest_count(self) -> float:
        """The most that its arithmetic is made for."""
        return np.inf

    def with_offset(self, linear: Linear, offset: Floats) -> Linear:
        if self.has_ceiling:
            return {**linear, CEILING: np.rint(np.exp(offset))}
        return {**linear, COUNT: linear[COUNT] + offset}

    @abstractmethod
    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        """log P(Y = count) and its derivatives, as new arrays that the caller may overwrite."""

    @abstractmethod
    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        """log P(Y = value). Values of shape (k, 1) against rows give a table of shape (k, rows)."""

    @abstractmethod
    def log_mean(self, linear: Linear) -> Derivatives:
        """log E[Y] and its first derivatives."""

    @abstractmethod
    def variance(self, linear: Linear) -> Floats: ...

    @abstractmethod
    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        """P(Y <= value), for whole values from 0 up."""

    @abstractmethod
    def sample(self, random: np.random.Generator, linear: Linear) -> Floats: ...

    def mean(self, linear: Linear) -> Floats:
        return np.exp(self.log_mean(linear).value)

    def flaw(self, linear: Linear, weights: Floats) -> str:
        """Why a fit that ends with these rows' predictors cannot be used, in the analyst's terms; empty if it can."""
        return ""

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        """A start for the dispersion, where the variance looks like mean + excess * mean^2."""
        return float(np.log(excess))


class Distribution(Family):
    """A family of one part whose mean is exp(count predictor). Truncation and zero parts wrap these."""

    @abstractmethod
    def log_zero(self, linear: Linear) -> Derivatives:
        """log P(Y = 0) and its derivatives."""

    @property
    def truncated_limits(self) -> dict[Boundary, Family]:
        """Limits that exist only once the zeros are cut away."""
        return {}

    def log_mean(self, linear: Linear) -> Derivatives:
        value = capped_log_mean(linear)
        return Derivatives(value, {COUNT: np.ones_like(value)}, {})


def capped_log_mean(linear: Linear) -> Floats:
    return np.minimum(linear[COUNT], LARGEST_LOG_MEAN)
