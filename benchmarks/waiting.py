"""How long an analyst waits on awkward but ordinary studies: `python -m benchmarks.waiting`. All are simulated.

Each is timed as the command line in a fresh process, from a saved project or a workbook to a Word report.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter import Workbook

from benchmarks.reports import MAIN, measure
from engine.analyses.registry import parse_spec
from engine.arrays import Floats
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import SUFFIX, save_project

Study = tuple[dict[str, Any], dict[str, Any]]  # its columns, and the keys of its analysis


def counts(random: np.random.Generator, log_means: Floats) -> Any:
    return random.negative_binomial(2, 2 / (2 + np.exp(log_means))) * (random.random(len(log_means)) > 0.2)


def trial(people: int, sites: int = 0) -> Study:
    random = np.random.default_rng(0)
    arm, age, site = np.arange(people) % 2, random.normal(size=people), random.integers(sites or 1, size=people)
    y = counts(random, 1 - 0.3 * arm + 0.2 * age + random.normal(0, 0.3, sites or 1)[site])
    columns = {"y": y, "arm": np.where(arm, "B", "A"), "age": age, "site": np.char.add("s", site.astype(str))}
    return columns, {"outcome": "y", "group": "arm", "predictors": ["age", "site"] if sites else ["age"]}


def risk_curve(sites: int) -> Study:
    columns, keys = trial(2000, sites)
    columns["ill"] = 1 * (np.random.default_rng(1).random(2000) < (columns["y"] + 1) / (columns["y"] + 6))
    return columns, {"kind": "exposure_response", "outcome": "ill", "count": "y", "predictors": keys["predictors"]}


def many_outcomes(outcomes: int) -> Study:
    (columns, keys), random = trial(500), np.random.default_rng(1)
    made = {f"y{number}": counts(random, 1 + 0.2 * columns["age"]) for number in range(outcomes)}
    return columns | made, {**keys, "kind": "study", "outcome": None, "outcomes": [{"outcome": name} for name in made]}


def visits(people: int, each: int) -> Study:
    random, person = np.random.default_rng(0), np.repeat(np.arange(people), each)
    y = counts(random, 1 - 0.3 * (person % 2) + random.normal(0, 0.6, people)[person])
    columns = {"y": y, "arm": np.where(person % 2, "B", "A"), "id": person, "day": np.tile(np.arange(each) + 1, people)}
    return columns, {"kind": "repeated", "outcome": "y", "group": "arm", "subject": "id", "time": "day"}


def studies() -> Iterator[tuple[str, Study]]:
    yield "trial", trial(300)
    for sites in (20, 100, 200):
        yield f"{sites} sites", trial(2000, sites)
    yield "risk curve, 200 sites", risk_curve(200)
    yield "120 outcomes", many_outcomes(120)
    yield "10,000 by 5 visits", visits(10_000, 5)
    yield "200 by 365 days", visits(200, 365)


def save(study: Study, path: Path) -> None:
    columns, keys = study
    spec = parse_spec({key: value for key, value in keys.items() if value is not None})
    save_project(Project.from_dataset(dataset_from(columns), "Simulated").with_analysis(Analysis(spec)), path, Job())


def save_workbook(stray: str, path: Path) -> None:
    """The trial as a workbook, with any `stray` cell, and its analysis file at `path`."""
    columns, keys = trial(300)
    with Workbook(path.with_suffix(".xlsx")) as workbook:
        sheet = workbook.add_worksheet()
        for position, (name, values) in enumerate(columns.items()):
            sheet.write_column(0, position, [name, *values.tolist()])
        if stray:
            sheet.write(stray, "x")
    path.write_text(json.dumps({**keys, "data": path.with_suffix(".xlsx").name}))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--out", folder, "--as-written", "--export", "docx"]
        project, analysis = Path(folder) / f"study{SUFFIX}", Path(folder) / "study.json"
        for name, study in studies():
            save(study, project)
            measure(name, [sys.executable, MAIN, "run", project, *options])
        for stray in ("", "CQ1048576"):
            save_workbook(stray, analysis)
            measure(f"workbook {stray}", [sys.executable, MAIN, "run", analysis, *options])


if __name__ == "__main__":
    main()
