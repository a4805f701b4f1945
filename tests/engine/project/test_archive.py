import errno
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.analyses.counts.spec import CountsSpec
from engine.atomic import clear_drafts
from engine.batch import run_file
from engine.data.construct import dataset_from
from engine.data.dataset import Column, Dataset, Kind
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_pasted
from engine.data.steps.registry import STEPS, parse_step
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.project import Analysis, Project, Source, archive
from engine.project.archive import open_project, save_project
from engine.project.recovery import RecoveryWriter, recover, unsaved_in
from engine.project.stored_runs import recall

ROOT = Path(__file__).parents[3]
SAMPLE = Path(__file__).with_name("format-1.countwise")
TEXT = st.text(max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def columns(draw, name, rows):
    kind, label, doubt = draw(st.sampled_from(Kind)), draw(TEXT), draw(TEXT)
    if kind is Kind.CATEGORY:
        levels = tuple(draw(st.lists(TEXT, unique=True, max_size=4)))
        codes = draw(st.lists(st.integers(-1, len(levels) - 1), min_size=rows, max_size=rows))
        return Column(name, kind, np.array(codes, np.int32), levels, label, doubt=doubt)
    values = np.array(draw(st.lists(st.floats(allow_infinity=False), min_size=rows, max_size=rows)), float)
    strays = {row: draw(TEXT) for row in np.flatnonzero(np.isnan(values)).tolist() if draw(st.booleans())}
    labels = draw(st.dictionaries(st.floats(-9, 99), TEXT, max_size=2))
    lines = tuple(draw(st.lists(st.integers(1, 9), max_size=2)))
    return Column(name, kind, values, (), label, strays, doubt, labels, draw(TEXT), draw(st.booleans()), lines)


@st.composite
def projects(draw):
    names = draw(st.lists(TEXT, min_size=1, max_size=4, unique=True))
    lines = np.array(sorted(draw(st.sets(st.integers(1, 10**7), max_size=6))), int)
    data = Dataset(
        tuple(draw(columns(name, len(lines))) for name in names), lines, draw(TEXT), tuple(lines[:1].tolist())
    )
    source = Source(data, draw(TEXT), draw(st.none() | st.just(Path("é/a b.csv"))), draw(st.none() | st.just({"a": 1})))
    source = replace(source, notices=(Notice("set_aside_note", draw(TEXT), quoting=draw(st.none() | TEXT)),))
    name = st.sampled_from(names)
    specs = st.builds(
        CountsSpec, outcome=st.none() | name, predictors=st.lists(name), reference=st.dictionaries(name, TEXT)
    )
    analyses = st.builds(Analysis, specs, TEXT, results=st.none() | st.dictionaries(TEXT, JSON, max_size=2))
    forms = st.one_of(
        st.fixed_dictionaries({"step": st.just("label_column"), "column": name, "label": TEXT}),
        st.fixed_dictionaries({"step": st.just("exclude_row"), "line": st.sampled_from([0, *lines.tolist()])}),
    )
    steps = tuple(map(parse_step, draw(st.lists(forms, max_size=3))))
    return Project(analyses=tuple(draw(st.lists(analyses, max_size=2))), source=source, steps=steps).replayed(Job())


def everything(project):
    source = project.source
    read = (source.dataset.fingerprint, source.dataset.line_word, source.name, source.path, source.options)
    return read, source.notices, project.data.fingerprint, project.steps, project.outcomes, project.analyses


def refusal(path):
    with pytest.raises(UserError) as caught:
        open_project(path, Job())
    return caught.value.code


def edited_sample(path, edit):
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(path, "w") as new:
        manifest = json.loads(old.read("project.json"))
        edit(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "project.json" else old.read(name))
    return path


@settings(derandomize=True, deadline=None, max_examples=60)
@given(projects())
def test_any_project_survives_saving_and_opening(tmp_path_factory, project):
    path = tmp_path_factory.getbasetemp() / "any.countwise"
    save_project(project, path, Job())
    assert everything(open_project(path, Job())) == everything(project)


def test_a_project_needs_no_data(tmp_path):
    project = Project().with_analysis(Analysis(CountsSpec(), "Plan", results={"rates": [0.05]}))
    save_project(project, tmp_path / "plan.countwise", Job())
    opened = open_project(tmp_path / "plan.countwise", Job())
    assert (opened.data, opened.analyses) == (None, project.analyses)


def test_a_reshaping_of_format_1_gives_the_very_table_that_it_did(tmp_path):
    def label_everything(manifest):
        for column in manifest["source"]["columns"]:
            column["label"] = f"Drinks at {column['name']}"

    project = open_project(edited_sample(tmp_path / "labelled.countwise", label_everything), Job())
    assert (project.data["drinks"].label, project.others, project.starting_steps) == ("", {}, ())
    steps = [parse_step(json.loads(step.model_dump_json().replace(',"label":""}', "}"))) for step in project.steps]
    assert replace(project, steps=tuple(steps)).replayed(Job()).data["drinks"].label == "Drinks"


def test_the_sample_of_format_1_opens():
    project = open_project(SAMPLE, Job())
    assert not project.notices
    assert len({step.step for step in project.steps} & set(STEPS)) == 18
    shown = {name: [project.data[name].text(row) for row in range(4)] for name in ("group", "visit", "drinks", "days")}
    assert shown == {
        "group": ["Control", "Control", "Brief advice", "Brief advice"],
        "visit": ["0", "3", "0", "3"],
        "drinks": ["4", "0", "10", ""],
        "days": ["91", "91", "90", "90"],
    }
    (analysis,) = project.analyses
    assert (analysis.name, analysis.spec.reference) == ("Drinks", {"group": "Control"})


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda manifest: manifest.update(version=3, novelty=1), "project_newer"),
        (
            lambda manifest: manifest.update(written_by="99") or manifest["work"]["steps"].append({"step": "?"}),
            "project_newer",
        ),
        (lambda manifest: manifest.update(format="other"), "project_damaged"),
        (lambda manifest: manifest["source"].update(rows=3), "project_damaged"),
        (lambda manifest: manifest["source"]["columns"][1].update(levels=[]), "project_damaged"),
        (lambda manifest: manifest.pop("work"), "project_damaged"),
    ],
)
def test_unusable_projects_get_a_message(tmp_path, edit, code):
    assert refusal(edited_sample(tmp_path / "edited.countwise", edit)) == code


def test_format_1_keeps_every_kind_of_analysis_and_its_simulations():
    project = open_project(SAMPLE.with_name("format-1-every-kind.countwise"), Job())
    assert len({analysis.spec.kind for analysis in project.analyses}) == 9
    kept = [analysis for analysis in project.analyses if analysis.results]
    assert len(kept) == 4
    for each in kept:
        *answer, note = recall(project.data, each.spec, each.results, Job()).answer
        assert answer and "simulated by Countwise 0.1.0" in note.text


def test_a_member_larger_than_its_rows_allow_is_not_unpacked(tmp_path, monkeypatch):
    path = edited_sample(tmp_path / "edited.countwise", lambda manifest: manifest["source"].update(rows=2))
    unpack, unpacked = archive._unpack, []
    monkeypatch.setattr(archive, "_unpack", lambda file, name, job: unpacked.append(name) or unpack(file, name, job))
    assert (refusal(path), unpacked) == ("project_damaged", ["project.json"])


def test_a_project_of_format_1_is_saved_as_format_2_with_nothing_lost(tmp_path):
    project, path = open_project(SAMPLE, Job()), tmp_path / "again.countwise"
    save_project(project, path, Job())
    assert json.loads(zipfile.Path(path, "project.json").read_bytes())["version"] == 2
    assert everything(open_project(path, Job())) == everything(project)


def test_notices_of_the_import_reach_the_reports_of_a_saved_project(tmp_path):
    reading = read_pasted("y,arm\n0,a\n3,b\n1,a\n2,b\n\nNote: Ms Vale withdrew\n", ReadOptions(), Job())
    project = Project.from_reading(reading).with_analysis(Analysis(CountsSpec(outcome="y", models=("poisson",))))
    save_project(project, tmp_path / "work.countwise", Job())
    run_file(tmp_path / "work.countwise", tmp_path, ["html"])
    for name in ("results.json", "report.html"):
        written = (tmp_path / name).read_text(encoding="utf-8")
        assert "Set aside line 7 as notes." in written and "Ms Vale" not in written


def test_a_changed_byte_is_noticed_or_harmless(tmp_path):
    whole, expected, path = SAMPLE.read_bytes(), everything(open_project(SAMPLE, Job())), tmp_path / "hurt.countwise"
    for position in range(0, len(whole), 5):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            assert everything(open_project(path, Job())) == expected
        except UserError as error:
            assert error.code in ("project_damaged", "project_too_large")


def test_cut_off_absent_and_oversized_files(tmp_path, monkeypatch):
    path = tmp_path / "part.countwise"
    assert refusal(path) == "cannot_read"
    for size in (0, 500):
        path.write_bytes(SAMPLE.read_bytes()[:size])
        assert refusal(path) == "project_damaged"
    monkeypatch.setattr(archive, "MOST_UNPACKED_BYTES", 100)
    assert refusal(SAMPLE) == "project_too_large"


def test_the_source_file_is_never_written(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("y\n1\n")
    data = dataset_from({"y": [1]})
    with pytest.raises(UserError) as caught:
        save_project(Project(data, source=Source(data, path.name, path)), path, Job())
    assert (caught.value.code, path.read_text()) == ("source_file", "y\n1\n")


def test_a_full_disk_leaves_the_previous_file(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "work.countwise"
    path.write_bytes(SAMPLE.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError) as caught:
        save_project(Project(), path, Job())
    assert caught.value.code == "cannot_write"
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], SAMPLE.read_bytes())


HALF_SAVED = """
import sys
from dataclasses import replace
from pathlib import Path
import numpy as np
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Project
from engine.project.archive import save_project
from engine.project.recovery import RecoveryWriter

def wait_to_be_killed(progress):
    if progress.done == 3:
        print("saving", flush=True)
        sys.stdin.read()

project = Project.from_dataset(dataset_from({name: np.random.rand(20_000) for name in "abcd"}), "newer")
path, job = Path(sys.argv[1]), Job(wait_to_be_killed)
RecoveryWriter(path).write(project, "newer", None, job) if path.is_dir() else save_project(project, path, job)
"""


def kill_while_saving(path):
    command = [sys.executable, "-c", HALF_SAVED, path]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as saver:
        assert saver.stdout.readline() == "saving\n"
        saver.kill()


def test_a_kill_while_saving_leaves_the_work_intact(tmp_path):
    project, path, folder = open_project(SAMPLE, Job()), tmp_path / "work.countwise", tmp_path / "recovery"
    save_project(project, path, Job())
    RecoveryWriter(folder).write(project, "work", path, Job())
    for target in (folder, path):
        kill_while_saving(target)
    assert next(tmp_path.glob(".*.part")).stat().st_size > 100_000
    assert everything(open_project(path, Job())) == everything(recover(folder, Job())) == everything(project)
    assert unsaved_in(folder).saved_as == path
    clear_drafts()
    assert not list(tmp_path.rglob("*.part"))


def test_recovery_writes_the_data_once_and_privately(tmp_path):
    project, folder = open_project(SAMPLE, Job()), tmp_path / "recovery"
    writer = RecoveryWriter(folder)
    writer.write(project, "work", None, Job())
    written = [(path, path.stat().st_ino) for path in folder.glob("*.countwise")]
    writer.write(project.with_analysis(Analysis(CountsSpec())), "work", None, Job())
    assert [(path, path.stat().st_ino) for path in folder.glob("*.countwise")] == written
    assert len(recover(folder, Job()).analyses) == 2
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir()))


def test_running_a_project_reports_a_step_that_does_not_apply(tmp_path):
    source = Source(dataset_from({"y": [0, 1, 4, 2, 0, 7, 1, 3]}), "simulated")
    steps, analyses = (parse_step({"step": "exclude_row", "line": 99}),), (Analysis(CountsSpec(outcome="y")),)
    save_project(Project(analyses=analyses, source=source, steps=steps), tmp_path / "work.countwise", Job())
    assert run_file(tmp_path / "work.countwise", tmp_path, ["xlsx"])
    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    assert [notice["code"] for notice in results["notices"]] == ["steps_not_applied"]
