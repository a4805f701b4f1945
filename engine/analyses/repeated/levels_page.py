"""For a study with several random terms: how much each level varies."""

import numpy as np
from scipy import special

from engine.analyses.repeated.analysis import RepeatedAnalysis
from engine.fitting.random_effects import RandomEffects
from engine.inference.variance_components import Component
from engine.modelling.fitted import Fitted
from engine.presenting.ties import component_title, one, several, structure
from engine.presenting.wording import interval_headers
from engine.report.formats import Format, format_value, sentence_case
from engine.report.tree import Header, Node, Row, Table, Text

# From a quarter of the way up a normal distribution to three quarters, in SDs.
QUARTILE_GAP = 2 * float(special.ndtri(0.75))


def level_nodes(analysis: RepeatedAnalysis, best: Fitted, random: RandomEffects) -> list[Node]:
    lead = f"The rows come from {structure(random.groupings)}. In the {best.model.phrase} model, other things equal:"
    sentences = [Text(_sentence(best, component), "bullet") for component in best.components if component.is_sd]
    return [Text(lead), *sentences, _table(best, random), *_by_model(analysis, best)]


def _sentence(best: Fitted, component: Component) -> str:
    units, (slope,) = several(component.grouping), component.effects
    if not component.value:
        what = f'The effect of "{slope.title}" differs between {units}' if slope else f"{sentence_case(units)} differ"
        return f"{what} no more than chance and the rest of the model explain."
    times = format_value(float(np.exp(min(QUARTILE_GAP * component.value, 700))), Format.RATIO)
    measure = f"odds {times} times those" if best.fit.family.has_ceiling else f"a rate {times} times that"
    if slope:
        measure = f'a ratio for each rise of 1 in "{slope.title}" {times} times that'
    return f"Among {units}, one a quarter of the way from the top has {measure} of one a quarter from the bottom."


def _table(best: Fitted, random: RandomEffects) -> Table:
    rows = tuple(
        Row((sentence_case(component_title(found)), found.grouping.count, found.value, found.low, found.high))
        for found in best.components
    )
    notes = [
        f"SDs are on the {'logit' if best.fit.family.has_ceiling else 'log'} scale. At a boundary there are no limits."
    ]
    if random.slopes:
        origins = " and ".join(f'"{slope.title}" is {slope.origin:g}' for slope in random.slopes)
        notes.append(f"The level of each {one(random.subject)} is taken where {origins}.")
    if min(grouping.count for grouping in random.groupings) < 6:
        notes.append("An SD from five units or fewer is rough, and often too small. The answer does not rest on it.")
    headers = (
        Header("What varies"),
        Header("Units", Format.WHOLE),
        *interval_headers("Estimate", Format.ESTIMATE, "subject_sd"),
    )
    return Table("variance_components", f"How much each level varies: {best.model.short}", headers, rows, tuple(notes))


def _by_model(analysis: RepeatedAnalysis, best: Fitted) -> list[Table]:
    if len(analysis.mixed) < 2:
        return []
    values = zip(*([found.value for found in fitted.components] for fitted in analysis.mixed), strict=True)
    rows = tuple(
        Row((sentence_case(component_title(found)), *row)) for found, row in zip(best.components, values, strict=True)
    )
    headers = Header("What varies"), *(Header(fitted.model.short, Format.ESTIMATE) for fitted in analysis.mixed)
    note = "A model with too little spread of its own puts the rest into these."
    return [Table("variance_by_model", "The same in each model", headers, rows, (note,))]
