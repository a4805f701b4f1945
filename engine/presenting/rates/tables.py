"""The tables of rates: by group, by stratum, and standardised."""

from collections.abc import Iterator

from engine.fitting.variables import level_name
from engine.modelling.rates import Limits, RateCells, Standardisation, StratumRatios
from engine.presenting.rates.table import RateTable
from engine.presenting.wording import P_HEADER, count_style, estimate_header, ratio_figures
from engine.report.formats import Format, listed, p_phrase
from engine.report.tree import Cell, Figures, Header, Row, Table

_POISSON_ONLY = "These intervals allow for Poisson's chance variation alone."


def _figures(limits: Limits | None) -> Cell:
    return Figures.of(limits, Format.RATIO) if limits else None


def _count_headers(table: RateTable) -> tuple[Header, ...]:
    events = Header("Events", count_style(table.regression))
    exposure = Header(table.regression.exposure or "Rows", Format.WHOLE)
    return events, exposure, estimate_header("Rate", "exact_rate")


def _count_cells(
    table: RateTable, cells: RateCells, group: int, stratum: int | slice = slice(None)
) -> tuple[Cell, ...]:
    return *cells.totals(group, stratum), _figures(table.scaled(cells.rate(group, stratum)))


def rates_table(table: RateTable) -> Table:
    rows: list[Row] = []
    for division in table.divisions:
        cells = table.cells(division)
        rows += [Row((division.title,), "heading")] * (len(table.divisions) > 1)
        rows += [Row((level, *_count_cells(table, cells, at))) for at, level in enumerate(division.levels)]
    rows.append(Row(("All", *_count_cells(table, table.cells(None), 0)), "strong"))
    title = table.divisions[0].title if len(table.divisions) == 1 else ""
    note = f"Rates are {table.per}, unadjusted, with exact Poisson limits."
    return Table("rates", "Observed rates", (Header(title), *_count_headers(table)), tuple(rows), (note,))


def strata_table(table: RateTable, strata: StratumRatios) -> Table:
    group = table.regression.group
    assert group is not None

    def rows() -> Iterator[Row]:
        for place, (level, log_ratios) in enumerate(zip(strata.variable.levels, strata.log_ratios, strict=True)):
            yield Row((f"{strata.variable.title}: {level}",), "heading")
            yield Row((group.levels[0], *_count_cells(table, strata.cells, 0, place), "", ""))
            for at, log_ratio in enumerate(log_ratios, 1):
                ratio = (ratio_figures(log_ratio), log_ratio.p if log_ratio else None)
                yield Row((group.levels[at], *_count_cells(table, strata.cells, at, place), *ratio))

    reference = level_name(group, group.levels[0])
    notes = [f"Rates are {table.per}, with exact limits. Ratios are against {reference} in the same stratum."]
    if others := [title for title in table.regression.adjusted_for if title != strata.variable.title]:
        notes.append(f"They are adjusted for {listed(others)}, unless a group had no events there.")
    if strata.differ:
        notes.append(f"{'Score' if strata.is_poisson else 'Wald'} test that they differ: {p_phrase(strata.differ.p)}.")
    headers = (Header(group.title), *_count_headers(table), estimate_header("Ratio", "ratio"), P_HEADER)
    return Table(
        f"strata_{strata.variable.name}", f"Rates by {strata.variable.title}", headers, tuple(rows()), tuple(notes)
    )


def standard_name(table: RateTable, found: Standardisation) -> str:
    return "all groups together" if found.standard is None else level_name(table.divisions[0], found.standard)


def direct_table(table: RateTable, found: Standardisation) -> Table:
    cells = table.cells(table.regression.group)
    rows = []
    for at, own in enumerate(found.groups):
        crude, ratio = table.scaled(cells.rate(at)), ratio_figures(own.log_ratio) if at else "Reference"
        rows.append(Row((own.level, crude[0] if crude else None, _figures(table.scaled(own.rate)), ratio)))
    headers = (
        Header(table.divisions[0].title),
        Header("Crude", Format.RATIO),
        estimate_header("Standardised", "standardised_rate"),
        estimate_header("Ratio", "ratio"),
    )
    notes = [
        f"Each group's rate, {table.per}, if it had the same make-up by {listed(found.titles)} as "
        f"{standard_name(table, found)}. Ratios are against the first group.",
        _POISSON_ONLY,
    ]
    if any(own.rate is None for own in found.groups):
        notes.append("A group that lacks one of the standard's strata has no such rate.")
    return Table("direct", "Directly standardised rates", headers, tuple(rows), tuple(notes))


def indirect_table(table: RateTable, found: Standardisation) -> Table:
    rows = tuple(
        Row((own.level, own.observed, own.expected, _figures(own.ratio)))
        for own in found.groups
        if own.level != found.standard
    )
    headers = (
        Header(table.divisions[0].title),
        Header("Observed", Format.WHOLE),
        Header("Expected", Format.STATISTIC),
        estimate_header("Ratio", "standardised_ratio"),
    )
    note = (
        f"Expected: a group's events at the rates of {standard_name(table, found)}, by {listed(found.titles)}. "
        "The limits are exact, and take those rates as known."
    )
    return Table("indirect", "Standardised ratio (SMR or SIR)", headers, rows, (note,))
