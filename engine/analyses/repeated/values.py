"""results.json for a `repeated` analysis: that of `counts`, and what subjects and visits add."""

from collections.abc import Mapping
from dataclasses import asdict

from engine.analyses.counts.values import counts_values
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.layout import Visits
from engine.analyses.repeated.models import GEE
from engine.analyses.repeated.over_time import Cell, OverTime
from engine.fitting.random_effects import RandomEffects
from engine.inference.estimates import Estimate, exponentiated
from engine.inference.variance_components import Component
from engine.presenting.ties import left_out
from engine.presenting.values import Values


def repeated_values(analysis: RepeatedAnalysis) -> Values:
    values, visits = counts_values(analysis), analysis.layout.visits
    values["n_subjects"] = analysis.regression.sample.subjects.count
    if (random := analysis.regression.sample.random) and random.size > 1:
        values["levels"] = _levels(random)
        values["errors_by"] = [level.name for level in left_out(analysis.usual)]
    models = values["models"]
    for fitted in analysis.mixed:
        components, test = fitted.components, analysis.variance_test(fitted)
        models[fitted.key] |= {
            "subject_sd": fitted.subject_sd,
            "subject_sd_ci_low": components[0].low,
            "subject_sd_ci_high": components[0].high,
            "subject_sd_test": test and asdict(test),
        } | ({"random_effects": list(map(_component, components))} if len(components) > 1 else {})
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


def _levels(random: RandomEffects) -> list[Values]:
    return [
        {
            "column": level.name,
            "n": level.count,
            "within": [other.name for other in random.groupings if other is not level and level.lies_within(other)],
        }
        for level in random.groupings
    ]


def _component(found: Component) -> Values:
    return {
        "column": found.grouping.name,
        "terms": [effect.name if effect else "Intercept" for effect in found.effects],
        "sd" if found.is_sd else "correlation": found.value,
        "ci_low": found.low,
        "ci_high": found.high,
    }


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
