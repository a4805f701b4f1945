"""Starting and ending the desktop app."""

import gc
import importlib
import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine import VERSION
from engine.process import prepare_process
from gui import theme

# Slow to import and sure to be needed, so they load while the analyst is choosing a file.
_ENGINE_MODULES = ("engine.analyses.counts.run", "engine.data.reading.formats.text")


class Application(QApplication):
    """macOS asks for a file to be opened with an event, not an argument, and also once the app is running."""

    file_requested = Signal(object)  # its Path

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_requested.emit(Path(event.file()))
            return True
        return super().event(event)


def launch(path: Path | None) -> int:
    """Show the window, on a data file or project if one is given. Returns the exit code."""
    application = prepare_application()
    requested = [path] if path else []
    application.file_requested.connect(requested.append)
    # Imported only now, so that NumPy starts with the thread limit.
    from gui.window import MainWindow

    window = MainWindow()
    sys.excepthook = lambda _type, error, _traceback: window.crashes.report(error)
    threading.excepthook = lambda raised: window.crashes.report(raised.exc_value or raised.exc_type())
    window.show_as_last_time()
    loader = threading.Thread(target=_load_engine, name="countwise-loader")

    def settle_in() -> None:
        window.preload()
        loader.start()
        signal.signal(signal.SIGINT, lambda *_: window.close())
        if not window.files.offer_recovery() and requested:
            window.open_path(requested[-1])
        application.file_requested.disconnect()
        application.file_requested.connect(window.open_path)

    QTimer.singleShot(50, window, settle_in)
    code = application.exec()
    window.bridge.shut_down()
    if loader.is_alive():
        loader.join()
    return code


def prepare_application() -> Application:
    """Set up the process so that workers never stall or crash the window."""
    prepare_process()
    # Each call from Qt into Python waits this long for a busy worker, and one repaint makes hundreds.
    sys.setswitchinterval(0.0002)
    application = Application(sys.argv[:1])
    application.setApplicationName("Countwise")
    application.setOrganizationName("Countwise")
    application.setApplicationVersion(VERSION)
    application.setDesktopFileName("countwise")
    application.setWindowIcon(theme.logo())
    _Collector(application)

    def dress() -> None:
        theme.apply(application, str(QSettings().value("appearance", "system")))

    dress()
    application.styleHints().colorSchemeChanged.connect(dress)
    return application


def _load_engine() -> None:
    for name in _ENGINE_MODULES:
        importlib.import_module(name)


class _Collector(QObject):
    """Collects cycles on the GUI thread alone: on a worker, collection would destroy widgets there."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._modules = 0
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        young, middle, old = gc.get_count()
        if len(sys.modules) > self._modules + 50:
            # What a library makes as it loads lives for ever, and would make every full collection slow.
            self._modules = len(sys.modules)
            gc.freeze()
        elif young > 700:
            gc.collect(2 if old >= 5 else 1 if middle >= 3 else 0)
