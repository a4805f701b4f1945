"""Opens the export dialog, asks where to export, and writes there in a worker."""

import re
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, QStandardPaths, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.jobs import Job
from engine.messages import UserError
from engine.report.export.registry import EXPORTERS, contents_of, export
from engine.report.export.report import Report
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.labels import tell

if TYPE_CHECKING:
    from gui.export_dialog.dialog import ExportDialog
    from gui.export_dialog.subject import Subject


class Exporting(QObject):
    announced = Signal(str)
    _written = Signal()
    _refused = Signal()

    def __init__(self, document: Document, bridge: JobBridge, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._bridge, self._window = document, bridge, window
        self._unwritten: set[str] = set()  # the lanes of exports that began and have not succeeded

    def finish(self) -> bool:
        """Wait for the files that are being written. False if one fails, so that its message is seen."""
        lanes = set(filter(self._bridge.is_running, self._unwritten))
        for lane in lanes:
            self._bridge.wait_for(lane)
        return not lanes & self._unwritten

    def ask(self, subject: "Subject") -> None:
        from gui.export_dialog.dialog import ExportDialog

        dialog = ExportDialog(subject, self._document, self._bridge, self._window)
        dialog.export_requested.connect(lambda report, name: self._export(dialog, report, name))
        dialog.copy_requested.connect(self._copy)
        dialog.stop_button.clicked.connect(self._stop)
        dialog.open()

    def copy_figure(self, subject: "Subject") -> None:
        """At the size last chosen in the dialog, and without row-level data."""
        from gui.export_dialog.settings import remembered_look

        project, look = self._document.project, remembered_look()

        def report(job: Job) -> Report:
            return subject.draft(project, "item", job).worded(subject.analysis.spec.figure_text).report(look)

        self._bridge.start("copy figure", report, self._copy, self._refuse)

    def _copy(self, report: Report) -> None:
        self._bridge.start("copy figure", partial(_image_of, report), self._copied, self._refuse)

    def _copied(self, image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        self.announced.emit("Copied the figure")

    def _export(self, dialog: "ExportDialog", report: Report, name: str) -> None:
        """The dialog stays until the file is written, so that a refusal loses none of its choices."""
        if (path := _destination(dialog, report, name)) is None:
            return
        source = self._document.project.source
        if source and source.path and path.exists() and source.path.exists() and path.samefile(source.path):
            tell(dialog, "Export", f'"{path.name}" is the file that your data came from. Choose another name.')
            return
        dialog.show_writing(path.name)
        self._written.connect(dialog.close)
        self._refused.connect(dialog.show_writing)
        self._unwritten.add(lane := f"export {path}")

        def written(_: object) -> None:
            self._unwritten.discard(lane)
            self._written.emit()
            self.announced.emit(f"Exported to {path}")

        def stopped() -> None:
            self._refused.emit()
            self.announced.emit(f'Stopped exporting "{path.name}"')

        self._bridge.start(lane, partial(export, report, name, path), written, self._refuse, None, stopped)

    def _stop(self) -> None:
        for lane in list(filter(self._bridge.is_running, self._unwritten)):
            self._bridge.cancel(lane)

    def _refuse(self, error: UserError) -> None:
        self._refused.emit()
        tell(self._window, "Export", error.notice.in_full)


def _image_of(report: Report, job: Job) -> QImage:
    return QImage.fromData(contents_of(report, "png", job))


def _destination(parent: QWidget, report: Report, name: str) -> Path | None:
    exporter = EXPORTERS[name]
    suffix = "" if exporter.makes_folder(report) else exporter.suffix
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    stem = " ".join(re.sub(r'[<>:"/\\|?*.\x00-\x1f]', " ", report.tree.title).split())[:60] or "Results"
    start = Path(str(QSettings().value("export_folder", documents))) / (stem + suffix)
    kind = f"{exporter.label} (*{suffix})" if suffix else "A new folder of CSV files (*)"
    chosen, _ = QFileDialog.getSaveFileName(parent, "Export", str(start), kind)
    if not chosen:
        return None
    path = Path(chosen)
    QSettings().setValue("export_folder", str(path.parent))
    is_typed = path.suffix.lower() == exporter.suffix.lower()
    # The file dialog asked about replacing only the very name that was typed, so any other must be new.
    return path if is_typed and suffix else _unused(path.with_suffix("") if is_typed else path, suffix)


def _unused(stem: Path, suffix: str) -> Path:
    candidates = (stem.with_name(stem.name + (f" ({number})" if number > 1 else "") + suffix) for number in count(1))
    return next(path for path in candidates if not path.exists())
