"""Spots data with a column for each visit, and offers to reshape them."""

import re
from collections import defaultdict
from typing import Any

from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import in_time_order
from engine.data.dataset import Dataset, Kind, unused_name
from engine.data.identifiers import identifier
from engine.data.steps.reshape import measure_and_time
from engine.messages import AddStep, Notice
from engine.report.formats import listed

_TIME = re.compile(r".*\d.*|base(line)?|bl|pre|post|before|after|follow.?up|fu|end|final", re.IGNORECASE)


def reshaping(dataset: Dataset, spec: RepeatedSpec) -> Notice | None:
    """The question, if the outcome (or without one, any number) is one of several columns that differ in a time."""
    measures: dict[str, dict[str, str]] = defaultdict(dict)
    for column in dataset.columns:
        measure, time = measure_and_time(column.name)
        if time != column.name and _TIME.fullmatch(time) and column.kind is Kind.NUMBER:
            measures[measure].setdefault(time, column.name)
    repeated = {measure: columns for measure, columns in measures.items() if len(columns) > 1}
    outcome = next((name for name, at in repeated.items() if spec.outcome in (None, *at.values())), None)
    if outcome is None:
        return None
    times = list(repeated[outcome])
    times = in_time_order(times) or times
    # A column that is already a predictor, such as the count at baseline, stays one.
    kept = spec.predictor_columns(dataset)
    times = [time for time in times if repeated[outcome][time] not in kept]
    if len(times) < 2:
        return None
    gathered = {
        unused_name(measure, dataset): [at[time] for time in times]
        for measure, at in repeated.items()
        if all(time in at and at[time] not in kept for time in times)
    }
    outcome, time = unused_name(outcome, dataset), unused_name("visit", dataset)
    known = spec.subject or identifier(
        dataset, {*kept, spec.group, spec.exposure, *(name for at in repeated.values() for name in at.values())}
    )
    subject = known or unused_name("person", dataset)
    step = {
        "step": "reshape_long",
        "time": time,
        "times": times,
        "measures": [{"name": name, "columns": columns} for name, columns in gathered.items()],
        "subject": None if known else subject,
    }
    changes: dict[str, Any] = {"outcome": outcome, "time": time, "subject": subject}
    changes["exposure"] = next((name for name, at in gathered.items() if spec.exposure in at), spec.exposure)
    titles = listed([f'"{dataset[name].title}"' for name in gathered[outcome]], 4)
    text = f"{titles} look like one count at several visits. Give each visit a row of its own?"
    return Notice("wide_data", text, "caution", (AddStep("Reshape the data", step, changes),))
