"""Shows a `power` analysis, from its plan and its values."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine import VERSION
from engine.analyses.power import manuscript, r_script
from engine.analyses.power.manuscript import design_sentences
from engine.analyses.power.plan import Plan, plan_of
from engine.analyses.power.spec import PowerSpec
from engine.analyses.simulation import showing
from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.rates import CONFIDENCE, Rate
from engine.analyses.simulation.showing import percent, stated_percent
from engine.analyses.simulation.truth import TrueDistribution, short_number
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, Statement
from engine.modelling.menu import MODELS
from engine.presenting.values import Values, notice_values
from engine.presenting.wording import change_phrase, texts
from engine.report.formats import Format, every, format_value, sentence_case
from engine.report.plot import Axis, Band, Line, Mark, Plot, Rule, Series
from engine.report.tree import Header, Layout, Result, Row, Section, Table, Text

_ANALYSES = {
    "headline": "Poisson regression with robust (HC3) standard errors",
    "poisson": "Poisson regression",
    "poisson_robust": "Poisson regression with sandwich standard errors",
    "nb": "negative binomial regression",
    "welch": "Welch's t test",
    "wilcoxon": "the Wilcoxon rank-sum test",
    "permutation": "a permutation test",
    "permutation_studentised": "a studentised permutation test",
    "linear": "a linear model",
    "aic": "the count model with the lowest AIC",
}


def present(dataset: Dataset | None, spec: PowerSpec, values: Values | None, job: Job) -> Result:
    if values and spec.counts_dropouts and "mean_follow_up" not in values:
        # A run that the first release stored. It is shown as it was made, until it is run again.
        spec = spec.changed({"dropouts_give": "nothing"})
    return present_plan(plan_of(dataset, spec, job), values)


def present_plan(plan: Plan, values: Values | None) -> Result:
    assumptions, formula = _assumptions_page(plan), _formula_size(plan)
    if values is None:
        rough = f"The negative binomial formula gives {_people(formula)}. " if formula else ""
        invitation = Text(f"{rough}Press Run to find the size by simulation.", "strong")
        return Result((invitation, *_pilot_note(plan)), (assumptions,), {})
    nulls, powers = _at_effect(values, 0), _at_effect(values, 1)
    liberal = [key for key, rate in nulls.items() if rate.verdict(plan.spec.null_level) == "too_many"]
    size = values["size"]
    curves = [_by_size(plan, values, liberal), *([_by_effect(plan, values, liberal)] if nulls else [])]
    if not (size and nulls and powers):
        return Result((Text("Finding the size…", "answer"),), (Section("curves", "Power", tuple(curves)),), {})
    worst = {TWO_GROUP_METHODS[key]: max(rate, nulls[key], key=lambda r: r.failed) for key, rate in powers.items()}
    notices = [*_level_notices(plan, nulls, liberal), *showing.failure_notices(worst)]
    protocol = _protocol(plan, size, nulls[plan.spec.method], formula)
    pages = (
        Section("curves", "Power", (*curves, _figures(plan, values))),
        Section(
            "methods",
            "Methods",
            (_methods_table(plan, values, nulls, powers, formula),),
            heading="The methods compared",
        ),
        Section("protocol", "For the protocol", (Text(protocol),)),
        assumptions,
    )
    described = {
        "control": plan.control.model_dump(exclude={"variance"}),
        "treated": plan.treated().model_dump(exclude={"variance"}),
        "formula": formula and {"enrolled": formula, "total": sum(formula)},
        "false_positives": {key: rate.verdict(plan.spec.null_level) for key, rate in nulls.items()},
        "protocol": protocol,
        "notices": notice_values(notices),
    }
    answer = _answer(plan, size, formula, plan.spec.method in liberal)
    return Result(
        (*texts(answer), *_pilot_note(plan), *notices),
        pages,
        {**values, **described},
        manuscript=partial(manuscript.write, plan, values, answer),
        script=partial(r_script.write, plan, values),
    )


def _at_effect(values: Values, effect: float) -> dict[str, Rate]:
    return {entry["method"]: Rate.from_values(entry) for entry in values["by_effect"] if entry["effect"] == effect}


def _formula_size(plan: Plan) -> list[int] | None:
    """People to enrol in each group."""
    return [plan.enrolled(n) for n in plan.spec.sizes(max(2, math.ceil(plan.formula)))] if plan.formula < 1e9 else None


def _people(enrolled: Sequence[int]) -> str:
    controls, treated = enrolled
    groups = f"{controls:,} a group" if controls == treated else f"{controls:,} control, {treated:,} treated"
    return f"{controls + treated:,} people ({groups})"


def _in_clusters(plan: Plan, size: Values) -> str:
    return f" in {sum(size['clusters']):,} clusters of {plan.spec.cluster_size:,}" if "clusters" in size else ""


def _answer(plan: Plan, size: Values, formula: list[int] | None, is_liberal: bool) -> list[Statement]:
    spec, ratio = plan.spec, plan.overall_ratio()
    effect = "this effect" if math.isclose(ratio, 1, rel_tol=1e-3) else f"a mean that is {change_phrase(ratio)}"
    people, power = _people(size["enrolled"]), stated_percent(spec.power)
    aim = f"show non-inferiority at a margin of {spec.margin:g}" if spec.margin else f"find {effect}"
    answer = f"Enrol {people}{_in_clusters(plan, size)} for {power} power to {aim}."
    if is_liberal:
        answer = f"This test seems to reach {power} power with {people}, but it does not hold its level."
    allowances = [f"{stated_percent(spec.dropout)} dropout"] * bool(spec.dropout)
    allowances += [f"a correlation of {spec.icc:g} within clusters"] * (spec.cluster_size > 1)
    allowing = f", allowing for {every(allowances)}" if allowances else ""
    error = f"Simulation error: {size['ci_low']:,} to {size['ci_high']:,} people"
    if size["ci_low"] == size["ci_high"]:
        error = "Simulation error is too small to change it"
    detail = (
        f"That is for {TWO_GROUP_METHODS[spec.method].phrase}{allowing}. {error} ({CONFIDENCE:.0%} interval). "
        "The negative binomial formula "
        + (f"gives {sum(formula):,}." if formula else "does not apply, as the means are equal.")
    )
    return [Statement(answer, style="answer"), Statement(detail)]


def _pilot_note(plan: Plan) -> list[Text]:
    if (pilot := plan.pilot) is None:
        return []
    unit = f' for each unit of "{pilot.exposure}"' if pilot.exposure else ""
    text = (
        f"Fitted to {pilot.rows} (n = {pilot.n:,}): {showing.distribution_name(pilot.distribution)}{unit}. "
        "A small pilot gives the spread only roughly, so try a wider one too."
    )
    typed = {"control": pilot.distribution.model_dump(), **dict.fromkeys(["outcome", "group", "exposure", "weights"])}
    return [Text(text, "note", (ChangeSpec("Edit these values", typed | {"reference": {}}),))]


def _level_notices(plan: Plan, nulls: dict[str, Rate], liberal: list[str]) -> list[Notice]:
    planned = plan.spec.method
    if planned not in liberal:
        return []
    text = (
        f"Do not plan on this size. {sentence_case(TWO_GROUP_METHODS[planned].phrase)} finds an effect that is not "
        f"there {percent(nulls[planned].share)} of the time, so its power cannot be believed."
    )
    safer = "permutation_studentised" if planned == "headline" else "headline"
    remedy = ChangeSpec(f"Plan for {TWO_GROUP_METHODS[safer].phrase}", {"method": safer})
    return [Notice("level_not_held", text, "problem", (remedy,))]


def _curves(plan: Plan, entries: list[Values], x: str, liberal: list[str]) -> list[Mark]:
    marks: list[Mark] = [Rule(plan.spec.power)]
    for key in plan.spec.chosen_methods:
        method, own = TWO_GROUP_METHODS[key], [entry for entry in entries if entry["method"] == key]
        series = Series(method.short + " (too many false positives)" * (key in liberal), method.style)
        at, rate, low, high = (
            np.array([entry[name] for entry in own], float) for name in (x, "rate", "ci_low", "ci_high")
        )
        marks += [Band(series, at, low, high), Line(series, at, rate, markers=True, dashed=key in liberal)]
    # Curves often coincide, and then the planned method's must be the one that shows.
    return [*marks[:2], *marks[3:], marks[2]]


_POWER_AXIS = Axis("Power", Format.PERCENT, limits=(0, 1.02))


def _by_size(plan: Plan, values: Values, liberal: list[str]) -> Plot:
    marks = _curves(plan, values["by_size"], "total", liberal)
    marks += [Rule(values["size"]["total"], vertical=True)] if values["size"] else []
    caption = f"Bands are {CONFIDENCE:.0%} intervals. The dashed lines mark the target, and the size that reaches it."
    x = Axis("People enrolled, in all", Format.WHOLE)
    return Plot("by_size", "Power by size of study", x, _POWER_AXIS, tuple(marks), caption)


def _by_effect(plan: Plan, values: Values, liberal: list[str]) -> Plot:
    ticks = {entry["effect"]: format_value(entry["overall_ratio"], Format.RATIO) for entry in values["by_effect"]}
    marks = (*_curves(plan, values["by_effect"], "effect", liberal), Rule(1, vertical=True))
    title = f"Power by size of effect, with {values['size']['total']:,} people"
    caption = "The upright line is the planned effect. "
    caption += "At the left the ratio is on the margin" if plan.spec.margin else "At the left there is none"
    caption += ", so that rate is of false positives."
    return Plot(
        "by_effect", title, Axis("Ratio of overall means", ticks=tuple(ticks.items())), _POWER_AXIS, marks, caption
    )


def _figures(plan: Plan, values: Values) -> Section:
    """The points of both curves."""
    methods = [Header(TWO_GROUP_METHODS[key].short, Format.PERCENT, "Power") for key in plan.spec.chosen_methods]

    def table(key: str, title: str, point: str, shown: str, header: Header) -> Table:
        lines: dict[float, list[float]] = {}
        for entry in values[key]:
            lines.setdefault(entry[point], [entry[shown]]).append(entry["rate"])
        note = "See the table of methods for those that do not hold their level."
        return Table(key, title, (header, *methods), tuple(Row(tuple(line)) for line in lines.values()), (note,))

    tables = (
        table("by_size", "Power by size", "total", "total", Header("People enrolled", Format.WHOLE)),
        table("by_effect", "Power by effect", "effect", "overall_ratio", Header("Ratio of means", Format.RATIO)),
    )
    return Section("figures", "The figures behind the curves", tables, Layout.FOLDED)


def _methods_table(
    plan: Plan, values: Values, nulls: dict[str, Rate], powers: dict[str, Rate], formula: list[int] | None
) -> Table:
    rows = []
    for key, power in powers.items():
        method, verdict, size = (
            TWO_GROUP_METHODS[key],
            nulls[key].verdict(plan.spec.null_level),
            values["size_by_method"][key],
        )
        needed = "Not to be believed" if verdict == "too_many" else size and size["total"]
        cells = (method.label, needed, *showing.rate_cells(power), power.failed, nulls[key].share)
        rows.append(
            Row((*cells, showing.VERDICTS[verdict]), "strong" if key == plan.spec.method else "body", term=method.term)
        )
    rows.append(Row(("NB formula", (formula and sum(formula)) or None, *[""] * 6), term="nb_formula"))
    headers = (
        Header("Method"),
        Header("People needed", Format.WHOLE),
        *showing.rate_headers("Power", "power"),
        showing.FAILED_HEADER,
        Header("Rate", Format.PERCENT, "False positives", "false_positive"),
        Header("Verdict", group="False positives"),
    )
    notes = (
        f"Power and false positives are for {values['size']['total']:,} people, in fresh simulated studies. A dash is "
        "a size outside those that were tried.",
        showing.VERDICT_NOTE,
    )
    return Table("methods", "Each method", headers, tuple(rows), notes)


def _described(group: TrueDistribution) -> str:
    spread = f" and dispersion alpha {short_number(group.dispersion)}" if group.dispersion > 0 else ""
    if not group.zero_share:
        return f"mean {short_number(group.mean)}{spread}"
    return f"{stated_percent(group.zero_share)} structural zeros, and otherwise mean {short_number(group.mean)}{spread}"


def _protocol(plan: Plan, size: Values, null: Rate, formula: list[int] | None) -> str:
    spec, control, treated = plan.spec, plan.control, plan.treated()
    analysis = _ANALYSES.get(spec.method) or f"{TWO_GROUP_METHODS[spec.method].phrase} regression"
    source = f", as estimated from a pilot of {plan.pilot.n:,}" if plan.pilot else ""
    period = f" over {spec.follow_up:g} units of follow-up time" if spec.follow_up != 1 else ""
    ratio, measure = format_value(plan.overall_ratio(), Format.RATIO), "rates" if spec.times_vary else "mean counts"
    aim, sides = f"detect a ratio of {measure} of {ratio}", "one" if spec.margin else "two"
    if spec.margin:
        aim = f"show non-inferiority at a margin of {spec.margin:g} when the true ratio of {measure} is {ratio}"
    sentences = [
        f"A total of {_people(size['enrolled'])}{_in_clusters(plan, size)} gives {stated_percent(spec.power)} power to "
        f"{aim}, using {analysis} at a {sides}-sided significance level of {stated_percent(spec.null_level)}.",
        f"Counts{period} are assumed to be {MODELS[control.model].phrase} in the control group, with "
        f"{_described(control)}{source}; the treated group has {_described(treated)}.",
    ]
    sentences += design_sentences(plan)
    if spec.dropout and not spec.counts_dropouts:
        sentences.append(
            f"This allows for {stated_percent(spec.dropout)} dropout, leaving {sum(size['analysed']):,} to analyse."
        )
    sentences.append(
        f"The size was found by simulation in Countwise {VERSION} ({spec.replicates:,} studies at each size, seed "
        f"{spec.seed}; {CONFIDENCE:.0%} interval for simulation error {size['ci_low']:,} to {size['ci_high']:,}). At "
        f"this size the simulated type I error rate was {percent(null.share)}."
    )
    if null.verdict(spec.null_level) == "too_many":
        sentences.append(
            "That exceeds the stated level, so this analysis is not valid and the size should not be used."
        )
    if formula:
        sentences.append(f"The negative binomial formula (Zhu and Lakkis 2014) gives {sum(formula):,}.")
    return " ".join(sentences)


def _assumptions_page(plan: Plan) -> Section:
    spec = plan.spec
    groups = {"Control": plan.control, "Treated": plan.treated()}
    plot = showing.distributions_plot(
        {
            Series(f"{name}: {showing.distribution_name(group)}", style): group
            for style, (name, group) in enumerate(groups.items())
        }
    )
    text = (
        "Each person gives one count, and the analysis has no other predictors.",
        "People are independent of each other." * (spec.cluster_size == 1),
        "Everyone who stays is followed for the same time." * (spec.shortest_follow_up is None),
        *design_sentences(plan),
        "Those who drop out give nothing." * bool(spec.dropout and not spec.counts_dropouts),
        "Dropping out is unrelated to the count." * bool(spec.dropout),
    )
    return Section("assumptions", "Assumptions", (plot, Text(" ".join(filter(None, text)), "note")))
