"""The result tree. Analyses build it; the screen and every export only read it. All its text is plain text."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Literal, TypeGuard

from engine.arrays import Integers
from engine.jobs import Job
from engine.messages import Action, Notice, Style
from engine.report.card import Card
from engine.report.controls import Controls
from engine.report.formats import Format, format_value
from engine.report.manuscript import Manuscript
from engine.report.plot import Plot
from engine.report.precision import Decimals, keeping_precision, precision


@dataclass(frozen=True)
class Text:
    """A paragraph. `answer` is the one sentence in large type; `note` is small print.

    One about the mouse is `screen_only`.
    """

    text: str
    style: Style = "body"
    actions: tuple[Action, ...] = ()
    screen_only: bool = False


@dataclass(frozen=True)
class RowsUsed(Text):
    """The line that says how many rows were used, with their positions in the analysis's Dataset."""

    used: Integers = field(kw_only=True, compare=False, repr=False)
    at_baseline: Integers = field(kw_only=True, compare=False, repr=False)
    # The analyst's own word for them, in the plural, if there is one.
    word: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Header:
    """A table column. Neighbours with the same `group` share a spanning title; `term` names its glossary entry.

    Where its cells are Figures, `parts` are the titles of the columns that a spreadsheet spreads them over.
    """

    title: str
    format: Format = Format.TEXT
    group: str = ""
    term: str = ""
    parts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Formatted:
    """A number whose format differs from its column's."""

    value: float | None
    format: Format


@dataclass(frozen=True)
class Figures:
    """A number with one or two more in brackets, in one cell: "12 (30.0%)" or "0.70 (0.58 to 0.85)"."""

    parts: tuple[Formatted, ...]

    @classmethod
    def of(cls, values: Iterable[float | None], style: Format) -> "Figures":
        return cls(tuple(Formatted(value, style) for value in values))

    def text(self, decimals: Decimals | None = None) -> str:
        first, *others = (format_value(part.value, part.format, decimals) for part in self.parts)
        return f"{first} ({' to '.join(others)})" if others else first


# None and NaN are values that do not exist; "" is a cell left blank.
Cell = float | str | Formatted | Figures | None


@dataclass(frozen=True)
class Row:
    """A `heading` row has one cell, which spans the table. A click on a row with an `action` performs it.

    With `row_level` it holds a single person's value.
    """

    cells: tuple[Cell, ...]
    style: Literal["body", "strong", "heading"] = "body"
    action: Action | None = None
    term: str = ""
    row_level: bool = False


@dataclass(frozen=True)
class Table:
    """Cells hold unrounded numbers. With `row_level`, the table shows individual rows of the data."""

    key: str
    title: str
    headers: tuple[Header, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()
    row_level: bool = False
    decimals: Decimals = field(default_factory=lambda: precision().decimals)

    def text(self, cell: Cell, header: Header) -> str:
        if isinstance(cell, Figures):
            return cell.text(self.decimals)
        return format_value(*cell_parts(cell, header), self.decimals)


@dataclass(frozen=True, eq=False)
class Deferred:
    """Nodes that are computed in a worker when first shown or exported. `compute` remembers its answer.

    One that is `watched` may hold a caution, so the window computes it unasked, to mark its tab. Unless it
    `may_warn`, a report that leaves it out need not compute it for its cautions.
    """

    key: str
    compute: Callable[[Job], tuple["Node", ...]]
    watched: bool = False
    may_warn: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "compute", keeping_precision(self.compute))


class Layout(Enum):
    """How the screen arranges a section's children. Exports give the chosen children, in order."""

    STACK = "stack"
    CHOICE = "choice"  # child sections one at a time, picked from a list
    GRID = "grid"  # small multiples, `across` in a row
    PAIR = "pair"  # two plots side by side, each with its own legend, both in view at once
    BESIDE = "beside"  # the first child in a narrow column, and the others beside it
    FOLDED = "folded"  # behind its title until clicked


@dataclass(frozen=True, eq=False)
class Section:
    """`key` is unique among siblings and stable between runs, so that the screen can keep its place.

    `reported` says whether a report has it unless told otherwise; None leaves that to the layout. A report
    heads a page with its `heading`, where the title suits only a tab.
    """

    key: str
    title: str
    children: tuple["Node", ...]
    layout: Layout = Layout.STACK
    across: int = 2
    reported: bool | None = None
    heading: str = ""


Node = Section | Table | Plot | Text | Notice | Controls | Deferred
# The keys of the sections around a node, and its own.
Place = tuple[str, ...]
# Among a result's values, what a mapping holds under this key joins it only when row-level data are asked for.
ROW_LEVEL = "row_level"


@dataclass(frozen=True, eq=False)
class Result:
    """What an analysis gives: the `answer` in a few lines, `pages` of detail, and `values` for results.json.

    `rows` says how many rows were used and dropped, and stays in plain sight. `slow_values` works out any further
    values that the answer need not wait for. `manuscript` writes the Methods and Results, and `script` the R code.
    `card` is the answer at a glance.
    """

    answer: tuple[Node, ...]
    pages: tuple[Section, ...]
    values: Mapping[str, Any]
    rows: Text | None = None
    slow_values: Callable[[Job], Mapping[str, Any]] | None = None
    manuscript: Callable[[Job], Manuscript] | None = None
    script: Callable[[Job], str] | None = None
    card: Card | None = None

    def __post_init__(self) -> None:
        for name in ("slow_values", "manuscript", "script"):
            if work := getattr(self, name):
                object.__setattr__(self, name, keeping_precision(work))

    @property
    def glance(self) -> Card:
        """The card with the answer's cautions, gravest first. A result without one gives its opening paragraphs."""
        paragraphs = [node for node in self.answer if isinstance(node, Text)]
        sentence, *others = [node.text for node in paragraphs] or [""]
        actions = tuple(action for node in paragraphs for action in node.actions)
        remark = " ".join(text if text.endswith(".") else f"{text}." for text in others)
        cautions = sorted(filter(is_caution, self.answer), key=lambda notice: notice.level != "problem")
        return replace(self.card or Card(sentence, remark=remark), cautions=tuple(cautions), actions=actions)

    def all_values(self, job: Job, row_level: bool = False) -> dict[str, Any]:
        return dict(_released({**self.values, **(self.slow_values(job) if self.slow_values else {})}, row_level))

    def section(self, title: str) -> Section:
        """Everything, as one tree to export."""
        answer = Section("answer", "Answer", (*self.answer, *([self.rows] if self.rows else [])))
        return Section("result", title, (answer, *self.pages))


def _released(value: Any, row_level: bool) -> Any:
    if value is None or isinstance(value, (float, str)):  # most are, and asking whether one is a Mapping is slow
        return value
    if isinstance(value, Mapping):
        whole = {**value, **value.get(ROW_LEVEL, {})} if row_level else value
        return {key: _released(inner, row_level) for key, inner in whole.items() if key != ROW_LEVEL}
    return [_released(inner, row_level) for inner in value] if isinstance(value, list) else value


def walk(node: Node, job: Job | None = None) -> Iterator[Node]:
    """The node and all below it, in reading order. Given a job, deferred nodes are computed and walked too."""
    yield node
    if isinstance(node, Section):
        for child in node.children:
            yield from walk(child, job)
    elif isinstance(node, Deferred) and job is not None:
        for child in node.compute(job):
            yield from walk(child, job)


def is_caution(node: Node) -> TypeGuard[Notice]:
    return isinstance(node, Notice) and node.level in ("caution", "problem")


def cautions_in(node: Node, job: Job | None = None) -> list[Notice]:
    """What marks a tab as holding a problem, each once. Given a job, watched nodes are computed too."""
    found: list[Notice] = []
    for part in walk(node):
        if is_caution(part):
            found.append(part)
        elif isinstance(part, Deferred) and part.watched and job is not None:
            found += [notice for child in part.compute(job) for notice in cautions_in(child, job)]
    return list(dict.fromkeys(found))


def cell_parts(cell: Cell, header: Header) -> tuple[float | str | None, Format]:
    """A cell's value, and the format that applies to it."""
    if isinstance(cell, Figures):
        return cell.text(), header.format
    return (cell.value, cell.format) if isinstance(cell, Formatted) else (cell, header.format)
