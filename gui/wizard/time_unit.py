"""The unit in which the time at risk was recorded, and the one in which rates are given."""

from engine.data.time_units import DAYS_IN
from engine.modelling.time_scale import recorded_unit
from gui.widgets import Label, QuietCombo, row
from gui.wizard.form import Field, State

_UNITS = ("", *DAYS_IN)


class TimeUnitField(Field):
    """Rates cannot be converted until the recorded unit is known, so only then is another offered."""

    def __init__(self) -> None:
        super().__init__("exposure_unit")
        self.only_when(lambda state: state.has(state["exposure"]))
        self.recorded, self.reported = QuietCombo(), QuietCombo()
        self.recorded.setAccessibleName("The time was recorded in")
        self.reported.setAccessibleName("Give rates per")
        self.recorded.currentIndexChanged.connect(self._record)
        self.reported.currentIndexChanged.connect(lambda index: self._report(_UNITS[index]))
        line = row(Label("In", wrap=False), self.recorded, Label("rates per", wrap=False), self.reported, spacing=6)
        line.setStretch(1, 1)
        line.setStretch(3, 1)
        self.body.addLayout(line)

    def show_state(self, state: State) -> None:
        assert state.data is not None
        self._known = recorded_unit(
            state.data[state["exposure"]], state["exposure_recorded_in"], state["exposure_unit"]
        )
        self.recorded.offer([*DAYS_IN, "other units"], [*DAYS_IN, ""].index(self._known))
        self.reported.offer(["best fit", *(unit[:-1] for unit in DAYS_IN)], _UNITS.index(state["exposure_unit"]))
        self.reported.setEnabled(bool(self._known))

    def _record(self, index: int) -> None:
        unit = [*DAYS_IN, "other"][index]
        self.change(self.state["exposure_unit"] if unit in DAYS_IN else "", {"exposure_recorded_in": unit})

    def _report(self, unit: str) -> None:
        self.change(unit, {"exposure_recorded_in": self._known})
