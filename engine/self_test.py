"""The engine's half of `countwise --self-test`. It follows the registries, so whatever is added to them is tried."""

import csv
import json
import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import resources
from engine.analyses.registry import KINDS, changed_spec, run_analysis
from engine.batch import run_file
from engine.data.reading.formats.registry import FORMATS, FileFormat
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.examples import EXAMPLES, Example
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import SUFFIX, open_project, save_project
from engine.project.drafts import Chapter, Draft, analysis_draft
from engine.report.export.registry import EXPORTERS, export
from engine.report.export.report import Look
from engine.report.export.selection import EVERYTHING, Ticks
from engine.report.plot import Plot
from engine.report.tree import Section, walk

SAMPLES = resources.FOLDER / "self_test"
# The keys that say how long a simulation goes on.
_REPETITIONS = ("replicates", "samples")

Check = tuple[str, Callable[[], object]]


class SelfTestError(Exception):
    pass


def expect(condition: object, failure: str) -> None:
    if not condition:
        raise SelfTestError(failure)


def checks(folder: Path) -> Iterator[Check]:
    """Each has a name, and raises if it fails. `folder` is for scratch files."""
    for file_format in FORMATS:
        yield f"read {file_format.label}", partial(_read, file_format)
    for example in EXAMPLES:
        yield f"open the example {example.title}", partial(_reopen, example, folder)
    for kind in KINDS:
        yield f"analyse {kind}", partial(_analyse, kind)
    for name in EXPORTERS:
        yield f"export {name}", partial(_export, name, folder)
    yield "run an analysis file", partial(_run_from_file, folder)


@cache
def project_of(example: Example) -> Project:
    return example.project()


def _sample_visits() -> list[float]:
    """Advice and Control take turns."""
    with (SAMPLES / "simulated.csv").open(encoding="utf-8", newline="") as text:
        return [float(line["visits"]) for line in csv.DictReader(text)]


def _read(file_format: FileFormat) -> None:
    paths = [path for path in SAMPLES.iterdir() if path.suffix in file_format.suffixes]
    expect(paths, "there is no sample file")
    for path in paths:
        column = read_table(path, ReadOptions(), Job()).dataset.columns[0]
        expect(column.values.tolist() == _sample_visits(), f"{path.name} was misread")


def _reopen(example: Example, folder: Path) -> None:
    project, path = project_of(example), folder / f"saved{SUFFIX}"
    save_project(project, path, Job())
    specs = [[analysis.spec for analysis in each.analyses] for each in (project, open_project(path, Job()))]
    expect(specs[0] == specs[1], "saving changed it")


@cache
def _analyse(kind: str) -> Draft:
    """On its first example. A kind that has none takes the first example's answers, as it would in the wizard."""
    known = [(project, each.spec) for project in map(project_of, EXAMPLES) for each in project.analyses]
    project, spec = next(((project, spec) for project, spec in known if spec.kind == kind), known[0])
    brief = {key: 500 for key in _REPETITIONS if key in KINDS[kind].spec_type.model_fields}
    spec, job = changed_spec(spec, {"kind": kind, **brief}), Job()
    result = run_analysis(project.data, spec, job)
    expect(result.answer and result.all_values(job), "it gave no answer")
    draft = analysis_draft(project, Chapter(kind, Analysis(spec), result), job)
    expect(draft.script and draft.script(job), "it gave no script")
    return draft.worked_out(EVERYTHING, job)


def _export(name: str, folder: Path) -> None:
    exporter, draft = EXPORTERS[name], _analyse(next(iter(KINDS)))
    if "analysis" not in exporter.holds:
        plot = next(node for node in walk(draft.tree) if isinstance(node, Plot))
        draft = Draft(Section("item", plot.title, (plot,)), "figure")
    path = folder / f"report{exporter.suffix}"
    export(draft.report(Look(), Ticks(exporter.has_everything)), name, path, Job())
    expect(any(path.iterdir()) if path.is_dir() else path.stat().st_size, "nothing was written")


def _run_from_file(folder: Path) -> None:
    """With one two-level group and nothing else, the ratio is that of the groups' means."""
    data = str(SAMPLES / "simulated.csv")
    analysis = {"data": data, "outcome": "visits", "group": "arm", "reference": {"arm": "Control"}}
    (folder / "analysis.json").write_text(json.dumps(analysis), encoding="utf-8")
    run_file(folder / "analysis.json", folder, ())
    ratio, visits = json.loads((folder / "results.json").read_bytes())["headline"]["ratio"], _sample_visits()
    expect(math.isclose(ratio, sum(visits[::2]) / sum(visits[1::2]), rel_tol=1e-6), f"the ratio {ratio} is wrong")
