"""Rows under the header that are not observations: empty ones, repeated headers, previews, notes and totals."""

import re
from functools import cache

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.numbers import is_number, read_number
from engine.data.reading.interpreting.cells import Cells
from engine.data.reading.interpreting.grid import Grid
from engine.data.reading.interpreting.header import RULE
from engine.data.reading.interpreting.surveys import trial_responses
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import Reason, SetAside

_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall|column)[- ]?)?(?:total|totals|totale|totaal|totalt|sum|summe|suma|gesamt|insgesamt"
    r"|mean|average|итого|всего|合計|総計|小計|計|平均)(?:[:.]| ?\(.*\))?"
    r"|(?:sub)?totals?[ :].{1,40}|.{1,40} (?:sub)?total:?",
    re.IGNORECASE,
)
# These may also be a name, a state or a plot, so they count only beside a total or among numbers.
_SUMMARY = re.compile(
    rf"{_TOTAL.pattern}|(?:n|count|all|overall|median|s[de]|std?\.? ?dev\.?|variance|min(?:imum)?|max(?:imum)?):?",
    re.IGNORECASE,
)
_SEARCHED_TEXTS = 5000
_FOOT_ROWS = 30


def rows_to_set_aside(grid: Grid, options: ReadOptions) -> tuple[Flags, tuple[SetAside, ...]]:
    """Which rows are kept, and an account of the others."""
    filled = np.zeros(len(grid.lines), np.int32)
    for cells in grid.columns:
        filled += cells.filled
    kept = np.ones(len(filled), bool)
    account = []

    def set_aside(reason: Reason, rows: Integers | list[int]) -> None:
        if len(rows) and reason not in options.keep_rows:
            rows = np.unique(rows)
            kept[rows] = False
            account.append(SetAside(reason, tuple(grid.lines[rows].tolist()), grid.row_text(rows[0])))

    set_aside("empty", np.concatenate([np.flatnonzero(filled == 0), _rules(grid)]))
    set_aside("repeated_header", _repeated_headers(grid))
    set_aside("preview", trial_responses(grid.names, grid.labels, grid.columns))
    set_aside("skipped", np.flatnonzero(kept)[::-1][: options.skip_last])
    set_aside("note", _notes(grid, filled, kept))
    set_aside("totals", _totals(grid, kept))
    return kept, tuple(account)


def _rows_matching(cells: Cells, pattern: re.Pattern[str]) -> Integers:
    """Among identifiers only the last are searched, which is where a total would be."""
    start = max(0, len(cells.texts) - _SEARCHED_TEXTS)
    positions = [index for index, text in enumerate(cells.texts[start:], start) if pattern.fullmatch(text)]
    return np.flatnonzero(np.isin(cells.codes, positions)) if positions else np.empty(0, np.int64)


def _rules(grid: Grid) -> Integers:
    rows = _rows_matching(grid.columns[0], RULE)
    for cells in grid.columns[1:]:
        rows = rows[np.array([not (text := cells.text(row)) or bool(RULE.fullmatch(text)) for row in rows], bool)]
    return rows


def _repeated_headers(grid: Grid) -> Integers:
    """As when one export is pasted under another."""
    named = [(name, cells) for name, cells in zip(grid.names, grid.columns, strict=False) if name]
    if not named or (len(named) == 1 and not _holds_numbers(named[0][1])):
        return np.empty(0, np.int64)
    rows = np.arange(len(grid.lines))
    for name, cells in named:
        if len(rows):
            rows = rows[np.isin(cells.codes[rows], np.flatnonzero(cells.texts == name))]
    return rows


def _holds_numbers(cells: Cells) -> bool:
    texts = [text for row in range(min(len(cells), 200)) if (text := cells.text(row))]
    return 2 * sum(map(is_number, texts)) > len(texts)


def _first_cell(grid: Grid, row: int) -> tuple[Cells, str]:
    return next(((cells, text) for cells in grid.columns if (text := cells.text(row))), (grid.columns[0], ""))


def _notes(grid: Grid, filled: Integers, kept: Flags) -> list[int]:
    """Comment lines anywhere, and remarks that stand alone in a row at the foot."""
    if len(grid.columns) < 2:
        return []
    comments = _rows_matching(grid.columns[0], re.compile(r"(?:#+|//) .*"))
    notes = [row for row in comments.tolist() if filled[row] == 1 or row in grid.uneven]
    for row in np.flatnonzero(kept)[::-1][:_FOOT_ROWS].tolist():
        cells, text = _first_cell(grid, row)
        is_remark = len(text.split()) > 2 or ":" in text or text.startswith(("*", "#", "("))
        is_alone = filled[row] == 1 or (row in grid.uneven and not kept[row - 1] and is_remark)
        if not is_alone or is_number(text) or cells.counts[cells.codes[row]] > 1:
            break
        if not (is_remark or _holds_numbers(cells) or not kept[row - 1]):
            break
        notes.append(row)
    return notes


def _totals(grid: Grid, kept: Flags) -> list[int]:
    """A row is a total if its numbers add up, or if it is called one and cannot be anything else."""
    if len(grid.columns) < 2 or kept.sum() < 3:
        return []
    sums = _Sums(grid)
    labelled = _labelled_rows(grid, kept)
    observed = kept.copy()
    observed[labelled] = False
    if not observed.any():
        return []
    last = int(np.flatnonzero(observed)[-1])
    foot = [row for row in labelled[-_FOOT_ROWS:] if row > last]
    within = [row for row in labelled if row < last]
    # "Total" can be a level, so rows among the data count only if every one of them adds up.
    if within and all(sums.add_up(row, observed, start) for row, start in zip(within, [0, *within], strict=False)):
        return within + foot
    has_total = any(_TOTAL.fullmatch(_first_cell(grid, row)[1]) for row in foot)
    totals = [row for row in labelled[-_FOOT_ROWS:] if _cannot_be_a_level(grid, row, at_foot=has_total and row > last)]
    if totals or len(foot) > 1:
        return totals
    final = int(np.flatnonzero(kept)[-1])
    return [final] if sums.is_unlabelled_total(final, kept & (np.arange(len(kept)) < final)) else []


def _labelled_rows(grid: Grid, kept: Flags) -> list[int]:
    """The rows whose first cell reads "Total" or the like."""
    rows: list[int] = []
    undecided = kept.copy()
    for cells in grid.columns:
        matching = _rows_matching(cells, _SUMMARY)
        rows += matching[undecided[matching]].tolist()
        undecided &= ~cells.filled
        if not undecided.any():
            break
    return sorted(rows)


def _cannot_be_a_level(grid: Grid, row: int, *, at_foot: bool) -> bool:
    cells, text = _first_cell(grid, row)
    is_once = cells.counts[cells.codes[row]] == 1
    has_gaps = any(not other.text(row) for other in grid.columns)
    is_summary = has_gaps or bool(_TOTAL.fullmatch(text)) or text.lower() in ("all", "overall")
    # "Total knee" may be a level that only the last participant has.
    return bool(at_foot and is_once and (has_gaps or " " not in text)) or (is_summary and _holds_numbers(cells))


class _Sums:
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._values = cache(self._read)

    def _read(self, index: int) -> list[Floats]:
        """The column under each decimal mark."""
        cells = self._grid.columns[index]
        readings = np.array([read_number(text) for text in cells.texts]).reshape(-1, 2)
        return [cells.as_numbers(reading) for reading in readings.T]

    def _numeric(self, row: int) -> list[int]:
        return [index for index, cells in enumerate(self._grid.columns) if is_number(cells.text(row))]

    def _is_sum(self, index: int, row: int, observed: Flags, span: slice) -> bool:
        return any(np.isclose(np.nansum(v[span][observed[span]]), v[row], rtol=1e-6) for v in self._values(index))

    def _terms(self, index: int, observed: Flags, span: slice) -> int:
        return int(np.sum(np.fmax(*self._values(index))[span][observed[span]] > 0))

    def add_up(self, row: int, observed: Flags, start: int) -> bool:
        """Whether the row holds the sums of the rows since `start`, or of all."""
        numeric = self._numeric(row)
        # A full row that merely repeats the one above is no sum.
        least = 0 if any(not cells.text(row) for cells in self._grid.columns) else 2
        return any(
            all(self._is_sum(index, row, observed, span) for index in numeric)
            and any(self._terms(index, observed, span) >= least for index in numeric)
            for span in (slice(start, row), slice(None))
        )

    def is_unlabelled_total(self, row: int, observed: Flags) -> bool:
        numeric = self._numeric(row)
        words = sum(bool(cells.text(row)) for cells in self._grid.columns) - len(numeric)
        if words > 1 or not all(self._is_sum(index, row, observed, slice(None)) for index in numeric):
            return False
        # A sum of few terms can be matched by chance.
        telling = sum(self._terms(index, observed, slice(None)) >= 4 for index in numeric)
        return telling >= 2 or (telling == 1 and words == 0 and len(numeric) < len(self._grid.columns))
