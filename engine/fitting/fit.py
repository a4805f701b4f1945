"""A fitted family."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.families.base import COUNT, DISPERSION, SUBJECT, Boundary, Derivatives, Family, Linear, Part
from engine.fitting.design import Rows
from engine.fitting.information import Information
from engine.fitting.likelihood import Likelihood
from engine.fitting.sample import Sample

# A mean this many times the largest count is on its way to infinity, if the fit has any flat direction.
RUN_OFF = 10


@dataclass(frozen=True)
class Record:
    """What the search did. `spike_gain` is how far the best spike that was set aside scored above the fit."""

    starts: int = 1
    passes: int = 0
    spike_gain: float = 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    """The best fit of the `requested` family.

    Where that lies at `boundaries` of its parameters, `likelihood` and all that follows belong to the limiting family.
    `parameters` are on the orthonormal designs.
    """

    requested: Family
    likelihood: Likelihood
    parameters: Floats
    loglik: float
    information: Information
    boundaries: tuple[Boundary, ...] = ()
    record: Record = Record()

    @property
    def family(self) -> Family:
        return self.likelihood.family

    @property
    def sample(self) -> Sample:
        return self.likelihood.sample

    @property
    def covariance(self) -> Floats:
        """The inverse of the observed information."""
        return self.information.covariance

    @property
    def at_boundary(self) -> bool:
        return bool(self.boundaries) or not self.information.is_regular

    @property
    def ignores_clusters(self) -> bool:
        """Whether the likelihood takes rows that belong together as independent."""
        return self.sample.clusters is not None and SUBJECT not in self.requested.parts

    @property
    def has_true_likelihood(self) -> bool:
        """Tests between fits need one. A survey's weighted likelihood gives only estimates."""
        return not self.ignores_clusters and self.sample.survey is None

    @cached_property
    def survey_variation(self) -> Floats:
        """The covariance of the weighted score, under the survey's design."""
        design = self.sample.survey
        assert design is not None
        return design.covariance(self.likelihood.cluster_scores(self.parameters, design.clusters))

    @cached_property
    def n_params(self) -> int:
        return Likelihood(self.requested, self.sample).size

    @property
    def aic(self) -> float:
        """In a survey each parameter costs its design effect (Lumley and Scott 2015)."""
        if self.sample.survey is None:
            return 2 * self.n_params - 2 * self.loglik
        effects = float(np.trace(self.covariance @ self.survey_variation))
        # A parameter on a boundary has no effect of its own, and costs the others' mean.
        free = max(self.likelihood.size - self.information.flat.shape[1], 1)
        return 2 * effects * self.n_params / free - 2 * self.loglik

    @property
    def bic(self) -> float | None:
        """It has no weighted form that compares different families."""
        return None if self.sample.survey else self.n_params * float(np.log(self.sample.n)) - 2 * self.loglik

    @property
    def log_alpha_place(self) -> int | None:
        """Where log alpha stands among the parameters, if it is one number with a finite estimate."""
        place = self.likelihood.places.get(DISPERSION)
        if (
            place is None
            or DISPERSION in self.likelihood.designs
            or not self.information.determines(np.eye(self.likelihood.size)[place])[0]
        ):
            return None
        return place.start

    @property
    def lost_intercepts(self) -> tuple[Part, ...]:
        """As alpha grows without bound the count intercept falls, and the limiting family holds only their sum."""
        return (COUNT,) if Boundary.UNBOUNDED_DISPERSION in self.boundaries else ()

    def linear(self, rows: Rows = slice(None)) -> Linear:
        return self.likelihood.linear(self.parameters, rows)

    def means(self) -> Floats:
        """E[Y] for each row."""
        return np.concatenate([self.family.mean(self.linear(block)) for block, _ in self.sample.counts])

    def row_logliks(self) -> Floats:
        return np.concatenate([per_row.value for per_row in self._per_row()])

    def row_slopes_and_curves(self) -> tuple[dict[Part, Floats], dict[Part, Floats]]:
        """The first derivative of each row's log-likelihood in each linear predictor, and minus the second."""
        _, first, second = zip(*self._per_row(), strict=True)
        slopes = {part: np.concatenate([some[part] for some in first]) for part in self.family.parts}
        return slopes, {part: -np.concatenate([some[part, part] for some in second]) for part in self.family.parts}

    def _per_row(self) -> Iterator[Derivatives]:
        return (self.family.derivatives(counts, self.linear(block)) for block, counts in self.sample.counts)

    @cached_property
    def means_run_off(self) -> bool:
        """Whether separation among the rows with events takes some row's mean towards infinity."""
        return not self.information.is_regular and bool(self.means().max() > RUN_OFF * self.sample.outcome[-1])

    @cached_property
    def mse(self) -> float:
        return float(self.sample.weights @ (self.sample.outcome - self.means()) ** 2) / self.sample.n
