from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.spec import Spec
from engine.project import Analysis, Project, Source
from engine.project.changes import add_steps, remove_step
from engine.project.reloading import reload
from engine.project.renaming import following_column

SPEC = CountsSpec(outcome="y", predictors=("arm", "arm:x", "arm:y"), group="arm", reference={"arm": "b"})
COLUMNS = {"y": [1, 999, 3, 4], "x": [1, 1, 1, 1], "arm": ["a", "b", "c", "b"], "arm:y": [0, 1, 0, 1]}
SUM = {"step": "sum", "name": "total", "columns": ["x", "y"]}


def prepared(*forms, columns=COLUMNS):
    project = Project.from_dataset(dataset_from(columns), "test").with_analysis(Analysis(SPEC))
    return add_steps(project, [parse_step(form) for form in forms], Job())


def rename(column, name):
    return {"step": "rename_column", "column": column, "name": name}


def relevel(column="arm", **names):
    return {"step": "rename_levels", "column": column, "names": names}


def keep(column, value):
    return {"step": "filter_rows", "conditions": [{"column": column, "test": "is", "value": value}]}


def reloaded(project, columns):
    return reload(project, {None: Source(dataset_from(columns), "newer")}, Job())


def test_analyses_follow_renamed_columns_and_levels_there_and_back():
    project = prepared(rename("arm", "group"), relevel("group", b="Control"), keep("group", "Control"))
    spec = project.analyses[0].spec
    assert (spec.predictors, spec.group, spec.reference) == (
        ("group", "group:x", "arm:y"),
        "group",
        {"group": "Control"},
    )
    for order in ((0, 0), (1, 0)):
        back = remove_step(remove_step(project, order[0], Job()), order[1], Job())
        assert back.analyses[0].spec == SPEC
        assert not back.notices
        assert back.data.lines.tolist() == [3, 5]


def test_removing_the_first_of_two_renamings_keeps_the_second():
    project = remove_step(prepared(rename("y", "p"), rename("p", "q")), 0, Job())
    assert project.analyses[0].spec.outcome == "q"
    assert project.data["q"].values[1] == 999
    project = remove_step(prepared(relevel(b="p"), relevel(p="q")), 0, Job())
    assert project.analyses[0].spec.reference == {"arm": "q"}
    assert project.data["arm"].levels == ("a", "q", "c")


def test_a_later_merge_survives_removing_the_name_that_it_merged_into():
    project = remove_step(prepared(relevel(b="p"), relevel(c="p")), 0, Job())
    assert project.data["arm"].levels == ("a", "p")
    assert project.analyses[0].spec.reference == {"arm": "p"}


def test_a_renaming_stays_while_its_old_name_is_in_use():
    project = prepared(rename("y", "raw"), {"step": "log_plus_one", "name": "y", "column": "raw"})
    with pytest.raises(UserError) as refusal:
        remove_step(project, 0, Job())
    assert refusal.value.code == "step_needed"


def test_nested_models_of_any_kind_follow():
    class Outcome(BaseModel):
        column_fields: ClassVar = ("outcome", "baseline")
        outcome: str
        measure: str
        baseline: str | None = None

    class Study(Spec):
        column_fields = ("outcomes",)
        outcomes: tuple[Outcome, ...]

    spec = Study(
        kind="study", outcomes=[{"outcome": "y", "measure": "y"}, {"outcome": "x", "measure": "", "baseline": "y"}]
    )
    first, second = following_column(spec, "y", "z", {"x", "y"}).outcomes
    assert (first.outcome, first.measure, second.outcome, second.baseline) == ("z", "y", "x", "z")


def test_a_repair_reaches_variables_made_earlier():
    missing = {"step": "declare_missing", "column": "drinks", "values": ["999"]}
    fix = {"step": "correct_cell", "column": "drinks", "line": 4, "old": "3", "value": "30"}
    project = prepared(SUM, rename("y", "drinks"), missing, fix)
    np.testing.assert_array_equal(project.data["total"].values, [2, np.nan, 31, 5])


def test_a_repair_reaches_an_earlier_filter_through_renamed_levels():
    fix = {"step": "correct_cell", "column": "arm", "line": 3, "old": "Control", "value": "a"}
    assert prepared(keep("arm", "b"), relevel(b="Control"), fix).data.lines.tolist() == [5]


def test_a_step_whose_input_is_removed_says_so():
    project = remove_step(prepared(SUM, keep("total", "2")), 0, Job())
    assert [notice.code for notice in project.notices] == ["step_not_applied"]
    assert len(project.data) == 4


def test_a_visit_is_still_meant_when_an_earlier_filter_goes():
    measures = [{"name": "n", "columns": ["x", "y"]}]
    reshape = {"step": "reshape_long", "time": "t", "times": ["0", "1"], "measures": measures}
    fix = {"step": "correct_cell", "column": "n", "line": 2, "occasion": "1", "old": "1", "value": "7"}
    project = remove_step(prepared(reshape, keep("t", "1"), fix), 1, Job())
    assert project.data["n"].values[:2].tolist() == [1, 7]
    assert remove_step(project, 0, Job()).notices


def test_reloading_says_what_no_longer_applies():
    project, notices = reloaded(prepared(SUM, relevel(b="Control")), {"x": [1, 2], "arm": ["b", "a"], "arm:y": [0, 0]})
    assert [outcome and outcome.code for outcome in project.outcomes] == ["unknown_column", None]
    assert [notice.code for notice in notices] == ["reloaded", "analysis_column_gone"]
    assert project.data["arm"].text(0) == "Control"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        pytest.param({"id": [1, 2, 3], "y": [0, 0, 0]}, {"id": [4, 3, 1, 2], "y": [0, 5, 0, 0]}, 5, id="reordered"),
        pytest.param({"y": [0, 0, 0]}, {"y": [0, 0, 0]}, 3, id="twins in the same file"),
        pytest.param({"y": [0, 7, 0]}, {"y": [1, 0, 7, 0], "more": [1, 2, 3, 4]}, 4, id="only additions"),
        pytest.param({"y": [0, 7, 0]}, {"y": ["0", "7", "0"]}, 3, id="another type"),
        pytest.param({"id": [1, 2, 3], "y": [0, 1, 0]}, {"id": [1, 2, 3], "y": [0, 2, 0]}, None, id="changed"),
        pytest.param({"Study ID": [4, 9], "y": [0, 1]}, {"Study ID": [9, 4], "y": [2, 0]}, 2, id="changed, same ID"),
        pytest.param({"id": [4, 9], "y": [0, 1]}, {"id": [9, 9], "y": [2, 3]}, None, id="changed, ID repeats"),
        pytest.param({"STUDYID": [4] * 3, "y": [0, 7, 1]}, {"STUDYID": [4] * 3, "y": [7, 8, 1]}, None, id="shared ID"),
        pytest.param(
            {"record_id": [1, 2], "age": [30, 41], "y": [np.nan] * 2},
            {"record_id": [1, 2, 3], "age": [30, 41, 52], "y": [4, 0, 1]},
            3,
            id="a visit filled in",
        ),
        pytest.param(
            {"id": [1, 2, 3], "age": [30, 41, 52], "y": [np.nan] * 3},
            {"id": [1, 2, 3], "age": [41, 52, 63], "y": [4, 0, 1]},
            None,
            id="filled in and renumbered",
        ),
        pytest.param({"id": [1, 2, 3], "y": [0, 0, 0]}, {"id": [1, 3], "y": [0, 0]}, None, id="gone"),
        pytest.param({"id": [1, 2, 3], "y": [0, 0, 4]}, {"id": [1, 2, 3], "y": [0, 0, 6]}, 3, id="another changed"),
        pytest.param({"id": range(4), "y": [5, 0, 0, 8]}, {"id": range(3), "y": [5, 0, 8]}, None, id="renumbered"),
        pytest.param({"y": [0, 7, 0]}, {"y": [0, 7, 0, 7]}, None, id="gained a twin"),
        pytest.param({"y": [7, 7, 0]}, {"y": [7, 0]}, None, id="lost a twin"),
        pytest.param({"y": [0, 7, 1]}, {"y": [7, 8, 1]}, None, id="another took the value"),
        pytest.param({"id": [1, 2], "y": [0, 7]}, {"y": [0, 7]}, None, id="the ID has gone"),
        pytest.param({"X": range(40), "y": [0] * 40}, {"X": range(39), "y": [0] * 39}, None, id="row numbers"),
    ],
)
def test_where_an_excluded_row_is_in_a_newer_export(old, new, line):
    project, _ = reloaded(prepared({"step": "exclude_row", "line": 3}, columns=old), new)
    excluded = set(project.source.dataset.lines.tolist()) - set(project.data.lines.tolist())
    assert excluded == ({line} if line else set())
    assert bool(project.notices) == (line is None)


def test_a_row_that_is_lost_is_described_and_stays_lost():
    project = prepared({"step": "exclude_row", "line": 3}, columns={"y": [0, 1], "id": [507, 612]})
    project, _ = reloaded(project, {"y": [0, 2], "id": [507, 999]})
    project, _ = reloaded(project, {"y": [0, 2], "id": [507, 999]})
    assert "612" in project.steps[0].lost
    assert len(project.data) == 2


PEOPLE = st.lists(
    st.tuples(st.sampled_from([11, 25, 38, 47]), st.integers(0, 1), st.sampled_from("ab")), min_size=2, max_size=8
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(PEOPLE, PEOPLE, st.data())
def test_a_correction_never_lands_on_another_person(old, added, data):
    def table(rows):
        return dict(zip(("id", "y", "arm"), zip(*rows, strict=True), strict=True))

    target = data.draw(st.integers(0, len(old) - 1))
    new = data.draw(st.permutations(added + [row for row in old if data.draw(st.booleans())]))
    fix = {"step": "correct_cell", "column": "y", "line": target + 2, "old": old[target][1], "value": "50"}
    project, _ = reloaded(prepared(fix, columns=table(old)), table(new))
    corrected = [new[row] for row in np.flatnonzero(project.data["y"].values == 50)]
    certain = new == old or old.count(old[target]) == new.count(old[target]) == 1
    expected = [old[target]] * certain
    if old[target] not in new and all(len({row[0] for row in rows}) == len(rows) for rows in (old, new)):
        expected = [row for row in new if row[:2] == old[target][:2]]
    assert corrected == expected
    assert bool(project.notices) != bool(expected)
