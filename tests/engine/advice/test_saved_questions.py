"""Projects of format 1 open with their answers, and with their questions open."""

import json
import zipfile
from pathlib import Path

import pytest

from engine.messages import Notice
from engine.project.archive import open_project
from engine.project.drafts import chapter_of
from tests.engine.advice.asking import (
    JOB,
)

SAMPLES = Path(__file__).parents[1] / "project"


@pytest.mark.parametrize("name", ["format-1", "format-1-every-kind"])
def test_the_saved_samples_open_with_every_answer(name):
    project = open_project(SAMPLES / f"{name}.countwise", JOB)
    assert not any(isinstance(chapter_of(project, one, "", JOB).outcome, Notice) for one in project.analyses)


def test_a_format_1_project_opens_with_its_questions_open_and_keeps_its_dismissals_and_control(tmp_path):
    """The saved sample, with a 999 typed into it and other answers in its first analysis."""
    with zipfile.ZipFile(SAMPLES / "format-1-every-kind.countwise") as saved:
        members = {name: saved.read(name) for name in saved.namelist()}
    manifest = json.loads(members["project.json"])
    first = manifest["work"]["analyses"][0]
    data = open_project(SAMPLES / "format-1-every-kind.countwise", JOB).data
    typed = {
        "step": "correct_cell",
        "line": int(data.lines[0]),
        "column": "y",
        "old": data["y"].text(0),
        "value": "999",
    }
    manifest["work"]["steps"] = [typed]
    dismissing = first["spec"] | {"dismissed": ["999 in y", "person repeats"]}
    specs = [first["spec"], dismissing, dismissing | {"reference": {}}]
    manifest["work"]["analyses"] = [first | {"id": str(number), "spec": one} for number, one in enumerate(specs)]
    with zipfile.ZipFile(tmp_path / "old.countwise", "w") as old:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            old.writestr(name, content)
    project = open_project(tmp_path / "old.countwise", JOB)
    asked, dismissed, unnamed = (chapter_of(project, one, "", JOB).outcome for one in project.analyses)
    assert asked.code == "question_open" and "999" in asked.in_full
    assert dismissed.values["headline"]["level"] == "Advice"
    assert unnamed.values["headline"]["level"] == "Control"
