"""The unit in which the time at risk was recorded, and the one in which rates are given."""

from engine.data.time_units import DAYS_IN
from engine.modelling.time_scale import recorded_unit
from gui.labels import Label
from gui.layouts import Grow, row
from gui.widgets import ValueCombo
from gui.wizard.form import Field, State

_RECORDED = {str(unit): str(unit) for unit in DAYS_IN} | {"other": "other units"}
_REPORTED = {"": "best fit"} | {str(unit): unit[:-1] for unit in DAYS_IN}


class TimeUnitField(Field):
    """Rates cannot be converted until the recorded unit is known, so only then is another offered."""

    def __init__(self) -> None:
        super().__init__("exposure_unit")
        self.only_when(lambda state: state.has(state["exposure"]))
        self.recorded = ValueCombo("The time was recorded in", self._record)
        self.reported = ValueCombo("Give rates per", self._report)
        parts = (Label("In", wrap=False), Grow(self.recorded), Label("rates per", wrap=False), Grow(self.reported))
        self.body.addLayout(row(*parts, spacing=6))

    def show_state(self, state: State) -> None:
        assert state.data is not None
        self._known = recorded_unit(
            state.data[state["exposure"]], state["exposure_recorded_in"], state["exposure_unit"]
        )
        self.recorded.offer_values(_RECORDED, self._known or "other")
        self.reported.offer_values(_REPORTED, state["exposure_unit"])
        self.reported.setEnabled(bool(self._known))

    def _record(self, unit: str) -> None:
        self.change(self.state["exposure_unit"] if unit in DAYS_IN else "", {"exposure_recorded_in": unit})

    def _report(self, unit: str) -> None:
        self.change(unit, {"exposure_recorded_in": self._known})
