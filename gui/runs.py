"""Runs that the analyst asks for. They go on while other pages are showing, and end in the project."""

import time
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from engine.analyses.registry import reads_data
from engine.jobs import Progress
from engine.messages import UserError
from engine.modelling.spec import Spec
from engine.project import Analysis, Project
from engine.project.stored_runs import Kept, run_and_keep
from engine.report.formats import counted
from engine.report.tree import Result
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel
from gui.layouts import Grow, row
from gui.widgets import button


@dataclass
class _Run:
    project: Project
    spec: Spec
    started: float = field(default_factory=time.monotonic)
    latest: Result | None = None


class Runs(QObject):
    """Each signal carries the analysis's id."""

    advanced = Signal(str, object)  # with an unfinished Result
    stopped = Signal(str)
    refused = Signal(str, object)  # with the UserError

    def __init__(self, document: Document, bridge: JobBridge, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._bridge = document, bridge
        self._runs: dict[str, _Run] = {}

    def __contains__(self, analysis_id: object) -> bool:
        return analysis_id in self._runs

    def start(self, analysis: Analysis) -> None:
        project, spec = self._document.project, analysis.spec
        self._runs[analysis.id] = _Run(project, spec)
        callbacks = (partial(each, analysis.id) for each in (self._keep, self._refuse, self._advance, self.cancel))
        self._bridge.start(
            _lane(analysis.id), lambda job: run_and_keep(project.rows_for(spec, job), spec, job), *callbacks
        )

    def cancel(self, analysis_id: str) -> None:
        self._drop(analysis_id)
        self.stopped.emit(analysis_id)

    def drop_outdated(self) -> None:
        """Give up the runs whose answers or data have changed."""
        project = self._document.project
        specs = {analysis.id: analysis.spec for analysis in project.analyses}
        for analysis_id, run in list(self._runs.items()):
            has_other_rows = run.project.data is not project.data or (
                run.spec.steps and run.project.others != project.others
            )
            if specs.get(analysis_id) != run.spec or (reads_data(run.spec) and has_other_rows):
                self._drop(analysis_id)

    def latest(self, analysis_id: str) -> Result | None:
        return self._runs[analysis_id].latest

    def progress(self, analysis_id: str) -> tuple[Progress, float]:
        """How far the run is, and for how many seconds it has been going."""
        return self._bridge.progress(_lane(analysis_id)), time.monotonic() - self._runs[analysis_id].started

    def _drop(self, analysis_id: str) -> None:
        self._runs.pop(analysis_id, None)
        self._bridge.drop(_lane(analysis_id))

    def _advance(self, analysis_id: str, result: Result) -> None:
        self._runs[analysis_id].latest = result
        self.advanced.emit(analysis_id, result)

    def _refuse(self, analysis_id: str, error: UserError) -> None:
        self._drop(analysis_id)
        self.refused.emit(analysis_id, error)

    def _keep(self, analysis_id: str, kept: Kept) -> None:
        self._drop(analysis_id)
        project = self._document.project
        analysis = next(analysis for analysis in project.analyses if analysis.id == analysis_id)
        if analysis.results == kept:
            self.stopped.emit(analysis_id)
        else:
            self._document.apply("run", project.with_analysis(replace(analysis, results=kept)))


def _lane(analysis_id: str) -> str:
    return f"run {analysis_id}"


class RunBar(QFrame):
    """Stands below the results until they are current, where its coming and going moves no tab."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self.text = ElidedLabel()
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setAccessibleName("Progress of the run")
        self._bar.setFixedWidth(160)
        self.run_button = button("Run", role="primary")
        self.run_button.setShortcut("Ctrl+R")
        self.run_button.setToolTip("Run (Ctrl+R)")
        self.cancel_button = button("Cancel")
        line = row(Grow(self.text), self._bar, self.cancel_button, self.run_button, spacing=12, margins=(24, 8, 24, 8))
        self.setLayout(line)
        self.hide()

    def offer(self, text: str, can_run: bool = True) -> None:
        self._show(text, running=False)
        self.run_button.setEnabled(can_run)

    def show_progress(self, progress: Progress, seconds: float) -> None:
        share = progress.done / progress.total if progress.total else 0
        left = f": {time_left(seconds * (1 - share) / share)}" if share and seconds > 0.3 else "…"
        self._show(progress.text + left, running=True)
        self._bar.setValue(round(1000 * share))

    def _show(self, text: str, running: bool) -> None:
        self.text.setText(text)
        self._bar.setVisible(running)
        self.cancel_button.setVisible(running)
        self.run_button.setVisible(not running)
        self.show()


def time_left(seconds: float) -> str:
    if seconds < 90:
        return f"about {counted(max(1, round(seconds)), 'second')} left"
    return f"about {counted(round(seconds / 60), 'minute')} left"
