"""The one row of tabs. They close up when there are many, and each shows how many cautions it holds."""

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QTabBar

from engine.report.formats import counted
from gui import theme
from gui.labels import literal

_WIDEST_GAP, _NARROWEST_GAP = 26, 6
_BADGE = 14


class Tabs(QTabBar):
    def __init__(self) -> None:
        super().__init__(expanding=False)
        self.cautions: list[int] = []
        self._set_gap(_WIDEST_GAP)

    def offer(self, titles: list[str], chosen: int) -> None:
        with QSignalBlocker(self):
            while self.count() > len(titles):
                self.removeTab(self.count() - 1)
            for index, title in enumerate(map(literal, titles)):
                if index == self.count():
                    self.addTab(title)
                self.setTabText(index, title)
            self.setCurrentIndex(chosen)
        self._fit()

    def mark(self, cautions: list[int]) -> None:
        """The marks lie in the gaps, so that no tab moves when one comes or goes."""
        self.cautions = cautions
        for index, count in enumerate(cautions):
            held = counted(count, "caution") if count else ""
            self.setTabToolTip(index, held)
            self.setAccessibleTabName(index, ", ".join(filter(None, [self.tabText(index), held])))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        size = min(_BADGE, self._gap)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(10, QFont.Weight.Bold))
            for index, count in enumerate(self.cautions):
                if count:
                    tab = self.tabRect(index)
                    badge = QRectF(tab.right() - self._gap + 2, tab.center().y() - size / 2, size, size)
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(theme.colours().caution))
                    painter.drawEllipse(badge)
                    painter.setPen(QColor(theme.colours().surface))
                    figure = "" if size < _BADGE else str(count) if count < 10 else "!"
                    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, figure)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        words = sum(self.tabSizeHint(index).width() - self._gap for index in range(self.count()))
        gap = min(max((self.width() - words) // max(self.count(), 1), _NARROWEST_GAP), _WIDEST_GAP)
        if gap != self._gap:
            self._set_gap(gap)

    def _set_gap(self, gap: int) -> None:
        self._gap = gap
        self.setStyleSheet(f"QTabBar::tab {{ margin-right: {gap}px; }}")
