"""An unexpected error gives a calm message and a log. The log says where it happened, never what the data held."""

import os
import platform
import sys
import traceback
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from engine import VERSION
from engine.atomic import private_folder
from gui.labels import tell

_LARGEST_LOG = 1_000_000


def log_path() -> Path:
    return private_folder() / "errors.log"


def describe(error: BaseException) -> str:
    """The error and its causes, by type and line of code. Messages may quote cells, so they are left out."""
    lines = [
        f"{datetime.now():%Y-%m-%d %H:%M:%S} Countwise {VERSION}, Python {platform.python_version()}, {sys.platform}"
    ]
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    for each in chain:
        lines.append(type(each).__qualname__)
        for frame in traceback.extract_tb(each.__traceback__):
            lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}")
    return "\n".join(lines) + "\n\n"


class CrashReporter(QObject):
    _reported = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.dialog: QMessageBox | None = None
        # Queued, as an error may come from any thread, or from the middle of painting.
        self._reported.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException) -> None:
        self._reported.emit(describe(error))

    def _show(self, description: str) -> None:
        try:
            where = f"\n\nThe details, which hold none of your data, are in {_log(description)}"
        except OSError:
            where = ""
        if self.dialog is None:
            text = "Countwise could not finish that step. Your work is still here, and you can go on or save it."
            self.dialog = tell(self._window, "Something went wrong", text + where)
            self.dialog.finished.connect(self._dismissed)

    def _dismissed(self) -> None:
        self.dialog = None


def _log(description: str) -> Path:
    path = log_path()
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    mode = "w" if path.exists() and path.stat().st_size > _LARGEST_LOG else "a"
    with open(path, mode, encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        log.write(description)
    return path
