"""What the engine tells the analyst, and the remedies that it offers, as plain values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True)
class ShowRows:
    """Show these rows (positions in the Dataset that the analysis was given) in the data table; None for all."""

    label: str
    rows: tuple[int, ...] | None
    column: str | None = None


@dataclass(frozen=True)
class AddStep:
    """Add a preparation step, given in its JSON form.

    With `changes`, even none, it is for the current analysis alone,
    whose keys the same edit sets.
    """

    label: str
    step: Mapping[str, Any]
    changes: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class OfferStep:
    """Open the dialog for a step of the current analysis alone. If the step is made, the same edit sets `changes`."""

    label: str
    step: Literal["filter_rows", "collapse", "count_events", "join", "reshape_long"]
    changes: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class BuildStep:
    """Add a step that is too large to make until it is wanted. Given a Job, `build` returns its JSON form."""

    label: str
    build: Callable[[Any], Mapping[str, Any]]


@dataclass(frozen=True)
class ChangeSpec:
    """Set these keys of the current analysis. With `shows_at_top`, what comes of it heads the page."""

    label: str
    changes: Mapping[str, Any]
    shows_at_top: bool = False


@dataclass(frozen=True)
class Adjust:
    """Set a key of the current analysis, or one `entry` of it, from a control among the results.

    Adjustments with the same `drag`, other than 0, are undone together.
    """

    label: str
    key: str
    value: str | float | tuple[float, ...]
    entry: str | None = None
    drag: int = 0


@dataclass(frozen=True)
class OpenAnalysis:
    """Add an analysis, given in its JSON form, to the project and show it. With `run`, it does not wait for Run."""

    label: str
    name: str
    spec: Mapping[str, Any]
    run: bool = False


@dataclass(frozen=True)
class OpenData:
    """Work on this table, in which row i occurs `repeats[i]` times, starting with an analysis in its JSON form."""

    label: str
    name: str
    columns: Mapping[str, tuple[float | str, ...]]
    repeats: tuple[int, ...]
    spec: Mapping[str, Any]


@dataclass(frozen=True)
class CopyText:
    """Put this on the clipboard."""

    label: str
    text: str


Action = CopyText | ShowRows | AddStep | OfferStep | BuildStep | ChangeSpec | Adjust | OpenAnalysis | OpenData


Level = Literal["good", "info", "caution", "problem"]
Style = Literal["answer", "strong", "body", "bullet", "note"]


@dataclass(frozen=True)
class Notice:
    """Something the analyst should know. Tests and other programs read `code`; people read `text`.

    One with a `topic` is a guess, which the analyst may turn down. It is then not raised again on that topic.
    `text` is safe to pass on: it quotes no free text from the file and no single person's value. `quoting` is the
    whole wording with them in, for the window, the terminal and exports that were asked to hold row-level data.
    `finding` is the fact alone, where the text says more. `limitation` is a caution as an author would put it in a
    manuscript, where the finding would not do; an empty one says that it does not bear on the conclusion.
    """

    code: str
    text: str
    level: Level = "info"
    actions: tuple[Action, ...] = field(default=(), hash=False)
    topic: str = ""
    quoting: str | None = None
    finding: str = ""
    limitation: str | None = None

    @property
    def in_full(self) -> str:
        return self.quoting or self.text

    def for_export(self, row_level: bool) -> "Notice":
        return replace(self, text=self.in_full if row_level else self.text, quoting=None)

    def prefixed(self, lead: str) -> "Notice":
        return replace(self, text=lead + self.text, quoting=self.quoting and lead + self.quoting)


@dataclass(frozen=True)
class Statement:
    """A `finding` in whole sentences, `advice` to the analyst, and a `pointer` to a page of the window.

    The screen joins them, with any `brief` in the finding's place; a manuscript takes the finding alone. `quoting` is
    the finding with a single person's value in it. One that is `on_card` bears on how the estimate is read.
    `limitation` is as a Notice's.
    """

    finding: str
    advice: str = ""
    pointer: str = ""
    brief: str = ""
    quoting: str = ""
    style: Style = "body"
    on_card: bool = False
    limitation: str | None = None

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.brief or self.finding, self.advice, self.pointer]))

    def notice(self, code: str, level: Level = "info", actions: tuple[Action, ...] = ()) -> Notice:
        quoting = replace(self, brief=self.quoting).text if self.quoting else None
        return Notice(
            code, self.text, level, actions, quoting=quoting, finding=self.finding, limitation=self.limitation
        )


class UserError(Exception):
    """The request cannot be met. The text names the cause and what to do about it."""

    level: Literal["caution", "problem"] = "problem"

    def __init__(self, code: str, text: str, *actions: Action, quoting: str | None = None) -> None:
        super().__init__(text)
        self.code = code
        self.notice = Notice(code, text, self.level, actions, quoting=quoting)

    @property
    def reported(self) -> Notice:
        """For where the refusal becomes part of a result. One that points at rows may quote their cells."""
        notice = self.notice
        if notice.quoting is None and any(isinstance(action, ShowRows) for action in notice.actions):
            text = "A value in the data cannot be used. Open this analysis to see which."
            return replace(notice, text=text, quoting=notice.text)
        return notice


class QuestionError(UserError):
    """The data can be read in more than one way. The actions are the answers."""

    level = "caution"


class IncompleteError(UserError):
    """A question that has no default is still unanswered. The window prompts for it instead of complaining."""

    def __init__(self, text: str) -> None:
        super().__init__("incomplete", text)
