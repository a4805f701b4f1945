"""The step "Who is analysed": the preparation that belongs to this analysis alone."""

from functools import partial
from itertools import zip_longest

from PySide6.QtWidgets import QMenu

from engine.data.steps.base import Step
from engine.messages import Notice, OfferStep, ShowRows
from engine.project.flow import population
from engine.report.formats import counted
from gui.data_panel.step_list import StepRow
from gui.labels import Label
from gui.layouts import clear, column, frame, row
from gui.widgets import button
from gui.wizard.form import Field, State, WizardStep

_ALL = "All"
_OTHER_STEPS = (
    OfferStep("Total by...", "collapse"),
    OfferStep("Reshape...", "reshape_long"),
    OfferStep("Count events from another table...", "count_events"),
    OfferStep("Join columns from another table...", "join"),
)


class PopulationField(Field):
    def __init__(self) -> None:
        super().__init__("steps", "Who is analysed?", "What you choose here changes no other analysis.")
        self.rows: list[StepRow] = []
        self._shown: list[tuple[Step, Notice | None]] | None = None
        self._list = column(spacing=2, margins=4)
        self.choose = button(
            "Only some...", lambda: self.triggered.emit(OfferStep("", "filter_rows")), icon="ph.funnel"
        )
        self.choose.setToolTip("Such as those who followed the protocol")
        self.other = button("Other steps")
        menu = QMenu(self.other)
        for offer in _OTHER_STEPS:
            menu.addAction(offer.label, partial(self.triggered.emit, offer))
        self.other.setMenu(menu)
        self.see = button("See this analysis's table", lambda: self.triggered.emit(ShowRows("", None)), "link")
        self.body.setSpacing(8)
        self.body.addWidget(frame("card", self._list))
        self.body.addLayout(row(self.choose, self.other, None))
        self.body.addLayout(row(self.see, None))

    def show_state(self, state: State) -> None:
        shown = list(zip_longest(state.spec.steps, state.outcomes))
        self.see.setVisible(bool(shown))
        for control in (self.choose, self.other):
            control.setEnabled(state.data is not None)
        if shown == self._shown:
            return
        self._shown = shown
        clear(self._list)
        self.rows = [StepRow(step, outcome) for step, outcome in shown]
        for position, step_row in enumerate(self.rows):
            step_row.number.setText(str(position + 1))
            step_row.removed.connect(lambda _, position=position: self._remove(position))
            self._list.addWidget(step_row)
        if not shown:
            self._list.addLayout(column(Label("All that are in the table under Data."), margins=(7, 5, 7, 5)))

    def _remove(self, position: int) -> None:
        steps = self.state.spec.steps
        self.changed.emit("removal of step", {"steps": (*steps[:position], *steps[position + 1 :])})


def _summary(state: State) -> str:
    if any(step.row_effect != "none" for step in state.spec.steps) and state.data is not None:
        return population(state.spec.steps) or counted(len(state.data), "row")
    return _ALL


POPULATION = WizardStep(
    "Who is analysed",
    lambda: [PopulationField()],
    _summary,
    optional=True,
    in_use=lambda state: _summary(state) != _ALL,
)
