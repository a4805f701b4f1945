"""Writing a file or a folder so that a failure or a kill leaves the previous one whole."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs
from filelock import FileLock

from engine.jobs import Job
from engine.messages import UserError


def private_folder() -> Path:
    return platformdirs.user_data_path("Countwise", appauthor=False)


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A stream that takes the place of `path` once it is complete. A file that exists keeps its permissions."""
    target = path.resolve()
    with _drafting(path, target) as draft:
        _check_writable(target)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if target.is_file():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)


def write_bytes(path: Path, contents: bytes, job: Job) -> None:
    job.check()
    with replacing(path) as stream:
        stream.write(contents)


def replace_files(path: Path, files: Mapping[str, bytes], outdated: Callable[[Path], Iterable[str]]) -> None:
    """Put all the files in a folder, or none. Those that `outdated` names go; anything else in it stays."""
    target = path.resolve()
    with _drafting(path, target) as draft:
        if target.exists():
            going = {*files, *outdated(target)}
            for each in (target, *(target / name for name in going)):
                _check_writable(each)
            shutil.copytree(target, draft, True, lambda folder, _: going if Path(folder) == target else ())
        draft.mkdir(exist_ok=True)
        for name, contents in files.items():
            (draft / name).write_bytes(contents)
        if target.exists():
            target.rename(draft.with_suffix(".old"))
        draft.rename(target)


def clear_drafts() -> None:
    """Remove what killed processes left half written. A writer that is alive holds the lock beside its note."""
    for note in (private_folder() / "drafts").glob("*.json"):
        with suppress(OSError, ValueError):
            with FileLock(note.with_suffix(".lock"), timeout=0):
                target = Path(json.loads(note.read_bytes()))
                target.parent.stat()  # If its disk is not there now, the note waits for it.
                _tidy(target.with_name(f".{note.stem}.part"), target)
            _forget(note)


@contextmanager
def _drafting(path: Path, target: Path) -> Iterator[Path]:
    """A hidden name beside `target`. It is noted in the private folder, so that it can be found after a kill."""
    clear_drafts()
    note = private_folder() / "drafts" / f"{uuid.uuid4().hex}.json"
    draft = target.with_name(f".{note.stem}.part")
    try:
        with ExitStack() as afterwards:
            # Work must be saved even if the private folder is full.
            with suppress(OSError):
                note.parent.mkdir(0o700, parents=True, exist_ok=True)
                afterwards.callback(_forget, note)
                afterwards.enter_context(FileLock(note.with_suffix(".lock")))
                note.write_text(json.dumps(str(target)))
            afterwards.callback(_tidy, draft, target)
            yield draft
    except OSError as error:
        raise _refusal(path, error) from error


def _tidy(draft: Path, target: Path) -> None:
    """A folder that was moved aside, for a draft that never took its place, is put back."""
    previous = draft.with_suffix(".old")
    if previous.exists() and not target.exists():
        previous.rename(target)
    for folder in (draft, previous):
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def _forget(note: Path) -> None:
    with suppress(OSError):
        note.unlink(missing_ok=True)
        note.with_suffix(".lock").unlink(missing_ok=True)


def _check_writable(target: Path) -> None:
    """Renaming would replace even a file that is marked read-only."""
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "it is read-only")


def _refusal(path: Path, error: OSError) -> UserError:
    return UserError(
        "cannot_write",
        f'"{path.name}" could not be written ({error.strerror or error}). Close it if another program has it '
        "open, check that the disk has room, or choose another place.",
    )
