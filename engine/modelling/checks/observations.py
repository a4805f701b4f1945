"""Counts with the distribution that a model gives each of them, which is all that most checks need."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import Family, Linear, Part
from engine.fitting.design import Rows, blocks
from engine.fitting.fit import Fit
from engine.fitting.random_effects import Grouping
from engine.jobs import Job

# So many observations show any misfit that matters. Rare events get more, until enough of them are not zero.
USUAL_SUBSET = 5_000
LARGEST_SUBSET = 25_000
FEWEST_POSITIVE = 1_000


@dataclass(frozen=True, eq=False)
class Observations:
    """Arrays have one entry a row, in ascending order of `outcome`; a `linear` predictor may have one for all.

    `bases` has the design, shape (parameters, rows), of each linear predictor that was estimated from these data.
    `positions` are the rows' places in the Sample, and `rows` those in the Dataset. Subsets are drawn in `order`.
    """

    family: Family
    linear: Linear
    outcome: Floats
    weights: Floats
    positions: Integers
    rows: Integers
    clusters: Integers | None = None
    bases: Mapping[Part, Floats] = field(default_factory=dict)
    order: Integers | None = None
    wider_levels: tuple[Grouping, ...] = ()

    @classmethod
    def of(cls, fit: Fit) -> "Observations":
        sample, bases = fit.sample, fit.likelihood.bases(slice(None))
        positions = np.arange(len(sample))
        return cls(
            fit.family,
            fit.linear(),
            sample.outcome,
            sample.weights,
            positions,
            sample.rows,
            sample.drawn_together,
            bases,
            sample.fixed_order,
            wider_levels=sample.wider_levels,
        )

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def parameter_count(self) -> int:
        return sum(len(basis) for basis in self.bases.values())

    def linear_at(self, rows: Rows) -> Linear:
        return {part: values if len(values) == 1 else values[rows] for part, values in self.linear.items()}

    def moments(self, job: Job) -> tuple[Floats, Floats]:
        """Each row's mean and variance."""
        means, variances = np.empty((2, len(self)))
        for block in blocks(len(self)):
            job.check()
            linear = self.linear_at(block)
            means[block], variances[block] = self.family.mean(linear), self.family.variance(linear)
        return means, np.maximum(variances, 1e-12)

    def singly(self, seed: int) -> "Observations":
        """One row for each observation or, of very many, a random subset spread evenly over the counts.

        A survey's respondents are drawn in proportion to their weights, and their copies stay in one cluster.
        """
        total = float(np.rint(self.weights.sum()))
        positive_share = float(self.weights @ (self.outcome > 0)) / total
        size = int(min(total, np.clip(FEWEST_POSITIVE / positive_share, USUAL_SUBSET, LARGEST_SUBSET)))
        within = 0.5 if size == total else generator(seed, "subset").random(size)
        order = np.arange(len(self)) if self.order is None else self.order
        places = np.searchsorted(np.cumsum(self.weights[order]), (np.arange(size) + within) * (total / size))
        picked = order[np.minimum(places, len(self) - 1)]
        return replace(
            self,
            linear=self.linear_at(picked),
            outcome=self.outcome[picked],
            weights=np.ones(size),
            positions=self.positions[picked],
            rows=self.rows[picked],
            clusters=None if self.clusters is None else np.unique(self.clusters[picked], return_inverse=True)[1],
            wider_levels=tuple(level.take(picked) for level in self.wider_levels),
            bases={part: basis[:, picked] for part, basis in self.bases.items()},
            order=None,
        )


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A stream for one purpose, so that no check's result depends on which others were run."""
    return np.random.default_rng([seed, *purpose.encode()])


def inverse_information(information: Floats) -> Floats:
    """The inverse within the directions that the data say anything about."""
    scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(information)), 1))
    sizes, directions = np.linalg.eigh(information * scale * scale[:, np.newaxis])
    kept = directions[:, sizes > 1e-7] * scale[:, np.newaxis]
    return (kept / sizes[sizes > 1e-7]) @ kept.T
