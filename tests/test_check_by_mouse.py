"""The Windows build runs the check itself. These show that it accepts the right files, and no others."""

import pytest

from engine.analyses.registry import parse_spec
from engine.batch import run_file
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import save_project
from scripts.check_by_mouse import check_files, simulate


def test_the_files_must_hold_the_analysis_of_the_simulated_trial(tmp_path):
    ratio = simulate(tmp_path / "simulated.csv")
    project = Project.from_reading(read_table(tmp_path / "simulated.csv", ReadOptions(), Job()))
    right, ungrouped = tmp_path / "right.countwise", tmp_path / "ungrouped.countwise"
    for path, keys in ((right, {"group": "arm"}), (ungrouped, {})):
        save_project(project.with_analysis(Analysis(parse_spec({"outcome": "visits", **keys}))), path, Job())
    run_file(right, tmp_path, ["docx"])
    (report,) = tmp_path.glob("*.docx")

    check_files(report, right, ratio)
    with pytest.raises(SystemExit, match="Word file"):
        check_files(report, right, 1 / ratio)
    with pytest.raises(SystemExit, match="project"):
        check_files(report, ungrouped, ratio)
