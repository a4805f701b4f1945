"""R code that repeats a comparison of two groups."""

from engine.analyses.two_groups.analysis import TwoGroups
from engine.analyses.two_groups.methods import METHODS
from engine.jobs import Job
from engine.presenting.r.models import DIGITS, frame_of, headline_code, imputation_comment, model_code
from engine.presenting.r.syntax import comment, number, string

_TESTS = {
    "welch": "t.test(rate ~ group, units)",
    "linear": "t.test(rate ~ group, units, var.equal = TRUE)",
    "wilcoxon": "wilcox.test(rate ~ group, units, exact = FALSE)",
}


def write(analysis: TwoGroups, job: Job) -> str:
    frame = frame_of(analysis.regression)
    parts = [frame.code(), *imputation_comment(analysis.regression.imputed)]
    parts.append(headline_code(frame, analysis.regression, analysis.usual.as_observed))
    for key, tested in analysis.tested.items():
        if tested.fitted:
            parts.append(model_code(frame, tested.fitted, METHODS[key].label, analysis.spec))
    tests = [
        f"compare_p({string(METHODS[key].label)}, {call}$p.value, {number(analysis.tested[key].p, DIGITS)})"
        for key, call in _TESTS.items()
        if analysis.tested[key].p is not None
    ]
    if tests:
        parts.append("\n".join([f"units <- units_of(d, {string(frame.names[analysis.group.name])})", *tests]))
    return "\n\n".join([*parts, comment("The permutation tests are not repeated here.")])
