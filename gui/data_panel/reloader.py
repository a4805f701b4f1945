"""Reads the project's files again, or a newer export of one, with the import settings that they had."""

from functools import partial
from pathlib import Path

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QStackedWidget, QWidget

from engine.data.reading.formats.registry import SUFFIXES
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.data.reading.reading import ImportQuestion, ReadError, Reading
from engine.data.steps.base import TableKey
from engine.messages import UserError
from engine.project import Source
from gui.data_panel.import_panel import ImportPanel
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.layouts import discard

_LANE = "reload"

Which = TableKey | None  # None is the main table


def choose_data_file(parent: QWidget, title: str, near: Source | None) -> Path | None:
    folder = str(near.path.parent) if near and near.path else ""
    patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
    name, _ = QFileDialog.getOpenFileName(parent, title, folder, f"Data files ({patterns});;All files (*)")
    return Path(name) if name else None


class Reloader(QObject):
    """Shows the import panel as a page of `pages` when it is asked for, or when a file raises a question."""

    read = Signal(object)  # each Reading, by Which
    refused = Signal(object)  # the Notice

    def __init__(self, document: Document, bridge: JobBridge, pages: QStackedWidget) -> None:
        super().__init__(pages)
        self._document, self._bridge, self._pages = document, bridge, pages
        self.import_panel: ImportPanel | None = None
        self._waiting: list[tuple[Which, Source, Path]] = []
        self._readings: dict[Which, Reading] = {}
        document.replaced.connect(self._abandon)

    def sources(self) -> dict[Which, Source]:
        project = self._document.project
        return dict([(None, project.source), *project.others_in_use.items()]) if project.source else {}

    def reload(self) -> None:
        """Every file, so that the tables stay of one date."""
        sources, found = self.sources(), {}
        for source in sources.values():
            if source.path and source.path not in found:
                if (path := self._locate(source)) is None:
                    return
                found[source.path] = path
        self._start([(key, source, found[source.path]) for key, source in sources.items() if source.path])

    def choose_export(self, which: Which = None) -> None:
        """Other sheets of the same workbook come from the newer one too."""
        sources = self.sources()
        if which in sources and (path := choose_data_file(self._pages, "Choose the newer export", sources[which])):
            old = sources[which].path
            self._start([(key, s, path) for key, s in sources.items() if key == which or (old and s.path == old)])

    def edit_settings(self, which: Which = None) -> None:
        if (source := self.sources().get(which)) and (path := self._locate(source)):
            self._waiting, self._readings = [(which, source, path)], {}
            self._ask()

    def _locate(self, source: Source) -> Path | None:
        if source.path is None or source.path.is_file():
            return source.path
        return choose_data_file(self._pages, f'Where is "{source.name}" now?', source)

    def _start(self, waiting: list[tuple[Which, Source, Path]]) -> None:
        self._waiting, self._readings = waiting, {}
        if waiting:
            self._read_next()

    def _read_next(self) -> None:
        _, source, path = self._waiting[0]

        def finish(reading: Reading) -> None:
            if any(question.is_open and not _seen_before(question, source, reading) for question in reading.questions):
                self._ask()
            else:
                self._accept(reading)

        def refuse(error: UserError) -> None:
            if isinstance(error, ReadError):
                self._ask()
            else:
                self._abandon()
                self.refused.emit(error.notice)

        self._bridge.start(_LANE, partial(read_table, path, _options(source)), finish, refuse)

    def _ask(self) -> None:
        if self.import_panel is None:
            self.import_panel = ImportPanel(self._bridge, self._pages)
            self.import_panel.accepted.connect(self._accept)
            self.import_panel.cancelled.connect(self._abandon)
            self._pages.addWidget(self.import_panel)
        self._pages.setCurrentWidget(self.import_panel)
        _, source, path = self._waiting[0]
        self.import_panel.open_file(path, _options(source))

    def _accept(self, reading: Reading) -> None:
        self._close_panel()
        self._readings[self._waiting.pop(0)[0]] = reading
        if self._waiting:
            self._read_next()
        else:
            readings, self._readings = self._readings, {}
            self.read.emit(readings)

    def _abandon(self) -> None:
        self._waiting, self._readings = [], {}
        self._bridge.drop(_LANE)
        self._close_panel()

    def _close_panel(self) -> None:
        """Its preview holds a whole table."""
        self._pages.setCurrentIndex(0)
        if panel := self.import_panel:
            self.import_panel = None
            panel.stop()
            discard(panel)


def _options(source: Source) -> ReadOptions:
    try:
        return ReadOptions.model_validate(source.options or {})
    except ValidationError:
        # The project came from a version with other settings.
        return ReadOptions()


def _seen_before(question: ImportQuestion, source: Source, reading: Reading) -> bool:
    """Stray text that the earlier file had too is left to the steps, where the analyst may have dealt with it."""
    name = question.column
    if question.code != "stray_text" or name not in source.dataset:
        return False
    return set(reading.dataset[name].strays.values()) <= set(source.dataset[name].strays.values())
