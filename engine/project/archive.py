"""The project file: a zip archive of one JSON document and an array for each column."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from engine import VERSION
from engine.atomic import replacing
from engine.data.dataset import Dataset, Kind
from engine.data.steps.base import TableKey
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.project.manifest import (
    FORMAT,
    ColumnEntry,
    Manifest,
    NoticeEntry,
    OtherEntry,
    Preamble,
    SavedWork,
    SourceEntry,
)
from engine.project.migrations import FORMAT_VERSION, migrate
from engine.project.project import Project, Source

SUFFIX = ".countwise"
MOST_UNPACKED_BYTES = 4 << 30
MOST_MANIFEST_BYTES = 256 << 20

_MANIFEST = "project.json"
_LINES = "data/lines.int64"
_TYPES = {"int64": "<i8", "int32": "<i4", "float64": "<f8"}
_CHUNK = 1 << 20


def save_project(
    project: Project, path: Path, job: Job, mode: int = 0o666, others: Mapping[TableKey, Source] | None = None
) -> None:
    """Whatever happens, `path` is afterwards either the whole new project or the whole file that was there.

    Of the other tables it holds those that the steps use, unless `others` are given.
    """
    source = project.source
    others = project.others_in_use if others is None else others
    if any(one and one.path and _same_file(one.path, path) for one in (source, *others.values())):
        raise UserError("source_file", f'"{path.name}" is the data file, which is never changed. Choose another name.')
    manifest = Manifest(
        format=FORMAT,
        version=FORMAT_VERSION,
        written_by=VERSION,
        source=source and _entry(source),
        others=[OtherEntry(data=name, sheet=sheet, source=_entry(other)) for (name, sheet), other in others.items()],
        work=SavedWork.of(project),
    )
    text = manifest.model_dump_json(indent=1).encode()
    arrays = _arrays(source.dataset) if source else {}
    for number, other in enumerate(others.values()):
        arrays |= {_folder(number) + name: array for name, array in _arrays(other.dataset).items()}
    _check_size(path, len(text), sum(array.nbytes for array in arrays.values()))
    with (
        replacing(path, mode) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, text)
        for done, (name, array) in enumerate(arrays.items()):
            job.progress("Saving", done, len(arrays))
            packed = np.ascontiguousarray(array, _TYPES[name.partition(".")[2]]).view(np.uint8)
            with archive.open(name, "w") as member:
                for start in range(0, len(packed), _CHUNK):
                    job.check()
                    member.write(packed[start : start + _CHUNK].data)


def open_project(path: Path, job: Job) -> Project:
    with refusing_damage(path), zipfile.ZipFile(path) as archive:
        _check_size(path, archive.getinfo(_MANIFEST).file_size, sum(each.file_size for each in archive.infolist()))
        manifest = _manifest(path, _unpack(archive, _MANIFEST, job))
        source = _source(archive, manifest.source, job) if manifest.source else None
        others = {
            (other.data, other.sheet): _source(archive, other.source, job, _folder(number))
            for number, other in enumerate(manifest.others)
        }
    try:
        return manifest.work.project(source, others).replayed(job)
    except UserError as error:
        raise UserError(
            "project_newer" if manifest.written_by != VERSION else "project_damaged",
            f'"{path.name}" was saved by Countwise {manifest.written_by}, and holds something that this one '
            f"({VERSION}) cannot use. Try the latest version. {error}",
        ) from error


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turns whatever a missing or broken file raises into a message."""
    try:
        yield
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        text = f'"{path.name}" could not be opened ({error.strerror}). Check that it has not been moved or locked.'
        raise UserError("cannot_read", text) from error
    # zipfile raises RuntimeError for a member that it takes to be encrypted, and OSError for an impossible offset.
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, OSError) as error:
        raise UserError(
            "project_damaged",
            f'"{path.name}" is damaged, or is not a Countwise project. It may have been only partly copied: '
            "copy it again, or open a backup.",
        ) from error


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def _check_size(path: Path, manifest_bytes: int, data_bytes: int) -> None:
    if manifest_bytes > MOST_MANIFEST_BYTES or data_bytes > MOST_UNPACKED_BYTES:
        raise UserError(
            "project_too_large",
            f'"{path.name}" is larger than a project may be ({MOST_UNPACKED_BYTES >> 30} GB of data and '
            f"{MOST_MANIFEST_BYTES >> 20} MB of text, unpacked). Export only the columns that you need.",
        )


def _folder(other: int) -> str:
    return f"others/{other}/"


def _member(number: int, kind: Kind) -> str:
    return f"data/{number}.{'int32' if kind is Kind.CATEGORY else 'float64'}"


def _arrays(data: Dataset) -> dict[str, np.ndarray]:
    return {_LINES: data.lines} | {_member(number, each.kind): each.values for number, each in enumerate(data.columns)}


def _entry(source: Source) -> SourceEntry:
    data = source.dataset
    return SourceEntry(
        name=source.name,
        path=str(source.path) if source.path else None,
        options=None if source.options is None else dict(source.options),
        rows=len(data),
        line_word=data.line_word,
        hidden_lines=data.hidden_lines,
        columns=[ColumnEntry.of(column) for column in data.columns],
        notices=[NoticeEntry.model_validate(notice, from_attributes=True) for notice in source.notices],
    )


def _manifest(path: Path, text: bytearray) -> Manifest:
    preamble = Preamble.model_validate_json(text)
    if preamble.format != FORMAT:
        raise ValueError("another format")
    if preamble.version > FORMAT_VERSION:
        raise UserError(
            "project_newer",
            f'"{path.name}" was saved by a newer Countwise ({preamble.written_by}). Update Countwise to open it.',
        )
    document = json.loads(text) | {"version": preamble.version}
    try:
        migrate(document)
    except (TypeError, AttributeError) as error:
        raise ValueError("not of the format that it states") from error
    return Manifest.model_validate(document)


def _unpack(archive: zipfile.ZipFile, name: str, job: Job) -> bytearray:
    """zipfile stops at the size that the member declares, and checks its CRC."""
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("a method whose output zipfile does not bound")
    unpacked = bytearray()
    with archive.open(name) as member:
        while chunk := member.read(_CHUNK):
            job.check()
            unpacked += chunk
    return unpacked


def _source(archive: zipfile.ZipFile, entry: SourceEntry, job: Job, folder: str = "") -> Source:
    def array(name: str) -> np.ndarray:
        dtype = np.dtype(_TYPES[name.partition(".")[2]])
        if archive.getinfo(folder + name).file_size != entry.rows * dtype.itemsize:
            raise ValueError("a column of another length")
        return np.frombuffer(_unpack(archive, folder + name, job), dtype).reshape(entry.rows)

    columns = []
    for number, column in enumerate(entry.columns):
        job.progress("Opening", number, len(entry.columns))
        values = array(_member(number, column.kind))
        if column.kind is Kind.CATEGORY and ((values < -1) | (values >= len(column.levels))).any():
            raise ValueError("a cell names no level")
        columns.append(column.column(values))
    dataset = Dataset(tuple(columns), array(_LINES), entry.line_word, entry.hidden_lines)
    notices = tuple(Notice(**dict(notice)) for notice in entry.notices)
    return Source(dataset, entry.name, Path(entry.path) if entry.path else None, entry.options, notices)
