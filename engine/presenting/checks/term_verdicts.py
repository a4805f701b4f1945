"""What the checks of a model's terms found, in words, with their remedies."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from engine.families.base import ZERO
from engine.fitting.fit import Fit
from engine.fitting.variables import Variable
from engine.messages import Action, ChangeSpec, Statement
from engine.modelling.checks.collinearity import Overlap
from engine.modelling.checks.curves import Bend, Bends
from engine.modelling.spec import FORM_PHRASES, Form, RegressionSpec, split_term
from engine.presenting.checks.verdicts import Verdict, level_of
from engine.report.formats import counted, every, listed

LEAST_BEND, GRAVE_BEND = 0.002, 0.08
HIGH_INFLATION = 10
# Vittinghoff and McCulloch (2007) found few faults from five events a coefficient upwards.
FEW_EVENTS, FAR_TOO_FEW_EVENTS = 5, 2


def form_actions(variable: Variable, forms: Mapping[str, Form]) -> tuple[Action, ...]:
    """Every other way to enter a numeric predictor."""
    current = forms.get(variable.name)
    offered = [
        ChangeSpec(f"Enter {phrase}", {"forms": {**forms, variable.name: form}})
        for form, phrase in FORM_PHRASES.items()
        if form != current and (form != "log1p" or variable.values.min() >= 0)
    ]
    others = {name: form for name, form in forms.items() if name != variable.name}
    return (*offered, *([ChangeSpec("Enter as a straight line", {"forms": others})] if current else []))


def bend_verdict(variable: Variable, bend: Bend, tests: int, forms: Mapping[str, Form] | None) -> Verdict:
    """p is multiplied by the number of predictors that were tested. Without `forms`, the kind offers none."""
    p, form = min(1.0, bend.p * tests), (forms or {}).get(variable.name)
    level = level_of(p, bend.size, LEAST_BEND, GRAVE_BEND)
    entered = f'"{variable.title}" entered {FORM_PHRASES[form] if form else "as a straight line"}'
    said = Statement(f"There is no clear sign of a curve that is missed with {entered}.")
    if level != "good":
        said = Statement(f"With {entered}, the model misses a curve in the relation.", "That can bias the answer.")
    return Verdict("curvature", level, said, p, () if forms is None else form_actions(variable, forms))


def curvature_verdict(bends: Mapping[Variable, Bend], forms: Mapping[str, Form] | None) -> Verdict:
    verdicts = {variable: bend_verdict(variable, bend, len(bends), forms) for variable, bend in bends.items()}
    curved = sorted(
        (variable for variable in bends if verdicts[variable].level != "good"), key=lambda variable: bends[variable].p
    )
    if not curved:
        titles = listed([f'"{variable.title}"' for variable in bends])
        text = f"There is no clear sign of a missed curve in {titles}."
        return Verdict("curvature", "good", Statement(text), min(verdict.p or 0 for verdict in verdicts.values()))
    worst, others = verdicts[curved[0]], listed([f'"{variable.title}"' for variable in curved[1:]])
    also = f" The same goes for {others}." if others else ""
    limitation = (
        f"The relation with {every([variable.title for variable in curved])} departed from the form that was "
        "modelled, which may bias the estimates."
    )
    said = replace(worst.statement, finding=worst.statement.finding + also, limitation=limitation)
    return replace(worst, statement=said)


def exposure_verdict(bend: Bend, title: str) -> Verdict:
    level = level_of(bend.p, abs(bend.step), 0.1, float("inf"))
    said = Statement(f'The counts rise about in proportion to "{title}", as a rate assumes.')
    if level != "good":
        said = Statement(
            f'The counts rise {"faster than" if bend.step > 0 else "more slowly than"} in proportion to "{title}", so '
            "the rate depends on how long a row was watched.",
            "If groups differ in that, add it as a predictor too.",
            limitation=f"Counts rose {'faster' if bend.step > 0 else 'more slowly'} than in proportion to {title}, "
            "whereas a rate assumes proportionality.",
        )
    return Verdict("exposure", level, said, bend.p)


def bend_verdicts(bends: Bends, forms: Mapping[str, Form] | None, exposure: str) -> list[Verdict]:
    of_predictors = [curvature_verdict(bends.predictors, forms)] if bends.predictors else []
    return [*of_predictors, *([exposure_verdict(bends.exposure, exposure)] if bends.exposure else [])]


def collinearity_verdict(overlaps: Sequence[Overlap], spec: RegressionSpec, columns: Container[str]) -> Verdict:
    worst = overlaps[0]
    if worst.inflation < HIGH_INFLATION:
        text = f"No predictor nearly repeats the others: the largest variance inflation is {worst.inflation:.1f}."
        return Verdict("collinearity", "good", Statement(text))
    text = (
        f'"{worst.variable.title}" can nearly be worked out from other predictors, above all "{worst.partner.title}", '
        f"which makes its interval about {worst.inflation**0.5:,.0f} times as wide."
    )
    grouped = next((overlap.inflation for overlap in overlaps if overlap.variable.name == spec.group), HIGH_INFLATION)
    said = Statement(text, "The comparison of the groups is not harmed." if grouped < HIGH_INFLATION else "")
    pair = [variable for variable in (worst.variable, worst.partner) if variable.name != spec.group]
    return Verdict("collinearity", "caution", said, None, tuple(_removal(variable, spec, columns) for variable in pair))


def _removal(variable: Variable, spec: RegressionSpec, columns: Container[str]) -> ChangeSpec:
    def without(terms: tuple[str, ...]) -> list[str]:
        kept = (":".join(name for name in split_term(term, columns) if name != variable.name) for term in terms)
        return list(dict.fromkeys(filter(None, kept)))

    zero = None if spec.zero_predictors is None else without(spec.zero_predictors)
    return ChangeSpec(f"Leave out {variable.title}", {"predictors": without(spec.predictors), "zero_predictors": zero})


def events_verdict(fit: Fit) -> Verdict:
    """The count part learns from the counts above zero, and a zero part from the rarer of zeros and the rest."""
    sample = fit.sample
    zeros = round(sample.copies[: sample.zero_rows].sum())
    positive = sample.n - zeros
    supports = [(positive, "count above zero", "counts above zero", sample.count_design.size, "")]
    if ZERO in fit.family.parts and zeros:
        one, many = ("zero", "zeros") if zeros < positive else supports[0][1:3]
        supports.append((min(zeros, positive), one, many, sample.zero_design.size, " in the zero part"))
    events, one, many, size, where = min(supports, key=lambda support: support[0] / support[3])
    figures = f"{counted(events, one, many)} for {counted(size, 'coefficient')}{where}"
    if events >= FEW_EVENTS * size:
        return Verdict("events", "good", Statement(f"There are enough events: {figures}."))
    text = f"With only {figures}, estimates may be unstable; {FEW_EVENTS} for each is the usual least."
    simplify = (
        (ChangeSpec("Use no predictors in the zero part", {"zero_predictors": []}),) if where and size > 1 else ()
    )
    said = Statement(text, "Use fewer predictors, or merge small categories." * (size > 2 and not simplify))
    return Verdict("events", "problem" if events < FAR_TOO_FEW_EVENTS * size else "caution", said, None, simplify)
