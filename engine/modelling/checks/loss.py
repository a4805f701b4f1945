"""How much of each group could not be analysed, and whether the groups differ in that by more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, totals_by
from engine.modelling.rows import Selection
from engine.modelling.trial.baseline import Allocation


@dataclass(frozen=True, eq=False)
class Loss:
    """`shares` are by group."""

    overall: float
    shares: Floats
    p: float


def loss_of(allocation: Allocation, selection: Selection, visits: int = 0) -> Loss | None:
    """None if nothing was lost. A cluster that has fewer rows than `visits` has lost the rest too.

    The test is Pearson's chi-square, with the variance taken between clusters where there are any (Rao and Scott).
    """
    if not (len(selection.dropped) or visits):
        return None
    rows, size = np.concatenate([selection.dropped, selection.at_baseline, selection.used]), len(allocation.levels)
    is_placed = allocation.groups[rows] >= 0
    lost, rows = (np.arange(len(rows)) < len(selection.dropped))[is_placed].astype(float), rows[is_placed]
    groups, copies = allocation.groups[rows], allocation.weights[rows]
    # A baseline is no visit due, but shows that a subject with nothing else has lost them all.
    copies = copies * ~np.isin(rows, selection.at_baseline)
    due: Floats = np.ones(len(rows))
    if allocation.clusters is not None:
        distinct, clusters = np.unique(allocation.clusters[rows], return_inverse=True)
        cells, members = np.unique(clusters * size + groups, return_inverse=True)
        lost, due = totals_by(members, copies * lost), totals_by(members, copies)
        groups, copies = cells % size, np.ones(len(cells))
        # In a crossover nobody can say which group a missed visit belonged to.
        if len(cells) == len(distinct):
            absent = np.maximum(visits - due, 0)
            lost, due = lost + absent, due + absent
    totals = totals_by(groups, copies * due, size)
    overall, shares = float(copies @ lost / totals.sum()), totals_by(groups, copies * lost, size) / totals
    if not overall:
        return None
    variance = max(copies @ (lost - overall * due) ** 2 / totals.sum(), 1e-12)
    return Loss(overall, shares, float(special.chdtrc(max(size - 1, 1), totals @ (shares - overall) ** 2 / variance)))
