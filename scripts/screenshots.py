"""Remakes the pictures in docs/images, by following the tutorial in the real window. It needs no display."""

import os
import tempfile
import time

from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from engine.examples import EXAMPLES, xia
from engine.messages import ChangeSpec
from gui import theme
from gui.application import prepare_application
from gui.manual.pages import FOLDER
from gui.sidebar import DATA
from gui.window import MainWindow

# Small enough to be legible once the manual has shrunk it.
SIZE = (1280, 800)
# Longer than any pause that the window makes before it draws.
_QUIET_SECONDS = 0.6


def settle(window: MainWindow) -> None:
    last_busy = time.monotonic()
    while time.monotonic() - last_busy < _QUIET_SECONDS:
        QApplication.processEvents()
        time.sleep(0.01)
        if window.bridge.busy:
            last_busy = time.monotonic()


def take(window: MainWindow, name: str, part: QWidget | None = None) -> None:
    settle(window)
    path = FOLDER / "images" / f"{name}.png"
    (part or window).grab().save(str(path))
    Image.open(path).convert("RGB").save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


def follow_tutorial(window: MainWindow) -> None:
    window.open_example(EXAMPLES[0])
    settle(window)
    window.go_to(DATA)
    take(window, "data")
    window.sidebar.add_action.trigger()
    page = window.analysis_page
    settle(window)
    page.wizard.next_button.click()
    page.wizard.triggered.emit(ChangeSpec("outcome", {"outcome": xia.SPEC.outcome}))
    take(window, "outcome")
    page.wizard.next_button.click()
    page.wizard.triggered.emit(ChangeSpec("groups", {"group": xia.SPEC.group, "randomised": True}))
    settle(window)
    page.wizard.next_button.click()
    page.wizard.triggered.emit(ChangeSpec("predictors", {"predictors": xia.COVARIATES}))
    take(window, "results")
    tabs = page.results.tabs
    tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index("Checks"))
    take(window, "checks", page.results)
    window.export_results()
    (dialog,) = window.findChildren(QDialog)
    take(window, "export", dialog)
    dialog.reject()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Away from the settings and recovery files of whoever runs this.
        os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_DATA_HOME=folder)
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        theme.apply(prepare_application(), "light")
        window = MainWindow()
        window.resize(*SIZE)
        window.show()
        try:
            follow_tutorial(window)
        finally:
            window.bridge.shut_down()
            window.files.close()


if __name__ == "__main__":
    main()
