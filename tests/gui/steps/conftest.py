"""A simulated trial to take steps on, and the button that confirms one."""

import numpy as np
import pytest

from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.project import Analysis, Project
from tests.gui.driving import (
    click,
)
from tests.gui.steps.driving import dialog_in


@pytest.fixture
def people():
    random, size = np.random.default_rng(3), 118
    treated, frailty = np.arange(size) % 2, random.gamma(2, 0.5, size)
    visits = {f"fits_{visit}": random.poisson(6 * frailty * 0.7**treated) for visit in range(1, 5)}
    return {
        "patient": np.arange(size) + 501,
        "arm": np.where(treated, "Drug", "Control"),
        "adhered": np.where(np.isin(np.arange(size), [*range(1, 25, 2), *range(40, 56, 2)]), "no", "yes"),
        "age": np.where(np.arange(size) == 100, np.nan, random.integers(20, 70, size)),
        **visits,
        "total": sum(visits.values()),
    }


@pytest.fixture
def begin(window, idle, people):
    def open_trial(**keys):
        spec = parse_spec({"outcome": "total", "group": "arm", "models": ["poisson", "nb"], **keys})
        project = Project.from_dataset(dataset_from(people), "Trial")
        window.document.reset(project.with_analysis(Analysis(spec, "Everyone randomised")))
        idle()

    return open_trial


@pytest.fixture
def confirm(window, idle, qtbot):
    def press_confirm():
        dialog = dialog_in(window)
        qtbot.waitUntil(dialog.confirm.isEnabled)
        click(dialog.confirm)
        idle()

    return press_confirm
