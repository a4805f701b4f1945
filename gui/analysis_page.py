"""One analysis: the wizard beside its results, refitted whenever the spec or the data change."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine.advice.question import HeldError
from engine.advice.roles import Advice
from engine.analyses.registry import KINDS, advise, changed_spec, run_analysis
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import Action, Adjust, ChangeSpec, IncompleteError, UserError
from engine.modelling.spec import Spec
from engine.project import Analysis, Project
from engine.project.flow import rows_line
from engine.project.report_page import with_report_page, with_report_to_come
from engine.project.stored_runs import Kept, preview, recall
from engine.report.tree import Place, Result
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.layouts import column, row
from gui.manual import targets
from gui.notices import NoticeList
from gui.results.view import ResultsView
from gui.runs import RunBar, Runs
from gui.views import fetch_view
from gui.wizard.form import State
from gui.wizard.registry import past_table, steps_of
from gui.wizard.wizard import Wizard

# Unfinished results are drawn no more often than this, so that a quick fit redraws once.
_PARTIAL_EVERY_MS = 250

Inputs = tuple[Dataset | None, Spec, Kept | None]


@dataclass
class _Bookmark:
    """Where the analyst was in an analysis, and its last result."""

    step: int = 0
    memory: dict[tuple[str, Place], Any] = field(default_factory=dict)
    finished: tuple[Inputs, Result] | None = None


class AnalysisPage(QWidget):
    triggered = Signal(object)  # an Action that reaches beyond this analysis
    rows_changed = Signal(object)  # the Text that says which rows were used, or None

    def __init__(self, document: Document, bridge: JobBridge) -> None:
        super().__init__()
        self._document, self._bridge = document, bridge
        self._id: str | None = None
        self._inputs: Inputs | None = None
        self._view = Project()  # the project as the analysis sees it
        self._advice = Advice()
        self._compared: tuple[str, ...] = ()
        self._bookmarks: dict[str, _Bookmark] = {}
        self._waiting: Result | None = None
        self._adjusted: Spec | None = None
        self._pacer = QTimer(self, singleShot=True, interval=_PARTIAL_EVERY_MS)
        self._pacer.timeout.connect(self._show_waiting)
        self.wizard, self.results = Wizard(), ResultsView(bridge)
        # So that the focus says which of the two was last clicked, for F1.
        for side in (self.wizard, self.results):
            side.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.warnings = NoticeList()
        self.warnings.setContentsMargins(12, 8, 12, 8)
        self.runs, self.run_bar = Runs(document, bridge, self), RunBar()
        self.setLayout(row(self.wizard, column(self.warnings, self.results, self.run_bar, spacing=0), spacing=0))
        self._connect_runs()
        self.wizard.edited.connect(self._edit)
        self.wizard.triggered.connect(self._perform)
        self.wizard.export_requested.connect(lambda: self.results.context.export_requested.emit((), {}))
        self.results.context.exportable_changed.connect(self.wizard.export_button.setEnabled)
        self.results.context.triggered.connect(self._perform)
        self.results.retry_requested.connect(self._run)

    def _connect_runs(self) -> None:
        self.run_bar.run_button.clicked.connect(self.start_run)
        self.run_bar.cancel_button.clicked.connect(self._cancel_run)
        self.runs.advanced.connect(self._run_advanced)
        self.runs.stopped.connect(self._run_stopped)
        self.runs.refused.connect(self._run_refused)
        self._bridge.activity.connect(self._show_progress)

    def show_analysis(self, analysis: Analysis | None) -> None:
        """Call it after every change to the project, and with None when the page is out of sight."""
        project = self._document.project
        self._forget_outdated()
        self.runs.drop_outdated()
        view = project.seen_already(analysis.spec.steps) if analysis else None
        remarks = (
            (outcome for _, outcome in view.own_outcomes if outcome and outcome.level == "caution") if view else ()
        )
        self.warnings.show_notices([*project.warnings, *(remark.for_export(False) for remark in remarks)])
        step = None
        if (analysis.id if analysis else None) != self._id:
            step = self._switch_to(analysis)
        if analysis is None:
            return
        if view is None:
            self._inputs = None
            self.wizard.show_state(State(analysis.spec, project.data, Advice()), step)
            self._run()
            return
        if self._inputs == (view.data, analysis.spec, analysis.results):
            return
        if self._inputs is None or self._inputs[0] is not view.data:
            self._advice = Advice()
        self._inputs, self._view = (view.data, analysis.spec, analysis.results), view
        self._compared = ()
        self._show_wizard(step)
        self._run()

    def help_target(self) -> str:
        kind, focus = self._analysis().spec.kind, self.window().focusWidget()
        if focus and self.results.isAncestorOf(focus):
            return targets.of_tab(kind, self.results.page_key)
        return targets.of_step(kind, steps_of(kind)[self.wizard.position].title)

    def _forget_outdated(self) -> None:
        """A result holds on to its data, which may be large."""
        project = self._document.project
        for analysis_id, bookmark in self._bookmarks.items():
            view = project.seen_already(project.own_steps(analysis_id)) if project.analysis(analysis_id) else None
            if bookmark.finished and (view is None or bookmark.finished[0][0] is not view.data):
                bookmark.finished = None

    def _switch_to(self, analysis: Analysis | None) -> int:
        if self._id:
            self._bookmarks[self._id].step = self.wizard.position
        self._id, self._inputs, self._view = analysis.id if analysis else None, None, Project()
        for lane in ("analysis", "advice"):
            self._bridge.drop(lane)
        self._stop_pacing()
        # An analysis that has its outcome is past the question of what a row is.
        bookmark = _Bookmark(past_table(analysis.spec.kind) if analysis and analysis.spec.outcome_name else 0)
        bookmark = self._bookmarks.setdefault(analysis.id, bookmark) if analysis else bookmark
        self.run_bar.hide()
        self.results.switch_to(bookmark.memory)
        self.rows_changed.emit(None)
        return bookmark.step

    def _advised(self, advice: Advice) -> None:
        self._advice = advice
        self._show_wizard()

    def _show_wizard(self, step: int | None = None) -> None:
        if self._inputs:
            data, spec, _ = self._inputs
            outcomes = tuple(outcome for _, outcome in self._view.own_outcomes)
            self.wizard.show_state(State(spec, data, self._advice, self._compared, outcomes), step)

    def _run(self) -> None:
        if self._id is None:
            return
        if self._inputs is None:
            self._apply_own_steps()
            return
        data, spec, kept = self._inputs
        if data is not None:
            # Whatever keeps advice from being given, the analysis itself reports.
            self._bridge.start("advice", partial(advise, data, spec), self._advised)
        try:
            self._view.rows_for(spec, Job())
        except UserError as error:
            self._bridge.drop("analysis")
            self._refuse(error)
            return
        if self._id in self.runs:
            self._watch_run(self._id)
            return
        finished = self._bookmarks[self._id].finished
        if finished and finished[0] == self._inputs:
            self._bridge.drop("analysis")
            self._finish(finished[1])
            return
        self._stop_pacing()
        self._pacer.start()
        self.results.mark_stale()
        if KINDS[spec.kind].waits:
            self._bridge.start("analysis", partial(_recall, data, spec, kept), self._recalled, self._refuse)
            return
        self.run_bar.hide()
        work = partial(run_analysis, data, spec)
        self._bridge.start("analysis", work, self._finish, self._refuse, self._receive_partial, self._stop)

    def _apply_own_steps(self) -> None:
        self._bridge.drop("advice")
        self._stop_pacing()
        self.results.mark_stale()
        project, steps = self._document.project, self._analysis().spec.steps
        fetch_view(self._bridge, "analysis", project, steps, lambda _: self.show_analysis(self._analysis()), self._stop)

    def _show_rows(self, result: Result) -> None:
        self.rows_changed.emit(rows_line(self._view, self._analysis().spec, result))

    def start_run(self) -> None:
        """What the Run button does."""
        self.wizard.commit()
        analysis = self._analysis()
        if not analysis.spec.problems():
            self.runs.start(analysis)
            self._watch_run(analysis.id)

    def _watch_run(self, analysis_id: str) -> None:
        self._bridge.drop("analysis")
        self._stop_pacing()
        self.results.mark_stale()
        self._show_progress()
        if latest := self.runs.latest(analysis_id):
            self._receive_partial(latest)

    def _cancel_run(self) -> None:
        self.runs.cancel(self._analysis().id)

    def _show_progress(self) -> None:
        if self._id and self._id in self.runs:
            self.run_bar.show_progress(*self.runs.progress(self._id))

    def _run_advanced(self, analysis_id: str, result: Result) -> None:
        if analysis_id == self._id:
            self._receive_partial(result)

    def _run_stopped(self, analysis_id: str) -> None:
        if analysis_id == self._id:
            self._run()

    def _run_refused(self, analysis_id: str, error: UserError) -> None:
        if analysis_id == self._id:
            self._refuse(error)

    def _recalled(self, found: tuple[Result, bool]) -> None:
        result, is_current = found
        if is_current:
            self._finish(result)
            return
        self.results.show_result(result, finished=False)
        self._show_rows(result)
        outdated = self._analysis().results is not None
        self.run_bar.offer("Something has changed since the last run." if outdated else "Ready when you are.")

    def _receive_partial(self, result: Result) -> None:
        # An unfinished result might lack the control that is in the analyst's hand.
        if self._inputs and self._inputs[1] is self._adjusted:
            return
        self._waiting = result
        if not self._pacer.isActive():
            self._show_waiting()

    def _show_waiting(self) -> None:
        if self._waiting is not None:
            self.results.show_result(with_report_to_come(self._waiting), finished=False)
            self._show_rows(self._waiting)
            self._waiting = None
            self._pacer.start()

    def _stop_pacing(self) -> None:
        self._waiting = None
        self._pacer.stop()

    def _finish(self, result: Result) -> None:
        self._stop_pacing()
        if self._id and self._inputs:
            self._bookmarks[self._id].finished = (self._inputs, result)
        self.run_bar.hide()
        self.results.show_result(with_report_page(self._document.project, self._analysis().spec, result))
        self._show_rows(result)
        if compared := tuple(result.values.get("models", ())):
            self._compared = compared
            self._show_wizard()

    def _refuse(self, error: UserError) -> None:
        self._stop_pacing()
        if KINDS[self._analysis().spec.kind].waits:
            self.run_bar.offer("This cannot be run yet.", can_run=False)
        if isinstance(error, HeldError):
            self.results.show_question(error)
        elif isinstance(error, IncompleteError):
            self.results.show_prompt(error.notice.text)
        else:
            self.results.show_notice(error.notice)
        self.rows_changed.emit(None)

    def _stop(self) -> None:
        self._stop_pacing()
        self.results.show_prompt("The analysis stopped before it finished. Your answers are kept.", can_retry=True)
        self.rows_changed.emit(None)

    def _analysis(self) -> Analysis:
        return next(analysis for analysis in self._document.project.analyses if analysis.id == self._id)

    def _edit(self, label: str, spec: Spec, drag: int = 0) -> None:
        # The page is hidden as its analysis goes, and a box that was being typed in then hands in its text.
        if self._document.announcing:
            return
        if spec.kind != self._analysis().spec.kind:
            self.results.open_on(KINDS[spec.kind].first_page)
        self._document.apply(label, self._document.project.with_analysis(replace(self._analysis(), spec=spec)), drag)

    def _perform(self, action: Action) -> None:
        if isinstance(action, Adjust):
            self._adjust(action)
        elif not isinstance(action, ChangeSpec):
            self.triggered.emit(action)
        elif self._inputs and (spec := changed_spec(self._inputs[1], action.changes)) != self._inputs[1]:
            self._edit(f'"{action.label}"', spec)

    def _adjust(self, change: Adjust) -> None:
        if self._inputs is None:
            return
        old = self._inputs[1]
        value = change.value if change.entry is None else {**getattr(old, change.key), change.entry: change.value}
        if (spec := old.changed({change.key: value})) != old:
            self._adjusted = spec
            self._edit(f'change of "{change.label}"', spec, change.drag)


def _recall(data: Dataset | None, spec: Spec, kept: Kept | None, job: Job) -> tuple[Result, bool]:
    """The kept result if it is current, or else the preview; and which of the two it is."""
    result = recall(data, spec, kept, job)
    return result or preview(data, spec, job), result is not None
