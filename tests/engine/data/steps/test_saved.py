import numpy as np
import pytest

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import BuildStep, UserError
from engine.project import Project, Source
from engine.project.archive import open_project, save_project
from engine.project.changes import add_steps, remove_step
from engine.project.reloading import reload
from engine.report.tree import Text, walk

SPEC = {"outcome": "y", "predictors": ["arm", "age"], "exposure": "days", "models": ["poisson"]}


def saving(project):
    result = run_analysis(project.data, parse_spec(SPEC), Job())
    texts = [node for node in walk(result.section("")) if isinstance(node, Text)]
    (action,) = [action for text in texts for action in text.actions if isinstance(action, BuildStep)]
    return action.build(Job())


def add(project, step):
    return add_steps(project, [parse_step(step)], Job())


@pytest.fixture
def saved(trial):
    trial["age"][3] = np.nan
    project = Project.from_dataset(dataset_from(trial), "Trial")
    return add(project, saving(project))


def test_each_row_gets_its_own_values(saved, trial, results, tmp_path):
    intercept, arm, age = (each["estimate"] for each in results(trial, **SPEC)["models"]["poisson"]["coefficients"])
    mean = trial["days"] * np.exp(intercept + arm * (trial["arm"] == "B") + age * trial["age"])
    save_project(saved, tmp_path / "a.countwise", Job())
    for project in (saved, open_project(tmp_path / "a.countwise", Job())):
        np.testing.assert_allclose(project.data["y_fitted"].values, mean)
        np.testing.assert_allclose(project.data["y_pearson"].values, (trial["y"] - mean) / np.sqrt(mean))
        assert project.outcomes == (None,)
    assert "y_fitted_2" in add(saved, saving(saved)).data


def test_values_follow_their_rows_into_another_export_and_altered_rows_get_none(saved, trial):
    order = np.random.default_rng(1).permutation(400)[:350]
    later = {name: values[order] for name, values in trial.items()}
    later["y"][0] += 1
    reloaded, _ = reload(saved, {None: Source(dataset_from(later), "Later")}, Job())
    np.testing.assert_array_equal(
        reloaded.data["y_residual"].values, [np.nan, *saved.data["y_residual"].values[order[1:]]]
    )
    assert reloaded.outcomes[0].code == "step_remark"


def test_removing_an_earlier_exclusion_shifts_nothing(trial):
    whole = Project.from_dataset(dataset_from(trial), "Trial")
    project = add(whole, {"step": "exclude_row", "line": int(whole.data.lines[0])})
    project = add(project, saving(project))
    restored = remove_step(project, 0, Job()).data["y_fitted"].values
    np.testing.assert_array_equal(restored, [np.nan, *project.data["y_fitted"].values])


def test_a_corrected_count_loses_its_residual(saved, trial):
    cell = {"column": "y", "line": int(saved.data.lines[5]), "old": str(trial["y"][5]), "value": "77"}
    assert np.flatnonzero(add(saved, {"step": "correct_cell", **cell}).data["y_residual"].missing).tolist() == [3, 5]


def test_a_cut_off_step_is_refused(saved):
    step = saved.steps[0].model_dump()
    with pytest.raises(UserError) as refusal:
        parse_step({**step, "digests": step["digests"][:64]})
    assert refusal.value.code == "bad_step"
