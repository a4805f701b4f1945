"""The baseline table: each group's characteristics with standardised differences, and how many were analysed."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Integers
from engine.modelling.trial.baseline import Allocation, Characteristic
from engine.presenting.values import Values
from engine.report.formats import Format, listed
from engine.report.tree import Cell, Formatted, Header, Row, Table

# The customary size from which a standardised difference deserves a look.
NOTABLE = 0.1


def baseline_table(found: Sequence[Characteristic], allocation: Allocation) -> Table:
    levels = allocation.levels
    against = [f"{level} vs {levels[0]}" if len(levels) > 2 else "Difference" for level in levels[1:]]
    headers = (
        Header("Characteristic"),
        *(Header(title, Format.STATISTIC, level) for level in levels for title in ("Mean or n", "SD or %")),
        *(Header(title, Format.STATISTIC, "Standardised", "standardised_difference") for title in against),
    )
    rows = []
    for trait, following in zip(found, [*found[1:], None], strict=True):
        rows.append(Row((*_cells(trait), *trait.differences.tolist())))
        if trait.missing.any() and (following is None or following.name != trait.name):
            cells = (cell for count in trait.missing.tolist() for cell in (Formatted(count, Format.WHOLE), ""))
            rows.append(Row((f"{trait.title}: missing", *cells, *[""] * len(against))))
    notes = [
        f"Everyone in a group, whether analysed or not. A standardised difference beyond ±{NOTABLE} is worth a look. "
        "There are no p-values: they would reflect the study's size, not how much an imbalance matters."
    ]
    if once := list(dict.fromkeys(trait.title for trait in found if trait.per_cluster)):
        notes.append(f"Counted once for each person or cluster: {listed(once)}.")
    return Table("baseline", "Baseline characteristics", headers, tuple(rows), tuple(notes))


def _cells(trait: Characteristic) -> list[Cell]:
    cells: list[Cell] = [trait.title if trait.level is None else f"{trait.title}: {trait.level}"]
    for position, mean in enumerate(trait.mean.tolist()):
        if trait.sd is None:
            count = float(np.rint(mean * trait.n[position]))
            cells += [Formatted(count, Format.WHOLE), Formatted(mean, Format.PERCENT)]
        else:
            cells += [mean, float(trait.sd[position])]
    return cells


def baseline_values(found: Sequence[Characteristic]) -> list[Values]:
    return [
        {
            "variable": trait.name,
            "level": trait.level,
            "n": trait.n.tolist(),
            "missing": trait.missing.tolist(),
            "mean": trait.mean.tolist(),
            "sd": None if trait.sd is None else trait.sd.tolist(),
            "standardised_difference": trait.differences.tolist(),
        }
        for trait in found
    ]


def analysed_table(allocation: Allocation, used: Integers) -> Table:
    """`used` are the positions in the Dataset of the rows analysed."""
    everyone, analysed = allocation.totals(), allocation.totals(used)
    headers = (
        Header(allocation.title),
        *(Header(title, Format.WHOLE) for title in ("In the data", "Analysed", "Missing")),
        Header("Share missing", Format.PERCENT),
    )
    columns = (everyone, analysed, everyone - analysed, 1 - analysed / everyone)
    rows = tuple(map(Row, zip(allocation.levels, *(column.tolist() for column in columns), strict=True)))
    note = "These count rows, not people or clusters. A visit that has no row in the data is not counted as missing."
    return Table("analysed", "Numbers analysed", headers, rows, () if allocation.clusters is None else (note,))
