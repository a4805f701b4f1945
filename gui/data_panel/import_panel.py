"""The page between choosing a file and using it: a preview, and how the file was understood."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QStackedWidget, QTableView, QWidget

from engine.data.dataset import Kind
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_pasted, read_table
from engine.data.reading.reading import ReadError, Reading, Understood
from engine.data.suspicious import suspicious_codes
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, ShowRows, UserError
from engine.report.formats import counted
from gui.data_panel.import_findings import CardList, card, cards_for
from gui.data_panel.import_settings import ImportSettings
from gui.data_panel.table_model import DatasetModel, Role
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel, Label
from gui.layouts import Grow, boxed, column, frame, row, scrolling
from gui.widgets import as_table, button

_LANE = "import"
_SIDE_WIDTH = 372
_FITTED_COLUMNS = 40
_Preview = tuple[Reading, list[Notice]]


def _preview(source: Path | str, options: ReadOptions, job: Job) -> _Preview:
    reading = read_table(source, options, job) if isinstance(source, Path) else read_pasted(source, options, job)
    suspicions: list[Notice] = []
    for each in reading.dataset.columns:
        job.check()
        suspicions += suspicious_codes(each)
    return reading, suspicions


class _PreviewModel(DatasetModel):
    """Each heading also says what its column was read as."""

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        shown = super().headerData(section, orientation, role)
        if orientation == Qt.Orientation.Vertical or role != Role.DisplayRole or shown is None:
            return shown
        each = self.dataset.columns[section]
        kind = counted(len(each.levels), "level") if each.kind is Kind.CATEGORY else each.unit or each.kind.value
        return f"{shown}\n{'in doubt' if each.doubt else kind}"


class ImportPanel(QWidget):
    accepted = Signal(object)  # the Reading
    cancelled = Signal()

    def __init__(self, bridge: JobBridge, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._source: Path | str = ""
        self._shown: _Preview | None = None
        self.title = ElidedLabel(role="title")
        self.summary = ElidedLabel(role="muted")
        self.hint = Label(role="note")
        self.use = button("Use these data", self._accept, "primary")
        self.cancel = button("Cancel", self._leave)
        heading = column(self.title, self.summary, spacing=2)
        body = row(Grow(self._build_preview()), self._build_side(), spacing=16)
        footer = row(Grow(self.hint), self.cancel, self.use)
        self.setLayout(column(heading, Grow(body), footer, spacing=12, margins=(20, 16, 20, 14)))

    def _build_preview(self) -> QWidget:
        self.model = _PreviewModel(self)
        self.table = as_table(QTableView(), "Preview of the data")
        self.table.setModel(self.model)
        self.table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.verticalHeader().setDefaultSectionSize(26)
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.verticalHeader().setHighlightSections(False)
        self.waiting = Label(role="muted")
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.table)
        self._pages.addWidget(self.waiting)
        return frame("card", column(self._pages, margins=1))

    def _build_side(self) -> QWidget:
        self.questions = CardList("Please check")
        self.notices = CardList("What was done")
        self.settings = ImportSettings()
        self.settings.changed.connect(self._read)
        self._understood = boxed(column(Label("How it was read", "heading"), self.settings))
        for cards in (self.questions, self.notices):
            cards.list.triggered.connect(self._perform)
        side = scrolling(column(self.questions, self._understood, self.notices, None, spacing=18, margins=(0, 0, 6, 0)))
        side.setFixedWidth(_SIDE_WIDTH)
        return side

    def open_file(self, path: Path | str, options: ReadOptions | None = None) -> None:
        self._open(Path(path), Path(path).name, options)

    def open_pasted(self, text: str) -> None:
        self._open(text, "Pasted cells", None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_typing = self.settings.isAncestorOf(self.focusWidget() or self)
        if event.key() == Qt.Key.Key_Escape:
            self._leave()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not is_typing:
            self.use.click()
        else:
            super().keyPressEvent(event)

    def _open(self, source: Path | str, title: str, options: ReadOptions | None) -> None:
        self._forget()
        self._source = source
        self.title.setText(title)
        self.setFocus()
        self._read(options or ReadOptions())

    def _forget(self) -> None:
        self._show_nothing("Reading…")
        self._source = ""
        self._understood.hide()

    def _show_nothing(self, why: str) -> None:
        self._shown = None
        self.model.set_dataset(None)
        self.waiting.setText(why)
        self._pages.setCurrentWidget(self.waiting)
        self.use.setEnabled(False)
        self.hint.clear()
        self.questions.show_cards([])
        self.notices.show_cards([])

    def _read(self, options: ReadOptions) -> None:
        self.summary.setText("Reading…")
        # The cards hold options that are now out of date.
        for stale in (self.use, self.table, self.questions, self.notices):
            stale.setEnabled(False)
        work = partial(_preview, self._source, options)
        self._bridge.start(_LANE, work, self._show, partial(self._show_refusal, options), on_stopped=self._stopped)

    def _show(self, preview: _Preview) -> None:
        self._shown = reading, suspicions = preview
        dataset = reading.dataset
        self.summary.setText(f"{counted(len(dataset), 'row')} and {counted(len(dataset.columns), 'column')}")
        self.model.set_dataset(dataset)
        self._fit_columns()
        self._pages.setCurrentWidget(self.table)
        urgent, others = cards_for(reading, suspicions)
        self.questions.show_cards(urgent)
        self.notices.show_cards(others)
        self._show_settings(reading.understood, reading.options)
        is_open = any(question.is_open for question in reading.questions)
        self.hint.setText("You can go on without answering. Only an analysis that uses such a column waits." * is_open)
        for fresh in (self.use, self.table, self.questions, self.notices):
            fresh.setEnabled(True)

    def _show_refusal(self, options: ReadOptions, error: UserError) -> None:
        self._show_nothing("Nothing to preview")
        self.summary.setText("This could not be read as a table.")
        answers = error.answers if isinstance(error, ReadError) else ()
        outcomes = {answer.label: options.changed(**answer.choices) for answer in answers}
        self.questions.show_cards([card(error.notice, outcomes)])
        self.questions.setEnabled(True)
        if isinstance(error, ReadError):
            self._show_settings(error.understood, options)

    def _show_settings(self, understood: Understood, options: ReadOptions) -> None:
        self.settings.show_settings(understood, options)
        self._understood.setVisible(
            bool(understood.encoding or understood.separator or understood.sheets) or understood.missing is not None
        )

    def _fit_columns(self) -> None:
        """From a few rows only: Qt's own fitting would ask the model for thousands of cells."""
        dataset, metrics = self.model.dataset, self.table.fontMetrics()
        for index, each in enumerate(dataset.columns[:_FITTED_COLUMNS]):
            cells = (metrics.horizontalAdvance(each.text(line)[:60]) + 28 for line in range(min(len(dataset), 30)))
            self.table.setColumnWidth(
                index, min(240, max(self.table.horizontalHeader().sectionSizeHint(index), *cells))
            )

    def _perform(self, action: ShowRows | ChangeSpec) -> None:
        if isinstance(action, ShowRows):
            self._point_at(action)
        else:
            self._read(ReadOptions.model_validate(action.changes))

    def _point_at(self, place: ShowRows) -> None:
        names = [each.name for each in self.model.dataset.columns]
        index = self.model.index(place.rows[0] if place.rows else 0, names.index(place.column or names[0]))
        self.table.setCurrentIndex(index)
        self.table.scrollTo(index, QAbstractItemView.ScrollHint.PositionAtCenter)

    def _stopped(self) -> None:
        """Cancelling a change of settings goes back to the last preview; cancelling the first reading leaves."""
        if self._shown:
            self._show(self._shown)
        else:
            self._leave()

    def _accept(self) -> None:
        # The preview stays, since the analyst may yet decline to discard their current work.
        if self._shown:
            self.accepted.emit(self._shown[0])

    def stop(self) -> None:
        self._bridge.drop(_LANE)
        self._forget()

    def _leave(self) -> None:
        self.stop()
        self.cancelled.emit()
