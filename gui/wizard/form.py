"""What steps and fields are. A field shows some keys of the spec, and asks for them to be changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.advice.roles import Advice, Role
from engine.data.dataset import Dataset
from engine.messages import Notice
from engine.modelling.spec import RegressionSpec, Spec, split_term
from gui.labels import Label
from gui.layouts import column
from gui.notices import NoticeList


@dataclass(frozen=True)
class State:
    """All that a field may look at. `advice` comes from a worker, a moment after the rest.

    `compared` are the models in the finished result, which the data may have added to.
    """

    spec: Spec
    data: Dataset | None
    advice: Advice
    compared: tuple[str, ...] = ()
    outcomes: tuple[Notice | None, ...] = ()  # of the analysis's own steps, whose result `data` is

    def __getitem__(self, key: str) -> Any:
        return getattr(self.spec, key)

    def get(self, key: str) -> Any:
        """For a field that several kinds share: None if this kind has no such key."""
        return getattr(self.spec, key, None)

    def notices(self, key: str) -> tuple[Notice, ...]:
        """What to say at the field for this key."""
        problem = self.spec.problems().get(key)
        advice = sorted(self.advice.notices.get(key, ()), key=lambda notice: notice.level == "info")
        return (*([Notice(f"bad_{key}", problem, "problem")] if problem else []), *advice)

    def has(self, name: str) -> bool:
        return self.data is not None and name in self.data

    def columns_in(self, term: str) -> tuple[str, ...]:
        return split_term(term, self.data or ())

    @property
    def adjusted_for(self) -> tuple[str, ...]:
        """The columns in a regression's terms, a study's baselines among them."""
        terms = self.spec.adjustments() if isinstance(self.spec, RegressionSpec) else ()
        return tuple(dict.fromkeys(name for term in terms for name in self.columns_in(term)))

    def title(self, term: str) -> str:
        """What to call a column or an interaction."""
        names = self.columns_in(term)
        return " × ".join(self.data[name].title if self.data and name in self.data else name for name in names)

    def misfit(self, name: str, role: Role) -> str:
        return self.advice.misfit(self.data[name], role) if self.data and name in self.data else "is not in the data"


class Field(QWidget):
    """A question, its control, a line of help, and the advice about `key`."""

    changed = Signal(str, object)  # what to call the change in "Undo ...", and the keys to set
    triggered = Signal(object)  # the Action of a notice

    def __init__(self, key: str, question: str = "", help: str = "") -> None:
        super().__init__()
        self.key = key
        self.question = question
        self.state: State
        self.applies: Callable[[State], object] = lambda _: True
        self.setObjectName(key)
        self.body = column(spacing=5)
        self._summary = Label()
        self._notices = NoticeList()
        self._notices.triggered.connect(self.triggered)
        heading = [Label(text, role) for text, role in ((question, "strong"), (help, "note")) if text]
        self.setLayout(column(column(*heading, spacing=1), self.body, self._summary, self._notices, spacing=5))
        self._summary.hide()

    def only_when(self, applies: Callable[[State], object]) -> Self:
        self.applies = applies
        return self

    def only_with(self, *keys: str) -> Self:
        """Once all of these keys are set."""
        return self.only_when(lambda state: all(state[key] for key in keys))

    def is_in_use(self, state: State) -> bool:
        """Whether its answer is other than the usual one."""
        declared = type(state.spec).model_fields.get(self.key)
        return declared is not None and state[self.key] != declared.get_default(call_default_factory=True)

    def refresh(self, state: State) -> None:
        self.state = state
        applies = bool(self.applies(state))
        self.setVisible(applies)
        if applies:
            self.show_state(state)
            self._summary.setText(state.advice.summaries.get(self.key, ""))
            self._summary.setVisible(bool(self._summary.text()))
            self._notices.show_notices(self.notices_in(state))

    def notices_in(self, state: State) -> tuple[Notice, ...]:
        return state.notices(self.key)

    def show_state(self, state: State) -> None:
        """One that is only a button or a notice has nothing of the spec to show."""

    def complain(self, text: str) -> None:
        """Say why what was typed cannot be taken. The message goes with the next change."""
        self._notices.show_notices([Notice(f"bad_{self.key}", text, "problem")])

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        self.changed.emit(f"change of {self.key.replace('_', ' ')}", {self.key: value, **(also or {})})


@dataclass(frozen=True)
class WizardStep:
    """`build` makes its fields when it is first shown. `summary` is its answer in a few words, for the list of steps.

    `advised` names the keys whose notices it shows, so that the list can point to them. `proposed` gives the keys that
    it shows before they are set, which Next confirms. An `optional` step lies behind "More", which gives its
    summary once it is `in_use`.
    """

    title: str
    build: Callable[[], list[Field]]
    summary: Callable[[State], str] = lambda _: ""
    advised: tuple[str, ...] = ()
    proposed: Callable[[State], Mapping[str, object]] = lambda _: {}
    optional: bool = False
    in_use: Callable[[State], object] = lambda _: False

    def asking_also(self, field: Callable[[], Field], advised: tuple[str, ...] = ()) -> Self:
        return replace(self, build=lambda: [*self.build(), field()], advised=self.advised + advised)


def column_summary(key: str, otherwise: str = "Not chosen") -> Callable[[State], str]:
    """For a step whose answer is one column."""
    return lambda state: state.title(state[key]) if state[key] else otherwise


def predictors_summary(state: State) -> str:
    return ", ".join(map(state.title, state["predictors"])) or "None"
