"""Choosing what goes into a report. Whatever is left out, its cautions stay; rows of data leave only on request."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace

from engine.jobs import Job
from engine.messages import Notice, ShowRows, UserError
from engine.report.controls import Controls
from engine.report.manuscript import MANUSCRIPT, SUPPLEMENT
from engine.report.plot import Mark, Plot, Points, Rule
from engine.report.tree import Deferred, Layout, Node, Place, Section, Table, Text, is_caution, walk

_CLOSING = ("preparation", "references")


@dataclass(frozen=True)
class OutlineEntry:
    """Something that can be ticked. It is `usual` if it goes in a report whenever the entry around it does."""

    place: Place
    title: str
    usual: bool
    parts: tuple["OutlineEntry", ...] = ()


def outline(section: Section, place: Place = ()) -> tuple[OutlineEntry, ...]:
    """Of sections shown one at a time only the first is usual, and folded ones are not."""
    first = next((node for node in section.children if isinstance(node, Section)), None)
    entries: list[OutlineEntry] = []
    for node in section.children:
        if isinstance(node, Section) and node.key == MANUSCRIPT:
            # Its text refers to its tables by number, so it goes in whole or not at all.
            entries.append(OutlineEntry((*place, node.key), "Manuscript", True))
        elif isinstance(node, Section) and node.children:
            inner, usual = (*place, node.key), node.reported
            if usual is None:
                usual = node is first if _is_picker(section) else node.layout is not Layout.FOLDED
            parts = () if node.layout is Layout.GRID else outline(node, inner)
            if node.title and not _is_picker(node):
                entries.append(OutlineEntry(inner, node.title, usual, parts))
            else:
                entries += parts
        elif isinstance(node, Table | Plot):
            is_rows = node.row_level or (isinstance(node, Plot) and not _plot_for_paper(node, row_level=False))
            entries.append(OutlineEntry((*place, node.key), "Row-level: " * is_rows + node.title, True))
    return tuple(entries)


@dataclass(frozen=True)
class Ticks:
    """What goes in a report: the analyst's `choices`, and otherwise the usual entries or `everything`."""

    everything: bool = True
    choices: Mapping[Place, bool] = field(default_factory=dict)

    def has(self, entry: OutlineEntry) -> bool:
        return self.choices.get(entry.place, entry.usual or self.everything)

    def left_out(self, tree: Section) -> frozenset[Place]:
        def among(entries: tuple[OutlineEntry, ...]) -> Iterator[Place]:
            for entry in entries:
                if not self.has(entry):
                    yield entry.place
                yield from among(entry.parts)

        return frozenset(among(outline(tree)))

    def awaited(self, tree: Section) -> list[Deferred]:
        """What the report holds, or must search for cautions, and is not yet worked out."""
        left_out = self.left_out(tree)

        def within(section: Section, place: Place, is_kept: bool) -> Iterator[Deferred]:
            for node in section.children:
                if isinstance(node, Deferred) and (is_kept or node.may_warn):
                    yield node
                elif isinstance(node, Section):
                    inner = (*place, node.key)
                    yield from within(node, inner, is_kept and inner not in left_out)

        return list(within(tree, (), True))


EVERYTHING = Ticks()


def resolved(tree: Section, ticks: Ticks, job: Job) -> Section:
    """With what the report needs worked out. A Deferred becomes a section without a title, so places stay the same."""

    def worked_out(node: Node) -> Node:
        if isinstance(node, Section):
            return replace(node, children=tuple(map(worked_out, node.children)))
        if not isinstance(node, Deferred) or node not in awaited:
            return node
        job.check()
        try:
            return Section(node.key, "", node.compute(job))
        except UserError as error:
            return error.notice

    while awaited := ticks.awaited(tree):
        tree = replace(tree, children=tuple(map(worked_out, tree.children)))
    return tree


def _is_picker(section: Section) -> bool:
    """Its title labels a list, such as "Show", and is no heading."""
    return section.layout is Layout.CHOICE


def selected(section: Section, left_out: Container[Place], row_level: bool, is_project: bool = False) -> Section:
    """Of a resolved tree. The cautions of parts that are left out follow the pages of their analysis.

    A manuscript has those that bear on its conclusion as limitations, so it may go without the supplement.
    """

    def chapters(holder: Section, place: Place) -> Section:
        if not is_project:
            return _with_cautions(holder, place, left_out, row_level)
        parts = (part for part in holder.children if isinstance(part, Section) and (*place, part.key) not in left_out)
        return replace(
            holder, children=tuple(_with_cautions(part, (*place, part.key), left_out, row_level) for part in parts)
        )

    last = section.children[-1] if section.children else None
    if not isinstance(last, Section) or last.key != SUPPLEMENT:
        return chapters(section, ())
    lead = _pruned(replace(section, children=section.children[:-1]), (), left_out, row_level)
    has_manuscript = any(getattr(node, "key", "") == MANUSCRIPT for node in lead.children)
    if (SUPPLEMENT,) in left_out:
        return lead if has_manuscript else _with_cautions(section, (), left_out, row_level)
    supplement = chapters(last, (SUPPLEMENT,))
    return replace(lead, children=(*lead.children, *[supplement] * bool(supplement.children)))


def _with_cautions(section: Section, place: Place, left_out: Container[Place], row_level: bool) -> Section:
    kept = _pruned(section, place, left_out, row_level)
    said = " ".join(node.text for node in walk(kept) if isinstance(node, Notice))
    missing: dict[str, Notice] = {}
    for where, caution in _cautions(section, ()):
        notice = caution.for_export(row_level)
        if notice.text not in said:
            missing.setdefault(
                notice.text, replace(notice, text=f"{notice.text} ({', '.join(where)})" if where else notice.text)
            )
    further = [Section("further_cautions", "Further cautions", tuple(missing.values()))] if missing else []
    end = sum(getattr(node, "key", "") not in _CLOSING for node in kept.children)
    return replace(kept, children=(*kept.children[:end], *further, *kept.children[end:]))


def _cautions(section: Section, where: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Notice]]:
    for node in section.children:
        if isinstance(node, Section):
            yield from _cautions(node, (*where, node.title) if node.title and not _is_picker(node) else where)
        elif is_caution(node):
            yield where, node


def _pruned(section: Section, place: Place, left_out: Container[Place], row_level: bool) -> Section:
    children: list[Node] = []
    for node in section.children:
        inner = (*place, getattr(node, "key", ""))
        if inner in left_out or (isinstance(node, Table | Plot) and node.row_level and not row_level):
            continue
        if not isinstance(node, Section):
            children += for_paper(node, row_level)
        elif (kept := _pruned(node, inner, left_out, row_level)).children:
            children.append(replace(kept, title="") if _is_picker(kept) else kept)
    first = section.children[0] if section.children else None
    options = [node for node in children if isinstance(node, Section)]
    # The first of several views, such as "All", needs no heading when it stands alone.
    is_view = _is_picker(section) and section.title in ("", "Show")
    if is_view and len(options) == 1 and options[0].key == getattr(first, "key", None):
        children[children.index(options[0])] = replace(options[0], title="")
    return replace(section, children=tuple(children))


def for_paper(node: Node, row_level: bool) -> list[Node]:
    """The node without what only the screen can use; nothing, if that is all there is to it."""
    match node:
        case Notice():
            return [node.for_export(row_level)]
        case Controls():
            return [Text(node.sentence, "note")]
        case Text():
            is_offer = node.style == "note" and any(not isinstance(each, ShowRows) for each in node.actions)
            return [] if is_offer or node.screen_only else [node]
        case Table():
            return [replace(node, rows=tuple(row for row in node.rows if row_level or not row.row_level))]
        case Plot():
            return _plot_for_paper(node, row_level)
    return [node]


def _plot_for_paper(plot: Plot, row_level: bool) -> list[Node]:
    shown = [mark for mark in plot.marks if mark.series.shown]
    marks = tuple(mark for mark in shown if row_level or not _shows_rows(mark))
    caption = plot.caption if len(marks) == len(shown) else "The points for single rows are withheld."
    return [] if all(isinstance(mark, Rule) for mark in marks) else [replace(plot, marks=marks, caption=caption)]


def has_rows(node: Node) -> bool:
    """Whether any of it shows single rows of the data, or could quote them."""
    return any(
        (isinstance(part, Notice) and part.quoting is not None)
        or (isinstance(part, Table | Plot) and part.row_level)
        or (isinstance(part, Table) and any(row.row_level for row in part.rows))
        or (isinstance(part, Plot) and any(map(_shows_rows, part.marks)))
        for part in walk(node)
    )


def _shows_rows(mark: Mark) -> bool:
    return isinstance(mark, Points) and mark.rows is not None


def _changed(section: Section, change: Callable[[Node], Node | None]) -> Section:
    """Each node below, or none in its place. Those that are deferred are changed when they are worked out."""

    def each_of(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(filter(None, map(one, nodes)))

    def one(node: Node) -> Node | None:
        if isinstance(node, Deferred):
            return replace(node, compute=lambda job: each_of(node.compute(job)))
        return change(_changed(node, change) if isinstance(node, Section) else node)

    return replace(section, children=each_of(section.children))


def without_items(section: Section, keys: Container[str]) -> Section:
    """Without the tables and plots that have these keys."""
    return _changed(section, lambda node: None if isinstance(node, Table | Plot) and node.key in keys else node)


def with_plots(section: Section, change: Callable[[Plot], Plot]) -> Section:
    return _changed(section, lambda node: change(node) if isinstance(node, Plot) else node)


def relabelled(section: Section, wording: Mapping[str, str]) -> Section:
    """`wording` gives the analyst's own text for the title or axis label of any figure in the section."""

    def worded(node: Node) -> Node:
        if isinstance(node, Plot):
            x, y = (replace(axis, title=wording.get(axis.title, axis.title)) for axis in (node.x, node.y))
            return replace(node, title=wording.get(node.title, node.title), x=x, y=y)
        if isinstance(node, Section) and node.layout is Layout.GRID:
            return replace(node, title=wording.get(node.title, node.title))
        return node

    return _changed(section, worded)
