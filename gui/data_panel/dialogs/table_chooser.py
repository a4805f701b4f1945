"""Chooses and reads the other sheet or file that a step draws on."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from engine.data.reading.formats.registry import WORKBOOK
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.data.reading.reading import ReadError, Reading
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.project import Project, Source
from gui.data_panel.fields import Choice
from gui.data_panel.import_panel import ImportPanel
from gui.data_panel.reloader import choose_data_file
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel, Label
from gui.layouts import Grow, column, row
from gui.widgets import button

_LANE = "other_table"


class TableChooser(QWidget):
    """It starts on another sheet of the project's own workbook, if there is one."""

    changed = Signal()

    def __init__(self, project: Project, bridge: JobBridge) -> None:
        super().__init__()
        self.source: Source | None = None
        self.notices: list[Notice] = []
        self._bridge, self._own = bridge, project.source
        self._path: Path | None = None
        self._options = ReadOptions()
        self.name, self.sheet = ElidedLabel("No file yet", "muted"), Choice("Sheet")
        self.sheet.setMinimumContentsLength(14)
        self.sheet.currentTextChanged.connect(lambda sheet: self._read(ReadOptions(sheet=sheet)))
        self.browse = button("Choose a file...", self._browse, icon="ph.folder-open")
        self.settings = button("Import settings...", self._review)
        for control in (self.sheet, self.settings):
            control.hide()
        lead = Label("From", "strong", wrap=False)
        self.setLayout(row(lead, Grow(self.name), self.sheet, self.settings, self.browse))
        path = self._own.path if self._own else None
        if path and path.suffix.lower() in WORKBOOK.suffixes and path.is_file():
            self._open(path, unasked=True)

    def stop(self) -> None:
        self._bridge.drop(_LANE)

    def _browse(self) -> None:
        if path := choose_data_file(self, "Choose the other table", self._own):
            self._open(path)

    def _open(self, path: Path, unasked: bool = False) -> None:
        self._path = path
        self.sheet.hide()
        self._read(None, unasked)

    def _read(self, options: ReadOptions | None, unasked: bool = False) -> None:
        path, own, self._options = self._path, self._own, options or ReadOptions()
        assert path is not None
        self._show(None, [], "Reading…")

        def finish(reading: Reading | None) -> None:
            if reading is None:
                self._show(None, [], "No file yet")
                return
            self._accept(reading)
            if not unasked and any(question.is_open for question in reading.questions):
                self._review()

        def refuse(error: UserError) -> None:
            if isinstance(error, ReadError):
                self._list_sheets(error.understood.sheets, error.understood.sheet)
            self._show(None, [error.notice], path.name)
            self.settings.setVisible(isinstance(error, ReadError))

        self._bridge.start(_LANE, partial(_read, path, options, own, unasked), finish, refuse)

    def _accept(self, reading: Reading) -> None:
        understood = reading.understood
        self._options = (
            reading.options.changed(sheet=understood.sheet) if len(understood.sheets) > 1 else reading.options
        )
        self._list_sheets(understood.sheets, understood.sheet)
        source = replace(Source.from_reading(reading), options=self._options.model_dump(mode="json"))
        cautions = [notice for notice in reading.notices if notice.level != "info"]
        self._show(source, cautions, source.name)

    def _list_sheets(self, sheets: tuple[str, ...], chosen: str | None) -> None:
        with QSignalBlocker(self.sheet):
            self.sheet.set_options([(sheet, sheet) for sheet in sheets])
            self.sheet.setEditable(False)
            self.sheet.choose(chosen)
        self.sheet.setVisible(len(sheets) > 1)

    def _show(self, source: Source | None, notices: list[Notice], text: str) -> None:
        self.source, self.notices = source, notices
        self.name.setText(text)
        self.settings.setVisible(source is not None)
        self.changed.emit()

    def _review(self) -> None:
        assert self._path is not None
        dialog, panel = QDialog(self.window()), ImportPanel(self._bridge)
        dialog.setWindowTitle("Import settings")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLayout(column(panel))
        dialog.resize(960, 600)
        panel.accepted.connect(self._accept)
        panel.accepted.connect(dialog.accept)
        panel.cancelled.connect(dialog.reject)
        dialog.rejected.connect(panel.stop)
        panel.open_file(self._path, self._options)
        dialog.open()


def _read(path: Path, options: ReadOptions | None, own: Source | None, unasked: bool, job: Job) -> Reading | None:
    """With no `options`, in the project's own workbook, the first sheet that is not the project's."""
    if options is not None or own is None or own.path != path.absolute():
        return read_table(path, options or ReadOptions(), job)
    reading = read_table(path, ReadOptions.model_validate(own.options or {}), job)
    for sheet in reading.understood.sheets:
        if sheet != reading.understood.sheet:
            return read_table(path, ReadOptions(sheet=sheet), job)
    return None if unasked else reading
