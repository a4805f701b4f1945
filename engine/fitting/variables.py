"""Predictors, and how each turns into columns of a design."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats


@dataclass(frozen=True)
class Name:
    """A coefficient's `key` in results.json, such as arm[B], and its `title` in the analyst's words."""

    key: str
    title: str


@dataclass(frozen=True, eq=False)
class Variable(ABC):
    """`values` has one entry for each row of the sample, and none is missing."""

    name: str
    title: str
    values: np.ndarray

    @property
    @abstractmethod
    def names(self) -> tuple[Name, ...]:
        """One for each column."""

    @abstractmethod
    def encode(self, values: np.ndarray) -> Floats:
        """The columns for any values, shape (columns, len(values))."""

    @property
    def categories(self) -> "Categorical | None":
        """The groups of rows that it makes, if it does, as levels, bands and 0/1 codes do."""
        return None

    @property
    def is_categorical(self) -> bool:
        return self.categories is not None


@dataclass(frozen=True, eq=False)
class Numeric(Variable):
    @property
    def names(self) -> tuple[Name, ...]:
        return (Name(self.name, self.title),)

    def encode(self, values: np.ndarray) -> Floats:
        return values[np.newaxis]

    @cached_property
    def categories(self) -> "Categorical | None":
        ends = np.unique([self.values.min(), self.values.max()])
        is_higher = self.values > ends[0]
        if (self.values[is_higher] < ends[-1]).any():
            return None
        return Categorical(self.name, self.title, is_higher.astype(np.int32), tuple(f"{end:g}" for end in ends))


@dataclass(frozen=True, eq=False)
class Dated(Numeric):
    """Dates, as years such as 2020.5."""

    @property
    def names(self) -> tuple[Name, ...]:
        return (Name(self.name, f"{self.title}, per year"),)


@dataclass(frozen=True, eq=False)
class LogExposure(Variable):
    """The offset as a predictor. Its `name` is one that no column can have."""

    NAME = ""

    @property
    def names(self) -> tuple[Name, ...]:
        return (Name(self.title, self.title),)

    def encode(self, values: np.ndarray) -> Floats:
        return values[np.newaxis]


@dataclass(frozen=True, eq=False)
class Categorical(Variable):
    """`values` are positions in `levels`. The first level is the reference, and every level occurs."""

    levels: tuple[str, ...]

    @property
    def names(self) -> tuple[Name, ...]:
        reference, *others = self.levels
        return tuple(Name(f"{self.name}[{level}]", f"{self.title}: {level} vs {reference}") for level in others)

    def encode(self, values: np.ndarray) -> Floats:
        return (values == np.arange(1, len(self.levels))[:, np.newaxis]).astype(float)

    @property
    def categories(self) -> "Categorical":
        return self


# One variable for a main effect, several for an interaction.
Term = tuple[Variable, ...]


def term_title(term: Term) -> str:
    return " × ".join(variable.title for variable in term)


def level_name(group: Categorical, level: str) -> str:
    return level_in_words(group.title, level)


def level_in_words(title: str, level: str) -> str:
    """A level that can stand alone in a sentence: "Brief advice", but "Insured = yes"."""
    is_code = re.fullmatch(r"[-\d.]+|.|yes|no|true|false|none|other", level, re.IGNORECASE)
    return f"{title} = {level}" if is_code else level
