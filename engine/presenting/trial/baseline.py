"""The baseline table: each group's characteristics with standardised differences, and how many were analysed."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from engine.arrays import Floats, Integers, all_whole
from engine.modelling.trial.baseline import Allocation, Characteristic
from engine.presenting.values import Values
from engine.presenting.wording import interval_name
from engine.report.formats import Format, every
from engine.report.tree import Cell, Figures, Formatted, Header, Row, Table
from engine.report.unit_words import units

MOST_GROUPS_WITH_DIFFERENCES = 3
_INDENT = "\u00a0" * 4
_PARTS = ("Mean, median or n", "SD, lower quartile or share", "Upper quartile")
_WEIGHTED_PARTS = ("Mean or share", "Lower", "Upper")


def baseline_table(found: Sequence[Characteristic], allocation: Allocation) -> Table:
    """Of everyone in a group, whether analysed or not."""
    levels = allocation.levels
    is_weighted = found[0].errors is not None
    sizes = np.max([trait.n + trait.missing for trait in found], axis=0)
    against = [f"SMD, {level} vs {levels[0]}" if len(levels) > 2 else "SMD" for level in levels[1:]]
    against *= len(levels) <= MOST_GROUPS_WITH_DIFFERENCES
    headers = (
        Header("Characteristic"),
        *(
            Header(
                f"{level} (n = {n:,.0f})".replace(" = ", "\u00a0=\u00a0"),
                Format.STATISTIC,
                allocation.title,
                parts=_WEIGHTED_PARTS if is_weighted else _PARTS,
            )
            for level, n in zip(levels, sizes, strict=True)
        ),
        *(Header(title, Format.STATISTIC, term="standardised_difference") for title in against),
    )
    rows = []
    for _, alike in groupby(found, lambda trait: trait.name):
        traits = list(alike)
        if len(traits) > 1:
            rows.append(Row((f"{traits[0].title}, {_figures_name(traits[0])}", *[""] * (len(headers) - 1))))
        for trait in traits:
            label = f"{_INDENT}{trait.level}" if len(traits) > 1 else _label(trait)
            cells = (_cell(trait, group) for group in range(len(levels)))
            rows.append(Row((label, *cells, *trait.differences.tolist()[: len(against)]), term=_term(trait)))
        if traits[0].missing.any():
            missing = (Formatted(count, Format.WHOLE) for count in traits[0].missing.tolist())
            rows.append(Row((f"{_INDENT}Missing, n", *missing, *[""] * len(against))))
    once = list(dict.fromkeys(trait.title for trait in found if trait.per_cluster))
    is_mixed = once and not all(trait.per_cluster for trait in found)
    notes = [f"Counted once for each of the {units('clusters')}: {every(once)}."] if is_mixed else []
    notes += ["Means and percentages are weighted, with linearised intervals; n counts respondents."] * is_weighted
    title = "Baseline characteristics" if len(levels) > 1 else "Characteristics of those analysed"
    return Table("baseline", title, headers, tuple(rows), tuple(notes))


def _term(trait: Characteristic) -> str:
    if trait.errors is not None:
        return "interval"
    return "" if trait.sd is None else "mean_sd" if trait.quartiles is None else "median_iqr"


def _figures_name(trait: Characteristic) -> str:
    if trait.errors is not None:
        return f"{'%' if trait.sd is None else 'mean'} ({interval_name()})"
    return "n (%)" if trait.sd is None else "mean (SD)" if trait.quartiles is None else "median (IQR)"


def _label(trait: Characteristic) -> str:
    if trait.sd is None:
        return f"{trait.title}{'' if trait.level == '1' else f': {trait.level}'}, {_figures_name(trait)}"
    return f"{trait.title}, {_figures_name(trait)}"


def _cell(trait: Characteristic, group: int) -> Cell:
    mean, n = float(trait.mean[group]), float(trait.n[group])
    if trait.errors is not None:
        figures = np.r_[mean, trait.errors[group, 1:]]
        style = Format.PERCENT if trait.sd is None else _style(np.r_[trait.mean, trait.sd])
        return Figures.of(figures[np.isfinite(figures)].tolist(), style) if n > 1 else None
    if trait.sd is None:
        return (
            Figures((Formatted(float(np.rint(mean * n)), Format.WHOLE), Formatted(mean, Format.PERCENT))) if n else None
        )
    if trait.quartiles is not None:
        low, median, high = trait.quartiles[group].tolist()
        return Figures.of((median, low, high), Format.WHOLE if all_whole(trait.quartiles) else _style(trait.quartiles))
    # The mean of one would be that person's value.
    return Figures.of((mean, float(trait.sd[group])), _style(np.r_[trait.mean, trait.sd])) if n > 1 else None


def _style(figures: Floats) -> Format:
    """One for a whole line, by its largest figure."""
    largest = np.nanmax(np.abs(figures))
    styles = {10_000: Format.WHOLE, 10: Format.AMOUNT, 0.5: Format.STATISTIC}
    return next((style for least, style in styles.items() if largest >= least), Format.ESTIMATE)


def baseline_values(found: Sequence[Characteristic]) -> list[Values]:
    return [
        {
            "variable": trait.name,
            "level": trait.level,
            "n": trait.n.tolist(),
            "missing": trait.missing.tolist(),
            "mean": trait.mean.tolist(),
            "sd": None if trait.sd is None else trait.sd.tolist(),
            "quartiles": None if trait.quartiles is None else trait.quartiles.tolist(),
            "standardised_difference": trait.differences.tolist(),
        }
        | ({} if trait.errors is None else dict(zip(("se", "ci_low", "ci_high"), trait.errors.T.tolist(), strict=True)))
        for trait in found
    ]


def analysed_table(allocation: Allocation, used: Integers, complete: Integers | None = None) -> Table:
    """`used` are the positions in the Dataset of the rows analysed, and `complete` of those with nothing imputed."""
    everyone, analysed = allocation.totals(), allocation.totals(used)
    whole = analysed if complete is None else allocation.totals(complete)
    lacking = "Missing" if complete is None else "With gaps"
    headers = (
        Header(allocation.title),
        *(Header(title, Format.WHOLE) for title in ("In the data", "Analysed", lacking)),
        Header(f"Share {lacking.lower()}", Format.PERCENT),
    )
    columns = (everyone, analysed, everyone - whole, 1 - whole / everyone)
    rows = tuple(map(Row, zip(allocation.levels, *(column.tolist() for column in columns), strict=True)))
    note = f"These count rows, not {units('clusters')}. A visit that has no row in the data is not counted as missing."
    return Table("analysed", "Numbers analysed", headers, rows, () if allocation.clusters is None else (note,))
