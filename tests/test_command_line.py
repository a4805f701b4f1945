import json
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from engine.examples import xia
from engine.jobs import Job
from engine.project import Analysis
from engine.project.archive import save_project
from gui.command_line import main

ROWS = "drinks,arm\n0,A\n2,A\n5,A\n1,A\n0,B\n0,B\n1,B\n3,B\n,B\n"


def strict(path):
    return json.loads(path.read_text(encoding="utf-8"), parse_constant=pytest.fail)


@pytest.fixture
def run(tmp_path):
    def run(analysis, *options, rows=ROWS):
        (tmp_path / "data.csv").write_text(rows)
        (tmp_path / "analysis.json").write_text(analysis if isinstance(analysis, str) else json.dumps(analysis))
        return main(["run", str(tmp_path / "analysis.json"), "--out", str(tmp_path / "out"), *options])

    return run


def test_an_analysis_file_gives_results_and_reports(run, tmp_path):
    assert run({"data": "data.csv", "outcome": "drinks", "group": "arm"}, "--export", "xlsx,csv") == 0
    results = strict(tmp_path / "out/results.json")
    assert (results["n"], results["n_dropped"], results["seed"]) == (8, 1, 2012)
    assert results["headline"]["ratio"] == pytest.approx(0.5)
    assert len(openpyxl.load_workbook(tmp_path / "out/report.xlsx").sheetnames) > 5
    assert list((tmp_path / "out/report").glob("*.csv"))


@pytest.mark.parametrize(
    ("analysis", "options", "word"),
    [
        ("{", [], "analysis.json"),
        ("[]", [], "analysis.json"),
        ({"outcome": "drinks"}, [], '"data"'),
        ({"data": 3, "outcome": "drinks"}, [], '"data"'),
        ({"data": "gone.csv", "outcome": "drinks"}, [], "gone.csv"),
        ({"data": "data.csv"}, [], "outcome"),
        ({"data": "data.csv", "outcome": "drinks", "predictor": []}, [], '"predictor"'),
        ({"data": "data.csv", "outcome": "drinks", "predictors": "arm"}, [], '"predictors"'),
        ({"data": "data.csv", "outcome": "drinks", "kind": "magic"}, [], "magic"),
        ({"data": "data.csv", "outcome": "drinks", "read": {"separator": "x"}}, [], "separator"),
        ({"data": "data.csv", "outcome": "drinks"}, ["--export", "mp3"], "mp3"),
    ],
)
def test_what_cannot_be_used_exits_2_with_a_sentence(run, tmp_path, capsys, analysis, options, word):
    assert run(analysis, *options) == 2
    assert word in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_text_in_the_outcome_names_column_value_and_line(run, capsys):
    assert run({"data": "data.csv", "outcome": "drinks"}, rows=ROWS.replace("5,A", "10+,A")) == 2
    assert '"drinks" has "10+" on line 4' in capsys.readouterr().err


def test_a_project_runs_without_qt_and_goes_on_past_a_failure(tmp_path):
    project = xia.project().with_analysis(Analysis(xia.SPEC.changed({"outcome": "gone"})))
    save_project(project, tmp_path / "trial.countwise", Job())
    script = "import sys, main; code = main.main(sys.argv[1:]); sys.exit(code or 'PySide6' in sys.modules)"
    command = [sys.executable, "-c", script, "run", tmp_path / "trial.countwise", "--out", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    first, second = strict(tmp_path / "results.json")["analyses"]
    assert (first["n"], second["status"]) == (479, "failed")


def test_a_trial_reaches_word_without_the_slow_libraries_that_it_does_not_use(tmp_path):
    save_project(xia.project(), tmp_path / "trial.countwise", Job())
    script = "import sys, main; main.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "run", tmp_path / "trial.countwise", "--out", tmp_path, "--export", "docx"]
    loaded = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout.split()
    assert (tmp_path / "report.docx").exists() and "docx" in loaded
    assert not {"pandas", "statsmodels", "scipy.stats", "scipy.optimize", "matplotlib.figure"}.intersection(loaded)


def test_every_format_is_written_and_the_analysis_file_runs_again(run, tmp_path):
    analysis = {"data": "data.csv", "outcome": "drinks", "group": "arm", "models": ["nb"], "confidence": 0.9}
    assert run(analysis, "--export", "docx,pdf,html,xlsx,csv,tex,r") == 0
    endings = ("", ".docx", ".pdf", ".html", ".xlsx", ".tex", ".R", ".json")
    assert {path.name for path in (tmp_path / "out").glob("report*")} == {f"report{each}" for each in endings}
    assert main(["run", str(tmp_path / "out/report.json"), "--out", str(tmp_path / "again")]) == 0
    assert strict(tmp_path / "again/results.json") == strict(tmp_path / "out/results.json")


def test_names_in_another_letter_case_give_the_same_results_unless_ambiguous(run, tmp_path):
    analysis = {"data": "data.csv", "outcome": "drinks", "group": "arm", "models": ["poisson"]}
    run(analysis)
    clean = strict(tmp_path / "out/results.json")
    assert run(analysis, rows=ROWS.upper()) == 0
    assert strict(tmp_path / "out/results.json") == clean
    assert run(analysis, rows="Drinks,DRINKS,arm\n1,2,A\n0,4,A\n3,1,B\n2,2,B\n") == 2


def test_the_files_free_text_and_single_values_leave_only_when_row_level_data_are_asked_for(run, tmp_path):
    people = [f"{n % 4},{'AB'[n % 2]},0{n % 9 + 1}/02/61,{45000 + n},Ward {n % 3}" for n in range(20)]
    rows = [
        "Patients of Dr Okafor",
        "drinks,arm,born,visit date,carer",
        *people,
        "1,A,25/12/58,45100,Imogen Vale",
        "2,B,25/12/58,45100,imogen vale",
        "",
        "Note: patient 48008 withdrew",
    ]
    secrets = ["Okafor", "48008", "01/02/61", "45000", "Imogen"]
    analysis = {"data": "data.csv", "outcome": "drinks", "group": "arm", "models": ["poisson"]}
    for options, quoted in (([], []), (["--row-level"], secrets)):
        assert run(analysis, "--export", "html", "--all-sections", *options, rows="\n".join(rows)) == 0
        for name in ("results.json", "report.html"):
            written = re.sub(
                r"(?s)<svg.*?</svg>|base64,[^\"]*|\d\.\d+", "", (tmp_path / "out" / name).read_text("utf-8")
            )
            assert [secret for secret in secrets if secret in written] == quoted
            assert "Set aside line 26 as notes" in written


def test_a_count_whose_values_all_have_labels_is_analysed_by_its_numbers(run, tmp_path):
    frame = pd.DataFrame({"y": [0, 2, 4, 2, 0, 0, 2, 2], "arm": [1, 1, 1, 1, 2, 2, 2, 2]})
    labels = {"y": {0: "None", 2: "Two", 4: "Four"}, "arm": {1: "Usual", 2: "App"}}
    pyreadstat.write_sav(frame, str(tmp_path / "data.sav"), variable_value_labels=labels)
    assert run({"data": "data.sav", "outcome": "y", "group": "arm", "models": ["poisson"]}) == 0
    headline = strict(tmp_path / "out/results.json")["headline"]
    assert (headline["level"], headline["ratio"]) == ("App", pytest.approx(0.5))


def test_an_open_question_stops_the_run_and_names_the_keys_that_settle_it(run, tmp_path, capsys):
    analysis, rows = {"data": "data.csv", "outcome": "drinks", "group": "arm"}, ROWS + "999,B\n"
    assert run(analysis, rows=rows) == 2 and not (tmp_path / "out").exists()
    question, *replies = capsys.readouterr().err.split("\n\n")[0].splitlines()
    assert '999 in "drinks"' in question
    for reply, n in zip(replies, (8, 9), strict=True):
        assert run(analysis | json.loads("{" + reply.partition(": ")[2] + "}"), rows=rows) == 0
        assert strict(tmp_path / "out/results.json")["n"] == n
    assert run(analysis, "--as-written", rows=rows) == 0
    assert strict(tmp_path / "out/results.json")["notices"][0]["code"] == "suspicious_code"
