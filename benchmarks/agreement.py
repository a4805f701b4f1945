"""Fits the examples in Countwise and, through the R script that it exports, in R. Prints the largest differences."""

import csv
import io
import subprocess
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from engine.analyses.registry import run_analysis
from engine.examples import rand, xia, xia_visits
from engine.jobs import Job
from engine.presenting.r.syntax import whole_script
from engine.project import Project

_MARK = "== table =="
_PACKAGES = ("base", "MASS", "pscl", "sandwich", "geepack", "glmmTMB")
_FAMILIES = ("nb1", "generalized_poisson")


def compared(project: Project, changes: dict[str, object]) -> list[dict[str, str]]:
    """The script's own table of agreement, which has a row for each model."""
    spec, job = project.analyses[0].spec.changed(changes), Job()
    result = run_analysis(project.data, spec, job)
    assert result.script
    script = whole_script([("Example", spec, result.script(job))])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.R"
        path.write_text(f'{script}\ncat("{_MARK}")\nwrite.csv(agreement, row.names = FALSE)\n', encoding="utf-8")
        output = subprocess.run(["Rscript", path], capture_output=True, encoding="utf-8", check=True).stdout
    return list(csv.DictReader(io.StringIO(output.partition(_MARK)[2])))


def figure(text: str, scale: float = 1, sign: str = "") -> str:
    if text == "NA":
        return ""
    value = float(text) * scale
    return "< 0.000001" if abs(value) < 1e-6 else f"{float(f'{value:.1e}'):{sign}f}".rstrip("0").rstrip(".")


def main() -> None:
    threadpool_limits(1)
    versions = "; ".join(f'cat("{name}", format(packageVersion("{name}")), "\\n")' for name in _PACKAGES)
    subprocess.run(["Rscript", "-e", versions], check=True)
    examples: dict[str, tuple[Project, dict[str, object]]] = {
        "HIV prevention trial (simulated)": (xia.project(), {}),
        "The same, further families": (xia.project(), {"models": _FAMILIES}),
        "Doctor visits": (rand.project(), {}),
        "Three visits in one model (simulated)": (xia_visits.project(), {}),
    }
    for title, (project, changes) in examples.items():
        print(f"\n{title}\n\n| Model | Estimates | Errors, % | Log-likelihood | Verdict |\n{'| --- ' * 5}|")
        for row in compared(project, changes):
            gaps = figure(row["gap"]), figure(row["se_gap"], 100), figure(row["loglik_gap"], sign="+")
            print("| " + " | ".join([row["model"], *gaps, row["verdict"]]) + " |", flush=True)


if __name__ == "__main__":
    main()
