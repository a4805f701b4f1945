"""A family's log-likelihood on a sample, as a function of the parameters on the orthonormal designs."""

from itertools import combinations

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import COUNT, SUBJECT, ZERO, Boundary, Counts, Family, Linear, Part
from engine.fitting.block import Block
from engine.fitting.design import Design, Rows, Settings
from engine.fitting.newton import Optima, StopRule, maximise
from engine.fitting.sample import Sample
from engine.jobs import Job

# Points times rows in one NumPy call.
POINTS_BY_ROWS = 2**14


class Likelihood:
    """Parameters are laid out part by part; `places` says where. Arrays of them have shape (..., size)."""

    # Roughly what a row costs to evaluate.
    cost = 1

    def __init__(self, family: Family, sample: Sample) -> None:
        self.family, self.sample = family, sample
        self.designs = sample.designs_of(family)
        self.places: dict[Part, slice] = {}
        self.size = 0
        for part in family.parts:
            source = sample.random if part is SUBJECT else self.designs.get(part)
            width = source.size if source else 1
            self.places[part] = slice(self.size, self.size + width)
            self.size += width

    @property
    def noise(self) -> float:
        """Roughly the error in a value."""
        if self.family.has_ceiling:
            # The terms are as large as N log N, whatever the counts.
            sample = self.sample
            return sample.noise + 1e-15 * float(sample.weights @ (np.exp(sample.offset) * sample.offset))
        return self.sample.noise

    @property
    def used_designs(self) -> set[Design]:
        return set(self.designs.values())

    def confounded(self, settings: Settings) -> bool:
        """Whether the data cannot say what would be predicted with these settings."""
        return any(design.confounded(settings) for design in self.used_designs)

    def bases(self, rows: Rows, settings: Settings | None = None) -> dict[Part, Floats]:
        """Each part's design on these rows, shape (parameters, rows). A constant's is a row of ones."""
        of_design = {design: design.basis_at(rows, settings) for design in self.used_designs}
        ones = of_design[self.designs[COUNT]][:1]
        return {part: of_design[self.designs[part]] if part in self.designs else ones for part in self.places}

    def linear(
        self, parameters: Floats, rows: Rows, bases: dict[Part, Floats] | None = None, offset: Floats | None = None
    ) -> Linear:
        """The linear predictors of these rows, at their own `offset` or another. A constant has a last axis of 1."""
        bases = bases or self.bases(rows)
        linear = {
            part: parameters[..., place] @ bases[part] if part in self.designs else parameters[..., place]
            for part, place in self.places.items()
        }
        return self.family.with_offset(linear, self.sample.offset[rows] if offset is None else offset)

    def carried_over(self, source: "Likelihood", parameters: Floats, rest: Floats | None = None) -> Floats:
        """Another family's parameters in this layout. The parts that it lacks come from `rest`, or are 0."""
        carried = np.zeros(self.size) if rest is None else rest.copy()
        for part in self.places.keys() & source.places.keys():
            carried[self.places[part]] = parameters[source.places[part]]
        return carried

    def row_scores(self, parameters: Floats, rows: Rows) -> Floats:
        """The gradient of one observation's log-likelihood for each row, shape (size, rows)."""
        bases = self.bases(rows)
        slopes = self.family.derivatives(Counts(self.sample.outcome[rows]), self.linear(parameters, rows, bases)).first
        return np.concatenate([basis * slopes[part] for part, basis in bases.items()])

    def cluster_scores(self, parameters: Floats, clusters: Integers) -> Floats:
        """The gradient of each cluster's log-likelihood, shape (size, clusters)."""
        scores = self.row_scores(parameters, slice(None)) * self.sample.weights
        return np.array([np.bincount(clusters, row) for row in scores])

    def maximise(self, starts: Floats, job: Job, stop: StopRule) -> Optima:
        return maximise(lambda points, _: self.evaluate(points, job), starts, self.noise, stop)

    def settled(self, point: Floats) -> tuple["Likelihood", Floats, tuple[Boundary, ...]]:
        """The likelihood and parameters of a fit that ends here, and any boundaries that lie within its family."""
        return self, point, ()

    def evaluate(self, points: Floats, job: Job) -> tuple[Floats, Floats, Floats]:
        """The value, gradient and Hessian at each of several points, shape (points, size)."""
        totals = np.zeros(len(points)), np.zeros(points.shape), np.zeros((*points.shape, self.size))
        for block in self.sample.merged:
            together = max(1, POINTS_BY_ROWS // len(block.weights))
            for first in range(0, len(points), together):
                job.check()
                some = slice(first, first + together)
                self._add(points[some], block, *(total[some] for total in totals))
        hessian = totals[2]
        for a, b in combinations(self.places.values(), 2):
            hessian[:, b, a] = hessian[:, a, b].swapaxes(1, 2)
        return totals

    def _add(self, points: Floats, block: Block, value: Floats, gradient: Floats, hessian: Floats) -> None:
        """Of the Hessian's blocks for two parts, only the upper ones."""
        designs = {part: self.designs.get(part) for part in self.places}
        bases = {part: block.basis(design) for part, design in designs.items()}
        per_row = self.family.derivatives(block.counts, self.linear(points, block.rows, bases, block.offset))
        value += per_row.value @ block.weights
        for part, slopes in per_row.first.items():
            gradient[:, self.places[part]] += block.sums(slopes, designs[part])
        for (a, b), curves in per_row.second.items():
            # Inflation ties the zero part to the others only where the count is 0, which saves most of the work.
            only_zeros = b is ZERO and a is not ZERO and not curves[:, block.zero_rows :].any()
            needed = curves[:, : block.zero_rows] if only_zeros else curves
            hessian[:, self.places[a], self.places[b]] += block.products(needed, designs[a], designs[b])
