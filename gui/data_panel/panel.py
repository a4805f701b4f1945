"""The Data page: the variables, the table, and the steps that prepare it."""

import textwrap
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSplitter, QStackedWidget, QWidget

from engine.data.dataset import Dataset
from engine.data.steps.base import Step, TableKey, table_title
from engine.data.steps.columns import DeclareMissing
from engine.data.steps.registry import parse_step
from engine.data.steps.rows import CorrectCell, ExcludeRow
from engine.messages import Action, AddStep, BuildStep, Notice, OfferStep, ShowRows, UserError
from engine.project import Project, Source
from engine.project.project import NEW_ANALYSES
from engine.report.formats import counted
from gui.data_panel.dialogs.base import StepContext, StepDialog
from gui.data_panel.dialogs.filter_rows import FilterDialog
from gui.data_panel.dialogs.levels import LevelsDialog, MissingCodesDialog
from gui.data_panel.dialogs.new_variable import RECIPES, NewVariableDialog
from gui.data_panel.dialogs.other_tables import AppendDialog, CountEventsDialog, JoinDialog
from gui.data_panel.dialogs.reshape import ReshapeDialog
from gui.data_panel.dialogs.total import TotalDialog
from gui.data_panel.fields import MOST_LEVELS_LISTED
from gui.data_panel.messages import MessageArea
from gui.data_panel.owners import OwnerBar, ask_whom
from gui.data_panel.preparer import Preparer
from gui.data_panel.reloader import Reloader
from gui.data_panel.step_list import StepList
from gui.data_panel.table import DataTable
from gui.data_panel.variable_editor import VariableEditor
from gui.data_panel.variables import VariableList
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel, Label, literal, tell
from gui.layouts import AtTop, Flow, Grow, column, frame, row
from gui.views import fetch_view
from gui.widgets import button

_MOST_EXCLUDED_AT_ONCE = 100
_DIALOGS: dict[str, Callable[[StepContext], StepDialog]] = {
    "filter_rows": FilterDialog,
    "collapse": TotalDialog,
    "reshape_long": ReshapeDialog,
    "count_events": CountEventsDialog,
    "join": JoinDialog,
}


class DataPanel(QStackedWidget):
    wanted = Signal()  # it has something to show, and may be out of sight

    def __init__(self, document: Document, bridge: JobBridge, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document, self._bridge = document, bridge
        self.owner = ""
        self._view = Project()  # the project as the owner sees it
        self._data: Dataset | None = None
        self._source: Source | None = None
        self._position = 0  # of the chosen variable
        self._news: list[Notice] = []
        self._preparer = Preparer(document, bridge, self)
        self.reloader = Reloader(document, bridge, self)
        self.variables, self.steps = VariableList(bridge), StepList()
        self.editor, self.table, self.messages = VariableEditor(), DataTable(bridge), MessageArea()
        self.owners = OwnerBar(self.show_table_of)
        self._page = self._build_page()
        self.addWidget(self._page)
        self._connect()
        self._refresh()

    def show_table_of(self, owner: str) -> None:
        """That of an analysis, if it has steps of its own. Otherwise the shared one."""
        if (owner := self._if_own(owner)) != self.owner:
            self.owner, self._data = owner, None
            self.table.forget()
            self._refresh()

    def show_rows(self, action: ShowRows) -> None:
        if self._data is not None and action.rows is not None:
            rows = np.array(action.rows, int)
            self.table.single_out(rows[rows < len(self._data)], action.column)
            self._choose(action.column or "")

    def add_step(self, action: AddStep, analysis_id: str = "") -> None:
        try:
            step = parse_step(action.step)
        except UserError as error:
            self._refuse(error.notice)
            return
        if action.changes is None:
            self._add_for(self._if_own(analysis_id), [step])
        else:
            self._preparer.add_own([step], analysis_id, changes=action.changes)

    def offer_step(self, action: OfferStep, analysis_id: str) -> None:
        """Open a dialog over the analysis's page, for a step of its own."""
        project = self._document.project
        if (analysis := project.analysis(analysis_id)) is None or project.data is None:
            return

        def ask(view: Project) -> None:
            first = view.table.data.columns[0].name
            dialog = _DIALOGS[action.step](StepContext(view, analysis.spec, first, self._bridge, self.window()))
            dialog.steps_made.connect(
                lambda steps, tables: self._preparer.add_own(steps, analysis_id, tables, action.changes)
            )
            dialog.triggered.connect(lambda remedy: self._perform(remedy, analysis_id))
            dialog.open()

        fetch_view(self._bridge, "offered_step", project, analysis.spec.steps, ask)

    def build_step(self, action: BuildStep) -> None:
        self._preparer.build(action, self._if_own(self.owner))

    def _if_own(self, owner: str) -> str:
        return owner if self._document.project.own_steps(owner) else ""

    def _build_page(self) -> QWidget:
        side = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for part, margins in ((self.variables, (12, 12, 12, 10)), (self.steps, (12, 8, 12, 12))):
            side.addWidget(frame("", column(part, margins=margins)))
        side.setSizes([400, 230])
        above = (self._build_heading(), self.owners, self.editor, self._build_tools())
        main = column(*above, Grow(self.table), self.messages, spacing=10, margins=(16, 12, 16, 6))
        page = QSplitter(childrenCollapsible=False, handleWidth=0)
        page.addWidget(frame("panel", column(side, margins=(0, 0, 1, 0))))
        page.addWidget(frame("surface", main))
        page.setStretchFactor(1, 1)
        page.setSizes([290, 790])
        return page

    def _build_heading(self) -> QHBoxLayout:
        self.title, self.shape = ElidedLabel(role="heading"), Label(role="muted", wrap=False)
        self.reload = button("Reload", icon="ph.arrows-clockwise")
        menu = QMenu(self.reload)
        self.same_file = menu.addAction("Read the same file again", self.reloader.reload)
        self.newer_export = menu.addAction("Choose a newer export...", lambda: self.reloader.choose_export())
        menu.aboutToShow.connect(lambda: self._list_other_tables(menu))
        self.reload.setMenu(menu)
        self.settings = button("Import settings...", self.reloader.edit_settings)
        return row(Grow(self.title), self.shape, self.reload, self.settings)

    def _list_other_tables(self, menu: QMenu) -> None:
        others = self._document.project.others_in_use
        self.same_file.setText("Read every file again" if others else "Read the same file again")
        for action in menu.actions()[2:]:
            menu.removeAction(action)
            action.deleteLater()
        for key in others:
            menu.addSeparator()
            title = literal(table_title(key))
            menu.addAction(f"Choose a newer export of {title}...", partial(self.reloader.choose_export, key))
            menu.addAction(f"Import settings of {title}...", partial(self.reloader.edit_settings, key))

    def _build_tools(self) -> QHBoxLayout:
        self.new_variable = button("New variable", icon="ph.plus")
        menu = QMenu(self.new_variable)
        for recipe in RECIPES:
            menu.addAction(f"{recipe.title}...", partial(self._open, partial(NewVariableDialog, recipe=recipe)))
        self.new_variable.setMenu(menu)
        self.filter = button("Filter rows...", partial(self._open, FilterDialog))
        self.total = button("Total by...", partial(self._open, TotalDialog))
        self.reshape = button("Reshape...", partial(self._open, ReshapeDialog))
        self.combine = button("Combine")
        menu = QMenu(self.combine)
        menu.addAction("Count events from another table...", partial(self._open, CountEventsDialog))
        menu.addAction("Join columns from another table...", partial(self._open, JoinDialog))
        menu.addAction("Append rows from another table...", partial(self._open, AppendDialog))
        self.combine.setMenu(menu)
        self.table.finder.setMaximumWidth(220)
        self.table.finder.setMinimumWidth(150)
        tools = Flow([self.new_variable, self.filter, self.total, self.reshape, self.combine])
        return row(Grow(tools), AtTop(self.table.finder))

    def _connect(self) -> None:
        self._document.replaced.connect(self._forget)
        self._document.changed.connect(self._refresh)
        self._preparer.reported.connect(self._report)
        self._preparer.refused.connect(self._refuse)
        self.reloader.read.connect(self._preparer.reload)
        self.reloader.refused.connect(self._refuse)
        self.steps.removed.connect(lambda step: self._preparer.remove(step, self.owner))
        self.messages.list.triggered.connect(self._perform)
        self.variables.chosen.connect(self.table.go_to_column)
        self.variables.chosen.connect(self._choose)
        self.variables.glanced.connect(self._show_variable)
        self.editor.step_made.connect(self._add)
        self.editor.levels.clicked.connect(self._edit_levels)
        self.editor.missing_codes.clicked.connect(lambda: self._open(MissingCodesDialog))
        self.editor.show_missing.clicked.connect(self._show_missing)
        self.table.column_chosen.connect(self._choose)
        self.table.model.cell_edited.connect(self._correct)
        for part in (self.table.view, self.table.view.verticalHeader()):
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            part.customContextMenuRequested.connect(self._offer_row_actions)

    def _forget(self) -> None:
        self._data, self._source, self._position, self._news = None, None, 0, []
        self.owner, self._view = "", Project()
        self.messages.show_notices([])
        self.variables.search.clear()
        self.table.forget()

    def _refresh(self) -> None:
        project, owner = self._document.project, self._if_own(self.owner)
        self.owners.show_owners(project, owner)
        if project.seen_already(project.own_steps(owner)) is None:
            self._page.setEnabled(False)
        fetch_view(
            self._bridge, "data_page", project, project.own_steps(owner), self._show, lambda: self.show_table_of("")
        )

    def _show(self, project: Project) -> None:
        self.steps.show_steps(project)
        self._view, data, source = project, project.data, project.source
        self._page.setEnabled(data is not None)
        self.title.setText(source.name if source else "No data")
        for control in (self.same_file, self.settings):
            control.setVisible(bool(source and source.path))
        if data is None:
            self._forget()
        elif data is not self._data:
            before, self._data, self._news = self._data, data, []
            self.shape.setText(f"{counted(len(data), 'row')}, {counted(len(data.columns), 'variable')}")
            names = [each.name for each in data.columns]
            chosen = self.editor.variable.name if self.editor.variable and self._position else ""
            self._position = names.index(chosen) if chosen in names else min(self._position, len(names) - 1)
            if source is not self._source:
                # Another export may have other people in the same places.
                self._source = source
                self.table.forget()
            self.table.set_dataset(data)
            self.variables.set_dataset(data)
            if before is not None and len(names) > len(before.columns) and names[-1] not in before:
                self.table.go_to_column(names[-1])
        self._show_variable()

    def _choose(self, name: str) -> None:
        if self._data is not None and name in self._data:
            self._position = self._data.columns.index(self._data[name])
            self._show_variable()

    def _show_variable(self) -> None:
        if self._data is None or not self._data.columns:
            return
        variable = self._data.columns[self._position]
        seen = self.variables.glance_at(variable)
        self.variables.select(variable.name)
        self.editor.show_variable(variable, seen)
        self.messages.show_notices([*self._news, *self._view.notices, *(seen.notices if seen else ())])

    def _report(self, notices: list[Notice]) -> None:
        self._news = notices
        self._show_variable()

    def _refuse(self, notice: Notice) -> None:
        self._report([notice])
        if not self.isVisible():
            tell(self.window(), "The data were not changed", notice.in_full)

    def _perform(self, action: Action, analysis_id: str = "") -> None:
        owner = analysis_id or self.owner
        if isinstance(action, ShowRows):
            self.wanted.emit()
            self.show_table_of(owner)
            self.show_rows(action)
        elif isinstance(action, AddStep):
            self.add_step(action, owner)

    def _add(self, step: Step) -> None:
        self._add_for(self._if_own(self.owner), [step])

    def _add_for(
        self, owner: str, steps: list[Step], tables: Mapping[TableKey, Source] | None = None, label: str = ""
    ) -> None:
        def add(owner: str) -> None:
            if owner == NEW_ANALYSES:
                self.owner = owner
            self._preparer.add(steps, owner, tables, label)

        if owner or all(step.row_effect == "none" for step in steps):
            add(owner)
        else:
            ask_whom(self.window(), self._document.project, label or steps[0].sentence, add)

    def _open(self, make_dialog: Callable[[StepContext], StepDialog]) -> None:
        if self._data is not None:
            owner, chosen = self._if_own(self.owner), self._data.columns[self._position].name
            analysis = self._document.project.analysis(owner)
            dialog = make_dialog(
                StepContext(self._view, analysis.spec if analysis else None, chosen, self._bridge, self)
            )
            dialog.steps_made.connect(partial(self._add_for, owner))
            dialog.triggered.connect(self._perform)
            dialog.open()

    def _edit_levels(self) -> None:
        variable = self.editor.variable
        if variable and len(variable.levels) > MOST_LEVELS_LISTED:
            found = f'"{variable.name}" has {len(variable.levels):,} levels'
            text = f"{found}, and up to {MOST_LEVELS_LISTED:,} can be edited."
            self._refuse(Notice("too_many_levels", text, "problem"))
        else:
            self._open(LevelsDialog)

    def _show_missing(self) -> None:
        if variable := self.editor.variable:
            self.table.single_out(
                np.setdiff1d(np.flatnonzero(variable.missing), list(variable.strays), True), variable.name
            )

    def _whereabouts(self, position: int) -> dict[str, Any]:
        table = self._view.table
        return {
            "line": table.data.lines[position].item(),
            "occasion": table.occasion(position),
            "origin": table.origin(position),
        }

    def _correct(self, position: int, name: str, text: str) -> None:
        old = self.table.model.dataset[name].text(position)
        self._add(CorrectCell(**self._whereabouts(position), column=name, old=old, value=text))

    def _exclude(self) -> None:
        rows = self.table.selected_rows()
        if len(rows) > _MOST_EXCLUDED_AT_ONCE:
            text = f'Up to {_MOST_EXCLUDED_AT_ONCE} rows can be excluded one by one. For more, use "Filter rows".'
            self._refuse(Notice("too_many_excluded", text, "problem"))
        else:
            steps: list[Step] = [ExcludeRow(**self._whereabouts(position)) for position in rows.tolist()]
            self._add_for(self._if_own(self.owner), steps, label=f"Exclude {counted(len(steps), 'row')}")

    def _offer_row_actions(self, point: QPoint) -> None:
        view = self.table.view
        index = self.table.model.index(view.rowAt(point.y()), max(view.currentIndex().column(), 0))
        if not index.isValid():
            return
        if not view.selectionModel().isSelected(index):
            view.setCurrentIndex(index)
        position, variable = self.table.model.cell(index)
        count, text = len(self.table.selected_rows()), variable.text(position)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Exclude this row" if count == 1 else f"Exclude these {count:,} rows", self._exclude)
        menu.addAction("Correct this cell", lambda: view.edit(view.currentIndex()))
        if text:
            step = DeclareMissing(column=variable.name, values=(text,))
            menu.addAction(literal(textwrap.shorten(step.sentence, 70)), partial(self._add, step))
        menu.addSeparator()
        menu.addAction("Sort by this column", partial(self.table.cycle_sort, index.column()))
        menu.popup(view.viewport().mapToGlobal(point))
