"""Predictions averaged over the sample, by one predictor: a plot, a table, and comparisons of its levels."""

from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.fitting.variables import Variable
from engine.inference.inference import Inference
from engine.inference.measures import Mean, Measure
from engine.inference.pairs import MOST_LEVELS_IN_PAIRS, compare_pairs, places_to_compare
from engine.inference.quantity import Quantity
from engine.jobs import Job
from engine.modelling.headline import group_totals
from engine.modelling.points import PredictionGrid, levels_of, points_of
from engine.modelling.terms import MANY_CATEGORIES
from engine.presenting.predictions.setting import Predicted, Predicting
from engine.presenting.survey import LINEARISED_NOTE
from engine.presenting.wording import P_HEADER, interval_headers, interval_name, pair_cells
from engine.report.formats import Format, listed
from engine.report.plot import Axis, Band, Intervals, Line, Mark, Plot, Series
from engine.report.tree import Header, Node, Row, Table, Text


def _averages(setting: Predicting, measure: Measure, name: str, points: PredictionGrid, job: Job) -> list[Quantity]:
    inference = setting.source.inference
    found: list[Quantity] = []
    for value in points.values:
        job.progress("Predicting", len(found), len(points.values))
        average = partial(inference.average, {name: value} if name else {}, job, measure)
        found.append(setting.regression.remember((inference, measure, name, value), average))
    sample = setting.regression.sample
    if name and (categories := setting.regression.variables[name].categories):
        # What is predicted for a level that one person holds is that person's own count.
        alone = np.flatnonzero(group_totals(sample, categories).are_of_one(sample))
        return [each * np.nan if level in alone else each for level, each in enumerate(found)]
    return found


def _comparable(inference: Inference, measure: Measure, averages: list[Quantity]) -> list[Quantity]:
    """A prediction that lies at an edge has no error, and so no contrast."""
    pairs = zip(averages, inference.predictions(measure, averages), strict=True)
    return [average * np.nan if np.isnan(prediction.low) else average for average, prediction in pairs]


def by_predictor(setting: Predicting, quantity: Predicted, job: Job) -> tuple[Node, ...]:
    variable, inference = setting.variable, setting.source.inference
    points = points_of(variable, setting.regression.sample.weights) if variable else PredictionGrid((0,), {0: "All"})
    averages = _averages(setting, quantity.measure, variable.name if variable else "", points, job)
    predicted = quantity.scale * np.array(inference.predictions(quantity.measure, averages))
    table = _table(setting, quantity, points, predicted)
    if variable is None:
        return (table,)
    if np.isnan(predicted[:, 0]).all():
        text = f'The data cannot say what would happen if "{variable.title}" alone were changed. See Notes.'
        return (Text(text),)
    contrasts = [] if points.is_curve else [_contrasts(inference, quantity, variable, points, averages)]
    return (_plot(setting, quantity, variable, points, predicted), table, *contrasts)


def _plot(
    setting: Predicting, quantity: Predicted, variable: Variable, points: PredictionGrid, predicted: Floats
) -> Plot:
    series, known = Series(style=setting.source.model.style), ~np.isnan(predicted[:, 0])
    value, low, high = np.where(np.isnan(predicted), predicted[:, :1], predicted)[known].T
    marks: tuple[Mark, ...]
    if points.is_curve:
        x, axis = np.array(points.values)[known], Axis(variable.title, Format.RATIO)
        marks = (Band(series, x, low, high), Line(series, x, value))
    else:
        ticks = tuple(enumerate(points.labels.values()))
        axis = Axis(variable.title, ticks=ticks, limits=(-0.6, len(ticks) - 0.4))
        marks = (Intervals(series, np.flatnonzero(known).astype(float), value, low, high),)
    # A wild upper limit may run off the plot rather than flatten it.
    top = 1.08 * min(float(high.max()), 3 * float(value.max())) or 1.0
    caption = (
        f'Every row is given each value of "{variable.title}" in turn, keeping all else, and the predictions are '
        f"averaged. {'The band is a' if points.is_curve else 'Each line is a'} {interval_name()}."
    )
    y = Axis(quantity.tab if quantity.key == "mean" else quantity.title, quantity.format, limits=(0, top))
    return Plot(f"predicted_{quantity.key}", f"{quantity.title}, by {variable.title}", axis, y, marks, caption)


def _table(setting: Predicting, quantity: Predicted, points: PredictionGrid, predicted: Floats) -> Table:
    title = setting.variable.title if setting.variable else ""
    headers = (Header(title), *interval_headers("Predicted", quantity.format, "average_prediction"))
    rows = tuple(
        Row((points.labels[value], *cells))
        for value, cells in zip(points.values, predicted.tolist(), strict=True)
        if value in points.labels
    )
    notes = [f"From the {setting.source.model.phrase} model. Its intervals can be trusted only if it fits."]
    notes += [LINEARISED_NOTE] * bool(setting.regression.sample.survey)
    if setting.regression.exposure and not isinstance(quantity.measure, Mean):
        notes.append(f'Each row keeps its own "{setting.regression.exposure}".')
    if np.isnan(predicted).any():
        notes.append("A dash marks what the data cannot estimate, as with no events, or only one row or subject.")
    return Table(f"predictions_{quantity.key}", f"Predictions: {quantity.title}", headers, rows, tuple(notes))


def _contrasts(
    inference: Inference, quantity: Predicted, variable: Variable, points: PredictionGrid, averages: list[Quantity]
) -> Table:
    labels, is_mean = list(points.labels.values()), isinstance(quantity.measure, Mean)
    every_pair = len(labels) <= MOST_LEVELS_IN_PAIRS
    pairs = compare_pairs(
        inference, _comparable(inference, quantity.measure, averages), places_to_compare(range(len(labels)))
    )
    rows = tuple(Row((f"{labels[p.later]} vs {labels[p.earlier]}", *pair_cells(p, quantity.scale))) for p in pairs)
    headers = (
        Header(variable.title),
        *interval_headers("Ratio", Format.RATIO, "ratio" if is_mean else ""),
        *interval_headers("Difference", Format.RATIO if is_mean else Format.CHANGE, "difference" if is_mean else ""),
        Header("p (Holm)", Format.P, term="holm") if len(pairs) > 1 else P_HEADER,
    )
    notes = ["These rest on the model chosen here, so they may differ from the answer above."]
    if not is_mean:
        notes.append("Differences are in percentage points.")
    if len(pairs) > 1:
        notes.append(f"p is for the ratio, and allows for making {len(pairs)} comparisons; the intervals do not.")
    if not every_pair:
        notes.append(f"With more than {MOST_LEVELS_IN_PAIRS} levels, each is compared with the reference alone.")
    title = f"Levels compared: {quantity.title}"
    return Table(f"contrasts_{quantity.key}", title, headers, rows, tuple(notes))


def joint_tests(setting: Predicting, quantity: Predicted, job: Job) -> tuple[Node, ...]:
    """For each factor, whether all of its levels have the same prediction."""
    inference, rows, untested = setting.source.inference, [], []
    for variable in setting.variables:
        if (levels := levels_of(variable)) and len(levels.values) > MANY_CATEGORIES:
            untested.append(variable.title)
        elif levels:
            averages = _averages(setting, quantity.measure, variable.name, levels, job)
            test = inference.all_equal(_comparable(inference, quantity.measure, averages))
            rows.append(Row((variable.title, *((test.statistic, test.df, test.p) if test else (None,) * 3))))
    if not rows:
        return ()
    headers = (
        Header("Predictor"),
        Header("Chi-square", Format.STATISTIC, term="joint_test"),
        Header("Degrees of freedom", Format.WHOLE),
        P_HEADER,
    )
    note = "Do the levels differ at all? A small p says that they do (Wald tests of the average predictions)."
    if untested:
        note += f" Left out, for having over {MANY_CATEGORIES} levels: {listed(untested)}."
    title = f"Joint tests: {quantity.title}"
    return (Table(f"joint_{quantity.key}", title, headers, tuple(rows), (note,)),)
