"""Puts the Predictions page together."""

from functools import partial

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.fitting.frequencies import Bins
from engine.inference.measures import Mean
from engine.jobs import Job
from engine.presenting.group_answer import rate_scale
from engine.presenting.predictions.averages import by_predictor, joint_tests
from engine.presenting.predictions.columns import save_action
from engine.presenting.predictions.setting import Predicted, Predicting
from engine.presenting.predictions.what_if import what_if
from engine.report.controls import Control, Controls, Picker
from engine.report.tree import Deferred, Layout, Node, Section, Text


def predictions_page(
    setting: Predicting, dataset: Dataset, outcome: str, exposure: str | None, bins: Bins, observed: Floats
) -> Section:
    """`outcome` and `exposure` are names of columns, and `observed` the sample's frequencies in `bins`."""
    regression = setting.regression
    scale, unit = rate_scale(regression)
    title = f"Rate of {regression.outcome} {unit}" if unit else f"Mean {regression.outcome}"
    mean = Predicted("mean", "Rate" if unit else "Mean", title, Mean(), scale)
    views = [_view(setting, quantity) for quantity in (mean, *setting.chances)]
    views.append(Section("what_if", "What if", what_if(setting, exposure, bins, observed), Layout.BESIDE))
    save = Text("", "note", (save_action(setting, dataset, outcome, exposure),))
    return Section("predictions", "Predictions", (Section("shown", "Show", tuple(views), Layout.CHOICE), save))


def _view(setting: Predicting, quantity: Predicted) -> Section:
    controls: list[Control] = []
    if setting.variable:
        options = tuple((variable.name, variable.title) for variable in setting.variables)
        controls.append(Picker("predict_by", "Predictor", setting.variable.name, options))
    if quantity.key == "at_least":
        controls.append(setting.least_control)
    controls += setting.model_controls
    panel = [Controls("choices", tuple(controls))] if controls else []
    averages = Deferred("averages", partial(_nodes, setting, quantity), may_warn=False)
    return Section(quantity.key, quantity.tab, (*panel, averages))


def _nodes(setting: Predicting, quantity: Predicted, job: Job) -> tuple[Node, ...]:
    return (*by_predictor(setting, quantity, job), *joint_tests(setting, quantity, job))
