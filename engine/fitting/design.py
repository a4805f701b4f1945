"""Design matrices. Fits work on an orthonormal version, so that no threshold depends on a predictor's units."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.fitting.variables import Name, Term
from engine.jobs import Job

# A block stays in the processor's cache, and keeps each NumPy call too short to stall the window.
BLOCK_ROWS = 4096
# A column is aliased if the earlier ones leave less than this share of its variance unexplained.
ALIASED_BELOW = 1e-11

# Values to put in place of the observed ones, by variable: a number, or a position in the levels.
Settings = Mapping[str, float]
Rows = slice | Integers


def blocks(rows: int, size: int = BLOCK_ROWS) -> Iterator[slice]:
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


@dataclass(frozen=True)
class Alias:
    """A column that was left out, and the columns (other than the intercept) from which it can be worked out."""

    column: int
    sources: tuple[int, ...]


class Design:
    """The columns of an intercept and some terms. Matrices have shape (columns, rows).

    `basis` spans the columns that are kept, with basis W basis' = n I and a first row of ones. For parameters on
    that basis, `to_coefficients @ parameters` are the coefficients of all the columns, aliased ones being 0.
    """

    def __init__(self, terms: tuple[Term, ...], weights: Floats, job: Job) -> None:
        self.terms = terms
        self.variables = list(dict.fromkeys(itertools.chain(*terms)))
        self.rows = len(weights)
        self.names = [Name("Intercept", "Intercept")]
        self.term_of: list[Term] = [()]
        for term in terms:
            for parts in itertools.product(*(variable.names for variable in term)):
                self.names.append(Name(":".join(p.key for p in parts), " × ".join(p.title for p in parts)))
                self.term_of.append(term)

        columns = np.empty((len(self.names), self.rows))
        for block in blocks(self.rows):
            job.check()
            columns[:, block] = self.columns(block)
        shares = weights / weights.sum()
        # Shifting by the first row makes a constant column exactly 0 before any rounding.
        origin = columns[:, 0].copy()
        columns -= origin[:, np.newaxis]
        centre = columns @ shares
        gram = np.zeros((len(centre), len(centre)))
        for block in blocks(self.rows):
            job.check()
            columns[:, block] -= centre[:, np.newaxis]
            gram += (columns[:, block] * shares[block]) @ columns[:, block].T
        self._centre = origin + centre
        self._centre[0] = 0
        columns[0], gram[0, 0] = 1, 1
        gram[np.diag(gram) < (1e-14 * self._centre) ** 2] = 0

        self._rotation, self._relations, self.aliases = _orthonormalise(gram)
        self.size, self.aliased = len(self._rotation), {alias.column for alias in self.aliases}
        for block in blocks(self.rows):
            job.check()
            columns[: self.size, block] = self._rotation @ columns[:, block]
        self.basis = columns[: self.size]
        self.to_coefficients = self._rotation.T.copy()
        self.to_coefficients[0] -= self._rotation @ self._centre

    def columns(self, rows: Rows, settings: Settings | None = None) -> Floats:
        """The columns in their own units."""
        return np.concatenate([self._columns_of(term, rows, settings or {}) for term in ((), *self.terms)])

    def _columns_of(self, term: Term, rows: Rows, settings: Settings) -> Floats:
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(rows)
        product = np.ones((1, count))
        for variable in term:
            values = np.array([settings[variable.name]]) if variable.name in settings else variable.values[rows]
            product = (product[:, np.newaxis] * variable.encode(values)).reshape(-1, count)
        return product

    def basis_at(self, rows: Rows, settings: Settings | None = None) -> Floats:
        moved = [term for term in self.terms if settings and any(variable.name in settings for variable in term)]
        if not settings or not moved:
            return self.basis[:, rows] if isinstance(rows, slice) else self.basis.take(rows, axis=1)
        columns = [column for column, term in enumerate(self.term_of) if term in moved]
        if 2 * len(columns) > self.size:
            return self._rotation @ (self.columns(rows, settings) - self._centre[:, np.newaxis])
        # Beside hundreds of sites, setting the group changes few of the columns.
        changes = [self._columns_of(term, rows, settings) - self._columns_of(term, rows, {}) for term in moved]
        return self.basis_at(rows) + self._rotation[:, columns] @ np.concatenate(changes)

    def confounded(self, settings: Settings) -> list[Alias]:
        """The aliases that `settings` would break, so that the data cannot say what would be predicted there.

        A term that is left out altogether does not count: the model is then simply the one without it.
        """
        kept_terms = {term for column, term in enumerate(self.term_of) if column not in self.aliased}
        suspects = [
            position
            for position, alias in enumerate(self.aliases)
            if (term := self.term_of[alias.column]) in kept_terms or any(v.name in settings for v in term)
        ]
        broken = np.zeros(len(suspects), bool)
        for block in blocks(self.rows if suspects else 0):
            centred = self.columns(block, settings) - self._centre[:, np.newaxis]
            broken |= np.abs(self._relations[suspects] @ centred).max(axis=1) > 1e-3
        return [self.aliases[position] for position in itertools.compress(suspects, broken)]


def _orthonormalise(gram: Floats) -> tuple[Floats, Floats, list[Alias]]:
    """Gram-Schmidt on the cross-products, in column order, so that the later of two aliased columns is left out.

    Returns the combinations of centred columns that are orthonormal, those that vanish, and what the latter mean.
    """
    size = len(gram)
    variances = np.diag(gram)
    scale = np.sqrt(np.where(variances > 0, variances, 1))
    correlation = gram / scale / scale[:, np.newaxis]
    rotation, kept = np.zeros((size, size)), 0
    relations, aliases = [], []
    for column in range(size):
        explained = rotation[:kept] @ correlation[column]
        residual = -explained @ rotation[:kept]
        residual[column] = 1
        unexplained = correlation[column, column] - explained @ explained
        # Rounding error grows with the multiples of the earlier columns that were taken away.
        if unexplained > max(ALIASED_BELOW, 1e-14 * residual @ residual):
            rotation[kept] = residual / np.sqrt(unexplained)
            kept += 1
        else:
            relations.append(residual / scale)
            aliases.append(Alias(column, tuple(np.flatnonzero(np.abs(residual[:column]) > 1e-5).tolist())))
    return rotation[:kept] / scale, np.reshape(relations, (-1, size)), aliases
