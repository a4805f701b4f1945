"""Steps of one analysis: what follows a renaming, where a repair goes, and who is accounted for."""

import json
from dataclasses import replace

import numpy as np
import pytest

from engine.analyses.registry import changed_spec, parse_spec, run_analysis
from engine.batch import run_file
from engine.data.construct import dataset_from
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.messages import UserError
from engine.project import Analysis, Project, Source
from engine.project.archive import open_project, save_project
from engine.project.changes import add_steps, remove_step
from engine.project.flow import flow, flow_summary
from engine.project.own_steps import add_own_steps, add_steps_seen_by
from engine.project.recovery import RecoveryWriter, recover
from engine.project.reloading import reload

VISITS = {
    "id": [1, 1, 2, 2, 3, 3, 4, 4],
    "arm": ["a", "a", "a", "a", "b", "b", "b", "b"],
    "ok": ["yes"] * 6 + ["no"] * 2,
    "y": [1, 2, 0, 999, 4, 1, 3, 3],
}
TOTAL = {"step": "collapse", "by": ["id"], "columns": [{"name": "y", "of": "y", "how": "sum"}]}
KEEP = {"step": "filter_rows", "conditions": [{"column": "ok", "test": "is", "value": "yes"}]}
JOB = Job()


def steps(*forms):
    return [parse_step(form) for form in forms]


def project_with(*own, **keys):
    specs = (parse_spec({"outcome": "y", "group": "arm", "steps": forms, **keys}) for forms in (own, ()))
    return Project(dataset_from(VISITS), tuple(Analysis(spec, id=name) for spec, name in zip(specs, "AB", strict=True)))


def cells(project, owner, name):
    data = project.rows_for(project.analysis(owner).spec, JOB)
    return [data[name].text(row) for row in range(len(data))]


def test_own_steps_follow_a_shared_renaming_and_its_removal_and_a_change_of_kind():
    project = before = project_with(KEEP, TOTAL)
    renamings = steps(
        {"step": "rename_column", "column": "y", "name": "falls"},
        {"step": "rename_column", "column": "ok", "name": "adhered"},
        {"step": "rename_levels", "column": "adhered", "names": {"yes": "Ja"}},
    )
    project = add_steps(project, renamings, JOB)
    assert [analysis.spec.outcome for analysis in project.analyses] == ["y", "falls"]
    assert cells(project, "A", "y") == ["3", "999", "5"]
    for _ in renamings:
        project = remove_step(project, 0, JOB)
    assert project.analyses == before.analyses
    assert changed_spec(before.analyses[0].spec, {"kind": "two_groups"}).steps == before.analyses[0].spec.steps


def test_a_missing_code_is_taken_out_before_it_is_totalled():
    project = project_with(TOTAL)
    assert "may hold a code" in project.seen_with(project.own_steps("A"), JOB).outcomes[0].text
    project = add_steps_seen_by(project, "A", steps({"step": "declare_missing", "column": "y", "values": ["999"]}), JOB)
    assert cells(project, "A", "y") == ["3", "", "5", "6"]


def test_a_correction_seen_through_a_filter_is_for_all_and_an_exclusion_is_not():
    correct = {"step": "correct_cell", "line": 5, "column": "y", "old": "999", "value": "9"}
    project = add_steps_seen_by(project_with(KEEP), "A", steps(correct, {"step": "exclude_row", "line": 2}), JOB)
    assert (cells(project, "A", "y"), cells(project, "B", "y")[:4]) == (["2", "0", "9", "4", "1"], ["1", "2", "0", "9"])


def test_a_missing_code_reaches_both_sides_of_an_append():
    other = Source(dataset_from({"id": [5], "y": [999]}), "more")
    forms = steps({"step": "sum", "name": "copy", "columns": ["y"]}, {"step": "append", "data": "more"})
    project = add_steps(project_with().with_others({other.key: other}), forms, JOB)
    project = add_steps(project, steps({"step": "declare_missing", "column": "y", "values": ["999"]}), JOB)
    assert "999" not in cells(project, "B", "y") + cells(project, "B", "copy")


def test_an_own_exclusion_follows_its_person_into_a_newer_export():
    project = Project(dataset_from({"id": ["p", "q", "r"], "y": [1, 2, 3]}), (Analysis(parse_spec({}), id="A"),))
    project = add_own_steps(project, "A", steps({"step": "exclude_row", "line": 3}), JOB)
    newer = Source(dataset_from({"id": ["o", "p", "q", "r"], "y": [0, 1, 2, 3]}), "newer")
    assert cells(reload(project, {None: newer}, JOB)[0], "A", "id") == ["o", "p", "r"]
    gone, notices = reload(project, {None: Source(dataset_from({"id": ["p", "r"], "y": [1, 3]}), "newer")}, JOB)
    assert notices[-1].code == "analysis_step_failed"
    with pytest.raises(UserError, match="cannot be applied"):
        cells(gone, "A", "id")


def test_the_excluded_are_counted_in_the_groups_that_a_later_step_gives_them():
    arms = Source(dataset_from({"id": [1, 2, 3, 4], "given": ["x", "y", "x", "y"]}), "arms")
    join = {"step": "join", "data": "arms", "on": {"id": "id"}}
    rename = {"step": "rename_levels", "column": "given", "names": {"x": "Drug", "y": "Placebo"}}
    project = project_with(KEEP, TOTAL, join, rename, group="given", models=["poisson"]).with_others({arms.key: arms})
    spec = project.analyses[0].spec
    stages = flow(
        project.seen_with(spec.steps, JOB), spec, run_analysis(project.rows_for(spec, JOB), spec, JOB, True), JOB
    )
    assert [(stage.what, stage.n, stage.by_group["Drug"], stage.by_group["Placebo"]) for stage in stages] == [
        ("read", 8, 4, 4),
        ("excluded", 2, 0, 2),
        ("regrouped", 3, 2, 1),
        ("missing", 0, 0, 0),
        ("analysed", 3, 2, 1),
    ]


def test_other_tables_are_saved_and_recovered_only_while_a_step_uses_them(tmp_path):
    events = Source(dataset_from({"id": [1, 1, 4], "note": ["a", "b", "c"]}), "events.csv")
    count = {"step": "count_events", "data": "events.csv", "on": {"id": "id"}, "name": "n"}
    project = replace(project_with(count).with_others({events.key: events}), starting_steps=tuple(steps(KEEP)))
    save_project(project, tmp_path / "a.countwise", JOB)
    RecoveryWriter(tmp_path / "copy").write(project, "", None, JOB)
    for opened in (open_project(tmp_path / "a.countwise", JOB), recover(tmp_path / "copy", JOB)):
        assert cells(opened, "A", "n") == list("22000011") and opened.starting_steps == project.starting_steps
    save_project(project.without_analysis("A"), tmp_path / "a.countwise", JOB)
    assert not open_project(tmp_path / "a.countwise", JOB).others


def test_an_analysis_file_names_no_key_and_its_export_finds_the_other_file(tmp_path):
    random = np.random.default_rng(0)
    (tmp_path / "people.csv").write_text("id,arm\n" + "".join(f"P{n},{'ab'[n % 2]}\n" for n in range(40)))
    (tmp_path / "events.csv").write_text("who\nMrs Smith\n" + "".join(f"p{n}\n" for n in random.integers(0, 40, 90)))
    count = {"step": "count_events", "data": "events.csv", "on": {"id": "who"}, "name": "y"}
    analysis = {"data": "people.csv", "outcome": "y", "group": "arm", "models": ["poisson"], "steps": [count]}
    (tmp_path / "a.json").write_text(json.dumps(analysis))
    run_file(tmp_path / "a.json", tmp_path / "out", ["html", "json"])
    run_file(tmp_path / "out" / "report.json", tmp_path / "again", [])
    first, again = (json.loads((tmp_path / folder / "results.json").read_text()) for folder in ("out", "again"))
    assert first["headline"] == again["headline"] and first["flow"][-1]["by_group"] == {"a": 20, "b": 20}
    written = "".join(path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir())
    assert "match nobody here: 1 row" in written and "Smith" not in written


@pytest.mark.parametrize("shared", [False, True])
def test_hidden_rows_and_empty_cells_are_settled_before_they_are_totalled(shared):
    data = replace(dataset_from(VISITS | {"y": [1, 2, np.nan, 5, 4, 1, 3, 3]}), hidden_lines=(3, 6))
    project = Project(data, project_with().analyses)
    project = add_steps(project, steps(TOTAL), JOB) if shared else add_own_steps(project, "A", steps(TOTAL), JOB)
    assert project.rows_for(project.analyses[0].spec, JOB).declared.hidden_rows.tolist() == [0, 2]
    for form in ({"step": "drop_hidden"}, {"step": "fill_empty", "column": "y"}):
        project = add_own_steps(project, "A", steps(form), JOB)
    assert cells(project, "A", "y") == ["1", "5", "1", "6"]
    assert not len(project.rows_for(project.analyses[0].spec, JOB).declared.hidden_rows)


def test_visits_that_are_totalled_by_their_subject_become_an_ordinary_analysis():
    project = add_own_steps(project_with(kind="repeated", subject="id", row="member"), "A", steps(TOTAL), JOB)
    spec = project.analysis("A").spec
    assert (spec.kind, spec.row, spec.subject, spec.group) == ("counts", "person", None, "arm")
    assert run_analysis(project.rows_for(spec, JOB), spec, JOB, as_written=True).values["n"] == 4


def test_a_manuscript_says_whom_a_filter_kept():
    rows = np.arange(80)
    data = dataset_from({"y": rows % 5, "arm": rows % 2 + 1, "ok": np.where(rows < 60, "yes", "no")})
    spec = parse_spec({"outcome": "y", "group": "arm", "models": ["poisson"], "steps": [KEEP]})
    view = Project(data).seen_with(spec.steps, JOB)
    stages = flow(view, spec, run_analysis(view.data, spec, JOB, as_written=True), JOB)
    assert list(flow_summary(view, spec, stages)) == [
        "The data held 80 records; 20 were excluded (10 with arm = 1 and 10 with arm = 2) to keep only those where ok "
        "was yes."
    ]
