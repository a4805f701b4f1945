"""Opening and saving projects, the list of recent files, and recovering unsaved work."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.atomic import clear_drafts, private_folder, replacing
from engine.messages import UserError
from engine.project import Project
from engine.project.archive import SUFFIX, open_project, save_project
from engine.project.recovery import Unsaved, recover, unsaved_in
from gui.autosave import Autosave, Claim, abandoned
from gui.document import Document
from gui.job_bridge import PREPARING, JobBridge
from gui.labels import tell

AUTOSAVE_MILLISECONDS = 1000
_MOST_RECENT = 10

_Role = QMessageBox.ButtonRole


class ProjectFiles(QObject):
    recent_changed = Signal()
    title_changed = Signal()

    def __init__(self, document: Document, bridge: JobBridge, window: QWidget) -> None:
        super().__init__(window)
        self.path: Path | None = None
        self._document, self._bridge, self._window = document, bridge, window
        self._folder = private_folder()
        self._safe: Project | None = document.project  # the state that could be had again without saving
        self._stamp: str | None = None
        self._saving = self._warned = False
        self._autosave = Autosave(self._folder / "recovery", self)
        self._autosave.failed.connect(self._warn_of_autosave, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MILLISECONDS)
        self._timer.timeout.connect(self._keep_copy)
        document.replaced.connect(self._start_afresh)
        document.changed.connect(self._note_change)

    @property
    def modified(self) -> bool:
        return self._document.project is not self._safe

    @property
    def title(self) -> str:
        """The project's name; empty when nothing is open."""
        project = self._document.project
        if self.path or project.source is None:
            return self.path.stem if self.path else "Untitled" * bool(project.analyses)
        return project.source.path.stem if project.source.path else project.source.name

    def open(self, path: Path) -> None:
        """Replaces the current work without asking: call `confirm_discard` first."""
        path, stamp = path.absolute(), _stamp(path)

        def show(project: Project) -> None:
            self._document.reset(project)
            self._mark_saved(project, path, stamp)

        refuse = self._refusal("The project could not be opened")
        self._bridge.start("open_project", lambda job: open_project(path, job), show, refuse)

    def save(self) -> bool:
        """Returns once the work is on the disk, or False if it is not."""
        self._take_in_typing()
        return self._write(self.path) if self.path else self.save_as()

    def save_as(self) -> bool:
        self._take_in_typing()
        source = self._document.project.source
        folder = source.path.parent if source and source.path and source.path.exists() else Path.home()
        suggestion = self.path or folder / (self.title.replace("/", " ").replace(":", "") + SUFFIX)
        name, _ = QFileDialog.getSaveFileName(
            self._window, "Save project", str(suggestion), f"Countwise projects (*{SUFFIX})"
        )
        if not name:
            return False
        if Path(name).suffix.lower() == SUFFIX:
            return self._write(Path(name))
        path = Path(name + SUFFIX)
        if path.exists() and not self._ask("Replace the file?", f'"{path.name}" already exists.', "Replace it"):
            return False
        return self._write(path)

    def confirm_discard(self) -> bool:
        """Whether the current work may be closed. If it has changes, the analyst is asked."""
        if self._saving:
            return False
        self._take_in_typing()
        if not self.modified:
            return True
        text = f'"{self.title or "Untitled"}" has changes that are not saved.'
        answer = self._ask("Save your changes?", text, "Save", "Discard")
        return self.save() if answer == "Save" else answer == "Discard"

    def recent(self) -> list[Path]:
        """The latest first. They are read afresh, because other windows add to them."""
        try:
            paths = map(Path, json.loads((self._folder / "recent.json").read_bytes()))
            return [path for path in paths if _stamp(path) is not None]
        except (OSError, ValueError, TypeError):
            return []

    def remember(self, path: Path) -> None:
        names = list(dict.fromkeys(map(str, [path.absolute(), *self.recent()])))[:_MOST_RECENT]
        # The list is a convenience, and no reason to interrupt anyone.
        with suppress(OSError, UserError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self._folder / "recent.json", 0o600) as stream:
                stream.write(json.dumps(names).encode())
        self.recent_changed.emit()

    def offer_recovery(self) -> bool:
        """Ask about work that windows left unsaved. True if some is being recovered; any more then waits."""
        clear_drafts()
        answer = ""
        for claim in abandoned(self._folder / "recovery"):
            if answer in ("", "Discard"):
                answer = self._offer(claim)
            else:
                claim.release()
        return answer == "Recover"

    def close(self) -> None:
        """The window is closing in good order, so its recovery copy is not needed."""
        self._timer.stop()
        self._autosave.clear()

    def _take_in_typing(self) -> None:
        """What is half typed, or still on its way into the data, is part of the work."""
        if typing := self._window.focusWidget():
            typing.clearFocus()
            if typing.isVisible():
                typing.setFocus()
        self._wait_for(PREPARING)

    def _wait_for(self, lane: str) -> None:
        self._saving = True
        self._bridge.wait_for(lane)
        self._saving = False

    def _offer(self, claim: Claim) -> str:
        try:
            unsaved = unsaved_in(claim.folder)
        except UserError:
            self._offer_to_delete(claim, "Its recovery copy is damaged.")
            return ""
        if unsaved is None:
            claim.delete()
            return ""
        when = datetime.fromtimestamp(unsaved.written)
        text = f'Countwise closed before "{unsaved.title}" was saved. It kept a copy at {when:%H:%M on %d %B %Y}.'
        answer = self._ask("Recover unsaved work?", text, "Recover", "Discard", "Not now")
        if answer == "Discard":
            claim.delete()
        elif answer == "Recover" and self.confirm_discard():
            self._recover(claim, unsaved)
        else:
            claim.release()
            return "Not now"
        return answer

    def _recover(self, claim: Claim, unsaved: Unsaved) -> None:
        def show(project: Project) -> None:
            self._document.reset(project)
            self._autosave.adopt(claim)
            self.path, self._safe, self._stamp = unsaved.saved_as, None, unsaved.stamp
            self.title_changed.emit()

        def refuse(error: UserError) -> None:
            self._offer_to_delete(claim, str(error))

        self._bridge.start("open_project", lambda job: recover(unsaved.folder, job), show, refuse, None, claim.release)

    def _offer_to_delete(self, claim: Claim, reason: str) -> None:
        if self._ask("Unsaved work could not be recovered", reason, "Delete the copy", cancel="Keep it"):
            claim.delete()
        claim.release()

    def _write(self, path: Path) -> bool:
        if self.path and _stamp(path) == _stamp(self.path) not in (self._stamp, None):
            text = f'"{path.name}" has been changed since this window opened it, perhaps in another window.'
            answer = self._ask("The file has changed", text, "Save a copy...", "Replace it")
            if answer != "Replace it":
                return bool(answer) and self.save_as()
        project, saved = self._document.project, list[None]()
        refuse = self._refusal("The project was not saved")
        self._bridge.start("save_project", lambda job: save_project(project, path, job), saved.append, refuse)
        self._wait_for("save_project")
        if saved and self._document.project.source is project.source:
            self._mark_saved(project, path, _stamp(path))
        return bool(saved)

    def _mark_saved(self, project: Project, path: Path, stamp: str | None) -> None:
        self.path, self._safe, self._stamp = path, project, stamp
        self.remember(path)
        self._keep_copy()
        self.title_changed.emit()

    def _start_afresh(self) -> None:
        source = self._document.project.source
        pasted = source is not None and source.path is None and source.options is not None
        self.path, self._safe = None, None if pasted else self._document.project
        self._autosave.clear()

    def _note_change(self) -> None:
        # A simulation that was run just as it came, such as an example, repeats exactly from its seed.
        if self.path is None and self._safe and _only_ran(self._safe, self._document.project):
            self._safe = self._document.project
        if not self._timer.isActive():
            self._timer.start()
        self.title_changed.emit()

    def _keep_copy(self) -> None:
        if not self.modified:
            self._autosave.clear()
        elif self._autosave.busy:
            self._timer.start()
        else:
            self._autosave.write(self._document.project, self.title or "Untitled", self.path, self._stamp)

    def _warn_of_autosave(self) -> None:
        if not self._warned:
            self._warned = True
            text = f'Countwise cannot write to "{self._folder}", so a crash would lose unsaved work. '
            tell(self._window, "No recovery copy", text + "Check that the disk has room, and save your project.")

    def _refusal(self, title: str) -> Callable[[UserError], Any]:
        return lambda error: tell(self._window, title, str(error))

    def _ask(self, title: str, text: str, usual: str, drastic: str = "", cancel: str = "Cancel") -> str:
        """The label that was chosen; empty for `cancel`."""
        box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(box.addButton(usual, _Role.AcceptRole))
        if drastic:
            box.addButton(drastic, _Role.DestructiveRole)
        box.setEscapeButton(box.addButton(cancel, _Role.RejectRole))
        box.exec()
        answer = box.clickedButton().text() if box.clickedButton() else cancel
        box.deleteLater()
        return "" if answer == cancel else answer


def _stamp(path: Path) -> str | None:
    """Changes with every save. The time alone would not on a disk with a coarse clock."""
    try:
        status = path.stat()
        return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"
    except OSError:
        return None


def _only_ran(before: Project, after: Project) -> bool:
    unrun = [[replace(each, results=None) for each in project.analyses] for project in (before, after)]
    return before.source is None and after.source is None and unrun[0] == unrun[1]
