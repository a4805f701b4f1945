"""A dialog that tries its steps as it is filled in, shows what they would do, and accepts only what works."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QHeaderView, QLayout, QTableView, QWidget

from engine.data.dataset import Dataset
from engine.data.steps.base import Step, StepTable, TableKey
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import IncompleteError, Notice, UserError
from engine.modelling.spec import Spec
from engine.project import Project, Source
from engine.report.formats import counted
from gui.data_panel.fields import connect_edits
from gui.data_panel.table_model import DatasetModel
from gui.job_bridge import JobBridge
from gui.labels import Label
from gui.layouts import Grow, column, row
from gui.notices import NoticeList
from gui.tab_order import TabOrder
from gui.widgets import as_table, button

_LANE = "try_step"
_PREVIEW_ROWS = 100

StepForm = dict[str, Any]


@dataclass(frozen=True)
class StepContext:
    """What a dialog works on: a project or a view of one, and the `spec` of any analysis whose step it makes.

    `column` is the variable that the analyst had chosen.
    """

    project: Project
    spec: Spec | None
    column: str
    bridge: JobBridge
    parent: QWidget

    @property
    def data(self) -> Dataset:
        return self.project.table.data


class StepDialog(QDialog):
    steps_made = Signal(list, object)  # with the other tables that they draw on
    triggered = Signal(object)  # an Action that a refusal offers

    def __init__(self, context: StepContext, title: str, help_text: str, verb: str) -> None:
        super().__init__(context.parent)
        self.data, self._bridge = context.data, context.bridge
        self._table = context.project.table
        self.tables: dict[TableKey, Source] = {}
        self._steps: list[Step] = []
        self.setWindowTitle(title)
        TabOrder(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.verdict = Label(role="muted")
        self.notices = NoticeList()
        self.notices.triggered.connect(self._hand_over)
        self.confirm = button(verb, self.accept, "primary")
        self.confirm.setDefault(True)
        self._preview = DatasetModel(self)
        self._heading = column(Label(title, "heading"), Label(help_text, "muted"), spacing=3)
        self._typing = QTimer(self, singleShot=True, interval=100)
        self._typing.timeout.connect(self._try)

    def forms(self) -> list[StepForm]:
        """The steps as the dialog now stands. Raises IncompleteError to ask for more."""
        raise NotImplementedError

    def describe(self, result: Dataset) -> str:
        changes_rows = self._steps[-1].row_effect != "none"
        return f"{counted(len(self.data), 'row')} will become {len(result):,}." if changes_rows else ""

    def previewed(self, step: Step, result: Dataset) -> Sequence[str]:
        """The columns that the preview shows."""
        return (*step.creates, *step.draws_on[:30])

    def cautions(self) -> list[Notice]:
        """About anything but the steps themselves."""
        return []

    def lay_out(self, body: QLayout, width: int, height: int, preview: bool = False) -> None:
        """An edit of any control in the body tries the steps again."""
        layout = column(self._heading, Grow(body), spacing=12, margins=18)
        if preview:
            view = as_table(QTableView(), "Preview")
            view.setModel(self._preview)
            view.verticalHeader().setDefaultSectionSize(24)
            view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            view.horizontalHeader().setMinimumSectionSize(120)
            view.setFixedHeight(140)
            layout.addWidget(view)
        layout.addWidget(self.notices)
        layout.addLayout(row(Grow(self.verdict), button("Cancel", self.reject), self.confirm))
        self.setLayout(layout)
        connect_edits(self, self.edited)
        self.resize(width, height)
        self.edited()

    def edited(self, *_changed: object) -> None:
        self._bridge.drop(_LANE)
        self.confirm.setEnabled(False)
        self._typing.start()

    def done(self, result: int) -> None:
        self._typing.stop()
        self._bridge.drop(_LANE)
        super().done(result)
        if result == QDialog.DialogCode.Accepted:
            self.steps_made.emit(self._steps, self.tables)

    def _try(self) -> None:
        try:
            steps = self._steps = [parse_step(form) for form in self.forms()]
        except UserError as error:
            self._refuse(error)
            return
        added = {key: source.dataset for key, source in self.tables.items()}
        start = replace(self._table, others={**self._table.others, **added})

        def work(job: Job) -> StepTable:
            table = start
            for step in steps:
                job.check()
                table = step.apply(table)
            return table

        self._bridge.start(_LANE, work, self._show, self._refuse)

    def _show(self, table: StepTable) -> None:
        names = dict.fromkeys(name for name in self.previewed(self._steps[-1], table.data) if name in table.data)
        shown = replace(table.data, columns=tuple(table.data[name] for name in names))
        first = max(len(self.data) - 2, 0) if self._steps[-1].row_effect == "adds" else 0
        self._preview.set_dataset(shown, np.arange(first, len(shown))[:_PREVIEW_ROWS])
        self.verdict.setText(self.describe(table.data))
        self.notices.show_notices([*filter(None, [table.outcome]), *self.cautions()])
        self.confirm.setEnabled(True)

    def _refuse(self, error: UserError) -> None:
        unfinished = isinstance(error, IncompleteError) or error.code == "bad_step"
        self._preview.set_dataset(None)
        self.verdict.setText(str(error) if unfinished else "")
        self.notices.show_notices([] if unfinished else [error.notice])

    def _hand_over(self, action: object) -> None:
        self.reject()
        self.triggered.emit(action)


def answered(text: str, prompt: str) -> str:
    if not text.strip():
        raise IncompleteError(prompt)
    return text.strip()
