"""CSV, TSV and other text with separators, from a file or pasted."""

import codecs
import io
import re
from bisect import bisect_left
from dataclasses import dataclass, replace

import chardet
import clevercsv
import numpy as np

from engine.data import limits
from engine.data.numbers import is_number
from engine.data.reading.data_file import DataFile
from engine.data.reading.formats.records import Body, MalformedError, Records
from engine.data.reading.interpreting.assemble import assemble
from engine.data.reading.interpreting.grid import Grid, with_header
from engine.data.reading.interpreting.header import SAMPLE_ROWS, find_header
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ReadError, Reading, Understood
from engine.data.reading.wording import where_to_set
from engine.jobs import Job

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp932", "gb18030", "cp949", "big5hkscs"),
)
_SAMPLE_BYTES = 65_536
_HEAD_ROWS = 1000


def read(source: DataFile, options: ReadOptions, job: Job) -> Reading:
    overview = _scan(source, job)
    encoding = (options.encoding or _encoding(overview.telling)) if source.path else "utf-8"
    understood = (
        Understood(encoding=encoding, accented=_accented(overview.telling, encoding)) if source.path else Understood()
    )
    try:
        with io.TextIOWrapper(source.open(), "utf-8-sig" if encoding == "utf-8" else encoding) as stream:
            sample = stream.read(_SAMPLE_BYTES)
            _refuse_other_content(sample, source, understood)
            stream.seek(0)
            declared = re.match(r'"?sep=([,;\t|])"?[,;\t ]*\n', sample, re.IGNORECASE)
            separator = options.separator or (declared[1] if declared else _separator(sample, source))
            understood = replace(understood, separator=separator)
            records = Records(stream, separator)
            if declared:
                records.skip_line()
            grid = _grid(records, overview.rows, source, understood, options, job)
    except UnicodeError as error:
        raise _undecodable(source, encoding, understood) from error
    except MalformedError as error:
        raise ReadError(error.code, f"{source.name} {error}", understood) from error
    quotes_only_text = re.search(rf"(?m)(?:^|{re.escape(separator)})-?\d", sample)
    return assemble(replace(grid, quoted_na=overview.quoted_na if quotes_only_text else 0), source, options, job)


@dataclass(frozen=True)
class _Overview:
    """`telling` has the first bytes beyond ASCII, which tell encodings apart."""

    rows: int
    quoted_na: int
    telling: bytes


def _scan(source: DataFile, job: Job) -> _Overview:
    """Refuses too many rows at once. A line break inside quotation marks ends no row."""
    rows, quotes, quoted_na, telling = 0, 0, 0, b""
    with source.open() as stream:
        while chunk := stream.read(3 * _SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES):
            job.check()
            characters = np.frombuffer(chunk, np.uint8)
            ends = characters == ord("\n")
            if b'"' in chunk or quotes % 2:
                marks = np.flatnonzero(characters == ord('"'))
                ends = (quotes + np.searchsorted(marks, np.flatnonzero(ends))) % 2 == 0
                quotes, quoted_na = quotes + len(marks), quoted_na + chunk.count(b'"NA"')
            rows += int(np.count_nonzero(ends))
            limits.check_shape(source.name, rows - 1, 1)
            if not telling and not chunk.isascii():
                telling = chunk + stream.read(_SAMPLE_BYTES)
                stream.seek(len(chunk) - len(telling), io.SEEK_CUR)
    return _Overview(rows, quoted_na, telling or source.read(_SAMPLE_BYTES))


def _accented(sample: bytes, encoding: str) -> str:
    words = re.findall(r"\w{0,20}[^\0-\x7f\ufeff][^\s,;|\"]*", sample.decode(encoding, "replace"))
    return ", ".join([*dict.fromkeys(words)][:3])[:40]


def _encoding(sample: bytes) -> str:
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=len(sample))["encoding"]
    return "utf-8" if found in (None, "ascii") else codecs.lookup(str(found)).name.removesuffix("-sig")


def _undecodable(source: DataFile, encoding: str, understood: Understood) -> ReadError:
    where, data = "", source.read()
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        breaks = data.count(b"\n", 0, error.start)
        where = f" on line {breaks + 1}"
    remedy = where_to_set('{"encoding": "cp1252"}')
    text = (
        f"{source.name} has bytes{where} that are not {encoding.upper()} text. If it is a table, save it again as "
        f'"CSV UTF-8", or choose its encoding {remedy}.'
    )
    return ReadError("wrong_encoding", text, understood)


def _refuse_other_content(sample: str, source: DataFile, understood: Understood) -> None:
    if sample[:2000].count("\0") > 2 or re.match(
        r'\s*(?:<[?!]|<html|<table|%PDF|\{\\rtf|\{\s*"|\[\s*\{)', sample, re.I
    ):
        text = f"{source.name} is not a table that Countwise can read. Save or export the data as CSV or as a workbook."
        raise ReadError("not_a_table", text, understood)


def _separator(sample: str, source: DataFile) -> str:
    if source.path is None and "\t" in sample:
        return "\t"
    lines = [line for line in sample.split("\n")[:-1] or [sample] if line.strip()][:SAMPLE_ROWS]
    if not lines or ("," not in lines[0] and all(is_number(line.strip('" ')) for line in lines[1:])):
        return "\t"  # one column, whose commas belong to its numbers
    # Commas turn up in names and numbers, so they lose to a semicolon or tab that divides every line alike.
    for mark in "\t;":
        counts = {re.sub(r'"[^"]*"', "", line).count(mark) for line in lines}
        if len(counts) == 1 and 0 not in counts:
            return mark
    dialect = clevercsv.Sniffer().sniff("\n".join(lines).replace("\0", " "), delimiters=[",", ";", "\t", "|"])
    if dialect and dialect.delimiter:
        return str(dialect.delimiter)
    words = [re.findall(r'"[^"]*"|\S+', line) for line in lines[1:]]
    is_aligned = len({len(row) for row in words}) == 1 and 1 < len(words[0]) <= len(lines[0].split()) + 1
    return " " if is_aligned and " " in lines[0] and any(map(is_number, words[0])) else "\t"


def _grid(
    records: Records, height: int, source: DataFile, understood: Understood, options: ReadOptions, job: Job
) -> Grid:
    rows, lines = records.take(_HEAD_ROWS + (options.header_row or 0), source.name, job)
    chosen = None if options.header_row is None else bisect_left(lines, options.header_row) - (not options.header_row)
    if chosen is not None and chosen >= len(rows):
        text = f"{source.name} ends before line {options.header_row}, which was chosen as the header. Choose another."
        raise ReadError("no_such_header", text, understood)
    header = find_header(rows, chosen, options)
    names = header.names
    if names and _has_row_names(source, names, rows[header.start :]):
        names = ["", *names]
    body = Body(names, rows[header.start :], lines[header.start :], records.separator, options)
    limits.check_cells(source.name, (height - header.start) * body.width)
    body.read_rest(records, source, job)
    understood = with_header(understood, header, rows, lines)
    return Grid(names, header.labels, body.columns(job), body.lines(), "line", understood, body.uneven)


def _has_row_names(source: DataFile, names: list[str], rows: list[list[str]]) -> bool:
    """R's write.table starts each row with a quoted name, for which the header has no cell."""
    is_one_short = all(len(row) == len(names) + 1 and row[-1] for row in rows)
    starts = source.read(_SAMPLE_BYTES).splitlines()[:2]
    return is_one_short and all(line.startswith(b'"') for line in starts) and len({row[0] for row in rows}) == len(rows)


# The detector loads its models at its first use. The window imports this module while a file is being chosen.
_encoding("Málaga, Orléans".encode("cp1252"))
