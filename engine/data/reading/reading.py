"""What came of reading a file: the data, how the file was understood, and what is still to be asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from engine.data.dataset import Dataset
from engine.data.reading.options import OptionalReason, ReadOptions
from engine.messages import Notice, UserError

Reason = Literal["title", "empty", "repeated_header", "skipped"] | OptionalReason


@dataclass(frozen=True)
class ImportAnswer:
    """`choices` are fields of ColumnChoices in a question, and of ReadOptions in a refusal."""

    label: str
    choices: Mapping[str, Any]


@dataclass(frozen=True)
class ImportQuestion:
    """Something that only the analyst can settle. It stays, with its `chosen` answer, so that it can be changed.

    An `optional` one holds nothing up: it offers to overrule what a notice with the same text reports.
    """

    code: str
    column: str
    text: str
    answers: tuple[ImportAnswer, ...]
    chosen: ImportAnswer | None = None
    optional: bool = False

    @property
    def is_open(self) -> bool:
        return self.chosen is None and not self.optional

    def apply(self, answer: ImportAnswer, options: ReadOptions) -> ReadOptions:
        return options.answered(self.column, **answer.choices)


@dataclass(frozen=True)
class SetAside:
    """The rows that were left out for one reason. `example` is the text of the first."""

    reason: Reason
    lines: tuple[int, ...]
    example: str = ""


@dataclass(frozen=True)
class Understood:
    """The settings that were used, whether chosen or worked out. None marks one that does not apply.

    `accented` is a sample of the text beyond ASCII, by which the analyst can judge the encoding.
    """

    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    accented: str = ""
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    missing: tuple[str, ...] | None = None
    set_aside: tuple[SetAside, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """`path` is None for pasted cells. `options` holds only what the analyst chose."""

    dataset: Dataset
    path: Path | None
    options: ReadOptions
    notices: tuple[Notice, ...] = ()
    questions: tuple[ImportQuestion, ...] = ()
    understood: Understood = Understood()


class ReadError(UserError):
    """A refusal that another setting may lift. It carries what had been understood by then."""

    def __init__(self, code: str, text: str, understood: Understood, *answers: ImportAnswer) -> None:
        super().__init__(code, text)
        self.understood = understood
        self.answers = answers
