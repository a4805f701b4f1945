"""R code that repeats a simulation on the analyst's own data."""

from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.own_data.study import OwnStudy
from engine.analyses.simulation.r_script import joined, rates_code
from engine.jobs import Job
from engine.modelling.answer_method import ROBUST_POISSON, default_method
from engine.presenting.r.models import frame_of
from engine.presenting.r.syntax import comment, string
from engine.presenting.values import Values


def write(study: OwnStudy, spec: OwnDataSpec, values: Values, job: Job) -> str:
    frame, shuffled = frame_of(study.regression), values["truths"].get("shuffled")
    if not shuffled or len(study.group.levels) > 2:
        return comment("Only the shuffling of two groups is repeated in R, and this simulation had none.")
    group, formula = string(frame.names[study.group.name]), frame.formula(study.sample.count_design)
    made = f"shuffled(d, {group}, {string(shuffled['shuffled'])}), y ~ {formula}, {group}"
    entries = [entry for entry in values["rates"] if entry["truth"] == "shuffled"]
    if default_method(study.regression) is not ROBUST_POISSON:
        # The script simulates the usual answer only.
        entries = [entry for entry in entries if entry["method"] != "headline"]
    return joined(spec, [frame.code(), rates_code("Shuffled groups", made, spec.level, entries)])
