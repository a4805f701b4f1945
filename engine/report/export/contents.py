"""What every exporter needs from a tree: headings, paragraphs, and numbered tables and figures, in reading order."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeGuard

from engine.messages import Notice
from engine.report.export.report import Report, is_item
from engine.report.manuscript import SUPPLEMENT
from engine.report.plot import Plot
from engine.report.tree import Header, Node, Section, Table, Text

_LEVEL_WORDS = {"caution": "Caution: ", "problem": "Problem: "}
_MOST_PANEL_ROWS, _MOST_PANELS_NAMED = 4, 4


@dataclass(frozen=True)
class Heading:
    """The report's title has depth 0."""

    text: str
    depth: int
    opens_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    """`style` is that of a Text, or "caution". `within` has the headings above it, outermost first."""

    text: str
    style: str
    within: tuple[str, ...]


@dataclass(frozen=True)
class Tabled:
    """`label` is such as "Table 3" or, in a supplement, "Table S3". It is empty for a table exported alone."""

    label: str
    table: Table
    within: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Figure:
    label: str
    title: str
    plots: tuple[Plot | None, ...]
    across: int
    within: tuple[str, ...]

    @property
    def caption(self) -> str:
        return " ".join(dict.fromkeys(plot.caption for plot in self.plots if plot and plot.caption))


Block = Heading | Paragraph | Tabled | Figure


def blocks_of(report: Report) -> list[Block]:
    title = [] if report.item else [Heading(report.tree.title, 0)]
    return [*title, *_Reader(numbered=report.item is None).children(report.tree, ())]


@dataclass
class _Reader:
    numbered: bool
    counts: Counter[str] = field(default_factory=Counter)
    prefix: str = ""

    def children(self, section: Section, within: tuple[str, ...]) -> Iterator[Block]:
        for node in section.children:
            yield from self._blocks(node, within)

    def _blocks(self, node: Node, within: tuple[str, ...]) -> Iterator[Block]:
        match node:
            case Section() as grid if is_item(node):
                yield from self._panels(grid, within)
            case Section() if node.key == SUPPLEMENT:
                yield Heading(node.title, 1, opens_page=True)
                yield from _Reader(self.numbered, prefix="S").children(node, within)
            case Section():
                if node.title:
                    yield Heading(node.title, len(within) + 1)
                yield from self.children(node, (*within, node.title) if node.title else within)
            case Table():
                yield Tabled(self._label("Table"), node, within)
            case Plot():
                yield Figure(self._label("Figure"), node.title, (node,), 1, within)
            case Notice():
                word = _LEVEL_WORDS.get(node.level, "")
                yield Paragraph(word + node.text, "caution" if word else "body", within)
            case Text() if node.text:
                yield Paragraph(node.text, node.style, within)

    def _panels(self, grid: Section, within: tuple[str, ...]) -> Iterator[Block]:
        plots = tuple(node if isinstance(node, Plot) else None for node in grid.children)
        across = max(1, min(grid.across, len(plots)))
        titles = [plot.title for plot in plots if plot]
        title = grid.title or ("; ".join(titles) if len(titles) <= _MOST_PANELS_NAMED or not within else within[-1])
        size = across * _MOST_PANEL_ROWS if self.numbered else len(plots)
        # Alone, each panel's own title says enough.
        title = title if self.numbered else grid.title
        for start in range(0, len(plots), size):
            if any(part := plots[start : start + size]):
                named = part[0].title if len(part) == 1 and part[0] else title + (" (continued)" if start else "")
                yield Figure(self._label("Figure"), named, part, min(across, len(part)), within)
        for node in grid.children:
            if not isinstance(node, Plot):
                yield from self._blocks(node, within)

    def _label(self, kind: str) -> str:
        self.counts[kind] += 1
        return f"{kind} {self.prefix}{self.counts[kind]}" if self.numbered else ""


def captioned(label: str, title: str) -> str:
    return ". ".join(filter(None, (label, title)))


def header_groups(headers: tuple[Header, ...]) -> list[tuple[str, int, int]]:
    """The spanning titles as (title, first column, number of columns); empty if there are none."""
    if not any(header.group for header in headers):
        return []
    groups, first = [], 0
    for title, members in groupby(headers, lambda header: header.group):
        groups.append((title, first, len(list(members))))
        first += groups[-1][2]
    return groups


def full_title(header: Header) -> str:
    return ": ".join(part for part in (header.group, header.title) if part)


def is_number(value: float | str | None) -> TypeGuard[float]:
    return value is not None and not isinstance(value, str) and math.isfinite(value)


def inert(text: str) -> str:
    """Text that a spreadsheet would otherwise take for a formula, behind the apostrophe that marks text."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
