"""R code that repeats a search for a sample size."""

from engine.analyses.power.plan import Plan
from engine.analyses.simulation.r_script import joined, rates_code, study_code
from engine.jobs import Job
from engine.presenting.values import Values


def write(plan: Plan, values: Values, job: Job) -> str:
    parts = []
    for effect, name in ((1, "Power at the size found"), (0, "False positives at the size found")):
        study = study_code((plan.control, plan.treated(effect)), values["size"]["analysed"])
        parts.append(
            rates_code(name, study, plan.spec.level, (e for e in values["by_effect"] if e["effect"] == effect))
        )
    return joined(plan.spec, parts)
