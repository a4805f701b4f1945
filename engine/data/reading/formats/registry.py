"""The formats that can be read. A reader is imported when first needed, because its libraries are slow to load."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileFormat:
    """`module` has `read(source, options, job) -> Reading`. `signatures` are first bytes that outrank the suffix."""

    label: str
    suffixes: tuple[str, ...]
    module: str
    signatures: tuple[bytes, ...] = ()


TEXT = FileFormat("Text and CSV", (".csv", ".tsv", ".txt", ".tab", ".dat"), "text")
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
WORKBOOK = FileFormat("Excel and OpenDocument", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook", _ARCHIVES)
LABELLED = FileFormat("SPSS, Stata and SAS", (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"), "labelled")
FORMATS = (TEXT, WORKBOOK, LABELLED)
SUFFIXES = tuple(suffix for file_format in FORMATS for suffix in file_format.suffixes)
