"""The rows used, always in sight; and the progress of long work, with Cancel."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QStatusBar

from engine.jobs import Progress
from engine.report.tree import Text
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel, Label, tooltip
from gui.layouts import boxed, clear, row
from gui.notices import action_buttons
from gui.widgets import button

# Work that ends sooner than this shows no progress bar, which would only flash.
_PATIENCE_MS = 200


class StatusBar(QStatusBar):
    triggered = Signal(object)  # an Action

    def __init__(self, bridge: JobBridge) -> None:
        super().__init__(sizeGripEnabled=False)
        self.setFixedHeight(28)
        self.rows = ElidedLabel(role="note")
        self._links = row(spacing=2)
        self.news = ElidedLabel(role="note", align=Qt.AlignmentFlag.AlignRight)
        self._doing = Label(role="note", wrap=False)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(140)
        self.cancel_button = button("Cancel", bridge.cancel_all, "link")
        self._progress = boxed(row(self._doing, self._bar, self.cancel_button))
        self._progress.hide()
        line = boxed(row(self.rows, self._links, None, self.news, self._progress, margins=(12, 0, 10, 0)))
        self.addPermanentWidget(line, 1)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._progress.show)
        self._fading = QTimer(self, singleShot=True, interval=8_000)
        self._fading.timeout.connect(self.news.clear)
        bridge.activity.connect(self._show_progress)

    def show_rows(self, rows: Text | None) -> None:
        self.rows.setText(rows.text if rows else "")
        self.rows.setToolTip(tooltip(self.rows.text()))
        clear(self._links)
        for link in action_buttons(rows.actions if rows else (), self.triggered.emit, "link"):
            self._links.addWidget(link)

    def announce(self, text: str) -> None:
        self.news.setText(text)
        self._fading.start()

    def _show_progress(self, progress: Progress | None) -> None:
        if progress is None:
            self._patience.stop()
            self._progress.hide()
            return
        self._doing.setText(progress.text)
        self._bar.setMaximum(1000 if progress.total else 0)
        self._bar.setValue(round(1000 * progress.done / progress.total) if progress.total else 0)
        if not self._patience.isActive():
            self._patience.start()
