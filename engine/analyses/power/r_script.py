"""R code that repeats a search for a sample size."""

from engine.analyses.power.plan import Plan
from engine.analyses.power.rates import RateScenario
from engine.analyses.simulation.r_script import REPLICATES, groups_code, joined, rates_code, study_code
from engine.jobs import Job
from engine.presenting.r.syntax import number, numbers, string
from engine.presenting.values import Values


def write(plan: Plan, values: Values, job: Job) -> str:
    parts, sizes = [], values["size"].get("clusters") or values["size"]["analysed"]
    for effect, name in ((1, "Power at the size found"), (0, "False positives at the size found")):
        scenario = plan.scenario(sizes[0], effect)
        entries = [entry for entry in values["by_effect"] if entry["effect"] == effect]
        if isinstance(scenario, RateScenario):
            parts += [_of_rates(name, scenario, plan.spec.level, e) for e in entries if e["method"] == "headline"]
        else:
            parts.append(rates_code(name, study_code(scenario.groups, sizes), plan.spec.level, entries))
    return joined(plan.spec, parts)


def _of_rates(name: str, scenario: RateScenario, level: float, entry: Values) -> str:

    rate = number(entry["rate"], 6)
    study = (
        f"planned_p({groups_code(scenario.groups, scenario.sizes)},\n"
        f"    times = {numbers(scenario.times)}, shares = {numbers(scenario.shares)}, "
        f"margin = {number(scenario.margin or 1)})"
    )
    return (
        f"compare_rates({string(name)},\n  rbind(headline = replicate({REPLICATES}, {study})),\n"
        f"  level = {number(level)}, rate = c(headline = {rate}), replicates = {entry['replicates']})"
    )
