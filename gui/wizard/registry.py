"""The steps of each kind of analysis. A new kind needs its file and a line here."""

from engine.analyses.registry import KINDS
from gui.wizard import counts, epidemic, exposure_response, repeated, series, simulation, study, two_groups
from gui.wizard.form import WizardStep
from gui.wizard.population import POPULATION
from gui.wizard.table import TABLE

STEPS = {
    "counts": counts.STEPS,
    "two_groups": two_groups.STEPS,
    "study": study.STEPS,
    "repeated": repeated.STEPS,
    "series": series.STEPS,
    "exposure_response": exposure_response.STEPS,
    "epidemic": epidemic.STEPS,
    "simulation": simulation.SIMULATION_STEPS,
    "own_data": simulation.OWN_DATA_STEPS,
    "power": simulation.POWER_STEPS,
}


def steps_of(kind: str) -> tuple[WizardStep, ...]:
    if not KINDS[kind].needs_data:
        return STEPS[kind]
    return tuple(sorted((TABLE, POPULATION, *STEPS[kind]), key=lambda step: step.optional))


def past_table(kind: str) -> int:
    """The position of the kind's first step of its own."""
    return steps_of(kind).index(STEPS[kind][0])
