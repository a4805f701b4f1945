"""What an interaction shows, for the screen and for a manuscript."""

from collections.abc import Sequence

from engine.fitting.variables import Variable
from engine.modelling.interactions import CellMeans, Interaction
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.wording import ratio_interval
from engine.report.formats import every, p_phrase
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference

_MOST_QUOTED = 4


def outer_of(found: Interaction) -> Variable:
    return found.outer.variable if isinstance(found, CellMeans) else found.amount


def verdict(found: Interaction) -> str:
    varying, by = (
        (found.inner.variable, found.outer.variable)
        if isinstance(found, CellMeans)
        else (found.amount, found.inner.variable)
    )
    if found.p is None:
        return f"The data cannot say whether the association with {varying.title} differs by {by.title}."
    verb = "differs" if found.p < clear_below() else "does not clearly differ"
    return f"The association with {varying.title} {verb} by {by.title} ({p_phrase(found.p)})."


def interaction_methods(interactions: Sequence[Interaction], cite: Citations) -> Sentences:
    if interactions:
        shown = dict.fromkeys(
            "the mean of each combination" if isinstance(found, CellMeans) else "the slope at each level"
            for found in interactions
        )
        yield (
            f"Interactions were described by {' or '.join(shown)}, averaged over any other predictors, and these were "
            f"compared in pairs with Holm's adjustment ({cite(Reference.HOLM)})."
        )


def interaction_results(found: Interaction) -> Sentences:
    inner = found.inner
    if not isinstance(found, CellMeans):
        ratios = [
            f"{ratio_interval(slope)} at {inner.variable.title} {label}"
            for label, slope in zip(inner.labels, found.log_ratios, strict=True)
            if slope
        ]
        if 0 < len(ratios) <= _MOST_QUOTED:
            yield f"The ratio for {found.step} was {every(ratios)}."
    elif len(inner) == 2:
        known = sorted(
            ((pair.log_ratio, found.labels(pair.later)[0]) for pair in found.inner_within_outer if pair.log_ratio),
            key=lambda entry: entry[0].value * (len(found.outer) > _MOST_QUOTED),
        )
        ratios = [f"{ratio_interval(ratio)} at {found.outer.variable.title} {label}" for ratio, label in known]
        lead = f"For {inner.variable.title}, the ratio of {inner.labels[1]} to {inner.labels[0]}"
        if len(ratios) > _MOST_QUOTED:
            yield f"{lead} ranged from {ratios[0]} to {ratios[-1]}."
        elif ratios:
            yield f"{lead} was {every(ratios)}."
    made = [pair.adjusted_p for pair in found.pairs if pair.adjusted_p is not None]
    if len(made) > 1:
        clear = sum(p < clear_below() for p in made)
        what = (
            f"combinations of {outer_of(found).title} and {inner.variable.title}"
            if isinstance(found, CellMeans)
            else "slopes"
        )
        yield f"Of the {len(made)} pairs of {what}, {clear or 'none'} clearly differed after adjustment."
