"""Functions of a fit's parameters. Every mean, contrast and test is built from these, and `Inference` estimates it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Quantity:
    """A value with its gradient, shape (parameters,). The value is NaN where the data cannot say, and stays so.

    `size` is a change that would be large for it, against which its drift and its error are judged.
    """

    value: float
    gradient: Floats
    size: float = 1.0

    def __add__(self, other: "Quantity") -> "Quantity":
        return Quantity(self.value + other.value, self.gradient + other.gradient, max(self.size, other.size))

    def __sub__(self, other: "Quantity") -> "Quantity":
        return self + other * -1

    def __mul__(self, factor: float) -> "Quantity":
        return Quantity(self.value * factor, self.gradient * factor, self.size * abs(factor))

    def log(self) -> "Quantity":
        if not 0 < self.value < np.inf:
            return Quantity(np.nan, np.zeros_like(self.gradient))
        return Quantity(float(np.log(self.value)), self.gradient / self.value)

    def exp(self) -> "Quantity":
        value = float(np.exp(self.value))
        return Quantity(value, self.gradient * value, value)

    def logit(self) -> "Quantity":
        return Quantity(float(special.logit(self.value)), (self.log() - self.complement().log()).gradient)

    def complement(self) -> "Quantity":
        return Quantity(1 - self.value, -self.gradient)
