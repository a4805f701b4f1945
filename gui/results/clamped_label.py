"""Text that wraps in the room that it is given, and never asks for more."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QTextLayout

from gui.labels import Label, tooltip


class ClampedLabel(Label):
    """What does not fit ends in an ellipsis, and the tooltip has it all."""

    def __init__(self, role: str = "") -> None:
        super().__init__(role=role, wrap=False)
        self.setMinimumSize(1, 1)

    def lines(self, width: int) -> list[str]:
        self.ensurePolished()
        layout, units, lines = QTextLayout(self.text(), self.font()), self.text().encode("utf-16-le"), []
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            lines.append(units[2 * line.textStart() : 2 * (line.textStart() + line.textLength())].decode("utf-16-le"))
        layout.endLayout()
        return lines

    def height_of(self, lines: int) -> int:
        self.ensurePolished()
        return lines * self.fontMetrics().height()

    def paintEvent(self, event: QPaintEvent) -> None:
        lines, most = self.lines(self.width()), max(1, self.height() // self.height_of(1))
        shown = [*lines[: most - 1], "".join(lines[most - 1 :])]
        fitting = [
            self.fontMetrics().elidedText(line.rstrip(), Qt.TextElideMode.ElideRight, self.width() + 1)
            for line in shown
        ]
        self.setToolTip(tooltip(self.text()) if fitting != [line.rstrip() for line in shown] else "")
        with QPainter(self) as painter:
            for number, line in enumerate(fitting):
                area = QRect(0, self.height_of(number), self.width(), self.height_of(1))
                painter.drawText(area, Qt.TextFlag.TextSingleLine, line)
