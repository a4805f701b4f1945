"""A Grid becomes a Reading: rows are set aside, columns are named and typed, and all of it is accounted for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from engine.arrays import Flags, Integers
from engine.data.dataset import Dataset, Kind
from engine.data.reading.data_file import DataFile
from engine.data.reading.interpreting.cells import Cells
from engine.data.reading.interpreting.columns import DECIMALS, draft_column, finish_column, shared_habit
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.interpreting.grid import Grid
from engine.data.reading.interpreting.rows import rows_to_set_aside
from engine.data.reading.interpreting.surveys import redcap_notices
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ImportAnswer, ReadError, Reading, SetAside, Understood
from engine.data.reading.wording import distinct_labels, places, quoted, quoted_list, where_to_set
from engine.jobs import Job
from engine.messages import Notice

_SET_ASIDE = {
    "title": "above the table",
    "second_header": "as part of the header",
    "empty": "as empty",
    "repeated_header": "for repeating the header",
    "preview": "as survey previews, tests or spam",
    "note": "as notes",
    "totals": "as totals",
    "skipped": "as you asked",
}


def assemble(grid: Grid, source: DataFile, options: ReadOptions, job: Job) -> Reading:
    if not len(grid.lines) or not grid.columns:
        raise ReadError("no_rows", str(source.empty()), grid.understood)
    kept, set_aside = rows_to_set_aside(grid, options)
    understood = replace(grid.understood, set_aside=grid.understood.set_aside + set_aside)
    if not kept.any():
        raise ReadError("no_rows", str(source.empty()), understood)
    _refuse_uneven_rows(grid, kept, source, options, understood)
    lines = grid.lines[kept]
    named, notices = _name_columns(grid, kept, lines, options)
    labels = distinct_labels({findings.name: grid.labels[at] for _, findings, at in named if at < len(grid.labels)})
    drafts = []
    for index, (cells, findings, _) in enumerate(named):
        job.progress("Working out the columns", index, 2 * len(named))
        drafts.append(draft_column(cells, findings, options, grid.quoted_na, job))
    habits = {kind: shared_habit(drafts, kind) for kind in Kind}
    columns = []
    for index, (draft, (_, findings, place)) in enumerate(zip(drafts, named, strict=True)):
        job.progress("Working out the columns", len(named) + index, 2 * len(named))
        column = finish_column(draft, habits[draft.kind], options, understood.separator, job)
        unsaved = tuple(grid.unsaved_lines.get(place, ()))
        columns.append(replace(column, label=labels.get(column.name, ""), doubt=findings.doubt, unsaved_lines=unsaved))
    found = [findings for _, findings, _ in named]
    habit = habits[Kind.NUMBER]
    understood = replace(
        understood,
        decimal=options.decimal or (None if habit is None else DECIMALS[habit]),
        missing=tuple(sorted({mark for findings in found for mark in findings.marks})),
    )
    dataset = Dataset(tuple(columns), lines, grid.line_word, grid.hidden_lines)
    notices = [
        *grid.notices,
        *_layout_notices(understood, grid.line_word, options),
        *notices,
        *_tidying_notices([findings.name for cells, findings, _ in named if cells.tidied], understood),
        *(notice for findings in found for notice in findings.notices),
        *redcap_notices(dataset),
    ]
    questions = tuple(question for findings in found for question in findings.questions)
    return Reading(dataset, source.path, options, tuple(notices), questions, understood)


def _refuse_uneven_rows(grid: Grid, kept: Flags, source: DataFile, options: ReadOptions, known: Understood) -> None:
    """A row with a cell too few may have lost any of them, and so may have its values under the wrong names."""
    rows = [row for row in grid.uneven if kept[row]]
    if not rows or options.allow_uneven_rows:
        return
    cells, usual = grid.uneven[rows[0]]
    others = f", and {len(rows) - 1:,} other lines are uneven too" if len(rows) > 1 else ""
    remedy = where_to_set('{"allow_uneven_rows": true}')
    raise ReadError(
        "uneven_row",
        f"{source.name} has {cells} cells on line {grid.lines[rows[0]]} where {usual} were expected{others}. "
        f"The line reads {quoted(grid.row_text(rows[0]))}. Its values may be in the wrong columns, or the file may "
        f"be cut off. Correct it or, if only empty cells at the end are at fault, allow uneven lines {remedy}.",
        known,
        ImportAnswer("Only empty cells at the end are at fault", {"allow_uneven_rows": True}),
    )


def _name_columns(
    grid: Grid, kept: Flags, lines: Integers, options: ReadOptions
) -> tuple[list[tuple[Cells, ColumnFindings, int]], list[Notice]]:
    """Each column that is worth keeping, under a name of its own, and its place in the grid."""
    columns = list(grid.columns) if kept.all() else [cells.take(kept) for cells in grid.columns]
    holders: dict[str, list[int]] = defaultdict(list)
    notices = []
    for index, cells in enumerate(columns):
        name = grid.names[index] if index < len(grid.names) else ""
        if not name and not cells.filled.any():
            continue
        name = name or f"Column {index + 1}"
        if holders[name] and _same_cells(columns[holders[name][0]], cells):
            text = f"Two columns called {quoted(name)} hold the same values, so one was left out."
            notices.append(Notice("duplicate_column_dropped", text))
        else:
            holders[name].append(index)
    named = {}
    for name, indices in holders.items():
        findings = ColumnFindings(name, options.for_column(name), lines, grid.line_word)
        if len(indices) > 1:
            text = (
                f"Columns {indices[0] + 1} and {indices[-1] + 1} are both called {quoted(name)}, and their values "
                f"differ. Which is meant? The other is kept as {quoted(f'{name} (2)')}."
            )
            if findings.ask("duplicate", text, {"first": "The first", "last": "The last"}) == "last":
                indices.insert(0, indices.pop())
        named[indices[0]] = findings
        spare = (other for number in count(2) if (other := f"{name} ({number})") not in holders)
        for index, other in zip(indices[1:], spare, strict=False):
            named[index] = ColumnFindings(other, options.for_column(other), lines, grid.line_word)
    return [(columns[index], named[index], index) for index in sorted(named)], notices


def _same_cells(first: Cells, second: Cells) -> bool:
    empty = np.full(len(first), np.nan)
    numbers = [empty if cells.numbers is None else cells.numbers for cells in (first, second)]
    return (
        np.array_equal(first.codes, second.codes)
        and np.array_equal(first.texts, second.texts)
        and np.array_equal(numbers[0], numbers[1], equal_nan=True)
    )


def _layout_notices(understood: Understood, line_word: str, options: ReadOptions) -> Iterator[Notice]:
    yield from (set_aside_notice(rows, line_word) for rows in understood.set_aside)
    if understood.header_row == 0 and options.header_row is None:
        remedy = where_to_set('{"header_row": 1}')
        text = (
            f'The first {line_word} looks like data, so the columns were named "Column 1", "Column 2" and so on. '
            f"If it holds names after all, set the header {remedy}."
        )
        yield Notice("no_header", text, "caution")
    if understood.encoding and not understood.encoding.startswith("utf") and options.encoding is None:
        text = "The file does not name its encoding. If any letters look wrong, choose another encoding."
        yield Notice("encoding_guessed", text)
    if len(understood.sheets) > 1 and options.sheet is None:
        text = f"Read the sheet {quoted(understood.sheet or '')}, one of {len(understood.sheets)} in the workbook."
        yield Notice("sheet_chosen", text)


def set_aside_notice(rows: SetAside, line_word: str) -> Notice:
    text = f"Set aside {places(line_word, rows.lines)} {_SET_ASIDE[rows.reason]}"
    if len(rows.lines) > 4:
        text += f" ({len(rows.lines):,} in all)"
    quoting = f"{text}: {quoted(rows.example)}." if rows.example else None
    return Notice(f"set_aside_{rows.reason}", f"{text}.", quoting=quoting)


def _tidying_notices(tidied: Sequence[str], understood: Understood) -> Iterator[Notice]:
    if tidied:
        yield Notice("spaces_removed", f"Removed stray spaces in {quoted_list(tidied)}.")
    if understood.missing:
        yield Notice("missing_marks", f"Read {quoted_list(understood.missing)} as missing.")
