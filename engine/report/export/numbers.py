"""A report as spreadsheets want it: its prose by section, and a named table for each table and each plot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, all_whole
from engine.report.export.contents import Block, Figure, Paragraph, Tabled, full_title
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Bars, Intervals, Line, Mark, Plot, Points, Rule
from engine.report.tree import Cell, Figures, Header, Row, Table


def paragraphs(blocks: Sequence[Block]) -> dict[str, list[Paragraph]]:
    found: dict[str, list[Paragraph]] = defaultdict(list)
    for block in blocks:
        if isinstance(block, Paragraph):
            found[" / ".join(block.within)].append(block)
    return found


def named_tables(blocks: Sequence[Block]) -> list[tuple[str, Table]]:
    """Tables, then plots. A title is led by its section's where it alone would not tell one from another."""
    tables = [(block.within, spread_out(block.table)) for block in blocks if isinstance(block, Tabled)]
    for figure in (block for block in blocks if isinstance(block, Figure)):
        within = (*figure.within, figure.title) if len(figure.plots) > 1 else figure.within
        tables += [(within, plot_table(plot)) for plot in figure.plots if plot]
    uses, uses_within = Counter(t.title for _, t in tables), Counter((w[-1:], t.title) for w, t in tables)
    named = []
    for within, table in tables:
        lead = within if uses_within[within[-1:], table.title] > 1 else within[-1:]
        parts = (*lead, table.title) if uses[table.title] > 1 or not table.title else (table.title,)
        named.append((" - ".join(filter(None, parts)) or "Table", table))
    return named


def spread_out(table: Table) -> Table:
    """With a column for each of the numbers that share a cell."""

    def spread(cell: Cell, header: Header) -> tuple[Cell, ...]:
        own: list[Cell] = [cell]
        if isinstance(cell, Figures):
            own = [part.value if part.format is header.format else part for part in cell.parts]
        return (*own, *[""] * len(header.parts))[: len(header.parts) or 1]

    def spread_row(row: Row) -> Row:
        cells = (part for cell, header in zip(row.cells, table.headers, strict=False) for part in spread(cell, header))
        return replace(row, cells=tuple(cells))

    headers = [
        Header(part, header.format, full_title(header), header.term) if part else header
        for header in table.headers
        for part in header.parts or [""]
    ]
    return replace(table, headers=tuple(headers), rows=tuple(map(spread_row, table.rows)))


def plot_table(plot: Plot) -> Table:
    """One row for each bar, point or interval."""
    along, value = (plot.y, plot.x) if plot.is_forest else (plot.x, plot.y)
    lines = [line for mark in plot.marks for line in _lines(mark, along)]
    headers = (
        Header("Series"),
        Header("Drawn as"),
        Header(along.title or "Label", Format.TEXT if along.ticks else _format(along)),
        *(Header(title, _format(value)) for title in (value.title or "Value", "From", "To")),
    )
    width = 6 if any(line[4] != "" for line in lines) else 4
    rows = tuple(Row(line[:width]) for line in lines)
    return Table(
        f"plot_{plot.key}", f"Plot: {plot.title}", headers[:width], rows, (plot.caption,) if plot.caption else ()
    )


def _format(axis: Axis) -> Format:
    return axis.format if axis.format in (Format.PERCENT, Format.CHANGE) else Format.ESTIMATE


def _lines(mark: Mark, along: Axis) -> Iterator[tuple[Cell, ...]]:
    columns: tuple[Floats | None, ...]
    match mark:
        case Rule():
            return
        case Bars():
            at, columns = mark.x, (mark.top, None, None) if mark.bottom is None else (None, mark.bottom, mark.top)
        case Line() | Points():
            at, columns = mark.x, (mark.y, None, None)
        case Band():
            at, columns = mark.x, (None, mark.low, mark.high)
        case Intervals():
            at, columns = mark.position, (mark.estimate, mark.low, mark.high)
    # Bars that stand side by side lie a little off their tick; a curve between ticks keeps its own places.
    labels = {place: text.strip() for place, text in along.ticks}
    places = (
        np.rint(at)
        if isinstance(mark, Bars | Intervals) and all_whole(np.array(list(labels))) and not along.log
        else at
    )
    for row, (place, exact) in enumerate(zip(places.tolist(), at.tolist(), strict=True)):
        numbers = ("" if column is None else float(column[row]) for column in columns)
        yield mark.series.label, type(mark).__name__.lower(), labels.get(place, exact), *numbers
