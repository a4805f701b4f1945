"""How long the report of the 4 by 3 study takes in each format: `python -m benchmarks.reports`.

Each is timed as the command line in a fresh process, so it includes starting, fitting and checking all twelve outcomes.
The peer is R running the script of the same study, which fits the models but neither checks nor writes anything.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from engine.examples import xia_study
from engine.jobs import Job
from engine.project.archive import SUFFIX, save_project

MAIN = Path(__file__).parents[1] / "main.py"
FORMATS = ("docx", "pdf", "html", "xlsx", "csv", "tex", "r")


def measure(name: str, command: list[str | Path]) -> None:
    # An installed copy is compiled, and a checkout may not be.
    for package in ("engine", "gui"):
        compileall.compile_dir(MAIN.parent / package, quiet=1)
    started, processor, memory = time.perf_counter(), os.times(), 0
    child = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        memory = max(memory, child.memory_info().rss)
        time.sleep(0.02)
    if child.returncode:
        raise SystemExit(f"{name} failed")
    used = sum(os.times()[2:4]) - sum(processor[2:4])
    print(
        (f"{name:28}{time.perf_counter() - started:7.1f} s{used:7.1f} s of processor{memory / 1e6:6.0f} MB"), flush=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_project(xia_study.project(), folder / f"study{SUFFIX}", Job())
        run: list[str | Path] = [sys.executable, MAIN, "run", folder / f"study{SUFFIX}", "--out", folder]
        measure("results.json alone", run)
        for each in FORMATS:
            measure(f"with {each}", [*run, "--all-sections", "--export", each])
        measure("with all seven", [*run, "--all-sections", "--export", ",".join(FORMATS)])
        if shutil.which("Rscript"):
            measure("R, fits alone", ["Rscript", folder / "report.R"])


if __name__ == "__main__":
    main()
