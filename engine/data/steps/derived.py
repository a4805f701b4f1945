"""Steps that work out a new variable from others. A missing value in gives a missing value out."""

from abc import abstractmethod
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from engine.arrays import Floats
from engine.data.dataset import Column, Dataset, Kind, number_text
from engine.data.steps.base import Name, Step, StepTable, quoted
from engine.data.steps.cells import calendar_days, versus
from engine.data.steps.rows import COMPARISONS, TEST_NAMES
from engine.messages import UserError
from engine.report.formats import counted


class NewVariable(Step):
    formula: ClassVar[str]  # in words, with the step's fields in braces

    name: Name

    @property
    def meaning(self) -> str:
        return self.formula.format_map(dict(self))

    @abstractmethod
    def compute(self, data: Dataset) -> Floats:
        """The values, or positions in `new_levels`; anything that is not finite becomes missing."""

    @property
    def new_levels(self) -> tuple[str, ...]:
        return ()

    @property
    def sentence(self) -> str:
        return f'Make "{self.name}": {self.meaning}'

    @property
    def creates(self) -> tuple[str, ...]:
        return (self.name,)

    def apply(self, table: StepTable) -> StepTable:
        table.require_free(self.name)
        complete = ~np.logical_or.reduce([table.column(name).missing for name in self.draws_on])
        with np.errstate(all="ignore"):
            values = self.compute(table.data)
        known = np.isfinite(values)
        if self.new_levels:
            column = Column(self.name, Kind.CATEGORY, np.where(known, values, -1).astype(np.int32), self.new_levels)
        else:
            # Adding zero turns -0 into 0.
            column = Column(self.name, Kind.NUMBER, np.where(known, values + 0.0, np.nan))
        undefined = np.flatnonzero(complete & ~known)
        if not len(undefined):
            return table.with_column(self.name, column)
        rows, first = counted(len(undefined), "row"), table.data.place(undefined[0])
        return table.with_column(self.name, column, f"It cannot be worked out for {rows} (see {first}), left missing.")


class FromOne(NewVariable):
    column_fields = ("column",)

    column: str


class FromTwo(NewVariable):
    column_fields = ("first", "second")

    first: str
    second: str


class Sum(NewVariable):
    """With `skip_missing`, the sum is missing only if every part is."""

    column_fields = ("columns",)

    step: Literal["sum"] = "sum"
    columns: tuple[str, ...]
    skip_missing: bool = False

    @field_validator("columns")
    @classmethod
    def _some(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if not columns:
            raise ValueError("Choose the columns to add up")
        return columns

    @property
    def meaning(self) -> str:
        return f"the sum of {quoted(self.columns)}" + ", skipping missing values" * self.skip_missing

    def compute(self, data: Dataset) -> Floats:
        total, gaps = np.zeros(len(data)), np.zeros(len(data), int)
        for name in self.columns:
            total += np.nan_to_num(data.numbers(name))
            gaps += data[name].missing
        return np.where(gaps >= (len(self.columns) if self.skip_missing else 1), np.nan, total)


class Difference(FromTwo):
    formula = '"{first}" minus "{second}"'

    step: Literal["difference"] = "difference"

    def compute(self, data: Dataset) -> Floats:
        return data.numbers(self.first) - data.numbers(self.second)


class Ratio(FromTwo):
    formula = '"{first}" divided by "{second}"'

    step: Literal["ratio"] = "ratio"

    def compute(self, data: Dataset) -> Floats:
        return data.numbers(self.first) / data.numbers(self.second)


class DaysBetween(FromTwo):
    formula = 'days from "{first}" to "{second}"'

    step: Literal["days_between"] = "days_between"

    def compute(self, data: Dataset) -> Floats:
        return -calendar_days(data, self.first) + calendar_days(data, self.second)


class LogPlusOne(FromOne):
    formula = 'the natural log of ("{column}" + 1)'

    step: Literal["log_plus_one"] = "log_plus_one"

    def compute(self, data: Dataset) -> Floats:
        return np.log1p(data.numbers(self.column))


class UndoLog(FromOne):
    formula = '{base} to the power of "{column}"'

    step: Literal["undo_log"] = "undo_log"
    base: Literal["e", "10"] = "e"

    def compute(self, data: Dataset) -> Floats:
        return np.power(np.e if self.base == "e" else 10.0, data.numbers(self.column))


class Combine(FromTwo):
    """For IDs that start again in each group."""

    formula = 'a number for each combination of "{first}" and "{second}"'

    step: Literal["combine"] = "combine"

    def compute(self, data: Dataset) -> Floats:
        first, second = (data.usable(name).as_category() for name in self.draws_on)
        known = ~first.missing & ~second.missing
        pairs = first.values.astype(np.int64) * len(second.levels) + second.values
        numbers = np.full(len(data), np.nan)
        numbers[known] = np.unique(pairs[known], return_inverse=True)[1] + 1
        return numbers


class Rescale(FromOne):
    """(x - centre) / unit. The mean and standard deviation (with n - 1) are those of the rows at this step."""

    step: Literal["rescale"] = "rescale"
    centre: float | Literal["mean"] = "mean"
    unit: float | Literal["sd"] = 1.0

    @field_validator("unit")
    @classmethod
    def _positive(cls, unit: float | str) -> float | str:
        if not isinstance(unit, str) and unit <= 0:
            raise ValueError("Divide by a number above zero")
        return unit

    @property
    def meaning(self) -> str:
        centre = "its mean" if self.centre == "mean" else number_text(self.centre)
        unit = "its standard deviation" if self.unit == "sd" else number_text(self.unit)
        return f'"{self.column}"' + f" minus {centre}" * (self.centre != 0) + f", divided by {unit}" * (self.unit != 1)

    def compute(self, data: Dataset) -> Floats:
        values = data.numbers(self.column)
        present = values[~np.isnan(values)]
        if not len(present) or (self.unit == "sd" and np.ptp(present) == 0):
            raise UserError("no_spread", f'"{self.column}" does not vary, so it cannot be rescaled.')
        centre = present.mean() if self.centre == "mean" else self.centre
        return (values - centre) / (present.std(ddof=1) if self.unit == "sd" else self.unit)


class Bands(FromOne):
    """Each cut is the lowest value of a band."""

    step: Literal["bands"] = "bands"
    cuts: tuple[float, ...] = Field(max_length=100)

    @field_validator("cuts")
    @classmethod
    def _ascending(cls, cuts: tuple[float, ...]) -> tuple[float, ...]:
        if not cuts:
            raise ValueError("Give at least one value at which a new band starts")
        return tuple(sorted({float(number_text(cut)) for cut in cuts}))

    @property
    def meaning(self) -> str:
        return f'"{self.column}" in bands starting at {", ".join(map(number_text, self.cuts))}'

    @property
    def new_levels(self) -> tuple[str, ...]:
        cuts = [number_text(cut) for cut in self.cuts]
        return (f"Under {cuts[0]}", *(f"{low} to under {high}" for low, high in pairwise(cuts)), f"{cuts[-1]} or more")

    def compute(self, data: Dataset) -> Floats:
        values = data.numbers(self.column)
        return np.where(np.isnan(values), np.nan, sum(versus(data[self.column], cut) >= 0 for cut in self.cuts))


class Threshold(FromOne):
    step: Literal["threshold"] = "threshold"
    test: Literal["below", "at_most", "at_least", "above"] = "at_least"
    value: float

    @property
    def meaning(self) -> str:
        return f'Yes if "{self.column}" {TEST_NAMES[self.test]} {number_text(self.value)}'

    @property
    def new_levels(self) -> tuple[str, ...]:
        return ("No", "Yes")

    def compute(self, data: Dataset) -> Floats:
        values = data.numbers(self.column)
        return np.where(np.isnan(values), np.nan, COMPARISONS[self.test](versus(data[self.column], self.value), 0))
