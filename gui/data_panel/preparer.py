"""Runs changes to the data on a worker, one after another, and makes each an undoable edit."""

import textwrap
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from engine.data.reading.reading import Reading
from engine.data.steps.base import Step, TableKey
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import BuildStep, Notice, UserError
from engine.project import Project, Source
from engine.project.changes import add_steps, remove_step
from engine.project.own_steps import add_own_steps, add_steps_seen_by, remove_own_step
from engine.project.reloading import reload, stranded_analyses
from gui.document import Document
from gui.job_bridge import PREPARING, JobBridge

Outcome = tuple[Project, list[Notice]]


@dataclass(frozen=True)
class _Change:
    label: str
    work: Callable[[Project, Job], Outcome]
    source: Source | None  # the file whose rows the analyst was looking at


class Preparer(QObject):
    reported = Signal(list)  # the Notices about a change that was made
    refused = Signal(object)  # the Notice about one that was not

    def __init__(self, document: Document, bridge: JobBridge, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._bridge = document, bridge
        self._waiting: deque[_Change] = deque()
        document.replaced.connect(self._abandon)

    def add(
        self, steps: Sequence[Step], owner: str = "", tables: Mapping[TableKey, Source] | None = None, label: str = ""
    ) -> None:
        """Steps made while looking at the shared table or, given an `owner`, at that one's."""

        def work(project: Project, job: Job) -> Outcome:
            project = project.with_others(tables or {})
            project = add_steps_seen_by(project, owner, steps, job) if owner else add_steps(project, steps, job)
            return project, stranded_analyses(project, job) if steps[0].row_effect == "regroups" else []

        self._submit(label or steps[0].sentence, work)

    def add_own(
        self,
        steps: Sequence[Step],
        owner: str,
        tables: Mapping[TableKey, Source] | None = None,
        changes: Mapping[str, object] | None = None,
    ) -> None:
        """Add steps to one analysis and set some of its keys, as one edit."""
        self._submit(
            steps[0].sentence,
            lambda project, job: (add_own_steps(project.with_others(tables or {}), owner, steps, job, changes), []),
        )

    def build(self, action: BuildStep, owner: str) -> None:
        def work(project: Project, job: Job) -> Outcome:
            steps = [parse_step(action.build(job))]
            return add_own_steps(project, owner, steps, job) if owner else add_steps(project, steps, job), []

        self._submit(action.label, work)

    def remove(self, step: Step, owner: str) -> None:
        def work(project: Project, job: Job) -> Outcome:
            position = next((at for at, other in enumerate(project.steps) if other is step), None)
            if position is not None:
                project = remove_step(project, position, job)
            elif step in (own := project.own_steps(owner)):
                project = remove_own_step(project, owner, own.index(step), job)
            return project, stranded_analyses(project, job)

        self._submit("Remove step", work)

    def reload(self, readings: Mapping[TableKey | None, Reading]) -> None:
        def work(project: Project, job: Job) -> Outcome:
            reloaded, notices = reload(project, {key: Source.from_reading(read) for key, read in readings.items()}, job)
            # With no preview on the way, this is the only word about rows set aside and the like.
            return reloaded, [*notices, *(notice for read in readings.values() for notice in read.notices)]

        self._submit("Reload data", work)

    def _submit(self, label: str, work: Callable[[Project, Job], Outcome]) -> None:
        self._waiting.append(
            _Change(textwrap.shorten(label, 60, placeholder="..."), work, self._document.project.source)
        )
        if len(self._waiting) == 1:
            self._run_next()

    def _run_next(self) -> None:
        project = self._document.project
        while self._waiting and self._waiting[0].source is not project.source:
            text = f"The data were replaced before this could be done: {self._waiting.popleft().label}."
            self.refused.emit(Notice("data_replaced", text, "caution"))
        if not self._waiting:
            return
        change = self._waiting[0]

        def finish(outcome: Outcome) -> None:
            # If the project was edited meanwhile, the change is made again on top of that edit.
            if self._document.project is project:
                if outcome[0] is not project:
                    self._document.apply(change.label, outcome[0])
                self._waiting.popleft()
                self.reported.emit(outcome[1])
            self._run_next()

        def refuse(error: UserError) -> None:
            self._waiting.popleft()
            self._run_next()
            self.refused.emit(error.notice)

        self._bridge.start(PREPARING, partial(change.work, project), finish, refuse, on_stopped=self._abandon)

    def _abandon(self) -> None:
        self._waiting.clear()
        self._bridge.drop(PREPARING)
