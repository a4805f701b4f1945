"""The one place where the project is replaced. Undo restores an earlier value."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal, SignalInstance
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.jobs import Job
from engine.project import Project

# Each filter or exclusion copies the table. Past this, the oldest copies are let go, and replayed if undo gets there.
HISTORY_BYTES = 300_000_000


@dataclass(eq=False)
class _State:
    project: Project
    drag: int = 0

    def restored(self) -> Project:
        if self.project.data is None:
            self.project = self.project.replayed(Job())
        return self.project


class Document(QObject):
    changed = Signal()
    replaced = Signal()  # by other work altogether; `changed` follows

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._project = Project()
        self._states = [_State(self._project)]
        self.history = QUndoStack(self)
        self.announcing = False  # whether the screens are still catching up with a change

    @property
    def project(self) -> Project:
        return self._project

    def apply(self, label: str, project: Project, drag: int = 0) -> None:
        """Make an undoable change. `label` completes "Undo ..."; changes of the same `drag` are undone together."""
        last = self._states[-1]
        if drag and last.drag == drag and not self.history.canRedo() and not self.history.isClean():
            last.project = project
            self._show(last)
            return
        new_table = project.data is not self._project.data
        self._states[self.history.index() + 1 :] = [_State(project, drag)]
        self.history.push(_Replacement(self, label, *self._states[-2:]))
        if new_table:
            self._release_old_tables()

    def reset(self, project: Project) -> None:
        """Start on other work, with no history."""
        self.history.clear()
        self._project, self._states = project, [_State(project)]
        self._announce(self.replaced, self.changed)

    def _show(self, state: _State) -> None:
        self._project = state.restored()
        self._announce(self.changed)

    def _announce(self, *signals: SignalInstance) -> None:
        self.announcing = True
        for signal in signals:
            signal.emit()
        self.announcing = False

    def _release_old_tables(self) -> None:
        sizes: dict[int, int] = {}
        seen: set[int] = set()
        for state in reversed(self._states):
            data = state.project.data
            if data is None or not state.project.steps or id(data) in seen:
                continue
            if sum(sizes.values()) > HISTORY_BYTES:
                state.project = replace(state.project, data=None, prepared=None)
            else:
                seen.add(id(data))
                sizes |= {id(column.values): column.values.nbytes for column in data.columns}


class _Replacement(QUndoCommand):
    def __init__(self, document: Document, label: str, before: _State, after: _State) -> None:
        super().__init__(label.replace("&", "&&").replace("\n", " "))
        self._document, self._before, self._after = document, before, after

    def redo(self) -> None:
        self._document._show(self._after)

    def undo(self) -> None:
        self._document._show(self._before)
