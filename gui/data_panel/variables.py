"""The list of variables: each with its type, label, missing count and a small histogram."""

from typing import Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QAbstractListModel, QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.data.browsing import Glance, glance
from engine.data.dataset import Column, Dataset
from engine.jobs import Job
from gui import theme
from gui.data_panel.fields import icon_button, search_box
from gui.data_panel.table_model import KIND_ICONS, Role
from gui.job_bridge import JobBridge
from gui.labels import tooltip
from gui.layouts import column, row
from gui.widgets import ROOT, Index, as_list

_HEIGHT, _CHART_WIDTH = 44, 62


class _Variables(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[Column] = []
        self.glances: WeakKeyDictionary[Column, Glance] = WeakKeyDictionary()

    def show(self, columns: list[Column]) -> None:
        self.beginResetModel()
        self.columns = columns
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        variable = self.columns[index.row()]
        if role == Role.DisplayRole:
            return variable.name
        if role == Role.ToolTipRole:
            return tooltip(f"{variable.name}\n{variable.label}".strip())
        return self.detail(variable) if role == Role.AccessibleDescriptionRole else None

    def missing(self, variable: Column) -> int:
        return self.glances[variable].missing if variable in self.glances else 0

    def detail(self, variable: Column) -> str:
        missing = self.missing(variable)
        return f"{missing:,} missing · " * bool(missing) + (variable.label or variable.kind.capitalize())


class _Painter(QStyledItemDelegate):
    def __init__(self, model: _Variables, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._icons = {kind: theme.icon(name, "accent") for kind, name in KIND_ICONS.items()}
        self._warning = theme.icon("ph.warning-fill", "caution")

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, _HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        variable, colours, area = self._model.columns[index.row()], theme.colours(), option.rect
        seen = self._model.glances.get(variable)
        painter.save()
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            selected = option.state & QStyle.StateFlag.State_Selected
            painter.fillRect(area, QColor(colours.accent_tint if selected else colours.hover))
        icon = self._warning if seen and seen.notices else self._icons[variable.kind]
        icon.paint(painter, QRect(area.left() + 9, area.top() + 14, 16, 16))
        font, width = QFont(option.font), area.width() - _CHART_WIDTH - 50
        for text, top, size, weight, ink in (
            (variable.name, 5, 13, QFont.Weight.Medium, colours.text),
            (self._model.detail(variable), 22, 11, QFont.Weight.Normal, colours.muted),
        ):
            font.setPixelSize(size)
            font.setWeight(weight)
            painter.setFont(font)
            painter.setPen(QColor(ink))
            line = painter.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)
            painter.drawText(QRect(area.left() + 34, area.top() + top, width, 17), Qt.AlignmentFlag.AlignVCenter, line)
        if seen and seen.bars:
            _draw_bars(painter, QRectF(area.right() - _CHART_WIDTH - 8, area.top() + 10, _CHART_WIDTH, 24), seen.bars)
        painter.restore()


def _draw_bars(painter: QPainter, area: QRectF, bars: tuple[int, ...]) -> None:
    ink, step, tallest = QColor(theme.colours().accent), area.width() // max(len(bars), 4), max(bars)
    ink.setAlpha(150)
    left = area.left() + (area.width() - step * len(bars)) // 2
    for position, count in enumerate(bars):
        height = max(1, round(area.height() * count / tallest)) if count else 0
        painter.fillRect(QRectF(left + position * step, area.bottom() - height, step - 1, height), ink)
    painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(theme.colours().outline))


class VariableList(QWidget):
    chosen = Signal(str)
    glanced = Signal()

    def __init__(self, bridge: JobBridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._columns: tuple[Column, ...] = ()
        self._current = ""
        self._model = _Variables(self)
        self.search = search_box("Search variables")
        self.search.textChanged.connect(self._list)
        self.by_missing = icon_button("ph.sort-descending", "Most missing values first")
        self.by_missing.setCheckable(True)
        self.by_missing.toggled.connect(self._list)
        self.view = as_list(QListView(uniformItemSizes=True), "Variables")
        self.view.setModel(self._model)
        self.view.setItemDelegate(_Painter(self._model, self))
        self.view.selectionModel().selectionChanged.connect(self._announce)
        self.setLayout(column(row(self.search, self.by_missing, spacing=4), self.view))

    def set_dataset(self, data: Dataset) -> None:
        self._columns = data.columns
        self._list()
        unseen = [each for each in data.columns if each not in self._model.glances]

        def work(job: Job) -> dict[Column, Glance]:
            glances = {}
            for done, each in enumerate(unseen):
                if done % (1 + len(unseen) // 50) == 0:
                    job.progress("Summarising the variables", done, len(unseen))
                glances[each] = glance(data, each)
            return glances

        self._bridge.start("glance", work, self._take_glances)

    def glance_at(self, variable: Column) -> Glance | None:
        """None until it has been worked out."""
        return self._model.glances.get(variable)

    def select(self, name: str) -> None:
        self._current = name
        position = next((at for at, each in enumerate(self._model.columns) if each.name == name), -1)
        self.view.setCurrentIndex(self._model.index(position))

    def _take_glances(self, glances: dict[Column, Glance]) -> None:
        self._model.glances.update(glances)
        self._list()
        self.glanced.emit()

    def _list(self) -> None:
        words = self.search.text().casefold().split()
        shown = [
            each for each in self._columns if all(word in f"{each.name} {each.label}".casefold() for word in words)
        ]
        if self.by_missing.isChecked():
            shown.sort(key=self._model.missing, reverse=True)
        scrolled = self.view.verticalScrollBar().value()
        self._model.show(shown)
        self.view.doItemsLayout()
        self.view.verticalScrollBar().setValue(0 if self.by_missing.isChecked() else scrolled)
        self.view.setAutoScroll(False)
        self.select(self._current)
        self.view.setAutoScroll(True)

    def _announce(self) -> None:
        for index in self.view.selectedIndexes():
            if (name := self._model.columns[index.row()].name) != self._current:
                self.chosen.emit(name)
