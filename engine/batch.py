"""`countwise run`: from an analysis file or a project to results.json and reports, without a window."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from threadpoolctl import threadpool_limits

from engine import VERSION
from engine.advice.question import HeldError
from engine.analyses.registry import parse_spec, reads_data, refusal, run_analysis
from engine.atomic import write_bytes
from engine.data.dataset import Kind, LabelledAmountsError
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.data.steps.columns import SetType
from engine.data.steps.other_tables import OtherTableStep
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.spec import Spec
from engine.presenting.values import Values, notice_values
from engine.project import Analysis, Project
from engine.project.archive import SUFFIX, open_project
from engine.project.changes import add_steps
from engine.project.drafts import Chapter, Draft, analysis_draft, chapter_of, project_draft
from engine.project.flow import flow, flow_values
from engine.project.renaming import columns_named
from engine.report.export.registry import export, exporter_for
from engine.report.export.report import Look
from engine.report.export.selection import Ticks
from engine.report.tree import Result

LARGEST_ANALYSIS_BYTES = 4 << 20
# Writes NaN and infinity as null, as strict JSON must.
_JSON = TypeAdapter(Any, config={"ser_json_inf_nan": "null"})


def run_file(
    path: Path,
    folder: Path,
    formats: Sequence[str],
    all_sections: bool = False,
    row_level: bool = False,
    as_written: bool = False,
) -> list[str]:
    """Write the results into `folder`. Returns the cautions that someone at a terminal should see."""
    job, is_project = Job(), path.suffix.lower() == SUFFIX
    names = [*formats, *(["json"] if "r" in formats and not is_project else [])]
    exporters = {name: exporter_for(name, "project" if is_project else "analysis") for name in names}
    with threadpool_limits(1):
        values, make_draft = (
            _run_project(path, row_level, as_written, job)
            if is_project
            else _run_analysis_file(path, folder, row_level, as_written, job)
        )
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            text = f'The folder "{folder}" could not be made ({error.strerror}). Choose another place.'
            raise UserError("cannot_write", text) from error
        write_bytes(folder / "results.json", _JSON.dump_json({"version": VERSION, **values}, indent=2), job)
        draft = None
        for name, exporter in exporters.items():
            ticks = Ticks(all_sections or exporter.has_everything)
            draft = (draft or make_draft()).worked_out(ticks, job)
            report = draft.report(Look(), ticks, row_level)
            target = folder / ("report" if exporter.makes_folder(report) else f"report{exporter.suffix}")
            if not (target.exists() and target.samefile(path)):
                export(report, name, target, job)
    return [notice["text"] for notice in values["notices"] if notice["level"] == "problem"]


def _run_analysis_file(
    path: Path, folder: Path, row_level: bool, as_written: bool, job: Job
) -> tuple[Values, Callable[[], Draft]]:
    document = _load(path)
    source = {key: document.pop(key, None) for key in ("data", "sheet", "read")}
    spec = parse_spec(document)
    project = _read_data(path.parent, source["data"], source["sheet"], source["read"], spec, job)
    project = _with_other_tables(project, path.parent, spec, job)
    try:
        project, result = _run_on_codes(project, spec, as_written, job)
    except HeldError as held:
        raise UserError(held.code, held.for_terminal) from held
    values = _values(project, spec, result, row_level, job)
    values["notices"] = [*_data_notices(project, row_level), *values.get("notices", [])]

    def draft() -> Draft:
        keys = {key: value for key, value in source.items() if value is not None}
        if "data" in keys:
            keys["data"] = _seen_from(folder, path.parent / keys["data"])
        if spec.steps and not str(source["data"]).lower().endswith(SUFFIX):
            keys["steps"] = [
                form | {"data": _seen_from(folder, path.parent / form["data"])} if "data" in form else form
                for form in spec.document["steps"]
            ]
        return analysis_draft(project, Chapter(path.stem, Analysis(spec), result), job, keys)

    return values, draft


def _run_on_codes(project: Project, spec: Spec, as_written: bool, job: Job) -> tuple[Project, Result]:
    """An analysis file cannot press "Use the numbers", so that is done for it where they are plainly amounts."""
    try:
        return project, run_analysis(project.rows_for(spec, job), spec, job, as_written)
    except LabelledAmountsError as error:
        if error.column not in project.table.data or any(error.column in step.creates for step in spec.steps):
            raise
        as_numbers = add_steps(project, [SetType(column=error.column, kind=Kind.NUMBER)], job)
        return _run_on_codes(as_numbers, spec, as_written, job)


def _seen_from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:
        # On Windows they may be on different drives.
        return str(path.resolve())


def _load(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_ANALYSIS_BYTES:
            raise ValueError("it is far too large")
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict):
            raise ValueError("it must be one object in braces")
    except OSError as error:
        raise UserError("cannot_read", f'"{path}" could not be opened ({error.strerror}). Check the name.') from error
    except (ValueError, RecursionError) as error:
        text = f'"{path.name}" is not an analysis file in JSON ({error}). Correct it, or give a {SUFFIX} project.'
        raise UserError("bad_analysis", text) from error
    return document


def _read_data(folder: Path, data: object, sheet: object, read: object, spec: Spec, job: Job) -> Project:
    if data is None:
        return Project()
    if not isinstance(data, str) or not data or "\0" in data:
        raise UserError("bad_analysis", '"data" in the analysis must be the name of a data file.')
    if data.lower().endswith(SUFFIX):
        return open_project(folder / data, job)
    try:
        options = ReadOptions.model_validate(read or {})
        options = options if sheet is None else options.changed(sheet=sheet)
    except ValidationError as error:
        raise refusal(error) from error
    reading = read_table(folder / data, options, job)
    named = {name for part in (spec, *spec.steps) for name in columns_named(part, reading.dataset)}
    dataset = reading.dataset.spelt_as(named.difference(*(step.creates for step in spec.steps)))
    return Project.from_reading(replace(reading, dataset=dataset))


def _with_other_tables(project: Project, folder: Path, spec: Spec, job: Job) -> Project:
    """The files that the analysis's steps name, unless its data are a project that holds them."""
    others = dict(project.others)
    for step in spec.steps:
        if isinstance(step, OtherTableStep) and step.key not in others:
            other = _read_data(folder, step.data, step.sheet, step.read, Spec(kind=""), job)
            assert other.source is not None
            others[step.key] = replace(other.source, dataset=other.table.data)
    return replace(project, others=others)


def _run_project(path: Path, row_level: bool, as_written: bool, job: Job) -> tuple[Values, Callable[[], Draft]]:
    """An analysis that cannot be run says why, and the rest go on. An open question stops them all."""
    project = open_project(path, job)
    entries, parts, problems = [], [], []
    for number, analysis in enumerate(project.analyses, 1):
        part = chapter_of(
            project, analysis, analysis.name or f"Analysis {number}", job, may_run=True, as_written=as_written
        )
        parts.append(part)
        if isinstance(part.outcome, Notice) and part.outcome.code == "question_open":
            remedy = "Reply to it in the window, or use --as-written to take the project as complete."
            raise UserError(part.outcome.code, f"{part.title}: {part.outcome.in_full}\n\n{remedy}")
        if isinstance(part.outcome, Notice):
            problems.append(replace(part.outcome.prefixed(f"{part.title}: "), level="problem"))
            entries.append({"name": part.title, "status": "failed", "message": part.outcome.for_export(row_level).text})
        else:
            entries.append(
                {"name": part.title, "status": "ok", **_values(project, analysis.spec, part.outcome, row_level, job)}
            )
    if len(problems) == len(entries):
        cause = problems[0].in_full if problems else "Open it in Countwise and add one."
        raise UserError("nothing_to_run", f'"{path.name}" holds no analysis that can be run. {cause}')
    notices = _data_notices(project, row_level, *problems)
    return {"analyses": entries, "notices": notices}, partial(project_draft, project, path.stem, parts, job)


def _data_notices(project: Project, row_level: bool, *others: Notice) -> list[Values]:
    imported = project.source.notices if project.source else ()
    return notice_values(notice.for_export(row_level) for notice in (*project.warnings, *imported, *others))


def _values(project: Project, spec: Spec, result: Result, row_level: bool, job: Job) -> Values:
    values = {"kind": spec.kind, "seed": spec.seed, "confidence": spec.confidence, **result.all_values(job, row_level)}
    view = project.seen_with(spec.steps, job)
    if view.data is not None and reads_data(spec):
        values["flow"] = flow_values(flow(view, spec, result, job))
    if remarks := [*view.notices_of_others, *(outcome for _, outcome in view.own_outcomes if outcome)]:
        values["notices"] = [
            *notice_values(remark.for_export(row_level) for remark in remarks),
            *values.get("notices", []),
        ]
    return values
