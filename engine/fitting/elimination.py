"""Sparse symmetric matrices of the kind that nested and crossed random effects give.

No row has two levels of one column, so that column's block is diagonal and all its levels are eliminated in one stage.
Nesting leaves the next column's block diagonal too. Crossing fills it in, and what is left then is a small dense core.
A matrix is a vector of `cells`: its upper triangle, row by row, with room for what elimination fills in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from engine.arrays import Floats, Integers, totals_by

# With this few effects left, a dense matrix is quicker than another stage.
SMALL_CORE = 24
# Where a stage's links fill this share of their block, dense products are quicker than listing pairs of links.
DENSE_FROM = 0.15
LARGEST_CORE, MOST_PAIRS = 2_000, 30_000_000


class TooEntangledError(Exception):
    """The matrix would need more memory or time than any study should."""


class _Stage:
    """Pivots that do not touch each other, and their links to later effects: from `owners` to `neighbours`."""

    def __init__(self, pattern: "Pattern", pivots: slice) -> None:
        self.pivots = pivots
        begin, self.end = np.searchsorted(pattern.keys, np.array([pivots.start, pivots.stop]) * pattern.size)
        rows, columns = np.divmod(pattern.keys[begin : self.end], pattern.size)
        self.diagonal, self.links = begin + np.flatnonzero(rows == columns), begin + np.flatnonzero(rows < columns)
        self.owners, self.neighbours = rows[rows < columns] - pivots.start, columns[rows < columns] - pivots.stop
        self.shape = len(self.diagonal), pattern.size - pivots.stop
        self.firsts = np.searchsorted(self.owners, np.arange(len(self.diagonal) + 1))

    def matrix(self, links: Floats) -> sparse.csr_array:
        return sparse.csr_array((links, self.neighbours, self.firsts), self.shape)

    def products(self, many: Floats, one: Floats) -> Floats:
        """The later cells of (U'V + V'U) / 2, for U of shape (links, k) and V of shape (links,)."""
        raise NotImplementedError

    def times(self, many: Floats, cells: Floats) -> Floats:
        """U S at the links alone, where S is the later part of the matrix that has these `cells`."""
        raise NotImplementedError


class _ListedStage(_Stage):
    """Lists every pair of links that share a pivot."""

    def __init__(self, pattern: "Pattern", pivots: slice) -> None:
        super().__init__(pattern, pivots)
        partners = np.diff(self.firsts)[self.owners]
        self._starts = np.append(0, np.cumsum(partners)).astype(np.int32)
        shifts = np.repeat(self.firsts[self.owners] - self._starts[:-1], partners)
        self._partners = (np.arange(self._starts[-1]) + shifts).astype(np.int32)
        later = self.neighbours + pivots.stop
        self._cells = (pattern.cells_at(np.repeat(later, partners), later[self._partners]) - self.end).astype(np.int32)
        self._halves = 1 / pattern.copies[self.end :, np.newaxis]

    def products(self, many: Floats, one: Floats) -> Floats:
        pairs = sparse.csc_array((one[self._partners], self._cells, self._starts), (len(self._halves), len(one)))
        return np.asarray(pairs @ many * self._halves)

    def times(self, many: Floats, cells: Floats) -> Floats:
        pairs = (cells[self.end :][self._cells], self._partners, self._starts)
        return np.asarray(sparse.csr_array(pairs, (len(many), len(many))) @ many)


class _DenseStage(_Stage):
    """Every pivot is linked to the whole core."""

    def __init__(self, pattern: "Pattern", pivots: slice) -> None:
        super().__init__(pattern, pivots)
        self._core, self._upper = pattern.core, np.triu_indices(self.shape[1])

    def products(self, many: Floats, one: Floats) -> Floats:
        full = (one.reshape(self.shape).T @ many.reshape(self.shape[0], -1)).reshape(*self._core.shape, -1)
        return (full[self._upper] + full[self._upper[::-1]]) / 2

    def times(self, many: Floats, cells: Floats) -> Floats:
        if many.shape[1] == 1:
            return (many.reshape(self.shape) @ cells[self._core]).reshape(many.shape)
        return (cells[self._core] @ many.reshape(*self.shape, -1)).reshape(many.shape)


class Pattern:
    """Where a matrix can be other than 0, if each row of data ties together the effects in its column of `members`.

    `members` has shape (kinds of effect, rows). Kind k holds the next `sizes[k]` effects; the most numerous come first.
    """

    def __init__(self, members: Integers, sizes: Sequence[int]) -> None:
        self.size = sum(sizes)
        first, second = np.triu_indices(len(members))
        self.keys: Integers = _distinct(members[first].astype(np.int64) * self.size + members[second])
        plans: list[tuple[type[_Stage], slice]] = []
        start = 0
        for size in sizes:
            if self.size - start <= SMALL_CORE or not (kind := self._fill(slice(start, start + size))):
                break
            plans.append((kind, slice(start, start + size)))
            start += size
            if kind is _DenseStage:
                break
        if self.size - start > LARGEST_CORE:
            raise TooEntangledError
        core = np.arange(start, self.size)
        self._add(*(core[index] for index in np.triu_indices(len(core))))
        self.core = self.cells_at(core[:, np.newaxis], core)
        self.identity = (self.keys // self.size == self.keys % self.size).astype(float)
        # How often each cell stands in the whole matrix.
        self.copies = 2 - self.identity
        self.stages = [kind(self, pivots) for kind, pivots in plans]

    def cells_at(self, rows: Integers, columns: Integers) -> Integers:
        keys = np.minimum(rows, columns).astype(np.int64) * self.size + np.maximum(rows, columns)
        return np.searchsorted(self.keys, keys)

    def _add(self, rows: Integers, columns: Integers) -> None:
        self.keys = _distinct(np.append(self.keys, rows.astype(np.int64) * self.size + columns))

    def _fill(self, pivots: slice) -> type[_Stage] | None:
        """Make room for eliminating these effects together, if they can be."""
        stage = _Stage(self, pivots)
        if (stage.neighbours < 0).any():
            return None
        if stage.shape[1] > 0 and len(stage.links) >= DENSE_FROM * stage.shape[0] * stage.shape[1]:
            rows, columns = np.indices(stage.shape).reshape(2, -1)
            self._add(rows + pivots.start, columns + pivots.stop)
            return _DenseStage
        if (np.diff(stage.firsts) ** 2).sum() > MOST_PAIRS:
            raise TooEntangledError
        links = stage.matrix(np.ones(len(stage.links)))
        filled = sparse.triu(links.T @ links, format="coo")
        self._add(filled.row + pivots.stop, filled.col + pivots.stop)
        return _ListedStage

    def factor(self, cells: Floats) -> "Factor | None":
        """None unless the matrix is positive definite."""
        cells, steps = cells.copy(), []
        for stage in self.stages:
            pivots, links = cells[stage.diagonal], cells[stage.links]
            if not (pivots > 0).all():
                return None
            ratios = links / pivots[stage.owners]
            cells[stage.end :] -= stage.products(links[:, np.newaxis], ratios)[:, 0]
            steps.append(_Step(stage, pivots, ratios, stage.matrix(ratios)))
        try:
            return Factor(self, steps, np.linalg.cholesky(cells[self.core]))
        except np.linalg.LinAlgError:
            return None


def _distinct(keys: Integers) -> Integers:
    # np.unique hashes, which is many times slower on these.
    ordered = np.sort(keys, axis=None)
    return ordered[np.diff(ordered, prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class _Step:
    """A stage's pivots D, and its links over them, G: as a vector and as a matrix."""

    stage: _Stage
    pivots: Floats
    ratios: Floats
    matrix: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Factor:
    """A matrix H as L D L', with the Cholesky `root` of its core."""

    pattern: Pattern
    steps: Sequence[_Step]
    root: Floats

    @cached_property
    def pivots(self) -> Floats:
        """Their product is the determinant."""
        return np.concatenate([*(step.pivots for step in self.steps), np.diag(self.root) ** 2])

    def solve(self, right: Floats) -> Floats:
        """`right` has shape (effects,) or (effects, k)."""
        x = right.reshape(len(right), -1).copy()
        for step in self.steps:
            x[step.stage.pivots.stop :] -= step.matrix.T @ x[step.stage.pivots]
        if core := len(self.root):
            x[-core:] = linalg.cho_solve((self.root, True), x[-core:], check_finite=False)
        for step in reversed(self.steps):
            own = step.stage.pivots
            x[own] = x[own] / step.pivots[:, np.newaxis] - step.matrix @ x[own.stop :]
        return x.reshape(right.shape)

    @cached_property
    def _inverse_root(self) -> Floats:
        return np.asarray(linalg.lapack.dtrtri(self.root, lower=1)[0]) if len(self.root) else self.root

    @cached_property
    def inverse(self) -> Floats:
        """The cells of the inverse, by Takahashi's recurrence, which needs none of its other entries."""
        cells = np.zeros(len(self.pattern.keys))
        cells[self.pattern.core] = self._inverse_root.T @ self._inverse_root
        for step in reversed(self.steps):
            stage = step.stage
            cells[stage.links] = links = -stage.times(step.ratios[:, np.newaxis], cells)[:, 0]
            cells[stage.diagonal] = 1 / step.pivots - totals_by(stage.owners, step.ratios * links, len(step.pivots))
        return cells

    def traces(self, changes: Floats) -> Floats:
        """tr(H⁻¹ A H⁻¹ B) for each pair of the matrices in `changes`, shape (cells, k), which is overwritten."""
        traces = np.zeros((changes.shape[1],) * 2)
        for step in self.steps:
            stage, pivots = step.stage, step.pivots[:, np.newaxis]
            of_pivots, of_links = changes[stage.diagonal], changes.take(stage.links, axis=0)
            traces += (of_pivots / pivots).T @ (of_pivots / pivots)
            # What the links' ratios would gain, times the pivots. These arrays are large, and so are reused.
            unexplained = of_pivots.take(stage.owners, axis=0)
            unexplained *= -step.ratios[:, np.newaxis]
            unexplained += of_links
            of_links += unexplained
            changes[stage.end :] -= stage.products(of_links, step.ratios)
            np.multiply(unexplained, (2 / step.pivots)[stage.owners, np.newaxis], out=of_links)
            traces += of_links.T @ stage.times(unexplained, self.inverse)
        upper, root = np.triu_indices(len(self.root)), self._inverse_root
        whitened = np.array([(root @ change[self.pattern.core] @ root.T)[upper] for change in changes.T])
        return traces + (whitened * self.pattern.copies[self.pattern.core[upper]]) @ whitened.T
