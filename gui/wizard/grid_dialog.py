"""Lays out a study's columns as measures by visits."""

from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from engine.advice.roles import Role
from engine.analyses.study.grid import lay_out, suggest_outcomes
from engine.analyses.study.spec import MOST_OUTCOMES, Outcome
from engine.report.formats import counted
from gui.labels import Label
from gui.layouts import Grow, boxed, clear, column, row, scrolling
from gui.widgets import button, text_box
from gui.wizard.column_fields import column_entries
from gui.wizard.column_list import ColumnPicker, Entry
from gui.wizard.form import State

# The first, left as it is and used alone, is no name worth printing.
_FIRST_VISITS = ("Visit 1", "Visit 2")
_CELL_WIDTH = 176


@dataclass(eq=False)
class _VisitName:
    name: str


@dataclass(eq=False)
class _Measure:
    """An analysis file may give a cell a baseline of its own, which `own` keeps until the row's is changed."""

    name: str = ""
    baseline: str | None = None
    cells: dict[_VisitName, str | None] = field(default_factory=dict)
    own: dict[_VisitName, str | None] = field(default_factory=dict)


class GridDialog(QDialog):
    """Nothing changes until the grid is accepted, which is then one step to undo."""

    laid_out = Signal(object)  # the outcomes, in their JSON form

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Measures and visits")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state = state
        self._measures: list[_Measure] = []
        self._visits: list[_VisitName] = []
        # By row and column of the grid; column 0 is the baseline.
        self.pickers: dict[tuple[int, int], ColumnPicker] = {}
        self._holder = column()
        self.verdict = Label(role="muted")
        self.confirm = button("Use this grid", self._accept, "primary")
        roles = {state[key] for key in ("group", "exposure", "weights", "subject")}
        suggested = suggest_outcomes(state.data, roles) if state.data else ()
        suggest = button("Suggest from column names", partial(self._load, suggested), icon="ph.magic-wand")
        suggest.setEnabled(bool(suggested))
        add_measure = button("Add a measure", self._add_measure, icon="ph.plus")
        add_visit = button("Add a visit", self._add_visit, icon="ph.plus")
        help = "Choose the column for each measure at each visit. A measure's baseline is adjusted for at every visit."
        layout = column(
            column(Label("Measures and visits", "heading"), Label(help, "muted"), spacing=3),
            row(add_measure, add_visit, None, suggest),
            Grow(scrolling(column(self._holder, None))),
            row(Grow(self.verdict), button("Cancel", self.reject), self.confirm),
            spacing=12,
            margins=18,
        )
        self.setLayout(layout)
        self.resize(1060, 440)
        self._load(state["outcomes"] or suggested)

    def _load(self, outcomes: tuple[Outcome, ...]) -> None:
        measures, names = lay_out(outcomes, self._state.data)
        visits = {name: _VisitName(name) for name in names or _FIRST_VISITS}
        self._visits, self._measures = list(visits.values()), []
        for measure in measures:
            cells = {visits[name]: outcomes[position] for name, position in measure.cells.items()}
            own = {visit: cell.baseline for visit, cell in cells.items()}
            columns: dict[_VisitName, str | None] = {visit: cell.outcome for visit, cell in cells.items()}
            self._measures.append(_Measure(measure.name, next(filter(None, own.values()), None), columns, own))
        self._measures = self._measures or [_Measure()]
        self._rebuild()

    def _add_measure(self) -> None:
        self._measures.append(_Measure())
        self._rebuild()

    def _add_visit(self) -> None:
        self._visits.append(_VisitName(f"Visit {len(self._visits) + 1}"))
        self._rebuild()

    def _remove(self, part: _Measure | _VisitName) -> None:
        self._measures = [each for each in self._measures if each is not part]
        self._visits = [each for each in self._visits if each is not part]
        self._rebuild()

    def _rebuild(self) -> None:
        clear(self._holder)
        sheet = QWidget()
        grid = QGridLayout(sheet)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(8)
        grid.addWidget(Label("Measure", "strong"), 0, 0)
        grid.addWidget(Label("Baseline", "strong"), 0, 1)
        for place, visit in enumerate(self._visits, 1):
            grid.addWidget(self._name_box(visit, f"visit {place}"), 0, place + 1)
        self.pickers = {}
        for line, measure in enumerate(self._measures):
            grid.addWidget(self._name_box(measure, f"measure {line + 1}"), line + 1, 0)
            for place, when in enumerate([None, *self._visits]):
                self.pickers[line, place] = self._picker(measure, when, line)
                grid.addWidget(self.pickers[line, place], line + 1, place + 1)
        for place in range(len(self._visits) + 2):
            grid.setColumnMinimumWidth(place, _CELL_WIDTH + 90 * (place == 0))
            grid.setColumnStretch(place, 1)
        self._holder.addWidget(sheet)
        self._judge()

    def _name_box(self, part: _Measure | _VisitName, what: str) -> QWidget:
        def rename(text: str) -> None:
            part.name = text.strip()
            self._judge()

        name = text_box(f"Name of {what}", part.name, f"Name of {what}")
        name.setCursorPosition(0)
        name.textChanged.connect(rename)
        remove = button("", partial(self._remove, part), "quiet", "ph.x")
        remove.setAccessibleName(f"Remove {what}")
        remove.setToolTip(f"Remove {what}")
        return boxed(row(name, remove, spacing=0))

    def _picker(self, measure: _Measure, visit: _VisitName | None, line: int) -> ColumnPicker:
        role: Role = "count" if visit else "predictor"
        name = f"Measure {line + 1} at {visit.name if visit else 'baseline'}"
        picker = ColumnPicker(name, lambda: [Entry(None, "None"), *column_entries(self._state, role, ())])

        def show(name: str | None) -> None:
            picker.show_choice(name, name or ("Choose…" if visit else "None"))

        def pick(entry: Entry) -> None:
            if visit:
                measure.cells[visit] = entry.name
            else:
                measure.baseline, measure.own = entry.name, {}
            show(entry.name)
            self._judge()

        show(measure.cells.get(visit) if visit else measure.baseline)
        picker.picked.connect(pick)
        return picker

    def _outcomes(self) -> list[Outcome]:
        outcomes = []
        used = {visit.name for measure in self._measures for visit in self._visits if measure.cells.get(visit)}
        has_visits = used != {_FIRST_VISITS[0]}
        for measure in self._measures:
            cells = [(visit, name) for visit in self._visits if (name := measure.cells.get(visit))]
            outcomes += [
                Outcome(
                    outcome=name,
                    measure=measure.name or self._state.title(cells[0][1]),
                    visit=visit.name if has_visits and visit.name else None,
                    baseline=measure.own.get(visit, measure.baseline),
                )
                for visit, name in cells
            ]
        return outcomes

    def _judge(self) -> None:
        outcomes = self._outcomes()
        names = [each.outcome for each in outcomes]
        fault = ""
        if len(outcomes) > MOST_OUTCOMES:
            fault = f"A study can have at most {MOST_OUTCOMES} outcomes."
        elif twice := next((each.outcome for each in outcomes if each.outcome == each.baseline), None):
            fault = f'"{self._state.title(twice)}" cannot be its own baseline.'
        elif len({visit.name for visit in self._visits}) < len(self._visits):
            fault = "Give each visit a different name."
        repeated = next((f' "{name}" is used more than once.' for name in names if names.count(name) > 1), "")
        self.verdict.setText(fault or f"{counted(len(outcomes), 'outcome')} to analyse.{repeated}")
        self.confirm.setEnabled(not fault)

    def _accept(self) -> None:
        self.laid_out.emit([each.model_dump() for each in self._outcomes()])
        self.accept()
