"""results.json for a `repeated` analysis: that of `counts`, and what subjects and visits add."""

from collections.abc import Mapping
from dataclasses import asdict

from engine.analyses.counts.values import counts_values
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.layout import Visits
from engine.analyses.repeated.models import GEE
from engine.analyses.repeated.over_time import Cell, OverTime
from engine.inference.estimates import Estimate, exponentiated
from engine.presenting.values import Values


def repeated_values(analysis: RepeatedAnalysis) -> Values:
    values, visits = counts_values(analysis), analysis.layout.visits
    values["n_subjects"] = analysis.regression.sample.cluster_count
    models = values["models"]
    for fitted in analysis.mixed:
        _, low, high = exponentiated(fitted.log_subject_sd)
        test = analysis.variance_test(fitted)
        models[fitted.key] |= {
            "subject_sd": fitted.subject_sd,
            "subject_sd_ci_low": low,
            "subject_sd_ci_high": high,
            "subject_sd_test": test and asdict(test),
        }
    if visits:
        for key, course in analysis.courses.items():
            (values if key == HEADLINE else models[key])["over_time"] = _over_time(analysis, visits, course)
        if by_time := analysis.courses[HEADLINE].tests.get("count"):
            values["terms"][analysis.spec.time_terms[-1]] = {"p": by_time.p}
    if baseline := analysis.layout.baseline:
        values["baseline_visits"] = list(baseline.visits)
    if (whole := analysis.unadjusted) and whole.layout.visits:
        values["over_time_unadjusted"] = _over_time(whole, whole.layout.visits, whole.courses[HEADLINE])
    if GEE in analysis.fitted:
        models[GEE] |= {"working_correlation": analysis.spec.correlation, "correlation": analysis.correlation}
    return values


def _over_time(analysis: RepeatedAnalysis, visits: Visits, course: OverTime) -> Values:
    group = analysis.regression.group

    def entries(estimates: Mapping[Cell, Estimate | None], name: str = "ratio") -> list[Values]:
        found = []
        for (level, visit), estimate in estimates.items():
            value, low, high = exponentiated(estimate)
            entry: Values = {"level": group and group.levels[level], "visit": visits.labels[visit], name: value}
            entry |= {"se_log": estimate and estimate.se, "ci_low": low, "ci_high": high}
            found.append(entry | ({"p": estimate and estimate.p} if name == "ratio" else {}))
        return found

    values: Values = {"means": entries(course.scales["overall"].levels, "mean")}
    for scale, contrasts in course.scales.items():
        values[scale] = {name: entries(getattr(contrasts, name)) for name in ("effects", "changes", "relative_changes")}
    values["interaction"] = {
        name: test and {**asdict(test), "test": course.methods.get(name, "wald")} for name, test in course.tests.items()
    }
    return values
