"""The predicted distribution for one person, whose predictors the analyst sets."""

import math

import numpy as np

from engine.arrays import Floats, all_whole, totals_by
from engine.fitting.design import Settings
from engine.fitting.frequencies import Bins
from engine.fitting.sample import Sample
from engine.fitting.variables import Variable
from engine.inference.measures import Mean
from engine.messages import ChangeSpec
from engine.modelling.points import levels_of
from engine.presenting.frequency_plots import count_axis
from engine.presenting.predictions.setting import Predicted, Predicting
from engine.presenting.wording import interval_phrase
from engine.report.controls import Control, Controls, Dial, Picker
from engine.report.formats import Format, format_value
from engine.report.plot import Axis, Bars, Line, Plot, Series
from engine.report.tree import Node, Text


def what_if(setting: Predicting, exposure: str | None, bins: Bins, observed: Floats) -> tuple[Node, ...]:
    """`exposure` is that column's name, and `observed` the sample's frequencies in `bins`."""
    sample, source = setting.regression.sample, setting.source
    controls: list[Control] = []
    settings: dict[str, float] = {}
    for variable in setting.variables:
        control, settings[variable.name] = _control(setting, variable)
        controls.append(control)
    offset = 0.0
    title = setting.regression.exposure
    if ceiling := setting.regression.ceiling:
        exposure, title, offset = ceiling.column, ceiling.title, float(sample.offset[0])
    if exposure and exposure in settings:
        offset = _offset_at(sample, setting.regression.variables[exposure], settings[exposure])
    elif exposure:
        # Twelve digits undo the rounding error of taking logarithms.
        times = np.exp(sample.offset)
        times = times.round(11 - math.floor(math.log10(times.max())))
        controls.append(dial := _dial(setting, exposure, title, times, positive=True))
        offset = math.log(dial.value)
    controls += [*([setting.least_control] if source.is_ranked else []), *setting.model_controls]
    panel = Controls("what_if", tuple(controls))
    reset = (ChangeSpec("Back to typical values", {"what_if": {}}),) if setting.spec.what_if else ()
    quantities = [Predicted("mean", "", "Expected count", Mean()), *setting.chances]
    figures = [_figure(setting, quantity, settings, offset) for quantity in quantities]
    if not figures[0]:
        return panel, Text("The data have nothing like this combination, so they cannot say.", actions=reset)
    plots = [_plot(setting, settings, offset, bins, observed)] if source.is_ranked else []
    note = Text("Values start at the average or the commonest level.", "note", reset)
    return panel, Text("\n".join(filter(None, figures))), *plots, note


def _offset_at(sample: Sample, exposure: Variable, value: float) -> float:
    """Where the time at risk is also a predictor: its value, or the average time in its level or band."""
    levels, categories = levels_of(exposure), exposure.categories
    if levels is None or categories is None:
        return math.log(max(value, float(exposure.values.min())))
    members = categories.values == levels.values.index(value)
    return math.log(np.average(np.exp(sample.offset), weights=sample.weights * members))


def _control(setting: Predicting, variable: Variable) -> tuple[Control, float]:
    """The control, and the value that it gives the variable."""
    levels, categories = levels_of(variable), variable.categories
    if levels is None or categories is None:
        dial = _dial(setting, variable.name, variable.title, variable.values)
        return dial, dial.value
    asked, labels = setting.spec.what_if.get(variable.name), categories.levels
    asked = f"{asked:.15g}" if isinstance(asked, float) else asked
    commonest = int(totals_by(categories.values, setting.regression.sample.weights).argmax())
    position = labels.index(asked) if asked in labels else commonest
    options = tuple((label, label) for label in labels)
    return Picker("what_if", variable.title, labels[position], options, variable.name), levels.values[position]


def _dial(setting: Predicting, name: str, title: str, values: Floats, positive: bool = False) -> Dial:
    low, high = float(values.min()), float(values.max())
    whole = all_whole(values)
    decimals = 0 if whole else max(0, 2 - math.floor(math.log10(high - low or high)))
    unit = 10.0**-decimals
    low, high = max(round(low, decimals), unit if positive else -math.inf), round(high, decimals)
    asked = setting.spec.what_if.get(name)
    typical = round(float(np.average(values, weights=setting.regression.sample.weights)), decimals)
    value = min(max(asked if isinstance(asked, float) else typical, low), high)
    return Dial("what_if", title, value, low, high, decimals, entry=name)


def _figure(setting: Predicting, quantity: Predicted, settings: Settings, offset: float) -> str:
    inference = setting.source.inference
    value, low, high = inference.predictions(quantity.measure, [inference.at(settings, offset, quantity.measure)])[0]
    if math.isnan(value):
        return ""
    if math.isnan(low):
        return f"{quantity.title}: {format_value(round(value, 4), quantity.format)}"
    return f"{quantity.title}: {interval_phrase(value, low, high, quantity.format)}"


def _plot(setting: Predicting, settings: Settings, offset: float, bins: Bins, observed: Floats) -> Plot:
    inference, x = setting.source.inference, np.arange(bins.count, dtype=float)
    below = inference.fit.family.cumulative(bins.tops[:, np.newaxis], inference.one_row(settings, offset)[0])[:, 0]
    marks = (
        Bars(Series("Predicted", setting.source.model.style), x, np.maximum(np.diff(below, prepend=0, append=1), 0)),
        Line(Series("Observed in the whole sample"), x, observed / observed.sum(), markers=True),
    )
    axis = count_axis(setting.regression.outcome, bins)
    return Plot("what_if_plot", "Predicted distribution for these values", axis, Axis("Chance", Format.PERCENT), marks)
