"""Paragraphs and notices."""

from PySide6.QtCore import Qt

from engine.messages import Notice
from engine.report.tree import Place, Text
from gui.labels import Label
from gui.layouts import AtTop, Flow, Grow, clear, column, row
from gui.notices import NoticeView, action_buttons
from gui.results.context import Context, NodeView


class ProseView(NodeView):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._node: Text | Notice | None = None
        self._layout = column(spacing=2)
        self.setLayout(self._layout)

    def show_node(self, node: Text | Notice) -> None:
        if node == self._node:
            return
        self._node = node
        clear(self._layout)
        if isinstance(node, Notice):
            view = NoticeView(node)
            view.triggered.connect(self.context.triggered)
            self._layout.addWidget(view)
            return
        label = Label(node.text, "" if node.style in ("body", "bullet") else node.style)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        if not node.text:
            label.hide()
        bullet = [AtTop(Label(" •", "muted", wrap=False))] if node.style == "bullet" else []
        self._layout.addLayout(row(*bullet, Grow(label)))
        if node.actions:
            self._layout.addWidget(Flow(action_buttons(node.actions, self.context.triggered.emit, "link")))
