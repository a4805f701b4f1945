"""Carries workers' reports to the GUI thread, and drops those of superseded work."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal

from engine.jobs import Job, Progress, start_worker
from engine.messages import UserError

PREPARING = "prepare"  # the lane in which changes to the data are made

_STARTING = Progress("Working", 0, 0)


@dataclass
class _Running:
    job: Job
    on_done: Callable[[Any], None]
    on_refused: Callable[[UserError], None]
    on_partial: Callable[[Any], None] | None
    on_stopped: Callable[[], None]
    progress: Progress = _STARTING


class JobBridge(QObject):
    """Runs work in named lanes. Starting work in a lane cancels its predecessor, which is never heard from again.

    Callbacks run on the GUI thread and stay there: a worker holds only `work`, which must not refer to widgets.
    """

    activity = Signal(object)  # the Progress to show, or None when all is quiet
    crashed = Signal(object)  # an exception that is not a UserError
    _reported = Signal(str, object, str, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lanes: dict[str, _Running] = {}
        self._threads: list[threading.Thread] = []
        self._resumer = QTimer(self, singleShot=True, interval=10)
        self._resumer.timeout.connect(self._resume)
        self._reported.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._lanes)

    def start(
        self,
        lane: str,
        work: Callable[[Job], Any],
        on_done: Callable[[Any], None],
        on_refused: Callable[[UserError], None] = lambda _: None,
        on_partial: Callable[[Any], None] | None = None,
        on_stopped: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_stopped` is called if the analyst presses Cancel or the work crashes."""
        self.drop(lane)

        def reporter(event: str) -> Callable[[Any], None]:
            return lambda value: self._reported.emit(lane, job, event, (value,))

        job: Job = Job(reporter("progress"), reporter("partial") if on_partial else None)
        self._lanes[lane] = _Running(job, on_done, on_refused, on_partial, on_stopped)
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        self._threads.append(start_worker(work, job, reporter("done"), reporter("error")))
        self._announce()

    def is_running(self, lane: str) -> bool:
        return lane in self._lanes

    def progress(self, lane: str) -> Progress:
        return self._lanes[lane].progress if lane in self._lanes else _STARTING

    def wait_for(self, lane: str) -> None:
        """Return once the lane is empty. Meanwhile the window is drawn, and clicks wait."""
        loop = QEventLoop()
        self.activity.connect(loop.quit)
        while lane in self._lanes:
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def drop(self, lane: str) -> None:
        """Cancel a lane's work without a word."""
        if running := self._lanes.pop(lane, None):
            running.job.cancel()
            self._announce()

    def make_way(self) -> None:
        """Pause the workers until the window has redrawn, which beside a busy worker takes three times as long."""
        for running in self._lanes.values():
            running.job.pause()
        self._resumer.start()

    def _resume(self) -> None:
        for running in self._lanes.values():
            running.job.resume()

    def cancel(self, lane: str) -> None:
        """At the analyst's wish."""
        if running := self._lanes.get(lane):
            self.drop(lane)
            running.on_stopped()

    def cancel_all(self) -> None:
        for lane in list(self._lanes):
            self.cancel(lane)

    def shut_down(self) -> None:
        for lane in list(self._lanes):
            self.drop(lane)
        for thread in self._threads:
            thread.join()

    def _deliver(self, lane: str, job: Job, event: str, boxed: tuple[Any]) -> None:
        running = self._lanes.get(lane)
        if running is None or running.job is not job:
            return
        (value,) = boxed
        if event == "progress":
            running.progress = value
        elif event == "partial" and running.on_partial:
            running.on_partial(value)
        else:
            del self._lanes[lane]
            if event == "done":
                running.on_done(value)
            elif isinstance(value, UserError):
                running.on_refused(value)
            else:
                running.on_stopped()
                self.crashed.emit(value)
        self._announce()

    def _announce(self) -> None:
        self.activity.emit(next(reversed(self._lanes.values())).progress if self._lanes else None)
