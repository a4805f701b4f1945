"""Draws a table as a journal would: few rules, and numbers aligned on the decimal point."""

import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QScrollBar,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from engine.report.tree import Table
from gui import theme
from gui.results.table_model import Shown, TableModel
from gui.widgets import Index

_PAD = 7
_LINE = 26
_NARROWEST_TEXT, _WIDEST_TEXT, _WIDEST_HEADER = 160, 420, 80
_TALLEST = 4_000
_Align = Qt.AlignmentFlag


def _wrappable(cell: Shown) -> str:
    """An interval moves to the next line whole."""
    return re.sub(r"\([^()]{1,30}\)", lambda found: found[0].replace(" ", "\N{NO-BREAK SPACE}"), cell.text)


class _Cells(QStyledItemDelegate):
    """Measures and paints cells."""

    def __init__(self, model: TableModel) -> None:
        super().__init__(model)
        self._model = model
        self._fractions: list[int] = []
        self._fonts = {"body": theme.font(13)}
        self._fonts |= dict.fromkeys(("strong", "heading"), theme.font(13, QFont.Weight.DemiBold))
        self._fonts |= dict.fromkeys(("header", "group"), theme.font(12, QFont.Weight.DemiBold))
        self._figures = {style: QFont(font) for style, font in self._fonts.items()}
        for font in self._figures.values():
            font.setFeature(QFont.Tag("tnum"), 1)

    def _font(self, cell: Shown) -> QFont:
        return (self._fonts if cell.point is None else self._figures)[cell.style]

    def _width(self, cell: Shown, text: str) -> int:
        return QFontMetrics(self._font(cell)).horizontalAdvance(text) + 1

    def _needs(self, cell: Shown, fraction: int, tight: bool) -> int:
        if cell.point is not None:
            return self._width(cell, cell.text[: cell.point]) + fraction
        whole, is_header = self._width(cell, cell.text), cell.style in ("header", "group")
        if not (tight or is_header):
            return min(whole, _WIDEST_TEXT)
        longest_word = max((self._width(cell, word) for word in _wrappable(cell).split(" ")), default=0)
        return min(max(longest_word, 0 if tight else min(whole, _WIDEST_HEADER)), _WIDEST_TEXT)

    def widths(self, tight: bool = False) -> list[int]:
        """What each column would like or, if `tight`, the least at which no word or number is broken."""
        columns = list(zip(*self._model.lines, strict=True))
        self._fractions = [
            max((self._width(cell, cell.text[cell.point :]) for cell in cells if cell.point is not None), default=0)
            for cells in columns
        ]
        widths = [
            2 * _PAD + max((self._needs(cell, fraction, tight) for cell in cells if cell.span == 1), default=0)
            for cells, fraction in zip(columns, self._fractions, strict=True)
        ]
        for first, cell in enumerate(self._model.lines[0]):
            short = 2 * _PAD + self._needs(cell, 0, tight) - sum(widths[first : first + cell.span])
            widths[first] += max(short, 0)
        return widths

    def line_height(self, line: list[Shown], widths: list[int]) -> int:
        height = _LINE
        for first, cell in enumerate(line):
            if cell.point is None and cell.text:
                room = QRect(0, 0, sum(widths[first : first + cell.span]) - 2 * _PAD, 1000)
                needed = QFontMetrics(self._font(cell)).boundingRect(room, Qt.TextFlag.TextWordWrap, _wrappable(cell))
                height = max(height, needed.height() + 10)
        return height

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, colours, area = self._model.shown(index), theme.colours(), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(area, QColor(colours.accent_tint))
        elif cell.style == "heading":
            painter.fillRect(area, QColor(colours.window))
        self._rule(painter, area, cell, index.row())
        is_link = cell.action is not None and index.column() == 0
        painter.setPen(QColor(colours.accent if is_link else colours.muted if cell.style == "header" else colours.text))
        painter.setFont(self._font(cell))
        inner = area.adjusted(_PAD, 4, -_PAD, -5)
        if cell.point is not None and cell.right:
            start = inner.right() + 2 - self._fractions[index.column()] - self._width(cell, cell.text[: cell.point])
            inner.setLeft(start)
            painter.drawText(inner, _Align.AlignVCenter | Qt.TextFlag.TextDontClip, cell.text)
        else:
            side = _Align.AlignRight if cell.right else _Align.AlignLeft
            across = _Align.AlignHCenter if cell.style == "group" else side
            down = _Align.AlignBottom if cell.style in ("header", "group") else _Align.AlignVCenter
            painter.drawText(inner, across | down | Qt.TextFlag.TextWordWrap, _wrappable(cell))
        painter.restore()

    def _rule(self, painter: QPainter, area: QRect, cell: Shown, line: int) -> None:
        colours = theme.colours()
        below = QRect(area.left(), area.bottom(), area.width(), 1)
        if cell.style == "group":
            if cell.text:
                painter.fillRect(below.adjusted(_PAD, 0, -_PAD, 0), QColor(colours.outline))
        else:
            is_edge = cell.style == "header" or line == len(self._model.lines) - 1
            painter.fillRect(below, QColor(colours.faint if is_edge else colours.hover))


def _plain_view(view: QTableView, model: TableModel, cells: _Cells) -> None:
    view.setProperty("role", "result")
    view.setModel(model)
    view.setItemDelegate(cells)
    view.setShowGrid(False)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setTabKeyNavigation(False)
    view.setSelectionMode(QTableView.SelectionMode.NoSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    for header in (view.horizontalHeader(), view.verticalHeader()):
        header.hide()
        header.setMinimumSectionSize(1)


class TableGrid(QTableView):
    """As tall as its rows, so that the page scrolls. In a wide table the first column stays in view."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = TableModel(self)
        self._painter = _Cells(self.cells)
        self._natural: list[int] = []
        self._tight: list[int] = []
        self._stub = QTableView(self)
        for view in (self, self._stub):
            _plain_view(view, self.cells, self._painter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._stub.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._stub.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._stub.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._stub.hide()
        # For above the table: below a tall one it would be out of sight.
        self.sideways = QScrollBar(Qt.Orientation.Horizontal)
        self.sideways.hide()
        self.sideways.valueChanged.connect(self.horizontalScrollBar().setValue)
        self.horizontalScrollBar().rangeChanged.connect(self._allow_scrolling)
        self.horizontalScrollBar().valueChanged.connect(self._scrolled)
        self.verticalScrollBar().valueChanged.connect(self._stub.verticalScrollBar().setValue)

    def show_table(self, table: Table) -> None:
        self.cells.show_table(table)
        for view in (self, self._stub):
            view.clearSpans()
            for number, line in enumerate(self.cells.lines):
                for first, cell in enumerate(line):
                    if cell.span > 1:
                        view.setSpan(number, first, 1, cell.span)
        self._natural, self._tight = self._painter.widths(), self._painter.widths(tight=True)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _allow_scrolling(self, least: int, most: int) -> None:
        self.sideways.setRange(least, most)
        self.sideways.setPageStep(self.width())
        self.sideways.setSingleStep(40)
        self.sideways.setVisible(most > least)

    def _scrolled(self, offset: int) -> None:
        self.sideways.setValue(offset)
        self._stub.setVisible(offset > 0 and self._stub.width() < self.width() / 2)

    def _fit(self) -> None:
        widths = _fitted(self._natural, self._tight, self.viewport().width())
        heights = [self._painter.line_height(line, widths) for line in self.cells.lines]
        for view in (self, self._stub):
            for position, width in enumerate(widths):
                view.setColumnWidth(position, width)
            for number, height in enumerate(heights):
                view.setRowHeight(number, height)
        too_tall = sum(heights) > _TALLEST
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOn if too_tall else policy.ScrollBarAlwaysOff)
        height = 480 if too_tall else sum(heights)
        self._stub.setGeometry(0, 0, sum(widths[:1]), height)
        self.setFixedHeight(height)


def _fitted(natural: list[int], tight: list[int], room: int) -> list[int]:
    """Spread spare room over the columns, or find more by wrapping the wide ones."""
    spare = room - sum(natural)
    if spare >= 0:
        return [width + spare // len(natural) for width in natural]
    slack = [max(width - _NARROWEST_TEXT, 0) for width in natural]
    share = min(-spare / (sum(slack) or 1), 1)
    widths = [int(width - share * give) for width, give in zip(natural, slack, strict=True)]
    if sum(widths) > room >= sum(tight):
        # Two lines a row are better than a p-value out of sight. The labels are the last to give way.
        for column in sorted(range(len(widths)), key=lambda at: (at == 0, tight[at] - widths[at])):
            if (excess := sum(widths) - room) > 0:
                widths[column] = min(widths[column], max(tight[column], widths[column] - excess))
    return widths
