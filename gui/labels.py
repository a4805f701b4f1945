"""Labels and messages. They all show the analyst's text as text, never as markup."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget

from gui import theme


def literal(text: str) -> str:
    """Text for a button, tab or menu, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Text for a tooltip, which would otherwise guess at markup."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


class Label(QLabel):
    """Plain text that wraps. `role` is one of those in `gui.theme`."""

    def __init__(self, text: str = "", role: str = "", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:
            # One long word must not widen its panel.
            self.setMinimumWidth(1)

    def show_text(self, text: str) -> None:
        """With none, it takes no room."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that ends in an ellipsis when room is short."""

    def __init__(self, text: str = "", role: str = "", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(text, role, wrap=False)
        self.setAlignment(align | Qt.AlignmentFlag.AlignVCenter)
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class IconLabel(QWidget):
    def __init__(self, name: str, tone: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._icon = theme.icon(name, tone)
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


def tell(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """Show a message without blocking the event loop."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box
