"""The ways of arranging nodes. What is out of sight is neither built nor brought up to date until it is shown."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from engine.messages import Notice, UserError
from engine.report.controls import Controls
from engine.report.plot import Plot
from engine.report.tree import Deferred, Layout, Node, Place, RowsUsed, Section, Table, Text
from gui.labels import Label, literal
from gui.layouts import Grid, Grow, column, row
from gui.results.context import Context, NodeView
from gui.results.controls import ControlsView
from gui.results.item_buttons import FigureButtons
from gui.results.legend import Legend
from gui.results.plot_view import PairedPlotView, PlotView
from gui.results.prose import ProseView
from gui.results.table_view import TableView
from gui.widgets import Fold, QuietCombo, button

ViewType = Callable[[Context, Place], NodeView]
_SMALL_PLOT, _SHORT_PLOT = partial(PlotView, small=True), partial(PlotView, spare=215)


class NodeList(QWidget):
    """Nodes in order, `across` in a row. A node that was here before keeps its view."""

    def __init__(self, context: Context, place: Place, spacing: int = 10) -> None:
        super().__init__()
        self._context, self._place = context, place
        self._views: dict[tuple[ViewType, str, int], NodeView] = {}
        self.grid = Grid(self, spacing)

    def show_nodes(self, nodes: Sequence[Node], across: int = 1, plot_view: ViewType = PlotView) -> None:
        seen: Counter[tuple[ViewType, str]] = Counter()
        views = {}
        for node in nodes:
            view_type = plot_view if isinstance(node, Plot) else _view_type_of(node)
            key = getattr(node, "key", "")
            identity = (view_type, key, seen[view_type, key])
            seen[view_type, key] += 1
            views[identity] = self._views.get(identity) or view_type(self._context, (*self._place, key))
            views[identity].show_node(node)
        self._views = views
        self.grid.arrange(views.values(), across)


class StackView(NodeView):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._title = Label(role="heading")
        self._nodes = NodeList(context, place)
        self._body = column(self._title, self._nodes, spacing=6)
        self.setLayout(self._body)

    def show_node(self, node: Section) -> None:
        self._title.show_text(node.title)
        self._show_children(node)

    def _show_children(self, node: Section) -> None:
        self._nodes.show_nodes(node.children)


class GridView(StackView):
    """Small multiples under one legend."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._legend = Legend(context, place)
        self.buttons = FigureButtons(context, place)
        line = row(Grow(self._legend))
        line.addWidget(self.buttons, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self._body.insertLayout(1, line)

    def _show_children(self, node: Section) -> None:
        plots = [child for child in node.children if isinstance(child, Plot)]
        self._legend.show_plots(plots)
        self.buttons.show_plots(node.title, plots)
        self._nodes.show_nodes(node.children, max(node.across, 1), _SMALL_PLOT)


class PairView(StackView):
    def _show_children(self, node: Section) -> None:
        self._nodes.show_nodes(node.children, max(len(node.children), 1), PairedPlotView)
        # A forest plot's labels need room too.
        for position, child in enumerate(node.children):
            self._nodes.grid.setColumnStretch(position, 4 if isinstance(child, Plot) and child.is_forest else 3)


class BesideView(NodeView):
    """Controls, with what they change in view beside them."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._first, self._others = NodeList(context, place), NodeList(context, place)
        self._first.setFixedWidth(220)
        self.setLayout(row(column(self._first, None), column(self._others, None), spacing=22))

    def show_node(self, node: Section) -> None:
        self._first.show_nodes(node.children[:1])
        self._others.show_nodes(node.children[1:], plot_view=_SHORT_PLOT)


class FoldedView(NodeView):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._children: tuple[Node, ...] = ()
        self._nodes = NodeList(context, place, spacing=6)
        self._fold = Fold("", self._nodes, context.memory.get(("open", place), False))
        self._fold.toggle.toggled.connect(self._refresh)
        self.setLayout(column(self._fold))

    def show_node(self, node: Section) -> None:
        self._children = node.children
        self._fold.toggle.setText(literal(node.title))
        self._refresh(self._fold.toggle.isChecked())

    def _refresh(self, is_open: bool) -> None:
        self.context.memory["open", self.place] = is_open
        self._nodes.show_nodes(self._children if is_open else ())


def untitled(node: Node) -> Node:
    """A node whose title a tab or list already shows."""
    if isinstance(node, Section) and node.layout is not Layout.FOLDED:
        return Section(node.key, "", node.children, node.layout, node.across)
    return node


class ChoiceView(NodeView):
    """Child sections, of which the analyst picks one. Other children stay in view below."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._options: list[Section] = []
        self._others: list[Node] = []
        self._nodes = NodeList(context, place)
        self._title = Label(role="muted", wrap=False)
        self.list = QuietCombo()
        self.list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.list.setMaximumWidth(420)
        self.list.currentIndexChanged.connect(self._choose)
        self.setLayout(column(row(self._title, self.list, None), self._nodes))

    def show_node(self, node: Section) -> None:
        self._options = [child for child in node.children if isinstance(child, Section)]
        self._others = [child for child in node.children if not isinstance(child, Section)]
        keys = [option.key for option in self._options]
        wanted = self.context.memory.get(("choice", self.place))
        chosen = keys.index(wanted) if wanted in keys else 0
        self._title.setText(node.title or "Show")
        self.list.setAccessibleName(node.title or "Show")
        self.list.offer([option.title for option in self._options], chosen)
        self._show_option(chosen)

    def _choose(self, index: int) -> None:
        self.context.memory["choice", self.place] = self._options[index].key
        self._show_option(index)

    def _show_option(self, index: int) -> None:
        self._nodes.show_nodes([*map(untitled, self._options[index : index + 1]), *self._others])


class DeferredView(NodeView):
    """Computes its nodes in a worker, and only while it is in view."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._node: Deferred | None = None
        self._settled = False
        self._lane = f"deferred {id(self)}"
        self._nodes = NodeList(context, place)
        self._retry = button("Try again", self._compute)
        self._retry.hide()
        # Quick work replaces the earlier nodes in place, with no flicker in between.
        self._patience = QTimer(self, singleShot=True, interval=120)
        self._patience.timeout.connect(lambda: self._nodes.show_nodes([Text("Working this out…", "note")]))
        self.setLayout(column(self._nodes, row(self._retry, None)))

    def show_node(self, node: Deferred) -> None:
        if node is not self._node:
            self._node, self._settled = node, False
            if self.isVisible():
                self._compute()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._settled:
            self._compute()

    def hideEvent(self, event: QHideEvent) -> None:
        self.context.bridge.drop(self._lane)

    def _compute(self) -> None:
        if self._node is not None:
            self._retry.hide()
            self._patience.start()
            self.context.bridge.start(self._lane, self._node.compute, self._done, self._refused, None, self._stopped)

    def _done(self, nodes: Sequence[Node]) -> None:
        self._settled = True
        self._patience.stop()
        self._nodes.show_nodes(nodes)

    def _refused(self, error: UserError) -> None:
        self._done([error.notice])

    def _stopped(self) -> None:
        self._done([Text("Stopped before this was worked out.", "note")])
        self._retry.show()


_BY_LAYOUT: dict[Layout, ViewType] = {
    Layout.STACK: StackView,
    Layout.CHOICE: ChoiceView,
    Layout.GRID: GridView,
    Layout.PAIR: PairView,
    Layout.BESIDE: BesideView,
    Layout.FOLDED: FoldedView,
}
_BY_TYPE: dict[type, ViewType] = {
    Text: ProseView,
    RowsUsed: ProseView,
    Notice: ProseView,
    Table: TableView,
    Controls: ControlsView,
    Deferred: DeferredView,
}


def _view_type_of(node: Node) -> ViewType:
    return _BY_LAYOUT[node.layout] if isinstance(node, Section) else _BY_TYPE[type(node)]
