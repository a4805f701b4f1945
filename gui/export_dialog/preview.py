"""The report as it will be written: its pages, each drawn when it comes into view, or its source text."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QFontDatabase, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QWidget

from engine.jobs import Job
from engine.report.export.registry import EXPORTERS, contents_of
from engine.report.export.report import Report
from gui import theme
from gui.job_bridge import JobBridge
from gui.labels import Label
from gui.layouts import column, scrolling

if TYPE_CHECKING:
    from engine.report.drawing.sheet import Sheet

_LANE, _GAP, _MOST_KEPT, _MOST_CHARACTERS = "preview page", 12, 8, 60_000
_LARGEST_SCALE = 1.6


def previewed(report: Report, name: str, job: Job) -> "list[Sheet] | str":
    if EXPORTERS[name].source:
        text = contents_of(report, name, job).decode()
        return text if len(text) < _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "\n…"
    from engine.report.export.pdf import pages_of

    return pages_of(report, job)


def _image_of(sheet: "Sheet", pixels: float, job: Job) -> QImage:
    image = sheet.image(72 * pixels / sheet.width)
    return QImage(image.tobytes(), image.width, image.height, 3 * image.width, QImage.Format.Format_RGB888).copy()


class _Pages(QWidget):
    def __init__(self, bridge: JobBridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.sheets: Sequence[Sheet] = ()
        self.images: dict[int, QImage] = {}
        self._wanted: int | None = None

    def show_sheets(self, sheets: Sequence["Sheet"]) -> None:
        self._bridge.drop(_LANE)
        self.sheets, self.images, self._wanted = sheets, {}, None
        self.setFixedHeight(self._places()[-1].bottom() + _GAP if sheets else 1)
        self.update()

    def _places(self) -> list[QRect]:
        places, top = [], _GAP
        for sheet in self.sheets:
            scale = min(max(self.width() - 2 * _GAP, 50) / sheet.width, _LARGEST_SCALE)
            width, height = round(sheet.width * scale), round(sheet.height * scale)
            places.append(QRect((self.width() - width) // 2, top, width, height))
            top += height + _GAP
        return places

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.show_sheets(self.sheets)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(theme.colours().outline)
            for number, place in enumerate(self._places()):
                if place.intersects(event.rect()):
                    painter.fillRect(place, Qt.GlobalColor.white)
                    if number in self.images:
                        painter.drawImage(place, self.images[number])
                    painter.drawRect(place)
        QTimer.singleShot(0, self, self._draw_next)

    def _draw_next(self) -> None:
        in_view, places = self.visibleRegion().boundingRect(), self._places()
        lacking = [n for n, place in enumerate(places) if n not in self.images and place.intersects(in_view)]
        if lacking and self._wanted not in lacking:
            number = self._wanted = lacking[0]
            work = partial(_image_of, self.sheets[number], places[number].width() * self.devicePixelRatioF())
            # A page that cannot be drawn stays blank; the export itself gives the reason.
            self._bridge.start(_LANE, work, partial(self._drawn, number), lambda _: None)

    def _drawn(self, number: int, image: QImage) -> None:
        self.images = dict([*self.images.items(), (number, image)][-_MOST_KEPT:])
        self._wanted = None
        self.update()


class Preview(QStackedWidget):
    def __init__(self, bridge: JobBridge) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.message = Label("Working this out…", "muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages = _Pages(bridge)
        self.area = scrolling(column(self.pages, None))
        self.area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.source = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.source.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.source.setStyleSheet(f'font-family: "{family}"; font-size: 12px')
        for view in (self.message, self.area, self.source):
            self.addWidget(view)

    def show_contents(self, contents: "list[Sheet] | str") -> None:
        if isinstance(contents, str):
            self.source.setPlainText(contents)
        self.pages.show_sheets(() if isinstance(contents, str) else contents)
        self.setCurrentWidget(self.source if isinstance(contents, str) else self.area)

    def show_message(self, text: str) -> None:
        self.pages.show_sheets(())
        self.message.setText(text)
        self.setCurrentWidget(self.message)
