"""The list of what the project holds: its data, and its analyses."""

from dataclasses import replace
from itertools import takewhile

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QMenu

from engine.analyses.registry import KINDS, parse_spec
from engine.project import Analysis, Project
from engine.project.flow import population
from gui import theme
from gui.document import Document
from gui.labels import tooltip
from gui.layouts import column, row
from gui.widgets import as_list, tool_button

DATA = "data"
_KEY = Qt.ItemDataRole.UserRole


def title_of(analysis: Analysis, project: Project) -> str:
    """The analyst's name for it, or else that of its outcome, numbered if an earlier analysis has the same."""
    title = _plain_title(analysis, project)
    earlier = takewhile(lambda other: other.id != analysis.id, project.analyses)
    namesakes = sum(_plain_title(other, project) == title for other in earlier)
    return f"{title} ({namesakes + 1})" if namesakes and not analysis.name else title


def _plain_title(analysis: Analysis, project: Project) -> str:
    """It starts with what the analyst calls those who are analysed, so that a copy cannot pass for its original."""
    outcome, who = analysis.spec.outcome_name, population(analysis.spec.steps)
    if analysis.name or not outcome or KINDS[analysis.spec.kind].waits:
        title = analysis.name or KINDS[analysis.spec.kind].title
    else:
        title = project.data[outcome].title if project.data and outcome in project.data else outcome
    return title if who.casefold() in title.casefold() else f"{who}: {title}"


class Sidebar(QFrame):
    """Entries are known by DATA or by an analysis's id."""

    chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self.setFixedWidth(176)
        self._document = document
        self._current = DATA
        self.list = as_list(QListWidget(), "Data and analyses")
        self.list.setProperty("role", "sidebar")
        self.list.setWordWrap(True)
        self.list.setIconSize(QSize(17, 17))
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.currentItemChanged.connect(lambda item: self.chosen.emit(item.data(_KEY)))
        self.list.itemChanged.connect(self._renamed)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self.add_action = QAction(theme.icon("ph.plus"), "&New analysis", self)
        self.add_action.setShortcut(QKeySequence.StandardKey.New)
        self.add_action.triggered.connect(self.add_analysis)
        self.analysis_actions: list[QAction] = []
        for text, icon, slot in (
            ("&Rename", "ph.pencil-simple", self._rename),
            ("D&uplicate", "ph.copy", self._duplicate),
            ("&Delete", "ph.trash", self._delete),
        ):
            action = QAction(theme.icon(icon), f"{text} analysis", self)
            action.triggered.connect(slot)
            self.analysis_actions.append(action)
        buttons = row(*map(tool_button, [self.add_action, *self.analysis_actions]), spacing=2)
        self.setLayout(column(self.list, buttons, margins=(8, 8, 8, 10)))

    def show_project(self, current: str) -> None:
        project, self._current = self._document.project, current
        entries = [(DATA, "Data", "ph.table")] if project.data is not None else []
        entries += [(analysis.id, title_of(analysis, project), "ph.chart-bar") for analysis in project.analyses]
        with QSignalBlocker(self.list):
            while self.list.count() > len(entries):
                self.list.takeItem(self.list.count() - 1)
            for position, (key, title, icon) in enumerate(entries):
                item = self.list.item(position) or QListWidgetItem(self.list)
                item.setData(_KEY, key)
                item.setText(title)
                item.setToolTip(tooltip(title))
                item.setIcon(theme.icon(icon, "accent" if key == current else "muted"))
                usual = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
                item.setFlags(usual if key == DATA else usual | Qt.ItemFlag.ItemIsEditable)
                if key == current:
                    self.list.setCurrentItem(item)
        for action in self.analysis_actions:
            action.setEnabled(self._analysis(current) is not None)

    def add_analysis(self) -> None:
        project = self._document.project
        possible = (kind for kind, about in KINDS.items() if project.data is not None or not about.needs_data)
        analysis = Analysis(parse_spec({"kind": next(possible, "counts"), "steps": project.starting_steps}))
        self._document.apply("new analysis", project.with_analysis(analysis))

    def _analysis(self, key: str) -> Analysis | None:
        return self._document.project.analysis(key)

    def _offer_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self.add_action, *self.analysis_actions])
        menu.popup(self.list.mapToGlobal(point))

    def _rename(self) -> None:
        self.list.editItem(self.list.currentItem())

    def _renamed(self, item: QListWidgetItem) -> None:
        if analysis := self._analysis(item.data(_KEY)):
            renamed = replace(analysis, name=item.text().strip())
            self._document.apply("renaming of analysis", self._document.project.with_analysis(renamed))

    def _duplicate(self) -> None:
        project = self._document.project
        if analysis := self._analysis(self._current):
            # Without a name its title follows its answers, and no "copy" is left in a manuscript.
            copy = Analysis(analysis.spec, analysis.name and f"{analysis.name} (copy)", results=analysis.results)
            self._document.apply("duplicate analysis", project.with_analysis(copy))

    def _delete(self) -> None:
        self._document.apply("deletion of analysis", self._document.project.without_analysis(self._current))
