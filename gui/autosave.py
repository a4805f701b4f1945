"""Keeps a recovery copy of one window's work, in a folder that the window holds a lock on."""

import shutil
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal

from engine.jobs import Job, start_worker
from engine.project import Project
from engine.project.recovery import RecoveryWriter


class Claim:
    """The sole right to a recovery folder. It lapses when the process that holds it dies."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = QLockFile(str(folder.with_suffix(".lock")))
        # A lock is otherwise taken for stale after 30 seconds, even though its window is still open.
        self._lock.setStaleLockTime(0)

    def take(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def delete(self) -> None:
        if self._lock.isLocked():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.release()


def abandoned(root: Path) -> list[Claim]:
    """Takes each folder that no open window holds, the latest first."""
    folders = [path for path in root.glob("*") if path.is_dir()]
    claims = [claim for claim in map(Claim, folders) if claim.take() and claim.folder.exists()]
    return sorted(claims, key=lambda claim: claim.folder.stat().st_mtime, reverse=True)


class Autosave(QObject):
    """Writes on a thread of its own: it is not work that the analyst waits for, or that Cancel should stop."""

    failed = Signal()  # perhaps from that thread

    def __init__(self, root: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._root = root
        self._job = Job()
        self._thread: threading.Thread | None = None
        self._use(Claim(root / uuid.uuid4().hex))

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def write(self, project: Project, title: str, saved_as: Path | None, stamp: str | None = None) -> None:
        """Call it only when not busy."""
        # Without the folder, the claim cannot be taken.
        with suppress(OSError):
            self._root.mkdir(0o700, parents=True, exist_ok=True)
        if not self._claim.take():
            self.failed.emit()
            return
        writer, self._job = self._writer, Job()
        self._thread = start_worker(
            lambda job: writer.write(project, title, saved_as, job, stamp),
            self._job,
            lambda _: None,
            lambda _: self.failed.emit(),
        )

    def clear(self) -> None:
        self._job.cancel()
        if self._thread is not None:
            self._thread.join()
        self._claim.delete()
        self._use(self._claim)

    def adopt(self, claim: Claim) -> None:
        """Carry on in the folder that work was recovered from, so that there is never a moment without a copy."""
        self.clear()
        self._use(claim)

    def _use(self, claim: Claim) -> None:
        self._claim, self._writer = claim, RecoveryWriter(claim.folder)
