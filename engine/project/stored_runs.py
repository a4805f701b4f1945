"""Analyses that wait to be run, and whose numbers are kept with the project."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from engine import VERSION
from engine.analyses.registry import KINDS, answered, reads_data, run_analysis
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.spec import REPORTING_KEYS, Spec
from engine.report.tree import Result, Text

Kept = Mapping[str, Any]


def run_and_keep(dataset: Dataset | None, spec: Spec, job: Job) -> Kept:
    """What to put in `Analysis.results`."""
    values = json.loads(to_json(run_analysis(dataset, spec, job).values, inf_nan_mode="null"))
    return {"version": VERSION, "stamp": _stamp(dataset, spec, values), "values": values}


def recall(dataset: Dataset | None, spec: Spec, kept: Kept | None, job: Job, as_written: bool = False) -> Result | None:
    """The kept result, provided that it came from this very spec and these data."""
    if not kept or not KINDS[spec.kind].waits or kept.get("stamp") != _stamp(dataset, spec, kept.get("values")):
        return None
    result = _present(dataset, spec, kept["values"], job, as_written)
    if (version := kept.get("version")) == VERSION:
        return result
    made = Text(f"These figures were simulated by Countwise {version}, and are shown as they were saved.", "note")
    return replace(result, answer=(*result.answer, made))


def preview(dataset: Dataset | None, spec: Spec, job: Job) -> Result:
    """What can be shown before the run. Raises UserError if the run would be refused."""
    return _present(dataset, spec, None, job)


def _present(dataset: Dataset | None, spec: Spec, values: Kept | None, job: Job, as_written: bool = False) -> Result:
    present = KINDS[spec.kind].work().present
    assert present is not None
    return answered(lambda data, asked, _: present(data, asked, values, job), dataset, spec, job, as_written)


def _stamp(dataset: Dataset | None, spec: Spec, values: object) -> str:
    """It covers the values, so that a presenter never meets edited ones, and no defaults, so that keys can be added."""
    data = dataset.fingerprint if dataset is not None and reads_data(spec) else None
    asked = spec.model_dump(mode="json", exclude=set(REPORTING_KEYS), exclude_defaults=True)
    return hashlib.sha256(json.dumps([spec.kind, data, asked, values], sort_keys=True).encode()).hexdigest()
