"""A private copy of unsaved work. The data are written once; only the steps and analyses are written again."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from engine.atomic import replacing
from engine.data.steps.base import TableKey
from engine.jobs import Job
from engine.project.archive import SUFFIX, open_project, refusing_damage, save_project
from engine.project.manifest import SavedWork
from engine.project.project import Project, Source

_STATE = "state.json"
_OWNER_ONLY = 0o600


class _Snapshot(BaseModel):
    title: str
    saved_as: Path | None
    stamp: str | None = None
    data_file: str
    work: SavedWork


@dataclass(frozen=True)
class Unsaved:
    """Work that was left in `folder`. `saved_as` is the project file that it belongs to, if it had one."""

    folder: Path
    title: str
    saved_as: Path | None
    stamp: str | None  # of that file, as the window last read or wrote it
    written: float


class RecoveryWriter:
    """Writes into a folder of its own, one call at a time. A kill at any moment leaves the last whole copy."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tables: tuple[Source | None, dict[TableKey, Source]] | None = None
        self._data_file = ""

    def write(self, project: Project, title: str, saved_as: Path | None, job: Job, stamp: str | None = None) -> None:
        self._folder.mkdir(0o700, exist_ok=True)
        tables = project.source, project.others_in_use
        if tables != self._tables or not (self._folder / self._data_file).exists():
            name = uuid.uuid4().hex + SUFFIX
            save_project(Project(source=project.source), self._folder / name, job, _OWNER_ONLY, tables[1])
            self._tables, self._data_file = tables, name
        state = _Snapshot(
            title=title, saved_as=saved_as, stamp=stamp, data_file=self._data_file, work=SavedWork.of(project)
        )
        with replacing(self._folder / _STATE, _OWNER_ONLY) as stream:
            stream.write(state.model_dump_json().encode())
        for path in self._folder.glob(f"*{SUFFIX}"):
            if path.name != self._data_file:
                path.unlink()


def unsaved_in(folder: Path) -> Unsaved | None:
    """None if no whole copy was ever written there."""
    if not (folder / _STATE).exists():
        return None
    state = _state(folder)
    return Unsaved(folder, state.title, state.saved_as, state.stamp, (folder / _STATE).stat().st_mtime)


def recover(folder: Path, job: Job) -> Project:
    state = _state(folder)
    tables = open_project(folder / state.data_file, job)
    return state.work.project(tables.source, tables.others).replayed(job)


def _state(folder: Path) -> _Snapshot:
    with refusing_damage(folder / _STATE):
        return _Snapshot.model_validate_json((folder / _STATE).read_bytes())
