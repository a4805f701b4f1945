"""The steps of each kind of analysis. A new kind needs its file and a line here."""

from engine.analyses.registry import KINDS
from gui.wizard import counts, epidemic, exposure_response, repeated, simulation, study, two_groups
from gui.wizard.fields import KindField
from gui.wizard.form import Step
from gui.wizard.population import POPULATION

_QUESTION = Step("Question", lambda: [KindField()], lambda state: KINDS[state.spec.kind].question)
STEPS = {
    "counts": counts.STEPS,
    "two_groups": two_groups.STEPS,
    "study": study.STEPS,
    "repeated": repeated.STEPS,
    "exposure_response": exposure_response.STEPS,
    "epidemic": epidemic.STEPS,
    "simulation": simulation.SIMULATION_STEPS,
    "own_data": simulation.OWN_DATA_STEPS,
    "power": simulation.POWER_STEPS,
}


def steps_of(kind: str) -> tuple[Step, ...]:
    *steps, last = STEPS[kind]
    return (_QUESTION, *steps, *[POPULATION] * KINDS[kind].needs_data, last)
