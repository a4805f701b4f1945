"""Reads the project's file again, or a newer export of it, with the import settings that it had."""

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QStackedWidget

from engine.data.reading.formats.registry import SUFFIXES
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ImportQuestion, ReadError, Reading
from engine.jobs import Job
from engine.messages import UserError
from gui.data_panel.import_panel import ImportPanel
from gui.document import Document
from gui.job_bridge import JobBridge

_LANE = "reload"


class Reloader(QObject):
    """Shows the import panel as a page of `pages` when it is asked for, or when the file raises a question."""

    read = Signal(object)  # the Reading
    refused = Signal(object)  # the Notice

    def __init__(self, document: Document, bridge: JobBridge, pages: QStackedWidget) -> None:
        super().__init__(pages)
        self._document, self._bridge, self._pages = document, bridge, pages
        self.import_panel: ImportPanel | None = None
        document.replaced.connect(self._abandon)

    def reload(self) -> None:
        self._with_own_file(self._read)

    def choose_export(self) -> None:
        if path := self._choose("Choose the newer export"):
            self._read(path)

    def edit_settings(self) -> None:
        self._with_own_file(self._ask)

    def _with_own_file(self, proceed: Callable[[Path], None]) -> None:
        source = self._document.project.source
        if source is None or source.path is None:
            return
        if path := source.path if source.path.is_file() else self._choose(f'Where is "{source.name}" now?'):
            proceed(path)

    def _choose(self, title: str) -> Path | None:
        source = self._document.project.source
        folder = str(source.path.parent) if source and source.path else ""
        patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
        name, _ = QFileDialog.getOpenFileName(self._pages, title, folder, f"Data files ({patterns});;All files (*)")
        return Path(name) if name else None

    def _options(self) -> ReadOptions:
        source = self._document.project.source
        try:
            return ReadOptions.model_validate(source.options if source and source.options else {})
        except ValidationError:
            # The project came from a version with other settings.
            return ReadOptions()

    def _read(self, path: Path) -> None:
        options = self._options()

        def work(job: Job) -> Reading:
            from engine.data.reading.read import read_table

            return read_table(path, options, job)

        def finish(reading: Reading) -> None:
            if any(question.is_open and not self._seen_before(question, reading) for question in reading.questions):
                self._ask(path)
            else:
                self._accept(reading)

        def refuse(error: UserError) -> None:
            if isinstance(error, ReadError):
                self._ask(path)
            else:
                self.refused.emit(error.notice)

        self._bridge.start(_LANE, work, finish, refuse)

    def _seen_before(self, question: ImportQuestion, reading: Reading) -> bool:
        """Stray text that the earlier file had too is left to the steps, where the analyst may have dealt with it."""
        source, name = self._document.project.source, question.column
        if question.code != "stray_text" or source is None or name is None or name not in source.dataset:
            return False
        return set(reading.dataset[name].strays.values()) <= set(source.dataset[name].strays.values())

    def _ask(self, path: Path) -> None:
        if self.import_panel is None:
            self.import_panel = ImportPanel(self._bridge, self._pages)
            self.import_panel.accepted.connect(self._accept)
            self.import_panel.cancelled.connect(self._abandon)
            self._pages.addWidget(self.import_panel)
        self._pages.setCurrentWidget(self.import_panel)
        self.import_panel.open_file(path, self._options())

    def _accept(self, reading: Reading) -> None:
        self._pages.setCurrentIndex(0)
        self.read.emit(reading)

    def _abandon(self) -> None:
        self._bridge.drop(_LANE)
        self._pages.setCurrentIndex(0)
