"""Enters numeric predictors in the forms that a spec asks for."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.fitting.forms import Banded, Logged, Spline, quantile_cuts, quantile_knots
from engine.fitting.variables import Variable
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.rows import show_rows
from engine.modelling.spec import FORM_PHRASES, Form


def formed(variable: Variable, form: Form, weights: Floats) -> Variable:
    """A numeric variable in a form. Bands and splines need at least three distinct values."""
    parts = variable.name, variable.title, variable.values
    if form == "log1p":
        return Logged(*parts)
    if form == "bands":
        return Banded(*parts, quantile_cuts(variable.values, weights))
    return Spline(*parts, quantile_knots(variable.values, weights))


def apply_forms(
    dataset: Dataset, variables: dict[str, Variable], forms: Mapping[str, Form], rows: Integers, weights: Floats
) -> list[Notice]:
    """Replace the variables that have a form, and say which forms could not be used."""
    notices = []
    for name, form in forms.items():
        without = {"forms": {other: each for other, each in forms.items() if other != name}}
        if name not in dataset:
            text = f'A form is set for "{name}", but the data have no such column. Correct or remove it.'
            raise UserError("unknown_column", text, ChangeSpec("Remove it", without))
        variable = variables.get(name)
        if variable is None:
            continue
        if variable.is_categorical:
            text = f'"{variable.title}" has categories or only two values, so it is not entered {FORM_PHRASES[form]}.'
            notices.append(Notice("form_unused", text))
        elif form == "log1p" and variable.values.min() < 0:
            negative = np.sort(rows[variable.values < 0])
            raise UserError(
                "negative_for_log",
                f'"{variable.title}" has {dataset[name].text(negative[0])} on {dataset.place(negative[0])}, and '
                "log(x + 1) is for values of 0 or more. Correct it, or choose another form.",
                show_rows(negative, name),
                ChangeSpec("Use a spline", {"forms": {**forms, name: "spline"}}),
                ChangeSpec("Use a straight line", without),
            )
        else:
            variables[name] = formed(variable, form, weights)
    return notices
