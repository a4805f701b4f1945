"""A question about a table, its replies, and the error by which open ones hold an answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from engine.messages import Action, AddStep, ChangeSpec, Notice, OfferStep, QuestionError
from engine.modelling.spec import Spec


@dataclass(frozen=True)
class Reply:
    """A button. It sets keys of the spec, adds a `step` to the analysis's own, or files a `topic` under `dismissed`.
    With a `dialog`, the window opens that instead, as the step and keys are only a guess.

    A reply with a topic changes no number, so it brings its own sentence for the `methods`, and a `caveat` if the
    answer is then less sure than it looks. Keys and steps are described wherever they came from.
    """

    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    step: Mapping[str, Any] | None = None
    topic: str = ""
    methods: str = ""
    caveat: str = ""
    dialog: OfferStep | None = None

    def action(self, spec: Spec) -> Action:
        changes = dict(self.changes)
        if self.topic:
            changes["dismissed"] = (*spec.dismissed, self.topic)
        if self.dialog:
            return self.dialog
        return AddStep(self.label, self.step, changes) if self.step else ChangeSpec(self.label, changes)

    @property
    def keys(self) -> str:
        """As an analysis file would say it."""
        keys = dict(self.changes)
        if self.step:
            keys["steps"] = [self.step]
        if self.topic:
            keys["dismissed"] = [self.topic]
        return json.dumps(keys, ensure_ascii=False)[1:-1]


@dataclass(frozen=True)
class Question:
    """One that `holds` takes the answer's place; any other is a suggestion at the wizard's field for the key `at`.

    The `evidence` never says what a reply would do to the estimate. If the wording quotes what may be a single
    person's value, reports have `redacted` in its place. `aids` are buttons that settle nothing, such as Show.
    """

    code: str
    at: str
    ask: str
    evidence: str
    replies: tuple[Reply, ...]
    holds: bool = True
    aids: tuple[Action, ...] = ()
    redacted: str = ""

    def reply_in(self, spec: Spec) -> Reply | None:
        """The reply that left things as they were, if one was given. Any other takes the question away."""
        return next((reply for reply in self.replies if reply.topic and reply.topic in spec.dismissed), None)

    def notice(self, spec: Spec) -> Notice:
        actions = (*(reply.action(spec) for reply in self.replies), *self.aids)
        notice = Notice(self.code, f"{self.ask} {self.evidence}", "caution" if self.holds else "info", actions)
        return replace(notice, text=self.redacted, quoting=notice.text) if self.redacted else notice

    @property
    def for_terminal(self) -> str:
        return "\n".join([f"{self.ask} {self.evidence}", *(f"  {reply.label}: {reply.keys}" for reply in self.replies)])


class HeldError(QuestionError):
    """Open questions hold the answer. A reply to the first may settle others, so the window asks one at a time."""

    def __init__(self, questions: Sequence[Question], spec: Spec) -> None:
        first = questions[0].notice(spec)
        super().__init__("question_open", first.text, *first.actions, quoting=first.in_full)
        self.questions = tuple(questions)

    @property
    def for_terminal(self) -> str:
        closing = "Add the keys of a reply to the analysis, or run it with --as-written to take it as complete."
        return "\n\n".join([*(question.for_terminal for question in self.questions), closing])
