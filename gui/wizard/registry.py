"""The steps of each kind of analysis. A new kind needs its file and a line here."""

from engine.analyses.registry import KINDS
from gui.wizard import counts, epidemic, exposure_response, repeated, simulation, study, two_groups
from gui.wizard.fields import KindField
from gui.wizard.form import Step
from gui.wizard.population import POPULATION
from gui.wizard.table import TABLE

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
    if KINDS[kind].needs_data:
        return (TABLE, _QUESTION, *steps, POPULATION, last)
    return (_QUESTION, *steps, last)


def past_question(kind: str) -> int:
    """The position of the kind's first step of its own."""
    return steps_of(kind).index(_QUESTION) + 1
