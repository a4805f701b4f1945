"""What the information matrix says at an optimum: the covariance, and the directions in which the top is flat."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.fitting.design import blocks
from engine.fitting.likelihood import Likelihood

# Information about a change of 1 in the linear predictor of the row that a direction moves most. A climb towards
# infinity ends with about the optimiser's tolerance left; a finite optimum has orders of magnitude more.
FLAT_BELOW = 3e-8
# The share of a quantity's gradient that may lie along flat directions through rounding alone.
LOADING_NOISE = 1e-4


@dataclass(frozen=True, eq=False)
class Information:
    """`covariance` is that of the limiting model. `flat` has orthonormal columns, shape (parameters, directions)."""

    covariance: Floats
    flat: Floats
    is_peak: bool

    @property
    def is_regular(self) -> bool:
        return self.flat.shape[1] == 0

    def determines(self, gradients: Floats) -> Flags:
        """Whether the quantities with these gradients, shape (k, parameters), have finite estimates."""
        return self.drift(gradients) <= LOADING_NOISE * np.linalg.norm(gradients, axis=-1)

    def drift(self, gradients: Floats) -> Floats:
        """How fast each quantity moves as the parameters run off along the flat directions."""
        return np.asarray(np.linalg.norm(gradients @ self.flat, axis=-1))


def information_at(likelihood: Likelihood, hessian: Floats) -> Information:
    # Scaling keeps the count part's huge information from drowning the zero part's in rounding error.
    scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(hessian)), 1))
    information, directions = np.linalg.eigh(-hessian * scale * scale[:, np.newaxis])
    directions *= scale[:, np.newaxis]
    # On an orthonormal design no row moves further than sqrt(n) times a direction's length.
    flat = np.abs(information) < FLAT_BELOW * likelihood.sample.n * (directions**2).sum(axis=0)
    if flat.any():
        flat[flat] = np.abs(information[flat]) < FLAT_BELOW * _furthest_moves(likelihood, directions[:, flat]) ** 2
    flat |= np.abs(information) < 1e-13
    regular = directions[:, ~flat]
    return Information(
        (regular / information[~flat]) @ regular.T,
        np.linalg.qr(directions[:, flat])[0] if flat.any() else directions[:, flat],
        bool((information[~flat] > 0).all()),
    )


def _furthest_moves(likelihood: Likelihood, directions: Floats) -> Floats:
    furthest = np.zeros(directions.shape[1])
    for block in blocks(len(likelihood.sample)):
        for part, basis in likelihood.bases(block).items():
            furthest = np.maximum(furthest, np.abs(directions[likelihood.places[part]].T @ basis).max(axis=1))
    return furthest
