"""The steps of a `study`."""

from dataclasses import replace
from typing import Any

from engine.advice.baseline_counts import forms_with
from engine.analyses.study.grid import lay_out
from engine.modelling.spec import RegressionSpec
from engine.report.formats import counted
from gui.labels import ElidedLabel
from gui.layouts import clear, column, row
from gui.widgets import button
from gui.wizard import counts
from gui.wizard.form import Field, State, WizardStep
from gui.wizard.grid_dialog import GridDialog
from gui.wizard.kind_fields import OtherOutcomeField

_MOST_LISTED = 8
_HELP = "Each measure at each visit is one column. Click a row of the results to open its full analysis."


class GridField(Field):
    """The grid in brief, and the button that opens it."""

    def __init__(self) -> None:
        super().__init__("outcomes", "What did you count, and when?", _HELP)
        self._shown: list[tuple[str, str]] = []
        self._lines = column(spacing=6)
        self.edit_button = button("Lay out the grid…", self._edit, icon="ph.grid-four")
        self.body.addLayout(self._lines)
        self.body.addLayout(row(self.edit_button, None, margins=(0, 4, 0, 0)))

    def show_state(self, state: State) -> None:
        measures, _ = lay_out(state[self.key], state.data)
        shown = []
        for measure in measures[:_MOST_LISTED]:
            adjusted = any(state[self.key][position].baseline for position in measure.cells.values())
            shown.append((measure.name, ", ".join(filter(None, ["Baseline" if adjusted else "", *measure.cells]))))
        if len(measures) > _MOST_LISTED:
            shown.append(("", f"and {len(measures) - _MOST_LISTED} more"))
        if shown != self._shown:
            self._shown = shown
            clear(self._lines)
            for name, visits in shown:
                self._lines.addLayout(column(ElidedLabel(name), ElidedLabel(visits, "note"), spacing=0))

    def _edit(self) -> None:
        dialog = GridDialog(self.state, self)
        dialog.laid_out.connect(self._take)
        dialog.open()

    def _take(self, outcomes: list[dict[str, Any]]) -> None:
        data, spec = self.state.data, self.state.spec
        assert data is not None and isinstance(spec, RegressionSpec)
        self.change(outcomes, {"forms": forms_with(data, spec, (cell["baseline"] for cell in outcomes))})


def _grid_summary(state: State) -> str:
    measures, visits = lay_out(state["outcomes"], state.data)
    return f"{counted(len(measures), 'measure')}, {counted(len(visits), 'visit')}" if measures else "Not chosen"


STEPS = (
    WizardStep(
        "The counts",
        lambda: [GridField(), *counts.exposure_fields(), OtherOutcomeField()],
        _grid_summary,
        ("outcomes", "exposure"),
    ),
    counts.COMPARE,
    counts.ADJUST,
    counts.TRIAL,
    counts.ZEROS,
    replace(counts.REVIEW, build=counts.model_fields),
)
