"""The dialog's fields: a list of values, the size and words of a figure, and the sections to include."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError
from PySide6.QtCore import QLocale, QSettings, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from engine.report.export.report import Look
from engine.report.export.selection import OutlineEntry, Ticks
from engine.report.plot import Plot
from engine.report.tree import Place, Section, walk
from gui.labels import Label, tooltip
from gui.layouts import column, row
from gui.widgets import QuietSpinner

_LOOK = TypeAdapter(Look)


def remembered_look() -> Look:
    try:
        return _LOOK.validate_json(str(QSettings().value("export_look", "")))
    except ValidationError:
        uses_letter = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
        return Look(paper="Letter" if uses_letter else "A4")


def remember_look(look: Look) -> None:
    QSettings().setValue("export_look", _LOOK.dump_json(look).decode())


class Labelled(QWidget):
    def __init__(self, title: str, field: QWidget) -> None:
        super().__init__()
        field.setAccessibleName(title)
        self.setLayout(column(Label(title, "note", wrap=False), field, spacing=2))


def _spinner(low: int, high: int, value: float, suffix: str) -> QuietSpinner:
    spinner = QuietSpinner()
    spinner.setRange(low, high)
    spinner.setValue(value)
    spinner.setSuffix(suffix)
    return spinner


class FigureFields(QWidget):
    changed = Signal()
    # A height at the foot of its range stands for one that suits the figure.
    _AUTOMATIC = 39

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.width_mm = _spinner(50, 400, look.width, " mm")
        self.height_mm = _spinner(self._AUTOMATIC, 600, look.height, " mm")
        self.height_mm.setSpecialValueText("To suit")
        self.dpi = _spinner(72, 1200, look.dpi, " dpi")
        self.resolution = Labelled("Resolution", self.dpi)
        self.texts = {name: QLineEdit() for name in ("Title", "Horizontal axis", "Vertical axis")}
        self._originals: list[str] = []
        size = row(Labelled("Width", self.width_mm), Labelled("Height", self.height_mm), self.resolution)
        self.setLayout(column(size, *(Labelled(name, field) for name, field in self.texts.items())))
        for spinner in (self.width_mm, self.height_mm, self.dpi):
            spinner.valueChanged.connect(self.changed)
        for field in self.texts.values():
            field.setMaxLength(300)
            field.textEdited.connect(self.changed)

    @property
    def sizes(self) -> dict[str, Any]:
        height = self.height_mm.value()
        dpi = round(self.dpi.value())
        return {"width": self.width_mm.value(), "height": 0 if height == self._AUTOMATIC else height, "dpi": dpi}

    def show_figure(self, figure: Plot | Section, wording: Mapping[str, str]) -> None:
        plot = next(node for node in walk(figure) if isinstance(node, Plot))
        originals = [figure.title, plot.x.title, plot.y.title]
        if originals != self._originals:
            self._originals = originals
            for field, original in zip(self.texts.values(), originals, strict=True):
                field.setText(wording.get(original, original))
                field.setCursorPosition(0)
                field.setPlaceholderText(original)
                field.setEnabled(bool(original))

    def wording(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """A field that is emptied goes back to the usual words."""
        typed = {old: field.text().strip() for old, field in zip(self._originals, self.texts.values(), strict=False)}
        return {old: new for old, new in {**earlier, **typed}.items() if new and new != old}


class SectionList(QTreeWidget):
    """An entry is in the report if it and every entry around it is ticked."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(16)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.items: dict[Place, QTreeWidgetItem] = {}
        self.choices: dict[Place, bool] = {}  # those that the analyst made
        self.itemChanged.connect(self._ticked)

    def show_entries(self, entries: tuple[OutlineEntry, ...], ticks: Ticks) -> None:
        opened = {place for place, item in self.items.items() if item.isExpanded()}
        scrolled, self.items = self.verticalScrollBar().value(), {}
        with QSignalBlocker(self):
            self.clear()
            self._add(self.invisibleRootItem(), entries, ticks)
            for place in opened & self.items.keys():
                self.items[place].setExpanded(True)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def _add(self, parent: QTreeWidgetItem, entries: tuple[OutlineEntry, ...], ticks: Ticks) -> None:
        for entry in entries:
            item = self.items[entry.place] = QTreeWidgetItem(parent, [entry.title])
            item.setToolTip(0, tooltip(entry.title))
            item.setCheckState(0, Qt.CheckState.Checked if ticks.has(entry) else Qt.CheckState.Unchecked)
            self._add(item, entry.parts, ticks)
            _enable_parts(item)

    def _ticked(self, item: QTreeWidgetItem) -> None:
        place = next(place for place, other in self.items.items() if other is item)
        self.choices[place] = item.checkState(0) == Qt.CheckState.Checked
        with QSignalBlocker(self):
            _enable_parts(item)
        self.viewport().update()
        self.changed.emit()


def _enable_parts(item: QTreeWidgetItem) -> None:
    for part in filter(None, map(item.child, range(item.childCount()))):
        part.setDisabled(item.checkState(0) == Qt.CheckState.Unchecked)
