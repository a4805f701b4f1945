"""Rubin's rules. Quantities are pooled and never parameters, whose basis differs between completed tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Flags, Floats
from engine.fitting.design import Settings
from engine.fitting.likelihood import Likelihood
from engine.inference.covariance import whitener
from engine.inference.estimates import Estimate, JointTest
from engine.inference.inference import Inference
from engine.inference.measures import Mean, Measure
from engine.inference.quantity import Quantity
from engine.jobs import Job

_TINY = 1e-12


@dataclass(frozen=True)
class PooledEstimate(Estimate):
    """`missing_share` is the part of its variance that is due to the missing values."""

    missing_share: float = 0.0


def _observed_df(complete: float, missing_share: float) -> float:
    return np.inf if np.isinf(complete) else (complete + 1) / (complete + 3) * complete * (1 - missing_share)


def pool(estimates: Sequence[Estimate | None]) -> PooledEstimate | None:
    """With the degrees of freedom of Barnard and Rubin (1999). None unless every table gave an estimate."""
    if not all(estimates):
        return None
    values, errors, dfs = np.array([(found.value, found.se, found.df) for found in estimates if found]).T
    between = (1 + 1 / len(values)) * values.var(ddof=1)
    total = float((errors**2).mean() + between)
    share = min(float(between / total), 1 - _TINY) if total else 0.0
    df = 1 / (max(share**2, _TINY) / (len(values) - 1) + 1 / _observed_df(float(dfs.mean()), share))
    wald = Estimate.wald(float(values.mean()), total**0.5, max(df, 1), "pooled")
    return PooledEstimate(**vars(wald), missing_share=share)


def pool_test(values: Floats, covariances: Floats, complete_df: float) -> JointTest | None:
    """D1 of Li, Raghunathan and Rubin (1991), from shapes (tables, k) and (tables, k, k).

    Its degrees of freedom are limited by the complete data's as for one estimate, which are Hotelling's.
    """
    tables, k = values.shape
    whitening, regular = whitener(covariances.mean(axis=0))
    if not regular:
        return None
    whitened = values @ whitening.T
    increase = max((1 + 1 / tables) * float(whitened.var(axis=0, ddof=1).mean()), _TINY)
    statistic, t = float((whitened.mean(axis=0) ** 2).sum()) / (1 + increase), k * (tables - 1)
    large = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2 if t > 4 else t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
    left = max(complete_df - k + 1, 1)
    df = min(1 / (1 / large + 1 / _observed_df(left, increase / (1 + increase))), 1e7)
    shrunk = statistic / k * (1 if np.isinf(complete_df) else left / (left + k - 1))
    return JointTest(statistic, k, float(special.fdtrc(k, df, shrunk)))


@dataclass(frozen=True, eq=False)
class Tested:
    """All that pooling needs of one table's quantities, to test that they are 0."""

    estimates: tuple[Estimate, ...]
    covariance: Floats

    @classmethod
    def of(cls, inference: Inference, quantities: Sequence[Quantity]) -> "Tested | None":
        estimates = tuple(filter(None, inference.estimates(quantities))) if quantities else ()
        if not estimates or len(estimates) < len(quantities):
            return None
        return cls(estimates, inference.covariance.of_contrasts(np.array([own.gradient for own in quantities])))


def pool_tested(tables: Sequence[Tested | None]) -> JointTest | None:
    """None unless every table could test the same quantities."""
    found = [table for table in tables if table]
    if len(found) < len(tables) or len({len(table.estimates) for table in found}) != 1:
        return None
    if len(found[0].estimates) == 1 and (only := pool([table.estimates[0] for table in found])):
        return JointTest(only.statistic**2, 1, only.p)
    values, dfs = np.array([[(own.value, own.df) for own in table.estimates] for table in found]).transpose(2, 0, 1)
    return pool_test(values, np.array([table.covariance for table in found]), float(dfs.mean()))


@dataclass(frozen=True, eq=False)
class PooledQuantity(Quantity):
    """The same quantity in each completed table. `value` is their mean, and `gradient` is not used."""

    members: tuple[Quantity, ...] = ()

    @classmethod
    def of(cls, members: Sequence[Quantity]) -> "PooledQuantity":
        return cls(float(np.mean([member.value for member in members])), np.empty(0), members[0].size, tuple(members))

    def _mapped(self, change: Callable[[Quantity], Quantity]) -> "PooledQuantity":
        return self.of(list(map(change, self.members)))

    def __add__(self, other: Quantity) -> Quantity:
        return self.of([own + theirs for own, theirs in zip(self.members, _members(other), strict=True)])

    def __mul__(self, factor: float) -> Quantity:
        return self._mapped(lambda member: member * factor)

    def log(self) -> Quantity:
        return self._mapped(Quantity.log)

    def exp(self) -> Quantity:
        return self._mapped(Quantity.exp)

    def logit(self) -> Quantity:
        return self._mapped(Quantity.logit)

    def complement(self) -> Quantity:
        return self._mapped(Quantity.complement)


def _members(quantity: Quantity) -> tuple[Quantity, ...]:
    assert isinstance(quantity, PooledQuantity)
    return quantity.members


def _mean_exposure(inference: Inference) -> float:
    sample = inference.fit.sample
    return float(np.average(np.exp(sample.offset), weights=sample.weights))


@dataclass(frozen=True, eq=False)
class PooledInference(Inference):
    """`members` are one model in each completed table. `fit` is that of the complete rows, and only names things.

    Overall means are for the complete rows' mean exposure, so that one factor turns any model's into a rate.
    """

    members: tuple[Inference, ...] = ()

    @classmethod
    def of(cls, complete: Inference, members: Sequence[Inference]) -> "PooledInference":
        return cls(complete.fit, complete.covariance, complete.mean, tuple(members))

    @cached_property
    def _transfers(self) -> list[Floats]:
        return [_transfer(self.fit.likelihood, member.fit.likelihood) for member in self.members]

    def combination(self, gradient: Floats) -> Quantity:
        used = gradient != 0
        pairs = zip(self.members, self._transfers, strict=True)
        return PooledQuantity.of([member.combination(gradient[used] @ transfer[used]) for member, transfer in pairs])

    def average(
        self, settings: Settings, job: Job, measure: Measure | None = None, among: Flags | None = None
    ) -> Quantity:
        assert among is None, "each completed table has rows of its own"
        is_mean, usual = isinstance(measure or self.mean, Mean), _mean_exposure(self)
        return PooledQuantity.of(
            [
                member.average(settings, job, measure) * (usual / _mean_exposure(member) if is_mean else 1)
                for member in self.members
            ]
        )

    def at(self, settings: Settings, offset: float, measure: Measure | None = None) -> Quantity:
        return PooledQuantity.of([member.at(settings, offset, measure) for member in self.members])

    def determines(self, quantity: Quantity) -> bool:
        return all(member.determines(own) for member, own in zip(self.members, _members(quantity), strict=True))

    def errors(self, quantities: Iterable[Quantity]) -> list[float]:
        return [found.se if found else 0.0 for found in self.estimates(list(quantities))]

    def _by_table(self, quantities: Sequence[Quantity]) -> Iterator[tuple[Inference, list[Quantity]]]:
        for table, member in enumerate(self.members):
            yield member, [_members(quantity)[table] for quantity in quantities]

    def estimates(self, quantities: Sequence[Quantity]) -> list[Estimate | None]:
        found = (member.estimates(own) for member, own in self._by_table(quantities))
        return list(map(pool, zip(*found, strict=True)))

    def test(self, quantities: Sequence[Quantity]) -> JointTest | None:
        return pool_tested([Tested.of(member, own) for member, own in self._by_table(quantities)])


def _transfer(source: Likelihood, target: Likelihood) -> Floats:
    """Turns a gradient on one basis into that of the same coefficients on another. NaN for a part that it lacks."""
    transfer = np.zeros((source.size, target.size))
    for part, place in source.places.items():
        if part not in target.places:
            transfer[place] = np.nan
        elif design := source.designs.get(part):
            other, aliased = target.designs[part], design.aliased
            kept = [column for column in range(len(design.names)) if column not in aliased]
            keys = [name.key for name in other.names]
            theirs = other.to_coefficients[[keys.index(design.names[column].key) for column in kept]]
            transfer[place, target.places[part]] = np.linalg.solve(design.to_coefficients[kept], theirs)
        else:
            transfer[place, target.places[part]] = np.eye(place.stop - place.start)
    return transfer
