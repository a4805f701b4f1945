"""The way in: a file or pasted cells, and the analyst's choices."""

from importlib import import_module
from itertools import chain
from pathlib import Path

from engine.data import limits
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats.registry import FORMATS, TEXT, FileFormat
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import Reading
from engine.jobs import Job
from engine.messages import UserError


def read_table(path: Path, options: ReadOptions, job: Job) -> Reading:
    job.progress("Reading the file", 0, 0)
    source = DataFile(path)
    try:
        if not path.is_file():
            text = f'There is no file called {source.name} in "{path.parent}". Check its name.'
            raise UserError("file_not_found", text)
        return _read(_format_of(path, source.read(16)), source, options, job)
    except OSError as error:
        text = f"{source.name} could not be read ({error.strerror}). Close it in any other program, or move it."
        raise UserError("file_not_readable", text) from error


def read_pasted(text: str, options: ReadOptions, job: Job) -> Reading:
    return _read(TEXT, DataFile(None, text.encode(errors="replace")), options, job)


def _format_of(path: Path, start: bytes) -> FileFormat:
    """Where a format has a signature, that decides: many an ".xls" export is really text, and the reverse."""
    by_signature = (known for known in FORMATS if start.startswith(known.signatures))
    by_suffix = (known for known in FORMATS if not known.signatures and path.suffix.lower() in known.suffixes)
    return next(chain(by_signature, by_suffix), TEXT)


def _read(file_format: FileFormat, source: DataFile, options: ReadOptions, job: Job) -> Reading:
    limits.check_size(source.name, source.size)
    if not source.size:
        raise source.empty()
    reader = import_module(f"engine.data.reading.formats.{file_format.module}")
    reading: Reading = reader.read(source, options, job)
    return reading
